"""The script's own functions, as definitions or lambdas."""

from abc import ABC, abstractmethod

from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.translate.arguments import DOTS
from nprpy.port.translate.calls import Calls
from nprpy.port.translate.laziness import returned
from nprpy.port.translate.survey import Scope, is_assignment, is_formula, read_names, scope_of
from nprpy.port.translate.writer import INDENT, LAMBDA, PRINT, PROBE, RETURN, Code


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
