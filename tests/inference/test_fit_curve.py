"""`fit_curve` and the corrected bands, against the truth and against dense matrices."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_smoothing_spline

import nprpy as r
from nprpy._inference import automatic, correction
from nprpy.testing import assert_matches

_rng = np.random.default_rng(1)
X = _rng.random(200)
NOISE = _rng.normal(size=200)
Y = np.sin(6 * X) + 0.3 * NOISE
GRID = np.linspace(0.05, 0.95, 30)


def error(fit, f, at=GRID):
    return np.sqrt(np.mean((r.predict(fit, at) - f(at)) ** 2))


@pytest.fixture(scope="module")
def simulation():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/simulations/bands.py"))


@pytest.mark.parametrize("method", ["fit_curve", "local_polynomial", "loess", "regressogram"])
@pytest.mark.parametrize("setting", ["three peaks, rising noise", "a kink", "lognormal x"])
@pytest.mark.slow
def test_the_band_holds_the_curve(simulation, setting, method):
    # Three standard errors below 0.95, in 30 runs.
    setting, fit = simulation["SETTINGS"][setting], simulation["FITS"][method]
    assert simulation["coverage"](setting, fit, 30) > 0.82


def test_the_tutorials_band_misses_peaks(simulation):
    setting = simulation["SETTINGS"]["three peaks, rising noise"]
    assert simulation["coverage"](setting, r.local_polynomial, 30, correct=False) < 0.7


@pytest.mark.parametrize("deriv", [1, 2])
@pytest.mark.slow
def test_the_band_holds_a_derivative(simulation, deriv):
    setting = simulation["SETTINGS"]["a wave"]
    for fit in (r.fit_curve, r.smooth_spline, lambda x, y: r.local_polynomial(x, y, 0.08, 2)):
        assert simulation["coverage"](setting, fit, 20, deriv=deriv) > 0.8


def test_the_band_holds_a_probability_and_a_surface(simulation):
    assert simulation["probability_coverage"](50) > 0.85
    assert simulation["surface_coverage"](20, 200) > 0.75


def test_the_curve_is_a_smoothing_spline():
    x = np.linspace(0, 1, 20)
    y, se = np.sin(6 * x) + (0.1 + 0.2 * x) * NOISE[:20], 0.1 + 0.2 * x
    fit = r.fit_curve(x, y, se)
    rows = r.smoother_matrix(fit)

    def excess(log_penalty):
        splines = make_smoothing_spline(x, np.eye(20)[7], se**-2, np.exp(log_penalty))
        return splines(x[7]) - rows[7, 7]

    penalty = np.exp(r.uniroot(excess, [-15, 5], tol=1e-12).root)
    assert_matches(r.predict(fit, GRID), make_smoothing_spline(x, y, se**-2, penalty)(GRID))
    assert_matches(rows @ y, r.fitted(fit))
    assert_matches(r.hatvalues(fit), rows.diagonal())
    assert_matches(r.effective_df(fit), [fit.df, se**-2 @ rows**2 @ se**2])


@pytest.mark.parametrize("deriv", [0, 1])
def test_a_corrected_band_is_the_fit_less_its_bias_on_the_pilot(deriv):
    variance = 0.05 + 0.1 * X
    fit, pilot = (
        r.smooth_spline(X, Y, df=5),
        automatic.with_known_errors(X, Y, variance**0.5, exact=True),
    )
    spectrum, estimate = pilot.spectrum, pilot.unbiased
    at_data = spectrum.at(spectrum.space.design)
    rows = fit._smoother().derivative(deriv).rows(GRID[:, None])
    missed = spectrum.at(pilot.design(GRID, deriv)) - rows @ at_data
    rows = rows + (missed * estimate.gains) @ at_data.T * spectrum.weights
    squares = rows**2 @ variance + pilot.unit**2 * missed**2 @ estimate.squared_biases
    band = r.confidence_band(fit, GRID, variance=variance, deriv=deriv)
    assert_matches([band.fit, band.se], [rows @ Y, np.sqrt(squares)])


def test_a_band_for_two_predictors_is_twiced(monkeypatch):
    x, variance = np.column_stack([X, np.roll(X, 1)]), 0.05 + 0.1 * X
    fit = r.local_polynomial(x, Y, 0.25)
    L = r.smoother_matrix(fit)
    powers = {k: np.linalg.matrix_power(np.eye(200) - L, k) for k in 2 ** np.arange(7)}
    scores = [(E @ Y) ** 2 @ (1 / variance) - 2 * E.trace() for E in powers.values()]
    rows = np.eye(200) - powers[2 ** (np.argmax(np.diff(scores) >= 0) + 1)]
    band = r.confidence_band(fit, variance=variance)
    assert_matches([band.fit, band.se], [rows @ Y, np.sqrt(rows**2 @ variance)])
    monkeypatch.setattr(correction, "_MOST_CELLS", 110)
    binned = r.confidence_band(fit, variance=variance)
    assert np.median(np.abs(binned.fit - band.fit) / band.se) < 0.3
    assert np.median(binned.se / band.se) == pytest.approx(1, abs=0.1)


def test_many_points_get_the_same_band_by_interpolation(monkeypatch):
    fit, at = r.local_polynomial(X, Y, 0.05), np.linspace(X.min(), X.max(), 900)
    exact = r.confidence_band(fit, at)
    monkeypatch.setattr(correction, "_MOST_WEIGHTS", 0)
    assert np.abs((r.confidence_band(fit, at).upper - exact.upper) / exact.se).max() < 0.05


def test_a_linear_model_gets_sandwich_errors():
    fit = r.lm("Y ~ X")
    rows, band = r.smoother_matrix(fit), r.confidence_band(fit)
    squares = r.residuals(fit) ** 2 / (1 - rows.diagonal())
    assert_matches([band.fit, band.se], [r.fitted(fit), np.sqrt(rows**2 @ squares)])


@pytest.mark.parametrize("correct", [True, False])
def test_a_vector_of_variances_is_not_divided_by_the_weights(correct):
    se = 30 + 100 * X
    fit = r.smooth_spline(X, 300 * np.sin(6 * X) + se * NOISE, w=se**-2)
    given, estimated = (r.confidence_band(fit, variance=v, correct=correct) for v in (se**2, None))
    assert np.median(given.se / estimated.se) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("deriv", [1, 2])
def test_an_uncorrected_derivative_is_the_fits_own(deriv):
    spline, local = r.smooth_spline(X, Y), r.local_polynomial(X, Y, 0.1, 2)
    curve = r.fit_curve(np.exp(5 * X), Y)
    at = np.exp(5 * GRID)
    for fit, points, expected in (
        (spline, GRID, r.predict(spline, GRID, deriv).y),
        (local, GRID, r.predict(local, GRID, deriv=deriv)),
        (curve, at, r.predict(curve, at, deriv=deriv)),
    ):
        assert_matches(r.confidence_band(fit, points, correct=False, deriv=deriv).fit, expected)
        assert_matches(fit._smoother().derivative(deriv).rows(points[:, None]) @ Y, expected)
    after, before = (r.predict(curve, at + step, deriv=deriv - 1) for step in (1e-4, -1e-4))
    assert_matches(expected, (after - before) / 2e-4, tol=1e-6)  # a difference quotient


def test_the_slopes_band_brackets_a_peak():
    band = r.confidence_band(r.fit_curve(X, Y), [0.12, np.pi / 12, 0.5], deriv=1)
    assert band.fit[0] > 0 > band.upper[2]
    assert band.lower[1] < 0 < band.upper[1]


@pytest.mark.parametrize("far", [100, -1e4, 1e12])
def test_one_far_x_spoils_nothing(far):
    assert error(r.fit_curve(np.append(X, far), np.append(Y, 0)), lambda x: np.sin(6 * x)) < 0.1


def test_a_skewed_x_is_compressed():
    fit = r.fit_curve(np.exp(12 * X), Y)
    assert "asinh" in str(fit)
    assert error(fit, lambda x: np.sin(np.log(x) / 2), np.exp(12 * GRID)) < 0.1


def test_a_fast_wave_is_found():
    rng = np.random.default_rng(2)
    x = rng.random(2500)
    fit = r.fit_curve(x, 0.4 * np.sin(350 * x) + rng.normal(0, 0.5, 2500))
    assert error(fit, lambda x: 0.4 * np.sin(350 * x), x) < 0.17


def test_detail_past_the_most_knots_is_reported(monkeypatch):
    monkeypatch.setattr(automatic, "MOST_KNOTS", 60)
    with pytest.warns(UserWarning, match="finer scale than 60 knots"):
        r.fit_curve(X, np.sin(150 * X) + 0.01 * NOISE)


def test_errors_are_estimated_or_scaled_up():
    sd = 0.1 + 0.6 * X
    y = np.sin(6 * X) + sd * NOISE
    assert np.abs(np.log(r.fit_curve(X, y).sigma / sd)).mean() < 0.2
    understated = r.fit_curve(X, y, sd / 10)
    assert understated.sigma[0] / sd[0] == pytest.approx(1, abs=0.15)
    assert "to match the scatter" in str(understated)
    assert_matches(r.fit_curve(X, y, 2 * sd).sigma, 2 * sd)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_do_not_matter(unit):
    band, scaled = (r.confidence_band(r.fit_curve(X * u, Y * u)) for u in (1, unit))
    assert_matches(scaled.upper / unit, band.upper)


def test_data_without_noise_are_followed():
    band = r.confidence_band(r.fit_curve(X, 2 * X), GRID)
    assert_matches([band.lower, band.upper], [2 * GRID] * 2)
    assert error(r.fit_curve(X, np.sin(6 * X)), lambda x: np.sin(6 * x)) < 1e-4
    band = r.confidence_band(r.fit_curve(X, np.full(200, 3), se=1), GRID)
    assert_matches(band.fit, np.full(30, 3))
    assert (band.se > 200**-0.5).all()


def test_any_two_values_give_a_probability():
    hit = Y > 0
    expected = r.confidence_band(r.fit_curve(X, hit), GRID)
    assert 0 <= expected.lower.min() < expected.upper.max() <= 1
    for y in (hit + 1, np.where(hit, "yes", "no"), pd.Categorical(hit)):
        assert_matches(r.confidence_band(r.fit_curve(X, y), GRID).upper, expected.upper)
    separated = r.fit_curve("y ~ x", {"x": X, "y": np.where(X > 0.5, "b", "a")})
    assert "P(y = b)" in str(separated)
    assert_matches(r.predict(separated, [0.3, 0.7]), [0, 1], tol=0.03)  # Firth's rule shrinks
    with pytest.raises(TypeError, match="not linear"):
        r.smoother_matrix(separated)


def test_a_formula_drops_the_rows_whose_error_is_missing():
    table = pd.DataFrame({"x": X, "y": Y, "e": np.append(np.nan, 0.2 + X[1:])})
    fit = pickle.loads(pickle.dumps(r.fit_curve("y ~ x", table, se="e")))
    expected = r.confidence_band(r.fit_curve(X[1:], Y[1:], 0.2 + X[1:]), GRID)
    assert_matches(r.confidence_band(fit, {"x": GRID}).upper, expected.upper)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.round(2 * X), Y), "at least 4 distinct values, but has 3"),
        ((X, np.ones(200)), "'y' is constant"),
        ((X, Y, 0), "'se' must be positive"),
        ((X, Y, X - 0.5), "'se' must be positive"),
        ((X, Y, np.append(np.nan, X[1:])), "'se' has missing"),
        ((X, Y, X[1:]), "'x' and 'se' have unequal lengths"),
        ((np.column_stack([X, X]), Y), "one predictor"),
        ((X, np.append(np.nan, Y[1:])), "'y' has missing"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        r.fit_curve(*arguments)


def test_a_third_value_of_the_response_is_shown():
    with pytest.raises(TypeError, match=r"or have two values, but has \['no', 'yes', 'Yes'\]"):
        r.fit_curve(X, ["yes", "no"] * 99 + ["Yes"] * 2)


def test_only_a_predictor_that_holds_times_is_shown_as_times():
    d = {"day": pd.date_range("2020-01-01", periods=200), "y": Y}
    for formula, kind in (("y ~ day", "M"), ("y ~ I(day - min(day))", "f"), ("day ~ y", "f")):
        band = r.confidence_band(r.fit_curve(formula, d))
        assert r.as_data_frame(band).dtypes.iloc[0].kind == kind


def test_a_derivative_needs_a_smooth_curve():
    with pytest.raises(TypeError, match="no derivative"):
        r.confidence_band(r.regressogram(X, Y), deriv=1)
    with pytest.raises(ValueError, match="'deriv' needs a fit to one predictor"):
        r.confidence_band(r.lm("Y ~ X + NOISE"), deriv=1)
    with pytest.raises(ValueError, match="'deriv' must be at most 1"):
        r.confidence_band(r.fit_curve(X, Y > 0), deriv=2)


@pytest.mark.parametrize("given", [False, True])
def test_the_band_holds_a_curve_whose_errors_grow_with_it(simulation, given):
    setting = simulation["SETTINGS"]["errors of 10% over five decades"]
    fit = (lambda x, y: r.fit_curve(x, y, setting.sd(x))) if given else r.fit_curve
    assert simulation["coverage"](setting, fit, 30) > 0.8


def test_the_band_holds_the_mean_of_counts_that_die_away(simulation):
    assert simulation["count_coverage"](30) > 0.8


@pytest.mark.parametrize("sign", [1, -1])
def test_a_steep_end_is_stretched(sign):
    fit = r.fit_curve(sign * X, np.log(X + 0.01) + 0.2 * NOISE)
    assert "asinh" in repr(fit)
    assert fit.df < 5


def test_rare_events_do_not_make_the_likelihood_diverge():
    burst = (np.abs(X - 0.5) < 0.03) | (np.arange(200) == 0)
    for events in (burst, X.max() == X, np.arange(200) == 9):
        fit = r.fit_curve(X, events)
        assert fit.df < 15
        assert r.confidence_band(fit).upper.min() > 0.005


@pytest.mark.parametrize(("extreme", "moderate"), [(1e-12, 1e-3), (1e30, 1e3)])
def test_one_extreme_error_spoils_nothing(extreme, moderate):
    fits = [r.fit_curve(X, Y, np.append(se, np.full(199, 0.3))) for se in (extreme, moderate)]
    bands = [r.confidence_band(fit, GRID) for fit in fits]
    assert np.abs(bands[0].upper - bands[1].upper).max() < 0.02


def test_an_end_is_not_stretched_for_an_outlier():
    y = Y + 3 * (X.argsort().argsort() == 1) + 2 * (np.arange(200) % 50 == 0)
    assert "asinh" not in repr(r.fit_curve(X, y))
