"""A local fit from start to end, and its residuals and scores at the data.

`fit_model` picks a solver, places the vertices, fits at them and subtracts the global fit.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.result import Record
from nprpy._core.threads import map_tasks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.angles import periodic_basis
from nprpy._locfit.density.solvers import (
    DensitySolver,
    HazardSolver,
    check_integrable,
    integral,
    renormalised,
)
from nprpy._locfit.divergence import at_end_of_range, direct_values, spoilt_cells
from nprpy._locfit.families import (
    contributions,
    influence_divisor,
    is_least_squares,
    mean_of,
    on_log_scale,
    response_of,
)
from nprpy._locfit.kernels.interpolation import total_scores
from nprpy._locfit.kernels.layout import (
    BANDWIDTH,
    DENSITY,
    EMPTY,
    GAUSSIAN,
    HAZARD,
    INFEASIBLE,
    INFINITE,
    LEFT_OUT,
    LOG,
    LOGIT,
    NOT_CONVERGED,
    OUT_OF_BOUNDS,
    PERFECT,
    RATE,
    STALLED,
)
from nprpy._locfit.kernels.solvers import fill_sites, fill_table, subtract_global
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.options import family_name
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.solvers import (
    LeastSquaresSolver,
    LikelihoodSolver,
    LocalFits,
    RegressionSolver,
    Solver,
    invert,
    slope_corrections,
)
from nprpy._locfit.surface import (
    EVERY_ROW,
    INTERPOLATING,
    LocfitMesh,
    LocfitPolynomial,
    LocfitSurface,
    column_of,
)
from nprpy._locfit.vertices import bandwidth_rule, place_vertices
from nprpy._locfit.windows import Windows

T = TypeVar("T")

#: A block's rows and nanoseconds. Shorter ones contend for the GIL, and longer ones delay Ctrl-C.
_ROWS_AT_ONCE, _LONGEST_BLOCK = 2**14, 5e7
_UNWEIGHTED = np.zeros(0)
_AT_DATA = ("data", "crossval")
#: The steps into which a cell is cut, to integrate a density that is partly fitted directly.
_PIECES = np.arange(64) / 64

#: Vertices are solved in batches whose matrices hold about this many numbers.
_BATCH_NUMBERS = 2**19
_WARNINGS = {
    EMPTY: "there are no points with non-zero weight {}; the bandwidth is too small",
    NOT_CONVERGED: "the local likelihood did not converge {}; raise 'maxit' or the bandwidth",
    STALLED: "the local likelihood did not converge {}: no step improves it",
    INFEASIBLE: "the local likelihood did not converge {}: every step gives an impossible mean",
    OUT_OF_BOUNDS: "the parameters ran out of bounds {}; the last estimates within them are kept",
}


class Scores(NamedTuple):
    """The log-likelihood, both degrees of freedom, and the dispersion."""

    lk: float
    df1: float
    df2: float
    rv: float


class LocfitEstimate(Record):
    """A fitted surface, with the sample and the model that it came from."""

    sample: LocfitSample
    model: LocfitModel
    surface: LocfitSurface

    def response_name(self) -> str:
        """The response's name, or the family's if there is none."""
        return self.sample.yname or family_name(self.model.family)

    def at_data(self, *whats: str, rows: slice = EVERY_ROW) -> Floats:
        """A row for each quantity at some observations. The fit is on the link scale, without the
        base."""
        kind = self.surface.mesh.kind
        if kind == "pres":
            raise ValueError(
                "this fit was made at the points in 'ev' only, so it has no values at the data"
            )
        return self.at(None if kind in _AT_DATA else self.sample.x, *whats, rows=rows)

    def at(self, points: Floats | None, *whats: str, rows: slice = EVERY_ROW) -> Floats:
        """As `LocfitSurface.at`, but with direct fits in the cells that are spoilt."""
        surface, model = self.surface, self.model
        if model.styles and points is not None:
            points, rows = self._wrapped(points[:, rows]), EVERY_ROW
        values, mesh = surface.at(points, *whats, rows=rows), surface.mesh
        if surface.spoilt is None or (points is None and mesh.pseudo is None):
            return values
        points = np.ascontiguousarray((mesh.vertices.T if points is None else points)[:, rows])
        direct = np.isin(mesh.cell_numbers(points), surface.spoilt)
        if model.xlim is not None:
            direct &= ((model.xlim[0] <= points.T) & (model.xlim[1] >= points.T)).all(axis=1)
        if direct.any():
            h = surface.table[:, column_of("band", len(points))]
            widths, sides = h[h > 0].min(initial=h.max() or 1.0) * model.scale, np.ptp(mesh.box, 0)
            sizes = self.sample.x.shape[1], np.where(sides > 0, np.minimum(widths, sides), widths)
            values[:, direct] = direct_values(points[:, direct], whats, self._fit_at, *sizes)
        return values

    def _wrapped(self, points: Floats) -> Floats:
        """The points, with each angle moved by whole turns to be nearest the middle of the box."""
        points = points.copy()
        for j in self.model.angles:
            turn = math.tau * self.model.scale[j]
            points[j] -= turn * np.rint((points[j] - self.surface.mesh.box[:, j].mean()) / turn)
        return points

    @functools.cached_property
    def _solver(self) -> Solver:
        return solver_for(self.sample, self.model)

    def _fit_at(self, points: Floats) -> LocfitSurface:
        fits = fit_directly(self._solver, self.sample, self.model, points)
        fits.table[:, 0] += self.surface.shift
        return fits

    def integral(self, squared: bool = False) -> float:
        """The integral of a density on a line, or of its square."""
        mesh, table, model = self.surface.mesh, self.surface.table, self.model
        if self.surface.spoilt is not None:
            x = mesh.chain[0]
            x = np.append(x[:-1, None] + np.diff(x)[:, None] * _PIECES, x[-1])
            mesh, model = mesh._replace(vertices=x[:, None]), model._replace(deg=0)
            table = np.column_stack([self.at(x[None], "coef")[0], np.zeros(len(x))])
        return integral(mesh, table, model, squared)

    def linear_predictor(self) -> Floats:
        """The fit at the observations on the link scale, with the base."""
        return self._with_base(self.at_data("coef")[0], EVERY_ROW)

    def _with_base(self, theta: Floats, rows: slice) -> Floats:
        if self.sample.base is not None:
            theta += self.sample.base[rows]
        return theta

    def map_rows(self, function: Callable[[slice], T], count: int) -> list[T]:
        """`function` of blocks of rows, at which it finds `count` quantities. Its temporaries then
        stay in the cache."""
        n, interpolates = self.sample.x.shape[1], self.surface.mesh.kind in INTERPOLATING
        cost = 10 + (self.surface.cost_per_point(n, count) if interpolates else 0)
        size = int(min(_ROWS_AT_ONCE, _LONGEST_BLOCK / cost)) + 1
        return map_tasks(function, [slice(k, k + size) for k in range(0, n, size)], cost=n * cost)

    def scores(self) -> Scores:
        """R's ``lk``, ``df1``, ``df2`` and ``rv``, from the interpolated fit."""
        sample, model, surface = self.sample, self.model, self.surface
        d, n = sample.x.shape
        if model.deriv and model.quasi and len(surface.table):
            like, rdf = (surface.table[:, column_of(what, d)].sum() for what in ("like", "rdf"))
            return Scores(0.0, 0.0, 0.0, float(-2 * like / rdf) if rdf > 0 else 1.0)
        if model.deriv or surface.mesh.kind == "pres":
            return Scores(0.0, 0.0, 0.0, 1.0)
        lk, df1, df2, squares, mass = self.totals()
        residual_df = n - 2 * df1 + df2
        if model.quasi and residual_df < 1:
            warn("the fit leaves less than 1 residual degree of freedom, so 'rv' is left at 1")
        elif model.quasi and mass > 0:
            return Scores(lk, df1, df2, squares / mass * n / residual_df)
        return Scores(lk, df1, df2, 1.0)

    def totals(self) -> list[float]:
        """`total_scores` over all the observations."""
        sample, model, own = self.sample, self.model, self
        if not model.deg:  # R's scores interpolate a local constant linearly, even with `dc`
            own = self._replace(surface=self.surface._replace(cubic=False))

        def add_up(rows: slice) -> tuple[float, ...]:
            found = own.at_data("coef", "infl", "nlx", rows=rows)
            spread = on_log_scale(sample, model, found[0], found[1], found[2])
            terms = contributions(sample, model, self._with_base(found[0], rows), rows)
            prior = _UNWEIGHTED if sample.weights is None else sample.weights[rows]
            return total_scores(*terms, *spread, prior)

        return [*map(sum, zip(*self.map_rows(add_up, 3), strict=True))]

    def residuals(self, kind: str, cv: bool = False, studentize: bool = False) -> Floats:
        """Residuals of one of R's types. ``"mean"`` gives the fitted means, and ``"link"`` those on
        the link scale."""
        sample, model = self.sample, self.model
        cv = cv and self.surface.mesh.kind != "crossval"
        whats = ("coef", "infl", "nlx")[: 3 if studentize else 1 + cv]
        result, divisor = np.empty(sample.x.shape[1]), influence_divisor(sample, model)
        power = {"d2": 1.0, "lddot": 0.0, "mean": 0.0, "link": 0.0}.get(kind, 0.5)

        def fill(rows: slice) -> None:
            found = self.at_data(*whats, rows=rows)
            theta = self._with_base(found[0], rows)
            if cv:
                theta -= found[1] * contributions(sample, model, theta, rows).slope / divisor
            result[rows] = self._residuals_at(theta, kind, rows)
            if studentize:
                curve = contributions(sample, model, theta, rows).curve
                leverage = np.minimum(curve * found[1], 1)
                variance = 1 - 2 * leverage + np.minimum(leverage, curve * found[2] ** 2)
                with np.errstate(all="ignore"):
                    result[rows] /= variance**power
                result[rows][variance < 0] = 0.0

        self.map_rows(fill, len(whats))
        return result

    def _residuals_at(self, theta: Floats, kind: str, rows: slice) -> Floats:
        sample, model = self.sample, self.model
        if kind == "link":
            return theta
        if kind in ("mean", "raw"):
            mean = mean_of(model.link, theta)
            if kind == "mean":
                return mean
            if model.family != GAUSSIAN and sample.weights is not None:
                mean = mean * sample.weights[rows]
            return response_of(sample)[rows] - mean
        like, slope, curve = contributions(sample, model, theta, rows)
        if kind == "deviance":
            return np.copysign(np.sqrt(np.maximum(-2 * like, 0)), slope)
        if kind == "pearson":
            with np.errstate(all="ignore"):
                return np.where(curve > 0, slope / np.sqrt(curve), np.where(slope, np.nan, 0.0))
        return -2 * like if kind == "d2" else slope if kind == "ldot" else curve


