"""R's colours: names, palette numbers, factors and hex codes."""

import functools
import re
from importlib import resources
from typing import overload

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import to_column
from nprpy._core.messages import suggestion
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats

_PALETTES = {
    "R4": ("black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "gray62"),
    "R3": ("black", "red", "green3", "blue", "cyan", "magenta", "yellow", "gray"),
}
_TRANSPARENT = (1.0, 1.0, 1.0, 0.0)
_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")

_palette = list(_PALETTES["R4"])


@functools.cache
def _named_colours() -> dict[str, str]:
    table = resources.files(__package__).joinpath("colour_names.txt").read_text(encoding="ascii")
    return dict(entry.split("=") for entry in table.split())


def to_rgba(value: Data, name: str = "col") -> Floats:
    """One row of red, green, blue and opacity per colour. A missing colour is transparent."""
    if isinstance(value, str):
        return np.array([_parse(value, name)])
    column = to_column(value, name)
    if isinstance(column, pd.Categorical):
        return _from_numbers(column.codes + 1.0, name)
    if column.dtype != object:
        return _from_numbers(column.astype(np.float64).ravel(), name)
    codes, distinct = pd.factorize(column.ravel())
    return np.array([*(_parse(text, name) for text in distinct), _TRANSPARENT])[codes]


def _from_numbers(numbers: Floats, name: str) -> Floats:
    invalid = (numbers < 0) | ((numbers > 0) & (numbers < 1)) | np.isinf(numbers)
    if invalid.any():
        raise ValueError(
            f"{name!r} has the unknown colour {numbers[invalid][0]:g}: numbers count the palette "
            "from 1, and rgb() or gray() make a colour of intensities"
        )
    table = np.array([*(_parse(text, name) for text in _palette), _TRANSPARENT])
    return table[np.where(numbers >= 1, (numbers - 1) % len(_palette), -1).astype(np.intp)]


def _parse(text: str, name: str) -> tuple[float, ...]:
    key = text.lower().replace(" ", "")
    if key in ("transparent", "na"):
        return _TRANSPARENT
    if re.fullmatch(r"\d+(\.\d*)?", key):
        return tuple(_from_numbers(np.array([float(key)]), name)[0])
    code = key if _HEX.fullmatch(key) else _named_colours().get(key)
    if code is None:
        from matplotlib import colors

        if colors.is_color_like(text):  # "C1", "tab:blue" and the names that R lacks
            return colors.to_rgba(text)
        hint = suggestion(text, _named_colours())
        raise ValueError(f"{name!r} has the unknown colour {text!r}.{hint}")
    digits = code[1:] if len(code) > 5 else "".join(2 * digit for digit in code[1:])
    return tuple(byte / 255 for byte in bytes.fromhex(digits.ljust(8, "f")))


def hex_codes(channels: dict[str, Data | None], top: float = 1.0) -> Array:
    """``#RRGGBB[AA]`` from recycled intensities between 0 and `top`. None skips a channel."""
    columns = []
    for name, value in channels.items():
        if value is not None:
            column = checks.numeric_vector(value, name)
            if (outside := column[(column < 0) | (column > top)]).size:
                raise ValueError(f"{name!r} must be from 0 to {top:g}, but holds {outside[0]:g}")
            columns.append(np.floor(column if top == 255 else column / top * 255 + 0.5))
    count = max(map(len, columns)) if all(map(len, columns)) else 0
    rows = np.column_stack([np.resize(column, count) for column in columns]).astype(np.uint8)
    digits, width = rows.tobytes().hex().upper(), 2 * len(columns)
    return np.array(["#" + digits[i : i + width] for i in range(0, len(digits), width)], object)


def _one_or_many(codes: Array) -> str | Array:
    return codes[0] if len(codes) == 1 else codes


@overload
def rgb(
    red: float, green: float, blue: float, alpha: float | None = ..., *, maxColorValue: float = ...
) -> str: ...
@overload
def rgb(
    red: Data,
    green: Data | None = ...,
    blue: Data | None = ...,
    alpha: Data | None = ...,
    *,
    maxColorValue: float = ...,
) -> Array: ...
@r_call("grDevices::rgb", lacks={"names": None})
def rgb(
    red: Data,
    green: Data | None = None,
    blue: Data | None = None,
    alpha: Data | None = None,
    *,
    maxColorValue: float = 1,
) -> str | Array:
    """Colours from their intensities, as R's ``rgb``.

    Parameters
    ----------
    red, green, blue : array_like
        Intensities, recycled. `red` alone may be a matrix with the three as its columns.
    alpha : array_like, optional
        Opacity.
    maxColorValue : float
        The full intensity.

    Returns
    -------
    str or ndarray of str
        One hex code, or an array of several.

    Examples
    --------
    >>> from nprpy import rgb
    >>> rgb(0.7, 0.7, 0.7), rgb(255, 0, 0, 128, maxColorValue=255)
    ('#B3B3B3', '#FF000080')
    """
    if green is None or blue is None:
        matrix = checks.numeric_matrix(red, "red")
        if green is not blue or matrix.shape[1] < 3:
            raise TypeError("rgb() needs 'red', 'green' and 'blue', or a matrix of three columns")
        red, green, blue = matrix.T[:3]
    top = checks.number(maxColorValue, "maxColorValue", above=0)
    return _one_or_many(hex_codes({"red": red, "green": green, "blue": blue, "alpha": alpha}, top))


@overload
def gray(level: float, alpha: float | None = ...) -> str: ...
@overload
def gray(level: Data, alpha: Data | None = ...) -> Array: ...
@r_call("grDevices::gray")
def gray(level: Data, alpha: Data | None = None) -> str | Array:
    """Shades of grey, as R's ``gray`` and ``grey``.

    Parameters
    ----------
    level : array_like
        From 0, black, to 1, white.
    alpha : array_like, optional
        Opacity.

    Returns
    -------
    str or ndarray of str
        One hex code, or an array of several.

    Examples
    --------
    >>> from nprpy import gray
    >>> gray([0, 0.5]).tolist()
    ['#000000', '#808080']
    """
    return _one_or_many(hex_codes({"level": level, "green": level, "blue": level, "alpha": alpha}))


grey = gray


@overload
def adjustcolor(col: str | float, alpha_f: float = ...) -> str: ...  # type: ignore[overload-overlap]
@overload
def adjustcolor(col: Data, alpha_f: float = ...) -> Array: ...
@r_call(
    "grDevices::adjustcolor",
    lacks={"red_f": 1, "green_f": 1, "blue_f": 1, "offset": (0, 0, 0, 0), "transform": ...},
)
def adjustcolor(col: Data, alpha_f: float = 1) -> str | Array:
    """Colours with their opacity scaled, as R's ``adjustcolor``.

    Parameters
    ----------
    col : colours
    alpha_f : float
        The factor on each opacity.

    Returns
    -------
    str or ndarray of str

    Examples
    --------
    >>> from nprpy import adjustcolor
    >>> adjustcolor("red", 0.5)
    '#FF000080'
    """
    red, green, blue, alpha = to_rgba(col).T
    opacity: Floats = np.clip(alpha * checks.number(alpha_f, "alpha_f"), 0, 1)
    return _one_or_many(hex_codes({"red": red, "green": green, "blue": blue, "alpha": opacity}))


@r_call("grDevices::col2rgb")
def col2rgb(col: Data, alpha: bool = False) -> NamedArray:
    """The intensities of colours from 0 to 255, as R's ``col2rgb``.

    Parameters
    ----------
    col : colours
    alpha : bool
        Whether to add a row of opacities.

    Returns
    -------
    NamedArray
        One column per colour.

    Examples
    --------
    >>> from nprpy import col2rgb
    >>> int(col2rgb("red3")["red", 0])
    205
    """
    rows = ("red", "green", "blue", "alpha")[: 3 + checks.flag(alpha, "alpha")]
    return NamedArray(np.rint(255 * to_rgba(col).T[: len(rows)]).astype(np.int64), rows)


@r_call("grDevices::palette")
def palette(value: Data | None = None) -> Array:
    """Get or set the colours that numbers and factors stand for, as R's ``palette``.

    Parameters
    ----------
    value : colours or str, optional
        Two or more colours, or ``"default"``, ``"R4"`` or ``"R3"`` (the palette of older books).

    Returns
    -------
    ndarray of str
        The palette before the call.

    Examples
    --------
    >>> from nprpy import palette
    >>> palette()[1]
    '#DF536B'
    """
    before = np.array(_palette, dtype=object)
    if isinstance(value, str):
        chosen = checks.option(value, "value", ("default", *_PALETTES), any_case=True)
        _palette[:] = _PALETTES.get(chosen, _PALETTES["R4"])
    elif value is not None:
        colours = to_rgba(value, "value")
        if len(colours) < 2:
            raise ValueError("'value' must be the name of a palette, or two or more colours")
        _palette[:] = [
            given if str(given) in _named_colours() else code[:7] if code[7:] == "FF" else code
            for given, code in zip(np.asarray(value).ravel().tolist(), rgb(*colours.T), strict=True)
        ]
    return before
