"""Counts by level, with their margins and proportions."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import coded, level_labels
from nprpy._base.values import flat, labels_of, shaped_like, spelt
from nprpy._core import checks
from nprpy._core.coerce import frame_columns, is_frame, to_floats
from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray
from nprpy._core.printing import label
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Ints


class _Grouping(NamedTuple):
    """A factor's parts. Building a pandas one is slower than counting a small table."""

    codes: Array
    labels: list[str]


def _grouping(value: Any, name: str) -> _Grouping:
    column = flat(value, name)
    if isinstance(column, pd.Categorical):
        return _Grouping(column.codes, level_labels(column))
    codes, levels = coded(column, name)
    return _Grouping(codes, list(map(label, levels.tolist())))


def _cross_classify(
    values: tuple[Any, ...], named: Mapping[str, Any]
) -> tuple[list[str], list[_Grouping]]:
    """The name and the groups of each variable. A frame or dict gives several."""
    given: list[tuple[Any, Data]] = []
    for value in (*values, named):
        if is_frame(value) or isinstance(value, Mapping):
            given += frame_columns(value)
        else:
            given.append((value.name if isinstance(value, pd.Series) else None, value))
    if not given:
        raise TypeError("there is nothing to tabulate")
    headings = ["" if key is None else str(key) for key, _ in given]
    factors = [_grouping(value, h or "...") for h, (_, value) in zip(headings, given, strict=True)]
    names = [f"{heading or 'argument'} ({i + 1})" for i, heading in enumerate(headings)]
    checks.same_length(**{name: f.codes for name, f in zip(names, factors, strict=True)})
    return headings, factors


def _cells(factors: list[_Grouping]) -> tuple[Array, Ints]:
    """Each observation's cell in a C-ordered table whose axes start with a slot for missing values,
    and that table of counts."""
    shape = [len(f.labels) + 1 for f in factors]
    size = math.prod(shape)
    require_memory(2 * size, f"a table of {size:.3g} cells", "group the values with cut()")
    cells = np.zeros(len(factors[0].codes), np.intp)
    for f, extent in zip(factors, shape, strict=True):
        cells *= extent
        cells += f.codes
        cells += 1
    return cells, np.bincount(cells, minlength=size).reshape(shape)


@r_call("base::table", lacks={"deparse_level": 1})
def table(
    *values: Data,
    exclude: Data | None = np.nan,
    useNA: str | None = None,
    dnn: Data | None = None,
    **named: Data,
) -> NamedArray:
    """Counts of every combination of levels, as R's ``table``.

    Parameters
    ----------
    *values, **named : array_like
        Vectors of one length, or a frame. A keyword or a Series' name heads its axis.
    exclude : array_like or None
        Values to leave out. None counts the missing ones too.
    useNA : {"no", "ifany", "always"}
        Whether missing values get a count of their own, under ``<NA>``.
    dnn : sequence of str, optional
        The headings of the axes.

    Returns
    -------
    NamedArray
        A level is picked by its label as text, ``counts["1"]``; an integer is a position.

    Examples
    --------
    >>> from nprpy import table
    >>> table(truth=[0, 0, 1, 1], guess=[0, 1, 1, 1])
         guess
    truth 0 1
        0 1 1
        1 0 2
    """
    headings, factors = _cross_classify(values, named)
    if dnn is not None:
        headings = list(labels_of(dnn, "dnn"))
        if len(headings) != len(factors):
            raise ValueError(f"'dnn' has {len(headings)} names for {len(factors)} variables")
    left_out = {None} if exclude is np.nan else set(spelt(flat(exclude, "exclude")))
    rule = "no" if None in left_out else "ifany"
    rule = rule if useNA is None else checks.option(useNA, "useNA", ("no", "ifany", "always"))
    _, counts = _cells(factors)
    dimnames = []
    for axis, f in enumerate(factors):
        slots = [i + 1 for i, text in enumerate(f.labels) if text not in left_out]
        kept = [f.labels[slot - 1] for slot in slots]
        if rule == "always" or (rule == "ifany" and (f.codes < 0).any()):
            kept, slots = [*kept, "<NA>"], [*slots, 0]
        counts = counts.take(np.array(slots, np.intp), axis)
        dimnames.append(kept)
    return NamedArray(counts, *dimnames, headings=headings)


def _margin_axes(x: Any, margin: Any, name: str = "margin") -> tuple[int, ...]:
    """The axes that R's numbers (1 for rows, 2 for columns) or a table's headings name."""
    headings = getattr(x, "headings", None) or ()
    return tuple(
        headings.index(axis)
        if axis in headings
        else checks.integer(axis, name, at_least=1, at_most=np.ndim(x)) - 1
        for axis in flat(margin, name).tolist()
    )


