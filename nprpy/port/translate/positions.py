"""Find the variables that a port uses only as positions, so that they can count from 0."""

import ast
import re
from collections import Counter
from collections.abc import Iterator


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
