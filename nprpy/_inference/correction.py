"""Estimates whose bias is corrected, with standard errors that include the correction's own."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._core.messages import warn
from nprpy._core.smoother import Smoother
from nprpy._core.types import Floats, Ints
from nprpy._inference.automatic import AutomaticSpline
from nprpy._inference.band import curve_length, path_length
from nprpy._inference.smoother import INTERPOLATES, Residuals, require_residuals, weighted_noise
from nprpy._inference.spectrum import Filter
from nprpy._spline.design import BandedDesign

# Points on the path whose length gives the critical value, for each degree of freedom.
_STEPS_PER_DF = 5
# With more weights than this in all, a fit's part is interpolated between the points of that path.
_MOST_WEIGHTS = 2**25
_MOST_CELLS, _MOST_DOUBLINGS = 1000, 6


class Estimates(NamedTuple):
    """What a band is made from."""

    values: Floats
    se: Floats
    #: The degrees of freedom of `se`.
    df: float
    #: κ₀; None if the estimates trace no curve.
    length: float | None


def path_of(spline: AutomaticSpline, own_df: float = 0.0) -> Floats:
    """Points close enough together to measure κ₀ of the spline, or of a fit that it corrects."""
    df = max(spline.spectrum.df(spline.unbiased.gains), own_df)
    return spline.grid(_STEPS_PER_DF * df + 50)


def spline_length(spline: AutomaticSpline, estimate: Filter, path: BandedDesign) -> float:
    """κ₀ of a spline's estimates along a path."""
    rows = spline.spectrum.at(path) * np.sqrt(estimate.variances)
    return path_length(_row_products(rows, rows), _row_products(rows[1:], rows[:-1]))


def spline_errors(spline: AutomaticSpline, estimate: Filter, design: BandedDesign) -> Floats:
    """The root mean squared errors of a spline's estimates.

    The bias is that expected of a curve as rough as the data suggest. It is small among the data,
    and widens the band across a gap.
    """
    squares = spline.spectrum.forms(design, estimate.variances + estimate.squared_biases)
    return spline.unit * np.sqrt(spline.scale * squares)


