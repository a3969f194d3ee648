"""Training a model on some rows and measuring its error on others, for `tune`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._base.missing import incomplete_rows, na_omit, na_pass
from nprpy._core.coerce import is_frame, to_column
from nprpy._core.types import Column, Data, Ints
from nprpy._formula import is_formula, model_frame
from nprpy._formula.resampling import codes_among, require_cases, take_cases
from nprpy._formula.variable import to_classes


class Sample(NamedTuple):
    """Rows to train or validate on: a formula and its data, or predictors and responses."""

    formula: str | None
    #: The data of the formula, or the predictors.
    x: Data
    y: Column
    complete: np.ndarray[Any, np.dtype[np.bool_]]

    def train(
        self, method: Callable[..., Any], rows: Ints | None, options: Mapping[str, Any]
    ) -> Any:
        """The model for some rows, or for all."""
        if self.formula is not None:
            subset = {} if rows is None else {"subset": rows}
            return method(self.formula, data=self.x, **subset, **options)
        if rows is None:
            return method(self.x, self.y, **options)
        return method(take_cases(self.x, rows), self.y[rows], **options)

    def without(self, rows: Ints) -> tuple[Data, Column]:
        """The predictors and responses of the complete rows that are not among `rows`."""
        wanted = self.complete.copy()
        wanted[rows] = False
        if not wanted.any():
            raise ValueError("no complete row is left to validate on; change 'tunecontrol'")
        positions = np.flatnonzero(wanted)
        return take_cases(self.x, positions), self.y[positions]


def read_sample(x: Data, y: Data, data: Data, names: tuple[str, str]) -> Sample:
    """A sample from ``(formula, data)`` or ``(x, y)``, whose arguments have the given `names`."""
    if is_formula(x):
        data = y if data is None else data
        if data is None:
            raise ValueError("a formula needs 'data' here, because its rows are resampled")
        frame = model_frame(x, data, na_action=na_pass, allow_offset=True)
        response, complete = frame.outcome(), np.ones(frame.n, dtype=bool)
        omitted = model_frame(x, data, na_action=na_omit, allow_offset=True).rows.omitted
        complete[[] if omitted is None else omitted] = False
        return Sample(x, data, response.values, complete)
    if y is None:
        raise ValueError(f"{names[1]!r} is missing: errors cannot be measured without a response")
    if x is None or np.isscalar(x) or np.isscalar(y):
        raise TypeError(f"{names[0]!r} and {names[1]!r} must each have a row per observation")
    x, y = (
        x if is_frame(x) or hasattr(x, "dimnames") else to_column(x, names[0]),
        to_column(y, names[1]),
    )
    require_cases(x, y, names)
    y = to_classes(y, names[1]) if y.dtype == object else y
    return Sample(None, x, y, ~(incomplete_rows(x) | incomplete_rows(y)))


def usual_error(truth: Column, prediction: Data) -> float:
    """The error rate of predicted classes, or the mean squared error of predicted numbers."""
    predicted = to_column(getattr(prediction, "class_", prediction), "the prediction")
    if predicted.shape not in ((len(truth),), (len(truth), 1)):
        raise ValueError(
            f"the prediction for {len(truth)} rows has shape {predicted.shape}; pass a "
            "'predict_func' that gives one value per row, or an 'error_fun'"
        )
    if isinstance(predicted, np.ndarray) and predicted.dtype.kind in "fiu":
        if isinstance(truth, pd.Categorical):
            raise TypeError(
                "the response is a factor, but 'predict_func' gives numbers, not classes"
            )
        return float(np.mean((predicted.ravel() - truth) ** 2))
    classes = to_factor(truth, "the response")
    return 1 - np.count_nonzero(codes_among(classes, predicted) == classes.codes) / len(classes)
