import contextlib
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nprpy as r
from nprpy._formula.design import design_matrix, numeric_predictors
from nprpy._formula.frame import model_frame
from nprpy.testing import assert_matches

shadowed = np.array([1.0, 1.0, 1.0])


def columns(formula, data=None, **options):
    return numeric_predictors(model_frame(formula, data, **options)).x.T.tolist()


def test_design_matrices_and_their_names_match_r(r_output):
    stored = r_output("formula/design")
    d = pd.DataFrame(stored["data"])
    actual = {}
    for formula in stored["designs"]:
        frame = model_frame(formula, d, allow_offset=True)
        actual[formula] = design_matrix(frame)._asdict() | {"text": frame.terms.formula}
        replayed = frame.terms.new_frame(d, na_action=r.na_omit)
        if replayed.n == frame.n:
            assert_matches(design_matrix(replayed).x, actual[formula]["x"])
    assert_matches(actual, stored["designs"])


def test_lookup_goes_from_data_to_locals_to_enclosing_functions_to_globals():
    assert model_frame("~ shadowed").predictors[0].values[0] == 1

    def outer(shadowed):
        nested = [model_frame("~ I(shadowed * k)") for k in (1,)]
        return nested[0], model_frame("~ shadowed", {"shadowed": [3]})

    assert [frame.predictors[0].values[0] for frame in outer([2])] == [2, 3]


def test_variables_are_never_functions_and_calls_always_are():
    log, c = np.array([1.0, np.e]), 3  # noqa: F841
    assert model_frame("~ I(log(log) + c(c, 0))").predictors[0].values.tolist() == [3, 1]
    with pytest.raises(ValueError, match="variable 'columns' is not found"):
        model_frame("~ columns")


def test_series_pair_by_position():
    d = pd.DataFrame({"a": [1, 2, 3], "b": pd.Series([10, 20, 30])}).set_axis([2, 0, 1])  # noqa: F841
    e = pd.DataFrame({"size": [100, 200, 300]})
    frame = model_frame("d.a ~ I(d.b + e.size) + I(d['a'][::-1]) + d$b", weights=e["size"])
    assert numeric_predictors(frame).x.T.tolist() == [[110, 220, 330], [3, 2, 1], [10, 20, 30]]
    assert frame.weights.tolist() == [100, 200, 300]


def test_arithmetic_is_in_doubles():
    assert columns("~ I(x^-1) + I(x * x)", {"x": np.int8([100])}) == [[0.01], [10000]]


