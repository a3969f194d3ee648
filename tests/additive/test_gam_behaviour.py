"""gam against its definition, where R is wrong, on bad input, and what it draws."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nprpy import (
    anova,
    attr,
    coef,
    fitted,
    gam,
    glm,
    hatvalues,
    loess,
    plot,
    predict,
    residuals,
    summary,
    update,
)


def sample(seed=0, n=150):
    rng = np.random.default_rng(seed)
    a, b, w = rng.random((3, n)).round(4)
    d = pd.DataFrame({"a": a, "b": b, "w": w + 0.2, "g": rng.choice(["p", "q", "r"], n)})
    y = np.sin(6 * a) + b**2 + 0.3 * rng.standard_normal(n)
    return d.assign(y=y, count=rng.poisson(np.exp(y / 2)))


D = sample()


@given(st.integers(0, 1000))
def test_a_spline_term_minimises_the_penalised_squares(seed):
    rng = np.random.default_rng(seed)
    x, y, w = np.arange(20.0), rng.standard_normal(20), rng.uniform(0.5, 2, 20)
    fit = gam("y ~ s(x, 5)", data={"x": x, "y": y}, weights=w, bf_epsilon=1e-12)
    second = np.diff(np.eye(20), 2, axis=0)
    overlap = (4 * np.eye(18) + np.eye(18, k=1) + np.eye(18, k=-1)) / 6
    penalty = second.T @ np.linalg.solve(overlap, second)
    low, high = 1e-3, 1e4
    for _ in range(50):
        middle = np.sqrt(low * high)
        matrix = np.linalg.solve(np.diag(w) + middle * penalty, np.diag(w))
        low, high = (middle, high) if matrix.trace() > fit.nl_df[0] + 2 else (low, middle)
    # R's penalty has 0.333 for 1/3.
    assert_allclose(fitted(fit), matrix @ y, atol=5e-4)


@pytest.mark.parametrize("n", [100, 20_000])
def test_a_loess_term_is_loess_less_its_line(n):
    rng = np.random.default_rng(n)
    x, y = rng.permutation(n) / 10, rng.standard_normal(n)
    curve = loess("y ~ x", {"x": x, "y": y}, span=0.5, degree=1).fitted
    expected = curve - np.polyval(np.polyfit(x, curve, 1), x)
    assert_allclose(gam("y ~ lo(x)").smooth[:, 0], expected, atol=1e-10)


@given(
    st.integers(0, 1000), st.sampled_from([1e-150, 1, 1e150]), st.sampled_from([1e-140, 1, 1e140])
)
def test_scale_and_row_order_do_not_matter(seed, unit, y_unit):
    d = sample(seed, 60)
    order = np.random.default_rng(seed).permutation(60)
    moved = d.assign(a=d.a * unit, y=d.y * y_unit).iloc[order]
    expected = fitted(gam("y ~ s(a) + s(b, 2)", data=d))[order]
    # The search for the degrees of freedom may end elsewhere within its tolerance.
    assert_allclose(fitted(gam("y ~ s(a) + s(b, 2)", data=moved)) / y_unit, expected, atol=2e-4)


def test_a_loess_term_with_ties_is_loess_in_any_order():
    curve = loess("y ~ a + count", D, span=0.5, degree=1, normalize=False).fitted
    expected = residuals(glm("curve ~ a + count", data=D.assign(curve=curve)))
    for step in (1, -1):
        smooth = gam("y ~ lo(a, count)", data=D[::step]).smooth[:, 0]
        assert_allclose(smooth, expected[::step], atol=1e-10)


def test_the_df_of_a_loess_term_is_its_trace():
    d = D[:40]
    units = (gam("y ~ lo(a, b, w)", data=d.assign(y=unit)) for unit in np.eye(len(d)))
    trace = sum(fit.smooth[i, 0] for i, fit in enumerate(units))
    assert_allclose(gam("y ~ lo(a, b, w)", data=d).nl_df[0], trace)


def test_terms_add_up_to_the_predictor():
    fit = gam("count ~ s(a) + lo(b) + g", "poisson", D)
    for new in (None, D[:9]):
        terms = predict(fit, new, type="terms")
        assert_allclose(terms.values.sum(axis=1) + attr(terms, "constant"), predict(fit, new))
    assert_array_equal(
        predict(fit, type="terms", terms="lo(b)")[:, 0], predict(fit, type="terms")[:, 1]
    )


@pytest.mark.parametrize("term", ["s", "lo"])
@pytest.mark.parametrize("offset", [1e4, 1e6, 1e9])
def test_a_large_offset_keeps_the_fit(term, offset):
    near, far = (gam(f"y ~ {term}(a)", data=d) for d in (D, D.assign(a=D.a + offset)))
    # At 1e9 the values themselves are rounded to 1e-7.
    assert_allclose(fitted(far), fitted(near), atol=1e-4)
    assert_allclose(predict(far, {"a": [offset + 0.4]}), predict(near, {"a": [0.4]}), atol=1e-4)
    errors = [predict(fit, se_fit=True).se_fit for fit in (far, near)]
    assert_allclose(*errors, atol=1e-4)


def test_iter_counts_the_rounds():
    fit = gam("count ~ s(a) + s(b)", "poisson", D)
    assert fit.converged
    assert fit.iter == len(fit.bf_iter) > 2
    assert f"Number of Local Scoring Iterations: {fit.iter} " in str(summary(fit))


def test_a_fit_that_does_not_converge_says_so():
    with pytest.warns(UserWarning, match="local scoring did not converge in 2 rounds"):
        assert not gam("count ~ s(a)", "poisson", D, maxit=2).converged
    with pytest.warns(UserWarning, match="backfitting did not converge in 30 sweeps"):
        assert not gam("y ~ s(a, 8) + s(I(a + b / 100), 8)", data=D, epsilon=1e-2).converged


def test_an_aliased_coefficient_is_missing():
    fit = gam("y ~ s(a) + a", data=D)
    assert np.isnan(coef(fit)["a"])
    assert_allclose(predict(fit, D), predict(gam("y ~ s(a)", data=D), D))


def test_a_zero_weight_leaves_the_aic_finite():
    fit = gam("y ~ s(a) + lo(b)", data=D, weights=np.arange(150) > 4)
    assert np.isfinite(fit.aic)
    assert fit.df_null == 144


def test_the_null_model_keeps_the_offset():
    fit = gam("count ~ s(a) + offset(log(w))", "poisson", D)
    assert_allclose(fit.null_deviance, glm("count ~ offset(log(w))", "poisson", D).deviance)


def test_without_smooths_it_is_a_glm():
    fit, plain = gam("count ~ a + g", "poisson", D), glm("count ~ a + g", "poisson", D)
    assert_allclose(coef(fit), coef(plain), atol=1e-7)
    assert_allclose(predict(fit, D[:3]), predict(plain, D[:3]), atol=1e-7)
    assert anova(fit, update(fit, ". ~ . + s(b)"))["Df"][1] == pytest.approx(4, abs=1e-3)


def test_an_exact_or_constant_response_converges():
    assert_allclose(fitted(gam("I(2 * a + 1) ~ s(a) + s(b)", data=D)), 2 * D.a + 1)
    assert_allclose(fitted(gam("I(0 * a) ~ s(a) + lo(b)", data=D)), 0)


def test_missing_values():
    d = D.assign(a=D.a.mask(D.index < 3))
    fit = gam("y ~ s(a) + lo(b)", data=d, na_action="na_exclude")
    terms = predict(fit, type="terms", se_fit=True)
    for values in (
        residuals(fit),
        predict(fit),
        predict(fit, d),
        terms.fit[:, 0],
        terms.se_fit[:, 1],
    ):
        assert_array_equal(np.isnan(values), d.a.isna())
    assert predict(fit, d[:0]).shape == (0,)
    assert len(plot(fit, residuals=True).preplot["s(a)"].y) == 147


def test_a_fit_is_its_own():
    columns = {name: D[name].to_numpy(copy=True) for name in "abwy"}
    fit = gam("y ~ s(a) + lo(b) + log(w)", data=columns)
    stored = pickle.loads(pickle.dumps(fit))
    for name, values in columns.items():
        assert_array_equal(values, D[name])
        values[:] = 1
    assert_array_equal(predict(fit, D), predict(stored, D))
    assert_array_equal(predict(fit, se_fit=True).se_fit, predict(stored, se_fit=True).se_fit)


@pytest.mark.parametrize("n", range(6))
def test_tiny_samples(n):
    if n < 4:
        with pytest.raises(ValueError, match=r"4 distinct|no rows"):
            gam("y ~ s(a)", data=D[:n])
    else:
        assert_allclose(fitted(gam("y ~ s(a)", data=D[:n])), D.y[:n], atol=1e-3)
    with pytest.raises(ValueError, match=r"too small|no rows"):
        gam("y ~ lo(a)", data=D[:n])


BAD_CALLS = [
    (lambda: gam("y ~ s(g)", data=D), TypeError, "unordered factor"),
    (lambda: gam("y ~ lo(g)", data=D), TypeError, "must be numeric"),
    (lambda: gam("y ~ s(round(a))", data=D), ValueError, "4 distinct values, but has 2"),
    (lambda: gam("y ~ s(a)", data=D, weights=D.index < 3), ValueError, "positive weight"),
    (lambda: gam("y ~ lo(a)", data=D, weights=D.a < 0.2), ValueError, r"lo\(a\).*'weights' of 0"),
    (lambda: gam("y ~ s(a, -1)", data=D), ValueError, "'df'"),
    (lambda: gam("y ~ s(a, b)", data=D), ValueError, "'df' must be one number"),
    (lambda: gam("y ~ s(a / 0)", data=D), ValueError, "infinite"),
    (lambda: gam("y ~ lo(a, span=0.01)", data=D), ValueError, "'span' is too small"),
    (lambda: gam("y ~ lo(a, 0.3)", data=D), ValueError, "span="),
    (lambda: gam("y ~ lo(a, degree=3)", data=D), ValueError, "'degree'"),
    (lambda: gam("y ~ s(a)", "poisson", D), ValueError, "'y' must be non-negative"),
    (lambda: gam("count ~ s(a)", "binomial", D), ValueError, "between 0 and 1"),
    (lambda: gam("y ~ s(a)", data=D, start=[1]), ValueError, "'start'"),
    (lambda: gam("y ~ s(a)", data=D, maxit=0), ValueError, "'maxit'"),
    (lambda: gam("y ~ s(a)", D), TypeError, "'family'"),
    (lambda: hatvalues(gam("y ~ s(a)", data=D)), TypeError, "no leverages"),
    (lambda: anova(gam("y ~ a", data=D)), ValueError, "no smooth terms"),
    (lambda: anova(gam("y ~ s(a)", data=D), test="F"), TypeError, "'test'"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_each_term_is_drawn_with_its_limits():
    fit = gam("y ~ s(log(a + 1)) + b + g + poly(w, 2)", data=D)
    _, axes = plt.subplots(2, 2)
    drawn = plot(fit, se=True, scale=5, ax=axes).preplot
    assert [(ax.get_xlabel(), ax.get_ylabel()) for ax in axes.flat] == [
        ("a", "s(log(a + 1))"),
        ("b", "partial for b"),
        ("g", "partial for g"),
        ("w", "poly(w, 2)"),
    ]
    assert all(np.ptp(ax.get_ylim()) > 5 for ax in axes.flat)
    terms = predict(fit, type="terms", se_fit=True)
    x, first = np.unique(D.a, return_index=True)
    curve, upper, lower = (line.get_xydata() for line in axes[0, 0].lines[:3])
    assert_allclose(curve, np.column_stack([x, terms.fit[first, 0]]))
    assert_allclose(upper[:, 1] - lower[:, 1], 4 * terms.se_fit[first, 0])
    assert_array_equal(drawn["g"].x, D.g)


def test_surfaces_are_drawn_and_interactions_are_not():
    fit = gam("y ~ lo(a, b, degree=2) + w:g + I(w > 0.5)", data=D)
    with pytest.warns(UserWarning, match="no plot for w:g"):
        drawn = plot(fit).preplot
    assert [picture.x.shape for picture in drawn.values()] == [(150, 2), (150,)]
