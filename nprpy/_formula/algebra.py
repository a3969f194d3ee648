"""The term algebra: a formula's right-hand side, multiplied out."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nprpy._formula.syntax import Source, Syntax, parse_formula
from nprpy._rsyntax.tree import SourceError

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
        if source.spelling not in self.positions:
            self.positions[source.spelling] = len(self.sources)
            self.sources.append(source)
        return self.positions[source.spelling]

    def _fail(self, cause: str) -> ValueError:
        return SourceError(cause, self.syntax.source, 0, len(self.syntax.source))

    def expansion(self) -> Expansion:
        terms: TermSet = {}
        for adds, pieces in self._summands():
            # Importing formulaic takes longer than most analyses, and a plain sum needs no parser.
            tree = pieces[0] if len(pieces) == 1 else self._parse(pieces)
            self._accumulate(terms, self._evaluate(tree, adds), adds)
        offsets = [i for i, source in enumerate(self.sources) if source.is_offset]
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
        if sign == "^":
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
                f"the formula expands to {count:,} terms or more, and the limit is {MOST_TERMS:,}; "
                "ask for fewer interactions"
            )

    def _cross(self, left: Any, right: Any) -> TermSet:
        self._limit(len(left) * len(right))
        return {tuple(sorted({*a, *b})): None for a in left for b in right}

    def _power(self, base: TermSet, exponent: str) -> TermSet:
        terms = base
        for _ in range(min(int(exponent), len(base)) - 1):
            terms = self._cross(base, terms)
        return terms


def _join(terms: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(sorted({position for term in terms for position in term}))
