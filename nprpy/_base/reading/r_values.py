"""R's objects, as the rdata package parses them, in the forms that nprpy uses.

rdata's own converter gives masked arrays, xarrays and nullable columns, and passes on code.
"""

import codecs
import math
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes
from nprpy._base.frames import build_frame, spread_columns
from nprpy._base.values import spelt
from nprpy._core.attributes import with_attributes
from nprpy._core.limits import memory_limit
from nprpy._core.named import NamedArray
from nprpy._core.types import Array

_CODE = {
    "CLO": "a function",
    "BUILTIN": "a function",
    "SPECIAL": "a function",
    "LANG": "a formula or a call",
    "EXPR": "an expression",
    "SYM": "a symbol",
    "ENV": "an environment",
    "GLOBALENV": "an environment",
    "S4": "an S4 object",
}
_LATIN1, _UTF8 = 4, 8
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


class Refused(Exception):
    """An object that is whole, but that cannot be read."""


def pairs(node: Any) -> dict[str, Any]:
    """The nodes of a pairlist, such as the attributes of an object, by name."""
    found = {}
    while node is not None and node.info.type.name == "LIST":
        found[_symbol(node.tag)], node = node.value
    return found


def _symbol(node: Any) -> str:
    return str((node.referenced_object or node).value.value.decode(errors="replace"))


class Converter:
    """Converts the objects of one file, whose unmarked strings are in `encoding`."""

    def __init__(self, encoding: str | None) -> None:
        name = codecs.lookup(encoding or "ascii").name
        self.encoding = "utf-8" if name == "ascii" else name
        self.expanded = 0

    def value(self, node: Any, where: str, *, is_column: bool = False) -> Any:
        """The object of a node, which errors call `where`."""
        node = node.referenced_object or node
        kind = node.info.type.name
        if kind in ("NIL", "NILVALUE"):
            return None
        nodes = pairs(node.value[2] if kind == "ALTREP" else node.attributes)
        if kind == "ALTREP" and _symbol(node.value[0].value[0]) == "wrap_list":
            node, kind = node.value[1].value[0], "VEC"

        def attribute(name: str) -> Any:
            return self.value(nodes[name], where, is_column=True) if name in nodes else None

        classes = set(() if "class" not in nodes else attribute("class"))
        if "POSIXlt" in classes:
            raise Refused(f"{where} is a POSIXlt time; convert it with as.POSIXct in R")
        names = attribute("names")
        if kind == "VEC":
            keys = [None] * len(node.value) if names is None else list(names)
            is_frame = "data.frame" in classes
            items = [
                self.value(item, f"{where}[{key or i!r}]", is_column=is_frame)
                for i, (key, item) in enumerate(zip(keys, node.value, strict=True))
            ]
            if is_frame:
                return _frame(keys, items, attribute("row.names"))
            if "dim" in nodes:
                raise Refused(f"{where} is a matrix of lists, which is not supported")
            if names is None:
                return items
            named: dict[str | int, Any] = {}
            for i, (key, item) in enumerate(zip(keys, items, strict=True)):
                named[key if key and key not in named else i] = item
            return named

        values = self._vector(node, where)
        if "factor" in classes:
            return _factor(values, attribute("levels"), "ordered" in classes)
        if classes & {"Date", "POSIXct", "difftime"}:
            return _times(values, classes, attribute("tzone"), attribute("units"))
        if "integer64" in classes:  # the bits of an integer, kept in a double
            whole = values.view(np.int64)
            is_gap = whole == np.iinfo(np.int64).min
            values = np.where(is_gap, np.nan, whole) if is_gap.any() else whole
        if "dist" in classes:
            return _square(values, int(attribute("Size")[0]), attribute("Labels"))
        result: Any = values
        if "dim" in nodes:
            result = np.ascontiguousarray(values.reshape(attribute("dim"), order="F"))
            if "dimnames" in nodes:
                result = self._with_dimnames(result, nodes["dimnames"], "table" in classes)
        elif names is not None and not is_column:
            result = NamedArray(values, spelt(names, "<NA>"))
        elif len(values) == 1 and not is_column:
            return values.item()
        return with_attributes(result, {"tsp": attribute("tsp")}) if "tsp" in nodes else result

    def _with_dimnames(self, values: Array, node: Any, is_table: bool) -> NamedArray:
        def labels(part: Any) -> Any:
            found = None if part is None else self.value(part, "dimnames", is_column=True)
            return None if found is None else spelt(found, "<NA>")

        headings = labels(pairs(node.attributes).get("names"))
        if headings is None and is_table:
            headings = [""] * values.ndim
        return NamedArray(values, *map(labels, node.value), headings=headings)

    def _vector(self, node: Any, where: str) -> Array:
        """The bare values. Integers and booleans with gaps are doubles."""
        kind = node.info.type.name
        if kind == "ALTREP":
            return self._expand(_symbol(node.value[0].value[0]), node.value[1], where)
        if kind == "STR":
            return np.array([self._text(cell, where) for cell in node.value], object)
        if kind not in ("LGL", "INT", "REAL", "CPLX"):
            what = _CODE.get(kind, f"of R's type {kind}")
            raise Refused(f"{where} is {what}, which is not supported; only data are read")
        if np.ma.is_masked(node.value):
            return np.asarray(node.value.astype(np.float64).filled(np.nan))
        values = np.asarray(node.value, np.int64 if kind == "INT" else None)
        if kind == "REAL" and values.dtype == np.float64:
            # R's NA is a signalling NaN, at which NumPy would warn.
            is_na = values.view(np.int64) == 0x7FF00000000007A2
            values[is_na] = np.nan
        return values

    def _expand(self, form: str, state: Any, where: str) -> Array:
        """A vector that R keeps in a compact form, such as 1:n."""
        if form.startswith("wrap_"):
            return self._vector(state.value[0], where)
        if form == "deferred_string":
            return spelt(self._vector(state.value[0], where))
        if form not in ("compact_intseq", "compact_realseq"):
            raise Refused(f"{where} is stored as {form!r}, which is not supported")
        count, start, step = state.value
        self.expanded += max(int(count), 0)
        if 32 * self.expanded > memory_limit():
            raise Refused(f"{where} has {count:.3g} values, which would not fit in memory")
        values = start + step * np.arange(count)
        return np.asarray(values, np.int64 if form == "compact_intseq" else np.float64)

    def _text(self, cell: Any, where: str) -> str | None:
        flags = cell.info.gp
        encoding = "utf-8" if flags & _UTF8 else "latin-1" if flags & _LATIN1 else self.encoding
        try:
            return None if cell.value is None else str(cell.value.decode(encoding))
        except UnicodeDecodeError:
            raise Refused(
                f"{where} holds text that is not in {encoding}; convert it with iconv in R"
            ) from None


