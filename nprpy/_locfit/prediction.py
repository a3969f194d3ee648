"""Where a fit is to be predicted, and its values and standard errors there."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nprpy._base.missing import na_omit
from nprpy._core import checks
from nprpy._core.coerce import column_names, is_frame, require_same_times
from nprpy._core.limits import require_memory
from nprpy._core.result import Result
from nprpy._core.types import Data, Floats
from nprpy._formula import numeric_predictors
from nprpy._locfit.estimate import LocfitEstimate
from nprpy._locfit.families import mean_of
from nprpy._locfit.kernels.layout import IDENTITY
from nprpy._locfit.mesh import INTERPOLATING, grid_points
from nprpy._locfit.model import per_axis
from nprpy._locfit.options import choose, spelt
from nprpy._locfit.sample import LocfitSample

#: A transformation of the fit: the code of a link to invert, or the user's function.
Transformation = int | Callable[[Floats], Data]

GRID_POINTS = 40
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


def margins_of(box: Floats, m: Data) -> list[Floats]:
    """`m` evenly spaced points on each axis of a box."""
    wanted = per_axis(checks.numeric_vector(m, "m").tolist(), box.shape[1], "m")
    counts = [checks.integer(count, "m", at_least=1, truncate=True) for count in wanted]
    require_memory(sum(counts), f"{max(counts):,} points on an axis", "lower 'm'")
    return [np.linspace(low, high, count) for low, high, count in zip(*box, counts, strict=True)]


def find_points(
    estimate: LocfitEstimate, newdata: Data, where: str | None
) -> tuple[Floats | None, str, list[Floats] | None]:
    """The d × m points, or None for the vertices; what kind they are; and a grid's margins."""
    sample, mesh = estimate.sample, estimate.surface.mesh
    if newdata is not None:
        points, margins = read_points(sample, newdata)
        return points, "vect" if margins is None else "grid", margins
    usual = "grid" if mesh.kind in INTERPOLATING else "fitp"
    place = usual if where is None else choose(where, "where", _PLACES)
    if place == "grid":
        return find_points(estimate, margins_of(mesh.box, GRID_POINTS), None)
    at_vertices = place == "fitp" or mesh.kind in ("data", "crossval")
    return None if at_vertices else sample.x, place, None


def read_points(sample: LocfitSample, newdata: Data) -> tuple[Floats, list[Floats] | None]:
    """New data as d × m points, with the margins if it is a grid."""
    d, names = len(sample.x), column_names(newdata)
    if names is not None and is_frame(newdata) and sample.terms is not None:
        frame = sample.terms.new_frame(newdata, na_action=na_omit)
        return numeric_predictors(frame).x.T, None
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
    matrix = checks.numeric_matrix(newdata, "newdata")
    matrix = matrix if order is None else matrix[:, order]
    if matrix.shape[1] != d and np.shape(newdata) != (d,):
        raise ValueError(
            f"'newdata' must have a column for each of the {d} predictors, but has shape "
            f"{np.shape(newdata)}"
        )
    return checks.for_kernel(matrix.reshape(-1, d).T), None


def _is_list_of_margins(newdata: Data, d: int) -> bool:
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


def _quantities(what: Data) -> list[str]:
    if not (given := checks.entries(what, "what")):
        raise ValueError("'what' is empty")
    return [read_quantity(one) for one in given]


def values_and_errors(
    estimate: LocfitEstimate, points: Floats | None, what: Data, band: str, rv: Callable[[], float]
) -> tuple[Floats, Floats]:
    """The quantities `what`, one column each if there are several, and the standard errors."""
    whats = _quantities(what)
    needed = {"none": (), "local": ("nlx", "like", "rdf")}.get(band, ("nlx",))
    results = estimate.surface.at(points, *whats, *needed)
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
    estimate: LocfitEstimate, what: Data, tr: Transformation | None
) -> Transformation:
    """`tr`, which by default is the inverse link for the fit itself and nothing for the rest."""
    if tr is not None:
        checks.require_function(tr, "tr")
        return tr
    model = estimate.model
    if model.link == IDENTITY or model.deriv:
        return IDENTITY
    return model.link if _quantities(what)[0] == "coef" else IDENTITY


def transform(how: Transformation, values: Data) -> Floats:
    """Apply a transformation."""
    return mean_of(how, values) if isinstance(how, int) else np.asarray(how(values), np.float64)
