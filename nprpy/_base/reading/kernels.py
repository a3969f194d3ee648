"""Kernels that split bytes into fields, read decimals, and find the distinct fields.

Field k is ``text[ends[k]:ends[k + 1]]``, and record r has the fields from ``firsts[r]`` up to
``firsts[r + 1]``. The input ends in a line feed, which stops every scan.
"""

import math

import numpy as np

from nprpy._base.decimals import read_decimal
from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Bools, Floats, Ints

# What a byte is to the splitter. A spaced comment must start its line or stand between blanks.
PLAIN, SPACE, QUOTE, SPACED_COMMENT, SEPARATOR, COMMENT, LINE_END = range(7)
# The places in its cursor.
BYTE, LINE, RECORD, FIELD = range(4)
# What a column has been seen to hold, beside the two decimal marks.
FRACTION, OTHER = 0, 3

_NEWLINE, _BLANK, _BACKSLASH = b"\n \\"


@kernel
def count_bytes(raw: Array, wanted: Array) -> int:
    """How many bytes are among those `wanted`."""
    count = 0
    for start in range(0, len(raw), 2**14):
        run = raw[start : start + 2**14]
        for byte in wanted:
            found = np.int16(0)  # narrow, so that a register holds many
            for i in range(len(run)):
                found = np.int16(found + (run[i] == byte))
            count += int(found)
    return count


@kernel(inner=True)
def _closes_in_field(raw: Array, kinds: Array, opening: int) -> bool:
    i = opening + 1
    while raw[i] != raw[opening] and kinds[raw[i]] != SEPARATOR and raw[i] != _NEWLINE:
        i += 1
    return bool(raw[i] == raw[opening])


@kernel
def split_records(
    raw: Array,
    kinds: Array,
    by_space: bool,
    strip: bool,
    keep_blank: bool,
    stop: int,
    cursor: Ints,
    text: Array,
    ends: Ints,
    firsts: Ints,
    lines: Ints,
) -> int:
    """Split records until byte `stop` is passed or `lines` is full.

    Returns 0, or the line of a quote that is not closed at the end of a field.
    """
    i, line, record, field = cursor[BYTE], cursor[LINE], cursor[RECORD], cursor[FIELD]
    size = ends[field]
    unclosed = 0
    while i < stop and record < len(lines) and not unclosed:
        lines[record] = line
        size_before, quoted = size, False
        while True:
            opening = i
            while kinds[raw[opening]] == SPACE:
                opening += 1
            if strip or by_space:
                i = opening
            if by_space and kinds[raw[i]] >= COMMENT:
                break
            protected = size
            while True:
                byte = raw[np.uint64(i)]
                kind = kinds[byte]
                if kind != PLAIN:
                    if kind >= SEPARATOR or (kind == SPACE and by_space):
                        break
                    if kind == SPACED_COMMENT and (
                        (i == opening and field == firsts[record])
                        or raw[i - 1] == raw[i + 1] == _BLANK
                    ):
                        break
                    # An apostrophe or an inch sign inside a field is text.
                    if kind == QUOTE and (
                        i == opening or (not by_space and _closes_in_field(raw, kinds, i))
                    ):
                        opened_on, quoted = line, True
                        i += 1
                        while i < len(raw) - 1:
                            if raw[i] == byte and (by_space or raw[i + 1] != byte):
                                break
                            if raw[i] == byte or (
                                by_space and raw[i] == _BACKSLASH and raw[i + 1] == byte
                            ):
                                i += 1
                            elif by_space and raw[i] == raw[i + 1] == _BACKSLASH:
                                text[size] = _BACKSLASH
                                size, i = size + 1, i + 1
                            line += raw[i] == _NEWLINE
                            text[size] = raw[i]
                            size, i = size + 1, i + 1
                        if raw[i] != byte or (line > opened_on and kinds[raw[i + 1]] == PLAIN):
                            unclosed = opened_on
                        i += raw[i] == byte
                        protected = size
                        if by_space:
                            break
                        continue
                text[np.uint64(size)] = byte
                size, i = size + 1, i + 1
            while strip and size > protected and kinds[text[size - 1]] == SPACE:
                size -= 1
            field += 1
            ends[field] = size
            if not by_space:
                if kinds[raw[i]] != SEPARATOR:
                    break
                i += 1
        while raw[i] != _NEWLINE:
            i += 1
        i, line = i + 1, line + 1
        if not unclosed and (keep_blank or size > size_before or quoted):
            record += 1
            firsts[record] = field
        field = firsts[record]
    cursor[BYTE], cursor[LINE], cursor[RECORD], cursor[FIELD] = i, line, record, field
    return unclosed


@kernel
def read_decimals(
    text: Array, ends: Ints, firsts: Ints, powers: Floats, row: int, values: Floats, seen: Bools
) -> None:
    """Read the records into ``values[column, row:]``, with either decimal mark.

    What is not a plain decimal gives NaN.
    """
    for record in range(len(firsts) - 1):
        for column in range(len(values)):
            field = firsts[record] + column
            i = end = 0
            if field < firsts[record + 1]:
                i, end = ends[field], ends[field + 1]
            value, mark, has_exponent = read_decimal(text, i, end, powers)
            if math.isnan(value):
                seen[column, OTHER] = True
            elif mark or has_exponent or abs(value) >= 2.0**31:
                seen[column, FRACTION] = seen[column, mark] = True
            values[column, row + record] = value


@kernel
def join_fields(text: Array, starts: Ints, stops: Ints, out: Array) -> None:
    """Copy the fields into `out`, which holds zeros, leaving one after each."""
    at = 0
    for k in range(len(starts)):
        for i in range(starts[k], stops[k]):
            out[at] = text[i]
            at += 1
        at += 1


@kernel
def number_distinct(text: Array, starts: Ints, stops: Ints, slots: Ints, codes: Ints) -> int:
    """Number the distinct fields in order of appearance, and move their bounds to the front.

    `slots` is a hash table of zeros, whose size is a power of two above the number of fields.
    """
    count = 0
    for k in range(len(starts)):
        start, stop = starts[k], stops[k]
        digest = 0
        for i in range(start, stop):
            digest = (digest ^ text[np.uint64(i)]) * 0x2545F4914F6CDD1D
            digest ^= digest >> 29
        slot = digest & (len(slots) - 1)
        while slots[slot]:
            other = slots[slot] - 1
            if stops[other] - starts[other] == stop - start:
                i = 0
                while start + i < stop and text[start + i] == text[starts[other] + i]:
                    i += 1
                if start + i == stop:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            starts[count], stops[count] = start, stop
            count += 1
            slots[slot] = count
        codes[k] = slots[slot] - 1
    return count
