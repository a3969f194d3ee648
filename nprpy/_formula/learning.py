"""What a variable learns in training, so that a row gets the same value among any other rows.

Summaries and levels are kept. Any step that is not known to work row by row is tried on a few
training rows, and if they do not get their own values back, the variable cannot be replayed.
"""

import copy
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.coerce import index_items
from nprpy._core.named import NamedArray
from nprpy._core.result import Record
from nprpy._core.signature import python_name
from nprpy._core.types import Ints
from nprpy._formula.expression import NOTHING, SUMMARIES, Evaluation, Learned
from nprpy._formula.functions import ROW_BY_ROW
from nprpy._formula.operators import ORDERINGS, as_text
from nprpy._formula.scope import NewDataScope, Scope, is_own
from nprpy._formula.syntax import keeps_rows
from nprpy._formula.variable import Variable, to_variable
from nprpy._random.state import private_stream
from nprpy._rsyntax.tree import Node, walk

_ROWS_TRIED = 16
# Wide enough for sums that are taken in another order, or in single precision.
_TOLERANCE = 1e-6

_ROW_BY_ROW = {*ROW_BY_ROW, "as_numeric", "is_na", "cbind", "relevel", "signif"}
_USE_CODES = {"as_numeric", "as_integer", "as_double", "ifelse", "cbind", "s", *ORDERINGS}
_VECTORS = (np.ndarray, pd.Series, pd.api.extensions.ExtensionArray, list, tuple, range, NamedArray)
_PLAIN = (np.ndarray, np.generic, int, float, str, NamedArray, pd.Categorical, Record)


def learn(name: str, code: str, scope: Scope) -> tuple[Variable, Learned]:
    """Evaluate a variable on the training data."""
    evaluation = Evaluation(code, scope)
    variable = to_variable(evaluation.result(), name)
    n, root = len(variable.values), evaluation.tree
    summaries, factors = {}, {}
    doubtful, covered = False, len(code)
    for node, value, function, given in reversed(evaluation.trace):
        if node.start >= covered:  # within a summary
            continue
        if node.kind == "binary":  # :, %in% or %*%, whose right operand is taken as a whole
            doubtful |= n in (_rows(given[1]), _rows(value) if node.value == ":" else None)
            continue
        if node is not root and _is_summary(node, value, function, n):
            summaries[node.end], covered = copy.deepcopy(value), node.start
            continue
        if node is not root and isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
            levels = list(index_items(value.dtype.categories))
            factors[node.end] = levels, bool(value.dtype.ordered), _is_coded(node, root)
        if node.kind == "index":
            doubtful |= not keeps_rows(node)
        elif function is not None:
            doubtful |= not _works_by_row(node, function, given, n)
    if not (evaluation.states or summaries or factors or doubtful):
        return variable, NOTHING
    learned = Learned(
        states=evaluation.states, summaries=summaries, factors=factors, mixes_rows=False
    )
    if doubtful and n > 1 and not _replays(variable, code, scope, learned):
        learned = NOTHING._replace(mixes_rows=True)
    return variable, learned


def uses_other_rows(variable: Variable, evaluation: Evaluation, learned: Learned) -> bool:
    """Whether new rows got their values from each other, for want of what training summarised."""
    n, root, scope = len(variable.values), evaluation.tree, evaluation.scope
    # A factor that is the whole variable is matched by spelling, wherever its levels came from.
    is_factor = root.kind == "call" and _called(root) == "factor" and "labels" not in root.names
    ignored = [part for key, part in root.arguments() if key == "levels"] if is_factor else []
    for node, value, function, given in evaluation.trace:
        if any(part.start <= node.start < part.end for part in ignored):
            continue
        names = {part.value for part in walk(node) if part.kind == "name"}
        if node is root or names.isdisjoint(scope.table.keys):
            continue
        finds_levels = function and len(given) == 1 and isinstance(value, pd.Categorical)
        if _is_summary(node, value, function, n) or (finds_levels and _is_coded(node, root)):
            return True
    return n > 1 and not _replays(variable, evaluation.source, scope, learned)


