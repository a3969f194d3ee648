"""R's subscripts, from 1, and its replacements, which leave the original untouched.

``...`` stands for a subscript that is left empty, so ``m[, 2]`` is ``at(m, ..., 2)``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._base.values import recycled, with_names
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import python_name
from nprpy._core.types import Array, Ints
from nprpy.port.runtime.values import (
    are_logical,
    as_list,
    cells,
    column_of,
    fit_field,
    has_logical_gaps,
    is_list,
    is_logical,
    is_scalar,
    is_text,
    items,
    names_of,
    numbers,
    texts,
    truths,
    vector,
)

#: The position that a missing subscript stands for.
GAP = -1
_NAMES_LOST = "this value lacks names in nprpy that in R it may have"


def positions(index: Any, n: int, names: Any = None) -> Ints:
    """What one of R's subscripts picks among `n`, from 0. Some may be `GAP`, or `n` and more."""
    if index is ...:
        return np.arange(n)
    values = vector(index)
    if isinstance(values, pd.Categorical):
        return np.asarray(values.codes, np.int64)
    if is_logical(values):
        mask = recycled(numbers(values), max(n, len(values)) if len(values) else 0)
        return np.asarray(np.where(np.isnan(mask), GAP, np.arange(len(mask)))[mask != 0])
    if values.dtype == object:
        first = {name: j for j, name in reversed(list(enumerate(names or ())))}
        return np.array([first.get(name, GAP) for name in values], np.int64)
    gaps = np.isnan(values)
    if gaps.any() and np.isin(values[~gaps], (0, 1)).all():
        raise NotImplementedError("a subscript of NA, 0 and 1 may be a mask or positions")
    whole = np.where(gaps, 0, values).astype(np.int64)
    if not (whole < 0).any():
        return np.asarray(np.where(gaps, GAP, whole - 1)[gaps | (whole > 0)])
    if gaps.any() or (whole > 0).any():
        raise ValueError("negative subscripts cannot be mixed with positive ones or NA")
    return np.setdiff1d(np.arange(n), -whole - 1)


def subset_rows(index: Any, data: Any = None) -> Any:
    """A model's ``subset`` as nprpy takes it. Negative positions need the `data`."""
    values = vector(index)
    if is_logical(values):
        return numbers(values) == 1
    if data is None and (numbers(values) < 0).any():
        raise NotImplementedError("a negative 'subset' needs 'data'")
    return positions(values, 0 if data is None else len(data))


def at(x: Any, *index: Any, drop: bool = True) -> Any:
    """R's ``x[...]``.

    Examples
    --------
    >>> at(np.array([5.0, 6, 7]), np.array([0, 3, 4]))
    array([ 7., nan])
    """
    if x is None:
        return None
    if isinstance(x, pd.DataFrame):
        return _of_frame(x, index, drop)
    if is_list(x):
        (only,), names, values = index, names_of(x), items(x)
        picked = _within(positions(only, len(values), names), len(values))
        return as_list([values[j] for j in picked], names and [names[j] for j in picked])
    if len(index) > 1:
        return _of_array(x, index, drop)
    if index[0] is ...:
        return x
    values, names = vector(x), names_of(x)
    picked = _cell_positions(x, index[0])
    if is_text(vector(index[0])) and (picked == GAP).any() and (names is None or "" in names):
        raise NotImplementedError(_NAMES_LOST)
    found = _take(values, picked)
    if isinstance(found, pd.Categorical):
        return found
    found = truths(found) if is_logical(values) else found
    if is_scalar(index[0]) and len(found) == 1 and found.item() is not None:
        return found.item()
    return with_names(
        found, names and [names[j] if 0 <= j < len(names) else "<NA>" for j in picked]
    )


def item(x: Any, index: Any) -> Any:
    """R's ``x[[index]]``."""
    names, key = names_of(x), vector(index).item() if np.size(index) == 1 else None
    if isinstance(key, str) and is_list(x):
        return _by_name(x, key) if key in (names or ()) or isinstance(x, Result) else None
    count = len(x._names()) if isinstance(x, Result) and is_list(x) else int(r.length(x))
    (position,) = _within(positions(index, count, names), count)
    if isinstance(x, Result) and names:
        return fit_field(x, names[position])
    return items(x)[position] if is_list(x) else at(x, int(position) + 1)


def full_name(x: Any, name: str) -> str:
    """The name that `name` is, or else the only one that it begins."""
    known = names_of(x) or ()
    if name in known or (isinstance(x, Result) and hasattr(x, python_name(name))):
        return name
    longer = [other for other in known if other.startswith(name)]
    return longer[0] if len(longer) == 1 else name


