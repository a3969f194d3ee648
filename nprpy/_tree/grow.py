"""Growing trees on a sample, or on resamples that share one sort, and assembling their nodes."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import require_memory
from nprpy._core.threads import interruptibly, map_blocks, map_tasks
from nprpy._core.types import Array, Floats, Ints
from nprpy._numerics.sorting import sort_with_order
from nprpy._tree import grow_kernels as kernels
from nprpy._tree import split_kernels
from nprpy._tree.grow_kernels import (
    ABOVE,
    BELOW,
    DEPTH,
    NODE_DEVIANCE,
    TOTALS,
    VARIABLE,
    Job,
    LevelWork,
)
from nprpy._tree.node_kernels import link_nodes, mark_level_sides
from nprpy._tree.nodes import TreeNodes
from nprpy._tree.sample import Rule, TreeSample

#: The most levels of which a tree with three or more classes searches all subsets.
MOST_SUBSET_LEVELS = 32
#: With more levels than this, that search is shared among threads and can be interrupted.
_QUICK_SUBSET_LEVELS = 17
#: Each cut is scored class by class, and each node keeps a total per class.
_MOST_ROWS_BY_CLASSES = 500_000_000

#: About how many rows, over all its trees, one call of `Grower.grow_forest` should be given.
ROWS_PER_FOREST = 1_000_000

# A step is one row of one list, and takes a few nanoseconds.
_STEPS_PER_TASK = 400_000
_NODES_PER_TASK = 1024
_STEP_COST = 4.0
#: A tree on more values than this takes too long to be one thread's uninterruptible task.
_LARGE_SAMPLE = 1_000_000
_SMALL_SAMPLE = 3_000
#: Up to this many rows, it is faster to sort all predictors at once.
_FEW_ROWS = 1000
#: A mean this many times the spread would cost the sums of squares too many digits.
_DWARFS = 1e3


class Growth(NamedTuple):
    """One tree as it was grown."""

    #: A record per node, depth first.
    records: Floats
    #: The rows that it was grown on, in their given order and in the order of its nodes.
    given_rows: Ints
    arranged_rows: Ints


def assemble(
    sample: TreeSample, w: Floats, trees: Sequence[Growth], centre: float, scale: float
) -> tuple[TreeNodes, Ints]:
    """The nodes of the trees, one after another, and for each tree the node of each row, or -1.

    The records are of a response less `centre` and divided by `scale`.
    """
    records = np.concatenate([tree.records for tree in trees])
    links = np.empty((3, len(records)), np.int64)
    parent, right, witness = links[0], links[1], links[2]
    where = np.full((len(trees), len(w)), -1)
    root = 0
    for number, tree in enumerate(trees):
        link_nodes(*tree, root, parent, right, witness, where[number])
        root += len(tree.records)
    variable = records[:, VARIABLE].astype(np.int64)
    first_side, sides = _level_sides(sample, w, trees, variable)
    cut, threshold = _cuts(records, ((variable >= 0) & (first_side < 0)).nonzero()[0])

    size, totals = records[:, TOTALS].copy(), records[:, TOTALS + 1 :]
    fits = totals / size[:, None]
    regression = sample.coding.classes is None
    nodes = TreeNodes(
        parent=parent,
        right=right,
        depth=records[:, DEPTH].astype(np.int64),
        variable=variable,
        cut=cut,
        threshold=threshold,
        first_side=first_side,
        sides=sides,
        size=size,
        deviance=records[:, NODE_DEVIANCE] * scale * scale,
        fits=fits * scale + centre if regression else fits,
        classes=None if regression else _node_classes(totals, witness, sample.y),
    )
    return nodes, where


def _level_sides(
    sample: TreeSample,
    w: Floats,
    trees: Sequence[Growth],
    variable: Ints,
) -> tuple[Ints, Array]:
    """For the splits on factors, the side of each level that has weight in the node."""
    if not any(sample.coding.levels):
        return np.full(len(variable), -1), np.empty(0, np.uint8)
    widths = np.array([*map(len, sample.coding.levels), 0])[variable]
    starts = widths.cumsum() - widths
    first, sides = np.where(widths > 0, starts, -1), np.zeros(starts[-1], np.uint8)
    root = 0
    for tree in trees:
        own = slice(root, root := root + len(tree.records))
        mark_level_sides(tree.records, tree.arranged_rows, sample.columns, w, first[own], sides)
    return first, sides


def _cuts(records: Floats, splits: Ints) -> tuple[Floats, Floats]:
    """The midpoint of each numeric split, and the number that sends new data left or right."""
    cuts, thresholds = [], []
    for below, above in records[:, BELOW : ABOVE + 1].take(splits, axis=0).tolist():
        middle = below / 2 + above / 2
        # There is no midpoint between neighbouring doubles, or above -Inf.
        cuts.append(cut := middle if below < middle else above)
        thresholds.append(label if below < (label := float(f"{cut:g}")) <= above else cut)
    at_cut, at_threshold = np.zeros(len(records)), np.zeros(len(records))
    at_cut[splits], at_threshold[splits] = cuts, thresholds
    return at_cut, at_threshold


def _node_classes(totals: Floats, witness: Ints, y: Floats) -> Ints:
    """Each node's heaviest class. As in R, a tie goes to the class of its `witness` row, if any."""
    classes, favoured = totals.argmax(axis=1), y[witness].astype(np.int64)
    nodes = np.arange(len(classes))
    wins = (totals[nodes, favoured] == totals[nodes, classes]) & (witness >= 0)
    return np.where(wins, favoured, classes)


