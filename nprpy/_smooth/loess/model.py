"""A loess smoother in the user's rows and units: its settings, coordinates and linear view."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_column
from nprpy._core.messages import warn
from nprpy._core.printing import Code, call_text
from nprpy._core.result import Record, Result
from nprpy._core.signature import python_name, r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Bools, Data, Floats, Ints
from nprpy._numerics.elementary import binary_unit, exact_mean
from nprpy._numerics.sorting import argsort
from nprpy._smooth.loess.local import LoessDesign, LoessFits, grow_tree
from nprpy._smooth.loess.surface import DirectLoess, InterpolatedLoess, Surface

# Beyond this, squared distances overflow.
_FARTHEST = 1e150
_FEW_ROWS = 5000


class LoessControl(Result):
    """How a loess fit is computed."""

    _r_names = ("surface", "statistics", "trace.hat", "cell", "iterations")

    surface: str
    statistics: str
    trace_hat: str
    cell: float
    iterations: int

    def _code(self) -> Code:
        """The call that makes these options."""
        changed = {
            name: self[name] for name in self._r_names if self[name] != DEFAULT_CONTROL[name]
        }
        return Code(call_text("loess.control", changed))


class LoessParameters(Result):
    """The model and computation of a loess fit: its field ``pars``."""

    _r_names = (
        *("span", "degree", "normalize", "parametric", "drop.square", "surface", "cell"),
        *("family", "trace.hat", "iterations"),
    )

    span: float
    degree: int
    normalize: bool
    parametric: Bools
    drop_square: Bools
    surface: str
    cell: float
    family: str
    trace_hat: str
    iterations: int
    statistics: str


@r_call("stats::loess.control", lacks={"iterTrace": False})
def loess_control(
    surface: str = "interpolate",
    statistics: str = "approximate",
    trace_hat: str = "exact",
    cell: float = 0.2,
    iterations: int = 4,
) -> LoessControl:
    """How `loess` computes its fit, as R's ``loess.control``.

    Parameters
    ----------
    surface : {"interpolate", "direct"}
        Fit at the vertices of a k-d tree and interpolate, or fit at every point. Only the second
        extrapolates.
    statistics : {"approximate", "exact", "none"}
        How the traces δ₁ and δ₂ behind `s` and `enp` are found. With ``"none"`` all four are NaN.
    trace_hat : {"exact", "approximate"}
        How the smoother matrix's trace is found. It is irrelevant, and the trace exact, on the
        direct surface and with exact statistics.
    cell : float
        A cell of the tree is cut while it holds more than ``n * span * cell`` observations.
    iterations : int
        The number of fits for ``family="symmetric"``.

    Returns
    -------
    LoessControl

    Examples
    --------
    >>> from nprpy import loess_control
    >>> loess_control(surface="d").surface
    'direct'
    """
    return LoessControl(
        surface=checks.option(surface, "surface", ("interpolate", "direct")),
        statistics=checks.option(statistics, "statistics", ("approximate", "exact", "none")),
        trace_hat=checks.option(trace_hat, "trace_hat", ("exact", "approximate")),
        cell=checks.number(cell, "cell", above=0),
        iterations=checks.integer(iterations, "iterations", at_least=1, at_most=10_000),
    )


DEFAULT_CONTROL = loess_control()


def merged_control(
    control: LoessControl | Mapping[str, Any] | None, direct: dict[str, Any]
) -> LoessControl:
    """The options in `control`, or those that were passed directly."""
    if control is None:
        return loess_control(**direct) if direct else DEFAULT_CONTROL
    if direct:
        name = next(iter(direct))
        raise TypeError(f"R would ignore {name!r} beside 'control'; pass it to loess_control()")
    if isinstance(control, Mapping):
        return loess_control(**{python_name(name): value for name, value in control.items()})
    if not isinstance(control, LoessControl):
        raise TypeError(f"'control' must come from loess_control(), not be {control!r}")
    return control


def chosen_predictors(choice: Data, name: str, predictors: tuple[str, ...]) -> Bools:
    """The mask of the predictors that `choice` picks by name, by position or as a mask."""
    if isinstance(choice, (bool, np.bool_)):
        return np.array([choice] * len(predictors))
    column = np.atleast_1d(to_column(choice, name))
    if column.dtype == object:
        column = np.array([predictors.index(checks.option(v, name, predictors)) for v in column])
    mask = np.zeros(len(predictors), dtype=bool)
    if column.dtype != bool and (column == len(mask)).any():
        raise ValueError(f"{name!r} counts the predictors from 0, and there are {len(mask)}")
    mask[checks.row_positions(column, len(mask), name)] = True
    return mask


def coefficient_count(degree: int, drop_square: list[bool]) -> int:
    """The number of terms in the local polynomial."""
    d = len(drop_square)
    return (1, d + 1, (d + 1) * (d + 2) // 2 - sum(drop_square))[degree]


def loess_parameters(
    names: tuple[str, ...],
    span: float | None,
    enp_target: float | None,
    degree: int,
    parametric: Data,
    drop_square: Data,
    normalize: bool,
    family: str,
    control: LoessControl,
) -> LoessParameters:
    """The checked arguments of `loess`, for the predictors with these `names`."""
    degree = checks.integer(degree, "degree", at_least=0, at_most=2)
    is_parametric = chosen_predictors(parametric, "parametric", names)
    is_dropped = chosen_predictors(drop_square, "drop_square", names)
    if all(is_parametric.tolist()):
        raise ValueError("'parametric' must leave at least one predictor local")
    if (degree < 2 or len(names) == 1) and any(is_dropped.tolist()):
        raise ValueError("'drop_square' needs degree 2 and more than one predictor")
    if enp_target is not None and span is not None:
        warn("both 'span' and 'enp_target' are given: 'span' will be used")
    elif enp_target is not None:
        target = checks.number(enp_target, "enp_target", above=0)
        span = 1.2 * coefficient_count(degree, is_dropped.tolist()) / target
    family = checks.option(family, "family", ("gaussian", "symmetric"))
    # The approximate formulas were never fitted to local constants.
    is_unfitted = degree == 0 and control.statistics == "approximate"
    statistics = "exact" if is_unfitted else control.statistics
    is_exact = statistics == "exact" or control.surface == "direct"
    return LoessParameters(
        span=0.75 if span is None else checks.number(span, "span", above=0),
        degree=degree,
        normalize=checks.flag(normalize, "normalize"),
        parametric=is_parametric,
        drop_square=is_dropped,
        surface=control.surface,
        cell=control.cell,
        family=family,
        trace_hat="exact" if is_exact else control.trace_hat,
        iterations=control.iterations if family == "symmetric" else 1,
        statistics=statistics,
    )


class LoessCoordinates(Record):
    """The map from the user's predictors and rows to a surface's."""

    #: The user's column for each axis. Parametric ones come last.
    axes: Ints
    #: By axis: the divisor, times a power of two that brings the range near 1.
    scales: Floats
    #: By axis, in scaled units: the least and greatest point at which the surface has a value.
    limits: Floats
    #: The user's row for each sorted observation.
    order: Ints

    def points(self, x: Floats) -> tuple[Floats, Bools | None]:
        """Rows of predictors as scaled points, and which lie within the limits; None if all."""
        points, inside = np.empty(x.shape), np.ones(len(x), dtype=bool)
        for j, axis in enumerate(self.axes.tolist()):
            with np.errstate(over="ignore"):
                z = np.divide(x[:, axis], self.scales.item(j), points[:, j])
            inside &= (z >= self.limits.item(0, j)) & (z <= self.limits.item(1, j))
        return points, None if np.count_nonzero(inside) == len(x) else inside

    def sorted(self, values: Floats) -> Floats:
        """A value per row, in the surface's order."""
        return values.take(self.order)

    def unsorted(self, values: Floats) -> Floats:
        """A value per observation of the surface, in the user's order."""
        result = np.empty(len(values))
        result[self.order] = values
        return result


