"""locfit's options: the strings, the keywords that its functions share, and the choices for `ev`.

A string option takes a prefix of a listed name, and the earliest name wins.
"""

import functools
from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import is_frame
from nprpy._core.messages import suggestion
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._locfit.kernels.layout import (
    ANGLE,
    ARCSIN,
    BINOMIAL,
    CPAR,
    DENSITY,
    GAMMA,
    GAUSSIAN,
    GEOMETRIC,
    HAZARD,
    IDENTITY,
    INVERSE,
    LEFT,
    LOG,
    LOGIT,
    PLAIN,
    POISSON,
    RATE,
    RIGHT,
    SQRT,
)
from nprpy._numerics import weights

T = TypeVar("T")

#: In these tables None marks what R has and nprpy lacks.
KERNELS = {
    "rectangular": weights.RECTANGULAR,
    "epanechnikov": weights.EPANECHNIKOV,
    "bisquare": weights.BISQUARE,
    "tricube": weights.TRICUBE,
    "triweight": weights.TRIWEIGHT,
    "gaussian": weights.GAUSSIAN,
    "triangular": weights.TRIANGULAR,
    "ququ": weights.QUQU,
    "6cub": weights.SIX_CUBE,
    "minimax": None,
    "exponential": weights.EXPONENTIAL,
    "maclean": None,
    "parametric": weights.PARAMETRIC,
    "tcub": weights.TRICUBE,
    "trwt": weights.TRIWEIGHT,
    "expl": weights.EXPONENTIAL,
}
PRODUCT = {"spherical": False, "product": True}
CRITERIA = {"none": "none", "cp": "cp", "ici": "ici", "mindex": None}
STYLES = {"none": PLAIN, "left": LEFT, "right": RIGHT, "angle": ANGLE, "cpar": CPAR}
FAMILIES = {
    "density": DENSITY,
    "hazard": HAZARD,
    "gaussian": GAUSSIAN,
    "binomial": BINOMIAL,
    "poisson": POISSON,
    "gamma": GAMMA,
    "geometric": GEOMETRIC,
    "circular": None,
    "huber": None,
    "weibull": None,
    "cauchy": None,
    "logistic": BINOMIAL,
    "nbinomial": GEOMETRIC,
    "rate": RATE,
}
LINKS = {
    "identity": IDENTITY,
    "log": LOG,
    "logit": LOGIT,
    "inverse": INVERSE,
    "sqrt": SQRT,
    "arcsin": ARCSIN,
}
#: The links of each family, its default first.
FAMILY_LINKS = {
    DENSITY: (LOG, IDENTITY),
    RATE: (LOG, IDENTITY),
    HAZARD: (LOG, IDENTITY),
    GAUSSIAN: (IDENTITY, LOG, LOGIT),
    BINOMIAL: (LOGIT, IDENTITY, ARCSIN),
    POISSON: (LOG, SQRT, IDENTITY),
    GAMMA: (LOG, INVERSE, IDENTITY),
    GEOMETRIC: (LOG, IDENTITY),
}

LACKING = {"basis": None, "itype": "default", "debug": 0, "geth": False}

_TREES = {"tree": "tree", "kdtree": "kdtree", "kdcenter": None, "phull": None}
_ZERO = np.zeros(1)


def spelt(*names: str, **synonyms: str) -> dict[str, str]:
    """A table of options that stand for themselves."""
    return {name: name for name in names} | synonyms


def choose(value: object, name: str, table: Mapping[str, T | None]) -> T:
    """The entry of the first name in `table` that starts with `value`."""
    if not isinstance(value, str):
        raise TypeError(f"{name!r} must be one of {_listed(table)}, not {value!r}")
    full = value if value in table else next((k for k in table if k.startswith(value)), None)
    if full is None or not value:
        hint = suggestion(value, table)
        raise ValueError(f"{name!r} must be one of {_listed(table)}, not {value!r}.{hint}")
    if (entry := table[full]) is None:
        raise NotImplementedError(f"{name}={full!r} is not implemented")
    return entry


