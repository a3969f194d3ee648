"""The compiled steps of a local density fit."""

import math

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.layout import FITTED, NOT_CONVERGED, STALLED
from nprpy._numerics.elementary import exp
from nprpy._numerics.linear_algebra import sweep_inverse
from nprpy._numerics.weights import apply_weight

#: The rows of the table of nodes: the weight function, that times the rule's weight, the share of
#: the tilted weight function, and then the monomials.
_WEIGHT, _MASS, _SHARE, MONOMIALS = 0, 1, 2, 3

#: The weight function as `apply_weight` takes it; or None if the rule holds it already, and the
#: spread is then meaningless.
Kind = tuple[int | None] | None

#: A step may lower the likelihood by this many tolerances.
_ALLOWED_FALL = 1e3
_GENTLE = 100.0
_NODES_AT_ONCE = 1024
_PEAK_WIDTHS = 8.0
_SHORTEST_STEP = 1e-12
_SINGULAR = 1e-16
# Nodes on the edge of the window stay inside it, however they are rounded.
_INSIDE = 1 - 1e-15


@kernel
def place_panels(means: Floats, boxes: Floats, peaked: bool, breaks: Floats) -> None:
    """Five breaks on each site's line: its ends, the kink of W at 0 and, if the tilt may be
    `peaked`, a point on each side of the data however close together they lie."""
    for s in range(len(means)):
        low, high, left, right = boxes[s, 0, 0], boxes[s, 1, 0], 0.0, 0.0
        if peaked:
            centre = means[s, 1]
            width = centre - low if centre - low < high - centre else high - centre
            width = math.sqrt(abs(means[s, 2] - centre * centre)) if len(means[s]) > 2 else width
            left, right = centre - _PEAK_WIDTHS * width, centre + _PEAK_WIDTHS * width
            left, right = left if left > low else low, right if right < high else high
        middle = left if left > 0 else right if right < 0 else 0.0
        breaks[s, 0, 0], breaks[s, 2, 0], breaks[s, 4, 0] = low, middle, high
        breaks[s, 1, 0], breaks[s, 3, 0] = left if left < 0 else 0.0, right if right > 0 else 0.0


@kernel(inner=True)
def _lay_nodes(breaks: Floats, rule: Floats, kind: Kind, steps: Ints, nodes: Floats) -> int:
    """Map a rule on the unit cube to each panel, and keep the nodes that have weight."""
    d, p = breaks.shape[1], len(steps)
    count = len(steps) - p  # 0, but a literal would compile `apply_weight` twice
    for panel in range(len(breaks) - 1):
        for i in range(rule.shape[1] if breaks[panel, 0] < breaks[panel + 1, 0] else 0):
            mass, square = rule[d, i], 0.0
            for j in range(d):
                width = breaks[panel + 1, j] - breaks[panel, j]
                u = breaks[panel, j] + width * rule[j, i]
                mass, square = mass * width, square + u * u
                if p > 1:
                    nodes[MONOMIALS + 1 + j, count] = u
            nodes[_WEIGHT, count], nodes[_MASS, count] = math.sqrt(square) * _INSIDE, mass
            count += (mass > 0) & (nodes[_WEIGHT, count] <= 1)
    if kind is not None:
        apply_weight(kind[0], nodes[_WEIGHT], count)
    for i in range(count):
        nodes[_MASS, i] *= 1.0 if kind is None else nodes[_WEIGHT, i]
        nodes[MONOMIALS, i] = 1.0
    for k in range(d + 1, p):
        parent, axis = MONOMIALS + steps[k, 0], MONOMIALS + 1 + steps[k, 1]
        for i in range(count):
            nodes[MONOMIALS + k, i] = nodes[parent, i] * nodes[axis, i]
    return count


@kernel(inner=True, fastmath=REORDER)
def _normalise(coefs: Floats, means: Floats, nodes: Floats, count: int) -> float:
    """Set the constant so that the shares add up to 1. Returns the mean log-likelihood."""
    shares, masses = nodes[_SHARE], nodes[_MASS]
    like = size = total = 0.0
    for i in range(count):
        shares[i] = 0.0
    for k in range(1, len(coefs)):
        coef, monomial = coefs[k], nodes[MONOMIALS + k]
        like, size = like + coef * means[k], size + abs(coef)
        for i in range(count):
            shares[i] += coef * monomial[i]
    # No monomial exceeds 1, so only a steep polynomial has to be lowered by its maximum.
    top = 0.0 if size < _GENTLE else -math.inf
    for i in range(count if top else 0):
        top = shares[i] if shares[i] > top else top
    for i in range(count):
        shares[i] = masses[i] * exp(shares[i] - top)
        total += shares[i]
    factor = 1 / total
    for i in range(count):
        shares[i] *= factor
    coefs[0] = -top - math.log(total)
    return like - top - math.log(total)


@kernel(inner=True, fastmath=REORDER)
def _moments(nodes: Floats, count: int, out: Floats) -> None:
    for first in range(0, count + 1, _NODES_AT_ONCE):
        last = first + _NODES_AT_ONCE if first + _NODES_AT_ONCE < count else count
        for a in range(len(out)):
            for b in range(a + 1):
                total = out[a, b] if first else 0.0
                for i in range(np.uint64(first), np.uint64(last)):
                    total += nodes[_SHARE, i] * nodes[MONOMIALS + a, i] * nodes[MONOMIALS + b, i]
                out[a, b] = out[b, a] = total


@kernel
def match_moments(
    breaks: Floats,
    rule: Floats,
    kind: Kind,
    steps: Ints,
    means: Floats,
    tolerances: Floats,
    maxit: int,
    coefs: Floats,
    moments: Floats,
    spread: Floats,
    status: Ints,
    nodes: Floats,
    work: Floats,
) -> None:
    """Fill in a `Tilt` by Newton's method, from `coefs` of 0. `work` is (p + 2) × p.

    Each site is integrated by `rule` between consecutive rows of its `breaks`.
    """
    p, count = len(steps), 0
    inverse, start, step = work[:p], work[p], work[p + 1]
    for s in range(len(coefs)):
        moved = s == 0
        for panel in range(breaks.shape[1] if s else 0):
            for j in range(breaks.shape[2]):
                moved |= breaks[s, panel, j] != breaks[s - 1, panel, j]
        if moved:
            count = _lay_nodes(breaks[s], rule, kind, steps, nodes)
        own, goal, found, tolerance = coefs[s], means[s], moments[s], tolerances[s]
        before, share, steps_taken, settled = -math.inf, 1.0, 0, False
        while True:
            like = _normalise(own, goal, nodes, count)
            if steps_taken and share and not like > before - _ALLOWED_FALL * tolerance:
                share = share / 10 if share > _SHORTEST_STEP else 0.0
            else:
                _moments(nodes, count, found)
                settled = abs(like - before) < tolerance or not maxit
                if settled or steps_taken == maxit or not sweep_inverse(found, inverse, _SINGULAR):
                    break
                for j in range(p):
                    total = 0.0
                    for k in range(1, p):
                        total += inverse[j, k] * (goal[k] - found[0, k])
                    start[j], step[j] = own[j], total
                before, share, steps_taken = like, 1.0, steps_taken + 1
            for j in range(p):
                own[j] = start[j] + share * step[j]
        unfinished = NOT_CONVERGED if steps_taken == maxit else STALLED
        status[s] = (FITTED if share else STALLED) if settled else unfinished
        for i in range(count):
            nodes[_SHARE, i] *= nodes[_WEIGHT, i]
        _moments(nodes, count, spread[s])
