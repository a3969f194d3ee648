"""Names and expressions as R writes them in formulas and coefficients."""

import functools
import re

from nprpy._core.printing import label
from nprpy._rsyntax.tokens import CONSTANTS, KEYWORDS, PYTHON_CONSTANTS
from nprpy._rsyntax.tree import Node, chain

_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_TIGHT = {"/", "^", ":", "%%", "%/%", "//", "%"}
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})


@functools.lru_cache(maxsize=1024)
def is_plain_name(text: str) -> bool:
    """Whether `text` is a variable's name as it stands, with no need of backticks."""
    reserved = text in CONSTANTS or text in KEYWORDS or text in PYTHON_CONSTANTS or text == "."
    return not reserved and _NAME.fullmatch(text) is not None


def spelt_name(name: str) -> str:
    """A name, in backticks if it needs them."""
    return name if is_plain_name(name) else _quoted(name, "`")


def _quoted(text: str, quote: str) -> str:
    return quote + text.translate(_ESCAPES).replace(quote, "\\" + quote) + quote


def deparse(node: Node) -> str:
    """An expression as R's ``deparse`` gives it: ``bs(x,df=5)`` is ``bs(x, df = 5)``."""
    value, parts = node.value, node.parts
    match node.kind:
        case "name":
            return "." if value == "." and node.end - node.start == 1 else spelt_name(value)
        case "number":
            return label(float(value))  # R's coefficients spell 2L as 2
        case "string":
            return _quoted(value, '"')
        case "unary":
            return f"{value}{deparse(parts[0])}"
        case "binary":
            first, links = chain(node)
            words = [deparse(first)]
            for link in links:
                sign = link.value if link.value in _TIGHT else f" {link.value} "
                words += [sign, deparse(link.parts[1])]
            return "".join(words)
        case "member":
            return f"{deparse(parts[0])}{value}{deparse(parts[1])}"
        case "call" | "index":
            inner = ", ".join(
                deparse(part) if keyword is None else f"{spelt_name(keyword)} = {deparse(part)}"
                for keyword, part in node.arguments()
            )
            return deparse(parts[0]) + (f"({inner})" if node.kind == "call" else f"[{inner}]")
        case "group" | "list":
            inner = ", ".join(map(deparse, parts))
            is_single = node.kind == "list" and len(parts) == 1
            return f"[{inner}]" if value == "[" else f"({inner}{',' * is_single})"
        case "slice":
            return ":".join(map(deparse, parts)).removesuffix(":")
    return value or ""