def corrected_by_pilot(
    smoother: Smoother,
    view: Smoother,
    used: Residuals,
    pilot: AutomaticSpline,
    x: Floats,
    deriv: int,
) -> Estimates:
    """A curve's estimates, less the bias that they would have if the pilot were the truth.

    That is the pilot, plus the fit to the pilot's residuals. `pilot` is fitted to the observations
    that are `used`, and `view` is the smoother's derivative of order `deriv`.
    """
    estimate, spectrum = pilot.unbiased, pilot.spectrum
    residuals = pilot.unit * (pilot.response - pilot.fitted(estimate.gains))
    basis = spectrum.space.design.sparse(spectrum.space.size)

    def moments(at: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The fit to the residuals; and, per unit of σ², the corrected estimate's variance, squared
        bias, and covariance with the estimate before it."""
        parts, last = [], None
        for start, rows in view.row_blocks(at[:, None]):
            rows = rows if used.used is None else rows[:, used.used]
            smoothed = np.asarray(rows @ basis) @ spectrum.vectors
            missed = spectrum.at(pilot.design(at[start : start + len(rows)], deriv)) - smoothed
            # Each row of `left` times one of `right` is the covariance of two estimates.
            correction = missed * estimate.gains
            left = rows / spectrum.weights, correction, smoothed
            right = rows, smoothed + correction * spectrum.information, correction
            variances = np.sum(list(map(_row_products, left, right)), axis=0)
            first = 0.0 if last is None else sum(a[0] @ b for a, b in zip(left, last, strict=True))
            rest = np.sum(
                [_row_products(a[1:], b[:-1]) for a, b in zip(left, right, strict=True)], axis=0
            )
            biases = missed**2 @ estimate.squared_biases
            parts.append([rows @ residuals, variances, biases, np.append(first, rest)])
            last = [b[-1] for b in right]
        shifts, variances, biases, covariances = np.concatenate(parts, axis=1)
        return shifts, variances, biases, covariances[1:]

    path = path_of(pilot, float(used.leverages().sum()))
    if not smoother.continuous:  # some such fits exist only at the observations
        observed = np.unique(used.pick(smoother.x[:, 0]))
        path = np.unique(observed[observed.searchsorted(path).clip(max=len(observed) - 1)])
    shifts, variances, biases, covariances = moments(path)
    length, design = path_length(variances, covariances), pilot.design(x, deriv)
    unit = pilot.unit * math.sqrt(pilot.scale)
    if len(x) <= len(path) or len(x) * len(residuals) <= _MOST_WEIGHTS:
        shifts, variances, biases, _ = moments(x)
        se = unit * np.sqrt(variances + biases)
    else:
        own = spline_errors(pilot, estimate, pilot.design(path, deriv))
        ratios = np.interp(x, path, unit * np.sqrt(variances + biases) / own)
        shifts, se = np.interp(x, path, shifts), ratios * spline_errors(pilot, estimate, design)
    values = design.times(pilot.coefficients(estimate.gains)) + shifts
    _warn_of_gaps(values, x[:, None])
    return Estimates(values, se, pilot.variance_df, length)


def corrected_by_twicing(
    smoother: Smoother, view: Smoother, used: Residuals, noise: Floats | None, points: Floats
) -> Estimates:
    """The estimates of a smoother that is repeated on its residuals, for any number of predictors.

    The repeats act on the means of cells of neighbours, which in a small sample are the
    observations themselves. Unless `noise` gives the variances, they are local means of squares.
    """
    rows_used = used.positions()
    weights = np.ones(len(rows_used)) if smoother.weights is None else smoother.weights[rows_used]
    leaders, cell = _cells(smoother.x[rows_used])
    members = scipy.sparse.csr_array(
        (np.ones(len(cell)), (rows_used, cell)), (len(smoother.y), len(leaders))
    )
    blocks = np.array_split(rows_used[leaders], len(leaders) * len(cell) // _MOST_WEIGHTS + 1)
    matrix = np.vstack([np.asarray(smoother.fitted_rows(block) @ members) for block in blocks])
    counts, totals = np.bincount(cell), np.bincount(cell, weights)
    residuals = (smoother.y - smoother.fitted)[rows_used]
    means = np.bincount(cell, weights * residuals) / totals
    step = np.eye(len(matrix)) - matrix

    if noise is None:
        # Two rounds leave little of the curve in the residuals.
        squares = np.bincount(cell, weights * (residuals - (matrix @ means)[cell]) ** 2)
        shares = counts - 1 + totals * ((step @ step) ** 2 @ (1 / totals))
        require_residuals(shares.sum(), len(cell))
        near = np.abs(matrix) / totals
        near = near @ near / near.sum(axis=1) + INTERPOLATES * near.max()
        cell_noise = (near @ squares) / (near @ shares) / totals
        df = float(np.quantile((near @ shares) ** 2 / (near**2 @ shares), 0.25))
        noise = np.zeros(len(smoother.y))
        noise[rows_used] = (cell_noise * totals)[cell] / weights
    else:
        cell_noise, df = np.bincount(cell, weights**2 * noise[rows_used]) / totals**2, math.inf

    further = _further_rounds(step, means, cell_noise)
    parts = []
    for _, rows in view.row_blocks(points):
        plain = np.asarray(rows @ members)
        added = plain @ further
        change = ((plain + added @ step) ** 2 - plain**2) @ cell_noise
        parts.append([rows @ smoother.y + added @ means, rows**2 @ noise + change])
    values, variances = np.concatenate(parts, axis=1)
    _warn_of_gaps(values, points)
    return Estimates(values, np.sqrt(variances.clip(0)), df, None)


def robust_to_variance(smoother: Smoother, used: Residuals) -> tuple[Floats, float]:
    """Each observation's variance from its own residual (HC2), and their degrees of freedom."""
    leverages, n = used.leverages(), len(used.squares)
    spare = n - leverages.sum()
    require_residuals(spare, n)
    shares, squares = 1 - leverages, np.zeros(len(smoother.y))
    # An observation that the fit passes through has no residual of its own.
    own = np.where(
        shares > INTERPOLATES, used.squares / shares.clip(INTERPOLATES), used.squares.sum() / spare
    )
    squares[used.positions()] = own
    return weighted_noise(smoother, squares), min(spare, 2 + 1 / leverages.max())


def uncorrected(
    smoother: Smoother, noise: Floats, df: float, points: Floats, simultaneous: bool
) -> Estimates:
    """The smoother's own estimates, for observations with the variances `noise`."""
    largest = float(noise.max())
    relative = noise / largest if largest else weighted_noise(smoother, np.ones(len(noise)))
    values = smoother.predict(points)
    se = np.maximum(smoother.variances(points, relative), 0.0)
    np.sqrt(se, out=se)
    se *= math.sqrt(largest)
    return Estimates(values, se, df, curve_length(smoother, relative) if simultaneous else None)


def _further_rounds(step: Floats, residuals: Floats, noise: Floats) -> Floats:
    """I + E + … + E^(k−2), where `step` is E and k is twice the rounds that Cp chooses."""
    precision = np.divide(1, noise, np.zeros(len(noise)), where=noise > 0)
    further, power, least = np.zeros_like(step), np.eye(len(step)), math.inf
    for _ in range(_MOST_DOUBLINGS):
        # After k rounds `power` is E^(k−1), which turns the first residuals into the last.
        whole = power @ step
        score = (power @ residuals) ** 2 @ precision - 2 * whole.trace()
        if score >= least:
            break
        least, further, power = score, further + power + further @ whole, power @ whole
    return further


def _cells(x: Floats) -> tuple[Ints, Ints]:
    """Some observations that are spread like the rest, and which of them is nearest to each."""
    if len(x) <= _MOST_CELLS:
        return np.arange(len(x)), np.arange(len(x))
    spreads = x.std(axis=0)
    scaled = x / np.where(spreads > 0, spreads, 1.0)
    # A k-d tree's order keeps neighbours together, so even steps through it cover the design.
    chosen = scipy.spatial.KDTree(scaled).indices[:: len(x) // _MOST_CELLS + 1]
    nearest = scipy.spatial.KDTree(scaled[chosen]).query(scaled)[1]
    kept, cell = np.unique(nearest, return_inverse=True)
    return chosen[kept], cell


def _warn_of_gaps(values: Floats, points: Floats) -> None:
    if count := np.count_nonzero(np.isnan(values) & ~np.isnan(points).any(axis=1)):
        warn(f"the band is NaN at {count} of {len(values)} points, where the fit has no value")


def _row_products(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))
