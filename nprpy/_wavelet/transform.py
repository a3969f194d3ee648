"""The discrete wavelet transforms and their inverses. Long levels are shared among threads."""

import functools
import time
from collections.abc import Callable
from typing import Literal, overload

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._wavelet.filters import WaveletFilter, find_filter
from nprpy._wavelet.interval import (
    MOST_MOMENTS,
    decompose_interval,
    inner_filters,
    reconstruct_interval,
)
from nprpy._wavelet.kernels import analyse, analyse_shifts, synthesise, synthesise_shifts, workspace
from nprpy._wavelet.layout import BOUNDARIES, COUNT, DETAIL, OFFSET, SMOOTH, standard_layout, total
from nprpy._wavelet.result import IntervalWd, Transform, Wd, Wst, require_transform

#: Levels shorter than this are all done in one call.
_LONG_LEVEL = 2**15
_EVERYTHING = 2**62


@r_call("wavethresh::wd", lacks={"verbose": False})
def wd(
    data: Data,
    filter_number: int = 10,
    family: str = "DaubLeAsymm",
    type: str = "wavelet",
    bc: str = "periodic",
    *,
    min_scale: int = 0,
    precond: bool = True,
) -> Wd:
    """The discrete wavelet transform, as wavethresh's ``wd``.

    Parameters
    ----------
    data : array_like
        Finite values at equal spacing. Their number must be a power of two, 2^J.
    filter_number, family
        The wavelet, as for `filter_select`.
    type : {"wavelet", "station"}
        The decimated transform, or the one that keeps all n shifts at every level.
    bc : {"periodic", "symmetric", "interval"}
        How each level is continued past its ends. ``"station"`` is always periodic.
        ``"interval"`` has special wavelets at the ends instead. Its `filter_number` is 1 to 8, and
        `family` plays no part.
    min_scale : int
        For ``"interval"``, the level at which to stop.
    precond : bool
        For ``"interval"``, first adjust the values at the ends, so that a polynomial of degree
        below `filter_number` has no details.

    Returns
    -------
    Wd
        The smooth coefficients ``C`` and the details ``D``, each from the finest level to level 0.
        `accessC` and `accessD` pick out a level. For ``"interval"`` only the smooths of level
        `min_scale` are kept, and ``transformed_vector`` holds them and the details, coarsest first.

    Notes
    -----
    Time is linear in n, or n log n for ``"station"``.

    References
    ----------
    Nason, G. P. (2008). *Wavelet Methods in Statistics with R*. Springer.

    Cohen, A., Daubechies, I. and Vial, P. (1993). Wavelets on the interval and fast wavelet
    transforms. *Applied and Computational Harmonic Analysis* 1, 54–81.

    Examples
    --------
    >>> from nprpy import accessD, wd
    >>> w = wd([1, 1, 7, 9, 2, 8, 8, 6], filter_number=1, family="DaubExPhase")
    >>> accessD(w, level=1).round(6)
    array([-7., -2.])
    """
    # The transform makes its own copy, and any value that is not finite reaches level 0.
    values = to_floats(data, "data")
    if values.ndim != 1:
        values = checks.numeric_vector(values, "data")
    if len(values) < 2 or len(values).bit_count() != 1:
        raise ValueError(
            f"the length of 'data' must be a power of two from 2 up, but is {len(values)}; "
            "wavelet_regression() takes any length"
        )
    type = checks.option(type, "type", ("wavelet", "station"))
    bc = checks.option(bc, "bc", ("periodic", "symmetric", "interval"))
    if type == "station" and bc != "periodic":
        raise ValueError('\'bc\' must be "periodic" for type="station"')
    if bc == "interval":
        return _on_interval(values, filter_number, min_scale, checks.flag(precond, "precond"))
    return transform_series(values, "data", find_filter(filter_number, family), type, bc)


def _on_interval(values: Floats, filter_number: int, min_scale: int, precond: bool) -> IntervalWd:
    levels = len(values).bit_length() - 1
    moments = checks.integer(filter_number, "filter_number")
    if not 1 <= moments <= MOST_MOMENTS:
        raise ValueError(
            f"bc=\"interval\" needs a 'filter_number' of 1 to {MOST_MOMENTS}, not {moments}"
        )
    coarsest = checks.integer(min_scale, "min_scale", at_least=0, at_most=levels - 1)
    smooths, details = decompose_interval(values, moments, coarsest, precond)
    if not np.isfinite(smooths).all():
        checks.require_finite(values, "data")
        raise ValueError("the transform of 'data' overflows; rescale it")
    taps, name = inner_filters(moments)[0], f"CDV{moments}"
    return IntervalWd(
        nlevels=levels,
        filter=WaveletFilter(H=taps, G=None, name=name, family="CDV", filter_number=moments),
        type="wavelet",
        bc="interval",
        date=time.ctime(),
        current_scale=coarsest,
        preconditioned=precond,
        _smooths=smooths,
        _details=details,
        _layout=standard_layout(levels, len(taps), "wavelet", "periodic"),
    )