def field(x: Any, name: str) -> Any:
    """R's ``x$name``, which also takes the start of a name."""
    if x is None or isinstance(x, list):
        return None
    if not isinstance(x, dict | pd.DataFrame | Result):
        raise TypeError(f"$ cannot take {name!r} from a {type(x).__name__}")
    if isinstance(x, pd.DataFrame) and name not in x:
        # nprpy spreads a matrix column out, under names that begin with its own.
        spread = [column for column in x if str(column).startswith(name + ".")]
        if len(spread) > 1 and name in ("splits", "yprob"):
            names = [str(column)[len(name) + 1 :] for column in spread]
            return NamedArray(x[spread].to_numpy(), None, names)
    name = full_name(x, name)
    return _by_name(x, name) if isinstance(x, Result) or name in x else None


def masked(data: Any, name: str, otherwise: Any) -> Any:
    """A name inside ``with`` or ``subset``: the column of `data`, or else ``otherwise()``."""
    return _by_name(data, name) if name in (names_of(data) or ()) else otherwise()


def _by_name(x: Any, name: str) -> Any:
    if isinstance(x, pd.DataFrame):
        return column_of(x, list(x).index(name))
    if isinstance(x, Result) and python_name(name).startswith("_"):
        raise KeyError(f"a {type(x).__name__} has no field {name!r}")
    return fit_field(x, name) if isinstance(x, Result) else x[name]


def _within(picked: Ints, n: int) -> Ints:
    if ((picked < 0) | (picked >= n)).any():
        raise IndexError("subscript out of bounds")
    return picked


def _take(values: Any, picked: Ints) -> Any:
    """The values at some positions, and NA at those that are missing or past the end."""
    absent = (picked < 0) | (picked >= len(values))
    if not absent.any():
        return values[picked]
    if isinstance(values, pd.Categorical):
        return values.take(np.where(absent, -1, picked), allow_fill=True)
    padding = np.array([None], object) if values.dtype.kind in "bO" else np.array([np.nan])
    return np.concatenate([values, padding])[np.where(absent, -1, picked)]


def _cell_positions(x: Any, index: Any) -> Ints:
    """`positions` down the columns. A matrix of subscripts has a row for each cell."""
    shape, table = cells(x).shape, cells(index) if np.ndim(index) == 2 else None
    if table is not None and table.shape[1] == len(shape) > 1 and not is_logical(table):
        coordinates = tuple(numbers(table).astype(np.int64).T - 1)
        return np.asarray(np.ravel_multi_index(coordinates, shape, order="F"), np.int64)
    return positions(index, int(np.prod(shape)), names_of(x))


def _axes(x: Any, index: tuple[Any, ...]) -> tuple[Array, tuple[Any, ...], list[Ints]]:
    values = cells(x)
    if values.ndim != len(index):
        raise IndexError("incorrect number of dimensions")
    dimnames = x.dimnames if isinstance(x, NamedArray) else (None,) * values.ndim
    each = zip(index, values.shape, dimnames, strict=True)
    return values, dimnames, [_within(positions(i, n, names), n) for i, n, names in each]


def _of_array(x: Any, index: tuple[Any, ...], drop: bool) -> Any:
    values, dimnames, picked = _axes(x, index)
    found = values[np.ix_(*picked)]
    found = truths(found) if has_logical_gaps(values) else found
    names = [own and [own[j] for j in rows] for own, rows in zip(dimnames, picked, strict=True)]
    if not drop:
        return with_names(found, *names)
    kept = [axis for axis, length in enumerate(found.shape) if length != 1]
    if not kept:
        return found.item() if all(map(is_scalar, index)) else found.ravel()
    return with_names(found.squeeze(), *(names[axis] for axis in kept))


def _of_frame(x: pd.DataFrame, index: tuple[Any, ...], drop: bool) -> Any:
    if len(index) == 1 and np.ndim(index[0]) == 2:
        return at(r.as_matrix(x), index[0])
    rows, columns = index if len(index) == 2 else (..., *index)
    picked = _within(positions(columns, x.shape[1], list(x)), x.shape[1])
    if len(index) == 2 and len(picked) == 1 and drop:
        column = column_of(x, picked.item())
        by_label = rows is not ... and is_text(vector(rows))
        return at(column, positions(rows, len(x), list(row_names(x))) + 1 if by_label else rows)
    part = x.iloc[:, picked]
    if rows is ...:
        return part
    taken = positions(rows, len(x), list(row_names(x)) if vector(rows).dtype == object else None)
    if ((taken >= 0) & (taken < len(x))).all():
        return part.iloc[taken]
    filled = {
        str(name): _take(column, taken) for name, column in zip(part, items(part), strict=True)
    }
    return r.data_frame(filled, check_names=False)


