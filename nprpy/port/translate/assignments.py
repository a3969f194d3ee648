"""Assignments: to a variable, to a part of one in place, or by a changed copy."""

from abc import ABC

from nprpy._rsyntax.tree import Node
from nprpy.port.probes import Sighting
from nprpy.port.translate import idioms, rules
from nprpy.port.translate.functions import Functions
from nprpy.port.translate.survey import bare, callee, is_assignment, root
from nprpy.port.translate.writer import PROBE, Code, less_one, site_key

#: Functions of the library that may give back their argument, or a view of it.
_PASSING = ("t", "drop", "head", "tail", "rev", "matrix", "unlist", "unname", "with", "I", "force")
_GENERICS = ("print", "summary", "plot", "lines", "predict", "coef", "fitted", "residuals", "mean")


class Assignments(Functions, ABC):
    def kept(self, node: Node, *, will_change: bool = False) -> Code:
        code, node = self.expression(node), bare(node)
        if self.probing:
            return code._replace(text=_watched(site_key(node, "kept"), code))
        # The general form assigns nothing in place.
        if not self.sightings or self.agreed(node, "kept", lambda seen: seen.result.is_fixed):
            return code
        if self._shares(node, will_change):
            return Code(f"{self.imported('copy', 'copy')}({code.text})")
        return code

    def _shares(self, node: Node, will_change: bool) -> bool:
        """Whether a value may share memory with another, of which either is changed in place."""
        node, name = bare(node), callee(bare(node))
        if node.kind == "name":
            return will_change or any(node.value in scope.changed for scope in self.scopes)
        if node.kind == "index":
            is_gathered = self.agreed(node, "at", lambda s: any(k.rank for k in s.operands[1:]))
            return not is_gathered and self._shares(node.parts[0], will_change)
        if node.kind == "control" or is_assignment(node):
            return any(self._shares(part, will_change) for part in node.parts[node.value == "if" :])
        if will_change:
            return node.kind == "member" or (node.kind == "call" and name not in rules.FRESH)
        passes = name and (name in _PASSING or name.startswith("as.") or self.is_scripts(name))
        return bool(passes) and any(self._shares(part, False) for part in node.parts[1:])

    def assignment(self, node: Node, new: Code | None = None) -> list[str]:
        """The lines of an assignment. `new` is its value, if that has been computed."""
        target, value = node.parts[0], bare(node.parts[1])
        variable = root(target)
        if variable.kind not in ("name", "string"):
            return [self.refuse(node, "this assignment is not ported").text]
        name, scope = variable.value, self.scopes[-1]
        if value.kind == "function" and variable is target and node.value != "<<-":
            # A method is called only by way of its generic.
            generic, is_named = (
                name.partition(".")[0],
                name in self.survey.called | self.survey.read,
            )
            if generic in _GENERICS and generic in self.survey.called and not is_named:
                self.refuse(node, f"{name} may be an S3 method, and those are not ported")
            return self.definition(self.spelt(name, node), value)
        before, will_change = list[str](), variable is target and name in scope.changed
        if new is None and is_assignment(value):
            before, new = self.valued_assignment(value, will_change=will_change)
        new = new or self.kept(value, will_change=will_change)
        if variable is not target:
            return [*before, self._replacement(node, new)]
        if self.probing and name in self.survey.called:
            new = new._replace(text=_watched(f"variable {name}", new))
        if scope.assigned[name] == 1 and name not in scope.parameters and not self.has_hidden:
            scope.bounds[name] = (new.least, new.may_be_empty)
        if len(self.scopes) == 1:
            self.defined.add(name)
        spelt = self.spelt(name, node)
        self.countable[spelt] += value.kind == "call" and new.is_positive and bool(new.from_zero)
        return [*before, f"{spelt} = {less_one(new) if spelt in self.from_zero else new.text}"]

    def valued_assignment(self, node: Node, *, will_change: bool = False) -> tuple[list[str], Code]:
        """An assignment whose value is used too: its lines, and that value."""
        target, value = node.parts
        if target.kind == "name":
            return self.assignment(node), self.kept(target, will_change=will_change)
        if bare(value).kind in ("name", "number", "string", "constant"):
            return self.assignment(node), self.kept(value, will_change=will_change)
        held = Code(self.fresh_name("value"))
        first = f"{held.text} = {self.kept(value, will_change=will_change).text}"
        return [first, *self.assignment(node, held)], held

    def assignment_value(self, node: Node) -> Code:
        target = node.parts[0]
        if target.kind != "name" or node.value == "<<-":
            return self.refuse(node, "such an assignment inside an expression is not ported")
        code = self.kept(node.parts[1], will_change=target.value in self.scopes[-1].changed)
        if len(self.scopes) == 1:
            self.defined.add(target.value)
        return Code(f"({self.spelt(target.value, node)} := {code.text})")

    def _replacement(self, node: Node, new: Code) -> str:
        (target, value), scope = node.parts, self.scopes[-1]
        variable = root(target)
        is_nested = target.parts[0] is not variable
        if self.survey.draws(target) and (is_nested or self.survey.draws(value)):
            self.refuse(node, "R would draw these random numbers in another order")
        whole = self.name(variable._replace(kind="name"))
        is_borrowed = node.value == "<<-" or variable.value in scope.parameters | scope.counters
        if not is_borrowed and not is_nested and (place := self._place(target)):
            return f"{whole.text}[{place}] = {new.text}"
        while target is not variable:
            target, new = self._changed(target, new)
        return f"{self.spelt(variable.value, node)} = {new.text}"

    def _place(self, target: Node) -> str | None:
        """The subscript with which Python assigns in place what R does."""
        if target.kind == "member" and self.agreed(target, "with_item", _sets_member):
            return repr(target.parts[1].value)
        if target.kind != "index" or not self.seen(target, "replaced"):
            return None
        indices, _ = self.indices(target)

        def cells(seen: Sighting) -> str | None:
            owner, *kinds, value = seen.operands
            fits = seen.detail and owner.is_number and value.is_number
            return idioms.axes(indices, owner, kinds) if fits else None

        return self.agreed(target, "replaced", cells)

    def _changed(self, target: Node, new: Code) -> tuple[Node, Code]:
        """The value that holds `target`, and a copy of that with `new` in its place."""
        owner = target.parts[target.kind == "call"]
        old = self.expression(owner)
        if target.kind == "member":
            return owner, self.general(target, "with_item", old, repr(target.parts[1].value), new)
        if target.kind == "index":
            codes = [index.code for index in self.indices(target)[0]]
            if target.value == "[[" and len(codes) == 1:
                return owner, self.general(target, "with_item", old, *codes, new)
            return owner, self.general(target, "replaced", old, *codes, f"by={new.text}")
        name = callee(target)
        if name == "crit":
            return owner, Code(f"{self.imported('nprpy', 'update')}({old.text}, crit={new.text})")
        if name not in rules.REPLACEMENTS or len(target.parts) != 2:
            return owner, self.refuse(target, f"assignment to {name}() is not ported")
        helper, *options = rules.REPLACEMENTS[name]
        return owner, self.general(target, helper, old, new, *options)


def _watched(site: str, code: Code) -> str:
    return f"{PROBE}({site!r}, lambda value: value, {code.text})"


def _sets_member(seen: Sighting) -> bool:
    owner, _, value = seen.operands
    if owner.form == "dict":
        return value.form != "none"
    return bool(seen.detail) and (value.is_number or value.form == "factor") and not value.named
