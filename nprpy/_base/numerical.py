"""Functions of one variable: interpolation, the minimum and the root."""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nprpy._base.ordering import order
from nprpy._base.values import flat_floats, shape_of
from nprpy._base.vectors import seq
from nprpy._core import checks
from nprpy._core.coerce import require_same_times, to_floats, units_per_day
from nprpy._core.messages import warn
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._numerics.optimise import DEFAULT_TOLERANCE, find_root, minimise

_GRID = 257


class Interpolated(Result):
    """The points that `approx` returns."""

    x: Floats
    y: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


class Interpolator(Result):
    """The function that `approxfun` returns. Call it with the points at which to interpolate."""

    x: Floats
    y: Floats
    yleft: float
    yright: float
    #: The right-hand value's share in a step; None for lines.
    _share: float | None
    _time_unit: int

    @overload
    def __call__(self, v: float) -> float: ...
    @overload
    def __call__(self, v: Data) -> Floats: ...
    def __call__(self, v: Data) -> Any:
        require_same_times(self._time_unit, v, "v")
        values = self._at(flat_floats(v, "v"))
        return values if shape_of(v) else values.item()

    def _at(self, at: Floats) -> Floats:
        values = _interpolate(self.x, self.y, at, self._share)
        values[at < self.x[0]], values[at > self.x[-1]] = self.yleft, self.yright
        values[np.isnan(at)] = np.nan
        return values

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


def _interpolate(x: Floats, y: Floats, at: Floats, share: float | None) -> Floats:
    """Lines between sorted points, or steps that take a `share` of the next point's height."""
    i = np.maximum(x.searchsorted(at, "right") - 1, 0)
    j = np.minimum(i + 1, len(x) - 1)
    with np.errstate(all="ignore"):
        if share is None:
            between = y[i] + (y[j] - y[i]) * ((at - x[i]) / (x[j] - x[i]))
        elif share in (0, 1):  # an infinite height without a share must not give NaN
            between = y[j if share else i]
        else:
            between = (1 - share) * y[i] + share * y[j]
    return np.where(at == x[i], y[i], between)


def _fill_value(given: Any, name: str) -> float:
    if not len(values := flat_floats(given, name)):
        raise ValueError(f"{name!r} must be a number, but is empty")
    return float(values[0])


def _without_ties(x: Floats, y: Floats, ties: Any) -> tuple[Floats, Floats]:
    if not (ties is None or callable(ties) or ties == "ordered"):
        raise ValueError(f"'ties' must be a function or 'ordered', not {ties!r}")
    if (x[1:] < x[:-1]).any():
        if ties == "ordered":
            raise ValueError("'ties' is 'ordered', but 'x' is not in increasing order")
        positions = order(x)
        x, y = x[positions], y[positions]
    is_new = x[1:] > x[:-1]
    if ties == "ordered" or is_new.all():
        return x, y
    starts = np.flatnonzero(np.append(True, is_new))
    if ties is not None:
        return x[starts], np.array([ties(run) for run in np.split(y, starts[1:])], np.float64)
    warn("collapsing to unique 'x' values")
    return x[starts], np.add.reduceat(y, starts) / np.diff(starts, append=len(x))


@r_call("stats::approx", lacks={"na_rm": True})
def approx(
    x: Data | Result,
    y: Data | None = None,
    xout: Data | None = None,
    method: str = "linear",
    n: int = 50,
    yleft: float | None = None,
    yright: float | None = None,
    rule: ArrayLike = 1,
    f: float = 0,
    ties: Callable[[Floats], float] | str | None = None,
) -> Interpolated:
    """Linear or stepwise interpolation, as R's ``approx``.

    Parameters
    ----------
    x, y : array_like
        The points, in any order; incomplete ones are dropped. `x` alone may be a two-column matrix,
        or a result with the fields ``x`` and ``y``.
    xout : array_like, optional
        Where to interpolate. By default, at `n` equally spaced points.
    method : {"linear", "constant"}
    yleft, yright : float, optional
        The values outside the range of `x`.
    rule : int or pair
        Their default: 1 gives NaN, and 2 the nearest value.
    f : float
        The share of the right-hand value in a step.
    ties : callable or "ordered", optional
        It joins the values at a repeated `x`. By default they are averaged, with a warning.

    Returns
    -------
    Interpolated
        With the fields ``x`` and ``y``.

    Examples
    --------
    >>> from nprpy import approx
    >>> approx([2, 0], [10, 0], xout=[1, 3]).y
    array([ 5., nan])
    """
    curve = approxfun(x, y, method, yleft, yright, rule, f, ties)
    require_same_times(curve._time_unit, xout, "xout")
    if xout is None:
        xout = seq(curve.x[0], curve.x[-1], length_out=checks.number(n, "n", above=0))
    at = flat_floats(xout, "xout").copy()
    return Interpolated(x=at, y=curve._at(at))


