"""The settings of a kernel sum: its shape, its weights, and the bandwidth or the search for one."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import progress
from nprpy._core.types import Data, Floats
from nprpy._numerics import weights
from nprpy._numerics.optimise import minimise

_WIDEST_DISPARITY = 1e100

_SMALLEST, _LARGEST = 1e-300, 1e300
# On the scale of log h.
_SEARCH_TOLERANCE = 2e-3


class Shape(NamedTuple):
    """A kernel, scaled so that K(0) = 1."""

    name: str
    #: Its code in `weights`.
    code: int
    #: Its coefficients as a polynomial in |u| < 1; None for the Gaussian.
    profile: Floats | None
    #: The bandwidth that smooths about as much as a Gaussian one of 1.
    stretch: float

    @property
    def reach(self) -> float:
        """The |u| beyond which the kernel is zero or negligible."""
        return 10.0 if self.profile is None else 1.0

    def moment(self, power: int, *, squared: bool = False) -> float:
        """∫ uᵖ K(u) du over u > 0, or that of K²."""
        if self.profile is None:
            half = (power + 1) / 2
            return math.gamma(half) / 2 * (1.0 if squared else math.pow(2, half))
        terms = np.convolve(self.profile, self.profile) if squared else self.profile
        return math.fsum(term / (j + power + 1) for j, term in enumerate(terms.tolist()))

    def volume(self, d: int) -> float:
        """∫ K(‖u‖) du in `d` dimensions."""
        return 2 * math.pow(math.pi, d / 2) / math.gamma(d / 2) * self.moment(d - 1)


SHAPES = {
    shape.name: shape
    for shape in (
        Shape("boxcar", weights.RECTANGULAR, np.array([1.0]), 1.74),
        Shape("gaussian", weights.GAUSSIAN, None, 1.0),
        Shape("epanechnikov", weights.EPANECHNIKOV, np.array([1.0, 0, -1]), 2.21),
        Shape("tricube", weights.TRICUBE, np.array([1.0, 0, 0, -3, 0, 0, 3, 0, 0, -1]), 2.61),
    )
}


def shape_named(kernel: object) -> Shape:
    """The kernel that a user's ``kernel=`` names."""
    return SHAPES[checks.option(kernel, "kernel", tuple(SHAPES))]


def relative_weights(weights: Floats | None) -> Floats | None:
    """Valid weights over the largest, so that their sums and products stay in range."""
    if weights is None:
        return None
    largest, least = float(weights.max()), float(weights[weights > 0].min())
    if largest / _WIDEST_DISPARITY > least:
        raise ValueError(
            f"'weights' run from {least:g} to {largest:g}, which is more than 100 orders of "
            "magnitude; set the negligible ones to 0"
        )
    return weights / largest


def candidates(h: Data, name: str = "h") -> Floats:
    """One or more bandwidths."""
    if isinstance(h, int | float) and _SMALLEST <= h <= _LARGEST:
        return np.array([float(h)])
    values = checks.numeric_vector(h, name, copy=True)
    if not len(values):
        raise ValueError(f"{name!r} is empty; leave it out to have it chosen")
    for extreme in (values.min(), values.max()):
        checks.number(extreme, name, above=0, at_least=_SMALLEST, at_most=_LARGEST)
    return values


def bandwidth_matrix(H: Data, h: object, d: int) -> Floats:
    """`H` as a private, symmetric and positive definite `d` × `d` matrix."""
    if h is not None:
        raise TypeError("give either 'h' or 'H', not both; a number h stands for H = h²I")
    matrix = checks.numeric_matrix(H, "H", copy=True)
    if matrix.shape != (d, d):
        rows, columns = matrix.shape
        raise ValueError(f"'H' must be {d} × {d} to match 'x', but is {rows} × {columns}")
    if not (diagonal := matrix.diagonal()).min() > 0:
        raise ValueError(f"'H' must be positive definite, but its diagonal has {diagonal.min():g}")
    scales = np.sqrt(diagonal)
    correlations = matrix / scales / scales[:, None]
    if np.abs(correlations - correlations.T).max() > 1e-8:
        raise ValueError("'H' must be symmetric and positive definite, but is not symmetric")
    if np.linalg.eigvalsh(correlations)[0] <= 1e-14:
        raise ValueError("'H' must be positive definite, but is singular or indefinite")
    return matrix


def whiten(points: Floats, H: Floats | None, origin: Floats) -> Floats:
    """The points in coordinates where H is the identity."""
    if H is None:
        return points
    inverse = np.linalg.inv(np.linalg.cholesky(H))
    return np.asarray(np.einsum("ij,kj->ik", points - origin, inverse, order="C"))


def typical_spacing(x: Floats) -> float:
    """About how far neighbours are from each other, for rows that are distinct and, if a single
    column, sorted."""
    n, d = x.shape
    if d == 1:
        gaps = np.diff(x[:, 0])[:: n // 2000 + 1]
        return float(np.sort(gaps)[len(gaps) // 2])
    spreads = np.ptp(x, axis=0)
    ordered = np.sort(x, axis=0)
    central = 2 * (ordered[3 * n // 4] - ordered[n // 4])
    spreads = np.where(central > 0, central, spreads)[spreads > 0]
    return float(np.exp(np.log(spreads).mean()) * n ** (-1 / len(spreads)))


def extent(x: Floats) -> float:
    """The diagonal of the box around the rows of `x`."""
    diagonal = math.hypot(*[row.item(row.argmax()) - row.item(row.argmin()) for row in x.T])
    if diagonal > _LARGEST:
        raise ValueError(f"the range of 'x' must be below {_LARGEST:g}; rescale it")
    return diagonal


class BandwidthSearch:
    """The bandwidths that have been tried, with their scores."""

    def __init__(self, score: Callable[[float], float]) -> None:
        self.score = score
        self.tried: dict[float, float] = {}

    def __call__(self, h: float) -> float:
        if h not in self.tried:
            self.tried[h] = self.score(h)
        return self.tried[h]

    def over(self, grid: Floats) -> Floats:
        """The score of each bandwidth."""
        return np.array([self(h) for h in progress(grid.tolist(), "bandwidths")])

    def refine(self, grid: Floats, best: int) -> float:
        """A bandwidth between the neighbours of ``grid[best]`` that is at least as good."""
        h = float(grid[best])
        if not 0 < best < len(grid) - 1:
            return h
        low, high = math.log(grid[best - 1] / h), math.log(grid[best + 1] / h)
        found = minimise(lambda step: self(h * math.exp(step)), low, high, tol=_SEARCH_TOLERANCE)
        return h * math.exp(found.x) if found.value < self(h) else h

    def curve(self) -> tuple[Floats, Floats]:
        """All that were tried, in increasing order, and their scores."""
        bandwidths, scores = np.array(sorted(self.tried.items())).T.copy()
        return bandwidths, scores


def geometric_grid(low: float, high: float, ratio: float, most: int) -> Floats:
    """From `low` to `high` in steps of at most `ratio`, unless that takes over `most` points."""
    low = max(min(low, high / 4), _SMALLEST)
    span = math.log(high) - math.log(low)
    count = min(math.ceil(span / math.log(ratio) - 1e-6) + 1, most)
    return np.exp(np.linspace(-span, 0, count)) * high
