"""What can be read off a script without running it: its variables, functions and packages."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nprpy._rsyntax.tree import Node, walk
from nprpy.port.translate import rules

ASSIGNMENTS = ("<-", "=", "<<-")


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
    changed: frozenset[str]
    #: The functions that are assigned to each name.
    functions: dict[str, list[Node]]
    #: The names that ``<<-`` assigns.
    outer: frozenset[str]
    #: The least value of each variable that is known to hold whole numbers.
    least: dict[str, int]

    def has(self, name: str) -> bool:
        return name in self.assigned or name in self.parameters


def scope_of(body: Iterable[Node], parameters: Iterable[str | None] = ()) -> Scope:
    body = list(body)
    assigned: Counter[str] = Counter()
    functions: dict[str, list[Node]] = {}
    changed, outer = set(), set()
    for node in own_nodes(body):
        if node.kind == "control" and node.value == "for":
            assigned[node.parts[0].value] += 1
        elif callee(node) == "data":
            assigned.update(
                part.value for name, part in node.arguments() if name is None and part.value
            )
        elif is_assignment(node) and isinstance(name := root(node.parts[0]).value, str):
            if node.value == "<<-":
                outer.add(name)
                continue
            assigned[name] += 1
            if root(node.parts[0]) is not node.parts[0]:
                changed.add(name)
            elif bare(node.parts[1]).kind == "function":
                functions.setdefault(name, []).append(bare(node.parts[1]))
    for node in (inner for part in body for inner in walk(part)):
        if is_assignment(node) and node.value == "<<-" and root(node.parts[0]).value in assigned:
            assigned[root(node.parts[0]).value] += 1
    names = frozenset(filter(None, parameters))
    return Scope(names, assigned, frozenset(changed), functions, frozenset(outer), {})


class Survey:
    """The facts about a whole script."""

    def __init__(self, statements: Iterable[Node]) -> None:
        nodes = [node for statement in statements for node in walk(statement)]
        self.called = {name for node in nodes if (name := callee(node))}
        self.attachments = sum(callee(node) == "attach" for node in nodes)
        #: How many loops have each counter.
        self.loops = Counter(
            node.parts[0].value for node in nodes if node.kind == "control" and node.value == "for"
        )
        inner = [scope_of(n.parts[-1:], n.names) for n in nodes if n.kind == "function"]
        #: The variables of any function, and those of any scope.
        self.locals = {name for scope in inner for name in (*scope.assigned, *scope.parameters)}
        self.variables = self.locals | set(scope_of(statements).assigned)
        self.variables |= {name for scope in inner for name in scope.outer}
        self.read = {name.value for statement in statements for name in read_names(statement)}
        callers = defaultdict(set)
        for node in nodes:
            if is_assignment(node) and bare(node.parts[1]).kind == "function":
                for part in walk(node.parts[1]):
                    callers[callee(part)].add(node.parts[0].value)
        #: The functions that may draw random numbers, the script's own included.
        self.drawing, pending = set(rules.DRAWING), list(rules.DRAWING)
        while pending:
            pending += (more := callers[pending.pop()] - self.drawing)
            self.drawing |= more

    def draws(self, node: Node) -> bool:
        return any(callee(part) in self.drawing for part in walk(node))