def trimmed_sds(x: Floats) -> list[float]:
    """Each row's standard deviation without its lowest and highest tenth; 0 if too few are left."""
    d, n = x.shape
    cut = math.ceil(0.1 * n)
    if n - 2 * cut < 2:
        return [0.0] * d
    ordered = np.array(x, order="C")
    ordered.sort()
    return [_exact_sd(row) for row in ordered[:, cut : n - cut]]


def _exact_sd(ordered: Floats) -> float:
    """To the last bit, which decides between axes of equal range on a grid.

    Each deviation is split into a whole number of steps, whose squares sum exactly, and a rest.
    """
    if not (width := ordered.item(-1) - ordered.item(0)):
        return 0.0
    step = binary_unit(width) / 2 ** ((49 - len(ordered).bit_length()) // 2)
    rest = ordered / step
    mean, whole = exact_mean(rest), np.rint(rest)
    rest -= whole
    rest -= mean - round(mean)
    whole -= float(round(mean))
    top, bottom = float(rest @ (2 * whole + rest)).as_integer_ratio()
    variance = (int(whole @ whole) * bottom + top) / (bottom * (len(ordered) - 1))
    return float(step * math.sqrt(variance))


def fit_surface(
    x: Floats,
    y: Floats,
    weights: Floats | None,
    divisor: Floats,
    pars: LoessParameters,
    slack: float = 1e-5,
) -> tuple[LoessCoordinates, Surface]:
    """The least-squares loess of `y` on the rows of `x`, which is d × n.

    A neighbourhood holds ⌊n·span + `slack`⌋ observations.
    """
    d, n = x.shape
    parametric, dropped, divisors = (
        pars.parametric.tolist(),
        pars.drop_square.tolist(),
        divisor.tolist(),
    )
    axes, metric = sorted(range(d), key=parametric.__getitem__), parametric.count(False)
    # On a line the order of ties does not matter, so a small fit need not compile the stable sort.
    order = x[0].argsort() if d == 1 and n <= _FEW_ROWS else argsort(x[axes[0]])
    first = x[axes[0]].take(order)
    rows = [first, *[x[j].take(order) for j in axes[1:]]]
    ends = [(first.item(0), first.item(-1))]
    ends += [(row.item(row.argmin()), row.item(row.argmax())) for row in rows[1:]]
    spread = [(high / 2 - low / 2) / divisors[j] for (low, high), j in zip(ends, axes, strict=True)]
    spread[:metric] = [max(spread[:metric])] * metric
    scales = [divisors[j] * binary_unit(size) for size, j in zip(spread, axes, strict=True)]
    columns, limits = np.empty((d, n)) if d > 1 else first[None], np.empty((2, d))
    for j, scale in enumerate(scales):
        np.divide(rows[j], scale, columns[j])
        limits[0, j], limits[1, j] = ends[j][0] / scale, ends[j][1] / scale
    reach = np.array([[-_FARTHEST] * d, [_FARTHEST] * d]) if pars.surface == "direct" else limits
    coordinates = LoessCoordinates(
        axes=np.array(axes), scales=np.array(scales), limits=reach, order=order
    )

    design = _design(columns, metric, pars, [dropped[j] for j in axes], slack)
    y = coordinates.sorted(y)
    weights = np.ones(n) if weights is None else coordinates.sorted(weights) / weights.max()
    if pars.surface == "direct":
        fits = _local_fits(design, y, weights, np.ascontiguousarray(columns.T), slopes=False)
        return coordinates, DirectLoess(design=design, y=y, weights=weights, fits=fits)
    tree = grow_tree(columns, limits, metric, int(min(n * (pars.span * pars.cell), n)))
    fits = _local_fits(design, y, weights, tree.positions, slopes=True)
    return coordinates, InterpolatedLoess(design=design, y=y, weights=weights, fits=fits, tree=tree)


def _design(
    x: Floats, metric: int, pars: LoessParameters, dropped: list[bool], slack: float
) -> LoessDesign:
    n = x.shape[1]
    k, q = coefficient_count(pars.degree, dropped), int(min(n * pars.span + slack, n))
    if q <= k - (pars.span > 1):  # the farthest neighbour has no weight
        remedy = "a larger 'span'" if n >= k else "more observations"
        raise ValueError(
            f"'span' is too small: {pars.span:g} of {n} observations gives {q} neighbours, too few "
            f"for {k} local coefficients; use {remedy} or a lower 'degree'"
        )
    products = _products(tuple(dropped) if pars.degree == 2 else ())
    return LoessDesign(x=x, metric=metric, span=pars.span, q=q, k=k, products=products)


@functools.cache
def _products(dropped: tuple[bool, ...]) -> Ints:
    """The pairs of axes whose product is a term of the local quadratic."""
    d = len(dropped)
    pairs = [(a, b) for a in range(d) for b in range(a, d) if a < b or not dropped[a]]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def _local_fits(
    design: LoessDesign, y: Floats, weights: Floats, centres: Floats, *, slopes: bool
) -> LoessFits:
    radii = design.radii(centres)
    if radii.item(radii.argmin()) < 1e-300:
        raise ValueError(
            f"'span' is too small: a point's {design.q} nearest neighbours are all tied with it"
        )
    fits = design.fit(y, weights, centres, radii, slopes=slopes)
    if not np.isfinite(fits.coefficients).all():
        cause = "are tied at its edge" if weights.all() else "have 'weights' of 0"
        raise ValueError(f"'span' is too small: all the observations in a neighbourhood {cause}")
    if fits.singular:
        warn(
            f"{fits.singular} of the local fits are singular and used a pseudoinverse; a larger "
            "'span' or a lower 'degree' may avoid it"
        )
    return fits


def where_reachable(
    coordinates: LoessCoordinates, function: Callable[[Floats], Floats], x: Floats
) -> Floats:
    """`function` of the scaled rows of `x`, and NaN where the surface has no value."""
    points, inside = coordinates.points(x)
    if inside is None:
        return function(points)
    values = function(points.compress(inside, axis=0))
    result = np.full((len(points), *values.shape[1:]), np.nan)
    result[inside] = values
    return result


class LoessSmoother(Smoother):
    """A least-squares fit as a linear smoother. All but `rows` takes memory linear in n."""

    def __init__(
        self,
        x: Floats,
        coordinates: LoessCoordinates,
        surface: Surface,
        weights: Floats | None,
        read_points: Callable[[Data], Floats],
    ) -> None:
        y, fitted = coordinates.unsorted(surface.y), coordinates.unsorted(surface.fitted())
        super().__init__(x, y, fitted, weights)
        self.coordinates, self.surface, self.read_points = coordinates, surface, read_points

    def points(self, newdata: Data) -> Floats:
        return self.read_points(newdata)

    def rows(self, points: Floats) -> Floats:
        rows = np.empty((len(points), len(self.y)))
        rows[:, self.coordinates.order] = self._at(self.surface.rows, points)
        return rows

    def predict(self, points: Floats) -> Floats:
        return self._at(self.surface.values, points)

    def variances(self, points: Floats, noise: Floats) -> Floats:
        noise = noise[self.coordinates.order]
        return self._at(lambda inside: self.surface.variances(inside, noise), points)

    def correlations(self, points: Floats, noise: Floats) -> Floats:
        scaled, inside = self.coordinates.points(points)
        found = None
        if isinstance(self.surface, InterpolatedLoess) and inside is None:
            found = self.surface.correlations(scaled, self.coordinates.sorted(noise))
        return super().correlations(points, noise) if found is None else found

    def leverages(self) -> Floats:
        return self.coordinates.unsorted(self.surface.leverages())

    def smooth(self, values: Floats) -> Floats:
        refit = self.surface.refit(values[self.coordinates.order], self.surface.weights)
        return self.coordinates.unsorted(refit.fitted())

    def _at(self, function: Callable[[Floats], Floats], points: Floats) -> Floats:
        return where_reachable(self.coordinates, function, points)
