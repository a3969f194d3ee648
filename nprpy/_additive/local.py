"""Local-regression terms."""

from typing import cast

import numpy as np

from nprpy._additive.kernels import remove_projection
from nprpy._additive.smooth import GamSmooth, Smoothing, group_values
from nprpy._core.messages import warn
from nprpy._core.types import Floats
from nprpy._linear.least_squares import least_squares
from nprpy._smooth.loess.model import LoessCoordinates, LoessParameters, fit_surface
from nprpy._smooth.loess.surface import InterpolatedLoess


class GamLoess(GamSmooth):
    """A fitted `lo` term."""

    coordinates: LoessCoordinates
    #: The refit from which R predicts.
    surface: InterpolatedLoess
    #: Its parametric part: the intercept, then the slope of each of the term's columns.
    centre: Floats
    polynomial: Floats
    #: By group, the leverage of the nonlinear part divided by the weight.
    unit_leverages: Floats

    def at(self, columns: Floats) -> Floats:
        """The nonlinear part at new rows of the term's columns."""
        points, _ = self.coordinates.points(columns[:, : self.dimension])
        box = self.surface.fits.centres
        if (outside := ((points < box.min(axis=0)) | (points > box.max(axis=0))).any(axis=1)).any():
            warn(
                f"{outside.sum()} rows of 'newdata' lie outside the data's range for {self.label}, "
                "where its cubic pieces are unreliable"
            )
        parametric = self.polynomial[0] + (columns - self.centre) @ self.polynomial[1:]
        return np.asarray(self.surface.values(points) - parametric)

    def variances(self) -> Floats:
        """The variance of each group's nonlinear part, for a dispersion of 1."""
        return self.unit_leverages


class LoessSmoothing(Smoothing):
    """A `lo` term while it is fitted. Its groups are the observations of its surface."""

    def __init__(self, label: str, x: Floats, span: float, degree: int, d: int) -> None:
        columns, merged = np.ascontiguousarray(x.T), None
        if x.ndim == 1:  # R merges the tied rows of a single column only, and keeps the last
            merged = group_values(x)
            last = np.zeros(len(merged.rounded), np.int64)
            np.maximum.at(last, merged.of_row, np.arange(len(x)))
            columns = x[last][None]
        m, none = columns.shape[1], np.zeros(d, dtype=bool)
        pars = LoessParameters(
            span=span,
            degree=degree,
            normalize=False,
            parametric=none,
            drop_square=none,
            surface="interpolate",
            cell=0.2,
            family="gaussian",
            trace_hat="exact",
            iterations=1,
            statistics="none",
        )
        try:
            self.coordinates, surface = fit_surface(
                columns[:d], np.zeros(m), None, np.ones(d), pars
            )
        except ValueError as error:
            raise ValueError(f"in {label}, {error}") from None
        self.surface = cast(InterpolatedLoess, surface)
        if d > 2:  # the surface jumps at a cut, and R's gam takes the upper side, unlike its loess
            np.nextafter(self.surface.tree.cuts, -np.inf, out=self.surface.tree.cuts)
        groups = np.empty(m, np.int64)
        groups[self.coordinates.order] = np.arange(m)
        super().__init__(label, groups if merged is None else merged.of_row, m)
        self.centre = np.add.reduce(columns, axis=1) / m
        self.design = np.ones((len(columns) + 1, m))
        np.subtract(
            columns.take(self.coordinates.order, axis=1), self.centre[:, None], out=self.design[1:]
        )

    def _prepare(self) -> None:
        self.scaled = self.weights / self.weights.max()
        self.projection = least_squares(self.design.T, self.design[0], self.scaled)
        self.basis = np.ascontiguousarray(self.projection.whiten(self.design.T).T)
        self.effects = np.empty(len(self.basis))
        if np.count_nonzero(self.scaled != self.surface.weights):
            self.surface = self.surface.refit(self.surface.y, self.scaled)
        if not np.isfinite(self.surface.fits.coefficients).all():
            raise ValueError(
                f"in {self.label}, 'span' is too small: all the observations in a neighbourhood "
                "have 'weights' of 0"
            )
        self.smoother = self.surface.smoother()

    def nonlinear(self, means: Floats, *, searching: bool) -> Floats:
        smooth = self.smoother(means)
        remove_projection(self.basis, self.scaled, smooth, self.effects)
        return smooth

    def finish(self, means: Floats, term: int) -> GamLoess:
        """The fitted term, given the groups' final partial residuals."""
        self.nonlinear(means, searching=False)
        polynomial = np.zeros(len(self.design))
        polynomial[self.projection.kept] = self.projection.inverse_factor() @ self.effects
        leverages = self.surface.leverages() - self.scaled * np.square(self.basis).sum(axis=0)
        weights = self.weights
        return GamLoess(
            label=self.label,
            term=term,
            dimension=len(self.coordinates.axes),
            groups=self.groups,
            values=self.values,
            weights=weights,
            df=float(leverages.sum()),
            coordinates=self.coordinates,
            surface=self.surface.refit(means, self.scaled),
            centre=self.centre,
            polynomial=polynomial,
            unit_leverages=np.divide(leverages, weights, np.zeros(len(weights)), where=weights > 0),
        )
