"""From the records that growth leaves behind to finished nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core.types import Array, Floats, Ints
from nprpy._tree.grow_kernels import ABOVE, BELOW, DEPTH, NODE_DEVIANCE, TOTALS, VARIABLE
from nprpy._tree.node_kernels import LEFT, RIGHT, link_nodes
from nprpy._tree.nodes import TreeNodes
from nprpy._tree.sample import TreeSample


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
    parent, right, owner, witness = np.empty((4, len(records)), np.int64)
    where = np.full((len(trees), len(w)), -1)
    root = 0
    for number, tree in enumerate(trees):
        owner[root : root + len(tree.records)] = number
        link_nodes(*tree, root, parent, right, witness, where[number])
        root += len(tree.records)
    variable = records[:, VARIABLE].astype(np.int64)
    first_side, sides = _level_sides(sample, w, trees, owner, records, variable)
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
    owner: Ints,
    records: Floats,
    variable: Ints,
) -> tuple[Ints, Array]:
    """For the splits on factors, the side of each level that has weight in the node."""
    if not any(sample.coding.levels):
        return np.full(len(records), -1), np.empty(0, np.uint8)
    widths = np.array([*map(len, sample.coding.levels), 0])[variable]
    starts = widths.cumsum() - widths
    sides = np.zeros(starts[-1], np.uint8)
    has_weight = None if w.all() else w > 0
    splits = widths.nonzero()[0]
    spans = records[splits, : VARIABLE + 1].astype(np.int64).tolist()
    for node, (start, _, _, middle, end, j) in zip(splits.tolist(), spans, strict=True):
        rows, own_sides = trees[owner[node]].arranged_rows, sides[starts[node] :]
        for side, part in (LEFT, rows[start:middle]), (RIGHT, rows[middle:end]):
            codes = sample.columns[j][part if has_weight is None else part[has_weight[part]]]
            own_sides[codes.astype(np.int64)] = side
    return np.where(widths > 0, starts, -1), sides


def _cuts(records: Floats, splits: Ints) -> tuple[Floats, Floats]:
    """The midpoint of each numeric split, and the number that sends new data left or right."""
    cut, threshold = np.zeros((2, len(records)))
    below, above = records[splits, BELOW : ABOVE + 1].T
    with np.errstate(invalid="ignore"):
        middles = below / 2 + above / 2
    # There is no midpoint between neighbouring doubles, or above -Inf.
    cut[splits] = middles = np.where(below < middles, middles, above)
    labels = np.array([float(f"{middle:g}") for middle in middles.tolist()])
    threshold[splits] = np.where((below < labels) & (labels <= above), labels, middles)
    return cut, threshold


def _node_classes(totals: Floats, witness: Ints, y: Floats) -> Ints:
    """Each node's heaviest class. As in R, a tie goes to the class of its `witness` row, if any."""
    classes, favoured = totals.argmax(axis=1), y[witness].astype(np.int64)
    nodes = np.arange(len(classes))
    wins = (totals[nodes, favoured] == totals[nodes, classes]) & (witness >= 0)
    return np.where(wins, favoured, classes)
