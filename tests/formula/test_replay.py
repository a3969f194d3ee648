import gzip
import pickle

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy import factor  # noqa: F401  (as after a star import)
from nprpy.testing import assert_matches
from tests.formula import format_1

STEPS = np.arange(60)
D = pd.DataFrame(
    {
        "x": 1 + STEPS * 7 % 60 / 8,
        "g": list("abc") * 20,
        "o": r.factor(["low", "low", "mid", "high"] * 15, ["low", "mid", "high"], ordered=True),
        "gappy": ["no", None, "yes", "yes", "no"] * 12,
        "day": np.datetime64("2021-01-01") + 3 * STEPS,
        "y": np.sin(STEPS) + STEPS / 20,
    }
)


def halved(v):
    return v / 2


def centred(v):
    return v - np.mean(v)


def winsorised(v):
    return np.minimum(v, np.quantile(v, 0.99))


def noisy(v):
    return v + r.runif(len(v))


def rows_of(rows):
    """New data as users build them: with no memory of a factor's levels."""
    return D.iloc[rows].astype({"o": str})


@pytest.mark.parametrize(
    "term",
    [
        "I(x - mean(x))",
        "I((x - np.min(x)) / diff(range(x)))",
        "I(x / x.max() + x[0] + x.size)",
        "I(x - mean(x[g == 'a']))",
        "I(x > quantile(x, 0.3))",
        "pmin(halved(x), median(x) / 2)",
        "ecdf(x)(x)",
        "I(scale(x))",
        "bs(x - mean(x), df=4)",
        "findInterval(x, quantile(x, c(0.3, 0.6)))",
        "as.numeric(day - min(day))",
        "as.numeric(factor(g))",
        "as.numeric(o)",
        "I(o > 'low')",
        "relevel(factor(g), ref='b')",
        "factor(g, labels=c('p', 'q', 'r'))",
        "factor(gappy, exclude=NULL)",
        "factor(gappy, exclude=NULL, labels=c('p', 'q', 'r'))",
        "as.numeric(interaction(g, o))",
        "x + offset(x / max(x))",
    ],
)
def test_a_training_row_predicts_its_fitted_value(term):
    fit = pickle.loads(pickle.dumps(r.lm(f"y ~ {term}", D)))
    for rows in ([5], [59, 2, 11], [1, 1]):
        assert_matches(r.predict(fit, rows_of(rows)), r.fitted(fit)[rows])


@pytest.mark.parametrize("model", [r.glm, r.gam, r.loess, r.locfit, r.svm, r.tree])
def test_every_model_replays_summaries(model):
    fit = model("y ~ I(x / sd(x) - mean(x))", data=D)
    assert_matches(r.predict(fit, D.iloc[[7, 3]]), np.asarray(r.predict(fit, D))[[7, 3]])


def test_summaries_are_replayed_in_an_offset_argument_and_when_as_long_as_the_data():
    fit = r.lm("y ~ g", D, offset="x / max(x)")
    assert_matches(r.predict(fit, D[:2]), r.fitted(fit)[:2])
    fit = r.lm("y ~ I(x / diff(range(x)))", D[:2])
    assert_matches(r.predict(fit, D[1:2]), r.fitted(fit)[1:])


@pytest.mark.parametrize(
    "term",
    ["rank(x)", "cumsum(x)", "centred(x)", "winsorised(x)", "noisy(x)", "x[::-1]", "I(1:60)"],
)
def test_a_term_that_mixes_rows_fits_but_does_not_predict_on_new_data(term):
    fit = r.lm(f"y ~ g + {term}", D)
    assert_matches(r.predict(fit), r.fitted(fit))
    with pytest.raises(ValueError, match="depends on the other rows") as caught:
        r.predict(pickle.loads(pickle.dumps(fit)), D[:3])
    assert term in str(caught.value)


def test_trying_a_term_leaves_the_random_stream_alone():
    r.set_seed(1)
    expected = r.runif(61)[-1]
    r.set_seed(1)
    r.lm("y ~ noisy(x)", D)
    assert r.runif(1) == expected


def test_a_new_level_is_refused_only_where_it_has_no_meaning():
    new = {"o": ["vast"], "g": ["z"]}
    fit = r.lm("y ~ I(o == 'low')", D)
    assert_matches(r.predict(fit, new), r.fitted(fit)[[2]])
    for term in ("as.numeric(o)", "I(o > 'low')", "factor(g, labels=c('p', 'q', 'r'))"):
        with pytest.raises(ValueError, match=r"'(vast|z)'"):
            r.predict(r.lm(f"y ~ {term}", D), new)


def test_fits_of_format_1_predict_what_they_did():
    few = pd.DataFrame(format_1.DATA).iloc[[9, 2, 21]]
    for fit, expected in pickle.loads(gzip.decompress(format_1.FILE.read_bytes())):
        for loaded in (fit, pickle.loads(pickle.dumps(fit))):
            if "mean" in fit.terms.formula:
                assert_matches(r.predict(loaded, format_1.DATA), expected)
                for new in (few, few[:1], format_1.DATA | {"x": format_1.DATA["x"] ** 2}):
                    with pytest.raises(ValueError, match=r"mean\(x\).*fit it again"):
                        r.predict(loaded, new)
            elif any(name in fit.terms.formula for name in ("as.numeric", "cumsum")):
                assert_matches(r.predict(loaded, format_1.DATA), expected)
                with pytest.raises(ValueError, match=r"(as.numeric|cumsum).*fit it again"):
                    r.predict(loaded, few[1:])
            else:
                assert_matches(r.predict(loaded, few), expected[[9, 2, 21]])


def _fitted_in_a_function(model):
    x = np.linspace(1, 2, 30)
    y = np.sin(5 * x)  # noqa: F841

    def bent(values):
        return values**2

    return model("y ~ bent(x)")


@pytest.mark.parametrize("model", [r.lm, r.loess, r.tree, r.locfit])
def test_update_finds_the_variables_of_the_function_that_fitted(model):
    fit = _fitted_in_a_function(model)
    x = y = np.arange(30.0)  # noqa: F841
    again = r.update(r.update(fit, "-. ~ ."), "-. ~ .")
    np.testing.assert_allclose(r.predict(again, {"x": [1.5]}), r.predict(fit, {"x": [1.5]}))


def test_update_beside_the_fit_sees_a_changed_variable():
    x, y = np.arange(5.0), np.arange(5.0)
    fit = r.lm("y ~ x")
    y = 2 * x  # noqa: F841
    assert r.coef(r.update(fit))["x"] == pytest.approx(2)
