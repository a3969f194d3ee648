"""From an evaluation structure to vertices and their bandwidths."""

import functools
import math
from collections.abc import Callable

import numpy as np

from nprpy._core.types import Floats
from nprpy._locfit.adaptive import adaptive_bandwidths
from nprpy._locfit.estimator import Estimator
from nprpy._locfit.mesh import LocfitMesh, grid_points
from nprpy._locfit.model import LocfitModel, per_axis
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.structures import DEFAULT_TREE, LocfitStructure
from nprpy._locfit.trees import (
    Chains,
    endless_tree,
    grow_chains,
    grow_kd_tree,
    grow_tree,
    require_vertices,
)
from nprpy._locfit.windows import Windows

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


def bandwidth_rule(estimator: Estimator, model: LocfitModel) -> Callable[[Floats], Floats]:
    """What gives the bandwidth at each of m × d points."""
    windows = estimator.windows
    count = windows.neighbour_count(model.nn)
    if model.acri != "none":
        return functools.partial(adaptive_bandwidths, estimator, model, count)
    return functools.partial(windows.bandwidths, rule=windows.neighbourhood(count, model.h))


def chains_for(
    windows: Windows, model: LocfitModel, box: Floats, alphas: list[list[float]]
) -> Chains:
    """An adaptive tree on a line for each row (nn, h, …)."""
    counts = [(windows.neighbour_count(alpha[0]), alpha[1]) for alpha in alphas]
    # A window of one row has no width at any observation, and there could be millions of those.
    if (1, 0) in counts and (box == windows.extent).all() and np.ptp(box):
        raise endless_tree(box[0])
    rules = [windows.neighbourhood(*pair) for pair in counts]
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
    points = np.empty((len(vertices), d + 1))
    points[:, :d], points[:, d] = vertices, bandwidth_rule(estimator, model)(vertices)
    return mesh, points


def _adaptive_tree(
    estimator: Estimator, model: LocfitModel, box: Floats
) -> tuple[LocfitMesh, Floats]:
    d, adaptive = box.shape[1], model.acri != "none"
    if d == 1 and not adaptive:
        points = chains_for(estimator.windows, model, box, [[model.nn, model.h]]).points
        return LocfitMesh(kind="tree", box=box, vertices=points[:, :1].copy()), points
    fixed, rule = math.nan if adaptive or model.nn else model.h, bandwidth_rule(estimator, model)
    points, cells, pseudo = grow_tree(box, model.scale, model.ev.cut, fixed, rule)
    mesh = LocfitMesh(
        kind="tree",
        box=box,
        vertices=points[:, :d].copy(),
        cells=cells if d > 1 else None,
        pseudo=pseudo if len(pseudo) else None,
    )
    return mesh, points
