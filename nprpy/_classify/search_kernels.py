"""Kernels that find each test row's nearest training rows.

A search lists, for one test row after another, every training row whose squared distance is at
most `reach` times the k-th smallest. Test row i owns ``rows[ends[i]:ends[i + 1]]`` and the same
stretch of `distances`. A search stops early if the lists run out of room, and returns how many
test rows it has done. Test row i is training row ``selves[i]``, and no neighbour of itself, unless
that is -1.

Ties hang on the last bit of a distance, so each is summed over the columns in order, as in R.
"""

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._numerics.selection import kth_smallest

LEAF_SIZE = 32
#: So many columns of estimates are added in one pass, for so many training rows at a time.
GROUP, _STRETCH = 4, 512
_SINGLE_PRECISION = 2.0**-23


@kernel(forceinline=True)
def column_distances(columns: Floats, start: int, stop: int, point: Floats, out: Floats) -> None:
    """Squared distances from `point` to a stretch of the points that are stored in `columns`."""
    for j in range(stop - start):
        out[j] = 0.0
    for c in range(len(point)):
        column, coordinate = columns[c, start:stop], point[c]
        for j in range(stop - start):
            gap = column[j] - coordinate
            out[j] += gap * gap


@kernel(inner=True, forceinline=True)
def _kth(values: Floats, count: int, k: int) -> float:
    """`kth_smallest`, which for the usual k of 1 needs no branches."""
    if k > 1:
        return kth_smallest(values, count, k)
    least = values[0]
    for j in range(count):
        least = values[j] if values[j] < least else least
    return float(least)


@kernel(inner=True)
def _keep_nearest(
    rows: Ints, distances: Floats, start: int, stop: int, k: int, reach: float, scratch: Floats
) -> tuple[int, float]:
    """Cut a list of at least `k` down to those within reach; give its end and its k-th distance."""
    listed = distances[start:stop]
    for j in range(len(listed)):
        scratch[j] = listed[j]
    kth = _kth(scratch, len(listed), k)
    end = np.uint64(start)
    for j in range(np.uint64(start), np.uint64(stop)):
        distance = distances[j]
        rows[end], distances[end] = rows[j], distance
        end += np.uint64(distance <= kth * reach)
    return int(np.int64(end)), kth


@kernel(allocates=True)
def split_nodes(
    columns: Floats, order: Ints, spans: Ints, boxes: Floats, first: int, last: int
) -> None:
    """Box the k-d tree's nodes `first` to `last`, and halve each across its widest column.

    Node i holds the points ``spans[i, 0]:spans[i, 1]``, and has the children 2i and 2i + 1.
    """
    most = spans[first, 1] - spans[first, 0] + LEAF_SIZE
    scratch, moved, places = np.empty(most), np.empty(most, np.int64), np.empty(most, np.uint64)
    for node in range(first, last):
        start, stop = spans[node, 0], spans[node, 1]
        count = stop - start
        widest, width = 0, -1.0
        for c in range(len(columns)):
            low, high = np.inf, -np.inf
            for value in columns[c, start:stop]:
                low, high = (value if value < low else low), (value if value > high else high)
            boxes[node, 0, c], boxes[node, 1, c] = low, high
            if high - low > width:
                widest, width = c, high - low
        if count <= LEAF_SIZE:
            continue

        half = (count + LEAF_SIZE - 1) // LEAF_SIZE // 2 * LEAF_SIZE  # so that leaves are full
        spans[2 * node, 0], spans[2 * node, 1] = start, start + half
        spans[2 * node + 1, 0], spans[2 * node + 1, 1] = start + half, stop
        values = columns[widest, start:stop]
        for j in range(count):
            scratch[j] = values[j]
        median = kth_smallest(scratch, count, half)
        ties_going_left = half
        for j in range(count):
            ties_going_left -= values[j] < median
        left, right = 0, half
        for j in range(count):
            tied = (values[j] == median) & (ties_going_left > 0)
            goes_left = int((values[j] < median) | tied)
            places[j] = right + (left - right) * goes_left
            ties_going_left -= tied
            left, right = left + goes_left, right + 1 - goes_left

        for c in range(len(columns)):
            values = columns[c, start:stop]
            for j in range(count):
                scratch[places[j]] = values[j]
            for j in range(count):
                values[j] = scratch[j]
        members = order[start:stop]
        for j in range(count):
            moved[places[j]] = members[j]
        for j in range(count):
            members[j] = moved[j]


