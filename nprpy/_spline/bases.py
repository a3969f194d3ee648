"""Regression spline bases: `bs`, `ns` and the truncated powers."""

import numpy as np
import scipy

from nprpy._core import checks
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import require_same_times, require_times_like, units_per_day
from nprpy._core.limits import require_memory, require_time
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import abridged
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._numerics.selection import quantiles
from nprpy._spline.design import (
    BSplines,
    bsplines,
    combine_rows,
    extremes,
    spread_rows,
    truncated_powers,
)
from nprpy._spline.report import basis_text

_FEWER_COLUMNS = "use a smaller 'df' or 'degree', or fewer 'knots'"


class SplineBasis(NamedArray):
    """The matrix that `bs` or `ns` returns, which remembers its knots."""

    _term: Term

    @r_call("splines::predict.bs", refuses={"newdata": "pass the new points as newx="})
    def _predict(self, newx: Data | None = None) -> "SplineBasis":
        """The same basis at other points.

        Parameters
        ----------
        newx : array_like, optional
            The points; by default the original ones.
        """
        if newx is None:
            return self
        term = self._term
        require_same_times(term.settings.get("time_unit", 0), newx, "newx")
        basis = bs(newx, **term.replay) if term.kind == "bs" else ns(newx, **term.replay)
        basis._term = term
        return basis

    def __str__(self) -> str:
        return basis_text(self, (self._term.kind, "basis", "matrix"))

    def __repr__(self) -> str:
        return abridged(str(self))


@r_call("splines::bs")
def bs(
    x: Data,
    df: int | None = None,
    knots: Data | None = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Data | None = None,
    warn_outside: bool = True,
) -> SplineBasis:
    """The B-spline basis of a polynomial spline, as R's ``bs``. It is also a formula term.

    Parameters
    ----------
    x : array_like
        The points. A missing one gives a row of NaN.
    df : int, optional
        The number of columns; the inner knots are then quantiles of `x`.
    knots : array_like, optional
        The inner knots, in any order. They win over `df`.
    degree : int
        The degree of the pieces.
    intercept : bool
        Keep the first B-spline, so that the columns span the constants.
    Boundary_knots : array_like, optional
        The two ends; by default the range of `x`. Beyond them the end polynomials continue.
    warn_outside : bool
        Warn if any `x` is beyond the ends.

    Returns
    -------
    SplineBasis
        A matrix with a row per point and the attributes ``degree``, ``knots``, ``Boundary.knots``
        and ``intercept``. ``predict(basis, newx)`` evaluates it elsewhere.

    References
    ----------
    de Boor, C. (1978). *A Practical Guide to Splines*. Springer.

    Examples
    --------
    >>> from nprpy import bs
    >>> bs([0, 1, 2, 4], knots=2, degree=1)[:]
           1 2
    [1,] 0.0 0
    [2,] 0.5 0
    [3,] 1.0 0
    [4,] 0.0 1
    """
    require_times_like(x, knots=knots, Boundary_knots=Boundary_knots)
    time_unit = units_per_day(x)
    x = checks.numeric_vector(x, "x", allow="nan")
    degree = checks.integer(degree, "degree", at_least=1, truncate=True)
    intercept = checks.flag(intercept, "intercept")
    require_time(3.0 * len(x) * degree**2, f"a basis of degree {degree}", _FEWER_COLUMNS)
    require_memory((len(x) + 2.0) * degree, f"a basis of degree {degree}", _FEWER_COLUMNS)
    left, right = _boundary(x, Boundary_knots)
    inner = _inner_knots(x, df, knots, degree + intercept, left, right)
    outside = Boundary_knots is not None and ((x < left) | (x > right)).any()
    if checks.flag(warn_outside, "warn_outside") and outside:
        warn("some 'x' values beyond boundary knots may cause ill-conditioned bases")
    basis = bsplines(np.sort(inner), left, right, degree)
    values = _matrix(len(x), basis.size - (not intercept))

    def fill(start: int, stop: int) -> None:
        values[start:stop] = 0.0
        spread_rows(*basis.at(x[start:stop]), int(not intercept), values[start:stop])

    map_blocks(fill, len(x), cost_each=(degree + 1) ** 2 + values.shape[1])
    return _remembering("bs", values, x, basis, inner, intercept, time_unit)


