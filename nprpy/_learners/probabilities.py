"""`class_probabilities`: one form for every classifier's probabilities.

A classifier's `_class_probabilities(newdata)` gives a column per level with the levels, or as text
the reason why this fit has none. A binomial fit gives a vector, for the second level.
"""

from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._random.state import private_stream


@r_call()
def class_probabilities(fit: Result, newdata: Data | None = None) -> pd.DataFrame:
    """The probability of each class, in the same form for every classifier.

    Parameters
    ----------
    fit : result
        From `lda`, `qda`, `tree`, `nnet`, `bagging`, `adaboost`, `density_classifier`,
        `regression_classifier` or ``svm(probability=True)``; a binomial `glm`, `gam` or `locfit`;
        or `fit_curve` of a two-valued response.
    newdata : DataFrame or array_like, optional
        What the fit's `predict` takes; by default the training rows.

    Returns
    -------
    DataFrame
        A column for each level of the response, in level order, and a row for each new row, with
        the index of `newdata` if it has one. An ensemble gives its shares of the vote.

    Examples
    --------
    >>> from nprpy import class_probabilities, data, glm
    >>> fit = glm("type ~ glu", "binomial", data("Pima.tr"))
    >>> class_probabilities(fit, {"glu": [90, 180]}).round(2)
         No   Yes
    0  0.89  0.11
    1  0.21  0.79
    """
    found = shares_and_levels(fit, newdata)
    if isinstance(found, str):
        raise TypeError(f"this {type(fit).__name__} has no class probabilities: {found}")
    shares, levels = found
    return pd.DataFrame(shares, index_of(newdata, len(shares)), list(levels), copy=True)


def index_of(rows: Data | None, n: int) -> Any:
    """The index of `n` rows in pandas, by which it lines up what is assigned to them; or None."""
    return rows.index if isinstance(rows, pd.DataFrame | pd.Series) and len(rows) == n else None


def shares_and_levels(fit: Any, newdata: Data | None) -> tuple[Floats, Any] | str:
    """A column of probabilities per level, and the levels; or why there are none."""
    if not hasattr(type(fit), "_class_probabilities"):
        return "it is no classifier that estimates them, and no binomial fit"
    with private_stream(0):  # the classes, which are not wanted here, draw lots for ties
        found: tuple[Floats, Any] | str = fit._class_probabilities(newdata)
    if isinstance(found, str) or found[0].ndim == 2:
        return found
    second = found[0].clip(0, 1)
    return np.column_stack([1 - second, second]), found[1]


def response_values(fit: Any, newdata: Data | None) -> Any:
    """A regression's estimate for each row, on the scale of its response; by default at its data.

    A fit whose own defaults are on another scale has `_response_values` and `_response_residuals`.
    """
    if newdata is None and hasattr(fit, "_fitted"):
        return fit._fitted()
    return getattr(fit, "_response_values", fit._predict)(newdata)
