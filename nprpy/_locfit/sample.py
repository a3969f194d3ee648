"""The data of a local fit, from a formula or from arrays, and the formula term `lp`."""

from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.attributes import Term, term_of, with_attributes
from nprpy._core.coerce import column_names, to_floats, units_per_day
from nprpy._core.result import Record
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.design import numeric_predictors
from nprpy._formula.frame import Terms, model_frame
from nprpy._formula.variable import Variable, to_variable
from nprpy._locfit.options import Arguments

MOST_PREDICTORS = 15

DEFAULT_SPAN = 0.7


class LocfitSample(Record):
    """The observations, in the order they came. What was not given is None."""

    #: The predictors, d × n.
    x: Floats
    y: Floats | None
    weights: Floats | None
    base: Floats | None
    cens: Floats | None
    vnames: tuple[str, ...]
    yname: str
    logical: bool
    #: The levels that 0 and 1 stand for, if the response is a factor.
    levels: tuple[Any, ...] | None = None
    terms: Terms | None
    time_unit: int
    #: The settings of the ``lp()`` term, if there is one.
    settings: dict[str, Any] | None


def formula_sample(
    formula: str, data: Data | None = None, subset: Data | None = None, **per_row: Any
) -> LocfitSample:
    """The complete rows of a formula's variables, and of `weights`, `cens` and `base`."""
    extras = per_row and {k: v for k, v in per_row.items() if not isinstance(v, int | float)}
    prior = extras.pop("weights", None)
    frame = model_frame(formula, data, subset=subset, weights=prior, extras=extras, private=False)
    per_row |= frame.extras if prior is None else frame.extras | {"weights": frame.weights}
    terms, response, predictors = frame[:3]
    if not predictors:
        raise ValueError(f"the formula {terms.formula!r} has no predictor")
    first = predictors[0]
    names: tuple[str, ...]
    if len(predictors) == 1 and first.term is None and first.values.ndim == 1:
        x, names, settings = first.numbers()[None].copy(), (first.name,), None
    else:
        settings, design = _lp_settings(predictors), numeric_predictors(frame)
        x, names = design.x.T, design.names
    y, levels = None, None
    if response is not None:
        coded, levels = _coded(response.values)
        y = coded if levels else response.numbers()
        if y.ndim > 1:
            raise ValueError(f"the response must be a vector, but has {y.shape[1]} columns")
    return LocfitSample(
        x=x,
        y=None if y is None else y.copy(),
        **_per_row_fields(x, **per_row),
        vnames=names,
        yname="" if response is None else response.name,
        logical=response is not None and response.kind == "logical",
        levels=levels,
        terms=terms,
        time_unit=terms.time_unit,
        settings=settings,
    )


def _lp_settings(predictors: tuple[Variable, ...]) -> dict[str, Any] | None:
    settings = [v.term.settings for v in predictors if v.term and v.term.kind == "lp"]
    if settings and len(predictors) > 1:
        raise TypeError(
            "R would ignore the settings of lp() beside another term; write all the predictors "
            "inside one lp(), or all outside with alpha= and deg="
        )
    return settings[0] if settings else None


def array_sample(
    x: Data,
    y: Data | None = None,
    weights: Data | None = None,
    cens: Data | None = None,
    base: Data | None = None,
) -> LocfitSample:
    """Arrays as a sample. Missing values are an error."""
    columns = np.array(checks.numeric_matrix(x, "x").T, order="C")
    d, n = columns.shape
    if not columns.size:
        raise ValueError(f"'x' has no {'columns' if n else 'rows'}: there is nothing to fit")
    coded, levels = _coded(y)
    response = None if y is None else checks.numeric_vector(coded, "y")
    if response is not None:
        checks.same_length(x=columns[0], y=response)
    term = term_of(x)
    numbered = tuple(f"x{j + 1}" for j in range(d)) if d > 1 else (_name(x, "x"),)
    return LocfitSample(
        x=columns,
        y=None if response is None else response.copy(),
        **_per_row_fields(columns, weights, cens, base),
        vnames=column_names(x) or numbered,
        yname="" if y is None else _name(y, "y"),
        logical=y is not None and y is not response and to_variable(y, "y").kind == "logical",
        levels=levels,
        terms=None,
        time_unit=units_per_day(x),
        settings=term.settings if term is not None and term.kind == "lp" else None,
    )


