"""Running medians."""

import statistics

import numpy as np

from nprpy._core import checks
from nprpy._core.attributes import with_attributes
from nprpy._core.kernel import kernel
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints

_NA_ACTIONS = ("+Big_alternate", "-Big_alternate", "na.omit", "fail")
_BIG = 8e300
# The widest windows that are kept sorted: in any series, and in one of `_LONG` windows or more.
_NARROW, _NARROW_IF_LONG, _LONG = 41, 121, 1000
_MOST_LANES = 64


@r_call("stats::runmed", lacks={"print_level": 0})
def runmed(
    x: Data,
    k: int,
    endrule: str = "median",
    algorithm: str | None = None,
    na_action: str = "+Big_alternate",
) -> Floats:
    """Running medians of odd width, as R's ``runmed``.

    Parameters
    ----------
    x : array_like
    k : int
        The width of the window. An even or too large one is changed, with a warning.
    endrule : {"median", "keep", "constant"}
        The first and last ``k // 2`` values are smoothed by `smoothEnds`, are the data, or repeat
        the nearest full window's median.
    algorithm : {"Stuetzle", "Turlach"}, optional
        R's two algorithms give the same values, so this is irrelevant.
    na_action : {"+Big_alternate", "-Big_alternate", "na.omit", "fail"}
        Missing values count as huge and alternately positive and negative, starting with the sign
        given; or the others are smoothed without them; or they raise.

    Returns
    -------
    ndarray
        As long as `x`, with the width that was used in ``attr(result, "k")``.

    References
    ----------
    Suomela (2014), Median filtering is equivalent to sorting, arXiv:1406.1717.

    Examples
    --------
    >>> from nprpy import runmed
    >>> runmed([1, 2, 30, 4, 5, 6], 3)
    array([1., 2., 4., 5., 5., 5.])
    """
    action = checks.option(na_action, "na_action", _NA_ACTIONS)
    x = checks.numeric_vector(x, "x", allow="inf" if action == "fail" else "any")
    width = checks.integer(k, "k", at_least=0, truncate=True)
    rule = checks.option(endrule, "endrule", ("median", "keep", "constant"))
    if algorithm is not None:
        checks.option(algorithm, "algorithm", ("Stuetzle", "Turlach"))
    if width % 2 == 0:
        width += 1
        warn(f"'k' must be odd! Changing 'k' to {width}")
    missing = np.isnan(x)
    gaps = int(np.count_nonzero(missing))
    n = len(x) - gaps * (action == "na.omit")
    if width > n > 0:
        width = n - 1 + n % 2
        warn(f"'k' is bigger than 'n'! Changing 'k' to {width}")
    if width == 1 or n == 0:
        return with_attributes(np.array(x, dtype=np.float64), {"k": width})

    filled = x
    if gaps and action == "na.omit":
        filled = x[~missing]
    elif gaps:
        filled = x.copy()
        filled[missing] = np.resize([_BIG, -_BIG] if action[0] == "+" else [-_BIG, _BIG], gaps)
    smooth = _medians(filled, width, rule)
    if gaps and action != "na.omit":
        smooth[np.abs(smooth) == _BIG] = np.nan
    if rule == "median":
        _smooth_ends(smooth, width)
    if len(smooth) < len(x):
        present, smooth = smooth, x.copy()
        smooth[~missing] = present
    return with_attributes(smooth, {"k": width})


@r_call("stats::smoothEnds")
def smoothEnds(y: Data, k: int = 3) -> Floats:
    """Smooth a series' ends by ever narrower medians and Tukey's rule, as R's ``smoothEnds``.

    Parameters
    ----------
    y : array_like
        Missing values are left out of each median.
    k : int
        An odd width. The first and last ``k // 2`` values may change.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import smoothEnds
    >>> smoothEnds([40, 2, 3, 4, 5])
    array([2., 2., 3., 4., 5.])
    """
    values = checks.numeric_vector(y, "y", allow="any", copy=True)
    width = checks.integer(k, "k", at_least=1)
    if width % 2 == 0:
        raise ValueError(f"'k' must be odd, but is {width}")
    if width > 1:
        if len(values) < (least := max(width - 2, 3)):
            raise ValueError(f"'y' has {len(values)} values, and 'k' of {width} needs {least}")
        _smooth_ends(values, width)
    return values


