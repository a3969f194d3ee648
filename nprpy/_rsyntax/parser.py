"""R's grammar and precedence, by Pratt's method. Any text gives a tree or a `SourceError`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nprpy._rsyntax.tokens import KEYWORDS, Token, tokenize
from nprpy._rsyntax.tree import Node, SourceError, walk

MOST_BRACKETS = 50
MOST_DEPTH = 150

# From the loosest to the tightest. "u" marks a sign that stands before its operand.
_LEVELS = (
    "? u?",
    "=",
    "<- <<- :=",
    "-> ->>",
    "~ u~",
    "| || or",
    "& && and",
    "u! unot",
    "== != < > <= >= in",
    "+ -",
    "* / // %",
    "%% |>",
    ":",
    "u+ u-",
    "^ **",
)
_POWER = {sign: power for power, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_FROM_THE_RIGHT = {_POWER["="], _POWER["<-"], _POWER["^"]}
_RESPELT = {"**": "^", "or": "|", "and": "&", "not": "!"}
_NAMES = ("name", "quoted", "string")
_ATOMS = (*_NAMES, "number", "constant")
_CLOSERS = {"(": ")", "[": "]", "[[": "]", "{": "}"}


class Script(NamedTuple):
    """The top-level expressions of a text, and its comments, each in order."""

    statements: tuple[Node, ...]
    comments: tuple[Token, ...]


def parse_script(source: str) -> Script:
    """Read a whole script, as R's ``parse`` does."""
    tokens = list(tokenize(source))
    parser = _Parser(source, [token for token in tokens if token.kind != "comment"], python=False)
    statements = parser.statements("end")
    return Script(tuple(statements), tuple(token for token in tokens if token.kind == "comment"))


def parse_expression(source: str, *, python: bool = False) -> Node:
    """Read one expression, in which line ends mean nothing.

    `python` adds slices, lists, tuples, ``f(x).member``, ``True``, ``False``, ``None``, ``and``,
    ``or``, ``not``, ``in``, ``//`` and ``%``, the last three with Python's precedence. It takes
    away ``[[`` and the arrows, and lets a keyword be a name wherever it can be nothing else.
    """
    tokens = [t for t in tokenize(source, python=python) if t.kind not in ("comment", "newline")]
    parser = _Parser(source, tokens, python)
    tree = parser.expression()
    parser.expect("end")
    parser.reject_placeholders(tree)
    return tree


