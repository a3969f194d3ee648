"""Residuals, intervals, pictures and frames of `lm` and `glm`; and scoring in hard cases."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy
from numpy.testing import assert_allclose

import nprpy as r
from nprpy.testing import assert_matches

FITS = {
    "lm": lambda d: r.lm("time ~ x + g", d, weights="w", na_action=r.na_exclude),
    "logit": lambda d: r.glm("yes ~ x + g", "binomial", d),
    "probit": lambda d: r.glm("yes ~ x", r.binomial("probit"), d, weights="w"),
    "poisson": lambda d: r.glm(
        "count ~ x + I(2 * x) + offset(log(time))", "poisson", d, na_action=r.na_exclude
    ),
    "quasipoisson": lambda d: r.glm("count ~ x + g", "quasipoisson", d),
    "gamma": lambda d: r.glm("time ~ x + g", "Gamma", d),
}
RISE = scipy.special.ndtri(0.975) ** 2


@pytest.fixture
def stored(r_output):
    return r_output("linear/diagnostics")


@pytest.mark.parametrize("name", FITS)
def test_diagnostics_match_r(stored, name):
    fit, expected = FITS[name](pd.DataFrame(stored["data"])), stored[name]
    actual = {
        "hat": r.hatvalues(fit),
        "standard": r.rstandard(fit),
        "other": r.rstandard(fit, type="predictive" if name == "lm" else "pearson"),
        "resid": r.resid(fit),
        "coefficients": r.coefficients(fit),
    }
    assert_matches(actual, {key: expected[key] for key in actual})
    # R interpolates the profile between a few points.
    assert_matches(r.confint(fit), expected["limits"], tol=3e-4)
    assert_matches(r.confint(fit, "x", level=0.8), expected["slope"], tol=3e-4)


def test_an_excluded_row_keeps_its_place_after_a_weight_of_zero():
    d = {"x": [1, 2, np.nan, 4, 5, 7], "y": [1, 3, 2, 5, 4, 8], "w": [0, 1, 1, 1, 1, 1]}
    fit = r.lm("y ~ x", d, weights="w", na_action=r.na_exclude)
    assert np.isnan(r.rstandard(fit)).tolist() == [False, True, False, False, False]


def test_a_profile_limit_is_where_the_deviance_has_risen(stored):
    d = pd.DataFrame(stored["data"]).dropna()
    fit = r.glm("yes ~ x + g", "binomial", d)
    for limit in np.asarray(r.confint(fit, "x")):
        held = r.glm("yes ~ g", "binomial", d, offset=limit * d.x)
        assert held.deviance - fit.deviance == pytest.approx(RISE, rel=1e-6)


@pytest.mark.filterwarnings("ignore:glm")
def test_separated_classes_have_one_finite_limit():
    x = np.arange(20) - 9.5
    lower, upper = np.asarray(r.confint(r.glm("y ~ x", "binomial", {"x": x, "y": x > 0}), "x"))
    assert upper == np.inf
    assert -2 * scipy.special.log_expit(lower * np.abs(x)).sum() == pytest.approx(RISE, rel=1e-3)


def test_a_step_halved_on_the_way_is_no_boundary(stored):
    fit = r.glm("ill ~ dose", r.binomial("log"), pd.DataFrame(stored["trial"]), start=[-1.5, 0])
    assert_matches(fit, stored["halved"])


def test_smaller_models_need_no_start():
    x = np.linspace(1, 5, 60)
    d = {"x": x, "y": np.round(1 + 2 * x + np.sin(9 * x)), "z": np.cos(7 * x), "known": -3 * x}
    fit = r.glm("y ~ z + x + offset(known)", r.poisson("identity"), d, start=[1, 0, 5])
    null = r.glm("y ~ offset(known)", r.poisson("identity"), d, start=[20])
    first = r.glm("y ~ z + offset(known)", r.poisson("identity"), d, start=[20, 0])
    assert_allclose(r.anova(fit)["Resid. Dev"][:2], [null.deviance, first.deviance], rtol=1e-6)


def test_scoring_that_overshoots_still_finds_the_maximum():
    d = {"x": np.arange(8.0), "y": [0, 0, 1, 0, 1, 0, 1, 1]}
    far = r.glm("y ~ x", "binomial", d, start=[5, 0])
    assert far.converged
    assert_allclose(r.coef(far), r.coef(r.glm("y ~ x", "binomial", d)), rtol=1e-4)


def test_the_leverage_panel_has_its_smooth_and_cooks_contours():
    fit, ax = r.lm("dist ~ speed", r.data("cars")), plt.subplots()[1]
    r.plot(fit, which=5, cook_levels=0.5, ax=ax)
    curves = [line.get_xydata().T for line in ax.lines]
    smooth = r.lowess(r.hatvalues(fit), r.rstandard(fit))
    assert any(len(y) == 50 and np.allclose(y, smooth.y) for _, y in curves)
    assert sum(len(h) == 100 and np.allclose(e**2 * h / (1 - h) / 2, 0.5) for h, e in curves) == 2


def test_a_balanced_design_is_drawn_by_level():
    ax = plt.subplots()[1]
    r.plot(r.lm("Sepal.Length ~ Species", r.data("iris")), which=5, ax=ax)
    assert ax.get_xlabel() == "Factor Level Combinations"


def test_tables_become_frames():
    cars = r.data("cars")
    fit = r.lm("dist ~ speed", cars)
    assert r.as_data_frame(r.summary(fit)).loc["speed", "Estimate"] == r.coef(fit)["speed"]
    assert list(r.as_data_frame(r.anova(fit)).index) == ["speed", "Residuals"]
    for options, columns in [
        ({}, ["fit", "se_fit"]),
        ({"interval": "confidence"}, ["fit", "lwr", "upr", "se_fit"]),
        ({"type": "terms"}, ["speed", "se_fit.speed"]),
    ]:
        frame = r.as_data_frame(r.predict(fit, cars[:3], se_fit=True, **options))
        assert list(frame) == columns
        assert frame.notna().sum().tolist() == [3] * len(columns)