def fit_model(sample: LocfitSample, model: LocfitModel) -> LocfitEstimate:
    """Fit a model to a sample: the path that every local fit takes."""
    surface = fit_surface(solver_for(sample, model), sample, model)
    return LocfitEstimate(sample=sample, model=model, surface=surface)


def solver_for(sample: LocfitSample, model: LocfitModel) -> Solver:
    """The solver for the model's family."""
    if model.family in (DENSITY, RATE):
        return DensitySolver(sample, model)
    if model.renorm:
        raise ValueError("'renorm' applies to density estimates only")
    if model.family == HAZARD:
        return HazardSolver(sample, model)
    regression = LeastSquaresSolver if is_least_squares(sample, model) else LikelihoodSolver
    return regression(sample, model)


def fit_surface(solver: Solver, sample: LocfitSample, model: LocfitModel) -> LocfitSurface:
    """Fit at the vertices of the model's evaluation structure."""
    mesh, points = place_vertices(solver, sample, model)
    sites = vertex_sites(
        solver, sample, model, points if mesh.pseudo is None else points[mesh.real()]
    )
    table, polynomial, status = fit_vertices(solver, model, sites)
    if mesh.pseudo is not None:
        fitted, table = table, np.zeros((len(points), table.shape[1]))
        table[:, column_of("band", len(sample.x))], table[mesh.real()] = points[:, -1], fitted
    surface = LocfitSurface(
        mesh=mesh, table=table, polynomial=polynomial, cubic=model.deg > 0 or model.dc
    )
    surface = with_spoilt_cells(solver, sample, model, surface, status)
    if model.renorm:
        check_integrable(model, "'renorm'")
        total = LocfitEstimate(sample=sample, model=model, surface=surface).integral()
        return renormalised(surface, model, total)
    return surface