def _factor(codes: Array, levels: Array, ordered: bool) -> pd.Categorical:
    if ((codes < 1) | (codes > len(levels))).any():
        raise ValueError("a factor has a code without a level")
    codes = np.nan_to_num(codes).astype(np.int64) - 1
    return from_codes(codes, spelt(levels, "<NA>").tolist(), ordered=ordered)


@np.errstate(invalid="raise", over="raise")
def _times(values: Array, classes: set[str], zone: Any, units: Any) -> Any:
    counts = np.where(np.isfinite(values), values, np.nan)
    if "Date" in classes:
        return np.floor(counts).astype("M8[D]")
    if "difftime" in classes:
        return np.rint(counts * _SECONDS[units[0]] * 1e6).astype("m8[us]")
    times = pd.DatetimeIndex(np.rint(counts * 1e6).astype("M8[us]"), tz="UTC")
    return times.tz_convert(zone[0] if zone is not None and zone[0] else "UTC").array


def _square(distances: Array, size: int, labels: Any) -> Any:
    if len(distances) != math.comb(size, 2):
        raise ValueError("the distances do not fill their triangle")
    square = np.zeros((size, size))
    square[np.triu_indices(size, 1)] = distances
    square = square + square.T
    return square if labels is None else NamedArray(square, spelt(labels), spelt(labels))


def _frame(keys: list[Any], items: list[Any], rows: Array) -> pd.DataFrame:
    columns: list[tuple[str, Any]] = []
    for position, (key, item) in enumerate(zip(keys, items, strict=True)):
        if isinstance(item, list | dict):
            cells = item.values() if isinstance(item, dict) else item
            columns.append((key, np.fromiter(cells, object, len(item))))
        elif item.ndim > 1 or item.dtype.kind in "Mm":
            columns += spread_columns(key, item, position)
        else:
            columns.append((key, item if isinstance(item, pd.Categorical) else np.asarray(item)))
    # R writes the row names 1 to n as NA and n.
    is_compact = rows.dtype.kind == "f"
    labels = None if is_compact else spelt(rows)
    if labels is not None and (labels == spelt(np.arange(1, len(rows) + 1))).all():
        labels = None
    count = abs(int(rows[1])) if is_compact else len(rows)
    if any(len(column) != count for _, column in columns):
        raise ValueError("the columns have unequal lengths")
    return build_frame([key for key, _ in columns], [column for _, column in columns], labels)
