"""Predictions from a fit: the points, the values and standard errors, and what `plot` draws."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import column_names, is_frame, require_same_times
from nprpy._core.limits import require_memory
from nprpy._core.result import Result, value_text
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, OrArray
from nprpy._formula.design import numeric_predictors
from nprpy._graphics.device import InvisibleOnceDrawn
from nprpy._graphics.parameters import Par
from nprpy._locfit import plot
from nprpy._locfit.engine import LocfitEstimate
from nprpy._locfit.families import mean_of
from nprpy._locfit.kernels.layout import GAUSSIAN, IDENTITY
from nprpy._locfit.options import choose, spelt
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.surface import GRID_POINTS, INTERPOLATING, grid_points, margins_of
from nprpy._numerics.tube import tube_critical_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


#: A transformation of the fit: the code of a link to invert, or the user's function.
Transformation = int | Callable[[Floats], Data]

QUANTITIES = spelt("coef", "nlx", "infl", "band", "degr", "like", "rdf", "vari", influence="infl")
BANDS = spelt("none", "global", "local", "prediction")
_PLACES = spelt("fitp", "data", "grid", ev="fitp")


class LocfitPlaces(Result):
    """The points of a prediction. ``[j]`` is the margin of a grid along axis j."""

    #: m × d.
    xev: Floats
    #: "grid", "data", "fitp" (the vertices) or "vect" (given points).
    where: str
    _margins: list[Floats] | None

    def __getitem__(self, key: str | int) -> Any:
        if self._margins is None or isinstance(key, str):
            return super().__getitem__(key)
        return [*(margin.copy() for margin in self._margins), self.where][key]


class LocfitPrediction(Result):
    """Predictions with their standard errors, which are on the link scale."""

    fit: Floats
    se_fit: Floats
    residual_scale: float

    _r_names = ("fit", "se.fit", "residual.scale")

    def _as_frame(self) -> pd.DataFrame:
        return frame_of(np.zeros((len(self.fit), 0)), (), fit=self.fit, se_fit=self.se_fit)


def frame_of(points: Floats, vnames: tuple[str, ...], **columns: Floats) -> pd.DataFrame:
    """Values beside their m × d points. The columns of a matrix are numbered."""
    names = [f"{name}.x" if name in columns else name for name in vnames]
    for name, values in columns.items():
        names += [name] if values.ndim == 1 else [f"{name}.{k + 1}" for k in range(values.shape[1])]
    return pd.DataFrame(np.column_stack([points, *columns.values()]), columns=names)


def find_points(
    estimate: LocfitEstimate, newdata: Data | None, where: str | None
) -> tuple[Floats | None, str, list[Floats] | None]:
    """The d × m points, or None for the vertices; what kind they are; and a grid's margins."""
    sample, mesh = estimate.sample, estimate.surface.mesh
    if newdata is not None:
        points, margins = read_points(sample, newdata, "nan")
        return points, "vect" if margins is None else "grid", margins
    usual = "grid" if mesh.kind in INTERPOLATING else "fitp"
    place = usual if where is None else choose(where, "where", _PLACES)
    if place == "grid":
        return find_points(estimate, margins_of(mesh.box, GRID_POINTS), None)
    at_vertices = place == "fitp" or mesh.kind in ("data", "crossval")
    return None if at_vertices else sample.x, place, None


def read_points(
    sample: LocfitSample, newdata: Any, allow: checks.Allow = "none"
) -> tuple[Floats, list[Floats] | None]:
    """New data as d × m points, with the margins if it is a grid."""
    d, names = len(sample.x), column_names(newdata)
    if names is not None and is_frame(newdata) and sample.terms is not None:
        frame = sample.terms.new_frame(newdata)
        return checks.require_finite(numeric_predictors(frame).x, "newdata", allow).T, None
    require_same_times(sample.time_unit, newdata, "newdata")
    named = names is not None and set(names) >= set(sample.vnames)
    order = [names.index(name) for name in sample.vnames] if names and named else None
    if isinstance(newdata, Mapping) or _is_list_of_margins(newdata, d):
        given = list(newdata.values() if isinstance(newdata, Mapping) else newdata)
        given = given if order is None else [given[j] for j in order]
        if len(given) != d:
            raise ValueError(f"'newdata' has {len(given)} margins, but there are {d} predictors")
        margins = [checks.numeric_vector(margin, "newdata", copy=True) for margin in given]
        count = math.prod(map(len, margins))
        require_memory(count * (2.0 * d + 2), f"a grid of {count:,} points", "use fewer")
        return grid_points(margins), margins
    if order is not None and is_frame(newdata):
        newdata, order = newdata[[newdata.columns[j] for j in order]], None
    matrix = checks.numeric_matrix(newdata, "newdata", allow=allow)
    matrix = matrix if order is None else matrix[:, order]
    if matrix.shape[1] != d and np.shape(newdata) != (d,):
        raise ValueError(
            f"'newdata' must have a column for each of the {d} predictors, but has shape "
            f"{np.shape(newdata)}"
        )
    return checks.for_kernel(matrix.reshape(-1, d).T), None


