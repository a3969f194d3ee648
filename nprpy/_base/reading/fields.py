"""A text table split into records and fields."""

import functools
from typing import NamedTuple

import numpy as np

from nprpy._base.reading import kernels
from nprpy._core.types import Array, Ints

_BYTES_PER_CALL = 2**25


class Dialect(NamedTuple):
    """How lines are split. An empty `sep` is any run of white space."""

    sep: str
    quote: str
    comment: str
    strip: bool
    keep_blank: bool
    #: Whether cells such as ``#N/A`` and ``Room #5`` are text, though `comment` is their sign.
    spaced_comments: bool = False


class Fields(NamedTuple):
    """Records of unquoted fields, laid out as `kernels` describes."""

    text: Array
    ends: Ints
    firsts: Ints
    #: The line of the file on which each record starts.
    lines: Ints
    #: The line of a quote that was left open and ended the reading, or 0.
    unclosed: int

    def counts(self) -> Ints:
        """The number of fields in each record."""
        return self.firsts[1:] - self.firsts[:-1]

    def filled(self) -> Ints:
        """The number of fields in each record that are not empty."""
        so_far = np.zeros(len(self.ends), np.int64)
        (self.ends[1:] > self.ends[:-1]).cumsum(out=so_far[1:])
        totals = so_far[self.firsts]
        return totals[1:] - totals[:-1]

    def record(self, position: int) -> list[str]:
        bounds = self.ends[self.firsts[position] : self.firsts[position + 1] + 1]
        return self._decoded(bounds[:-1], bounds[1:])

    def between(self, start: int, count: int | None = None) -> "Fields":
        """Some of the records."""
        lines = self.lines[start:][:count]
        firsts = self.firsts[start : start + len(lines) + 1]
        return Fields(self.text, self.ends, firsts, lines, self.unclosed)

    def distinct(self, column: int, rows: Ints | slice = slice(None)) -> tuple[Ints, list[str]]:
        """The distinct cells of a column, and each row's position among them."""
        limits = self.firsts[1:][rows]
        field = np.minimum(self.firsts[:-1][rows] + column, limits)
        starts, stops = self.ends[field], self.ends[np.minimum(field + 1, limits)]
        slots = np.zeros(2 << len(field).bit_length(), np.int64)
        count = kernels.number_distinct(self.text, starts, stops, slots, field)
        del slots
        return field, self._decoded(starts[:count], stops[:count])

    def _decoded(self, starts: Ints, stops: Ints) -> list[str]:
        joined = np.zeros(len(starts) + (stops - starts).sum(), np.uint8)
        kernels.join_fields(self.text, starts, stops, joined)
        return str(joined.data, "utf-8").split("\0")[:-1]


@functools.lru_cache(64)
def _byte_kinds(dialect: Dialect) -> Array:
    kinds = np.zeros(256, np.uint8)
    for characters, kind in (
        (" \t\v\f", kernels.SPACE),
        (dialect.quote, kernels.QUOTE),
        (dialect.comment, kernels.SPACED_COMMENT if dialect.spaced_comments else kernels.COMMENT),
        (dialect.sep, kernels.SEPARATOR),
        ("\n", kernels.LINE_END),
    ):
        kinds[list(characters.encode())] = kind
    return kinds


def split(content: bytes, dialect: Dialect, skip: int, most_records: int | None = None) -> Fields:
    """The records of `content`, whose last byte is a line feed, after `skip` lines."""
    start = 0
    for _ in range(skip):
        if start == len(content):
            break
        start = content.index(b"\n", start) + 1
    raw = np.frombuffer(content, np.uint8)[start:]
    records = _count(raw, "\n")
    # A quote ends a field too, if white space separates them.
    fields = records + _count(raw, dialect.sep or " \t\v\f") + 1
    fields += 0 if dialect.sep else _count(raw, dialect.quote) // 2
    lines = np.empty(records if most_records is None else min(records, most_records), np.int64)
    text, ends = np.empty(len(raw), np.uint8), np.zeros(fields + 1, np.int64)
    firsts, cursor = np.zeros(len(lines) + 1, np.int64), np.array([0, skip + 1, 0, 0])
    rules = (_byte_kinds(dialect), not dialect.sep, dialect.strip, dialect.keep_blank)
    unclosed = 0
    while not unclosed and cursor[kernels.BYTE] < len(raw) and cursor[kernels.RECORD] < len(lines):
        stop = min(int(cursor[kernels.BYTE]) + _BYTES_PER_CALL, len(raw))
        unclosed = kernels.split_records(raw, *rules, stop, cursor, text, ends, firsts, lines)
    records, fields = cursor[kernels.RECORD], cursor[kernels.FIELD]
    return Fields(text, ends[: fields + 1], firsts[: records + 1], lines[:records], unclosed)


def _count(raw: Array, characters: str) -> int:
    return kernels.count_bytes(raw, np.frombuffer(characters.encode(), np.uint8))