@pytest.mark.parametrize(
    "subset",
    ["x > 1 & g != 'b'", "x >= 3 | !(g %in% c('a', 'b')) & x > 9", [2, 3], np.arange(5) // 2 == 1],
)
def test_subsets(subset):
    d = {"x": [1, 2, 3, 4, np.nan], "g": list("abaca")}
    assert columns("~ x", d, subset=subset) == [[3, 4]]


def test_names_that_are_keywords_numbers_or_code_stay_names():
    d = pd.DataFrame({"class": [1, 2], 0: [3, 4], "print(1/0)": [5, 6], "TRUE": [7, 8]})
    assert columns("class ~ .", d) == [[3, 4], [5, 6], [7, 8]]
    assert columns("~ I(`0` + class) + `print(1/0)` + `TRUE`", d) == [[4, 6], [5, 6], [7, 8]]


def test_prediction_replays_constants_functions_and_levels():
    power, secret = 2, "do not store me"  # noqa: F841
    d = pd.DataFrame({"x": [1.0, 2, 3], "g": list("bac")})
    stored = pickle.dumps(model_frame("~ I(np.sqrt(x)^power) + g + scale(x)", d).terms)
    assert b"store me" not in stored
    del power
    new = pickle.loads(stored).new_frame({"x": [9], "g": ["c"]})
    assert_matches(design_matrix(new).x, [[1, 9, 0, 1, 7]])


def test_a_local_function_survives_in_the_fit_but_not_in_its_pickle():
    def fit():
        def twice(x):
            return 2 * x

        return model_frame("~ twice(x)", {"x": [1, 2]}).terms

    assert fit().new_frame({"x": [4]}).predictors[0].values == 8
    with pytest.raises(ValueError, match="function 'twice' is not found"):
        pickle.loads(pickle.dumps(fit())).new_frame({"x": [4]})


def test_new_data_must_have_the_columns_and_levels():
    d = pd.DataFrame({"x": [1, 2], "g": ["a", "b"]})
    x = [5, 6]  # noqa: F841
    terms = model_frame("~ x + g", d).terms
    with pytest.raises(ValueError, match="'newdata' has no column 'x'"):
        terms.new_frame({"g": ["a", "a"]})
    with pytest.raises(ValueError, match="'g' has the new level 'z'"):
        terms.new_frame({"x": [1], "g": ["z"]})
    with pytest.raises(TypeError, match=r"cannot stand in for 'd\.x'"):
        model_frame("~ d.x").terms.new_frame(d)


@pytest.mark.parametrize("cell", ["N/A", "?", "1,5"])
def test_numbers_with_a_stray_cell_do_not_become_a_factor(cell):
    d = {"x": [*map(str, range(40)), cell]}
    with pytest.raises(ValueError, match=r"'x' is text .* row 40") as caught:
        model_frame("~ x", d)
    assert repr(cell) in str(caught.value)
    assert len(model_frame("~ factor(x)", d).predictors[0].values.categories) == 41


def test_a_short_column_of_numbers_is_refused_for_its_stray_cell():
    with pytest.raises(TypeError, match=r"'x' must be numeric, .* 'n/a'"):
        columns("~ x", {"x": ["1", "n/a", "2"]})


def test_exclusion_pads_results():
    rows = model_frame("~ x", {"x": [1, np.nan, 3]}, na_action="na.exclude").rows
    assert_matches(rows.pad(np.array([7.0, 8.0])), [7, np.nan, 8])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ xx", {}, "variable 'xx' is not found .* Did you mean 'x'"),
        ("y ~ x[:2]", {}, "unequal lengths: 2 and 3"),
        ("y ~ I(1/(x - 1))", {}, "infinite"),
        ("y ~ x", {"weights": [1, -1, 1]}, "'weights' must not be negative"),
        ("y ~ x", {"subset": [3]}, r"sample\(n, k\)"),
        ("y ~ x", {"subset": [-1]}, "negative positions"),
        ("y ~ x", {"subset": "x > 9"}, "no rows"),
        ("y ~ I(x * NA)", {"na_action": r.na_fail}, "missing values"),
        ("y x", {}, "one ~"),
        ("y ~ x +", {}, "ends before"),
        ("y ~ 2 * x", {}, r"inside I\(\)"),
        ("y ~ log(x", {}, "closing"),
        ("y ~ x[7]", {}, "cannot evaluate"),
        ("y ~ " + "(" * 1000 + "x" + ")" * 1000, {}, "nested past the limit"),
        ("y ~ " + "*".join(f"v{i}" for i in range(30)), {}, "the limit is 100,000"),
        ("y ~ (" + "+".join(f"v{i}" for i in range(40)) + ")^9", {}, "the limit is 100,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input(formula, options, message):
    with pytest.raises(ValueError, match=message):
        model_frame(formula, {"x": [1, 2, 3], "y": [1, 4, 9]}, **options)


WORDS = [*"xg.+-*/:^()[],=012&!<~$`'", "log(", "I(", "%in%", "TRUE", "'a'", " ", "x.y", "1e9"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(WORDS), max_size=8))
@pytest.mark.filterwarnings("ignore")
def test_any_text_gives_a_frame_or_a_clear_error(words):
    d = {"x": [1, 2, 3], "y": [1, 4, 9], "g": list("aba")}
    for formula in ("y ~ " + "".join(words), f"y ~ I({''.join(words)})"):
        with contextlib.suppress(ValueError, TypeError):
            assert len(design_matrix(model_frame(formula, d)).x) <= 3