def _is_list_of_margins(newdata: Data | None, d: int) -> bool:
    if not isinstance(newdata, list | tuple) or len(newdata) != d or not any(map(np.ndim, newdata)):
        return False
    if d > 1 and all(isinstance(part, list | tuple) and len(part) == d for part in newdata):
        raise ValueError(
            "'newdata' could be the rows of a matrix or the margins of a grid; pass "
            "np.array(newdata) for the first, or a dict for the second"
        )
    return True


def read_quantity(what: object) -> str:
    """One value of the argument ``what``."""
    if isinstance(what, str) and what.startswith("der"):
        raise ValueError("'what' cannot ask for a derivative; fit one with locfit(..., deriv=1)")
    return choose(what, "what", QUANTITIES)


def _quantities(what: str | list[str]) -> list[str]:
    if not (given := checks.entries(what, "what")):
        raise ValueError("'what' is empty")
    return [read_quantity(one) for one in given]


def values_and_errors(
    estimate: LocfitEstimate,
    points: Floats | None,
    what: str | list[str],
    band: str,
    rv: Callable[[], float],
) -> tuple[Floats, Floats]:
    """The quantities `what`, one column each if there are several, and the standard errors."""
    whats = _quantities(what)
    needed = {"none": (), "local": ("nlx", "like", "rdf")}.get(band, ("nlx",))
    if points is None or not np.isnan(points.min(initial=0)):
        results = estimate.at(points, *whats, *needed)
    else:
        complete = ~np.isnan(points).any(axis=0)
        results = np.full((len(whats) + len(needed), points.shape[1]), np.nan)
        results[:, complete] = estimate.at(points[:, complete], *whats, *needed)
    values = results[0] if len(whats) == 1 else results[: len(whats)].T.copy()
    if band == "none":
        return values, np.empty(0)
    norm = results[len(whats)]
    if band == "local":
        with np.errstate(invalid="ignore", divide="ignore"):
            return values, norm * np.sqrt(-2 * results[-2] / results[-1])
    if band == "prediction":
        np.hypot(1, norm, norm)
    return values, np.multiply(norm, math.sqrt(rv()), norm)


def transformation(
    estimate: LocfitEstimate, what: str | list[str], tr: Transformation | None
) -> Transformation:
    """`tr`, which by default is the inverse link for the fit itself and nothing for the rest."""
    if tr is not None:
        checks.require_function(tr, "tr")
        return tr
    model = estimate.model
    if model.link == IDENTITY or model.deriv:
        return IDENTITY
    return model.link if _quantities(what)[0] == "coef" else IDENTITY


def transform(how: Transformation, values: Any) -> Floats:
    """Apply a transformation."""
    return mean_of(how, values) if isinstance(how, int) else np.asarray(how(values), np.float64)


class LocfitCritical(Result):
    """A critical value, with the constants of the tube formula that gave it."""

    const: Floats
    d: int
    #: The coverage and its critical value; arrays if `crit` was given several.
    cov: float | OrArray
    rdf: float
    crit_val: float | OrArray

    _r_names = ("const", "d", "cov", "rdf", "crit.val")


def read_critical(crit: float | LocfitCritical) -> LocfitCritical:
    """The argument ``crit``, which may be a bare number."""
    if isinstance(crit, LocfitCritical):
        return crit
    value, blank = checks.number(crit, "crit", above=0), np.full(1, np.nan)
    return LocfitCritical(const=blank, d=0, cov=math.nan, rdf=math.nan, crit_val=value)


def solve_critical(const: Floats, d: int, cov: float = 0.95, rdf: float = 0.0) -> LocfitCritical:
    """The critical value for these constants."""
    value = tube_critical_value(const.tolist(), d, cov, rdf)
    if math.isnan(value):
        raise ValueError(f"no critical value has coverage cov={cov:g} with 'const' {const}")
    return LocfitCritical(const=const, d=d, cov=cov, rdf=rdf, crit_val=value)


