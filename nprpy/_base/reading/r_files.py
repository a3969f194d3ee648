"""`readRDS` and `load`. The rdata package parses the file, and its objects are converted here.

rdata's own converter gives masked arrays, xarrays and nullable columns, and passes on code.
"""

import codecs
import math
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes
from nprpy._base.frames import build_frame, spread_columns
from nprpy._base.reading.source import R_OBJECT, R_WORKSPACE, File, fetch, other_format
from nprpy._base.values import labels_of, spelt
from nprpy._core.attributes import with_attributes
from nprpy._core.limits import memory_limit, require_memory
from nprpy._core.messages import suggestion
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data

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

# How ASCII, UTF-8 and missing strings and NULL start. The parser takes 400 bytes for each.
_SMALL_OBJECTS = (b"\0\4\0\t", b"\0\0\x80\t", b"\0\0\0\t\xff", b"\0\0\0\xfe\0\0\0\xfe")
_LIST_OF_TWO, _NULL = struct.pack(">ii", 19, 2), struct.pack(">i", 254)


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


@r_call("base::readRDS", lacks={"refhook": None})
def readRDS(file: File) -> Any:
    """The one object that R's ``saveRDS`` wrote, as R's ``readRDS``.

    Parameters
    ----------
    file : path, URL or file opened in binary mode

    Returns
    -------
    object
        A data frame, factor, array, `NamedArray`, number, string, dict or list. The manual's page
        on base R has the table.

    Notes
    -----
    Nothing is evaluated. Functions, formulas, environments and S4 objects raise `ValueError`, and
    so do fitted models, which hold them.

    Examples
    --------
    >>> import io
    >>> from nprpy import readRDS
    >>> readRDS(io.BytesIO(b"A\\n2\\n263171\\n131840\\n14\\n2\\n0.5\\nNA\\n"))
    array([0.5, nan])
    """
    content = _content(file, R_OBJECT, "an .rds file")
    with _blaming_the_file():
        if is_portable := content.startswith(b"X"):
            # The parser would not notice that a last vector is cut short, so something follows it.
            start = 18 + int.from_bytes(content[14:18]) if content[5] == 3 else 14
            content = b"".join([content[:start], _LIST_OF_TWO, content[start:], _NULL])
        root, converter = _parse(content)
        return converter.value(root.value[0] if is_portable else root, "the object")


@r_call("base::load", lacks={"envir": ..., "verbose": False})
def load(file: File, *, only: Data | None = None) -> dict[str, Any]:
    """The objects that R's ``save`` wrote to an .RData or .rda file, for R's ``load``.

    Parameters
    ----------
    file : path, URL or file opened in binary mode
    only : str or sequence of str, optional
        The objects to read, if the others are not wanted or cannot be read.

    Returns
    -------
    dict
        Each object under its name in R, as `readRDS` would give it. No variable is assigned.

    Examples
    --------
    >>> import io
    >>> from nprpy import load
    >>> saved = b"RDA2 A 2 263171 131840 1026 1 262153 1 n 13 1 12 254 ".replace(b" ", b"\\n")
    >>> load(io.BytesIO(saved))
    {'n': 12}
    """
    objects = saved_objects(file)
    wanted = list(objects) if only is None else labels_of(only, "only")
    for name in set(wanted) - objects.keys():
        raise ValueError(f"'only' names no object {name!r}.{suggestion(name, objects)}")
    values, errors = {}, []
    for name in wanted:
        try:
            values[name] = objects[name]()
        except ValueError as error:
            errors.append(error)
    if errors:
        way_out = f"; pass only={list(values)} to read the rest" if values else ""
        raise ValueError(f"{errors[0]}{way_out}") from errors[0]
    return values


def saved_objects(file: File) -> dict[str, Callable[[], Any]]:
    """For each name in an .RData file, a function that converts its object."""
    content = _content(file, R_WORKSPACE + rb"[XAB]\r?\n", "an .RData file")
    with _blaming_the_file():
        root, converter = _parse(
            content.partition(b"\n")[2]
        )  # after its first line, it is one list
        nodes = pairs(root)

    def later(name: str) -> Callable[[], Any]:
        return _blaming_the_file()(lambda: converter.value(nodes[name], repr(name)))

    return {name: later(name) for name in nodes}


def _content(file: File, start: bytes, kind: str) -> bytes:
    content = fetch(file)
    if not isinstance(content, bytes):
        raise TypeError("'file' must be opened in binary mode")
    if not re.match(start, content):
        found = other_format(content)
        rest = f" but {found}" if found else "; if it is a table of text, use read_table"
        raise ValueError(f"'file' is not {kind}{rest}")
    count = sum(map(content.count, _SMALL_OBJECTS))
    require_memory(len(content) / 2 + 50 * count, "reading 'file'", "save it in parts")
    return content


def _parse(content: bytes) -> tuple[Any, Converter]:
    from rdata.parser import parse_data

    # rdata's own expansion of compact vectors has no limit, and drops the end of 5:1.
    parsed = parse_data(content, expand_altrep=False, extension=".rds")
    return parsed.object, Converter(parsed.extra.encoding)


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise ValueError(str(error)) from None
    except NotImplementedError as error:
        raise ValueError(f"'file' holds an object that is not supported: {error}") from error
    except RecursionError:
        raise ValueError("'file' holds too many objects, or lists nested too deeply") from None
    except Exception as error:  # damage shows as any kind of error
        raise ValueError(
            "'file' is damaged, or holds an object that is not supported and cannot be skipped, "
            "such as a glm; if R can read it, save the data alone"
        ) from error
