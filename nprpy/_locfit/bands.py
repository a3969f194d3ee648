"""Simultaneous confidence bands for local fits, by the tube formula."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._graphics.parameters import Par
from nprpy._locfit import plot
from nprpy._locfit.accessors import require_fit
from nprpy._locfit.arc import curve_length, is_sparse_or_skewed
from nprpy._locfit.density.tilting import simpson_weights
from nprpy._locfit.engine import LocfitEstimate, fit_surface, solver_for
from nprpy._locfit.kernels.layout import CURVE, PRIOR
from nprpy._locfit.model import LocfitModel, read_model
from nprpy._locfit.options import LACKING, Arguments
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
from nprpy._locfit.sample import LocfitSample, read_data
from nprpy._locfit.solvers import (
    LeastSquaresSolver,
    RegressionSolver,
    Solver,
    invert,
    moving_moments,
)
from nprpy._locfit.structures import lfgrid, read_structure
from nprpy._locfit.surface import column_of, grid_points
from nprpy._locfit.vertices import bandwidth_rule, bounding_box, grid_counts, grid_margins
from nprpy._numerics import weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_RULE = lfgrid(20)

#: A derivative, as the axes along which it is taken.
Order = tuple[int, ...]

_NODES_AT_ONCE = 96
#: The share of the measured length by which Simpson's rule may miss it.
_TOLERANCE = 0.1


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


def tube_constants(solver: Solver, sample: LocfitSample, model: LocfitModel) -> Floats:
    """The d + 1 constants, by Simpson's rule with as many intervals as ``model.ev`` has points.

    They are the size and curvature of the set of unit weight vectors l(v). That vector and its
    derivatives are exact, with the bandwidth held at its value at v. Only their inner products are
    needed, and those come from moments, so no vector of length n is made.
    """
    windows, d = solver.windows, solver.windows.d
    if not isinstance(solver, RegressionSolver) or d > 3:
        raise NotImplementedError("tube constants need a response and at most three predictors")
    if model.angles:
        raise NotImplementedError("tube constants are not implemented for angles")
    if model.ev.type != "grid":
        raise ValueError("'ev' must come from lfgrid(), which sets the rule of integration")
    rough = (weights.RECTANGULAR, weights.TRIANGULAR, *([weights.EPANECHNIKOV] * (d > 1)))
    if model.kern in rough:
        raise ValueError("'kern' is not smooth enough for the tube formula; use 'tcub' or 'gauss'")
    box = bounding_box(windows.extent, model.xlim, model.ev)
    counts = tuple(count + count % 2 + 1 for count in grid_counts(model.ev, d))
    nodes = grid_points(grid_margins(box, counts)).T.copy()
    sites = windows.sites(nodes, bandwidth_rule(solver, model)(nodes))
    gram = np.empty((len(sites), len(_orders(d)), len(_orders(d))))
    with np.errstate(all="ignore"):
        for start in range(0, len(sites), _NODES_AT_ONCE):
            part = slice(start, start + _NODES_AT_ONCE)
            gram[part] = _inner_products(solver, model, sites[part])
        if not min(gram[:, 0, 0].tolist()) > 0:
            raise ValueError(
                "some windows hold no points, so there is no band; widen the bandwidth"
            )
        # Each axis is to run from 0 to 1 across the box, and l to have length 1.
        stretch = (box[1] - box[0]) / windows.units(sites)
        if d == 1:
            variance = gram[:, 1, 1] / gram[:, 0, 0] - (gram[:, 0, 1] / gram[:, 0, 0]) ** 2
            length = _simpson(np.sqrt(variance) * stretch[:, 0])
            if model.acri == "none" and is_sparse_or_skewed(windows, sites):
                measured = curve_length(sample, model, sites)
                if abs(length - measured) > _TOLERANCE * measured:
                    return np.array([measured, 1.0])
        if model.nn or model.acri != "none":
            warn("the tube constants are approximate, because the bandwidth varies")
        if d == 1:
            return np.array([length, 1.0])
        lengths = np.array([stretch[:, list(order)].prod(axis=1) for order in _orders(d)]).T
        gram *= lengths[:, :, None] * lengths[:, None] / gram[:, :1, :1]
        return _integrate(gram.reshape(*counts[::-1], *gram.shape[1:]), d)


@functools.cache
def _orders(d: int) -> list[Order]:
    """No derivative, the first ones and, unless the set is a curve, the second ones."""
    highest = 1 if d == 1 else 2
    every = (itertools.combinations_with_replacement(range(d), k) for k in range(highest + 1))
    return list(itertools.chain(*every))


@functools.cache
def _weightings(d: int) -> tuple[Ints, Ints, Ints]:
    """The orders; each alone and then each pair of them; and where each pair stands."""
    count = len(_orders(d))
    pairs = list(itertools.combinations_with_replacement(range(count), 2))
    places = [
        [count + pairs.index((min(a, b), max(a, b))) for b in range(count)] for a in range(count)
    ]
    padded = [(*order, -1, -1)[:2] for order in _orders(d)]
    return np.array(padded), np.array([(k, -1) for k in range(count)] + pairs), np.array(places)


def _inner_products(solver: RegressionSolver, model: LocfitModel, sites: Floats) -> Floats:
    """At each site, the inner products of l and its derivatives, per bandwidth.

    With W the weights and X the basis, l = √v·W·Xc, where c solves (Σ W v X Xᵀ)c = X(site). Both
    equations are differentiated by Leibniz's rule.
    """
    windows, orders = solver.windows, _orders(solver.windows.d)
    padded, products, places = _weightings(windows.d)
    coefs = None if isinstance(solver, LeastSquaresSolver) else solver.fit_at(sites).coefs
    factor = PRIOR if coefs is None else CURVE
    moments = moving_moments(solver, sites, coefs, padded, products, factor)
    inverses = invert(moments[:, 0].copy())
    m, count, p = len(sites), len(orders), windows.basis.size
    # Entry [a, b] holds the polynomial that multiplies derivative b of W in derivative a of l.
    mixture = np.zeros((m, count, count, p))
    for a, order in enumerate(orders):
        target = windows.basis.derivative_at_origin(model.deriv + order)[:, None]
        for on_weight, on_rest in _splits(order):
            b, solved = orders.index(on_weight), mixture[:, orders.index(on_rest), 0]
            mixture[:, a, b] += solved
            target = target - moments[:, b] @ solved[:, :, None]
        mixture[:, a, 0] = (inverses @ target)[:, :, 0]
    left = mixture.reshape(m, count, -1)
    middle = moments.take(places, axis=1).swapaxes(2, 3).reshape(m, count * p, -1)
    gram: Floats = left @ middle @ left.swapaxes(1, 2)
    return gram


def _splits(order: Order) -> list[tuple[Order, Order]]:
    """The ways to share a derivative between two factors, with some of it on the first."""
    return [(order[:1], order[1:]), (order[1:], order[:1]), (order, ())][: 2 ** len(order) - 1]


def _without(gram: Floats, *vectors: int) -> Floats:
    """The inner products once the projections on some of the vectors are removed."""
    for k in vectors:
        column, square = gram[..., k : k + 1], gram[..., k : k + 1, k : k + 1]
        gram = gram - column * column.swapaxes(-1, -2) / np.where(square > 0, square, np.inf)
    return gram


def _simpson(values: Floats) -> float:
    """The integral over the unit cube of values on its grid; what is undefined counts as 0."""
    values = np.array(values)
    values[~np.isfinite(values)] = 0.0
    while values.ndim:
        values = values @ simpson_weights(values.shape[-1])
    return float(values)


def _integrate(gram: Floats, d: int) -> Floats:
    """The constants, from the normalised inner products on the grid, whose last axis is first."""
    axes, gram = tuple(range(d)), _without(gram, 0)

    def face(held: dict[int, int]) -> tuple[Floats, list[int], Floats]:
        """Where the `held` axes are at an end: the products across it, its axes and its density."""
        part = gram[tuple(held.get(j, slice(None)) for j in reversed(axes))]
        free = [j + 1 for j in axes if j not in held]
        return part, free, np.sqrt(np.linalg.det(part[..., free, :][..., free]))

    def metric_inverse(part: Floats, free: list[int]) -> Floats:
        metric = part[..., free, :][..., free]
        return invert(metric.reshape(-1, len(free), len(free)).copy(), 0.0).reshape(metric.shape)

    second = np.array([[_orders(d).index((min(j, k), max(j, k))) for k in axes] for j in axes])
    part, free, density = face({})
    normal = _without(part, *free)[..., second[:, :, None, None], second]
    inverse = metric_inverse(part, free)
    contract = "...ij,...kl,...ijkl->..."
    curvature = np.einsum(contract, inverse, inverse, normal - normal.swapaxes(-3, -2)) / 2
    volume, boundary, bending = _simpson(density), 0.0, _simpson(curvature * density)
    outward = {0: -1, -1: 1}
    for j, end in itertools.product(axes, outward):
        part, free, density = face({j: end})
        across, along = _without(part, *free), np.array(free) - 1
        pull = across[..., j + 1, second[along][:, along]] * metric_inverse(part, free)
        mean_curvature = (
            -outward[end] * pull.sum(axis=(-1, -2)) / np.sqrt(across[..., j + 1, j + 1])
        )
        boundary += _simpson(density) / 2
        bending += _simpson(mean_curvature * density)
    for (j, k), ends in itertools.product(
        itertools.combinations(axes, 2), itertools.product(outward, outward)
    ):
        part, free, density = face({j: ends[0], k: ends[1]})
        across = _without(part, *free)
        cosine = across[..., j + 1, k + 1] / np.sqrt(
            across[..., j + 1, j + 1] * across[..., k + 1, k + 1]
        )
        sign = outward[ends[0]] * outward[ends[1]]
        bending += _simpson(np.arccos(np.clip(-sign * cosine, -1, 1)) * density)
    # The Gauss-Bonnet theorem gives the last constant of a solid.
    return np.array([volume, boundary, bending / math.tau, 1 - boundary / math.tau][: d + 1])
