"""The origin and the unit of the data, and the order of the rows, must not change an answer."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nprpy as r
from tests.contracts.cases import N, predictions, raised_on_purpose, sample

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]
AT = np.array([20.0, 33.0, 45.0])


def at_points(fit):
    return lambda x, y, at, unit: r.predict(fit(x, y, unit), at)


def in_frame(model, formula, **options):
    def curve(x, y, at, unit):
        return r.predict(model(formula, data={"x": x, "y": y}, **options), {"x": at})

    return curve


def line(x, y, unit):
    return r.local_polynomial(x, y, 6 * unit)


# Each gives values of a regression curve, from x, y, the points to predict at, and x's unit.
CURVES = {
    "locfit": in_frame(r.locfit, "y ~ lp(x, nn=0.5)"),
    "locfit_raw": at_points(lambda x, y, unit: r.locfit_raw(x, y, alpha=[0, 20 * unit], deg=3)),
    "locfit_robust": at_points(lambda x, y, unit: r.locfit_robust(x, y)),
    "smooth_lf": lambda x, y, at, unit: r.smooth_lf(x, y, at).y,
    "smooth_spline": lambda x, y, at, unit: r.predict(r.smooth_spline(x, y), at).y,
    "locpoly": lambda x, y, at, unit: r.locpoly(x, y, bandwidth=6 * unit, gridsize=41).y,
    "loess": in_frame(r.loess, "y ~ x", span=0.4),
    "loess robust": in_frame(r.loess, "y ~ x", family="symmetric", surface="direct"),
    "lowess": lambda x, y, at, unit: r.lowess(x, y).y,
    "ksmooth": lambda x, y, at, unit: r.ksmooth(x, y, "normal", 9 * unit, x_points=at).y,
    "supsmu": lambda x, y, at, unit: r.supsmu(x, y).y,
    "approx": lambda x, y, at, unit: r.approx(x, y, at).y,
    "regressogram": at_points(lambda x, y, unit: r.regressogram(x, y, 9.37 * unit)),
    "local_average": at_points(lambda x, y, unit: r.local_average(x, y, 5.5 * unit)),
    "kernel_regression": at_points(lambda x, y, unit: r.kernel_regression(x, y)),
    "local_polynomial": at_points(lambda x, y, unit: r.local_polynomial(x, y, deg=2)),
    "confidence_band": lambda x, y, at, unit: r.confidence_band(line(x, y, unit), at).upper,
    "fit_curve": lambda x, y, at, unit: r.confidence_band(r.fit_curve(x, y), at).upper,
    "lm poly": in_frame(r.lm, "y ~ poly(x, 3)"),
    "lm ns": in_frame(r.lm, "y ~ ns(x, 4)"),
    "lm line": in_frame(r.lm, "y ~ x"),
    "glm bs": in_frame(r.glm, "y ~ bs(x, 5)"),
    "gam s": in_frame(r.gam, "y ~ s(x)"),
    "gam lo": in_frame(r.gam, "y ~ lo(x)"),
    "backfit": at_points(lambda x, y, unit: r.backfit(x, y, lambda x, y: line(x, y, unit))),
    "moment_regression": at_points(lambda x, y, unit: r.moment_regression(x, y, 2 * unit**2)),
    "deconvolution": at_points(
        lambda x, y, unit: r.deconvolution_regression(x, y, 2 * unit**2, 2 * unit)
    ),
    "bias_corrected": at_points(
        lambda x, y, unit: r.bias_corrected_regression(x, y, 2 * unit**2, 6 * unit)
    ),
    "gp_regression": at_points(lambda x, y, unit: r.gp_regression(x, y)),
    "gp_regression spline": at_points(lambda x, y, unit: r.gp_regression(x, y, "spline")),
    "tree": in_frame(r.tree, "y ~ x"),
    "svm": in_frame(r.svm, "y ~ x", tolerance=1e-9),
}
# Each gives values that change as one over x's unit, from x, the points and that unit.
DENSITIES = {
    "density": lambda x, at, unit: r.density(x, n=64).y,
    "bw_SJ": lambda x, at, unit: 1 / r.bw_SJ(x),
    "bw_ucv": lambda x, at, unit: 1 / r.bw_ucv(x),
    "bw_bcv": lambda x, at, unit: 1 / r.bw_bcv(x),
    "dpik": lambda x, at, unit: 1 / r.dpik(x),
    "dpih": lambda x, at, unit: 1 / r.dpih(x),
    "bkde": lambda x, at, unit: r.bkde(x).y,
    "kde": lambda x, at, unit: r.kde(x, H=30 * unit**2, eval_points=at).estimate,
    "kernel_density": lambda x, at, unit: r.predict(r.kernel_density(x), at),
    "locfit": lambda x, at, unit: r.predict(r.locfit("~ x"), at),
    "kdeb": lambda x, at, unit: 1 / np.asarray(r.kdeb(x, 2 * unit, 30 * unit)),
    "sd": lambda x, at, unit: 1 / r.sd(x),
    "dist": lambda x, at, unit: 1 / np.asarray(r.dist(x)).max(),
}
# Each gives the evidence for a class, from the matrix X, the classes, new rows and X's unit.
CLASSIFIERS = {
    "lda": lambda X, g, at, unit: r.predict(r.lda(X, g), at).posterior,
    "qda": lambda X, g, at, unit: r.predict(r.qda(X, g), at).posterior,
    "knn": lambda X, g, at, unit: r.attr(r.knn(X, at, g, k=7, prob=True), "prob"),
    "svm": lambda X, g, at, unit: abs(
        r.attr(r.predict(r.svm(X, r.factor(g), tolerance=1e-9), at, True), "decision.values")
    ),
    "tree": lambda X, g, at, unit: r.predict(r.tree("factor(g) ~ X"), {"X": at}),
    "glm": lambda X, g, at, unit: r.predict(r.glm("g ~ X", "binomial"), {"X": at}),
    "gam": lambda X, g, at, unit: r.fitted(r.gam("g ~ s(X[:, 0]) + s(X[:, 1])", "binomial")).max(),
    "locfit": lambda X, g, at, unit: r.predict(r.locfit_raw(X, g, family="binomial", deg=1), at),
    "loess": lambda X, g, at, unit: r.predict(r.loess("g ~ X"), at),
    "density_classifier": lambda X, g, at, unit: (
        r.predict(r.density_classifier(X, g, 9 * unit), at).codes
    ),
}
CHANGES = {
    "far": (1e9, 1.0),
    "tiny": (0.0, 1e-150),
    "huge": (0.0, 1e150),
    "small": (0, 1e-9),
    "big": (0, 1e9),
}


def assert_agrees(changed, expected, may_refuse=False):
    try:
        found = changed()
    except ValueError as error:
        if may_refuse and raised_on_purpose(error) and "rescale" in str(error):
            return
        raise
    # Near 1e9 a double resolves 1e-7, and searches for a smoothing parameter stop at about 1e-5.
    expected = np.asarray(expected, dtype=float)
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max(), rtol=0)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", CURVES)
def test_curves_ignore_the_origin_and_unit_of_x(name, change):
    (shift, unit), curve, x, y = CHANGES[change], CURVES[name], sample()["x"], sample()["y"]
    moved = (shift + unit * x, y, shift + unit * AT, unit)
    assert_agrees(lambda: curve(*moved), curve(x, y, AT, 1), unit != 1)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", CURVES)
def test_curves_follow_the_origin_and_unit_of_y(name, change):
    (shift, unit), curve, x, y = CHANGES[change], CURVES[name], sample()["x"], sample()["y"]
    moved = (x, shift + unit * y, AT, 1)
    assert_agrees(lambda: (curve(*moved) - shift) / unit, curve(x, y, AT, 1), unit != 1)


@pytest.mark.parametrize("name", CURVES)
def test_curves_ignore_the_order_of_the_rows(name):
    curve, x, y = CURVES[name], sample()["x"], sample()["y"]
    assert_agrees(lambda: curve(np.sort(x), y[x.argsort()], AT, 1), curve(x, y, AT, 1))


START = datetime.date(2024, 1, 1)


def as_dates(days):
    return [START + datetime.timedelta(day) for day in days]


TIMES = {
    "dates": (as_dates, 1),
    "datetime64[D]": (lambda days: np.datetime64(START) + days.astype(int), 1),
    "arrow": (lambda days: pd.Series(as_dates(days), dtype="date32[pyarrow]"), 1),
    "polars": (lambda days: pl.Series(as_dates(days)), 1),
    "timestamps": (lambda days: pd.Timestamp(START, tz="CET") + pd.to_timedelta(days, "D"), 86400),
}


@pytest.mark.parametrize("kind", TIMES)
@pytest.mark.parametrize("name", CURVES)
def test_times_serve_as_a_predictor(name, kind):
    (times, unit), curve, x, y = TIMES[kind], CURVES[name], sample()["x"], sample()["y"]
    assert_agrees(lambda: curve(times(x), y, times(AT), unit), curve(x, y, AT, 1))


@pytest.mark.parametrize("name", sorted(CURVES.keys() - {"locpoly", "lowess", "supsmu"}))
def test_dates_and_timestamps_are_not_taken_for_each_other(name):
    curve, x, y = CURVES[name], sample()["x"], sample()["y"]
    for kind in ("dates", "datetime64[D]", "arrow", "polars"):
        with pytest.raises(TypeError, match="holds timestamps, which count seconds"):
            curve(TIMES[kind][0](x), y, TIMES["timestamps"][0](AT), 1)
    with pytest.raises(TypeError, match="holds dates, which count days"):
        curve(TIMES["timestamps"][0](x), y, as_dates(AT), 86400)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", DENSITIES)
def test_densities_follow_the_origin_and_unit(name, change):
    (shift, unit), density, x = CHANGES[change], DENSITIES[name], sample()["y"] + 30
    moved = (shift + unit * x[::-1], shift + unit * AT, unit)
    assert_agrees(lambda: density(*moved) * unit, density(x, AT, 1), unit != 1)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers_ignore_the_origin_and_unit(name, change):
    (shift, unit), classify, X, g = CHANGES[change], CLASSIFIERS[name], sample()["X"], sample()["g"]
    at = X[: N // 4] * 0.75 + [8.125, 7.0625]
    moved = (shift + unit * X[::-1], g[::-1], shift + unit * at, unit)
    assert_agrees(lambda: classify(*moved), classify(X, g, at, 1), unit != 1)


@pytest.mark.parametrize("estimate", [r.ecdf, r.kernel_density, r.locfit_raw])
def test_a_distribution_of_dates_is_not_read_at_timestamps(estimate):
    with pytest.raises(TypeError, match="holds timestamps"):
        predictions(estimate(as_dates(sample()["x"])), TIMES["timestamps"][0](AT))
