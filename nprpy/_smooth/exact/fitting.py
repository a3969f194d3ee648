"""From a user's arguments to an `ExactFit`."""

import math
from typing import Any, NamedTuple

from nprpy._base.missing import NaAction, na_omit
from nprpy._core import checks
from nprpy._core.coerce import is_frame
from nprpy._core.points import variable_names
from nprpy._core.times import units_per_day
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula import Rows, Terms, is_formula, model_frame, numeric_predictors
from nprpy._numerics.sums.bandwidth import bandwidth_matrix, candidates, extent
from nprpy._numerics.sums.shapes import Shape
from nprpy._smooth.exact.choice import choose_bandwidth
from nprpy._smooth.exact.engine import Engine
from nprpy._smooth.exact.fit import ExactFit
from nprpy._smooth.exact.groups import with_weight
from nprpy._smooth.exact.smoother import at_observations, evaluate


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


def fit_exactly(
    method: str,
    sample: Sample,
    h: Data,
    shape: Shape,
    criterion: str = "cv",
    *,
    deg: int = 0,
    H: Data | None = None,
    origin: float | None = None,
) -> ExactFit:
    """Choose the bandwidth if that is left open, and fit at every observation."""
    x, y = sample.x, sample.y
    d = x.shape[1]
    criterion = checks.option(criterion, "criterion", ("cv", "gcv"), any_case=True)
    if d > 1 and method in ("regressogram", "local_average"):
        raise ValueError(f"{method}() takes one predictor, but 'x' has {d} columns")
    matrix = None if H is None else bandwidth_matrix(H, h, d)
    if matrix is not None and d == 1:
        h = math.sqrt(matrix[0, 0])
    given = None if h is None else candidates(h)
    engine = Engine(method, x, shape.name, deg, matrix, origin, sample.weights)
    if origin is None:
        extent(with_weight(x, sample.weights))
    if deg and len(engine.groups.x) < (needed := math.comb(d + deg, d)):
        with_weights = "" if sample.weights is None else " with positive 'weights'"
        raise ValueError(
            f"'deg' is {deg}, which needs {needed} distinct values of 'x'{with_weights}, "
            f"but there are {len(engine.groups.x)}"
        )
    bandwidth, scores = None, None
    if given is not None and len(given) == 1:
        bandwidth = float(given[0])
    elif matrix is None:
        scores = choose_bandwidth(engine, y, given, criterion)
        bandwidth = scores.best
    fits = engine.fits(bandwidth)
    values, leverages = evaluate(fits, y, None)
    fit = ExactFit(
        method=method,
        h=bandwidth,
        H=matrix,
        deg=deg,
        kernel=shape.name,
        origin=origin,
        scores=scores,
        weights=sample.weights,
        fitted_values=at_observations(fits, x, y, values),
        _leverages=leverages.copy(),
        **sample.curve_fields(),
    )
    vars(fit).update(_design=x, _fits=fits)  # already at hand; a loaded fit works them out again
    return fit
