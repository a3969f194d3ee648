"""The content of a file, as UTF-8 with plain line ends."""

import importlib
import os
import re
import unicodedata
from typing import IO, Any, TypeAlias

from nprpy._base.values import labels_of

#: A path, a URL or an open file.
File: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]

_SIGNATURES = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY", "lzma": rb"\xfd7zXZ\x00"}


def read_content(file: File | None, text: object, encoding: str) -> bytes:
    """All of `file` or `text`. Every line of the result ends in a line feed."""
    if (file is None) == (text is None):
        raise TypeError("give either 'file' or 'text'")
    content = _fetch(file) if text is None else "\n".join(labels_of(text, "text"))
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


def _fetch(file: Any) -> Any:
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
            try:
                return importlib.import_module(module).decompress(content)
            except Exception as error:  # each module has errors of its own
                raise ValueError(f"'file' is a damaged {module} file: {error}") from error
    return content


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
