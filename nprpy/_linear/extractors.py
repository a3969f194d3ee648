"""Covariances, intervals, standardised residuals and information criteria of linear models."""

import functools
import math
from collections.abc import Sequence

import numpy as np
import scipy

from nprpy._core.checks import flag, number, row_positions
from nprpy._core.coerce import to_column
from nprpy._core.limits import require_time
from nprpy._core.messages import suggestion, warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_numbers
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._linear.fitting import NoValidStart, Scored, linearise, score
from nprpy._linear.glm import Glm
from nprpy._linear.lm import Lm

_MOST_TRIALS = 100
# Newton's step from within this share of the cutoff has an error of about its square.
_NEAR = 1e-4
# A profile that is still below the cutoff so many Wald margins away never reaches it.
_FARTHEST = 1e4
# The most by which the first trial moves a linear predictor on a scale such as the logit.
_MOST_MOVE = 8.0


def profile_limits(fit: Glm, positions: Sequence[int], cutoff: float) -> Floats:
    """For each coefficient, the two values where the root of the rise in deviance is `cutoff`."""
    kept, limits = fit._solution.kept.tolist(), np.full((len(positions), 2), np.nan)
    if not fit._dispersion() > 0:
        return limits
    cost = len(positions) * len(fit.y) * (1000 + len(kept) ** 2)
    require_time(cost, "profiling so many coefficients", "pick some with 'parm'")
    covariance = fit._dispersion() * fit._solution.covariance()
    for row, position in enumerate(positions):
        if position in kept:
            profile = _Profile(fit, kept.index(position), covariance)
            limits[row] = profile.limit(-1, cutoff), profile.limit(1, cutoff)
            if np.isnan(limits[row]).any():
                warn(f"the profile of {fit._coefficient_names[position]!r} could not be followed")
    return limits


class _Profile:
    """The fits with one coefficient held at a value."""

    def __init__(self, fit: Glm, j: int, covariance: Floats) -> None:
        kept = fit._solution.kept
        self.fit, self.column = fit, fit._x[:, kept[j]]
        self.others = np.asfortranarray(fit._x[:, np.delete(kept, j)])
        estimates = fit._solution.coefficients[kept]
        self.estimate, self.start = float(estimates[j]), np.delete(estimates, j)
        self.error = math.sqrt(covariance[j, j])
        #: How the other coefficients follow this one, to first order.
        self.drift = np.delete(covariance[j], j) / covariance[j, j]
        self.dispersion = fit._dispersion()
        # Where means are near 0 or 1 the standard error is huge, and a step of that size is lost.
        self.safe_step = math.inf
        if fit.family.law in ("binomial", "poisson") and fit.family.link not in (
            "identity",
            "sqrt",
        ):
            self.safe_step = _MOST_MOVE / np.abs(self.column + self.others @ self.drift).max()

    def refit(self, value: float, starts: Sequence[Floats]) -> Scored | None:
        """The fit from the best of `starts`; None if no means are valid."""
        fit = self.fit
        offset = value * self.column + (0 if fit.offset is None else fit.offset)

        def misfit(start: Floats) -> float:
            deviance = linearise(fit.family, fit._response, self.others @ start + offset).deviance
            return deviance if math.isfinite(deviance) else math.inf

        for start in (min(starts, key=misfit), None):
            try:
                return score(self.others, fit._response, offset, fit.family, fit.control, start)
            except NoValidStart:
                continue
        return None

    def limit(self, side: int, cutoff: float) -> float:
        """Newton's method in the distance from the estimate, kept within a bracket."""
        inside, outside, distance = 0.0, math.inf, cutoff * self.error
        known, farthest, miss = self.start, _FARTHEST * distance, math.inf
        distance = min(distance, self.safe_step)
        for _ in range(_MOST_TRIALS):
            value, last = self.estimate + side * distance, self.estimate + side * inside
            # Where the classes are separated, the coefficients grow in proportion.
            starts = [known + (value - last) * self.drift, known * (value / last if last else 1)]
            scored = self.refit(value, starts)
            root, trial = math.inf, math.nan
            if scored is not None:
                final = scored.final
                root = math.sqrt(max(final.deviance - self.fit.deviance, 0) / self.dispersion)
                pull = -side * float(
                    np.einsum("i,i,i", final.weights, final.residuals, self.column)
                )
                if pull > 0 and root > 0:
                    trial = distance + (cutoff - root) * root * self.dispersion / pull
                if abs(root - cutoff) < _NEAR * cutoff:
                    is_smooth = abs(trial - distance) < 10 * _NEAR * distance
                    return self.estimate + side * (trial if is_smooth else distance)
                if root < cutoff:
                    known = np.nan_to_num(scored.solution.coefficients)
            inside, outside = (distance, outside) if root < cutoff else (inside, distance)
            if root < cutoff / 2 and outside < 1.01 * inside and self.safe_step < math.inf:
                outside = math.inf  # a fit from a distant start had stalled there
            if inside > farthest:
                return side * math.inf
            if outside - inside < 1e-9 * inside:  # the edge of the valid coefficients
                return self.estimate + side * inside
            is_gaining, miss = abs(root - cutoff) < miss / 2, abs(root - cutoff)
            if not (is_gaining and inside < trial < min(outside, 4 * distance)):
                trial = min((inside + outside) / 2, 4 * distance)
            distance = trial
        return math.nan


