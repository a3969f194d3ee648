"""Growing trees on a sample, or on resamples of it that share one sort."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from nprpy._core.limits import require_memory
from nprpy._core.sorting import sort_with_order
from nprpy._core.threads import map_blocks, map_tasks
from nprpy._core.types import Array, Floats, Ints
from nprpy._tree import grow_kernels as kernels
from nprpy._tree import split_kernels
from nprpy._tree.grow_kernels import Job, LevelWork
from nprpy._tree.node_kernels import LEFT, RIGHT, link_nodes
from nprpy._tree.nodes import TreeNodes
from nprpy._tree.sample import TreeSample

T = TypeVar("T")
R = TypeVar("R")

#: The most levels of which a tree with three or more classes searches all subsets.
MOST_SUBSET_LEVELS = 32
#: With more levels than this, that search is shared among threads and can be interrupted.
_QUICK_SUBSET_LEVELS = 17

# A step is one row of one list, and takes a few nanoseconds.
_STEPS_PER_TASK = 400_000
_NODES_PER_TASK = 1024
_STEP_COST = 4.0
#: A tree on more values than this takes too long to be one thread's uninterruptible task.
_LARGE_SAMPLE = 1_000_000
#: A mean this many times the spread would cost the sums of squares too many digits.
_DWARFS = 1e3


class Rule(NamedTuple):
    """When and how nodes are split."""

    mincut: int = 5
    minsize: int = 10
    mindev: float = 0.01
    gini: bool = False


class Grower:
    """A sample with its predictors sorted, from which any number of trees can grow."""

    def __init__(self, sample: TreeSample) -> None:
        p, n = sample.columns.shape
        require_memory(3.0 * (p + 3) * n, f"a tree on {n:,} rows of {p:,} predictors", "use fewer")
        self.sample = sample
        classes = sample.coding.classes
        self.class_count = 0 if classes is None else len(classes)
        self.level_counts = np.array([*map(len, sample.coding.levels), 0])
        self.most_levels = int(self.level_counts.max())
        kinds = set(sample.coding.kinds.tolist())
        self.searches_subsets = self.class_count > 2 and kernels.UNORDERED in kinds
        self.cuts_levels = kernels.ORDERED in kinds or (
            kernels.UNORDERED in kinds and not self.searches_subsets
        )
        self.wide_factors = self._wide_factors()
        self.centre, self.scale = (0.0, 1.0) if self.class_count else _location_and_scale(sample)
        self.y = (sample.y - self.centre) / self.scale
        self.table = np.empty(0)
        if self.class_count and (sample.w == 1).all():
            self.table = np.empty(n + 1)
            split_kernels.fill_t_log_t(self.table)
        self.lists = np.empty((p + 1, n), np.int64)
        self.lists[p] = np.arange(n)
        map_tasks(self._sort, range(p), cost=10.0 * n * p)

    def _sort(self, j: int) -> None:
        values, entries = self.sample.columns[j], self.lists[j]
        gaps = np.isnan(values)
        if not gaps.any():
            return kernels.rank_entries(*sort_with_order(values), entries)
        rows = np.flatnonzero(~gaps)
        ordered, order = sort_with_order(values[rows])
        entries[len(rows) :] = np.flatnonzero(gaps) | split_kernels.MISSING_RANK << 32
        return kernels.rank_entries(ordered, rows[order], entries)

    def _wide_factors(self) -> list[int]:
        """The predictors whose subsets take long to search. One with too many raises."""
        if not self.searches_subsets or self.most_levels <= _QUICK_SUBSET_LEVELS:
            return []
        sample, wide = self.sample, []
        for j in np.flatnonzero(sample.coding.kinds == kernels.UNORDERED).tolist():
            codes = sample.columns[j, sample.w > 0]
            count = np.count_nonzero(np.bincount(codes[~np.isnan(codes)].astype(np.int64)))
            if count > MOST_SUBSET_LEVELS:
                raise ValueError(
                    f"{sample.coding.names[j]!r} has {count} levels, and a tree with "
                    f"{self.class_count} classes would search all 2^{count - 1} subsets of them; "
                    f"the limit is {MOST_SUBSET_LEVELS} levels, so merge some, or make the factor "
                    "ordered"
                )
            wide += [j] * (count > _QUICK_SUBSET_LEVELS)
        return wide

    def map(self, function: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
        """`function` of each task, where each grows a tree. Large trees share threads within."""
        alone = self.lists.size > _LARGE_SAMPLE or bool(self.wide_factors)
        cost = 0.0 if alone else 5 * _STEP_COST * self.lists.size * len(tasks)
        return map_tasks(function, tasks, cost=cost)

    def grow(
        self, rule: Rule, rows: Ints | None = None, w: Floats | None = None, *, last: bool = False
    ) -> tuple[TreeNodes, Ints]:
        """A tree, and the node of each row that it was grown on.

        `rows` picks a resample, and `w` replaces the sample's weights. The `last` tree may use the
        sorted lists up.
        """
        sample, n = self.sample, len(self.y)
        if rows is None:
            lists = self.lists if last else self.lists.copy()
        else:
            lists = np.empty((len(self.lists), len(rows)), np.int64)
            kernels.repeat_entries(self.lists, np.bincount(rows, minlength=n), lists)
        criterion = split_kernels.GINI if rule.gini else split_kernels.DEVIANCE
        job = Job(
            columns=sample.columns,
            kinds=sample.coding.kinds,
            y=self.y,
            w=sample.w if w is None else w,
            lists=lists,
            criterion=criterion if self.class_count else split_kernels.SQUARES,
            mincut=min(rule.mincut, 2**62),
            minsize=min(rule.minsize, 2**62),
            mindev=rule.mindev,
            root_deviance=np.empty(1),
            sides=np.empty(n, np.uint8),
            spare=np.empty(lists.shape[1], np.int64),
        )
        table = None if not self.class_count else self.table if w is None else self.table[:0]
        records = self._records(job, table)
        return self._finish(job, records, sample.y if rows is None else sample.y[rows])

    def _records(self, job: Job, table: Floats | None) -> Floats:
        """Grow in rounds of short tasks, each of which hands back the nodes that it left."""
        running = np.empty((job.lists.shape[1], 2)) if table is None else None
        grow_branch = functools.partial(self._grow_branch, job, running, table)
        records, waiting = grow_branch([0, job.lists.shape[1], 0])
        if not waiting:
            return records
        parts = [records]
        while waiting:
            steps = len(job.lists) * sum(stop - start for start, stop, _ in waiting)
            cost = 0.0 if self.wide_factors else _STEP_COST * steps
            grown = map_tasks(grow_branch, waiting, cost=cost)
            parts += [records for records, _ in grown]
            waiting = [node for _, left in grown for node in left]
            waiting.sort(key=lambda node: node[kernels.START] - node[kernels.STOP])
        records = np.concatenate(parts)
        return records[np.lexsort((records[:, kernels.DEPTH], records[:, kernels.START]))]

    def _grow_branch(
        self, job: Job, running: Floats | None, table: Floats | None, node: list[int]
    ) -> tuple[Floats, list[list[int]]]:
        start, stop, _ = node
        width = 1 + max(self.class_count, 1)
        records = np.empty((min(2 * (stop - start), _NODES_PER_TASK), kernels.TOTALS + width))
        stack = np.empty((len(records) + 1, 3), np.int64)
        stack[0] = node
        work = _level_work(self.most_levels, width, len(job.kinds)) if self.most_levels else None
        keys = np.empty(self.most_levels) if self.cuts_levels else None
        partial = np.empty((MOST_SUBSET_LEVELS, width)) if self.searches_subsets else None
        budget = _STEPS_PER_TASK
        if work is not None and table is not None:
            for j in self.wide_factors:
                work.known_subsets[j], budget = _search_subsets(job, table, j, node, work), 1
        written, left = kernels.grow_nodes(
            job, stack, records, budget, np.empty((3, width)), running, table, work, keys, partial
        )
        return records[:written].copy(), stack[:left].tolist()

    def _finish(self, job: Job, records: Floats, y: Floats) -> tuple[TreeNodes, Ints]:
        parent, right = np.empty((2, len(records)), np.int64)
        where = np.empty(len(self.y), np.int64)
        link_nodes(records, job.lists[-1], parent, right, where)
        variable = records[:, kernels.VARIABLE].astype(np.int64)
        first_side, sides = self._level_sides(job, records, variable)
        cut, threshold = _cuts(records, np.flatnonzero((variable >= 0) & (first_side < 0)))

        size, totals = records[:, kernels.TOTALS].copy(), records[:, kernels.TOTALS + 1 :]
        fits = totals / size[:, None]
        nodes = TreeNodes(
            parent=parent,
            right=right,
            depth=records[:, kernels.DEPTH].astype(np.int64),
            variable=variable,
            cut=cut,
            threshold=threshold,
            first_side=first_side,
            sides=sides,
            size=size,
            deviance=records[:, kernels.NODE_DEVIANCE] * self.scale * self.scale,
            fits=fits if self.class_count else fits * self.scale + self.centre,
            classes=_node_classes(totals, parent, y) if self.class_count else None,
        )
        return nodes, where

    def _level_sides(self, job: Job, records: Floats, variable: Ints) -> tuple[Ints, Array]:
        """For the splits on factors, the side of each level that has weight in the node."""
        if not self.most_levels:
            return np.full(len(records), -1), np.empty(0, np.uint8)
        widths = self.level_counts[variable]
        starts = widths.cumsum() - widths
        sides = np.zeros(starts[-1], np.uint8)
        has_weight = None if job.w.all() else job.w > 0
        for node in np.flatnonzero(widths).tolist():
            start, _, _, middle, end, j = map(int, records[node, : kernels.VARIABLE + 1].tolist())
            for side, rows in (
                (LEFT, job.lists[-1, start:middle]),
                (RIGHT, job.lists[-1, middle:end]),
            ):
                rows = rows if has_weight is None else rows[has_weight[rows]]
                sides[starts[node] :][job.columns[j][rows].astype(np.int64)] = side
        return np.where(widths > 0, starts, -1), sides


def _location_and_scale(sample: TreeSample) -> tuple[float, float]:
    """A shift and a power of two that keep the response's sums of squares accurate and finite."""
    y = sample.y if sample.w.all() else sample.y[sample.w > 0]
    low, high = float(y.min()), float(y.max())
    if math.isinf(float(sample.w.sum()) * (high - low) * (high - low)):
        raise ValueError(
            f"{sample.coding.response!r} is too large for its sum of squares to be finite; rescale it"
        )
    centre = low + (high - low) / 2
    if abs(centre) <= _DWARFS * (high - low):
        centre = 0.0
    largest = max(high - centre, centre - low) * math.sqrt(sample.w.sum())
    return centre, math.ldexp(1.0, math.frexp(largest)[1])


