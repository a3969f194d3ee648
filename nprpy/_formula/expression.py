"""One variable of a formula, such as ``log(d.x[:700])``, parsed and evaluated with R's meaning.

Python's parser reads the expression once R's signs are respelt. The tree is then walked here, not
compiled, so that pandas objects pair by position and term functions can replay their state.
"""

import ast
import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._core.attributes import Term, term_of
from nprpy._core.coerce import as_operand, require_same_times, to_column, to_floats, units_per_day
from nprpy._core.printing import label
from nprpy._core.signature import python_name
from nprpy._formula.scope import Scope, member
from nprpy._formula.syntax import MOST_NESTED, Token, syntax_error, tokenize
from nprpy._formula.variable import to_classes

# Python's words have the low precedence of R's logical signs; its own & and | do not.
_RESPELT = {
    "^": "**",
    "%%": "%",
    "%/%": "//",
    "%in%": "in",
    "!": "not",
    "~": "not",
    "$": ".",
    "&": "and",
    "&&": "and",
    "|": "or",
    "||": "or",
}
_LITERALS = {
    "TRUE": True,
    "FALSE": False,
    "NULL": None,
    "NA": np.nan,
    "NaN": np.nan,
    "Inf": np.inf,
    "True": True,
    "False": False,
    "None": None,
}
RESERVED = {*_LITERALS, "and", "or", "not"}
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.Mod: operator.mod,
    ast.FloorDiv: operator.floordiv,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.And: operator.and_,
    ast.Or: operator.or_,
}
_COLUMNS = (pd.Series, pd.api.extensions.ExtensionArray)
_READY = frozenset({np.ndarray, int, float, bool, str})
_MOST_TOKENS = 20 * MOST_NESTED


class Expression(NamedTuple):
    """A syntax tree, whose names are keys of `names`."""

    source: str
    tree: ast.expr
    names: dict[str, str]
    calls: list[ast.Call]


@functools.lru_cache(maxsize=1024)
def is_plain_name(text: str) -> bool:
    """Whether `text` is a variable's name as it stands, with no need of backticks."""
    return text[:1].isalpha() and text.replace(".", "_").isidentifier() and text not in RESERVED


