"""The split of one cell of a k-d tree."""

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats
from nprpy._numerics.selection import kth_smallest


@kernel
def split_at_median(
    x: Floats, start: int, stop: int, scale: Floats, room: Floats
) -> tuple[int, float, int]:
    """Split some columns of `x` at their median along the axis where they spread most.

    Those up to the median move to the front. Returns the axis, the median, and where they end.
    """
    axis, widest, count = 0, 0.0, stop - start
    for j in range(len(x)):
        values = x[j, start:]
        low = high = values[0]
        for i in range(count):
            low, high = (
                values[i] if values[i] < low else low,
                values[i] if values[i] > high else high,
            )
        if (high - low) / scale[j] > widest:
            axis, widest = j, (high - low) / scale[j]
    for i in range(count):
        room[i] = x[axis, start + i]
    median, end = kth_smallest(room, count, (count + 1) // 2), start
    # Every column is swapped, so that no branch depends on a comparison.
    for i in range(start, stop):
        is_low = x[axis, i] <= median
        for j in range(len(x)):
            x[j, i], x[j, end] = x[j, end], x[j, i]
        end += is_low
    return axis, median, end
