"""Subscripts in a formula are Python's. One that is plainly R's is refused, not misread."""

from typing import Any

import numpy as np
import pandas as pd

from nprpy._formula.spelling import deparse
from nprpy._rsyntax.tree import Node, walk

_RULE = "subscripts in a formula are Python's, which count from 0"


def as_subscript(key: Any) -> Any:
    """Arithmetic is in doubles, and NumPy's subscripts are not."""
    if isinstance(key, pd.arrays.BooleanArray):
        return key.to_numpy(dtype=bool, na_value=False)
    if isinstance(key, float) or (isinstance(key, np.ndarray) and key.dtype.kind == "f"):
        return np.asarray(key).astype(np.intp)[()]
    return key


def is_negated(key: Node) -> bool:
    return key.kind == "unary" and key.value == "-"


def keeps_rows(index: Node) -> bool:
    """Whether a subscript picks a column by name, or the leading rows."""
    key = index.parts[1]
    if key.kind != "slice":
        return key.kind == "string"
    start, stop, step = key.parts
    return (
        start.value in (None, 0)
        and not start.parts
        and step.kind == "empty"
        and not is_negated(stop)
    )


def r_subscript(index: Node) -> str | None:
    """Why a subscript can only be R's, with the Python for it; None if it may be Python's."""
    owner, *keys = index.parts
    after_dollar = owner.kind == "member" and owner.value == "$"
    if any(key.kind == "empty" or (after_dollar and _is_r_range(key)) for key in keys):
        python = f"{deparse(owner)}[{', '.join(map(_in_python, keys))}]"
        return f"{_RULE}: for R's {deparse(index)}, write {python}"
    if any(map(holds_sequence, keys)):
        return f"{_RULE}: for R's x[1:20] write x[:20], and for x[-(1:20)] write x[20:]"
    return None


def holds_sequence(node: Node) -> bool:
    """Whether R's ``a:b`` gives the positions, rather than serve in a test such as ``%in%``."""
    if node.kind == "call" and node.parts[0].value != "c":
        return False
    signs = {part.value for part in walk(node) if part.kind == "binary"}
    return ":" in signs and signs <= {":", "+", "-", "*", "/"}


def r_exclusion(index: Node) -> str:
    """The message for a negative subscript that was meant to leave rows out."""
    owner, key = deparse(index.parts[0]), index.parts[1].parts[0]
    python = f"{owner}[1:]" if key.value == 1 else f"np.delete({owner}, {_in_python(key)})"
    return f"{_RULE} and leave nothing out: for R's {deparse(index)}, write {python}"


def _is_r_range(key: Node) -> bool:
    if key.kind != "slice":
        return False
    start, stop, step = key.parts
    is_open = stop.kind == "empty" or is_negated(stop) or step.kind != "empty"
    return start.kind == "number" and 1 <= abs(start.value) < np.inf and not is_open


def _in_python(key: Node) -> str:
    if key.kind == "number":
        return f"{key.value - 1:.0f}"
    if _is_r_range(key):
        return f"{int(key.parts[0].value.real) - 1 or ''}:{deparse(key.parts[1])}"
    return deparse(key) or ":"
