"""Where R is wrong or stops, bad input, and what the plots draw."""

import pickle
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nprpy import (
    anova,
    attr,
    data,
    fitted,
    hatvalues,
    ksmooth,
    lines,
    loess,
    loess_control,
    lowess,
    plot,
    predict,
    residuals,
    runmed,
    scatter_smooth,
    smoothEnds,
    supsmu,
    update,
)

rng = np.random.default_rng(0)
X, U = rng.random((2, 200))
Y = np.sin(2 * np.pi * X) + 0.1 * rng.standard_normal(200)
D = {"x": X, "u": U, "y": Y}


def test_the_tree_has_no_limit_on_its_cells():
    fit = loess("y ~ x", D, span=0.03, degree=1)
    assert len(fit.kd.xi) > 200
    vertices = X.max() > X  # every other observation is one
    assert_allclose(fit.fitted[vertices], update(fit, surface="direct").fitted[vertices])


@pytest.mark.parametrize(
    ("formula", "span"), [("y ~ x", 0.3), ("y ~ x", 0.002), ("y ~ x + u", 0.3)]
)
def test_standard_errors_take_linear_memory(formula, span):
    n = 100_000
    x, u, y = np.random.default_rng(1).random((3, n))
    predict(loess(formula, D), se=True)  # compiling takes memory too
    tracemalloc.start()
    errors = predict(loess(formula, {"x": x, "u": u, "y": y}, span=span), se=True).se_fit
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * 8 * n
    assert 0.5 < np.median(errors) / np.sqrt(1 / 12 / (n * span)) < 5


def test_local_constants_get_exact_statistics():
    usual, exact = loess("y ~ x", D, degree=0), loess("y ~ x", D, degree=0, statistics="exact")
    assert (usual.s, usual.enp, usual.two_delta) == (exact.s, exact.enp, exact.two_delta)
    assert 0 < usual.enp < usual.trace_hat


def test_standard_errors_leave_a_weighted_robust_fit_alone():
    fit = loess("y ~ x", D, weights=U, family="symmetric", surface="direct")
    assert_array_equal(predict(fit, [0.2, 0.7], se=True).fit, predict(fit, [0.2, 0.7]))
    assert_allclose(predict(fit, X), fit.fitted)


def test_zero_weights_leave_standard_errors_finite():
    assert np.isfinite(predict(loess("y ~ x", D, weights=U > 0.2), se=True).se_fit).all()


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (X, {"span": 0.001}, "0 neighbours"),
        (X, {"span": 0.015}, "3 neighbours, too few for 3"),
        (np.where(X < 0.5, 0.5, X), {"span": 0.3}, "all tied"),
        (np.ones(200), {}, "tied"),
        (X, {"span": 0.1, "weights": X < 0.5}, "'weights' of 0"),
    ],
)
def test_a_span_too_small_is_named(x, options, cause):
    with pytest.raises(ValueError, match=f"'span' is too small.*{cause}"):
        loess("y ~ x", {"x": x, "y": Y}, **options)


def test_no_statistics_are_missing():
    fit = loess("y ~ x", D, statistics="none")
    assert np.isnan([fit.s, fit.enp, fit.trace_hat, fit.one_delta]).all()
    assert "Residual Standard Error: NA" in str(fit)


@pytest.mark.parametrize("unit", [1e-150, 1e-33, 1e150])
def test_extreme_scales(unit):
    assert_allclose(loess("y ~ I(x * unit)", D).fitted, loess("y ~ x", D).fitted, atol=1e-12)


def test_rounding_error_makes_no_outliers():
    assert_allclose(lowess(X[:5], Y[:5]).y, Y[:5][X[:5].argsort()])
    line = loess("I(2 * x + 1) ~ x", D, span=0.05, family="symmetric")
    assert_allclose(line.fitted, 2 * X + 1)


def test_a_neighbourhood_of_outliers_is_still_fitted():
    x = np.arange(100.0)
    y = 50 + 0.01 * np.sin(x**2) + np.where(abs(x - 50) < 15, 5 * (-1) ** x, 0)
    fit = loess("y ~ x", {"x": x, "y": y}, span=0.1, degree=0, family="symmetric")
    assert not fit.robust[40:60].any()
    assert_allclose(fit.fitted[45:55], 50, atol=1)


def test_a_singular_design_warns():
    with pytest.warns(UserWarning, match="pseudoinverse"):
        loess("y ~ x + I(u > 0.5)", D)


