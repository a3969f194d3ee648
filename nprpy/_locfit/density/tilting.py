"""The weight function W, tilted by the exponential of a polynomial to have given moments.

The local likelihood of a log density is highest where W·exp(polynomial) has the moments of the
weighted data. Everything here is in bandwidths, so a window lies in the cube from −1 to 1.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory, require_time
from nprpy._core.threads import interruptibly, map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.density.kernels import MONOMIALS, match_moments, place_panels
from nprpy._locfit.kernels.layout import FITTED, STALLED
from nprpy._locfit.solvers import invert
from nprpy._locfit.surface import grid_points
from nprpy._locfit.windows import Basis, basis_for
from nprpy._numerics import weights
from nprpy._numerics.weights import weight

_PRECISION = weights.GAUSSIAN_FACTOR**2
#: A variance below this share of the mean square is rounding, and is replaced by `_TIED_VARIANCE`.
_CANCELLED, _TIED_VARIANCE = 1e-14, 1e-7
#: The bandwidths beyond which the Gaussian kernel is left out of a numerical integral.
GAUSSIAN_REACH = 3.0
_WAY_OUT = "lower 'mint', or use kt='prod' or kern='gauss'"


class Weighting(NamedTuple):
    """The weight function, the intervals of Simpson's rule, and the monomials."""

    kern: int
    mint: int
    basis: Basis
    #: Whether limits cut the Gaussian kernel, whose integrals then have no formula.
    cut: bool = False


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


def tilt(weighting: Weighting, goals: Goals, maxit: int) -> Tilt:
    """Match the goals in at most `maxit` steps. With none, the polynomial is a constant."""
    basis = weighting.basis
    if weighting.kern == weights.GAUSSIAN and not weighting.cut:
        return _normal(basis, goals.means, basis.deg if maxit else 0)
    if basis.d == 1:
        return _on_line(weighting, goals, maxit)
    if basis.product:
        return _by_axis(weighting, goals, maxit)
    whole = (np.abs(goals.boxes) == 1).all(axis=(1, 2)) & (basis.deg < 2 and not weighting.cut)
    if (count := np.count_nonzero(whole)) in (0, len(whole)):
        return (_in_ball if count else _by_simpson)(weighting, goals, maxit)
    result = _blank(len(whole), basis.size)
    for method, which in ((_in_ball, whole), (_by_simpson, ~whole)):
        found = method(weighting, Goals(*(part[which] for part in goals)), maxit)
        for field, part in zip(result, found, strict=True):
            field[which] = part
    return result


def kernel_moments(weighting: Weighting, boxes: Floats) -> tuple[Floats, Floats]:
    """∫ W X Xᵀ over each box, and its inverse."""
    m = len(boxes)
    found = tilt(weighting, Goals(np.zeros((m, weighting.basis.size)), boxes, np.zeros(m)), 0)
    integrals = found.moments / np.exp(found.coefs[:, :1, None])
    return integrals, invert(integrals)


@functools.lru_cache(maxsize=64)
def whole_kernel_moments(weighting: Weighting) -> tuple[Floats, Floats]:
    """`kernel_moments` for one window without limits."""
    return kernel_moments(weighting, np.repeat([[[-1.0], [1.0]]], weighting.basis.d, axis=2))


def _blank(m: int, p: int) -> Tilt:
    return Tilt(np.zeros((m, p)), np.empty((m, p, p)), np.empty((m, p, p)), np.zeros(m, np.int64))


def _by_rule(rule: Floats, kern: int | None, basis: Basis, goals: Goals, maxit: int) -> Tilt:
    """Integrate by `rule` on each panel. A site's box may list more corners than two.

    Without `kern`, the rule holds the weight function already.
    """
    (m, corners, _), p = goals.boxes.shape, basis.size
    size = (corners - 1) * rule.shape[1]
    cost = size * (5 + (1 + min(maxit, 6)) * (2 + 0.1 * p * p))
    require_time(m * cost, f"integrating over {m:,} windows", _WAY_OUT)
    kind = None if kern is None else (None if kern == weights.TRICUBE else kern,)
    result, abandoned = _blank(m, p), False

    def solve(start: int, stop: int) -> None:
        if abandoned:
            return
        own = slice(start, stop)
        wanted = goals.boxes[own], rule, kind, basis.plan.steps, goals.means[own]
        out = result.coefs[own], result.moments[own], result.spread[own], result.status[own]
        scratch = np.empty((MONOMIALS + p, size)), np.empty((p + 2, p))
        arguments = (*wanted, goals.tolerances[own], maxit, *out, *scratch)
        match_moments(*arguments)

    try:  # in many dimensions even one site takes too long for Ctrl-C to wait
        interruptibly(lambda: map_blocks(solve, m, cost_each=cost), cost=cost)
    finally:
        abandoned = True
    return result


