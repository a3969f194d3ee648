"""The constants of the tube formula: by Simpson's rule, or by measuring the curve of weights."""

import functools
import itertools
import math

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.types import Floats, Ints
from nprpy._locfit.density.tilting import simpson_weights
from nprpy._locfit.engine import fit_model
from nprpy._locfit.families import contributions, is_least_squares
from nprpy._locfit.kernels.layout import BANDWIDTH, CURVE, GAUSSIAN, IDENTITY, PRIOR
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.options import DEFAULT_TREE
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.smoother import Functionals
from nprpy._locfit.solvers import (
    LeastSquaresSolver,
    RegressionSolver,
    Solver,
    invert,
    moving_moments,
)
from nprpy._locfit.surface import grid_points
from nprpy._locfit.vertices import (
    bandwidth_rule,
    bounding_box,
    grid_counts,
    grid_margins,
    require_vertices,
)
from nprpy._locfit.windows import Windows
from nprpy._numerics import weights

#: A derivative, as the axes along which it is taken.
Order = tuple[int, ...]

_NODES_AT_ONCE = 96
#: The share of the measured length by which Simpson's rule may miss it.
_TOLERANCE = 0.1

#: The rule is trusted if each window has this many rows per coefficient, and none is this many
#: times as wide as another.
_ENOUGH_ROWS, _UNEVEN = 4, 6.0
#: The first steps in bandwidths, the longest in radians, and how often longer ones are cut up.
_FIRST_STEP, _LONGEST, _ROUNDS = 0.25, 0.2, 2
_NUMBERS_AT_ONCE = 2**21


def tube_constants(solver: Solver, sample: LocfitSample, model: LocfitModel) -> Floats:
    """The d + 1 constants, by Simpson's rule with as many intervals as ``model.ev`` has points.

    They are the size and curvature of the set of unit weight vectors l(v). That vector and its
    derivatives are exact, with the bandwidth held at its value at v. Only their inner products are
    needed, and those come from moments, so no vector of length n is made.
    """
    windows, d = solver.windows, solver.windows.d
    if not isinstance(solver, RegressionSolver) or d > 3:
        raise NotImplementedError("tube constants need a response and at most three predictors")
    if model.angles:
        raise NotImplementedError("tube constants are not implemented for angles")
    if model.ev.type != "grid":
        raise ValueError("'ev' must come from lfgrid(), which sets the rule of integration")
    rough = (weights.RECTANGULAR, weights.TRIANGULAR, *([weights.EPANECHNIKOV] * (d > 1)))
    if model.kern in rough:
        raise ValueError("'kern' is not smooth enough for the tube formula; use 'tcub' or 'gauss'")
    box = bounding_box(windows.extent, model.xlim, model.ev)
    counts = tuple(count + count % 2 + 1 for count in grid_counts(model.ev, d))
    nodes = grid_points(grid_margins(box, counts)).T.copy()
    sites = windows.sites(nodes, bandwidth_rule(solver, model)(nodes))
    gram = np.empty((len(sites), len(_orders(d)), len(_orders(d))))
    with np.errstate(all="ignore"):
        for start in range(0, len(sites), _NODES_AT_ONCE):
            part = slice(start, start + _NODES_AT_ONCE)
            gram[part] = _inner_products(solver, model, sites[part])
        if not min(gram[:, 0, 0].tolist()) > 0:
            raise ValueError(
                "some windows hold no points, so there is no band; widen the bandwidth"
            )
        # Each axis is to run from 0 to 1 across the box, and l to have length 1.
        stretch = (box[1] - box[0]) / windows.units(sites)
        if d == 1:
            variance = gram[:, 1, 1] / gram[:, 0, 0] - (gram[:, 0, 1] / gram[:, 0, 0]) ** 2
            length = _simpson(np.sqrt(variance) * stretch[:, 0])
            if model.acri == "none" and is_sparse_or_skewed(windows, sites):
                measured = curve_length(sample, model, sites)
                if abs(length - measured) > _TOLERANCE * measured:
                    return np.array([measured, 1.0])
        if model.nn or model.acri != "none":
            warn("the tube constants are approximate, because the bandwidth varies")
        if d == 1:
            return np.array([length, 1.0])
        lengths = np.array([stretch[:, list(order)].prod(axis=1) for order in _orders(d)]).T
        gram *= lengths[:, :, None] * lengths[:, None] / gram[:, :1, :1]
        return _integrate(gram.reshape(*counts[::-1], *gram.shape[1:]), d)


