"""Numbers as R writes them."""

import math
from typing import Any

import numpy as np

from nprpy._core.types import Data

_FLOATS, _BOOLEANS = (float, np.floating), (bool, np.bool_)
_NOT_FINITE = {math.inf: "Inf", -math.inf: "-Inf"}


def format_numbers(values: Data, digits: int = 7, *, nsmall: int = 0, na: str = "NA") -> list[str]:
    """The numbers in one common format, unpadded: R's ``format(x, digits, nsmall, trim=TRUE)``."""
    array = np.asarray(values).ravel()
    if array.dtype.kind in "iu":
        return [str(value) for value in array.tolist()]
    numbers = array.astype(np.float64).tolist()
    spec = _common_format([value for value in numbers if math.isfinite(value)], digits, nsmall)
    return [
        format(value + 0.0, spec) if math.isfinite(value) else _NOT_FINITE.get(value, na)
        for value in numbers
    ]


def format_number(value: float, digits: int = 7) -> str:
    """One number as R's ``format`` and ``cat`` write it."""
    # C's %g agrees, unless it has an exponent or so many zeros that R would prefer one.
    if isinstance(value, float) and 1e-3 <= abs(value) < 1e15:
        text = f"{value:.{digits}g}"
        if "e" not in text and not text.endswith("0000"):
            return text
    return format_numbers([value], digits)[0]


def format_cells(values: Data, digits: int = 7) -> list[str]:
    """Numbers in one common format; booleans and text as R prints them without quotes."""
    array = np.asarray(values).ravel()
    if array.dtype.kind in "fiu":
        return format_numbers(array, digits)
    return ["<NA>" if cell is None or cell != cell else label(cell) for cell in array.tolist()]


def label(value: Any) -> str:
    """A level or other value as R's ``as.character`` spells it."""
    if isinstance(value, _FLOATS):
        return format_number(float(value), 15)
    if isinstance(value, _BOOLEANS):
        return "TRUE" if value else "FALSE"
    return "NA" if value is None else str(value)


def zapsmall(values: list[float], digits: int) -> list[float]:
    """R's ``zapsmall``: what is negligible beside the largest value shows as zero."""
    largest = max(map(abs, filter(math.isfinite, values)), default=0)
    decimals = round(max(digits - math.log10(largest), 0)) if largest else digits
    return [round(value, decimals) for value in values]


def signif(value: float, digits: int = 6) -> float:
    """One number rounded to significant digits."""
    return float(f"{value:.{max(digits, 1) - 1}e}")


def _common_format(finite: list[float], digits: int, nsmall: int) -> str:
    """Fixed notation that shows every number to `digits`, unless scientific is narrower."""
    decimals, whole_width, most_digits, exponent_width = 0, 1, 1, 2
    spec, shapes, sign = f"#.{digits - 1}e", set(), False
    ends = [min(finite), max(finite)] if len(finite) > 2 else []
    for place, value in enumerate(ends + sorted(finite, key=abs)):  # many numbers have few shapes
        mantissa, _, power = format(abs(value), spec).partition("e")
        shapes.add((needed := len(mantissa.rstrip("0")) - 1, power, value < 0))
        if needed == digits and ends and place > 1 and value:
            break  # no larger number needs more decimals, and none is wider than the ends
    for needed, power, negative in shapes:
        exponent = int(power)
        sign |= negative
        decimals = max(decimals, needed - exponent - 1)
        whole_width = max(whole_width, max(exponent + 1, 1) + negative)
        most_digits = max(most_digits, needed)
        exponent_width = max(exponent_width, len(power) - 1)
    fixed_width = whole_width + (decimals + 1 if decimals else 0)
    scientific_width = sign + most_digits + (most_digits > 1) + 2 + exponent_width
    if fixed_width <= scientific_width:
        return f".{max(decimals, nsmall)}f"
    return f".{most_digits - 1}e"
