"""Graphical parameters: their defaults, their checks, and how a plot passes them on."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_column
from nprpy._core.messages import suggestion
from nprpy._core.printing import label
from nprpy._core.types import Data, Floats
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.symbols import line_types, symbol_codes

#: The value of a graphical parameter, as the user gave it.
Par: TypeAlias = Any
#: Graphical parameters after their checks. Colours are RGBA rows, and what recycles is an array.
Style: TypeAlias = dict[str, Any]

_Check: TypeAlias = Callable[[Data, str], Any]


def function_label(function: object, argument: str = "x") -> str:
    """What stands for a function where R would show its expression."""
    return f"{getattr(function, '__name__', 'f').replace('<lambda>', 'f')}({argument})"


def plain_texts(value: Data, name: str) -> list[str | None]:
    """Labels as R's ``as.character`` spells them; None for a missing one."""
    if callable(value):
        value = [value]
    if isinstance(value, list | tuple):
        value = [function_label(cell) if callable(cell) else cell for cell in value]
    else:
        value = np.asarray(to_column(value, name)).ravel(order="F").tolist()
    return [None if cell is None or cell != cell else label(cell) for cell in value]


def _title(value: Data, name: str) -> str:
    return "\n".join(text for text in plain_texts(value, name) if text is not None)


def _sizes(value: Data, name: str) -> Floats:
    sizes = checks.numeric_vector(value, name, allow="nan")
    if (sizes < 0).any():
        raise ValueError(f"{name!r} must not be negative, but holds {np.nanmin(sizes):g}")
    return np.nan_to_num(sizes)


def _size(value: Data, name: str) -> float:
    return checks.number(value, name, above=0, at_most=100)


def _numbers(*lengths: int, at_least: float = -np.inf) -> _Check:
    def check(value: Data, name: str) -> Floats:
        numbers = checks.numeric_vector(value, name, copy=True)
        if len(numbers) not in lengths:
            wanted = " or ".join(map(str, lengths))
            raise ValueError(f"{name!r} must have {wanted} numbers, but has {len(numbers)}")
        checks.number(numbers.min(), name, at_least=at_least)
        return numbers

    return check


def _one_of(*choices: object) -> _Check:
    def check(value: Data, name: str) -> Any:
        if np.ndim(value) or value not in choices:
            listed = ", ".join(map(repr, choices))
            raise ValueError(f"{name!r} must be one of {listed}, not {value!r}")
        return choices[choices.index(value)]

    return check


def _fonts(value: Data, name: str) -> Data:
    return np.array([_one_of(1, 2, 3, 4)(font, name) for font in np.ravel(value).tolist()])


def _line_end(value: Data, name: str) -> str:
    ends = {0: "round", 1: "butt", 2: "projecting"}
    return (ends | {"round": "round", "butt": "butt", "square": "projecting"})[
        _one_of(*ends, "round", "butt", "square")(value, name)
    ]


def _unclipped(value: Data, name: str) -> bool:
    return value != value or checks.flag(value, name)


def _ratio(value: Data, name: str) -> float | None:
    return None if value != value else checks.number(value, name, above=0)


#: What styles points, lines and text: each parameter's default and check.
MARKS: dict[str, tuple[Any, _Check]] = {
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
    **dict.fromkeys(("main", "sub", "xlab", "ylab"), (None, _title)),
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


def check_parameter(name: str, value: Data, spelt: str | None = None) -> Any:
    """The clean value of one parameter; errors call it `spelt`, if the argument's name differs."""
    clean = _ALL[name][1](value, spelt or name)
    if isinstance(clean, np.ndarray) and not len(clean):
        return _ALL[name][1](_ALL[name][0], name)
    return clean


def resolve(
    settings: Mapping[str, Par], pars: Mapping[str, Par], *groups: Mapping[str, Any]
) -> Style:
    """Check `pars`, which must belong to the `groups`, and complete them from the `settings`."""
    for name in pars:
        if not any(name in group for group in groups):
            _reject(name)
    # In par(), 'cex' scales everything and 'bg' is the page's colour: neither is a default.
    given = {name: value for name, value in settings.items() if name not in ("cex", "bg")}
    given |= {name: value for name, value in pars.items() if value is not None}
    return _defaults() | {name: check_parameter(name, value) for name, value in given.items()}


@functools.cache
def _defaults() -> Style:
    return {k: v if v is None else check_parameter(k, v) for k, (v, _) in _ALL.items()}


def _reject(name: str) -> None:
    if name in _NOT_IMPLEMENTED:
        raise NotImplementedError(f"R's graphical parameter {name!r} is not implemented")
    if name in LAYOUT:
        raise TypeError(f"{name!r} has no effect here: set it with par()")
    if name in _ALL:
        raise TypeError(f"{name!r} has no effect here: pass it to the call that starts the plot")
    raise TypeError(f"{name!r} is not a graphical parameter.{suggestion(name, _ALL)}")


def with_defaults(pars: Mapping[str, Par], /, **defaults: Par) -> dict[str, Par]:
    """The user's parameters over a plot's own defaults. None stands for the default."""
    return defaults | {name: value for name, value in pars.items() if value is not None}


def mark_pars(pars: Mapping[str, Par]) -> dict[str, Par]:
    """Those of a plot's parameters that `lines`, `points`, `text` and the like take."""
    return {name: value for name, value in pars.items() if name in MARKS}


def axis_pars(pars: Mapping[str, Par]) -> dict[str, Par]:
    """Those of a plot's parameters that `axis` and `title` take."""
    return {name: value for name, value in pars.items() if name in AXES}
