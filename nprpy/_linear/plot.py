"""Diagnostic plots of linear and generalised linear models."""

from typing import TYPE_CHECKING

import numpy as np
import scipy

from nprpy._core import checks
from nprpy._core.types import Data, Floats
from nprpy._graphics.generics import text
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._graphics.shapes import abline
from nprpy._linear.model import LinearFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_LABELLED = 3


def diagnostics(
    fit: LinearFit,
    predicted: Floats,
    pearson: Floats,
    weights: Floats | None,
    which: Data,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """One panel for each of `which`, with the three most extreme rows labelled by position."""
    panels = [checks.integer(k, "which", at_least=1, at_most=5) for k in np.asarray(which).ravel()]
    if ax is not None and len(panels) != 1:
        raise ValueError("'ax' holds one panel, so 'which' must pick one")
    leverages = fit._leverages(weights)
    with np.errstate(all="ignore"):
        standard = np.where(
            leverages < 1, pearson / np.sqrt(fit._dispersion() * (1 - leverages)), 0
        )
        cook = np.nan_to_num(standard**2 * leverages / (1 - leverages) / fit.rank)
    n = len(pearson)
    shift = 3 / 8 if n <= 10 else 1 / 2
    normal = scipy.special.ndtri((standard.argsort().argsort() + 1 - shift) / (n + 1 - 2 * shift))
    rows = np.arange(n) if fit._rows.kept is None else fit._rows.kept
    standardised = "Standardized residuals"
    contents = {
        1: (predicted, pearson, "Residuals vs Fitted", "Fitted values", "Residuals"),
        2: (normal, standard, "Q-Q Residuals", "Theoretical Quantiles", standardised),
        3: (
            predicted,
            np.abs(standard) ** 0.5,
            "Scale-Location",
            "Fitted values",
            f"√|{standardised}|",
        ),
        4: (rows, cook, "Cook's distance", "Row", "Cook's distance"),
        5: (leverages, standard, "Residuals vs Leverage", "Leverage", standardised),
    }
    for panel in panels:
        x, y, main, xlab, ylab = contents[panel]
        own = with_defaults(pars, main=main, xlab=xlab, ylab=ylab, type="h" if panel == 4 else "p")
        axes = plot_default(x, y, ax=ax, **own)
        if panel in (1, 2, 5):
            abline(0, int(panel == 2), lty=3, col="grey50", ax=axes)
        extreme = np.argsort(cook if panel > 3 else np.abs(y))[-_LABELLED:]
        sides = np.where(x[extreme] > (x.min() + x.max()) / 2, 2, 4)
        text(x[extreme], y[extreme], rows[extreme], pos=sides, cex=0.75, offset=0.25, ax=axes)
