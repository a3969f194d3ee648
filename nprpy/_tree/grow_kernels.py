"""Growing a tree on lists that are sorted once, and stay partitioned by node."""

import math
from typing import NamedTuple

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
    best_subset,
    deviance_under,
    inner,
    outer,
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
    #: A row of entries per predictor, and a last one in the order of the data.
    lists: Ints
    #: t log t by t, if all weights are 1; otherwise empty.
    table: Floats
    criterion: int
    mincut: int
    minsize: int
    mindev: float
    #: One number, which the root fills in.
    root_deviance: Floats
    sides: Array
    spare: Ints
    running: Floats


class LevelWork(NamedTuple):
    """One thread's room for the search over a factor's levels."""

    sums: Floats
    partial: Floats
    keys: Floats
    order: Ints
    codes: Ints
    goes_left: Bools
    #: By code, the levels that the best factor so far sends left.
    chosen: Bools
    #: By predictor, the best subset if it has been found already, or else -1.
    known_subsets: Ints


@outer
def rank_entries(values: Floats, rows: Ints, entries: Ints) -> None:
    """List `rows` with the ranks of their sorted `values`."""
    rank = 0
    for i in range(len(rows)):
        rank += i > 0 and values[i] != values[i - 1]
        entries[i] = rank << 32 | rows[i]


@outer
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


@outer
def count_present(entries: Ints) -> int:
    """How many entries come before those with a missing value."""
    count = len(entries)
    while count > 0 and entries[count - 1] >> 32 == MISSING_RANK:
        count -= 1
    return count


@inner
def _partition(entries: Ints, sides: Array, spare: Ints) -> tuple[int, int]:
    """Move the left child's entries to the front and the right child's next, in order."""
    left = right = 0
    for i in range(len(entries)):
        entry = entries[i]
        side = sides[entry & ROW]
        entries[left & ROW] = spare[right & ROW] = entry
        left += side & _LEFT
        right += side >> 1
    behind = entries[left:]
    for i in range(right):
        behind[i] = spare[i]
    return left, right


@inner
def _search_factor(
    job: Job, j: int, entries: Ints, rows: Ints, bound: float, scratch: Floats, work: LevelWork
) -> tuple[float, int]:
    """The score of a factor's best split, and the steps taken. One below `bound` is chosen."""
    criterion, totals = job.criterion, scratch[1]
    count = add_up_levels(entries, job.columns[j], job.y, job.w, criterion, work.sums, work.codes)
    if count < 2:
        return math.inf, 0
    squares = add_up(rows, job.y, job.w, criterion, totals)
    sums, ordered, goes_left = work.sums[:count], job.kinds[j] == ORDERED, work.goes_left
    steps = 0
    if ordered or len(totals) <= 3:
        score = best_cut_of_levels(
            sums, ordered, totals, squares, job.mincut, criterion, job.table,
            scratch[2], work.keys, work.order, goes_left,
        )  # fmt: skip
    else:
        known = work.known_subsets[j]
        first, steps = (known, 1) if known >= 0 else (0, (1 << (count - 1)) - 1)
        score, number = best_subset(
            sums, first, first + steps, totals, job.mincut, criterion, job.table, work.partial
        )
        for level in range(count):
            goes_left[level] = ((2 * number + 1) >> level) & 1
    if score < bound:
        for i in range(len(entries)):
            work.chosen[int(job.columns[j, entries[i] & ROW])] = False
        for level in range(count):
            work.chosen[work.codes[level]] = goes_left[level]
    return score, 4 * steps


@inner
def _describe(job: Job, rows: Ints, record: Floats, fit: Floats) -> float:
    """Record a node's totals and deviance. Returns the score to beat, or 0 for a leaf."""
    totals = record[TOTALS:]
    add_up(rows, job.y, job.w, job.criterion, totals)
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
    return float(target) if splits else 0.0


@outer
def grow_nodes(
    job: Job, stack: Ints, records: Floats, budget: int, scratch: Floats, work: LevelWork | None
) -> tuple[int, int]:
    """Grow depth first from the node in the first row of `stack`, for about `budget` steps.

    Returns the number of records written, and of nodes left on the stack. Without factors `work`
    is None, and their code is not compiled.
    """
    y, w, lists, criterion, sides = job.y, job.w, job.lists, job.criterion, job.sides
    fit, p = scratch[0], len(job.kinds)
    written, waiting = 0, 1
    while waiting > 0 and written < len(records) and budget > 0:
        waiting -= 1
        start, stop, depth = stack[waiting, START], stack[waiting, STOP], stack[waiting, DEPTH]
        record, rows, spare = records[written], lists[p, start:stop], job.spare[start:stop]
        record[START], record[STOP], record[DEPTH] = start, stop, depth
        record[END], record[VARIABLE] = start, -1
        written += 1
        budget -= len(rows)
        best = _describe(job, rows, record, fit)
        if best == 0:
            continue

        budget -= len(rows) * p
        chosen, chosen_count = -1, 0
        for j in range(p):
            entries = lists[j, start:stop]
            present = count_present(entries)
            held = deviance_under(entries[present:], y, w, criterion, fit)
            entries, score, count = entries[:present], math.inf, 0
            if job.kinds[j] != NUMERIC:
                if work is not None:
                    summed = rows if present == len(rows) else entries
                    score, steps = _search_factor(
                        job, j, entries, summed, best - held, scratch, work
                    )
                    budget -= steps
            elif criterion == SQUARES:
                sums, weights = job.running[0, start:stop], job.running[1, start:stop]
                score, count = best_cut_of_means(
                    entries, y, w, job.mincut, best - held, sums, weights
                )
            else:
                totals = record[TOTALS:]
                if present < len(rows) or len(job.table) == 0:
                    totals = scratch[1]
                    add_up(entries, y, w, criterion, totals)
                score, count = best_cut_of_classes(
                    entries, y, w, job.mincut, best - held, totals, criterion, job.table, scratch[2]
                )
            if score < best - held:
                best, chosen, chosen_count = score + held, j, count
        if chosen < 0:
            continue

        entries, values = lists[chosen, start:stop], job.columns[chosen]
        present = count_present(entries)
        for i in range(len(entries)):
            row = entries[i] & ROW
            is_left = i < chosen_count
            if work is not None and chosen_count == 0 and i < present:
                is_left = work.chosen[int(values[row])]
            sides[row] = _HELD if i >= present else _LEFT if is_left else _RIGHT
        record[BELOW] = values[entries[chosen_count - 1] & ROW]
        record[ABOVE] = values[entries[chosen_count] & ROW]
        left = right = 0
        for j in range(p + 1):
            left, right = _partition(lists[j, start:stop], sides, spare)
        for i in range(present, len(rows)):
            rows[i] = entries[i] & ROW
        middle, end = start + left, start + left + right
        record[MIDDLE], record[END], record[VARIABLE] = middle, end, chosen
        stack[waiting, START], stack[waiting, STOP] = middle, end
        stack[waiting + 1, START], stack[waiting + 1, STOP] = start, middle
        stack[waiting, DEPTH] = stack[waiting + 1, DEPTH] = depth + 1
        waiting += 2
    return written, waiting
