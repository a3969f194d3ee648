"""Statements, blocks and loops, with their comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nprpy._core.signature import python_name
from nprpy._rsyntax.parser import Script
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.probes import Sighting
from nprpy.port.translate import rules
from nprpy.port.translate.assignments import Assignments
from nprpy.port.translate.survey import bare, callee, is_assignment, read_names, scope_of
from nprpy.port.translate.writer import DROP, INDENT, PRINT, RETURN, Code, Form, Refusal, less_one

_DECLARATIONS = ("library", "require", "data", "attach", "detach", "assign")
#: The sinks of a statement whose value nothing takes.
_UNUSED = (PRINT, DROP)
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


class Translator(Assignments):
    def __init__(self, source: str, script: Script, form: Form) -> None:
        super().__init__(source, script, form)
        self._comments = list(script.comments)[::-1]
        self._position = 0

    def steps(self, failures: dict[int, str]) -> Iterator[Step]:
        """Each top-level statement. `failures` has the reasons to refuse some, by their start."""
        for node in self.script.statements:
            first, self.loads = len(self.refusals), {}
            preface = self._preface(node.start)
            lines = self.statement(node, PRINT, failures.get(node.start))
            self.defined |= {*self.loads, *scope_of([node]).assigned}
            refusals = self.refusals[first:]
            is_definition = is_assignment(node) and node.parts[1].kind == "function"
            is_refused = bool(refusals) and not is_definition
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

    def statement(self, node: Node, sink: str, failure: str | None = None) -> list[str]:
        """A statement's lines, or else its text as a comment above a ``raise``."""
        outer = self.pending, self.unraised
        self.pending, self.unraised, self._position = [], [], node.start
        lines = self._lines(node, sink)
        if failure and not self.unraised:
            self.refuse(node, failure)
        lines = self._raising(node) if self.unraised else self.pending + lines
        lines = [line for line in self._preface(node.end) if line] + lines
        (self.pending, self.unraised), self._position = outer, node.end
        if self._comments and _GAP.fullmatch(self.source, node.end, self._comments[-1].start):
            comment = self._preface(self._comments[-1].end)[-1]
            lines[-1:] = [f"{lines[-1]}  {comment}" if lines else comment]
        return lines

    def _raising(self, node: Node) -> list[str]:
        self._preface(node.end)  # its comments stay in its text
        reasons = "; ".join(f"line {line}: {why}" for line, why in dict.fromkeys(self.unraised))
        lines = [as_comment(" " + line) for line in self.source[node.start : node.end].splitlines()]
        return [*lines, f"raise NotImplementedError({reasons!r})"]

    def _block(self, node: Node, sink: str) -> list[str]:
        """The statements in braces, or the one that stands without them."""
        parts = node.parts if _is_block(node) else (node,)
        lines, self._position = [], node.start
        for part in parts:
            lines += self._preface(part.start)
            lines += self.statement(part, sink if part is parts[-1] else DROP)
        if not parts and sink not in _UNUSED:
            lines.append(f"{sink}None")
        return lines + [line for line in self._preface(node.end) if line]

    def indented(self, node: Node, sink: str, first: list[str] | None = None) -> list[str]:
        lines = (first or []) + self._block(node, sink)
        if all(not line or line.startswith("#") for line in lines):
            lines.append("pass")
        return [INDENT + line if line else "" for line in lines]

    def _lines(self, node: Node, sink: str) -> list[str]:
        name = callee(node)
        if name in self.scopes[0].functions and self.is_variable(name):
            return self._deliver(node, sink)
        if _is_block(node):
            return self._block(node, sink)
        if node.kind == "control":
            return self._control(node, sink)
        if is_assignment(bare(node)):
            return self._assigning(
                bare(node), DROP if (sink, node.kind) == (PRINT, "binary") else sink
            )
        if name == "return" and len(self.scopes) > 1:
            return self._lines(node.parts[1], RETURN) if len(node.parts) > 1 else ["return None"]
        if name == "with" and node.names == (None, None, None):
            with self.inside(self.mask_of(node)):
                return self._block(node.parts[2], sink)
        if name in rules.TRANSPARENT and len(node.parts) == 2:
            return self._lines(
                node.parts[1], DROP if (name, sink) == ("invisible", PRINT) else sink
            )
        if name in _DECLARATIONS and sink in _UNUSED:
            return self._declaration(node, name)
        if name == "options" and sink in _UNUSED and self._only_sets_printing(node):
            return [as_comment(f" {self.text_of(node)}: R's printing is not followed here")]
        if name == "rm" and len(self.scopes) == 1 and sink == PRINT:
            return self._removal(node)
        return self._deliver(node, sink)

    def _assigning(self, node: Node, sink: str) -> list[str]:
        target, value = node.parts[0], bare(node.parts[1])
        if value.kind in ("group", "control") and any(map(_is_block, walk(value))):
            if target.kind != "name":
                held = self.fresh_name("value")
                lines = self._lines(value, f"{held} = ") + self.assignment(node, Code(held))
                return lines if sink in _UNUSED else [*lines, sink + held]
            lines = self._lines(value, f"{self.spelt(target.value, node)} = ")
            if len(self.scopes) == 1:
                self.defined.add(target.value)
            return lines if sink == DROP else lines + self._deliver(target, sink)
        if sink in _UNUSED:
            return self.assignment(node) + (self._deliver(target, sink) if sink == PRINT else [])
        lines, code = self.valued_assignment(node)
        return [*lines, sink + code.text]

    def _only_sets_printing(self, node: Node) -> bool:
        is_read = not self.survey.called.isdisjoint({"format", "capture.output"})
        are_literal = all(part.kind in ("number", "unary") for part in node.parts[1:])
        return {*node.names[1:]} <= {"digits", "width"} and are_literal and not is_read

    def _removal(self, node: Node) -> list[str]:
        names = {part.value for key, part in node.arguments() if not key and part.kind == "name"}
        if self.text_of(node).replace(" ", "") == "rm(list=ls())" and not self.has_hidden:
            names = set(self.defined)
        elif len(names) < len(node.arguments()):
            self.refuse(node, "rm() is ported for names, and for list = ls()")
        self.defined -= names
        return [f"del {', '.join(self.spelt(name, node) for name in sorted(names))}"] * bool(names)

    def _deliver(self, node: Node, sink: str) -> list[str]:
        if sink not in _UNUSED:
            if sink == RETURN and node.kind == "name" and self.scopes[-1].has(node.value):
                return [sink + self.expression(node).text]  # nothing changes it after this
            changed = {f"{python_name(name)} = " for name in self.scopes[-1].changed}
            return [sink + self.kept(node, will_change=sink in changed).text]
        code = self.expression(node)
        is_null = self.agreed(node, "shown", lambda seen: seen.result.form == "none")
        if sink == DROP or self._is_invisible(node) or (is_null and node.kind == "call"):
            return [code.text]
        if self.agreed(node, "shown", lambda seen: self.prints_plainly(seen.result)):
            return [f"{self.imported('builtins', 'print')}({code.text})"]
        return [self.site(node, "shown", self.imported("nprpy.port", "print_"), [code.text]).text]

    def _is_invisible(self, node: Node) -> bool:
        """Whether R leaves a call's value unprinted. For the script's own, its end decides."""
        if definitions := self.scopes[0].functions.get(callee(node) or ""):
            node = definitions[-1].parts[-1]
            while _is_block(node) and node.parts:
                node = node.parts[-1]
        return callee(node) in rules.INVISIBLE or is_assignment(node)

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
        if columns := self.agreed(node, "attach", _attached_columns):
            field = self.imported("nprpy.port", "field")
            wanted = [column for column in columns if column in self.survey.read]
            return [f"{self.spelt(c, node)} = {field}({arguments[0].text}, {c!r})" for c in wanted]
        arguments.append(Code(f"{self.imported('builtins', 'globals')}()"))
        # The port reads these names as something else, so no column may have one.
        if name == "attach" and (taken := sorted(filter(self._is_predefined, self.survey.read))):
            arguments.append(Code(f"reserved={taken!r}"))
        return [self.general(node, name, *arguments).text]

    def _is_predefined(self, name: str) -> bool:
        is_known = name in rules.BUILT_IN or name in rules.HELPERS or self.is_data_set(name)
        return is_known and name not in self.defined and name not in self.loads

    def _control(self, node: Node, sink: str) -> list[str]:
        if node.value in ("break", "next"):
            return ["break" if node.value == "break" else "continue"]
        if node.value == "if":
            return self._branches(node, sink)
        scope, counter = self.scopes[-1], node.parts[0].value if node.value == "for" else None
        if counter:
            heading = self._for(node, counter)
        elif node.value == "while":
            heading = f"while {self.truth(node.parts[0], self.expression(node.parts[0])).text}:"
        else:
            heading = "while True:"
        if len(self.scopes) == 1:  # a later turn sees what an earlier one assigned
            sets = {name.value for name in read_names(node) if self.is_data_set(name.value)}
            self.defined |= scope_of([node]).assigned.keys() - (sets - {counter})
        lines = [heading, *self.indented(node.parts[-1], DROP)]
        scope.bounds.pop(counter or "", None)
        return lines if sink in _UNUSED else [*lines, f"{sink}None"]

    def _branches(self, node: Node, sink: str) -> list[str]:
        test = self.truth(node.parts[0], self.expression(node.parts[0]))
        lines = [f"if {test.text}:", *self.indented(node.parts[1], sink)]
        if len(node.parts) == 2:
            return lines if sink in _UNUSED else [*lines, "else:", f"{INDENT}{sink}None"]
        other = self.indented(node.parts[2], sink)
        if node.parts[2].kind == "control" and other[0].startswith(INDENT + "if "):
            first, *rest = (line.removeprefix(INDENT) for line in other)
            return [*lines, "el" + first, *rest]
        return [*lines, "else:", *other]

    def _for(self, node: Node, counter: str) -> str:
        over, body = bare(node.parts[1]), scope_of(node.parts[-1:])
        sequence = self.expression(over)
        if counter not in body.assigned and counter not in self.survey.outer:
            self.scopes[-1].bounds[counter] = (sequence.least, False)
        is_steady = body.changed.isdisjoint(name.value for name in read_names(over))
        spelt = self.spelt(counter, node)
        self.countable[spelt] += bool(sequence.as_range)
        if spelt in self.from_zero:
            text = less_one(sequence)
        elif sequence.as_range or (is_steady and self.agreed(node, "each", _is_iterable)):
            text = sequence.as_range or sequence.text
        else:
            text = self.general(node, "each", sequence).text
        return f"for {spelt} in {text}:"


def _is_block(node: Node) -> bool:
    return node.kind == "group" and node.value == "{"


def _is_iterable(seen: Sighting) -> bool:
    sequence = seen.operands[0]
    return sequence.form == "list" or (sequence.is_vector and not sequence.gaps)


def _attached_columns(seen: Sighting) -> tuple[str, ...] | None:
    return seen.detail if seen.operands[0].form == "frame" else None


def as_comment(text: str) -> str:
    """A comment that stays one, whatever characters it holds."""
    return "#" + "".join(letter if letter.isprintable() else " " for letter in text).rstrip()
