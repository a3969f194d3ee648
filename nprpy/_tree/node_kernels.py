"""Walks over finished trees, whose nodes are listed depth first with the left child next."""

import math

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Bools, Floats, Ints
from nprpy._random.twister import State, draw_index
from nprpy._tree.grow_kernels import DEPTH, END, MIDDLE, START, STOP, VARIABLE
from nprpy._tree.split_kernels import ROW

#: Where a split on a factor sends a level.
NEITHER, LEFT, RIGHT = range(3)

_SAME_COMPLEXITY = 1e-4


@kernel
def link_nodes(
    records: Floats,
    given_rows: Ints,
    arranged_rows: Ints,
    root: int,
    parent: Ints,
    right: Ints,
    witness: Ints,
    where: Ints,
) -> None:
    """Link the nodes of a tree that starts at position `root`, and find where each row ended.

    A node's witness is the row whose position among those given is that of the node's parent.
    """
    for i in range(len(records)):
        node, above = root + i, root + i - 1 if i else -1
        while above >= 0 and records[above - root, DEPTH] >= records[i, DEPTH]:
            above = parent[above]
        parent[node], right[node], witness[node] = above, -1, -1
        if above >= 0 and above != node - 1:
            right[above] = node
        if 0 <= above - root < len(given_rows):
            witness[node] = given_rows[above - root]
        for position in range(int(records[i, END]), int(records[i, STOP])):
            where[arranged_rows[position]] = node


@kernel
def mark_level_sides(
    records: Floats, rows: Ints, columns: Floats, w: Floats, first_side: Ints, sides: Array
) -> None:
    """Note where each split on a factor sent the levels that have weight in its node."""
    for i in range(len(records)):
        first, middle, j = first_side[i], records[i, MIDDLE], records[i, VARIABLE]
        for position in range(int(records[i, START]), int(records[i, END]) * (first >= 0)):
            row = rows[position] & ROW
            if w[row] > 0:
                sides[first + int(columns[int(j), row])] = RIGHT - (position < middle)


@kernel(inner=True)
def _side(x: float, threshold: float, first_side: int, sides: Array) -> int:
    if x != x:
        return NEITHER
    if first_side >= 0:
        return int(sides[first_side + int(x)])
    return LEFT + (x >= threshold)


@kernel
def descend(
    columns: Floats,
    rows: Ints,
    variable: Ints,
    threshold: Floats,
    right: Ints,
    first_side: Ints,
    sides: Array,
    where: Ints,
    scratch: Ints,
    stack: Ints,
) -> None:
    """Move each of `rows` from its node in `where` to the deepest that it reaches.

    Neighbours that start at the same node are divided between its branches together, so that the
    loop over them has no branches. `scratch` has two rows like `where`.
    """
    moving, spare, first = scratch[0], scratch[1], 0
    while first < len(rows):
        stack[0, 0], stack[0, 1], waiting = where[first], first, 1
        while first < len(rows) and where[first] == stack[0, 0]:
            moving[first] = first << 32 | rows[first]
            first += 1
        stack[0, 2] = first
        while waiting:
            waiting -= 1
            node, start, stop = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
            j, cut, levels = variable[node], threshold[node], first_side[node]
            middle, rights = start, 0
            for i in range(start, stop):
                entry = moving[i & ROW]
                where[entry >> 32 & ROW] = node
                if j >= 0:
                    side = _side(columns[j, entry & ROW], cut, levels, sides)
                    moving[middle & ROW] = spare[rights & ROW] = entry
                    middle, rights = middle + (side & LEFT), rights + (side >> 1)
            for i in range(rights):
                moving[(middle & ROW) + i] = spare[i]
            stack[waiting, 0], stack[waiting, 1], stack[waiting, 2] = (
                right[node],
                middle,
                middle + rights,
            )
            waiting += rights > 0
            stack[waiting, 0], stack[waiting, 1], stack[waiting, 2] = node + 1, start, middle
            waiting += middle > start


@kernel
def average_leaves(
    columns: Floats,
    rows: Ints,
    variable: Ints,
    threshold: Floats,
    right: Ints,
    first_side: Ints,
    sides: Array,
    left_share: Floats,
    fits: Floats,
    stack: Floats,
    out: Floats,
) -> None:
    """Add to `out` the mean fit of the leaves of rows that take both branches where they stop."""
    for i in range(len(rows)):
        stack[0, 0], stack[0, 1], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, mass = int(stack[waiting, 0]), stack[waiting, 1]
            while variable[node] >= 0:
                x = columns[variable[node], rows[i]]
                side = _side(x, threshold[node], first_side[node], sides)
                if side == NEITHER:
                    stack[waiting, 0] = right[node]
                    stack[waiting, 1] = mass * (1 - left_share[node])
                    waiting += 1
                    mass *= left_share[node]
                node = right[node] if side == RIGHT else node + 1
            for k in range(fits.shape[1]):
                out[i, k] += mass * fits[node, k]