def _listed(table: Mapping[str, object]) -> str:
    return ", ".join(repr(name) for name, entry in table.items() if entry is not None)


def family_name(family: int) -> str:
    """The family's name as an argument."""
    return next(name for name, code in FAMILIES.items() if code == family)


def read_family(family: object, link: object) -> tuple[int, int, bool]:
    """The codes of the family and the link, and whether the dispersion is estimated."""
    for name, value in (("family", family), ("link", link)):
        if not isinstance(value, str):
            raise TypeError(f"{name!r} must be a name in quotes, not {value!r}")
    return _read_family(family, link)


@functools.cache
def _read_family(family: str, link: str) -> tuple[int, int, bool]:
    bare = family.removeprefix("q")
    if bare[:1] == "r" and not "rate".startswith(bare):
        raise NotImplementedError(f"the robust family {family!r} is not implemented")
    code = choose(bare.removeprefix("uasi"), "family", FAMILIES)
    allowed = FAMILY_LINKS[code]
    canonical = {GAMMA: INVERSE, GEOMETRIC: None}.get(code, allowed[0])
    chosen = choose(link, "link", {"default": allowed[0], "canonical": canonical, **LINKS})
    if chosen not in allowed:
        names = ", ".join(repr(name) for name, known in LINKS.items() if known in allowed)
        raise ValueError(f"'link' must be {names} for the {family_name(code)} family, not {link!r}")
    return code, chosen, bare != family


class Options(TypedDict, total=False):
    """The smoothing arguments that the functions of this family share; see `locfit_raw`."""

    scale: Data | None
    alpha: Data | None
    deg: int | None
    kern: str
    kt: str
    acri: str | None
    deriv: Data | None
    dc: bool
    family: str | None
    link: str
    xlim: Data | None
    renorm: bool
    ev: Data | Result | None
    maxk: int
    mint: int
    maxit: int
    sty: str | list[str] | None


class _Sourced(Options, total=False):
    data: Data | None
    base: Data | None
    subset: Data | None


class Unweighted(_Sourced, total=False):
    """`Arguments`, for a function that names `weights` itself."""

    cens: Data | None


class Uncensored(_Sourced, total=False):
    """`Arguments`, for a function that names `cens` itself."""

    weights: Data | None


class Arguments(Unweighted, Uncensored, total=False):
    """The smoothing arguments, and those of `locfit` that hold data."""


def per_axis(values: Any, d: int, name: str) -> Any:
    """One value for each of `d` axes, from a sequence of one or of `d`."""
    if len(values) not in (1, d):
        raise ValueError(f"{name!r} has {len(values)} values, but there are {d} predictors")
    return values if len(values) == d else [values[0]] * d


class LocfitStructure(Result):
    """An evaluation structure, as `locfit` takes it in ``ev=``."""

    #: One of tree, kdtree, grid, data, crossval, pres (given points), xbar and none.
    type: str
    xev: Floats
    mg: Floats
    cut: float
    ll: Floats
    ur: Floats


def _structure(kind: str, **fields: Any) -> LocfitStructure:
    blank: dict[str, Any] = {"xev": _ZERO, "mg": _ZERO, "cut": 0.0, "ll": _ZERO, "ur": _ZERO}
    return LocfitStructure(type=kind, **blank | fields)


def _corners(ll: Data, ur: Data) -> dict[str, Floats]:
    return {
        "ll": checks.numeric_vector(ll, "ll", copy=True),
        "ur": checks.numeric_vector(ur, "ur", copy=True),
    }


