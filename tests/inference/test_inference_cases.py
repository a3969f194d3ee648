"""Special cases, bad input, printing and plots of the inference functions."""

import pickle
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import integrate, stats

import nprpy as r
from nprpy._core.smoother import Smoother
from nprpy.testing import assert_matches

X = np.linspace(0, 1, 80)
Y = np.sin(7 * X) + np.random.default_rng(1).normal(0, 0.2, 80)
ON_A_FIT = [
    r.smoother_matrix,
    r.hatvalues,
    r.effective_df,
    r.cv_score,
    r.gcv_score,
    r.residual_variance,
    r.variance_function,
    r.confidence_band,
]


def sidak(count):
    return stats.norm.isf((1 - 0.95 ** (1 / count)) / 2)


@pytest.fixture
def fit():
    return r.local_polynomial(X, Y, 0.05)


@pytest.fixture(scope="module")
def simulations():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/simulations/smoothers.py"))


def test_the_uncorrected_band_covers_a_line():
    def band(x, y):
        return r.confidence_band(r.local_polynomial(x, y, 0.08), correct=False)

    r.set_seed(1)
    share = r.coverage(band, lambda x: 1 + 2 * x, np.linspace(0, 1, 200), 1, 400).simultaneous
    assert share == pytest.approx(0.95, abs=0.033)  # three standard errors


@pytest.mark.parametrize("errors", ["normal", "t"])
def test_the_variance_function_is_nearly_unbiased(simulations, errors):
    assert simulations["variance_error"](8, errors) < 0.1
    assert simulations["variance_error"](2, errors, correct=False) > 0.4


def test_the_automatic_bandwidth_suits_a_lognormal_design(simulations):
    assert np.median(simulations["lognormal_choice"](5, "gaussian")[:, 1]) < 1.3


def test_the_tutorials_variance_function(fit):
    expected = np.exp(r.fitted(r.local_polynomial(X, np.log(r.residuals(fit) ** 2), 0.3)))
    assert_matches(r.predict(r.variance_function(fit, 0.3, correct=False)), expected)


def test_sidak_counts_distinct_finite_rows():
    at = np.append(np.linspace(0, 1, 50), np.nan)
    bins = r.confidence_band(r.regressogram(X, Y, 0.25), at, variance=1, correct=False)
    assert bins.crit == pytest.approx(sidak(4))
    step = r.confidence_band(
        r.lm("Y ~ floor(1.9 * X)"), {"X": [0.1, 0.1, 0.9]}, variance=1, correct=False
    )
    assert (step.method, step.crit) == ("sidak", pytest.approx(sidak(2)))


def test_a_gap_breaks_the_curve():
    fit = r.kernel_regression(X + (X > 0.5), Y, 0.1, "tricube")
    with pytest.warns(UserWarning, match="NaN at 1 of 4"):
        band = r.confidence_band(fit, [0.2, 0.2, 1, 1.8], variance=1, correct=False)
    assert (band.method, band.crit) == ("sidak", pytest.approx(sidak(2)))
    assert np.isnan(band.upper).tolist() == [False, False, True, False]


def test_a_constant_fit_needs_no_correction():
    band = r.confidence_band(r.kernel_regression(X, Y, 1e9), correct=False)
    assert band.crit == pytest.approx(stats.t.isf(0.025, 79), rel=1e-5)
    for formula in ("Y ~ 1", "Y ~ I(X - 0.31) - 1"):
        assert r.confidence_band(r.lm(formula), correct=False).crit == pytest.approx(
            band.crit, rel=1e-5
        )
    with pytest.raises(ValueError, match="no predictor"):
        r.variance_function(r.lm("Y ~ 1"))


@pytest.mark.filterwarnings("ignore:the fit is unstable")
@pytest.mark.parametrize("beyond", [0, 0.6])
@pytest.mark.parametrize(
    "make",
    [
        lambda x, y: r.local_polynomial(x, y, 0.05, 2),
        lambda x, y: r.local_polynomial(x, y, 0.2, 1, "tricube"),
        lambda x, y: r.loess("y ~ x", span=0.3),
    ],
)
def test_correlations_are_those_of_the_rows_in_any_order(make, beyond):
    rng = np.random.default_rng(2)
    x, noise = rng.uniform(size=300).round(3), rng.uniform(1, 3, 300)
    smoother = make(x, np.sin(6 * x))._smoother()
    at = np.append(np.linspace(0.05, 0.95, 400), [0.3, 0.9 + beyond, 0.1])[:, None]
    assert_matches(smoother.correlations(at, noise), Smoother.correlations(smoother, at, noise))
    assert_matches(smoother.rows(at[:-2]) @ smoother.y, smoother.predict(at[:-2]))


