"""From an evaluation structure to vertices and their bandwidths."""

import math

import numpy as np

from nprpy._core.types import Floats, Ints
from nprpy._locfit.adaptive import adaptive_bandwidths
from nprpy._locfit.estimator import Estimator
from nprpy._locfit.kernels import tree
from nprpy._locfit.mesh import LocfitMesh, grid_points
from nprpy._locfit.model import LocfitModel, per_axis
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.structures import DEFAULT_TREE, LocfitStructure
from nprpy._locfit.trees import (
    NO_NEIGHBOURHOODS,
    Forest,
    Neighbourhoods,
    endless_tree,
    grow_forest,
    grow_kd_tree,
    require_vertices,
)

#: A limit of the data moves the box if it is within this share of their range.
_NEAR_LIMIT = 0.2


def bounding_box(extent: Floats, xlim: Floats | None, ev: LocfitStructure) -> Floats:
    """The 2 × d box of the fit."""
    box = extent
    if xlim is not None:
        slack = _NEAR_LIMIT * (box[1] - box[0])
        near = np.array([xlim[0] > box[0] - slack, xlim[1] < box[1] + slack])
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


def bandwidths_at(
    estimator: Estimator, model: LocfitModel, points: Floats, nn: Floats | float, h: Floats | float
) -> Floats:
    """The bandwidth at each of m × d points."""
    windows = estimator.windows
    if model.acri == "none" and isinstance(nn, float) and not nn:
        return np.full(len(points), h)
    counts = windows.neighbour_count(np.full(len(points), nn))
    if model.acri != "none":
        return adaptive_bandwidths(estimator, model, points, counts, h)
    return np.maximum(windows.neighbour_distances(points, counts), h)


def forest_for(
    estimator: Estimator, model: LocfitModel, box: Floats, nn: list[float], h: list[float]
) -> Forest:
    """An adaptive tree for each pair of `nn` and `h`."""

    def rule(points: Floats, owners: Ints) -> Floats:
        return bandwidths_at(estimator, model, points, np.array(nn)[owners], np.array(h)[owners])

    adaptive, windows = model.acri != "none", estimator.windows
    fixed = np.array([math.nan if adaptive or share else h[k] for k, share in enumerate(nn)])
    near = NO_NEIGHBOURHOODS
    if windows.d == 1 and not adaptive and any(nn):
        ranks = windows.neighbour_count(np.array(nn)).tolist()
        # A window of one row has no width at any observation, and there could be millions of those.
        alone = any(rank == 1 and not floor for rank, floor in zip(ranks, h, strict=True))
        if alone and (box == windows.extent).all() and np.ptp(box):
            raise endless_tree(box[0])
        if all(1 <= rank <= windows.n for rank, share in zip(ranks, nn, strict=True) if share):
            near = Neighbourhoods(windows.table[0], np.array(ranks, np.int64), np.array(h, float))
    return grow_forest(box, model.scale, model.ev.cut, fixed, near, rule)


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


def place_vertices(
    estimator: Estimator, sample: LocfitSample, model: LocfitModel
) -> tuple[LocfitMesh, Floats]:
    """The mesh of a fit, and for each vertex a row of its coordinates and its bandwidth."""
    ev, d = model.ev, len(sample.x)
    box = bounding_box(estimator.windows.extent, model.xlim, ev)
    cells, counts = None, None
    match ev.type:
        case "tree":
            return _adaptive_tree(estimator, model, box)
        case "kdtree":
            most = math.floor(ev.cut / 4 * estimator.windows.n * min(model.nn, 1))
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
    bandwidths = bandwidths_at(estimator, model, vertices, model.nn, model.h)
    return mesh, np.column_stack([vertices, bandwidths])


def _adaptive_tree(
    estimator: Estimator, model: LocfitModel, box: Floats
) -> tuple[LocfitMesh, Floats]:
    points, links, cells, *_ = forest_for(estimator, model, box, [model.nn], [model.h])
    vertices = points[:, :-1].copy()
    if box.shape[1] == 1:
        return LocfitMesh(kind="tree", box=box, vertices=vertices), points
    own = links[:, tree.PSEUDO].nonzero()[0]
    pseudo = np.column_stack([own, links[own, : tree.PSEUDO]]) if own.size else None
    mesh = LocfitMesh(kind="tree", box=box, vertices=vertices, cells=cells.copy(), pseudo=pseudo)
    return mesh, points
