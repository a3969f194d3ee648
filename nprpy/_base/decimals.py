"""Many doubles read from decimal text, and written as it, correctly rounded.

The kernels take the plain cases, and leave the rest, and any doubt about rounding, to Python.
"""

import functools
import math
from fractions import Fraction

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.printing import label
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Floats

#: The decimal mark that a number has, if any.
POINT, COMMA = 1, 2
#: Fewer values than this do not repay loading a kernel.
FEW = 500

_WIDEST_EXPONENT = 250
_BLANK, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _E, _UNKNOWN = b" +,-.0e?"
_MOST_DIGITS, _WRITTEN_DIGITS, _WIDEST_TEXT = 18, 15, 24
_SPLITTER = 2.0**27 + 1
_AT_ONCE = 2**12


@functools.cache
def powers_of_ten() -> Floats:
    """Each power of ten as two doubles, whose sum is far more exact than one."""
    exact = [Fraction(10) ** k for k in range(-_WIDEST_EXPONENT, _WIDEST_EXPONENT + 1)]
    return np.array([(float(p), float(p - Fraction(float(p)))) for p in exact]).ravel()


def plain_decimals(text: Array) -> Floats:
    """The numbers in a vector of text, with NaN where a cell is not a plain decimal.

    Raises `TypeError` if one is neither text nor None.
    """
    out, powers = np.empty(len(text)), powers_of_ten()

    def read(start: int, stop: int) -> None:
        for first in range(start, stop, _AT_ONCE):
            cells = text[first : min(first + _AT_ONCE, stop)].tolist()
            cells.append("")
            try:
                joined = "\0".join(cells)
            except TypeError:
                joined = "\0".join(["" if cell is None else cell for cell in cells])
            raw = np.frombuffer(joined.encode(errors="replace"), np.uint8)
            if _read_cells(raw, powers, part := out[first : first + len(cells) - 1]) < len(raw):
                part.fill(math.nan)  # a cell holds a null byte of its own

    map_blocks(read, len(text), cost_each=30)
    return out


def each_label(values: Array) -> list[str]:
    """The `label` of each value of a vector."""
    if len(values) < FEW or values.dtype != np.float64:
        return list(map(repr if values.dtype.kind in "iu" else label, values.tolist()))
    labels: list[str] = []
    text = np.empty(_AT_ONCE * _WIDEST_TEXT, np.uint8)
    for first in range(0, len(values), _AT_ONCE):
        part = values[first : first + _AT_ONCE].copy()
        cells = str(text.data[: _write_cells(part, powers_of_ten(), text)], "ascii").split()
        for i in np.flatnonzero(np.isnan(part)).tolist():
            cells[i] = label(values[first + i])
        labels += cells
    return labels


@kernel(inner=True)
def _halves(value: float) -> tuple[float, float]:
    scaled = _SPLITTER * value
    high = scaled - (scaled - value)
    return high, value - high


@kernel(inner=True)
def _scaled(value: float, exponent: int, powers: Floats) -> tuple[float, float]:
    """value·10**exponent as a rounded product and its error, by Dekker's (1971) method."""
    place = 2 * (exponent + _WIDEST_EXPONENT)
    product = value * powers[place]
    a, b = _halves(value)
    c, d = _halves(powers[place])
    return product, ((a * c - product) + a * d + b * c) + b * d + value * powers[place + 1]


@kernel(inner=True, forceinline=True)
def read_decimal(text: Array, i: int, end: int, powers: Floats) -> tuple[float, int, bool]:
    """``text[i:end]`` as a number, or NaN; its decimal mark; and whether it has an exponent."""
    negative = i < end and text[i] == _MINUS
    i += negative or (i < end and text[i] == _PLUS)
    start, digits, exponent, mark, doubt = i, 0, 0, 0, 1e-29
    while i < end:
        byte = text[np.uint64(i)]
        digit = byte - _ZERO
        if 0 <= digit <= 9:
            if digits < 10 ** (_MOST_DIGITS - 1):
                digits = 10 * digits + digit
                exponent -= mark != 0
            else:
                exponent += mark == 0
                doubt = 2e-17
        elif mark == 0 and (byte == _POINT or byte == _COMMA):  # noqa: SIM109
            mark = POINT if byte == _POINT else COMMA
        else:
            break
        i += 1
    has_digits = i - start > (mark != 0)
    has_exponent = i + 1 < end and text[i] | _BLANK == _E
    if has_exponent:
        sign = -1 if text[i + 1] == _MINUS else 1
        i += 1 + (i + 2 < end and (sign < 0 or text[i + 1] == _PLUS))
        written = 0
        while i < end and _ZERO <= text[i] <= _ZERO + 9 and written < 10**6:
            written = 10 * written + (text[i] - _ZERO)
            i += 1
        exponent += sign * written
    if not (has_digits and i == end and abs(exponent) <= _WIDEST_EXPONENT):
        return math.nan, mark, has_exponent
    if digits < 2**53 and -22 <= exponent <= 0:  # both are exact, so only the quotient rounds
        value = digits / powers[2 * (_WIDEST_EXPONENT - exponent)]
        return -value if negative else value, mark, has_exponent
    product, error = _scaled(float(digits), exponent, powers)
    error += (digits - int(float(digits))) * powers[2 * (exponent + _WIDEST_EXPONENT)]
    low, high = product + (error - doubt * product), product + (error + doubt * product)
    return math.nan if low != high else -low if negative else low, mark, has_exponent


