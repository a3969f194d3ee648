"""What a file's first records show: its separator and its title lines."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from nprpy._base.reading.columns import parse_cells
from nprpy._base.reading.fields import Dialect, Fields, split
from nprpy._core.types import Bools

_SAMPLE_RECORDS = 60
_SAMPLE_BYTES = 2**14
_SEPARATORS = "\t;,"


class Layout(NamedTuple):
    """A file's start, as one separator splits it."""

    dialect: Dialect
    #: How many records stand above the table as its title.
    titles: int
    sample: Fields


def detect_layout(
    content: bytes, dialect: Dialect, skip: int, *, rivals: bool, titles: bool, dec: str | None
) -> tuple[Layout, bool]:
    """The layout, and whether the separator is one beside which decimal commas are in use.

    With `rivals` the separator of `dialect` gives way to one that fits the file better.
    """
    head = _head(content, skip)
    reserved = dialect.sep + dialect.quote + dialect.comment + (dec or "")
    present = [
        sep for sep in _SEPARATORS if rivals and sep not in reserved and sep.encode() in head
    ]
    own = _layout(head, dialect, skip, titles)
    others = [
        _layout(head, dialect._replace(sep=sep, spaced_comments=True), skip, titles)
        for sep in present
    ]
    others = [other for other in others if _is_plain(other)]
    best = max([own, *others], key=_merit) if others else own
    return best, rivals and bool(best.dialect.sep or any(o.dialect.sep == "\t" for o in others))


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


def _layout(head: bytes, dialect: Dialect, skip: int, titles: bool) -> Layout:
    sample = split(head, dialect._replace(strip=True, keep_blank=False), skip, _SAMPLE_RECORDS)
    count = _title_count(sample) if titles and len(sample.lines) > 2 else 0
    return Layout(dialect, count, sample.between(count))


def _numeric_cells(records: Fields) -> Bools:
    """Which cells are plain decimals, with a row per column."""
    values, _ = parse_cells(records, int(records.counts().max(initial=0)))
    return ~np.isnan(values)


def _title_count(sample: Fields) -> int:
    """A title has fewer filled fields than the header below it, which heads some numbers."""
    filled = sample.filled()
    header = int(filled.argmax())
    if header == 0:
        return 0
    numeric = _numeric_cells(sample)
    width = sample.counts()[header]
    if numeric[:, header].any():  # a header whose first cell is empty stands over row names
        header -= 1
        is_corner = sample.counts()[header] == width and sample.record(header)[0] == ""
        is_widest = filled[header] == width - 1 > filled[:header].max(initial=0)
        if not (is_corner and is_widest) or numeric[:, header].any():
            return 0
    for column, is_number in enumerate(numeric[:, header + 1 :]):
        if is_number.any():
            codes, cells = sample.between(header + 1).distinct(column)
            present = np.array([cell not in ("", "NA") for cell in cells])[codes]
            if 2 * is_number.sum() > present.sum():
                return header
    return 0


def _is_plain(layout: Layout) -> bool:
    """Whether the separator is in the table's first line and in nearly all the others."""
    split_up = layout.sample.counts() > 1
    return bool(len(split_up) and split_up[0] and split_up.mean() >= 0.8) or _has_stray_title(
        layout
    )


def _has_stray_title(layout: Layout) -> bool:
    """Whether all but a few leading lines are split alike, into three fields or more."""
    counts = layout.sample.counts()
    body = counts[(counts > 1).argmax() :] if len(counts) else counts
    return bool(2 * len(body) > len(counts) and body[0] > 2 and (body == body[0]).all())


def _merit(layout: Layout) -> tuple[float, ...]:
    """Even rows count most, and then the share of cells that are numbers."""
    sample, sep = layout.sample, layout.dialect.sep
    counts = sample.counts()
    if not len(counts):
        return (0,)
    (width, agreeing), *_ = Counter(counts.tolist()).most_common(1)
    if width < 2:
        return (0,)
    has_corner = sep == "\t" and sample.record(0)[0] == ""  # white space reads it as one short
    is_even = agreeing == len(counts) and not has_corner
    is_one_short = (counts[1:] == width).all() and counts[0] >= width - 1
    body = sample.between(1) if len(counts) > 1 else sample
    numeric_share = _numeric_cells(body).sum() / body.counts().sum()
    evenness = 3 if is_even else 2 if is_one_short else 1
    return evenness, numeric_share, agreeing / len(counts) * (evenness == 1), is_even and bool(sep)
