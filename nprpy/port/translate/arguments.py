"""R's matching of arguments to parameters, and the arguments that become formulas."""

import inspect
from abc import ABC
from collections.abc import Callable, Sequence
from typing import Any

from nprpy._core.signature import python_name
from nprpy._formula.scope import is_known_function
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.translate import rules
from nprpy.port.translate.expressions import Expressions, nearest
from nprpy.port.translate.survey import bare, callee, draws_in_doubt, read_names
from nprpy.port.translate.writer import Code, keyword_argument

_TESTS = ("==", "!=", "<", "<=", ">", ">=", "&", "|", "%in%", "!")

DOTS = "..."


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


def is_dots(node: Node) -> bool:
    return node.kind == "name" and node.value == DOTS


def matched(call: Node, formals: Sequence[str]) -> list[str | None]:
    """The parameter that each argument goes to, as in R; None for one that goes to ``...``.

    Exact names come first, then starts of names, and the rest fill what is left in order.
    """
    leading = formals[: formals.index(DOTS)] if DOTS in formals else formals
    given = [name and python_name(name) for name in call.names[1:]]
    found = [name if name in formals else None for name in given]
    for j, name in enumerate(given):
        longer = [f for f in leading if name and f.startswith(name.rstrip("_")) and f not in found]
        if found[j] is None and len(longer) == 1:
            found[j] = longer[0]
    left = iter(formal for formal in leading if formal not in found)
    return [
        next(left, None) if name is None else own for name, own in zip(given, found, strict=True)
    ]


def formals_of(function: Any) -> tuple[list[str], int]:
    """A function's parameters, with R's ``...``, and how many can be passed by position."""
    parameters = inspect.signature(function).parameters.values()
    names = [
        DOTS if p.kind is p.VAR_POSITIONAL else p.name
        for p in parameters
        if p.kind is not p.VAR_KEYWORD
    ]
    count = sum(p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) for p in parameters)
    if DOTS not in names and any(p.kind is p.VAR_KEYWORD for p in parameters):
        names.insert(count, DOTS)
    return names, count


class Arguments(Formulas, ABC):
    def dots(self) -> tuple[str, str]:
        """Python's two halves of ``...``."""
        return f"*{self.free_name('args')}", f"**{self.free_name('kwargs')}"

    def arguments(
        self,
        node: Node,
        formals: Sequence[str],
        count: int,
        translate: Callable[[str | None, Node], Code],
    ) -> list[str]:
        """A call's arguments in Python's order: by position while they stand in the right place."""
        pairs = list(zip(matched(node, formals), node.arguments(), strict=True))
        has_rest = any(formal is None and name is None for formal, (name, _) in pairs)
        if has_rest:  # then nothing before the dots can have a keyword
            places = {formal: j for j, formal in enumerate(formals[:count])}
            pairs.sort(key=lambda pair: places.get(pair[0] or DOTS, count))
        positional: list[str] = []
        keywords: list[str] = []
        follows_dots = False
        for formal, (name, part) in pairs:
            if is_dots(part):
                positional.append(self.dots()[0])
                keywords.append(self.dots()[1])
                follows_dots = True
            elif part.kind != "empty":
                text = translate(formal or (name and python_name(name)), part).text
                is_next = len(positional) < count and formal == formals[len(positional)]
                is_unmatched = name is None and (formal is None or follows_dots)
                if is_unmatched or (is_next and (has_rest or not (name or keywords))):
                    positional.append(text)
                else:
                    keywords.append(keyword_argument(formal or python_name(name or ""), text))
        return positional + keywords

    def check_arguments(self, node: Node, name: str, function: Any) -> None:
        """Refuse the arguments that a function of nprpy's lacks, or that R draws in its own way."""
        if draws_in_doubt(self.survey, node):
            self.refuse(node, "R may draw these arguments' random numbers in another order")
        if any(p.kind is p.VAR_KEYWORD for p in inspect.signature(function).parameters.values()):
            return
        call = getattr(function, "r_call", None)
        special = [*call.aliases, *call.lacks] if call else []
        for formal, key in zip(matched(node, formals_of(function)[0]), node.names[1:], strict=True):
            if key and formal is None and python_name(key) not in special:
                self.refuse(node, f"nprpy's {name}() has no argument {key!r}")
