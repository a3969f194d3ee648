"""Fitting any learner to some rows, and reading what it predicts for others."""

import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes, to_factor
from nprpy._base.frames import as_data_frame
from nprpy._classify.classes import over_all_levels
from nprpy._classify.groups import Discriminant
from nprpy._classify.knn import knn, vote_shares
from nprpy._core import checks
from nprpy._core.coerce import column_names, frame_columns, is_frame, to_column
from nprpy._core.messages import progress
from nprpy._core.printing import label
from nprpy._core.result import Result
from nprpy._core.types import Array, Bools, Column, Data, Floats, Ints
from nprpy._formula.frame import ModelFrame, model_frame
from nprpy._formula.variable import to_classes
from nprpy._learners.plug_in import regression_classifier
from nprpy._learners.probabilities import shares_and_levels

T = TypeVar("T")


class Cases(NamedTuple):
    """Rows that can be resampled: a formula and its data, or predictors and responses."""

    formula: str | None
    #: A frame, a dict of columns, or an array with a row per case.
    table: Any
    y: Column
    #: Which of the rows that the user gave are complete; None if all are taken to be.
    complete: Bools | None = None

    def rows(self, positions: Ints) -> "Cases":
        return Cases(self.formula, _take_rows(self.table, positions), self.y.take(positions))

    def positions_of(self, subset: Data, name: str) -> Ints:
        """The complete cases that a mask or positions pick among the user's rows."""
        if self.complete is None:
            return checks.row_positions(subset, len(self.y), name)
        rows = checks.row_positions(subset, len(self.complete), name)
        return np.asarray(self.complete.cumsum()[rows[self.complete[rows]]] - 1)

    def pad(self, values: Array, gap: float) -> Array:
        """An entry for each of the user's rows, with `gap` for the incomplete ones."""
        if self.complete is None:
            return values
        padded = np.full((len(self.complete), *values.shape[1:]), gap, values.dtype)
        padded[self.complete] = values
        return padded

    def classes(self) -> pd.Categorical:
        """The response as a factor. Fractions mean a regression, and raise."""
        return response_classes(self.y)


def over_splits(
    refits: Sequence[Callable[[Ints, Cases], T]],
    cases: Cases,
    split: Callable[[int], tuple[Ints, Ints]],
    count: int,
    unit: str,
) -> list[list[T]]:
    """``refit(training rows, held-out cases)`` for each refit on each of `count` splits.

    ``split(j)`` gives the training and the held-out rows. The splits vary fastest, as in R, which
    matters to a method that draws random numbers.
    """
    results: list[list[T]] = [[] for _ in refits]
    for i, j in progress(list(itertools.product(range(len(refits)), range(count))), unit):
        training, held = split(j)
        results[i].append(refits[i](training, cases.rows(held)))
    return results


def _take_rows(table: Any, rows: Ints) -> Any:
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


def require_cases(table: Any, response: Column, names: tuple[str, str]) -> None:
    """Raise what a fit to all the rows would, but one to some of them might not."""
    checks.same_length(**{names[0]: table, names[1]: response})
    if isinstance(table, np.ndarray) and table.dtype == object:
        checks.numeric_matrix(table, names[0])


def read_cases(x: Data, y: Data | None) -> Cases:
    """The cases of ``(x, y)`` or ``(formula, data)``. A formula's incomplete rows are dropped."""
    if not isinstance(x, str):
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
        self.wants_factor = hasattr(original, "classifies_factors")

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

    def classify(
        self, training: Cases, held: Cases, classes: pd.Categorical
    ) -> tuple[Ints, Floats | None]:
        """What a model for the `training` cases gives the `held` ones.

        That is their codes among `classes`, and each level's probability if the model has any.
        """
        found: tuple[Floats, Any] | str = ""
        if self.parameters[:3] == ["train", "test", "cl"]:
            if training.formula is not None:
                raise TypeError(f"{self.name} takes no formula; pass the predictors and classes")
            rows = training.table, held.table, training.y
            codes = codes_among(classes, self.function(*rows, **self.arguments))
            if self.function is knn:
                voting = {k: v for k, v in self.arguments.items() if k in ("k", "use_all")}
                found = vote_shares(*rows, **voting)
        else:
            needs_frame = held.formula is None and self.parameters[:1] == ["formula"]
            table = _as_frame(held.table) if needs_frame else held.table
            fit = self.fit(training)
            if isinstance(fit, Discriminant) and fit._grouping.dtype is classes.dtype:
                both = fit._predict(table)  # once, for the classes and their probabilities
                shares = over_all_levels(both.posterior.values, fit._present, classes)
                return codes_among(classes, both.class_), shares
            codes = predicted_codes(fit, table, classes, len(held.y))
            found = shares_and_levels(fit, table)
        if isinstance(found, str):
            return codes, None
        shares, levels = found
        if list(levels) == classes.categories.tolist():
            return codes, shares
        present = codes_among(classes, from_codes(np.arange(len(levels)), list(levels)))
        return codes, over_all_levels(shares, present, classes) if present.min() >= 0 else None


def _as_frame(table: Any) -> pd.DataFrame:
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).add_prefix("x")


def _prediction(fit: Any, newdata: Data) -> Any:
    """A fit's classes if it has any, and otherwise its estimate on the scale of the response."""
    if hasattr(type(fit), "_predicted_classes"):
        classes = fit._predicted_classes(newdata)
        if classes is not None:
            return classes
    if hasattr(type(fit), "_response_values"):
        return fit._response_values(newdata)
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
    return values.astype(np.float64)
