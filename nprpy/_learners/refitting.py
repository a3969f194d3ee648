"""Fitting any learner to some rows, and reading what it predicts for others."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._base.frames import as_data_frame
from nprpy._base.missing import incomplete_rows, na_omit, na_pass
from nprpy._classify.nnet.api import Nnet
from nprpy._core import checks
from nprpy._core.coerce import column_names, is_frame, to_column
from nprpy._core.result import Result
from nprpy._core.types import Bools, Column, Data, Floats, Ints
from nprpy._formula.frame import ModelFrame, model_frame
from nprpy._formula.rows import codes_among, require_cases, take_cases
from nprpy._formula.syntax import is_formula
from nprpy._formula.variable import to_classes
from nprpy._learners.plug_in import regression_classifier, regression_values
from nprpy._tree.api import Tree

#: These would fit a regression to classes that are coded by numbers.
_WANT_A_FACTOR = ("adaboost", "bagging", "nnet", "svm", "tree")


class Cases(NamedTuple):
    """Complete rows that can be resampled: a formula and its data, or predictors and responses."""

    formula: str | None
    #: A frame, or an array with a row per case.
    table: Any
    y: Column
    #: Which of the given rows are complete, unless all are.
    complete: Bools | None = None

    def rows(self, positions: Ints) -> "Cases":
        return Cases(self.formula, take_cases(self.table, positions), self.y.take(positions))

    def positions_of(self, subset: Data, name: str) -> Ints:
        """The cases that a mask or positions pick among the given rows."""
        if self.complete is None:
            return checks.row_positions(subset, len(self.y), name)
        rows = checks.row_positions(subset, len(self.complete), name)
        return np.asarray(self.complete.cumsum()[rows[self.complete[rows]]] - 1)

    def classes(self) -> pd.Categorical:
        """The response as a factor. Fractions are taken for a regression's, and raise."""
        return response_classes(self.y)


def response_classes(y: Column) -> pd.Categorical:
    """A response as a factor, with whole numbers as integers."""
    if isinstance(y, np.ndarray) and y.dtype.kind == "f":
        if (fractions := y[y != np.floor(y)]).size:
            raise ValueError(
                f"the response must be classes, but holds {fractions[0]:g}; if that is one, "
                "use factor()"
            )
        y = y.astype(np.int64) if np.abs(y).max(initial=0) < 2**53 else y
    return to_classes(y, "y")


def response_of(frame: ModelFrame) -> Column:
    """A formula's response, with a logical one as booleans."""
    name, values, kind, *_ = frame.outcome()
    if values.ndim > 1:
        raise ValueError(f"the response {name!r} must be a vector, but has shape {values.shape}")
    return np.asarray(values, bool) if kind == "logical" else values


def read_cases(x: Data, y: Data) -> Cases:
    """The cases of ``(x, y)`` or ``(formula, data)``. A formula's incomplete rows are dropped."""
    if not is_formula(x):
        named = is_frame(x) or column_names(x) is not None
        table, response = as_data_frame(x) if named else to_column(x, "x"), to_column(y, "y")
        if response.ndim != 1 or table.ndim == 0:
            raise ValueError("'x' must have a row for each class in 'y', which must be a vector")
        require_cases(table, response, ("x", "y"))
        if (gaps := pd.isna(response)).any():
            raise ValueError(f"'y' has missing values, the first at [{gaps.argmax()}]")
        return Cases(None, table, response)
    if y is None:
        raise ValueError("a formula needs its data here, because their rows are resampled")
    frame, table = model_frame(x, y, allow_inf=True), as_data_frame(y)
    try:
        frame.terms.new_frame(table, response=True, allow_inf=True)
    except (TypeError, ValueError):
        raise ValueError(
            f"every variable of {x!r} must be a column of the data, whose rows are resampled"
        ) from None
    if (kept := frame.rows.kept) is None:
        return Cases(x, table, response_of(frame))
    return Cases(x, table.take(kept), response_of(frame), np.isin(np.arange(len(table)), kept))


