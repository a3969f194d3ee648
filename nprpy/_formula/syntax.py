"""A formula's text: the part of R's grammar that it may use, its variables and their spelling."""

import functools
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._core.printing import label
from nprpy._core.signature import r_call
from nprpy._formula.operators import ARITHMETIC, COMPARISONS
from nprpy._rsyntax.parser import parse_expression
from nprpy._rsyntax.tokens import CONSTANTS, KEYWORDS, PYTHON_CONSTANTS
from nprpy._rsyntax.tree import Node, SourceError, chain, walk

_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_TIGHT = {"/", "^", ":", "%%", "%/%", "//", "%"}
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})

_RULE = "subscripts in a formula are Python's, which count from 0"

_ALGEBRA = {"+", "-", "*", "/", ":", "^", "%in%"}
_SIGNS = {*ARITHMETIC, *COMPARISONS, "&", "&&", "|", "||", "!", ":", "%in%", "in", "%*%"}
_WORDS = re.compile(r"[\w.]+(?: +[\w.]+)*")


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


def as_subscript(key: Any) -> Any:
    """Arithmetic is in doubles, and NumPy's subscripts are not."""
    if isinstance(key, pd.arrays.BooleanArray):
        return key.to_numpy(dtype=bool, na_value=False)
    if isinstance(key, float) or (isinstance(key, np.ndarray) and key.dtype.kind == "f"):
        return np.asarray(key).astype(np.intp)[()]
    return key


def is_negated(key: Node) -> bool:
    return key.kind == "unary" and key.value == "-"


def keeps_rows(index: Node) -> bool:
    """Whether a subscript picks a column by name, or the leading rows."""
    key = index.parts[1]
    if key.kind != "slice":
        return key.kind == "string"
    start, stop, step = key.parts
    return (
        start.value in (None, 0)
        and not start.parts
        and step.kind == "empty"
        and not is_negated(stop)
    )


def r_subscript(index: Node) -> str | None:
    """Why a subscript can only be R's, with the Python for it; None if it may be Python's."""
    owner, *keys = index.parts
    after_dollar = owner.kind == "member" and owner.value == "$"
    if any(key.kind == "empty" or (after_dollar and _is_r_range(key)) for key in keys):
        python = f"{deparse(owner)}[{', '.join(map(_in_python, keys))}]"
        return f"{_RULE}: for R's {deparse(index)}, write {python}"
    if any(map(holds_sequence, keys)):
        return f"{_RULE}: for R's x[1:20] write x[:20], and for x[-(1:20)] write x[20:]"
    return None


def holds_sequence(node: Node) -> bool:
    """Whether R's ``a:b`` gives the positions, rather than serve in a test such as ``%in%``."""
    if node.kind == "call" and node.parts[0].value != "c":
        return False
    signs = {part.value for part in walk(node) if part.kind == "binary"}
    return ":" in signs and signs <= {":", "+", "-", "*", "/"}


def r_exclusion(index: Node) -> str:
    """The message for a negative subscript that was meant to leave rows out."""
    owner, key = deparse(index.parts[0]), index.parts[1].parts[0]
    python = f"{owner}[1:]" if key.value == 1 else f"np.delete({owner}, {_in_python(key)})"
    return f"{_RULE} and leave nothing out: for R's {deparse(index)}, write {python}"


def _is_r_range(key: Node) -> bool:
    if key.kind != "slice":
        return False
    start, stop, step = key.parts
    is_open = stop.kind == "empty" or is_negated(stop) or step.kind != "empty"
    return start.kind == "number" and 1 <= abs(start.value) < np.inf and not is_open


def _in_python(key: Node) -> str:
    if key.kind == "number":
        return f"{key.value - 1:.0f}"
    if _is_r_range(key):
        return f"{int(key.parts[0].value.real) - 1 or ''}:{deparse(key.parts[1])}"
    return deparse(key) or ":"


class _SourceTypeError(SourceError, TypeError):
    """A `TypeError` that points into a formula."""


def failure(error: Exception, source: str, start: int, end: int) -> SourceError:
    """`error` as one that points at ``source[start:end]``. A `TypeError` stays one."""
    cause = error.cause if isinstance(error, SourceError) else str(error)
    if not isinstance(error, ValueError | TypeError):
        cause = f"cannot evaluate {source[start:end]}: {type(error).__name__}: {error}"
    kind = _SourceTypeError if isinstance(error, TypeError) else SourceError
    return kind(cause, source, start, end)