class Grower:
    """A sample with its predictors sorted, from which any number of trees can grow."""

    def __init__(self, sample: TreeSample) -> None:
        p, n = sample.columns.shape
        require_memory(3.0 * (p + 3) * n, f"a tree on {n:,} rows of {p:,} predictors", "use fewer")
        self.sample = sample
        classes = sample.coding.classes
        self.class_count = 0 if classes is None else len(classes)
        if self.class_count * n > _MOST_ROWS_BY_CLASSES:
            raise ValueError(
                f"{sample.coding.response!r} has {self.class_count:,} classes in {n:,} rows, and "
                f"the limit on their product is {_MOST_ROWS_BY_CLASSES:,}; merge classes, or make "
                "the response numeric"
            )
        self.most_levels = max(map(len, sample.coding.levels), default=0)
        kinds = set(sample.coding.kinds.tolist())
        self.searches_subsets = self.class_count > 2 and kernels.UNORDERED in kinds
        self.cuts_levels = kernels.ORDERED in kinds or (
            kernels.UNORDERED in kinds and not self.searches_subsets
        )
        self.wide_factors = self._wide_factors()
        self.centre, self.scale = (0.0, 1.0) if self.class_count else _location_and_scale(sample)
        self.y = (sample.y - self.centre) / self.scale
        self.table = np.empty(0)
        self.is_second = self.y == 1
        self.unequal_w = sample.w if np.count_nonzero(sample.w != 1) else sample.w[:0]
        if self.class_count and not len(self.unequal_w):
            self.table = np.empty(n + 1)
            split_kernels.fill_t_log_t(self.table)
        self.lists = np.empty((p + 1, n), np.int64)
        self.lists[p] = np.arange(n)
        if n > _FEW_ROWS:
            map_tasks(self._sort, range(p), cost=10.0 * n * p)
        else:
            # Two of NumPy's quick sorts take less than a stable one. The second orders the ties.
            self.lists[:p] = sample.columns.argsort()
            kernels.rank_in_place(sample.columns, self.lists)
            self.lists[:p].sort()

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
            if count > _QUICK_SUBSET_LEVELS:
                wide.append(j)
        return wide

    def grow(
        self, rule: Rule, w: Floats | None = None, *, last: bool = False
    ) -> tuple[TreeNodes, Ints]:
        """A tree, and each row's node.

        `w` replaces the sample's weights. The `last` tree may use the sorted lists up.
        """
        lists = self.lists if last else self.lists.copy()
        tree = self._grow(rule, lists, np.arange(len(self.y)), w)
        weights = self.sample.w if w is None else w
        nodes, where = assemble(self.sample, weights, [tree], self.centre, self.scale)
        return nodes, where[0]

    def grow_forest(self, rule: Rule, resamples: Sequence[Ints]) -> tuple[TreeNodes, Ints]:
        """A tree on each set of rows, and for each tree the node of each row, or -1."""

        def grow(rows: Ints) -> Growth:
            lists = np.empty((len(self.lists), len(rows)), np.int64)
            kernels.repeat_entries(self.lists, np.bincount(rows, minlength=len(self.y)), lists)
            return self._grow(rule, lists, rows, None)

        # Large trees share the threads within, and for small ones Python's part is the most.
        shares = _SMALL_SAMPLE < self.lists.size < _LARGE_SAMPLE and not self.wide_factors
        cost = 5 * _STEP_COST * self.lists.size * len(resamples) * shares
        trees = map_tasks(grow, resamples, cost=cost)
        return assemble(self.sample, self.sample.w, trees, self.centre, self.scale)

    def _grow(self, rule: Rule, lists: Ints, rows: Ints, w: Floats | None) -> Growth:
        sample, n = self.sample, len(self.y)
        criterion = split_kernels.GINI if rule.gini else split_kernels.DEVIANCE
        job = Job(
            columns=sample.columns,
            kinds=sample.coding.kinds,
            y=self.y,
            w=sample.w if w is None else w,
            unequal_w=self.unequal_w if w is None else w,
            is_second=self.is_second,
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
        return Growth(self._records(job, table), rows, lists[-1].copy())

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
        budget = _STEPS_PER_TASK // (1 + self.class_count // 16)
        if work is not None and table is not None:
            for j in self.wide_factors:
                work.known_subsets[j], budget = _search_subsets(job, table, j, node, work), 1
        scratch = np.empty((5, width))
        is_unweighted = table is not None and len(table) > 0
        is_pair = is_unweighted and width == 3 and job.criterion == split_kernels.DEVIANCE
        pair_table, class_scratch = (
            (table, None) if is_pair or table is None else (None, scratch[2:])
        )
        grow_nodes = functools.partial(
            kernels.grow_nodes,
            job,
            stack,
            records,
            budget,
            scratch,
            running,
            table,
            pair_table,
            class_scratch,
            work,
            keys,
            partial,
        )
        cost = _STEP_COST * len(job.lists) * (stop - start) * max(self.class_count / 4, 1)
        written, left = interruptibly(grow_nodes, cost=cost)
        return records[:written].copy(), stack[:left].tolist()


def _location_and_scale(sample: TreeSample) -> tuple[float, float]:
    """A shift and a power of two that keep the response's sums of squares accurate and finite."""
    y = sample.y if sample.w.all() else sample.y[sample.w > 0]
    low, high = float(y.min()), float(y.max())
    if math.isinf(float(sample.w.sum()) * (high - low) * (high - low)):
        raise ValueError(
            f"{sample.coding.response!r} is so large that its sum of squares overflows; rescale it"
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
