"""The content of a file, as UTF-8 with plain line ends."""

import importlib
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from typing import IO, Any, TypeAlias

from nprpy._base.values import labels_of
from nprpy._core.limits import require_memory

#: A path, a URL or an open file.
File: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]

_SIGNATURES = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY", "lzma": rb"\xfd7zXZ\x00"}
_CHUNK, _KEPT_UNMEASURED = 2**22, 2**28
#: How R's own files start, once they are unpacked.
R_OBJECT = rb"X\n\0\0\0[\x02\x03]|B\n[\x02\x03]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\s"
R_WORKSPACE = rb"RD[XAB][23]\n"
_OTHER_FORMATS = {
    R_OBJECT: "an .rds file; read it with readRDS",
    R_WORKSPACE: "an .RData file; read it with load",
    rb"PK\x03\x04": "a workbook or a zip archive; read it with pandas.read_excel, or unpack it",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook; read it with pandas.read_excel",
    rb"PAR1[\0-\x08\x15]": "a Parquet file; read it with pandas.read_parquet",
    rb"ARROW1\0": "a Feather file; read it with pandas.read_feather",
    rb"<stata_dta>|[nqrs][\x01\x02]\x01": "a Stata file; read it with pandas.read_stata",
    rb"\$FL[23]@": "an SPSS file; read it with pandas.read_spss",
    rb"\0{12}\xc2\xea\x81": "a SAS file; read it with pandas.read_sas",
    rb"\x93NUMPY": "a NumPy file; read it with numpy.load",
}


def read_content(file: File | None, text: object, encoding: str) -> bytes:
    """All of `file` or `text`. Every line of the result ends in a line feed."""
    if (file is None) == (text is None):
        raise TypeError("give either 'file' or 'text'")
    content = fetch(file) if text is None else "\n".join(labels_of(text, "text"))
    if isinstance(content, bytes) and (kind := other_format(content)):
        raise ValueError(f"'file' is not text but {kind}")
    if encoding or isinstance(content, str) or not content.isascii():
        decoded = content if isinstance(content, str) else _decoded(content, encoding)
        # An accent may be stored apart from its letter, and must not make another name or level.
        content = unicodedata.normalize("NFC", decoded.removeprefix("\ufeff")).encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (nul := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, nul) + 1
        raise ValueError(
            f"line {line} holds a null byte, so the file is not plain text in this encoding; if it "
            "is UTF-16, pass fileEncoding='UTF-16'"
        )
    return bytes(content if content.endswith(b"\n") else content + b"\n")


def other_format(content: bytes) -> str | None:
    """What kind of file this is and what reads it, if it is a known kind that is not text."""
    return next((kind for start, kind in _OTHER_FORMATS.items() if re.match(start, content)), None)


def fetch(file: Any) -> Any:
    """All that a path, a URL or an open file holds, unpacked."""
    if hasattr(file, "read"):
        content = file.read()
    elif isinstance(file, str) and file.startswith(("http://", "https://")):
        from urllib.request import urlopen

        with urlopen(file, timeout=60) as response:
            content = response.read()
    elif isinstance(file, str | os.PathLike):
        with open(os.path.expanduser(file), "rb", buffering=0) as opened:
            content = opened.read()
    else:
        raise TypeError(f"'file' must be a path or an open file, not a {type(file).__name__}")
    for module, signature in _SIGNATURES.items():
        if isinstance(content, bytes) and re.match(signature, content):
            return _unpacked(content, module)
    return content


def _unpacked(content: bytes, module: str) -> bytes:
    """A small file can unpack to any size, so a large one is measured before it is kept."""

    def chunks() -> Iterator[bytes]:
        try:
            with importlib.import_module(module).open(io.BytesIO(content)) as stream:
                yield from iter(lambda: stream.read(_CHUNK), b"")
        except Exception as error:  # each module has errors of its own
            raise ValueError(f"'file' is a damaged {module} file: {error}") from error

    kept, size = [], 0
    for chunk in chunks():
        size += len(chunk)
        # The readers hold about four copies.
        require_memory(size / 2, "'file', once unpacked,", "save it in parts")
        if size <= _KEPT_UNMEASURED:
            kept.append(chunk)
    return b"".join(kept if size <= _KEPT_UNMEASURED else chunks())


def _decoded(content: bytes, encoding: str) -> str:
    name = encoding.upper().removesuffix("-BOM").replace("UCS-2", "UTF-16") or "UTF-8"
    try:
        return content.decode(name)
    except LookupError:
        raise ValueError(f"'fileEncoding' is {encoding!r}, which is no known encoding") from None
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(name, "replace")
        line = len((before + ".").splitlines())
        raise ValueError(
            f"line {line} is not in {name}; pass the file's encoding as 'fileEncoding', such as "
            "'cp1252' for Windows or 'UTF-16' for Excel's Unicode text"
        ) from None