def _coded(y: Any) -> tuple[Any, tuple[Any, ...] | None]:
    """A factor of two levels as 0 and 1, with the levels. Any other response stays as it is."""
    if (
        not isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        or len(y.dtype.categories) != 2
    ):
        return y, None
    codes = pd.Categorical(y).codes
    return np.where(codes < 0, np.nan, codes), tuple(y.dtype.categories.tolist())


def _name(value: Data, default: str) -> str:
    name = getattr(value, "name", None)
    return name if isinstance(name, str) and name else default


def _per_row_fields(
    x: Floats, weights: Data | None = None, cens: Data | None = None, base: Data | None = None
) -> dict[str, Any]:
    d, n = x.shape
    if d > MOST_PREDICTORS:
        raise ValueError(f"locfit takes at most {MOST_PREDICTORS} predictors, but there are {d}")
    if weights is not None and (weights := _per_row(weights, n, "weights", 1)) is not None:
        weights = checks.prior_weights(weights, n)
    cens = None if cens is None else _per_row(cens, n, "cens", 0)
    if cens is not None and (cens * (cens - 1)).any():
        raise ValueError("'cens' must hold only 0 and 1, or False and True")
    base = None if base is None else _per_row(base, n, "base", 0)
    return {"weights": weights, "base": base, "cens": cens}


def _per_row(value: Data, n: int, name: str, neutral: float) -> Floats | None:
    """A private vector of `n` values; None if they are all `neutral`."""
    values = checks.numeric_vector(value, name)
    if len(values) not in (1, n):
        raise ValueError(f"{name!r} has length {len(values)}, but there are {n} observations")
    return np.full(n, values) if np.count_nonzero(values != neutral) else None


def read_data(x: Data, y: Data | None, arguments: Arguments) -> tuple[LocfitSample, dict[str, Any]]:
    """The sample, and the smoothing arguments that are left. After a formula, `y` is the data."""
    options: dict[str, Any] = dict(arguments)
    data, subset = options.pop("data", None), options.pop("subset", None)
    per_row = {name: options.pop(name) for name in ("weights", "cens", "base") if name in options}
    if not isinstance(x, str):
        if data is not None or subset is not None:
            raise TypeError("'data' and 'subset' go with a formula, but 'x' is not one")
        return array_sample(x, y, **per_row), options
    if y is not None and data is not None:
        raise TypeError("after a formula the second argument is the data, but 'data' is given too")
    return formula_sample(x, data if y is None else y, subset, **per_row), options


class _Settings(TypedDict, total=False):
    """The settings of `lp` that `left` and the other styles pass on."""

    nn: float | None
    h: float | None
    adpen: float | None
    deg: int
    acri: str
    scale: Data


@r_call("locfit::lp")
def lp(
    *variables: Data,
    nn: float | None = None,
    h: float | None = None,
    adpen: float | None = None,
    deg: int = 2,
    acri: str = "none",
    scale: Data = False,
    style: str | list[str] = "none",
) -> Floats:
    """A local polynomial term for the formula of `locfit`, as R's ``lp``.

    Parameters
    ----------
    *variables : array_like
        The predictors.
    nn : float
        The share of the data in each window. It is 0.7 if `h` and `adpen` are not given either,
        and otherwise 0.
    h : float
        A fixed bandwidth. The larger of this and the neighbours' distance is used.
    adpen : float
        The penalty of the adaptive criterion `acri`.
    deg : int
        The degree of the local polynomials.
    acri : {"none", "cp", "ici"}
        The criterion that chooses a bandwidth at each vertex.
    scale : bool or array_like
        What to divide each predictor by. True or 0 means its standard deviation.
    style : {"none", "left", "right", "ang", "cpar"} or list
        For all predictors or for each; see `left`, `right`, `ang` and `cpar`.

    Returns
    -------
    ndarray
        The predictors as columns, with the settings attached.

    Examples
    --------
    >>> from nprpy import data, locfit
    >>> round(locfit("NOx ~ lp(E, nn=0.5)", data("ethanol")).dp["df2"], 3)
    6.485
    """
    if not variables:
        raise ValueError("lp() needs at least one predictor")
    named = {f"variable {j + 1} of lp()": value for j, value in enumerate(variables)}
    columns = [to_floats(value, name) for name, value in named.items()]
    for column in columns:
        if column.ndim not in (1, 2):
            raise ValueError("the variables of lp() must be vectors or matrices; name its settings")
        if len(column) != len(columns[0]):
            checks.same_length(**dict(zip(named, columns, strict=True)))
    usual = DEFAULT_SPAN if h is None and adpen is None else 0.0
    alpha = (
        usual if nn is None else checks.number(nn, "nn", at_least=0),
        0.0 if h is None else checks.number(h, "h", at_least=0),
        0.0 if adpen is None else checks.number(adpen, "adpen", at_least=0),
    )
    settings = {
        "alpha": alpha,
        "deg": checks.integer(deg, "deg", at_least=0),
        "acri": acri,
        "scale": read_scale(scale),
        "sty": style if isinstance(style, str) else tuple(checks.entries(style, "style")),
    }
    term = Term(kind="lp", settings=settings, replay={}, data_arguments=len(variables))
    # Each variable stays contiguous, as a fit keeps them.
    matrix = np.concatenate([c[None] if c.ndim == 1 else c.T for c in columns]).T
    return with_attributes(matrix, settings, term)


