"""Pictures of classifiers: discriminant scores, regions and probabilities."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._base.factors import level_labels
from nprpy._base.transforms import pretty
from nprpy._classify.classes import best_codes
from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.types import Data, Floats, Ints
from nprpy._graphics.axes import axis, box
from nprpy._graphics.colours import adjustcolor
from nprpy._graphics.device import PanelState, next_panel, panel_state, subpanel
from nprpy._graphics.generics import lines, points, text
from nprpy._graphics.legends import legend
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, axis_pars, mark_pars, with_defaults
from nprpy._graphics.series import pairs
from nprpy._graphics.shapes import abline, rect
from nprpy._graphics.surfaces import contour, image
from nprpy._numerics.binning.bandwidths import sheather_jones
from nprpy._numerics.binning.grids import bin_linearly, convolve
from nprpy._numerics.binning.sample import finite_sample
from nprpy._random.continuous import dnorm

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MOST_HISTOGRAMS = 30
_CURVE_POINTS = 512


_GRID = 150
_SYMBOLS = (1, 2, 0, 5, 6, 3, 4, 8)
_GOLDEN = (5**0.5 - 1) / 2
_TINT = 0.15


def plot_scores(
    scores: NamedArray,
    labels: Data,
    panel: Callable[..., object] | None,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """The rows as their labels, in the plane of two scores or in the planes of each pair."""

    def write_labels(x: Floats, y: Floats, **marks: Par) -> None:
        text(x, y, labels, **marks)

    if scores.shape[1] > 2:
        pairs(scores, panel=panel or write_labels, ax=ax, **pars)
        return
    x, y = scores.values.T
    ax = new_panel(x, y, ax=ax, **with_defaults(pars, xlab="LD1", ylab="LD2", asp=1))
    if panel is None:
        write_labels(x, y, ax=ax, **mark_pars(pars))
    else:
        panel(x, y, **mark_pars(pars))


def plot_histograms(
    score: Floats,
    groups: Ints,
    names: Sequence[str],
    kind: str,
    nbins: float,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """The distribution of one score in each group: in stacked panels, or densities in one."""
    kind = checks.option(kind, "type", ("histogram", "density", "both"))
    if kind != "density" and len(names) > _MOST_HISTOGRAMS:
        raise ValueError(f"{len(names)} histograms do not fit on a page; use type='density'")
    breaks = pretty(score, checks.integer(nbins, "nbins", at_least=1, at_most=10**4))
    samples = [score[groups == g] for g in range(len(names))]
    bars = [np.histogram(sample, breaks, density=True)[0] for sample in samples]
    curves = [] if kind == "histogram" else _density_curves(samples, breaks[0], breaks[-1])
    top = np.max([y.max() for _, y in curves] + [bar.max() for bar in bars if kind != "density"])

    if kind == "density":
        ax = new_panel(
            breaks, [0, top], ax=ax, **with_defaults(pars, xlab="LD1", ylab="", frame_plot=False)
        )
        for curve in curves:
            lines(*curve, ax=ax, **mark_pars(pars))
        return
    for g, cell in enumerate(_stacked_cells(ax, len(names))):
        labels = with_defaults(pars, xlab=f"group {names[g]}", ylab="", frame_plot=False)
        new_panel(breaks, [0, top], ax=cell, **labels)
        rect(breaks[:-1], 0, breaks[1:], bars[g], ax=cell, **with_defaults(mark_pars(pars), col=5))
        if curves:
            lines(*curves[g], ax=cell)


def _density_curves(samples: list[Floats], low: float, high: float) -> list[tuple[Floats, Floats]]:
    """Gaussian estimates. As in R, all have Sheather and Jones's bandwidth for the first."""
    h = sheather_jones(finite_sample(samples[0]))
    x = np.linspace(low, high, _CURVE_POINTS)
    shares = (bin_linearly(s, None, low, high, len(x), "share") / len(s) for s in samples)
    return [(x, convolve(share, dnorm(x - low, sd=h))) for share in shares]


def _stacked_cells(ax: "Axes | None", count: int) -> list["Axes"]:
    """Take the room of one panel, and divide it into `count` from the top down."""
    whole = next_panel(ax, margins=(0, 0, 0, 0))
    whole.set_axis_off()
    pointsize, scale = panel_state(whole).pointsize, 1.0 if count < 3 else 0.66
    line = (
        1.2
        * pointsize
        * scale
        / 72
        * whole.figure.dpi
        / np.array([whole.bbox.width, whole.bbox.height])
    )
    below, above = np.minimum(np.array([5.1, 4.1]) * line[1], np.array([0.35, 0.25]) / count)
    size = 1 - 6.2 * line[0], 1 / count - below - above
    return [
        subpanel(
            whole,
            (4.1 * line[0], row / count + below, *size),
            PanelState(pointsize, scale, (0, 0, 0, 0)),
        )
        for row in reversed(range(count))
    ]


