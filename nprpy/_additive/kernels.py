"""The loops of backfitting. A term's values are held once per group of rows with the same x."""

import math

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints


@kernel
def group_rounded(
    ordered: Floats, order: Ints, origin: float, groups: Ints, rounded: Floats
) -> int:
    """Group the sorted values that agree to six significant digits from `origin`, and count them.

    `rounded` gets each group's rounded distance from `origin`.
    """
    count, low, high, power, places = 0, 1.0, 0.0, 1.0, 0
    for i in range(len(ordered)):
        value = ordered[i] - origin
        size = abs(value)
        if size < 1e-300:
            value = 0.0
        else:
            if not low <= size < high:
                exponent = math.floor(math.log10(size))
                places = 5 - exponent
                low, power = math.pow(10.0, exponent), math.pow(10.0, abs(places))
                high = 10 * low
            value = (
                np.rint(value * power) / power if places >= 0 else np.rint(value / power) * power
            )
        if count == 0 or value != rounded[count - 1]:
            rounded[count] = value
            count += 1
        groups[order[i]] = count - 1
    return count


@kernel(fastmath=REORDER)
def partial_means(
    groups: Ints, weights: Floats, residuals: Floats, totals: Floats, own: Floats, means: Floats
) -> float:
    """Each group's mean residual with the term's `own` value put back; and their weighted sum.

    `means` starts as zeros.
    """
    for i in range(len(groups)):
        means[np.uint64(groups[i])] += weights[i] * residuals[i]
    total = 0.0
    for g in range(len(means)):
        means[g] = own[g] + means[g] / totals[g] if totals[g] > 0 else 0.0
        total += totals[g] * means[g]
    return total


@kernel(fastmath=REORDER)
def remove_projection(basis: Floats, weights: Floats, values: Floats, effects: Floats) -> None:
    """Take from the values their fit to the rows of `basis`, orthonormal under the weights."""
    for j in range(len(basis)):
        effect = 0.0
        for i in range(len(values)):
            effect += basis[j, i] * weights[i] * values[i]
        for i in range(len(values)):
            values[i] -= effect * basis[j, i]
        effects[j] = effect


@kernel(fastmath=REORDER)
def replace_term(
    groups: Ints,
    totals: Floats,
    own: Floats,
    new: Floats,
    shift: float,
    scale: float,
    residuals: Floats,
    nonlinear: Floats,
) -> float:
    """Make `new` the term's `own` values, and return `weighted_squares` of their changes.

    The residuals also lose `shift`, and the sum of all terms, `nonlinear`, follows.
    """
    change = 0.0
    for g in range(len(own)):
        step = new[g] - own[g]
        own[g], new[g] = new[g], step
        change += totals[g] * (step * scale) ** 2
    for i in range(len(groups)):
        step = new[np.uint64(groups[i])]
        residuals[i] -= step + shift
        nonlinear[i] += step
    return change


@kernel(fastmath=REORDER)
def weighted_squares(weights: Floats, values: Floats, scale: float) -> float:
    """The weighted sum of squares of the values times `scale`."""
    total = 0.0
    for i in range(len(values)):
        total += weights[i] * (values[i] * scale) ** 2
    return total


@kernel(fastmath=REORDER)
def orthonormal_line(t: Floats, weights: Floats, basis: Floats) -> None:
    """A constant and a line in `t` that are orthonormal under the weights."""
    total = centre = spread = 0.0
    for i in range(len(t)):
        total, centre = total + weights[i], centre + weights[i] * t[i]
    centre /= total
    for i in range(len(t)):
        spread += weights[i] * (t[i] - centre) * (t[i] - centre)
    level, slope = 1 / math.sqrt(total), 1 / math.sqrt(spread)
    for i in range(len(t)):
        basis[0, i], basis[1, i] = level, slope * (t[i] - centre)
