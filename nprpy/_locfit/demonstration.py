"""The tutorial's picture of a chosen bandwidth against the one that GCV prefers."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from nprpy._base.conversions import paste
from nprpy._core import checks
from nprpy._core.generics import predict
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.colours import rgb
from nprpy._graphics.device import all_or_nothing
from nprpy._graphics.generics import lines
from nprpy._graphics.legends import legend
from nprpy._graphics.margins import mtext
from nprpy._graphics.series import plot_default
from nprpy._locfit.fit import locfit_raw
from nprpy._locfit.selection import gcvplot
from nprpy._random.generators import rnorm, runif

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The bandwidths that GCV compares, as multiples of twice the range.
_CANDIDATES = 1.2 ** np.arange(-29.0, 1.0)
_CURVE_POINTS = 1000


def _true_values(f: Callable[[Floats], Data], x: Floats, allow: checks.Allow = "none") -> Floats:
    values = checks.numeric_vector(f(x.copy()), "f(x)", allow=allow)
    if len(values) not in (1, len(x)):
        raise ValueError(f"'f' must return a value for each of {len(x)} points, not {len(values)}")
    return np.broadcast_to(values, x.shape)


@r_call()
@all_or_nothing()
def locfit_simdata(
    f: Callable[[Floats], Data],
    sigma: float,
    n: int,
    h: float,
    deg: int,
    xlo: float,
    xhi: float,
    *,
    label: str = "f(x)",
    ax: "Axes | None" = None,
) -> None:
    """Simulate data and draw two local fits to them, as the tutorial's ``locfit_simdata``.

    The data are grey, `f` is red, the fit with bandwidth `h` is green, and the fit whose bandwidth
    minimises GCV is blue.

    Parameters
    ----------
    f : callable
        The true function, called with all points at once.
    sigma : float
        The standard deviation of the normal errors.
    n : int
        The number of observations, which are uniform between `xlo` and `xhi`.
    h : float
        The bandwidth to compare with the choice of GCV.
    deg : int
        The degree of the local polynomials.
    xlo, xhi : float
    label : str
        The legend's text for `f`, where R shows the expression.
    ax : matplotlib axes, optional

    Notes
    -----
    GCV compares 30 bandwidths, which fall from 2(`xhi` − `xlo`) by factors of 1.2, and takes the
    largest of any that tie. After the same `set_seed` the data are those that R draws.

    References
    ----------
    Schafer, C. and Wasserman, L. *Tutorial on Nonparametric Inference With R*.

    Examples
    --------
    >>> import numpy as np
    >>> from nprpy import locfit_simdata, set_seed
    >>> set_seed(1)
    >>> locfit_simdata(lambda x: np.sin(9 * x), 0.3, 500, 0.4, 1, 0, 1, label="sin(9x)")
    """
    if not callable(f):
        raise TypeError(f"'f' must be a function, such as lambda x: x**2, not {type(f).__name__}")
    sigma = checks.number(sigma, "sigma", at_least=0)
    n = checks.integer(n, "n", at_least=2)
    h = checks.number(h, "h", above=0)
    deg = checks.integer(deg, "deg", at_least=0)
    xlo = checks.number(xlo, "xlo")
    xhi = checks.number(xhi, "xhi", above=xlo)

    x = runif(n, xlo, xhi)
    y = _true_values(f, x) + rnorm(n, sd=sigma)
    widths = _CANDIDATES * 2 * (xhi - xlo)
    scores = gcvplot(x, y, alpha=np.column_stack([np.zeros_like(widths), widths]), deg=deg).values
    best = float(widths[scores == np.fmin.reduce(scores)].max(initial=widths[0]))

    grid = np.linspace(xlo, xhi, _CURVE_POINTS)
    ax = plot_default(x, y, xlab="x", ylab="y", pch=16, cex=0.5, col=rgb(0.7, 0.7, 0.7), ax=ax)
    lines(grid, _true_values(f, grid, allow="any"), col=2, lwd=3, ax=ax)
    for width, colour in ((h, 3), (best, 4)):
        fit = locfit_raw(x, y, alpha=(0, width), deg=deg)
        lines(grid, predict(fit, grid), col=colour, lwd=3, ax=ax)
    labels = [
        label,
        paste("estimate using h =", h),
        paste("estimate using gcv optimal h = ", round(best, 3)),
    ]
    legend(xhi, y.min(), labels, col=(2, 3, 4), lwd=2, bty="n", cex=1.2, xjust=1, yjust=0, ax=ax)
    mtext(paste("degree=", deg, " n=", n, " sigma=", sigma), line=1, adj=0, cex=1.3, ax=ax)