def _class_styles(classes: pd.Categorical, pars: dict[str, Par]) -> tuple[list[Par], list[Par]]:
    """A colour and a symbol per class: the user's `col` and `pch` recycled, or the palette."""
    count = len(classes.categories)
    given = with_defaults(pars, col=np.arange(count) % 7 + 2, pch=_SYMBOLS)
    col, pch = (np.resize(np.array(given[name], object), count).tolist() for name in ("col", "pch"))
    return col, pch


def _draw_points(
    ax: "Axes", x: Floats, y: Floats, classes: pd.Categorical, pars: dict[str, Par]
) -> None:
    for code, (col, pch) in enumerate(zip(*_class_styles(classes, pars), strict=True)):
        own = classes.codes == code
        points(x[own], y[own], ax=ax, **mark_pars(pars) | {"col": col, "pch": pch})


def _draw_legend(ax: "Axes", classes: pd.Categorical, pars: dict[str, Par]) -> None:
    """Name the classes in a row above the panel, where it hides no point."""
    col, pch = _class_styles(classes, pars)
    middle, top = ax.transLimits.inverted().transform((0.5, 1.0))
    style: dict[str, Par] = {
        "col": col,
        "pch": pch,
        "horiz": True,
        "bty": "n",
        "xjust": 0.5,
        "yjust": 0.15,
    }
    needed = legend(middle, top, level_labels(classes), plot=False, ax=ax, **style).rect.w
    cex = min(0.9, float(np.ptp(ax.get_xlim())) / needed)
    legend(middle, top, level_labels(classes), cex=cex, xpd=True, ax=ax, **style)


def draw_regions(
    scores_at: Callable[[Floats], Floats],
    x: Floats,
    names: Sequence[str] | None,
    classes: pd.Categorical,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """Two predictors' plane tinted by the predicted class, with the boundaries and the data."""
    xlab, ylab = names or ("x1", "x2")
    ax = new_panel(x[:, 0], x[:, 1], ax=ax, **with_defaults(pars, xlab=xlab, ylab=ylab))
    across, up = (
        np.linspace(min(ends), max(ends), _GRID) for ends in (ax.get_xlim(), ax.get_ylim())
    )
    scores = scores_at(np.column_stack([np.repeat(across, _GRID), np.tile(up, _GRID)]))
    winners: Ints = best_codes(scores).reshape(_GRID, _GRID)
    tints = adjustcolor(_class_styles(classes, pars)[0], _TINT)
    edges = np.arange(len(classes.categories) + 1) - 0.5
    if (winners >= 0).any():
        regions = np.where(winners < 0, np.nan, winners)
        image(across, up, regions, col=tints, breaks=edges, add=True, useRaster=True, ax=ax)
    for code in np.unique(winners[winners >= 0])[1:]:
        lead = scores[:, code] - np.delete(scores, code, axis=1).max(axis=1)
        lead = lead.reshape(_GRID, _GRID)
        contour(across, up, lead, levels=0, drawlabels=False, add=True, ax=ax)
    _draw_points(ax, x[:, 0], x[:, 1], classes, pars)
    _draw_legend(ax, classes, pars)
    if not panel_state(ax).is_users:
        box(ax=ax)


def draw_probabilities(
    shares_at: Callable[[Floats], Floats],
    x: Floats,
    names: Sequence[str] | None,
    classes: pd.Categorical,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """Each class's probability along one predictor, with the data in rows beneath."""
    rows = -0.04 * (1.5 + classes.codes)
    labelled = with_defaults(pars, xlab=names[0] if names else "x", ylab="probability")
    ax = new_panel(x[:, 0], [rows.min(), 1], ax=ax, **labelled)
    grid = np.linspace(x.min(), x.max(), 3 * _GRID)
    for curve, col in zip(shares_at(grid[:, None]).T, _class_styles(classes, pars)[0], strict=True):
        lines(grid, curve, ax=ax, **with_defaults(mark_pars(pars), lwd=2) | {"col": col})
    _draw_points(ax, x[:, 0], rows, classes, pars)
    _draw_legend(ax, classes, pars)


def draw_separation(
    scores: Floats,
    ylab: str,
    boundary: float | None,
    classes: pd.Categorical,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """Each observation's score, in a strip per true class, with the score that divides two."""
    names = level_labels(classes)
    # An even spread that draws nothing from the random stream.
    x = classes.codes + 0.75 + 0.5 * (np.arange(len(scores)) * _GOLDEN % 1)
    span = scores if boundary is None else np.append(scores, boundary)
    labelled = with_defaults(pars, xlab="true class", ylab=ylab, xaxt="n")
    ax = new_panel([0.5, len(names) + 0.5], span, ax=ax, **labelled)
    axis(1, at=np.arange(1, len(names) + 1), labels=names, ax=ax, **axis_pars(pars))
    _draw_points(ax, x, scores, classes, pars)
    if boundary is not None:
        abline(h=boundary, lty=2, ax=ax)
