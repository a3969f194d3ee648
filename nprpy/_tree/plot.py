"""A tree drawn as a dendrogram, with labels that stay apart and on the page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.types import Array, Floats
from nprpy._graphics.device import Invisible, current_panel, keep, panel_state
from nprpy._graphics.generics import points, text
from nprpy._graphics.marks import shifted
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.shapes import segments
from nprpy._tree.nodes import TreeNodes
from nprpy._tree.report import conditions, rounded_text
from nprpy._tree.sample import TreeCoding

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text


#: The gap between a node and its label, as a share of the point size.
_GAP = 0.36

_SMALL = 6.5
_SHRINK = 0.93
#: matplotlib draws no text smaller than this many points.
_SMALLEST_FONT = 1.0
#: The clear space around a label, across and up, as shares of its font size.
_CLEARANCE = np.array([0.2, 0.03])
_MARGIN_LINES = 2


class TreeLayout(Invisible, Result):
    """Where each row of a tree's frame is drawn."""

    x: Floats
    y: Floats


def _layout(nodes: TreeNodes, uniform: bool) -> TreeLayout:
    x = nodes.is_leaf.cumsum().astype(np.float64)
    inner = np.flatnonzero(~nodes.is_leaf).tolist()
    for node in reversed(inner):
        x[node] = (x[node + 1] + x[nodes.right[node]]) / 2
    if uniform:
        return TreeLayout(x=x, y=(-nodes.depth).astype(np.float64))
    y = nodes.deviance.copy()
    for node in inner:
        children = [node + 1, nodes.right[node]]
        y[children] = y[node] - nodes.deviance[node] + nodes.deviance[children].sum()
    return TreeLayout(x=x, y=y)


def draw_tree(nodes: TreeNodes, type: str, ax: "Axes | None", pars: dict[str, Par]) -> TreeLayout:
    """Start a panel with a tree's branches on it."""
    uniform = checks.option(type, "type", ("proportional", "uniform")) == "uniform"
    layout = _layout(nodes, uniform)
    x, y, parent = layout.x, layout.y, nodes.parent[1:]
    ax = new_panel(x, y, ax=ax, **with_defaults(pars, axes=False))
    panel_state(ax).notes["uniform tree"] = uniform
    marks = mark_pars(pars)
    segments(x[1:], y[1:], x[1:], y[parent], ax=ax, **marks)
    segments(x[1:], y[parent], x[parent], y[parent], ax=ax, **marks)
    points(x[0], y[0], ax=ax, **marks | {"pch": "|"})
    return layout


def node_labels(
    nodes: TreeNodes, coding: TreeCoding, label: str, digits: int, shown: Array
) -> list[str]:
    """A column of the frame, or a class's probability, as text for the `shown` nodes."""
    names = coding.class_names
    shares = {f"yprob.{name}": nodes.fits[:, k] for k, name in enumerate(names)}
    numbers = dict(zip(names, shares.values(), strict=True)) | shares
    numbers |= {"n": nodes.size, "dev": nodes.deviance, "yval": nodes.fits[:, 0]}
    column = checks.option(label, "label", [*numbers, "var", *["yprob"] * bool(names)])
    if column == "var":
        return list(coding.split_variables(nodes.variable[shown]))
    if column == "yval" and nodes.classes is not None:
        return [names[k] for k in nodes.classes[shown]]
    if column == "yprob":
        cells = rounded_text(nodes.fits[shown], digits)
        return ["\n".join(cells[i : i + len(names)]) for i in range(0, len(cells), len(names))]
    return rounded_text(numbers[column][shown], digits)


def add_labels(
    ax: "Axes", x: Floats, y: Floats, labels: list[str], pars: dict[str, Par]
) -> list["Text"]:
    """Call `text`, and return what it drew."""
    before = len(ax.texts)
    text(x, y, labels, ax=ax, **pars)
    return list(ax.texts)[before:]