@r_call("splines::ns")
def ns(
    x: Data,
    df: int | None = None,
    knots: Data | None = None,
    intercept: bool = False,
    Boundary_knots: Data | None = None,
) -> SplineBasis:
    """The basis of a natural cubic spline, as R's ``ns``. It is also a formula term.

    Parameters
    ----------
    x : array_like
        The points. A missing one gives a row of NaN.
    df : int, optional
        The number of columns; the inner knots are then quantiles of `x`.
    knots : array_like, optional
        The inner knots, in any order. They win over `df`.
    intercept : bool
        Add a column, so that the columns span the constants.
    Boundary_knots : array_like, optional
        The two ends, beyond which the spline is linear; by default the range of `x`.

    Returns
    -------
    SplineBasis
        As from `bs`.

    References
    ----------
    Hastie, T., Tibshirani, R. and Friedman, J. (2009). *The Elements of Statistical Learning*,
    section 5.2.1. Springer.

    Examples
    --------
    >>> from nprpy import attr, ns
    >>> attr(ns(range(10), df=3), "knots")
    array([3., 6.])
    """
    require_times_like(x, knots=knots, Boundary_knots=Boundary_knots)
    time_unit = units_per_day(x)
    x = checks.numeric_vector(x, "x", allow="nan")
    intercept = checks.flag(intercept, "intercept")
    if Boundary_knots is None and np.count_nonzero(x == x) == 1:
        Boundary_knots = x[x == x] * [7 / 8, 9 / 8]
    left, right = _boundary(x, Boundary_knots)
    inner = _inner_knots(x, df, knots, 1 + intercept, left, right)
    if right in inner.tolist() or (knots is None and left in inner.tolist()):
        raise ValueError("the inner 'knots' fall on a boundary knot; are the 'x' heavily tied?")
    basis = bsplines(np.sort(inner), left, right)
    values = _matrix(len(x), basis.size - 2 - (not intercept))
    natural = _natural_combinations(basis, intercept)

    def fill(start: int, stop: int) -> None:
        combine_rows(*basis.natural_at(x[start:stop]), natural, values[start:stop])

    map_blocks(fill, len(x), cost_each=20 + 2 * values.shape[1])
    return _remembering("ns", values, x, basis, inner, intercept, time_unit)


@r_call()
def truncated_power_basis(x: Data, knots: Data, degree: int = 3) -> Floats:
    """The spline basis 1, x, ..., xᵈ, (x − k₁)₊ᵈ, (x − k₂)₊ᵈ, ...

    It spans the same functions as ``bs(x, knots=knots, degree=degree, intercept=True)``, whose
    columns are far better conditioned.

    Parameters
    ----------
    x : array_like
        The points. A missing one gives a row of NaN.
    knots : array_like
        The knots, in the order of their columns.
    degree : int
        The degree d of the pieces. With 0, a step is 1 from its knot on.

    Returns
    -------
    ndarray
        A row per point, and ``degree + 1 + len(knots)`` columns.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, section 5.5. Springer.

    Examples
    --------
    >>> from nprpy import truncated_power_basis
    >>> truncated_power_basis([1, 3], knots=[2], degree=2)
    array([[1., 1., 1., 0.],
           [1., 3., 9., 1.]])
    """
    require_times_like(x, knots=knots)
    x = checks.numeric_vector(x, "x", allow="nan")
    knots = checks.numeric_vector(knots, "knots")
    degree = checks.integer(degree, "degree", at_least=0)
    values = _matrix(len(x), degree + 1 + len(knots))
    map_blocks(
        lambda start, stop: truncated_powers(x[start:stop], knots, values[start:stop]),
        len(x),
        cost_each=2 * values.shape[1],
    )
    return values


