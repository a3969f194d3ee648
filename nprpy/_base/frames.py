"""Making data frames."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.conversions import valid_names
from nprpy._base.factors import to_factor
from nprpy._base.values import flat, labels_of, recycled, row_labels, shape_of, widened
from nprpy._core import checks
from nprpy._core.attributes import with_attributes
from nprpy._core.coerce import column_names, frame_columns, is_frame, to_column
from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Column, Data


def build_frame(
    names: Sequence[str], columns: Sequence[Any], index: Sequence[str] | Array | None = None
) -> pd.DataFrame:
    """A frame of copies of the columns, whose names may repeat. Text keeps object dtype."""
    held = [pd.Series(x, dtype=object, copy=False) if x.dtype == object else x for x in columns]
    frame = pd.DataFrame(dict(enumerate(held)), copy=True)
    frame.columns = pd.Index(names, dtype=str)
    if index is not None:
        frame.index = pd.Index(index)
    return frame


def _as_column(value: Any, name: str) -> Any:
    """Times stay times, and plain Python numbers become doubles."""
    if getattr(getattr(value, "dtype", None), "kind", None) in ("M", "m"):
        in_days = value.dtype == np.dtype("M8[D]")
        return value.astype(object) if in_days else pd.array(value)
    column = flat(value, name)
    return column if hasattr(value, "dtype") else widened(column)


def spread_columns(key: str, value: Any, position: int) -> Iterator[tuple[str, Any]]:
    """The named columns that one argument of `data_frame` contributes."""
    if is_frame(value) or isinstance(value, Mapping):
        parts = [(str(name), values) for name, values in frame_columns(value)]
    elif isinstance(value, NamedArray) and value.headings is not None:
        parts = frame_columns(_table_rows(value))
    elif isinstance(value, np.ndarray | NamedArray | list) and np.ndim(value) == 2:
        columns = np.asarray(to_column(value, key or "...")).T
        own = column_names(value) or [""] * len(columns)
        prefix = "" if key else "X"
        parts = [(name or f"{prefix}{j + 1}", columns[j]) for j, name in enumerate(own)]
    else:
        name = key or (isinstance(value, pd.Series) and value.name) or f"V{position + 1}"
        yield str(name), _as_column(value, str(name))
        return
    for name, values in parts:
        full = name if not key else key if len(parts) == 1 else f"{key}.{name}"
        yield from spread_columns(full, values, position)


def _table_rows(counts: NamedArray) -> pd.DataFrame:
    axes = {
        heading or f"Var{axis + 1}": names
        for axis, (heading, names) in enumerate(
            zip(counts.headings or (), counts.dimnames, strict=True)
        )
    }
    return expand_grid(axes).assign(Freq=counts.values.ravel("F"))


def _to_length(column: Any, count: int, name: str) -> Any:
    if len(column) == count:
        return column
    if not len(column) or count % len(column):
        raise ValueError(f"the columns have unequal lengths: {name!r} has {len(column)} of {count}")
    return column[recycled(np.arange(len(column)), count)]


@r_call("base::data.frame", lacks={"check_rows": False, "fix_empty_names": True})
def data_frame(
    *values: Data | None,
    row_names: Data | None = None,
    check_names: bool = True,
    stringsAsFactors: bool = False,
    **named: Data | None,
) -> pd.DataFrame:
    """A data frame made of columns, as R's ``data.frame``.

    Parameters
    ----------
    *values, **named : array_like
        Vectors, matrices, frames, tables and dicts, paired by position and copied. A short column
        is recycled if it fits evenly. A column takes its name from its keyword or Series; one
        without a name is ``V1``, ``V2``, …, and a matrix gives ``X1``, ``X2``, ….
    row_names : array_like, optional
        The index. By default it is 0-based, unless an argument has row names.
    check_names : bool
        Make the names valid and distinct, as `make_names` does.
    stringsAsFactors : bool
        Turn text into factors.

    Examples
    --------
    >>> from nprpy import data_frame
    >>> data_frame(x=[1, 2], group="a")
         x group
    0  1.0     a
    1  2.0     a
    """
    given = [pair for pair in (*(("", v) for v in values), *named.items()) if pair[1] is not None]
    pairs = [pair for i, (key, value) in enumerate(given) for pair in spread_columns(key, value, i)]
    count = max((len(column) for _, column in pairs), default=0)
    names = [name for name, _ in pairs]
    columns = [_to_length(column, count, name) for name, column in pairs]
    if checks.flag(stringsAsFactors, "stringsAsFactors"):
        columns = [to_factor(x, "...") if _is_text(x) else x for x in columns]
    if row_names is None:
        offered = [row_labels(v) for _, v in given if getattr(v, "headings", None) is None]
        index = next((own for own in offered if own and len(set(own)) == count), None)
    else:
        index = labels_of(row_names, "row_names")
        if len(set(index)) != len(index) or (columns and len(index) != count):
            raise ValueError(f"'row_names' must be {count} distinct names")
    checked = valid_names(names) if checks.flag(check_names, "check_names") else names
    return build_frame(checked, columns, index)


def _is_text(column: Any) -> bool:
    return bool(column.dtype == object) and pd.api.types.infer_dtype(column) == "string"


@r_call("base::as.data.frame", lacks={"optional": False})
def as_data_frame(
    x: Data | Result, row_names: Data | None = None, *, stringsAsFactors: bool = False
) -> pd.DataFrame:
    """A matrix, table, dict, vector or result as a data frame, as R's ``as.data.frame``.

    A matrix without names gives ``V1``, ``V2``, …. A table gives a row per cell, with its count in
    ``Freq``. A result that is a table or a curve keeps its labels. The other arguments are those of
    `data_frame`.

    Examples
    --------
    >>> from nprpy import as_data_frame, table
    >>> as_data_frame(table(g=["a", "b", "a"]))
       g  Freq
    0  a     2
    1  b     1
    """
    if isinstance(x, Result):
        if (as_frame := getattr(type(x), "_as_frame", None)) is None:
            raise TypeError(
                f"'x' is a {type(x).__name__}, which is not a table or a curve; "
                "pass its summary, its predictions or one of its fields"
            )
        table: pd.DataFrame = as_frame(x)
        if row_names is None and not stringsAsFactors:
            return table
        x = table
    if not isinstance(x, Mapping) and np.ndim(x) == 2 and column_names(x) is None:
        x = NamedArray(x, row_labels(x), [f"V{j + 1}" for j in range(np.shape(x)[1])])
    elif len(shape_of(x)) == 1 and getattr(x, "headings", None) is None:
        x = data_frame(x=x)
    return data_frame(x, row_names=row_names, check_names=False, stringsAsFactors=stringsAsFactors)


@r_call("base::expand.grid", lacks={"KEEP_OUT_ATTRS": True})
def expand_grid(*values: Data, stringsAsFactors: bool = True, **named: Data) -> pd.DataFrame:
    """Every combination of the values, the first varying fastest, as R's ``expand.grid``.

    Parameters
    ----------
    *values, **named : array_like
        One vector per column, or a dict of them. Unnamed ones are ``Var1``, ``Var2``, ….
    stringsAsFactors : bool
        Turn text into factors, with the levels in order of appearance.

    Examples
    --------
    >>> from nprpy import expand_grid
    >>> expand_grid(x=[1, 2], g=["a", "b"])
         x  g
    0  1.0  a
    1  2.0  a
    2  1.0  b
    3  2.0  b
    """
    axes: dict[str, Column] = {}
    for i, value in enumerate((*values, named)):
        pairs = value.items() if isinstance(value, Mapping) else [(f"Var{i + 1}", value)]
        axes |= {str(key): _as_column(item, str(key)) for key, item in pairs}
    count = math.prod(map(len, axes.values()))
    require_memory(count * len(axes), f"a grid of {count:.3g} rows", "use fewer values")
    columns: list[Column] = []
    run = 1
    for axis in axes.values():
        if _is_text(axis) and checks.flag(stringsAsFactors, "stringsAsFactors"):
            axis = pd.Categorical.from_codes(*pd.factorize(axis))
        if isinstance(axis, np.ndarray):
            columns.append(recycled(axis.repeat(run), count))
        else:
            columns.append(axis[recycled(np.arange(len(axis)).repeat(run), count)])
        run *= len(axis)
    shape = {"dim": tuple(map(len, axes.values()))}  # some predictions come back in this shape
    return with_attributes(build_frame(list(axes), columns), {"out.attrs": shape})
