"""`smooth_spline`: check the arguments, pool, choose λ, and assemble the fit."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.checks import xy_pair
from nprpy._core.coerce import units_per_day
from nprpy._core.messages import warn
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._spline.kernels import DF, GCV, LEAVE_OUT, NO_CRITERION
from nprpy._spline.penalised import SplineSpace, SplineSystem, WeightedSpline
from nprpy._spline.report import given_arguments
from nprpy._spline.result import (
    SmoothSpline,
    SmoothSplineMatrices,
)
from nprpy._spline.sample import Pooled, choose_knots, pool, scaled_weights
from nprpy._spline.search import (
    DEFAULT_CONTROL,
    Control,
    Criterion,
    Response,
    SparSearch,
    read_control,
)

_FEW_POINTS = "'x' needs at least four distinct values, but has {}"
_ROUNDING_PIVOT = 1e-13
#: R's numbers stand while the df that a fit has to spare are this accurate.
_LOST_DIGITS = 1e-5


@r_call("stats::smooth.spline")
def smooth_spline(
    x: Data | Result,
    y: Data | None = None,
    w: Data | None = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool | float = False,
    all_knots: Data = False,
    nknots: int | Callable[[int], float] | None = None,
    keep_data: bool = True,
    df_offset: float = 0,
    penalty: float = 1,
    control_spar: Mapping[str, float] | None = None,
    tol: float | None = None,
    keep_stuff: bool = False,
) -> SmoothSpline:
    """A cubic smoothing spline, as R's ``smooth.spline``.

    With x mapped onto [0, 1], it minimises Σ wᵢ(yᵢ − f(xᵢ))² + λ∫f″².

    Parameters
    ----------
    x, y : array_like
        The data, all finite. Without `y`, `x` may be a two-column matrix or frame, something with
        the fields ``x`` and ``y``, or the response at 1, 2, ..., n.
    w : array_like, optional
        Weights, which are scaled so that the positive ones average 1.
    df : float, optional
        The trace of the smoother to aim at, above 1 and at most the number of distinct x.
    spar : float, optional
        λ on a scale that does not depend on the data's units: λ = ratio · 256^(3·spar − 1).
    lambda_ : float, optional
        λ itself.
    cv : bool or nan
        Score by leave-one-out cross-validation (True) or by GCV (False). The score chooses λ when
        none of `df`, `spar` and `lambda_` is given. With nan there is no score and no leverage.
    all_knots : bool or array_like
        Put a knot at every distinct x; or the knots themselves, on the scale of [0, 1].
    nknots : int or callable, optional
        The number of knots, or a function that gives it from the number of distinct x. By default
        all x are knots below 50, and from there the number grows slowly to about 200.
    keep_data : bool
        Keep the observations, which `fitted`, `residuals` and the inference functions need.
    df_offset, penalty : float
        GCV counts ``df_offset + penalty * df`` degrees of freedom.
    control_spar : dict, optional
        The search's ``low`` (-1.5), ``high`` (1.5), ``tol`` (1e-4), ``eps`` (2e-8) and ``maxit``
        (500).
    tol : float, optional
        The width of the bins in which x count as tied; by default 1e-6 times their IQR.
    keep_stuff : bool
        Keep the banded matrices of the normal equations in ``auxM``.

    Returns
    -------
    SmoothSpline
        With R's fields. ``x``, ``y``, ``w``, ``yin`` and ``lev`` have one entry per distinct x, in
        ascending order; `fitted` has one per observation.

    Notes
    -----
    The search takes R's steps and stops where R's does, so `df` is met only to about four digits.
    Unlike R's, it goes on past spar = 1.5 when the minimum lies there, as it does with many knots.
    Where it would end at interpolation, as it does in one small sample of seven, the smoothest
    minimum of the score is taken instead, if there is one.
    After the sort, time and memory are linear in n.

    References
    ----------
    Green, P. J. and Silverman, B. W. (1994). *Nonparametric Regression and Generalized Linear
    Models*. Chapman and Hall.

    Examples
    --------
    >>> from nprpy import data, predict, smooth_spline
    >>> cars = data("cars")
    >>> fit = smooth_spline(cars.speed, cars.dist)
    >>> round(fit.df, 3)
    2.635
    >>> predict(fit, [10, 20]).y.round(2)
    array([21.95, 60.67])
    """
    settings = {"df": df, "spar": spar, "lambda": lambda_, "cv": cv, "all.knots": all_knots}
    arguments = given_arguments({"x": x, "y": y, "w": w}, settings | {"nknots": nknots, "tol": tol})
    keep_data = checks.flag(keep_data, "keep_data")
    time_unit = units_per_day(x)
    x, y = xy_pair(x, y, copy=keep_data)
    n = len(x)
    if n < 4:
        raise ValueError(_FEW_POINTS.format(len(np.unique(x))))
    weights, weight_factor = (None, 1.0) if w is None else scaled_weights(w, n)
    counted = n if weights is None else int(np.count_nonzero(weights))
    leave_out = None if isinstance(cv, float) and math.isnan(cv) else checks.flag(cv, "cv")
    df_offset = checks.number(df_offset, "df_offset", at_least=0)
    penalty = checks.number(penalty, "penalty", above=0)
    control = read_control(control_spar)

    pooled = pool(x, y, weights, None if tol is None else checks.number(tol, "tol", above=0))
    _check_design(pooled, n, leave_out)
    points = pooled.x - pooled.x.item(0)
    points /= points.item(-1)
    space = SplineSpace(points, choose_knots(points, all_knots, nknots))
    spline = WeightedSpline(space, pooled.w)
    # The penalty ignores a constant, but its rounding errors do not.
    level = float(pooled.y[pooled.w.argmax()])
    response = Response(spline, np.subtract(pooled.y, level, out=points))
    # Inflated df can use up all the observations, and past that pole GCV means nothing.
    least_spare = 0.0 if penalty > 1 or df_offset > 0 else -math.inf
    target, gcv = (
        _target_df(df, len(points), leave_out),
        (pooled.within, df_offset, penalty, least_spare),
    )
    code = NO_CRITERION if leave_out is None else DF if target else LEAVE_OUT if leave_out else GCV
    goal = Criterion(
        code, target, float(len(points) if leave_out else counted), float(counted), *gcv
    )
    if spar is None and lambda_ is None:
        choice = _search(response, goal, control)
    else:
        choice = _given(spline, control, spar, lambda_)

    system, criterion = choice.system, choice.criterion
    coef = system.solve(response.projection)
    squares = response.squares(coef)
    trace = math.nan if leave_out is None else system.df()
    if criterion is None:
        total = response.left_out_squares(coef, system.inverse()) if code == LEAVE_OUT else squares
        criterion = 0.0 if leave_out is None else goal.value(trace, total)
    coef = coef + level
    fitted = space.design.times(coef)
    leverages, score = np.array([math.nan]), math.nan
    if leave_out is not None:
        leverages = system.unit_leverages()
        if leave_out:
            score = _press(y, weights, pooled, fitted, leverages) / counted
        else:
            score = Criterion(GCV, 0.0, counted, n, *gcv).value(trace, squares)
        leverages *= pooled.w
        tight = trace > len(fitted) - 2 or system.lambda_ < spline.lambda_at(0)
        gaps = response.gaps(system.lambda_) if tight else None
        if gaps and not math.isclose(len(fitted) - trace, gaps[1].sum(), rel_tol=_LOST_DIGITS):
            leverages, squares = 1 - gaps[1], float(pooled.w @ gaps[0] ** 2)
            trace, criterion = float(leverages.sum()), response.careful_score(goal, system.lambda_)
            if len(fitted) == n or not leave_out:
                kind = LEAVE_OUT if leave_out else GCV
                score = response.careful_score(Criterion(kind, 0.0, n, n, *gcv), system.lambda_)
    listed = not isinstance(all_knots, bool) and np.asarray(all_knots).size > 1
    return SmoothSpline(
        x=pooled.x,
        y=fitted,
        w=pooled.w,
        yin=pooled.y,
        tol=pooled.tol,
        no_weights=weights is None,
        n=n,
        lev=leverages,
        cv=math.nan if leave_out is None else leave_out,
        cv_crit=score,
        pen_crit=squares,
        crit=criterion,
        df=trace,
        spar=choice.spar,
        ratio=spline.ratio if lambda_ is None else math.nan,
        lambda_=system.lambda_,
        auxM=SmoothSplineMatrices.of(system, pooled.y)
        if checks.flag(keep_stuff, "keep_stuff")
        else None,
        _all_knots=space.basis.knots,
        _coefficients=coef,
        _arguments=arguments,
        _time_unit=time_unit,
        _criterion=int(code),
        _searched=spar is None and lambda_ is None,
        _iterations=choice.iterations,
        _weight_factor=weight_factor,
        _data=(x, y, weights, pooled.groups) if keep_data else None,
        _settings={
            "df": df,
            "spar": spar,
            "lambda_": lambda_,
            "cv": cv,
            "all_knots": space.basis.knots[3:-3] if listed else all_knots,
            "nknots": None if nknots is None else space.size - 2,
            "df_offset": df_offset,
            "penalty": penalty,
            "control_spar": control_spar and dict(control_spar),
            "tol": tol,
            "keep_stuff": keep_stuff,
        },
    )


spline_smooth = smooth_spline


class _Choice(NamedTuple):
    """As in R, `spar` and `criterion` are the best point's, but `system` is the last point's."""

    system: SplineSystem
    spar: float
    #: None if there was no search.
    criterion: float | None
    iterations: int


def _search(response: Response, goal: Criterion, control: Control) -> _Choice:
    if goal.code == NO_CRITERION:
        raise ValueError("with cv=nan nothing can choose the smoothness: give 'spar' or 'lambda_'")
    search = SparSearch(response, control)
    # R's path may cross the pole of GCV and still end well, so it gets the first try.
    has_pole = goal.code == GCV and not goal.least_spare
    found = search.minimum(goal._replace(least_spare=-math.inf) if has_pole else goal)
    if has_pole and goal.past_pole(search.df_at(found.last)):
        if goal.past_pole(2):
            raise ValueError("'df_offset' and 'penalty' leave GCV no degrees of freedom")
        found = search.minimum(goal)
    underflows = found.value < 1e-305 and 0 < np.abs(response.y).max() < 1e-152
    if underflows or not math.isfinite(found.value):
        raise ValueError("the cross-validation score is out of range; rescale 'y', or give 'spar'")
    system = response.spline.system(response.spline.lambda_at(found.last))
    # Below spar = 0 the plain df may be too rough to tell.
    most_df = response.spline.space.size if found.last < 0 else system.df()
    if goal.interpolates(most_df, search.distinct):
        found = search.without_interpolating(goal, found)
        system = response.spline.system(response.spline.lambda_at(found.last))
    return _Choice(system, found.x, found.value, found.evaluations)


def _given(
    spline: WeightedSpline, control: Control, spar: float | None, lambda_: float | None
) -> _Choice:
    if spar is None:
        spar, lambda_ = math.nan, checks.number(lambda_, "lambda_", at_least=0)
    elif lambda_ is None:
        spar = checks.number(spar, "spar")
        lambda_ = spline.lambda_at(spar)
    else:
        raise ValueError("give 'spar' or 'lambda_', not both")
    system = spline.system(lambda_)
    tiny = lambda_ < spline.lambda_at(DEFAULT_CONTROL.low)
    if tiny and (spline.gram[:, 0] * system.factor[:, 0]).max() * _ROUNDING_PIVOT > 1:
        raise ValueError(
            f"the spline is not determined at lambda = {lambda_:g}: 'lambda_' or 'spar' is too "
            "small for so many knots"
        )
    return _Choice(system, spar, None, control.maxit)


def _check_design(pooled: Pooled, n: int, leave_out: bool | None) -> None:
    if len(pooled.x) < 4:
        raise ValueError(_FEW_POINTS.format(len(pooled.x)))
    if np.count_nonzero(pooled.w) < 2:
        raise ValueError("'w' must be positive at two or more distinct x")
    if leave_out and len(pooled.x) < n:
        warn("cross-validation with non-unique 'x' values seems doubtful")


def _target_df(df: float | None, points: int, leave_out: bool | None) -> float:
    """The df to aim at, or 0."""
    if df is None:
        return 0.0
    df = checks.number(df, "df")
    if leave_out is None:
        raise ValueError("'cv' must not be nan when 'df' is given")
    if 1 < df <= points:
        return df
    warn(f"not using invalid df; must have 1 < df <= n := #{{unique x}} = {points}")
    return 0.0


def _press(y: Floats, w: Floats | None, pooled: Pooled, fitted: Floats, unit: Floats) -> float:
    """The weighted squared errors when each observation, not each group, is left out in turn."""
    errors, rest = fitted.take(pooled.groups), unit.take(pooled.groups)
    errors -= y
    if w is not None:
        rest *= w
        errors *= np.sqrt(w)
    rest -= 1
    with np.errstate(all="ignore"):
        errors /= rest
        return float(np.square(errors, out=errors).sum())
