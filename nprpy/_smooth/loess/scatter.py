"""`loess_smooth` and `scatter_smooth`: one loess curve through a scatterplot."""

from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import units_per_day
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._graphics.coordinates import xy_coordinates
from nprpy._graphics.device import all_or_nothing
from nprpy._graphics.generics import lines
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._smooth.curve import SmoothCurve
from nprpy._smooth.loess.model import (
    fit_surface,
    loess_parameters,
    merged_control,
)
from nprpy._smooth.loess.surface import robust_surface

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@r_call("stats::loess.smooth", lacks={"iterTrace": False})
def loess_smooth(
    x: Data,
    y: Data,
    span: float = 2 / 3,
    degree: int = 1,
    family: str = "symmetric",
    evaluation: int = 50,
    **control: Any,
) -> SmoothCurve:
    """A loess curve on an even grid, as R's ``loess.smooth``.

    Parameters
    ----------
    x, y : array_like
        Rows with a missing value are dropped.
    span, degree, family
        As in `loess`, with other defaults.
    evaluation : int
        The number of points, over the range of `x`.
    **control
        The arguments of `loess_control`.

    Returns
    -------
    SmoothCurve

    Examples
    --------
    >>> from nprpy import data, loess_smooth
    >>> cars = data("cars")
    >>> loess_smooth(cars.speed, cars.dist, evaluation=3).x
    array([ 4. , 14.5, 25. ])
    """
    unit = units_per_day(x)
    count = checks.integer(evaluation, "evaluation", at_least=1)
    require_memory(4.0 * count, f"a curve of {count:,} points", "use a smaller 'evaluation'")
    x, y = checks.numeric_vector(x, "x", allow="any"), checks.numeric_vector(y, "y", allow="any")
    checks.same_length(x=x, y=y)
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        x, y = checks.require_finite(x, "x", "nan"), checks.require_finite(y, "y", "nan")
        complete = (x == x) & (y == y)
        x, y = x[complete], y[complete]
    if not len(x):
        raise ValueError("'x' and 'y' have no complete observations")
    options = merged_control(None, control)
    pars = loess_parameters(("x",), span, None, degree, False, False, False, family, options)
    coordinates, plain = fit_surface(x[None], y, None, np.array([1.0]), pars)
    surface, _ = robust_surface(plain, pars.iterations)
    grid = np.linspace(x.item(coordinates.order[0]), x.item(coordinates.order[-1]), count)
    return SmoothCurve(
        x=grid, y=surface.values(grid[:, None] / coordinates.scales.item()), _time_unit=unit
    )


@r_call("stats::scatter.smooth")
@all_or_nothing()
def scatter_smooth(
    x: Data,
    y: Data | None = None,
    span: float = 2 / 3,
    degree: int = 1,
    family: str = "symmetric",
    xlab: str | None = None,
    ylab: str | None = None,
    ylim: Data | None = None,
    evaluation: int = 50,
    *,
    lpars: dict[str, Any] | None = None,
    ax: "Axes | None" = None,
    **pars: Par,
) -> None:
    """Draw a scatterplot with a loess curve, as R's ``scatter.smooth``.

    Parameters
    ----------
    x, y : array_like
        Coordinates in any form that `plot` takes.
    span, degree, family, evaluation
        As in `loess_smooth`.
    xlab, ylab, ylim, ax, **pars
        As in `plot`. By default `ylim` covers the curve too.
    lpars : dict, optional
        Graphical parameters for the curve.

    Examples
    --------
    >>> from nprpy import data, scatter_smooth
    >>> scatter_smooth(data("cars"), lpars={"col": "red"})
    """
    at = xy_coordinates(x, y)
    curve = loess_smooth(at.x, at.y, span, degree, family, evaluation)
    heights = np.append(at.y, curve.y)
    pars |= {"xlab": xlab, "ylab": ylab, "ylim": ylim}
    span_of_y = np.nanmin(heights), np.nanmax(heights)
    pars = with_defaults(pars, xlab=at.xlab, ylab=at.ylab, ylim=span_of_y)
    ax = plot_default(at.x, at.y, ax=ax, **pars)
    lines(curve.x, curve.y, ax=ax, **lpars or {})