def test_missing_values_and_new_points():
    air = data("airquality")
    fit = loess("Ozone ~ Wind", air, na_action="na_exclude")
    for values in (fitted(fit), residuals(fit), predict(fit)):
        assert_array_equal(np.isnan(values), air.Ozone.isna())
    assert_array_equal(
        np.isnan(predict(fit, [np.nan, 9, np.inf, 99], se=True).se_fit), [1, 0, 1, 1]
    )
    assert predict(fit, [np.nan, 9], na_action="na_omit").shape == (1,)
    assert np.isnan(predict(fit, [99], se=True).fit).all()
    assert predict(fit, [], se=True).se_fit.shape == (0,)
    direct = update(fit, surface="direct")
    assert_array_equal(np.isnan(predict(direct, [np.inf, 99, 1e200], se=True).se_fit), [1, 0, 1])
    assert predict(direct, [], se=True).se_fit.shape == (0,)


def test_a_fit_is_its_own():
    x, y = X.copy(), Y.copy()
    fit = loess("y ~ x", {"x": x, "y": y}, family="symmetric")
    stored = pickle.loads(pickle.dumps(fit))
    assert_array_equal([x, y], [X, Y])
    x[:] = y[:] = 0
    assert_array_equal(predict(fit, se=True).se_fit, predict(stored, se=True).se_fit)


@pytest.mark.parametrize("n", range(6))
def test_tiny_samples(n):
    x, y = np.arange(float(n)), np.arange(float(n))
    if n:
        assert_allclose(lowess(x, y).y, y)
        assert_allclose(supsmu(x, y).y, y, atol=1e-12)
        assert_allclose(ksmooth(x, y, "normal", 0.1, x_points=x).y, y)
    for smoother in () if n else (lowess, supsmu, ksmooth):
        with pytest.raises(ValueError, match="observations"):
            smoother(x, y)
    assert_array_equal(runmed(y, 1), y)
    with pytest.raises(ValueError, match=r"too small|no rows"):
        loess("y ~ x")


def test_constant_x():
    assert_allclose(lowess([2] * 5, [1, 2, 3, 4, 5], iter=0).y, [3] * 5)
    assert_allclose(supsmu([2] * 5, [1, 2, 3, 4, 5]).y, [3])


def test_lowess_reads_a_formula_or_a_table():
    x, y = X, Y
    assert_array_equal(lowess("y ~ x").y, lowess(np.column_stack([x, y])).y)


def test_lowess_rejects_a_missing_response():
    with pytest.raises(ValueError, match="'y' has missing values"):
        lowess([1, 2, 3], [1, np.nan, 3])


@pytest.mark.parametrize("kernel", ["box", "normal"])
@pytest.mark.parametrize("odd", [np.nan, np.inf, 1e200])
def test_ksmooth_confines_an_odd_value_to_its_windows(kernel, odd):
    x = np.linspace(0, 1, 3000)
    y = np.append(odd, np.ones(2999))
    curve = ksmooth(x, y, kernel, 0.1)
    assert_allclose(curve.y[curve.x > 0.15], 1)
    assert_array_equal(curve.y[0] > 1e190, odd > 1e190)


def test_ksmooth_takes_a_reversed_range():
    assert_allclose(ksmooth(X, Y, range_x=(1, 0)).y, ksmooth(X, Y, range_x=(0, 1)).y)


def test_supsmu_drops_what_is_not_finite():
    with pytest.warns(UserWarning, match="2 observations with NAs"):
        curve = supsmu([*X, np.nan, 0.5], [*Y, 1, np.inf])
    assert_array_equal(curve.y, supsmu(X, Y).y)


def test_supsmu_refuses_a_window_without_weight():
    with pytest.raises(ValueError, match="'wt' is 0"):
        supsmu(X, Y, wt=X > 0.3)


def test_a_periodic_window_holds_each_observation_once():
    x = np.arange(12) / 12
    laps, rows = np.divmod(np.arange(-6, 6), 12)
    expected = np.polyfit(x[rows] + laps, Y[rows], 1)[1]
    assert_allclose(supsmu(x, Y[:12], span=1, periodic=True).y[0], expected)


def test_runmed_omitting_gaps_smooths_the_rest():
    x = np.array([1, np.nan, 5, 2, np.nan, 7, 3, 9, np.nan])
    for rule in ("keep", "median", "constant"):
        smooth = runmed(x, 3, rule, na_action="na.omit")
        assert_array_equal(smooth[~np.isnan(x)], runmed(x[~np.isnan(x)], 3, rule))
        assert_array_equal(np.isnan(smooth), np.isnan(x))


