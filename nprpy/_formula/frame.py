"""The model frame: a formula's variables on the rows that a fit uses, and what they taught."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.levels import drop_unused
from nprpy._base.missing import NaAction, incomplete_rows, na_omit, na_pass, na_rule
from nprpy._core.attributes import Term
from nprpy._core.checks import all_finite, for_kernel, prior_weights, require_finite, row_positions
from nprpy._core.coerce import is_frame
from nprpy._core.messages import warn
from nprpy._core.result import Record
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.algebra import Expansion, expand
from nprpy._formula.expression import Evaluation
from nprpy._formula.scope import Functions, NewDataScope, Scope
from nprpy._formula.syntax import Source, Syntax, parse_formula
from nprpy._formula.variable import Variable, reject_misread_numbers, to_variable, with_levels


class Recipe(Record):
    """How to make one variable again from new data."""

    name: str
    code: str | None
    kind: str
    #: The number of columns.
    width: int
    levels: list[Any] | None
    ordered: bool
    #: The state of the term functions within it.
    states: dict[int, Term]


class Terms(Record):
    """What a fit keeps of its formula."""

    #: The formula as R prints it.
    formula: str
    response: Recipe | None
    predictors: tuple[Recipe, ...]
    #: Each term as positions in `predictors`.
    terms: tuple[tuple[int, ...], ...]
    intercept: bool
    offsets: tuple[Recipe, ...]
    constants: dict[str, Any]
    #: The names such as ``d.x`` that reached into a frame other than `data`.
    members: tuple[str, ...]
    functions: Functions

    @property
    def labels(self) -> tuple[str, ...]:
        """R's ``term.labels``."""
        return tuple(":".join(self.predictors[j].name for j in term) for term in self.terms)

    def new_frame(
        self,
        newdata: Data,
        *,
        na_action: NaAction = na_pass,
        response: bool = False,
        unknown_is_missing: bool = False,
        allow_inf: bool = False,
    ) -> "ModelFrame":
        """The predictors at `newdata`, and on request the response, coded as in the fit.

        A level that the fit has not seen raises, unless `unknown_is_missing`.
        """
        scope = NewDataScope(newdata, self.constants, self.members, self.functions)
        recipes = [*self.predictors, *self.offsets]
        recipes += [self.response] if response and self.response else []
        variables = [_replay(recipe, scope, unknown_is_missing) for recipe in recipes]
        n = _common_length(variables, newdata)
        rows = _usable_rows(variables, n, None, na_action, 0 if allow_inf else len(variables))
        variables = [_take(variable, rows.kept, True) for variable in variables]
        count, end = len(self.predictors), len(self.predictors) + len(self.offsets)
        outcome = variables[end] if variables[end:] else None
        offset = _total(variables[count:end])
        return ModelFrame(self, outcome, tuple(variables[:count]), None, offset, {}, rows)


class Rows(Record):
    """Which rows of the data a frame holds."""

    n: int
    #: Their positions in the data; None if they are all of it.
    kept: Ints | None
    #: The positions, among the rows of the subset, of those dropped for a missing value.
    omitted: Ints | None
    #: Whether results are padded where rows were dropped, as ``na_exclude`` asks.
    pads: bool

    def pad(self, values: Any) -> Any:
        """A value per row, with NaN in the place of each dropped row if the action asks for it."""
        if not self.pads or self.omitted is None:
            return values
        present = np.ones(self.n + len(self.omitted), dtype=bool)
        present[self.omitted] = False
        if isinstance(values, pd.Categorical):
            return values.take(np.where(present, np.cumsum(present) - 1, -1), allow_fill=True)
        padded = np.full((len(present), *np.shape(values)[1:]), np.nan)
        padded[present] = values
        return padded


class ModelFrame(NamedTuple):
    """The variables of a model, all with the same rows. A fit stores its parts, not the frame."""

    terms: Terms
    response: Variable | None
    #: The distinct variables of the terms, in order of first appearance.
    predictors: tuple[Variable, ...]
    weights: Floats | None
    #: The sum of the ``offset()`` terms.
    offset: Floats | None
    extras: dict[str, Floats]
    rows: Rows

    @property
    def n(self) -> int:
        return self.rows.n

    def outcome(self) -> Variable:
        """The response, which the formula must have."""
        if self.response is None:
            raise ValueError(f"the formula {self.terms.formula!r} needs a response before the ~")
        return self.response


