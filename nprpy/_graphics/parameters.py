"""Graphical parameters, symbols and line types: their defaults and checks."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import reads_as_number, to_column
from nprpy._core.messages import suggestion
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.labels import Tex, plain_texts, title_text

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
_MATPLOTLIB_LINES = {"-": "solid", "--": "dashed", ":": "dotted", "-.": "dotdash"}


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
    if text in _MATPLOTLIB_LINES:
        hint = _MATPLOTLIB_LINES[text]
        raise ValueError(f"{name!r} has the unknown line type {text!r}. Did you mean {hint!r}?")
    if not reads_as_number(text) or not 0 <= float(text) < np.inf:
        known = ", ".join(map(repr, _LINE_TYPES))
        raise ValueError(f"{name!r} has the unknown line type {text!r}: use 0 to 6, or {known}")
    number = int(float(text))
    return list(_LINE_TYPES.values())[number and (number - 1) % 6 + 1]


def dashes(line_type: str) -> Any:
    """A line type as a matplotlib line style, allowing for the round caps on each dash."""
    if line_type in ("", "blank"):
        return "solid"
    lengths = [int(digit, 16) for digit in line_type]
    pattern: list[float] = []
    for dash, gap in zip(lengths[::2], lengths[1::2], strict=True):
        drawn = max(dash - 1, 0.6)  # a dot of caps alone is too faint in pixels
        pattern += [drawn, dash + gap - drawn]
    return 0, tuple(pattern)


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


#: The value of a graphical parameter. A label may be a function, and None stands for the default.
ParValue: TypeAlias = Data | Callable[..., object] | None
#: A keyword that a plot passes on: a `ParValue`, or any argument of the function that it calls.
Par: TypeAlias = Any
#: Graphical parameters after their checks. Colours are RGBA rows, and what recycles is an array.
Style: TypeAlias = dict[str, Any]

_Check: TypeAlias = Callable[[Any, str], Any]


def _sizes(value: object, name: str) -> Floats:
    sizes = checks.numeric_vector(value, name, allow="nan")
    if (sizes < 0).any():
        raise ValueError(f"{name!r} must not be negative, but holds {np.nanmin(sizes):g}")
    return np.nan_to_num(sizes)


def _size(value: object, name: str) -> float:
    return checks.number(value, name, above=0, at_most=100)


def _numbers(*lengths: int, at_least: float = -np.inf) -> _Check:
    def check(value: Any, name: str) -> Floats:
        numbers = checks.numeric_vector(value, name, copy=True)
        if len(numbers) not in lengths:
            wanted = " or ".join(map(str, lengths))
            raise ValueError(f"{name!r} must have {wanted} numbers, but has {len(numbers)}")
        checks.number(numbers.min(), name, at_least=at_least)
        return numbers

    return check


def _one_of(*choices: object) -> _Check:
    def check(value: Any, name: str) -> Any:
        if np.ndim(value) or value not in choices:
            listed = ", ".join(map(repr, choices))
            raise ValueError(f"{name!r} must be one of {listed}, not {value!r}")
        return choices[choices.index(value)]

    return check


def _fonts(value: Any, name: str) -> Ints:
    return np.array([_one_of(1, 2, 3, 4)(font, name) for font in np.ravel(value).tolist()])


def _line_end(value: Any, name: str) -> str:
    ends = {0: "round", 1: "butt", 2: "projecting"}
    return (ends | {"round": "round", "butt": "butt", "square": "projecting"})[
        _one_of(*ends, "round", "butt", "square")(value, name)
    ]


def _unclipped(value: Any, name: str) -> bool:
    return bool(value != value) or checks.flag(value, name)


def _ratio(value: Any, name: str) -> float | None:
    return None if value != value else checks.number(value, name, above=0)


def _opacity(value: Any, name: str) -> float:
    return checks.number(value, name, at_least=0, at_most=1)


#: What styles points, lines and text in R: each parameter's default and check.
LOOKS: dict[str, tuple[Any, _Check]] = {
    "col": ("black", to_rgba),
    "bg": ("transparent", to_rgba),
    "pch": (1, symbol_codes),
    "cex": (1, _sizes),
    "lty": ("solid", line_types),
    "lwd": (1, _sizes),
    "lend": ("round", _line_end),
    "font": (1, _fonts),
    "family": ("", _one_of("", "sans", "serif", "mono")),
    "srt": (0, checks.number),
    "adj": (0.5, _numbers(1, 2)),
    "xpd": (False, _unclipped),
}

#: What every call that draws data takes: R's parameters, and three of matplotlib's.
MARKS: dict[str, tuple[Any, _Check]] = LOOKS | {
    "label": (None, plain_texts),
    "alpha": (None, _opacity),
    "zorder": (2, checks.number),
}

#: What styles axes, frames and titles.
AXES: dict[str, tuple[Any, _Check]] = {
    **{f"cex_{part}": (1, _size) for part in ("axis", "lab", "sub")},
    **{f"col_{part}": ("black", to_rgba) for part in ("axis", "lab", "main", "sub")},
    **{f"font_{part}": (1, _fonts) for part in ("axis", "lab", "sub")},
    "cex_main": (1.2, _size),
    "font_main": (2, _fonts),
    "fg": ("black", to_rgba),
    "ann": (True, checks.flag),
    "bty": ("o", _one_of(*"ol7cu]nOLCU")),
    "las": (0, _one_of(0, 1, 2, 3)),
    "lab": ((5, 5, 7), _numbers(3, at_least=1)),
    "mgp": ((3, 1, 0), _numbers(3)),
    "tcl": (-0.5, checks.number),
    **{f"{axis}axs": ("r", _one_of("r", "i")) for axis in "xy"},
    **{f"{axis}axt": ("s", _one_of("s", "n")) for axis in "xy"},
}

#: What only a call that starts a panel takes.
WINDOW: dict[str, tuple[Any, _Check]] = {
    **dict.fromkeys(("main", "sub", "xlab", "ylab"), (None, title_text)),
    **dict.fromkeys(("xlim", "ylim"), (None, _numbers(2))),
    "log": ("", _one_of("", "x", "y", "xy", "yx")),
    "asp": (None, _ratio),
    "axes": (True, checks.flag),
    "frame_plot": (None, checks.flag),
}

#: What only `par` takes.
LAYOUT: dict[str, tuple[Any, _Check]] = {
    **dict.fromkeys(("mfrow", "mfcol"), ((1, 1), _numbers(2, at_least=1))),
    "mar": ((5.1, 4.1, 4.1, 2.1), _numbers(4, at_least=0)),
    "oma": ((0, 0, 0, 0), _numbers(4, at_least=0)),
    "pty": ("m", _one_of("m", "s")),
    "new": (False, checks.flag),
}

_ALL = MARKS | AXES | WINDOW | LAYOUT
_NOT_IMPLEMENTED = frozenset(
    [
        "ask",
        "crt",
        "err",
        "fig",
        "fin",
        "lheight",
        "ljoin",
        "lmitre",
        "mai",
        "mex",
        "mfg",
        "mkh",
        "omd",
        "omi",
        "pin",
        "plt",
        "ps",
        "smo",
        "tck",
        "usr",
        "xaxp",
        "yaxp",
        "xlog",
        "ylog",
        "ylbias",
        "panel_first",
        "panel_last",
        "xgap_axis",
        "ygap_axis",
    ]
)


def check_parameter(name: str, value: Any, spelt: str | None = None) -> Any:
    """The clean value of one parameter; errors call it `spelt`, if the argument's name differs."""
    clean = _ALL[name][1](bool(value) if isinstance(value, _OwnFlag) else value, spelt or name)
    if isinstance(clean, np.ndarray) and not len(clean):
        return _ALL[name][1](_ALL[name][0], name)
    return clean


