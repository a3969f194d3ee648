"""The weight function W, tilted by the exponential of a polynomial to have given moments.

The local likelihood of a log density is highest where W·exp(polynomial) has the moments of the
weighted data. Everything here is in bandwidths, so a window lies in the cube from −1 to 1.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from nprpy._core import weights
from nprpy._core.limits import require_memory, require_time
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.basis import Basis, basis_for
from nprpy._locfit.density.kernels import MONOMIALS, match_moments
from nprpy._locfit.density.rules import ball_slices, legendre_rule, simpson_rule
from nprpy._locfit.kernels.layout import FITTED, STALLED
from nprpy._locfit.model import LocfitModel

_PRECISION = weights.GAUSSIAN_FACTOR**2
#: The panels that resolve a narrow peak end this many of its widths from its centre.
_PEAK = np.array([-8.0, 8.0])
#: A variance below this share of the mean square is rounding, and is replaced by `_TIED_VARIANCE`.
_CANCELLED, _TIED_VARIANCE = 1e-14, 1e-7
_WAY_OUT = "lower 'mint', or use kt='prod' or kern='gauss'"


class Goals(NamedTuple):
    """What is asked at m sites."""

    #: The means of the monomials, m × p.
    means: Floats
    #: The lower and upper corners of the region of integration, m × 2 × d.
    boxes: Floats
    #: The change in the mean log-likelihood that ends iteration.
    tolerances: Floats


class Tilt(NamedTuple):
    """The distribution W·exp(coefs·X) at each site, X being the monomials."""

    coefs: Floats
    #: Its means of X Xᵀ, and of W X Xᵀ.
    moments: Floats
    spread: Floats
    status: Ints


def tilt(model: LocfitModel, basis: Basis, goals: Goals, maxit: int) -> Tilt:
    """Match the goals in at most `maxit` steps. With none, the polynomial is a constant."""
    if model.kern == weights.GAUSSIAN:
        return _normal(basis, goals.means, basis.deg if maxit else 0)
    if basis.d == 1:
        return _on_line(model, basis, goals, maxit)
    if model.product:
        return _by_axis(model, basis, goals, maxit)
    whole = (np.abs(goals.boxes) == 1).all(axis=(1, 2)) & (basis.deg < 2)
    result = _blank(len(whole), basis.size)
    for method, which in ((_in_ball, whole), (_by_simpson, ~whole)):
        if which.any():
            found = method(model, basis, Goals(*(part[which] for part in goals)), maxit)
            for field, part in zip(result, found, strict=True):
                field[which] = part
    return result


def _blank(m: int, p: int) -> Tilt:
    return Tilt(np.zeros((m, p)), np.empty((m, p, p)), np.empty((m, p, p)), np.zeros(m, np.int64))


def _by_rule(rule: Floats, kind: int, basis: Basis, goals: Goals, maxit: int) -> Tilt:
    """Integrate by `rule` on each panel. A site's box may list more corners than two."""
    (m, corners, _), p = goals.boxes.shape, basis.size
    size = (corners - 1) * rule.shape[1]
    cost = size * (5 + (1 + min(maxit, 6)) * (2 + 0.1 * p * p))
    require_time(m * cost, f"integrating over {m:,} windows", _WAY_OUT)
    result = _blank(m, p)

    def solve(start: int, stop: int) -> None:
        means, boxes, tolerances, *out = (part[start:stop] for part in (*goals, *result))
        room = np.empty((MONOMIALS + p, size)), np.empty((p + 2, p))
        match_moments(boxes, rule, kind, basis.plan.steps, means, tolerances, maxit, *out, *room)

    map_blocks(solve, m, cost_each=cost)
    return result