def _boundary(x: Floats, given: Data | None) -> tuple[float, float]:
    if given is None:
        ends = list(extremes(x))
        if not ends[0] < ends[1]:
            raise ValueError("'x' needs two distinct values, unless 'Boundary_knots' is given")
    else:
        ends = sorted(checks.numeric_vector(given, "Boundary_knots").tolist())
        if len(ends) != 2 or ends[0] == ends[1]:
            raise ValueError("'Boundary_knots' must be two distinct numbers")
    return float(ends[0]), float(ends[1])


def _inner_knots(
    x: Floats, df: int | None, knots: Data | None, fewest: int, left: float, right: float
) -> Floats:
    """The given knots, or the quantiles that bring the `fewest` columns up to `df`."""
    if knots is not None:
        return checks.numeric_vector(knots, "knots", copy=True)
    count = 0 if df is None else checks.integer(df, "df") - fewest
    if count < 0:
        warn(f"'df' was too small; have used {fewest}")
    if count <= 0:
        return np.empty(0)
    require_memory((len(x) + 20.0) * count, f"a basis with df = {df}", _FEWER_COLUMNS)
    inside = x[(x >= left) & (x <= right)]
    if not len(inside):
        raise ValueError("no 'x' lies within 'Boundary_knots', so 'df' cannot place the knots")
    step = 1 / (count + 1)
    inner = np.array(quantiles(inside, [i * step for i in range(1, count + 1)], overwrite=True))
    if inner.item(0) == left or inner.item(-1) == right:
        _shove_inwards(inner, left, right)
    return inner


def _shove_inwards(inner: Floats, left: float, right: float) -> None:
    """Move knots on a boundary an eighth of the way to the nearest other knot."""
    moved = False
    for side, end, nearest in (("left", left, np.min), ("right", right, np.max)):
        if (on_end := inner == end).all():
            warn(f"all interior knots match {side} boundary knot")
        elif on_end.any():
            inner[on_end] += (nearest(inner[~on_end]) - end) / 8
            moved = True
    if moved:
        warn("shoving 'interior' knots matching boundary knots to inside")


def _natural_combinations(basis: BSplines, intercept: bool) -> Floats:
    """R's orthonormal coefficients for the splines whose second derivative is 0 at both ends."""
    size, skipped = basis.size, int(not intercept)
    require_memory(2.0 * size * size, f"a natural spline with {size} knots", _FEWER_COLUMNS)
    # On the unit scale the second derivatives cannot overflow.
    unit = BSplines((basis.knots - basis.left) / (basis.right - basis.left), 3, 0.0, 1.0)
    curvature = unit.at(np.array([0.0, 1.0]), 2).dense(size)[:, skipped:]
    # LAPACK itself, because numpy.linalg.qr would take half the time of a small call.
    reflectors, scales, _, _ = scipy.linalg.lapack.dgeqrf(curvature.T)
    wanted = np.eye(size - skipped, size - skipped - 2, -2)
    combinations = np.zeros((size, size - skipped - 2))
    null_space = scipy.linalg.lapack.dormqr("L", "N", reflectors, scales, wanted, size)[0]
    combinations[skipped:] = null_space
    return combinations


def _matrix(rows: int, columns: int) -> Floats:
    require_memory(float(rows) * columns, f"a {rows:,} × {columns:,} basis", _FEWER_COLUMNS)
    return np.empty((rows, columns))


def _remembering(
    kind: str,
    values: Floats,
    x: Floats,
    basis: BSplines,
    inner: Floats,
    intercept: bool,
    time_unit: int,
) -> SplineBasis:
    if np.count_nonzero(missing := np.isnan(x)):
        values[missing] = np.nan
    ends = np.array([basis.left, basis.right])
    attributes = {
        "degree": basis.degree,
        "knots": inner,
        "Boundary.knots": ends,
        "intercept": intercept,
    }
    replay = {"knots": inner.copy(), "Boundary_knots": ends.copy(), "intercept": intercept}
    if kind == "bs":
        replay["degree"] = basis.degree
    matrix = SplineBasis(values, None, map(str, range(1, values.shape[1] + 1)))
    term = Term(kind=kind, settings={"time_unit": time_unit}, replay=replay, data_arguments=1)
    return with_attributes(matrix, attributes, term)
