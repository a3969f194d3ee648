import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy.testing import assert_matches

CALLS = {
    "logit": ("yes ~ x + g", "binomial", {}),
    "probit": ("yes ~ x", r.binomial("probit"), {}),
    "cloglog": ("cbind(hits, size - hits) ~ x * g", r.binomial("cloglog"), {}),
    "cauchit": ("I(hits / size) ~ x", r.binomial("cauchit"), {"weights": "size"}),
    "quasibinomial": ("cbind(hits, size - hits) ~ x", r.quasibinomial, {}),
    "poisson": ("count ~ x + g + offset(log(size))", "poisson", {}),
    "sqrt": ("count ~ x + I(2 * x)", r.poisson("sqrt"), {}),
    "quasipoisson": ("count ~ x - 1", "quasipoisson", {}),
    "gamma": ("time ~ x + g", "Gamma", {"weights": "size"}),
    "gamma_log": ("time ~ x", r.Gamma("log"), {}),
    "gaussian": ("time ~ x + g", "gaussian", {"weights": "size"}),
    "gaussian_log": ("time ~ x", r.gaussian("log"), {"start": [0, 1]}),
    "inverse_gaussian": ("time ~ x", "inverse.gaussian", {}),
}


@pytest.fixture
def d(r_output):
    return pd.DataFrame(r_output("linear/glm")["data"])


def from_coefficients(result):
    return "Coef" + str(result).split("Coef", 1)[1]


@pytest.mark.parametrize("name", CALLS)
def test_matches_r(r_output, d, name):
    formula, family, options = CALLS[name]
    fit = r.glm(formula, family, d, **options)
    kinds = ("deviance", "pearson", "working", "response")
    actual = {
        "fields": fit,
        "table": r.coef(r.summary(fit)),
        "hat": r.hatvalues(fit)[:5],
        "loglik": r.logLik(fit),
        "residuals": np.column_stack([r.residuals(fit, kind)[:4] for kind in kinds]),
        "prediction": r.predict(fit, d[:4], type="response", se_fit=True),
        "terms": r.predict(fit, d[:4], type="terms", se_fit=True),
        "anova": r.anova(fit),
        "printed": from_coefficients(fit),
        "printed_summary": from_coefficients(r.summary(fit)),
        "printed_anova": str(r.anova(fit)),
    }
    assert_matches(actual, r_output("linear/glm")["fits"][name])


def test_comparisons_of_updated_fits_print_as_in_r(r_output, d):
    expected = r_output("linear/glm")
    big, wide = r.glm("yes ~ x + g", "binomial", d), r.lm("time ~ x * g", d)
    assert_matches(str(r.anova(r.update(big, ". ~ . - g"), big)), expected["compared_glm"])
    compared = r.anova(r.update(wide, ". ~ . - x:g"), wide, r.update(wide, "~ . + size"))
    assert_matches(str(compared), expected["compared_lm"])


def test_an_offset_argument_is_evaluated_in_new_data(d):
    argument = r.glm("count ~ x", "poisson", d, offset="log(size)")
    term = r.glm("count ~ x + offset(log(size))", "poisson", d)
    assert_matches(r.predict(argument, d[5:9]), r.predict(term, d[5:9]))
    with pytest.raises(TypeError, match="'offset' that was an array"):
        r.predict(r.glm("count ~ x", "poisson", d, offset=np.log(d["size"])), d)


def test_complete_separation_warns():
    with pytest.warns(UserWarning, match="glm: ") as caught:
        r.glm("y ~ x", "binomial", {"x": range(10), "y": [0] * 5 + [1] * 5})
    assert any("numerically 0 or 1" in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("count ~ x", "binomial", "'count' must lie between 0 and 1"),
        ("I(-count) ~ x", "poisson", "must be non-negative"),
        ("yes ~ x", "Gamma", "'yes' must be positive"),
        ("yes ~ x", r.gaussian("log"), "give 'start'"),
        ("yes ~ x", "bernoulli", "'family' must be one of"),
    ],
)
def test_bad_input(d, formula, family, message):
    with pytest.raises(ValueError, match=message):
        r.glm(formula, family, d)


def test_a_poisson_response_that_is_not_whole_warns_when_it_is_fitted():
    with pytest.warns(UserWarning, match="not whole"):
        fit = r.glm("y ~ 1", "poisson", {"y": [1, 2.5, 4]})
    assert r.summary(fit).aic == np.inf
