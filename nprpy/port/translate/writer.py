"""What every part of the translation shares: Python's precedence, names, imports and refusals."""

import keyword
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from nprpy._core.signature import python_name
from nprpy._rsyntax.parser import Script
from nprpy._rsyntax.tree import Node
from nprpy.port.probes import Sighting, Sightings
from nprpy.port.translate.survey import Scope, Survey, scope_of

T = TypeVar("T")

LAMBDA, IF, OR, AND, NOT, COMPARISON, BIT_OR, BIT_AND, SUM, PRODUCT, SIGN, POWER, ATOM = range(13)
#: The variable that holds the `Probe` while the general form runs.
PROBE = "_seen"
_ALIASES = {
    "numpy": "np",
    "nprpy": "nprpy",
    "nprpy.port": "port",
    "builtins": "builtins",
    "copy": "copy",
}


class Code(NamedTuple):
    """A Python expression."""

    text: str
    precedence: int = ATOM
    #: Its least value, if by construction it holds whole numbers of an integer type.
    least: int | None = None
    #: The same value less 1, where that is simpler than subtracting.
    from_zero: str | None = None

    def at_least(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


class Refusal(NamedTuple):
    line: int
    reason: str


class Writer:
    """The state of one translation.

    With `probing`, each site reports what it sees. With `sightings` from such a run, a site gets
    its idiom. With neither, the result is the general form.
    """

    def __init__(self, source: str, script: Script, sightings: Sightings, probing: bool) -> None:
        self.source, self.script, self.sightings, self.probing = source, script, sightings, probing
        self.survey = Survey(script.statements)
        self.scopes: list[Scope] = [scope_of(script.statements)]
        self.refusals: list[Refusal] = []
        #: Lines that must come before the current statement.
        self.pending: list[str] = []
        #: The names that are imported from each module, and the modules that are imported whole.
        self.imports: dict[str, set[str]] = {}
        self.modules: dict[str, str] = {}
        #: The functions of nprpy that the script calls, by R's names.
        self.used: set[str] = set()
        self._taken = {python_name(name).rstrip("_") for name in self.survey.variables}
        self._spelt: dict[str, str] = {}
        self._counter = 0

    def refuse(self, node: Node, reason: str) -> Code:
        self.refusals.append(Refusal(node.line, reason))
        return Code("None")

    def text_of(self, node: Node) -> str:
        return " ".join(self.source[node.start : node.end].split())

    def spelt(self, name: str, node: Node) -> str:
        """One of the script's variables, in Python."""
        spelt = python_name(name)
        is_odd = unicodedata.normalize("NFKC", spelt) != spelt or spelt.startswith(("__", PROBE))
        if not spelt.isidentifier() or is_odd:
            self.refuse(node, f"the name {name!r} cannot be a Python variable")
        elif (other := self._spelt.setdefault(spelt, name)) != name:
            self.refuse(node, f"{name!r} and {other!r} are one name in Python")
        return spelt

    def fresh_name(self, stem: str) -> str:
        self._counter += 1
        return f"_{stem}_{self._counter}"

    def module(self, path: str) -> str:
        """The name under which a module is imported: one that the script does not use."""
        alias = _ALIASES[path]
        while alias in self._taken or (alias in self.survey.read and path != "nprpy"):
            alias = f"_{alias}"
        return self.modules.setdefault(path, alias)

    def imported(self, path: str, name: str) -> str:
        """A function, by way of its module if a variable would hide it."""
        if name.rstrip("_") in self._taken:
            return f"{self.module(path)}.{name}"
        if path != "builtins":
            self.imports.setdefault(path, set()).add(name)
        return name

    def filled(self, template: str, *codes: str) -> str:
        return template.format(*codes, np=self.module("numpy") if "{np}" in template else "")

    def site(self, node: Node, label: str, function: str, arguments: Iterable[str]) -> Code:
        """A call that is probed under the name `label`."""
        if self.probing:
            function, arguments = PROBE, [repr(_key(node, label)), function, *arguments]
        return Code(f"{function}({', '.join(arguments)})")

    def general(self, node: Node, helper: str, *arguments: Code | str) -> Code:
        """A call of a function that follows R on any operands."""
        texts = [code if isinstance(code, str) else code.at_least(LAMBDA) for code in arguments]
        return self.site(node, helper, self.imported("nprpy.port", helper), texts)

    def seen(self, node: Node, label: str) -> set[Sighting]:
        return self.sightings.get(_key(node, label), set())

    def agreed(self, node: Node, label: str, idiom: Callable[[Sighting], T | None]) -> T | None:
        """The idiom that serves all that a site saw, if there is one."""
        found = {idiom(sighting) for sighting in self.seen(node, label)}
        return found.pop() if len(found) == 1 else None


def _key(node: Node, label: str) -> str:
    return f"{label} {node.start} {node.end}"


def keyword_argument(name: str, value: str) -> str:
    """``name=value``, or its long form for a name that is data and no identifier."""
    plain = name.isidentifier() and name.isascii() and not keyword.iskeyword(name)
    return f"{name}={value}" if plain and not name.startswith("__") else f"**{{{name!r}: {value}}}"


def less_one(code: Code) -> str:
    return code.from_zero or f"{code.at_least(SUM)} - 1"
