"""The criteria for the smoothing parameter, and the search that minimises them."""

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import suggestion
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats
from nprpy._numerics.optimise import Minimum, minimise
from nprpy._spline.kernels import (
    DF,
    LEAVE_OUT,
    change_in_squares,
    deleted_squares,
    residual_squares,
    score_of,
    search_spar,
)
from nprpy._spline.penalised import NearInterpolant, WeightedSpline

#: The score of each spar.
_Score = Callable[[float], float]

# With evenly spread x and the default knots, R's search ends below this df when a line fits best.
_NEARLY_LINEAR_DF = 2.25
_LINEAR_DF = 2.001
_NEAR_THE_END = 0.01
_UPWARD_STEP = 0.2
_MANY_KNOTS = 2000
# Below this spar a fit with all knots can be so near the data that its residuals lose their digits.
_TIGHT_SPAR = 1 / 3
_SCAN_STEP = 0.05
# A fit whose deviance is so far above the least has taken signal for noise, or noise for signal.
_UNLIKELY = 6
# Six golden steps towards the end come this close to it.
_FIRST_STEPS, _REACH_OF_FIRST_STEPS = 6, 0.11
# With more points, a pass over them costs more than the Python around a step.
_FEW_POINTS = 3000
# The most points times steps in one call, which Ctrl-C cannot end.
_MOST_AT_ONCE = 1e7
_score_of = inspect.unwrap(score_of)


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


class Criterion(NamedTuple):
    """What a search minimises. Kernels take it as a tuple, so all its fields are floats."""

    code: float
    #: The df to aim at.
    target: float
    #: What divides the sum of squares.
    divisor: float
    #: GCV sets ``df_offset + penalty * df`` against these, and adds the squares within the groups.
    observations: float
    within: float
    df_offset: float
    penalty: float
    #: GCV is infinite once a smaller share of the observations is left. R's falls past its pole.
    least_spare: float

    def value(self, df: float, squares: float) -> float:
        """The score of a fit, from its left-out squares or else its residual ones."""
        return float(_score_of(self, df, squares))

    def interpolates(self, df: float, distinct: int) -> bool:
        """Whether a fit nearly meets the means at the `distinct` x, with few ties to judge it."""
        if self.code == DF or self.divisor - df >= max(4, self.divisor / 4):
            return False
        points = min(distinct, self.divisor)
        return points - df < max(min(2, points / 8), points / 10)

    def past_pole(self, df: float) -> bool:
        """Whether inflated df have used up all the observations."""
        return self.df_offset + self.penalty * df >= self.observations


class Response:
    """Pooled responses on a weighted spline, with the sums of squares of any fit to them."""

    def __init__(self, spline: WeightedSpline, y: Floats) -> None:
        self.spline = spline
        self.y = y
        self.projection = spline.project(y)
        self._rows = (*spline.space.design, spline.weights, y)
        self._anchor: tuple[float, Floats, Floats] | None = None
        self._few = len(y) < max(_FEW_POINTS, 8 * spline.space.size)

    def score(self, criterion: Criterion, lambda_: float) -> float:
        """The value of the criterion at one λ."""
        if criterion.code == DF:
            return criterion.value(self.spline.df(lambda_), math.nan)
        system = self.spline.system(lambda_)
        coef = system.solve(self.projection)
        if criterion.code == LEAVE_OUT:
            return criterion.value(math.nan, self.left_out_squares(coef, system.inverse()))
        return criterion.value(system.df(), self.squares(coef))

    @functools.cached_property
    def interpolant(self) -> NearInterpolant | None:
        """The form for a tiny λ, if there is one."""
        space, weights = self.spline.space, self.spline.weights
        if not (space.has_all_knots and weights.all()):
            return None
        return NearInterpolant(space.basis.knots[3:-3], weights, self.y)

    def gaps(self, lambda_: float) -> tuple[Floats, Floats] | None:
        """y − f and 1 − leverage to their own precision, if less than one df is to spare."""
        if lambda_ > self.spline.lambda_at(_TIGHT_SPAR) or self.interpolant is None:
            return None
        residuals, spare = self.interpolant.gaps(lambda_)
        return (residuals, spare) if spare.sum() < 1 else None

    def careful_score(self, criterion: Criterion, lambda_: float) -> float:
        """`score`, right all the way to interpolation."""
        least = 0.0 if self.interpolant is None else self.interpolant.least_lambda
        if (gaps := self.gaps(max(lambda_, least))) is None:
            return self.score(criterion, lambda_)
        residuals, spare = gaps
        errors = residuals / spare if criterion.code == LEAVE_OUT else residuals
        return criterion.value(len(spare) - spare.sum(), float(self.spline.weights @ errors**2))

    def quick_minimum(
        self, criterion: Criterion, low: float, high: float, control: Control
    ) -> Minimum | None:
        """Brent's search over spar in one call; None if it is too long, or needs rotations."""
        spline, steps = self.spline, control.maxit
        if not self._few or len(self.y) * steps > _MOST_AT_ONCE:
            return None
        equations = (
            spline.gram,
            spline.space.penalty,
            self.projection,
            spline.ratio,
            spline.stiff_lambda,
        )
        work = spline.bands, np.empty(spline.space.size), np.zeros(1)
        problem = self._rows, equations, work, tuple(criterion)
        found = search_spar(problem, low, high, control.tol, control.eps, float(steps))
        return None if work[2].item() else Minimum(*found)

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

    def penalised_squares(self, lambda_: float) -> float:
        """The least value of the penalised sum of squares, yᵀW(y − f)."""
        coef = self.spline.system(lambda_).solve(self.projection)
        return float(self.spline.weights * self.y @ (self.y - self.spline.space.design.times(coef)))

    def left_out_squares(self, coef: Floats, inverse: Floats) -> float:
        """The weighted sum of squared errors when each group is left out in turn."""

        def block(start: int, stop: int) -> float:
            (first, values, weights, y), rows = self._rows, slice(start, stop)
            return deleted_squares(first[rows], values[rows], weights[rows], y[rows], coef, inverse)

        return sum(map_blocks(block, len(self.y), cost_each=4))


