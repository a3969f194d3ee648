"""Each rule against R, since the porter's own check cannot see an error that both forms share."""

import contextlib
import io
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nprpy.port
from nprpy import NamedArray
from nprpy._formula.operators import ARITHMETIC, COMPARISONS
from nprpy.port.passes import port
from nprpy.port.translate import rules
from nprpy.testing import load

R = load(Path(__file__).parents[2] / "compat_fixtures/port/rules.R")
SNIPPETS = [*R["ported"], *R["refused"]]
FORMS = ["general", "readable"]
#: Here the idiom is not R's, which the porter's own check must notice.
CAUGHT_BY_THE_CHECK = {"max(e)", "min(e)"}


def script():
    """All the snippets, each with its own variable in the place of v."""
    lines = [snippet if "v <- " in snippet else f"v <- {snippet}" for snippet in SNIPPETS]
    numbered = [re.sub(r'(?<!")\bv\b', f"v{j}", line) for j, line in enumerate(lines)]
    return "\n".join([R["setup"], *numbered])


def outcomes(ported):
    """The value of each snippet, or the error at which it stops."""
    scope, errors, first_line = {}, {}, R["setup"].count("\n") + 2
    exec("\n".join(ported.imports), scope)
    for step in ported.steps:
        try:
            exec("\n".join(step.lines), scope)
        except Exception as error:
            errors.setdefault(step.node.line - first_line, error)
    return {snippet: errors.get(j, scope.get(f"v{j}")) for j, snippet in enumerate(SNIPPETS)}


@pytest.fixture(scope="module")
def ports(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("rules")):
        return {"general": port(script(), run=False), "readable": port(script())}


@pytest.fixture(scope="module")
def found(ports, tmp_path_factory):
    with (
        contextlib.chdir(tmp_path_factory.mktemp("rules")),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        return {form: outcomes(ported) for form, ported in ports.items()}


def listed(cells):
    """The cells column by column, with None for NA."""
    return [None if pd.isna(cell) else cell for cell in np.array(cells, object).ravel("F")]


def kind_of(value):
    if isinstance(value, pd.DataFrame | pd.Categorical | list | dict):
        return {pd.DataFrame: "frame", pd.Categorical: "factor"}.get(type(value), "list")
    types = {type(cell) for cell in listed(value)}
    if types & {str, np.str_}:
        return "character"
    return "logical" if types & {bool, np.bool_} else "numeric"


def names_of(value):
    if isinstance(value, pd.DataFrame):
        return [listed(nprpy.port.row_names(value)), list(value)]
    if isinstance(value, dict):
        return [list(value)]
    axes = value.dimnames if isinstance(value, NamedArray) else ()
    named = [axis and [None if name == "<NA>" else name for name in axis] for axis in axes]
    return named if any(named) else None


def assert_is(value, expected):
    if isinstance(value, Exception):
        raise value
    if value is None or expected is None:
        assert value is expected
        return
    kind = expected["kind"]
    if kind in ("list", "frame"):
        assert kind_of(value) == kind
        if kind == "frame":
            parts = [column.values for _, column in value.items()]
        else:
            parts = value.values() if isinstance(value, dict) else value
        for part, own in zip(parts, expected["cells"], strict=True):
            assert_is(part, own)
    else:
        cells, own = listed(value), listed(expected["cells"])
        # NA has no type in Python.
        assert kind_of(value) == kind or set(own) <= {None}
        if kind == "factor":
            assert listed(nprpy.port.levels_(value)) == listed(expected["levels"])
            cells = listed(nprpy.as_character(value))
        if kind == "numeric":
            assert len(cells) == len(own)
            np.testing.assert_allclose(np.array(cells, float), np.array(own, float), 1e-12, 1e-14)
        else:
            assert cells == own
        shape = np.shape(value) if np.ndim(value) > 1 else ()
        assert list(shape) == listed(expected.get("shape", ()))
    names = [axis if axis is None else listed(axis) for axis in expected.get("names", ())]
    # A Python scalar has no name, and names() of it stops.
    assert np.isscalar(value) or names_of(value) == (names or None)


@pytest.mark.parametrize("form", FORMS)
def test_each_snippet_has_the_value_that_r_gives(found, form):
    problems = []
    for snippet, expected in R["ported"].items():
        try:
            if form == "readable" and snippet in CAUGHT_BY_THE_CHECK:
                assert isinstance(found[form][snippet], NotImplementedError)
            else:
                assert_is(found[form][snippet], expected)
        except Exception as error:
            problems.append(f"{snippet}: {error!r}")
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("form", FORMS)
def test_what_could_be_wrong_stops(found, form):
    assert [s for s in R["refused"] if not isinstance(found[form][s], NotImplementedError)] == []


def code_of(ported):
    return "\n".join(line for step in ported.steps for line in step.lines)


def test_each_function_and_constant_has_a_snippet():
    words = set(re.findall(r"[\w.]+", "\n".join(R["ported"])))
    called = set(re.findall(r"([\w.]+)\(", "\n".join(R["ported"])))
    assert {*rules.HELPERS, *rules.MATHS, *rules.ADAPTED} - called == set()
    assert {*rules.CONSTANTS, *rules.BUILT_IN} - words == set()


def test_each_operator_and_replacement_has_a_snippet():
    text = "\n".join(R["ported"])
    signs = [*ARITHMETIC.keys() - {"%", "//"}, *COMPARISONS, "&", "|", "&&", "||", "%*%", "%in%"]
    assert [sign for sign in signs if f" {sign} " not in text and f"x{sign}" not in text] == []
    assert [name for name in rules.REPLACEMENTS if f"; {name}(v) <- " not in text] == []


def test_each_helper_is_reached(ports):
    assert set(nprpy.port.__all__) - set(re.findall(r"\w+", code_of(ports["general"]))) == set()


def test_each_idiom_in_numpy_is_reached(monkeypatch, tmp_path):
    marked = {key: f"({text}, {key!r})[0]" for key, text in rules.IN_NUMPY.items()}
    monkeypatch.setattr(rules, "IN_NUMPY", marked)
    monkeypatch.chdir(tmp_path)
    code = code_of(port(script()))
    assert [key for key in marked if repr(key) not in code] == []


def test_stop_and_stopifnot_raise():
    with pytest.raises(RuntimeError, match=r"^too many: 3$"):
        nprpy.port.stop("too many: ", 3.0)
    with pytest.raises(AssertionError, match="condition 2"):
        nprpy.port.stopifnot(True, np.array([True, None]))
