import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy._formula.design import design_matrix, with_contrasts
from nprpy._formula.expression import Evaluation
from nprpy._formula.frame import model_frame
from nprpy._formula.operators import as_text
from nprpy._formula.scope import Scope
from nprpy._formula.syntax import deparse, read_expression
from nprpy.testing import assert_matches


def agrees(value, kind, expected):
    cells = expected.split("|")
    if kind == "factor":
        codes = [str(code + 1) if code >= 0 else "NA" for code in value.codes]
        return [*as_text(value.categories), *codes] == cells
    if kind == "text" or (kind == "logical" and np.size(value) > 1 and {*cells} != {"NA"}):
        return ["NA" if cell is None else cell for cell in as_text(value).flat] == cells
    numbers = [float({"NA": "nan", "TRUE": 1, "FALSE": 0}.get(cell, cell)) for cell in cells]
    actual = np.ravel(r.as_numeric(value))
    return len(actual) == len(cells) and np.allclose(actual, numbers, 1e-10, 1e-14, equal_nan=True)


@pytest.mark.filterwarnings("ignore:NaNs produced")
def test_generated_expressions_have_rs_values_and_names(r_output):
    stored = r_output("formula/expressions")
    d = dict(stored["data"])
    d["g"], d["o"] = r.factor(d["g"]), r.factor(d["o"], ["low", "mid", "high"], ordered=True)
    cases = list(zip(stored["texts"], stored["kinds"], stored["values"], strict=True))
    assert len(cases) > 500
    wrong = [
        case for case in cases if not agrees(Evaluation(case[0], Scope(d)).result(), *case[1:])
    ]
    assert wrong == []
    assert [deparse(read_expression(text)) for text in stored["texts"]] == list(stored["names"])


def test_contrasts_match_r_in_fits_and_on_new_data(r_output):
    d = {"x": [1, 4, 2, 8, 5, 7, 3, 6], "g": list("abcdabcd"), "is big": np.arange(8) % 3 == 0}
    for coding, expected in r_output("formula/contrasts").items():
        frame = model_frame("~ x * g + `is big` + x:g %in% `is big`", d)
        frame = with_contrasts(frame, {"g": coding, "is big": coding})
        for design in map(design_matrix, (frame, frame.terms.new_frame(d))):
            assert_matches({"x": design.x, "names": design.names}, expected)


@pytest.mark.parametrize("model", [r.lm, r.glm, r.gam])
def test_models_take_contrasts_and_update_keeps_them(model):
    iris = r.data("iris")
    fit = model(
        "Sepal.Width ~ Species + Petal.Width", data=iris, contrasts={"Species": "contr.sum"}
    )
    means = iris.groupby("Species", observed=True)["Sepal.Width"].mean().to_numpy()
    effects = r.coef(r.update(fit, ". ~ . - Petal.Width"))
    assert_matches([effects["Species1"], effects["Species2"]], (means - means.mean())[:2])
    with pytest.raises(ValueError, match=r"'species', which is not a factor .* mean 'Species'"):
        model("Sepal.Width ~ Species", data=iris, contrasts={"species": "contr.sum"})


D = pd.DataFrame({"y": [1.0, 4, 9, 7], "x": [1.0, 2, 3, 5], "g": r.factor(list("abab"))})
D = D.assign(**{"body mass": D.x**2, "2nd": D.x, "mass (kg)": D.x, "or": D.x, "next": D.y**2})
m = D[["x", "y"]].to_numpy()


def test_names_carry_backticks_and_are_found_without():
    fit = r.lm("y ~ `body mass` + log(or)", D)
    assert list(r.names(r.coef(fit))) == ["(Intercept)", "`body mass`", "log(or)"]
    assert r.coef(fit)["body mass"] == r.coef(fit)["`body mass`"]
    assert model_frame("y ~ next + base::log(x)", D).terms.labels == ("`next`", "base::log(x)")


