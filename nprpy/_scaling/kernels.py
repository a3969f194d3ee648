"""Distances from one row to all later rows, a coordinate at a time so that the loops vectorise."""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats

EUCLIDEAN, MAXIMUM, MANHATTAN, CANBERRA, BINARY, MINKOWSKI = range(6)

_TILE = 512


@kernel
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
    columns: Floats, method: int, power: float, start: int, stop: int, out: Floats
) -> None:
    """Fill in the pairs whose first row is in [start, stop). `columns` is the data transposed."""
    d, n = columns.shape
    counts = np.empty(_TILE)
    for i in range(start, stop):
        before = i * n - i * (i + 3) // 2 - 1
        for first in range(i + 1, n, _TILE):
            last = min(first + _TILE, n)
            totals = out[before + first : before + last]
            for j in range(len(totals)):
                totals[j] = counts[j] = 0.0
            for k in range(d):
                _add_coordinate(
                    method, power, columns[k, i], columns[k, first:last], totals, counts
                )
            scale = 1.0 if method == BINARY else float(d)
            if method == MAXIMUM:
                for j in range(len(totals)):
                    totals[j] = totals[j] if counts[j] else np.nan
                continue
            for j in range(len(totals)):
                totals[j] = totals[j] / (counts[j] / scale)
            if method == EUCLIDEAN:
                for j in range(len(totals)):
                    totals[j] = math.sqrt(totals[j])
            elif method == MINKOWSKI:
                for j in range(len(totals)):
                    totals[j] = totals[j] ** (1 / power)
