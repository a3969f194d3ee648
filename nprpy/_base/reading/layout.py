"""What a file's first records show: its separator and its title lines."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._base.reading.fields import Dialect, Records, split
from nprpy._core.coerce import reads_as_number

_SAMPLE_RECORDS = 60
_SAMPLE_BYTES = 2**14
_DECIMAL = re.compile(r"[-+]?(?:\d++[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_LEADING_ERROR = re.compile(rb"\n(#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!))(?=\s|[,;])")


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
