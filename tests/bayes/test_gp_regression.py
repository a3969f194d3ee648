import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import make_smoothing_spline
from scipy.optimize import minimize
from sklearn.gaussian_process.kernels import RBF, Matern

import nprpy as r
from nprpy._bayes.stationary import Correlation, evidence
from nprpy.testing import assert_matches

AT = np.array([0.6, -0.2, 0.31, 1.3])


def sample(seed, n=40):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=n).round(2)
    return x, 3 + np.sin(7 * x) + rng.normal(0, 0.2, n)


def brownian(a, b):
    low, high = np.minimum.outer(a + 1, b + 1), np.maximum.outer(a + 1, b + 1)
    return low**2 * (3 * high - low) / 6


def spline_posterior(x, at, scale, sigma):
    """The rows and the covariance, by the kriging equations with a linear trend."""
    line, new_line = np.vander(x, 2), np.vander(at, 2)
    prior = scale**2 * brownian(x, x) + sigma**2 * np.eye(len(x))
    system = np.block([[prior, line], [line.T, np.zeros((2, 2))]])
    right = np.hstack([scale**2 * brownian(at, x), new_line])
    weights = np.linalg.solve(system, right.T).T
    return weights[:, :-2], scale**2 * brownian(at, at) - weights @ right.T


@pytest.mark.parametrize("nu", [np.inf, 0.5, 1.5, 2.5, 0.8])
def test_stationary_posteriors_match_the_textbook(nu):
    x, y = sample(1)
    kernel = 1.5**2 * (RBF(0.2) if nu == np.inf else Matern(0.2, nu=nu))
    options = {"covariance": "gaussian"} if nu == np.inf else {"covariance": "matern", "nu": nu}
    fit = r.gp_regression(x, y, scale=1.5, lengthscale=0.2, sigma=0.2, **options)
    cross = kernel(AT[:, None], x[:, None])
    weights = np.linalg.solve(kernel(x[:, None]) + 0.04 * np.eye(40), cross.T).T
    band = r.credible_band(fit, AT, simultaneous=False)
    assert_matches(band.fit, y.mean() + weights @ (y - y.mean()))
    assert_matches(band.se, np.sqrt(1.5**2 - np.sum(weights * cross, axis=1)))
    assert_matches(r.smoother_matrix(fit, AT) @ y, band.fit)
    assert_matches(r.smoother_matrix(fit), r.smoother_matrix(fit, x))
    assert_matches(r.hatvalues(fit), r.smoother_matrix(fit, x).diagonal())


@given(st.integers(0, 999), st.sampled_from([0.1, 10, 300]))
def test_the_spline_prior_matches_kriging(seed, scale):
    x, y = sample(seed)
    fit = r.gp_regression(x, y, "spline", scale=scale, sigma=0.2)
    (rows, covariance), (hat, _) = (spline_posterior(x, at, scale, 0.2) for at in (AT, x))
    assert_matches(r.predict(fit, AT), rows @ y)
    assert_matches(r.smoother_matrix(fit, AT), rows)
    assert_matches(r.credible_band(fit, AT, simultaneous=False).se ** 2, covariance.diagonal())
    assert_matches(r.hatvalues(fit), hat.diagonal())
    assert_matches(r.effective_df(fit), [np.trace(hat), np.sum(hat**2)])


def test_its_mean_is_the_smoothing_spline():
    x, y = np.linspace(0, 50, 40), sample(2)[1]
    fit = r.gp_regression(x, y, "spline", scale=0.1, sigma=0.2)
    assert_matches(r.fitted(fit), make_smoothing_spline(x, y, lam=4)(x))


@pytest.mark.parametrize(
    ("covariance", "n"), [("gaussian", 40), ("gaussian", 320), ("matern", 40), ("spline", 40)]
)
def test_estimated_parameters_maximise_the_likelihood(covariance, n):
    x, y = sample(3, n)
    fit = r.gp_regression(x, y, covariance)

    def misfit(logs):
        scale, sigma, length = np.exp(logs)
        shape = {"gaussian": RBF(length), "matern": Matern(length, nu=2.5)}.get(covariance)
        prior = brownian(x, x) if shape is None else shape(x[:, None])
        contrasts = np.linalg.svd(np.vander(x, 2))[0][:, 2:] if shape is None else np.eye(n)
        matrix = contrasts.T @ (scale**2 * prior + sigma**2 * np.eye(n)) @ contrasts
        z = (y - y.mean()) @ contrasts
        return np.linalg.slogdet(matrix)[1] + z @ np.linalg.solve(matrix, z)

    ours = np.log([fit.scale, fit.sigma, fit.lengthscale or 1])
    assert misfit(ours) - minimize(misfit, ours).fun < 1e-3
    partly = r.gp_regression(x, y, covariance, sigma=fit.sigma, lengthscale=fit.lengthscale)
    assert partly.scale == pytest.approx(fit.scale, rel=0.02)


