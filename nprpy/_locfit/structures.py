"""Evaluation structures: the ways to choose the vertices at which local fits are made."""

from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import is_frame
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._locfit.options import choose, spelt

_TREES = {**spelt("tree", "kdtree"), "kdcenter": None, "phull": None}
_ZERO = np.zeros(1)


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
