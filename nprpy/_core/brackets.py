"""Order statistics of long vectors, sought only near their places in a subsample.

This is Floyd and Rivest's idea. It spares copying and partitioning all the data.
"""

import math
from collections.abc import Sequence

import numpy as np

from nprpy._core.checks import for_kernel
from nprpy._core.kernel import LEAN, kernel
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints

WORTH_BRACKETING = 150_000
_MOST_KEPT = 0.3


def near_ranks(
    x: Floats, ranks: Sequence[int], centre: float | None = None
) -> tuple[Floats, list[int]] | None:
    """A few values that include those of the ascending `ranks`, and their ranks among these few.

    Given a `centre`, the values are the distances from it. Returns None if the ranks
    do not lie in one or two clusters, or if the subsample misleads.
    """
    if not ranks:
        return None
    x, split = for_kernel(x), int(np.diff(ranks, prepend=ranks[0]).argmax())
    pilot = x[:: int(len(x) ** (1 / 3)) | 1]
    margin = 2 * math.sqrt(len(pilot))  # over four standard errors
    ends = np.array([ranks[0], ranks[split - 1], ranks[split], ranks[-1]])
    places = ends / len(x) * len(pilot) + (-margin, margin, -margin, margin)
    if places[1] >= places[2]:
        places[1:3] = places[3]
    if places[1] - places[0] + places[3] - places[2] > _MOST_KEPT * len(pilot):
        return None
    ordered = np.sort(pilot if centre is None else np.abs(pilot - centre))
    bounds = np.r_[-np.inf, ordered, np.inf].take(places.astype(np.intp) + 1, mode="clip")
    if bounds[1] >= bounds[2]:  # one interval, and a second that holds nothing
        split, bounds[1:] = len(ranks), (bounds[3], np.nan, np.nan)
    origin = math.nan if centre is None else float(centre)

    def collect(start: int, stop: int) -> tuple[Floats, Ints]:
        kept, below = np.empty(stop - start), np.empty(4, np.int64)
        return kept[: _collect(x[start:stop], origin, bounds, kept, below)].copy(), below

    kept, counts = zip(*map_blocks(collect, len(x), cost_each=1), strict=True)
    a, b, c, d = np.sum(counts, axis=0).tolist()
    first, second = ranks[:split], ranks[split:]
    if not (all(a <= rank < b for rank in first) and all(c <= rank < d for rank in second)):
        return None
    return np.concatenate(kept), [rank - a for rank in first] + [r - a - c + b for r in second]


@kernel(**LEAN)
def _collect(x: Floats, centre: float, bounds: Floats, kept: Floats, below: Ints) -> int:
    """Copy the values within two closed intervals; count those before each of the four `bounds`.

    The values are the distances from `centre`, unless that is NaN.
    """
    a, b, c, d = bounds[0], bounds[1], bounds[2], bounds[3]
    under_a = up_to_b = under_c = up_to_d = 0
    count, folds = np.uint64(0), centre == centre
    for start in range(0, len(x), 64):
        # One vector loop marks the few values to keep, as the bits of a word.
        part, marks = x[start : start + 64], np.uint64(0)
        for i in range(len(part)):
            value = abs(part[i] - centre) if folds else part[i]
            under_a += value < a
            up_to_b += value <= b
            under_c += value < c
            up_to_d += value <= d
            inside = ((value >= a) & (value <= b)) | ((value >= c) & (value <= d))
            marks |= np.uint64(inside) << np.uint64(i)
        while marks:
            lowest = marks & (~marks + np.uint64(1))
            value = part[(np.float64(lowest).view(np.int64) >> 52) - 1023]
            kept[count] = abs(value - centre) if folds else value
            count, marks = count + np.uint64(1), marks ^ lowest
    below[0], below[1], below[2], below[3] = under_a, up_to_b, under_c, up_to_d
    return int(count)
