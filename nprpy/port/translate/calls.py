"""Calls: which function a name means, and how it is called in Python."""

import re
from abc import ABC
from typing import Any

import nprpy.port
from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.probes import Kind, Sighting
from nprpy.port.translate import rules
from nprpy.port.translate.arguments import DOTS, formals_of, is_test, matched
from nprpy.port.translate.expressions import nearest, own_function
from nprpy.port.translate.special import SpecialCalls
from nprpy.port.translate.survey import (
    LATE_DRAW,
    bare,
    callee,
    is_formula,
    late_argument,
    read_names,
)
from nprpy.port.translate.writer import ATOM, SUM, Code, less_one

Given = dict[str | None, Node]


class Calls(SpecialCalls, ABC):
    def call(self, node: Node) -> Code:
        name, function = callee(node), node.parts[0]
        if name is None or (function.kind != "member" and self.is_scripts(name)):
            return self._scripts_own(node, name)
        if function.kind == "member" and function.parts[0].value not in rules.PACKAGES:
            return self.unknown_package(node, function.parts[0].value)
        if name in rules.NEVER_RUN:
            return self.refuse(node, f"{name}() {rules.NEVER_RUN[name]}, and is never run")
        if clash := self.clash(name):
            return self.refuse(node, clash)
        if function.kind != "member" and self._may_hold_function(name):
            return self.refuse(node, f"the variable {name!r} may hide the function {name}()")
        if name in rules.READING_LANGUAGE and any(map(self.survey.is_language, node.parts[1:])):
            return self.refuse(node, f"{name}() of a formula or a call is not ported")
        if rule := self.special_rule(node, name):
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

    def is_scripts(self, name: str) -> bool:
        """R passes over variables that hold no function, so one named `c` does not hide c()."""
        if any(name in scope.functions for scope in self.scopes[1:]):
            return True
        is_known = self.is_library(name) or name in ("list", "with", "eval", "I", "data")
        return self.is_variable(name) and (name in self.scopes[0].functions or not is_known)

    def _may_hold_function(self, name: str) -> bool:
        """Whether a variable with the name of a library function was seen to hold another."""
        if self.probing or not self.is_variable(name):
            return False
        if not self.sightings:  # nothing was run
            return name in self.survey.unknown
        seen = self.sightings.get(f"variable {name}", ())
        return any(sighting.result.form == "function" for sighting in seen)

    def _scripts_own(self, node: Node, name: str | None) -> Code:
        function = self.expression(node.parts[0]) if name is None else Code(self.spelt(name, node))
        owner = next((scope for scope in self.scopes[::-1] if name and scope.has(name)), None)
        definitions = owner.functions.get(name or "", []) if owner else []
        values = [part for part in node.parts[1:] if part.kind not in ("function", "name")]
        if sum(map(self.survey.draws, values)) > (name not in self.survey.drawing):
            return self.refuse(node, LATE_DRAW)
        formals = [DOTS]
        for definition in definitions:
            formals = [p if p == DOTS else python_name(p) for p in definition.names if p]
            for formal, part in zip(matched(node, formals), node.parts[1:], strict=True):
                if why := late_argument(self.survey, self.scopes[-1], definition, formal, part):
                    return self.refuse(node, why)
                if formal and part.value == "NULL" and part.kind == "constant":
                    self._check_null(node, definition.parts[formals.index(formal)])
        if owner and owner.assigned[name or ""] > 1:
            formals = [DOTS]
        count = formals.index(DOTS) if DOTS in formals else len(formals)
        arguments = self.arguments(node, formals, count, lambda _, part: self.expression(part))
        return Code(f"{function.at_least(ATOM)}({', '.join(arguments)})")

    def _check_null(self, node: Node, default: Node) -> None:
        if self.is_computed(default):
            self.refuse(node, "in Python, this NULL would ask for the argument's default")

    def is_computed(self, default: Node) -> bool:
        """Whether a default must wait for the call, since it is more than a constant."""
        constants = rules.BUILT_IN.keys() - self.survey.variables
        names = {name.value for name in read_names(default)} - constants
        return bool(names) or any(part.kind in ("call", "function") for part in walk(default))

    def _maths(self, node: Node, name: str) -> Code:
        function, x = self.filled(f"{{np}}.{rules.MATHS[name]}"), self.expression(node.parts[1])

        def is_number(seen: Sighting) -> bool:
            # NumPy keeps whole numbers whole here, and R's are doubles.
            keeps_type = name in ("abs", "sign", "floor", "ceiling", "trunc")
            kind = seen.operands[1]
            return kind.is_number and (kind.dtype == "f" or (kind.dtype == "i" and not keeps_type))

        if self.agreed(node, "maths", is_number):
            return Code(f"{function}({x.text})")
        return self.general(node, "maths", function, x)

    def _helper(self, node: Node, name: str) -> Code:
        self.used.add(name)
        helper = rules.HELPERS[name]
        formals, count = formals_of(getattr(nprpy.port, helper))
        self.check_arguments(node, name, getattr(nprpy.port, helper))
        if name == "do.call" and not any(
            p.value in ("rbind", "cbind", "c") for p in node.parts[1:2]
        ):
            self.refuse(node, "do.call() is ported for rbind, cbind and c")

        def translate(formal: str | None, part: Node) -> Code:
            if formal == "expr":
                return self.deferred(part, prints=name == "capture.output")
            if formal == "FUN" and part.kind == "string" and self.is_library(part.value):
                return self.name(part)
            if is_formula(part):
                return self.formula(part, is_argument=True)
            return self.expression(part)

        arguments = self.arguments(node, formals, count, translate)

        def idiom(seen: Sighting) -> str | None:
            kinds = seen.operands
            if any(name for name, _ in node.arguments()) or len(kinds) != len(arguments):
                return None
            if helper == "print_":
                return "print" if self.prints_plainly(kinds[0]) else None
            is_sum = helper in ("sum_", "any_", "all_", "rowSums", "colSums", "cumsum")
            if not all(kind.is_plain and (is_sum or kind.dtype != "b") for kind in kinds):
                return None
            return rules.IN_NUMPY.get((helper, *(kind.rank for kind in kinds)))

        template = self.agreed(node, helper, idiom)
        if template == "print":
            return Code(f"{self.imported('builtins', 'print')}({arguments[0]})")
        if template:
            return Code(self.filled(template, *arguments))
        return self.general(node, helper, *arguments)

    def prints_plainly(self, kind: Kind) -> bool:
        """R's layout matters only to a script that reads what it printed."""
        is_alike = kind.form == "fit" or (kind.named and kind.is_number)
        return is_alike or "capture.output" not in self.survey.called

    def _library(self, node: Node, name: str, function: Any) -> Code:
        self.used.add(name)
        formals, count = formals_of(function)
        self.check_arguments(node, name, function)
        targets = matched(node, formals)
        given = {f or k: part for f, (k, part) in zip(targets, node.arguments(), strict=True)}
        has_formula = any(is_formula(bare(part)) for part in node.parts[1:])
        follows_formula = has_formula and node.names[2:3] == (None,)
        data = given.get("data") or (node.parts[2] if follows_formula else None)
        outside: set[str] = set()
        pools: list[Code] = []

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
            is_labelled = formal in ("x", "y") and name in ("plot", "hist", "density")
            if part.kind == "member" and is_labelled:
                return self.member(part, as_series=True)
            if (name, formal) == ("sample", "x"):
                pools.append(self._population(part))
                return pools[0]
            return self.expression(part)

        arguments = self.arguments(node, formals, count, translate)
        spelt = python_name(name)
        label = "reader" if spelt in rules.READS else "library"
        arguments += self._axis_labels(node, name, given)
        if name in rules.ADAPTED:
            return self.adapted(node, self.imported("nprpy", spelt), arguments)
        code = self.site(node, label, self.imported("nprpy", spelt), arguments)
        for columns, pads in (seen.detail for seen in self.seen(node, "library")):
            if pads and name == "predict" and "na.action" not in given:
                self.refuse(node, "R drops incomplete rows here; say so with na.action=na.omit")
            if both := outside & columns:
                self.refuse(node, f"{min(both)!r} is both a column and a variable")
        if self.agreed(
            node, "reader", lambda seen: seen.result.form == "frame" and not seen.detail
        ):
            # The idioms that follow rely on there being no NA.
            return Code(f"{self.imported('nprpy', 'na_fail')}({code.text})")
        if "return" in function.r_call.positions or (name == "predict" and self._is_where(given)):
            return Code(f"{code.text} + 1", SUM, 1, code.text, may_be_empty=name == "which")
        if not self.agreed(node, "library", lambda seen: seen.result.dtype == "i"):
            return code
        if name == "sample" and pools and node.names[1] is None:
            (pool,), sample = pools, self.imported("nprpy", spelt)
            rest = "".join(f", {text}" for text in arguments[1:])
            from_zero = pool.from_zero and f"{sample}({pool.from_zero}{rest})"
            return Code(code.text, ATOM, pool.least, from_zero, pool.may_be_empty)
        if name in rules.FROM_ONE | rules.COUNTS:
            return code._replace(least=int(name in rules.FROM_ONE))
        return code

    def _is_where(self, given: Given) -> bool:
        """Whether a prediction is of a tree's nodes, which are positions."""
        kind = given.get("type")
        if kind and kind.kind != "string" and re.search("[\"']where[\"']", self.source):
            self.refuse(kind, "this prediction may hold positions; write its 'type' out")
        return kind is not None and kind.kind == "string" and kind.value.startswith("w")

    def _population(self, node: Node) -> Code:
        """What `sample` draws from, with the bounds of the draws."""
        rises = self.agreed(node, "span", lambda s: s.detail and s.operands[1].is_scalar_of("i"))
        is_span = rises and self.text_of(node.parts[0]) == "1"
        code = self.expression(node.parts[1] if is_span else node)
        kind = self.agreed(node, "population", lambda seen: seen.detail and seen.operands[0])
        is_number = node.kind == "number" or callee(node) in rules.COUNTS
        if not (kind or is_span or (is_number and not self.probing)):
            return self.general(node, "population", code)
        if is_span or (kind and kind.is_scalar_of("i")):
            range_ = self.imported("builtins", "range")
            return Code(code.text, least=1, from_zero=f"{range_}({code.text})")
        if is_number or (kind and kind.is_scalar):
            return Code(code.text, least=1)
        return code if code.is_positive else code._replace(from_zero=None)

    def _axis_labels(self, node: Node, name: str, given: Given) -> list[str]:
        """R labels a scatterplot's axes with the text of its arguments."""
        if name != "plot" or node.names[1:3] != (None, None):
            return []
        if not self.agreed(node, "library", lambda s: all(k.is_vector for k in s.operands[:2])):
            return []
        texts = zip("xy", map(self.text_of, node.parts[1:3]), strict=True)
        return [
            f"{axis}lab={text!r}"
            for axis, text in texts
            if f"{axis}lab" not in given and text != axis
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
        if code.is_positive:
            return Code(less_one(code), SUM)
        is_mask = self.agreed(part, "subset_rows", lambda seen: seen.operands[0].dtype == "b")
        return code if is_mask else self.general(part, "subset_rows", code, *data)
