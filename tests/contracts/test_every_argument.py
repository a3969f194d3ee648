"""Spoil each argument of each public function in turn, starting from the docstrings' examples."""

import contextlib
import doctest
import functools
import inspect
import io

import numpy as np
import pytest

import nprpy as r
from tests.contracts.cases import CASES, fit, predictions, raised_on_purpose, sample

pytestmark = pytest.mark.filterwarnings("ignore")

SPOILT = [np.nan, np.inf, -1, 0, 0.5, 1e15, 1e-300, [], [1, np.nan], [[1, 2], [3, 4]], "?", None]
# Drawing has tests of its own, and is too slow to do thousands of times.
DRAWS = {"draw", "partition_tree", "plot_tree", "text_tree", "scatter_smooth", "locfit_simdata"}
SLOW = {"coverage", "gp_regression", "hist", "print_tree", "svm", "tune", "tune_svm"}
FUNCTIONS = [
    name
    for name in r.__all__
    if "Examples" in getattr(r, name).__doc__
    and inspect.isfunction(getattr(r, name))
    and name not in DRAWS
    and not getattr(r, name).__module__.startswith("nprpy._graphics")
]


def first_call(name, monkeypatch):
    """The arguments with which a function's example calls it, and the example's variables."""
    function, calls, scope = getattr(r, name), [], {"__name__": "example"}

    @functools.wraps(function)
    def noting(*args, **kwargs):
        calls.append((args, kwargs))
        return eval(
            "__f(*__args, **__kwargs)", scope, {"__f": function, "__args": args, "__kwargs": kwargs}
        )

    with monkeypatch.context() as patch:
        for spelling in (name, function.__name__):  # an alias shares the other's example
            patch.setattr(r, spelling, noting)
        for example in doctest.DocTestParser().get_examples(function.__doc__):
            if not calls:
                exec(example.source, scope)
    return calls[0], scope


def leaks(function, args, kwargs, scope):
    """The spoilt calls from which some other error comes than one of nprpy's own."""
    signature = inspect.signature(function)
    aliases = function.r_call.aliases if hasattr(function, "r_call") else {}
    kwargs = {aliases.get(key, key): value for key, value in kwargs.items()}
    found = []
    for name, parameter in signature.parameters.items():
        for value in () if parameter.kind is parameter.VAR_KEYWORD else SPOILT:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            bound.arguments[name] = (
                (value,) if parameter.kind is parameter.VAR_POSITIONAL else value
            )
            try:
                eval("str(__f(*__b.args, **__b.kwargs))", scope, {"__f": function, "__b": bound})
            except Exception as error:
                expected = ValueError | TypeError | NotImplementedError | FileNotFoundError
                if not (isinstance(error, expected) and raised_on_purpose(error)):
                    found.append(f"{name}={value!r}: {error!r}"[:200])
    return found


@pytest.fixture(autouse=True)
def _quiet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with contextlib.redirect_stdout(io.StringIO()):
        yield
    r.set_seed(1, sample_kind="Rejection")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in FUNCTIONS]
)
def test_functions(name, monkeypatch):
    (args, kwargs), scope = first_call(name, monkeypatch)
    found = leaks(getattr(r, name), args, kwargs, scope)
    assert not found, "\n".join(found)


@pytest.mark.parametrize("name", [name for name, (_, at) in CASES.items() if at is not None])
def test_predictions(name):
    result, at = fit(name, sample()), CASES[name][1]
    assert predictions(result, at) is not None
    found = leaks(result if callable(result) else result._predict, (at,), {}, {})
    assert not found, "\n".join(found)