@pytest.mark.parametrize("kernel", ["gaussian", "tricube"])
def test_correlations_in_large_data_are_nearly_exact(kernel):
    x = np.random.default_rng(2).random(30_000)
    smoother = r.local_polynomial(x, x, 0.05, kernel=kernel)._smoother()
    at, noise = np.linspace(0, 1, 100)[:, None], 0.1 + x
    exact = Smoother.correlations(smoother, at, noise)
    # The design is binned to a 64th of the bandwidth.
    assert_matches(np.arccos(smoother.correlations(at, noise)), np.arccos(exact), tol=2e-4)


def test_an_isolated_observation_is_left_out(fit):
    x, y = np.append(X, 900), np.append(Y, 5)
    wider = r.local_polynomial(x, y, 0.05)
    with pytest.warns(UserWarning, match="leverage is 1 at 1"):
        assert np.isnan(r.cv_score(wider))
    assert_matches(r.residual_variance(wider), r.residual_variance(fit))
    variance = r.variance_function(wider, 0.3)
    assert_matches(r.predict(variance)[:-1], r.predict(r.variance_function(fit, 0.3)))
    assert np.isfinite(r.confidence_band(wider, variance=variance).upper).all()


def test_observations_without_a_fit_are_left_out():
    with pytest.warns(UserWarning, match="NaN"):
        wider = r.local_polynomial(np.append(X, 9), np.append(Y, 5), 0.2, kernel="tricube")
    plain = r.local_polynomial(X, Y, 0.2, kernel="tricube")
    for function in (r.effective_df, r.gcv_score, r.residual_variance):
        with pytest.warns(UserWarning, match="1 of 81 observations are left out"):
            assert_matches(function(wider), np.asarray(function(plain)))
    with pytest.warns(UserWarning, match="CV score is NaN"):
        assert np.isnan(r.cv_score(wider))


def test_an_interpolating_fit_has_no_variance_estimate():
    fit = r.regressogram(X, Y, 0.001)
    with pytest.raises(ValueError, match="passes through every observation"):
        r.confidence_band(fit, correct=False)
    with pytest.raises(ValueError, match="no residuals"):
        r.variance_function(fit)
    with pytest.warns(UserWarning, match="GCV score is NaN"):
        assert np.isnan(r.gcv_score(fit))
    assert_matches(r.confidence_band(fit, variance=4, correct=False).se, np.full(80, 2.0))


@pytest.mark.parametrize("function", ON_A_FIT)
def test_only_linear_smoothers_are_taken(function):
    with pytest.raises(TypeError, match=r"needs a linear smoother.*ndarray"):
        function(X)
    with pytest.raises(TypeError, match="not linear"):
        function(r.loess("Y ~ X", family="symmetric"))


@pytest.mark.parametrize(
    "options",
    [{"family": "binomial"}, {"family": "poisson"}, {"family": "gaussian", "link": "log"}],
)
def test_a_local_likelihood_is_not_a_linear_smoother(options):
    fit = r.locfit("y ~ x", data={"x": X, "y": np.arange(80) % 2}, **options)
    with pytest.raises(TypeError, match="not linear"):
        r.confidence_band(fit)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: r.confidence_band(fit, level=95), "'level' must be below 1"),
        (lambda fit: r.confidence_band(fit, []), "'newdata' has no rows"),
        (lambda fit: r.confidence_band(fit, variance=-1), "'variance' must be zero or more"),
        (lambda fit: r.confidence_band(fit, variance=[1, 2]), "'variance' has 2 values"),
        (lambda fit: r.confidence_band(fit, variance=np.nan), "'variance' has missing"),
        (lambda fit: r.variance_function(fit, 0), "'h' must be positive"),
        (lambda fit: r.smoother_risk(fit, lambda x: x[1:], 1), "'f' has 79 values"),
        (lambda fit: r.smoother_risk(fit, np.sin, -1), "'sigma' must be zero or more"),
        (lambda fit: r.equation_of_state(fit, 0.5, 0, 0.3), "'H0' must be positive"),
        (lambda fit: r.equation_of_state(fit, 0.5, 70, 30), "'omega_m' must be at most 1"),
    ],
)
def test_bad_input(fit, call, message):
    with pytest.raises(ValueError, match=message):
        call(fit)


def test_a_huge_matrix_is_refused():
    x = np.linspace(0, 1, 10**6)
    with pytest.raises(ValueError, match=r"1,000,000 × 1,000,000.*fewer points"):
        r.smoother_matrix(r.regressogram(x, x, 0.1))