def with_spoilt_cells(
    solver: Solver, sample: LocfitSample, model: LocfitModel, surface: LocfitSurface, status: Ints
) -> LocfitSurface:
    """The surface, with a note of the cells that a diverged vertex spoils."""
    fit_at = functools.partial(fit_directly, solver, sample, model)
    spoilt = spoilt_cells(surface, status, model, sample.x, fit_at)
    return surface if spoilt is None else surface._replace(spoilt=spoilt)


def fit_directly(
    solver: Solver, sample: LocfitSample, model: LocfitModel, points: Floats
) -> LocfitSurface:
    """Exact fits at d × m points. Those at the vertices have warned of any trouble."""
    vertices = points.T.copy()
    ends = np.column_stack([vertices, bandwidth_rule(solver, model)(vertices)])
    alone = np.arange(len(vertices)) if solver.has_global_fit else None
    sites = vertex_sites(solver, sample, model, ends)
    table, polynomial, _ = fit_vertices(solver, model, sites, alone, quiet=True)
    mesh = LocfitMesh(kind="pres", box=solver.windows.extent, vertices=vertices)
    return LocfitSurface(mesh=mesh, table=table, polynomial=polynomial, cubic=False)


def vertex_sites(
    solver: Solver, sample: LocfitSample, model: LocfitModel, points: Floats
) -> Floats:
    """The sites of points that end in their bandwidths, after the global fit's if there is one."""
    windows, first = solver.windows, int(solver.has_global_fit)
    sites = np.empty((first + len(points), windows.d + 2))
    prior = _UNWEIGHTED if sample.weights is None else sample.weights
    fill_sites(points, sample.x, prior, windows.extent, windows.scale, sites, windows.frame)
    if model.ev.type == "crossval":
        sites[first + windows.order, LEFT_OUT] = np.arange(windows.n)
    return sites


