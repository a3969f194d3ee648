"""A formula's text: its tokens, its variables and signs, and their expansion into terms."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from nprpy._core.printing import label
from nprpy._core.signature import r_call

MOST_NESTED = 50

_WORD = re.compile(
    r"""\s*(?:
      (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?)
    | (?P<name>(?:[^\W\d]|\.(?=[\w.]))[\w.]*(?:\$[\w.]+)*)
    | (?P<quoted>`[^`]+`)
    | (?P<text>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    | (?P<sign>%in%|%/%|%%|\*\*|//|[=!<>]=|&&|\|\||[-+*/^:~()\[\],=<>&|!%.$])
    )""",
    re.VERBOSE,
)
_WORD_SIGNS = {"and", "or", "not"}
_SPACED = {"+", "-", "*", "=", "==", "!=", "<", ">", "<=", ">=", "&", "|", "~", "%in%", "and", "or"}
_R_SPELLING = {"True": "TRUE", "False": "FALSE", "None": "NULL", "**": "^", ",": ", ", "not": "!"}


class Token(NamedTuple):
    """A number, name, quoted name, text or sign, and how deep in brackets it stands."""

    kind: str
    text: str
    depth: int

    @property
    def ends_value(self) -> bool:
        return self.kind != "sign" or self.text in ")]."

    @property
    def name(self) -> str:
        """The variable that a name stands for, with R's ``d$x`` as ``d.x``."""
        return self.text[1:-1] if self.kind == "quoted" else self.text.replace("$", ".")


def syntax_error(source: str, cause: str) -> ValueError:
    shown = source if len(source) <= 200 else source[:200] + "..."
    return ValueError(f"cannot read the formula {shown!r}: {cause}")


def tokenize(source: str) -> list[Token]:
    """The words of `source`, whose brackets must match."""
    tokens: list[Token] = []
    closers: list[str] = []
    position, end = 0, len(source.rstrip())
    while position < end:
        if (match := _WORD.match(source, position)) is None:
            raise syntax_error(source, f"unexpected {source[position:].strip()[:10]!r}")
        position, kind = match.end(), str(match.lastgroup)
        text = match[kind]
        if text in (")", "]") and (not closers or closers.pop() != text):
            raise syntax_error(source, f"unmatched {text!r} at character {position}")
        tokens.append(Token("sign" if text in _WORD_SIGNS else kind, text, len(closers)))
        if text in ("(", "["):
            closers.append(")" if text == "(" else "]")
            if len(closers) > MOST_NESTED:
                raise syntax_error(
                    source,
                    f"brackets are nested past the limit of {MOST_NESTED}; split the term up",
                )
    if closers:
        raise syntax_error(source, f"a closing {closers[-1]!r} is missing")
    return tokens


def deparse(tokens: Sequence[Token]) -> str:
    """The tokens as R writes them in a term's name: ``bs(x,df=5)`` is ``bs(x, df = 5)``."""
    parts = []
    for i, token in enumerate(tokens):
        if token.kind == "number" and not token.text.rstrip("L").isdecimal():
            parts.append(label(float(token.text.rstrip("L"))))
        elif token.kind == "text" and '"' not in token.text:
            parts.append(f'"{token.text[1:-1]}"')
        elif token.text in _SPACED and i > 0 and tokens[i - 1].ends_value:
            parts.append(f" {token.text} ")
        else:
            parts.append(_R_SPELLING.get(token.text, token.text))
    return "".join(parts)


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


MOST_TERMS = 100_000

# A term is the sorted positions of its variables; a dict is an ordered set of them.
TermSet = dict[tuple[int, ...], None]


class Expansion(NamedTuple):
    """The right-hand side, multiplied out."""

    #: Every variable that is mentioned, in order of first appearance, even if it is subtracted.
    sources: tuple[Source, ...]
    #: In order of degree, and otherwise as written.
    terms: tuple[tuple[int, ...], ...]
    offsets: tuple[int, ...]
    intercept: bool


def expand(formula: str, columns: tuple[str, ...]) -> Expansion:
    """Multiply out a formula in which ``.`` stands for `columns`, less those of the response."""
    return _Expander(parse_formula(formula), columns).expansion()


class _Expander:
    def __init__(self, syntax: Syntax, columns: tuple[str, ...]) -> None:
        self.syntax = syntax
        self.intercept = True
        self.sources: list[Source] = []
        self.positions: dict[str, int] = {}
        dotted = [Source(name, None) for name in columns if name not in syntax.response_names]
        self.leaves: dict[str | Source, TermSet] = {}
        for piece in syntax.right:
            if isinstance(piece, Source) or piece == ".":
                members = [piece] if isinstance(piece, Source) else dotted
                self.leaves[piece] = {(self._position(source),): None for source in members}

    def _position(self, source: Source) -> int:
        if source.label not in self.positions:
            self.positions[source.label] = len(self.sources)
            self.sources.append(source)
        return self.positions[source.label]

    def _fail(self, cause: str) -> ValueError:
        return syntax_error(self.syntax.text, cause)

    def expansion(self) -> Expansion:
        terms: TermSet = {}
        for adds, pieces in self._summands():
            # Importing formulaic takes longer than most analyses, and a plain sum needs no parser.
            tree = pieces[0] if len(pieces) == 1 else self._parse(pieces)
            self._accumulate(terms, self._evaluate(tree, adds), adds)
        offsets = [i for i, (_, code) in enumerate(self.sources) if (code or "")[:8] == "offset ("]
        kept = sorted((term for term in terms if not set(offsets).intersection(term)), key=len)
        return Expansion(tuple(self.sources), tuple(kept), tuple(offsets), self.intercept)

    def _summands(self) -> Iterator[tuple[bool, list[str | Source]]]:
        adds, depth = True, 0
        pieces: list[str | Source] = []
        for piece in self.syntax.right:
            depth += (piece == "(") - (piece == ")")
            if depth > 0 or piece not in ("+", "-"):
                pieces.append(piece)
                continue
            if pieces:
                yield adds, pieces
                adds, pieces = True, []
            adds ^= piece == "-"
        if not pieces:
            raise self._fail("it ends in a sign")
        yield adds, pieces

    def _parse(self, pieces: list[str | Source]) -> Any:
        """The tree of one summand, as nested (sign, operands) lists with our pieces as leaves."""
        from formulaic.errors import FormulaicError
        from formulaic.parser import DefaultFormulaParser
        from formulaic.parser.types import ASTNode

        def convert(node: Any) -> Any:
            if isinstance(node, ASTNode):
                return [node.operator.symbol, *map(convert, node.args)]
            return pieces[int(node.token[1:])]

        is_leaf = [piece in self.leaves or piece[0] in "0123456789." for piece in pieces]
        text = " ".join(f"v{i}" if is_leaf[i] else str(piece) for i, piece in enumerate(pieces))
        try:
            tree = DefaultFormulaParser(include_intercept=False).get_ast(text)
            if tree is not None:
                return convert(tree)
        except FormulaicError:
            pass
        except RecursionError:
            raise self._fail("one bracket holds too many terms; write . for the columns") from None
        raise self._fail("a sign or a variable is missing")

    def _evaluate(self, tree: Any, adds: bool) -> TermSet:
        if not isinstance(tree, list):
            return self._leaf(tree, adds)
        sign, *operands = tree
        if sign in ("+", "-"):
            terms = dict(self._evaluate(operands[0], adds)) if len(operands) == 2 else {}
            last = self._evaluate(operands[-1], adds == (sign == "+"))
            return self._accumulate(terms, last, sign == "+")
        left = self._evaluate(operands[0], adds)
        if sign in ("^", "**"):
            return self._power(left, operands[1])
        right = self._evaluate(operands[1], adds)
        if sign == ":":
            return self._cross(left, right)
        if sign == "*":
            return left | right | self._cross(left, right)
        if sign == "/":
            return left | self._cross([_join(left)], right)
        return self._cross(left, [_join(right)])

    def _leaf(self, piece: str | Source, adds: bool) -> TermSet:
        if piece in self.leaves:
            return self.leaves[piece]
        if piece not in ("0", "1"):
            raise self._fail(f"{piece} is not a term; write arithmetic inside I()")
        self.intercept = (piece == "1") == adds
        return {}

    def _accumulate(self, terms: TermSet, others: TermSet, adds: bool) -> TermSet:
        if adds:
            terms.update(others)
        else:
            for term in others:
                terms.pop(term, None)
        self._limit(len(terms))
        return terms

    def _limit(self, count: int) -> None:
        if count > MOST_TERMS:
            raise self._fail(
                f"it expands to {count:,} terms or more, and the limit is {MOST_TERMS:,}; "
                "ask for fewer interactions"
            )

    def _cross(self, left: Any, right: Any) -> TermSet:
        self._limit(len(left) * len(right))
        return {tuple(sorted({*a, *b})): None for a in left for b in right}

    def _power(self, base: TermSet, exponent: Any) -> TermSet:
        if not (isinstance(exponent, str) and exponent.isdecimal() and float(exponent) > 0):
            raise self._fail("a power must be a positive whole number; write arithmetic inside I()")
        terms = base
        for _ in range(int(min(float(exponent), len(base))) - 1):
            terms = self._cross(base, terms)
        return terms


def _join(terms: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(sorted({position for term in terms for position in term}))