def row_names(x: Any) -> Any:
    """R's ``rownames``. Those of a frame count from 1, unless it has labels of its own."""
    if not isinstance(x, pd.DataFrame):
        return _known(r.rownames(x))
    if not x.index.is_unique:
        raise NotImplementedError("the names that R gives to repeated rows are not ported")
    are_nodes = list(x)[:3] == ["var", "n", "dev"]
    return r.as_character(x.index + 1 if x.index.dtype.kind == "i" and not are_nodes else x.index)


def as_table(x: Any) -> Any:
    """A frame as R's ``as.matrix`` has it, where rows that were picked keep their numbers."""
    if not isinstance(x, pd.DataFrame):
        return x
    table = r.as_matrix(x)
    if is_text(cells(table)) and any(dtype.kind in "fi" for dtype in x.dtypes):
        raise NotImplementedError("a frame of both numbers and text is not ported as a matrix")
    return renamed(table, row_names(x), 0) if x.index.is_unique and has_own_rows(x) else table


def has_own_rows(x: Any) -> bool:
    """Whether it is a frame whose row names are other than 1, 2, 3 and so on."""
    return isinstance(x, pd.DataFrame) and not x.index.equals(pd.RangeIndex(len(x)))


def column_names(x: Any) -> Array:
    """R's ``colnames``."""
    return _known(r.colnames(x))


def names_(x: Any) -> Array:
    """R's ``names``."""
    return _known(names_of(x))


def names_where(find: Callable[[Any], Any], x: Any) -> Any:
    """R's ``names(find(x))``, where `find` is `which`, `which_min` or `which_max`."""
    return names_(x)[find(x)]


def levels_(x: Any) -> Any:
    """R's ``levels``, which are always text."""
    return np.array(texts(x.categories), object) if isinstance(x, pd.Categorical) else None


def _known(names: Any) -> Array:
    if names is None:
        raise NotImplementedError(_NAMES_LOST)
    return np.array(names, object)


def replaced(x: Any, *index: Any, by: Any) -> Any:
    """A copy of `x` after R's ``x[...] <- by``, which may lengthen it or change its type.

    Examples
    --------
    >>> replaced(np.array([1, 2]), 4, by=0.5)
    array([1. , 2. , nan, 0.5])
    """
    if isinstance(x, pd.DataFrame):
        return _in_frame(x, index, by)
    if is_list(x):
        raise NotImplementedError("assignment to part of a list is ported only with [[ or $")
    if len(index) > 1:
        values, _, picked = _axes(x, index)
        flat = np.ravel_multi_index(np.ix_(*picked), values.shape, order="F").ravel("F")
        return _filled(x, np.asarray(flat, np.int64), by)
    if index[0] is not ... and is_text(labels := vector(index[0])):
        names = list(names_of(x) or [""] * len(vector(x)))
        names += [name for name in dict.fromkeys(labels) if name not in names]
        return NamedArray(_filled(vector(x), positions(labels, 0, names), by), names)
    return _filled(x, _cell_positions(x, index[0]), by)


def _filled(x: Any, picked: Ints, by: Any) -> Any:
    old, new = vector(x), vector(by)
    if (picked == GAP).any() and len(new) > 1:
        raise ValueError("NA is not allowed in a subscript that assigns several values")
    if not len(picked := picked[picked != GAP]):
        return x
    if not len(new):
        raise ValueError("replacement has length zero")
    length = max(len(old), picked.max() + 1)
    if isinstance(old, pd.Categorical):
        result = _take(old, np.arange(length))
        codes = positions(np.array(texts(new), object), 0, texts(old.categories))
        updated = result.codes.copy()
        updated[picked] = recycled(codes, len(picked))
        return pd.Categorical.from_codes(updated, dtype=old.dtype)
    if isinstance(new, pd.Categorical):
        new = np.asarray(r.as_integer(new))
    stays_logical = are_logical([x, by])
    old, new = _common_type(old if len(old) else new[:0], new)
    result = _take(old, np.arange(length))
    result[picked] = recycled(new, len(picked))
    result = truths(result) if stays_logical else result
    if length > len(old):
        names = names_of(x)
        return with_names(result, names and [*names, *[""] * (length - len(old))])
    result = result.reshape(cells(x).shape, order="F")
    return x._with_values(result) if isinstance(x, NamedArray) else result


def _common_type(old: Array, new: Array) -> tuple[Array, Array]:
    if is_text(old) or is_text(new):
        return np.array(texts(old), object), np.array(texts(new), object)
    kind = np.result_type(numbers(old), numbers(new))
    return old.astype(kind), new.astype(kind)