@functools.cache
def _orders(d: int) -> list[Order]:
    """No derivative, the first ones and, unless the set is a curve, the second ones."""
    highest = 1 if d == 1 else 2
    every = (itertools.combinations_with_replacement(range(d), k) for k in range(highest + 1))
    return list(itertools.chain(*every))


@functools.cache
def _weightings(d: int) -> tuple[Ints, Ints, Ints]:
    """The orders; each alone and then each pair of them; and where each pair stands."""
    count = len(_orders(d))
    pairs = list(itertools.combinations_with_replacement(range(count), 2))
    places = [
        [count + pairs.index((min(a, b), max(a, b))) for b in range(count)] for a in range(count)
    ]
    padded = [(*order, -1, -1)[:2] for order in _orders(d)]
    return np.array(padded), np.array([(k, -1) for k in range(count)] + pairs), np.array(places)


def _inner_products(solver: RegressionSolver, model: LocfitModel, sites: Floats) -> Floats:
    """At each site, the inner products of l and its derivatives, per bandwidth.

    With W the weights and X the basis, l = √v·W·Xc, where c solves (Σ W v X Xᵀ)c = X(site). Both
    equations are differentiated by Leibniz's rule.
    """
    windows, orders = solver.windows, _orders(solver.windows.d)
    padded, products, places = _weightings(windows.d)
    coefs = None if isinstance(solver, LeastSquaresSolver) else solver.fit_at(sites).coefs
    factor = PRIOR if coefs is None else CURVE
    moments = moving_moments(solver, sites, coefs, padded, products, factor)
    inverses = invert(moments[:, 0].copy())
    m, count, p = len(sites), len(orders), windows.basis.size
    # Entry [a, b] holds the polynomial that multiplies derivative b of W in derivative a of l.
    mixture = np.zeros((m, count, count, p))
    for a, order in enumerate(orders):
        target = windows.basis.derivative_at_origin(model.deriv + order)[:, None]
        for on_weight, on_rest in _splits(order):
            b, solved = orders.index(on_weight), mixture[:, orders.index(on_rest), 0]
            mixture[:, a, b] += solved
            target = target - moments[:, b] @ solved[:, :, None]
        mixture[:, a, 0] = (inverses @ target)[:, :, 0]
    left = mixture.reshape(m, count, -1)
    middle = moments.take(places, axis=1).swapaxes(2, 3).reshape(m, count * p, -1)
    gram: Floats = left @ middle @ left.swapaxes(1, 2)
    return gram


def _splits(order: Order) -> list[tuple[Order, Order]]:
    """The ways to share a derivative between two factors, with some of it on the first."""
    return [(order[:1], order[1:]), (order[1:], order[:1]), (order, ())][: 2 ** len(order) - 1]


def _without(gram: Floats, *vectors: int) -> Floats:
    """The inner products once the projections on some of the vectors are removed."""
    for k in vectors:
        column, square = gram[..., k : k + 1], gram[..., k : k + 1, k : k + 1]
        gram = gram - column * column.swapaxes(-1, -2) / np.where(square > 0, square, np.inf)
    return gram


def _simpson(values: Floats) -> float:
    """The integral over the unit cube of values on its grid; what is undefined counts as 0."""
    values = np.array(values)
    values[~np.isfinite(values)] = 0.0
    while values.ndim:
        values = values @ simpson_weights(values.shape[-1])
    return float(values)


