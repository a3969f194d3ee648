"""R's calls, respelt by the naming rules alone, give what R gave."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest

import nprpy as r
from nprpy._core.signature import python_name
from nprpy.testing import assert_matches, load

FIXTURES = Path(__file__).parents[2] / "compat_fixtures" / "base"
TOKEN = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?<![\w.])([A-Za-z][\w.]*)""")

# Closed forms agree to rounding; the special functions and the searches lose a few digits.
TOLERANCES = {"calculus": 1e-9, "distributions": 1e-9, "summaries": 1e-9}


def with_stream(x):
    return {"draws": x[:4], "total": (x * r.seq_along(x)).sum(), "then": r.runif(1)}


def seeded(seed):
    r.set_seed(seed)
    return r.runif(2)


def rounding(*args, **kwargs):
    r.set_seed(1, sample_kind="Rounding")
    try:
        return with_stream(r.sample(*args, **kwargs))
    finally:
        r.set_seed(1, sample_kind="Rejection")


def integral(*args, **kwargs):
    found = r.integrate(*args, **kwargs)
    return {name: found[name] for name in ("value", "subdivisions", "message")}


SCOPE = {name: getattr(r, name) for name in r.__all__} | {
    "df": r.df,
    "TRUE": True,
    "FALSE": False,
    "NULL": None,
    "NA": np.nan,
    "Inf": np.inf,
    "list": lambda *values, **named: named or list(values),
    "position": lambda x: x,
    "shown": lambda x: str(x).replace(" ", "_"),
    "field": lambda x, name: x[name],
    "bumpy": lambda x, shift=0: np.sin(3 * x) + 0.1 * x * x + shift,
    "integral": integral,
    "values_of": lambda f: f([-1, 1, 1.5, 2, 3.25, 7, 9, np.nan]),
    "with_stream": with_stream,
    "seeded": seeded,
    "rounding": rounding,
}

CASES = [
    pytest.param(script.stem, call, expected, id=f"{script.stem}: {call}")
    for script in sorted(FIXTURES.glob("*.R"))
    if script.stem != "files"
    for call, expected in load(script).items()
]


@pytest.mark.parametrize(("script", "call", "expected"), CASES)
def test_call_gives_what_r_gave(script, call, expected):
    r.set_seed(1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        actual = eval(TOKEN.sub(lambda found: found[1] or python_name(found[2]), call), SCOPE)
    tol = TOLERANCES.get(script, 1e-12)
    if script == "distributions" and np.ndim(expected) == 1 and expected.dtype == float:
        # Each value to its own size, since the tails are what matters.
        np.testing.assert_allclose(actual, expected, rtol=tol, atol=1e-300)
    else:
        assert_matches(actual, expected, tol)
    if isinstance(expected, dict) and not isinstance(actual, dict):
        assert r.names(actual) == list(expected)


def test_f_quantiles_keep_their_digits_near_zero():
    assert r.pf(r.qf(1e-30, 3.7, 41.2), 3.7, 41.2) == pytest.approx(1e-30, rel=1e-9, abs=0)
    assert r.df(np.inf, 1, 2) == 0
