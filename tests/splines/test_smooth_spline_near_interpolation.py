from fractions import Fraction

import numpy as np
import pytest

from nprpy import as_data_frame, fitted, smooth_spline, update
from nprpy.testing import assert_matches


def sample(n, seed):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.random(n))
    return x, np.sin(6 * x) + 0.3 * rng.normal(size=n)


@pytest.mark.parametrize("n", [25, 45, 52])
def test_small_samples_are_not_interpolated(n):
    df = np.array([smooth_spline(*sample(n, seed)).df for seed in range(200)])
    assert (df > 0.9 * n).sum() <= 4


@pytest.mark.parametrize("cv", [False, True])
def test_a_clear_curve_is_not_taken_for_noise(cv):
    x = np.linspace(0, 1, 20)
    for seed in range(20):
        y = np.sin(20 * x) + 0.02 * np.random.default_rng(seed).normal(size=20)
        assert np.abs(fitted(smooth_spline(x, y, cv=cv)) - np.sin(20 * x)).max() < 0.15


@pytest.mark.parametrize("frequency", [6, 20, 30])
def test_data_without_noise_are_interpolated(frequency):
    for seed in range(20):
        x = sample(30, seed)[0]
        fit = smooth_spline(x, np.sin(frequency * x))
        assert np.abs(fitted(fit) - np.sin(frequency * x)).max() < 0.02
        assert fit.df <= 30


def exact_gaps(fit):
    """I − S in rational arithmetic, from the spline's values and second derivatives."""
    n, third = len(fit.x), Fraction(333, 1000)
    h = np.diff([Fraction(knot) for knot in fit.fit.knot[3:-3]])
    second, link, form = np.zeros((3, n, n), object)
    for i, width in enumerate(h):
        pair = np.ix_([i, i + 1], [i, i + 1])
        second[pair] += np.array([[-1, 1], [1, -1]]) / width
        link[pair] += np.array([[2, 1], [1, 2]]) * width / 6
        form[pair] += (
            np.array([[1, -1], [-1, 1]]) * third + (1 - np.eye(2, dtype=int)) * Fraction(1, 2)
        ) * width
    second, link, lambda_ = second[1:-1], link[1:-1], Fraction(fit.lambda_)
    system = link @ solved(form, link.T) + lambda_ * second @ second.T
    return (lambda_ * second.T @ solved(system, second)).astype(float)


def solved(matrix, right):
    both = np.hstack([matrix, right])
    for i in range(len(matrix)):
        pivot = both[i] / both[i, i]
        both -= np.outer(both[:, i], pivot)
        both[i] = pivot
    return both[:, len(matrix) :]


@pytest.mark.parametrize("spar", [-1.4, -1, -0.6, 0])
def test_the_scores_are_accurate_near_interpolation(spar):
    x, y = sample(9, 3)
    fit = smooth_spline(x, y, spar=spar)
    gaps = exact_gaps(fit)
    # Reinsch's form follows R's inexact penalty to a few parts in a million.
    assert_matches(fit.cv_crit, 9 * np.sum((gaps @ y) ** 2) / gaps.trace() ** 2, tol=3e-5)
    assert_matches(
        update(fit, cv=True).cv_crit, np.mean((gaps @ y / gaps.diagonal()) ** 2), tol=3e-5
    )
    assert_matches(fit.df, 9 - gaps.trace())


def test_update_keeps_the_other_arguments():
    x, y = sample(80, 1)
    fit = smooth_spline(x, y, 1 + x, spar=0.5, nknots=lambda n: n // 4)
    again, direct = update(fit, df=5), smooth_spline(x, y, 1 + x, df=5, nknots=20)
    assert_matches(as_data_frame(again).to_numpy(), as_data_frame(direct).to_numpy())


def test_a_few_ties_do_not_bring_interpolation_back():
    fits = [smooth_spline(x.round(2), y) for x, y in (sample(30, seed) for seed in range(200))]
    assert sum(fit.df > 0.9 * len(fit.x) for fit in fits) <= 4


def test_the_means_of_many_replicates_may_be_interpolated():
    x = np.repeat(np.arange(6.0), 10)
    assert smooth_spline(x, x % 2 + np.random.default_rng(0).normal(0, 0.1, 60)).df > 5.9
