import numpy as np
import pytest
from numpy.testing import assert_allclose

import nprpy as r

RNG = np.random.default_rng(1)
X, SE = RNG.uniform(size=300), RNG.uniform(0.05, 1, 300)
Y, NEW = np.sin(6 * X) + RNG.normal(0, SE), np.linspace(0, 1, 7)
PRIORS = ["gaussian", "matern", "spline"]


@pytest.mark.parametrize("se", [SE, 10 ** RNG.uniform(-3, 3, 300)])
@pytest.mark.parametrize("length", [0.02, 0.4])
def test_against_the_formula(length, se):
    fit = r.gp_regression(X, Y, scale=0.5, lengthscale=length, sigma=se)
    near, own = (np.exp(-(((t[:, None] - X) / length) ** 2) / 2) / 4 for t in (NEW, X))
    rows, level = np.linalg.solve(own + np.diag(se**2), near.T).T, np.average(Y, weights=se**-2)
    band = r.credible_band(fit, NEW, simultaneous=False)
    assert_allclose(r.predict(fit, NEW), level + rows @ (Y - level), atol=1e-7)
    assert_allclose(band.se**2, 0.25 - (rows * near).sum(axis=1), atol=1e-9)


@pytest.mark.parametrize("prior", PRIORS)
def test_the_smoother_agrees_with_its_rows(prior):
    fit = r.gp_regression(X, Y, prior, sigma=SE)
    view = fit._smoother()
    rows = view.rows(view.x)
    assert_allclose(view.weights, SE**-2)
    assert_allclose(rows @ Y, r.fitted(fit), atol=1e-8)
    assert_allclose(view.leverages(), rows.diagonal(), atol=1e-8)
    assert_allclose(view.squared_norms(), rows**2 @ SE**2 / SE**2, atol=1e-7)
    assert np.mean((r.fitted(fit) - np.sin(6 * X)) ** 2) < 0.005
    assert "for each observation" in str(fit)


@pytest.mark.parametrize("prior", PRIORS)
def test_a_huge_error_bar_is_a_row_left_out(prior):
    kept = np.arange(300) % 5 > 0
    fit = r.gp_regression(X, Y, prior, sigma=np.where(kept, SE, 1e6))
    frame = {"x": X, "y": Y, "se": np.where(kept, SE, np.nan)}
    twin = r.gp_regression("y ~ x", frame, prior, sigma="se")
    assert_allclose(twin.sigma, SE[kept])
    assert_allclose(r.predict(fit, NEW), r.predict(twin, NEW), atol=2e-3)  # where searches stop


@pytest.mark.parametrize("sigma", [-SE, 0 * SE, SE[1:], SE * np.nan, SE * 1e-200])
def test_bad_error_bars_are_named(sigma):
    with pytest.raises(ValueError, match="'sigma'"):
        r.gp_regression(X, Y, sigma=sigma)
