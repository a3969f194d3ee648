"""From a regression's arguments, a formula or x and y, to clean arrays."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.missing import NaAction, na_omit, na_rule
from nprpy._core import checks
from nprpy._core.checks import variable_names
from nprpy._core.coerce import is_frame, units_per_day
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.design import numeric_predictors
from nprpy._formula.frame import Terms, model_frame
from nprpy._formula.rows import Rows
from nprpy._formula.update import Arguments
from nprpy._formula.variable import Variable, to_variable


class Sample(NamedTuple):
    """Private copies of the observations, and what they were called."""

    x: Floats
    y: Floats
    x_names: tuple[str, ...] | None = None
    y_name: str = "y"
    terms: Terms | None = None
    rows: Rows | None = None
    time_unit: int = 0
    #: Prior weights, and the standard deviation of each y, which the caller must check.
    weights: Floats | None = None
    sigma: Floats | None = None
    #: What 0 and 1 in `y` stand for, if the response was a factor or logical.
    levels: tuple[Any, Any] | None = None
    #: What came with a formula, but for defaults.
    arguments: Arguments | None = None

    def curve_fields(self) -> dict[str, Any]:
        """The fields that every `CurveFit` has."""
        return {
            "x": self.x[:, 0] if self.x.shape[1] == 1 else self.x,
            "y": self.y,
            "_x_names": self.x_names,
            "_y_name": self.y_name,
            "_terms": self.terms,
            "_rows": self.rows,
            "_time_unit": self.time_unit,
            "_arguments": self.arguments,
        }


def read_sample(
    x: Data,
    y: Data | None,
    data: Data | None,
    subset: Data | None,
    na_action: NaAction,
    weights: Data | None = None,
    sigma: Data | None = None,
    *,
    sigma_name: str = "sigma",
    two_classes: bool = False,
) -> Sample:
    """The observations of ``(x, y)``, ``(formula, data)`` or ``(formula, data=data)``.

    `weights` and `sigma` have a value per row, or with a formula may be text to evaluate. Messages
    call the latter `sigma_name`. With `two_classes`, the response may be a factor with two levels.
    """
    if isinstance(x, str):
        if y is not None and (data is not None or not (is_frame(y) or isinstance(y, dict))):
            hint = "; pass the bandwidth as h=" if isinstance(y, int | float) else ""
            raise TypeError(f"after a formula comes 'data', not 'y'{hint}")
        given = {"data": data if y is None else y, "subset": subset, "weights": weights}
        frame = model_frame(
            x,
            given["data"],
            subset=subset,
            weights=weights,
            extras=None if sigma is None else {sigma_name: sigma},
            na_action=na_action,
        )
        design, response = numeric_predictors(frame), frame.outcome()
        if not design.names:
            raise ValueError(f"the formula {frame.terms.formula!r} needs a predictor")
        columns = checks.numeric_matrix(design.x, "x")
        numbers, levels = _coded(response) if two_classes else (response.numbers(), None)
        rule = na_rule(na_action)
        given |= {sigma_name: sigma, "na_action": None if rule == "omit" else f"na_{rule}"}
        return Sample(
            x=columns,
            y=checks.numeric_vector(numbers, response.name),
            x_names=design.names,
            y_name=response.name,
            terms=frame.terms,
            rows=frame.rows,
            time_unit=frame.terms.time_unit,
            weights=frame.weights,
            sigma=frame.extras.get(sigma_name),
            levels=levels,
            arguments=Arguments(
                {name: value for name, value in given.items() if value is not None}
            ),
        )
    if data is not None:
        raise TypeError("'data' needs a formula as the first argument")
    if y is None:
        raise TypeError("'y' is missing; give x and y, or a formula")
    allow: checks.Allow = "none" if subset is None else "any"
    columns = checks.numeric_matrix(x, "x", allow=allow, copy=True)
    y_name, levels = (variable_names(y) or ("y",))[0], None
    if two_classes:
        y, levels = _coded(to_variable(y, y_name))
    values = checks.numeric_vector(y, "y", allow=allow, copy=True)
    n = checks.same_length(x=columns, y=values)
    kept = None if subset is None else checks.row_positions(subset, n)
    if kept is not None:
        columns = checks.require_finite(columns[kept], "x")
        values = checks.require_finite(values[kept], "y")
    if not columns.size:
        raise ValueError("'x' has no observations")
    prior = _per_row(weights, "weights", n, kept)
    return Sample(
        x=columns,
        y=values,
        x_names=variable_names(x),
        y_name=y_name,
        time_unit=units_per_day(x),
        weights=None if prior is None else checks.prior_weights(prior, len(values)),
        sigma=_per_row(sigma, sigma_name, n, kept),
        levels=levels,
    )


def _coded(response: Variable) -> tuple[Floats, tuple[Any, Any] | None]:
    """The response as numbers; two classes as 0 and 1, with what those stand for."""
    if isinstance(response.values, pd.Categorical):
        factor = response.values.remove_unused_categories()
        if len(factor.categories) == 2:
            first, second = factor.categories.tolist()
            return np.where(factor.codes < 0, np.nan, factor.codes), (first, second)
        if len(factor.categories) <= 5:
            raise TypeError(
                f"{response.name!r} must be numeric or have two values, but has "
                f"{factor.categories.tolist()}"
            )
    return response.numbers(), (False, True) if response.kind == "logical" else None


def _per_row(given: Data | None, name: str, n: int, kept: Ints | None) -> Floats | None:
    """A copy of the `kept` ones of `n` numbers, if any were given."""
    if given is None:
        return None
    if isinstance(given, str):
        raise TypeError(f"{name!r} can be text only with a formula; pass the numbers")
    values = checks.numeric_vector(given, name, allow="any", copy=True)
    if len(values) != n:
        raise ValueError(f"{name!r} has length {len(values)}, but there are {n} observations")
    return checks.require_finite(values if kept is None else values[kept], name)


def one_predictor(x: Data, y: Data | None, data: Data | None, caller: str) -> Sample:
    """The observations of ``(x, y)`` or a formula, which must have a single predictor."""
    sample = read_sample(x, y, data, None, na_omit)
    if (d := sample.x.shape[1]) > 1:
        raise ValueError(f"{caller}() takes one predictor, but there are {d}")
    return sample