@r_call("stats::approxfun", lacks={"na_rm": True})
def approxfun(
    x: Data | Result,
    y: Data | None = None,
    method: str = "linear",
    yleft: float | None = None,
    yright: float | None = None,
    rule: ArrayLike = 1,
    f: float = 0,
    ties: Callable[[Floats], float] | str | None = None,
) -> Interpolator:
    """A function that interpolates, as R's ``approxfun``. The arguments are those of `approx`.

    Examples
    --------
    >>> from nprpy import approxfun
    >>> height = approxfun([0, 2], [0, 10], rule=2)
    >>> height([1, 3])
    array([ 5., 10.])
    """
    is_linear = checks.option(method, "method", ("linear", "constant")) == "linear"
    share = checks.number(f, "f", at_least=0, at_most=1)
    xs, ys = checks.xy_pair(x, y, finite=False)
    complete = ~(np.isnan(xs) | np.isnan(ys))
    xs, ys = _without_ties(xs[complete], ys[complete], ties)
    if len(xs) < 1 + is_linear:
        raise ValueError(f"'x' needs {1 + is_linear} distinct complete points, but has {len(xs)}")
    if np.size(rule) not in (1, 2):
        raise ValueError(f"'rule' must be one or two numbers, but has {np.size(rule)}")
    rules = [checks.integer(r, "rule", at_least=1, at_most=2) for r in np.resize(rule, 2)]
    left, right = (
        _fill_value(given, name) if given is not None else end if r == 2 else math.nan
        for name, given, end, r in zip(
            ("yleft", "yright"), (yleft, yright), ys[[0, -1]], rules, strict=True
        )
    )
    return Interpolator(
        x=xs,
        y=ys,
        yleft=float(left),
        yright=float(right),
        _share=None if is_linear else share,
        _time_unit=units_per_day(x),
    )


class FoundMinimum(Result):
    """Where `optimize` found a minimum, and the function's value there."""

    minimum: float
    objective: float


class FoundMaximum(Result):
    """Where `optimize` found a maximum, and the function's value there."""

    maximum: float
    objective: float


class FoundRoot(Result):
    """What `uniroot` found."""

    _r_names = ("root", "f.root", "iter", "init.it", "estim.prec")

    root: float
    f_root: float
    #: The number of calls of the function between the ends.
    iter: int
    init_it: float
    estim_prec: float


def _ends(interval: Any, lower: float | None, upper: float | None) -> tuple[float, float]:
    if lower is None or upper is None:
        if interval is None:
            raise TypeError("give 'interval', or both 'lower' and 'upper'")
        given = checks.numeric_vector(interval, "interval").tolist()
        if len(given) < 2:
            raise ValueError("'interval' must hold the two ends")
        lower, upper = (
            min(given) if lower is None else lower,
            max(given) if upper is None else upper,
        )
    low = checks.number(lower, "lower")
    high = checks.number(upper, "upper", above=low)
    if not math.isfinite(2 * max(-low, high)):
        raise ValueError("'interval' is too wide to search")
    return low, high


def _number(value: Any) -> float:
    if isinstance(value, float):
        return float(value)
    if (array := to_floats(value, "f(x)")).size != 1:
        raise ValueError(f"'f' must return one number, but returned {array.size}")
    return array.item()


def _scalar(f: Callable[..., Any], arguments: dict[str, Any]) -> Callable[[float], float]:
    checks.require_function(f, "f")
    given = functools.partial(f, **arguments) if arguments else f
    return lambda x: value if type(value := given(x)) is float else _number(value)


def _finite(value: float, x: float) -> float:
    if math.isfinite(value):
        return value
    warn(f"'f' is {value} at {x:g}; the largest number stands in for it")
    return sys.float_info.max


