"""Quantile plots, which show whether a sample could be normal."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._base.summaries import quantile
from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.device import InvisibleOnceDrawn, all_or_nothing, invisibly
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._graphics.shapes import abline
from nprpy._random.continuous import qnorm

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class QuantilePoints(InvisibleOnceDrawn, Result):
    """The points of a quantile plot, in the order of the sample."""

    x: Floats
    y: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


@r_call("stats::qqnorm", aliases={"plot": "plot_it"})
@all_or_nothing()
def qqnorm(
    y: Data,
    ylim: Data | None = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    plot_it: bool = True,
    datax: bool = False,
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> QuantilePoints:
    """Plot a sample against the quantiles of the normal distribution, as R's ``qqnorm``.

    Parameters
    ----------
    y : array_like
        Missing values keep their places.
    ylim, ylab
        The limits and label of the sample's axis, wherever it is.
    main, xlab : str, optional
        The title, and the label of the normal quantiles.
    plot_it : bool
        Whether to draw.
    datax : bool
        Whether the sample goes across.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters.

    Returns
    -------
    QuantilePoints
        `x` and `y`.

    Examples
    --------
    >>> from nprpy import qqnorm
    >>> qqnorm([7, 2, 4]).x.round(3).tolist()
    [0.869, -0.869, 0.0]
    """
    sample = checks.numeric_vector(y, "y", allow="any", copy=True)
    if not (n := int(np.count_nonzero(~np.isnan(sample)))):
        raise ValueError("'y' is empty or has only missing values")
    offset, normal = 3 / 8 if n <= 10 else 1 / 2, np.full(len(sample), np.nan)
    shares = (np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset)
    normal[np.argsort(sample, kind="stable")[:n]] = qnorm(shares)
    turned = checks.flag(datax, "datax")
    across, up = (sample, normal) if turned else (normal, sample)
    result = QuantilePoints(x=across, y=up)
    if not checks.flag(plot_it, "plot_it"):
        return result
    theory, data = "yx" if turned else "xy"
    given = with_defaults(
        {"main": main, theory + "lab": xlab, data + "lab": ylab, data + "lim": ylim}
    )
    labels = {theory + "lab": "Theoretical Quantiles", data + "lab": "Sample Quantiles"}
    plot_default(across, up, ax=ax, **with_defaults(pars | given, main="Normal Q-Q Plot", **labels))
    return invisibly(result)


@r_call("stats::qqline")
def qqline(
    y: Data,
    datax: bool = False,
    distribution: Callable[[Floats], Data] = qnorm,
    probs: Data = (0.25, 0.75),
    qtype: int = 7,
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> None:
    """Add the line through two quantiles to a quantile plot, as R's ``qqline``.

    Parameters
    ----------
    y, datax
        As for `qqnorm`.
    distribution : callable
        The quantile function of the other axis.
    probs : pair
        The probabilities of the two quantiles.
    qtype : int
        The `type` of `quantile`.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``col``, ``lty`` and ``lwd``.

    Examples
    --------
    >>> from nprpy import qqline, qqnorm
    >>> _ = qqnorm([7, 2, 4, 5]); qqline([7, 2, 4, 5], lty=2)
    """
    shares = checks.numeric_vector(probs, "probs")
    if len(shares) != 2 or shares[0] == shares[1]:
        raise ValueError("'probs' must be two different probabilities")
    if not callable(distribution):
        raise TypeError("'distribution' must be a quantile function, such as qnorm")
    values = checks.numeric_vector(y, "y", allow="any")
    kind = checks.integer(qtype, "qtype", at_least=1, at_most=9)
    sample = np.asarray(quantile(values, shares, na_rm=True, type=kind))
    if not np.isfinite(sample).all():
        raise ValueError("'y' has no finite quantiles at 'probs'")
    theory = checks.numeric_vector(distribution(shares), "distribution(probs)")
    across, up = (sample, theory) if checks.flag(datax, "datax") else (theory, sample)
    if across[0] == across[1]:
        abline(v=across[0], ax=ax, **pars)
    else:
        slope = (up[1] - up[0]) / (across[1] - across[0])
        abline(up[0] - slope * across[0], slope, ax=ax, **pars)
