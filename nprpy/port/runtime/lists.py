"""R's lists, and the functions that loop or that take names from the text of a call."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._base.values import recycled, with_names
from nprpy._core.named import NamedArray
from nprpy._core.signature import python_name
from nprpy.port.runtime.library import adapted
from nprpy.port.runtime.operators import maths, op
from nprpy.port.runtime.subscripts import as_table, at, renamed, replaced, row_names
from nprpy.port.runtime.values import (
    Expression,
    as_list,
    cells,
    is_list,
    is_scalar,
    is_text,
    items,
    names_of,
    numbers,
    texts,
    vector,
)

Function = Callable[..., Any]


def _results(FUN: Function, values: Any, args: tuple[Any, ...], kwargs: Any) -> list[Any]:
    # NumPy would take logicals for numbers of half precision.
    function = functools.partial(maths, FUN) if isinstance(FUN, np.ufunc) else FUN
    return [function(value, *args, **kwargs) for value in values]


def each(sequence: Any) -> list[Any]:
    """What R's ``for`` goes through."""
    return texts(sequence) if isinstance(sequence, pd.Categorical) else items(sequence)


def lapply(X: Any, FUN: Function, *args: Any, **kwargs: Any) -> Any:
    """R's ``lapply``: a list, or a dict if `X` has names."""
    return as_list(_results(FUN, items(X), args, kwargs), names_of(X))


def sapply(
    X: Any, FUN: Function, *args: Any, simplify: bool = True, USE_NAMES: bool = True, **kwargs: Any
) -> Any:
    """R's ``sapply``: a vector, or a matrix with a *column* for each result.

    Examples
    --------
    >>> sapply(np.array([1, 2, 3]), lambda k: r.c(k, k * k))
    array([[1., 2., 3.],
           [1., 4., 9.]])
    """
    results, names = _results(FUN, items(X), args, kwargs), _labels(X) if USE_NAMES else names_of(X)
    return _simplified(results, names) if simplify else as_list(results, names)


def _labels(X: Any) -> Any:
    """The names of a loop's results, for which text serves too."""
    return names_of(X) or (texts(X) if not is_list(X) and is_text(vector(X)) else None)


def vapply(X: Any, FUN: Function, FUN_VALUE: Any, *args: Any, **kwargs: Any) -> Any:
    """R's ``vapply``, where `FUN_VALUE` is a vector."""
    results, model = _results(FUN, items(X), args, kwargs), cells(FUN_VALUE)
    if any(cells(result).shape != (len(model),) for result in results):
        raise ValueError(f"each result must be a vector of {len(model)} values")
    values = combined(model[:0], *map(vector, results))
    if len(model) == 1:
        return with_names(values, _labels(X))
    rows = names_of(FUN_VALUE) or (names_of(results[0]) if results else None)
    return with_names(values.reshape(len(model), -1, order="F"), rows, _labels(X))


def mapply(FUN: Function, *args: Any, **kwargs: Any) -> Any:
    """R's ``mapply``, for arguments that are equally long or have one value."""
    columns = [items(value) for value in (*args, *kwargs.values())]
    count = max(map(len, columns))
    rows = zip(*(column * count if len(column) == 1 else column for column in columns), strict=True)
    results = [
        FUN(*row[: len(args)], **dict(zip(kwargs, row[len(args) :], strict=True))) for row in rows
    ]
    return _simplified(results, _labels((*args, *kwargs.values())[0]))


def Vectorize(FUN: Function) -> Function:
    """R's ``Vectorize``."""
    return lambda *args, **kwargs: mapply(FUN, *args, **kwargs)


def replicate(n: int, expr: Callable[[], Any], simplify: bool = True) -> Any:
    """R's ``replicate``, of a function that takes no argument."""
    results = [expr() for _ in range(int(n))]
    if not simplify:
        return results
    if not results or is_list(first := results[0]) or np.ndim(first) < 2 or np.size(first) == 1:
        return _simplified(results, None)
    names = first.dimnames if isinstance(first, NamedArray) else ()
    return with_names(np.stack([cells(result) for result in results], -1), *names)


