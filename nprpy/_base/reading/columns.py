"""Records as typed columns. pandas reads the cells, and R's rules decide what it leaves as text."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.conversions import parse_number
from nprpy._base.factors import to_factor
from nprpy._base.reading.fields import BETWEEN, Records
from nprpy._core.types import Array, Column

#: What `colClasses` may name.
CLASSES = ("numeric", "double", "integer", "logical", "character", "factor", "Date", "NULL")

_LOGICAL = {"T": 1.0, "TRUE": 1.0, "F": 0.0, "FALSE": 0.0}
_ASKED_LOGICAL = _LOGICAL | {"true": 1.0, "True": 1.0, "false": 0.0, "False": 0.0}
_WHOLE = re.compile(r"\s*[-+]?\d+\s*")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# Neither a list of two answers nor grouped digits: 0,5 or 1,05 or 1234,5 or 3,1416 or 1,5e3.
_SURELY_DECIMAL = re.compile(
    r"(?![-+]?[1-9]\d{0,2}[.,]\d{3}$)([-+−].*[.,]|0?[.,]|\d+[.,](0\d|\d+[eE])|\d{3,}[.,]\d$|"
    r"\d{4,}[.,]\d\d$|\d\d?[.,]\d{4})"
)
_FIRST_ROWS = 60
_INTEGER_LIMIT = 2.0**31
# pandas 3.1 rounds decimals correctly by default, and deprecates the argument that asked for it.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_DECIMALS: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


class Cells:
    """The body of a table, cut or padded to `width` columns."""

    def __init__(
        self, records: Records, width: int, na_strings: Sequence[str], thousands: str
    ) -> None:
        self.records, self.width, self.thousands = records, width, thousands
        self.na_strings = frozenset(na_strings)
        rows = records.rows.copy()
        for i in np.flatnonzero(records.counts != width).tolist():
            rows[i] = BETWEEN.join((rows[i].split(BETWEEN) + [b""] * width)[:width])
        self._joined = b"\0".join(rows)
        self._plain: dict[str, dict[int, Array]] = {}
        self._texts: dict[int, Array] = {}

    def decimal_mark(self, sep: str) -> str:
        """The comma if only it is in use. Raises if a mark may as well mean something else."""
        commas = self._marked_cells(",")
        points = self._marked_cells(".") if commas or sep != "," else []
        if sep == ",":  # quoted commas are text, as in R, unless they can only be decimal
            columns = self._decimal_columns(",") if commas and not points else []
            if not any(self._is_surely_decimal(j, ",") for j in columns):
                return "."
        elif _may_be_grouped(points) and (commas or sep == ";"):
            raise _ambiguous(*points[0])
        elif _may_be_grouped(commas) and (points or sep != ";"):
            raise _ambiguous(*commas[0])
        if points or not commas:
            return self.checked_point()
        self._reject_uneven_zeros(",")
        return ","

    def checked_point(self) -> str:
        """The decimal point, unless the points look as if they group thousands."""
        if _may_be_grouped(self._marked_cells(".")):
            self._reject_uneven_zeros(".")
        return "."

    def column(self, column: int, mark: str, asked: str | None, as_factor: bool) -> Column:
        """A column in the class `asked`, or else in the first type that fits all its cells."""
        is_numeric = asked in (None, "numeric", "double", "integer")
        if is_numeric and (numbers := self._numbers(column, mark)) is not None:
            values = numbers.astype(np.float64)
            is_whole = asked is None and numbers.dtype.kind != "f"
            if asked == "integer" and (odd := np.abs(values - values.round()) > 0).any():
                raise self._misfit(column, int(odd.argmax()), asked)
            limit = _INTEGER_LIMIT if is_whole else 2.0**53 if asked == "integer" else 0
            fits = len(values) and (np.abs(values) < limit).all()
            return values.astype(np.int64) if fits else values
        codes, cells = pd.factorize(self._text(column, mark))
        if asked is None and all(self._is_blank(cell) or cell in _LOGICAL for cell in cells):
            asked = "logical"
        if asked not in (None, "character", "factor"):
            return self._converted(column, codes, cells, mark, str(asked))
        text = np.array([None if cell in self.na_strings else cell for cell in cells], object)
        if asked == "factor" or (as_factor and asked is None):
            return to_factor(text, "file").take(codes)
        return text[codes]

    def _read(self, joined: bytes, **options: Any) -> pd.DataFrame:
        """The cells as pandas reads them, once they are written as standard CSV."""
        quoted = joined.replace(b'"', b'""').replace(BETWEEN, b'","').replace(b"\0", b'"\n"')
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(b'"%s"\n' % quoted if self.records.rows else b""),
            names=range(self.width),
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
            **_EXACT_DECIMALS,
            **options,
        )
        return frame

    def _plain_numbers(self, mark: str) -> dict[int, Array]:
        """The columns that pandas reads as numbers, and that R would read alike."""
        if mark not in self._plain:
            # With decimal=",", pandas would accept points too. So the two change places.
            swap = bytes.maketrans(f".{mark}".encode(), f"{mark}.".encode())
            codes = {
                code.encode().translate(swap).decode(): _number_or_nan(code, mark)
                for code in self.na_strings
            }
            # pandas matches a code such as -99 by value, but R matches it as text.
            words = [code for code, number in codes.items() if math.isnan(number)]
            numeric = [number for number in codes.values() if not math.isnan(number)]
            frame = self._read(self._joined.translate(swap), na_values=["", *words])
            self._plain[mark] = {
                j: values.to_numpy()
                for j, (_, values) in enumerate(frame.items())
                if values.dtype.kind in "fi" and not (numeric and np.isin(values, numeric).any())
            }
            if mark == ".":  # text without gaps is then just as it is written
                for j, (_, values) in enumerate(frame.items()):
                    if values.dtype == "str" and not values.hasnans:
                        self._texts[j] = values.to_numpy(object)
        return self._plain[mark]

    def _text(self, column: int, mark: str) -> Array:
        """A column's cells as they are written. Those likely to be wanted next are read with it."""
        plain = self._plain_numbers(mark)
        if column not in self._texts:
            wanted = [j for j in range(self.width) if column in plain or j not in plain]
            frame = self._read(self._joined, usecols=wanted, dtype=object, na_filter=False)
            self._texts |= {j: frame[j].to_numpy() for j in wanted}
        return self._texts[column]

    def _numbers(self, column: int, mark: str) -> Array | None:
        """A column as doubles, or as integers if it is written so; None if it holds text."""
        if column in (plain := self._plain_numbers(mark)):
            return plain[column]
        cells = self._text(column, mark)
        if self.thousands:
            cells = np.array([self._ungrouped(cell) for cell in cells], object)
        try:
            numbers = np.array([self._number(cell, mark) for cell in cells])
        except ValueError:
            return None
        is_whole = (np.abs(numbers) < _INTEGER_LIMIT).all() and all(map(_WHOLE.fullmatch, cells))
        return numbers.astype(np.int64) if is_whole else numbers

    def _marked_cells(self, mark: str) -> list[tuple[str, int]]:
        """Cells with the mark, and their lines, from the columns that it makes numeric.

        The list ends at the first one in which the mark cannot group thousands.
        """
        found: list[tuple[str, int]] = []
        if (sign := mark.encode()) not in self._joined:
            return found
        numeric = {j for j in range(self.width) if self._numbers(j, mark) is not None}
        for i, row in enumerate(self.records.rows if numeric else ()):
            for j, cell in enumerate(self.records.fields(i) if sign in row else ()):
                if j in numeric and mark in cell and not math.isnan(_number_or_nan(cell, mark)):
                    found.append((cell.strip(), int(self.records.lines[i])))
                    if not _THOUSANDS.fullmatch(cell.strip()):
                        return found
        return found

    def _decimal_columns(self, mark: str) -> list[int]:
        columns = {j: self._numbers(j, mark) for j in range(self.width)}
        return [j for j, x in columns.items() if x is not None and x.dtype.kind == "f"]

    def _written(self, column: int, mark: str) -> Iterator[str]:
        """A column's distinct cells. The first rows often settle a question, and cost nothing."""
        for i in range(min(len(self.records.rows), _FIRST_ROWS)):
            yield from map(str.strip, self.records.fields(i)[column : column + 1])
        yield from map(str.strip, pd.unique(self._text(column, mark)))

    def _is_surely_decimal(self, column: int, mark: str) -> bool:
        return any(map(_SURELY_DECIMAL.match, self._written(column, mark)))

    def _reject_uneven_zeros(self, mark: str) -> None:
        """Programs write decimals to one length or without final zeros. So 1.290 beside 987 may be
        grouped, and 1,10 beside 1,1 may be a list."""
        for j in self._decimal_columns(mark):
            if self._is_surely_decimal(j, mark):
                continue
            cells = [cell for cell in self._written(j, mark) if not self._is_blank(cell)]
            ends = [cell.partition(mark)[2] for cell in cells]
            for cell, end in zip(cells, ends, strict=True) if len(set(map(len, ends))) > 1 else ():
                if len(end) > 1 and end[-1] == "0":
                    row = [text.strip() for text in self._text(j, mark)].index(cell)
                    raise _ambiguous(cell, int(self.records.lines[row]))

    def _ungrouped(self, cell: str) -> str:
        if not self.thousands or cell in self.na_strings:
            return cell
        sign = r"\s" if self.thousands == " " else re.escape(self.thousands)
        is_grouped = re.fullmatch(rf"\s*[-+−]?[1-9]\d{{0,2}}({sign}\d{{3}})+([.,]\d*)?\s*", cell)
        return re.sub(sign + r"(?=\d{3}(?!\d))", "", cell) if is_grouped else cell

    def _is_blank(self, cell: str) -> bool:
        return cell in self.na_strings or not cell.strip()

    def _number(self, cell: str, mark: str) -> float:
        return math.nan if self._is_blank(cell) else _parse(cell, mark)

    def _converted(self, column: int, codes: Array, cells: Array, mark: str, asked: str) -> Array:
        converted: list[Any] = []
        for cell in cells:
            try:
                if self._is_blank(cell):
                    converted.append(None if asked == "Date" else math.nan)
                elif asked == "Date":
                    day = pd.to_datetime(cell.replace("/", "-"), format="%Y-%m-%d")
                    converted.append(day.date())
                elif asked == "logical":
                    converted.append(_ASKED_LOGICAL[cell])
                else:
                    converted.append(_parse(self._ungrouped(cell), mark))
            except (KeyError, ValueError):
                raise self._misfit(column, int((codes == len(converted)).argmax()), asked) from None
        distinct = np.array(converted, dtype=object if asked == "Date" else np.float64)
        is_boolean = asked == "logical" and not np.isnan(distinct).any()
        return (distinct.astype(bool) if is_boolean else distinct).take(codes)

    def _misfit(self, column: int, row: int, asked: str) -> ValueError:
        cell, line = self.records.fields(row)[column], self.records.lines[row]
        return ValueError(f"line {line} has {cell!r}, but 'colClasses' asks for {asked!r} there")


def _may_be_grouped(cells: list[tuple[str, int]]) -> bool:
    return bool(cells) and all(_THOUSANDS.fullmatch(cell) for cell, _ in cells)


def _ambiguous(cell: str, line: int) -> ValueError:
    mark, other = ",." if "," in cell else ".,"
    rival = f"dec={other!r} if it is text"
    if _THOUSANDS.fullmatch(cell):
        rival = f"thousands={mark!r} if it groups digits"
    return ValueError(
        f"line {line} has {cell!r}; pass dec={mark!r} if its mark is decimal, or {rival}"
    )


def _parse(cell: str, mark: str) -> float:
    cell = cell.replace("\N{MINUS SIGN}", "-")
    return parse_number(cell if mark == "." else cell.replace(".", "?").replace(mark, "."))


def _number_or_nan(cell: str, mark: str) -> float:
    try:
        return _parse(cell, mark)
    except ValueError:
        return math.nan
