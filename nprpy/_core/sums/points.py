"""The points at which an estimate is evaluated."""

from collections.abc import Callable, Mapping

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import column_names, frame_columns, is_frame, to_floats
from nprpy._core.sorting import sort_with_order
from nprpy._core.types import Data, Floats


def variable_names(values: Data) -> tuple[str, ...] | None:
    """The names of a frame's or matrix's columns, or that of a Series."""
    name = getattr(values, "name", None)
    return column_names(values) or ((name,) if isinstance(name, str) and name else None)


def new_points(newdata: Data, d: int, names: tuple[str, ...] | None) -> Floats:
    """`newdata` as an m × `d` matrix. Columns are found by name if it has all of `names`."""
    given = column_names(newdata)
    if names and given and len(set(names)) == d and set(names) <= set(given):
        if is_frame(newdata) or isinstance(newdata, Mapping):
            columns = {str(name): values for name, values in frame_columns(newdata)}
            newdata = {name: columns[name] for name in names}
        else:
            newdata = np.asarray(newdata)[:, [given.index(name) for name in names]]
    array = to_floats(newdata, "newdata")
    if array.ndim == 1 and d > 1 and len(array) == d:
        array = array[None, :]
    points = checks.numeric_matrix(array, "newdata", allow="nan")
    if points.shape[1] != d:
        raise ValueError(f"'newdata' must have {d} columns like 'x', but has {points.shape[1]}")
    return points


def in_order(evaluate: Callable[[Floats], Floats], points: Floats) -> Floats:
    """`evaluate` of the complete points, sorted if they have one column; NaN for the others.

    The last axis of its result runs over the points.
    """
    if not checks.all_finite(points):
        complete = np.isfinite(points).all(axis=1)
        values = in_order(evaluate, points[complete])
        result = np.full((*values.shape[:-1], len(points)), np.nan)
        result[..., complete] = values
        return result
    if points.shape[1] > 1:
        return evaluate(checks.for_kernel(points))
    ordered, order = sort_with_order(checks.for_kernel(points[:, 0]))
    values = evaluate(ordered[:, None])
    result = np.empty_like(values)
    result[..., order] = values
    return result