class Source(NamedTuple):
    """Where a variable comes from."""

    #: Its name in results.
    label: str
    #: The expression to evaluate. None for a column that ``.`` stands for, which is only looked up.
    code: str | None

    @property
    def spelling(self) -> str:
        """Its name in terms and coefficients, where a column's may need backticks."""
        return spelling_of(*self)

    @property
    def is_offset(self) -> bool:
        return self.spelling.startswith(("offset(", "stats::offset("))


@functools.lru_cache(maxsize=4096)
def is_lookup(code: str | None) -> bool:
    """Whether a variable is no more than a name."""
    return code is None or is_plain_name(code) or read_expression(code).kind == "name"


@functools.lru_cache(maxsize=4096)
def spelling_of(label: str, code: str | None) -> str:
    return spelt_name(label) if is_lookup(code) else label


class Syntax(NamedTuple):
    """A parsed formula. Its right-hand side is a sequence of signs, numbers, "." and sources."""

    source: str
    #: The formula as R prints it.
    text: str
    response: Source | None
    #: The names that the response mentions, which ``.`` leaves out.
    response_names: frozenset[str]
    right: tuple[str | Source, ...]
    #: Where the code of each source first stands.
    starts: dict[str | None, int]


@r_call("stats::as.formula", lacks=("env",))
def as_formula(object: Any) -> str:
    """Check a formula and spell it as R does, as R's ``as.formula``.

    Parameters
    ----------
    object : str
        The formula's text, or a vector that holds only that, as `paste` may return.

    Returns
    -------
    str
        A formula is a string. Its variables are looked up when a model is fitted.

    Examples
    --------
    >>> from nprpy import as_formula
    >>> as_formula("y~x+I(x^2)")
    'y ~ x + I(x^2)'
    """
    return parse_formula(object).text


def is_formula(value: object) -> bool:
    """Whether an argument that may be data or a formula is a formula."""
    return isinstance(value, str)


def parse_formula(formula: Any) -> Syntax:
    if not isinstance(formula, str) and getattr(formula, "size", None) == 1:
        formula = formula.item()
    if not isinstance(formula, str):
        kind = type(formula).__name__
        raise TypeError(f"'formula' must be a string such as \"y ~ x\", not a {kind}")
    return _parse(formula)


@functools.lru_cache(maxsize=256)
def _parse(formula: str) -> Syntax:
    tree = _read(formula) if "~" in formula else None
    if tree is None or tree.value != "~" or tree.kind not in ("unary", "binary"):
        raise SourceError('a formula must have one ~, as in "y ~ x"', formula, 0, len(formula))
    starts: dict[str | None, int] = {}

    def source(node: Node) -> Source:
        code = formula[node.start : node.end]
        starts.setdefault(code, node.start)
        return Source(_label(node), code)

    for side in tree.parts:
        _check(side, formula)
    *left, right = tree.parts
    pieces = tuple(source(p) if isinstance(p, Node) else p for p in _pieces(right, formula))
    response = source(left[0]) if left else None
    names = frozenset(_names(left[0]) if left else ())
    return Syntax(formula, deparse(tree), response, names, pieces, starts)


def _label(node: Node) -> str:
    return str(node.value) if node.kind == "name" else deparse(node)


def _read(text: str) -> Node:
    try:
        return parse_expression(text, python=True)
    except SourceError as error:
        cause = error.cause
        for words in _WORDS.finditer(text, max(error.start - 200, 0), error.end + 200):
            if cause.startswith("unexpected") and words.start() < error.start < words.end():
                cause += f"; if this is one name, write it in backticks, as `{words[0]}`"
        raise SourceError(cause, text, error.start, error.end) from None


@functools.lru_cache(maxsize=1024)
def read_expression(code: str) -> Node:
    """The tree of a variable, or of an argument such as `subset`."""
    tree = _read(code)
    _check(tree, code)
    return tree


def _check(tree: Node, text: str) -> None:
    for node in walk(tree):
        if cause := _objection(node):
            raise SourceError(cause, text, node.start, node.end)