def transform_series(values: Floats, name: str, wavelet: WaveletFilter, type: str, bc: str) -> Wd:
    """`wd`, for 2^J values that the user knows by `name`."""
    levels = len(values).bit_length() - 1
    layout = standard_layout(levels, len(wavelet.H), type, bc)
    if type == "wavelet":
        smooths, details = decompose(values, layout, wavelet, bc)
    else:
        what = f"the stationary transform of {len(values):,} values"
        require_memory((2.0 * levels + 1) * len(values), what, 'use type="wavelet"')
        smooths, details = decompose_stationary(values, wavelet)
    if not np.isfinite(smooths[layout.item(SMOOTH, 0, OFFSET) :]).all():
        checks.require_finite(values, name)
        raise ValueError(f"the transform of {name!r} overflows; rescale it")
    return Wd(
        nlevels=levels,
        filter=wavelet,
        type=type,
        bc=bc,
        date=time.ctime(),
        _smooths=smooths,
        _details=details,
        _layout=layout,
    )


@overload
def wr(
    wd: Wd,
    start_level: int = 0,
    *,
    bc: str | None = None,
    return_object: Literal[False] = False,
    filter_number: int | None = None,
    family: str | None = None,
) -> Floats: ...
@overload
def wr(
    wd: Wd,
    start_level: int = 0,
    *,
    bc: str | None = None,
    return_object: Literal[True],
    filter_number: int | None = None,
    family: str | None = None,
) -> Wd: ...
@r_call("wavethresh::wr", lacks={"verbose": False})
def wr(
    wd: Wd,
    start_level: int = 0,
    *,
    bc: str | None = None,
    return_object: bool = False,
    filter_number: int | None = None,
    family: str | None = None,
) -> Floats | Wd:
    """The inverse wavelet transform, as wavethresh's ``wr`` and ``denwr``.

    Parameters
    ----------
    wd : Wd
        A decimated transform, from `wd`, `denwd` or `threshold`.
    start_level : int
        The level whose smooths are the starting point. No other part of ``C`` is read.
    bc : str, optional
        The boundary rule, which can only be the transform's own.
    return_object : bool
        Return the transform with ``C`` rebuilt, in place of the series.
    filter_number, family : optional
        Another wavelet than the transform's own.

    Returns
    -------
    ndarray or Wd

    Examples
    --------
    >>> from nprpy import wd, wr
    >>> wr(wd([1, 1, 7, 9, 2, 8, 8, 6])).round(6)
    array([1., 1., 7., 9., 2., 8., 8., 6.])
    """
    require_transform(wd, "wd")
    if not isinstance(wd, Wd) or wd.type == "station":
        raise ValueError("'wd' is not decimated: invert a wst with AvBasis(), after convert()")
    if bc is not None and bc != wd.bc:
        raise ValueError(f"'bc' is {bc!r}, but the coefficients are laid out for {wd.bc!r}")
    wavelet = wd.filter
    if isinstance(wd, IntervalWd):
        if start_level or return_object or filter_number or family:
            raise ValueError("with bc=\"interval\", wr() takes no argument but 'wd'")
        smooths, details = wd._smooths, checks.for_kernel(wd._details)
        return reconstruct_interval(smooths, details, wavelet.filter_number, wd.preconditioned)
    if filter_number is not None or family is not None:
        number = wavelet.filter_number if filter_number is None else filter_number
        wavelet = find_filter(number, family or wavelet.family)
        if not wd._is_periodic and len(wavelet.H) != len(wd.filter.H):
            raise ValueError(f"with bc={wd.bc!r}, 'filter_number' must keep the filter's length")
    start = 0 if start_level == 0 else wd._level(start_level, DETAIL, "start_level")
    smooths = reconstruct(wd._smooths, wd._details, wd._layout, wavelet, wd.bc, start)
    if checks.flag(return_object, "return_object"):
        return wd._replace(_smooths=smooths, filter=wavelet)
    # A view keeps the coarser levels alive, but a copy can take longer than the transform.
    return smooths[: wd._layout.item(SMOOTH, -1, COUNT)]


denwr = wr


@r_call("wavethresh::wst", lacks={"verbose": False})
def wst(data: Data, filter_number: int = 10, family: str = "DaubLeAsymm") -> Wst:
    """The non-decimated transform in packet order, as wavethresh's ``wst``.

    Parameters
    ----------
    data, filter_number, family
        As for `wd`.

    Returns
    -------
    Wst
        With the details ``wp`` and the smooths ``Carray``, both (J + 1) × n. Row j holds 2^(J−j)
        packets of 2^j values, and the last row holds the data.

    References
    ----------
    Coifman, R. R. and Donoho, D. L. (1995). Translation-invariant de-noising. In *Wavelets and
    Statistics*, 125–150. Springer.

    Examples
    --------
    >>> from nprpy import wst
    >>> wst(range(16)).wp.shape
    (5, 16)
    """
    return convert(wd(data, filter_number, family, "station"))