@kernel
def draw_tied_classes(state: State, tied: Bools, rows: Ints, classes: Ints) -> None:
    """For each of `rows` of `tied`, one of the classes that it marks, drawn as by ``sample``."""
    for i in range(len(rows)):
        count = 0
        for k in range(tied.shape[1]):
            count += tied[rows[i], k]
        skipped = draw_index(state, count)
        for k in range(tied.shape[1]):
            if tied[rows[i], k]:
                if skipped == 0:
                    classes[i] = k
                skipped -= 1


@kernel
def add_costs(
    where: Ints, y: Floats, w: Floats, parent: Ints, fits: Floats, by_class: bool, costs: Floats
) -> None:
    """Add the cost of the rows that pass each node to ``costs[0]``, and that end there to ``[1]``.

    `fits` has a row per node: its mean, or with `by_class` what a row of each class costs there.
    """
    for i in range(len(where)):
        node = where[i] if w[i] > 0 else -1
        while node >= 0:
            if by_class and y[i] == y[i]:
                cost = w[i] * fits[node, int(y[i])]
            else:
                cost = w[i] * (y[i] - fits[node, 0]) * (y[i] - fits[node, 0])
            costs[0, node] += cost
            if node == where[i]:
                costs[1, node] += cost
            node = parent[node]


@kernel(inner=True)
def _gather_branch(node: int, right: Ints, costs: Floats, branches: Floats) -> None:
    """A branch's cost, leaves, complexity and least complexity, from those of its children."""
    left, other = node + 1, right[node]
    branches[node, 0] = branches[left, 0] + branches[other, 0] + costs[1, node]
    branches[node, 1] = branches[left, 1] + branches[other, 1]
    branches[node, 2] = (costs[0, node] - branches[node, 0]) / (branches[node, 1] - 1)
    branches[node, 3] = min(branches[node, 2], branches[left, 3], branches[other, 3])


@kernel
def weakest_links(
    right: Ints, costs: Floats, branches: Floats, queue: Ints, rounds: Ints, complexities: Floats
) -> int:
    """Prune each tree in turn to its root, and return the number of rounds.

    Fills in each round's complexity, and the round (from 1) in which each node stops being split.
    Knowing the least complexity within each branch, a round visits only the paths that it changes.
    """
    never = len(right)
    for node in range(len(right) - 1, -1, -1):
        rounds[node] = never if right[node] >= 0 else 0
        branches[node, 0], branches[node, 1], branches[node, 3] = costs[0, node], 1.0, math.inf
        if right[node] >= 0:
            _gather_branch(node, right, costs, branches)
    count = root = 0
    while root < len(right):
        if rounds[root] != never:
            while right[root] >= 0:
                root = right[root]
            root += 1
            continue
        least = complexities[count] = branches[root, 3]
        tolerance = _SAME_COMPLEXITY * (1 + abs(least))
        count += 1
        queue[0], visited, queued = root, 0, 1
        while visited < queued:
            node = queue[visited]
            visited += 1
            if rounds[node] != never or branches[node, 3] - least >= tolerance:
                continue
            if branches[node, 2] - least >= tolerance:
                queue[queued], queue[queued + 1] = node + 1, right[node]
                queued += 2
            else:
                rounds[node] = count
                branches[node, 0], branches[node, 1] = costs[0, node], 1.0
                branches[node, 3] = math.inf
        for i in range(queued - 1, -1, -1):
            if rounds[queue[i]] == never:
                _gather_branch(queue[i], right, costs, branches)
    for node in range(len(right)):
        if right[node] >= 0:
            rounds[node + 1] = min(rounds[node + 1], rounds[node])
            rounds[right[node]] = min(rounds[right[node]], rounds[node])
    return count


@kernel
def sum_costs_by_round(parent: Ints, rounds: Ints, costs: Floats, totals: Floats) -> None:
    """Put the tree's cost before pruning, and after each round, in the second half of `totals`.

    Each node adds its cost to a range of rounds in a segment tree. Nothing is subtracted, so an
    infinite cost of new rows affects only the subtrees that have it.
    """
    size = len(totals) // 2
    for node in range(len(parent)):
        removed = rounds[parent[node]] if parent[node] >= 0 else size
        for kind in range(2):  # as a leaf, and before that for the rows held at it
            low, high = (
                (size, size + rounds[node]) if kind else (size + rounds[node], size + removed)
            )
            while low < high:
                if low & 1:
                    totals[low] += costs[kind, node]
                if high & 1:
                    totals[high - 1] += costs[kind, node]
                low, high = (low + 1) >> 1, high >> 1
    for i in range(2, len(totals)):
        totals[i] += totals[i >> 1]
