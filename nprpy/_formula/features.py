"""One matrix of predictors, for models that take either a formula or ``(x, y)``."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._base.missing import NaAction, na_fail, na_pass, na_rule
from nprpy._core.checks import for_kernel, numeric_matrix, row_positions, same_length
from nprpy._core.coerce import column_names, require_same_times, to_floats, units_per_day
from nprpy._core.messages import warn
from nprpy._core.result import Record
from nprpy._core.types import Data, Floats
from nprpy._formula.design import Design, design_matrix
from nprpy._formula.frame import ModelFrame, Terms, model_frame
from nprpy._formula.scope import Table
from nprpy._formula.update import Arguments
from nprpy._formula.variable import (
    Rows,
    Variable,
    reject_misread_numbers,
    take_rows,
    to_variable,
    usable_rows,
)

T = TypeVar("T")


class Features(Record):
    """How a fit got its columns, and so how it gets those of new data."""

    names: tuple[str, ...] | None
    width: int
    #: None if the fit was given a matrix.
    terms: Terms | None
    #: Whether even the first factor is coded by contrasts, as beside an intercept.
    contrasts: bool
    #: The rest of the call, for `update`.
    arguments: Arguments | None
    #: `units_per_day` of the matrix that the fit was given.
    time_unit: int

    def refit(self, fit: Callable[..., T], formula: str | None, changes: dict[str, Any]) -> T:
        """Call `fit` again, with a change to the formula or to other arguments."""
        if self.arguments is None:
            raise TypeError("this fit was stored without the arguments that update() needs")
        return self.arguments.refit(fit, self.terms, formula, changes)

    def at(
        self, newdata: Data, *, na_action: NaAction = na_pass, vector_is_row: bool = False
    ) -> tuple[Floats, Rows]:
        """The C-contiguous matrix for `newdata`, which may be the caller's own, and its rows."""
        if self.terms is not None:
            frame = self.terms.new_frame(newdata, na_action=na_action, private=False)
            return for_kernel(_design(frame, self.contrasts).x), frame.rows
        require_same_times(self.time_unit, newdata, "newdata")
        x = matching_columns(
            newdata, "newdata", self.names, self.width, vector_is_row=vector_is_row
        )
        rows = usable_rows([Variable("newdata", x, "numeric")], len(x), None, na_action, 1)
        return (x if rows.kept is None else x[rows.kept]), rows


class TrainingData(NamedTuple):
    """What a model is fitted to."""

    #: A private, finite, C-contiguous matrix with at least one row and one column.
    x: Floats
    response: Variable | None
    features: Features
    rows: Rows
    #: For each column, the position of its term; without a formula, its own.
    assign: tuple[int, ...]
    #: Whether the response was given as integers, which its classes then stay.
    integers: bool

    def classes(self) -> pd.Categorical:
        """The response, which there must be, as a factor."""
        name, values, kind, *_ = cast(Variable, self.response)
        if isinstance(values, pd.Categorical):
            return values
        original = bool if kind == "logical" else np.int64 if self.integers else np.float64
        return to_factor(values.astype(original), name)


def classifies_factors(function: T) -> T:
    """Mark a model that classifies a factor but regresses on numbers.

    `cv_error` and the ensembles pass such a learner its classes as a factor.
    """
    vars(function)["classifies_factors"] = True
    return function


