"""A formula's text: the part of R's grammar that it may use, and its variables and signs."""

import functools
import re
from typing import Any, NamedTuple

from nprpy._core.signature import r_call
from nprpy._formula.operators import ARITHMETIC, COMPARISONS
from nprpy._formula.spelling import deparse, is_plain_name, spelt_name
from nprpy._formula.subscripts import r_subscript
from nprpy._rsyntax.parser import parse_expression
from nprpy._rsyntax.tree import Node, SourceError, chain, walk

_ALGEBRA = {"+", "-", "*", "/", ":", "^", "%in%"}
_SIGNS = {*ARITHMETIC, *COMPARISONS, "&", "&&", "|", "||", "!", ":", "%in%", "in", "%*%"}
_WORDS = re.compile(r"[\w.]+(?: +[\w.]+)*")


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
