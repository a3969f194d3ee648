"""Distances between the rows of a matrix.

A row meets a transposed tile of later rows one coordinate at a time, so that the loops vectorise.
That is 1.5 to 2.5 times as fast as ``pdist``, which also lacks R's rules for missing values.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
import scipy

from nprpy._base.values import row_labels
from nprpy._core.checks import flag, number, numeric_matrix, option
from nprpy._core.kernel import FUSED, kernel
from nprpy._core.limits import require_memory, require_time
from nprpy._core.named import NamedArray
from nprpy._core.printing import columns_text, format_numbers
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.threads import map_tasks
from nprpy._core.types import Data, Floats, OrNone

EUCLIDEAN, MAXIMUM, MANHATTAN, CANBERRA, BINARY, MINKOWSKI = range(6)

_METHODS = ("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")
_MOST_PRINTED = 316
_TILE_CELLS = 10_240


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


class Dist(Result):
    """The lower triangle of a distance matrix, column by column, which is the order of ``pdist``.

    ``as_numeric`` and ``np.asarray`` give that vector, and ``as_matrix`` the square.
    """

    values: Floats
    Size: int
    Labels: tuple[str, ...] | OrNone
    Diag: bool
    Upper: bool
    method: str

    @property
    def _attributes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields[1:]}

    @property
    def _labels(self) -> tuple[str, ...]:
        return self.Labels or tuple(str(i + 1) for i in range(self.Size))

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def _square(self) -> Floats:
        require_memory(
            self.Size**2, f"a matrix of {self.Size:,} rows and columns", "use fewer rows"
        )
        return scipy.spatial.distance.squareform(self.values, checks=False)

    def _as_numeric(self) -> Floats:
        return self.values.copy()

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._square(), list(self._labels), list(self._labels))

    def _as_matrix(self) -> NamedArray:
        return NamedArray(self._square(), self._labels, self._labels)

    def _report(self) -> str:
        n = self.Size
        if n > _MOST_PRINTED or n < 2:
            return f"{len(self):,} {self.method} distances between {n:,} rows"
        cells = np.array(format_numbers(self._square()), dtype=object).reshape(n, n)
        if not self.Upper:
            cells[np.triu_indices(n, 1)] = ""
        if not self.Diag:
            np.fill_diagonal(cells, "")
        skip = int(not (self.Diag or self.Upper))
        shown = cells[skip:, : n - skip].T.tolist()
        return columns_text(shown, self._labels[skip:], self._labels[: n - skip])


@r_call("stats::dist")
def dist(
    x: Data, method: str = "euclidean", diag: bool = False, upper: bool = False, p: float = 2
) -> Dist:
    """The distances between the rows of a matrix, as R's ``dist``.

    Parameters
    ----------
    x : array_like or DataFrame
    method : {"euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski"}
    diag, upper : bool
        Whether the diagonal and the upper triangle are printed.
    p : float
        The power of the Minkowski distance; irrelevant to the others.

    Returns
    -------
    Dist

    Notes
    -----
    A coordinate that is missing in either row is skipped, and a sum is scaled up to make up for it.

    Examples
    --------
    >>> from nprpy import dist
    >>> dist([[0, 0], [3, 4], [6, 8]])
       1 2
    2  5
    3 10 5
    """
    method = option(method, "method", _METHODS)
    power = number(p, "p", above=0)
    points = numeric_matrix(x, "x", allow="any")
    n, d = points.shape
    if n == 0 or d == 0:
        raise ValueError(f"'x' must have rows and columns, but has shape {points.shape}")
    pairs = n * (n - 1) // 2
    way_out = "use a sample of the rows"
    require_memory(pairs, f"the distances between {n:,} rows", way_out)
    require_time(pairs * d, f"the distances between {n:,} rows of {d:,} columns", way_out)

    values, code, finite = np.empty(pairs), _METHODS.index(method), bool(np.isfinite(points).all())
    tile = min(max(_TILE_CELLS // d // 16 * 16, 16), 512)

    def fill(first: int) -> None:
        columns = points[first : first + tile].T.copy()
        distances(points, first, columns, finite, code, power, np.empty(tile), values)

    cost = 0.2 * pairs * (d * (100 if method == "minkowski" else 1) + 10)
    map_tasks(fill, range(0, n, tile)[::-1], cost=cost)
    return Dist(
        values=values,
        Size=n,
        Labels=row_labels(x),
        Diag=flag(diag, "diag"),
        Upper=flag(upper, "upper"),
        method=method,
    )
