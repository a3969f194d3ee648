"""A least-squares loess fit as a linear smoother."""

from collections.abc import Callable

import numpy as np

from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats
from nprpy._smooth.loess.model import LoessCoordinates, Surface
from nprpy._smooth.loess.surface import InterpolatedLoess


def where_reachable(
    coordinates: LoessCoordinates, function: Callable[[Floats], Floats], x: Floats
) -> Floats:
    """`function` of the scaled rows of `x`, and NaN where the surface has no value."""
    points, inside = coordinates.points(x)
    if inside is None:
        return function(points)
    values = function(points.compress(inside, axis=0))
    result = np.full((len(points), *values.shape[1:]), np.nan)
    result[inside] = values
    return result


class LoessSmoother(Smoother):
    """Everything but `rows` takes memory linear in n."""

    def __init__(
        self,
        x: Floats,
        coordinates: LoessCoordinates,
        surface: Surface,
        weights: Floats | None,
        read_points: Callable[[Data], Floats],
    ) -> None:
        y, fitted = coordinates.unsorted(surface.y), coordinates.unsorted(surface.fitted())
        super().__init__(x, y, fitted, weights)
        self.coordinates, self.surface, self.read_points = coordinates, surface, read_points

    def points(self, newdata: Data) -> Floats:
        return self.read_points(newdata)

    def rows(self, points: Floats) -> Floats:
        rows = np.empty((len(points), len(self.y)))
        rows[:, self.coordinates.order] = self._at(self.surface.rows, points)
        return rows

    def predict(self, points: Floats) -> Floats:
        return self._at(self.surface.values, points)

    def variances(self, points: Floats, noise: Floats) -> Floats:
        noise = noise[self.coordinates.order]
        return self._at(lambda inside: self.surface.variances(inside, noise), points)

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        scaled, inside = self.coordinates.points(points)
        found = None
        if isinstance(self.surface, InterpolatedLoess) and inside is None:
            found = self.surface.correlations(scaled, self.coordinates.sorted(noise))
        return super().correlations(points, noise) if found is None else found

    def leverages(self) -> Floats:
        return self.coordinates.unsorted(self.surface.leverages())

    def smooth(self, values: Floats) -> Floats:
        refit = self.surface.refit(values[self.coordinates.order], self.surface.weights)
        return self.coordinates.unsorted(refit.fitted())

    def _at(self, function: Callable[[Floats], Floats], points: Floats) -> Floats:
        return where_reachable(self.coordinates, function, points)
