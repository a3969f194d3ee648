"""From the records that growth leaves behind to finished nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core.types import Array, Floats, Ints
from nprpy._tree.grow_kernels import ABOVE, BELOW, DEPTH, NODE_DEVIANCE, TOTALS, VARIABLE
from nprpy._tree.node_kernels import link_nodes, mark_level_sides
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