def _medians(x: Floats, k: int, rule: str) -> Floats:
    """The medians of the full windows, between ends that are kept or constant."""
    n, half = len(x), k // 2
    smooth = np.empty(n)
    inner = smooth[half : n - half]
    # Work is shared out in whole windows, since each share has one to fill first.
    run = _narrow if k <= (_NARROW_IF_LONG if n >= _LONG * k else _NARROW) else _wide
    map_blocks(
        lambda a, b: run(x[a * k : (b + 1) * k - 1], k, inner[a * k : b * k]),
        (len(inner) + k - 1) // k,
        cost_each=k * min(2 + 0.25 * k, 40),
    )
    is_constant = rule == "constant"
    smooth[:half] = inner[0] if is_constant else x[:half]
    smooth[n - half :] = inner[-1] if is_constant else x[n - half :]
    return smooth


def _narrow(x: Floats, k: int, out: Floats) -> None:
    lanes = min(16 * (len(out) // (12 * k) + 1), _MOST_LANES, len(out))
    _narrow_medians(x, k, np.empty((2 * k + 4, lanes)), out)


def _wide(x: Floats, k: int, out: Floats) -> None:
    blocks = np.append(x, np.full(-len(x) % k, np.inf)).reshape(-1, k)
    links, ranked = np.empty((2, 3, k + 2), np.int64), np.empty((2, k + 2))
    _wide_medians(blocks, blocks.argsort(axis=1), links, ranked, out)


def _smooth_ends(values: Floats, k: int) -> None:
    ends = (values, values[::-1])
    if k > 3:
        for end, medians in zip(ends, [_growing(end[: k - 2].copy()) for end in ends], strict=True):
            end[: k // 2] = medians
    for end in ends:
        first, second, third = end[:3].tolist()
        end[0] = _median([first, second, second - 2 * (third - second)])


def _median(few: list[float]) -> float:
    present = [value for value in few if value == value]
    return statistics.median(present) if present else np.nan


def _growing(values: Floats) -> Floats:
    order = values.argsort()[: np.count_nonzero(values == values)]
    medians = np.empty(len(values) // 2 + 1)
    _growing_medians(values, order, np.empty((3, len(values) + 2), np.int64), medians)
    medians[1] = _median(values[:3].tolist())  # of two values, R takes the mean only here
    return medians


@kernel(inner=True, forceinline=True)
def _clamp(value: float, low: float, high: float) -> float:
    value = value if value > low else low
    return value if value < high else high


@kernel
def _narrow_medians(x: Floats, k: int, work: Floats, out: Floats) -> None:
    """Keep each window sorted, without a branch, in time k per value.

    `work` is (2k + 4) × lanes: a column per stretch of `x`, so that the loops vectorise.
    Its rows hold the window in order, the window as it came, and a rank's lower neighbour.
    """
    count, lanes = len(out), work.shape[1]
    length, below = (count + lanes - 1) // lanes, work[2 * k + 3]
    for j in range(2 * k + 3):
        for lane in range(lanes):
            work[j, lane] = np.inf
    for step in range(length + k - 1):
        entering, leaving = work[k + 2 + step % (k + 1)], work[k + 2 + (step + 1) % (k + 1)]
        for lane in range(lanes):
            entering[lane] = x[np.uint64(min(lane * length + step, len(x) - 1))]
            below[lane] = -np.inf
        for j in range(0, min(k, step + 1), 2):  # two ranks at once halve the loads
            first, second, third = work[j], work[j + 1], work[j + 2]
            for lane in range(lanes):
                a, b, c = first[lane], second[lane], third[lane]
                old, new = leaving[lane], entering[lane]
                low, middle, high = below[lane], a if a < old else b, b if b < old else c
                first[lane], second[lane] = _clamp(new, low, middle), _clamp(new, middle, high)
                below[lane] = high
        if step >= k - 1:
            done, medians = out[step - k + 1 :], work[k // 2]
            for lane in range((len(done) + length - 1) // length):
                done[np.uint64(lane * length)] = medians[lane]


@kernel
def _wide_medians(blocks: Floats, orders: Ints, links: Ints, ranked: Floats, out: Floats) -> None:
    """Suomela's (2014) median filter, in constant time per value once the blocks are sorted.

    `blocks` is the series in rows of k, and `orders` sorts each row. A window is the end of one row
    and the start of the next. Both are lists of ranks from 1 to k, which lose and gain one at each
    step, and each has a pointer to its first rank that is not among the window's smaller half.
    `links` is 2 × 3 × (k + 2), and `ranked` 2 × (k + 2).
    """
    k, old = blocks.shape[1], 0
    for block in range(len(blocks)):
        side = block & 1
        rank, before, after, values = links[side, 0], links[side, 1], links[side, 2], ranked[side]
        for r in range(k):
            rank[orders[block, r]], values[r + 1] = r + 1, blocks[block, orders[block, r]]
        for r in range(k + 2):
            before[r], after[r] = r - 1, r + 1
        values[0], values[k + 1] = -np.inf, np.inf
        if block == 0:
            old, out[0] = k // 2 + 1, values[k // 2 + 1]
            continue
        # Unlinked last to first, the ranks can be put back first to last.
        for i in range(k - 1, -1, -1):
            r = rank[i]
            after[before[r]], before[after[r]] = after[r], before[r]
        old_rank, old_before, old_after = links[1 - side, 0], links[1 - side, 1], links[1 - side, 2]
        old_values, new = ranked[1 - side], k + 1
        for i in range(min(k, len(out) - 1 - (block - 1) * k)):
            r, old_was = old_rank[i], old
            old_after[old_before[r]], old_before[old_after[r]] = old_after[r], old_before[r]
            # The old row gives up one of the smaller half, and the new one keeps its number.
            old = old_after[r] if r == old else old
            earlier = old_before[old]
            short = (r < old_was) | (earlier > 0)
            old = earlier if (r >= old_was) & (earlier > 0) else old
            r = rank[i]
            after[before[r]] = before[after[r]] = r
            new = before[new] if r < new else new
            from_old = (old <= k) & (old_values[old] <= values[new])
            old = old_after[old] if short & from_old else old
            new = after[new] if short & (not from_old) else new
            out[(block - 1) * k + i + 1] = min(old_values[old], values[new])
        old = new


@kernel
def _growing_medians(x: Floats, order: Ints, links: Ints, out: Floats) -> None:
    """`out[i]` is the lower median of the first 2i + 1 values, NaN apart.

    `order` sorts the values that are not NaN. Their list shrinks from the whole of `x`, with a
    pointer kept at its lower middle. `links` is 3 × (len(x) + 2).
    """
    rank, before, after, count = links[0], links[1], links[2], len(order)
    for r in range(count + 2):
        before[r], after[r] = r - 1, r + 1
    for r in range(count):
        rank[order[r]] = r + 1
    middle = (count + 1) // 2
    for i in range(len(x) - 1, -1, -1):
        if i % 2 == 0:
            out[i // 2] = x[order[middle - 1]] if count else np.nan
        if x[i] == x[i]:
            r = rank[i]
            if count % 2 and r >= middle:
                middle = before[middle]
            elif count % 2 == 0 and r <= middle:
                middle = after[middle]
            after[before[r]], before[after[r]] = after[r], before[r]
            count -= 1
