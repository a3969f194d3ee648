"""Compare values with R's, and say exactly how they differ."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.checks import number
from nprpy._core.coerce import to_floats
from nprpy._core.printing import label
from nprpy._core.result import Result
from nprpy._core.signature import python_name
from nprpy._core.types import Array

_MOST_REPORTED = 10


def assert_matches(actual: Any, expected: Any, tol: float = 1e-8) -> None:
    """Raise `AssertionError` unless `actual` agrees with R's `expected`.

    Parameters
    ----------
    actual : object
        Numbers, text or a factor; or a dict, frame or fit with an entry for each of R's names, in
        either spelling; or a list of these.
    expected : object
        A `Recording`, or any part of one.
    tol : float
        The error allowed, relative to the largest finite magnitude in each of R's values.

    Notes
    -----
    Shapes must agree, apart from axes of length 1. Text is compared with runs of white space
    collapsed, and one string may stand for the lines that ``capture.output`` gives.

    Examples
    --------
    >>> from nprpy.testing import assert_matches
    >>> assert_matches({"df": [2.0, 4.1]}, {"df": [2.0, 4.0]})
    Traceback (most recent call last):
    AssertionError: df: 1 of 2 differ; the worst is [1]: 4.1, R has 4.0 (error 0.025 > tol 1e-08)
    """
    __tracebackhide__ = True
    problems = list(_differences(actual, expected, number(tol, "tol", at_least=0), ""))
    if len(problems) > _MOST_REPORTED:
        problems[_MOST_REPORTED:] = [f"and {len(problems) - _MOST_REPORTED} more"]
    if problems:
        raise AssertionError("\n".join(problems))


def _differences(actual: Any, expected: Any, tol: float, path: str) -> Iterator[str]:
    where = path or "value"
    if isinstance(expected, Mapping):
        if not isinstance(actual, Mapping | pd.DataFrame | Result):
            yield f"{where}: a {type(actual).__name__}, R has a list of {', '.join(expected)}"
            return
        for name, value in expected.items():
            inner = f"{path}${name}" if path else name
            try:
                entry = actual[name if name in actual else python_name(name)]
            except KeyError:
                yield f"{inner}: missing"
            else:
                yield from _differences(entry, value, tol, inner)
    elif isinstance(expected, list) and not all(map(np.isscalar, expected)):
        if not hasattr(actual, "__len__") or len(actual) != len(expected):
            yield f"{where}: not a list of {len(expected)}, as R's is"
            return
        for i, (entry, value) in enumerate(zip(actual, expected, strict=True)):
            yield from _differences(entry, value, tol, f"{where}[{i}]")
    elif actual is None or expected is None:
        if actual is not expected:
            yield f"{where}: {actual!r}, R has {expected!r}"
    elif problem := _array_difference(actual, np.asarray(expected), tol):
        yield f"{where}: {problem}"


def _array_difference(actual: Any, expected: Array, tol: float) -> str | None:
    is_text = expected.dtype.kind in "OU"
    if is_text and isinstance(actual, str) and expected.size > 1:
        return _text_difference(_lines([actual]), _lines(expected.flat))
    try:
        found = np.asarray(actual, dtype=object)
        if not is_text:
            plain = np.asarray(actual) if isinstance(actual, pd.Categorical) else actual
            found = to_floats(plain, "it")
    except (TypeError, ValueError) as error:
        return f"R has numbers, but {error}"
    if found.squeeze().shape != expected.squeeze().shape:
        return f"shape {found.shape}, R has {expected.shape}"
    if is_text:
        return _text_difference(list(map(_spelt, found.flat)), list(map(_spelt, expected.flat)))
    return _number_difference(found.reshape(expected.shape), expected.astype(float), tol)


def _spelt(cell: Any) -> str | None:
    return None if pd.isna(cell) else " ".join(label(cell).split())


def _lines(texts: Any) -> list[str | None]:
    return [_spelt(line) for line in "\n".join(texts).strip().splitlines()]


def _text_difference(found: list[str | None], expected: list[str | None]) -> str | None:
    for i, (ours, theirs) in enumerate(zip(found, expected, strict=False)):
        if ours != theirs:
            return f"the first to differ is [{i}]: {ours!r}, R has {theirs!r}"
    return None if len(found) == len(expected) else f"{len(found)} lines, R has {len(expected)}"


def _number_difference(found: Array, expected: Array, tol: float) -> str | None:
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0.0) or 1.0
    same = (found == expected) | (np.isnan(found) & np.isnan(expected))
    with np.errstate(all="ignore"):
        errors = np.where(
            same, 0.0, np.nan_to_num(np.abs(found - expected) / scale, nan=np.inf, posinf=np.inf)
        )
    if not (wrong := np.count_nonzero(errors > tol)):
        return None
    worst = np.unravel_index(errors.argmax(), errors.shape)
    place = f"{wrong} of {errors.size} differ; the worst is [{', '.join(map(str, worst))}]: "
    values = f"{float(found[worst])!r}, R has {float(expected[worst])!r}"
    return f"{place if worst else ''}{values} (error {errors[worst]:.3g} > tol {tol:g})"
