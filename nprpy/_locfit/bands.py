"""Simultaneous confidence bands for local fits, by the tube formula."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.parameters import Par
from nprpy._locfit import plot
from nprpy._locfit.accessors import require_fit
from nprpy._locfit.engine import LocfitEstimate, fit_surface, solver_for
from nprpy._locfit.model import read_model
from nprpy._locfit.options import LACKING, Arguments, lfgrid, read_structure
from nprpy._locfit.prediction import (
    LocfitCritical,
    Transformation,
    frame_of,
    observations,
    pointwise_critical,
    solve_critical,
    transform,
    transformation,
)
from nprpy._locfit.result import Locfit
from nprpy._locfit.sample import read_data
from nprpy._locfit.surface import column_of
from nprpy._locfit.tube import tube_constants

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_RULE = lfgrid(20)


@r_call("locfit::kappa0", lacks=LACKING)
def kappa0(
    formula: Locfit | str, cov: float = 0.95, **arguments: Unpack[Arguments]
) -> LocfitCritical:
    """The critical value of a simultaneous band around a local fit, as R's ``kappa0``.

    Parameters
    ----------
    formula : Locfit or str
        A fit, whose data and smoothing arguments are used, or a formula.
    cov : float
        The coverage.
    ev : structure, default lfgrid(20)
        The region of the band, and the number of Simpson intervals on each axis.
    **arguments
        With a formula, those of `locfit`.

    Returns
    -------
    LocfitCritical
        `crit_val`, and the tube formula's constants `const`. ``update(fit, crit=...)`` makes `plot`
        draw the simultaneous band.

    Notes
    -----
    The constants describe the exact local fit, without interpolation. They need a smooth weight
    function and at most three predictors, and hold a varying bandwidth still at each node. With one
    predictor and sparse or uneven windows, the curve of weights is also measured directly, and that
    length is used if Simpson's rule misses it by more than 10%.

    References
    ----------
    Sun, J. and Loader, C. (1994). Simultaneous confidence bands for linear regression and
    smoothing. *Annals of Statistics* 22, 1328-1345.

    Examples
    --------
    >>> from nprpy import data, kappa0, locfit
    >>> round(kappa0(locfit("accel ~ lp(times, h=8)", data("mcycle"))).crit_val, 3)
    3.151
    """
    coverage = checks.number(cov, "cov", above=0, below=1)
    if isinstance(formula, Locfit):
        if ignored := sorted(set(arguments) - {"ev"}):
            raise TypeError(f"R would ignore {ignored[0]!r} beside a fit; pass a formula instead")
        sample, rule = formula._estimate.sample, arguments.get("ev", _RULE)
        model = formula._estimate.model._replace(ev=read_structure(rule, len(sample.x)))
    else:
        if not isinstance(formula, str):
            raise TypeError("'formula' must be a fit from locfit(), or a formula")
        sample, options = read_data(formula, None, arguments)
        model = read_model(sample, {"ev": _RULE} | options)
    constants = tube_constants(solver_for(sample, model), sample, model)
    return solve_critical(constants, len(sample.x), coverage)


@r_call("locfit::crit")
def crit(
    fit: Locfit | None = None,
    const: Data | None = None,
    d: int | None = None,
    cov: Data | None = None,
    rdf: float | None = None,
) -> LocfitCritical:
    """A fit's critical value, or one from the tube formula's constants, as R's ``crit``.

    Parameters
    ----------
    fit : Locfit, optional
        Its own values stand in for the arguments that are left out.
    const : array_like, default (0, 1)
        The constants, as `kappa0` gives them. The default is for a single point.
    d : int, default 1
        The number of predictors.
    cov : float or array_like, default 0.95
        The coverage. Several give as many critical values.
    rdf : float, default 0
        The degrees of freedom of the variance estimate, or 0 if the variance is known.

    Returns
    -------
    LocfitCritical

    Examples
    --------
    >>> from nprpy import crit
    >>> round(crit(const=[12.5, 1], cov=0.9, rdf=17).crit_val, 4)
    3.0729
    """
    known = pointwise_critical(1) if fit is None else require_fit(fit, "fit").critval
    if const is None and d is None and cov is None and rdf is None:
        return known
    if const is None and not known.d:
        raise ValueError("the fit's critical value was set as a bare number, so 'const' is needed")
    known = known if known.d else pointwise_critical(1)
    solve = functools.partial(
        solve_critical,
        known.const if const is None else checks.numeric_vector(const, "const", copy=True),
        known.d if d is None else checks.integer(d, "d", at_least=0, at_most=100),
        rdf=known.rdf if rdf is None else checks.number(rdf, "rdf", at_least=0, allow_inf=True),
    )
    levels = checks.numeric_vector(known.cov if cov is None else cov, "cov")
    solved = [solve(checks.number(level, "cov", above=0, below=1)) for level in levels]
    if not solved:
        raise ValueError("'cov' is empty")
    if len(solved) == 1:
        return solved[0]
    return solved[0]._replace(cov=levels.copy(), crit_val=np.array([s.crit_val for s in solved]))


class LocfitBand(Result):
    """A confidence band on the link scale; see `scb`."""

    xev: Floats
    coef: Floats
    sd: Floats
    lower: Floats
    upper: Floats
    d: int
    vnames: tuple[str, ...]
    kap: Floats
    _yname: str
    _margins: list[Floats]
    _transformation: Transformation
    _data: dict[str, Floats] | None = None
    _time_unit: int = 0

    _r_names = ("xev", "coef", "sd", "lower", "upper", "trans", "d", "vnames", "kap")

    @property
    def trans(self) -> Callable[[Data], Floats]:
        """The inverse link."""
        return functools.partial(transform, self._transformation)

    def _layers(self) -> Floats:
        return self.trans(np.array([self.coef, self.lower, self.upper]))

    def _as_frame(self) -> pd.DataFrame:
        fit, lower, upper = self._layers()
        return frame_of(self.xev, self.vnames, fit=fit, lower=lower, upper=upper)

    def _report(self) -> str:
        names = (*self.vnames, "fit", "lower", "upper")
        return str(NamedArray(np.column_stack([self.xev, self._layers().T]), None, names))

    @r_call("locfit::plot.scb")
    def _plot(self, add: bool = False, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the fit between its limits, with the data; or with `add` on the current panel."""
        names = (*self.vnames, self._yname)
        data = {} if add or self.d > 1 else self._data or {}
        picture = plot.Picture(
            self.xev, self._margins, self._layers(), names, data, self._time_unit
        )
        plot.draw(picture, plot.panel_axes(self.vnames, None, None), ax, pars | {"add": add})

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the fit and its limits to the current panel."""
        self._plot(True, ax=ax, **pars)


@r_call("locfit::scb", lacks=LACKING)
def scb(
    x: Data,
    y: Data | None = None,
    *,
    simul: bool = True,
    type: int = 1,
    **arguments: Unpack[Arguments],
) -> LocfitBand:
    """A simultaneous 95% confidence band on a grid, as R's ``scb``.

    Parameters
    ----------
    x, y
        A formula and optionally its data, or the predictors and the response.
    ev : structure, default lfgrid(20)
    simul : bool
        False gives pointwise intervals.
    type : {1}
        R's other types correct global parametric fits, and are not implemented.
    **arguments
        Those of `locfit` and `locfit_raw`.

    Returns
    -------
    LocfitBand
        The grid `xev`; `coef`, `lower` and `upper` on the link scale; `sd`, for unit dispersion;
        and the constants `kap`. Printing and `plot` invert the link.

    Examples
    --------
    >>> from nprpy import data, lfgrid, scb
    >>> band = scb("accel ~ lp(times, h=8)", data("mcycle"), ev=lfgrid(40))
    >>> print(round(band.lower[13]), round(band.upper[13]))
    -134 -99
    """
    if checks.integer(type, "type", at_least=0, at_most=4) != 1:
        raise NotImplementedError("scb() implements 'type' 1 only")
    sample, options = read_data(x, y, arguments)
    model, d = read_model(sample, {"ev": _RULE} | options), len(sample.x)
    solver = solver_for(sample, model)
    constants = tube_constants(solver, sample, model)
    critical = (
        solve_critical(constants, d) if checks.flag(simul, "simul") else pointwise_critical(d)
    )
    solver.has_global_fit = False
    fit = LocfitEstimate(sample=sample, model=model, surface=fit_surface(solver, sample, model))
    mesh, table = fit.surface.mesh, fit.surface.table
    coef, sd = (table[:, column_of(what, d)].copy() for what in ("coef", "nlx"))
    width = critical.crit_val * math.sqrt(fit.scores().rv if model.quasi else 1.0) * sd
    return LocfitBand(
        xev=mesh.vertices,
        coef=coef,
        sd=sd,
        lower=coef - width,
        upper=coef + width,
        d=d,
        vnames=sample.vnames,
        kap=constants,
        _yname=sample.yname,
        _margins=mesh.margins(),
        _transformation=transformation(fit, "coef", None),
        _data=observations(sample, model.family) if d == 1 else None,
        _time_unit=sample.time_unit,
    )
