"""Calls that read the text of their arguments, or evaluate them in a way of their own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from nprpy._core.signature import python_name
from nprpy._rsyntax.tree import Node, walk
from nprpy.port.probes import Sighting
from nprpy.port.translate import rules
from nprpy.port.translate.arguments import Arguments, is_dots, matched
from nprpy.port.translate.survey import callee, is_assignment, read_names
from nprpy.port.translate.writer import IF, OR, SUM, Code, keyword_argument


class SpecialCalls(Arguments, ABC):
    @abstractmethod
    def deferred(self, node: Node, parameters: str = "", *, prints: bool = False) -> Code:
        """An expression as a function that evaluates it."""

    @abstractmethod
    def kept(self, node: Node, *, will_change: bool = False) -> Code:
        """A value to keep, which a later assignment in place must not reach."""

    def special_rule(self, node: Node, name: str) -> Callable[[Node], Code] | None:
        if name == "ifelse" and any(map(self._has_effects, node.parts[2:])):
            return self._lazy_ifelse
        if name == "names" and len(node.parts) == 2 and _finds(node.parts[1]):
            return self._names_of_found
        return {
            "list": self._list,
            "with": self._with,
            "subset": self._subset,
            "expression": self._expression,
            "eval": self._eval,
            "switch": self._switch,
            "seq_len": self._counting,
            "seq_along": self._counting,
            **dict.fromkeys(["I", "force", *rules.TRANSPARENT], self._transparent),
            **dict.fromkeys(rules.LABELLING, self._labelling),
        }.get(name)

    def _has_effects(self, node: Node) -> bool:
        """Whether it matters that R may leave an expression unevaluated."""
        calls = {callee(part) for part in walk(node)}
        is_own = any(calls & scope.functions.keys() for scope in self.scopes)
        return is_own or "stop" in calls or self.survey.draws(node) or _assigns(node)

    def _lazy_ifelse(self, node: Node) -> Code:
        if matched(node, ["test", "yes", "no"]) != ["test", "yes", "no"] or _assigns(node):
            return self.refuse(node, "ifelse() is ported with its values in order, and no '<-'")
        test = self.expression(node.parts[1])
        return self.general(node, "lazy_ifelse", test, *map(self.deferred, node.parts[2:]))

    def _switch(self, node: Node) -> Code:
        """A chain of conditions, so that only the chosen case is evaluated."""
        cases = node.arguments()[1:]
        if not cases or callee(node.parts[1]) or not all(name for name, _ in cases[:-1]):
            return self.refuse(node, "switch() is ported for a variable and named cases")
        subject = self.expression(node.parts[1])
        if not self.agreed(node, "case_of", lambda seen: seen.operands[0].is_scalar_of("O")):
            subject = self.general(node, "case_of", subject)
        text, labels = "", []
        for name, part in cases:
            labels.append(name)
            if name and part.kind != "empty":
                test = f"in {tuple(labels)!r}" if labels[1:] else f"== {name!r}"
                text += f"{self.expression(part).at_least(OR)} if {subject.text} {test} else "
                labels = []
        return Code(text + (self.expression(part).at_least(IF) if name is None else "None"), IF)

    def _counting(self, node: Node) -> Code:
        if len(node.parts) != 2:
            return self.refuse(node, f"{callee(node)}() takes one argument")
        n = self.expression(node.parts[1])
        if callee(node) == "seq_along":
            n = Code(f"{self.imported('nprpy', 'length')}({n.text})")
        if not self.agreed(node, "up_to", lambda seen: seen.operands[0].is_scalar_of("i")):
            return self.general(node, "up_to", n)._replace(least=1, may_be_empty=True)
        stop, range_ = f"{n.at_least(SUM)} + 1", self.imported("builtins", "range")
        return Code(
            self.filled("{np}.arange(1, {0})", stop),
            least=1,
            from_zero=f"{range_}({n.text})",
            may_be_empty=True,
            as_range=f"{range_}(1, {stop})",
        )

    def adapted(self, node: Node, function: str, arguments: Sequence[str]) -> Code:
        """A call of one of nprpy's functions of vectors, which a port may give other values."""
        gives_list = callee(node) in ("dimnames", "make.names")
        if self.agreed(node, "adapted", self._is_ordinary) and not gives_list:
            return Code(f"{function}({', '.join(arguments)})")
        return self.general(node, "adapted", function, *arguments)

    def _is_ordinary(self, seen: Sighting) -> bool:
        """Whether nprpy's function gave R's value without `adapted`."""
        kinds = (*seen.operands, seen.result)
        if seen.result.dtype == "b" and any(k.gaps or k.form == "function" for k in kinds[1:]):
            return False
        if self.survey.reads_row_names and any(kind.form == "frame" for kind in seen.operands):
            return False
        has_gaps = any(kind.form == "array" and kind.dtype == "O" and kind.gaps for kind in kinds)
        return seen.result.form not in ("list", "dict", "none") and not has_gaps

    def _names_of_found(self, node: Node) -> Code:
        """``names(which.max(x))``, since nprpy's positions have no names."""
        find, x = node.parts[1].parts
        function = self.imported("nprpy", python_name(find.value))
        return self.general(node, "names_where", function, self.expression(x))

    def _list(self, node: Node) -> Code:
        names, values = node.names[1:], [self.kept(part).text for part in node.parts[1:]]
        if not any(names):
            return Code(f"[{', '.join(values)}]")
        if not all(names) or len(set(names)) < len(names):
            return self.refuse(node, "a list with repeated or missing names is not ported")
        return Code(f"{{{', '.join(f'{k!r}: {v}' for k, v in zip(names, values, strict=True))}}}")

    def _labelling(self, node: Node) -> Code:
        """`c`, `cbind`, `table` and the like, which label data by their keyword or their text."""
        name = str(callee(node))
        self.used.add(name)
        options = [
            keyword_argument(python_name(key), self.expression(part).text)
            for key, part in node.arguments()
            if key in rules.LABELLING[name]
        ]
        data = [(key, part) for key, part in node.arguments() if key not in rules.LABELLING[name]]
        if others := rules.NOT_DATA & {key for key, _ in data if key}:
            return self.refuse(node, f"the argument {min(others)!r} of {name}() is not ported")
        if any(is_dots(part) for _, part in data):
            return self.refuse(node, f"{name}(...) is not ported")
        keys, codes = [key for key, _ in data], [self.expression(part) for _, part in data]
        labels = [key or self._label(name, part) for key, part in data]
        spelt = self.imported("nprpy", python_name(name))
        plain = _as_keywords(keys, codes) if labels == keys else None
        if plain is not None and name == "c":
            return self._combined(node, spelt, plain)
        if plain is not None and (name in ("data.frame", "expand.grid") or not any(labels)):
            return self.adapted(node, spelt, [*plain, *options])
        if name == "data.frame":  # a keyword names a matrix's columns too
            for j, key in enumerate(keys):
                if key:
                    codes[j], labels[j] = Code(f"{{{key!r}: {codes[j].text}}}"), None

        def idiom(seen: Sighting) -> tuple[str, ...] | None:
            if not self._is_ordinary(seen):
                return None
            kinds = zip(labels, seen.operands[2:], strict=False)
            return _as_keywords([label if k.is_column else None for label, k in kinds], codes)

        if found := self.agreed(node, "labelled", idiom):
            return Code(f"{spelt}({', '.join([*found, *options])})")
        return self.general(node, "labelled", spelt, repr(labels), *codes, *options)

    def _combined(self, node: Node, spelt: str, arguments: Sequence[str]) -> Code:
        parts = node.parts[1:]
        is_literal = parts and all(p.kind in ("number", "string") or p.value == "-" for p in parts)

        def joins_vectors(seen: Sighting) -> bool:
            return self._is_ordinary(seen) and all(k.form != "function" for k in seen.operands)

        if not is_literal and not self.agreed(node, "combined", joins_vectors):
            return self.general(node, "combined", *arguments)
        code = Code(f"{spelt}({', '.join(arguments)})")
        if arguments and all(text.isdigit() and text != "0" for text in arguments):
            return code._replace(from_zero=str([int(text) - 1 for text in arguments]))
        return code

    def _label(self, function: str, node: Node) -> str | None:
        if function == "data.frame":
            return self.text_of(node)
        return node.value if node.kind == "name" and function not in ("c", "expand.grid") else None

    def _transparent(self, node: Node) -> Code:
        return self.expression(node.parts[1]) if len(node.parts) > 1 else Code("None")

    def mask_of(self, node: Node) -> Code:
        """The data of ``with`` or ``subset``, which is evaluated for each name."""
        if self.survey.draws(node.parts[1]) or _assigns(node):
            self.refuse(node, f"an assignment or a random table in {callee(node)}() is not ported")
        return self.expression(node.parts[1])

    def _with(self, node: Node) -> Code:
        if matched(node, ["data", "expr"]) != ["data", "expr"]:
            return self.refuse(node, "with() needs its data and then an expression")
        with self.inside(self.mask_of(node)):
            return self.expression(node.parts[2])

    def _subset(self, node: Node) -> Code:
        formals = matched(node, ["x", "subset", "select"])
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
        return Code(f"{self.imported('nprpy.port', 'Expression')}({function.text}, {text!r})")

    def _eval(self, node: Node) -> Code:
        function, *rest = node.parts[1:] or [node]
        if function.kind == "name" and not rest:
            x = self.name(function._replace(value="x"))
        elif function.kind == "name" and callee(rest[0]) == "list" and rest[0].names == (None, "x"):
            x = self.expression(rest[0].parts[1])
        else:
            return self.refuse(node, "eval() is ported only for an expression of x")
        return Code(f"{self.expression(function).text}({x.text})")


def _finds(node: Node) -> bool:
    is_plain = node.names == (None, None) and node.parts[0].kind == "name"
    return is_plain and callee(node) in ("which", "which.min", "which.max")


def _assigns(node: Node) -> bool:
    return any(map(is_assignment, walk(node)))


def _as_keywords(labels: Sequence[str | None], codes: Sequence[Code]) -> tuple[str, ...] | None:
    """The values with their labels as keywords, if Python allows them in this order."""
    first = next((j for j, label in enumerate(labels) if label), len(labels))
    if None in labels[first:] or len(set(labels[first:])) < len(labels[first:]):
        return None
    pairs = zip(labels, codes, strict=True)
    return tuple(keyword_argument(key, code.text) if key else code.text for key, code in pairs)
