"""Spoil each argument of each public function in turn, starting from the docstrings' examples."""

import contextlib
import doctest
import functools
import inspect
import io
import warnings

import numpy as np
import pytest

import nprpy as r
from tests.contracts.cases import (
    CASES,
    fit,
    home_of,
    numbers,
    predictions,
    raised_on_purpose,
    sample,
)

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

SPOILT = [np.nan, np.inf, -1, 0, 0.5, 1e15, 1e-300, [], [1, np.nan], [[1, 2], [3, 4]], "?", None]
# Drawing has tests of its own, and is too slow to do thousands of times.
DRAWS = {"draw", "partition_tree", "plot_tree", "text_tree", "scatter_smooth", "locfit_simdata"}
# The arguments for which NaN is the right answer, and needs no warning.
NAN_IS_RIGHT = {
    # As in R: a summary of no values, a spread of one, a share of nothing, a gap that is kept.
    **dict.fromkeys(["IQR", "fivenum", "mad", "madmad", "quantile"], ("x",)),
    **dict.fromkeys(["summary", "nlevelsWT"], ("object",)),
    **dict.fromkeys(["prop_table", "sd", "var"], ("x",)),
    "scale": ("x", "scale"),
    "sort": ("na_last",),
    **dict.fromkeys(["mean", "median"], ("x", "na_rm")),
    # As in R: a slope from one row, a spar when λ is given, a mean over an empty window.
    **dict.fromkeys(["lm", "glm"], ("subset",)),
    **dict.fromkeys(["smooth_spline", "spline_smooth"], ("lambda_",)),
    "ksmooth": ("bandwidth", "x_points"),
    # A point that no window reaches, and a quotient of 0 by 0.
    **dict.fromkeys(["smoother_matrix", "variance_function", "wavelet_regression"], ("newdata",)),
    "equation_of_state": ("H0",),
}
FUNCTIONS = [
    name
    for name in r.__all__
    if "Examples" in getattr(r, name).__doc__
    and inspect.isfunction(getattr(r, name))
    and name not in DRAWS
    and not home_of(name).startswith("nprpy._graphics")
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


def leaks(function, args, kwargs, scope, nan_is_right):
    """The spoilt calls that raise an error other than nprpy's own, or make a NaN without a word."""

    def makes_nan(*args, **kwargs):
        for stream in args:
            if isinstance(stream, io.IOBase):  # the last call read it to its end
                stream.seek(0)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = eval("__f(*__a, **__k)", scope, {"__f": function, "__a": args, "__k": kwargs})
            str(result)
            return np.isnan(numbers(result)).any() and not caught

    usually_has_nan = makes_nan(*args, **kwargs)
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
                gap = makes_nan(*bound.args, **bound.kwargs)
                if (
                    gap
                    and not (usually_has_nan or name in nan_is_right)
                    and value is not None
                    and np.isfinite(numbers(value)).all()
                ):
                    found.append(f"{name}={value!r}: NaN")
            except FileNotFoundError as error:  # Python's own error names the file
                if error.filename != value and not raised_on_purpose(error):
                    found.append(f"{name}={value!r}: {error!r}")
            except Exception as error:
                expected = ValueError | TypeError | NotImplementedError
                if not (isinstance(error, expected) and raised_on_purpose(error)):
                    found.append(f"{name}={value!r}: {error!r}"[:200])
    return found


@pytest.fixture(autouse=True)
def _quiet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with contextlib.redirect_stdout(io.StringIO()):
        yield
    r.set_seed(1, sample_kind="Rejection")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name, monkeypatch):
    (args, kwargs), scope = first_call(name, monkeypatch)
    found = leaks(getattr(r, name), args, kwargs, scope, NAN_IS_RIGHT.get(name, ()))
    assert not found, "\n".join(found)


@pytest.mark.parametrize("name", [name for name, (_, at) in CASES.items() if at is not None])
def test_predictions(name):
    result, at = fit(name, sample()), CASES[name][1]
    assert predictions(result, at) is not None
    method = result if callable(result) else result._predict
    found = leaks(method, (at,), {}, {}, NAN_IS_RIGHT.get(name, ()))
    assert not found, "\n".join(found)
