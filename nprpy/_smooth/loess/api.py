"""The public functions that fit a loess: from a formula, or through a scatterplot."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._base.missing import NaAction, na_omit, na_rule
from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.printing import Code, call_text, in_data
from nprpy._core.signature import r_call
from nprpy._core.types import Bools, Data, Floats
from nprpy._formula.design import Design, numeric_predictors
from nprpy._formula.frame import model_frame
from nprpy._formula.update import Arguments
from nprpy._graphics.coordinates import xy_coordinates
from nprpy._graphics.device import all_or_nothing
from nprpy._graphics.generics import lines
from nprpy._graphics.parameters import Par
from nprpy._graphics.series import plot_default
from nprpy._smooth.curve import SmoothCurve
from nprpy._smooth.loess.model import (
    LoessControl,
    fit_surface,
    loess_parameters,
    merged_control,
    trimmed_sds,
)
from nprpy._smooth.loess.result import Loess
from nprpy._smooth.loess.surface import robust_surface

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MOST_PREDICTORS = 4


@r_call("stats::loess", lacks=("iterTrace",))
def loess(
    formula: str,
    data: Data | None = None,
    weights: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
    model: bool = False,
    span: float | None = None,
    enp_target: float | None = None,
    degree: int = 2,
    parametric: Data = False,
    drop_square: Data = False,
    normalize: bool = True,
    family: str = "gaussian",
    method: str = "loess",
    control: LoessControl | Mapping[str, Any] | None = None,
    *,
    surface: str | None = None,
    statistics: str | None = None,
    trace_hat: str | None = None,
    cell: float | None = None,
    iterations: int | None = None,
) -> Loess:
    """Local polynomial regression on one to four predictors, as R's ``loess``.

    Parameters
    ----------
    formula : str
        ``"y ~ a + b"`` and ``"y ~ a * b"`` are the same surface.
    data : DataFrame or dict, optional
    weights, subset : array_like or str, optional
        A string is evaluated in `data`.
    na_action : callable or str
    model : bool
        This only sizes R's storage. A fit always has the fields `x` and `y`.
    span : float, default 0.75
        The fraction of the observations in each neighbourhood. Above 1, the neighbourhood is all of
        them, widened by its square root.
    enp_target : float, optional
        In place of `span`, about how many equivalent parameters the fit should have.
    degree : {0, 1, 2}
    parametric, drop_square : str, list of str, positions or mask
        The predictors that do not count in distances, and those whose square is left out of a
        local quadratic. Positions count from 0.
    normalize : bool
        Whether several predictors are divided by their 10% trimmed standard deviations.
    family : {"gaussian", "symmetric"}
        Least squares, or Tukey's biweight.
    method : {"loess"}
    control : LoessControl or dict, optional
        From `loess_control`.
    surface, statistics, trace_hat, cell, iterations : optional
        The arguments of `loess_control`, in place of `control`.

    Returns
    -------
    Loess

    Notes
    -----
    On the default surface, the fit, its exact trace and its standard errors take time and memory
    linear in n after sorting. A span that leaves fewer neighbours than a local fit needs raises.

    References
    ----------
    Cleveland, Grosse and Shyu (1992), Local regression models, chapter 8 of *Statistical Models
    in S*.

    Examples
    --------
    >>> from nprpy import data, loess, predict
    >>> fit = loess("dist ~ speed", data("cars"))
    >>> predict(fit, {"speed": [10, 20]}).round(2)
    array([21.87, 56.46])
    """
    if checks.option(method, "method", ("loess", "model.frame")) != "loess":
        raise NotImplementedError('loess(): R\'s method "model.frame" is not implemented')
    direct = _given(
        surface=surface,
        statistics=statistics,
        trace_hat=trace_hat,
        cell=cell,
        iterations=iterations,
    )
    options = merged_control(control, direct)
    rule = "na_" + na_rule(na_action).replace("pass", "fail")
    frame = model_frame(
        formula, data, subset=subset, weights=weights, na_action=rule, private=False
    )
    y = checks.numeric_vector(frame.outcome().numbers(), frame.outcome().name, copy=True)
    design = numeric_predictors(frame)
    if not 1 <= len(design.names) <= _MOST_PREDICTORS:
        raise ValueError(f"'formula' must have 1 to 4 predictors, but has {len(design.names)}")
    pars = loess_parameters(
        design.names, span, enp_target, degree, parametric, drop_square, normalize, family, options
    )
    divisor = _divisors(design, pars.normalize)
    coordinates, plain = fit_surface(design.x.T, y, frame.weights, divisor, pars)
    final, robust = robust_surface(plain, pars.iterations) if pars.iterations > 1 else (plain, None)

    settings = _given(
        span=span,
        enp_target=enp_target,
        degree=None if pars.degree == 2 else pars.degree,
        parametric=_names(design.names, pars.parametric),
        drop_square=_names(design.names, pars.drop_square),
        normalize=None if pars.normalize else False,
        family=None if pars.family == "gaussian" else family,
        control=None if control is None else options,
        **direct,
    )
    given = {"data": data, "weights": weights, "subset": subset}
    shown: dict[str, object] = {
        "formula": Code(frame.terms.formula),
        "data": None if data is None else Code("data"),
    }
    shown |= {"weights": in_data(weights, "weights"), "subset": in_data(subset, "subset")}
    shown |= {name.replace("_", "."): value for name, value in settings.items()}
    shown["control"] = None if control is None else options._code()
    return Loess(
        fitted=coordinates.unsorted(final.fitted()),
        divisor=divisor,
        pars=pars,
        call=call_text("loess", shown),
        terms=frame.terms,
        xnames=design.names,
        x=design.x,
        y=y,
        _weights=frame.weights,
        _coordinates=coordinates,
        _plain=plain,
        _final=final,
        _robust=robust,
        _rows=frame.rows,
        _arguments=Arguments(given | settings | {"na_action": rule}),
    )


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _names(names: tuple[str, ...], mask: Bools) -> str | list[str] | None:
    chosen = [name for name, is_chosen in zip(names, mask.tolist(), strict=True) if is_chosen]
    return chosen[0] if len(chosen) == 1 else chosen or None


def _divisors(design: Design, normalize: bool) -> Floats:
    if not normalize or len(design.names) == 1:
        return np.array([1.0] * len(design.names))
    divisor = trimmed_sds(design.x.T)
    if 0 in divisor:
        raise ValueError(
            f"{design.names[divisor.index(0)]!r} is constant once its lowest and highest tenth are "
            "left out, so it cannot be normalized; scale the predictors and pass normalize=False"
        )
    return np.array(divisor)


@r_call("stats::loess.smooth", lacks=("iterTrace",))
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
    return SmoothCurve(x=grid, y=surface.values(grid[:, None] / coordinates.scales.item()))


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
    ylim = (np.nanmin(heights), np.nanmax(heights)) if ylim is None else ylim
    pars |= {"xlab": at.xlab if xlab is None else xlab, "ylab": at.ylab if ylab is None else ylab}
    ax = plot_default(at.x, at.y, ylim=ylim, ax=ax, **pars)
    lines(curve.x, curve.y, ax=ax, **lpars or {})
