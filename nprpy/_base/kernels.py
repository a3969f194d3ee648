"""Kernels for the summaries of long vectors, and for interpolation."""

import numpy as np

from nprpy._core.kernel import LEAN, REORDER, kernel
from nprpy._core.types import Floats


@kernel(fastmath=REORDER)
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


@kernel(**LEAN)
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
    # All the bisections advance together, so that none waits for its own loads. `out` holds them.
    for k in range(len(at)):
        out[k] = 0.0
    places, span = out.view(np.uint64), len(x)
    while span > 1:
        half = np.uint64(span // 2)
        for k in range(len(at)):
            places[k] += half * np.uint64(x[places[k] + half] <= at[k])
        span -= span // 2
    for k in range(len(at)):
        i, point = np.int64(places[k]), at[k]
        if not x[0] <= point <= x[-1]:
            out[k] = left if point < x[0] else right if point > x[-1] else np.nan
        elif point == x[i] or not (is_linear or share):
            out[k] = y[i]
        elif is_linear:
            out[k] = y[i] + (y[i + 1] - y[i]) * ((point - x[i]) / (x[i + 1] - x[i]))
        else:
            out[k] = y[i + 1] if share == 1 else (1 - share) * y[i] + share * y[i + 1]
