"""A user's correct code passes a type checker."""

from pathlib import Path

import pandas as pd
import pytest

from tests.contracts import typed_program
from tests.contracts.cases import sample


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "part", ["regressions", "classifiers", "helpers", "optional_fields", "wavelets"]
)
def test_the_program_runs(part):
    getattr(typed_program, part)(pd.DataFrame({key: sample()[key] for key in "xzyg"}))


@pytest.mark.slow
def test_the_program_passes_mypy(monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.chdir(Path(__file__).parents[2])
    report, errors, status = mypy.run(["--follow-imports=silent", typed_program.__file__])
    assert status == 0, report + errors
