"""Wavelet coefficients drawn as rows of spikes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core import checks
from nprpy._core.printing import format_number
from nprpy._core.types import Data, Floats
from nprpy._graphics.axes import axis
from nprpy._graphics.generics import lines
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, axis_pars, mark_pars, with_defaults
from nprpy._graphics.shapes import segments

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The values of each level, finest first.
Rows = dict[int, Floats]

#: What each scaling multiplies a level by, against the next coarser.
_GROWTH = {"global": 1.0, "by.level": 1.0, "compensated": 2**0.5, "super": 2.0}
#: More spikes than this to a row would overlap on any page.
_MOST_SPIKES = 4096


def draw_pyramid(
    rows: Rows,
    scaling: str,
    show_divisors: bool,
    shortest: float,
    labels: tuple[Data | None, Data | None, Data | None],
    ax: "Axes | None",
    pars: dict[str, Par],
) -> Floats:
    """Draw the rows at the heights 1, 2, ..., and return their divisors."""
    x_values, x_labels, y_labels = labels
    width = len(next(iter(rows.values())))
    pars = with_defaults(pars, xlab="Translate", ylab="Resolution Level")
    ax = new_panel([0, width], [0, len(rows) + 1], ax=ax, **pars | {"xaxt": "n", "yaxt": "n"})
    divisors = _draw_rows(rows, scaling, shortest, ax, pars)
    heights = np.arange(1.0, len(rows) + 1)
    _label(1, *_ticks(width, x_values, x_labels), ax, pars)
    _label(2, heights, list(rows) if y_labels is None else y_labels, ax, pars)
    if checks.flag(show_divisors, "rhlab"):
        _label(4, heights, [format_number(divisor, 3) for divisor in divisors], ax, pars)
    return divisors


def draw_packets(
    data: Floats, rows: Rows, scaling: str, parted: int, ax: "Axes | None", pars: dict[str, Par]
) -> None:
    """Draw the data at height 0 and the rows above, with dashes between the packets."""
    n = len(data)
    pars = with_defaults(pars, xlab="Packet Number", ylab="Resolution Level")
    ax = new_panel([0, n + 1], [-1, len(rows) + 1], ax=ax, **pars | {"yaxt": "n"})
    _draw_rows(rows, scaling, 0, ax, pars)
    lines(np.arange(1, n + 1), data / (2 * np.abs(data).max() or 1), ax=ax, **mark_pars(pars))
    for height, level in enumerate(rows, start=1):
        if level >= parted:
            borders = np.arange(2**level, n, max(2**level, n // _MOST_SPIKES)) + 0.5
            segments(borders, height - 0.5, borders, height + 0.5, lty=2, ax=ax)
    _label(2, np.arange(len(rows) + 1.0), [max(rows) + 1, *rows], ax, pars)


def _draw_rows(
    rows: Rows, scaling: str, shortest: float, ax: "Axes", pars: dict[str, Par]
) -> Floats:
    scaling = checks.option(scaling, "scaling", tuple(_GROWTH))
    weighted = [values * _GROWTH[scaling] ** level for level, values in rows.items()]
    divisors = np.array([np.abs(values).max() for values in weighted])
    if scaling != "by.level":
        divisors[:] = divisors.max()
    for height, (values, divisor) in enumerate(zip(weighted, divisors, strict=True), start=1):
        # Neighbours that would overlap are drawn as the one stroke that covers them.
        groups = values.reshape(min(len(values), _MOST_SPIKES), -1) / (2 * divisor or 1)
        if np.abs(groups).max() >= shortest:
            x = (np.arange(len(groups)) + 0.5) * len(weighted[0]) / len(groups) + 0.5
            bottom, top = groups.min(axis=1, initial=0), groups.max(axis=1, initial=0)
            segments(x, height + bottom, x, height + top, ax=ax, **mark_pars(pars))
            ax.collections[-1].set_snap(False)  # or a spike shorter than a pixel would vanish
    return divisors


def _ticks(width: int, values: Data | None, labels: Any) -> tuple[Floats, Data]:
    """The positions and labels along the bottom."""
    if values is None:
        count = min(width + 1, 5) if labels is None else np.size(labels)
        at = np.linspace(0, width, count)
        return at, True if labels is None else labels
    values = checks.numeric_vector(values, "xlabvals")
    if len(values) < 2 or not np.ptp(values):
        raise ValueError("'xlabvals' must have at least two distinct values")
    if labels is not None and np.size(labels) == len(values):
        return (values - values.min()) / np.ptp(values) * width, labels
    shares = np.linspace(0, 1, 5 if labels is None else np.size(labels))
    marked = np.interp(shares * (len(values) - 1), np.arange(len(values)), values)
    return shares * width, [format_number(x, 3) for x in marked] if labels is None else labels


def _label(side: int, at: Floats, labels: Data, ax: "Axes", pars: dict[str, Par]) -> None:
    if pars.get("axes", True) and pars.get("xaxt" if side == 1 else "yaxt") != "n":
        axis(side, at, labels, ax=ax, **axis_pars(pars))
