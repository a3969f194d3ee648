"""A formula's text, split into its variables and the signs that join them."""

import functools
from typing import Any, NamedTuple

from nprpy._core.signature import r_call
from nprpy._formula.tokens import Token, deparse, syntax_error, tokenize

_MOST_CHARACTERS = 1_000_000
_ALGEBRA = {"+", "-", "*", "/", ":", "^", "**", "%in%", "(", ")"}


class Source(NamedTuple):
    """Where a variable comes from."""

    #: Its name in results.
    label: str
    #: The expression to evaluate. None for a column that ``.`` stands for, which is only looked up.
    code: str | None


class Syntax(NamedTuple):
    """A parsed formula. Its right-hand side is a sequence of signs, numbers, "." and sources."""

    source: str
    #: The formula as R prints it.
    text: str
    response: Source | None
    #: The names that the response mentions, which ``.`` leaves out.
    response_names: frozenset[str]
    right: tuple[str | Source, ...]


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
    if len(formula) > _MOST_CHARACTERS:
        raise syntax_error(
            formula, f"it is longer than the limit of {_MOST_CHARACTERS:,} characters"
        )
    tokens = tokenize(formula)
    tildes = [i for i, token in enumerate(tokens) if token.text == "~" and token.depth == 0]
    if len(tildes) != 1:
        raise syntax_error(formula, 'it must have one ~, as in "y ~ x"')
    left, right = tokens[: tildes[0]], tokens[tildes[0] + 1 :]
    if not right:
        raise syntax_error(formula, "nothing follows the ~")
    names = frozenset(token.name for token in left if token.kind in ("name", "quoted"))
    response = _source(left) if left else None
    return Syntax(formula, deparse(tokens), response, names, _split(formula, right))


def _source(tokens: list[Token]) -> Source:
    is_name = len(tokens) == 1 and tokens[0].kind == "quoted"
    label = tokens[0].name if is_name else deparse(tokens)
    return Source(label, " ".join(token.text for token in tokens))


def _split(formula: str, tokens: list[Token]) -> tuple[str | Source, ...]:
    pieces: list[str | Source] = []
    i = 0
    while i < len(tokens):
        token, end = tokens[i], i + 1
        if token.kind in ("name", "quoted"):
            while end < len(tokens) and _continues(tokens[end], token.depth):
                end += 1
            pieces.append(_source(tokens[i:end]))
        elif token.kind == "number" or token.text in _ALGEBRA or token.text == ".":
            pieces.append(token.text)
        else:
            raise syntax_error(formula, f"unexpected {token.text!r}; write arithmetic inside I()")
        i = end
    return tuple(pieces)


def _continues(token: Token, depth: int) -> bool:
    """Whether a token belongs to the call, subscript or member of the name before it."""
    if token.depth != depth:
        return token.depth > depth
    return token.text in ("(", ")", "[", "]") or (token.kind == "name" and token.text[0] == ".")


@functools.lru_cache(maxsize=256)
def variable_names(code: str) -> set[str]:
    """The names in an expression that are neither called nor keywords of a call."""
    tokens = tokenize(code)
    following = [token.text for token in tokens[1:]] + [""]
    pairs = zip(tokens, following, strict=True)
    return {
        t.name for t, after in pairs if t.kind in ("name", "quoted") and after not in ("(", "=")
    }


@functools.lru_cache(maxsize=256)
def argument_labels(label: str) -> tuple[str, ...]:
    """The names of the positional arguments in a term's label: ``lp(a, b, nn = 1)`` has a and b."""
    arguments: list[list[Token]] = [[]]
    for token in tokenize(label):
        if token.depth == 1 and token.text == ",":
            arguments.append([])
        elif token.depth > 0:
            arguments[-1].append(token)
    positional = (words for words in arguments if words and "=" not in [w.text for w in words[1:2]])
    return tuple(_source(words).label for words in positional)
