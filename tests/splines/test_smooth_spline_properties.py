import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline

from nprpy import fitted, hatvalues, lines, plot, predict, residuals, smooth_spline
from nprpy._core.smoother import Smoother
from nprpy._spline import search
from nprpy.testing import assert_matches

seeds = st.integers(0, 9999)


def sample(n, seed=0, grid=False):
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, n) if grid else rng.random(n)
    return x, np.sin(6 * x) + 0.3 * rng.normal(size=n)


def dense_smoother(fit, x, w, new):
    """The rows ℓ(new) from the normal equations, with dense matrices."""
    knots, curve = fit.fit.knot, BSpline(fit.fit.knot, np.eye(fit.fit.nk), 3)
    penalty = 0
    for left, right in itertools.pairwise(knots[3:-3]):
        a, b = curve(left, 2), curve(right, 2) - curve(left, 2)
        mixed = (np.outer(a, b) + np.outer(b, a)) / 2
        penalty += (right - left) * (np.outer(a, a) + mixed + 0.333 * np.outer(b, b))
    design, w = curve((x - x.min()) / np.ptp(x)), w * np.count_nonzero(w) / w.sum()
    u = (new - x.min()) / np.ptp(x)
    inside = u.clip(0, 1)
    rows = curve(inside) + (u - inside)[:, None] * curve(inside, 1)
    return rows @ np.linalg.solve(design.T * w @ design + fit.lambda_ * penalty, design.T * w)


@given(seeds, st.floats(0.1, 0.9), st.booleans())
def test_fit_is_the_dense_solution(seed, spar, all_knots):
    x, y = sample(120, seed)
    x, w = x.round(2), np.random.default_rng(seed).integers(0, 4, 120).astype(float)
    fit, new = smooth_spline(x, y, w, spar=spar, all_knots=all_knots), np.linspace(-0.2, 1.2, 9)
    matrix, rows = dense_smoother(fit, x, w, x), dense_smoother(fit, x, w, new)
    assert_matches(fitted(fit), matrix @ y)
    assert_matches(predict(fit, new).y, rows @ y)
    assert_matches(hatvalues(fit), matrix.diagonal())
    smoother = fit._smoother()
    assert_matches(smoother.rows(new[:, None]), rows)
    assert_matches(smoother.variances(new[:, None], 1 + x), rows**2 @ (1 + x))
    correlations = Smoother.correlations(smoother, new[:, None], 1 + x)
    assert_matches(smoother.correlations(new[:, None], 1 + x), correlations)
    assert_matches(smoother.squared_norms(), w * (matrix[:, w > 0] ** 2 @ (1 / w[w > 0])))


def test_variances_of_a_stiff_spline():
    x, y = sample(3000)
    smoother, new = smooth_spline(x, y, all_knots=True, lambda_=0.1)._smoother(), x[:5, None]
    assert_matches(smoother.variances(new, 1 + x), smoother.rows(new) ** 2 @ (1 + x))


@given(seeds, st.sampled_from([1e-150, 1.0, 1e150]), st.sampled_from([0, 2.0**30]))
def test_fit_ignores_units_origin_and_row_order(seed, scale, shift):
    x, y = sample(60, seed)
    x, order = np.round(500 * x), np.random.default_rng(seed).permutation(60)
    moved = smooth_spline(scale * (x[order] + shift), scale * y[order])
    # Both searches stop on differences of nearly equal scores.
    assert_matches(fitted(moved) / scale, fitted(smooth_spline(x, y))[order], 1e-5)


def test_a_large_mean_costs_no_accuracy():
    x, y = sample(200)
    y = np.round(1024 * y) / 1024
    # A double near 2³⁰ is good to 2e-7.
    assert_matches(smooth_spline(x, y + 2**30).y - 2**30, smooth_spline(x, y).y, 1e-6)


@pytest.mark.parametrize("options", [{}, {"cv": True}, {"df": 9}])
@pytest.mark.parametrize("noise", [1, 1e-7])
def test_expanded_squares_are_the_direct_ones(monkeypatch, options, noise):
    x, y = sample(4000, grid=True)
    y = np.sin(6 * x) + noise * (y - np.sin(6 * x))
    expanded = smooth_spline(x, y, **options)
    monkeypatch.setattr(search, "_FEW_POINTS", 10**6)
    direct = smooth_spline(x, y, **options)
    # Both searches stop on differences of nearly equal scores.
    assert_matches([expanded.crit, expanded.y], [direct.crit, direct.y], 1e-6)


