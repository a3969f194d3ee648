"""Where nprpy's own functions meet the values that only ports have."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy.port.runtime.subscripts import as_table, at, has_own_rows
from nprpy.port.runtime.values import (
    are_logical,
    has_logical_gaps,
    is_list,
    is_text,
    items,
    like,
    texts,
    truths,
    vector,
)

Function = Callable[..., Any]

#: The arguments of nprpy's functions whose values are spelt as text, and those that are passed on.
_SPELT = dict.fromkeys(["as_character", "paste", "paste0", "table"], slice(None))
_SPELT |= {"factor": slice(1), "as_factor": slice(1), "tapply": slice(1, 2)}
_PASSED_ON = dict.fromkeys(["rep", "rev", "sort", "unique", "na_omit", "as_vector"], slice(1))
_PASSED_ON |= dict.fromkeys(["c", "cbind", "rbind", "data_frame"], slice(None))
_PASSED_ON |= {"matrix": slice(1), "ifelse": slice(1, 3)}


def adapted(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Call one of nprpy's functions of vectors on lists, on NULL, or on logicals with NA.

    Examples
    --------
    >>> adapted(r.rev, np.array([True, None, False]))
    array([False, None, True], dtype=object)
    """
    name, values = function.__name__, [*args, *kwargs.values()]
    if name in ("rep", "rev", "sort", "unique") and values[0] is None:
        return None
    if name in ("rep", "rev") and is_list(values[0]):
        return at(args[0], function(r.seq_len(len(items(args[0]))), *args[1:], **kwargs))
    if name in ("dimnames", "make_names"):  # their lists of text are R's vectors
        return _as_vectors(function(*args, **kwargs))
    if name == "dist" and args:
        return function(as_table(args[0]), *args[1:], **kwargs)
    spelt, passed = _SPELT.get(name, slice(0)), values[_PASSED_ON.get(name, slice(0))]
    vectors = args if name == "table" else () if name in ("c", "data_frame") else passed
    if any(isinstance(value, list) for value in vectors):
        raise NotImplementedError(f"{name}() of a list is not ported")
    if name == "data_frame" or any(isinstance(value, pd.DataFrame) for value in passed):
        if any(has_logical_gaps(c) for v in passed for c in (items(v) if type(v) is dict else [v])):
            raise NotImplementedError("add a logical column that has NA to the frame with $")
        result = function(*args, **kwargs)
        return result if "row_names" in kwargs else _with_rows_of(name, values, result)
    if any(is_text(vector(value)) for value in passed if not is_list(value)):
        spelt = _PASSED_ON[name]
    values[spelt] = map(_logical_as_text, values[spelt])
    if name == "tapply":
        passed = []  # what FUN returns
        values = [_noting(value, passed) if callable(value) else value for value in values]
    result = function(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))
    return truths(result) if not is_list(result) and are_logical(passed) else result


def _with_rows_of(name: str, parts: list[Any], joined: Any) -> Any:
    """A frame with the row names that R keeps from its parts, where nprpy counts them anew."""
    labelled = [part for part in parts if has_own_rows(part)]
    if name not in ("rbind", "cbind", "data_frame") or not labelled or has_own_rows(joined):
        return joined
    if name != "rbind":
        rows = next((part.index for part in labelled if len(part) == len(joined)), joined.index)
        return joined.set_axis(rows)
    labels: list[Any] = []
    for part in (part for part in parts if part is not None):
        count = len(part) if np.ndim(part) == 2 else 1
        start = len(labels) if labels == [*range(len(labels))] else 0
        labels += [*part.index] if has_own_rows(part) else range(start, start + count)
    return joined.set_axis(labels)


def _as_vectors(names: Any) -> Any:
    is_flat = names is not None and all(isinstance(name, str) for name in names)
    return np.array(names, object) if is_flat else names and list(map(_as_vectors, names))


def _logical_as_text(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_logical_as_text, value))
    if not has_logical_gaps(value):
        return value
    return like(value, np.array(texts(value), object).reshape(value.shape, order="F"))


def _noting(function: Function, results: list[Any]) -> Function:
    def noted(*args: Any, **kwargs: Any) -> Any:
        results.append(function(*args, **kwargs))
        return results[-1]

    return noted
