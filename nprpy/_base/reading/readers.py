"""`read_table` and its variants."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.conversions import valid_names
from nprpy._base.frames import build_frame
from nprpy._base.reading.columns import CLASSES, Cells
from nprpy._base.reading.fields import (
    BETWEEN,
    Dialect,
    Records,
    detect_layout,
    quote_hashed_rows,
    quote_leading_errors,
    split,
)
from nprpy._base.reading.source import File, read_content
from nprpy._base.values import labels_of, missing_in
from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.messages import suggestion
from nprpy._core.signature import r_call
from nprpy._core.types import Bools, Data

_LINES_THAT_COUNT = 5
_SEPARATORS = "\t;,|"
_LACKS = {"numerals": "allow.loss", "tryLogical": True, "allowEscapes": False, "skipNul": False}
_ALIASES = {"head": "header"}


class _Usual(str):
    """A default separator, decimal mark or comment sign. What the file has comes first."""


_WHITE_SPACE, _COMMA, _SEMICOLON, _TAB, _POINT, _HASH = map(_Usual, ("", *",;\t.#"))


@r_call("utils::read.table", lacks=_LACKS, aliases=_ALIASES, positions=("row_names",))
def read_table(
    file: File | None = None,
    header: bool | None = None,
    sep: str = _WHITE_SPACE,
    quote: str = "\"'",
    dec: str = _POINT,
    *,
    row_names: Data | None = None,
    col_names: Data | None = None,
    as_is: bool | None = None,
    na_strings: Data = "NA",
    colClasses: Data | None = None,
    nrows: int = -1,
    skip: int | None = None,
    check_names: bool = True,
    fill: bool | None = None,
    strip_white: bool = True,
    blank_lines_skip: bool = True,
    comment_char: str = _HASH,
    flush: bool = False,
    stringsAsFactors: bool = False,
    fileEncoding: str = "",
    encoding: str = "unknown",
    text: Data | None = None,
    thousands: str = "",
) -> pd.DataFrame:
    """Read a table of text into a data frame, as R's ``read.table``.

    Parameters
    ----------
    file : path, URL or open file
        It may be compressed with gzip, bzip2 or xz.
    header : bool, optional
        Whether the first line holds the names. By default it does only if it is one field short,
        and then the first column holds the row names.
    sep : str
        The separator; by default, any white space. Left at its default, it gives way to tabs,
        semicolons, commas or bars where the file plainly has them.
    quote : str
        The characters that can quote a field.
    dec : str
        The decimal mark. While this and `sep` are at their defaults, decimal commas are recognised.
    row_names : str, int, sequence or False, optional
        The name or 0-based position of the column that becomes the index, or the index itself.
        False keeps the row names of the file as a column.
    col_names : sequence of str, optional
        By default the header, or ``V1``, ``V2``, ….
    as_is, stringsAsFactors : bool
        Text becomes factors if the first is false, or if it is not given and the second is true.
    na_strings : str or sequence of str
        The cells that are missing. Empty ones are too, except in a column of text.
    colClasses : str, sequence or dict, optional
        For all columns, for each, or by name: ``"numeric"``, ``"integer"``, ``"logical"``,
        ``"character"``, ``"factor"``, ``"Date"``, or ``"NULL"`` to leave one out.
    nrows : int
        The most rows to read; all if negative.
    skip : int, optional
        The number of lines to pass over. By default, the title lines above a header.
    check_names : bool
        Make the names valid and distinct, as `make_names` does.
    fill, flush : bool
        Pad the lines that are too short, and cut those that are too long.
    strip_white : bool
        Remove white space around unquoted fields. R's default is false.
    blank_lines_skip : bool
        Leave out lines that are empty or hold only separators.
    comment_char : str
        It starts a comment, unless it is quoted. Left at its default, it spares a row that starts
        like ``#1004``.
    fileEncoding, encoding : str
        The encoding, if not UTF-8. The second counts only without the first.
    text : str or sequence of str, optional
        The table itself, in place of `file`.
    thousands : str
        The mark that groups digits, as in ``1.290``. R has no such argument.

    Returns
    -------
    DataFrame
        Each column is boolean, integer, double or text, whichever first fits all its cells.
        Booleans and integers with missing values are doubles.

    Notes
    -----
    Where a file is ambiguous, the error names the line and the argument that would settle it.

    Examples
    --------
    >>> from nprpy import read_table
    >>> read_table(text="Trial 7\\ndose;gain;site\\n0,5;12;north\\n1,5;17;south", header=True)
       dose  gain   site
    0   0.5    12  north
    1   1.5    17  south
    """
    dialect = Dialect(
        _characters(sep, "sep", 0, 1),
        _characters(quote or "", "quote", 0, 8),
        _characters(comment_char, "comment_char", 0, 1),
        checks.flag(strip_white, "strip_white"),
        not checks.flag(blank_lines_skip, "blank_lines_skip"),
    )
    mark = _characters(dec, "dec", 1, 1)
    if _characters(thousands, "thousands", 0, 1) in (".", ",") and isinstance(dec, _Usual):
        dec = mark = "," if thousands == "." else "."
    if thousands == mark or thousands.isalnum():
        raise ValueError(f"'thousands' must be a sign other than 'dec', but is {thousands!r}")
    limit = checks.integer(nrows, "nrows", truncate=True)
    skip = None if skip is None else checks.integer(skip, "skip", at_least=0, truncate=True)
    content = read_content(file, text, fileEncoding or ("" if encoding == "unknown" else encoding))

    if dialect.comment == "#" and '"' in dialect.quote:
        content = quote_leading_errors(content)
    missing = labels_of(na_strings, "na_strings")
    finds_sep, finds_mark = isinstance(sep, _Usual), isinstance(dec, _Usual)
    rivals = _SEPARATORS.replace("" if finds_mark else mark, "") if finds_sep else ""
    layout, is_delimited = detect_layout(content, dialect, skip, rivals, missing)
    if isinstance(comment_char, _Usual) and '"' in dialect.quote:
        spared = quote_hashed_rows(content, layout, skip or 0, bool(header), finds_sep)
        if len(spared) > len(content):
            content = spared
            layout, is_delimited = detect_layout(content, dialect, skip, rivals, missing)
        del spared
    skipped = int(layout.sample.lines[0]) - 1 if layout.titles else skip or 0
    records = split(content, layout.dialect, skipped, limit + 1 if limit > 0 else None)
    del content
    names, body, width = _split_header(records, header, col_names, limit)
    _check_widths(body, width, dialect.keep_blank if fill is None else fill, flush)

    cells = Cells(body, width, missing, thousands)
    if finds_sep and finds_mark and is_delimited and (dec == "." or layout.dialect.sep != sep):
        mark = cells.decimal_mark(layout.dialect.sep)
    elif finds_mark and dec == "." and sep in (";", "\t"):
        mark = cells.checked_point()
    if checks.flag(check_names, "check_names"):
        names = valid_names(names)
    if len(names) < width:
        names = ["row.names", *names]
        row_names = 0 if row_names is None else row_names
    as_factors = checks.flag(stringsAsFactors, "stringsAsFactors")
    as_factors = as_factors if as_is is None else not checks.flag(as_is, "as_is")
    return _assemble(cells, names, mark, _classes(colClasses, names), as_factors, row_names)


def _characters(value: object, name: str, fewest: int, most: int) -> str:
    if not (isinstance(value, str) and value.isascii() and fewest <= len(value) <= most):
        amount = "one ASCII character" if most == 1 else "a few ASCII characters"
        raise ValueError(f"{name!r} must be {amount}, but is {value!r}")
    return value


def _split_header(
    records: Records, header: bool | None, col_names: Any, limit: int
) -> tuple[list[str], Records, int]:
    """The names, the records below them, and their width, which is one more with row names."""
    if records.unclosed and not 0 < limit < len(records.lines):
        raise ValueError(
            f"the quote that opens on line {records.unclosed} does not close at the end of a "
            "field; if it is part of the text, pass quote='\"' or quote=''"
        )
    leading = records.between(0, _LINES_THAT_COUNT).counts.tolist()
    if not any(leading):
        raise ValueError("the input has no lines with fields to read")
    (first, *counts), width = leading, max(leading)
    if width > first and not _overhang(records.between(1), first).any():
        width = first
    # One line with a separator too many does not turn the first column into row names.
    is_one_short = width == first + 1 and 2 * counts.count(width) >= len(counts)
    has_header = is_one_short if header is None else checks.flag(header, "header")
    if has_header and width > first and not is_one_short:
        line = records.lines[1 + counts.index(width)]
        raise ValueError(
            f"line {line} has {width} fields, but the header on line {records.lines[0]} has "
            f"{first}; check 'sep' and 'quote', or pass 'skip' if the table starts further down"
        )
    names = [f"V{j + 1}" for j in range(width)]
    if has_header:
        names = [name.strip() for name in records.fields(0)]
    if col_names is not None:
        given = list(labels_of(col_names, "col_names"))
        if len(given) < len(names):
            raise ValueError(f"'col_names' has {len(given)} names for {len(names)} columns")
        width, names = width + len(given) - len(names), given
    return names, records.between(int(has_header), limit if limit > 0 else None), width


def _overhang(body: Records, width: int) -> Bools:
    """For each record, whether it has anything in the fields after the first `width`."""
    return np.array([any(row.split(BETWEEN)[width:]) for row in body.rows], bool)


def _check_widths(body: Records, width: int, fill: bool, flush: bool) -> None:
    counts = body.counts
    wrong = np.zeros(len(counts), bool) if checks.flag(fill, "fill") else counts < width
    if not checks.flag(flush, "flush") and counts.max(initial=0) > width:
        wrong |= _overhang(body, width)
    if wrong.any():
        row = wrong.argmax()
        way_out = "fill=True pads short lines" if counts[row] < width else "flush=True cuts them"
        raise ValueError(
            f"line {body.lines[row]} has {counts[row]} fields, but the table has {width}; check "
            f"'sep', 'quote', 'comment_char' and 'skip', or note that {way_out}"
        )
    size = width * len(counts)
    require_memory(2 * size, f"a table of {size:.3g} cells", "read part of it with 'nrows'")


def _classes(given: Any, names: list[str]) -> list[str | None]:
    if hasattr(given, "to_pandas") and getattr(given, "dimnames", None):
        given = given.to_pandas().to_dict()
    if isinstance(given, Mapping):
        for name in given.keys() - set(names):
            raise ValueError(
                f"'colClasses' names no column {name!r}.{suggestion(str(name), names)}"
            )
        asked = [given.get(name) for name in names]
    else:
        asked = [None] if given is None else checks.entries(given, "colClasses")
        if not 0 < len(asked) <= len(names):
            raise ValueError(f"'colClasses' has {len(asked)} entries for {len(names)} columns")
        asked = (asked * len(names))[: len(names)]
    return [
        None if kind is None or kind != kind else checks.option(kind, "colClasses", CLASSES)
        for kind in asked
    ]


def _assemble(
    cells: Cells,
    names: list[str],
    mark: str,
    classes: list[str | None],
    as_factors: bool,
    row_names: Any,
) -> pd.DataFrame:
    index = None
    if row_names is not None and row_names is not False:
        if isinstance(row_names, str) or np.ndim(row_names) == 0:
            position = _row_name_column(row_names, names)
            classes[position] = "NULL"
            index = np.asarray(cells.column(position, mark, "character", False))
        else:
            index = np.array(labels_of(row_names, "row_names"), dtype=object)
        if len(index) != len(cells.records.lines):
            raise ValueError(f"'row_names' has {len(index)} for {len(cells.records.lines)} rows")
        if (bad := missing_in(index) | pd.Index(index).duplicated()).any():
            raise ValueError(
                f"the row name {index[bad.argmax()]!r} on line {cells.records.lines[bad.argmax()]} "
                "is missing or repeated; pass row_names=False to keep that column as data, or "
                "'skip' if the first line is a title"
            )
    kept = [j for j, kind in enumerate(classes) if kind != "NULL"]
    columns = [cells.column(j, mark, classes[j], as_factors) for j in kept]
    return build_frame([names[j] for j in kept], columns, index)


def _row_name_column(given: Any, names: list[str]) -> int:
    if isinstance(given, str):
        if given not in names:
            raise ValueError(f"'row_names' names no column {given!r}.{suggestion(given, names)}")
        return names.index(given)
    position = checks.integer(given, "row_names", at_least=0, at_most=len(names) - 1)
    if position == 1:
        raise ValueError(
            "'row_names' is 1, which is the first column in R and the second in Python; write "
            f"row_names=0 for the first, or row_names={names[1]!r}"
        )
    return position


@r_call("utils::read.csv", lacks=_LACKS, aliases=_ALIASES, positions=("row_names",))
def read_csv(
    file: File | None = None,
    header: bool = True,
    sep: str = _COMMA,
    quote: str = '"',
    dec: str = _POINT,
    fill: bool = True,
    comment_char: str = "",
    **arguments: Any,
) -> pd.DataFrame:
    """Read comma-separated values, as R's ``read.csv``. The arguments are those of `read_table`.

    Examples
    --------
    >>> from nprpy import read_csv
    >>> read_csv(text='name,2nd\\n"Lee, A.",4')
          name  X2nd
    0  Lee, A.     4
    """
    arguments.update(fill=fill, comment_char=comment_char)
    return read_table(file, header, sep, quote, dec, **arguments)


@r_call("utils::read.csv2", lacks=_LACKS, aliases=_ALIASES, positions=("row_names",))
def read_csv2(
    file: File | None = None,
    header: bool = True,
    sep: str = _SEMICOLON,
    quote: str = '"',
    dec: str = _COMMA,
    fill: bool = True,
    comment_char: str = "",
    **arguments: Any,
) -> pd.DataFrame:
    """`read_csv` for semicolons and decimal commas, as R's ``read.csv2``.

    Examples
    --------
    >>> from nprpy import read_csv2
    >>> read_csv2(text=["a;b", "1,5;2"])
         a  b
    0  1.5  2
    """
    return read_csv(file, header, sep, quote, dec, fill, comment_char, **arguments)


@r_call("utils::read.delim", lacks=_LACKS, aliases=_ALIASES, positions=("row_names",))
def read_delim(
    file: File | None = None,
    header: bool = True,
    sep: str = _TAB,
    quote: str = '"',
    dec: str = _POINT,
    fill: bool = True,
    comment_char: str = "",
    **arguments: Any,
) -> pd.DataFrame:
    """`read_csv` for tabs, as R's ``read.delim``.

    Examples
    --------
    >>> from nprpy import read_delim
    >>> read_delim(text=["a b\\tc", "1\\t2"])
       a.b  c
    0    1  2
    """
    return read_csv(file, header, sep, quote, dec, fill, comment_char, **arguments)