@r_call("locfit::rbox")
def rbox(cut: float = 0.8, type: str = "tree", ll: Data = 0, ur: Data = 0) -> LocfitStructure:
    """A tree of boxes, the default evaluation structure of `locfit`, as R's ``rbox``.

    Parameters
    ----------
    cut : float
        A cell is halved while a side is longer than `cut` times the smallest bandwidth at its
        corners. A smaller value interpolates less.
    type : {"tree", "kdtree"}
        The k-d tree splits at medians instead, until no cell holds more than ``cut/4`` of a
        neighbourhood's observations.
    ll, ur : array_like
        The box's lower and upper corners. The data's range is used on each axis where they agree.

    Returns
    -------
    LocfitStructure

    Examples
    --------
    >>> from nprpy import data, locfit, rbox
    >>> locfit("dist ~ speed", data("cars"), ev=rbox(cut=0.2)).nvc["nv"]
    23
    """
    kind = choose(type, "type", _TREES)
    return _structure(kind, cut=checks.number(cut, "cut", above=0), **_corners(ll, ur))


@r_call("locfit::lfgrid")
def lfgrid(mg: Data = 10, ll: Data = 0, ur: Data = 0) -> LocfitStructure:
    """A grid of vertices for `locfit`, as R's ``lfgrid``.

    Parameters
    ----------
    mg : int or array_like
        The number of points on every axis, or on each.
    ll, ur : array_like
        The grid's lower and upper corners. The data's range is used on each axis where they agree.

    Returns
    -------
    LocfitStructure

    Examples
    --------
    >>> from nprpy import data, lfgrid, locfit, predict
    >>> predict(locfit("dist ~ speed", data("cars"), ev=lfgrid(3))).round(1)
    array([ 6.4, 39.4, 96.1])
    """
    counts = np.trunc(checks.numeric_vector(mg, "mg"))
    if not counts.size or counts.min() < 2:
        raise ValueError(f"'mg' must be at least 2 on each axis, but is {mg!r}")
    return _structure("grid", mg=counts, **_corners(ll, ur))


@r_call("locfit::dat")
def dat(cv: bool = False) -> LocfitStructure:
    """A vertex at each observation, so that `locfit` interpolates nothing, as R's ``dat``.

    Parameters
    ----------
    cv : bool
        Leave each observation out of its own fit.

    Returns
    -------
    LocfitStructure

    Examples
    --------
    >>> from nprpy import dat, data, locfit
    >>> locfit("dist ~ speed", data("cars"), ev=dat()).nvc["nv"]
    50
    """
    return _structure("crossval" if checks.flag(cv, "cv") else "data")


@r_call("locfit::xbar")
def xbar() -> LocfitStructure:
    """One vertex for `locfit`, at the mean of the predictors, as R's ``xbar``.

    Returns
    -------
    LocfitStructure

    Examples
    --------
    >>> from nprpy import data, lfeval, locfit, xbar
    >>> lfeval(locfit("dist ~ speed", data("cars"), ev=xbar())).xev
    array([15.4])
    """
    return _structure("xbar")


@r_call("locfit::none")
def none() -> LocfitStructure:
    """No vertices, which leaves `locfit` with its global polynomial, as R's ``none``.

    Returns
    -------
    LocfitStructure

    Examples
    --------
    >>> from nprpy import data, locfit, none
    >>> round(locfit("dist ~ speed", data("cars"), ev=none()).dp["df1"], 6)
    3.0
    """
    return _structure("none")


DEFAULT_TREE = rbox()


def read_structure(ev: Any, d: int) -> LocfitStructure:
    """The argument ``ev``. Numbers are points, read as R stores them: a matrix is d × m."""
    if isinstance(ev, LocfitStructure):
        return ev
    if isinstance(ev, str) or callable(ev):
        raise TypeError(f"'ev' must be points or a call such as rbox(), lfgrid() or dat(): {ev!r}")
    points = checks.numeric_matrix(ev, "ev")
    if is_frame(ev) and points.shape[1] == d:
        points = points.T
    is_vector = 1 in points.shape and points.size % d == 0
    if not points.size or not (is_vector or len(points) == d):
        raise ValueError(
            f"'ev' must have one row for each of the {d} predictors and a column for each point, "
            f"but has shape {np.shape(ev)}"
        )
    return _structure("pres", xev=points.flatten(order="F"))
