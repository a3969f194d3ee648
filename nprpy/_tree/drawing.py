"""A tree drawn as a dendrogram, and its labels."""

from typing import TYPE_CHECKING

import numpy as np

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.types import Data, Floats
from nprpy._graphics.device import Invisible, current_panel, panel_state
from nprpy._graphics.generics import points, text
from nprpy._graphics.marks import shifted
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.shapes import segments
from nprpy._tree.labels import conditions
from nprpy._tree.nodes import TreeNodes
from nprpy._tree.placement import spread_labels
from nprpy._tree.report import rounded_text
from nprpy._tree.sample import TreeCoding

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

#: The gap between a node and its label, as a share of the point size.
_GAP = 0.36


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
    nodes: TreeNodes, coding: TreeCoding, label: str, digits: int, shown: Data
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
