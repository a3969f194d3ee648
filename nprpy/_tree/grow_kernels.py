"""Growing a tree on lists that are sorted once, and stay partitioned by node."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Bools, Floats, Ints
from nprpy._tree.split_kernels import (
    GINI,
    MISSING_RANK,
    ROW,
    SQUARES,
    add_up,
    add_up_levels,
    best_cut_of_classes,
    best_cut_of_levels,
    best_cut_of_means,
    best_cut_of_two_classes,
    best_subset,
    deviance_under,
    score_two_levels,
)

NUMERIC, UNORDERED, ORDERED = range(3)

#: The columns of a node's record. Its rows lie from START to STOP in every list: the left child's
#: up to MIDDLE, the right child's up to END, and then those that lack the split's predictor.
START, STOP, DEPTH, MIDDLE, END, VARIABLE, BELOW, ABOVE, NODE_DEVIANCE, TOTALS = range(10)

_LEFT, _RIGHT, _HELD = 1, 2, 0
_LEAST_SHARE = 1e-6


class Job(NamedTuple):
    """What all nodes of a growing tree share. Each writes only to its own part of the arrays."""

    #: A row per predictor; factors as codes.
    columns: Floats
    kinds: Ints
    y: Floats
    w: Floats
    #: Compact forms for the search over cuts: `w`, or empty if all are 1; and whether `y` is 1.
    unequal_w: Floats
    is_second: Bools
    #: A row of entries per predictor, and a last one in the order of the data.
    lists: Ints
    criterion: int
    mincut: int
    minsize: int
    mindev: float
    #: One number, which the root fills in.
    root_deviance: Floats
    sides: Array
    spare: Ints


class LevelWork(NamedTuple):
    """One thread's scratch for the search over a factor's levels."""

    sums: Floats
    order: Ints
    codes: Ints
    goes_left: Bools
    #: By predictor, the best subset if it has been found already, or else -1.
    known_subsets: Ints


@kernel
def rank_entries(values: Floats, rows: Ints, entries: Ints) -> None:
    """List `rows` with the ranks of their sorted `values`, of which any NaN come last."""
    rank = 0
    for i in range(len(rows)):
        rank += i > 0 and values[i] != values[i - 1]
        entries[i] = (rank if values[i] == values[i] else MISSING_RANK) << 32 | rows[i]


@kernel
def rank_in_place(columns: Floats, lists: Ints) -> None:
    """The same for lists of rows that are in the order of their `columns`."""
    for j in range(len(columns)):
        rank, previous = -1, math.nan
        for i in range(lists.shape[1]):
            value = columns[j, lists[j, i] & ROW]
            rank, previous = rank + (value != previous), value
            lists[j, i] |= (rank if value == value else MISSING_RANK) << 32


@kernel
def repeat_entries(lists: Ints, counts: Ints, out: Ints) -> None:
    """The lists of a resample, in which each row occurs `counts` times."""
    for j in range(len(lists)):
        filled = 0
        for i in range(lists.shape[1]):
            entry = lists[j, i]
            count = counts[entry & ROW]
            # Two writes, wanted or not, spare most rows a branch that cannot be predicted.
            if count <= 2 and filled + 1 < out.shape[1]:
                out[j, filled] = out[j, filled + 1] = entry
            else:
                for copy in range(count):
                    out[j, filled + copy] = entry
            filled += count


@kernel
def count_present(entries: Ints) -> int:
    """How many entries come before those with a missing value."""
    count = len(entries)
    while count > 0 and entries[count - 1] >> 32 == MISSING_RANK:
        count -= 1
    return count


@kernel(inner=True)
def _divide(job: Job, record: Floats, start: int, stop: int, j: int, count: int) -> tuple[int, int]:
    """Split a node's part of every list, keeping its order. Returns where each child's part ends.

    The first `count` rows by predictor `j` go left. A factor has marked its rows' sides already.
    """
    lists, sides, spare = job.lists, job.sides, job.spare
    middle = end = start
    for i in range(start, stop):
        if lists[j, i] >> 32 == MISSING_RANK:
            sides[lists[j, i] & ROW] = _HELD
        elif count:
            sides[lists[j, i] & ROW] = _RIGHT - (i < start + count)
    record[BELOW] = job.columns[j, lists[j, start + count - 1] & ROW]
    record[ABOVE] = job.columns[j, lists[j, start + count] & ROW]
    for k in range(len(lists)):
        middle = waiting = start
        for i in range(start, stop):
            entry = lists[k, i & ROW]
            side = sides[entry & ROW]
            lists[k, middle & ROW] = spare[waiting & ROW] = entry
            middle += side & _LEFT
            waiting += side >> 1
        end = middle + waiting - start
        for i in range(end - middle):
            lists[k, (middle & ROW) + i] = spare[(start & ROW) + i]
    for i in range(end, stop):
        lists[-1, i] = lists[j, i] & ROW
    record[MIDDLE], record[END], record[VARIABLE] = middle, end, j
    return middle, end


@kernel(inner=True)
def _mark_sides(entries: Ints, codes: Floats, work: LevelWork, count: int, sides: Array) -> None:
    """Note the side of each row under a factor's split. Levels without weight go right."""
    level = 0
    for i in range(len(entries)):
        code = codes[entries[i] & ROW]
        while level < count - 1 and work.codes[level] < code:
            level += 1
        sides[entries[i] & ROW] = _RIGHT - (work.goes_left[level] and work.codes[level] == code)


