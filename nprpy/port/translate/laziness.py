"""Where R, which evaluates an argument at its first use, would get another value than Python."""

import re
from collections.abc import Iterator, Sequence

from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.translate.survey import Scope, Survey, callee, own_nodes, read_names, scope_of

LATE_DRAW = "R would draw this argument's random numbers later, or never"
#: Functions that R evaluates the arguments of from left to right. `cor` starts with its second.
_IN_ORDER = re.compile("sum|p?max|p?min|paste0?|ifelse|plot|lines|points|r(norm|unif|binom)")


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
