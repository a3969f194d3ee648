"""Fields as typed columns."""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.conversions import parse_number
from nprpy._base.decimals import COMMA, POINT, powers_of_ten
from nprpy._base.factors import from_codes, to_factor
from nprpy._base.reading import kernels
from nprpy._base.reading.fields import Fields
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Bools, Floats, Ints

#: What `colClasses` may name.
CLASSES = ("numeric", "double", "integer", "logical", "character", "factor", "Date", "NULL")

_MARKS = {".": POINT, ",": COMMA}
_LOGICAL = {"T": 1.0, "TRUE": 1.0, "F": 0.0, "FALSE": 0.0}
_ASKED_LOGICAL = _LOGICAL | {"true": 1.0, "True": 1.0, "false": 0.0, "False": 0.0}
_WHOLE = re.compile(r"[-+]?\d{1,9}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def parse_cells(records: Fields, width: int) -> tuple[Floats, Bools]:
    """The plain decimals, with a row per column and NaN elsewhere, and what each column holds."""
    values, powers = np.empty((width, len(records.lines))), powers_of_ten()

    def parse(start: int, stop: int) -> Bools:
        seen = np.zeros((width, kernels.OTHER + 1), bool)
        firsts = records.firsts[start : stop + 1]
        kernels.read_decimals(records.text, records.ends, firsts, powers, start, values, seen)
        return seen

    blocks = map_blocks(parse, len(records.lines), cost_each=20 * width)
    return values, functools.reduce(np.logical_or, blocks)


class Cells:
    """The body of a table. The kernel has read the plain decimals; the rest is settled here."""

    def __init__(self, records: Fields, width: int, na_strings: Sequence[str]) -> None:
        self.records = records
        self.na_strings = frozenset(na_strings)
        self.values, self.seen = parse_cells(records, width)
        self._is_numeric: dict[tuple[int, str], bool] = {}
        for code in self.na_strings:  # a code such as -99 is matched as text, like any other
            if math.isfinite(number := _number_or_nan(code.replace(",", "."))):
                coded = self.values == number
                self.values[coded] = np.nan
                self.seen[:, kernels.OTHER] |= coded.any(axis=1)

    def decimal_mark(self, sep: str) -> str:
        """The comma if only it is in use. Raises if a mark may as well separate thousands."""
        if not self.seen[:, COMMA].any():
            return "."
        commas, points = self._marked_cells(","), self._marked_cells(".")
        grouped = {
            mark: cells
            for mark, cells in ((".", points), (",", commas))
            if cells and all(_THOUSANDS.fullmatch(cell) for cell in cells)
        }
        if not commas or (sep == "," and (points or grouped)):
            return "."
        if grouped and (points or sep != ";"):
            cell, line = next(iter(next(iter(grouped.values())).items()))
            raise ValueError(
                f"line {line} has {cell!r}, whose mark may be decimal or may group thousands; pass "
                "dec=',' or dec='.'"
            )
        return "." if points else ","

    def _marked_cells(self, mark: str) -> dict[str, int]:
        """Cells with the mark, and their lines, from the columns that it makes numeric."""
        found: dict[str, int] = {}
        for column in np.flatnonzero(self.seen[:, _MARKS[mark]]).tolist():
            if not self._reads_as_numbers(column, mark):
                continue
            # A few cells mostly show that the mark is decimal, which spares reading them all.
            for records in (self.records.between(0, 100), self.records):
                codes, cells = records.distinct(column)
                lines = records.lines[np.unique(codes, return_index=True)[1]].tolist()
                marked = {
                    c.strip(): line for c, line in zip(cells, lines, strict=True) if mark in c
                }
                found = marked | found
                if not all(map(_THOUSANDS.fullmatch, marked)):
                    return found
        return found

    def _is_blank(self, cell: str) -> bool:
        return cell in self.na_strings or not cell.strip()

    def _reads_as_numbers(self, column: int, mark: str) -> bool:
        if (column, mark) not in self._is_numeric:
            self._is_numeric[column, mark] = self._finish_numbers(column, mark)
        return self._is_numeric[column, mark]

    def _finish_numbers(self, column: int, mark: str) -> bool:
        """Fill in the cells that the kernel left, unless one of them is not a number."""
        seen, values = self.seen[column], self.values[column]
        if any(seen[kind] for other, kind in _MARKS.items() if other != mark):
            return False
        if not seen[kernels.OTHER]:
            return True
        left = np.flatnonzero(np.isnan(values))
        for rows in (left[:8], left) if len(left) > 100 else (left,):  # text mostly shows at once
            codes, cells = self.records.distinct(column, rows)
            try:
                numbers = [self._number(cell, mark) for cell in cells]
            except ValueError:
                return False
        values[left] = np.array(numbers)[codes]
        whole = all(self._is_blank(cell) or _WHOLE.fullmatch(cell.strip()) for cell in cells)
        seen[kernels.FRACTION] |= not whole or bool(np.isnan(numbers).any())
        return True

    def _number(self, cell: str, mark: str) -> float:
        if self._is_blank(cell):
            return math.nan
        cell = cell.replace("\N{MINUS SIGN}", "-")
        return parse_number(cell if mark == "." else cell.replace(".", "?").replace(mark, "."))

    def column(self, column: int, mark: str, asked: str | None, as_factor: bool) -> Any:
        """A column in the class `asked`, or else in the first type that fits all its cells."""
        if asked in (None, "numeric", "double", "integer") and self._reads_as_numbers(column, mark):
            values = self.values[column]
            if asked == "integer" and (odd := np.abs(values - values.round()) > 0).any():
                raise self._misfit(column, int(odd.argmax()), asked)
            is_whole = asked is None and not self.seen[column, kernels.FRACTION]
            is_whole |= asked == "integer" and bool((np.abs(values) < 2.0**53).all())
            return values.astype(np.int64) if is_whole and len(values) else values
        codes, cells = self.records.distinct(column)
        if asked is None and all(self._is_blank(cell) or cell in _LOGICAL for cell in cells):
            asked = "logical"
        if asked not in (None, "character", "factor"):
            return self._converted(column, codes, cells, mark, str(asked))
        text = np.array(cells, dtype=object)
        for cell in self.na_strings.intersection(cells):
            text[cells.index(cell)] = None
        if asked == "factor" or (as_factor and asked is None):
            levels = to_factor(text, "file")
            return from_codes(levels.codes[codes], levels.categories)
        return text[codes]

    def _converted(
        self, column: int, codes: Ints, cells: list[str], mark: str, asked: str
    ) -> Array:
        converted: list[Any] = []
        for cell in cells:
            try:
                if self._is_blank(cell):
                    converted.append(None if asked == "Date" else math.nan)
                elif asked == "Date":
                    day = pd.to_datetime(cell.replace("/", "-"), format="%Y-%m-%d")
                    converted.append(day.date())
                else:
                    is_logical = asked == "logical"
                    converted.append(
                        _ASKED_LOGICAL[cell] if is_logical else self._number(cell, mark)
                    )
            except (KeyError, ValueError):
                raise self._misfit(column, int((codes == len(converted)).argmax()), asked) from None
        distinct = np.array(converted, dtype=object if asked == "Date" else np.float64)
        is_boolean = asked == "logical" and not np.isnan(distinct).any()
        return (distinct.astype(bool) if is_boolean else distinct)[codes]

    def _misfit(self, column: int, row: int, asked: str) -> ValueError:
        cell, line = self.records.record(row)[column], self.records.lines[row]
        return ValueError(f"line {line} has {cell!r}, but 'colClasses' asks for {asked!r} there")


def _number_or_nan(text: str) -> float:
    try:
        return parse_number(text)
    except ValueError:
        return math.nan
