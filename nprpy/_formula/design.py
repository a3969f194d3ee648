"""Matrices made from a model frame."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from nprpy._core.coerce import index_items
from nprpy._core.limits import require_memory
from nprpy._core.numbers import label
from nprpy._core.types import Floats
from nprpy._formula.frame import ModelFrame
from nprpy._formula.syntax import argument_labels
from nprpy._formula.variable import Variable

_MOST_ORDERED_LEVELS = 95


class Design(NamedTuple):
    """A matrix with a row per observation."""

    #: A new n × p array, stored by column: ``x.T`` is C-contiguous.
    x: Floats
    names: tuple[str, ...]
    #: For each column the number of its term, from 1; the intercept has 0.
    assign: tuple[int, ...]


def numeric_predictors(frame: ModelFrame) -> Design:
    """The predictors side by side, whatever the terms. A factor raises `TypeError`.

    The columns of a term such as ``lp(a, b)``, which only gathers variables, are named after them.
    """
    names: list[str] = []
    assign: list[int] = []
    x = np.empty((sum(recipe.width for recipe in frame.terms.predictors), frame.n))
    for number, variable in enumerate(frame.predictors, start=1):
        columns = np.atleast_2d(variable.numbers().T)
        x[len(names) : len(names) + len(columns)] = columns
        gathers = variable.term is not None and variable.term.kind in ("lp", "lo", "s")
        inner = argument_labels(variable.name)[: len(columns)] if gathers else ()
        names += inner if len(inner) == len(columns) else _numeric_names(variable)
        assign += [number] * len(columns)
    return Design(x.T, tuple(names), tuple(assign))


def design_matrix(frame: ModelFrame, *, intercept: bool | None = None) -> Design:
    """R's ``model.matrix``, with treatment contrasts, and polynomial ones for ordered factors.

    `intercept` overrides the formula's. To code factors as with an intercept but leave its column
    out, as `lda` does, pass True and slice.
    """
    intercept = frame.terms.intercept if intercept is None else intercept
    plan = _codings(frame, intercept)
    widths = [
        math.prod(_width(frame.predictors[j], contrasts) for j, contrasts in term) for term in plan
    ]
    p = intercept + sum(widths)
    what = f"a design matrix of {frame.n:,} rows and {p:,} columns"
    require_memory((frame.n + 10.0) * p, what, "use fewer levels or interactions")

    x = np.empty((p, frame.n))
    x[:intercept] = 1.0
    names, assign = ["(Intercept)"] * intercept, [0] * intercept
    for number, (term, width) in enumerate(zip(plan, widths, strict=True), start=1):
        (block, labels), *others = [_encode(frame.predictors[j], flag) for j, flag in term]
        for columns, suffixes in others:  # the first variable varies fastest
            block = (columns[:, None] * block).reshape(len(columns) * len(block), frame.n)
            labels = [f"{first}:{second}" for second in suffixes for first in labels]
        x[len(names) : len(names) + width] = block
        names += labels
        assign += [number] * width
    return Design(x.T, tuple(names), tuple(assign))


def _is_factor(variable: Variable) -> bool:
    return variable.kind != "numeric" and variable.values.ndim == 1


def _codings(frame: ModelFrame, intercept: bool) -> list[list[tuple[int, bool]]]:
    """For each variable of each term, whether a factor there is coded by contrasts.

    It is when the rest of the term lies within an earlier one. Otherwise each level gets a column.
    """
    plan = []
    lacks_constant = not intercept
    terms = frame.terms.terms
    for position, term in enumerate(terms):
        codings = []
        for j in term:
            contrasts = True
            if _is_factor(frame.predictors[j]):
                rest = set(term) - {j}
                contrasts = not rest or any(rest.issubset(other) for other in terms[:position])
                contrasts, lacks_constant = contrasts and not lacks_constant, False
            codings.append((j, contrasts))
        plan.append(codings)
    return plan


def _width(variable: Variable, contrasts: bool) -> int:
    values = variable.values
    if not _is_factor(variable):
        return values.shape[1] if values.ndim == 2 else 1
    count = len(values.categories) if isinstance(values, pd.Categorical) else 2
    if count < 2:
        raise ValueError(f"the factor {variable.name!r} has only one level, so it has no contrasts")
    return count - contrasts


def _numeric_names(variable: Variable) -> list[str]:
    if variable.values.ndim == 1:
        return [variable.name]
    numbered = map(str, range(1, variable.values.shape[1] + 1))
    return [variable.name + suffix for suffix in variable.columns or numbered]


def _encode(variable: Variable, contrasts: bool) -> tuple[Floats, list[str]]:
    """A variable's columns, as the rows of an array, and their names."""
    name, values = variable.name, variable.values
    if isinstance(values, np.ndarray):
        if not _is_factor(variable):
            return values.T if values.ndim == 2 else values[None], _numeric_names(variable)
        return np.array([1 - values, values][contrasts:]), [name + "FALSE", name + "TRUE"][
            contrasts:
        ]
    levels, codes = index_items(values.categories), values.codes
    if contrasts and values.ordered:
        suffixes = [".L", ".Q", ".C", *(f"^{k}" for k in range(4, len(levels)))][: len(levels) - 1]
        columns = _polynomial_contrasts(len(levels), name)[:, codes]
    else:
        suffixes = [label(level) for level in levels[contrasts:]]
        columns = (np.arange(contrasts, len(levels))[:, None] == codes).astype(np.float64)
    if np.count_nonzero(missing := codes < 0):
        columns[:, missing] = np.nan
    return columns, [name + suffix for suffix in suffixes]


def _polynomial_contrasts(count: int, name: str) -> Floats:
    """Orthonormal polynomials of degree 1 and up on equally spaced levels, one per row."""
    if count > _MOST_ORDERED_LEVELS:
        raise ValueError(
            f"the ordered factor {name!r} has {count} levels, and polynomial contrasts are "
            f"accurate for at most {_MOST_ORDERED_LEVELS}; make it numeric or unordered"
        )
    scores = np.arange(count) - (count - 1) / 2
    basis = np.full((count, count), count**-0.5)
    for degree in range(1, count):
        raised = scores * basis[degree - 1]
        raised -= (basis[:degree] @ raised) @ basis[:degree]
        basis[degree] = raised / np.linalg.norm(raised)
    return basis[1:]
