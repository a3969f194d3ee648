"""R's plotting symbols and line types."""

import functools
import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._core.coerce import reads_as_number, to_column
from nprpy._core.types import Array, Data, Ints

if TYPE_CHECKING:
    from matplotlib.path import Path

#: The radius of symbol 1, as a share of the point size.
SYMBOL_RADIUS = 0.225
#: The code of a missing symbol, which draws nothing.
NO_SYMBOL = -1

_KNOWN_SYMBOLS = "use 0 to 25, or one character or its ASCII code"
_LINE_TYPES = {
    "blank": "blank",
    "solid": "",
    "dashed": "44",
    "dotted": "13",
    "dotdash": "1343",
    "longdash": "73",
    "twodash": "2262",
}


def symbol_codes(value: Data, name: str = "pch") -> Ints:
    """Symbols as numbers: 0 to 25, a character's code point, or `NO_SYMBOL`."""
    if isinstance(value, str) and len(value) > 1:
        raise ValueError(f"{name!r} has the unknown symbol {value!r}: {_KNOWN_SYMBOLS}")
    column = to_column(value, name)
    if isinstance(column, pd.Categorical):
        raise TypeError(f"{name!r} must not be a factor; write as_integer({name})")
    largest = 0x10FFFF if column.dtype == object else 126
    if column.dtype == object:
        # Numbers in a mixed list would have become text, and lost all but their first digit.
        cells = np.array(value, dtype=object) if isinstance(value, list | tuple) else column
        codes, distinct = pd.factorize(cells.ravel())
        points = [(ord(c[0]) if c else np.nan) if isinstance(c, str) else c for c in distinct]
        column = np.array([*points, np.nan])[codes]
    numbers = column.astype(np.float64).ravel()
    unknown = (numbers < 0) | ((numbers >= 26) & (numbers < 32)) | (numbers > largest)
    if unknown.any():
        raise ValueError(
            f"{name!r} has the unknown symbol {numbers[unknown][0]:g}: {_KNOWN_SYMBOLS}"
        )
    return np.where(np.isnan(numbers), NO_SYMBOL, numbers).astype(np.int64)


def line_types(value: Data, name: str = "lty") -> Array:
    """Line types as hex digits of dash and gap lengths: empty for solid, or ``"blank"``."""
    cells = np.asarray(to_column(value, name)).ravel()
    if cells.dtype.kind in "iu":
        cells = cells.astype(np.float64)  # or the number 12 would be spelt as the hex digits "12"
    codes, distinct = pd.factorize(cells)
    return np.array([*(_line_type(str(cell), name) for cell in distinct), "blank"], object)[codes]


def _line_type(text: str, name: str) -> str:
    if text in _LINE_TYPES:
        return _LINE_TYPES[text]
    if re.fullmatch("([1-9a-fA-F]{2}){1,4}", text):
        return text
    if not reads_as_number(text) or not 0 <= float(text) < np.inf:
        known = ", ".join(map(repr, _LINE_TYPES))
        raise ValueError(f"{name!r} has the unknown line type {text!r}: use 0 to 6, or {known}")
    number = int(float(text))
    return list(_LINE_TYPES.values())[number and (number - 1) % 6 + 1]


def dashes(line_type: str) -> Data:
    """A line type as a matplotlib line style, allowing for the round caps on each dash."""
    if line_type in ("", "blank"):
        return "solid"
    lengths = [int(digit, 16) for digit in line_type]
    return 0, tuple(n + 1 if i % 2 else max(n - 1, 0.01) for i, n in enumerate(lengths))


def symbol_paints(codes: Ints) -> tuple[Array, Array, Array]:
    """Which symbols are outlined in `col`, which filled with `col`, and which filled with `bg`."""
    solid = ((codes >= 15) & (codes <= 18)) | (codes > 25)
    return ~solid & (codes >= 0), solid | (codes == 19) | (codes == 20), (codes > 20) & ~solid


@functools.cache
def symbol_path(code: int) -> "Path":
    """The outline of a symbol, in units of `SYMBOL_RADIUS`."""
    from matplotlib.path import Path

    if code > 32 and code != ord("."):
        return _character_path(chr(code))

    def closed(*corners: tuple[float, float], scale: float = 1.0) -> Path:
        return Path(scale * np.array([*corners, corners[0]]), closed=True)

    def strokes(*ends: tuple[float, float], scale: float = 1.0) -> Path:
        return Path(scale * np.array(ends), [Path.MOVETO, Path.LINETO] * 2)

    square, diamond = ((-1, -1), (1, -1), (1, 1), (-1, 1)), ((-1, 0), (0, 1), (1, 0), (0, -1))
    plus, root2 = ((-1, 0), (1, 0), (0, -1), (0, 1)), np.sqrt(2)
    # The triangle, and symbols 22 and 23, have the area of the circle.
    tip, half = 1.5551, 1.3468
    circle, box, cross = Path.unit_circle(), closed(*square), strokes(*square[::2], *square[1::2])
    up = closed((0, tip), (half, -tip / 2), (-half, -tip / 2))
    down = closed((0, -tip), (half, tip / 2), (-half, tip / 2))
    star = [
        closed((0, s * tip), (half, -0.75 * s * tip), (-half, -0.75 * s * tip)) for s in (1, -1)
    ]
    wide_plus, wide_diamond = strokes(*plus, scale=root2), closed(*diamond, scale=root2)
    parts = {
        0: [box],
        1: [circle],
        2: [up],
        3: [wide_plus],
        4: [cross],
        5: [wide_diamond],
        6: [down],
        7: [box, cross],
        8: [cross, wide_plus],
        9: [wide_diamond, wide_plus],
        10: [circle, strokes(*plus)],
        11: star,
        12: [box, strokes(*plus)],
        13: [circle, cross],
        14: [box, closed((0, 1), (1, -1), (-1, -1))],
        15: [box],
        16: [circle],
        17: [up],
        18: [closed(*diamond)],
        19: [circle],
        20: [Path.circle(radius=2 / 3)],
        21: [circle],
        22: [closed(*square, scale=np.sqrt(np.pi) / 2)],
        23: [closed(*diamond, scale=np.sqrt(np.pi / 2))],
        24: [up],
        25: [down],
        ord("."): [closed(*square, scale=0.18)],
    }
    return Path.make_compound_path(*parts.get(code, [Path([(0, 0)])]))


def _character_path(character: str) -> "Path":
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath

    if character.isspace():
        return Path([(0, 0)])
    glyph = TextPath((0, 0), character, size=0.9 / SYMBOL_RADIUS)
    centre = glyph.get_extents().get_points().mean(axis=0)
    return Path(np.asarray(glyph.vertices) - centre, glyph.codes)
