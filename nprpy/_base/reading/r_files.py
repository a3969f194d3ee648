"""`readRDS` and `load`. The rdata package parses the file, and `r_values` converts the parts."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from nprpy._base.reading.r_values import Converter, Refused, pairs
from nprpy._base.reading.source import R_OBJECT, R_WORKSPACE, File, fetch, other_format
from nprpy._base.values import labels_of
from nprpy._core.limits import require_memory
from nprpy._core.messages import suggestion
from nprpy._core.signature import r_call
from nprpy._core.types import Data

# How ASCII, UTF-8 and missing strings and NULL start. The parser takes 400 bytes for each.
_SMALL_OBJECTS = (b"\0\4\0\t", b"\0\0\x80\t", b"\0\0\0\t\xff", b"\0\0\0\xfe\0\0\0\xfe")
_LIST_OF_TWO, _NULL = struct.pack(">ii", 19, 2), struct.pack(">i", 254)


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
