"""A text's records and fields by R's rules, and the separator and title lines that they show.

pandas knows one quote character where R has several, and reports neither the line on which a
record starts nor how many fields it had. So those are settled here, and pandas reads the cells.
"""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core.coerce import reads_as_number
from nprpy._core.types import Ints

#: What stands between the fields of a record. The text itself has no carriage returns.
BETWEEN = b"\r"

_BLANKS = b" \t\v\f"
# Bytes that UTF-8 never uses. While lines are split, they stand in for the quoted line feeds,
# blanks and separators, and mark each quoted stretch so that an empty one still counts.
_STAND_INS = b"\xf8\xf9\xfa\xfb\xfc\xfd"
_QUOTED_LINE_FEED, _QUOTED = _STAND_INS[:1], b"\xff"

_SAMPLE_RECORDS = 60
_SAMPLE_BYTES = 2**14
_DECIMAL = re.compile(r"[-+]?(?:\d++[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_LEADING_ERROR = re.compile(rb"\n(#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!))(?=\s|[,;])")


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


class Layout(NamedTuple):
    """A file's start, as one separator splits it."""

    dialect: Dialect
    #: How many records stand above the table as its title.
    titles: int
    sample: Records


def detect_layout(
    content: bytes, dialect: Dialect, skip: int | None, rivals: str, na_strings: Sequence[str]
) -> tuple[Layout, bool]:
    """The layout, and whether more than white space separates the fields.

    The separator of `dialect` gives way to one of the `rivals` that fits the file better. Titles
    are looked for only without `skip`.
    """
    head = _head(content, skip or 0)

    def split_by(rules: Dialect) -> Layout:
        sample = split(
            head, rules._replace(strip=True, keep_blank=False), skip or 0, _SAMPLE_RECORDS
        )
        titles = _title_count(sample, na_strings) if skip is None and len(sample.lines) > 2 else 0
        return Layout(rules, titles, sample.between(titles))

    reserved = dialect.sep + dialect.quote + dialect.comment
    present = [sep for sep in rivals if sep not in reserved and sep.encode() in head]
    others = [split_by(dialect._replace(sep=sep, spaced_comments=True)) for sep in present]
    others = [other for other in others if _is_plain(other) or _has_stray_title(other)]
    best = max([split_by(dialect), *others], key=_merit) if others else split_by(dialect)
    return best, bool(best.dialect.sep) or any(other.dialect.sep == "\t" for other in others)


def quote_leading_errors(content: bytes) -> bytes:
    """Quote a spreadsheet's error value that starts a line, or its row would pass for a comment."""
    return _LEADING_ERROR.sub(rb'\n"\1"', content) if b"#" in content else content


def quote_hashed_rows(
    content: bytes, layout: Layout, skip: int, has_header: bool, may_guess: bool
) -> bytes:
    """Quote the first field of each row that starts like ``#1004`` and is as wide as the table.

    It is a row if the first column is text and `may_guess`, a comment if neither holds, as in R,
    and otherwise in doubt. A line of words is the header if the table has no other and `may_guess`.
    """
    sample, sep = layout.sample, layout.dialect.sep.encode()
    if not sep or not len(sample.lines) or b"#" not in content:
        return content
    top, width = int(sample.lines[0]), sample.counts[-1]
    lacks_header = has_header and _count_numbers(sample.fields(0)) > 0
    starts = [sample.fields(i)[0] for i in range(has_header, len(sample.rows))]
    is_numeric = 2 * _count_numbers(starts) > len(starts)
    plain = layout.dialect._replace(comment="")
    last_cell = re.compile(rb"[^#]*%s#\w+\s*" % re.escape(sep))
    lines = content.split(b"\n")
    for i, line in enumerate(lines[skip:], skip):
        # With a `sep` that was given, R would empty a last cell such as #ff0000.
        in_last_cell = not may_guess and b"#" in line and last_cell.fullmatch(line)
        if not (in_last_cell or (line[:1] == b"#" and sep in line)):
            continue
        record = split(line + b"\n", plain, 0)
        if record.counts.tolist() != [width]:
            continue
        if in_last_cell:
            raise _doubt(f"line {i + 1} ends with {record.fields(0)[-1]!r}")
        is_heading = i + 1 < top and not _count_numbers(record.fields(0))
        if not (lacks_header and i + 2 == top if is_heading else line[1:2] not in b" #"):
            continue
        if not may_guess and is_numeric and not is_heading:
            continue
        first, rest = line.split(sep, 1)
        if not may_guess or (is_numeric and not is_heading):
            raise _doubt(f"line {i + 1} starts with {first.decode()!r}")
        lines[i] = b'"%s"%s%s' % (first.replace(b'"', b'""'), sep, rest)
    return b"\n".join(lines)


def _doubt(place: str) -> ValueError:
    return ValueError(
        f"{place}; pass comment_char='' if it is data, or comment_char='#' if it is a comment"
    )


def _head(content: bytes, skip: int) -> bytes:
    """Whole lines from the start: enough for the sample, however long a comment comes first."""
    end = 0
    for _ in range(min(skip, len(content))):
        end = content.find(b"\n", end) + 1 or len(content)
    if comments := re.compile(rb"(?:[ \t]*(?:#[^\n]*)?\n)*+").match(content, end):
        end = comments.end()
    least = end + _SAMPLE_BYTES
    for _ in range(8):
        end = content.find(b"\n", end) + 1 or len(content)
    return content[: content.find(b"\n", max(end - 1, least)) + 1 or None]


def _count_numbers(cells: Sequence[str]) -> int:
    """How many cells are plain decimals, with either mark."""
    return sum(_DECIMAL.fullmatch(cell) is not None for cell in cells)


def _title_count(sample: Records, na_strings: Sequence[str]) -> int:
    """A title has fewer filled fields than the header below it, which heads some numbers."""
    records = [sample.fields(i) for i in range(len(sample.rows))]
    filled = np.array([len(fields) - fields.count("") for fields in records])
    header = int(filled.argmax())
    if header == 0:
        return 0

    def is_all_text(record: int) -> bool:
        cells = filter(None, records[record])
        return not any(c in na_strings or reads_as_number(c.replace(",", ".")) for c in cells)

    if not is_all_text(header):  # a header with empty cells stands over a full row of data
        header -= 1
        is_as_wide = sample.counts[header] == sample.counts[header + 1]
        is_fullest = filled[header] > filled[:header].max(initial=0)
        if not (is_as_wide and is_fullest and is_all_text(header)):
            return 0
    while header and _may_be_header(sample, header - 1) and is_all_text(header - 1):
        header -= 1  # the fuller line holds units, or data
    for cells in itertools.zip_longest(*records[header + 1 :], fillvalue=""):
        present = sum(cell not in ("", *na_strings) for cell in cells)
        if 2 * _count_numbers(cells) > present:
            return header
    return 0


def _may_be_header(sample: Records, record: int) -> bool:
    """Whether a record stands right above the next, is as wide, and is mostly filled."""
    width, below = sample.counts[record : record + 2]
    is_adjacent = sample.lines[record] + 1 == sample.lines[record + 1]
    return bool(is_adjacent and width == below and 2 * sample.fields(record).count("") < width)


def _is_plain(layout: Layout) -> bool:
    """Whether the separator is in the table's first line and in nearly all the others."""
    split_up = layout.sample.counts > 1
    return bool(len(split_up) and split_up[0] and split_up.mean() >= 0.8)


def _has_stray_title(layout: Layout) -> bool:
    """Whether all but a few leading lines are split alike, into three fields or more."""
    counts = layout.sample.counts
    body = counts[(counts > 1).argmax() :] if len(counts) else counts
    return bool(2 * len(body) > len(counts) and body[0] > 2 and (body == body[0]).all())


def _merit(layout: Layout) -> tuple[float, ...]:
    """Even rows count most, and then the share of cells that are numbers."""
    sample, sep = layout.sample, layout.dialect.sep
    counts = sample.counts
    if not len(counts):
        return (0,)
    (width, agreeing), *_ = Counter(counts.tolist()).most_common(1)
    if width < 2:
        return (0,)
    has_corner = sep == "\t" and sample.fields(0)[0] == ""  # white space reads it as one short
    is_even = agreeing == len(counts) and not has_corner
    is_one_short = (counts[1:] == width).all() and counts[0] >= width - 1
    body = sample.between(1) if len(counts) > 1 else sample
    numbers = sum(_count_numbers(body.fields(i)) for i in range(len(body.rows)))
    numeric_share = numbers / body.counts.sum()
    evenness = 3 if is_even else 2 if is_one_short else 1
    return evenness, numeric_share, agreeing / len(counts) * (evenness == 1), is_even and bool(sep)
