"""The numbers need no 80-bit floats, which Windows and Apple silicon lack."""

import re
from pathlib import Path

import numpy as np
import pytest

import nprpy as r

EXTENDED = re.compile(r"longdouble|longfloat|float(96|128)|(dtype=|astype\()[\"']g[\"']")


def test_no_source_uses_extended_precision():
    sources = list(Path(r.__file__).parent.rglob("*.py"))
    assert len(sources) > 100
    assert [path.name for path in sources if EXTENDED.search(path.read_text("utf-8"))] == []


@pytest.mark.parametrize("seed", range(10))
def test_fits_on_a_grid_are_the_same_without_extended_precision(seed, monkeypatch):
    """On a grid, the last bit of a column's scale decides ties between distances."""
    rng = np.random.default_rng(seed)
    axis = np.linspace(0, rng.uniform(0.5, 5), rng.integers(7, 16))
    a, b = (v.ravel() for v in np.meshgrid(axis, axis * rng.choice([0.1, 1, 3])))
    data = {"a": a, "b": b, "y": np.sin(2 * a) + b + rng.normal(0, 0.3, len(a))}

    def fits():
        return r.fitted(r.loess("y ~ a + b", data, span=0.5)), r.fitted(r.svm("y ~ a + b", data))

    expected = fits()
    monkeypatch.setattr(np, "longdouble", np.float64)
    np.testing.assert_array_equal(fits(), expected)
