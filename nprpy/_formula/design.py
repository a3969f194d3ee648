"""Matrices made from a model frame, and R's ``contr.*`` codings of the factors in them."""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nprpy._core.checks import option
from nprpy._core.coerce import index_items
from nprpy._core.limits import require_memory
from nprpy._core.messages import suggestion
from nprpy._core.printing import label
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Floats
from nprpy._formula.frame import ModelFrame
from nprpy._formula.syntax import argument_labels
from nprpy._formula.variable import Variable, has_gaps

_CODINGS = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly")
_MOST_ORDERED_LEVELS = 95

#: A variable's position among the predictors, and whether it is a factor coded by contrasts.
_Coding = tuple[int, bool]


def with_contrasts(frame: ModelFrame, contrasts: Mapping[str, str] | None) -> ModelFrame:
    """The frame, with a model's `contrasts` argument kept in its terms."""
    if contrasts is None:
        return frame
    if not isinstance(contrasts, Mapping) or not all(
        isinstance(c, str) for c in contrasts.values()
    ):
        raise TypeError(
            "'contrasts' must be a dict that names a coding for each factor, such as "
            '{"g": "contr.sum"}'
        )
    factors = [variable.name for variable in frame.predictors if variable.kind != "numeric"]
    chosen = {}
    for name, coding in contrasts.items():
        if name not in factors:
            raise ValueError(
                f"'contrasts' names {name!r}, which is not a factor among the predictors."
                + suggestion(str(name), factors)
            )
        chosen[name] = option(coding.replace("_", "."), "contrasts", _CODINGS)
    return frame._replace(terms=frame.terms._replace(contrasts=chosen))


def contrast_rows(coding: str, count: int, name: str) -> tuple[Floats, list[str]]:
    """A row of weights on the levels for each column, and the suffix of its name.

    Treatment contrasts only pick levels, and need no weights.
    """
    if coding == "contr.poly":
        suffixes = [".L", ".Q", ".C", *(f"^{k}" for k in range(4, count))][: count - 1]
        return _polynomial_contrasts(count, name), suffixes
    if coding == "contr.sum":
        rows = np.eye(count - 1, count)
        rows[:, -1] = -1
    else:
        rows = np.eye(count - 1, count, 1) * np.arange(count) - np.tri(count - 1, count)
    return rows, [str(k) for k in range(1, count)]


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
        values = variable.numbers()
        columns = values.T if values.ndim == 2 else values[None]
        x[len(names) : len(names) + len(columns)] = columns
        gathers = variable.term is not None and variable.term.kind in ("lp", "lo", "s")
        inner = argument_labels(variable.name)[: len(columns)] if gathers else ()
        names += inner if len(inner) == len(columns) else _numeric_names(variable, variable.name)
        assign += [number] * len(columns)
    return Design(x.T, tuple(names), tuple(assign))


def design_matrix(frame: ModelFrame, *, intercept: bool | None = None) -> Design:
    """R's ``model.matrix``, by default with treatment contrasts, or polynomial if ordered.

    `intercept` overrides the formula's. To code factors as with an intercept but leave its column
    out, as `lda` does, pass True and slice.
    """
    intercept = frame.terms.intercept if intercept is None else intercept
    predictors, n = frame.predictors, frame.n
    plan, p = _codings(frame.terms.terms, tuple(map(_shape, predictors)), intercept)
    require_memory(
        (n + 10.0) * p,
        f"a design matrix of {n:,} rows and {p:,} columns",
        "use fewer levels or interactions",
    )
    names, assign = ["(Intercept)"] * intercept, [0] * intercept
    coded: dict[_Coding, tuple[Array, list[str]]] = {}
    ends = []
    for number, term in enumerate(plan, start=1):
        for coding in term:
            if coding not in coded:
                variable, name = predictors[coding[0]], frame.terms.predictors[coding[0]].spelling
                chosen = (frame.terms.contrasts or {}).get(variable.name)
                coded[coding] = _encode(variable, name, coding[1], chosen)
        labels = coded[term[0]][1]
        for coding in term[1:]:  # the first variable varies fastest
            labels = [f"{first}:{second}" for second in coded[coding][1] for first in labels]
        ends.append((len(names), len(names) + len(labels)))
        names += labels
        assign += [number] * len(labels)

    def fill(start: int, stop: int) -> None:
        x[:intercept, start:stop] = 1.0
        for term, (first, last) in zip(plan, ends, strict=True):
            block = coded[term[0]][0][:, start:stop]
            for coding in term[1:]:
                block = (coded[coding][0][:, None, start:stop] * block).reshape(-1, stop - start)
            x[first:last, start:stop] = block

    x = np.empty((p, n))
    if n:
        map_blocks(fill, n, cost_each=2 * p)
    return Design(x.T, tuple(names), tuple(assign))


def _shape(variable: Variable) -> tuple[bool, int]:
    """Whether a variable is coded as a factor, and its number of levels or else of columns."""
    values = variable.values
    if isinstance(values, np.ndarray):
        if values.ndim == 2:
            return False, values.shape[1]
        return (False, 1) if variable.kind == "numeric" else (True, 2)
    if (count := len(values.categories)) < 2:
        raise ValueError(f"the factor {variable.name!r} has only one level, so it has no contrasts")
    return True, count


@functools.lru_cache(maxsize=256)
def _codings(
    terms: tuple[tuple[int, ...], ...], shapes: tuple[tuple[bool, int], ...], intercept: bool
) -> tuple[list[list[_Coding]], int]:
    """How each variable of each term is coded, and the number of columns in all.

    A factor is coded by contrasts when the rest of the term lies within an earlier one. Otherwise
    each level gets a column.
    """
    plan, width = [], int(intercept)
    lacks_constant = not intercept
    for position, term in enumerate(terms):
        codings = []
        for j in term:
            contrasts = False
            if shapes[j][0]:
                rest = set(term) - {j}
                contrasts = not rest or any(rest.issubset(other) for other in terms[:position])
                contrasts, lacks_constant = contrasts and not lacks_constant, False
            codings.append((j, contrasts))
        plan.append(codings)
        width += math.prod(shapes[j][1] - contrasts for j, contrasts in codings)
    return plan, width


def _numeric_names(variable: Variable, name: str) -> list[str]:
    if variable.values.ndim == 1:
        return [name]
    numbered = map(str, range(1, variable.values.shape[1] + 1))
    return [name + suffix for suffix in variable.columns or numbered]


def _encode(
    variable: Variable, name: str, contrasts: bool, coding: str | None
) -> tuple[Array, list[str]]:
    """A variable's columns, as the rows of an array of numbers or booleans, and their names."""
    values = variable.values
    levels: tuple[object, ...]
    if isinstance(values, np.ndarray):
        if values.ndim == 2:
            return values.T, _numeric_names(variable, name)
        if variable.kind == "numeric":
            return values[None], [name]
        levels, codes = (False, True), np.where(np.isnan(values), -1, values).astype(np.int8)
    else:
        levels, codes = index_items(values.categories), values.codes
        coding = coding or ("contr.poly" if values.ordered else None)
    if contrasts and coding not in (None, "contr.treatment"):
        rows, suffixes = contrast_rows(str(coding), len(levels), name)
        columns = rows[:, codes]
    else:
        suffixes = [label(level) for level in levels[contrasts:]]
        columns = np.arange(contrasts, len(levels), dtype=codes.dtype)[:, None] == codes
    if has_gaps(codes):
        columns = np.where(codes < 0, np.nan, columns)
    return columns, [name + suffix for suffix in suffixes]
