"""A spline with a knot at every point, where it all but interpolates.

There y − f and 1 − leverage are differences of nearly equal numbers, and a ratio of them is
rounding error. Reinsch's form (Green and Silverman, 1994, section 2.3) has λ as a factor of both:
with A = R + λQᵀW⁻¹Q, the residuals are λW⁻¹QA⁻¹Qᵀy.
"""

import numpy as np

from nprpy._core.types import Floats
from nprpy._spline import banded
from nprpy._spline.design import BandedDesign
from nprpy._spline.kernels import add_projection
from nprpy._spline.penalised import THIRD

# R is the inverse of the penalty's form, so R's error in the 1/3 enters with the other sign. What
# that leaves out is a few parts in a million.
_THIRD = 2 / 3 - THIRD
#: With fewer df to spare than this, the fit and its scores are at their limits.
_LEAST_SPARE = 1e-6


class NearInterpolant:
    """The responses `y` with positive `weights` at the `knots`."""

    def __init__(self, knots: Floats, weights: Floats, y: Floats) -> None:
        count, widths = len(knots), np.diff(knots)
        # Column j + 1 belongs to the inner knot j. The others pad, so that row i starts at i.
        self._second = BandedDesign(np.arange(count), np.zeros((count, 4)))
        rows, slopes = self._second.values, 1 / widths
        rows[2:, 0], rows[1:-1, 1], rows[:-2, 2] = (
            slopes[1:],
            -slopes[1:] - slopes[:-1],
            slopes[:-1],
        )
        self._curvature, self._gram = np.zeros((2, count + 3, 4))
        self._curvature[:, 0] = 1
        self._curvature[2:count, 0] = _THIRD * (widths[:-1] + widths[1:])
        self._curvature[2 : count - 1, 1] = (0.5 - _THIRD) * widths[1:-1]
        self._variances, self._bends = 1 / weights, np.zeros(count + 3)
        banded.add_gram(*self._second, self._variances, self._gram)
        add_projection(*self._second, np.ones(count), y, self._bends)
        #: A smaller λ changes nothing but the rounding errors.
        self.least_lambda = _LEAST_SPARE / float(self._rates(0.0)[1].sum())

    def gaps(self, lambda_: float) -> tuple[Floats, Floats]:
        """y − f and 1 − leverage at each knot."""
        residuals, spare = self._rates(lambda_)
        return lambda_ * residuals, lambda_ * spare

    def _rates(self, lambda_: float) -> tuple[Floats, Floats]:
        factor, inverse = np.empty((2, *self._gram.shape))
        if not banded.factorise_sum(self._curvature, self._gram, lambda_, factor):
            factor.fill(np.nan)
        banded.solve(factor, self._bends, solution := np.empty(len(factor)))
        banded.invert_band(factor, inverse)
        second, variances = self._second, self._variances
        return second.times(solution) * variances, second.forms(inverse) * variances