def _integrate(gram: Floats, d: int) -> Floats:
    """The constants, from the normalised inner products on the grid, whose last axis is first."""
    axes, gram = tuple(range(d)), _without(gram, 0)

    def face(held: dict[int, int]) -> tuple[Floats, list[int], Floats]:
        """Where the `held` axes are at an end: the products across it, its axes and its density."""
        part = gram[tuple(held.get(j, slice(None)) for j in reversed(axes))]
        free = [j + 1 for j in axes if j not in held]
        return part, free, np.sqrt(np.linalg.det(part[..., free, :][..., free]))

    def metric_inverse(part: Floats, free: list[int]) -> Floats:
        metric = part[..., free, :][..., free]
        return invert(metric.reshape(-1, len(free), len(free)).copy(), 0.0).reshape(metric.shape)

    second = np.array([[_orders(d).index((min(j, k), max(j, k))) for k in axes] for j in axes])
    part, free, density = face({})
    normal = _without(part, *free)[..., second[:, :, None, None], second]
    inverse = metric_inverse(part, free)
    contract = "...ij,...kl,...ijkl->..."
    curvature = np.einsum(contract, inverse, inverse, normal - normal.swapaxes(-3, -2)) / 2
    volume, boundary, bending = _simpson(density), 0.0, _simpson(curvature * density)
    outward = {0: -1, -1: 1}
    for j, end in itertools.product(axes, outward):
        part, free, density = face({j: end})
        across, along = _without(part, *free), np.array(free) - 1
        pull = across[..., j + 1, second[along][:, along]] * metric_inverse(part, free)
        mean_curvature = (
            -outward[end] * pull.sum(axis=(-1, -2)) / np.sqrt(across[..., j + 1, j + 1])
        )
        boundary += _simpson(density) / 2
        bending += _simpson(mean_curvature * density)
    for (j, k), ends in itertools.product(
        itertools.combinations(axes, 2), itertools.product(outward, outward)
    ):
        part, free, density = face({j: ends[0], k: ends[1]})
        across = _without(part, *free)
        cosine = across[..., j + 1, k + 1] / np.sqrt(
            across[..., j + 1, j + 1] * across[..., k + 1, k + 1]
        )
        sign = outward[ends[0]] * outward[ends[1]]
        bending += _simpson(np.arccos(np.clip(-sign * cosine, -1, 1)) * density)
    # The Gauss-Bonnet theorem gives the last constant of a solid.
    return np.array([volume, boundary, bending / math.tau, 1 - boundary / math.tau][: d + 1])


def is_sparse_or_skewed(windows: Windows, sites: Floats) -> bool:
    """Whether the windows at these sites on a line are too thin or too uneven for the rule.

    A few nodes miss the bursts and jumps that sparse windows give the curve of weights, and hold a
    varying bandwidth still.
    """
    x, radii = windows.table[0], sites[:, BANDWIDTH] * windows.scale[0]
    counts = x.searchsorted(sites[:, 0] + radii) - x.searchsorted(sites[:, 0] - radii)
    thin = counts.min() < _ENOUGH_ROWS * windows.basis.size
    return bool(thin or radii.max() > _UNEVEN * radii.min())


def curve_length(sample: LocfitSample, model: LocfitModel, sites: Floats) -> float:
    """The sum of the angles between close weight vectors, from the first site to the last."""
    if not is_least_squares(sample, model):  # the curvatures of the likelihood act as weights
        theta = fit_model(sample, model._replace(ev=DEFAULT_TREE, deriv=())).linear_predictor()
        curve = np.fmax(contributions(sample, model, theta).curve, 1e-100)
        sample = sample._replace(weights=curve, cens=None)
        model = model._replace(family=GAUSSIAN, link=IDENTITY)
    solver = LeastSquaresSolver(sample, model)
    x, radii = sites[:, 0], sites[:, BANDWIDTH] * model.scale[0]
    steps = np.diff(x) / (_FIRST_STEP * np.minimum(radii[:-1], radii[1:]))
    for _ in range(_ROUNDS + 1):
        pieces = np.ceil(np.clip(np.nan_to_num(steps), 1, len(sample.x[0]) + 16))
        require_vertices(pieces.sum(), 1, "use a wider bandwidth")
        x = np.interp(np.arange(pieces.sum() + 1), np.append(0, pieces.cumsum()), x)
        points = np.column_stack([x, bandwidth_rule(solver, model)(x[:, None].copy())])
        angles = _angles(Functionals(solver, sample, model._replace(dc=False), points))
        if (steps := angles / _LONGEST).max() <= 1:
            break
    return math.fsum(angles)


def _angles(functionals: Functionals) -> Floats:
    """The angle from each site's weights to the next one's. An empty window is passed over."""
    windows, count = functionals.windows, len(functionals.sites) - 1
    prior = windows.table[2] if len(windows.table) > 2 else np.ones(windows.n)
    per_root, step = 1 / np.sqrt(np.where(prior > 0, prior, 1)), _NUMBERS_AT_ONCE // windows.n + 1
    sources, cosines = functionals.sources[1:], []
    sources = np.where(sources > 0, sources, sources[sources.astype(bool).argmax()])
    for first in range(0, count - 1, step):
        which = sources[first : first + step + 1]
        start, stop = functionals.ranges[which, 0].min(), functionals.ranges[which, 1].max()
        rows = functionals.weights(which, start, stop, 1)[:, 0] * per_root[start:stop]
        norms = np.sqrt(np.vecdot(rows, rows))
        cosines.append(np.vecdot(rows[:-1], rows[1:]) / norms[:-1] / norms[1:])
    # A band is two-sided, so a change of sign is no move.
    return np.asarray(np.arccos(np.fmin(abs(np.concatenate(cosines)), 1)))