@kernel(inner=True)
def _describe(
    job: Job, rows: Ints, record: Floats, totals: Floats, fit: Floats
) -> tuple[float, float]:
    """Record a node's totals and deviance. Returns the score to beat, or 0 for a leaf, and Σwy²."""
    squares = add_up(rows, job.y, job.w, job.criterion, totals)
    purity = 0.0
    for k in range(1, len(totals)):
        share = totals[k] / totals[0]
        purity += share * share
        if job.criterion == SQUARES:
            fit[0] = share
        else:
            fit[k - 1] = -2 * math.log(share) if share > 0 else 0.0
    deviance = record[NODE_DEVIANCE] = deviance_under(rows, job.y, job.w, job.criterion, fit)
    if record[DEPTH] == 0:
        job.root_deviance[0] = deviance
    target = deviance - job.mindev * job.root_deviance[0]
    if job.criterion == GINI:
        target = 2 * totals[0] * (1 - purity)
    splits = totals[0] >= job.minsize and target > _LEAST_SHARE * job.root_deviance[0]
    return float(target) if splits else 0.0, squares


@kernel
def grow_nodes(
    job: Job,
    stack: Ints,
    records: Floats,
    budget: int,
    scratch: Floats,
    running: Floats | None,
    table: Floats | None,
    pair_table: Floats | None,
    class_scratch: Floats | None,
    work: LevelWork | None,
    keys: Floats | None,
    partial: Floats | None,
) -> tuple[int, int]:
    """Grow depth first from the node in the first row of `stack`, for about `budget` steps.

    Returns the number of records written, and of nodes left on the stack. Each argument from
    `running` on is None if the tree has no use for it, and then its code is not compiled, which
    shortens the first call:

    - `running`: the running sums of regression;
    - `table`: t log t, for classification;
    - `pair_table`: the same for two unweighted classes, or else `class_scratch` for their totals;
    - `work`: for factors, with `keys` for cuts of their levels and `partial` for subsets of them.
    """
    y, w, lists, criterion, mincut = job.y, job.w, job.lists, job.criterion, job.mincut
    fit, spare_totals, sides, p = scratch[0], scratch[1], job.sides, len(job.kinds)
    written, waiting = 0, 1
    while waiting > 0 and written < len(records) and budget > 0:
        waiting -= 1
        start, stop = stack[waiting, START], stack[waiting, STOP]
        record, rows = records[written], lists[p, start:stop]
        record[START], record[STOP], record[DEPTH] = start, stop, stack[waiting, DEPTH]
        record[END], record[VARIABLE] = start, -1
        written += 1
        node_totals = record[TOTALS:]
        best, node_squares = _describe(job, rows, record, node_totals, fit)
        chosen, chosen_count = p, int(np.int64(0))
        for j in range(p if best > 0 else 0):
            end = start + count_present(lists[j, start:stop])
            entries = lists[j, start:end]
            held = deviance_under(lists[j, end:stop], y, w, criterion, fit)
            bound, score, count = best - held, math.inf, 0
            budget -= stop - start
            present, squares = node_totals, node_squares
            if end < stop:
                present = spare_totals
                squares = add_up(entries, y, w, criterion, present)
            if running is not None and job.kinds[j] == NUMERIC:
                score, count = best_cut_of_means(
                    entries, y, job.unequal_w, mincut, bound, running, start
                )
            if table is not None and job.kinds[j] == NUMERIC:
                if len(table) == 0:  # weights are added in the order of the cuts
                    present = spare_totals
                    add_up(entries, y, w, criterion, present)
                if pair_table is not None:
                    score, count = best_cut_of_two_classes(
                        entries, job.is_second, mincut, bound, int(present[2]), pair_table
                    )
                if class_scratch is not None:
                    score, count = best_cut_of_classes(
                        entries, y, w, mincut, bound, present, criterion, table, class_scratch
                    )
            if work is not None and job.kinds[j] != NUMERIC:
                codes, sums, ordered = job.columns[j], work.sums, job.kinds[j] == ORDERED
                levels = add_up_levels(entries, codes, y, w, criterion, sums, work.codes)
                if keys is not None and (ordered or len(present) <= 3):
                    score = best_cut_of_levels(
                        sums, levels, ordered, present, squares, mincut, criterion, table,
                        scratch[2], keys, work.order, work.goes_left,
                    )  # fmt: skip
                if partial is not None and table is not None and not ordered and levels > 1:
                    known = work.known_subsets[j]
                    first, last = (known, known + 1) if known >= 0 else (0, (1 << levels - 1) - 1)
                    score, number = best_subset(
                        sums, levels, first, last, present, mincut, criterion, table, partial
                    )
                    budget -= 4 * (last - first)
                    for level in range(levels):
                        work.goes_left[level] = ((2 * number + 1) >> level) & 1
                if levels == 2 and score < math.inf and criterion != GINI:
                    score = score_two_levels(sums, squares, table)
                if score < bound:
                    _mark_sides(entries, codes, work, levels, sides)
            if score < bound:
                best, chosen, chosen_count = score + held, j, count
        if chosen < p:
            middle, end = _divide(job, record, start, stop, chosen, chosen_count)
            stack[waiting, START], stack[waiting, STOP] = middle, end
            stack[waiting + 1, START], stack[waiting + 1, STOP] = start, middle
            stack[waiting, DEPTH] = stack[waiting + 1, DEPTH] = stack[waiting, DEPTH] + 1
            waiting += 2
    return written, waiting
