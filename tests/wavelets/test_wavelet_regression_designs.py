"""`wavelet_regression` at any length, and with a design of its own."""

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy.testing import assert_matches


@pytest.mark.parametrize("n", [700, 1023, 1025, 3185])
@pytest.mark.parametrize("spacing", ["even", "random", "tied"])
def test_any_length_and_spacing_keep_the_noise_level(n, spacing):
    rng = np.random.default_rng(n)
    x = np.linspace(0, 1, n) if spacing == "even" else rng.random(n)
    x = x.round(2) if spacing == "tied" else x
    truth = 5 * np.sin(2 * np.pi * x)
    fit = r.wavelet_regression(truth + rng.normal(size=n), x=1900 + 100 * x)
    assert 0.85 < fit.sigma < 1.15
    # Donoho and Johnstone's bound on the risk, for a signal that fills 16 coefficients.
    assert np.sum((r.fitted(fit) - truth) ** 2) < (2 * np.log(n) + 1) * (1 + 16)


def test_the_order_of_the_rows_does_not_matter():
    rng = np.random.default_rng(1)
    x = rng.integers(0, 40, 300)
    y = np.sin(x / 5) + rng.normal(size=300)
    order = np.lexsort((y, x))
    fit, by_y = r.wavelet_regression(y, x=x), r.wavelet_regression(y[order], x=x[order])
    assert_matches(r.fitted(by_y), r.fitted(fit)[order])
    assert_matches(r.predict(fit, x), r.fitted(fit))
    assert_matches(fit.y, y)
    assert np.isnan(r.predict(fit, [-1, 40])).all()


def test_dates_and_names_survive_an_update():
    days = pd.Series(pd.date_range("2020-01-01", periods=90), name="day")
    y = pd.Series(np.random.default_rng(2).normal(size=90).cumsum(), name="level")
    fit = r.update(r.wavelet_regression(y, type="hard", x=days), policy="sure")
    assert_matches(r.predict(fit, days), r.fitted(r.wavelet_regression(y, "sure", "hard")))
    assert list(r.as_data_frame(fit)) == ["day", "level", "fitted", "residuals"]


def test_the_design_is_not_taken_by_position():
    with pytest.raises(TypeError, match="x="):
        r.wavelet_regression(np.arange(9), np.arange(9))