def _by_simpson(weighting: Weighting, goals: Goals, maxit: int) -> Tilt:
    """R's rule where it has no formula. The error of the rule is part of the answer."""
    kern, mint, basis, _ = weighting
    count = mint + mint % 2 + 1
    size = math.prod([float(count)] * basis.d)
    what = f"Simpson's rule on {size:.3g} points"
    require_memory(size * (3 * basis.d + 2 * (MONOMIALS + basis.size)), what, _WAY_OUT)
    if count - 2 <= basis.deg:  # the points at the ends may have no weight
        raise ValueError(f"mint={mint} gives too few points to integrate deg={basis.deg}")
    return _by_rule(simpson_rule(count, basis.d), kern, basis, goals, maxit)


def _on_line(weighting: Weighting, goals: Goals, maxit: int) -> Tilt:
    """Panels that end at the kink of W, and on each side of the data however close they lie."""
    kern, _, basis, _ = weighting
    if basis.deg == 3:
        return _by_simpson(weighting, goals, maxit)
    means, breaks = goals.means, np.empty((len(goals.means), 5, 1))
    place_panels(means, goals.boxes, maxit > 0, breaks)
    return _by_rule(legendre_rule(), kern, basis, Goals(means, breaks, goals.tolerances), maxit)


def _by_axis(weighting: Weighting, goals: Goals, maxit: int) -> Tilt:
    """A product kernel has no cross terms, so the axes are independent."""
    (m, p), (kern, mint, basis, _) = goals.means.shape, weighting
    own, pairs = _axis_parts(basis)
    line = Weighting(kern, mint, basis_for(1, basis.deg, False))
    means = goals.means.take(own, axis=1).reshape(m * basis.d, -1)
    boxes = goals.boxes.swapaxes(1, 2).copy().reshape(-1, 2, 1)
    found = _on_line(line, Goals(means, boxes, goals.tolerances.repeat(basis.d)), maxit)
    coefs, by_axis = np.empty((m, p)), found.coefs.reshape(m, basis.d, -1)
    coefs[:, own], coefs[:, 0] = by_axis, by_axis[:, :, 0].sum(axis=1)
    moments, spread = (part.reshape(m, -1).take(pairs, axis=1).prod(axis=1) for part in found[1:3])
    return Tilt(coefs, moments, spread, found.status.reshape(m, -1).max(axis=1))


@functools.cache
def _axis_parts(basis: Basis) -> tuple[Ints, Ints]:
    """Each axis' monomials; and where it has the factor of each product, among all axes' own."""
    powers, size = basis.powers.T, basis.deg + 1
    own = np.array([np.append(0, row.nonzero()[0]) for row in powers])
    starts = np.arange(basis.d)[:, None, None] * size**2
    return own, starts + powers[:, :, None] * size + powers[:, None]


