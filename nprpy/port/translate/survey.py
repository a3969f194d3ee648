"""What can be read off a script without running it: its variables, functions and their uses."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.translate import rules

ASSIGNMENTS = ("<-", "=", "<<-")
_MAKING_FUNCTIONS = ("approxfun", "splinefun", "stepfun", "ecdf", "Vectorize")

LATE_DRAW = "R would draw this argument's random numbers later, or never"
#: Functions that R evaluates the arguments of from left to right. `cor` starts with its second.
_IN_ORDER = re.compile("sum|p?max|p?min|paste0?|ifelse|plot|lines|points|r(norm|unif|binom)")


def is_assignment(node: Node) -> bool:
    return node.kind == "binary" and node.value in ASSIGNMENTS


def is_formula(node: Node) -> bool:
    return node.kind in ("unary", "binary") and node.value == "~"


def callee(node: Node) -> str | None:
    """The name that a call calls, without its package."""
    if node.kind != "call":
        return None
    function = node.parts[0]
    if function.kind == "member" and function.value.startswith("::"):
        function = function.parts[1]
    return function.value if function.kind in ("name", "string") else None


def bare(node: Node) -> Node:
    """The node without the parentheses, or the braces, around it."""
    while node.kind == "group" and len(node.parts) == 1:
        node = node.parts[0]
    return node


def root(target: Node) -> Node:
    """The variable that ``names(x$a)[2] <- ...`` changes."""
    while target.kind in ("index", "member") or (target.kind == "call" and len(target.parts) > 1):
        target = target.parts[target.kind == "call"]
    return target


def own_nodes(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes and those below them, but not those inside a function."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        if node.kind != "function":
            pending += node.parts


def read_names(node: Node) -> Iterator[Node]:
    """The names whose values a node uses: not fields, nor the functions that it calls."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.kind == "name":
            yield node
        elif node.kind == "member":
            pending += node.parts[:1] if node.value in ("$", "@") else ()
        else:
            skips = callee(node) is not None or (
                is_assignment(node) and node.parts[0].kind == "name"
            )
            pending += node.parts[skips:]


class Scope(NamedTuple):
    """The variables of a function, or of the top level."""

    parameters: frozenset[str]
    #: How many places assign each variable, as a whole or in part.
    assigned: Counter[str]
    #: Those that are assigned in part.
    changed: set[str]
    #: The functions that are assigned to each name.
    functions: dict[str, list[Node]]
    #: The names that ``<<-`` assigns.
    outer: set[str]
    #: The variables of its loops.
    counters: set[str]
    #: Where in the text each variable first gets a value.
    first: dict[str, int]
    #: For variables that are known to hold whole numbers: the least, and whether there may be none.
    bounds: dict[str, tuple[int | None, bool]]

    def has(self, name: str) -> bool:
        return name in self.assigned or name in self.parameters


def scope_of(body: Iterable[Node], parameters: Iterable[str | None] = ()) -> Scope:
    body = list(body)
    assigned: Counter[str] = Counter()
    functions: dict[str, list[Node]] = {}
    changed, outer, counters = set(), set(), set()
    first: dict[str, int] = {}
    for node in own_nodes(body):
        if node.kind == "control" and node.value == "for":
            assigned[node.parts[0].value] += 1
            counters.add(node.parts[0].value)
        elif callee(node) == "data":
            assigned.update(
                part.value for name, part in node.arguments() if name is None and part.value
            )
        elif is_assignment(node) and isinstance(name := root(node.parts[0]).value, str):
            if node.value == "<<-":
                outer.add(name)
                continue
            assigned[name] += 1
            first[name] = min(node.end, first.get(name, node.end))
            if root(node.parts[0]) is not node.parts[0]:
                changed.add(name)
            elif bare(node.parts[1]).kind == "function":
                functions.setdefault(name, []).append(bare(node.parts[1]))
            elif callee(node.parts[1]) in _MAKING_FUNCTIONS:
                functions.setdefault(name, [])
    for node in (inner for part in body for inner in walk(part)):
        if is_assignment(node) and node.value == "<<-" and root(node.parts[0]).value in assigned:
            assigned[root(node.parts[0]).value] += 1
    names = frozenset(filter(None, parameters))
    return Scope(names, assigned, changed, functions, outer, counters, first, {})


