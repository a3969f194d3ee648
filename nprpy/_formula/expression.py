"""One variable of a formula, such as ``log(d.x[:700])``, evaluated with R's meaning.

The tree is walked, never compiled. Given what an earlier evaluation learned, the walk replays it.
"""

from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import level_labels, to_factor
from nprpy._base.matrices import cbind
from nprpy._base.values import with_names
from nprpy._core.attributes import Term, term_of
from nprpy._core.coerce import (
    as_operand,
    require_same_times,
    to_column,
    to_floats,
    units_per_day,
)
from nprpy._core.printing import label
from nprpy._core.result import Record
from nprpy._core.signature import python_name
from nprpy._formula import operators
from nprpy._formula.functions import SPELL_TIMES
from nprpy._formula.scope import Scope, is_own, member
from nprpy._formula.syntax import (
    as_subscript,
    dotted_name,
    failure,
    is_negated,
    keeps_rows,
    r_exclusion,
    read_expression,
)
from nprpy._formula.variable import to_variable, with_levels
from nprpy._rsyntax.tree import Node, SourceError, chain, walk

_CONSTANTS = {"TRUE": True, "FALSE": False, "NULL": None, "Inf": np.inf}
_COLUMNS = (pd.Series, pd.api.extensions.ExtensionArray)
_READY = frozenset({np.ndarray, int, float, bool, str})
_SCALARS = (float, int, np.generic)
_FAULTS = (ValueError, TypeError, LookupError, AttributeError, RecursionError, ArithmeticError)

#: Functions whose result describes all the rows, even if it happens to be as long as the data.
SUMMARIES = frozenset(
    {"mean", "median", "sd", "var", "mad", "IQR", "quantile", "fivenum", "min", "max", "range"}
    | {"sum", "prod", "length", "len", "unique", "levels"}
)


class Learned(Record):
    """What an expression took from the training data. A key is where its node ends in the text."""

    #: The state of each term function.
    states: dict[int, Term]
    #: The parts that have no value per row, such as ``mean(x)``. Format 1 kept none: None.
    summaries: dict[int, Any] | None
    #: For each factor within: its levels, whether they are ordered, and whether codes are used.
    factors: dict[int, tuple[list[Any], bool, bool]]
    #: Whether a row's value depends on other rows in a way that none of these replays.
    mixes_rows: bool


NOTHING = Learned(states={}, summaries={}, factors={}, mixes_rows=False)


