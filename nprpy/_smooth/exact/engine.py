"""Which computation serves which method."""

import functools
import math

from nprpy._core.types import Floats
from nprpy._numerics.sums.shapes import SHAPES
from nprpy._numerics.sums.weights import relative_weights
from nprpy._smooth.exact.bins import BinMeans
from nprpy._smooth.exact.groups import Groups, group, with_weight
from nprpy._smooth.exact.local import LocalFits


class Engine:
    """What computes a method's fits to one design, at any bandwidth."""

    def __init__(
        self,
        method: str,
        x: Floats,
        kernel: str,
        deg: int,
        H: Floats | None,
        origin: float | None,
        weights: Floats | None,
    ) -> None:
        self.method, self.x, self.shape, self.deg = method, x, SHAPES[kernel], deg
        self.H, self.origin = H if x.shape[1] > 1 else None, origin
        self.weights = relative_weights(weights)

    @functools.cached_property
    def groups(self) -> Groups:
        """The distinct rows of x."""
        return group(with_weight(self.x, self.weights), self.H).weighted(self.weights)

    def fits(self, h: float | None) -> LocalFits | BinMeans:
        """`h` is None if the bandwidth is a matrix."""
        h = h or 1.0
        if self.origin is not None:
            return BinMeans(self.x[:, 0], h, self.origin, self.weights)
        if self.method == "local_average":
            h = math.nextafter(h / 2, math.inf)  # the boxcar is open, and this window is closed
        return LocalFits(self.groups, h, self.shape, self.deg)

    @property
    def stretch(self) -> float:
        """The bandwidth that smooths about as much as a Gaussian one of 1."""
        full_width = self.method in ("regressogram", "local_average")
        return self.shape.stretch * (2 if full_width else 1)