class Learner:
    """A function that fits a model, called in whichever way its signature asks for."""

    def __init__(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
        if not callable(function):
            raise TypeError(f"'learner' must be a function such as lda, not {function!r}")
        self.function, self.arguments = function, arguments
        self.parameters = list(inspect.signature(function).parameters)
        original = getattr(function, "func", function)  # see through functools.partial
        self.name: str = getattr(original, "__name__", type(original).__name__)
        self.wants_factor = hasattr(original, "r_call") and self.name in _WANT_A_FACTOR

    def fit(self, cases: Cases, **more: Any) -> Any:
        """The model for these cases."""
        formula, table, y, _ = cases
        if formula is None:
            y = cases.classes() if self.wants_factor else y
            if self.parameters[:1] != ["formula"]:
                return self.function(table, y, **self.arguments, **more)
            formula, table = "`.y` ~ .", _as_frame(table).assign(**{".y": y})
        if "data" in self.parameters:
            return self.function(formula, data=table, **self.arguments, **more)
        return self.function(formula, table, **self.arguments, **more)

    def classify(self, training: Cases, held: Cases, classes: pd.Categorical) -> Ints:
        """The codes among `classes` that a model for the `training` cases gives the `held` ones."""
        if self.parameters[:3] == ["train", "test", "cl"]:
            if training.formula is not None:
                raise TypeError(f"{self.name} takes no formula; pass the predictors and classes")
            voted = self.function(training.table, held.table, training.y, **self.arguments)
            return codes_among(classes, voted)
        needs_frame = held.formula is None and self.parameters[:1] == ["formula"]
        table = _as_frame(held.table) if needs_frame else held.table
        return predicted_codes(self.fit(training), table, classes, len(held.y))


def _as_frame(table: Any) -> pd.DataFrame:
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).add_prefix("x")


def _prediction(fit: Any, newdata: Data) -> Data:
    if isinstance(fit, Tree) and fit._nodes.classes is not None:
        return fit._predict(newdata, "class")
    if isinstance(fit, Nnet) and fit.lev is not None:
        return fit._predict(newdata, "class")
    method = getattr(fit, "_predict" if isinstance(fit, Result) else "predict", fit)
    if not callable(method):
        raise TypeError(f"'learner' must return a fit that predicts, not a {type(fit).__name__}")
    result = method(newdata)
    return result["class" if "class" in result else "y"] if isinstance(result, Result) else result


def _one_per_row(values: Column, n: int) -> Column:
    if values.shape not in ((n,), (n, 1)):
        raise ValueError(f"the fit of 'learner' predicts shape {values.shape} for {n} rows")
    return values.ravel() if isinstance(values, np.ndarray) else values


def predicted_codes(fit: Any, newdata: Data, classes: pd.Categorical, n: int) -> Ints:
    """The codes of a fit's classes for `n` rows, -1 for none. A regression is cut at ½."""
    values = _one_per_row(to_column(_prediction(fit, newdata), "the prediction"), n)
    if values.dtype.kind == "f" and hasattr(fit, "_residuals"):
        values = np.asarray(regression_classifier(fit)._predict(newdata))
    codes = codes_among(classes, values)
    if np.count_nonzero(codes < -1):
        raise ValueError(
            f"the fit of 'learner' predicts {values[codes.argmin()]}, which is no class"
        )
    return codes


def predicted_values(fit: Any, newdata: Data, n: int) -> Floats:
    """A regression's predictions for `n` rows."""
    values = _one_per_row(to_column(_prediction(fit, newdata), "the prediction"), n)
    if not isinstance(values, np.ndarray) or values.dtype == object:
        raise TypeError("'learner' predicts classes, so make the response a factor")
    return regression_values(fit, newdata) if hasattr(fit, "family") else values.astype(np.float64)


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
