"""The nodes of a finished tree, and how rows travel through them."""

import numpy as np

from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Bools, Floats, Ints
from nprpy._random.state import stream
from nprpy._tree import node_kernels as kernels


class TreeNodes(Record):
    """A value per node, depth first. The left child of an inner node comes right after it.

    The nodes of several trees may follow one another, so that they are handled in one call.
    """

    #: -1 at the root.
    parent: Ints
    #: The right child, or -1 at a leaf.
    right: Ints
    depth: Ints
    #: The predictor that is split, or -1 at a leaf.
    variable: Ints
    #: The midpoint that a numeric split's label shows.
    cut: Floats
    #: Smaller values go left. It is the label's number, if that separates the training rows.
    threshold: Floats
    #: Where the sides of a factor's levels start in `sides`, or -1.
    first_side: Ints
    sides: Array
    size: Floats
    deviance: Floats
    #: A row per node: its mean, or its class probabilities.
    fits: Floats
    #: Each node's class, or None in regression.
    classes: Ints | None

    @property
    def count(self) -> int:
        return len(self.right)

    @property
    def is_leaf(self) -> Bools:
        return self.right < 0

    def numbers(self) -> list[int]:
        """R's node numbers: the children of m are 2m and 2m + 1."""
        numbers = [1]
        for node, parent in enumerate(self.parent.tolist()[1:], start=1):
            numbers.append(2 * numbers[parent] + (node != parent + 1))
        return numbers

    def _routes(self) -> tuple[Ints, Floats, Ints, Ints, Array]:
        return self.variable, self.threshold, self.right, self.first_side, self.sides

    def descend(self, columns: Floats, rows: Ints | None = None, roots: Ints | None = None) -> Ints:
        """The node at which each observation, or each of `rows`, ends, starting from its root.

        It is fastest if those with the same root are neighbours.
        """
        picked = np.arange(columns.shape[1]) if rows is None else rows
        where = np.zeros(len(picked), np.int64) if roots is None else roots.copy()

        def move(a: int, b: int) -> None:
            scratch = np.empty((2, b - a), np.int64), np.empty((self.count + 2, 3), np.int64)
            kernels.descend(columns, picked[a:b], *self._routes(), where[a:b], *scratch)

        map_blocks(move, len(picked), cost_each=self.row_cost)
        return where

    @property
    def row_cost(self) -> float:
        """Roughly the nanoseconds that a row takes to descend."""
        return 1.5 * self.count.bit_length() + 3

    def average_leaves(self, columns: Floats) -> Floats:
        """The fit of each observation, sharing it between the branches wherever it would stop."""
        sizes = np.trunc(self.size) if self.size.min() >= 1 else self.size
        left, right = np.append(sizes[1:], 1.0), sizes[self.right]
        left_share = left / (left + right)
        rows = np.arange(columns.shape[1])
        out = np.zeros((len(rows), self.fits.shape[1]))

        def average(a: int, b: int) -> None:
            stack = np.empty((self.count, 2))
            kernels.average_leaves(
                columns, rows[a:b], *self._routes(), left_share, self.fits, stack, out[a:b]
            )

        map_blocks(average, len(rows), cost_each=30.0 + self.count)
        return out

    def costs(self, where: Ints, y: Floats, w: Floats, class_costs: Floats | None) -> Floats:
        """Per node, the cost of the rows that pass it, and of those that end there.

        `class_costs` gives what a row of each class costs at each node; without it, rows cost their
        squared errors.
        """
        costs = np.zeros((2, self.count))
        by_class = class_costs is not None
        fits = self.fits if class_costs is None else class_costs
        kernels.add_costs(where, y, w, self.parent, fits, by_class, costs)
        return costs

    def training_costs(
        self, where: Ints, y: Floats, w: Floats, class_costs: Floats | None, method: str
    ) -> Floats:
        """`costs` of the rows that were grown on. `where` has a row per tree, and -1 for others."""
        if method == "deviance" and (is_leaf := self.is_leaf)[where].all():
            return np.array([self.deviance, self.deviance * is_leaf])
        if where.ndim > 1:
            y, w = np.tile(y, len(where)), np.tile(w, len(where))
        return self.costs(where.flatten(), y, w, class_costs)

    def log_losses(self, eps: float) -> Floats | None:
        """-2 log p by node and class, with `eps` for a probability of 0; None in regression."""
        if self.classes is None:
            return None
        with np.errstate(divide="ignore"):
            return -2 * np.log(np.where(self.fits > 0, self.fits, eps))

    def error_losses(self) -> Floats:
        """By node and class, 1 where the node predicts another class."""
        wrong = np.asarray(self.classes)[:, None] != np.arange(self.fits.shape[1])
        return np.asarray(wrong, np.float64)

    def without_branches(self, collapsed: list[int]) -> tuple["TreeNodes", Ints]:
        """The tree in which some nodes have become leaves, and each old node's place in it."""
        owners, is_leaf = list(range(self.count)), self.is_leaf.tolist()
        for node in collapsed:
            is_leaf[node] = True
        for node, parent in enumerate(self.parent.tolist()[1:], start=1):
            if is_leaf[parent]:
                owners[node], is_leaf[node] = owners[parent], True
        kept = np.array(owners) == np.arange(self.count)
        place = (np.cumsum(kept) - 1)[owners]
        leaf = np.array(is_leaf)[kept]
        parent = place[self.parent[kept]]
        parent[0] = -1
        smaller = TreeNodes(
            parent=parent,
            right=np.where(leaf, -1, place[self.right[kept]]),
            depth=self.depth[kept],
            variable=np.where(leaf, -1, self.variable[kept]),
            cut=self.cut[kept],
            threshold=self.threshold[kept],
            first_side=np.where(leaf, -1, self.first_side[kept]),
            sides=self.sides,
            size=self.size[kept],
            deviance=self.deviance[kept],
            fits=self.fits[kept],
            classes=None if self.classes is None else self.classes[kept],
        )
        return smaller, place


def likeliest_classes(probabilities: Floats, rows: Ints) -> Ints:
    """The most probable class in each of `rows`. Ties are drawn from R's stream, row by row."""
    classes: Ints = probabilities.argmax(axis=1)[rows]
    tied = probabilities == probabilities.max(axis=1, keepdims=True)
    undecided = np.flatnonzero((tied.sum(axis=1) > 1)[rows])
    if len(undecided):
        drawn = np.empty(len(undecided), np.int64)
        with stream() as state:
            kernels.draw_tied_classes(state, tied, rows[undecided], drawn)
        classes[undecided] = drawn
    return classes
