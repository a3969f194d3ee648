"""The integral of a density estimate on a line, and of its square, from its vertices."""

import math

import numpy as np

from nprpy._core.types import Floats
from nprpy._locfit.density.rules import legendre_rule
from nprpy._locfit.kernels.layout import DENSITY, LOG
from nprpy._locfit.mesh import LocfitMesh
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.surface import column_of

_GAPS_AT_ONCE = 1024


def check_integrable(model: LocfitModel, name: str) -> None:
    """Raise unless the model is a density on a line."""
    if model.family != DENSITY or model.deriv:
        raise ValueError(f"{name} applies to densities only: no other 'family', and no 'deriv'")
    if len(model.scale) > 1:
        raise NotImplementedError(f"{name} is implemented for one variable only")


def integral(mesh: LocfitMesh, table: Floats, model: LocfitModel, squared: bool = False) -> float:
    """∫f or ∫f², for an f that is two quadratics on the link scale between each pair of vertices.

    A tail continues in a straight line, unless it would rise or cross ``xlim``.
    """
    x, order = mesh.chain()
    kept = ~np.isnan(table[order, 0])
    kept[1:] &= x[1:] > x[:-1]
    if np.count_nonzero(kept) < 2:
        raise ValueError("'ev' must have two or more distinct vertices to integrate the density")
    x, (values, slopes) = x[kept], table[order[kept], :2].T
    # In units of the range, the squares of densities and their slopes stay within bounds.
    length, in_logs = float(x[-1] - x[0]), model.link == LOG
    halves = (x[1:] - x[:-1]) / (2 * length)
    unit = 1.0 if in_logs else length
    values, slopes = values * unit + in_logs * math.log(length), slopes * unit * length
    lefts, rights = slopes[:-1], slopes[1:]
    if not model.deg:
        lefts = rights = (values[1:] - values[:-1]) / (2 * halves)
    if squared and in_logs:
        values, lefts, rights = 2 * values, 2 * lefts, 2 * rights
    elif squared:
        values, lefts, rights = values**2, 2 * values[:-1] * lefts, 2 * values[1:] * rights
    between = _log_quadratic if in_logs else _quadratic
    with np.errstate(over="ignore"):
        total = between(halves, values[:-1], values[1:], halves * lefts, halves * rights)
        low, high = (-math.inf, math.inf) if model.xlim is None else model.xlim[:, 0]
        ends = (values[0], lefts[0], x[0] - low), (values[-1], -rights[-1], high - x[-1])
        total += sum(_tail(value, fall, room / length, in_logs) for value, fall, room in ends)
    return total / length if squared else total


def _quadratic(halves: Floats, f0: Floats, f1: Floats, d0: Floats, d1: Floats) -> float:
    """The sum over gaps, whose end slopes d are per half of the gap."""
    return float(halves @ (f0 + f1 + (d0 - d1) / 3))


def _log_quadratic(halves: Floats, f0: Floats, f1: Floats, d0: Floats, d1: Floats) -> float:
    (t, masses), rise = legendre_rule(), (f1 - f0) / 2
    pieces = np.array([[f0, f1], [d0, -d1], [rise - (3 * d0 + d1) / 4, (d0 + 3 * d1) / 4 - rise]])
    powers, total = np.array([np.ones(len(t)), t, t * t]), 0.0
    for start in range(0, len(halves), _GAPS_AT_ONCE):
        gaps = slice(start, start + _GAPS_AT_ONCE)
        total += (halves[gaps] @ (np.exp(pieces[:, :, gaps].T @ powers) @ masses)).sum()
    return float(total)


def _tail(value: float, fall: float, room: float, in_logs: bool) -> float:
    """The area beyond an outer vertex, as far as a limit that is `room` away."""
    if in_logs:
        return float(np.exp(value) * -math.expm1(-fall * room) / fall) if fall > 0 else 0.0
    if not value * fall > 0:
        return 0.0
    reach = min(value / fall, room)
    return reach * (value - fall * reach / 2)


def renormalise(mesh: LocfitMesh, table: Floats, model: LocfitModel) -> None:
    """Change the vertices' table so that the density integrates to 1."""
    check_integrable(model, "'renorm'")
    total = integral(mesh, table, model)
    if not 0 < total < math.inf:
        raise ValueError(
            f"'renorm' cannot rescale an estimate whose integral is {total:g}; widen the bandwidth"
        )
    if model.link == LOG:
        table[:, 0] -= math.log(total)
    else:
        table[:, : column_of("infl", 1)] /= total
        table[:, column_of("infl", 1) : column_of("like", 1)] /= math.sqrt(total)