@functools.lru_cache(maxsize=1024)
def parse_expression(source: str) -> Expression:
    tokens = tokenize(source)
    if len(tokens) > _MOST_TOKENS:
        raise syntax_error(source, f"one term is longer than the limit of {_MOST_TOKENS} words")
    names: dict[str, str] = {}
    words = [
        _respell(token, before, names)
        for before, token in zip([None, *tokens], tokens, strict=False)
    ]
    try:
        tree = ast.parse(" ".join(words), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise syntax_error(source, "it is not a valid expression") from None
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return Expression(source, tree, names, calls)


def _respell(token: Token, before: Token | None, names: dict[str, str]) -> str:
    """A token for Python's parser. Names, which may hold dots or be keywords, get placeholders."""
    if token.kind == "number":
        digits = token.text.rstrip("L")
        return (digits.lstrip("0") or "0") if digits.isdecimal() else digits
    if token.kind not in ("name", "quoted"):
        return _RESPELT.get(token.text, token.text)
    is_member = token.text[0] == "." and before is not None and before.ends_value
    placeholder = f"{token.kind}{len(names)}"
    names[placeholder] = token.name[is_member:]
    return "." * is_member + placeholder


class Evaluation:
    """One evaluation of an expression.

    `states` maps the ordinal of each call to the state that it returned. Given the states of an
    earlier evaluation, those calls are replayed with them.
    """

    def __init__(self, source: str, scope: Scope, states: Mapping[int, Term] | None = None) -> None:
        self.expression = parse_expression(source)
        self.scope = scope
        self.states = dict(states or {})

    def result(self) -> Any:
        tree = self.expression.tree
        try:
            with np.errstate(all="ignore"):
                return self.value(tree)
        except (LookupError, AttributeError, RecursionError, ArithmeticError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise ValueError(f"cannot evaluate {self.expression.source!r}: {cause}") from error

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(id=placeholder):
                name = self.expression.names[placeholder]
                is_literal = name in _LITERALS and placeholder.startswith("name")
                return _LITERALS[name] if is_literal else self.scope.variable(name)
            case ast.Constant(value=constant):
                return constant
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left=left, op=sign, right=right):
                return self._arithmetic(type(sign), self.value(left), self.value(right))
            case ast.Attribute(value=owner, attr=placeholder):
                return member(self.value(owner), self.expression.names[placeholder])
            case ast.Subscript(value=owner, slice=key):
                return self._vector(owner)[_as_subscript(self._vector(key))]
            case ast.Slice(lower=lower, upper=upper, step=step):
                return slice(
                    *(end and _as_subscript(self.value(end)) for end in (lower, upper, step))
                )
            case ast.Tuple(elts=items):
                return tuple(map(self._vector, items))
            case ast.List(elts=items):
                return list(map(self._vector, items))
        return self._operation(node)

    def _operation(self, node: ast.expr) -> Any:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _settle(~_as_logical(self.value(operand)))
            case ast.UnaryOp(op=sign, operand=operand):
                factor = -1 if isinstance(sign, ast.USub) else 1
                return self._arithmetic(ast.Mult, factor, self.value(operand))
            case ast.BoolOp(op=sign, values=operands):
                logicals = [_as_logical(self.value(operand)) for operand in operands]
                return _settle(functools.reduce(_OPERATORS[type(sign)], logicals))
            case ast.Compare(left=left, ops=[sign], comparators=[right]):
                return self._compare(type(sign), self.value(left), self.value(right))
        raise syntax_error(self.expression.source, "a formula cannot hold this kind of expression")

    def _vector(self, node: ast.expr) -> Any:
        """A value, as an array if it is a list or a Series, so that it computes by position."""
        value = self.value(node)
        if type(value) in _READY:
            return value
        is_series = isinstance(value, _COLUMNS) or type(value).__name__ == "Series"  # or polars'
        is_list = isinstance(value, list | range) and all(map(np.isscalar, value[:1]))
        if isinstance(value, pd.arrays.BooleanArray) or not (is_series or is_list):
            return value  # R's logical NA lives on only in that form
        return to_column(value, self.expression.source)

    def _call(self, node: ast.Call) -> Any:
        names = self.expression.names
        if isinstance(node.func, ast.Name):
            function = self.scope.function(names[node.func.id])
        else:
            function = self.value(node.func)
        ordinal = self.expression.calls.index(node)
        keywords = {python_name(names.get(str(k.arg), "")): k.value for k in node.keywords}
        positional, replay = node.args, {}
        if (state := self.states.get(ordinal)) is not None:
            positional, replay = node.args[: state.data_arguments], state.replay
            keywords = {name: value for name, value in keywords.items() if name == "x"}
        given = {name: self._vector(value) for name, value in keywords.items()}
        result = function(*map(self._vector, positional), **given, **replay)
        if state is None and (state := term_of(result)) is not None:
            self.states[ordinal] = state
        return result

    def _arithmetic(self, sign: type, left: Any, right: Any) -> Any:
        source = self.expression.source
        if self.scope.times:
            numbers = as_operand(left, right, source), as_operand(right, left, source)
        else:
            numbers = to_floats(left, source), to_floats(right, source)
        result = _OPERATORS[sign](*self._paired(*numbers))
        whole = isinstance(left, int) and isinstance(right, int) and result.is_integer()
        return int(result) if whole else result

    def _paired(self, left: Any, right: Any) -> tuple[Any, Any]:
        """Operands that pair row by row, so that a vector never broadcasts across a matrix."""
        if left.size > 1 and right.size > 1 and len(left) != len(right):
            raise ValueError(
                f"the operands in {self.expression.source!r} have unequal lengths: "
                f"{len(left)} and {len(right)}"
            )
        if {left.ndim, right.ndim} == {1, 2}:
            return left.reshape(len(left), -1), right.reshape(len(right), -1)
        return left, right

    def _compare(self, sign: type, left: Any, right: Any) -> Any:
        if self.scope.times:
            require_same_times(units_per_day(left), right, self.expression.source)
        left, right = (to_column(side, self.expression.source) for side in (left, right))
        if isinstance(left, pd.Categorical) and left.ordered and right.ndim == 0 and sign in _ORDER:
            return _with_gaps(_OPERATORS[sign](left, right.item()), left.isna())
        for side, other in ((left, right), (right, left)):
            if side.ndim and side.dtype == object and other.dtype.kind in "fiu":
                to_classes(side, self.expression.source)  # as text, "10" would be below 9
        left, right = np.asarray(left), np.asarray(right)
        gaps = False if sign is ast.In else operator.or_(*self._paired(_gaps(left), _gaps(right)))
        if object in (left.dtype, right.dtype):  # R compares anything with text as text
            left, right = _as_text(left), _as_text(right)
        if sign is ast.In:
            return np.isin(left, right)
        return _with_gaps(_OPERATORS[sign](*self._paired(left, right)), gaps)


_ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def _gaps(values: Any) -> Any:
    return np.asarray(pd.isna(values))


def _as_text(values: Any) -> Any:
    codes, distinct = pd.factorize(values.ravel())
    return np.array([*map(label, distinct), ""])[codes].reshape(values.shape)


def _with_gaps(truth: Any, gaps: Any) -> Any:
    """R's logical vector, which may hold NA."""
    return pd.arrays.BooleanArray(truth, gaps) if np.ndim(gaps) == 1 and gaps.any() else truth


def _as_logical(value: Any) -> Any:
    numbers = np.atleast_1d(to_floats(value, "a logical operand"))
    return pd.arrays.BooleanArray(numbers != 0, np.isnan(numbers))


def _settle(logical: Any) -> Any:
    return logical if logical.isna().any() else logical.to_numpy(dtype=bool)


def _as_subscript(key: Any) -> Any:
    """Arithmetic is in doubles, and NumPy's subscripts are not."""
    if isinstance(key, tuple):
        return tuple(map(_as_subscript, key))
    if isinstance(key, pd.arrays.BooleanArray):
        return key.to_numpy(dtype=bool, na_value=False)
    if isinstance(key, float) or (isinstance(key, np.ndarray) and key.dtype.kind == "f"):
        return np.asarray(key).astype(np.intp)[()]
    return key
