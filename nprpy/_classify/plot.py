"""The picture of a linear discriminant analysis: its training rows' scores."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from nprpy._base.transforms import pretty
from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.types import Data, Floats, Ints
from nprpy._graphics.device import PanelState, next_panel, panel_state, subpanel
from nprpy._graphics.generics import lines, text
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.scatter_matrix import pairs
from nprpy._graphics.shapes import rect
from nprpy._numerics.binning.bandwidths import bw_SJ
from nprpy._numerics.binning.grids import bin_linearly, convolve
from nprpy._random.continuous import dnorm

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_HISTOGRAMS = 30
_CURVE_POINTS = 512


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
    curves = [] if kind == "histogram" else [_density_curve(sample) for sample in samples]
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
        rect(breaks[:-1], 0, breaks[1:], bars[g], col=pars.get("col", 5), ax=cell)
        if curves:
            lines(*curves[g], ax=cell)


def _density_curve(sample: Floats) -> tuple[Floats, Floats]:
    """The Gaussian estimate at Sheather and Jones's bandwidth, to three of those past the data."""
    h = bw_SJ(sample)
    x = np.linspace(sample.min() - 3 * h, sample.max() + 3 * h, _CURVE_POINTS)
    counts = bin_linearly(sample, None, x[0], x[-1], len(x), "share")
    return x, convolve(counts / len(sample), dnorm(x - x[0], sd=h))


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
