"""Formulas, and the other arguments that a model evaluates in its data, as nprpy's text."""

from abc import ABC

from nprpy._core.signature import python_name
from nprpy._formula.scope import is_known_function
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.translate import rules
from nprpy.port.translate.expressions import Expressions, nearest
from nprpy.port.translate.survey import bare, callee, read_names
from nprpy.port.translate.writer import Code

_TESTS = ("==", "!=", "<", "<=", ">", ">=", "&", "|", "%in%", "!")


def is_test(node: Node) -> bool:
    """Whether an expression is a mask by construction."""
    node = bare(node)
    return (node.kind in ("unary", "binary") and node.value in _TESTS) or callee(node) == "is.na"


class Formulas(Expressions, ABC):
    def formula(self, node: Node, *, is_argument: bool = False) -> Code:
        names = {name.value for name in read_names(node)}
        # nprpy finds a formula's variables where the model is fitted, and R where it was written.
        if not is_argument and (len(self.scopes) > 1 or names & self.survey.locals):
            return self.refuse(node, "a formula that may be used in another scope is not ported")
        return self.in_data(node)

    def in_data(self, node: Node) -> Code:
        """An expression as text in the language of formulas, whose subscripts are Python's."""
        edits = [
            (c.start, c.end, "") for c in self.script.comments if node.start < c.start < node.end
        ]
        for part in walk(node):
            name = callee(part)
            is_known = name in (None, "I", "offset") or is_known_function(str(name))
            if name and not is_known and not self.is_variable(name):
                self.refuse(part, f"nprpy has no {name}(){nearest(name)}")
            elif name and (clash := self.clash(name)):
                self.refuse(part, clash)
            elif name and name not in rules.MATHS and self._is_barred(name):
                self.refuse(part, f"{name}() inside a formula is not ported")
            elif part.kind == "index":
                edits += self._shifted(part)
            elif part.kind in ("function", "control"):
                self.refuse(part, "such code inside a formula is not ported")
        for part in read_names(node):
            if part.value.startswith(("np.", "port.")) and not self.is_variable(part.value):
                self.refuse(part, f"the name {part.value!r} in a formula would be Python's")
            self.needs_data_set(part)
        text, position = "", node.start
        for start, end, new in sorted(edits):
            text, position = text + self.source[position:start] + new, end
        lines = (text + self.source[position : node.end]).splitlines()
        return Code(repr(" ".join(line.strip() for line in lines)))

    def _is_barred(self, name: str) -> bool:
        """Whether a function counts from 0, or names a file, which could not be diverted here."""
        has_file = python_name(name) in rules.READS | rules.WRITES
        return (has_file or name in rules.FROM_ONE - {"sample.int"}) and not self.is_variable(name)

    def _shifted(self, node: Node) -> list[tuple[int, int, str]]:
        if node.value == "[" and len(node.parts) == 2 and is_test(node.parts[1]):
            return []
        axes = [None if name else _axis(bare(part)) for name, part in node.arguments()]
        if None in axes or sum(axis != ":" and ":" in str(axis) for axis in axes) > 1:
            self.refuse(node, "only literal subscripts are ported inside a formula")
            return []
        return [(node.parts[0].end, node.end, f"[{', '.join(map(str, axes))}]")]


def _axis(node: Node) -> str | None:
    def whole(part: Node) -> int:
        return int(part.value) if part.kind == "number" and part.value == int(part.value) else 0

    if node.kind == "empty":
        return ":"
    if node.kind == "string":
        return repr(node.value)
    if whole(node):
        return str(whole(node) - 1)
    if node.kind == "unary" and node.value == "-" and whole(node.parts[0]) == 1:
        return "1:"
    is_span = node.kind == "binary" and node.value == ":"
    if is_span and 0 < whole(node.parts[0]) <= whole(node.parts[1]):
        return f"{whole(node.parts[0]) - 1 or ''}:{whole(node.parts[1])}"
    return None