@r_call("locfit::left")
def left(x: Data, **settings: Unpack[_Settings]) -> Floats:
    """A term for `locfit` that uses only the data to the left of each vertex, as R's ``left``.

    Parameters
    ----------
    x : array_like
    **settings
        The settings of `lp`. The distance to neighbours is still measured on both sides.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import locfit, predict, seq
    >>> x = seq(20); y = 1.0 * (x > 10)
    >>> predict(locfit("y ~ left(x, h=5, deg=0)", ev=10.5))
    array([0.])
    """
    return lp(x, style="left", **settings)


@r_call("locfit::right")
def right(x: Data, **settings: Unpack[_Settings]) -> Floats:
    """A term for `locfit` that uses only the data to the right of each vertex, as R's ``right``.

    Parameters
    ----------
    x : array_like
    **settings
        The settings of `lp`. The distance to neighbours is still measured on both sides.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import locfit, predict, seq
    >>> x = seq(20); y = 1.0 * (x > 10)
    >>> predict(locfit("y ~ right(x, h=5, deg=0)", ev=10.5))
    array([1.])
    """
    return lp(x, style="right", **settings)


@r_call("locfit::ang")
def ang(x: Data, **settings: Unpack[_Settings]) -> Floats:
    """A periodic term for `locfit`, as R's ``ang``.

    Parameters
    ----------
    x : array_like
    **settings
        The settings of `lp`. The period is 2π times `scale`, and `deg` is at most 2. Distances are
        chords of the unit circle, so ``h=2`` reaches all the way round.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import numpy as np
    >>> from nprpy import locfit, predict
    >>> month = np.arange(36.0); warmth = 10 - 8 * np.cos(month * np.pi / 6)
    >>> predict(locfit("warmth ~ ang(month, scale=6 / np.pi)"), [0, 6, 120]).round(3)
    array([ 2., 18.,  2.])
    """
    return lp(x, style="angle", **settings)


@r_call("locfit::cpar")
def cpar(x: Data, **settings: Unpack[_Settings]) -> Floats:
    """A term for `locfit` that is in the polynomial but not in the distances, as R's ``cpar``.

    Parameters
    ----------
    x : array_like
    **settings
        The settings of `lp`. Beside other predictors, write ``lp(u, x, style=["none", "cpar"])``.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import data, locfit
    >>> round(locfit("dist ~ cpar(speed, deg=1)", data("cars")).dp["df1"], 6)
    2.0
    """
    return lp(x, style="cpar", **settings)


def read_scale(scale: object) -> tuple[float, ...]:
    """The argument ``scale`` as divisors, with 0 for the standard deviation."""
    if scale is False:
        return (1.0,)
    values = checks.numeric_vector(scale, "scale")
    if np.asarray(scale).dtype == bool:
        values = 1 - values
    if not values.size or values.min() < 0:
        raise ValueError(f"'scale' must be True, False or numbers of 0 or more, but is {scale!r}")
    return tuple(values.tolist())
