"""Searches and integrals give the right answer where R's steps would miss it."""

import math

import numpy as np
import pytest

import nprpy as r

pytestmark = pytest.mark.filterwarnings("ignore:'f' is")


@pytest.mark.parametrize(
    ("lower", "upper", "mean", "area"),
    [(0, 3e4, 0, 0.5), (-np.inf, np.inf, 100, 1), (-1e6, 1e6, 750, 1), (np.inf, 0, 0, -0.5)],
)
def test_integrate_finds_a_peak_in_a_long_range(lower, upper, mean, area):
    assert r.integrate(r.dnorm, lower, upper, mean=mean).value == pytest.approx(area, abs=1e-6)


@pytest.mark.parametrize(
    ("f", "lower", "message"),
    [
        (lambda x: 1 / x, 0, "'f' cannot be integrated"),
        (lambda x: x * np.nan, 0, "'f' must be finite"),
        (lambda x: [1, 2], 0, "one value for each point"),
        (np.sin, np.nan, "'lower'"),
    ],
)
def test_integrate_names_what_went_wrong(f, lower, message):
    with pytest.raises(ValueError, match=message):
        r.integrate(f, lower, 1)


def test_optimize_leaves_a_region_without_values():
    def likelihood(p):
        return 3 * math.log(p) + math.log(1 - p) if p < 1 else math.nan

    assert r.optimize(likelihood, [0, 10], maximum=True).maximum == pytest.approx(0.75, abs=1e-4)
    with pytest.raises(ValueError, match="not finite"):
        r.optimize(likelihood, [2, 10])


def test_the_edge_of_a_gap_is_no_root():
    with pytest.raises(ValueError, match="is NaN at"):
        r.uniroot(lambda x: math.nan if 0.2 < x < 0.8 else x - 0.5, [0, 1])


def test_approxfun_gives_a_number_for_a_number():
    assert r.approxfun([0, 2], [0, 10])(0.5) == 2.5
    assert r.as_data_frame(r.approx([0, 2], [0, 10], n=3)).y.tolist() == [0, 5, 10]


def test_integrate_takes_functions_of_one_number():
    assert r.integrate(math.exp, 0, 1).value == pytest.approx(math.e - 1)