def _level_work(levels: int, width: int, p: int) -> LevelWork:
    order, codes = np.empty((2, levels), np.int64)
    return LevelWork(
        np.empty((levels, width)), order, codes, np.empty(levels, bool), np.full(p, -1)
    )


def _search_subsets(job: Job, table: Floats, j: int, node: list[int], work: LevelWork) -> int:
    """The best subset of a factor's levels in one node, searched in blocks."""
    entries = job.lists[j, node[kernels.START] : node[kernels.STOP]]
    entries = entries[: kernels.count_present(entries)]
    count = split_kernels.add_up_levels(
        entries, job.columns[j], job.y, job.w, job.criterion, work.sums, work.codes
    )
    sums = work.sums[:count]
    totals = sums.sum(axis=0)
    if count <= _QUICK_SUBSET_LEVELS:
        return -1
    if np.count_nonzero(totals[1:]) < 2:  # every subset is as good as any other
        return 0

    def search(first: int, end: int) -> tuple[float, int]:
        partial = np.empty_like(sums)
        return split_kernels.best_subset(
            sums, count, first, end, totals, job.mincut, job.criterion, table, partial
        )

    return min(map_blocks(search, 2 ** (count - 1) - 1, cost_each=10.0 * len(totals)))[1]


def _cuts(records: Floats, splits: Ints) -> tuple[Floats, Floats]:
    """The midpoint of each numeric split, and the number that sends new data left or right."""
    cut, threshold = np.zeros((2, len(records)))
    cuts, thresholds = [], []
    for below, above in records[splits, kernels.BELOW : kernels.ABOVE + 1].tolist():
        middle = below / 2 + above / 2
        if not below < middle <= above:  # neighbouring doubles, or an infinite value
            middle = above
        shown = float(f"{middle:g}")
        cuts.append(middle)
        thresholds.append(shown if below < shown <= above else middle)
    cut[splits], threshold[splits] = cuts, thresholds
    return cut, threshold


def _node_classes(totals: Floats, parent: Ints, y: Floats) -> Ints:
    """Each node's heaviest class.

    R settles a tie by the class of the observation whose position is that of the node's parent.
    """
    classes = totals.argmax(axis=1)
    nodes = np.arange(len(parent))
    favoured = y.take(parent, mode="clip").astype(np.int64)
    wins = (totals[nodes, favoured] == totals[nodes, classes]) & (parent >= 0) & (parent < len(y))
    return np.where(wins, favoured, classes)
