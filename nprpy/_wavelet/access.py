"""Reading and replacing single levels of a transform."""

import math
from typing import Any, TypeVar

import numpy as np

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._wavelet.layout import DETAIL, SMOOTH
from nprpy._wavelet.result import (
    Aspect,
    IntervalWd,
    Transform,
    Wd,
    Wst,
    require_transform,
    seen_through,
)

T = TypeVar("T", bound=Transform)

_FOR_WST = {"wst": "wd", "value": "v"}


class LevelPositions(Result):
    """The first and the last position of a level in ``C`` or ``D``, counted from 0."""

    ix1: int
    ix2: int


@r_call("wavethresh::accessC", aliases={"wst": "wd"})
def accessC(
    wd: Transform, level: int | None = None, boundary: bool = False, aspect: Aspect = "Identity"
) -> Floats:
    """The smooth coefficients of one level, as wavethresh's ``accessC``.

    Parameters
    ----------
    wd : Wd or Wst
    level : int, optional
        From 0, the coarsest, to J, the data and the default.
    boundary : bool
        Include the coefficients past the ends that a transform stores unless it is periodic.
    aspect : str or callable
        A function to apply, or a name such as ``"abs"``.

    Returns
    -------
    ndarray
        In packet order for a `Wst`. Thresholding does not change the smooths.

    Examples
    --------
    >>> from nprpy import accessC, wd
    >>> accessC(wd([1, 3, 5, 7], 1, "DaubExPhase"), level=0).round(6)
    array([8.])
    """
    require_transform(wd, "wd")
    return _read(wd, SMOOTH, wd.nlevels if level is None else level, boundary, aspect)


@r_call("wavethresh::accessD", aliases={"wst": "wd"})
def accessD(
    wd: Transform, level: int, boundary: bool = False, aspect: Aspect = "Identity"
) -> Floats:
    """The detail coefficients of one level, as wavethresh's ``accessD``.

    Parameters
    ----------
    wd : Wd or Wst
    level : int
        From 0, the coarsest, to J − 1.
    boundary, aspect
        As for `accessC`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import accessD, wd
    >>> accessD(wd([1, 3, 5, 7], 1, "DaubExPhase"), level=0).round(6)
    array([-4.])
    """
    require_transform(wd, "wd")
    return _read(wd, DETAIL, level, boundary, aspect)


def _read(wd: Transform, part: int, level: int, boundary: bool, aspect: Aspect) -> Floats:
    return seen_through(
        aspect, wd._values(part, wd._level(level, part), checks.flag(boundary, "boundary"))
    )


@r_call("wavethresh::putC", aliases=_FOR_WST)
def putC(
    wd: T, level: int, v: Data | None = None, boundary: bool = False, index: bool = False
) -> Any:
    """A copy of a transform with other smooths at one level, as wavethresh's ``putC``.

    Parameters
    ----------
    wd : Wd or Wst
    level : int
    v : array_like
        As many values as `accessC` gives. Nothing else is recomputed.
    boundary : bool
        As for `accessC`.
    index : bool
        Return only the first and last position of the level in ``C``, as ``ix1`` and ``ix2``.

    Returns
    -------
    Wd, Wst or LevelPositions

    Examples
    --------
    >>> from nprpy import putC, wd, wr
    >>> wr(putC(wd([1, 3, 5, 7], 1, "DaubExPhase"), level=0, v=0)).round(6)
    array([-3., -1.,  1.,  3.])
    """
    return _put(wd, SMOOTH, level, v, boundary, index)


@r_call("wavethresh::putD", aliases=_FOR_WST)
def putD(
    wd: T, level: int, v: Data | None = None, boundary: bool = False, index: bool = False
) -> Any:
    """A copy of a transform with other details at one level, as wavethresh's ``putD``.

    Parameters
    ----------
    wd, level, v, boundary, index
        As for `putC`.

    Returns
    -------
    Wd, Wst or LevelPositions

    Examples
    --------
    >>> from nprpy import putD, wd, wr
    >>> wr(putD(wd([1, 3, 5, 7], 1, "DaubExPhase"), level=1, v=[0, 0])).round(6)
    array([2., 2., 6., 6.])
    """
    return _put(wd, DETAIL, level, v, boundary, index)


def _put(
    wd: T, part: int, level: int, v: Data | None, boundary: bool, index: bool
) -> T | LevelPositions:
    require_transform(wd, "wd")
    level = wd._level(level, part)
    span = wd._span(part, level, checks.flag(boundary, "boundary"))
    if checks.flag(index, "index"):
        if isinstance(wd, Wst):
            raise TypeError("'index' is for a wd: a wst has a row per level")
        return LevelPositions(ix1=span.start, ix2=span.stop - 1)
    values = checks.numeric_vector(v, "v")
    if len(values) != (count := span.stop - span.start):
        raise ValueError(f"'v' has length {len(values)}, but level {level} has {count} entries")
    changed = wd._part(part).copy()
    changed[span] = wd._times(values, level) if isinstance(wd, Wst) else values
    return wd._with(part, changed)


@r_call("wavethresh::nullevels", aliases={"wst": "wd"})
def nullevels(wd: T, levelstonull: Data) -> T:
    """A copy of a transform with some levels' details set to 0, as wavethresh's ``nullevels``.

    Parameters
    ----------
    wd : Wd or Wst
    levelstonull : int or array_like
        The levels. Their boundary coefficients are kept.

    Returns
    -------
    Wd or Wst

    Examples
    --------
    >>> from nprpy import nullevels, wd, wr
    >>> wr(nullevels(wd([1, 3, 5, 7], 1, "DaubExPhase"), [0, 1])).round(6)
    array([4., 4., 4., 4.])
    """
    require_transform(wd, "wd")
    details = wd._details.copy()
    for level in checks.numeric_vector(levelstonull, "levelstonull").tolist():
        details[wd._span(DETAIL, wd._level(level, DETAIL, "levelstonull"))] = 0
    return wd._with(DETAIL, details)


@r_call("wavethresh::nlevelsWT")
def nlevelsWT(object: Transform | Data) -> int | Any:
    """The number of levels J of a transform or of 2^J values, as wavethresh's ``nlevelsWT``.

    Parameters
    ----------
    object : Wd, Wst or array_like

    Returns
    -------
    int or nan
        NaN for a length that is not a power of two.

    Examples
    --------
    >>> from nprpy import nlevelsWT
    >>> nlevelsWT(range(512))
    9
    """
    if isinstance(object, Transform):
        return object.nlevels
    length = np.asarray(object).size
    return length.bit_length() - 1 if length.bit_count() == 1 else math.nan


@r_call("wavethresh::dof")
def dof(wd: Wd) -> int:
    """One more than the number of details that are not 0, as wavethresh's ``dof``.

    Parameters
    ----------
    wd : Wd

    Returns
    -------
    int
        Boundary coefficients are not counted.

    Examples
    --------
    >>> from nprpy import dof, wd
    >>> dof(wd([1, 1, 5, 5], 1, "DaubExPhase"))
    2
    """
    if not isinstance(wd, Wd):
        raise TypeError(f"'wd' must be the result of wd(), not a {type(wd).__name__}")
    levels = (wd._details[wd._span(DETAIL, level)] for level in wd._levels_down_to(0))
    return (len(wd.C) if isinstance(wd, IntervalWd) else 1) + sum(
        int(np.count_nonzero(details != 0)) for details in levels
    )