@overload
def convert(wd: Wd) -> Wst: ...
@overload
def convert(wd: Wst) -> Wd: ...
@r_call("wavethresh::convert", aliases={"wst": "wd"})
def convert(wd: Wd | Wst) -> Wd | Wst:
    """A non-decimated transform in the other order, as wavethresh's ``convert``.

    Parameters
    ----------
    wd : Wd or Wst
        From ``wd(type="station")``, in time order, or from `wst`, in packet order.

    Returns
    -------
    Wst or Wd

    Examples
    --------
    >>> from nprpy import convert, wst
    >>> convert(wst(range(16))).type
    'station'
    """
    require_transform(wd, "wd")
    shared = {name: getattr(wd, name) for name in Transform._fields}
    if isinstance(wd, Wst):
        return Wd(**shared, type="station", bc="periodic", date=time.ctime())
    if wd.type != "station":
        raise ValueError("'wd' must be a transform of type=\"station\"")
    return Wst(**shared, date=time.ctime(), history=())


@r_call("wavethresh::AvBasis", lacks={"Ccode": True})
def AvBasis(wst: Wst) -> Floats:
    """Invert a non-decimated transform by averaging over all shifts, as wavethresh's ``AvBasis``.

    Parameters
    ----------
    wst : Wst
        From `wst`, `convert` or `threshold`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import AvBasis, wst
    >>> AvBasis(wst([3, 1, 4, 1])).round(6)
    array([3., 1., 4., 1.])
    """
    if not isinstance(wst, Wst):
        raise TypeError(f"'wst' must come from wst() or convert(), not be a {type(wst).__name__}")
    return average_shifts(wst._smooths[wst._span(SMOOTH, 0)], wst._details, wst.filter)


def decompose(data: Floats, layout: Ints, wavelet: WaveletFilter, bc: str) -> tuple[Floats, Floats]:
    """The vectors C and D of the decimated transform."""
    # One block for both: glibc keeps up to twice its largest block for reuse, and that is then
    # enough for a transform and its inverse, which would otherwise fault in fresh pages each time.
    split = total(layout, SMOOTH)
    both = np.empty(split + total(layout, DETAIL))
    both[: len(data)] = data
    smooths, details = both[:split], both[split:]
    fixed = (smooths, details, layout, wavelet._taps, BOUNDARIES.index(bc))
    level = layout.shape[1] - 2
    while level >= 0 and layout.item(SMOOTH, level, COUNT) >= _LONG_LEVEL:
        _share_level(analyse, fixed, level)
        level -= 1
    analyse(*fixed, workspace(), level, 0, 0, _EVERYTHING)
    return smooths, details


def reconstruct(
    smooths: Floats, details: Floats, layout: Ints, wavelet: WaveletFilter, bc: str, start: int = 0
) -> Floats:
    """A new C, rebuilt upwards from the smooths of level `start`."""
    rebuilt = np.empty(len(smooths))
    offset = layout.item(SMOOTH, start, OFFSET)
    rebuilt[offset:] = smooths[offset:]
    fixed = (rebuilt, details, layout, wavelet._inverse_taps, BOUNDARIES.index(bc))
    top = long = layout.shape[1] - 1
    while long > start and layout.item(SMOOTH, long - 1, COUNT) >= _LONG_LEVEL:
        long -= 1
    synthesise(*fixed, workspace(), start, long - 1, 0, _EVERYTHING)
    for level in range(long, top):
        _share_level(synthesise, fixed, level)
    return rebuilt


def _share_level(
    step: Callable[..., None], fixed: tuple[Floats, Floats, Ints, Floats, int], level: int
) -> None:
    _, _, layout, taps, _ = fixed
    map_blocks(
        lambda start, stop: step(*fixed, workspace(), level, level, start, stop),
        layout.item(SMOOTH, level, COUNT),
        cost_each=2 + taps.shape[1] / 8,
    )


def decompose_stationary(data: Floats, wavelet: WaveletFilter) -> tuple[Floats, Floats]:
    """The vectors C and D of the transform that keeps every shift, in time order."""
    levels = len(data).bit_length() - 1
    smooths, details = np.empty((levels + 1, len(data))), np.empty((levels, len(data)))
    smooths[0] = data
    _share_rows(analyse_shifts, smooths, details, wavelet._taps, range(levels))
    return smooths.ravel(), details.ravel()


def average_shifts(smooth: Floats, details: Floats, wavelet: WaveletFilter) -> Floats:
    """Invert `decompose_stationary` from the coarsest `smooth`, averaging over all shifts."""
    rows, smooths = details.reshape(-1, len(smooth)), np.empty((2, len(smooth)))
    smooths[len(rows) % 2] = smooth
    taps = np.ascontiguousarray(wavelet._taps[:, ::-1] / 2)
    _share_rows(synthesise_shifts, smooths, rows, taps, range(len(rows))[::-1])
    return np.array(smooths[0])


def _share_rows(
    step: Callable[..., None], smooths: Floats, details: Floats, taps: Floats, rows: range
) -> None:
    n = details.shape[1]
    if n < _LONG_LEVEL:
        step(smooths, details, taps, rows[0], rows[-1], 0, n)
        return
    for row in rows:
        fill = functools.partial(step, smooths, details, taps, row, row)
        map_blocks(fill, n, cost_each=2 + taps.shape[1] / 5)
