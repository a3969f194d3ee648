"""The discrete wavelet transforms and their inverses."""

import time
from typing import Literal, overload

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._wavelet.filters import find_filter
from nprpy._wavelet.layout import COUNT, DETAIL, OFFSET, SMOOTH, standard_layout
from nprpy._wavelet.objects import Transform, Wd, Wst, require_transform
from nprpy._wavelet.pyramid import average_shifts, decompose, decompose_stationary, reconstruct


@r_call("wavethresh::wd", lacks=("verbose", "min_scale", "precond"))
def wd(
    data: Data,
    filter_number: int = 10,
    family: str = "DaubLeAsymm",
    type: str = "wavelet",
    bc: str = "periodic",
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
    bc : {"periodic", "symmetric"}
        How each level is continued past its ends. ``"station"`` is always periodic.

    Returns
    -------
    Wd
        The smooth coefficients ``C`` and the details ``D``, each from the finest level to level 0.
        `accessC` and `accessD` pick out a level.

    Notes
    -----
    Time is linear in n, or n log n for ``"station"``.

    References
    ----------
    Nason, G. P. (2008). *Wavelet Methods in Statistics with R*. Springer.

    Examples
    --------
    >>> from nprpy import accessD, wd
    >>> w = wd([1, 1, 7, 9, 2, 8, 8, 6], filter_number=1, family="DaubExPhase")
    >>> accessD(w, level=1).round(6)
    array([-7., -2.])
    """
    return transform_series(data, "data", filter_number, family, type, bc)


def transform_series(
    data: Data, name: str, filter_number: int, family: str, type: str, bc: str
) -> Wd:
    """`wd`, for data that the user knows by `name`."""
    # The transform makes its own copy, and any value that is not finite reaches level 0.
    values = to_floats(data, name)
    if values.ndim != 1:
        values = checks.numeric_vector(values, name)
    if len(values) < 2 or len(values).bit_count() != 1:
        raise ValueError(
            f"the length of {name!r} must be a power of two from 2 up, but is {len(values)}; "
            "makegrid() interpolates data onto such a grid"
        )
    wavelet = find_filter(filter_number, family)
    type = checks.option(type, "type", ("wavelet", "station"))
    if bc == "interval":
        raise NotImplementedError('wd(): bc="interval" is not implemented')
    bc = checks.option(bc, "bc", ("periodic", "symmetric"))
    levels = len(values).bit_length() - 1
    layout = standard_layout(levels, len(wavelet.H), type, bc)
    if type == "wavelet":
        smooths, details = decompose(values, layout, wavelet, bc)
    elif bc == "periodic":
        what = f"the stationary transform of {len(values):,} values"
        require_memory((2.0 * levels + 1) * len(values), what, 'use type="wavelet"')
        smooths, details = decompose_stationary(values, wavelet)
    else:
        raise ValueError('\'bc\' must be "periodic" for type="station"')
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
@r_call("wavethresh::wr", lacks=("verbose",))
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
    if filter_number is not None or family is not None:
        number = wavelet.filter_number if filter_number is None else filter_number
        wavelet = find_filter(number, family or wavelet.family)
        if not wd._is_periodic and len(wavelet.H) != len(wd.filter.H):
            raise ValueError(f"with bc={wd.bc!r}, 'filter_number' must keep the filter's length")
    start = 0 if start_level == 0 else wd._level(start_level, DETAIL, "start_level")
    smooths = reconstruct(wd._smooths, wd._details, wd._layout, wavelet, wd.bc, start)
    if checks.flag(return_object, "return_object"):
        return wd._replace(_smooths=smooths, filter=wavelet)
    # The series comes first, so this frees the rest without a copy.
    smooths.resize(wd._layout.item(SMOOTH, -1, COUNT), refcheck=False)
    return smooths


denwr = wr


@r_call("wavethresh::wst", lacks=("verbose",))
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


@r_call("wavethresh::AvBasis", lacks=("Ccode",))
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
