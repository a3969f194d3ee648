"""Distances from one row to all later rows, a coordinate at a time so that the loops vectorise."""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats

EUCLIDEAN, MAXIMUM, MANHATTAN, CANBERRA, BINARY, MINKOWSKI = range(6)

_TILE = 512


@kernel(fastmath={"contract"}, _nrt=False)
def _add_four(squared: bool, columns: Floats, k: int, i: int, first: int, totals: Floats) -> None:
    """Add the Euclidean or Manhattan terms of four finite coordinates, which need no counting."""
    a, b, c, d = (
        columns[k, first:],
        columns[k + 1, first:],
        columns[k + 2, first:],
        columns[k + 3, first:],
    )
    p, q, r, s = columns[k, i], columns[k + 1, i], columns[k + 2, i], columns[k + 3, i]
    if squared:
        for j in range(len(totals)):
            totals[j] += (p - a[j]) ** 2 + (q - b[j]) ** 2 + (r - c[j]) ** 2 + (s - d[j]) ** 2
    else:
        for j in range(len(totals)):
            totals[j] += abs(p - a[j]) + abs(q - b[j]) + abs(r - c[j]) + abs(s - d[j])


@kernel(_nrt=False)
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
    columns: Floats, finite: bool, method: int, power: float, start: int, stop: int, out: Floats
) -> None:
    """Fill in the pairs whose first row is in [start, stop). `columns` is the data transposed."""
    d, n = columns.shape
    counts = np.empty(_TILE)
    in_fours = d - d % 4 if finite and method in (EUCLIDEAN, MANHATTAN) else 0
    for i in range(start, stop):
        before = i * n - i * (i + 3) // 2 - 1
        for first in range(i + 1, n, _TILE):
            last = min(first + _TILE, n)
            totals = out[before + first : before + last]
            for j in range(len(totals)):
                totals[j], counts[j] = 0.0, in_fours
            for k in range(0, in_fours, 4):
                _add_four(method == EUCLIDEAN, columns, k, i, first, totals)
            for k in range(in_fours, d):
                _add_coordinate(
                    method, power, columns[k, i], columns[k, first:last], totals, counts
                )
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