def label_tree(
    nodes: TreeNodes,
    coding: TreeCoding,
    splits: bool,
    label: str | None,
    all: bool,
    pretty: int | None,
    digits: int,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """Put conditions above the inner nodes, and values below the leaves or all nodes."""
    ax = current_panel(ax)
    layout = _layout(nodes, panel_state(ax).notes.get("uniform tree", False))
    digits = checks.integer(digits, "digits", at_least=1, at_most=22)
    groups = []
    if label is not None:
        shown = np.flatnonzero(nodes.is_leaf | checks.flag(all, "all"))
        groups.append((-1, shown, node_labels(nodes, coding, label, digits, shown)))
    if checks.flag(splits, "splits"):
        inner, leading = np.flatnonzero(~nodes.is_leaf), conditions(nodes, coding, pretty)
        groups.append((1, inner, [leading[node + 1] for node in inner]))

    upright = pars.get("srt") == 90
    across = 0.5 if pars.get("adj") is None else checks.numeric_vector(pars["adj"], "adj")[0]
    # A transparent page, as PostScript's is, ends up on white paper.
    grounds = (ax.patch.get_facecolor(), ax.figure.patch.get_facecolor())
    ground = next((colour for colour in grounds if colour[-1]), "white")
    backdrop = {"facecolor": ground, "linewidth": 0, "boxstyle": "square,pad=0"}
    drawn: list[Text] = []
    directions: list[int] = []
    for direction, shown, texts in groups:
        adj = (
            (direction < 0, 0.5) if upright and pars.get("adj") is None else (across, direction < 0)
        )
        labels = add_labels(ax, layout.x[shown], layout.y[shown], texts, pars | {"adj": adj})
        for drawn_label in labels:
            gap = direction * _GAP * panel_state(ax).pointsize
            drawn_label.set_transform(shifted(ax, drawn_label.get_transform(), 0, gap))
            drawn_label.set_bbox(backdrop)  # or the branches would strike the words through
        drawn += labels
        directions += [direction] * len(labels)
    spread_labels(ax, drawn, np.array(directions, np.float64))


def _moves(across: Floats, outwards: Floats) -> Floats:
    """All pairs of moves, across in a label's width and outwards in its height, the least first."""
    pairs = [(step, out) for step in across for out in outwards]
    return np.array(sorted(pairs, key=lambda move: 2 * abs(move[0]) + move[1]))


#: After these a label is still plainly its node's.
_NUDGES = _moves(np.arange(-4, 5) / 10, np.arange(6) / 4)
#: These need a line back to the node, and are made rather than let the font get `_SMALL`.
_LEAPS = np.concatenate([_NUDGES, _moves(np.arange(-4, 5) / 3, np.arange(16) / 2)])


def _extents(labels: Sequence["Text"]) -> tuple[Floats, Floats]:
    """In pixels, each label's anchor, and the two corners of its box relative to that."""
    anchors = np.array(
        [artist.get_transform().transform(artist.get_position()) for artist in labels]
    )
    boxes = (
        np.array([artist.get_window_extent().get_points() for artist in labels]) - anchors[:, None]
    )
    sizes = np.array([float(artist.get_fontsize()) * artist.figure.dpi / 72 for artist in labels])
    return anchors, boxes + sizes[:, None, None] * [-_CLEARANCE, _CLEARANCE]


def spread_labels(ax: "Axes", labels: Sequence["Text"], directions: Floats) -> None:
    """Nudge labels until none touches another or leaves the panel's margins; failing that, shrink.

    Earlier labels keep their places first. `directions` says whether each may move up or down.
    """
    if not labels:
        return
    points = 72 / ax.figure.dpi
    padded = ax.bbox.padded(_MARGIN_LINES * panel_state(ax).line_height / points).get_points()
    space = np.clip(padded, *ax.figure.bbox.get_points())
    while True:
        anchors, boxes = _extents(labels)
        size = min(float(artist.get_fontsize()) for artist in labels)
        scale = 1.0
        while (
            moves := _free_places(anchors, scale * boxes, directions, space, scale * size)
        ) is None:
            if (scale := scale * _SHRINK) * size < _SMALLEST_FONT:
                break
        if moves is not None and scale == 1:
            break
        # Small letters are not exactly in proportion, so they are measured again.
        for artist in labels:
            artist.set_fontsize(max(scale * float(artist.get_fontsize()), _SMALLEST_FONT))
        if moves is None:
            return
    leapt = (np.abs(moves) > 1.001 * np.abs(_NUDGES).max(axis=0) * np.ptp(boxes, axis=1)).any(
        axis=1
    )
    for artist, move, is_far in zip(labels, moves * points, leapt, strict=True):
        if is_far:
            _draw_leader(ax, artist, move)
        artist.set_transform(shifted(ax, artist.get_transform(), *move))


def _draw_leader(ax: "Axes", artist: "Text", move: Floats) -> None:
    """A faint line from a label's node to where the label is about to move."""
    from matplotlib.lines import Line2D
    from matplotlib.transforms import ScaledTranslation

    node = np.array(artist.get_position())
    gap = (artist.get_transform().transform(node) - ax.transData.transform(node)) / ax.figure.dpi
    x, y = np.column_stack([(0, 0), gap + move / 72])
    data: Any = ax.transData  # any transform will do, though matplotlib's types ask for an affine
    inches = ax.figure.dpi_scale_trans + ScaledTranslation(node[0], node[1], data)
    line = Line2D(x, y, color="0.55", linewidth=0.5, transform=inches)
    keep(ax.add_artist(line), unclipped=True).set_zorder(artist.get_zorder() - 0.5)


def _free_places(
    anchors: Floats, boxes: Floats, directions: Floats, space: Floats, font_size: float
) -> Floats | None:
    """The least move of each label in turn that finds it a place, or None if one has none."""
    allowed = _LEAPS if font_size < _SMALL else _NUDGES
    placed, moves = np.empty_like(boxes), np.empty_like(anchors)
    for i, box in enumerate(boxes + anchors[:, None]):
        tries = allowed * (box[1] - box[0]) * (1, directions[i])
        low, high = box[0] + tries, box[1] + tries
        near = placed[:i][((placed[:i, 0] < high.max(0)) & (placed[:i, 1] > low.min(0))).all(1)]
        meets = ((low[:, None] < near[:, 1]) & (high[:, None] > near[:, 0])).all(axis=2)
        free = ~meets.any(axis=1) & ((low >= space[0]) & (high <= space[1])).all(axis=1)
        if not free.any():
            return None
        moves[i] = tries[free.argmax()]
        placed[i] = box + moves[i]
    return moves


def fit_into_cells(ax: "Axes", labels: Sequence["Text"], cells: Floats) -> None:
    """Shrink each label that overflows its cell, given by two corners; turn it if that helps."""
    if not labels:
        return
    sizes = np.ptp(_extents(labels)[1], axis=1)
    spaces = np.ptp(ax.transData.transform(cells.reshape(-1, 2)).reshape(cells.shape), axis=1)
    for artist, size, space in zip(labels, sizes, spaces, strict=True):
        scale, turned = min(1.0, *(space / size)), min(1.0, *(space / size[::-1]))
        if scale < 0.7 * turned:
            artist.set_rotation(artist.get_rotation() + 90)
            scale = turned
        artist.set_fontsize(max(scale * float(artist.get_fontsize()), _SMALLEST_FONT))