@overload
def optimize(
    f: Callable[..., Any],
    interval: Data | None = ...,
    *,
    lower: float | None = ...,
    upper: float | None = ...,
    maximum: Literal[False] = ...,
    tol: float = ...,
    **arguments: Any,
) -> FoundMinimum: ...
@overload
def optimize(
    f: Callable[..., Any],
    interval: Data | None = ...,
    *,
    lower: float | None = ...,
    upper: float | None = ...,
    maximum: Literal[True],
    tol: float = ...,
    **arguments: Any,
) -> FoundMaximum: ...
@overload
def optimize(
    f: Callable[..., Any],
    interval: Data | None = ...,
    *,
    lower: float | None = ...,
    upper: float | None = ...,
    maximum: bool,
    tol: float = ...,
    **arguments: Any,
) -> FoundMinimum | FoundMaximum: ...
@r_call("stats::optimize")
def optimize(
    f: Callable[..., Any],
    interval: Data | None = None,
    *,
    lower: float | None = None,
    upper: float | None = None,
    maximum: bool = False,
    tol: float = DEFAULT_TOLERANCE,
    **arguments: Any,
) -> Any:
    """A local minimum or maximum of a function of one variable, as R's ``optimize``.

    Parameters
    ----------
    f : callable
        It gets a float and the further keywords. A value that is not finite counts as the worst,
        with a warning.
    interval, lower, upper : array_like, float, float
        The ends, together or apart. They are never evaluated.
    maximum : bool
        Look for a maximum.
    tol : float
        The accuracy. The search takes R's steps, so it ends where R's does.

    Returns
    -------
    FoundMinimum or FoundMaximum
        With the fields ``minimum`` or ``maximum``, and ``objective``.

    References
    ----------
    Brent, R. P. (1973). *Algorithms for Minimization without Derivatives*, chapter 5.

    Examples
    --------
    >>> from nprpy import optimize
    >>> round(optimize(lambda x: (x - 1 / 3) ** 2, [0, 1]).minimum, 6)
    0.333333
    """
    value_at = _scalar(f, arguments)
    sign = -1 if checks.flag(maximum, "maximum") else 1
    low, high = _ends(interval, lower, upper)
    accuracy = checks.number(tol, "tol", above=0)
    best = minimise(lambda x: _finite(sign * value_at(x), x), low, high, tol=accuracy).x
    if not math.isfinite(objective := value_at(best)):
        best = _search_where_finite(lambda x: sign * value_at(x), low, high, accuracy)
        objective = value_at(best)
    if maximum:
        return FoundMaximum(maximum=best, objective=objective)
    return FoundMinimum(minimum=best, objective=objective)


def _search_where_finite(f: Callable[[float], float], low: float, high: float, tol: float) -> float:
    """The minimum near the best point of a grid, for a search that got lost where `f` has none."""

    def height(x: float) -> float:
        return value if math.isfinite(value := f(x)) else sys.float_info.max

    grid = np.linspace(low, high, _GRID).tolist()
    least, i = min((height(grid[i]), i) for i in range(1, _GRID - 1))
    if least == sys.float_info.max:
        raise ValueError("'f' is not finite at any point that was tried; narrow 'interval'")
    sides = (minimise(height, grid[j], grid[j + 1], tol=tol).x for j in (i - 1, i))
    return float(min(grid[i], *sides, key=height))


@r_call(
    "stats::uniroot",
    lacks={"f_lower": ..., "f_upper": ..., "extendInt": "no", "check_conv": False, "trace": 0},
)
def uniroot(
    f: Callable[..., Any],
    interval: Data | None = None,
    *,
    lower: float | None = None,
    upper: float | None = None,
    tol: float = DEFAULT_TOLERANCE,
    maxiter: int = 1000,
    **arguments: Any,
) -> FoundRoot:
    """A zero of a function whose sign differs at the two ends, as R's ``uniroot``.

    The arguments are those of `optimize`, and `maxiter` limits the steps.

    Examples
    --------
    >>> from nprpy import uniroot
    >>> round(uniroot(lambda x: x * x - 2, [0, 2]).root, 6)
    1.414213
    """
    value_at = _scalar(f, arguments)
    low, high = _ends(interval, lower, upper)
    accuracy = checks.number(tol, "tol", above=0)
    most = checks.integer(maxiter, "maxiter", at_least=1)
    ends = value_at(low), value_at(high)
    if not min(ends) <= 0 <= max(ends) or any(map(math.isnan, ends)):
        raise ValueError(f"'f' must change sign, but is {ends[0]:g} and {ends[1]:g} at the ends")

    gaps: list[float] = []

    def signed(x: float) -> float:
        if math.isnan(value := value_at(x)):
            gaps.append(x)
        return -_finite(value, x) if value == -math.inf else _finite(value, x)

    found = find_root(signed, low, high, *ends, accuracy, most_evaluations=most)
    if any(abs(x - found.x) <= 2 * found.precision for x in gaps):
        raise ValueError(f"'f' is NaN at {gaps[-1]:g}, where the search ended; narrow 'interval'")
    if not found.converged:
        warn(f"uniroot() did not converge in {most} steps")
    return FoundRoot(
        root=found.x,
        f_root=value_at(found.x),
        iter=found.evaluations,
        init_it=math.nan,
        estim_prec=0.0 if 0 in ends else found.precision,
    )
