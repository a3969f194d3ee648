"""Where R is wrong or stops."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nprpy as r

RNG = np.random.default_rng(11)
X = RNG.random((120, 3))
FRAME = pd.DataFrame({"x": X[:, 0], "z": X[:, 1], "u": X[:, 2]})
FRAME["y"] = np.sin(6 * FRAME.x) + RNG.normal(0, 0.3, 120)
FRAME["count"] = RNG.poisson(3, 120)
x, y, count = (FRAME[name].to_numpy() for name in ("x", "y", "count"))


def test_the_tree_grows_past_maxk():
    place = np.arange(20_000.0)
    fit = r.locfit_raw(place, 2 * place, alpha=[0, 5], deg=1, maxk=1)
    assert fit.nvc["nv"] == 8193
    assert_allclose(r.fitted(fit), 2 * place, atol=1e-7)


def test_hatmatrix_includes_the_prior_weights():
    options = {"weights": 1 + x, "ev": r.dat()}
    assert_allclose(y @ r.hatmatrix(x, y, **options), r.fitted(r.locfit_raw(x, y, **options)))


def test_trwt_is_triweight_and_unknown_kernels_are_refused():
    assert r.locfit_raw(x, y, kern="trwt").mi["ker"] == 5
    assert r.locfit_raw(x, y, kern="tri").mi["ker"] == 4
    with pytest.raises(ValueError, match="'kern' must be one of"):
        r.locfit_raw(x, y, kern="normal")


def test_what_deriv_points_to_the_argument():
    with pytest.raises(ValueError, match="deriv=1"):
        r.predict(r.locfit_raw(x, y), what="deriv")


def test_pseudo_vertices_are_interpolated():
    fit = r.locfit("y ~ lp(x, z, nn=0.2, deg=1)", FRAME)
    assert fit.cell.s.any()
    assert_allclose(r.predict(fit), r.predict(fit, r.lfeval(fit).xev.reshape(-1, 2)), atol=1e-12)


def test_the_dot_has_its_usual_meaning():
    fit = r.locfit("y ~ . - z - count", FRAME)
    assert_allclose(r.fitted(fit), r.fitted(r.locfit("y ~ x + u", FRAME)))


def test_a_fit_keeps_its_own_data():
    own_x, own_y, alpha = x.copy(), y.copy(), np.array([0.5])
    fit = r.locfit("own_y ~ own_x", alpha=alpha)
    own_x[:], own_y[:], alpha[:] = 0, 0, 2
    expected = r.locfit_raw(x, y, alpha=0.5, deg=1)
    assert_allclose(r.residuals(r.update(fit, deg=1)), r.residuals(expected))


def test_mixed_derivatives_in_three_dimensions():
    surface = 2 * X[:, 0] * X[:, 1] + 5 * X[:, 0] * X[:, 2] + 7 * X[:, 1] * X[:, 2]
    for deriv, value in [([1, 2], 2), ([1, 3], 5), (["x2", "x3"], 7)]:
        assert_allclose(r.fitted(r.locfit_raw(X, surface, deriv=deriv)), value)
    assert_allclose(r.fitted(r.locfit_raw(X, surface, deriv=1)), 2 * X[:, 1] + 5 * X[:, 2])


def test_impossible_derivatives_and_negative_weights_are_refused():
    with pytest.raises(ValueError, match="order 2, above deg=1"):
        r.locfit_raw(x, y, deg=1, deriv=[1, 1])
    with pytest.raises(ValueError, match="'weights' must not be negative"):
        r.locfit_raw(x, y, x - 0.5)


def test_direct_smoothing_reads_rows_as_points():
    plane = X[:, 0] - 3 * X[:, 1]
    assert_allclose(r.smooth_lf(X[:, :2], plane, X[:5, :2], direct=True).y, plane[:5])


def test_kappa0_takes_a_raw_fit_and_refuses_what_it_cannot_do():
    fit = r.locfit_raw(x, y, alpha=[0, 0.3])
    assert r.kappa0(fit).crit_val == r.kappa0("y ~ lp(x, h=0.3)", data=FRAME).crit_val
    with pytest.raises(ValueError, match="lfgrid"):
        r.kappa0(fit, ev=r.rbox())
    for columns, kern in [(1, "rect"), (1, "tria"), (2, "epan")]:
        with pytest.raises(ValueError, match="not smooth enough"):
            r.kappa0(r.locfit_raw(X[:, :columns], y, kern=kern))


def test_crit_honours_rdf_and_several_coverages():
    fit = r.locfit_raw(x, y)
    assert r.crit(fit, rdf=10).crit_val == pytest.approx(2.228138852)
    assert_allclose(r.crit(fit, cov=[0.9, 0.99]).crit_val, [1.644853627, 2.575829304])


def test_a_kd_tree_needs_neighbours():
    with pytest.raises(ValueError, match="k-d tree"):
        r.locfit_raw(x, y, alpha=[0, 0.3], ev=r.rbox(type="kdtree"))


def test_no_vertices_give_an_empty_prediction():
    assert r.predict(r.locfit_raw(x, y, ev=r.none())).shape == (0,)


def test_seven_predictors_and_rs_code_for_missing_are_ordinary():
    wide = RNG.random((60, 7))
    assert_allclose(r.fitted(r.locfit_raw(wide, wide.sum(1), alpha=9, deg=1)), wide.sum(1))
    assert_allclose(r.fitted(r.locfit_raw(x, np.full(120, 0.1278433), deg=0)), 0.1278433)


def test_the_parametric_kernel_gives_the_global_fit():
    fit = r.locfit_raw(x, y, kern="parametric")
    assert_allclose(r.fitted(fit), np.polyval(np.polyfit(x, y, 2), x))
    assert_allclose(r.predict(fit, what="band"), r.predict(r.locfit_raw(x, y), what="band"))


def test_an_undefined_pearson_residual_is_nan():
    fit = r.locfit_raw(x, count, family="poisson", link="identity", deg=0)
    np.testing.assert_array_equal(np.isnan(r.residuals(fit, type="pearson")), count == 0)


def test_a_separated_window_keeps_its_last_estimate():
    place = np.r_[np.linspace(0, 0.499, 30), np.linspace(0.501, 1, 30)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the global polynomial fits")
        fit = r.locfit_raw(place, place > 0.5, deg=1, alpha=[0, 2], ev=[-0.5, 1.5], maxit=99)
    assert_allclose(r.predict(fit), [0, 1], atol=1e-50)


def diverging(kind, seed, n=100):
    rng = np.random.default_rng(seed)
    u, v = rng.uniform(0, 10, (2, n))
    step = u + rng.normal(0, 0.4, n) > 5
    return {
        "rare": (u, rng.poisson(np.exp(u - 9)), {"family": "poisson"}),
        "step": (u, step, {"alpha": 0.2, "deg": 0}),
        "grid": (u, step, {"alpha": 0.4, "ev": r.lfgrid(6)}),
        "plane": (np.c_[u, v], u + v + rng.normal(0, 2, n) > 12, {}),
        "outliers": (rng.standard_cauchy(n), None, {}),
        "tails": (rng.standard_t(3, n), None, {"alpha": [0, 1]}),
    }[kind]


@pytest.mark.filterwarnings("ignore:the global polynomial fits")
@pytest.mark.parametrize("kind", ["rare", "step", "grid", "plane", "tails", "outliers"])
def test_a_diverged_vertex_spoils_no_cell(kind):
    for seed in range(12):
        u, outcome, options = diverging(kind, seed)
        fit = pickle.loads(pickle.dumps(r.locfit_raw(u, outcome, **options)))
        exact = r.fitted(r.locfit_raw(u, outcome, **options | {"ev": r.dat()}))
        assert_allclose(r.fitted(fit), exact, atol=0.25 * exact.max())
        assert_allclose(r.predict(fit, u), r.fitted(fit))


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("seed", [1, 8, 9, 13])
def test_rare_events_on_a_plane_raise_no_peak_between_the_probes(family, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(800, 2))
    events = rng.uniform(size=800) < 1 / (1 + np.exp(4 - 0.8 * points[:, 0]))
    fit = r.locfit_raw(points, events, family=family, alpha=0.4)
    assert_allclose(r.fitted(fit), r.fitted(r.update(fit, ev=r.dat())), atol=0.15)


def test_many_rows_beside_a_diverged_vertex():
    u, outcome, options = diverging("step", 1, 20_000)
    at = np.linspace(0.1, 9.9, 99)
    exact = r.predict(r.locfit_raw(u, outcome, ev=at, **options))
    assert_allclose(r.predict(r.locfit_raw(u, outcome, **options), at), exact, atol=0.05)


def test_criteria_and_renorm_see_the_direct_fits():
    u, outcome, options = diverging("rare", 3)
    singly = [r.aic(u, outcome, alpha=a, **options)["aic"] for a in (0.5, 0.7)]
    assert_allclose(r.aicplot(u, outcome, alpha=[0.5, 0.7], **options).values, singly)
    for seed in range(5):
        u, _, options = diverging("tails", seed)
        at = np.linspace(u.min() - 5, u.max() + 5, 8000)
        density = r.predict(r.locfit_raw(u, renorm=True, **options), at)
        assert np.trapezoid(density, at) == pytest.approx(1, abs=0.02)


def test_kappa0_measures_the_curve_where_the_rule_misses_it():
    for seed in range(8):
        u = np.exp(1.5 * np.random.default_rng(seed).normal(size=120))
        at = np.quantile(u, np.linspace(0, 1, 5000))
        rows = r.hatmatrix(u, y, alpha=0.15, deg=1, ev=at)
        length = np.linalg.norm(np.diff(rows / np.linalg.norm(rows, axis=0)), axis=0).sum()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the tube constants are approximate")
            found = r.kappa0(r.locfit_raw(u, y, alpha=0.15, deg=1)).const[0]
        assert found == pytest.approx(length, rel=0.12)


def test_cross_validation_leaves_a_count_out():
    options = {"family": "poisson", "alpha": [0, 0.4]}
    without = r.locfit_raw(x[1:], count[1:], ev=x[0], **options)
    fit = r.locfit_raw(x, count, ev=r.dat(cv=True), **options)
    assert r.fitted(fit)[0] == pytest.approx(r.predict(without)[0])


def test_gamma_with_the_identity_link_uses_the_shape():
    fit = r.locfit_raw(x, 4 * (count + 1), 4, family="gamma", link="identity", deg=0, ev=r.none())
    assert_allclose(r.fitted(fit), (count + 1).mean())


def test_pointwise_bands_use_the_normal_quantile():
    band = r.scb(x, y, alpha=[0, 0.3], simul=False, family="gaussian")
    assert_allclose((band.upper - band.coef) / band.sd, 1.959963985)


def test_robust_fits_honour_iter_and_weights():
    first = r.locfit_raw(x, y, 1 + x)
    residuals = y - r.fitted(first)
    trust = np.maximum(1 - (residuals / (6 * np.median(abs(residuals)))) ** 2, 0) ** 2
    expected = r.fitted(r.locfit_raw(x, y, (1 + x) * trust))
    assert_allclose(r.fitted(r.locfit_robust(x, y, weights=1 + x, iter=1)), expected)


def test_settings_that_r_would_drop_are_refused():
    for formula, options in [("y ~ lp(x)", {"deg": 2}), ("y ~ lp(x, nn=0.3) + z", {})]:
        with pytest.raises(TypeError, match="R would ignore"):
            r.locfit(formula, FRAME, **options)
    with pytest.raises(TypeError, match="R would ignore 'alpha'"):
        r.gcvplot("y ~ lp(x)", FRAME, alpha=[0.3, 0.5])


def test_a_response_outside_its_range_is_refused():
    with pytest.raises(ValueError, match="more than its number of trials"):
        r.locfit_raw(x, count, family="binomial")
    with pytest.raises(ValueError, match="poisson family has no negatives"):
        r.locfit_raw(x, y, family="poisson")