def _makes_language(node: Node) -> bool:
    is_call = node.kind == "member" and node.parts[1].value in ("call", "formula", "terms")
    return is_call or is_formula(node) or callee(node) == "as.formula"


def _makes_text(node: Node) -> bool:
    return node.kind == "string" or callee(node) in ("paste", "paste0", "sprintf")


def _uses_of_text(block: Iterable[Node]) -> Iterator[Node]:
    """The names that hold text from an earlier statement of their block."""
    texts: set[str] = set()
    for statement in block:
        nodes = list(own_nodes([statement]))
        for node in nodes[1:]:
            if is_assignment(node) and not _makes_text(node.parts[1]):
                texts.discard(node.parts[0].value)
        yield from (node for node in nodes if node.kind == "name" and node.value in texts)
        if is_assignment(statement) and statement.parts[0].kind == "name":
            record = texts.add if _makes_text(statement.parts[1]) else texts.discard
            record(statement.parts[0].value)


class Survey:
    """The facts about a whole script."""

    def __init__(self, statements: Iterable[Node]) -> None:
        nodes = [node for statement in statements for node in walk(statement)]
        self.called = {name for node in nodes if (name := callee(node))}
        self.reads_row_names = not self.called.isdisjoint(["rownames", "row.names", "write.csv"])
        inner = [scope_of(n.parts[-1:], n.names) for n in nodes if n.kind == "function"]
        #: The variables of any function, and those of any scope.
        self.locals = {name for scope in inner for name in (*scope.assigned, *scope.parameters)}
        self.variables = self.locals | set(scope_of(statements).assigned)
        #: The names that ``<<-`` assigns anywhere.
        self.outer = {name for scope in inner for name in scope.outer}
        self.variables |= self.outer
        #: How often the script calls `attach`.
        self.attachments = sum(callee(node) == "attach" for node in nodes)
        self.read = {name.value for statement in statements for name in read_names(statement)}
        #: Where the names stand that are assigned as a whole.
        self.targets = {
            n.parts[0].start for n in nodes if is_assignment(n) and not n.parts[0].parts
        }
        #: The variables that the text does not show to be data: they may hold a function.
        self.unknown = {name for scope in inner for name in scope.parameters}
        pairs = [(n.parts[0].value, bare(n.parts[1])) for n in nodes if is_assignment(n)]
        own = {name for name, value in pairs if value.kind in ("function", "name")}
        self._formulas = {name for name, value in pairs if _makes_language(value)}
        # A formula is often pasted together in the variable that then holds it.
        blocks = [statements, *(node.parts for node in nodes if node.kind == "group")]
        uses = (name for block in blocks for name in _uses_of_text(block))
        self._still_text = {name.start for name in uses if name.value not in self.outer}
        self._data = self.variables - own
        users = defaultdict(set)
        for name, value in pairs:
            if callee(value) in own or value.kind in ("name", "member", "index", "control"):
                self.unknown.add(name)
            if value.kind in ("function", "name"):
                for used in self._functions(value):
                    users[used].add(name)
        #: The functions that may draw random numbers, the script's own included.
        self.drawing, pending = set(rules.DRAWING), list(rules.DRAWING)
        while pending:
            pending += (more := users[pending.pop()] - self.drawing)
            self.drawing |= more

    def _functions(self, node: Node) -> set[str | None]:
        """The functions that it calls or passes on."""
        passed = {name.value for name in read_names(node)} - self._data
        return passed | set(map(callee, walk(node)))

    def is_language(self, node: Node) -> bool:
        """Whether the text shows it to be a formula or a call."""
        if node.kind == "name":
            return node.value in self._formulas and node.start not in self._still_text
        return _makes_language(node)

    def draws(self, node: Node) -> bool:
        return not self.drawing.isdisjoint(self._functions(node))


