"""Formulas in pickles of format 1, which were read by Python's grammar.

A fit must go on computing the columns that its coefficients belong to. So its code is respelt to
say in today's language what it meant then. It kept no summaries such as ``mean(x)``, so a term
with one can be computed only for the training data, which are known by their checksums.
"""

import ast
import re
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.types import Floats
from nprpy._formula.expression import NOTHING

# Format 1 joined a variable's words with spaces.
_WORD = re.compile(r"""`[^`]+`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\S+""")
_TODAY = {"%/%": "//", "%%": "%", "%in%": "in", "~": "!", "not": "!", ".": "$"}
_PYTHON = {"^": "**", "!": "not", "$": ".", "&": "and", "&&": "and", "|": "or", "||": "or"}


def recipe_state(state: dict[str, Any]) -> dict[str, Any]:
    state = dict(state)
    states = state.pop("states")
    if state["code"] is None:
        return state
    words = [_respelt(word) for word in _WORD.findall(state["code"])]
    calls = _calls(words)
    for call in calls:
        if words[call.lineno - 2] == "round":  # it was NumPy's: see `terms_state`
            for keyword in call.keywords:
                words[keyword.lineno - 2] = "a" if words[keyword.lineno - 2] == "x" else "decimals"
    ends = [len(" ".join(words[: int(call.end_lineno or 0) - 1])) for call in calls]
    states = {ends[ordinal]: term for ordinal, term in states.items()}
    learned = NOTHING._replace(states=states, summaries=None)
    return state | {"code": " ".join(words), "learned": learned}


def terms_state(state: dict[str, Any]) -> dict[str, Any]:
    state["functions"].paths.setdefault("round", "numpy:round")
    return state


def checksums(fields: dict[str, Any]) -> list[tuple[int, float]]:
    """The length and a weighted sum of each column of numbers among a fit's fields."""
    arrays = [a for a in fields.values() if isinstance(a, np.ndarray) and a.dtype == np.float64]
    matrices = [a if len(a) >= a.shape[1] else a.T for a in arrays if a.ndim == 2]
    columns = [a for a in arrays if a.ndim == 1] + [column for m in matrices for column in m.T]
    with np.errstate(all="ignore"):
        return [(len(column), float(_weighted_sum(column))) for column in columns]


def are_training_values(values: Floats | pd.Categorical, sums: tuple[Any, ...]) -> bool:
    """Whether a variable is, row for row, one that a fit with these `checksums` holds."""
    if isinstance(values, pd.Categorical):
        values = (values.codes == values.codes.max()).astype(float)
    totals = np.array([total for n, total in sums if n == len(values)])
    return all(
        (np.abs(totals - _weighted_sum(column)) < 1e-11 * _weighted_sum(np.abs(column))).any()
        for column in values.reshape(len(values), -1).T
    )


def _weighted_sum(column: Floats) -> Any:
    return (2 + np.cos(np.arange(len(column)))) @ column


def _respelt(word: str) -> str:
    if word[0] in "\"'":
        return repr(ast.literal_eval(word))
    if word[0] == "`":
        return word.replace("\\", "\\\\")
    return _TODAY.get(word, word.replace("$", ".") if len(word) > 1 else word)


def _calls(words: list[str]) -> list[ast.Call]:
    """The calls, in the order that numbered their states. Word i stands on line i + 2."""
    lines: list[str] = []
    for word in words:
        after_value = bool(lines) and lines[-1] in ("v", ".v", ")", "]")
        is_value = re.match(r"[\w.`\"']", word) and not (
            after_value and word in ("and", "or", "in")
        )
        lines.append((".v" if after_value else "v") if is_value else _PYTHON.get(word, word))
    tree = ast.parse("\n".join(["(", *lines, ")"]), mode="eval")
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
