"""Statements, blocks and functions, with their comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nprpy._core.signature import python_name
from nprpy._rsyntax.parser import Script
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.probes import Sighting, Sightings
from nprpy.port.translate import idioms, rules
from nprpy.port.translate.calls import DOTS, Calls
from nprpy.port.translate.survey import bare, callee, is_assignment, read_names, root, scope_of
from nprpy.port.translate.writer import LAMBDA, PROBE, Code, Refusal

# What is done with a statement's value, unless it is assigned.
PRINT, DROP, RETURN = "print", "drop", "return "
_INDENT = "    "
_GAP = re.compile("[ \t;]*")


class Step(NamedTuple):
    """One top-level statement of R, in Python."""

    node: Node
    #: The comments and blank lines above it.
    preface: list[str]
    lines: list[str]
    refusals: list[Refusal]
    #: Whether the statement itself is refused, and not only a part of a function that it defines.
    is_refused: bool


class Translator(Calls):
    def __init__(self, source: str, script: Script, sightings: Sightings, probing: bool) -> None:
        super().__init__(source, script, sightings, probing)
        self._comments = list(script.comments)[::-1]
        self._top_level = {node.start: node for node in script.statements}
        self._position = 0
        #: The refusals that already have their ``raise``.
        self._raised = 0

    def steps(self, failures: dict[int, str]) -> Iterator[Step]:
        """Each top-level statement. `failures` has the reasons to refuse some, by their start."""
        for node in self.script.statements:
            first, self.loads = len(self.refusals), {}
            preface = self._preface(node.start)
            if node.start in failures:
                self.refuse(node, failures[node.start])
            lines = self.statement(node, PRINT)
            self.defined |= {*self.loads, *scope_of([node]).assigned}
            refusals = self.refusals[first:]
            is_refused = bool(refusals) and not (
                is_assignment(node) and node.parts[1].kind == "function"
            )
            yield Step(node, preface, [*self.loads.values(), *lines], refusals, is_refused)

    def last_comments(self) -> list[str]:
        return self._preface(len(self.source))

    def _preface(self, start: int) -> list[str]:
        """The comments before `start`, and a blank line for any that stood among them."""
        lines: list[str] = []
        while True:
            is_comment = bool(self._comments) and self._comments[-1].start < start
            end = self._comments[-1].start if is_comment else start
            if re.search(r"\n\s*\n", self.source[self._position : end]):
                lines.append("")
            if not is_comment:
                return lines
            comment = self._comments.pop()
            lines.append(as_comment(self.source[comment.start + 1 : comment.end]))
            self._position = comment.end

    def statement(self, node: Node, sink: str) -> list[str]:
        outer, self.pending = self.pending, []
        earlier, self._position = self.refusals[self._raised :], node.start
        own_failure = (
            bool(earlier)
            and len(self.scopes) == 1
            and sink == PRINT
            and self._top_level.get(node.start) is node
        )
        del self.refusals[self._raised :]
        if own_failure:
            self.refusals += earlier
            earlier = []
        lines = self._lines(node, sink)
        lines = self.pending + lines
        if new := self.refusals[self._raised :]:
            reasons = "; ".join(f"line {line}: {reason}" for line, reason in dict.fromkeys(new))
            lines = [
                as_comment(" " + line) for line in self.source[node.start : node.end].splitlines()
            ]
            lines.append(f"raise NotImplementedError({reasons!r})")
            while self._comments and self._comments[-1].start < node.end:
                self._comments.pop()
        self._raised = len(self.refusals)
        self.refusals += earlier
        lines = [line for line in self._preface(node.end) if line] + lines
        self.pending, self._position = outer, node.end
        if self._comments and _GAP.fullmatch(self.source, node.end, self._comments[-1].start):
            comment = self._preface(self._comments[-1].end)[-1]
            lines[-1:] = [f"{lines[-1]}  {comment}" if lines else comment]
        return lines

    def _block(self, node: Node, sink: str) -> list[str]:
        """The statements in braces, or the one that stands without them."""
        parts = node.parts if node.kind == "group" and node.value == "{" else (node,)
        lines, self._position = [], node.start
        for part in parts:
            lines += self._preface(part.start)
            lines += self.statement(part, sink if part is parts[-1] else DROP)
        if not parts and sink not in (PRINT, DROP):
            lines.append(f"{sink}None")
        return lines + [line for line in self._preface(node.end) if line]

    def _indented(self, node: Node, sink: str, first: list[str] | None = None) -> list[str]:
        lines = (first or []) + self._block(node, sink)
        if all(not line or line.startswith("#") for line in lines):
            lines.append("pass")
        return [_INDENT + line if line else "" for line in lines]

    def _lines(self, node: Node, sink: str) -> list[str]:
        name = callee(node)
        if node.kind == "group" and node.value == "{":
            return self._block(node, sink)
        if node.kind == "control":
            return self._control(node, sink)
        if is_assignment(bare(node)):
            lines = self._assignment(bare(node))
            is_silent = sink == DROP or (sink == PRINT and node.kind != "group")
            return lines if is_silent else lines + self._deliver(bare(node).parts[0], sink)
        if name == "return" and len(self.scopes) > 1:
            return self._lines(node.parts[1], RETURN) if len(node.parts) > 1 else ["return None"]
        if name == "with" and len(node.parts) == 3:
            with self.inside(self.mask_of(node)):
                return self._block(node.parts[2], sink)
        if name in rules.TRANSPARENT and len(node.parts) == 2:
            return self._lines(
                node.parts[1], DROP if (name, sink) == ("invisible", PRINT) else sink
            )
        if name in ("library", "require", "data", "attach", "detach", "assign") and sink in (
            PRINT,
            DROP,
        ):
            return self._declaration(node, name)
        return self._deliver(node, sink)

    def _deliver(self, node: Node, sink: str) -> list[str]:
        if sink not in (PRINT, DROP):
            return [sink + self.kept(node).text]
        code = self.expression(node)
        if sink == DROP or callee(node) in rules.INVISIBLE or self._is_silent(node):
            return [code.text]
        if (
            self.agreed(node, "shown", lambda seen: seen.result.form == "none")
            and node.kind == "call"
        ):
            return [code.text]
        is_alike = self.agreed(
            node, "shown", lambda seen: seen.result.form == "fit" or seen.result.named
        )
        if self.seen(node, "shown") and (is_alike or "capture.output" not in self.survey.called):
            return [f"{self.imported('builtins', 'print')}({code.text})"]
        return [self.site(node, "shown", self.imported("nprpy.port", "print_"), [code.text]).text]

    def _is_silent(self, node: Node) -> bool:
        """Whether a call is of a function of the script's that ends in an invisible value."""
        last = self.scopes[0].functions.get(callee(node) or "", [node])[-1].parts[-1:]
        while last and last[0].kind == "group" and last[0].value == "{":
            last = last[0].parts[-1:]
        is_own = callee(node) in self.scopes[0].functions
        return (
            is_own and bool(last) and (callee(last[0]) in rules.INVISIBLE or is_assignment(last[0]))
        )

    def _declaration(self, node: Node, name: str) -> list[str]:
        words = [
            part.value
            for key, part in node.arguments()
            if key is None and part.kind in ("name", "string")
        ]
        options = {key: part.value for key, part in node.arguments() if key}
        if name in ("library", "require") and len(words) == 1 and "character.only" not in options:
            self.packages.append(words[0])
            if words[0] not in rules.PACKAGES:
                self.unknown_package(node, words[0])
            return []
        if name == "data" and words and options.keys() <= {"package"}:
            return [
                f"{self.spelt(w, node)} = {self.data_set(node, w, options.get('package')).text}"
                for w in words
            ]
        if len(self.scopes) > 1 or options or name in ("library", "require", "data"):
            self.refuse(node, f"this use of {name}() is not ported")
            return []
        if name == "detach":
            if self.survey.attachments > 1:
                self.refuse(node, "detach() among several attach() is not ported")
            return []
        self.has_hidden, arguments = True, [self.expression(part) for part in node.parts[1:]]
        columns = self.agreed(
            node, name, lambda seen: seen.detail if seen.operands[0].form == "frame" else None
        )
        if name == "attach" and isinstance(columns, tuple):
            field = self.imported("nprpy.port", "field")
            wanted = [column for column in columns if column in self.survey.read]
            return [f"{self.spelt(c, node)} = {field}({arguments[0].text}, {c!r})" for c in wanted]
        return [
            self.general(node, name, *arguments, f"{self.imported('builtins', 'globals')}()").text
        ]

    def _control(self, node: Node, sink: str) -> list[str]:
        if node.value in ("break", "next"):
            return ["break" if node.value == "break" else "continue"]
        if node.value == "if":
            test = self.truth(node.parts[0], self.expression(node.parts[0]))
            lines = [f"if {test.text}:", *self._indented(node.parts[1], sink)]
            if len(node.parts) == 2:
                return lines if sink in (PRINT, DROP) else [*lines, "else:", f"{_INDENT}{sink}None"]
            other = self._indented(node.parts[2], sink)
            if node.parts[2].kind == "control" and other[0].startswith(_INDENT + "if "):
                return [
                    *lines,
                    "el" + other[0].lstrip(),
                    *(line[len(_INDENT) :] for line in other[1:]),
                ]
            return [*lines, "else:", *other]
        if node.value == "for":
            heading = self._loop(node)
        else:
            count = len(self.pending)
            test = (
                Code("True")
                if node.value == "repeat"
                else self.truth(node.parts[0], self.expression(node.parts[0]))
            )
            if len(self.pending) > count:
                self.refuse(node, "such a condition of a loop is not ported")
            heading = f"while {test.text}:"
        self.defined |= (
            set(scope_of([node]).assigned)
            - {n.value for n in read_names(node) if self.is_data_set(n.value)}
            if len(self.scopes) == 1
            else set()
        )
        return [
            heading,
            *self._indented(node.parts[-1], DROP),
            *[f"{sink}None"] * (sink not in (PRINT, DROP)),
        ]

    def _loop(self, node: Node) -> str:
        counter, over = node.parts[0].value, bare(node.parts[1])
        sequence, scope = self.expression(over), self.scopes[-1]
        scope.least.pop(counter, None)
        if (
            sequence.least is not None
            and counter not in scope_of(node.parts[-1:]).assigned
            and self.survey.loops[counter] >= scope.assigned[counter]
        ):
            scope.least[counter] = sequence.least
        numpy = self.modules.get("numpy", "")
        if sequence.text.startswith(f"{numpy}.arange("):
            text = self.imported("builtins", "range") + sequence.text.removeprefix(
                f"{numpy}.arange"
            )
        elif self.agreed(
            node,
            "each",
            lambda seen: (
                seen.operands[0].form == "list"
                or (seen.operands[0][:2] == ("array", 1) and not seen.operands[0].gaps)
            ),
        ):
            text = sequence.text
        else:
            text = self.general(node, "each", sequence).text
        return f"for {self.spelt(counter, node)} in {text}:"

    def kept(self, node: Node, *, always: bool = False) -> Code:
        code, source = (
            self.expression(node),
            root(bare(node)) if bare(node).kind != "call" else node,
        )
        is_shared = source.kind == "name" and any(
            source.value in scope.changed for scope in self.scopes
        )
        is_fresh = (
            bare(node).kind not in ("name", "index", "member", "call")
            or callee(bare(node)) in rules.FRESH
        )
        if self.probing:
            return Code(
                f"{PROBE}('kept {node.start} {node.end}', lambda value: value, {code.text})"
            )
        is_fixed = self.agreed(
            node,
            "kept",
            lambda seen: (
                seen.result.form in ("fit", "function", "none") or seen.result[:2] == ("array", 0)
            ),
        )
        if not self.sightings or is_fixed or not (is_shared or (always and not is_fresh)):
            return code
        return Code(f"{self.imported('copy', 'copy')}({code.text})")

    def _assignment(self, node: Node) -> list[str]:
        target, value = node.parts[0], bare(node.parts[1])
        variable = root(target)
        if variable.kind not in ("name", "string"):
            return [self.refuse(node, "this assignment is not ported").text]
        name, scope = variable.value, self.scopes[-1]
        if variable is not target:
            return self._replacement(node, variable)
        if value.kind == "function" and node.value != "<<-":
            return self._definition(self.spelt(name, node), value)
        if value.kind in ("group", "control") and any(
            part.kind == "group" and part.value == "{" for part in walk(value)
        ):
            return self._lines(value, f"{self.spelt(name, node)} = ")
        before = self._assignment(value) if is_assignment(value) else []
        code = self.kept(value.parts[0] if before else value, always=name in scope.changed)
        if self.probing and name in self.survey.called:
            code = Code(f"{PROBE}({f'variable {name}'!r}, lambda value: value, {code.text})")
        if (
            code.least is not None
            and scope.assigned[name] == 1
            and name not in scope.parameters
            and callee(value) != "which"
        ):
            scope.least[name] = code.least
        if len(self.scopes) == 1:
            self.defined.add(name)
        return [*before, f"{self.spelt(name, node)} = {code.text}"]

    def assignment_value(self, node: Node) -> Code:
        target = node.parts[0]
        if target.kind != "name" or node.value == "<<-":
            return self.refuse(node, "such an assignment inside an expression is not ported")
        code = self.kept(node.parts[1], always=target.value in self.scopes[-1].changed)
        if len(self.scopes) == 1:
            self.defined.add(target.value)
        return Code(f"({self.spelt(target.value, node)} := {code.at_least(LAMBDA)})")

    def _replacement(self, node: Node, variable: Node) -> list[str]:
        target, value = node.parts
        if self.survey.draws(target) and (
            self.survey.draws(value) or root(target) is not target.parts[0]
        ):
            self.refuse(node, "R would draw these random numbers in another order")
        whole, new = self.name(variable._replace(kind="name")), self.kept(value)
        is_own = node.value != "<<-" and variable.value not in self.scopes[-1].parameters
        if is_own and target.parts[0] is variable and (line := self._in_place(target, whole, new)):
            return [line]
        while target is not variable:
            target, new = self._changed(target, new)
        return [f"{self.spelt(variable.value, node)} = {new.text}"]

    def _in_place(self, target: Node, whole: Code, new: Code) -> str | None:
        def column(seen: Sighting) -> bool:
            owner, _, value = seen.operands
            is_column = bool(seen.detail) and (value.is_number or value.form == "factor")
            return (is_column and not value.named) or (
                owner.form == "dict" and value.form != "none"
            )

        if target.kind == "member" and self.agreed(target, "with_item", column):
            return f"{whole.text}[{target.parts[1].value!r}] = {new.text}"
        if target.kind != "index" or not self.seen(target, "replaced"):
            return None
        indices, _ = self.indices(target)

        def cells(seen: Sighting) -> str | None:
            owner, *kinds, value = seen.operands
            fits = seen.detail and owner.is_number and value.is_number
            return idioms.axes(indices, owner, kinds) if fits else None

        inner = self.agreed(target, "replaced", cells)
        return inner and f"{whole.text}[{inner}] = {new.text}"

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

    def function(self, node: Node) -> Code:
        name = self.fresh_name("function")
        return self._as_value(name, self._definition(name, node))

    def deferred(self, node: Node, parameters: str = "", *, prints: bool = False) -> Code:
        if prints and any(map(is_assignment, walk(node))):
            return self.refuse(node, "an assignment inside capture.output() is not ported")
        name = self.fresh_name("function")
        self.scopes.append(scope_of([node], parameters.split()))
        body = self._indented(node, PRINT if prints else RETURN)
        self.scopes.pop()
        if prints and len(body) == 1 and not body[0].endswith(("pass", ":")):
            body = [_INDENT + RETURN + body[0].lstrip()]
        return self._as_value(name, [f"def {name}({parameters}):", *body])

    def _as_value(self, name: str, lines: list[str]) -> Code:
        """A function as a lambda, or else as a definition before the current statement."""
        body = lines[1].strip()
        if len(lines) == 2 and body.startswith(RETURN) and "  #" not in body:
            parameters = lines[0].removeprefix(f"def {name}(").removesuffix("):")
            return Code(
                f"lambda {parameters}: {body.removeprefix(RETURN)}".replace(
                    "lambda :", "lambda:", 1
                ),
                LAMBDA,
            )
        self.pending += lines
        return Code(name)

    def _definition(self, name: str, node: Node) -> list[str]:
        *defaults, body = node.parts
        scope = scope_of([body], node.names)
        outer = []
        for variable in sorted(scope.outer):
            word = "nonlocal" if any(own.has(variable) for own in self.scopes[1:]) else "global"
            outer.append(f"{word} {self.spelt(variable, node)}")
        if both := scope.outer & {*scope.assigned, *scope.parameters}:
            self.refuse(node, f"{min(both)!r} is assigned both inside and outside this function")
        self.scopes.append(scope)
        parameters: list[str] = []
        filling = []
        for parameter, default in zip(node.names, defaults, strict=False):
            spelt = self.spelt(str(parameter), node) if parameter != DOTS else "*args"
            names = {n.value for n in read_names(default)} - set(rules.BUILT_IN)
            if default.kind == "empty":
                follows_default = parameter != DOTS and any("=" in text for text in parameters)
                parameters.append(f"{spelt}=None" if follows_default else spelt)
            elif not names and not any(part.kind in ("call", "function") for part in walk(default)):
                parameters.append(f"{spelt}={self.expression(default).text}")
            elif names & set(scope.assigned) or self.survey.draws(default):
                self.refuse(default, "R would evaluate this default later, with other values")
            else:
                parameters.append(f"{spelt}=None")
                filling += [
                    f"if {spelt} is None:",
                    f"{_INDENT}{spelt} = {self.expression(default).text}",
                ]
        if self.probing:
            called = sorted(scope.parameters & self.survey.called)
            filling += [f"{PROBE}({f'variable {n}'!r}, lambda: {python_name(n)})" for n in called]
        lines = self._indented(body, RETURN, outer + filling)
        self.scopes.pop()
        return [
            f"def {name}({', '.join(parameters + ['**kwargs'] * (DOTS in node.names))}):",
            *lines,
        ]


def as_comment(text: str) -> str:
    """A comment that stays one, whatever characters it holds."""
    return "#" + "".join(letter if letter.isprintable() else " " for letter in text).rstrip()