def _in_ball(weighting: Weighting, goals: Goals, maxit: int) -> Tilt:
    """In a whole ball a linear tilt points at the mean, so only its size has to be found."""
    (m, p), (rule, t, shares) = goals.means.shape, ball_slices(weighting.kern, weighting.basis.d)
    means = np.ones((m, 2))
    means[:, 1] = np.hypot.reduce(goals.means[:, 1:], axis=1, initial=0.0)
    along = Goals(means, goals.boxes[:, :, :1].copy(), goals.tolerances)
    line = _by_rule(rule, None, basis_for(1, 1, False), along, maxit)
    # The rows of `frame` are the constant and the direction of the mean, in the full basis.
    frame = np.zeros((m, 2, p))
    frame[:, 0, 0], frame[:, 1, 1:] = 1.0, goals.means[:, 1:] / np.maximum(means[:, 1:], 1e-300)
    sums = np.exp(line.coefs @ t) @ shares
    both = frame.swapaxes(1, 2) @ sums[..., :4].reshape(2, m, 2, 2) @ frame
    both[..., 1:, 1:] += sums[..., 4:, None] * np.eye(p - 1)
    return Tilt((line.coefs[:, None] @ frame)[:, 0].copy(), both[0], both[1], line.status)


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
    own, crossed = _pairings(basis)
    z = np.ones((*centres.shape[:2], basis.d + 1))
    z[..., 1:] = centres[..., 0]
    pairs = z[..., None] * z[..., None, :]
    flat = pairs.reshape(*z.shape[:2], -1)
    of_means = flat.take(own, axis=2)
    pairs[..., 1:, 1:] += covariances
    moments: Floats = np.vecdot(flat.take(crossed[0], axis=2), flat.take(crossed[1], axis=2))
    return moments - 2 * of_means[..., None] * of_means[..., None, :]


@functools.cache
def _pairings(basis: Basis) -> tuple[Ints, Ints]:
    """Where each monomial stands in z zᵀ; and for two monomials, the two entries of z zᵀ in each of
    the three ways to pair off their factors."""
    (i, j), size = _factors(basis), basis.d + 1
    a, b, c, e = np.broadcast_arrays(i[:, None], j[:, None], i, j)
    left, right = [a * size + k for k in (b, c, e)], [c * size + e, b * size + e, b * size + c]
    return i * size + j, np.array([np.dstack(left), np.dstack(right)])


@functools.cache
def _factors(basis: Basis) -> Ints:
    """The two entries of (1, u) whose product each monomial is, the earlier first."""
    entries = np.arange(1, basis.d + 1)
    return np.array([[0, 0, *entries.repeat(powers)][-2:] for powers in basis.powers]).T


@functools.cache
def legendre_rule(size: int = 40) -> Floats:
    """Gauss and Legendre's rule."""
    nodes, masses = np.polynomial.legendre.leggauss(size)
    return np.array([nodes + 1, masses]) / 2


@functools.cache
def simpson_weights(count: int) -> Floats:
    """The weights of Simpson's rule on an odd number of points from 0 to 1."""
    return np.array([1.0, *[4, 2] * (count // 2 - 1), 4, 1], np.float64) / (3 * (count - 1))


@functools.lru_cache(maxsize=2)
def simpson_rule(count: int, d: int) -> Floats:
    """The product of Simpson's rules with `count` points on each of `d` axes."""
    nodes = grid_points([np.linspace(0, 1, count)] * d)
    masses = grid_points([simpson_weights(count)] * d).prod(axis=0)
    return np.vstack([nodes, masses])


@functools.cache
def ball_slices(kind: int, d: int) -> tuple[Floats, Floats, Floats]:
    """A spherical weight function W, integrated over slices of the unit ball across an axis t.

    Returns the rule that this gives along t; the rows 1 and t at its nodes; and each slice's part
    in the integrals of W and of W² (first axis) times 1, t, t, t² − v² and v² (last axis), v being
    any coordinate within a slice.
    """
    nodes, masses = legendre_rule()
    angles = np.append(nodes, nodes + 1) * (math.pi / 2)
    t, radii = np.cos(angles), np.sin(angles)
    r = radii[:, None] * nodes
    sphere = 2 * math.pi ** ((d - 1) / 2) / math.gamma((d - 1) / 2)
    volumes = np.outer(np.tile(masses, 2) * (math.pi / 2) * radii**2, masses) * r ** (d - 2)
    w = weight(kind, np.hypot(t[:, None], r))
    shells = sphere * volumes * np.array([w, w * w])
    slices, across = shells.sum(axis=2), (shells * r * r).sum(axis=2) / (d - 1)
    shares = np.stack([slices, slices * t, slices * t, slices * t * t - across, across], axis=2)
    return np.array([t + 1, slices[0]]) / 2, np.array([t**0, t]), shares
