"""Kernels that summarise long vectors, choose between them, and interpolate."""

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Array, Bools, Floats

_RUN = 256


@kernel(allocates=True, fastmath=REORDER)
def centred_sums(
    x: Floats, y: Floats, x_centre: float, y_centre: float
) -> tuple[float, float, float, float, float]:
    """Σab, Σa, Σb, Σa² and Σb² of the deviations a and b from the centres."""
    products = sum_x = sum_y = squares_x = squares_y = 0.0
    for i in range(len(x)):
        a, b = x[i] - x_centre, y[i] - y_centre
        products += a * b
        sum_x += a
        sum_y += b
        squares_x += a * a
        squares_y += b * b
    return products, sum_x, sum_y, squares_x, squares_y


@kernel
def centre_rows(rows: Floats, centre: Floats, sums: Floats, squares: Floats) -> None:
    """Subtract `centre` from each row, and add up what remains, and its squares."""
    for i in range(len(rows)):
        for j in range(len(centre)):
            rows[i, j] = deviation = rows[i, j] - centre[j]
            sums[j] += deviation
            squares[j] += deviation * deviation


@kernel(fastmath=REORDER)
def sum_between(x: Floats, low: float, high: float) -> tuple[float, int, int]:
    """The sum of the values strictly between two, and how many are left out at each end."""
    total, lows, highs = 0.0, 0, 0
    for i in range(len(x)):
        total += x[i] if low < x[i] < high else 0.0
        lows += x[i] <= low
        highs += x[i] >= high
    return total, lows, highs


@kernel
def choose(holds: Bools, yes: Floats, no: Floats, out: Floats) -> None:
    """``np.where`` without a branch to mispredict. `yes` and `no` have one value, or one each."""
    for i in range(len(out)):
        first, second = yes[i if len(yes) > 1 else 0], no[i if len(no) > 1 else 0]
        out[i] = first if holds[i] else second


@kernel(allocates=True)
def count_passed(x: Floats, edges: Floats, strictly: bool, out: Array) -> None:
    """One less than the number of edges that each value passes. Unlike a search, it vectorises."""
    passed = np.empty(_RUN, np.int64)
    for start in range(0, len(x), _RUN):
        run, counts = x[start : start + _RUN], out[start : start + _RUN]
        for i in range(len(run)):
            passed[i] = -1
        for edge in edges:
            for i in range(len(run)):
                passed[i] += run[i] > edge if strictly else run[i] >= edge
        for i in range(len(run)):
            counts[i] = passed[i]


@kernel(allocates=True)
def interpolate(
    x: Floats,
    y: Floats,
    is_linear: bool,
    share: float,
    left: float,
    right: float,
    at: Floats,
    out: Floats,
) -> None:
    """Lines between sorted points, or else steps that take a `share` of the next point's height."""
    # A run of bisections advances together, so that none waits for its own loads.
    places = np.empty(_RUN, np.uint64)
    for start in range(0, len(at), _RUN):
        points, values, span = at[start : start + _RUN], out[start : start + _RUN], len(x)
        for k in range(len(points)):
            places[k] = 0
        while span > 1:
            half = np.uint64(span // 2)
            for k in range(len(points)):
                places[k] += half * np.uint64(x[places[k] + half] <= points[k])
            span -= span // 2
        for k in range(len(points)):
            i, point = np.int64(places[k]), points[k]
            if not x[0] <= point <= x[-1]:
                values[k] = left if point < x[0] else right if point > x[-1] else np.nan
            elif point == x[i] or not (is_linear or share):
                values[k] = y[i]
            elif is_linear:
                values[k] = y[i] + (y[i + 1] - y[i]) * ((point - x[i]) / (x[i + 1] - x[i]))
            else:
                values[k] = y[i + 1] if share == 1 else (1 - share) * y[i] + share * y[i + 1]