@pytest.mark.parametrize("deriv", range(4))
@pytest.mark.parametrize("knots", [False, [-0.5, 0, 1e-5, 2e-5, 0.5, 1, 1.5]])
def test_long_predictions_are_the_short_ones(deriv, knots):
    x, y = sample(300)
    fit = smooth_spline(x, y, lambda_=1e-4, all_knots=knots)
    new = np.concatenate([x, [np.nan, -1, 2], np.linspace(-0.1, 1.1, 90_000)])
    short = [predict(fit, part, deriv).y for part in np.array_split(new, 30)]
    assert_matches(predict(fit, new, deriv).y, np.concatenate(short))


@pytest.mark.parametrize("n", [1900, 20_000])
def test_search_goes_past_the_default_range(n):
    x, y = sample(n, grid=n > 2000)
    fit = smooth_spline(x, y, all_knots=True)
    assert fit.spar > 1.5
    assert 6 < fit.df < 16
    for factor in (0.8, 1.25):
        assert smooth_spline(x, y, all_knots=True, lambda_=factor * fit.lambda_).crit > fit.crit
    assert smooth_spline(x, y, all_knots=True, df=8).df == pytest.approx(8, abs=0.01)
    assert smooth_spline(x, y, all_knots=True, control_spar={"high": 1.5}).df > 2 * fit.df
    assert smooth_spline(x, y, all_knots=True, df=2).df < 2.01


@pytest.mark.parametrize("spar", [2.5, 3, 10, 1e6])
def test_a_huge_spar_gives_the_least_squares_line(spar):
    x, y = sample(50)
    fit = smooth_spline(x, y, spar=spar)
    assert_matches([fitted(fit), fit.df], [np.polyval(np.polyfit(x, y, 1), x), 2])


def test_pooled_observations_have_their_groups_fit():
    x, y = sample(10_000)
    fit = smooth_spline(x, y)
    assert len(fit.x) < len(x)
    # A group is placed up to a millionth of the IQR from its members.
    assert_matches(fitted(fit), predict(fit, x).y, 1e-5)
    assert_matches(residuals(fit), y - fitted(fit))


def test_hatvalues_of_ties_sum_to_df():
    x, y = sample(200)
    fit = smooth_spline(x.round(1), y, 1 + x, df=5)
    assert_matches(hatvalues(fit).sum(), fit.df)


def test_gcv_is_infinite_past_its_pole():
    for seed in range(8):
        assert smooth_spline(*sample(40, seed), penalty=1.4, df_offset=2).df < 15
    assert smooth_spline(*sample(40), spar=0, penalty=2).cv_crit == math.inf


def test_coinciding_quartiles_pool_exact_ties():
    x = [5] * 30 + [1, 2, 3, 7]
    assert smooth_spline(x, np.sin(x), df=3).w.tolist() == [1, 1, 1, 30, 1]


@pytest.mark.parametrize("nknots", [2, 3])
def test_two_or_three_knots(nknots):
    x, y = sample(50)
    fit = smooth_spline(x, y, nknots=nknots, lambda_=1e-3)
    assert_matches(fitted(fit), dense_smoother(fit, x, np.ones(50), x) @ y)
    assert 2 < smooth_spline(x, y, nknots=nknots).df <= nknots + 2


def test_no_score_needs_a_given_smoothness():
    with pytest.raises(ValueError, match="give 'spar' or 'lambda_'"):
        smooth_spline(*sample(20), cv=math.nan)


@pytest.mark.parametrize("deriv", range(5))
def test_a_missing_point_predicts_nan(deriv):
    y = predict(smooth_spline(*sample(30)), [0.5, np.nan], deriv).y
    assert np.isnan(y).tolist() == [False, True]


def test_other_forms_of_input():
    x, y = sample(30)
    expected = smooth_spline(x, y, df=4).y
    for given_as in (np.column_stack([x, y]), {"x": x, "y": y}, smooth_spline(x, y).data):
        assert_matches(smooth_spline(given_as, df=4).y, expected)
    assert smooth_spline(y).x.tolist() == list(range(1, 31))


