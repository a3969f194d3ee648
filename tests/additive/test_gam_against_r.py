import numpy as np
import pandas as pd
import pytest

from nprpy import AIC, anova, binomial, coef, expand_grid, fitted, gam, names, predict, summary
from nprpy.testing import assert_matches

ROWS = [0, 6, 29, 60, 99]
# Close knots amplify rounding, and the search for the degrees of freedom stops at 1e-4.
TOL = 1e-6


@pytest.fixture(scope="module")
def r(r_output):
    return r_output("additive/gam")


@pytest.fixture(scope="module")
def d(r):
    return pd.DataFrame(dict(r["data"]))


@pytest.mark.filterwarnings("ignore:gam. local scoring did not converge in 2")
@pytest.mark.parametrize("number", range(1, 20))
def test_formulas_and_options(r, d, number):
    case, new = r["cases"][str(number)], dict(r["new"])
    fit = gam(data=d, **{k.replace(".", "_"): v for k, v in case["args"].items()})
    brief = summary(fit)
    actual = {
        "fitted": fitted(fit)[ROWS],
        "coef": coef(fit),
        "nl.df": fit.nl_df,
        "chisq": fit.nl_chisq,
        "deviance": fit.deviance,
        "dispersion": brief.dispersion,
        "var": fit.var[ROWS],
        "squares": brief.parametric_anova["Sum Sq"],
        "terms.se": predict(fit, type="terms", se_fit=True).se_fit[ROWS[:2]],
        "se": predict(fit, type="response", se_fit=True).se_fit[ROWS],
        "new": predict(fit, new, type="response"),
        "new.terms": predict(fit, new, type="terms"),
    }
    assert_matches(actual, case["out"], tol=TOL)
    assert_matches(list(names(coef(fit))), case["names"])


def test_loess_terms_of_three_and_four_variables(r, d):
    for formula, expected in dict(r["surfaces"]).items():
        fit = gam(formula, data=d)
        assert_matches(np.append(fitted(fit), predict(fit, dict(r["new"]))), expected, tol=TOL)


def printed(result):
    """Without the number of rounds, which R misreports."""
    return [line for line in str(result).splitlines() if "Scoring Iterations" not in line]


def test_printed_text(r, d):
    small, large = gam("y ~ s(a) + gaps", data=d), gam("y ~ s(a) + lo(b) + gaps + g", data=d)
    texts = {
        "fit_text": large,
        "summary_text": summary(large),
        "counts_text": summary(gam("count ~ s(a) + s(b, 2)", "poisson", d)),
        "plain_text": summary(gam("y ~ a + g", data=d)),
        "chisq_text": anova(small, large),
        "f_text": anova(small, large, test="F"),
        "cp_text": anova(small, large, test="Cp"),
    }
    for name, result in texts.items():
        assert_matches("\n".join(printed(result)), r[name])


def test_criteria(r, d):
    counts = gam("count ~ s(a) + s(b, 2)", "poisson", d)
    actual = [
        gam("y ~ s(a) + gaps", data=d).aic,
        counts.aic,
        gam("hit ~ s(a, 3)", binomial(link="probit"), d).aic,
        AIC(gam("y ~ s(a) + lo(b) + gaps + g", data=d)),
        counts.null_deviance,
    ]
    assert_matches(np.array(actual), r["criteria"], tol=TOL)
    assert_matches(predict(counts, expand_grid(a=[0.2, 0.4, 0.6], b=[-1, 1])), r["grid"], tol=TOL)


def test_an_ordered_factor_keeps_its_codes(r, d):
    fit = gam("y ~ s(rank)", data=d.assign(rank=pd.Categorical(d.tied, ordered=True)))
    assert_matches(fitted(fit)[ROWS], r["ranked"], tol=TOL)
    few = {"rank": pd.Categorical(d.tied[ROWS], ordered=True)}
    assert_matches(predict(fit, few), r["ranked"], tol=1e-3)  # new data are predicted by a refit


def test_beyond_the_data(r, d):
    fit = gam("y ~ s(a) + gaps", data=d)
    assert_matches(predict(fit, {"a": [-1, 2], "gaps": [1, 1]}), r["beyond"], tol=TOL)
    with pytest.warns(UserWarning, match="outside the data's range for lo"):
        beyond = predict(gam("y ~ lo(a)", data=d), {"a": [-0.05, 1.02]})
    assert_matches(beyond, r["loess_beyond"])