def training_data(
    x: Data,
    y: Data | None,
    data: Data | None,
    y_name: str,
    *,
    subset: Data | None,
    na_action: NaAction,
    contrasts: bool,
    options: Mapping[str, Any],
) -> TrainingData:
    """Read the leading arguments ``(formula, data)`` or ``(x, y)``. No intercept is included.

    `options` are the model's other arguments, which `update` passes again.
    """
    rule = na_rule(na_action)
    again = {key: _plain_option(value) for key, value in options.items()}
    again |= {"subset": subset, "na_action": f"na_{rule}"}
    if isinstance(x, str):
        if y is not None and data is not None:
            raise TypeError(f"{y_name!r} cannot be given with a formula, which names the response")
        source = y if data is None else data
        frame = model_frame(x, source, subset=subset, na_action=na_action)
        design = _design(frame, contrasts)
        again["data"] = source
        matrix, response, rows = for_kernel(design.x), frame.response, frame.rows
        names: tuple[str, ...] | None = design.names
        terms, assign = frame.terms, tuple(number - 1 for number in design.assign)
        variables = [*frame.predictors, *([response] if response else [])]
        y = None
        if source is not None and response is not None and response.kind == "numeric":
            y = Table(source, "data").lookup(response.name)
    else:
        if data is not None:
            raise TypeError("'data' needs a formula, but 'x' is not one")
        names, terms = column_names(x), None
        again |= {"x": x, y_name: y}
        variables = [Variable("x", numeric_matrix(x, "x", allow="any"), "numeric")]
        if y is not None:
            variables.append(to_variable(y, y_name))
        n = same_length(**{variable.name: variable.values for variable in variables})
        picked = None if subset is None else row_positions(subset, n)
        rows = usable_rows(variables, n, picked, na_action, len(variables))
        if rows.n == 0:
            cause = "'x' has none" if n == 0 else "each is incomplete or left out by 'subset'"
            raise ValueError(f"there are no rows to fit: {cause}")
        variables = [take_rows(variable, rows.kept, True) for variable in variables]
        matrix, assign = variables[0].numbers(), tuple(range(variables[0].values.shape[1]))
        response = None if y is None else variables[1]
        if response and response.kind == "text" and isinstance(response.values, pd.Categorical):
            reject_misread_numbers(response.values, y_name)
    if rule == "pass":  # these models cannot use an incomplete row
        usable_rows(variables, rows.n, None, na_fail, 0)
    if matrix.shape[1] == 0:
        raise ValueError("there are no predictors: 'x' has no columns, or the formula no terms")
    if response is not None and response.values.ndim > 1:
        raise ValueError(
            f"{response.name!r} must be a vector, but has shape {response.values.shape}"
        )
    features = Features(
        names=names,
        width=matrix.shape[1],
        terms=terms,
        contrasts=contrasts,
        arguments=Arguments(again),
        time_unit=0 if terms else units_per_day(x),
    )
    dtype = (
        np.asarray(y).dtype if isinstance(y, list | tuple | range) else getattr(y, "dtype", None)
    )
    integers = getattr(dtype, "kind", None) in ("i", "u")
    return TrainingData(matrix, response, features, rows, assign, integers)


def matching_columns(
    value: Any, name: str, names: tuple[str, ...] | None, width: int, *, vector_is_row: bool
) -> Floats:
    """`value` as a matrix of the training columns: by name if it has just those, else by place."""
    given = column_names(value)
    order = None
    if names is not None and given is not None and given != names:
        absent, extra = [c for c in names if c not in given], [c for c in given if c not in names]
        if len(given) < width and absent:
            raise ValueError(f"{name!r} has no column {absent[0]!r}")
        if len(given) > width and extra and not absent:
            raise ValueError(f"{name!r} has the column {extra[0]!r}, which the training data lack")
        if not absent and len(set(names)) == len(given):
            order = [given.index(column) for column in names]
        elif len(given) == width:
            warn(f"the column names of {name!r} are not the training data's; matching by position")
    array = to_floats(value, name)
    if array.ndim < 2 and vector_is_row:
        array = array.reshape(1, -1)
    matrix = numeric_matrix(array if order is None else array[:, order], name, allow="any")
    if matrix.shape[1] != width:
        vector = f"; a vector counts as one {'row' if vector_is_row else 'column'}"
        hint = vector if np.ndim(np.asarray(value)) == 1 else ""
        raise ValueError(
            f"{name!r} has {matrix.shape[1]} columns, but the training data have {width}{hint}"
        )
    return matrix


def _plain_option(value: Any) -> Any:
    """A private copy that pickles without pandas."""
    if value is None or isinstance(value, str | int | float):
        return value
    return dict(value) if isinstance(value, Mapping) else np.array(value)


def _design(frame: ModelFrame, contrasts: bool) -> Design:
    intercept = contrasts and frame.terms.intercept
    x, names, assign = design_matrix(frame, intercept=intercept)
    return Design(x[:, intercept:], names[intercept:], assign[intercept:])
