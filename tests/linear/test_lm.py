import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nprpy as r
from nprpy.testing import assert_matches

CALLS = {
    "plain": {"formula": "Ozone ~ Wind + Temp"},
    "factor": {"formula": "Temp ~ Wind * factor(Month)"},
    "aliased": {"formula": "Ozone ~ Wind + W2 + Temp", "weights": "Day"},
    "origin": {"formula": "log(Ozone) ~ Solar.R - 1", "subset": "Month > 5"},
    "mean": {"formula": "Wind ~ 1"},
    "offset": {"formula": "Temp ~ Wind + offset(Day / 3)"},
    "zero_weight": {"formula": "Temp ~ Wind + I(Wind^2)", "weights": "w"},
    "exclude": {"formula": "Ozone ~ Solar.R", "na_action": r.na_exclude},
}


def after_call(result):
    return str(result).split("\n\n", 1)[1]


@pytest.mark.parametrize("name", CALLS)
def test_matches_r(r_output, name):
    whole = r.data("airquality").assign(W2=lambda d: 2 * d.Wind)
    air, new = (
        whole[::4].assign(w=lambda d: d.Day / 10 * (d.index != 8)),
        whole.iloc[[1, 5, 39, 99]],
    )
    fit = r.lm(data=air, **CALLS[name])
    actual = {
        "coef": r.coef(fit),
        "fitted": r.fitted(fit),
        "pearson": r.residuals(fit, "pearson"),
        "aic": r.AIC(fit),
        "bic": r.BIC(fit),
        "vcov": r.vcov(fit),
        "confint": r.confint(fit),
        "anova": r.anova(fit),
        "prediction": r.predict(fit, new, se=True, interval="conf", level=0.9),
        "interval": r.predict(fit, new, interval="prediction", weights=2),
        "summary": r.summary(fit),
        "printed": after_call(fit),
        "printed_summary": after_call(r.summary(fit)),
        "printed_anova": str(r.anova(fit)),
    }
    assert_matches(actual, r_output("linear/lm")[name])


@given(st.integers(0, 999), st.sampled_from([0, 1e3, 1e5]), st.sampled_from([1, 1e-150, 1e150]))
def test_agrees_with_the_textbook_at_any_shift_and_scale(seed, shift, scale):
    rng = np.random.default_rng(seed)
    x, y, w = rng.normal(size=(30, 3)), rng.normal(size=30), rng.uniform(0.1, 2, 30)
    design = np.column_stack([np.ones(30), x])
    hat = design @ np.linalg.solve(design.T * w @ design, design.T * w)
    fit = r.lm("y ~ x", {"x": (x + shift) * scale, "y": y}, weights=w)
    assert_matches(r.fitted(fit), hat @ y)
    assert_matches(r.hatvalues(fit), hat.diagonal())


def test_more_columns_than_rows_loses_the_later_ones():
    x = np.random.default_rng(1).normal(size=(3, 5))
    fit = r.lm("y ~ x", {"x": x, "y": [1, 5, 2]})
    assert np.isnan(fit.coefficients.values).tolist() == [False] * 3 + [True] * 3
    assert "no residual degrees of freedom" in str(r.summary(fit))
    with pytest.warns(UserWarning, match="rank-deficient"):
        r.predict(fit, {"x": np.ones((1, 5))})


def test_is_a_smoother_in_its_sole_variable():
    cars = r.data("cars")
    fit = r.lm("dist ~ speed + I(speed^2)", cars)
    smoother, new = fit._smoother(), pd.DataFrame({"speed": [3.0, 30.0]})
    assert_matches(smoother.x, cars.speed)
    assert_matches(smoother.rows(smoother.points(new)) @ smoother.y, r.predict(fit, new))
    assert r.lm("dist ~ rank(speed)", cars)._sole is None


def test_update_after_pickling_asks_for_the_data():
    cars = r.data("cars")
    fit = pickle.loads(pickle.dumps(r.lm("dist ~ speed", cars)))
    with pytest.raises(ValueError, match="does not keep 'data'"):
        r.update(fit, ". ~ . - 1")
    assert r.update(fit, "log(.) ~ . - 1", data=cars).formula == "log(dist) ~ speed - 1"


def test_update_never_evaluates_a_column_name():
    d = pd.DataFrame({"y": [1, 3, 2, 5], "log(a)": [1, 2, 4, 3], "a": [9, 1, 5, 2]})
    assert_matches(
        r.coef(r.update(r.lm("y ~ .", d), ". ~ . - a")), np.polyfit(d["log(a)"], d.y, 1)[::-1]
    )


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"formula": "Species ~ Sepal.Width"}, TypeError, "'Species' must be numeric"),
        ({"formula": "Sepal.Width ~ Species", "subset": range(50)}, ValueError, "only one level"),
        (
            {"formula": "Sepal.Width ~ I(0*Petal.Width)", "singular_ok": False},
            ValueError,
            "aliased",
        ),
        ({"formula": "~ Species"}, ValueError, "needs a response"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        r.lm(data=r.data("iris"), **arguments)


def test_a_predictor_far_from_zero_is_not_taken_for_the_intercept():
    x = np.arange(30.0)
    d = {"x": x, "y": 2 * x + np.cos(x), "seconds": x + 1.7e9, "constant": 0.1 + 1e-17 * x}
    near, far = r.coef(r.lm("y ~ x", d)), r.coef(r.lm("y ~ seconds + constant + x", d))
    assert far["seconds"] == pytest.approx(near["x"], rel=1e-6)  # 1.7e9 leaves seven digits
    assert np.isnan(far.values[2:]).all()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("n", "p"), [(513, 1), (1100, 6), (40_000, 11), (3000, 47), (3000, 60)])
def test_long_and_wide_designs_agree_with_the_textbook(n, p, weighted):
    rng = np.random.default_rng(p)
    X, g, y = rng.normal(size=(n, p)), rng.integers(2, size=n), rng.normal(size=n)
    w = rng.random(n) if weighted else np.ones(n)
    d = {"X": X, "u": X[:, 0] ** 2, "g": r.factor(g), "y": y}
    fit = r.lm("y ~ X + u:g", d, weights=w if weighted else None)
    x = np.column_stack([np.ones(n), X, d["u"] * (g == 0), d["u"] * (g == 1)])
    inverse = np.linalg.inv(x.T @ (w[:, None] * x))
    predicted = r.predict(fit, d, se_fit=True, scale=1)
    assert_matches(predicted.fit, x @ inverse @ (x.T @ (w * y)))
    assert_matches(predicted.se_fit**2, ((x @ inverse) * x).sum(axis=1))


@pytest.mark.parametrize(("n", "p"), [(1500, 4), (60_001, 3), (3000, 44), (900, 60)])
def test_a_long_design_with_an_aliased_term_fits_as_without_it(n, p):
    rng = np.random.default_rng(n)
    X, y, w = rng.normal(size=(n, p)), rng.normal(size=n), rng.random(n)
    d = {"X": X, "twin": X[:, 0] - X[:, 1], "y": y}
    aliased, plain = r.lm("y ~ X + twin", d, weights=w), r.lm("y ~ X", d, weights=w)
    assert_matches(r.coef(aliased, complete=False), r.coef(plain))
    errors, expected = (r.predict(f, type="terms", se_fit=True).se_fit for f in (aliased, plain))
    assert_matches(errors.values, np.c_[expected.values, np.zeros(n)])
