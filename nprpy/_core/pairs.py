"""The x and y of a scatterplot, from the forms that R's ``xy.coords`` accepts."""

from collections.abc import Mapping

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_floats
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
