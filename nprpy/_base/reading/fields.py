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
    hidden = b"\n" + _BLANKS + dialect.sep.encode()
    stand_ins = _STAND_INS[: len(hidden)]
    text = content.split(b"\n", min(skip, len(content)))[-1]
    text, unclosed = _resolve_quotes(text, dialect, bytes.maketrans(hidden, stand_ins))
    text = _separated(text, dialect)

    raw = np.frombuffer(text, np.uint8)
    bounds = np.append(0, np.flatnonzero(raw == ord("\n")) + 1)

    def before_each_line(byte: bytes) -> Ints:
        return np.flatnonzero(raw == ord(byte)).searchsorted(bounds)

    separators = np.diff(before_each_line(BETWEEN))
    is_filled = np.diff(bounds) > separators + 1
    counts = np.where(is_filled | bool(dialect.sep), separators + 1, 0)
    lines = before_each_line(_QUOTED_LINE_FEED)[:-1] + np.arange(len(counts)) + skip + 1
    rows = text.translate(bytes.maketrans(b"\n" + stand_ins, b"\0" + hidden), _QUOTED).split(b"\0")
    kept = np.flatnonzero(is_filled | dialect.keep_blank)[:most_records]
    rows = [rows[i] for i in kept.tolist()]
    return Records(rows, counts[kept], lines[kept], unclosed and unclosed + skip)


def _separated(text: bytes, dialect: Dialect) -> bytes:
    """The text with `BETWEEN` for each separator, and without the blanks that do not count."""
    sep = dialect.sep.encode()
    if not sep:
        text = text.translate(bytes.maketrans(_BLANKS, BETWEEN * len(_BLANKS)))
        raw = np.frombuffer(b"\n" + text, np.uint8)
        is_break = raw <= ord(BETWEEN)
        if not (is_break[1:] & is_break[:-1]).any():  # single blanks, and only between fields
            return text
        return b"\n".join([BETWEEN.join(line.split()) for line in text.split(b"\n")])
    if dialect.strip and any(blank in text for blank in _BLANKS.replace(sep, b"")):
        lines = text.split(b"\n")
        return b"\n".join([BETWEEN.join(map(bytes.strip, line.split(sep))) for line in lines])
    return text if sep == b"\n" else text.replace(sep, BETWEEN)


def _resolve_quotes(text: bytes, dialect: Dialect, hide: bytes) -> tuple[bytes, int]:
    """The text without comments, and with what was quoted translated by `hide`.

    It stops at a quote that is not closed at the end of a field, and gives that line, or else 0.
    """
    sep, comment = dialect.sep.encode(), dialect.comment.encode()
    signs = (dialect.quote.encode() + comment).translate(None, sep + b"\n")
    if not any(sign in text for sign in signs):
        return text, 0
    if (resolved := _resolve_whole_fields(text, dialect, signs, hide)) is not None:
        return resolved, 0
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


def _resolve_whole_fields(text: bytes, dialect: Dialect, signs: bytes, hide: bytes) -> bytes | None:
    """`_resolve_quotes` for a text whose only signs are double quotes around whole fields.

    Otherwise None. R and spreadsheets write such files, and this way is ten times as fast.
    """
    if b'"' not in signs or dialect.comment == '"' or (not dialect.sep and b"\\" in text):
        return None
    raw = np.frombuffer(text, np.uint8).copy()
    quotes = np.flatnonzero(raw == ord('"'))
    neighbours = raw[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]
    field_ends = b"\n" + (dialect.sep.encode() or _BLANKS)
    if len(quotes) % 2 or neighbours.tobytes().translate(None, field_ends):
        return None
    lengths = np.diff(quotes, prepend=0, append=len(raw))
    is_inside = (np.arange(len(lengths)) % 2 == 1).repeat(lengths)
    inside = raw[is_inside].tobytes()
    others = signs.replace(b'"', b"")
    if any(sign in text and text.count(sign) > inside.count(sign) for sign in others):
        return None
    raw[is_inside] = np.frombuffer(inside.translate(hide), np.uint8)
    raw[quotes] = ord(_QUOTED)
    return raw.tobytes()


def _quoted_stretch(quote: bytes, sep: bytes) -> re.Pattern[bytes]:
    """Inside quotes, a quote is doubled, or follows a backslash if white space separates fields."""
    pattern = rb"Q((?:[^Q]++|QQ)*+)Q" if sep else rb"Q((?:[^Q\\]++|\\[Q\\]?)*+)Q"
    return re.compile(pattern.replace(b"Q", re.escape(quote)))


def _closes_in_field(text: bytes, start: int, sep: bytes) -> bool:
    end = text.find(text[start], start + 1)
    return end >= 0 and text.find(sep, start, end) < 0 and text.find(b"\n", start, end) < 0