@kernel
def _read_cells(text: Array, powers: Floats, out: Floats) -> int:
    """Each cell ends in a null byte. Returns how many bytes were read."""
    start = 0
    for k in range(len(out)):
        end = start
        while text[np.uint64(end)]:
            end += 1
        value, mark, _ = read_decimal(text, start, end, powers)
        out[k], start = math.nan if mark == COMMA else value, end + 1
    return start


@kernel(inner=True)
def _decimal_exponent(size: float, powers: Floats) -> int:
    """floor(log10(size)), for a size within the range of `powers`."""
    exponent = math.floor(((np.float64(size).view(np.int64) >> 52) - 1023) * math.log10(2))
    return int(exponent + (size >= powers[2 * (exponent + 1 + _WIDEST_EXPONENT)]))


@kernel(inner=True)
def _write_digits(text: Array, at: int, digits: int, count: int, decimals: int) -> int:
    """Write `count` digits, of which the last `decimals` follow a point. Returns their end."""
    end, rest, ten = at + count + (decimals > 0), np.uint64(digits), np.uint64(10)
    text[at + count - decimals] = _POINT
    for k in range(count):
        text[np.uint64(end - 1 - k - (0 < decimals <= k))] = _ZERO + np.uint8(rest % ten)
        rest //= ten
    return end


@kernel
def _write_cells(values: Floats, powers: Floats, text: Array) -> int:
    """Write the values between blanks, and return the length. Those left to Python become NaN."""
    at = 0
    for k in range(len(values)):
        size, digits, exponent = abs(values[k]), 0, 0
        if 1e-99 <= size < 1e15:
            exponent = _decimal_exponent(size, powers)
            product, error = _scaled(size, _WRITTEN_DIGITS - 1 - exponent, powers)
            excess = product - int(product) + error
            digits = int(product) + (excess > 0.5) if abs(excess - 0.5) > 1e-9 else 0
        if not 10 ** (_WRITTEN_DIGITS - 1) <= digits < 10**_WRITTEN_DIGITS:
            values[k], text[at], text[at + 1], at = math.nan, _UNKNOWN, _BLANK, at + 2
            continue
        text[at] = _MINUS
        at += values[k] < 0
        count = _WRITTEN_DIGITS
        while digits % 10 == 0:
            digits, count = digits // 10, count - 1
        decimals = max(count - 1 - exponent, 0)
        fixed = max(exponent + 1, 1) + decimals
        if fixed + (decimals > 0) <= count + (count > 1) + 4:
            at = _write_digits(
                text, at, digits * 10 ** max(exponent + 1 - count, 0), fixed, decimals
            )
        else:
            at = _write_digits(text, at, digits, count, count - 1)
            text[at], text[at + 1] = _E, _MINUS if exponent < 0 else _PLUS
            at = _write_digits(text, at + 2, abs(exponent), 2, 0)
        text[at], at = _BLANK, at + 1
    return at


@kernel
def round_significant(values: Floats, digits: int, powers: Floats, out: Floats) -> int:
    """Round by exact powers of ten. Where none serves, leave NaN; returns how often."""
    left = 0
    for i in range(len(values)):
        value, size, places = values[i], abs(values[i]), _WIDEST_EXPONENT
        if 1e-30 < size < 1e40:
            exponent = _decimal_exponent(size * (1 + 1e-13), powers)
            if size < powers[2 * (exponent + _WIDEST_EXPONENT)]:  # R goes by the rounded logarithm
                exponent = math.floor(math.log10(size))
            places = digits - 1 - exponent
        if abs(places) <= 22 and digits <= _WRITTEN_DIGITS:
            power = powers[2 * (abs(places) + _WIDEST_EXPONENT)]
            out[i] = (
                np.rint(value * power) / power if places >= 0 else np.rint(value / power) * power
            )
        else:
            out[i] = value if size == 0 else math.nan
            left += size != 0
    return left
