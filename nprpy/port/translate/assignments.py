"""Assignments: to a variable, to a part of one, or of a function."""

from abc import ABC, abstractmethod

from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.probes import Sighting
from nprpy.port.translate import idioms, rules
from nprpy.port.translate.arguments import DOTS
from nprpy.port.translate.calls import Calls
from nprpy.port.translate.survey import (
    Scope,
    bare,
    callee,
    is_assignment,
    is_formula,
    read_names,
    returned,
    root,
    scope_of,
)
from nprpy.port.translate.writer import (
    INDENT,
    LAMBDA,
    PRINT,
    PROBE,
    RETURN,
    Code,
    less_one,
    site_key,
)

#: Functions of the library that may give back their argument, or a view of it.
_PASSING = ("t", "drop", "head", "tail", "rev", "matrix", "unlist", "unname", "with", "I", "force")
_GENERICS = ("print", "summary", "plot", "lines", "predict", "coef", "fitted", "residuals", "mean")


class Functions(Calls, ABC):
    @abstractmethod
    def indented(self, node: Node, sink: str, first: list[str] | None = None) -> list[str]: ...

    def function(self, node: Node) -> Code:
        return self._as_value(*self._parts(node))

    def definition(self, name: str, node: Node) -> list[str]:
        parameters, body = self._parts(node)
        return [f"def {name}({parameters}):", *body]

    def deferred(self, node: Node, parameters: str = "", *, prints: bool = False) -> Code:
        if prints and any(map(is_assignment, walk(node))):
            return self.refuse(node, "an assignment inside capture.output() is not ported")
        declarations = self._enter(node, scope_of([node], parameters.split()))
        body = self.indented(node, PRINT if prints else RETURN, declarations)
        self.scopes.pop()
        if prints and len(body) == 1 and not body[0].endswith(("pass", ":")):
            body = [INDENT + RETURN + body[0].lstrip()]
        return self._as_value(parameters, body)

    def _as_value(self, parameters: str, body: list[str]) -> Code:
        """A function as a lambda, or else as a definition before the current statement."""
        value = body[0].removeprefix(INDENT + RETURN)
        if len(body) == 1 and value != body[0] and "  #" not in value:
            return Code(f"lambda {parameters}".rstrip() + f": {value}", LAMBDA)
        name = self.fresh_name("function")
        self.pending += [f"def {name}({parameters}):", *body]
        return Code(name)

    def _enter(self, node: Node, scope: Scope) -> list[str]:
        """Open a scope, and declare the variables that it assigns with ``<<-``."""
        lines = []
        for variable in sorted(scope.outer):
            word = "nonlocal" if any(own.has(variable) for own in self.scopes[1:]) else "global"
            lines.append(f"{word} {self.spelt(variable, node)}")
            if scope.has(variable):
                self.refuse(node, f"{variable!r} is assigned both inside and outside this function")
        self.scopes.append(scope)
        return lines

    def _parts(self, node: Node) -> tuple[str, list[str]]:
        """A function's parameters and its body."""
        scope = scope_of(node.parts[-1:], node.names)
        for formula in (p for inner in returned(node) for p in walk(inner) if is_formula(p)):
            if any(scope.has(name.value) for name in read_names(formula)):
                self.refuse(formula, "a formula that may be used in another scope is not ported")
        declarations = self._enter(node, scope)
        outer, self.pending = self.pending, declarations
        parameters = self._parameters(node)
        if self.probing:
            for name in sorted(scope.parameters & self.survey.called):
                self.pending.append(f"{PROBE}({f'variable {name}'!r}, lambda: {python_name(name)})")
        first, self.pending = self.pending, outer
        body = self.indented(node.parts[-1], RETURN, first)
        self.scopes.pop()
        return ", ".join(parameters), body

    def _parameters(self, node: Node) -> list[str]:
        """The parameters. The lines that compute their defaults become pending."""
        defaults = dict(zip(map(str, node.names), node.parts[:-1], strict=False))
        unfilled = {name for name, default in defaults.items() if self.is_computed(default)}
        scope, parameters = self.scopes[-1], list[str]()
        for name, default in defaults.items():
            spelt = self.dots()[0] if name == DOTS else self.spelt(name, node)
            if default.kind == "empty":
                follows_default = name != DOTS and any("=" in text for text in parameters)
                parameters.append(f"{spelt}=None" if follows_default else spelt)
            elif name not in unfilled:
                parameters.append(f"{spelt}={self.expression(default).text}")
            else:
                later = {*scope.assigned, *scope.outer, *unfilled}
                if self.survey.draws(default) or any(n.value in later for n in read_names(default)):
                    self.refuse(default, "R would evaluate this default later, with other values")
                value = self.expression(default).text
                self.pending += [f"if {spelt} is None:", f"{INDENT}{spelt} = {value}"]
                parameters.append(f"{spelt}=None")
                unfilled.remove(name)
        return parameters + [self.dots()[1]] * (DOTS in defaults)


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
