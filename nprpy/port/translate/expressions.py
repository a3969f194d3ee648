"""Names, constants, operators and subscripts."""

import difflib
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import nprpy
from nprpy._core.printing import label
from nprpy._core.signature import python_name
from nprpy._rsyntax.parser import Script
from nprpy._rsyntax.tree import Node, chain
from nprpy.port.translate import idioms, rules
from nprpy.port.translate.idioms import Index
from nprpy.port.translate.survey import bare, callee, is_assignment, is_formula
from nprpy.port.translate.writer import (
    AND,
    IF,
    LAMBDA,
    OR,
    PRODUCT,
    SIGN,
    SUM,
    Code,
    Form,
    Writer,
    less_one,
)

_OPERATORS = ("+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "|")
_LONGEST_CHAIN = 150


@functools.cache
def _bundled() -> dict[str, list[str]]:
    """The packages that have each of nprpy's data sets."""
    found: dict[str, list[str]] = {}
    for file in files("nprpy._base.datasets").joinpath("sets").iterdir():
        package, _, name = file.name.removesuffix(".json").partition(".")
        found.setdefault(name, []).append(package)
    return found


def own_function(name: str) -> Any:
    """nprpy's function for one of R's names."""
    function = getattr(nprpy, python_name(name), None)
    call = getattr(function, "r_call", None)
    return function if call is not None and call.name and name not in ("load", "data") else None


class Expressions(Writer, ABC):
    def __init__(self, source: str, script: Script, form: Form) -> None:
        super().__init__(source, script, form)
        #: The packages that are loaded, in order.
        self.packages: list[str] = []
        #: The top-level variables that have been assigned so far.
        self.defined: set[str] = set()
        #: The lines that load the data sets which the current top-level statement names.
        self.loads: dict[str, str] = {}
        #: Whether `attach` or `assign` has made variables that the text does not show.
        self.has_hidden = False
        #: The data of each enclosing `with`, the helper that looks in it, and its scope's depth.
        self.masks: list[tuple[Code, str, int]] = []

    @abstractmethod
    def call(self, node: Node) -> Code: ...

    @abstractmethod
    def function(self, node: Node) -> Code: ...

    @abstractmethod
    def formula(self, node: Node, *, is_argument: bool = False) -> Code: ...

    @abstractmethod
    def assignment_value(self, node: Node) -> Code: ...

    def expression(self, node: Node) -> Code:
        node = bare(node)
        if is_formula(node):
            return self.formula(node)
        if is_assignment(node):
            return self.assignment_value(node)
        method = {
            "number": self._number,
            "string": lambda node: Code(repr(node.value)),
            "constant": self._constant,
            "name": self.name,
            "unary": self._unary,
            "binary": self._binaries,
            "member": self.member,
            "index": self._index,
            "call": self.call,
            "function": self.function,
            "control": self._choice,
        }.get(node.kind)
        return method(node) if method else self.refuse(node, "such a block has no Python value")

    def _number(self, node: Node) -> Code:
        if isinstance(node.value, complex):
            return self.refuse(node, "complex numbers are not ported")
        if not math.isfinite(node.value):
            return Code(self.filled("{np}.inf"))
        # R spells the double 100000 as 1e+05, so that one stays a float.
        is_whole = self.text_of(node).endswith("L") or "e" not in label(float(node.value))
        if is_whole and self.text_of(node).removesuffix("L").isdigit() and node.value < 2**53:
            return Code(str(whole := int(node.value)), least=whole, from_zero=str(whole - 1))
        return Code(repr(node.value))

    def _constant(self, node: Node) -> Code:
        if node.value not in rules.CONSTANTS:
            return self.refuse(node, f"{node.value} is not ported")
        return Code(self.filled(rules.CONSTANTS[node.value]))

    def is_variable(self, name: str) -> bool:
        """Whether a name is one of the script's variables here."""
        top, *inner = self.scopes
        if any(scope.has(name) for scope in inner) or name in self.defined:
            return True
        # Before its first assignment, a top-level name may still be a data set or a constant.
        is_other = name in rules.BUILT_IN or self.is_data_set(name) or self.is_library(name)
        return top.has(name) and (bool(inner) or not is_other)

    def is_library(self, name: str) -> bool:
        return name in rules.HELPERS or name in rules.MATHS or own_function(name) is not None

    def is_data_set(self, name: str) -> bool:
        is_saved = python_name(name).isidentifier() and Path("data", f"{name}.rda").is_file()
        return is_saved or name in _bundled()

    def data_set(
        self, node: Node, name: str, package: str | None, *, by_name: bool = False
    ) -> Code:
        """The call that loads a data set. Only ``data()`` finds those of locfit."""
        if clash := self.clash(name):
            return self.refuse(node, clash)
        if not self.is_data_set(name):
            return self.refuse(node, f"nprpy has no data set {name!r}; save it as data/{name}.rda")
        homes = [home for home in _bundled().get(name, ()) if not (by_name and home == "locfit")]
        package = package or next((home for home in self.packages[::-1] if home in homes), None)
        is_ambiguous = package in homes and len(_bundled()[name]) > 1
        option = f", package={package!r}" if is_ambiguous else ""
        return Code(f"{self.imported('nprpy', 'data')}({name!r}{option})")

    def clash(self, name: str) -> str | None:
        for package in self.packages:
            if name in rules.CLASHES.get(package, ()):
                return f"this {name} is that of {package}, which is not nprpy's"
        return None

    def needs_data_set(self, node: Node) -> bool:
        """Load the data set that a name stands for, if it does."""
        if self.is_variable(node.value) or not self.is_data_set(node.value):
            return False
        load = self.data_set(node, node.value, None, by_name=True)
        self.loads[node.value] = f"{self.spelt(node.value, node)} = {load.text}"
        return True

    def name(self, node: Node) -> Code:
        name = node.value
        if self.masks and not any(scope.has(name) for scope in self.scopes[self.masks[-1][2] :]):
            return self._in_mask(node)
        if self.is_variable(name) or self.needs_data_set(node):
            owner = next((scope for scope in self.scopes[::-1] if scope.has(name)), self.scopes[0])
            is_early = node.start < owner.first.get(name, 0) and name not in owner.parameters
            is_early &= node.start not in self.survey.targets  # an assignment's own value
            is_local = owner is self.scopes[-1] and name not in owner.counters
            if is_early and is_local and any(scope.has(name) for scope in self.scopes[:-1]):
                return self.refuse(node, f"R would read the outer {name!r}, and then make its own")
            least, may_be_empty = owner.bounds.get(name, (None, False))
            if (spelt := self.spelt(name, node)) in self.from_zero:
                return Code(f"{spelt} + 1", SUM, least, spelt, may_be_empty)
            return Code(spelt, least=least, may_be_empty=may_be_empty)
        if name in rules.BUILT_IN:
            return Code(self.filled(rules.BUILT_IN[name]))
        if self.is_library(name):
            return self._function_value(node, name)
        if self.has_hidden:
            return Code(self.spelt(name, node))
        return self.refuse(node, f"{name!r} is no variable, nor a data set that nprpy has")

    def _function_value(self, node: Node, name: str) -> Code:
        if name in rules.MATHS:
            return Code(self.filled(f"{{np}}.{rules.MATHS[name]}"))
        if name in rules.HELPERS:
            return Code(self.imported("nprpy.port", rules.HELPERS[name]))
        function = self.imported("nprpy", python_name(name))
        if "return" in own_function(name).r_call.positions:
            return Code(f"lambda *args: {function}(*args) + 1", LAMBDA)
        self.used.add(name)
        return self.refuse(node, clash) if (clash := self.clash(name)) else Code(function)

    def _in_mask(self, node: Node) -> Code:
        data, helper, _ = self.masks[-1]
        name = node.value
        if helper == "masked" and self.agreed(node, helper, lambda seen: seen.detail):
            detail = (name, True, False)
            found = self.agreed(
                node, helper, lambda s: idioms.member(data, s._replace(detail=detail))
            )
            return found or self.general(node, "field", data, repr(name))
        with self._outside_mask():
            exists = self.is_variable(name) or name in rules.BUILT_IN or self.is_library(name)
            if self.agreed(node, helper, lambda seen: not seen.detail):
                return self.name(node)
            other = self.name(node).text if exists or self.masks else self.spelt(name, node)
        return self.general(node, helper, data, repr(name), f"lambda: {other}")

    @contextmanager
    def _outside_mask(self) -> Iterator[None]:
        mask = self.masks.pop()
        yield
        self.masks.append(mask)

    @contextmanager
    def inside(self, data: Code, helper: str = "masked") -> Iterator[None]:
        """Look names up in `data` first."""
        self.masks.append((data, helper, len(self.scopes)))
        yield
        self.masks.pop()

    def _unary(self, node: Node) -> Code:
        return self._signed(node, self.expression(node.parts[0]))

    def _signed(self, node: Node, x: Code) -> Code:
        if node.value == "+":
            return (
                x if bare(node.parts[0]).kind == "number" else self.general(node, "op", "0, '+'", x)
            )
        if node.value == "-" and bare(node.parts[0]).kind == "number":
            return Code(f"-{x.text}", SIGN)
        if node.value not in ("-", "!"):
            return self.refuse(node, f"the operator {node.value} is not ported")
        helper, idiom = (
            ("negative", idioms.negative) if node.value == "-" else ("not_", idioms.not_)
        )
        return self.agreed(node, helper, lambda seen: idiom(x, seen)) or self.general(
            node, helper, x
        )

    def _binaries(self, node: Node) -> Code:
        first, links = chain(node)
        if len(links) > _LONGEST_CHAIN:
            return self.refuse(
                node, f"a chain of over {_LONGEST_CHAIN} operators is past the limit"
            )
        code = self.expression(first)
        for link in links:
            code = self._binary(link, code)
        return code

    def _binary(self, node: Node, left: Code) -> Code:
        sign, right = node.value, self.expression(node.parts[1])
        if sign in _OPERATORS:
            idiom = self.agreed(node, "op", lambda seen: idioms.operator(sign, left, right, seen))
            return idiom or self.general(node, "op", left, repr(sign), right)
        if sign in ("&&", "||"):
            word, precedence = ("and", AND) if sign == "&&" else ("or", OR)
            sides = (
                self.truth(*side).at_least(precedence)
                for side in zip(node.parts, (left, right), strict=True)
            )
            return Code(f" {word} ".join(sides), precedence)
        if sign == ":":
            return self._span(node, left, right)
        if sign == "%*%":
            if self.agreed(node, "matmul", idioms.are_matrices):
                return Code(f"{left.at_least(PRODUCT)} @ {right.at_least(SIGN)}", PRODUCT)
            return self.general(node, "matmul", left, right)
        if sign == "%in%":
            if self.agreed(node, "is_in", idioms.are_plain_vectors):
                return Code(self.filled("{np}.isin({0}, {1})", left.text, right.text))
            return self.general(node, "is_in", left, right)
        return self.refuse(node, f"the operator {sign} is not ported")

    def _span(self, node: Node, first: Code, last: Code) -> Code:
        rises = first.text.isdigit() and last.least is not None and last.least >= int(first.text)
        if rises and not last.may_be_empty and self.seen(node, "span"):
            stop = str(int(last.text) + 1) if last.text.isdigit() else f"{last.at_least(SUM)} + 1"
            start = "" if first.text == "1" else f"{less_one(first)}, "
            range_ = self.imported("builtins", "range")
            return Code(
                self.filled("{np}.arange({0}, {1})", first.text, stop),
                least=first.least,
                from_zero=f"{range_}({start}{last.text})",
                as_range=f"{range_}({first.text}, {stop})",
            )
        has_risen = self.agreed(node, "span", lambda seen: seen.detail)
        return self.general(node, "span", first, last)._replace(
            least=first.least if has_risen else None
        )

    def truth(self, node: Node, code: Code) -> Code:
        """A condition."""
        is_flag = self.agreed(node, "is_true", lambda seen: seen.operands[0].is_scalar_of("b"))
        is_settled = bare(node).kind == "binary" and bare(node).value in ("&&", "||")
        if is_flag or is_settled or code.text in ("True", "False"):
            return code
        return self.general(node, "is_true", code)

    def _choice(self, node: Node) -> Code:
        if node.value != "if":
            return self.refuse(node, f"{node.value} is ported only as a statement")
        test = self.truth(node.parts[0], self.expression(node.parts[0]))
        yes, no = (*map(self.expression, node.parts[1:]), Code("None"))[:2]
        return Code(f"{yes.at_least(OR)} if {test.at_least(OR)} else {no.at_least(IF)}", IF)

    def member(self, node: Node, *, as_series: bool = False) -> Code:
        owner, name = node.parts[0], node.parts[1].value
        if node.value == "@":
            return self.refuse(node, "S4 objects are not ported")
        if node.value != "$":
            if owner.value not in rules.PACKAGES:
                return self.unknown_package(node, owner.value)
            if self.is_library(name):
                return self._function_value(node, name)
            return self.data_set(node, name, owner.value)
        x = self.expression(owner)
        idiom = self.agreed(node, "field", lambda seen: idioms.member(x, seen, as_series=as_series))
        return idiom or self.general(node, "field", x, repr(name))

    def unknown_package(self, node: Node, name: str) -> Code:
        hint = nearest(name) if name in rules.NEAREST else ""
        return self.refuse(node, f"nprpy does not follow the package {name}{hint}")

    def indices(self, node: Node) -> tuple[list[Index], list[str]]:
        """A node's subscripts, and its ``drop``."""
        indices, options = [], []
        for name, part in node.arguments():
            if name == "drop" and self.text_of(part) in ("FALSE", "F"):
                options.append("drop=False")
            elif name is not None or (part.kind == "constant" and part.value == "NA"):
                self.refuse(node, f"the subscript {name or 'NA'} is not ported")
            else:
                indices.append(self._subscript(bare(part)))
        return indices or [Index(Code("..."))], options

    def _subscript(self, node: Node) -> Index:
        if node.kind == "empty":
            return Index(Code("..."))
        if node.kind == "unary" and node.value == "-":
            inner = self.expression(node.parts[0])
            is_safe = inner.is_positive and not inner.may_be_empty
            return Index(self._signed(node, inner), dropped=inner if is_safe else None)
        code, parts = self.expression(node), node.parts[1:] if callee(node) == "c" else (node,)
        if parts and all(part.kind == "string" for part in parts):
            names = [part.value for part in parts] if node.kind == "call" else node.value
            return Index(code, names=repr(names))
        return Index(code)

    def _index(self, node: Node) -> Code:
        if self.survey.is_language(node.parts[0]):
            return self.refuse(node, "a part of a formula or a call is not ported")
        x, (indices, options) = self.expression(node.parts[0]), self.indices(node)
        codes = [index.code for index in indices]
        if node.value == "[[" and len(indices) == 1:
            found = self.agreed(node, "item", lambda seen: idioms.item(x, indices[0], seen))
            return found or self.general(node, "item", x, *codes)
        numpy = functools.partial(self.module, "numpy")
        text = self.agreed(node, "at", lambda seen: idioms.subscript(x, indices, seen, numpy))
        return Code(text) if text and not options else self.general(node, "at", x, *codes, *options)


def nearest(name: str) -> str:
    """The end of a refusal: what nprpy has in the place of a name."""
    if name in rules.NEAREST:
        return f"; the nearest is {rules.NEAREST[name]}"
    close = difflib.get_close_matches(python_name(name), nprpy.__all__, n=1, cutoff=0.8)
    return f"; the nearest name is {close[0]}" if close else ""
