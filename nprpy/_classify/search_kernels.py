"""Kernels that find each test row's nearest training rows.

A search lists, for one test row after another, every training row whose squared distance is at
most `reach` times the k-th smallest. Test row i owns ``rows[ends[i]:ends[i + 1]]`` and the same
stretch of `distances`. A search stops early once the lists have no room for all the training rows,
and returns how many test rows it has done. With ``own >= 0``, test row i is training row
``own + i``, which is then no neighbour of itself.

Ties hang on the last bit of a distance, so each is summed over the columns in order, as in R.
"""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.selection import kth_smallest
from nprpy._core.types import Array, Floats, Ints

LEAF_SIZE = 32
_SINGLE_PRECISION = 2.0**-23


@kernel(forceinline=True, _nrt=False)
def column_distances(columns: Floats, start: int, stop: int, point: Floats, out: Floats) -> None:
    """Squared distances from `point` to a stretch of the points that are stored in `columns`."""
    for j in range(stop - start):
        out[j] = 0.0
    for c in range(len(point)):
        column, coordinate = columns[c, start:stop], point[c]
        for j in range(stop - start):
            gap = column[j] - coordinate
            out[j] += gap * gap


@kernel(_nrt=False)
def _keep_nearest(
    rows: Ints, distances: Floats, start: int, stop: int, k: int, reach: float, scratch: Floats
) -> tuple[int, float]:
    """Cut a list of at least `k` down to those within reach; give its end and its k-th distance."""
    listed = distances[start:stop]
    for j in range(len(listed)):
        scratch[j] = listed[j]
    kth = kth_smallest(scratch, len(listed), k)
    end = np.uint64(start)
    for j in range(np.uint64(start), np.uint64(stop)):
        distance = distances[j]
        rows[end], distances[end] = rows[j], distance
        end += np.uint64(distance <= kth * reach)
    return int(np.int64(end)), kth


@kernel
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


@kernel
def search_tree(
    columns: Floats,
    order: Ints,
    spans: Ints,
    boxes: Floats,
    test: Floats,
    own: int,
    k: int,
    reach: float,
    ends: Ints,
    rows: Ints,
    distances: Floats,
    kth: Floats,
    scratch: Floats,
) -> int:
    """Search a k-d tree, nearer child first, passing over boxes that are out of reach."""
    p, n = columns.shape
    waiting, waiting_gaps = np.empty(64, np.int64), np.empty(64)
    for i in range(len(test)):
        start = end = ends[i]
        if start + n >= len(rows):
            return i
        point, itself = test[i], own + i if own >= 0 else -1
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


@kernel(fastmath={"reassoc"}, _nrt=False)
def single_precision_rows(
    x: Floats, centre: Floats, unit: float, are_training: bool, out: Array
) -> None:
    """Centred rows, extended so that a test row times a training row is their squared distance."""
    p = x.shape[1]
    factor = -2.0 if are_training else 1.0
    for i in range(len(x)):
        length = 0.0
        for c in range(p):
            value = (x[i, c] - centre[c]) * unit
            out[i, c] = value * factor
            length += value * value
        out[i, p], out[i, p + 1] = (1.0, length) if are_training else (length, 1.0)


@kernel
def search_estimates(
    estimates: Array,
    rough: Array,
    train: Floats,
    test: Floats,
    own: int,
    k: int,
    reach: float,
    ends: Ints,
    rows: Ints,
    distances: Floats,
    kth: Floats,
    scratch: Floats,
) -> int:
    """Search by single-precision `estimates` of all distances, measuring only the rows in doubt.

    `rough` are the test rows as `single_precision_rows` made them.
    """
    n, p = train.shape
    # An estimate of the distance d is off by less than error * (4 * length + d).
    error = (p + 8) * _SINGLE_PRECISION
    groups = min((max(3 * k, min(n // 16, 256)) + 31) // 32 * 32, n)
    least = np.empty(groups, np.float32)
    for i in range(len(test)):
        start = end = ends[i]
        if start + n + 4 >= len(rows):
            return i
        estimate, point, itself = estimates[i], test[i], own + i if own >= 0 else -1
        if own >= 0:
            estimate[itself] = np.inf

        # The k-th smallest of the groups' minima is a close upper bound on the k-th of all.
        for g in range(groups):
            least[g] = estimate[g]
        for first in range(groups, n, groups):
            part = estimate[first : first + groups]
            for g in range(len(part)):
                least[g] = part[g] if part[g] < least[g] else least[g]
        for g in range(groups):
            scratch[g] = least[g]
        merged = groups
        while merged >= 8 * k:
            merged //= 2
            for g in range(merged):
                scratch[g] = min(scratch[g], scratch[np.uint64(g + merged)])
        slack = 4 * error * rough[i, p] + 1e-30
        farthest = (kth_smallest(scratch, merged, k) + slack) / max(1 - error, 0.0) * reach
        bound = farthest * (1 + error) + slack

        open_groups = 0
        for g in range(groups):
            scratch[np.uint64(open_groups)] = g
            open_groups += least[g] <= bound
        for g in range(open_groups):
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
