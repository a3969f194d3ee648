"""Angles, conditionally parametric terms, hazard rates, repeated fits and `regband`."""

import pickle
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nprpy as r
from nprpy.testing import assert_matches, load

SPECIAL = load(Path(__file__).parents[2] / "compat_fixtures/locfit/special.R")
NEW = pd.DataFrame(
    {"hour": [-3, 0.5, 11, 23.9, 30], "z": [0.1, 0.9, 0.5, 0.3, 0.7], "t": [0.5, 1, 2, 3, 5]}
)


@pytest.fixture(scope="module")
def d():
    r.set_seed(10)
    n = 150
    hour, z, w = r.runif(n, -10, 40), r.runif(n), r.runif(n, 0.5, 2)
    y = 3 + np.cos(hour * np.pi / 12) + z**2 + r.rnorm(n, sd=0.3)
    count, life, end, top = (
        r.rpois(n, y),
        r.rgamma(n, 2) * (1 + z),
        r.runif(n, 1, 8),
        r.runif(n, 3, 6),
    )
    return pd.DataFrame(
        {"hour": hour, "z": z, "w": w, "y": y, "count": count, "t": np.minimum(life, end)}
        | {"out": life > end, "low": np.minimum(y, top), "over": y > top}
    )


@pytest.mark.parametrize("call", list(SPECIAL["fits"]))
def test_fits_match_r(call, d):
    formula = r"\w* ?~ (?:[^,()]|\((?:[^()]|\([^()]*\))*\))+"
    ported = re.sub(formula, lambda found: repr(found[0]), call).replace("locfit.", "locfit_")
    scope = {**vars(r), "__name__": "port", "TRUE": True, "s": 12 / np.pi}
    fit = eval(ported, scope | {name: d[name].to_numpy() for name in d})
    fit = pickle.loads(pickle.dumps(fit))
    found = r.predict(fit, NEW, se_fit=True)
    values = {"fit": found.fit, "se": found.se_fit, "dp": fit.dp[4:8], "nv": fit.nvc["nv"]}
    values["fitted"] = r.fitted(fit)[:9]
    values["residuals"] = 0 if "hazard" in call else r.residuals(fit)[:9]
    # Where R integrates by Simpson's rule, its own error shows.
    by_simpson = "hazard" in call and "prod" not in call and ("deg=3" in call or "+ z" in call)
    assert_matches(values, SPECIAL["fits"][call], 5e-4 if by_simpson else 4e-6)


def test_tied_censored_times_have_one_residual_life(d):
    assert_allclose(r.km_mrl(d.t, d.out), SPECIAL["life"], atol=1e-12)
    assert_allclose(r.km_mrl([2, 2, 2, 4, 6], [1, 0, 1, 0, 0]), [2, 0, 2, 0, 0])


@pytest.mark.parametrize("kern", ["tcub", "gauss"])
def test_a_hazard_is_events_over_weighted_time_at_risk_from_zero(kern, d):
    def kernel(u):
        return np.exp(-3.125 * u**2) if kern == "gauss" else np.maximum(1 - abs(u) ** 3, 0) ** 3

    at, grid = np.array([0.1, 1.5, 5]), (np.arange(80_000) + 0.5) / 1e4
    risk = (grid[:, None] < d.t.to_numpy()) @ d.w.to_numpy() + d.w.mean() * (grid < d.t.max())
    events = kernel(d.t.to_numpy() - at[:, None]) @ (d.w * ~d.out).to_numpy()
    options = {"family": "hazard", "deg": 0, "alpha": [0, 1], "kern": kern, "ev": at}
    fit = r.locfit("~ t", d, weights="w", cens="out", **options)
    assert_allclose(r.predict(fit), events / (kernel(grid - at[:, None]) @ risk / 1e4), rtol=1e-4)


def test_a_hazard_with_covariates_finds_the_truth():
    rng = np.random.default_rng(2)
    z = rng.random(3000)
    life, end = rng.exponential(np.exp(-z)), rng.uniform(0, 3, 3000)
    x = np.c_[np.minimum(life, end), z]
    fit = r.locfit_raw(x, cens=life > end, family="hazard", scale=True, kt="prod")
    at = np.array([[0.2, 0.2], [0.5, 0.5], [0.3, 0.8]])
    assert_allclose(r.predict(fit, at), np.exp(at[:, 1]), rtol=0.15)


def test_an_angle_may_have_any_box_and_any_number_of_rows():
    rng = np.random.default_rng(1)
    x = rng.uniform(-50, 50, 40_000)
    at = np.linspace(-9, 9, 13)
    for ev in (r.rbox(), r.rbox(ll=-np.pi, ur=np.pi)):
        fit = r.locfit_raw(r.ang(x, nn=0.3), np.sin(x + 1), ev=ev)
        assert_allclose(r.predict(fit, at), np.sin(at + 1), atol=1e-9)


def test_an_angle_can_leave_a_row_out(d):
    left_out = r.fitted(r.locfit("y ~ ang(hour, h=1)", d, ev=r.dat(cv=True)))[0]
    without = r.locfit("y ~ ang(hour, h=1)", d[1:], ev=d.hour[0])
    assert left_out == pytest.approx(r.predict(without)[0])


def test_quasi_fits_honour_iter_and_var(d):
    first = r.fitted(r.locfit("y ~ z", d, weights="w"))
    expected = r.fitted(r.locfit("y ~ z", d, weights=d.w / first**2, deg=2))
    fit = r.locfit("y ~ z", d, weights="w", lfproc=r.locfit_quasi, iter=1, var=np.square)
    assert_allclose(r.fitted(fit), expected)
    assert_allclose(r.fitted(r.update(r.update(fit, deg=1), deg=2)), expected)


