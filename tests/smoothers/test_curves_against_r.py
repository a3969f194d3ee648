import numpy as np
import pytest

import nprpy
from nprpy import runmed, smoothEnds
from nprpy.testing import assert_matches


@pytest.fixture(scope="module")
def r(r_output):
    return r_output("smoothers/curves")


def thin(values):
    return values[np.unique(np.linspace(1, len(values), 12).round().astype(int)) - 1]


@pytest.mark.parametrize("number", range(1, 49))
def test_options(r, number):
    case = r["cases"][str(number)]
    x, y, w = (r["data"][name][: int(case["rows"])] for name in (case["x"], "y", "w"))
    options = {name.replace(".", "_"): value for name, value in dict(case["args"]).items()}
    curve = getattr(nprpy, case["smoother"])(
        x, y, **options, **{"wt": w} if case["weighted"] else {}
    )
    assert_matches({"x": thin(curve.x), "y": thin(curve.y)}, case["out"])


@pytest.mark.parametrize("k", [3, 9, 65])
@pytest.mark.parametrize("endrule", ["median", "keep", "constant"])
def test_runmed(r, k, endrule):
    actual = {
        "plain": runmed(r["series"], k, endrule),
        "plus": runmed(r["gappy"], k, endrule),
        "minus": runmed(r["gappy"], k, endrule, na_action="-Big"),
    }
    assert_matches(actual, r["medians"][f"{k} {endrule}"])


def test_smooth_ends_passes_over_gaps(r):
    assert_matches(smoothEnds(r["gappy"], 25), r["ends"])