def _objection(node: Node) -> str | None:
    """Why a formula cannot hold this piece of R, if it cannot."""
    match node.kind, node.value:
        case "binary", "~":
            return 'a formula must have one ~, as in "y ~ x"'
        case "binary", "=":
            return "a formula cannot assign; to compare, write =="
        case ("binary" | "unary", sign) if sign not in _SIGNS and sign != "~":
            return f"formulas do not have the operator {sign}"
        case ("function" | "control", _) | ("group", "{"):
            return (
                "a formula cannot hold functions or statements; use ifelse(), or a Python function"
            )
        case "number", complex():
            return "a formula cannot hold a complex number"
        case "index", _:
            return "a subscript takes no keywords" if any(node.names) else r_subscript(node)
        case "call", _:
            keywords = list(filter(None, node.names))
            if len(set(keywords)) < len(keywords):
                return "this call repeats a keyword"
            if any(part.kind == "empty" for part in node.parts[:-1]):
                return "this call has an empty argument"
    return None


def _pieces(node: Node, formula: str) -> list[Any]:
    """The signs, numbers and dots of a right-hand side as text, and its variables as nodes."""

    def refuse(cause: str, place: Node) -> SourceError:
        return SourceError(f"{cause}; write arithmetic inside I()", formula, place.start, place.end)

    first, links = chain(node)
    pieces: list[Any]
    if first.kind == "group":
        pieces = ["(", *_pieces(first.parts[0], formula), ")"]
    elif first.kind == "unary" and first.value in ("+", "-"):
        pieces = [first.value, *_pieces(first.parts[0], formula)]
    elif first.kind == "number" and first.value in (0, 1):
        pieces = [str(int(first.value))]
    elif first.kind in ("name", "call", "index", "member"):
        pieces = ["." if formula[first.start : first.end] == "." else first]
    else:
        raise refuse(f"{deparse(first)} is not a term", first)
    for link in links:
        left, right = link.parts
        if link.value not in _ALGEBRA:
            between = left._replace(start=left.end, end=right.start)
            raise refuse(f"{link.value} does not join terms", between)
        if link.value == "^":
            if right.kind != "number" or right.value < 1 or right.value % 1 != 0:
                raise refuse("a power must be a positive whole number", right)
            pieces += ["^", str(int(right.value))]
        elif link.value == "%in%":  # it binds tighter than * in R, and not in formulaic
            pieces = ["(", *pieces, "%in%", *_pieces(right, formula), ")"]
        else:
            pieces += [link.value, *_pieces(right, formula)]
    return pieces


def dotted_name(node: Node) -> str | None:
    """The variable that a name stands for, with R's ``d$x`` as ``d.x``; None for other nodes."""
    if node.kind == "member" and node.value == "$" and (owner := dotted_name(node.parts[0])):
        return f"{owner}.{node.parts[1].value}"
    return node.value if node.kind == "name" else None


def unchanged(node: Node) -> list[str]:
    """The variables on whose own scale a term is drawn, as x is in ``lp(x[:9], nn=0.5)``."""
    if node.kind == "index":
        return unchanged(node.parts[0])
    if node.kind == "call" and node.parts[0].value in ("I", "lp", "bs", "ns", "poly"):
        return [name for key, part in node.arguments() if not key for name in unchanged(part)]
    return [name] if (name := dotted_name(node)) else []


def _names(tree: Node) -> set[str]:
    names, pending = set(), [tree]
    while pending:
        node = pending.pop()
        if (name := dotted_name(node)) is not None:
            names.add(name)
        elif node.kind == "member":
            pending += node.parts[: node.value not in ("::", ":::")]
        else:
            pending += node.parts[node.kind == "call" and dotted_name(node.parts[0]) is not None :]
    return names


@functools.lru_cache(maxsize=256)
def variable_names(code: str) -> set[str]:
    """The names in an expression or formula that are neither called nor keywords of a call."""
    return _names(_read(code)) - {"."} if code else set()


@functools.lru_cache(maxsize=256)
def argument_labels(label: str) -> tuple[str, ...]:
    """The names of the positional arguments in a term's label: ``lp(a, b, nn = 1)`` has a and b."""
    try:
        tree = _read(label)
    except SourceError:  # a column's name, which may be any text
        return ()
    arguments = tree.arguments() if tree.kind == "call" else []
    return tuple(_label(part) for keyword, part in arguments if keyword is None)
