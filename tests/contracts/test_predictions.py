"""A prediction has one value for each row."""

import numpy as np
import pandas as pd
import pytest

from tests.contracts.cases import CASES, fit, predictions, sample

# As in R, a row stops at the first split that it cannot follow.
TREES = {"tree", "bagging", "adaboost"}


def values(result, at):
    found = predictions(result, pd.DataFrame(at) if isinstance(at, dict) else at)
    return np.asarray(getattr(found, "class_", getattr(found, "y", found)), float).ravel()


def with_gap(at):
    if isinstance(at, dict):
        return {name: with_gap(column) for name, column in at.items()}
    return np.insert(at, 1, np.nan, axis=0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name, (_, at) in CASES.items() if at is not None])
def test_an_incomplete_row_keeps_its_place(name):
    result, at = fit(name, sample()), CASES[name][1]
    first, gap, last = values(result, with_gap(at))
    assert [first, last] == pytest.approx(values(result, at))
    assert np.isnan(gap) == (name not in TREES)
