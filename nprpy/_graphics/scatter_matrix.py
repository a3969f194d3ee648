"""Scatterplot matrices."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import column_names, frame_columns, is_frame
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._formula import to_variable
from nprpy._graphics.axes import axis
from nprpy._graphics.coordinates import formula_variables, numbers_of
from nprpy._graphics.device import (
    LINE_SPACING,
    PanelState,
    all_or_nothing,
    next_panel,
    panel_state,
    size_in_points,
    style_of,
    subpanel,
)
from nprpy._graphics.labels import strwidth, text_default
from nprpy._graphics.margins import draw_titles
from nprpy._graphics.marks import draw_points
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import AXES, MARKS, Par, axis_pars, mark_pars, plain_texts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_VARIABLES = 30


@r_call(
    "graphics::pairs",
    lacks=("horInd", "verInd", "text_panel", "label_pos", "line_main", "row1attop", "log"),
)
@all_or_nothing()
def pairs(
    x: Data,
    labels: Data | None = None,
    panel: Callable[..., object] | None = None,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    lower_panel: Data = "panel",
    upper_panel: Data = "panel",
    diag_panel: Callable[..., object] | None = None,
    cex_labels: float | None = None,
    font_labels: int = 1,
    gap: float = 1,
    ax: "Axes | None" = None,
    **pars: Par,
) -> None:
    """Plot every column against every other, as R's ``pairs``.

    Parameters
    ----------
    x : frame, matrix or formula
        From 2 to 30 variables. Factors are drawn by their codes.
    labels, cex_labels, font_labels
        The names on the diagonal.
    panel, lower_panel, upper_panel : callable, optional
        ``panel(x, y, **pars)`` draws on a panel in place of `points`. None as the lower or upper
        one leaves that triangle out.
    diag_panel : callable, optional
        ``diag_panel(x, **pars)`` draws on the diagonal.
    data, subset
        With a formula.
    gap : float
        The room between panels, in lines of text.
    ax : matplotlib axes, optional
        The axes whose room the panels share.
    **pars
        Graphical parameters, and ``main``.

    Examples
    --------
    >>> from nprpy import pairs
    >>> pairs([[1, 2, 3], [2, 1, 5], [4, 4, 1]], labels=["a", "b", "c"], pch=16)
    """
    if isinstance(x, str):
        if data is None and is_frame(labels):
            data, labels = labels, None
        response, predictors, pars = formula_variables(x, data, subset, pars)
        named = [(v.name, v.values) for v in (response, *predictors) if v is not None]
    elif data is not None or subset is not None:
        raise TypeError("'data' and 'subset' need a formula")
    elif is_frame(x):
        named = [(str(k), to_variable(v, str(k)).values) for k, v in frame_columns(x)]
    else:
        matrix = checks.numeric_matrix(x, "x", allow="any").T
        names = column_names(x) or [f"var {j + 1}" for j in range(len(matrix))]
        named = list(zip(names, matrix, strict=True))
    if not 2 <= (count := len(named)) <= _MOST_VARIABLES:
        raise ValueError(f"'x' must have from 2 to {_MOST_VARIABLES} columns, but has {count}")
    columns = [numbers_of(values, name) for name, values in named]
    texts = [name for name, _ in named] if labels is None else plain_texts(labels, "labels")
    checks.same_length(x=columns, labels=texts)
    style, marks = style_of(pars, MARKS, AXES, {"main": None}), mark_pars(pars)

    cells = _grid(ax, count, checks.number(gap, "gap", at_least=0), style)
    diagonal = []
    for i, j in np.ndindex(count, count):
        draw = diag_panel if i == j else lower_panel if i > j else upper_panel
        if draw is None and i != j:
            continue
        cell = new_panel(columns[j], columns[i], ax=cells(i, j), axes=False, frame_plot=True)
        # The axes take turns between opposite sides, so that their labels never meet.
        edges = (i == count - 1 and j % 2 == 0, j == 0 and i % 2, i == 0 and j % 2)
        for side, shown in enumerate((*edges, j == count - 1 and i % 2 == 0), 1):
            if shown and style["xaxt" if side % 2 else "yaxt"] != "n":
                axis(side, ax=cell, **axis_pars(pars))
        draw = panel if isinstance(draw, str) else draw
        if i == j:
            diagonal.append(cell)
        if draw is not None:
            draw(*((columns[j],) if i == j else (columns[j], columns[i])), **marks)
        elif i != j:
            draw_points(cell, columns[j], columns[i], style)
    _name_variables(diagonal, texts, cex_labels, font_labels, 0.5 if diag_panel is None else 0.83)


def _grid(
    ax: "Axes | None", count: int, gap: float, style: dict[str, Par]
) -> Callable[[int, int], "Axes"]:
    """Take the room of one panel, and return what makes the axes of a row and column within it."""
    titled = style["main"] is not None
    whole = next_panel(ax, margins=(3, 3, 5.5 if titled else 3, 3))
    whole.set_axis_off()
    draw_titles(whole, style, line=3 if titled else None)
    pointsize, scale = panel_state(whole).pointsize, 0.83 if count == 2 else 0.66
    points = size_in_points(whole)
    space = np.minimum(gap * LINE_SPACING * pointsize * scale / points, 0.5 / count)
    size = (1 + space) / count - space

    def cell(row: int, column: int) -> "Axes":
        corner = (size + space) * (column, count - 1 - row)
        return subpanel(whole, (*corner, *size), PanelState(pointsize, scale, (0, 0, 0, 0)))

    return cell


def _name_variables(
    cells: list["Axes"], names: Data, cex: float | None, font: int, height: float
) -> None:
    if cex is None:
        widest = np.max(strwidth(names, "inches", ax=cells[0], font=font)) * cells[0].figure.dpi
        cex = float(np.clip(0.9 * cells[0].bbox.width / max(widest, 1), 0.8, 2))
    for cell, name in zip(cells, names, strict=True):
        x, y = cell.transLimits.inverted().transform((0.5, height))
        text_default(x, y, [name], cex=cex, font=font, ax=cell)