@functools.cache
def pointwise_critical(d: int) -> LocfitCritical:
    """The value for a 95% interval at a single point."""
    return solve_critical(np.append(np.zeros(d), 1.0), d)


class LocfitPreplot(InvisibleOnceDrawn, Result):
    """A fit on the link scale, ready to be drawn; see `preplot`."""

    xev: LocfitPlaces
    fit: Floats
    se_fit: Floats
    residual_scale: float
    critval: LocfitCritical
    vnames: tuple[str, ...]
    yname: str
    dim: int
    #: The observations ``x``, ``y``, ``w``, ``sc`` (what y is divided by) and ``ce``, on request.
    data: dict[str, Floats]
    _transformation: Transformation
    _time_unit: int = 0

    _r_names = (
        *("xev", "fit", "se.fit", "residual.scale", "critval", "trans", "vnames", "yname"),
        *("dim", "data"),
    )

    @property
    def trans(self) -> Callable[[Data], Floats]:
        """What takes `fit` to the scale that is printed and drawn."""
        return functools.partial(transform, self._transformation)

    def _report(self) -> str:
        return value_text(self.trans(self.fit))

    def _layers(self, critical: float | Floats) -> list[Floats]:
        """The fit and the limits of any band, on the scale that is drawn."""
        if not self.se_fit.size:
            return [self.trans(self.fit)]
        if np.size(critical) > 1:
            raise ValueError(
                f"a band needs one critical value, but the fit's 'crit' has {np.size(critical)}; "
                "give crit() a single 'cov'"
            )
        width = np.ravel(critical)[0] * self.se_fit
        return [self.trans(layer) for layer in (self.fit, self.fit - width, self.fit + width)]

    def _as_frame(self) -> pd.DataFrame:
        columns = {"fit": self.trans(self.fit)} | (
            {"se_fit": self.se_fit} if self.se_fit.size else {}
        )
        if self.fit.ndim == 1 and np.size(self.critval.crit_val) == 1:
            columns |= zip(
                ("lower", "upper"), self._layers(self.critval.crit_val)[1:], strict=False
            )
        return frame_of(self.xev.xev, self.vnames, **columns)

    @r_call("locfit::plot.preplot.locfit")
    def _plot(
        self,
        pv: Data | None = None,
        tv: Data | None = None,
        *,
        crit: float | LocfitCritical | None = None,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Draw the predictions. The arguments are those of `plot` for the fit."""
        if self.fit.ndim > 1:
            raise ValueError("only one value of 'what' can be drawn")
        layers = self._layers((self.critval if crit is None else read_critical(crit)).crit_val)
        picture = plot.Picture(
            self.xev.xev,
            self.xev._margins,
            np.array(layers),
            (*self.vnames, self.yname),
            self.data,
            self._time_unit,
        )
        plot.draw(picture, plot.panel_axes(self.vnames, pv, tv), ax, pars)

    @r_call("locfit::lines.preplot.locfit")
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the predictions to the current panel."""
        self._plot(ax=ax, add=True, **pars)


def make_preplot(
    estimate: LocfitEstimate,
    newdata: Data | None,
    where: str | None,
    tr: Transformation | None,
    what: str | list[str],
    band: str,
    rv: Callable[[], float],
    critval: LocfitCritical,
    shown: LocfitSample | None,
) -> LocfitPreplot:
    """Predict, and keep the sample `shown` to draw beside the result."""
    points, place, margins = find_points(estimate, newdata, where)
    values, errors = values_and_errors(estimate, points, what, band, rv)
    xev = estimate.surface.mesh.vertices if points is None else points.T
    return LocfitPreplot(
        xev=LocfitPlaces(xev=checks.for_kernel(xev, copy=True), where=place, _margins=margins),
        fit=values,
        se_fit=errors,
        residual_scale=math.sqrt(rv()),
        critval=critval,
        vnames=estimate.sample.vnames,
        yname=estimate.response_name(),
        dim=len(estimate.sample.x),
        data={} if shown is None else observations(shown, estimate.model.family),
        _transformation=transformation(estimate, what, tr),
        _time_unit=estimate.sample.time_unit,
    )


def observations(sample: LocfitSample, family: int) -> dict[str, Floats]:
    """The data, to be drawn beside a fit."""
    n = sample.x.shape[1]
    weights = np.ones(n) if sample.weights is None else sample.weights.copy()
    return {
        "x": sample.x.T.copy(),
        **({} if sample.y is None else {"y": sample.y.copy()}),
        "w": weights,
        "sc": np.ones(n) if family == GAUSSIAN else weights,
        "ce": np.zeros(n) if sample.cens is None else sample.cens.copy(),
    }