class Evaluation:
    """One evaluation of an expression: in training, or with what was `learned` there."""

    def __init__(
        self,
        source: str,
        scope: Scope,
        learned: Learned | None = None,
        unknown_is_missing: bool = False,
    ) -> None:
        self.source, self.scope, self.learned = source, scope, learned
        self.unknown_is_missing = unknown_is_missing
        self.format_1 = learned is not None and learned.summaries is None
        self.tree = self.at = read_expression(source)
        self.states: dict[int, Term] = {}
        #: In training, the parts that may need replaying, children first. Each has its value, and
        #: the function and arguments that gave it, if it is a call that has no state.
        self.trace: list[tuple[Node, Any, Any, list[Any]]] = []

    def result(self) -> Any:
        try:
            with np.errstate(all="ignore"):
                value = self.value(self.tree)
        except _FAULTS as error:
            raise failure(error, self.source, self.at.start, self.at.end) from error
        if self.learned is None and isinstance(value, _SCALARS):
            for node in walk(self.tree):
                if node.kind == "index" and is_negated(node.parts[1]):
                    cause = r_exclusion(node)
                    raise SourceError(cause, self.source, node.start, node.end)
        return value

    def value(self, node: Node) -> Any:
        match node.kind:
            case "name" | "call" | "index" | "member":
                learned = self.learned
                return self._part(node) if learned is None else self._replayed(node, learned)
            case "number":
                is_whole = self.source[node.start : node.end].isdecimal() and node.value < 2**53
                return int(node.value) if is_whole else node.value
            case "string":
                return node.value
            case "constant":
                return _CONSTANTS.get(node.value, np.nan)
            case "group":
                return self.value(node.parts[0])
            case "binary":
                first, links = chain(node)
                value = self.value(first)
                for link in links:
                    value = self._binary(link, value, self.value(link.parts[1]))
                return value
            case "unary":
                value, self.at = self.value(node.parts[0]), node
                if node.value in ("!", "~"):
                    return operators.negate(value)
                return self._arithmetic("*", -1 if node.value == "-" else 1, value)
        return (list if node.value == "[" else tuple)(map(self._vector, node.parts))

    def _replayed(self, node: Node, learned: Learned) -> Any:
        if learned.summaries and node.end in learned.summaries:
            return learned.summaries[node.end]
        value = self._part(node)
        return (
            self._recoded(node, value, *learned.factors[node.end])
            if node.end in learned.factors
            else value
        )

    def _part(self, node: Node) -> Any:
        """A variable, member, subscript or call: what training may have to remember."""
        if node.kind == "call":
            return self._call(node)
        if node.kind == "index":
            value = self._index(node)
            if node is self.tree and keeps_rows(node):
                return value
        elif (name := dotted_name(node)) is not None:
            self.at = node
            value = self.scope.variable(name)
            if type(value) is np.ndarray or (type(value) in _READY and "." not in name):
                return value
        else:
            owner, self.at = self.value(node.parts[0]), node
            value = member(owner, node.parts[1].value)
        self.trace.append((node, value, None, []))
        return value

    def _recoded(
        self, node: Node, value: Any, levels: list[Any], ordered: bool, coded: bool
    ) -> Any:
        """A factor under the levels of training. New ones follow, unless its codes are used."""
        name, self.at = self.source[node.start : node.end], node
        variable = to_variable(value, name)
        if coded:
            missing = self.unknown_is_missing
            return with_levels(variable, levels, ordered, unknown_is_missing=missing).values
        known = set(map(label, levels))
        new = [level for level in level_labels(to_factor(value, name)) if level not in known]
        return with_levels(variable, [*levels, *new], ordered, unknown_is_missing=True).values

    def _vector(self, node: Node, function: Any = None) -> Any:
        """A value, as an array if it is a list or a Series, so that it computes by position."""
        value = self.value(node)
        if function in SPELL_TIMES and units_per_day(value) and not self.format_1:
            return operators.times_as_text(value)
        if type(value) in _READY:
            return value
        is_series = isinstance(value, _COLUMNS) or type(value).__name__ == "Series"  # or polars'
        is_list = isinstance(value, list | range) and all(map(np.isscalar, value[:1]))
        if isinstance(value, pd.arrays.BooleanArray) or not (is_series or is_list):
            return value  # R's logical NA lives on only in that form
        return to_column(value, self.source)

    def _subscript(self, node: Node) -> Any:
        if node.kind == "empty":
            return None
        if node.kind == "slice":
            return slice(*map(self._subscript, node.parts))
        key = self._vector(node)
        if isinstance(key, tuple):
            return tuple(map(as_subscript, key))
        return key if type(key) is int else as_subscript(key)

    def _index(self, node: Node) -> Any:
        owner, keys = self._vector(node.parts[0]), tuple(map(self._subscript, node.parts[1:]))
        self.at, first = node, node.parts[1]
        if self.learned is None and is_negated(first) and np.ndim(keys[0]):
            raise ValueError(r_exclusion(node))
        if first.kind == "list" and [part.kind for part in first.parts] == ["string"]:
            return owner[first.parts[0].value]  # R's d[["x"]]
        if isinstance(owner, pd.DataFrame) and len(keys) == 2:
            rows, key = keys
            return (owner[key] if isinstance(key, str) else owner.iloc[:, key]).iloc[rows]
        return owner[keys if len(keys) > 1 else keys[0]]

    def _function(self, node: Node) -> Any:
        self.at = node
        if node.kind == "member" and node.value in ("::", ":::"):
            return self.scope.package_function(node.parts[0].value, node.parts[1].value)
        name = dotted_name(node)
        return self.value(node) if name is None else self.scope.function(name)

    def _call(self, node: Node) -> Any:
        function, learned = self._function(node.parts[0]), self.learned
        state = None if learned is None else learned.states.get(node.end)
        positional: list[Any] = []
        named = {}
        for keyword, part in zip(node.names[1:], node.parts[1:], strict=True):
            if part.kind == "empty":  # after a last comma
                continue
            if keyword is None:
                if state is None or len(positional) < state.data_arguments:
                    positional.append(self._vector(part, function))
            elif state is None or keyword == "x":
                named[python_name(keyword)] = self._vector(part, function)
        self.at = node
        result = function(*positional, **named, **({} if state is None else state.replay))
        if function is cbind and np.shape(result)[1:] == (len(node.parts) - 1,):
            result = with_names(np.asarray(result), None, _column_names(node))
        if learned is None:
            given = [*positional, *named.values()]
            term = term_of(result)
            # I(scale(x)) only hands a state on, and a user's function would not take it back.
            if term is not None and is_own(function) and term not in map(term_of, given):
                self.states[node.end], function = term, None
            if function is not None or node is not self.tree:
                self.trace.append((node, result, function, given))
        elif self.format_1 and state is None:
            self.trace.append((node, result, function, [*positional, *named.values()]))
        return result

    def _binary(self, node: Node, left: Any, right: Any) -> Any:
        self.at, sign = node, node.value
        if sign in operators.ARITHMETIC:
            return self._arithmetic(sign, left, right)
        if sign in ("&", "&&", "|", "||"):
            return operators.connect(sign[0], left, right)
        if sign not in (":", "%*%") and not self.format_1:
            left, right = operators.times_beside(left, right), operators.times_beside(right, left)
            require_same_times(units_per_day(left), right, self.source)
        if sign in operators.COMPARISONS:
            return operators.compare(sign, left, right, self.source, format_1=self.format_1)
        if sign == ":":
            value = operators.sequence(left, right)
        elif sign == "%*%":
            value = to_floats(left, self.source) @ to_floats(right, self.source)
        else:
            value = ~np.isnan(operators.match(left, right))
        self.trace.append((node, value, None, [left, right]))
        return value

    def _arithmetic(self, sign: str, left: Any, right: Any) -> Any:
        source = self.source
        if self.scope.times:
            numbers = as_operand(left, right, source), as_operand(right, left, source)
        else:
            numbers = to_floats(left, source), to_floats(right, source)
        result = operators.ARITHMETIC[sign](*operators.paired(*numbers))
        whole = isinstance(left, int) and isinstance(right, int) and result.is_integer()
        return int(result) if whole and abs(result) < 2**53 else result


def _column_names(call: Node) -> list[str] | None:
    """Those that R's ``cbind`` gives: the keywords, and the names of plain variables."""
    names = [key or (part.value if part.kind == "name" else "") for key, part in call.arguments()]
    return names if any(names) else None