@pytest.mark.parametrize("w", [-1, -0.7])
@pytest.mark.parametrize(
    "smooth",
    [
        lambda z, d: r.local_polynomial(z, d, 0.02, deg=3),
        lambda z, d: r.smooth_spline(z, d, lambda_=1e-8),
        lambda z, d: r.lm("d ~ poly(z, 9)"),
    ],
)
def test_equation_of_state_recovers_a_constant_w(w, smooth):
    def rate(z):
        return (0.3 * (1 + z) ** 3 + 0.7 * (1 + z) ** (3 + 3 * w)) ** -0.5 / 70

    z = np.linspace(0, 1.5, 200)
    fit = smooth(z, np.array([integrate.quad(rate, 0, end)[0] for end in z]))
    # Smoothing biases the second derivative.
    assert_matches(r.equation_of_state(fit, [0.2, 0.6, 1], 70, 0.3), [w] * 3, tol=2e-3)


def test_equation_of_state_needs_two_derivatives(fit):
    for rough in (fit, r.regressogram(X, Y, 0.1)):
        with pytest.raises(TypeError, match="no derivative of order 2"):
            r.equation_of_state(rough, 0.5, 70, 0.3)


@pytest.mark.parametrize(("mean", "sd"), [(0, 1), (70, 13), (0, 1e-3)])
def test_asymptotic_bandwidths_of_a_normal_density(mean, sd):
    def best(estimator, **options):
        return r.asymptotic_risk(estimator, stats.norm(mean, sd).pdf, 500, **options).h / sd

    root_pi = np.sqrt(np.pi)
    assert best("histogram") == pytest.approx((24 * root_pi / 500) ** (1 / 3))
    assert best("kernel_density") == pytest.approx((4 / 3 / 500) ** 0.2)
    assert best("kernel_density", kernel="epan") == pytest.approx((40 * root_pi / 500) ** 0.2)


def test_asymptotic_risk_of_regressions():
    options = {"n": 100, "h": 0.1, "sigma": 2, "g": lambda x: np.exp(x) / (np.e - 1)}
    linear = r.asymptotic_risk("local_linear", np.square, **options)
    constant = r.asymptotic_risk("nadaraya_watson", np.square, **options)
    assert linear.bias2 == pytest.approx(1e-4)
    assert constant.bias2 == pytest.approx(1e-4 / 4 * 52 / 3)  # ∫(2 + 4x)²
    assert linear.variance == pytest.approx(0.4 * (np.e - 1) ** 2 / np.e / np.sqrt(4 * np.pi))
    line = r.asymptotic_risk("local_linear", lambda x: 1 + 3 * x, 100, sigma=1)
    assert (line.h, line.mse) == (np.inf, 0)


def test_asymptotic_risk_is_near_the_exact_one():
    def f(x):
        return np.sin(2 * np.pi * x)

    x, theory = np.linspace(0, 1, 20_000), r.asymptotic_risk("local_linear", f, 20_000, sigma=0.3)
    exact = r.smoother_risk(r.local_polynomial(x, x, theory.h), f, 0.3)
    assert exact.mse == pytest.approx(theory.mse, rel=0.08)  # the boundary adds to the variance


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: r.asymptotic_risk("spline", r.dbart, 9), ValueError, "'estimator' must be"),
        (lambda: r.asymptotic_risk("histogram", X, 9), TypeError, "'f' must be a function"),
        (lambda: r.asymptotic_risk("histogram", np.cos, 9), ValueError, "integrate to 1"),
        (lambda: r.asymptotic_risk("histogram", r.dbart, 9, sigma=1), TypeError, "a regression"),
        (lambda: r.asymptotic_risk("local_linear", np.sin, 9), TypeError, "'sigma'"),
        (lambda: r.asymptotic_risk("nada", np.sin, 9, sigma=1, g=X), TypeError, "'g' must be a"),
        (lambda: r.asymptotic_risk("kernel_d", stats.laplace.pdf, 9), ValueError, "be smooth"),
        (lambda: r.asymptotic_risk("hist", r.dbart, 9, interval=[1, 0]), ValueError, "'interval'"),
    ],
)
def test_bad_input_to_asymptotic_risk(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_results_print_pickle_and_plot():
    fit = r.local_polynomial("accel ~ times", r.data("mcycle"), 1.5)
    variance, band = r.variance_function(fit), r.confidence_band(fit, np.arange(55, 4, -1))
    risk, theory = r.smoother_risk(fit, np.sin, 1), r.asymptotic_risk("histogram", r.dbart, 100)
    for result, opening, last_curve in (
        (variance, "Variance function", np.sqrt(r.predict(variance, 57.6))),
        (band, "95% simultaneous confidence band", band.fit[0]),
        (risk, "Risk of a linear smoother", risk.variances[-1]),
        (theory, "Asymptotic risk of histogram", theory.variance / 2),
    ):
        assert str(pickle.loads(pickle.dumps(result))).startswith(opening)
        r.plot(result)
        ends = [line.get_ydata()[-1] for line in plt.gca().lines]
        assert np.isclose(ends, last_curve).any()
    r.plot(fit)
    r.lines(band)
    assert_matches(plt.gca().lines[-1].get_ydata(), band.upper[::-1])
