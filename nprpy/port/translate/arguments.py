"""R's matching of arguments to parameters, and their order in Python."""

import inspect
from abc import ABC
from collections.abc import Callable, Sequence
from typing import Any

from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import Node
from nprpy.port.translate.formulas import Formulas
from nprpy.port.translate.laziness import draws_in_doubt
from nprpy.port.translate.writer import Code, keyword_argument

DOTS = "..."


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
