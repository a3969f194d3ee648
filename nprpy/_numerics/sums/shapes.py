"""The tutorial's four kernels, and the weights of observations in the form that sums take."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.types import Floats
from nprpy._numerics import weights

_WIDEST_DISPARITY = 1e100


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