def test_fit_is_detached_and_pickles():
    x, y = sample(30)
    fit = smooth_spline(x, y, df=4)
    before = str(fit), residuals(fit), predict(fit, 0.3).y
    x[:], y[:] = 0, 0
    fit = pickle.loads(pickle.dumps(fit))
    assert_matches([str(fit), residuals(fit), predict(fit, 0.3).y], list(before))


def test_plot_and_lines_draw_the_fit():
    from matplotlib import pyplot

    fit = smooth_spline(*sample(30))
    plot(fit, type="l")
    lines(fit, col=2)
    drawn = [line.get_xydata() for line in pyplot.gca().lines]
    assert_matches(drawn, [np.column_stack([fit.x, fit.y])] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"df": 50}, "invalid df"),
        ({"df": 1}, "invalid df"),
        ({"all_knots": True, "nknots": 5}, "'nknots'"),
    ],
)
def test_warnings(options, message):
    with pytest.warns(UserWarning, match=message):
        assert_matches(smooth_spline(*sample(20), **options).y, smooth_spline(*sample(20)).y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"x": range(n), "y": range(n)}, "four distinct") for n in range(4)],
        ({"x": [1, 2, 3] * 4}, "four distinct"),
        ({"x": [1] * 12}, "four distinct"),
        ({"x": [np.nan, *range(11)]}, "'x' has missing"),
        ({"x": np.arange(-6, 6) * 2.9e307}, "overflows"),
        ({"y": [np.inf] * 12}, "'y' has infinite"),
        ({"y": np.arange(12) % 3 * 1e200}, "rescale 'y'"),
        ({"y": np.arange(12) % 3 * 1e-200}, "rescale 'y'"),
        ({"y": [1, 2]}, "unequal lengths"),
        ({"w": [-1] * 12}, "'w' must not be negative"),
        ({"w": [1] + [0] * 11}, "two or more"),
        ({"spar": 1, "lambda_": 1}, "not both"),
        ({"spar": np.nan}, "'spar'"),
        ({"lambda_": -1}, "'lambda_'"),
        ({"lambda_": 0}, "too small"),
        ({"spar": -9}, "too small"),
        ({"df": 3, "cv": np.nan}, "'cv'"),
        ({"nknots": 1}, "'nknots'"),
        ({"nknots": 4.5}, "'nknots'"),
        ({"nknots": 13}, "'nknots'"),
        ({"all_knots": [0, 0.5, 0.5, 1]}, "strictly increasing"),
        ({"all_knots": [0.1, 1]}, "cover"),
        ({"tol": 0}, "'tol'"),
        ({"penalty": 0}, "'penalty'"),
        ({"penalty": 7}, "no degrees of freedom"),
        ({"df_offset": -1}, "'df_offset'"),
        ({"control_spar": {"hihg": 1}}, "Did you mean 'high'"),
        ({"control_spar": {"low": 2}}, "not below high"),
    ],
)
def test_bad_input(options, message):
    x, y = sample(12)
    with pytest.raises(ValueError, match=message):
        smooth_spline(**{"x": x, "y": y} | options)


def test_bad_use_of_a_fit():
    fit = smooth_spline(*sample(12), keep_data=False)
    with pytest.raises(ValueError, match="keep_data=True"):
        fitted(fit)
    with pytest.raises(TypeError, match="x="):
        predict(fit, newdata=[1])
    with pytest.raises(ValueError, match="'deriv'"):
        predict(fit, 1, deriv=-1)


@pytest.mark.parametrize("n", [4, 5])
def test_the_smallest_samples_and_a_constant(n):
    assert 2 <= smooth_spline(*sample(n)).df <= n + 0.01
    assert_matches(smooth_spline(range(n), [7] * n).y, [7] * n)


@pytest.mark.parametrize("options", [{}, {"cv": True}, {"df": 7}, {"penalty": 3}])
def test_a_search_too_long_for_one_call_takes_the_same_steps(options):
    rng = np.random.default_rng(8)
    x = np.arange(300) + rng.uniform(0, 0.5, 300)
    y = np.sin(x / 25) + rng.normal(0, 0.3, 300)
    quick = smooth_spline(x, y, **options)
    stepwise = smooth_spline(x, y, control_spar={"maxit": 100_000}, **options)
    assert quick.iparms["iter"] == stepwise.iparms["iter"]
    assert quick.spar == pytest.approx(stepwise.spar, abs=1e-9)
