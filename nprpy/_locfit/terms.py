"""`lp`, the formula term that gathers predictors and says how to smooth them."""

import numpy as np

from nprpy._core import checks
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import to_floats
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats

DEFAULT_SPAN = 0.7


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
    style : {"none", "left", "right"} or list
        Whether to use one side of each vertex only, for all predictors or for each.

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
def left(x: Data, **settings: Data) -> Floats:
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
def right(x: Data, **settings: Data) -> Floats:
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


def read_scale(scale: Data) -> tuple[float, ...]:
    """The argument ``scale`` as divisors, with 0 for the standard deviation."""
    if scale is False:
        return (1.0,)
    values = checks.numeric_vector(scale, "scale")
    if np.asarray(scale).dtype == bool:
        values = 1 - values
    if not values.size or values.min() < 0:
        raise ValueError(f"'scale' must be True, False or numbers of 0 or more, but is {scale!r}")
    return tuple(values.tolist())