def _rows(value: Any) -> int | None:
    shape = getattr(value, "shape", (len(value),) if isinstance(value, _VECTORS) else ())
    return shape[0] if shape else None


def _is_summary(node: Node, value: Any, function: Any, n: int) -> bool:
    """Whether a part of a variable of `n` rows has one value for all of them, which can be kept."""
    if not isinstance(value, _PLAIN):
        return False
    if (rows := _rows(value)) is None:
        return True
    if node.kind == "call":
        return rows != n or (is_own(function) and _called(node) in SUMMARIES)
    return node.kind == "index" and rows < n


def _called(node: Node) -> str:
    """The name of a call's function, without its package, or the sign of an operator."""
    if node.kind == "call":
        node = node.parts[0].parts[1] if node.parts[0].kind == "member" else node.parts[0]
    return python_name(str(node.value))


def _is_coded(factor: Node, root: Node) -> bool:
    """Whether a factor is handed to something that reads the order of its levels."""
    return any(
        _called(node) in _USE_CODES
        for node in walk(root)
        if node.kind in ("call", "binary") and any(_bare(part) is factor for part in node.parts)
    )


def _bare(node: Node) -> Node:
    return _bare(node.parts[0]) if node.kind == "group" else node


def _works_by_row(node: Node, function: Any, given: list[Any], n: int) -> bool:
    if isinstance(function, np.ufunc):
        return function.signature is None
    if not is_own(function):
        return False
    name, public = _called(node), vars(sys.modules["nprpy"])
    is_distribution = name[:1] in "dpq" and "p" + name[1:] in public and "q" + name[1:] in public
    # A shorter argument is recycled, so that a row's value would depend on its place.
    recycles = len(given) > 1 and name != "factor" and any(1 < (_rows(v) or 0) < n for v in given)
    return (is_distribution or name in _ROW_BY_ROW) and not recycles


class _SomeRows(Scope):
    """A scope whose variables of `n` rows or more are cut down to `rows`."""

    def __init__(self, scope: Scope, n: int, rows: Ints) -> None:
        vars(self).update(vars(scope))
        self.whole, self.n, self.rows = scope, n, rows

    def function(self, name: str) -> Callable[..., Any]:
        return self.whole.function(name)

    def variable(self, name: str) -> Any:
        value = self.whole.variable(name)
        is_constant = isinstance(self.whole, NewDataScope) and name in self.whole.constants
        if is_constant or (_rows(value) or 0) < self.n:
            return value
        if isinstance(value, list | tuple | range):
            return [value[row] for row in self.rows]
        return getattr(value, "iloc", value)[self.rows]


def _replays(variable: Variable, code: str, scope: Scope, learned: Learned) -> bool:
    values, n = variable.values, len(variable.values)
    if isinstance(values, pd.Categorical):
        sizes, scale = values.codes, 0.0
    else:
        finite = np.where(np.isfinite(values), values, 0).reshape(n, -1)
        sizes, scale = finite.sum(axis=1), _TOLERANCE * np.abs(finite).max(axis=0)
    # The extremes are tried alone, since they show clipping and scaling best. Each is given twice,
    # so that no function meets a sample too small for it.
    scattered = np.linspace(n - 1, 0, min(n - 1, _ROWS_TRIED) + (n == 2)).astype(np.intp)
    for rows in (scattered, np.repeat(sizes.argmin(), 2), np.repeat(sizes.argmax(), 2)):
        try:
            with private_stream(0):  # the trial must not move the user's stream
                value = Evaluation(code, _SomeRows(scope, n, rows), learned).result()
            again, wanted = to_variable(value, variable.name).values, values[rows]
        except Exception:  # a user's function may raise anything
            return False
        if again.shape != wanted.shape:
            return False
        if isinstance(again, np.ndarray) and isinstance(wanted, np.ndarray):
            agrees = np.isclose(again, wanted, rtol=0, atol=scale, equal_nan=True)
        else:
            agrees = as_text(again) == as_text(wanted)
        if not agrees.all():
            return False
    return True