class _Parser:
    def __init__(self, source: str, tokens: list[Token], python: bool) -> None:
        self.source, self.tokens, self.python = source, tokens, python
        self.position = 0
        self.depth = 0
        #: The brackets that are open.
        self.open: list[Token] = []

    # Tokens

    def peek(self) -> Token:
        """The next token. A line end counts only at the top level and directly within braces."""
        if self.open and self.open[-1].kind != "{":
            self.skip_lines()
        return self.tokens[self.position]

    def skip_lines(self) -> None:
        while self.tokens[self.position].kind == "newline":
            self.position += 1

    def take(self) -> Token:
        token = self.peek()
        self.position += token.kind != "end"
        return token

    def accept(self, kind: str) -> bool:
        found = self.peek().kind == kind
        self.position += found
        return found

    def expect(self, *kinds: str) -> Token:
        if (token := self.take()).kind not in kinds:
            raise self.unexpected(token)
        return token

    def enter(self, bracket: Token) -> None:
        self.open.append(bracket)
        if len(self.open) > MOST_BRACKETS:
            cause = f"brackets are nested past the limit of {MOST_BRACKETS}; work in several steps"
            raise self.error(cause, bracket)

    def leave(self) -> None:
        for bracket in self.open[-1].kind:
            self.expect(_CLOSERS[bracket])
        self.open.pop()

    def error(self, cause: str, place: Token | Node) -> SourceError:
        return SourceError(cause, self.source, place.start, place.end)

    def unexpected(self, token: Token) -> SourceError:
        if token.kind != "end":
            return self.error(f"unexpected {self.source[token.start : token.end][:30]!r}", token)
        if self.open:
            return self.error(
                f"a closing {_CLOSERS[self.open[-1].kind]!r} is missing", self.open[-1]
            )
        return self.error("the text ends before the expression is complete", token)

    # Nodes

    def node(
        self,
        kind: str,
        value: Any,
        first: Token | Node,
        parts: Sequence[Node] = (),
        names: Sequence[str | None] = (),
    ) -> Node:
        """The node that runs from `first` to the last token taken."""
        last = self.position - 1
        while self.tokens[last].kind == "newline":
            last -= 1
        depth = max((part.depth + 1 for part in parts), default=0)
        if kind == "binary":
            depth = max(parts[0].depth + (parts[0].kind != "binary"), parts[1].depth + 1)
        self.limit(depth, self.tokens[last])
        end = self.tokens[last].end
        return Node(kind, value, tuple(parts), tuple(names), first.start, end, first.line, depth)

    def limit(self, depth: int, place: Token) -> None:
        if depth > MOST_DEPTH:
            cause = f"expressions are nested past the limit of {MOST_DEPTH}; work in several steps"
            raise self.error(cause, place)

    def empty(self) -> Node:
        token = self.peek()
        return Node("empty", None, (), (), token.start, token.start, token.line, 0)

    def atom(self, token: Token) -> Node:
        is_name = token.kind == "quoted" or token.kind in KEYWORDS
        return self.node("name" if is_name else token.kind, token.value, token)

    # Grammar

    def statements(self, closer: str) -> list[Node]:
        found = []
        while self.peek().kind != closer:
            if self.accept("newline") or (self.open and self.accept(";")):
                continue
            found.append(self.expression())
            if self.peek().kind != closer:
                self.expect("newline", ";")
            if not self.open:
                self.reject_placeholders(found[-1])
        return found

    def expression(self, floor: int = 0, *, assigns: bool = True) -> Node:
        """An expression whose operators bind tighter than `floor`; ``=`` only if it `assigns`."""
        self.depth += 1
        self.limit(self.depth - 1, self.peek())
        left = self.operand()
        compared = False
        while True:
            token = self.peek()
            if (longer := self.suffixed(left, token)) is not None:
                left = longer
                continue
            sign = self.infix(token)
            power = _POWER["%%"] if sign[:1] == "%" and sign != "%" else _POWER.get(sign, 0)
            if power <= floor or (sign == "=" and not assigns):
                break
            if compared and power == _POWER["=="]:
                raise self.error("comparisons cannot be chained; join them with &", token)
            compared = power == _POWER["=="]
            self.take()
            right = self.expression(power - (power in _FROM_THE_RIGHT), assigns=assigns)
            left = self.binary(_RESPELT.get(sign, sign), left, right)
        self.depth -= 1
        return left

    def infix(self, token: Token) -> str:
        """The operator that a token is when it follows an operand, if any."""
        if token.kind == "name":
            return token.value if self.python and token.value in ("and", "or") else ""
        is_other = self.slicing() if token.kind == ":" else token.kind == "in" and not self.python
        return "" if is_other else token.kind

    def slicing(self) -> bool:
        return self.python and bool(self.open) and self.open[-1].kind == "["

    def binary(self, sign: str, left: Node, right: Node) -> Node:
        if sign == "|>":
            return self.piped(left, right)
        if sign in ("->", "->>"):
            return self.node("binary", "<" * (len(sign) - 1) + "-", left, (right, left))
        return self.node("binary", sign, left, (left, right))

    def operand(self) -> Node:
        self.skip_lines()
        token = self.take()
        kind, following = token.kind, self.tokens[self.position].kind
        if self.python and kind == "name" and token.value == "not" and following in (*_ATOMS, "("):
            kind = "not"
        if kind in _ATOMS or (self.python and kind in KEYWORDS and following != "("):
            return self.atom(token)
        if "u" + kind in _POWER:
            operand = self.expression(_POWER["u" + kind])
            return self.node("unary", _RESPELT.get(kind, kind), token, [operand])
        if kind in ("(", "{") or (self.python and kind == "["):
            return self.bracketed(token)
        if kind in ("function", "\\"):
            return self.function(token)
        if kind in KEYWORDS - {"else", "in"}:
            return self.control(token)
        raise self.unexpected(token)

    def bracketed(self, bracket: Token) -> Node:
        self.enter(bracket)
        is_list = bracket.kind == "["
        if bracket.kind == "{":
            parts = self.statements("}")
        else:
            parts = [] if is_list and self.peek().kind == "]" else [self.expression()]
            while self.python and self.accept(","):
                is_list = True
                if self.peek().kind in (")", "]"):
                    break
                parts.append(self.expression())
        self.leave()
        return self.node("list" if is_list else "group", bracket.kind, bracket, parts)

    def suffixed(self, left: Node, token: Token) -> Node | None:
        """`left` with the call, subscript or member that `token` starts, if it starts one."""
        kind = token.kind
        if kind in ("(", "[", "[["):
            self.enter(self.take())
            names, parts = self.arguments()
            self.leave()
            if kind != "(":
                return self.node("index", kind, left, [left, *parts], [None, *names])
            if names == [None] and parts[0].kind == "empty":
                names, parts = [], []
            function = left._replace(kind="name") if left.kind == "string" else left
            return self.node("call", None, left, [function, *parts], [None, *names])
        if kind in ("::", ":::"):
            ahead = [token.kind for token in self.tokens[self.position + 1 : self.position + 3]]
            if left.kind not in _NAMES or (self.slicing() and ahead != ["name", "("]):
                return None
        elif self.python and kind == "name" and token.value[0] == "." and token.value != ".":
            name = self.atom(self.take())._replace(value=token.value[1:])
            return self.node("member", ".", left, (left, name))
        elif kind not in ("$", "@"):
            return None
        self.take()
        if kind in ("$", "@"):
            self.skip_lines()
        name = self.atom(self.expect(*_NAMES, *(KEYWORDS if self.python else ())))
        return self.node("member", kind, left, (left, name))

    def arguments(self) -> tuple[list[str | None], list[Node]]:
        names: list[str | None] = []
        parts: list[Node] = []
        while not parts or self.accept(","):
            before, token = self.position, self.take()
            can_name = token.kind in _NAMES or (token.kind, token.value) == ("constant", "NULL")
            if can_name and self.accept("="):
                names.append(token.value)
            else:
                names.append(None)
                self.position = before
            parts.append(self.subscript() if self.slicing() else self.optional())
        return names, parts

    def optional(self) -> Node:
        is_absent = self.peek().kind in (",", ")", "]") or (
            self.slicing() and self.peek().kind in (":", "::")
        )
        return self.empty() if is_absent else self.expression(assigns=False)

    def subscript(self) -> Node:
        ends = [self.optional()]
        while len(ends) + len(colons := self.peek().kind) <= 3 and colons in (":", "::"):
            ends += [self.empty()] * (colons == "::")
            self.take()
            ends.append(self.optional())
        if len(ends) == 1:
            return ends[0]
        return self.node("slice", None, ends[0], [*ends, self.empty()][:3])

    def body(self) -> Node:
        return self.expression(_POWER["?"])

    def function(self, keyword: Token) -> Node:
        self.skip_lines()
        self.enter(self.expect("("))
        defaults: dict[str, Node] = {}
        while self.accept(",") if defaults else self.peek().kind != ")":
            if (name := self.expect("name", "quoted")).value in defaults:
                raise self.error(f"the parameter {name.value!r} is repeated", name)
            has_default = self.accept("=")
            defaults[name.value] = self.expression(assigns=False) if has_default else self.empty()
        self.leave()
        parts = [*defaults.values(), self.body()]
        return self.node("function", None, keyword, parts, [*defaults, None])

    def control(self, keyword: Token) -> Node:
        kind, parts = keyword.kind, []
        if kind in ("if", "for", "while"):
            self.skip_lines()
            self.enter(self.expect("("))
            if kind == "for":
                parts.append(self.atom(self.expect("name", "quoted")))
                self.expect("in")
            parts.append(self.expression(assigns=False))
            self.leave()
        if kind not in ("break", "next"):
            parts.append(self.body())
        if kind == "if":
            before = self.position
            if self.open:  # at the top level, a line end has already ended the statement
                self.skip_lines()
            if self.accept("else"):
                parts.append(self.body())
            else:
                self.position = before
        return self.node("control", kind, keyword, parts)

    # The pipe

    def piped(self, left: Node, right: Node) -> Node:
        """``left |> right``, with `left` at the placeholder, or else as the first argument."""
        heads = [right]
        while heads[-1].kind in ("index", "member"):
            heads.append(heads[-1].parts[0])
        if len(heads) > 1 and self.is_placeholder(heads.pop()):
            for head in reversed(heads):
                parts = [left, *head.parts[1:]]
                left = self.node(head.kind, head.value, left, parts, head.names)
            return left
        if right.kind != "call":
            raise self.error("|> must be followed by a call", right)
        parts, names = list(right.parts), list(right.names)
        places = [i for i, part in enumerate(parts) if names[i] and self.is_placeholder(part)]
        if places:
            parts[places[0]] = left
        else:
            parts.insert(1, left)
            names.insert(1, None)
        return self.node("call", None, left, parts, names)

    def is_placeholder(self, node: Node) -> bool:
        return node.kind == "name" and node.value == "_" and self.source[node.start] == "_"

    def reject_placeholders(self, tree: Node) -> None:
        if not self.python and (stray := next(filter(self.is_placeholder, walk(tree)), None)):
            raise self.error("_ can only stand once after |>, as a named argument", stray)