@pytest.mark.parametrize(
    ("formula", "token", "cause"),
    [
        ("y ~  body mass", "body mass", "as `body mass`"),
        ("y ~ x + 2nd", "2nd", "as `2nd`"),
        ("y ~ log(mass (kg))", "mass (kg)", "as `mass (kg)`"),
        ("y ~ other thing", "thing", "as `other thing`"),
        ("y~log(x)+as.roman(x)", "as.roman", "function 'as.roman' is not found"),
        ("y ~ I(x+  zz)", "zz", "variable 'zz' is not found"),
        ("y ~ x + log( g )", "log( g )", "must be numeric, not a factor"),
        ("y ~ I(g < 'b')", "g < 'b'", "unordered factor"),
        ("y ~ mgcv::s(x)", "mgcv::s", "not 'mgcv'"),
        ("y ~ I(1 < x < 3)", "<", "cannot be chained"),
        ("y ~ sqrt(x, y)", "sqrt(x, y)", "takes 1 argument"),
        ("y ~ x^0.5", "0.5", "inside I()"),
        ("D$y[1:3] ~ x", "D$y[1:3]", "write D$y[:3]"),
        ("y ~ D$x[2:n]", "D$x[2:n]", "write D$x[1:n]"),
        ("y ~ log(x[-1])", "x[-1]", "write x[1:]"),
        ("y ~ x[-c(1, 2)]", "x[-c(1, 2)]", "np.delete"),
        ("y ~ x[c(1:3)]", "x[c(1:3)]", "write x[:20]"),
        ("y ~ m[, 2]", "m[, 2]", "write m[:, 1]"),
    ],
)
def test_an_error_quotes_the_formula_and_points_at_the_token(formula, token, cause):
    with pytest.raises((ValueError, TypeError)) as caught:
        r.lm(formula, D)
    message, quoted, marks = str(caught.value).split("\n")
    assert cause in message
    assert quoted.strip() == formula
    assert quoted[marks.index("^") : len(marks)] == token


def test_pythons_subscripts_and_spellings():
    formula = (
        "~ m[:, 0] + I(np.log(x)**2 * True) + I(x - x[-1]) + D[['y']] + D$x[0:4] + x[[3, 2, 1, 0]]"
    )
    expected = [D.x, np.log(D.x) ** 2, D.x - 5, D.y, D.x, D.x[::-1]]
    assert_matches([v.values for v in model_frame(formula, D).predictors], np.array(expected))


def test_rs_positions_in_a_subset_are_refused():
    with pytest.raises(ValueError, match=r"range\(20\)"):
        model_frame("~ x", D, subset="1:3")
    assert model_frame("~ x", D, subset="x %in% 1:3").n == 3


DAYS = pd.to_datetime(["2019-12-31", "2020-02-01", "2020-02-02", None, "2021-07-09"])


@pytest.mark.parametrize(
    "day",
    [DAYS, DAYS.date, DAYS.to_numpy().astype("datetime64[D]"), DAYS.tz_localize("Asia/Tokyo")],
    ids=["timestamps", "dates", "datetime64", "zoned"],
)
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('day > "2020-02-01"', "FALSE FALSE TRUE None TRUE"),
        ('"2020-2-1" == day', "FALSE TRUE FALSE None FALSE"),
        ('day %in% c("2020-02-02", "2021-07-09")', "FALSE FALSE TRUE FALSE TRUE"),
        ('as.Date(day) - as.Date("2020-02-01")', "-32 0 1 None 524"),
        ("substr(day, 1, 4)", "2019 2020 2020 None 2021"),
        ("factor(day)", "2019-12-31 2020-02-01 2020-02-02 None 2021-07-09"),
    ],
)
def test_times_meet_text_as_in_r(day, code, expected):
    value = Evaluation(code, Scope({"day": day})).result()
    assert " ".join(map(str, as_text(value))) == expected


def test_text_that_cannot_be_compared_with_times_is_refused():
    d = pd.DataFrame({"y": range(5), "day": DAYS})
    with pytest.raises(ValueError, match="'1/2/20' is no date"):
        r.lm("y ~ 1", d, subset="day > '1/2/20'")
    with pytest.raises(TypeError, match="compare the times themselves"):
        r.lm("y ~ 1", d, subset="day + 1 > '2020-02-01'")


@pytest.mark.parametrize(
    ("term", "names"),
    [
        ("cbind(x, x^2)", ["cbind(x, x^2)x", "cbind(x, x^2)"]),
        ("cbind(a=x^2, x)", ["cbind(a = x^2, x)a", "cbind(a = x^2, x)x"]),
        ("poly(x, 2L)", ["poly(x, 2)1", "poly(x, 2)2"]),
    ],
)
def test_the_columns_of_a_matrix_have_rs_names(term, names):
    assert list(r.names(r.coef(r.lm(f"y ~ 0 + {term}", D)))) == names


@pytest.mark.parametrize("term", ["D[:, 1]", "D[:, 'x']", "rbind(D, D)[:4, 'x']"])
def test_a_frame_takes_the_subscript_that_the_message_advises(term):
    assert_matches(np.asarray(r.coef(r.lm(f"D.y ~ {term}"))), np.asarray(r.coef(r.lm("y ~ x", D))))


def test_an_unknown_function_gets_a_hint_only_if_one_is_near():
    with pytest.raises(ValueError, match="Did you mean 'sqrt'"):
        r.lm("y ~ Sqrt(x)", D)
    with pytest.raises(ValueError, match=r"not found\. Define it in Python"):
        r.lm("y ~ months(x)", D)
