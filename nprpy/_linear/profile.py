"""Confidence limits from the profile likelihood of a generalised linear model."""

import math
from collections.abc import Sequence

import numpy as np

from nprpy._core.limits import require_time
from nprpy._core.messages import warn
from nprpy._core.types import Floats
from nprpy._linear.fitting import NoValidStart, Scored, linearise, score
from nprpy._linear.glm import Glm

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