@kernel(allocates=True)
def search_tree(
    columns: Floats,
    order: Ints,
    spans: Ints,
    boxes: Floats,
    test: Floats,
    selves: Ints,
    k: int,
    reach: float,
    ends: Ints,
    rows: Ints,
    distances: Floats,
    kth: Floats,
    scratch: Floats,
) -> int:
    """Search a k-d tree, nearer child first, passing over boxes that are out of reach."""
    p = len(columns)
    waiting, waiting_gaps = np.empty(64, np.int64), np.empty(64)
    for i in range(len(test)):
        start = end = ends[i]
        point, itself = test[i], selves[i]
        bound, crowded = np.inf, start + k
        waiting[0], waiting_gaps[0], depth = 1, 0.0, 1
        while depth:
            depth -= 1
            node = waiting[depth]
            if waiting_gaps[depth] > bound:
                continue
            first, last = spans[node, 0], spans[node, 1]
            if last - first > LEAF_SIZE:
                left, right, child = 0.0, 0.0, np.uint64(2 * node)
                sibling = child + np.uint64(1)
                for c in range(p):
                    x = point[c]
                    gap = x - min(max(x, boxes[child, 0, c]), boxes[child, 1, c])
                    left += gap * gap
                    gap = x - min(max(x, boxes[sibling, 0, c]), boxes[sibling, 1, c])
                    right += gap * gap
                nearer = np.int64(right < left)
                waiting[depth], waiting_gaps[depth] = 2 * node + 1 - nearer, max(left, right)
                waiting[depth + 1], waiting_gaps[depth + 1] = 2 * node + nearer, min(left, right)
                depth += 2
                continue
            if end + LEAF_SIZE >= len(rows):
                return i
            column_distances(columns, first, last, point, scratch)
            members = order[first:last]
            for j in range(last - first):
                row, distance = members[j], scratch[j]
                rows[np.uint64(end)], distances[np.uint64(end)] = row, distance
                end += (distance <= bound) & (row != itself)
            if end >= crowded:
                end, bound = _keep_nearest(rows, distances, start, end, k, reach, scratch)
                bound *= reach
                crowded = end + (end - start) // 2 + 4
        ends[i + 1], kth[i] = _keep_nearest(rows, distances, start, end, k, reach, scratch)
    return len(test)


@kernel(fastmath={"reassoc"})
def single_precision_columns(x: Floats, centre: Floats, unit: float, out: Array) -> None:
    """Centred rows, column by column in a zeroed `out`, whose last is their squared lengths."""
    for i in range(len(x)):
        length = 0.0
        for c in range(x.shape[1]):
            out[c, i] = value = (x[i, c] - centre[c]) * unit
            length += value * value
        out[-1, i] = length


@kernel(inner=True, fastmath=FUSED)
def _estimate(train: Array, test: Array, first: int, count: int, out: Array) -> None:
    """|x|² + |z|² - 2x·z for `count` test rows from `first`, and every training row."""
    n, minus_two = train.shape[1], np.float32(-2)
    for left in range(0, n, _STRETCH):
        stretch = range(np.uint64(left), np.uint64(min(left + _STRETCH, n)))
        for i in range(count):
            length = test[-1, first + i]
            for j in stretch:
                out[i, j] = train[-1, j] + length
        for c in range(0, len(train) - 1, GROUP):
            for i in range(count):
                x0, x1 = minus_two * test[c, first + i], minus_two * test[c + 1, first + i]
                x2, x3 = minus_two * test[c + 2, first + i], minus_two * test[c + 3, first + i]
                for j in stretch:
                    total = out[i, j] + train[c, j] * x0 + train[c + 1, j] * x1
                    out[i, j] = total + train[c + 2, j] * x2 + train[c + 3, j] * x3


