"""The criteria for the smoothing parameter, and the search that minimises them."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.brent import Minimum, minimise
from nprpy._core.messages import suggestion
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats
from nprpy._spline.kernels import (
    change_in_squares,
    deleted_squares,
    df_and_squares,
    residual_squares,
)
from nprpy._spline.penalised import WeightedSpline

#: A score, from the two numbers that `Response.measure` gives.
Criterion = Callable[[float, float], float]
#: The score of each spar.
_Score = Callable[[float], float]

# With evenly spread x and the default knots, R's search ends below this df when a line fits best.
_NEARLY_LINEAR_DF = 2.25
_LINEAR_DF = 2.001
_NEAR_THE_END = 0.01
_UPWARD_STEP = 0.2
_MANY_KNOTS = 2000
# Six golden steps towards the end come this close to it.
_FIRST_STEPS, _REACH_OF_FIRST_STEPS = 6, 0.11
# With more points, a pass over them costs more than the Python around a step.
_FEW_POINTS = 3000


class Control(NamedTuple):
    """R's ``control.spar``. `high` is None unless the user has set it."""

    low: float = -1.5
    high: float | None = None
    tol: float = 1e-4
    eps: float = 2e-8
    maxit: int = 500

    @property
    def upper(self) -> float:
        return 1.5 if self.high is None else self.high


DEFAULT_CONTROL = Control()


def read_control(given: Mapping[str, float] | None) -> Control:
    """Check the entries of ``control_spar``."""
    if given is None:
        return DEFAULT_CONTROL
    if not isinstance(given, Mapping):
        raise TypeError(f"'control_spar' must be a dict, not a {type(given).__name__}")
    for key in given:
        if key not in (*Control._fields, "trace"):
            hint = suggestion(str(key), Control._fields)
            raise ValueError(f"'control_spar' has no entry {key!r}.{hint}")
    if given.get("trace"):
        raise NotImplementedError("smooth_spline(): control_spar's 'trace' is not implemented")
    entries = DEFAULT_CONTROL._asdict() | dict(given)
    control = Control(
        checks.number(entries["low"], "control_spar[low]"),
        checks.number(given["high"], "control_spar[high]") if "high" in given else None,
        checks.number(entries["tol"], "control_spar[tol]", at_least=0),
        checks.number(entries["eps"], "control_spar[eps]", at_least=0),
        checks.integer(entries["maxit"], "control_spar[maxit]", at_least=1, at_most=100_000),
    )
    if control.low >= control.upper:
        raise ValueError(f"'control_spar' has low = {control.low:g}, which is not below high")
    return control


class Response:
    """Pooled responses on a weighted spline, with the sums of squares of any fit to them."""

    def __init__(self, spline: WeightedSpline, y: Floats) -> None:
        self.spline = spline
        self.y = y
        self.projection = spline.project(y)
        self._rows = (*spline.space.design, spline.weights, y)
        self._anchor: tuple[float, Floats, Floats] | None = None
        size = spline.space.size
        self._few = len(y) < max(_FEW_POINTS, 8 * size)
        equations = spline.gram, spline.space.penalty, self.projection
        self._step = (*self._rows, *equations, spline.bands, np.empty(size))

    def measure(self, lambda_: float, leave_out: bool) -> tuple[float, float]:
        """The trace of the smoother, and `squares` or else `left_out_squares`."""
        if self._few and lambda_ <= self.spline.stiff_lambda:
            measures = df_and_squares(*self._step, lambda_, leave_out)
            if not math.isnan(measures[0]):
                return measures
        system = self.spline.system(lambda_)
        coef = system.solve(self.projection)
        squares = self.left_out_squares(coef, system.inverse()) if leave_out else self.squares(coef)
        return system.df(), squares

    def squares(self, coef: Floats) -> float:
        """The weighted residual sum of squares.

        With many points to a knot it is expanded about an earlier fit, which takes no pass over
        the points, unless too many digits would cancel.
        """
        if self._few:
            return residual_squares(*self._rows, coef)
        if self._anchor is not None:
            before, pull, origin = self._anchor
            total = before + change_in_squares(self.spline.gram, pull, origin, coef)
            if total > before / 100:
                return total
        residuals = self.spline.space.design.times(coef)
        np.subtract(self.y, residuals, out=residuals)
        total = float(np.einsum("i,i,i", self.spline.weights, residuals, residuals))
        self._anchor = total, self.spline.project(residuals), coef
        return total

    def left_out_squares(self, coef: Floats, inverse: Floats) -> float:
        """The weighted sum of squared errors when each group is left out in turn."""

        def block(start: int, stop: int) -> float:
            (first, values, weights, y), rows = self._rows, slice(start, stop)
            return deleted_squares(first[rows], values[rows], weights[rows], y[rows], coef, inverse)

        return sum(map_blocks(block, len(self.y), cost_each=4))


