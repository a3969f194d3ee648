"""Kernels for the summaries of long vectors."""

from nprpy._core.kernel import REORDER, kernel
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