@kernel(allocates=True)
def search_estimates(
    rough_train: Array,
    rough_test: Array,
    estimates: Array,
    train: Floats,
    test: Floats,
    selves: Ints,
    k: int,
    reach: float,
    ends: Ints,
    rows: Ints,
    distances: Floats,
    kth: Floats,
    scratch: Floats,
) -> int:
    """Search by single-precision `estimates` of all distances, measuring only the rows in doubt.

    The rough rows are from `single_precision_columns`. `estimates` holds a few test rows.
    """
    n, p = train.shape
    # An estimate of the distance d is off by less than error * (4 * length + d).
    error = (p + 8) * _SINGLE_PRECISION
    groups = min((max(3 * k, min(n // 16, 256)) + 31) // 32 * 32, n)
    most_in_group = n // groups + 1
    least, merged = np.empty(groups, np.float32), np.empty(groups, np.float32)
    # A minimum of floats in place compiles to masked stores, which are slow. That of their bits
    # differs only among negative estimates, of which any will do.
    bits, least_bits, merged_bits = (
        estimates.view(np.int32),
        least.view(np.int32),
        merged.view(np.int32),
    )
    for i in range(len(test)):
        start = end = ends[i]
        place = i % len(estimates)
        if place == 0:
            _estimate(rough_train, rough_test, i, min(len(estimates), len(test) - i), estimates)
        estimate, point, itself = estimates[place], test[i], selves[i]
        if itself >= 0:
            estimate[itself] = np.inf

        # The k-th smallest of the groups' minima is a close upper bound on the k-th of all.
        for g in range(groups):
            least_bits[g] = bits[place, g]
        for first in range(groups, n, groups):
            for g in range(np.uint64(min(groups, n - first))):
                least_bits[g] = min(least_bits[g], bits[place, np.uint64(first) + g])
        for g in range(groups):
            merged_bits[g] = least_bits[g]
        count = groups
        while count >= 8 * k:
            count //= 2
            for g in range(np.uint64(count)):
                merged_bits[g] = min(merged_bits[g], merged_bits[g + np.uint64(count)])
        for g in range(count):
            scratch[g] = merged[g]
        slack = 4 * error * rough_test[-1, i] + 1e-30
        farthest = (_kth(scratch, count, k) + slack) / max(1 - error, 0.0) * reach
        bound = farthest * (1 + error) + slack

        open_groups = 0
        for g in range(groups):
            scratch[np.uint64(open_groups)] = g
            open_groups += least[g] <= bound
        for g in range(open_groups):
            if end + most_in_group + 4 >= len(rows):
                return i
            row = int(scratch[g])
            while row < n:
                rows[np.uint64(end)] = row
                end += (estimate[np.uint64(row)] <= bound) & (row != itself)
                row += groups

        # Four sums at a time, because each must wait for its own additions.
        last = end - 1
        for j in range(start, end, 4):
            x0, x1 = train[rows[j]], train[rows[min(j + 1, last)]]
            x2, x3 = train[rows[min(j + 2, last)]], train[rows[min(j + 3, last)]]
            d0 = d1 = d2 = d3 = 0.0
            for c in range(p):
                g0, g1, g2, g3 = (
                    x0[c] - point[c],
                    x1[c] - point[c],
                    x2[c] - point[c],
                    x3[c] - point[c],
                )
                d0, d1, d2, d3 = d0 + g0 * g0, d1 + g1 * g1, d2 + g2 * g2, d3 + g3 * g3
            distances[j], distances[j + 1], distances[j + 2], distances[j + 3] = d0, d1, d2, d3
        ends[i + 1], kth[i] = _keep_nearest(rows, distances, start, end, k, reach, scratch)
    return len(test)