def _other_axes(x: Any, margin: Any) -> tuple[int, ...]:
    kept = _margin_axes(x, margin)
    return tuple(axis for axis in range(np.ndim(x)) if axis not in kept)


@overload
def prop_table(x: NamedArray, margin: Data | None = ...) -> NamedArray: ...
@overload
def prop_table(x: Data, margin: Data | None = ...) -> Any: ...
@r_call("base::prop.table")
def prop_table(x: Data, margin: Data | None = None) -> Any:
    """A table as shares of its total, as R's ``prop.table``.

    Parameters
    ----------
    x : array_like
    margin : int or sequence, optional
        1 makes each row sum to one, and 2 each column. A heading works too.

    Examples
    --------
    >>> from nprpy import prop_table, table
    >>> prop_table(table(g=["a", "b", "b", "b"]))
    g
       a    b
    0.25 0.75
    """
    counts = to_floats(x, "x")
    with np.errstate(invalid="ignore", divide="ignore"):
        return shaped_like(x, counts / counts.sum(_other_axes(x, margin), keepdims=True))


@r_call("stats::addmargins", lacks={"quiet": False})
def addmargins(
    A: Data, margin: Data | None = None, FUN: Callable[[Array], Any] | None = None
) -> NamedArray:
    """A table with its totals added, as R's ``addmargins``.

    Parameters
    ----------
    A : array_like
    margin : int or sequence, optional
        The axes to extend: 1 adds a row, and 2 a column. By default, all.
    FUN : callable, optional
        What to add in place of the sum. It gets a vector, and its name is the label.

    Examples
    --------
    >>> from nprpy import addmargins, table
    >>> addmargins(table(g=["a", "b", "b"]))
    g
      a   b Sum
      1   2   3
    """
    if FUN is not None:
        checks.require_function(FUN, "FUN")
    cells = to_floats(A, "A")
    cells = np.asarray(A) if np.asarray(A).dtype.kind == "i" else cells
    source = shaped_like(A, np.atleast_1d(cells))
    source = source if isinstance(source, NamedArray) else NamedArray(source)
    cells, dimnames = source.values, list(source.dimnames)
    for axis in range(cells.ndim) if margin is None else _margin_axes(source, margin):
        added = cells.sum(axis) if FUN is None else np.apply_along_axis(FUN, axis, cells)
        title = "Sum" if FUN is None else getattr(FUN, "__name__", "Margin")
        dimnames[axis] = (*(dimnames[axis] or [""] * cells.shape[axis]), title)
        cells = np.concatenate([cells, np.expand_dims(added, axis)], axis)
    return NamedArray(cells, *dimnames, headings=source.headings)


@r_call("base::tapply", lacks={"simplify": True})
def tapply(
    X: Data, INDEX: Data, FUN: Callable[..., Any], *, default: float = np.nan, **arguments: Any
) -> NamedArray:
    """One value for each group, as R's ``tapply``.

    Parameters
    ----------
    X : array_like
    INDEX : array_like
        The groups; or a frame, dict or list of several such vectors, which gives a table.
    FUN : callable
        It gets a group's values and the further keywords, and returns one number.
    default : float
        The value for an empty group.

    Examples
    --------
    >>> from nprpy import mean, tapply
    >>> tapply([1, 2, 6], ["a", "b", "b"], mean)
    a b
    1 4
    """
    checks.require_function(FUN, "FUN")
    if (filler := to_floats(default, "default")).size != 1:
        raise ValueError(f"'default' must be one number, but has {filler.size}")
    several = tuple(INDEX) if isinstance(INDEX, list | tuple) else ()
    headings, factors = _cross_classify(
        several if several and np.ndim(several[0]) else (INDEX,), {}
    )
    values = flat(X, "X")
    checks.same_length(X=values, INDEX=factors[0].codes)
    cells, counts = _cells(factors)
    shape, sizes = counts.shape, counts.ravel()
    result = np.full(shape, filler.item())
    groups = values[cells.argsort(kind="stable")]
    complete = (slice(1, None),) * len(shape)
    used = np.arange(result.size).reshape(shape)[complete].ravel()
    stops = sizes.cumsum()
    for cell in used[sizes[used] > 0].tolist():
        value = FUN(groups[stops[cell] - sizes[cell] : stops[cell]], **arguments)
        if (number := to_floats(value, "FUN(x)")).size != 1:
            raise ValueError(f"'FUN' must return one number, but returned {number.size}")
        result.flat[cell] = number.item()
    is_headed = is_frame(INDEX) or isinstance(INDEX, Mapping)
    labels = (f.labels for f in factors)
    return NamedArray(result[complete].copy(), *labels, headings=headings if is_headed else None)
