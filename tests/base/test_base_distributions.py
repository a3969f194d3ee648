"""The d, p and q functions on long vectors, beside the same points with a parameter each."""

import warnings

import numpy as np
import pytest

import nprpy as r

N = 40_000
CONTINUOUS = [
    ("norm", (0, 1)),
    ("norm", (1000, 0.001)),
    ("norm", (-3, 20)),
    ("norm", (1, 0)),
    ("unif", (-1, 2.7)),
    ("exp", (2,)),
    ("gamma", (0.05,)),
    ("gamma", (4000,)),
    ("chisq", (4,)),
    ("t", (0.7,)),
    ("t", (30,)),
]
DISCRETE = [("pois", (7,)), ("pois", (1e5,)), ("pois", (0,)), ("binom", (30, 0.4))]
ODD = [0, -0.0, 0.5, 1, 2, -1, 5e-324, 1e300, np.inf, -np.inf, np.nan]


def both_ways(name, x, parameters, **flags):
    function = getattr(r, name)
    with warnings.catch_warnings(action="ignore"):
        picked = x[::13], np.full(len(x[::13]), parameters[0]), *parameters[1:]
        return function(x, *parameters, **flags)[::13], function(*picked, **flags)


def points(family, parameters):
    r.set_seed(1)
    x = getattr(r, f"r{family}")(N, *parameters).astype(float)
    x[: 13 * len(ODD) : 13] = ODD
    return x


def probabilities(log):
    p = np.random.default_rng(1).random(N)
    p[: 13 * len(ODD) : 13] = ODD
    with np.errstate(all="ignore"):
        return np.log(p).clip(-600) if log else p


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("family", "parameters"), CONTINUOUS + DISCRETE)
def test_densities_and_tails(family, parameters, log):
    x = points(family, parameters)
    x[N // 2 :] = 3 * x[N // 2 :] - 2  # far out, and beyond the support
    np.testing.assert_allclose(*both_ways(f"d{family}", x, parameters, log=log), rtol=1e-12)
    flags = {"lower_tail": not log, "log_p": log}
    found, expected = both_ways(f"p{family}", x, parameters, **flags)
    np.testing.assert_allclose(found, expected, rtol=1e-12)
    assert np.nanmax(found) <= (0 if log else 1)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("family", "parameters"), CONTINUOUS + DISCRETE)
def test_quantiles(family, parameters, log):
    flags = {"lower_tail": not log, "log_p": log}
    pair = both_ways(f"q{family}", probabilities(log)[: N // 3], parameters, **flags)
    np.testing.assert_allclose(*pair, rtol=1e-12)


@pytest.mark.parametrize("lower", [False, True])
def test_a_count_is_the_quantile_of_its_own_probability(lower):
    counts = points("binom", (30, 0.4))[200:]
    back = r.qbinom(r.pbinom(counts, 30, 0.4, lower), 30, 0.4, lower)
    np.testing.assert_array_equal(back, counts)


def test_constants_and_the_identity_stay_exact():
    p = np.random.default_rng(1).random(N)
    np.testing.assert_array_equal(r.punif(p), p)
    np.testing.assert_array_equal(r.qunif(p), p)
    assert set(r.dunif(p, 0, 3)) == {r.dunif(1, 0, 3)}


def test_integers_and_read_only_points_are_taken():
    counts = np.arange(N, dtype=np.int32) % 20
    fixed = counts.astype(float)
    fixed.flags.writeable = False
    expected = r.dpois(np.arange(20), 7)[counts]
    np.testing.assert_array_equal(r.dpois(counts, 7), expected)
    np.testing.assert_array_equal(r.dpois(fixed, 7), expected)


def test_bad_points_and_parameters_still_warn():
    p = np.random.default_rng(1).random(N)
    for call in (lambda: r.qnorm(2 * p), lambda: r.pnorm(p, 0, -1), lambda: r.qpois(p, -1)):
        with pytest.warns(UserWarning, match="NaNs produced"):
            assert np.isnan(call()).sum() > N / 3
    with pytest.warns(UserWarning, match="not a whole number"):
        assert not r.dpois(p, 3)[p > 0.01][:5].any()
