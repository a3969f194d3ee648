"""Rules of integration. Each has a column per node: its place in the unit cube, then its weight."""

import functools
import math

import numpy as np

from nprpy._core.types import Floats
from nprpy._locfit.mesh import grid_points
from nprpy._numerics.weights import weight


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