def _in_frame(x: pd.DataFrame, index: tuple[Any, ...], by: Any) -> pd.DataFrame:
    if len(index) == 1 and np.ndim(index[0]) == 2:
        for j, mask in enumerate(cells(index[0]).T):
            x = with_item(x, j + 1, replaced(column_of(x, j), mask, by=vector(by).item()))
        return x
    rows, columns = index if len(index) == 2 else (..., *index)
    keys = texts(columns) if columns is not ... and vector(columns).dtype == object else None
    targets: list[Any] = keys or (positions(columns, x.shape[1]) + 1).tolist()
    if is_list(by):
        parts = items(by)
    elif len(targets) == 1 or by is None or np.size(by) == 1:
        parts = [by] * len(targets)
    else:
        count = len(positions(rows, len(x)))
        parts = list(recycled(vector(by), count * len(targets)).reshape(len(targets), count))
    for target, part in zip(targets, parts, strict=True):
        x = with_item(x, target, part if rows is ... else replaced(item(x, target), rows, by=part))
    return x


def with_item(x: Any, index: Any, by: Any) -> Any:
    """A copy of `x` after R's ``x[[index]] <- by`` or ``x$name <- by``. None deletes."""
    if isinstance(x, Result):
        raise NotImplementedError("a field of a fit cannot be changed")
    key = vector(index).item()
    if x is not None and not is_list(x):
        return replaced(x, key, by=by)
    if not isinstance(key, str) and not isinstance(x, dict | pd.DataFrame):
        values = [*(x or ()), *[None] * (int(key) - len(x or ()))]
        values[int(key) - 1 : int(key)] = [] if by is None else [by]
        return values
    if isinstance(x, list) and x:
        raise NotImplementedError("a list with names for only some of its items is not ported")
    name = key if isinstance(key, str) else list(x)[int(key) - 1]
    if not isinstance(x, pd.DataFrame):
        return {k: v for k, v in {**(x or {}), name: by}.items() if k != name or by is not None}
    if by is None:
        return x.drop(columns=name, errors="ignore")
    if np.ndim(by) > 1 and np.shape(by)[1:] != (1,):
        raise NotImplementedError("a matrix as one column of a frame is not ported")
    column, result = vector(by), x.copy()
    if len(x) % len(column):
        raise ValueError(f"replacement has {len(column)} rows, but the data have {len(x)}")
    column = column[np.arange(len(x)) % len(column)]
    result[name] = pd.Series(
        column, x.index, "boolean" if has_logical_gaps(column) else column.dtype
    )
    return result


def renamed(x: Any, names: Any, axis: int | None = None) -> Any:
    """A copy of `x` after R's ``names(x) <- names``; with an `axis`, its row or column names."""
    labels: Any = None if names is None else ["<NA>" if t is None else t for t in texts(names)]
    if isinstance(x, pd.DataFrame):
        if labels is None and axis == 0:
            return x.reset_index(drop=True)
        return x.set_axis(labels, axis=0 if axis == 0 else 1)
    if isinstance(x, list | dict):
        return as_list(items(x), labels)
    values = cells(x)
    if isinstance(values, pd.Categorical) or (axis is None) != (values.ndim == 1):
        raise NotImplementedError("such names are not ported")
    dimnames = list(x.dimnames if isinstance(x, NamedArray) else [None] * values.ndim)
    dimnames[axis or 0] = labels
    return with_names(values, *dimnames)


def with_dimnames(x: Any, names: Any) -> Any:
    """A copy of a matrix or frame after R's ``dimnames(x) <- names``."""
    for axis, own in enumerate([None] * np.ndim(x) if names is None else items(names)):
        x = renamed(x, own, axis)
    if isinstance(x, NamedArray) and isinstance(names, dict):
        return NamedArray(x.values, *x.dimnames, headings=tuple(names))
    return x


def with_levels(x: pd.Categorical, labels: Any) -> Any:
    """A copy of a factor after R's ``levels(x) <- labels``. Equal labels are merged."""
    new = texts(labels)
    distinct = list(dict.fromkeys(label for label in new if label is not None))
    codes = np.append(positions(np.array(new, object), 0, distinct), GAP)[x.codes]
    return pd.Categorical.from_codes(codes, pd.Index(distinct), ordered=x.ordered)


def setNames(object: Any, nm: Any) -> Any:
    """R's ``setNames``."""
    return renamed(object, nm)


def unname(obj: Any) -> Any:
    """R's ``unname`` of a vector, matrix or list."""
    if isinstance(obj, pd.DataFrame | Result):
        raise NotImplementedError("unname() of a frame or a fit is not ported")
    return items(obj) if is_list(obj) else obj.values if isinstance(obj, NamedArray) else obj


def with_shape(x: Any, dim: Any) -> Any:
    """A copy of `x` after R's ``dim(x) <- dim``."""
    return np.reshape(vector(x), -1 if dim is None else numbers(dim).astype(int), order="F").copy()