@pytest.mark.parametrize("kern", ["tcub", "gauss"])
def test_regband_is_near_the_best_bandwidth(kern):
    rng = np.random.default_rng(4)
    x = rng.uniform(0, 100, 1000)
    truth = np.sin(x / 10)
    y = truth + rng.normal(0, 0.4, 1000)

    def loss(h):
        return np.mean((r.fitted(r.locfit_raw(x, y, alpha=[0, h], deg=1, kern=kern)) - truth) ** 2)

    best = min(map(loss, np.geomspace(2, 30, 25)))
    chosen = r.regband("y ~ x", data={"x": x, "y": y}, kern=kern)
    assert max(loss(chosen[name]) for name in ("CP", "GCV", "GKK", "RSW")) < 1.5 * best


def test_regband_follows_rs_criterion_and_plug_in(d):
    stored, chosen = SPECIAL["bands"], r.regband("y ~ hour", ["GCV", "RSW"], data=d, kern="gauss")
    assert chosen["GCV"] == pytest.approx(stored["widths"][stored["gcv"].argmin()], abs=0.25)
    # locfit's Gaussian has a standard deviation of h/2.5, and its moments are summed on a grid.
    assert chosen["RSW"] == pytest.approx(2.5 * stored["dpill"], rel=1e-6)


def test_plot_honours_crit(d):
    fit = r.locfit("y ~ z", d)

    def width(**options):
        ax = plt.subplots()[1]
        r.plot(fit, band="global", ax=ax, **options)
        plt.close(ax.figure)
        return ax.lines[2].get_ydata() - ax.lines[0].get_ydata()

    assert_allclose(width(crit=4), width() * 4 / r.qnorm(0.975))
    assert_allclose(width(crit=r.crit(cov=0.99)), width(crit=r.qnorm(0.995)))
    assert_allclose(width(crit=r.crit), width())


def test_results_become_frames(d):
    fit = r.locfit("count ~ z", d, family="poisson")
    results = {
        "fit": fit,
        "errors": r.predict(fit, [0.2, 0.4], se_fit=True),
        "preplot": r.preplot(fit, band="global"),
        "band": r.scb("y ~ lp(z, h=0.5)", d),
        "curve": r.gcvplot("y ~ z", d, alpha=[0.5, 0.7]),
        "smooth": r.smooth_lf(d.z, d.y),
        "density": r.density_lf(d.z),
        "vertices": r.lfeval(fit),
    }
    columns = {name: " ".join(r.as_data_frame(result)) for name, result in results.items()}
    assert columns == {
        "fit": "z fit",
        "errors": "fit se_fit",
        "preplot": "z fit se_fit lower upper",
        "band": "z fit lower upper",
        "curve": "nn df GCV",
        "smooth": "x y",
        "density": "x y",
        "vertices": "V1",
    }
    assert_allclose(r.as_data_frame(fit).fit, r.fitted(fit))


def test_the_defaults_of_lacking_arguments_are_accepted(d):
    fit = r.locfit("y ~ z", d, geth=False, itype="default", debug=0)
    assert_allclose(r.fitted(fit), r.fitted(r.locfit("y ~ z", d)))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda d: r.locfit("y ~ ang(hour, deg=3)", d), ValueError, "at most 2"),
        (lambda d: r.locfit("~ ang(hour)", d), NotImplementedError, "needs a response"),
        (lambda d: r.locfit("y ~ ang(hour)", d, deriv=1), NotImplementedError, "'deriv'"),
        (lambda d: r.kappa0(r.locfit("y ~ ang(hour)", d)), NotImplementedError, "angles"),
        (lambda d: r.hatvalues(r.locfit("y ~ ang(hour)", d)), NotImplementedError, "angles"),
        (lambda d: r.locfit("~ hour", d, family="hazard"), ValueError, "negative"),
        (lambda d: r.locfit("~ t", d, cens=1, family="hazard"), ValueError, "every row"),
        (lambda d: r.locfit("y ~ t", d, family="hazard"), TypeError, "ignore the response"),
        (lambda d: r.locfit_censor("y ~ z", d), TypeError, "'cens' is missing"),
        (lambda d: r.locfit_censor("y ~ z", d, "z > 0.01"), ValueError, "too few"),
        (lambda d: r.locfit_quasi("y ~ z", d, var=np.negative), ValueError, "positive variance"),
        (lambda d: r.regband("y ~ z + t", data=d), ValueError, "one predictor"),
        (lambda d: r.regband("y ~ z", data=d, deg=2), ValueError, "deg=1"),
        (lambda d: r.plot_eval(r.locfit("y ~ z", d)), ValueError, "two predictors"),
    ],
)
def test_bad_input_is_named(call, error, words, d):
    with pytest.raises(error, match=words):
        call(d)


def test_update_changes_the_formula_or_the_data(d):
    fit = r.update(r.locfit("y ~ hour", d, weights="w", alpha=0.5), deg=1)
    for again, formula, rows in [
        (r.update(fit, ". ~ . + z"), "y ~ hour + z", d),
        (r.update(fit, data=d[:90]), "y ~ hour", d[:90]),
        (r.update(pickle.loads(pickle.dumps(fit)), "count ~ .", data=d), "count ~ hour", d),
    ]:
        assert_matches(
            r.fitted(again), r.fitted(r.locfit(formula, rows, weights="w", alpha=0.5, deg=1))
        )
    with pytest.raises(TypeError, match="cannot change its 'formula'"):
        r.update(r.locfit_raw(d.hour, d.y), "y ~ z")