def model_frame(
    formula: str,
    data: Data = None,
    *,
    subset: Data = None,
    weights: Data = None,
    extras: Mapping[str, Data] | None = None,
    na_action: NaAction = na_omit,
    drop_unused_levels: bool = False,
    allow_offset: bool = False,
    allow_inf: bool = False,
    private: bool = True,
) -> ModelFrame:
    """Evaluate a formula in `data` and the scope of the user's call.

    `subset`, `weights` and `extras` (further numeric per-row arguments by name, None if absent) are
    arrays, or expressions to evaluate in the data. There is at least one row, weights are valid,
    and numbers are finite unless `na_action` or `allow_inf` lets them pass. Arrays are C-contiguous
    and writable; they are copies, unless `private` is false and the caller copies them anyway.
    """
    syntax = parse_formula(formula)
    scope = Scope(data)
    expansion = _expand(syntax, scope, allow_offset)
    used = sorted({j for term in expansion.terms for j in term})
    sources = [expansion.sources[j] for j in (*used, *expansion.offsets)]
    sources += [syntax.response] if syntax.response else []
    evaluated = [_evaluate(source, scope) for source in sources]
    borrowed = dict(scope.borrowed)

    given = {k: v for k, v in {"weights": weights, **(extras or {})}.items() if v is not None}
    variables = [variable for variable, _ in evaluated]
    variables += [to_variable(_in_data(value, scope), name) for name, value in given.items()]
    # As in R, a gap in a variable that the formula mentions and then subtracts still drops its row.
    unused = set(expansion.sources).difference(sources)
    idle = [_evaluate(source, scope)[0] for source in expansion.sources if source in unused]
    n = _common_length(variables + idle, data)
    picked = None if subset is None else row_positions(_in_data(subset, scope), n)
    rows = _usable_rows(variables + idle, n, picked, na_action, 0 if allow_inf else len(variables))
    if rows.n == 0:
        cause = "'data' has none" if n == 0 else "each is incomplete or left out by 'subset'"
        raise ValueError(f"there are no rows to fit: {cause}")
    variables = [_settle(_take(v, rows.kept, private), drop_unused_levels) for v in variables]

    recipes = [
        _recipe(variable, source, states)
        for variable, source, (_, states) in zip(variables, sources, evaluated, strict=False)
    ]
    count, end = len(used), len(used) + len(expansion.offsets)
    renumbered = {j: position for position, j in enumerate(used)}
    terms = Terms(
        formula=syntax.text,
        response=recipes[end] if syntax.response else None,
        predictors=tuple(recipes[:count]),
        terms=tuple(tuple(renumbered[j] for j in term) for term in expansion.terms),
        intercept=expansion.intercept,
        offsets=tuple(recipes[count:end]),
        constants={k: copy.copy(v) for k, v in borrowed.items() if _is_constant(v, n)},
        members=tuple(k for k, v in borrowed.items() if "." in k or is_frame(v)),
        functions=scope.functions,
    )
    per_row = {variable.name: variable.numbers() for variable in variables[len(sources) :]}
    prior = prior_weights(per_row.pop("weights"), rows.n) if weights is not None else None
    response = variables[end] if syntax.response else None
    offset = _total(variables[count:end])
    return ModelFrame(terms, response, tuple(variables[:count]), prior, offset, per_row, rows)


def _expand(syntax: Syntax, scope: Scope, allow_offset: bool) -> Expansion:
    dotted = "." in syntax.right
    if dotted and scope.table.data is None:
        raise ValueError(
            f"the . in {syntax.text!r} stands for the columns of 'data', which is missing"
        )
    expansion = expand(syntax.source, tuple(scope.table.keys) if dotted else ())
    if expansion.offsets and not allow_offset:
        raise NotImplementedError("this model takes no offset() in its 'formula'")
    for j, source in enumerate(expansion.sources):
        if source == syntax.response and (j,) in expansion.terms:
            warn(f"the response {source.label!r} appeared on the right-hand side and was dropped")
            return expansion._replace(terms=tuple(t for t in expansion.terms if t != (j,)))
    return expansion


def _in_data(argument: Data, scope: Scope) -> Data:
    if not isinstance(argument, str):
        return argument
    if argument in scope.table.keys:
        return scope.table.column(argument)
    return Evaluation(argument, scope).result()


def _evaluate(
    source: Source, scope: Scope, states: dict[int, Term] | None = None
) -> tuple[Variable, dict[int, Term]]:
    if source.code is None:
        return to_variable(scope.variable(source.label), source.label), {}
    evaluation = Evaluation(source.code, scope, states)
    return to_variable(evaluation.result(), source.label), evaluation.states


