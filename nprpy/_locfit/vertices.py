"""Where the vertices go, and the bandwidth at each: grids, trees and adaptive bandwidths."""

import functools
import itertools
import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory
from nprpy._core.types import Bools, Floats, Ints
from nprpy._locfit.kernels import trees
from nprpy._locfit.kernels.layout import CPAR, FITTED
from nprpy._locfit.kernels.trees import (
    AXIS,
    BEST,
    LEAF,
    LOWER_HALF,
    LOWEST,
    Growth,
    follow_ladder,
    grow,
    grow_on_line,
    split_at_median,
)
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.options import DEFAULT_TREE, LocfitStructure, per_axis
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.solvers import LocalFits, Solver
from nprpy._locfit.surface import LocfitMesh, grid_points
from nprpy._locfit.windows import Neighbourhood, Windows

#: A limit of the data moves the box if it is within this share of their range.
_NEAR_LIMIT = 0.2

MOST_VERTICES = 10_000_000
_USUAL_CAPACITY = 128

_COARSE, _FINE = 0.3, 0.1
_FINE_STEPS = np.array([-2, -1, 1, 2])
_RUNGS, _FEW_PAIRS = 4, 200_000
# Past this many coarse steps the window is 10¹⁰ times as wide, even in 15 dimensions.
_MOST_STEPS = 1200


class Chains(NamedTuple):
    """Adaptive trees on one line. Each tree's vertices stand together, in R's order."""

    #: The coordinate and the bandwidth of each vertex.
    points: Floats
    #: Each tree's vertices from left to right.
    order: Ints
    #: Each tree's first vertex, and then the number of them all.
    starts: Ints


def place_vertices(
    solver: Solver, sample: LocfitSample, model: LocfitModel
) -> tuple[LocfitMesh, Floats]:
    """The mesh of a fit, and for each vertex a row of its coordinates and its bandwidth."""
    ev, d = model.ev, len(sample.x)
    box = bounding_box(solver.windows.extent, model.xlim, ev)
    cells, counts = None, None
    match ev.type:
        case "tree":
            return _adaptive_tree(solver, model, box)
        case "kdtree":
            most = math.floor(ev.cut / 4 * solver.windows.n * min(model.nn, 1))
            if most < 1:
                raise ValueError(
                    "the k-d tree's cells hold n·nn·cut/4 rows, which is less than one; raise nn "
                    "or 'cut', or use the default tree"
                )
            vertices, cells = grow_kd_tree(sample.x, box, model.scale, most)
        case "grid":
            counts = grid_counts(ev, d)
            vertices = grid_points(grid_margins(box, counts)).T.copy()
        case "data" | "crossval":
            vertices = sample.x.T.copy()
        case "xbar":
            vertices = np.average(sample.x, axis=1, weights=sample.weights)[None]
        case "none":
            vertices = np.empty((0, d))
        case _:
            vertices = ev.xev.reshape(-1, d).copy()
    mesh = LocfitMesh(
        kind=ev.type, box=box, vertices=vertices, cells=cells if d > 1 else None, counts=counts
    )
    points = np.empty((len(vertices), d + 1))
    points[:, :d], points[:, d] = vertices, bandwidth_rule(solver, model)(vertices)
    return mesh, points


def _adaptive_tree(solver: Solver, model: LocfitModel, box: Floats) -> tuple[LocfitMesh, Floats]:
    d, adaptive = box.shape[1], model.acri != "none"
    if d == 1 and not adaptive and not model.styles:
        points, order, _ = chains_for(solver.windows, model, box, [[model.nn, model.h]])
        return LocfitMesh.of_chain(box, points[:, :1].copy(), order), points
    fixed, rule = math.nan if adaptive or model.nn else model.h, bandwidth_rule(solver, model)
    scale = model.scale
    if model.given_scale is not None:
        scale = np.where(np.equal(model.styles, CPAR), -model.given_scale, scale)
    points, cells, pseudo = grow_tree(box, scale, model.ev.cut, fixed, rule)
    mesh = LocfitMesh(
        kind="tree",
        box=box,
        vertices=points[:, :d].copy(),
        cells=cells if d > 1 else None,
        pseudo=pseudo if len(pseudo) else None,
    )
    return mesh, points


