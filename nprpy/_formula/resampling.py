"""What methods that refit a model to some of its rows have in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._core import checks
from nprpy._core.coerce import frame_columns, to_column
from nprpy._core.printing import label
from nprpy._core.types import Column, Data, Ints


def require_cases(table: Data, response: Column, names: tuple[str, str]) -> None:
    """Raise what a fit to all the rows would, but one to some of them might not."""
    checks.same_length(**{names[0]: table, names[1]: response})
    if isinstance(table, np.ndarray) and table.dtype == object:
        checks.numeric_matrix(table, names[0])


def take_cases(table: Data, rows: Ints) -> Data:
    """Some rows of a frame, a dict of columns, a matrix or a vector."""
    if isinstance(table, pd.DataFrame | np.ndarray):
        return table.take(rows, axis=0)
    if isinstance(table, Mapping):
        return {key: to_column(column, str(key))[rows] for key, column in frame_columns(table)}
    return table[rows]


def codes_among(classes: pd.Categorical, values: Data) -> Ints:
    """The code of each value among the levels of `classes`; -1 if it is missing, -2 if unknown."""
    factor = to_factor(values, "the prediction")
    if factor.dtype is classes.dtype:
        return factor.codes.astype(np.int64)

    def key(level: Any) -> str:
        return label(int(level) if isinstance(level, bool) else level)  # formulas hold 0 and 1

    known = {key(level): code for code, level in enumerate(classes.categories.tolist())}
    recoded = [known.get(key(level), -2) for level in factor.categories.tolist()]
    return np.array([*recoded, -1], np.int64).take(factor.codes)
