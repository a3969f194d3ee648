"""Ranges of colours, for images and for many series."""

import colorsys

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats
from nprpy._graphics.colours import hex_codes

#: A hue, a saturation and a value.
_Hsv = tuple[float, float, float]


def _count(n: int) -> int:
    return checks.integer(n, "n", at_least=0, at_most=10**6, truncate=True)


def _ramp(first: _Hsv, last: _Hsv, count: int) -> Floats:
    return np.column_stack([np.linspace(a, b, count) for a, b in zip(first, last, strict=True)])


def _codes(ramps: list[Floats], alpha: Data | None, rev: bool) -> Array:
    colours = [colorsys.hsv_to_rgb(*hsv) for hsv in np.concatenate(ramps).tolist()]
    red, green, blue = np.reshape(colours, (-1, 3)).T
    codes = hex_codes({"red": red, "green": green, "blue": blue, "alpha": alpha})
    return codes[::-1] if checks.flag(rev, "rev") else codes


@r_call("grDevices::rainbow")
def rainbow(
    n: int,
    s: float = 1,
    v: float = 1,
    start: float = 0,
    end: float | None = None,
    alpha: Data | None = None,
    rev: bool = False,
) -> Array:
    """Colours of evenly spaced hue, as R's ``rainbow``.

    Parameters
    ----------
    n : int
        How many.
    s, v : float
        The saturation and the value, from 0 to 1.
    start, end : float
        The first and last hue, from 0 to 1. By default they go once round the circle.
    alpha : array_like, optional
        Opacity.
    rev : bool
        Whether to reverse the order.

    Returns
    -------
    ndarray of str

    Examples
    --------
    >>> from nprpy import rainbow
    >>> rainbow(3).tolist()
    ['#FF0000', '#00FF00', '#0000FF']
    """
    n = _count(n)
    end = max(n - 1, 1) / max(n, 1) if end is None else end
    s, v, start, end = (
        checks.number(share, name, at_least=0, at_most=1)
        for name, share in {"s": s, "v": v, "start": start, "end": end}.items()
    )
    ramp = _ramp((start, s, v), (end + (start > end), s, v), n)
    ramp[:, 0] %= 1
    return _codes([ramp], alpha, rev)


@r_call("grDevices::heat.colors")
def heat_colors(n: int, alpha: Data | None = None, rev: bool = False) -> Array:
    """Colours from red through yellow towards white, as R's ``heat.colors``.

    Parameters
    ----------
    n, alpha, rev
        As for `rainbow`.

    Returns
    -------
    ndarray of str

    Examples
    --------
    >>> from nprpy import heat_colors
    >>> heat_colors(3).tolist()
    ['#FF0000', '#FF8000', '#FFFF00']
    """
    n = _count(n)
    pale = n // 4
    margin = 0.5 / max(pale, 1)
    hot = _ramp((0, 1, 1), (1 / 6, 1, 1), n - pale)
    return _codes([hot, _ramp((1 / 6, 1 - margin, 1), (1 / 6, margin, 1), pale)], alpha, rev)


@r_call("grDevices::terrain.colors")
def terrain_colors(n: int, alpha: Data | None = None, rev: bool = False) -> Array:
    """Colours from green through sand to snow, as R's ``terrain.colors``.

    Parameters
    ----------
    n, alpha, rev
        As for `rainbow`.

    Returns
    -------
    ndarray of str

    Examples
    --------
    >>> from nprpy import terrain_colors
    >>> terrain_colors(3).tolist()
    ['#00A600', '#ECB176', '#F2F2F2']
    """
    n = _count(n)
    green, yellow, snow = (1 / 3, 1, 0.65), (1 / 6, 1, 0.9), (0, 0, 0.95)
    ramps = [_ramp(green, yellow, n // 2), _ramp(yellow, snow, n - n // 2 + 1)[1:]]
    return _codes(ramps, alpha, rev)


@r_call("grDevices::topo.colors")
def topo_colors(n: int, alpha: Data | None = None, rev: bool = False) -> Array:
    """Blues, greens and yellows in equal shares, as R's ``topo.colors``.

    Parameters
    ----------
    n, alpha, rev
        As for `rainbow`.

    Returns
    -------
    ndarray of str

    Examples
    --------
    >>> from nprpy import topo_colors
    >>> topo_colors(3).tolist()
    ['#4C00FF', '#00FF4D', '#FFFF00']
    """
    n = _count(n)
    third = n // 3
    sea = _ramp((43 / 60, 1, 1), (31 / 60, 1, 1), n - 2 * third)
    land = _ramp((23 / 60, 1, 1), (11 / 60, 1, 1), third)
    return _codes([sea, land, _ramp((10 / 60, 1, 1), (6 / 60, 0.3, 1), third)], alpha, rev)


@r_call("grDevices::gray.colors")
def gray_colors(
    n: int,
    start: float = 0.3,
    end: float = 0.9,
    gamma: float = 2.2,
    alpha: Data | None = None,
    rev: bool = False,
) -> Array:
    """Greys that are evenly spaced in brightness, as R's ``gray.colors`` and ``grey.colors``.

    Parameters
    ----------
    n, alpha, rev
        As for `rainbow`.
    start, end : float
        The first and last level, from 0, black, to 1, white.
    gamma : float
        The power of the levels that is evenly spaced.

    Returns
    -------
    ndarray of str

    Examples
    --------
    >>> from nprpy import gray_colors
    >>> gray_colors(3, 0, 1, gamma=1).tolist()
    ['#000000', '#808080', '#FFFFFF']
    """
    gamma = checks.number(gamma, "gamma", above=0)
    first = checks.number(start, "start", at_least=0, at_most=1) ** gamma
    last = checks.number(end, "end", at_least=0, at_most=1) ** gamma
    return _codes([_ramp((0, 0, first), (0, 0, last), _count(n)) ** (1 / gamma)], alpha, rev)


grey_colors = gray_colors