def _linear(object: Lm | Glm, name: str = "object") -> Lm | Glm:
    if not isinstance(object, Lm | Glm):
        raise TypeError(f"{name!r} must be a fit by lm or glm, not a {type(object).__name__}")
    return object


@r_call("stats::vcov")
def vcov(object: Lm | Glm, complete: bool = True) -> NamedArray:
    """The covariance matrix of a fit's coefficients, as R's ``vcov``.

    Aliased coefficients have NaN entries, or are left out unless `complete`.
    """
    complete = flag(complete, "complete")
    covariance = _covariance(_linear(object), complete)
    names = object._coefficient_names if complete else object._kept_names
    return NamedArray(covariance, names, names)


def _covariance(fit: Lm | Glm, complete: bool) -> Floats:
    covariance, p = fit._dispersion() * fit._solution.covariance(), len(fit.assign)
    if not complete or len(covariance) == p:
        return covariance
    padded, kept = np.full((p, p), np.nan), fit._solution.kept
    padded[np.ix_(kept, kept)] = covariance
    return padded


@r_call("stats::confint", lacks={"trace": False, "test": "LRT"})
def confint(object: Lm | Glm, parm: Data | None = None, level: float = 0.95) -> NamedArray:
    """Confidence intervals for the coefficients of `lm` or `glm`, as R's ``confint``.

    Parameters
    ----------
    object : Lm or Glm
    parm : str, list of str or positions, optional
        The coefficients; by default all.
    level : float

    Returns
    -------
    NamedArray
        A row for each coefficient. For one coefficient of a `glm` it is a vector, as in R.

    Notes
    -----
    An interval of a `glm` holds the values at which the deviance, minimised over the other
    coefficients, rises by no more than the dispersion times the χ²₁ quantile. Where it never rises
    so far, as when the classes are separated, the limit is infinite.

    Examples
    --------
    >>> from nprpy import confint, data, glm, lm
    >>> confint(lm("dist ~ speed", data("cars")), "speed")
             2.5 %   97.5 %
    speed 3.096964 4.767853
    >>> confint(glm("type ~ glu + bmi", "binomial", data("Pima.tr")), "bmi").round(3)
     2.5 % 97.5 %
     0.030  0.154
    """
    names = _linear(object)._coefficient_names
    tail = (1 - number(level, "level", above=0, below=1)) / 2
    chosen = None if parm is None else _coefficient_positions(parm, names)
    if isinstance(object, Glm):
        if type(object) is not Glm:
            raise TypeError("'object' is a gam fit, whose smooths have no profile likelihood")
        rows = range(len(names)) if chosen is None else chosen.tolist()
        limits = profile_limits(object, rows, -float(scipy.special.ndtri(tail)))
        if len(rows) == 1:
            return NamedArray(limits[0], _percent_headings(tail))
        return NamedArray(limits, [names[j] for j in rows], _percent_headings(tail))
    errors = np.sqrt(_covariance(object, True).diagonal())
    margins = errors * scipy.special.stdtrit(object.df_residual, tail)
    estimates = object.coefficients.values
    bounds = np.array([estimates + margins, estimates - margins]).T
    table = NamedArray(bounds, names, _percent_headings(tail))
    return table if chosen is None else table[chosen]


@r_call("stats::rstandard", lacks=("infl", "sd"))
def rstandard(model: Lm | Glm, *, type: str | None = None) -> Floats:
    """Residuals over their standard errors, √(dispersion × (1 − leverage)), as R's ``rstandard``.

    Parameters
    ----------
    model : Lm or Glm
    type : str, optional
        For `lm`, "sd.1" (the default), or "predictive" for the errors of leaving each row out.
        For `glm`, "deviance" (the default) or "pearson".

    Returns
    -------
    ndarray
        Without the rows of weight 0. It is NaN where the leverage is 1.

    Examples
    --------
    >>> from nprpy import data, lm, rstandard
    >>> rstandard(lm("medv ~ lstat", data("Boston")))[:3].round(3)
    array([-0.939, -0.688,  0.641])
    """
    return _linear(model, "model")._rstandard(type)


@functools.lru_cache(maxsize=16)
def _percent_headings(tail: float) -> tuple[str, ...]:
    return tuple(f"{percent} %" for percent in format_numbers([100 * tail, 100 * (1 - tail)], 3))


def _coefficient_positions(parm: Data, names: Sequence[str]) -> Ints:
    wanted = np.atleast_1d(to_column(parm, "parm"))
    if wanted.dtype != object:
        return row_positions(wanted, len(names), "parm")
    for name in wanted.flat:
        if name not in names:
            raise ValueError(f"'parm' names no coefficient {name!r}.{suggestion(str(name), names)}")
    return np.array([names.index(name) for name in wanted.flat])


@r_call("stats::logLik", lacks={"REML": False})
def logLik(object: Lm | Glm) -> float:
    """The maximised log-likelihood of a fit, as R's ``logLik``."""
    return _linear(object)._log_likelihood()[0]


@r_call("stats::AIC")
def AIC(object: Lm | Glm, *, k: float = 2) -> float:
    """−2 × the log-likelihood + `k` × the number of parameters, as R's ``AIC``."""
    likelihood, parameters = _linear(object)._log_likelihood()
    return number(k, "k") * parameters - 2 * likelihood


@r_call("stats::BIC")
def BIC(object: Lm | Glm) -> float:
    """`AIC` with a penalty of log n for each parameter, as R's ``BIC``."""
    return AIC(object, k=np.log(_linear(object).df_residual + object.rank))