class Gcv(NamedTuple):
    """Generalised cross-validation, from the df and the squares of a fit to the pooled data."""

    #: How many the df are set against, and how many have weight.
    observations: int
    counted: int
    #: The sum of squares within the groups.
    within: float
    df_offset: float
    penalty: float

    @property
    def inflated(self) -> bool:
        return self.penalty > 1 or self.df_offset > 0

    def past_pole(self, df: float) -> bool:
        """Whether the inflated df have used up all the observations."""
        return self.inflated and self.df_offset + self.penalty * df >= self.observations

    def formula(self, df: float, squares: float) -> float:
        """The score as R has it, which falls again past the pole."""
        observations, counted, within, df_offset, penalty = self
        spare = 1 - (df_offset + penalty * df) / observations
        return (within + squares) / counted / (spare * spare) if spare else math.inf

    def score(self, df: float, squares: float) -> float:
        return math.inf if self.past_pole(df) else self.formula(df, squares)


class Search:
    """Minimises criteria over spar."""

    def __init__(self, response: Response, control: Control, leave_out: bool) -> None:
        self.response, self.control, self.leave_out = response, control, leave_out

    def df_at(self, spar: float) -> float:
        return self.response.spline.df(self.response.spline.lambda_at(spar))

    def minimum(self, criterion: Criterion, target_df: float | None) -> Minimum:
        """R's search, carried on upwards if its default range is too short."""
        spline, control = self.response.spline, self.control
        smooth_enough = target_df if target_df and target_df > 2 else _NEARLY_LINEAR_DF

        def score(spar: float) -> float:
            if target_df:
                return criterion(spline.df(spline.lambda_at(spar)), math.nan)
            df, squares = self.response.measure(spline.lambda_at(spar), self.leave_out)
            return criterion(df, squares)

        if spline.space.size > _MANY_KNOTS:
            # R's search takes twenty more steps to creep up to its end, and here they are costly.
            score = functools.cache(score)
            found = self._brent(score, control.low, control.upper, _FIRST_STEPS)
            if self._falls_past_end(score, found, _REACH_OF_FIRST_STEPS, smooth_enough):
                return self._upwards(score, found)
        found = self._brent(score, control.low, control.upper)
        if self._falls_past_end(score, found, _NEAR_THE_END, smooth_enough):
            return self._upwards(score, found)
        return found

    def _falls_past_end(self, score: _Score, found: Minimum, near: float, df: float) -> bool:
        """Whether a search came `near` the default end, where the score still falls above `df`."""
        high = self.control.upper
        return (
            self.control.high is None
            and found.x > high - near
            and self.df_at(high) > df
            and score(high + _NEAR_THE_END) < min(found.value, score(high - _NEAR_THE_END))
        )

    def _upwards(self, score: _Score, found: Minimum) -> Minimum:
        """The first minimum past the end. It needs a bracket: far up, every criterion is flat."""
        before, best, steps = found.x, self.control.upper + _NEAR_THE_END, found.evaluations
        value = score(best)
        while (following := score(best + _UPWARD_STEP)) < value:
            before, best, value, steps = best, best + _UPWARD_STEP, following, steps + 1
            if self.df_at(best) < _LINEAR_DF:
                return Minimum(best, value, best, steps)
        found = self._brent(score, before, best + _UPWARD_STEP)
        return found._replace(evaluations=steps + found.evaluations)

    def _brent(self, score: _Score, low: float, high: float, steps: float = math.inf) -> Minimum:
        _, _, tol, eps, maxit = self.control
        return minimise(score, low, high, tol=tol, eps=eps, most_steps=min(steps, maxit))
