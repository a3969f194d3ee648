"""The numbers need no 80-bit floats, which Windows and Apple silicon lack."""

import re
from pathlib import Path

import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches

EXTENDED = re.compile(r"longdouble|longfloat|float(96|128)|(dtype=|astype\()[\"']g[\"']")


def test_no_source_uses_extended_precision():
    sources = list(Path(r.__file__).parent.rglob("*.py"))
    assert len(sources) > 100
    assert [path.name for path in sources if EXTENDED.search(path.read_text("utf-8"))] == []


@pytest.mark.parametrize("side", range(7, 19))
def test_loess_on_a_grid_has_rs_numbers_from_doubles(side, r_output):
    """On a grid, the last bit of a column's scale decides how the tree is cut."""
    case = r_output("smoothers/grids")[str(side)]
    grid = r.expand_grid(a=case["steps"], b=3 * case["steps"])
    fit = r.loess("y ~ a + b", grid.assign(y=np.arange(1, side**2 + 1) ** 2 % 11), span=0.5)
    assert_matches(r.fitted(fit)[::13], case["fitted"])