class SparSearch:
    """Minimises criteria over spar."""

    def __init__(self, response: Response, control: Control) -> None:
        self.response, self.control = response, control
        self.distinct = int(np.count_nonzero(response.spline.weights))

    def df_at(self, spar: float) -> float:
        lambda_ = self.response.spline.lambda_at(spar)
        gaps = self.response.gaps(lambda_)
        return self.response.spline.df(lambda_) if gaps is None else float((1 - gaps[1]).sum())

    def without_interpolating(self, criterion: Criterion, found: Minimum) -> Minimum:
        """`found`, unless it interpolates: then the search again, or else its smoothest minimum."""
        response, spline = self.response, self.response.spline
        if not criterion.interpolates(self.df_at(found.last), self.distinct):
            return found

        def score(spar: float) -> float:
            return response.careful_score(criterion, spline.lambda_at(spar))

        if response.interpolant is not None and response.gaps(spline.lambda_at(found.last)):
            found = self._brent(score, self.control.low, self.control.upper)
            if not criterion.interpolates(self.df_at(found.last), self.distinct):
                return found
            least = (math.log(response.interpolant.least_lambda / spline.ratio, 256) + 1) / 3
            if found.last < least < self.control.upper:
                found = Minimum(least, score(least), least, found.evaluations)
        return self._smoothest(criterion, score) or found

    def _smoothest(self, criterion: Criterion, score: _Score) -> Minimum | None:
        """The smoothest minimum that the likelihood allows, or else the likeliest fit.

        None if that interpolates too.
        """
        high = self.control.upper
        while self.control.high is None and self.df_at(high) > _NEARLY_LINEAR_DF:
            high += _UPWARD_STEP
        spars, df = [], []
        for spar in np.arange(high, self.control.low, -_SCAN_STEP).tolist():
            spars.append(spar)
            df.append(self.df_at(spar))
            if criterion.interpolates(df[-1], self.distinct):
                break
        values, deviances = list(map(score, spars)), self._deviances(criterion, spars, df)
        for i, (value, following) in enumerate(itertools.pairwise(values)):
            # Where the fit is a line, the score's last digits rise and fall.
            rises = following > value * (1 + 1e-6)
            falls = i == 0 or value <= values[i - 1] * (1 + 1e-6)
            if falls and rises and deviances[i] < deviances.min() + _UNLIKELY:
                found = self._brent(score, spars[i + 1], spars[max(i - 1, 0)])
                return found._replace(evaluations=found.evaluations + len(values))
        if (best := int(deviances.argmin())) == len(spars) - 1:
            return None
        return Minimum(spars[best], values[best], spars[best], len(values))

    def _deviances(self, criterion: Criterion, spars: list[float], df: list[float]) -> Floats:
        """−2 × the restricted log-likelihood of each spar (Wahba's GML), up to a constant."""
        lambdas = list(map(self.response.spline.lambda_at, spars))
        squares = np.array(list(map(self.response.penalised_squares, lambdas))) + criterion.within
        # The slope of log det(I − S) in log λ is df − 2.
        slopes = (np.add(df[1:], df[:-1]) / 2 - 2) * np.diff(np.log(lambdas))
        log_det = np.append(0, slopes.cumsum())
        return np.asarray((criterion.observations - 2) * np.log(squares.clip(1e-300)) - log_det)

    def minimum(self, criterion: Criterion) -> Minimum:
        """R's search, carried on upwards if its default range is too short."""
        response, spline, control = self.response, self.response.spline, self.control
        smooth_enough = criterion.target if criterion.target > 2 else _NEARLY_LINEAR_DF

        def score(spar: float) -> float:
            return response.score(criterion, spline.lambda_at(spar))

        ends = control.low, control.upper
        if spline.space.size > _MANY_KNOTS:
            # R's search takes twenty more steps to creep up to its end, and here they are costly.
            score = functools.cache(score)
            found = self._brent(score, *ends, _FIRST_STEPS)
            if self._falls_past_end(score, found, _REACH_OF_FIRST_STEPS, smooth_enough):
                return self._upwards(score, found)
            found = self._brent(score, *ends)
        else:
            found = response.quick_minimum(criterion, *ends, control) or self._brent(score, *ends)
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