def resolve(
    settings: Mapping[str, Par], pars: Mapping[str, Par], *groups: Mapping[str, Any]
) -> Style:
    """Check `pars`, which must belong to the `groups`, and complete them from the `settings`.

    The style's entry "asked" names those that the user chose, and not a plot for itself.
    """
    for name in pars:
        if not any(name in group for group in groups):
            _reject(name)
    # In par(), 'cex' scales everything and 'bg' is the page's colour: neither is a default.
    given = {name: value for name, value in settings.items() if name not in ("cex", "bg")}
    given |= {name: value for name, value in pars.items() if value is not None}
    style = _defaults() | {name: check_parameter(name, value) for name, value in given.items()}
    return style | {"asked": {name for name, value in given.items() if not isinstance(value, _Own)}}


def is_default_ink(colours: Floats) -> bool:
    """Whether a style's colours are black only because nobody chose any."""
    return any(colours is _defaults()[name] for name in ("col", "fg", "col_axis", "col_sub"))


@functools.cache
def _defaults() -> Style:
    return {k: v if v is None else check_parameter(k, v) for k, (v, _) in _ALL.items()}


def _reject(name: str) -> None:
    if name in _NOT_IMPLEMENTED:
        raise NotImplementedError(f"R's graphical parameter {name!r} is not implemented")
    if name in LAYOUT:
        raise TypeError(f"{name!r} has no effect here: set it with par()")
    if name in MARKS:
        raise TypeError(f"{name!r} has no effect here: pass it to a call that draws data")
    if name in _ALL:
        raise TypeError(f"{name!r} has no effect here: pass it to the call that starts the plot")
    raise TypeError(f"{name!r} is not a graphical parameter.{suggestion(name, _ALL)}")


class _Own:
    """Marks a plot's own default, which gives way to what the user has set on their axes."""


class _OwnText(_Own, str): ...


class _OwnFlag(_Own, int): ...


class _OwnLimits(_Own, tuple[Any, ...]): ...


def default_title(text: str) -> str:
    """A default title for a signature. It gives way, as those of `with_defaults` do."""
    return _OwnText(text)


def _as_own(name: str, value: Par) -> Par:
    if name in ("xlim", "ylim") and np.ndim(value) == 1:
        return _OwnLimits(value)
    if name == "frame_plot" and isinstance(value, bool):
        return _OwnFlag(value)
    is_text = name in WINDOW and isinstance(value, str) and not isinstance(value, Tex)
    return _OwnText(value) if is_text else value


def with_defaults(pars: Mapping[str, Par], /, **defaults: Par) -> dict[str, Par]:
    """The user's parameters over a plot's own defaults. None stands for the default."""
    own = {name: _as_own(name, value) for name, value in defaults.items()}
    return own | {name: value for name, value in pars.items() if value is not None}


def mark_pars(pars: Mapping[str, Par]) -> dict[str, Par]:
    """Those of a plot's parameters that `lines`, `points`, `text` and the like take."""
    return {name: value for name, value in pars.items() if name in MARKS}


def axis_pars(pars: Mapping[str, Par]) -> dict[str, Par]:
    """Those of a plot's parameters that `axis` and `title` take."""
    return {name: value for name, value in pars.items() if name in AXES}