def bounding_box(extent: Floats, xlim: Floats | None, ev: LocfitStructure) -> Floats:
    """The 2 × d box of the fit."""
    box = extent
    if xlim is not None:
        margin = _NEAR_LIMIT * (box[1] - box[0])
        near = np.array([xlim[0] > box[0] - margin, xlim[1] < box[1] + margin])
        box = np.where(near, xlim, box)
        if (box[0] > box[1]).any():
            raise ValueError("'xlim' holds none of the data")
    if ev is not DEFAULT_TREE and any(ev.ll.tolist() + ev.ur.tolist()):
        d = box.shape[1]
        corners = np.array([per_axis(ev.ll, d, "ll"), per_axis(ev.ur, d, "ur")])
        if (corners[0] > corners[1]).any():
            raise ValueError(f"'ll' must not lie above 'ur', but they are {ev.ll} and {ev.ur}")
        box = np.where(corners[0] != corners[1], corners, box)
    return box


def bandwidth_rule(solver: Solver, model: LocfitModel) -> Callable[[Floats], Floats]:
    """A function that gives the bandwidth at each of m × d points."""
    windows = solver.windows
    count = windows.neighbour_count(model.nn)
    if model.acri != "none":
        return functools.partial(adaptive_bandwidths, solver, model, count)
    return functools.partial(windows.bandwidths, rule=windows.neighbourhood(count, model.h))


def chains_for(
    windows: Windows, model: LocfitModel, box: Floats, alphas: list[list[float]]
) -> Chains:
    """An adaptive tree on a line for each row (nn, h, …)."""
    rules = [windows.neighbourhood(windows.neighbour_count(row[0]), row[1]) for row in alphas]
    # A window of one row has no width at any observation, and there could be millions of those.
    if (1, 1, 0) in rules and (box == windows.extent).all() and np.ptp(box):
        raise endless_tree(box[0])
    return grow_chains(windows.table[0], box, model.scale, model.ev.cut, rules)


def grid_margins(box: Floats, counts: tuple[int, ...]) -> list[Floats]:
    """Evenly spaced points on each axis of a box, rounded as R's are."""
    margins = []
    for low, high, count in zip(*box.tolist(), counts, strict=True):
        steps = np.arange(float(count))
        margins.append((steps[::-1] * low + steps * high) / (count - 1))
    return margins


def grid_counts(ev: LocfitStructure, d: int) -> tuple[int, ...]:
    """The number of points on each axis of a grid."""
    counts = per_axis(ev.mg.tolist(), d, "mg")
    require_vertices(math.prod(counts), d, "lower 'mg'")
    return tuple(map(int, counts))


def require_vertices(count: float, d: int, way_out: str) -> None:
    """Refuse a structure with too many vertices."""
    if count > MOST_VERTICES:
        raise ValueError(
            f"the fit would need {count:.3g} vertices or more, and the limit is {MOST_VERTICES:,}; "
            f"{way_out}"
        )
    require_memory(count * (40.0 + 6 * d + 6 * 2**d), f"a fit at {count:.3g} vertices", way_out)


def grow_chains(
    x: Floats, box: Floats, scale: Floats, cut: float, rules: list[Neighbourhood]
) -> Chains:
    """Grow a tree on a line for each of the neighbourhoods among the sorted `x`."""
    capacity, starts = _USUAL_CAPACITY * len(rules), np.empty(len(rules) + 1, np.int64)
    table = np.array(rules, float)
    while True:
        points, order = np.empty((capacity, 2)), np.empty(capacity, np.int64)
        outcome, count = grow_on_line(x, box, scale, cut, table, points, order, starts)
        if outcome == trees.GROWN:
            return Chains(points[:count], order[:count], starts)
        fixed = [math.nan if stretch else floor for _, stretch, floor in rules]
        capacity = _larger_capacity(points[:count], capacity, box, scale, cut, fixed)
        if outcome == trees.ENDLESS:
            raise endless_tree(points[count - 1, :1])


def grow_tree(
    box: Floats, scale: Floats, cut: float, fixed: float, rule: Callable[[Floats], Floats]
) -> tuple[Floats, Ints, Ints]:
    """The `Growth.points` of a tree in R's order, and its cells and pseudo-vertices as a mesh has
    them. If the bandwidth `fixed` is NaN, `rule` gives those at m × d points."""
    d, corners = len(scale), range(2 ** len(scale))
    growth = _empty_growth(d, _USUAL_CAPACITY + (8 << d))
    growth.points[: 2**d], growth.cells[0, :AXIS] = [(*at, fixed) for at in _corners(box)], corners
    outcome, vertices, size = trees.WAITING, 2**d, 1
    while outcome != trees.GROWN:
        points = growth.points[:vertices]
        if outcome != trees.WAITING:
            capacity = _larger_capacity(points, len(growth.points), box, scale, cut, [fixed])
            if outcome == trees.ENDLESS:
                raise endless_tree(points[growth.cells[growth.stack[0], 0], :d])
            smaller, growth = growth, _empty_growth(d, capacity)
            for old, new in zip(smaller, growth, strict=True):
                new[: len(old)] = old
        elif math.isnan(fixed):
            unknown = np.isnan(points[:, d]).nonzero()[0]
            points[:, d][unknown] = rule(points[:, :d].take(unknown, axis=0))
        outcome, vertices, size = grow(growth, vertices, size, box, scale, cut, fixed)
    rank = growth.links[:vertices, trees.RANK] - 1
    order, cells = rank.argsort(), growth.cells[:size].copy()
    cells[:, :AXIS] = rank.take(cells[:, :AXIS])
    links = growth.links.take(order, axis=0)
    own = links[:, trees.PSEUDO].nonzero()[0]
    pseudo = np.empty((len(own), 3), np.int64)
    pseudo[:, 0], pseudo[:, 1:] = own, rank.take(links[own, : trees.PSEUDO])
    return growth.points.take(order, axis=0), cells, pseudo