def test_runmed_mends_its_width():
    with pytest.warns(UserWarning, match="must be odd"):
        assert attr(runmed(Y, 4), "k") == 5
    with pytest.warns(UserWarning, match="bigger than"):
        assert attr(runmed(Y, 10**12 + 1), "k") == 199


BAD_CALLS = [
    (lambda: loess("y ~ 1", D), ValueError, "1 to 4 predictors"),
    (lambda: loess("~ x", D), ValueError, "needs a response"),
    (lambda: loess("y ~ factor(x > 0.5)", D), TypeError, "factor"),
    (lambda: loess("y ~ I(x / 0)", D), ValueError, "infinite"),
    (lambda: loess("y ~ x + I(u > 0.97)", D), ValueError, "cannot be normalized"),
    (lambda: loess("y ~ x", D, span=np.nan), ValueError, "'span'"),
    (lambda: loess("y ~ x", D, degree=3), ValueError, "'degree'"),
    (lambda: loess("y ~ x", D, weights=-U), ValueError, "'weights'"),
    (lambda: loess("y ~ x", D, parametric=True), ValueError, "'parametric'"),
    (lambda: loess("y ~ x + u", D, parametric=2), ValueError, "from 0"),
    (lambda: loess("y ~ x + u", D, drop_square="v"), ValueError, "'drop_square'"),
    (lambda: loess("y ~ x", D, drop_square="x"), ValueError, "'drop_square'"),
    (lambda: loess("y ~ x", D, control=loess_control(), cell=1), TypeError, "'cell'"),
    (lambda: loess("y ~ x", D, iterTrace=True), NotImplementedError, "iterTrace"),
    (lambda: predict(loess("y ~ x + u", D), X), ValueError, "a column for each"),
    (lambda: hatvalues(loess("y ~ x", D, family="s")), TypeError, "not linear"),
    (lambda: anova(loess("y ~ x", D)), ValueError, "another"),
    (lambda: anova(loess("y ~ x", D), loess("u ~ x", D)), ValueError, "same response"),
    (lambda: lowess(X, Y[1:]), ValueError, "unequal lengths"),
    (lambda: lowess(X, Y, f=0), ValueError, "'f'"),
    (lambda: lowess(X, Y, delta=-1), ValueError, "'delta'"),
    (lambda: lowess(X, Y, iter=1e12), ValueError, "smaller 'iter'"),
    (lambda: ksmooth([np.nan], [1]), ValueError, "'x' has missing"),
    (lambda: ksmooth(X, Y, "normal", 0), ValueError, "'bandwidth'"),
    (lambda: ksmooth(X, Y, range_x=1), ValueError, "'range_x'"),
    (lambda: ksmooth(X, Y, n_points=1e12), ValueError, "'n_points'"),
    (lambda: supsmu(X + 1, Y, periodic=True), ValueError, "between 0 and 1"),
    (lambda: supsmu(X, Y, span=2), ValueError, "'span'"),
    (lambda: supsmu(X, Y, wt=-U), ValueError, "'wt'"),
    (lambda: runmed(Y, -1), ValueError, "'k'"),
    (lambda: runmed([1, np.nan, 2], 3, na_action="fail"), ValueError, "'x' has missing"),
    (lambda: smoothEnds([1, 2], 3), ValueError, "needs 3"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_oversized_requests_are_refused():
    x = np.arange(3e6)
    with pytest.raises(ValueError, match='surface="interpolate"'):
        loess("x ~ I(x)", surface="direct")
    fit = loess("x ~ I(x)", {"x": x[:60_000]}, span=0.001, surface="direct", statistics="exact")
    with pytest.raises(ValueError, match='statistics="approximate"'):
        _ = fit.two_delta


def drawn_curves():
    return [line.get_xydata() for line in plt.gca().lines if line.get_linestyle() == "-"]


def test_plots():
    fit, curve = loess("y ~ x", D), lowess(X, Y)
    plot(fit)
    lines(curve)
    own, added = drawn_curves()
    assert_allclose(own[:, 1], predict(fit, own[:, 0]))
    assert_array_equal(added, np.column_stack([curve.x, curve.y]))
    assert (plt.gca().get_xlabel(), plt.gca().get_ylabel()) == ("x", "y")
    scatter_smooth(X, Y, evaluation=9)
    assert drawn_curves()[-1].shape == (9, 2)
