"""Keeping a tree's labels apart and on the page, which R leaves to chance."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core.types import Floats
from nprpy._graphics.device import keep, panel_state
from nprpy._graphics.marks import shifted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text


def _moves(across: Floats, outwards: Floats) -> Floats:
    """All pairs of moves, across in a label's width and outwards in its height, the least first."""
    pairs = [(step, out) for step in across for out in outwards]
    return np.array(sorted(pairs, key=lambda move: 2 * abs(move[0]) + move[1]))


#: After these a label is still plainly its node's.
_NUDGES = _moves(np.arange(-4, 5) / 10, np.arange(6) / 4)
#: These need a line back to the node, and are made rather than let the font get `_SMALL`.
_LEAPS = np.concatenate([_NUDGES, _moves(np.arange(-4, 5) / 3, np.arange(16) / 2)])
_SMALL = 6.5
_SHRINK = 0.93
#: matplotlib draws no text smaller than this many points.
_SMALLEST_FONT = 1.0
#: The clear space around a label, across and up, as shares of its font size.
_CLEARANCE = np.array([0.2, 0.03])
_MARGIN_LINES = 2


def _extents(labels: Sequence["Text"]) -> tuple[Floats, Floats]:
    """In pixels, each label's anchor, and the two corners of its box relative to that."""
    anchors = np.array([text.get_transform().transform(text.get_position()) for text in labels])
    boxes = np.array([text.get_window_extent().get_points() for text in labels]) - anchors[:, None]
    sizes = np.array([float(text.get_fontsize()) * text.figure.dpi / 72 for text in labels])
    return anchors, boxes + sizes[:, None, None] * [-_CLEARANCE, _CLEARANCE]


def spread_labels(ax: "Axes", labels: Sequence["Text"], directions: Floats) -> None:
    """Nudge labels until none touches another or leaves the panel's margins; failing that, shrink.

    Earlier labels keep their places first. `directions` says whether each may move up or down.
    """
    if not labels:
        return
    points = 72 / ax.figure.dpi
    padded = ax.bbox.padded(_MARGIN_LINES * panel_state(ax).line_height / points).get_points()
    room = np.clip(padded, *ax.figure.bbox.get_points())
    while True:
        anchors, boxes = _extents(labels)
        size = min(float(text.get_fontsize()) for text in labels)
        scale = 1.0
        while (
            moves := _free_places(anchors, scale * boxes, directions, room, scale * size)
        ) is None:
            if (scale := scale * _SHRINK) * size < _SMALLEST_FONT:
                break
        if moves is not None and scale == 1:
            break
        # Small letters are not exactly in proportion, so they are measured again.
        for text in labels:
            text.set_fontsize(max(scale * float(text.get_fontsize()), _SMALLEST_FONT))
        if moves is None:
            return
    leapt = (np.abs(moves) > 1.001 * np.abs(_NUDGES).max(axis=0) * np.ptp(boxes, axis=1)).any(
        axis=1
    )
    for text, move, is_far in zip(labels, moves * points, leapt, strict=True):
        if is_far:
            _draw_leader(ax, text, move)
        text.set_transform(shifted(ax, text.get_transform(), *move))


def _draw_leader(ax: "Axes", text: "Text", move: Floats) -> None:
    """A faint line from a label's node to where the label is about to move."""
    from matplotlib.lines import Line2D
    from matplotlib.transforms import ScaledTranslation

    node = np.array(text.get_position())
    gap = (text.get_transform().transform(node) - ax.transData.transform(node)) / ax.figure.dpi
    x, y = np.column_stack([(0, 0), gap + move / 72])
    data: Any = ax.transData  # any transform will do, though matplotlib's types ask for an affine
    inches = ax.figure.dpi_scale_trans + ScaledTranslation(node[0], node[1], data)
    line = Line2D(x, y, color="0.55", linewidth=0.5, transform=inches)
    keep(ax.add_artist(line), unclipped=True).set_zorder(text.get_zorder() - 0.5)


def _free_places(
    anchors: Floats, boxes: Floats, directions: Floats, room: Floats, font_size: float
) -> Floats | None:
    """The least move of each label in turn that finds it room, or None if one has none."""
    allowed = _LEAPS if font_size < _SMALL else _NUDGES
    placed, moves = np.empty_like(boxes), np.empty_like(anchors)
    for i, box in enumerate(boxes + anchors[:, None]):
        tries = allowed * (box[1] - box[0]) * (1, directions[i])
        low, high = box[0] + tries, box[1] + tries
        near = placed[:i][((placed[:i, 0] < high.max(0)) & (placed[:i, 1] > low.min(0))).all(1)]
        meets = ((low[:, None] < near[:, 1]) & (high[:, None] > near[:, 0])).all(axis=2)
        free = ~meets.any(axis=1) & ((low >= room[0]) & (high <= room[1])).all(axis=1)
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
    rooms = np.ptp(ax.transData.transform(cells.reshape(-1, 2)).reshape(cells.shape), axis=1)
    for text, size, room in zip(labels, sizes, rooms, strict=True):
        scale, turned = min(1.0, *(room / size)), min(1.0, *(room / size[::-1]))
        if scale < 0.7 * turned:
            text.set_rotation(text.get_rotation() + 90)
            scale = turned
        text.set_fontsize(max(scale * float(text.get_fontsize()), _SMALLEST_FONT))
