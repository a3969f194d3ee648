"""What every part of the translation shares: Python's precedence, names, imports and refusals."""

import keyword
import unicodedata
from collections import Counter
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
#: What is done with a statement's value, unless it is assigned.
PRINT, DROP, RETURN = "print", "drop", "return "
INDENT = "    "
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
    #: Whether it may hold no value at all, as `which` may. R's ``x[-none]`` then keeps nothing.
    may_be_empty: bool = False
    #: The same numbers as a `range`, for a loop.
    as_range: str | None = None

    @property
    def is_positive(self) -> bool:
        return self.least is not None and self.least >= 1

    def at_least(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


class Refusal(NamedTuple):
    line: int
    reason: str


class Form(NamedTuple):
    """What a translation is to be. By default it is the general form."""

    #: Whether each site reports what it sees.
    probing: bool = False
    #: What the sites saw in such a run, from which they get their idioms.
    sightings: Sightings | None = None
    #: The variables that count from 0, in Python's spelling.
    from_zero: frozenset[str] = frozenset()


class Writer:
    """The state of one translation."""

    def __init__(self, source: str, script: Script, form: Form) -> None:
        self.source, self.script = source, script
        self.probing, self.sightings = form.probing, form.sightings or {}
        self.from_zero = form.from_zero
        #: How many of each variable's assignments could count from 0.
        self.countable: Counter[str] = Counter()
        self.survey = Survey(script.statements)
        self.scopes: list[Scope] = [scope_of(script.statements)]
        self.refusals: list[Refusal] = []
        #: Those of the current statement, which its ``raise`` will name.
        self.unraised: list[Refusal] = []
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
        self.unraised.append(self.refusals[-1])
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

    def free_name(self, name: str) -> str:
        """A name that the script does not use."""
        while name in self._taken or name in self.survey.read:
            name = f"_{name}"
        return name

    def module(self, path: str) -> str:
        return self.modules.setdefault(path, self.free_name(_ALIASES[path]))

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
            function, arguments = PROBE, [repr(site_key(node, label)), function, *arguments]
        return Code(f"{function}({', '.join(arguments)})")

    def general(self, node: Node, helper: str, *arguments: Code | str) -> Code:
        """A call of a function that follows R on any operands."""
        texts = [code if isinstance(code, str) else code.text for code in arguments]
        return self.site(node, helper, self.imported("nprpy.port", helper), texts)

    def seen(self, node: Node, label: str) -> set[Sighting]:
        return self.sightings.get(site_key(node, label), set())

    def agreed(self, node: Node, label: str, idiom: Callable[[Sighting], T | None]) -> T | None:
        """The idiom that serves all that a site saw, if there is one."""
        found = {idiom(sighting) for sighting in self.seen(node, label)}
        return found.pop() if len(found) == 1 else None


def site_key(node: Node, label: str) -> str:
    return f"{label} {node.start} {node.end}"


def keyword_argument(name: str, value: str) -> str:
    """``name=value``, or its long form for a name that is data and no identifier."""
    plain = name.isidentifier() and name.isascii() and not keyword.iskeyword(name)
    return f"{name}={value}" if plain and not name.startswith("__") else f"**{{{name!r}: {value}}}"


def less_one(code: Code) -> str:
    return code.from_zero or f"{code.at_least(SUM)} - 1"