def _by_simpson(model: LocfitModel, basis: Basis, goals: Goals, maxit: int) -> Tilt:
    """R's rule where it has no formula. The error of the rule is part of the answer."""
    count = model.mint + model.mint % 2 + 1
    size = math.prod([float(count)] * basis.d)
    what = f"Simpson's rule on {size:.3g} points"
    require_memory(size * (3 * basis.d + 2 * (MONOMIALS + basis.size)), what, _WAY_OUT)
    if model.mint <= 2 * (basis.deg // 2) + 2 * (basis.deg > 2):
        raise ValueError(f"mint={model.mint} gives too few points to integrate deg={basis.deg}")
    return _by_rule(simpson_rule(count, basis.d), model.kern, basis, goals, maxit)


def _on_line(model: LocfitModel, basis: Basis, goals: Goals, maxit: int) -> Tilt:
    """Panels that end at the kink of W, and on each side of the data however close they lie."""
    if basis.deg == 3:
        return _by_simpson(model, basis, goals, maxit)
    means, low, high = goals.means, goals.boxes[:, 0], goals.boxes[:, 1]
    breaks = np.zeros((len(means), 5))
    breaks[:, :2] = goals.boxes[:, :, 0]
    if maxit:
        centre = means[:, 1:2]
        if basis.deg == 2:
            width = np.sqrt(np.abs(means[:, 2:] - centre * centre))
        else:
            width = np.minimum(centre - low, high - centre)
        np.minimum(np.maximum(centre + width * _PEAK, low), high, out=breaks[:, 2:4])
    breaks.sort()
    panels = Goals(means, breaks[:, :, None], goals.tolerances)
    return _by_rule(legendre_rule(), model.kern, basis, panels, maxit)


def _by_axis(model: LocfitModel, basis: Basis, goals: Goals, maxit: int) -> Tilt:
    """A product kernel has no cross terms, so the axes are independent."""
    line, result = basis_for(1, basis.deg, False), _blank(len(goals.means), basis.size)
    result.moments[:] = result.spread[:] = 1.0
    for j, powers in enumerate(basis.powers.T):
        own = np.append(0, powers.nonzero()[0])
        part = Goals(goals.means.take(own, axis=1), goals.boxes[:, :, j, None], goals.tolerances)
        found = _on_line(model, line, part._replace(boxes=part.boxes.copy()), maxit)
        result.coefs[:, own] += found.coefs
        result.moments[:] *= found.moments[:, powers[:, None], powers]
        result.spread[:] *= found.spread[:, powers[:, None], powers]
        np.maximum(result.status, found.status, out=result.status)
    return result


def _in_ball(model: LocfitModel, basis: Basis, goals: Goals, maxit: int) -> Tilt:
    """In a whole ball a linear tilt points at the mean, so only its size has to be found."""
    (m, p), (t, shares) = goals.means.shape, ball_slices(model.kern, basis.d)
    distances = np.linalg.norm(goals.means[:, 1:], axis=1, keepdims=True)
    axis = goals.means[:, 1:] / np.where(distances, distances, 1.0)
    means = np.column_stack([np.ones(m), distances])
    along = Goals(means, goals.boxes[:, :, :1].copy(), goals.tolerances)
    rule = np.array([t + 1, shares[0, :, 0]]) / 2
    line = _by_rule(rule, weights.PARAMETRIC, basis_for(1, 1, False), along, maxit)
    tilted = np.exp(line.coefs[:, :1] + line.coefs[:, 1:] * t)
    total, first, second, across = np.moveaxis(tilted @ shares, 2, 0)[..., None]
    both = np.empty((2, m, p, p))
    both[:, :, 0, :1] = total
    both[:, :, 0, 1:] = both[:, :, 1:, 0] = first * axis
    both[:, :, 1:, 1:] = (second - across)[..., None] * axis[:, :, None] * axis[:, None]
    both[:, :, 1:, 1:] += across[..., None] * np.eye(p - 1)
    coefs = np.column_stack([line.coefs[:, 0], line.coefs[:, 1:] * axis])
    return Tilt(coefs, both[0], both[1], line.status)


def _normal(basis: Basis, means: Floats, deg: int) -> Tilt:
    """A tilted Gaussian is a normal distribution: the one with the moments up to degree `deg`.

    Each monomial is the product of two entries of z = (1, u).
    """
    m, d, (first, second) = len(means), basis.d, _factors(basis)
    square = np.zeros((m, d + 1, d + 1))
    square[:, first, second] = square[:, second, first] = means
    centre = square[:, 1:, :1] * (deg > 0)
    variances, axes = np.full((m, d, 1), 1 / _PRECISION), np.eye(d)
    status = np.full(m, FITTED)
    if deg == 2:
        covariance = square[:, 1:, 1:] - centre * centre.swapaxes(1, 2)
        if basis.product or d == 1:
            variances[:, :, 0] = covariance.diagonal(axis1=1, axis2=2)
        else:
            variances[:, :, 0], axes = np.linalg.eigh(covariance)
        tied = variances <= _CANCELLED * square.diagonal(axis1=1, axis2=2)[:, 1:, None].max(
            1, keepdims=True
        )
        variances[tied], status[tied.any(axis=(1, 2))] = _TIED_VARIANCE, STALLED
    back = axes.swapaxes(-1, -2)
    offsets = back @ centre
    # The polynomial, as a quadratic form in z.
    square[:, 0, :1] = -(offsets**2 / variances + np.log(2 * math.pi * variances)).sum(axis=1) / 2
    square[:, :1, 1:] = (offsets / variances).swapaxes(1, 2) @ back
    square[:, 1:, 1:] = axes @ ((_PRECISION - 1 / variances) * back) * (1 - np.eye(d) / 2)
    # One more factor W shrinks the distribution, and leaves it normal.
    shrink = np.ones((2, m, d, 1))
    shrink[1] /= 1 + _PRECISION * variances
    both = _normal_moments(basis, axes @ (offsets * shrink), axes @ (variances * shrink * back))
    kept = np.sqrt(shrink[1]) * np.exp(-_PRECISION / 2 * offsets**2 * shrink[1])
    spread = both[1] * kept.prod(axis=1, keepdims=True)
    return Tilt(square[:, first, second].copy(), both[0], spread, status)


def _normal_moments(basis: Basis, centres: Floats, covariances: Floats) -> Floats:
    """The means of X Xᵀ, by Isserlis' theorem."""
    i, j = _factors(basis)
    z = np.ones((*centres.shape[:2], basis.d + 1))
    z[..., 1:] = centres[..., 0]
    pairs = z[..., None] * z[..., None, :]
    of_means = pairs[..., i, j]
    pairs[..., 1:, 1:] += covariances
    own, by_i, by_j = pairs[..., i, j], pairs[..., i, :], pairs[..., j, :]
    moments = own[..., None] * own[..., None, :] - 2 * of_means[..., None] * of_means[..., None, :]
    moments += by_i[..., i] * by_j[..., j] + by_i[..., j] * by_j[..., i]
    return np.ascontiguousarray(moments)


@functools.cache
def _factors(basis: Basis) -> Ints:
    """The two entries of (1, u) whose product each monomial is, the earlier first."""
    entries = np.arange(1, basis.d + 1)
    return np.array([[0, 0, *entries.repeat(powers)][-2:] for powers in basis.powers]).T
