"""Order statistics without sorting. Every `x` is a non-empty vector without NaN, left as it is."""

import math
from collections.abc import Sequence

import numpy as np

from nprpy._core.checks import for_kernel
from nprpy._core.kernel import kernel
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


@kernel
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


#: R's literal, which makes the median absolute deviation estimate a normal's σ.
MAD_CONSTANT = 1.4826

_SORTED_BELOW = 1024
_FUZZ = 4 * 2.0**-52
# Hyndman and Fan's (1996) continuous types put the k-th of n values at (k − a)/(n + 1 − a − b).
_PLOTTING_POSITIONS = {
    4: (0.0, 1.0),
    5: (0.5, 0.5),
    6: (0.0, 0.0),
    7: (1.0, 1.0),
    8: (1 / 3, 1 / 3),
    9: (3 / 8, 3 / 8),
}


def order_statistics(x: Floats, ranks: Sequence[int], *, overwrite: bool = False) -> list[float]:
    """The values that would stand at the 0-based `ranks` if `x` were sorted.

    With `overwrite`, `x` may be left in any order.
    """
    found = _select(x, sorted(set(ranks)), overwrite)
    return [found[rank] for rank in ranks]


def _select(x: Floats, ranks: list[int], overwrite: bool) -> dict[int, float]:
    if len(x) >= WORTH_BRACKETING and 0 < len(ranks) <= 10:
        # The extremes, and any two clusters of ranks, each take only a pass over the values.
        if ranks[0] == 0:
            return {0: float(x.min())} | _select(x, ranks[1:], overwrite)
        if ranks[-1] == len(x) - 1:
            return {ranks[-1]: float(x.max())} | _select(x, ranks[:-1], overwrite)
        breaks = [i for i in range(1, len(ranks)) if ranks[i] > ranks[i - 1] + 1]
        if len(breaks) in (2, 3):
            first, second = ranks[: breaks[1]], ranks[breaks[1] :]
            return _select(x, first, overwrite) | _select(x, second, overwrite)
    if not ranks:
        return {}
    work, places = _arrange(x, ranks, overwrite, None)
    return dict(zip(ranks, map(work.item, places), strict=True))


def _arrange(
    x: Floats, ranks: list[int], overwrite: bool, centre: float | None
) -> tuple[Floats, list[int]]:
    """Values of `x`, or distances from a `centre`, and where the ascending `ranks` now stand."""
    if len(x) >= WORTH_BRACKETING and (near := near_ranks(x, ranks, centre)):
        work, ranks = near
    elif centre is None:
        work = x if overwrite else x.copy()
    else:
        work = np.abs(gaps := x - centre, gaps)
    if len(work) < _SORTED_BELOW:
        work.sort()
    else:
        _place(work, 0, len(work), ranks)
    return work, ranks


def _place(work: Floats, start: int, stop: int, ranks: list[int]) -> None:
    """NumPy's vectorised selection takes one rank at a time, so halve the ranks around each."""
    if not ranks:
        return
    part = work[start:stop]
    if len(part) < _SORTED_BELOW * len(ranks):
        part.sort()
        return
    middle = len(ranks) // 2
    rank = ranks[middle]
    if rank in (start, stop - 1):
        found = start + (part.argmin() if rank == start else part.argmax())
        work[rank], work[found] = work[found], work[rank]
    else:
        part.partition(rank - start)
    _place(work, start, rank, ranks[:middle])
    _place(work, rank + 1, stop, ranks[middle + 1 :])


def quantiles(
    x: Floats, probs: Sequence[float], kind: int = 7, *, overwrite: bool = False
) -> list[float]:
    """The sample quantiles of one of R's nine types."""
    if len(x) < _SORTED_BELOW:
        work = x if overwrite else x.copy()
        work.sort()
        return [sorted_quantile(work, p, kind) for p in probs]
    places = [_between(len(x), p, kind) for p in probs]
    found = _select(x, sorted({rank for place in places for rank in place[:2]}), overwrite)
    return [_blend(found[below], found[above], share) for below, above, share in places]


def sorted_quantile(ordered: Floats, p: float, kind: int = 7) -> float:
    """One of `quantiles`, of values that are in order."""
    below, above, share = _between(len(ordered), p, kind)
    return _blend(ordered.item(below), ordered.item(above), share)


def _blend(low: float, high: float, share: float) -> float:
    return high if low == high or share == 1 else (1 - share) * low + share * high


def _between(n: int, p: float, kind: int) -> tuple[int, int, float]:
    """The 0-based ranks on either side of a quantile, and the share of the second."""
    rank, share = _position(n, p, kind)
    if 0 < rank < n:
        return rank - 1, rank - (share == 0), share
    return (0, 0, 0.0) if rank <= 0 else (n - 1, n - 1, 0.0)


def _position(n: int, p: float, kind: int) -> tuple[int, float]:
    """The 1-based rank below a quantile, and the share that the next rank has in it."""
    if kind <= 3:
        place = n * p - 0.5 * (kind == 3)
        rank = math.floor(place)
        on_a_rank = (0.0, 0.5, float(rank % 2))[kind - 1]
        return rank, 1.0 if place > rank else on_a_rank
    a, b = _PLOTTING_POSITIONS[kind]
    place = a + p * (n + 1 - a - b)
    fuzz = 0.0 if kind == 7 else _FUZZ
    rank = math.floor(place + fuzz)
    return rank, 0.0 if abs(place - rank) < fuzz else place - rank


def median_of(x: Floats, *, overwrite: bool = False) -> float:
    """R's ``median``."""
    return _median(x, overwrite, None)


def _median(x: Floats, overwrite: bool, centre: float | None) -> float:
    half, odd = divmod(len(x), 2)
    work, places = _arrange(x, [half] if odd else [half - 1, half], overwrite, centre)
    return _blend(work.item(places[0]), work.item(places[-1]), 0.5)


def interquartile_range(x: Floats, kind: int = 7) -> float:
    """R's ``IQR``."""
    low, high = quantiles(x, (0.25, 0.75), kind)
    return high - low


def median_deviation(x: Floats, centre: float | None = None) -> float:
    """The median of abs(x − centre), about the median by default. That must be finite."""
    return _median(x, False, median_of(x) if centre is None else centre)


@kernel(allocates=True)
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
