"""Calls: which function a name means, R's matching of arguments, and calls with their own rules."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import nprpy.port
from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.probes import Sighting
from nprpy.port.translate import rules
from nprpy.port.translate.expressions import nearest, own_function
from nprpy.port.translate.formulas import Formulas, is_test
from nprpy.port.translate.survey import bare, callee, is_assignment, is_formula, read_names
from nprpy.port.translate.writer import LAMBDA, POWER, SUM, Code, keyword_argument

Arguments = list[tuple[str | None, Node]]
DOTS = "..."


def matched(arguments: Arguments, formals: Sequence[str]) -> list[str | None]:
    """The parameter that each argument goes to, as in R; None for one that goes to ``...``.

    Exact names come first, then starts of names, and the rest fill what is left in order.
    """
    leading = list(formals[: formals.index(DOTS)] if DOTS in formals else formals)
    given = [name and python_name(name) for name, _ in arguments]
    found = [name if name in formals else None for name in given]
    for j, name in enumerate(given):
        pool = leading if DOTS in formals else formals
        longer = [f for f in pool if name and f.startswith(name.rstrip("_")) and f not in found]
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


class Calls(Formulas, ABC):
    @abstractmethod
    def deferred(self, node: Node, parameters: str = "", *, prints: bool = False) -> Code:
        """An expression as a function that evaluates it."""

    def call(self, node: Node) -> Code:
        name, function = callee(node), node.parts[0]
        if name is None or (function.kind != "member" and self._is_scripts(name)):
            return self._scripts_own(node, name)
        if function.kind == "member" and function.parts[0].value not in rules.PACKAGES:
            return self.unknown_package(node, function.parts[0].value)
        if name in rules.NEVER_RUN:
            return self.refuse(node, f"{name}() {rules.NEVER_RUN[name]}, and is never run")
        if clash := self.clash(name):
            return self.refuse(node, clash)
        rule: Callable[[Node], Code] | None = {
            "list": self._list,
            "with": self._with,
            "subset": self._subset,
            "expression": self._expression,
            "eval": self._eval,
            "I": self._transparent,
            **dict.fromkeys(rules.TRANSPARENT, self._transparent),
            **dict.fromkeys(rules.LABELLING, self._labelling),
        }.get(name)
        if rule:
            return rule(node)
        if name in rules.MATHS and len(node.parts) == 2:
            return self._maths(node, name)
        if name in rules.HELPERS:
            return self._helper(node, name)
        if own := own_function(name):
            return self._library(node, name, own)
        for part in node.parts[1:]:  # so that all is listed at once
            if part.kind == "call":
                self.call(part)
        return self.refuse(node, f"nprpy has no {name}(){nearest(name)}")

    def _is_scripts(self, name: str) -> bool:
        """R passes over variables that hold no function, so one named `c` does not hide c()."""
        if any(name in scope.functions for scope in self.scopes[1:]):
            return True
        if name in self.scopes[0].functions and self.is_variable(name):
            return True
        is_known = self.is_library(name) or name in ("list", "with", "eval", "I", "data")
        return self.is_variable(name) and (not is_known or self.holds_function(name))

    def holds_function(self, name: str) -> bool:
        return any(
            seen.result.form == "function" for seen in self.sightings.get(f"variable {name}", ())
        )

    def _scripts_own(self, node: Node, name: str | None) -> Code:
        function = self.expression(node.parts[0]) if name is None else Code(self.spelt(name, node))
        owner = next((scope for scope in self.scopes[::-1] if name and scope.has(name)), None)
        definitions = owner.functions.get(name or "", []) if owner else []
        drawing = [
            part for part in node.parts[1:] if part.kind != "function" and self.survey.draws(part)
        ]
        formals = [DOTS]
        if definitions and owner and owner.assigned[name or ""] == 1:
            formals = [python_name(p) if p != DOTS else p for p in definitions[0].names if p]
            used = {
                python_name(n.value) for n in walk(definitions[0].parts[-1]) if n.kind == "name"
            }
            targets = zip(matched(node.arguments(), formals), node.parts[1:], strict=True)
            is_late = any(part in drawing and formal not in used for formal, part in targets)
        else:
            is_late = bool(definitions)
        if drawing and (is_late or len(drawing) > 1 or name in self.survey.drawing):
            return self.refuse(node, "R would draw this argument's random numbers later, or never")
        count = formals.index(DOTS) if DOTS in formals else len(formals)
        arguments = self._arguments(node, formals, count, lambda _, part: self.expression(part))
        return Code(f"{function.at_least(POWER + 1)}({', '.join(arguments)})")

    def _arguments(
        self,
        node: Node,
        formals: Sequence[str],
        count: int,
        translate: Callable[[str | None, Node], Code],
    ) -> list[str]:
        """A call's arguments in Python's order: by position while they stand in the right place."""
        pairs = list(zip(matched(node.arguments(), formals), node.arguments(), strict=True))
        if sum(self.survey.draws(part) for _, (name, part) in pairs if name) > 1:
            self.refuse(node, "R may draw these arguments' random numbers in another order")
        has_rest = any(formal is None and name is None for formal, (name, _) in pairs)
        if has_rest:  # then nothing before the dots can have a keyword
            pairs.sort(
                key=lambda pair: formals.index(pair[0]) if pair[0] in formals[:count] else count
            )
        positional: list[str] = []
        keywords: list[str] = []
        for formal, (name, part) in pairs:
            if part.kind == "empty":
                continue
            if part.kind == "name" and part.value == DOTS:
                positional.append("*args")
                keywords.append("**kwargs")
                continue
            text = translate(formal or (name and python_name(name)), part).text
            is_next = len(positional) < count and formal == formals[len(positional)]
            if (formal is None and name is None) or (
                is_next and (has_rest or not (name or keywords))
            ):
                positional.append(text)
            else:
                keywords.append(keyword_argument(formal or python_name(name or ""), text))
        return positional + keywords

    def _maths(self, node: Node, name: str) -> Code:
        function, x = self.filled(f"{{np}}.{rules.MATHS[name]}"), self.expression(node.parts[1])

        def is_number(seen: Sighting) -> bool:
            # NumPy keeps whole numbers whole here, and R's are doubles.
            keeps_type = name in ("abs", "sign", "floor", "ceiling", "trunc")
            return seen.operands[1].is_number and seen.operands[1].dtype in (
                "f" if keeps_type else "fi"
            )

        if self.agreed(node, "maths", is_number):
            return Code(f"{function}({x.text})")
        return self.general(node, "maths", function, x)

    def _helper(self, node: Node, name: str) -> Code:
        helper = rules.HELPERS[name]
        formals, count = formals_of(getattr(nprpy.port, helper))
        self._refuse_unknown(node, name, getattr(nprpy.port, helper), formals)

        def translate(formal: str | None, part: Node) -> Code:
            if formal == "expr":
                return self.deferred(part, prints=name == "capture.output")
            if formal == "FUN" and part.kind == "string" and self.is_library(part.value):
                return self.name(part)
            return (
                self.formula(part, is_argument=True) if is_formula(part) else self.expression(part)
            )

        arguments = self._arguments(node, formals, count, translate)

        def idiom(seen: Sighting) -> str | None:
            kinds = seen.operands
            if any(name for name, _ in node.arguments()) or len(kinds) != len(arguments):
                return None
            if helper == "print_":
                # R's layout matters only to a script that reads what it printed.
                is_alike = kinds[0].form == "fit" or kinds[0].named
                return "print" if is_alike or "capture.output" not in self.survey.called else None
            is_sum = helper in ("sum_", "any_", "all_", "rowSums", "colSums", "cumsum")
            if not all(kind.is_plain and (is_sum or kind.dtype != "b") for kind in kinds):
                return None
            return rules.IN_NUMPY.get((helper, *(kind.rank for kind in kinds)))

        template = self.agreed(node, helper, idiom)
        if template == "print":
            return Code(f"{self.imported('builtins', 'print')}({arguments[0]})")
        return (
            Code(self.filled(template, *arguments))
            if template
            else self.general(node, helper, *arguments)
        )

    def _refuse_unknown(self, node: Node, name: str, function: Any, formals: list[str]) -> None:
        parameters = inspect.signature(function).parameters.values()
        call = getattr(function, "r_call", None)
        special = [*call.aliases, *call.lacks] if call else []
        if not any(p.kind is p.VAR_KEYWORD for p in parameters):
            for formal, (keyword, _) in zip(
                matched(node.arguments(), formals), node.arguments(), strict=True
            ):
                if keyword and formal is None and python_name(keyword) not in special:
                    self.refuse(node, f"nprpy's {name}() has no argument {keyword!r}")

    def _library(self, node: Node, name: str, function: Any) -> Code:
        self.used.add(name)
        formals, count = formals_of(function)
        self._refuse_unknown(node, name, function, formals)
        targets = matched(node.arguments(), formals)
        given = {f or k: part for f, (k, part) in zip(targets, node.arguments(), strict=True)}
        has_formula = any(is_formula(bare(part)) for part in node.parts[1:])
        data = given.get("data") or (
            node.parts[2] if has_formula and node.names[2:3] == (None,) else None
        )
        outside: set[str] = set()

        def translate(formal: str | None, part: Node) -> Code:
            if is_formula(bare(part)):
                if self.masks and data is None:
                    self.refuse(part, "a formula inside with() is not ported; give it data=")
                return self.formula(bare(part), is_argument=True)
            if name == "curve" and formal == "expr" and part.kind != "name":
                return self.deferred(part, "x")
            if formal in rules.IN_DATA and (has_formula or data or formal == "subset"):
                return self._per_row(formal, part, data, outside)
            if formal in function.r_call.positions:
                return self._from_zero(part)
            if (
                part.kind == "member"
                and formal in ("x", "y")
                and name in ("plot", "hist", "density")
            ):
                return self.member(part, as_series=True)
            return self.expression(part)

        arguments = self._arguments(node, formals, count, translate)
        spelt = python_name(name)
        label = "reader" if spelt in rules.READS else "library"
        arguments += self._axis_labels(node, name, given)
        code = self.site(node, label, self.imported("nprpy", spelt), arguments)
        for columns, is_lone, pads in (seen.detail for seen in self.seen(node, "library")):
            if pads and name == "predict" and "na.action" not in given:
                return self.refuse(
                    node, "R drops incomplete rows here; say so with na.action=na.omit"
                )
            if both := outside & columns:
                return self.refuse(node, f"{min(both)!r} is both a column and a variable")
            if is_lone and name == "sample":
                return self.refuse(node, "sample() of one value would draw from 1 up to it")
        if self.agreed(
            node, "reader", lambda seen: seen.result.form == "frame" and not seen.detail
        ):
            # The idioms that follow rely on there being no NA.
            return Code(f"{self.imported('nprpy', 'na_fail')}({code.text})")
        where = (
            "type" in given
            and given["type"].kind == "string"
            and given["type"].value.startswith("w")
        )
        if "return" in function.r_call.positions or (name == "predict" and where):
            return Code(f"{code.text} + 1", SUM, 1, code.text)
        return code._replace(least=self._least(node, name))

    def _least(self, node: Node, name: str) -> int | None:
        if not self.agreed(node, "library", lambda seen: seen.result.dtype == "i"):
            return None
        if name == "sample" and self.agreed(
            node, "library", lambda seen: not seen.operands[0].rank
        ):
            return 1
        if name == "sample":
            return self.expression(node.parts[1]).least if node.names[1] is None else None
        return 1 if name in rules.FROM_ONE else 0 if name in rules.COUNTS else None

    def _axis_labels(self, node: Node, name: str, given: dict[str | None, Node]) -> list[str]:
        """R labels a scatterplot's axes with the text of its arguments."""
        parts = [part for keyword, part in node.arguments()[:2] if keyword is None]
        are_vectors = self.agreed(
            node, "library", lambda seen: all(k[:2] == ("array", 1) for k in seen.operands[:2])
        )
        if name != "plot" or len(parts) < 2 or not are_vectors:
            return []
        labels = {f"{axis}lab": self.text_of(part) for axis, part in zip("xy", parts, strict=True)}
        return [
            f"{key}={text!r}" for key, text in labels.items() if key not in given and text != key[0]
        ]

    def _per_row(self, formal: str, part: Node, data: Node | None, outside: set[str]) -> Code:
        """An argument that R evaluates in the data. `outside` gets the names that we do not."""
        names = list(read_names(part))
        is_text = is_test(part) if formal == "subset" else part.kind != "index"
        plain = not any(
            inner.kind in ("index", "function") or callee(inner) in self.survey.drawing
            for inner in walk(part)
        )
        if data and names and is_text and plain:
            return self.in_data(part)
        outside.update(name.value for name in names)
        code = self.expression(part)
        if formal != "subset":
            return code
        return self._from_zero(part, code, *([self.expression(data)] if data else []))

    def _from_zero(self, part: Node, code: Code | None = None, *data: Code) -> Code:
        code = code or self.expression(part)
        if part.kind == "string" or code.text in ("None", "True", "False"):
            return code
        if code.least:
            return Code(code.from_zero or f"{code.at_least(SUM)} - 1", SUM)
        is_mask = self.agreed(part, "subset_rows", lambda seen: seen.operands[0].dtype == "b")
        return code if is_mask else self.general(part, "subset_rows", code, *data)

    def _list(self, node: Node) -> Code:
        names, values = node.names[1:], [self.kept(part).text for part in node.parts[1:]]
        if not any(names):
            return Code(f"[{', '.join(values)}]")
        if not all(names) or len(set(names)) < len(names):
            return self.refuse(node, "a list with repeated or missing names is not ported")
        return Code(f"{{{', '.join(f'{k!r}: {v}' for k, v in zip(names, values, strict=True))}}}")

    @abstractmethod
    def kept(self, node: Node, *, always: bool = False) -> Code:
        """A value to keep, which a later assignment in place must not reach."""

    def _labelling(self, node: Node) -> Code:
        name = str(callee(node))
        self.used.add(name)
        options = [
            keyword_argument(python_name(k), self.expression(p).text)
            for k, p in node.arguments()
            if k in rules.LABELLING[name]
        ]
        pairs = [(k, p) for k, p in node.arguments() if k not in rules.LABELLING[name]]
        if any(part.kind == "name" and part.value == DOTS for _, part in pairs):
            return self.refuse(node, f"{name}(...) is not ported")
        codes = [self.expression(part) for _, part in pairs]
        labels = [key or self._label(name, part) for key, part in pairs]
        spelt = self.imported("nprpy", python_name(name))

        def as_keywords(names: Sequence[str | None]) -> list[str] | None:
            first = next((j for j, label in enumerate(names) if label), len(names))
            if None in names[first:] or len(set(names[first:])) < len(names[first:]):
                return None
            named = zip(names, codes, strict=True)
            return [code.text if k is None else keyword_argument(k, code.text) for k, code in named]

        keys = [key for key, _ in pairs]
        if (
            labels == keys
            and name in ("c", "data.frame", "expand.grid")
            and (plain := as_keywords(keys)) is not None
        ):
            is_literal = all(
                part.kind in ("number", "string") or part.value == "-" for _, part in pairs
            )
            are_vectors = self.agreed(
                node,
                "combined",
                lambda seen: (
                    seen.result.form in ("array", "factor")
                    and not (seen.result.dtype == "O" and seen.result.gaps)
                    and all(k.form != "function" for k in seen.operands)
                ),
            )
            if name == "c" and not (is_literal and pairs) and not are_vectors:
                return self.general(node, "combined", *plain)
            code = Code(f"{spelt}({', '.join(plain + options)})")
            if name == "c" and codes and not any(keys) and all(c.text.isdigit() for c in codes):
                numbers = [int(c.text) for c in codes]
                return code._replace(from_zero=str([number - 1 for number in numbers]))
            return code
        if name == "data.frame":  # a keyword names a matrix's columns too
            codes = [
                Code(f"{{{k!r}: {c.text}}}") if k else c for k, c in zip(keys, codes, strict=True)
            ]
            labels = [None if key else label for key, label in zip(keys, labels, strict=True)]

        def idiom(seen: Sighting) -> tuple[str, ...] | None:
            are_vectors = [k.form in ("array", "factor") and k.rank < 2 for k in seen.operands[2:]]
            own = [
                label if is_vector else None
                for label, is_vector in zip(labels, are_vectors, strict=False)
            ]
            found = as_keywords(own)
            return None if found is None else tuple(found)

        if found := self.agreed(node, "labelled", idiom) or (
            not any(labels) and [c.text for c in codes]
        ):
            return Code(f"{spelt}({', '.join([*found, *options])})")
        return self.general(node, "labelled", spelt, repr(labels), *codes, *options)

    def _label(self, function: str, node: Node) -> str | None:
        if function == "data.frame":
            return self.text_of(node)
        return node.value if node.kind == "name" and function not in ("c", "expand.grid") else None

    def _transparent(self, node: Node) -> Code:
        return self.expression(node.parts[1]) if len(node.parts) > 1 else Code("None")

    def mask_of(self, node: Node) -> Code:
        """The data of ``with`` or ``subset``, which is evaluated for each name."""
        if self.survey.draws(node.parts[1]) or any(is_assignment(part) for part in walk(node)):
            self.refuse(node, f"an assignment or a random table in {callee(node)}() is not ported")
        return self.expression(node.parts[1])

    def _with(self, node: Node) -> Code:
        if len(node.parts) != 3:
            return self.refuse(node, "with() needs its data and an expression")
        with self.inside(self.mask_of(node)):
            return self.expression(node.parts[2])

    def _subset(self, node: Node) -> Code:
        formals = matched(node.arguments(), ["x", "subset", "select"])
        if formals[:1] != ["x"] or None in formals:
            return self.refuse(node, "subset() is ported with its data, 'subset' and 'select'")
        data, arguments = self.mask_of(node), []
        for formal, part in zip(formals[1:], node.parts[2:], strict=True):
            with self.inside(data, "masked" if formal == "subset" else "column_number"):
                arguments.append(f"{formal}={self.expression(part).text}")
        return self.general(node, "subset", data, *arguments)

    def _expression(self, node: Node) -> Code:
        if len(node.parts) != 2 or {name.value for name in read_names(node)} - {"pi"} != {"x"}:
            return self.refuse(node, "only an expression of x alone is ported, and no plotmath")
        function, text = self.deferred(node.parts[1], "x"), self.text_of(node.parts[1])
        return Code(
            f"{self.imported('nprpy.port', 'Expression')}({function.at_least(LAMBDA)}, {text!r})"
        )

    def _eval(self, node: Node) -> Code:
        function, *rest = node.parts[1:] or [node]
        if function.kind == "name" and not rest:
            x = self.name(function._replace(value="x"))
        elif function.kind == "name" and callee(rest[0]) == "list" and rest[0].names == (None, "x"):
            x = self.expression(rest[0].parts[1])
        else:
            return self.refuse(node, "eval() is ported only for an expression of x")
        return Code(f"{self.expression(function).text}({x.text})")