def _corners(box: Floats) -> list[tuple[float, ...]]:
    """The corners of a box, the first axis fastest."""
    return [corner[::-1] for corner in itertools.product(*box.T[::-1].tolist())]


def _empty_growth(d: int, capacity: int) -> Growth:
    return Growth(
        np.zeros((capacity, d + 1)),
        np.zeros((capacity, trees.RANK + 1), np.int64),
        np.zeros((2 * capacity, 2**d + 2), np.int64),
        np.zeros(trees.DEEPEST * d + 4, np.int64),
    )


def endless_tree(near: Floats) -> ValueError:
    """The error for a tree that would split for ever around a point."""
    return ValueError(
        f"the bandwidth falls to zero near ({', '.join(f'{x:g}' for x in near)}), where a window's "
        "rows are all tied or it has only one, so the adaptive tree cannot finish; raise nn or add "
        "a fixed h, in 'alpha' or lp()"
    )


def _larger_capacity(
    points: Floats, capacity: int, box: Floats, scale: Floats, cut: float, fixed: list[float]
) -> int:
    """A capacity above the present one and what the bandwidths predict. Refuses too many."""
    with np.errstate(over="ignore"):
        extents = np.maximum((box[1] - box[0]) / scale, 0)
        # No neighbourhood outgrows one that is known by much more than the size of the box.
        widest = 2 * (np.fmax.reduce(points[:, -1], initial=0.0) + extents.sum())
        widths = np.where(np.isnan(fixed), widest, fixed)
        sides = extents / cut / widths[widths > 0, None]
        needed = max(float((1 + np.maximum(sides, 1)).prod(axis=1).sum()), capacity)
    require_vertices(needed, len(scale), "use a wider bandwidth or 'cut', or ev=dat() or lfgrid()")
    return int(max(min(4 * needed, MOST_VERTICES + (2 << len(scale))), 1.5 * capacity))


def grow_kd_tree(x: Floats, box: Floats, scale: Floats, most: int) -> tuple[Floats, Ints]:
    """The vertices and cells of the tree that splits d × n data at medians, down to `most` rows."""
    d, vertices = len(x), _corners(box)
    numbers: dict[tuple[float, ...], int] = {}
    lower_corners = [[k for k in range(2**d) if not k >> j & 1] for j in range(d)]
    x, scratch = x.copy(), np.empty(x.shape[1])
    cells, waiting = [[*range(2**d), 0, LEAF]], deque([(0, 0, len(scratch))])
    while waiting:
        c, first, last = waiting.popleft()
        if last - first <= most:
            continue
        axis, split, middle = split_at_median(x, first, last, scale, scratch)
        if middle == last:
            continue
        lower, upper = cells[c].copy(), cells[c].copy()
        for corner in lower_corners[axis]:
            start = vertices[cells[c][corner]]
            point = (*start[:axis], split, *start[axis + 1 :])
            if point not in numbers:
                numbers[point] = len(vertices)
                vertices.append(point)
            lower[corner | 1 << axis] = upper[corner] = numbers[point]
        cells[c][AXIS], cells[c][LOWER_HALF] = axis, len(cells)
        waiting += [(len(cells), first, middle), (len(cells) + 1, middle, last)]
        cells += [lower, upper]
    return np.array(vertices), np.array(cells, dtype=np.int64)


class _Trial(NamedTuple):
    usable: Bools
    residual_df: Floats
    score: Floats
    fits: LocalFits


