"""The x and y of a scatterplot, and the points at which an estimate is evaluated."""

from collections.abc import Mapping

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import column_names, frame_columns, is_frame, to_floats
from nprpy._core.result import Result
from nprpy._core.types import Data, Floats


def xy_pair(x: Data, y: Data, *, copy: bool = False) -> tuple[Floats, Floats]:
    """x and y as two finite vectors.

    Without `y`, `x` is a table of two columns, a dict or result with both, or the y at 1, 2, ….
    """
    if y is None and isinstance(x, Mapping | Result):
        if "x" not in x or "y" not in x:
            raise ValueError("without 'y', a dict or result in 'x' needs the entries 'x' and 'y'")
        x, y = x["x"], x["y"]
    elif y is None:
        table = to_floats(x, "x")
        if table.ndim == 2 and table.shape[1] > 1:
            x, y = table[:, 0], table[:, 1]
        else:
            y = checks.numeric_vector(table, "x")
            x = np.arange(1.0, len(y) + 1)
    x, y = checks.numeric_vector(x, "x", copy=copy), checks.numeric_vector(y, "y", copy=copy)
    checks.same_length(x=x, y=y)
    return x, y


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
