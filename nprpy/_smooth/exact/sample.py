"""From a user's arguments to an `ExactFit`."""

from typing import Any, NamedTuple

from nprpy._base.missing import NaAction, na_omit
from nprpy._core import checks
from nprpy._core.checks import variable_names
from nprpy._core.coerce import is_frame, units_per_day
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.design import numeric_predictors
from nprpy._formula.frame import Terms, model_frame
from nprpy._formula.rows import Rows
from nprpy._formula.syntax import is_formula


class Sample(NamedTuple):
    """Private copies of the observations, and what they were called."""

    x: Floats
    y: Floats
    x_names: tuple[str, ...] | None = None
    y_name: str = "y"
    terms: Terms | None = None
    rows: Rows | None = None
    time_unit: int = 0
    #: Prior weights, and the standard deviation of each y.
    weights: Floats | None = None
    sigma: Floats | None = None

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
        }


def read_sample(
    x: Data,
    y: Data,
    data: Data,
    subset: Data,
    na_action: NaAction,
    weights: Data | None = None,
    sigma: Data | None = None,
) -> Sample:
    """The observations of ``(x, y)``, ``(formula, data)`` or ``(formula, data=data)``.

    `weights` and `sigma` have a value per row, or with a formula may be text to evaluate.
    """
    if is_formula(x):
        if y is not None and (data is not None or not (is_frame(y) or isinstance(y, dict))):
            raise TypeError("after a formula comes 'data', not 'y'; pass the bandwidth as h=")
        frame = model_frame(
            x,
            data if y is None else y,
            subset=subset,
            weights=weights,
            extras=None if sigma is None else {"sigma": sigma},
            na_action=na_action,
        )
        design, response = numeric_predictors(frame), frame.outcome()
        if not design.names:
            raise ValueError(f"the formula {frame.terms.formula!r} needs a predictor")
        columns = checks.numeric_matrix(design.x, "x")
        values = checks.numeric_vector(response.numbers(), response.name)
        names, terms = (design.names, response.name), frame.terms
        errors = frame.weights, _positive(frame.extras.get("sigma"))
        return Sample(columns, values, *names, terms, frame.rows, terms.time_unit, *errors)
    if data is not None:
        raise TypeError("'data' needs a formula as the first argument")
    if y is None:
        raise TypeError("'y' is missing; give x and y, or a formula")
    columns = checks.numeric_matrix(x, "x", allow="none" if subset is None else "any", copy=True)
    values = checks.numeric_vector(y, "y", allow="none" if subset is None else "any", copy=True)
    n = checks.same_length(x=columns, y=values)
    kept = None if subset is None else checks.row_positions(subset, n)
    if kept is not None:
        columns = checks.require_finite(columns[kept], "x")
        values = checks.require_finite(values[kept], "y")
    if not columns.size:
        raise ValueError("'x' has no observations")
    y_name = (variable_names(y) or ("y",))[0]
    if weights is not None:
        weights = checks.prior_weights(_per_row(weights, "weights", n, kept), len(values))
    if sigma is not None:
        sigma = _positive(_per_row(sigma, "sigma", n, kept))
    return Sample(
        columns, values, variable_names(x), y_name, None, None, units_per_day(x), weights, sigma
    )


def _per_row(given: Data, name: str, n: int, kept: Ints | None) -> Floats:
    """A copy of the `kept` ones of `n` numbers."""
    if isinstance(given, str):
        raise TypeError(f"{name!r} can be text only with a formula; pass the numbers")
    values = checks.numeric_vector(given, name, allow="any", copy=True)
    if len(values) != n:
        raise ValueError(f"{name!r} has length {len(values)}, but there are {n} observations")
    return checks.require_finite(values if kept is None else values[kept], name)


def _positive(sigma: Floats | None) -> Floats | None:
    if sigma is not None and checks.require_finite(sigma, "sigma").min() <= 0:
        raise ValueError(f"'sigma' must be positive, but holds {sigma.min():g}")
    return sigma


def one_predictor(x: Data, y: Data, data: Data, caller: str) -> Sample:
    """The observations of ``(x, y)`` or a formula, which must have a single predictor."""
    sample = read_sample(x, y, data, None, na_omit)
    if (d := sample.x.shape[1]) > 1:
        raise ValueError(f"{caller}() takes one predictor, but there are {d}")
    return sample
