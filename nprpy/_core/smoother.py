"""The view of a fit as a linear smoother, on which all inference is written once.

A fit offers it through a method ``_smoother()``, which raises `TypeError` with the reason when the
fit is not linear in the response.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from nprpy._core.limits import require_time
from nprpy._core.types import Data, Floats, Ints

_BLOCK_CELLS = 2**22
# As a share of the predictor's range: it balances truncation and rounding in a second difference.
_DIFFERENCE_STEP = 1e-4


class Smoother(ABC):
    """A fit whose value at x is ℓ(x)ᵀy.

    Only `points` and `rows` are required. The other methods are derived from `rows`, block by
    block, in time n per point; a family overrides those for which it knows a faster way.
    """

    #: False if ℓ(x) jumps as x moves, as it does with bins or a boxcar kernel.
    continuous = True
    #: True if f is taken to have the form of the fit, which then has no bias.
    parametric = False
    #: False if y does not observe f itself, but a blurred copy.
    direct = True

    def __init__(self, x: Floats, y: Floats, fitted: Floats, weights: Floats | None = None) -> None:
        #: The predictors, n × d, in the order of the observations.
        self.x = x
        self.y = y
        self.fitted = fitted
        #: Prior weights: an observation's variance is σ²/weight.
        self.weights = weights

    @abstractmethod
    def points(self, newdata: Data) -> Floats:
        """What a user would pass to `predict`, as an m × d matrix like `x`."""

    @abstractmethod
    def rows(self, points: Floats) -> Floats:
        """The m × n matrix whose rows are ℓ(x)ᵀ at the points."""

    def row_blocks(self, points: Floats) -> Iterator[tuple[int, Floats]]:
        """`rows` in pieces of bounded size, each with the position of its first point."""
        n = len(self.y)
        require_time(100.0 * n * len(points), f"{len(points):,} rows of {n:,} weights", "use fewer")
        size = max(_BLOCK_CELLS // n, 1)
        for start in range(0, max(len(points), 1), size):
            yield start, self.rows(points[start : start + size])

    def predict(self, points: Floats) -> Floats:
        """ℓ(x)ᵀy at each point."""
        return np.concatenate([rows @ self.y for _, rows in self.row_blocks(points)])

    def variances(self, points: Floats, noise: Floats) -> Floats:
        """Σᵢ noiseᵢ·ℓᵢ(x)² at each point."""
        return np.concatenate([rows**2 @ noise for _, rows in self.row_blocks(points)])

    def leverages(self) -> Floats:
        """The diagonal of the smoother matrix L."""
        blocks = self.row_blocks(self.x)
        return np.concatenate([rows.diagonal(start).copy() for start, rows in blocks])

    def squared_norms(self) -> Floats:
        """The diagonal of L W⁻¹ Lᵀ W, which is ‖ℓ(Xᵢ)‖² without weights. Its sum is ν̃."""
        if self.weights is None:
            return self.variances(self.x, np.ones(len(self.y)))
        noise = np.divide(1.0, self.weights, np.zeros(len(self.y)), where=self.weights > 0)
        return self.weights * self.variances(self.x, noise)

    def all_rows(self, points: Floats) -> Floats:
        """`rows`, with no temporary as large as the result."""
        if len(points) * len(self.y) <= _BLOCK_CELLS:
            return self.rows(points)
        matrix = np.empty((len(points), len(self.y)))
        for start, rows in self.row_blocks(points):
            matrix[start : start + len(rows)] = rows
        return matrix

    def matrix(self) -> Floats:
        """L, which gives the fitted values."""
        return self.all_rows(self.x)

    def fitted_rows(self, observations: Ints) -> Floats:
        """Some rows of L."""
        return self.all_rows(self.x[observations])

    def smooth(self, values: Floats) -> Floats:
        """ℓ(Xᵢ)ᵀ·values at each observation."""
        return np.concatenate([rows @ values for _, rows in self.row_blocks(self.x)])

    def mean_response(self, f: Callable[[Floats], Floats]) -> Floats:
        """The expectation of y if the function being estimated is `f`, which takes points."""
        return f(self.x)

    def interval(self) -> tuple[float, float]:
        """The range of a single predictor over which a simultaneous band holds."""
        return float(self.x.min()), float(self.x.max())

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        """The correlation of the estimate at each point with that at the next."""
        products, squares, last = [], [], np.zeros(len(noise))
        for _, rows in self.row_blocks(points):
            weighted = rows * noise
            products += [[weighted[0] @ last], np.einsum("ij,ij->i", weighted[1:], rows[:-1])]
            squares.append(np.einsum("ij,ij->i", weighted, rows))
            last = rows[-1]
        deviations = np.sqrt(np.concatenate(squares))
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(np.concatenate(products)[1:] / deviations[1:] / deviations[:-1])

    def distinct_rows(self, points: Floats) -> int:
        """How many different rows the points have, or a bound on that."""
        return len(np.unique(points[:, 0]) if points.shape[1] == 1 else np.unique(points, axis=0))

    def derivative(self, order: int) -> "Smoother":
        """The smoother that estimates a derivative in the single predictor; itself for order 0."""
        if order and not self.continuous:
            raise TypeError("'fit' has jumps, so it has no derivatives")
        return Derivative(self, order) if order else self

    def derivative_rows(self, points: Floats, order: int) -> Floats:
        """The first or second derivative of `rows`."""
        return self._differences(self.rows, points, order)

    def derivative_values(self, points: Floats, order: int) -> Floats:
        """The first or second derivative of `predict`."""
        return self._differences(self.predict, points, order)

    def _differences(self, f: Callable[[Floats], Floats], points: Floats, order: int) -> Floats:
        low, high = self.interval()
        step = _DIFFERENCE_STEP * (high - low)
        # Some fits stop at the ends of the data, so no step may cross them.
        inside = (low <= points) & (points <= high)
        centres = np.where(inside, points.clip(low + 1.01 * step, high - 1.01 * step), points)
        before, after = f(centres - step), f(centres + step)
        if order == 1:
            return (after - before) / (2 * step)
        return (after - 2 * f(centres) + before) / step / step


class Derivative(Smoother):
    """A derivative of another smoother's curve. Its observations and range are the other's."""

    def __init__(self, curve: Smoother, order: int) -> None:
        super().__init__(curve.x, curve.y, curve.fitted, curve.weights)
        self.curve, self.order = curve, order

    def points(self, newdata: Data) -> Floats:
        return self.curve.points(newdata)

    def rows(self, points: Floats) -> Floats:
        return self.curve.derivative_rows(points, self.order)

    def predict(self, points: Floats) -> Floats:
        return self.curve.derivative_values(points, self.order)

    def interval(self) -> tuple[float, float]:
        return self.curve.interval()
