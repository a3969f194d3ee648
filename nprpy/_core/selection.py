"""Order statistics inside kernels."""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats


@kernel
def kth_smallest(values: Floats, count: int, k: int) -> float:
    """The `k`-th smallest, counting from 1, of ``values[:count]``, which it reorders.

    It takes linear time on average, sorted and heavily tied values included. They must not be NaN.
    """
    # Unsigned positions spare each access the test for a negative one.
    one = np.uint64(1)
    low, high, wanted = np.uint64(0), np.uint64(count), np.uint64(k - 1)
    scramble = high
    while high - low > one:
        scramble = scramble * np.uint64(6364136223846793005) + one
        anywhere = low + (((scramble >> np.uint64(32)) * (high - low)) >> np.uint64(32))
        a, b, c = values[low], values[anywhere], values[high - one]
        pivot = max(min(a, b), min(max(a, b), c))
        # Every value is swapped, so that no branch depends on a comparison.
        split = low
        for i in range(low, high):
            value = values[i]
            values[i] = values[split]
            values[split] = value
            split += np.uint64(value < pivot)
        if wanted < split:
            high = split
            continue
        if split == low:
            for i in range(low, high):
                value = values[i]
                values[i] = values[split]
                values[split] = value
                split += np.uint64(not value > pivot)
            if wanted < split:
                return float(pivot)
        low = split
    return float(values[low])