def fit_vertices(
    solver: Solver,
    model: LocfitModel,
    sites: Floats,
    starts: Ints | None = None,
    quiet: bool = False,
) -> tuple[Floats, LocfitPolynomial | None, Ints]:
    """The vertices' table, the global fit that has been subtracted from it, and each site's status.

    `starts` holds the first vertex of each fit, if the sites are those of several.
    """
    windows, basis, d = solver.windows, solver.windows.basis, solver.windows.d
    targets, step = basis.targets(model.deriv), _BATCH_NUMBERS // basis.size**2 + 1
    table = np.zeros((len(sites), 3 * d + 8))
    if len(sites) <= step:
        opening = _fit_batch(solver, model, targets, sites, table)
        status = opening.status
    else:
        windows.pass_cost(sites, 1)  # refuses the whole job, of which each batch alone might pass
        batches = (slice(start, start + step) for start in range(0, len(sites), step))
        fits = (_fit_batch(solver, model, targets, sites[rows], table[rows]) for rows in batches)
        opening = next(fits)
        status = np.concatenate([opening.status, *(later.status for later in fits)])
    if any(status.tolist()):
        _patch_degenerate(table, status, d, starts)
        if not quiet:
            _warn_of_failures(table[:, 0], status, model, solver.has_global_fit)
    if not solver.has_global_fit:
        return table, None, status
    polynomial, form = _global_fit(windows, model, opening)
    if model.angles:
        radians = sites[0, BANDWIDTH] * np.array([j in model.angles for j in range(d)])
        polynomial = polynomial._replace(radians=radians)
        _subtract_periodic(table, sites, status, polynomial, form, len(targets))
        return table[1:], polynomial, status
    frame, coefs, scratch = polynomial.frame, polynomial.coefs, np.empty((d + 1, basis.size))
    subtract_global(
        table, sites, status, frame, coefs, form, basis.plan.steps, len(targets), scratch
    )
    return table[1:], polynomial, status