def draws_in_doubt(survey: Survey, call: Node) -> bool:
    """Whether R may draw the random numbers of a library call's arguments in another order."""
    drawing = [(key, part) for key, part in call.arguments() if survey.draws(part)]
    values = [(key, part) for key, part in drawing if part.kind not in ("function", "name")]
    if len(values) < len(drawing):  # a function that draws, such as the one that sapply calls
        return any(part is not call.parts[1] for _, part in values)
    is_ordered = _IN_ORDER.fullmatch(str(callee(call))) and sum(bool(k) for k, _ in values) < 2
    return len(values) > 1 and not is_ordered


def late_argument(
    survey: Survey, caller: Scope, function: Node, formal: str | None, argument: Node
) -> str | None:
    """Why an argument of one of the script's functions cannot be evaluated before the call."""
    body, names = function.parts[-1], {name.value for name in read_names(argument)}
    is_used = formal in {python_name(name) for name in _surely_read([body])}
    if argument.kind not in ("function", "name") and survey.draws(argument) and not is_used:
        return LATE_DRAW
    if changed := names & scope_of([body]).outer:
        return f"R would read {min(changed)!r} after the function has changed it"
    varying = [name for name in names if caller.assigned[name] > 1 or name in caller.counters]
    kept = {python_name(n.value) for inner in returned(function) for n in read_names(inner)}
    if varying and formal in kept and not is_used:
        return f"R would read {min(varying)!r} only when the returned function is called"
    return None


def _surely_read(nodes: Sequence[Node]) -> Iterator[str]:
    """The names that are read however the conditions turn out."""
    for node in nodes:
        if node.kind == "name":
            yield node.value
        elif node.kind == "control":
            yield from _surely_read(node.parts[1:2] if node.value == "for" else node.parts[:1])
        elif callee(node) == "ifelse":
            yield from _surely_read(node.parts[1:2])
        elif node.kind == "member" or (node.kind == "binary" and node.value in ("&&", "||")):
            yield from _surely_read(node.parts[:1])
        elif node.kind != "function":
            yield from _surely_read(node.parts)
        if any(callee(part) == "return" for part in own_nodes([node])):
            return


def returned(function: Node) -> Iterator[Node]:
    """The functions that a function gives back, alone or in a list."""
    body = function.parts[-1]
    named = scope_of([body]).functions
    pending = [body, *(node for node in walk(body) if callee(node) == "return")]
    while pending:
        node = pending.pop()
        if node.kind == "function":
            yield node
        elif node.kind == "name":
            yield from named.get(node.value, ())
        elif node.kind == "group":
            pending += node.parts[-1:]
        elif node.kind == "control" or callee(node) in ("return", "list", "c", "Vectorize"):
            pending += node.parts[1:]


def only_positions(code: str, countable: Counter[str]) -> frozenset[str]:
    """The variables that `code` reads only as ``v - 1``, in a subscript or a ``subset``.

    `countable` has the number of each variable's assignments that could as well count from 0.
    """
    nodes = list(ast.walk(ast.parse(code)))
    shifted = {
        part.left
        for node in nodes
        for part in _subscripts(node)
        if isinstance(part, ast.BinOp) and ast.unparse(part) == f"{ast.unparse(part.left)} - 1"
    }
    stores, excluded = Counter[str](), set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            stores[node.id] += 1
        elif isinstance(node, ast.Name) and node not in shifted:
            excluded.add(node.id)
        elif isinstance(node, ast.arg):
            excluded.add(node.arg)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            # A formula finds its variables by name.
            excluded.update(re.findall(r"\w+", node.value.replace(".", "_")))
    used = {node.id for node in shifted if isinstance(node, ast.Name)} - excluded
    return frozenset(name for name in used if 0 < stores[name] == countable[name])


def _subscripts(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.Subscript):
        yield from node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    elif isinstance(node, ast.keyword) and node.arg == "subset":
        yield node.value
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "delete":
        yield from node.args[1:2]
