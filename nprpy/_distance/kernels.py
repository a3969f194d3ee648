"""The loops of `dist`.

A row meets a transposed tile of later rows one coordinate at a time, so that the loops vectorise.
That is 1.5 to 2.5 times as fast as ``pdist``, which also lacks R's rules for missing values.
"""

import math

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats

EUCLIDEAN, MAXIMUM, MANHATTAN, CANBERRA, BINARY, MINKOWSKI = range(6)


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def _add_four(
    squared: bool, columns: Floats, k: int, own: Floats, skip: int, totals: Floats
) -> None:
    """Add the Euclidean or Manhattan terms of four finite coordinates, which need no counting."""
    a, b = columns[k, skip:], columns[k + 1, skip:]
    c, d = columns[k + 2, skip:], columns[k + 3, skip:]
    p, q, r, s = own[k], own[k + 1], own[k + 2], own[k + 3]
    if squared:
        for j in range(len(totals)):
            totals[j] += (p - a[j]) ** 2 + (q - b[j]) ** 2 + (r - c[j]) ** 2 + (s - d[j]) ** 2
    else:
        for j in range(len(totals)):
            totals[j] += abs(p - a[j]) + abs(q - b[j]) + abs(r - c[j]) + abs(s - d[j])


@kernel(inner=True)
def _add_coordinate(
    method: int, power: float, own: float, others: Floats, totals: Floats, counts: Floats
) -> None:
    """Add one coordinate's terms. A NaN term, from a gap or from Inf − Inf or 0/0, is skipped."""
    if method == MAXIMUM:
        for j in range(len(others)):
            term = abs(own - others[j])
            totals[j] = term if term > totals[j] else totals[j]
            counts[j] += term == term
    elif method == BINARY:
        for j in range(len(others)):
            seen = math.isfinite(own) & math.isfinite(others[j])
            totals[j] += seen & ((own != 0) != (others[j] != 0))
            # A pair of zeros is left out of the share, but still makes the distance defined.
            counts[j] += 1.0 if seen & ((own != 0) | (others[j] != 0)) else seen * 1e-300
    elif method == MINKOWSKI:
        for j in range(len(others)):
            term = abs(own - others[j]) ** power
            totals[j] += term if term == term else 0.0
            counts[j] += term == term
    else:
        for j in range(len(others)):
            term = abs(own - others[j])
            if method == EUCLIDEAN:
                term *= term
            elif method == CANBERRA:
                term = 1.0 if term == np.inf else term / (abs(own) + abs(others[j]))
            totals[j] += term if term == term else 0.0
            counts[j] += term == term


@kernel
def distances(
    points: Floats,
    first: int,
    columns: Floats,
    finite: bool,
    method: int,
    power: float,
    counts: Floats,
    out: Floats,
) -> None:
    """Fill in the pairs whose second row is in a tile: `columns`, transposed, from row `first` on.

    `counts` is scratch, with a number for each of its rows.
    """
    (n, d), last = points.shape, first + columns.shape[1]
    in_fours = d - d % 4 if finite and method in (EUCLIDEAN, MANHATTAN) else 0
    for i in range(last - 1):
        before, skip = i * n - i * (i + 3) // 2 - 1, max(i + 1 - first, 0)
        own, totals = points[i], out[before + first + skip : before + last]
        for j in range(len(totals)):
            totals[j], counts[j] = 0.0, in_fours
        for k in range(0, in_fours, 4):
            _add_four(method == EUCLIDEAN, columns, k, own, skip, totals)
        for k in range(in_fours, d):
            _add_coordinate(method, power, own[k], columns[k, skip:], totals, counts)
        scale = 1.0 if method == BINARY else float(d)
        if method == MAXIMUM:
            for j in range(len(totals)):
                totals[j] = totals[j] if counts[j] else np.nan
            continue
        if method in (CANBERRA, BINARY) or not finite:
            for j in range(len(totals)):
                totals[j] = totals[j] / (counts[j] / scale)
        if method == EUCLIDEAN:
            for j in range(len(totals)):
                totals[j] = math.sqrt(totals[j])
        elif method == MINKOWSKI:
            for j in range(len(totals)):
                totals[j] = totals[j] ** (1 / power)