def _fit_batch(
    solver: Solver, model: LocfitModel, targets: Ints, sites: Floats, table: Floats
) -> LocalFits:
    """Fit at some sites, and fill in their rows of the table."""
    coefs, (_, spread, _, like, mass), inverses, _, _ = fits = solver.fit_at(sites)
    if model.dc and len(targets) > 1 and isinstance(solver, RegressionSolver):
        coefs = coefs + slope_corrections(solver, sites, fits, targets)
    powers = solver.windows.basis.powers
    fill_table(spread, like, mass, inverses, coefs, sites, model.scale, targets, powers, table)
    return fits


def _subtract_periodic(
    table: Floats,
    sites: Floats,
    status: Ints,
    polynomial: LocfitPolynomial,
    form: Floats,
    count: int,
) -> None:
    """`subtract_global`, for a global fit with angles."""
    (centre, units), d = polynomial.frame, polynomial.frame.shape[1]
    at = polynomial.basis, ((sites[:, :d] - centre) / units).T, np.asarray(polynomial.radians)
    terms = np.array(
        [periodic_basis(*at), *(periodic_basis(*at, j) / units[j] for j in range(count - 1))]
    )
    products = np.einsum("km,tkm->mt", form @ terms[0], terms)
    errors = products / np.sqrt(np.maximum(products[:, :1], 1e-300))
    table[:, :count] -= (polynomial.coefs @ terms).T
    for first in (d + 1, 2 * d + 2):
        table[:, first : first + count] -= errors * (status < EMPTY)[:, None]


def stand_ins(status: Ints, starts: Ints | None = None) -> Ints:
    """For each site, itself; for an empty window, the last site before it that has data.

    No answer is right there, and a search over bandwidths needs a finite one. Site 0 is the global
    fit, which stands in for a fit's first vertices.
    """
    sources = np.maximum.accumulate(np.where(status == EMPTY, 0, np.arange(len(status))))
    if starts is not None:
        firsts = np.repeat(starts, np.diff(starts, append=len(status) - 1))
        sources[1:][sources[1:] <= firsts] = 0
    return sources


def _patch_degenerate(table: Floats, status: Ints, d: int, starts: Ints | None) -> None:
    """Clear what degenerate fits do not have, and give empty windows a value."""
    table[status >= EMPTY, d + 1 : column_of("band", d)] = 0.0
    table[:, : d + 1] = table[stand_ins(status, starts), : d + 1]


def _warn_of_failures(
    theta: Floats, status: Ints, model: LocfitModel, has_global_fit: bool
) -> None:
    """Warn of the fits whose means are in doubt."""
    if has_global_fit:
        overall, status, theta = int(status[0]), status[1:], theta[1:]
        if overall == INFINITE:
            raise ValueError(
                "the response is at the end of its family's range throughout (all 0, say), so the "
                "estimate is infinite on the link scale"
            )
        if overall == PERFECT:
            warn("the global polynomial fits the data perfectly")
        elif overall in _WARNINGS and (
            model.ev.type in ("none", "xbar") or model.link not in (LOG, LOGIT)
        ):
            warn(_WARNINGS[overall].format("in the global fit"))
    doubtful = (status == EMPTY) | ~at_end_of_range(theta, status, model)
    for code, count in enumerate(np.bincount(status[doubtful]).tolist()):
        if count and code in _WARNINGS:
            warn(_WARNINGS[code].format(f"at {count} of {len(status)} vertices"))


def _global_fit(
    windows: Windows, model: LocfitModel, fits: LocalFits
) -> tuple[LocfitPolynomial, Floats]:
    """The first of `fits` as a polynomial, and the form of the standard error that is subtracted.

    For a singular design, R subtracts one generalised inverse and adds back another.
    """
    frame = windows.frame
    coefs = curve = fits.coefs[0].copy()
    taken = added = fits.inverses[0].copy()
    if not fits.regular:
        added = invert(fits.sums.information[:1], null=0.0)[0]
    if model.deriv:
        slopes = windows.basis.derivative(model.deriv) / math.prod(frame[1, j] for j in model.deriv)
        coefs, taken, added = coefs @ slopes, slopes.T @ taken @ slopes, slopes.T @ added @ slopes
    polynomial = LocfitPolynomial(
        deg=model.deg, product=model.product, frame=frame, coefs=coefs, form=added, curve=curve
    )
    return polynomial, taken
