"""R's rules for quotes, comments and blank lines, which turn a text into records.

pandas knows one quote character where R has several, and reports neither the line on which a
record starts nor how many fields it had. So those are settled here, and pandas reads the cells.
"""

import re
from typing import NamedTuple

import numpy as np

from nprpy._core.types import Ints

#: What stands between the fields of a record. The text itself has no carriage returns.
BETWEEN = b"\r"

_BLANKS = b" \t\v\f"
# Bytes that UTF-8 never uses. While lines are split, they stand in for the quoted line feeds,
# blanks and separators, and mark each quoted stretch so that an empty one still counts.
_STAND_INS = b"\xf8\xf9\xfa\xfb\xfc\xfd"
_QUOTED_LINE_FEED, _QUOTED = _STAND_INS[:1], b"\xff"


class Dialect(NamedTuple):
    """How lines are split. An empty `sep` is any run of white space."""

    sep: str
    quote: str
    comment: str
    strip: bool
    keep_blank: bool
    #: Whether cells such as ``#N/A`` and ``Room #5`` are text, though `comment` is their sign.
    spaced_comments: bool = False


class Records(NamedTuple):
    """The records of a table, without their quotes."""

    #: Each record's fields, joined by `BETWEEN`.
    rows: list[bytes]
    #: The number of fields in each record.
    counts: Ints
    #: The line of the file on which each record starts.
    lines: Ints
    #: The line of a quote that was left open and ended the reading, or 0.
    unclosed: int

    def fields(self, position: int) -> list[str]:
        """The fields of one record."""
        return self.rows[position].decode().split(BETWEEN.decode())[: self.counts[position]]

    def between(self, start: int, count: int | None = None) -> "Records":
        """Some of the records."""
        part = slice(start, None if count is None else start + count)
        return Records(self.rows[part], self.counts[part], self.lines[part], self.unclosed)


def split(content: bytes, dialect: Dialect, skip: int, most_records: int | None = None) -> Records:
    """The records of `content`, whose last byte is a line feed, after `skip` lines."""
    sep = dialect.sep.encode()
    hidden = b"\n" + _BLANKS + sep
    stand_ins = _STAND_INS[: len(hidden)]
    text = content.split(b"\n", min(skip, len(content)))[-1]
    text, unclosed = _resolve_quotes(text, dialect, bytes.maketrans(hidden, stand_ins))
    rows = text.split(b"\n")[:-1]
    lines = np.arange(len(rows)) + skip + 1
    if _QUOTED_LINE_FEED in text:
        lines[1:] += np.cumsum([row.count(_QUOTED_LINE_FEED) for row in rows[:-1]], dtype=np.int64)
    if not sep:
        rows = [BETWEEN.join(row.split()) for row in rows]
    elif dialect.strip and any(blank in text for blank in _BLANKS.replace(sep, b"")):
        rows = [BETWEEN.join(map(bytes.strip, row.split(sep))) for row in rows]
    else:
        rows = [row.replace(sep, BETWEEN) for row in rows]
    if not dialect.keep_blank:
        lines = lines[[bool(row.strip(BETWEEN)) for row in rows]]
        rows = [row for row in rows if row.strip(BETWEEN)]
    rows, lines = rows[:most_records], lines[:most_records]
    counts = np.array([row.count(BETWEEN) + 1 if row or sep else 0 for row in rows], np.int64)
    if _QUOTED in text:
        restore = bytes.maketrans(stand_ins, hidden)
        rows = [row.translate(restore, _QUOTED) for row in rows]
    return Records(rows, counts, lines, unclosed and unclosed + skip)


def _resolve_quotes(text: bytes, dialect: Dialect, hide: bytes) -> tuple[bytes, int]:
    """The text without comments, and with what was quoted translated by `hide`.

    It stops at a quote that is not closed at the end of a field, and gives that line, or else 0.
    """
    sep, comment = dialect.sep.encode(), dialect.comment.encode()
    signs = (dialect.quote.encode() + comment).translate(None, sep + b"\n")
    if not any(sign in text for sign in signs):
        return text, 0
    any_sign = re.compile(b"[%s]" % re.escape(signs))
    stretches = {sign: _quoted_stretch(bytes([sign]), sep) for sign in signs}
    blanks, field_ends = _BLANKS.replace(sep, b""), (b"\n", sep)
    pieces: list[bytes] = []
    text, done = b"\n" + text, 0
    while found := any_sign.search(text, done):
        start, sign = found.start(), found[0]
        before, piece, done = text[done:start], sign, start + 1
        previous = before.rstrip(blanks)[-1:]
        if sign == comment:
            is_spaced = previous == b"\n" or text[start - 1] == text[done] == ord(" ")
            if is_spaced or not dialect.spaced_comments:
                piece, done = b"", text.index(b"\n", start)
        elif (
            # An apostrophe or an inch sign inside a field is text.
            previous in field_ends or _closes_in_field(text, start, sep)
            if sep
            else (before or pieces[-1])[-1:].isspace()
        ):
            quoted = stretches[sign[0]].match(text, start)
            if not quoted or (
                b"\n" in quoted[1] and text[quoted.end()] not in b"\n" + _BLANKS + sep + signs
            ):
                return b"".join([*pieces, before])[1:], text.count(b"\n", 0, start)
            inside = quoted[1].replace((sign if sep else b"\\") + sign, sign).translate(hide)
            piece, done = _QUOTED + inside + (b"" if sep else b" "), quoted.end()
        pieces += before, piece
    return b"".join([*pieces, text[done:]])[1:], 0


def _quoted_stretch(quote: bytes, sep: bytes) -> re.Pattern[bytes]:
    """Inside quotes, a quote is doubled, or follows a backslash if white space separates fields."""
    pattern = rb"Q((?:[^Q]++|QQ)*+)Q" if sep else rb"Q((?:[^Q\\]++|\\[Q\\]?)*+)Q"
    return re.compile(pattern.replace(b"Q", re.escape(quote)))


def _closes_in_field(text: bytes, start: int, sep: bytes) -> bool:
    end = text.find(text[start], start + 1)
    return end >= 0 and text.find(sep, start, end) < 0 and text.find(b"\n", start, end) < 0