class _BandwidthTrials:
    """Trial fits at a set of points, from which an adaptive bandwidth is chosen."""

    def __init__(self, solver: Solver, penalty: float, points: Floats) -> None:
        self.solver, self.penalty, self.points = solver, penalty, points
        windows = solver.windows
        self.d, self.most_df = windows.d, 0.95 * (windows.n - windows.basis.size)

    def at(self, which: Ints, h: Floats) -> _Trial:
        windows = self.solver.windows
        sites = windows.sites(self.points.take(which, axis=0), h)
        fits = self.solver.fit_at(sites)
        df = (fits.inverses * fits.sums.spread).sum(axis=(1, 2))
        mass = self.solver.squared_mass(sites, fits.sums)
        residual_df = mass - df
        score = (np.maximum(-2 * fits.sums.like, residual_df) + self.penalty * df) / mass
        return _Trial(fits.status == FITTED, residual_df, score, fits)

    def interval(self, trial: _Trial) -> tuple[Floats, Floats]:
        """The lower and upper confidence limits of a trial's estimates."""
        coefs, sums, inverses, *_ = trial.fits
        variance = np.einsum("sj,sjk,sk->s", inverses[:, 0], sums.spread, inverses[:, 0])
        margin = self.penalty * np.sqrt(np.maximum(variance, 0))
        return coefs[:, 0] - margin, coefs[:, 0] + margin


def adaptive_bandwidths(solver: Solver, model: LocfitModel, count: int, points: Floats) -> Floats:
    """Widen each window, from `count` observations or the fewest that give a fit, while the
    criterion improves."""
    windows, search = solver.windows, _BandwidthTrials(solver, model.adpen, points)
    count = max(count, windows.basis.size + 2)
    start, scores, waiting = np.empty(len(points)), np.empty(len(points)), np.arange(len(points))
    with np.errstate(all="ignore"):
        while waiting.size:
            start[waiting] = windows.bandwidths(
                points[waiting], windows.neighbourhood(count, model.h)
            )
            trial, count = search.at(waiting, start[waiting]), count + 1
            scores[waiting] = trial.score
            waiting = waiting[~trial.usable & (count < windows.n)]
        if model.acri == "cp":
            return _refine(search, start, *_climb(search, start, scores))
        return _by_intervals(search, start)


def _climb(search: _BandwidthTrials, start: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The bandwidths with the lowest Cp on a coarse ladder from `start`, and those values."""
    which, h = np.arange(len(start)), start
    state = np.zeros((len(start), 4))
    state[:, BEST], state[:, LOWEST] = start, scores
    # Where overhead outweighs the fits, several rungs are tried at once, needed or not.
    rungs = _RUNGS if len(start) * search.solver.windows.n < _FEW_PAIRS else 1
    for _ in range(_MOST_STEPS // rungs):
        if not which.size:
            break
        ladder = np.full((rungs + 1, len(which)), 1 + _COARSE / search.d)
        ladder[0] = h
        ladder = ladder.cumprod(axis=0)[1:]
        trial = search.at(np.concatenate([which] * rungs), ladder.ravel())
        on = np.ones(len(which), np.bool_)
        follow_ladder(
            which, ladder.ravel(), trial.score, trial.residual_df, search.most_df, state, on
        )
        which, h = which[on], ladder[-1, on]
    return state[:, BEST], state[:, LOWEST]


def _refine(search: _BandwidthTrials, start: Floats, winner: Floats, lowest: Floats) -> Floats:
    """Try two finer steps down from each winner that is not the `start`, and two up for as long
    as they improve on it."""
    tried = np.multiply.outer(1 + _FINE * _FINE_STEPS / search.d, winner)
    wanted = np.ones(tried.shape, np.bool_)
    wanted[:2] = winner > start
    scores = np.full(tried.shape, np.inf)
    scores[wanted] = search.at(wanted.nonzero()[1], tried[wanted]).score
    best, better = winner, wanted[0]
    for step, h, score in zip(_FINE_STEPS.tolist(), tried, scores, strict=True):
        better = (score < lowest) & (better if step == 2 else True)
        best, lowest = np.where(better, h, best), np.where(better, score, lowest)
    return best


def _by_intervals(search: _BandwidthTrials, start: Floats) -> Floats:
    best, everyone = start.copy(), np.arange(len(start))
    lower, upper = search.interval(search.at(everyone, start))

    def widen(which: Ints, h: Floats) -> tuple[Bools, Floats]:
        trial = search.at(which, h)
        low, high = search.interval(trial)
        meets = (low <= upper[which]) & (high >= lower[which])
        kept = which[meets]
        best[kept] = h[meets]
        lower[kept] = np.maximum(lower[kept], low[meets])
        upper[kept] = np.minimum(upper[kept], high[meets])
        return meets, trial.residual_df

    which = everyone
    for _ in range(_MOST_STEPS):
        if not which.size:
            break
        meets, residual_df = widen(which, best[which] * (1 + _COARSE / search.d))
        which = which[meets & (residual_df < search.most_df)]
    winner, which = best.copy(), everyone
    for k in (1, 2):
        which = which[widen(which, winner[which] * (1 + _FINE * k / search.d))[0]]
    return best
