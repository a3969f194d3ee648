"""The text of a model's call, as R prints it."""

from collections.abc import Mapping

import numpy as np

from nprpy._core.numbers import label

_LINE_CUTOFF = 60
_LONGEST_VECTOR = 8


class Code(str):
    """Text that a call shows as it is, without quotes."""


def call_text(function: str, arguments: Mapping[str, object], cutoff: int = _LINE_CUTOFF) -> str:
    """The call with those `arguments` that are not None, by R's names and broken as R breaks it.

    A number, a string or a few of them are written out. Other data appear under their Series' name,
    or else the argument's.
    """
    parts = [f"{k} = {_value_text(v, k)}" for k, v in arguments.items() if v is not None]
    text, lines = f"{function}({', '.join(parts)})", [""]
    if len(text) <= cutoff:
        return text
    for piece in text.replace(", ", ", \0").replace(" + ", " + \0").split("\0"):
        if len(lines[-1]) > cutoff:
            lines.append("")
        lines[-1] += piece
    return "\n    ".join(lines)


def in_data(argument: object, name: str) -> object:
    """For `call_text`: an argument that is either an expression in the data or a value per row."""
    if argument is None:
        return None
    text = argument if isinstance(argument, str) else getattr(argument, "name", None)
    return Code(text if isinstance(text, str) else name)


def _value_text(value: object, name: str) -> str:
    if isinstance(value, str):
        return value if isinstance(value, Code) else f'"{value}"'
    if isinstance(value, int | float | np.generic):
        return label(value)
    is_vector = isinstance(value, list | tuple) or (type(value) is np.ndarray and value.ndim == 1)
    if is_vector and len(cells := list(np.ravel(np.asarray(value, object)))) <= _LONGEST_VECTOR:
        return f"c({', '.join(_value_text(cell, name) for cell in cells)})"
    own = None if hasattr(value, "columns") else getattr(value, "name", None)
    return own if isinstance(own, str) else name