def lazy_ifelse(test: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
    """R's ``ifelse``, which evaluates only the alternatives that it needs."""
    sides = ((yes, numbers(test) ** 2 > 0), (no, numbers(test) == 0))
    values = r.ifelse(test, *(side() if where.any() else False for side, where in sides))
    return np.asarray(values).item() if is_scalar(test) else values


def population(x: Any) -> Any:
    """What `sample` draws from. R takes a vector of one number for the count to draw up to."""
    return vector(x).item() if np.shape(x) == (1,) and vector(x).dtype.kind in "fi" else x


def apply(X: Any, MARGIN: Any, FUN: Function, *args: Any, **kwargs: Any) -> Any:
    """R's ``apply`` over rows (1), columns (2) or several axes. Each result becomes a *column*."""
    table, axes = as_table(X), (numbers(MARGIN).astype(int) - 1).tolist()
    names = table.dimnames if isinstance(table, NamedArray) else (None,) * np.ndim(table)
    within = [own for axis, own in enumerate(names) if axis not in axes]
    moved = np.moveaxis(cells(table), axes[::-1], range(len(axes)))
    shape = moved.shape[: len(axes)]
    parts = [with_names(np.array(moved[index], ndmin=1), *within) for index in np.ndindex(shape)]
    results = _results(FUN, parts, args, kwargs)
    if len(axes) == 1:
        return _simplified(results, names[axes[0]], keeps_inner=False)
    if any(np.size(result) != 1 for result in results):
        raise NotImplementedError("apply() over several axes is ported for results of one value")
    values = vector(combined(*results)).reshape(shape[::-1], order="F")
    return with_names(values, *(names[axis] for axis in axes))


def _simplified(results: list[Any], names: Any, *, keeps_inner: bool = True) -> Any:
    if any(map(is_list, results)):
        raise NotImplementedError("a matrix of lists is not ported; use lapply")
    lengths = {0 if result is None else len(vector(result)) for result in results}
    if lengths == {1}:
        values = combined(*results)
        if names and keeps_inner and (inner := names_of(values)):
            names = [".".join(filter(None, pair)) for pair in zip(names, inner, strict=True)]
        return values if names is None else renamed(values, np.array(names, object))
    if len(lengths) != 1 or lengths == {0}:
        return as_list(results, names)
    joined = combined(*map(vector, results))
    joined = r.as_character(joined) if isinstance(joined, pd.Categorical) else joined
    table = joined.reshape(-1, len(results), order="F")
    rows = names_of(results[0])
    if not keeps_inner and any(names_of(result) != rows for result in results):
        rows = None
    return with_names(table, rows, names)


def combined(*values: Any, **named: Any) -> Any:
    """R's ``c``, also of lists, and of logicals with gaps."""
    if all(value is None for value in (*values, *named.values())):
        return None
    values = tuple(str(value) if isinstance(value, Expression) else value for value in values)
    if not any(is_list(value) or callable(value) for value in (*values, *named.values())):
        return adapted(r.c, *values, **named)
    if named:
        raise NotImplementedError("c() of lists is ported only without new names")
    lists = [[value] if callable(value) else value for value in values if value is not None]
    lists = [value for value in lists if items(value)]
    labels = [name for value in lists for name in names_of(value) or [""] * len(items(value))]
    joined = [entry for value in lists for entry in items(value)]
    return as_list(joined, labels if any(labels) else None)


def unlist(x: Any, use_names: bool = True) -> Any:
    """R's ``unlist``."""
    if not is_list(x):
        return x
    parts, names = [unlist(part, use_names) for part in items(x)], names_of(x)
    values = combined(**as_list(parts, names)) if names and use_names else combined(*parts)
    return values if use_names or values is None else vector(values)


def labelled(function: Function, labels: Sequence[str | None], *values: Any, **options: Any) -> Any:
    """`c`, `cbind`, `rbind`, `table` or `data_frame`, with R's labels for the vectors."""
    labels = [name if takes_label(v) else None for name, v in zip(labels, values, strict=True)]
    if function is r.table:
        options.setdefault("dnn", [name or "" for name in labels])
        return adapted(r.table, *values, **options)
    if function is r.data_frame:
        parts = [v if name is None else {name: v} for name, v in zip(labels, values, strict=True)]
        return adapted(r.data_frame, *parts, **options)
    if function is r.c:
        pairs = zip(labels, values, strict=True)
        return combined(*(v if name is None else combined(**{name: v}) for name, v in pairs))
    result, axis = adapted(function, *values, **options), int(function is r.cbind)
    if not any(labels):
        return result
    names = list((r.rownames, r.colnames)[axis](result) or [""] * result.shape[axis])
    start = 0
    for name, value in zip(labels, values, strict=True):
        if name is not None:
            names[start] = name
        start += 0 if value is None else 1 if takes_label(value) else np.shape(value)[axis]
    return renamed(result, np.array(names, object), axis)


def do_call(FUN: Function, args: Any) -> Any:
    """R's ``do.call`` of ``rbind``, ``cbind`` or ``c``."""
    values, names = items(args), names_of(args)
    if FUN is combined:
        return combined(**as_list(values, names)) if names else combined(*values)
    has_frames = any(isinstance(value, pd.DataFrame) for value in values)
    if FUN not in (r.rbind, r.cbind) or (names and has_frames and FUN is r.cbind):
        raise NotImplementedError("do.call() is ported for rbind, cbind and c")
    if not (names and has_frames):
        return labelled(FUN, names or [None] * len(values), *values) if values else None
    rows = [
        name if len(frame) == 1 else f"{name}.{row}"
        for name, frame in zip(names, values, strict=True)
        for row in row_names(frame)
    ]
    return r.rbind(*values).set_axis(rows)


def takes_label(value: Any) -> bool:
    return value is not None and not is_list(value) and np.ndim(value) < 2


def attach(data: Any, scope: dict[str, Any], reserved: Sequence[str] = ()) -> list[str]:
    """R's ``attach``: make variables of the columns, but not over the script's own variables."""
    attached = scope.setdefault("_attached", {})
    columns = as_list(items(data), names_of(data))
    if clashes := columns.keys() & reserved:
        raise NotImplementedError(f"the column {min(clashes)!r} has the name of one of R's objects")
    free = [
        name
        for name, spelt in zip(columns, map(python_name, columns), strict=True)
        if spelt.isidentifier() and spelt[0] != "_"
        if spelt not in scope or callable(scope[spelt]) or scope[spelt] is attached.get(spelt)
    ]
    attached.update({python_name(name): columns[name] for name in free})
    scope.update({python_name(name): columns[name] for name in free})
    return free


def assign(x: Any, value: Any, scope: dict[str, Any]) -> None:
    """R's ``assign``, at the top level."""
    if not (name := python_name(vector(x).item())).isidentifier() or name[0] == "_":
        raise NotImplementedError(f"{name!r} cannot be a Python variable")
    scope[name] = value


def _groups(f: Any) -> Any:
    if is_list(f) or (isinstance(f, str) and "~" in f):
        raise NotImplementedError("grouping by several factors, or by a formula, is not ported")
    return adapted(r.as_factor, f)


def split(x: Any, f: Any) -> dict[str, Any]:
    """R's ``split`` by one factor."""
    groups = _groups(f)
    rest = (...,) if isinstance(x, pd.DataFrame) else ()
    return {
        str(level): at(x, groups.codes == code, *rest, drop=False)
        for code, level in enumerate(texts(groups.categories))
    }


def ave(x: Any, f: Any, FUN: Function = r.mean) -> Any:
    """R's ``ave`` by one factor."""
    codes = _groups(f).codes
    for code in np.unique(codes[codes >= 0]):
        x = replaced(x, codes == code, by=FUN(at(x, codes == code)))
    return x


def sweep(x: Any, MARGIN: int, STATS: Any, FUN: Any = "-") -> Any:
    """R's ``sweep`` of a matrix."""
    rows, columns = np.shape(x)
    values = vector(STATS)
    table = recycled(values, rows * columns).reshape(
        rows, columns, order="F" if MARGIN == 1 else "C"
    )
    return op(x, FUN, table) if isinstance(FUN, str) else FUN(x, table)


def vector_of(mode: str = "logical", length: int = 0) -> Any:
    """R's ``vector``."""
    fillings = {"logical": False, "numeric": 0.0, "double": 0.0, "integer": 0, "character": ""}
    if mode == "list":
        return [None] * int(length)
    return np.full(int(length), fillings[mode], object if mode == "character" else None)


def integer(length: int = 0) -> Any:
    """R's ``integer``."""
    return vector_of("integer", length)


def character(length: int = 0) -> Any:
    """R's ``character``."""
    return vector_of("character", length)


def logical(length: int = 0) -> Any:
    """R's ``logical``."""
    return vector_of("logical", length)


def subset(x: Any, subset: Any = ..., select: Any = ...) -> Any:
    """R's ``subset``, given the mask and the columns. Rows where the mask is NA are dropped."""
    rows = ... if subset is ... else vector(subset) == True  # noqa: E712
    return at(x, rows) if np.ndim(x) < 2 else at(x, rows, select, drop=False)


def column_number(data: pd.DataFrame, name: str, otherwise: Callable[[], Any]) -> Any:
    """A name in ``select``: the column's position from 1, or else ``otherwise()``."""
    return list(data).index(name) + 1 if name in data else otherwise()
