"""The loops of `runmed`. `out[i]` is the median of the `k` values from `x[i]` on; none is NaN."""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints


@kernel(inner=True, forceinline=True)
def _clamp(value: float, low: float, high: float) -> float:
    value = value if value > low else low
    return value if value < high else high


@kernel
def narrow_medians(x: Floats, k: int, work: Floats, out: Floats) -> None:
    """Keep each window sorted, without a branch, in time k per value.

    `work` is (2k + 4) × lanes: a column per stretch of `x`, which fills the processor's vectors.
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
                a, b, c, old, new = (
                    first[lane],
                    second[lane],
                    third[lane],
                    leaving[lane],
                    entering[lane],
                )
                low, middle, high = below[lane], a if a < old else b, b if b < old else c
                first[lane], second[lane] = _clamp(new, low, middle), _clamp(new, middle, high)
                below[lane] = high
        if step >= k - 1:
            done, medians = out[step - k + 1 :], work[k // 2]
            for lane in range((len(done) + length - 1) // length):
                done[np.uint64(lane * length)] = medians[lane]


@kernel
def wide_medians(blocks: Floats, orders: Ints, links: Ints, ranked: Floats, out: Floats) -> None:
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
def growing_medians(x: Floats, order: Ints, links: Ints, out: Floats) -> None:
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
