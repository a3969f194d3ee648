"""Frames, updates and panels, and sums that need no extended precision."""

import math
from fractions import Fraction

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches


@pytest.mark.parametrize("shift", [0, -3.7, 1e9])
def test_the_divisors_of_loess_are_exact(shift):
    for side in range(7, 16):
        steps = shift + np.linspace(0, side / 7, side)
        a, b = (axis.ravel() for axis in np.meshgrid(steps, 3 * steps))
        fit = r.loess("y ~ a + b", {"a": a, "b": b, "y": np.sin(a) + b})
        for values, divisor in zip((a, b), fit.divisor, strict=True):
            cut = math.ceil(0.1 * len(values))
            middle = [Fraction(value) for value in np.sort(values)[cut:-cut]]
            mean = Fraction(float(sum(middle) / len(middle)))
            assert divisor == math.sqrt(sum((v - mean) ** 2 for v in middle) / (len(middle) - 1))


@pytest.mark.parametrize(
    "method", [r.regressogram, r.local_average, r.kernel_regression, r.local_polynomial]
)
def test_update_changes_the_bandwidth_and_keeps_the_formula(method):
    cars = r.data("cars")
    fit = r.update(method("dist ~ log(speed)", cars, weights="speed"), h=0.5)
    direct = method("dist ~ log(speed)", cars, h=0.5, weights="speed")
    assert_matches(r.predict(fit, cars[5:9]), r.predict(direct, cars[5:9]))
    assert list(r.as_data_frame(fit)) == ["log(speed)", "dist", "fitted", "residuals"]
    assert str(r.summary(r.update(fit))) == str(direct)
    wider = method("dist ~ speed", cars[:40], h=4, weights="speed")
    assert_matches(r.fitted(r.update(fit, ". ~ speed", data=cars[:40], h=4)), r.fitted(wider))


def test_loess_results_become_frames():
    fit = r.loess("dist ~ speed", r.data("cars"))
    assert_matches(r.as_data_frame(fit)["fitted"], r.fitted(fit))
    errors = r.predict(fit, [10, 20], se=True)
    assert_matches(r.as_data_frame(errors)["se_fit"], errors.se_fit)


def test_panel_smooth_draws_lowess_of_the_finite_rows():
    air = r.data("cars").astype(float)
    air.loc[3, "dist"] = np.nan
    r.plot(air.speed, air.dist, type="n")
    r.panel_smooth(air.speed, air.dist, span=0.4, iter=1)
    curve = r.lowess(air.dropna(), f=0.4, iter=1)
    assert_matches(plt.gca().lines[-1].get_ydata(), curve.y)


@pytest.mark.parametrize("far", [150, 1e4, 1e9])
def test_a_far_x_does_not_flatten_lowess(far):
    rng = np.random.default_rng(1)
    x = rng.random(500)
    y = np.sin(6 * x) + 0.2 * rng.normal(size=500)
    clean, spoilt = r.lowess(x, y, f=0.2), r.lowess(np.append(x, far), np.append(y, 0), f=0.2)
    assert np.abs(spoilt.y[:-1] - clean.y).max() < 0.03