def _recipe(variable: Variable, source: Source, states: dict[int, Term]) -> Recipe:
    values = variable.values
    factor = values if isinstance(values, pd.Categorical) else None
    return Recipe(
        name=source.label,
        code=source.code,
        kind=variable.kind,
        width=values.shape[1] if values.ndim == 2 else 1,
        levels=None if factor is None else factor.categories.tolist(),
        ordered=factor is not None and bool(factor.ordered),
        states=states,
    )


def _replay(recipe: Recipe, scope: Scope, unknown_is_missing: bool) -> Variable:
    variable, _ = _evaluate(Source(recipe.name, recipe.code), scope, recipe.states)
    if recipe.levels is not None:
        return with_levels(
            variable, recipe.levels, recipe.ordered, unknown_is_missing=unknown_is_missing
        )
    values = variable.numbers()
    if (width := values.shape[1] if values.ndim == 2 else 1) != recipe.width:
        raise ValueError(f"{recipe.name!r} has {width} columns in 'newdata', not {recipe.width}")
    if recipe.kind == "logical" and (values * (values - 1) != 0)[~np.isnan(values)].any():
        raise TypeError(f"{recipe.name!r} was logical in the fit, but is not in 'newdata'")
    return variable._replace(kind=recipe.kind)


def _is_constant(value: Any, n: int) -> bool:
    """Whether a value from the caller's scope is a parameter, such as a power or some knots."""
    if isinstance(value, str | int | float | np.generic | None):
        return True
    return isinstance(value, np.ndarray | list | tuple | range) and np.size(value) < max(n, 2)


def _common_length(variables: list[Variable], data: Data) -> int:
    if not variables:
        return len(data) if is_frame(data) else 0
    first, n = variables[0].name, len(variables[0].values)
    for variable in variables:
        if (length := len(variable.values)) != n:
            raise ValueError(
                f"{first!r} and {variable.name!r} have unequal lengths: {n} and {length}"
            )
    return n


def _usable_rows(
    variables: list[Variable], n: int, picked: Ints | None, na_action: NaAction, bounded: int
) -> Rows:
    """Apply the subset and the NA action. The first `bounded` variables may not be infinite."""
    rule = na_rule(na_action)
    suspects = [
        (position, variable)
        for position, variable in enumerate(variables)
        if not _is_complete(variable.values)
    ]
    kept, omitted = picked, None
    if suspects and rule != "pass":
        positions = np.arange(n) if picked is None else picked
        gaps = np.zeros(len(positions), dtype=bool)
        for _, variable in suspects:
            gaps |= incomplete_rows(variable.values)[positions]
            if rule == "fail" and gaps.any():
                row = positions[gaps.argmax()]
                raise ValueError(f"{variable.name!r} has missing values, the first in row {row}")
        if gaps.any():
            kept, omitted = positions[~gaps], np.flatnonzero(gaps)
    for position, (name, values, *_) in suspects:
        if position < bounded and isinstance(values, np.ndarray):
            require_finite(values if kept is None else values[kept], name, "nan")
    count = n if kept is None else len(kept)
    return Rows(n=count, kept=kept, omitted=omitted, pads=rule == "exclude")


def _is_complete(values: Floats | pd.Categorical) -> bool:
    if isinstance(values, np.ndarray):
        return all_finite(values)
    return bool(values.codes.min(initial=0) >= 0)


def _take(variable: Variable, kept: Ints | None, private: bool) -> Variable:
    values = variable.values
    if kept is not None:
        values = values[kept]
    if isinstance(values, np.ndarray):
        values = for_kernel(values, copy=private and kept is None)
    elif kept is None:
        values = values.copy()
    return variable if values is variable.values else variable._replace(values=values)


def _settle(variable: Variable, drop_unused_levels: bool) -> Variable:
    """Fix a factor's levels on the rows that are used."""
    if isinstance(variable.values, np.ndarray):
        return variable
    if variable.kind != "text" and not drop_unused_levels:
        return variable
    factor = drop_unused(variable.values)
    if variable.kind == "text":
        reject_misread_numbers(factor, variable.name)
    return variable._replace(values=factor)


def _total(offsets: list[Variable]) -> Floats | None:
    return np.sum([offset.numbers() for offset in offsets], axis=0) if offsets else None