@pytest.mark.parametrize("covariance", ["gaussian", "spline"])
@pytest.mark.parametrize(("shift", "scale"), [(1e6, 1), (0, 1e-150), (0, 1e150)])
def test_units_and_order_do_not_matter(covariance, shift, scale):
    x, y = sample(4)
    moved = r.gp_regression((x[::-1] + shift) * scale, y[::-1] * scale, covariance)
    # The search for the parameters ends at a slightly different point.
    assert_matches(
        r.fitted(moved)[::-1] / scale, r.fitted(r.gp_regression(x, y, covariance)), tol=1e-4
    )


def test_draws_have_the_posterior_covariance_and_fall_inside_the_band():
    x, y = sample(5)
    fit = r.gp_regression(x, y, "spline", scale=10, sigma=0.2)
    r.set_seed(1)
    draws, band = r.simulate(fit, 20_000, AT), r.credible_band(fit, AT, level=0.9)
    # Monte Carlo error.
    assert_matches(np.cov(draws), spline_posterior(x, AT, 10, 0.2)[1], tol=0.03)
    inside = ((band.lower <= draws.T) & (band.upper >= draws.T)).all(axis=1)
    assert inside.mean() == pytest.approx(0.9, abs=0.012)


def test_coverage_counts_hits_on_the_stream():
    x = np.linspace(0, 1, 30)

    def band(x, y):
        return r.confidence_band(r.local_polynomial(x, y, 0.1), level=0.6)

    r.set_seed(1)
    result = r.coverage(band, np.exp, x, 0.3, 20)
    r.set_seed(1)
    bands = [band(x, np.exp(x) + r.rnorm(30, sd=0.3)) for _ in range(20)]
    held = np.array([np.abs(b.fit - np.exp(x)) <= b.crit * b.se for b in bands])
    assert 0 < result.simultaneous == held.all(axis=1).mean() < 1
    assert_matches(result.pointwise, held.mean(axis=0))


def test_bad_input():
    x, y = sample(6)
    with pytest.raises(ValueError, match="'sigma' must be positive"):
        r.gp_regression(x, y, sigma=0)
    with pytest.raises(ValueError, match="singular"):
        r.gp_regression(x, y, scale=1, lengthscale=1, sigma=1e-12)
    with pytest.raises(ValueError, match="constant 'y'"):
        r.gp_regression(x, 0 * y)
    with pytest.raises(ValueError, match='use covariance="spline"'):
        r.gp_regression(np.arange(1e6), np.arange(1e6))
    with pytest.raises(TypeError, match="must come from gp_regression"):
        r.credible_band(r.local_polynomial(x, y, 0.1))


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
@pytest.mark.parametrize("lengthscale", [1e-4, 0.1, 10.0])
@pytest.mark.parametrize("ratio", [1e-5, 1.0, 1e4])
def test_filtered_matern_likelihood_is_that_of_the_full_matrix(nu, lengthscale, ratio):
    rng = np.random.default_rng(1)
    x, y = 1e9 + rng.random((150, 1)).round(2), rng.normal(size=150)
    correlation = Correlation(lengthscale, nu)
    matrix = correlation.between(x, x) + ratio * np.eye(150)
    expected = np.linalg.slogdet(matrix)[1], y @ np.linalg.solve(matrix, y)
    np.testing.assert_allclose(
        evidence(correlation, x, y, np.ones(len(y)))(ratio), expected, rtol=1e-8
    )


def test_a_large_smoother_matrix_is_put_together_from_blocks():
    x, y = sample(7, 1100)
    fit = r.gp_regression(x, y, scale=1, lengthscale=0.2, sigma=0.2)
    assert_matches(r.smoother_matrix(fit)[::99], r.smoother_matrix(fit, x[::99]))


@pytest.mark.parametrize("sigma", [1e-3, 0.025, 0.3])
@pytest.mark.parametrize("lengthscale", [0.004, 0.1])
def test_many_points_match_the_textbook_at_any_rank(sigma, lengthscale):
    x = np.random.default_rng(3).uniform(size=600)
    y = np.sin(7 * x) + np.random.default_rng(4).normal(0, 0.2, 600)
    fit, kernel = (
        r.gp_regression(x, y, scale=1, lengthscale=lengthscale, sigma=sigma),
        RBF(lengthscale),
    )
    dual = np.linalg.solve(kernel(x[:, None]) + sigma**2 * np.eye(600), y - y.mean())
    assert_matches(r.predict(fit, AT), y.mean() + kernel(AT[:, None], x[:, None]) @ dual, tol=1e-7)
    assert_matches(r.fitted(fit), r.smoother_matrix(fit) @ y, tol=1e-7)
    cross = kernel(x[:, None], AT[:, None])
    weights = np.linalg.solve(kernel(x[:, None]) + sigma**2 * np.eye(600), cross)
    se = np.sqrt(1 - np.sum(weights * cross, axis=0))
    assert_matches(r.credible_band(fit, AT, simultaneous=False).se, se, tol=1e-6)


@pytest.mark.parametrize("far", [-1e9, 1e6])
@pytest.mark.parametrize("covariance", ["gaussian", "matern", "spline"])
def test_a_far_x_does_not_flatten_the_fit(covariance, far):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 150)
    fit = r.gp_regression(np.r_[x, far], np.r_[np.sin(x) + rng.normal(0, 0.2, 150), 0], covariance)
    assert r.predict(fit, x) == pytest.approx(np.sin(x), abs=0.25)
