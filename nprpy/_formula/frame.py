"""The model frame: a formula's variables on the rows that a fit uses, and what they taught."""

import copy
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from nprpy._base.factors import drop_unused
from nprpy._base.missing import NaAction, na_omit, na_pass
from nprpy._core.checks import prior_weights, row_positions
from nprpy._core.coerce import common_unit, index_items, is_frame
from nprpy._core.messages import warn
from nprpy._core.result import Record
from nprpy._core.types import Data, Floats
from nprpy._formula import migration
from nprpy._formula.algebra import expand
from nprpy._formula.expression import NOTHING, Evaluation, Learned
from nprpy._formula.learning import learn, uses_other_rows
from nprpy._formula.scope import Functions, NewDataScope, Scope, Table
from nprpy._formula.syntax import (
    Source,
    Syntax,
    failure,
    holds_sequence,
    is_lookup,
    is_plain_name,
    parse_formula,
    read_expression,
    spelling_of,
    spelt_name,
    unchanged,
)
from nprpy._formula.variable import (
    Rows,
    Variable,
    common_length,
    reject_misread_numbers,
    take_rows,
    to_variable,
    usable_rows,
    with_levels,
)
from nprpy._rsyntax.tree import SourceError


class Plan(NamedTuple):
    text: str
    #: The predictors, then the offsets, then the response if there is one.
    sources: tuple[Source, ...]
    predictor_count: int
    offset_end: int
    #: The variables that are mentioned but belong to no term.
    subtracted: tuple[Source, ...]
    terms: tuple[tuple[int, ...], ...]
    intercept: bool
    repeats_response: bool


def plan_for(syntax: Syntax, table: Table, allow_offset: bool) -> Plan:
    dotted = "." in syntax.right
    if dotted and table.data is None:
        raise ValueError(
            f"the . in {syntax.text!r} stands for the columns of 'data', which is missing"
        )
    plan = _plan(syntax.source, tuple(table.keys) if dotted else ())
    if plan.offset_end > plan.predictor_count and not allow_offset:
        raise NotImplementedError("this model takes no offset() in its 'formula'")
    if plan.repeats_response:
        warn(f"the response of {syntax.text!r} appeared on the right-hand side and was dropped")
    return plan


@functools.lru_cache(maxsize=256)
def _plan(formula: str, columns: tuple[str, ...]) -> Plan:
    syntax = parse_formula(formula)
    mentioned, written, offsets, intercept = expand(formula, columns)
    outcome = syntax.response and syntax.response.spelling
    terms = [term for term in written if len(term) > 1 or mentioned[term[0]].spelling != outcome]
    used = sorted({j for term in terms for j in term})
    sources = [mentioned[j] for j in (*used, *offsets)]
    sources += [syntax.response] if syntax.response else []
    renumbered, needed = {j: position for position, j in enumerate(used)}, set(sources)
    return Plan(
        text=syntax.text,
        sources=tuple(sources),
        predictor_count=len(used),
        offset_end=len(used) + len(offsets),
        subtracted=tuple(source for source in mentioned if source not in needed),
        terms=tuple(tuple(renumbered[j] for j in term) for term in terms),
        intercept=intercept,
        repeats_response=len(terms) < len(written),
    )


_SEQUENCES = (np.ndarray, list, tuple, range)
_SCALARS = (str, int, float, np.generic, type(None))


class Recipe(Record):
    """How to make one variable again from new data."""

    name: str
    code: str | None
    kind: str
    #: The number of columns.
    width: int
    levels: list[Any] | None
    ordered: bool
    learned: Learned = NOTHING

    @property
    def spelling(self) -> str:
        """Its name in terms and coefficients, where a column's may need backticks."""
        return spelling_of(self.name, self.code)

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return migration.recipe_state(state)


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
    #: `units_per_day` of the variables that held times.
    times: dict[str, int]
    #: The coding of those factors, by name, for which one was chosen.
    contrasts: dict[str, str] | None = None
    #: What an `offset` argument that was an expression learned.
    learned_offset: Learned = NOTHING
    #: `migration.checksums` of the training data, if the fit was made in format 1.
    checksums: tuple[tuple[int, float], ...] = ()

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return migration.terms_state(state)

    def _migrated_within(self, owner: dict[str, Any]) -> None:
        if any(recipe.learned.summaries is None for recipe in (*self.predictors, *self.offsets)):
            vars(self)["checksums"] = (*self.checksums, *migration.checksums(owner))

    @property
    def time_unit(self) -> int:
        """`units_per_day` of the predictors. One such as ``log(day)`` holds no times."""
        if not self.times:
            return 0
        names = []
        for recipe in self.predictors:
            names += unchanged(read_expression(recipe.code)) if recipe.code else [recipe.name]
        return common_unit(self.times.get(name, 0) for name in names)

    @property
    def labels(self) -> tuple[str, ...]:
        """R's ``term.labels``."""
        return tuple(":".join(self.predictors[j].spelling for j in term) for term in self.terms)

    def new_frame(
        self,
        newdata: Data,
        *,
        na_action: NaAction = na_pass,
        response: bool = False,
        unknown_is_missing: bool = False,
        allow_inf: bool = False,
        private: bool = True,
    ) -> "ModelFrame":
        """The predictors at `newdata`, and on request the response, coded as in the fit.

        A level that the fit has not seen raises, unless `unknown_is_missing`. Arrays are copies,
        unless `private` is false.
        """
        scope = NewDataScope(newdata, self.constants, self.members, self.functions, self.times)
        recipes = [*self.predictors, *self.offsets]
        recipes += [self.response] if response and self.response else []
        variables = [_replay(recipe, scope, unknown_is_missing, self) for recipe in recipes]
        n = common_length(variables, newdata)
        rows = usable_rows(variables, n, None, na_action, 0 if allow_inf else len(variables))
        variables = [take_rows(variable, rows.kept, private) for variable in variables]
        count, end = len(self.predictors), len(self.predictors) + len(self.offsets)
        outcome = variables[end] if variables[end:] else None
        offset = _total(variables[count:end])
        return ModelFrame(self, outcome, tuple(variables[:count]), None, offset, {}, rows)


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
    data: Data | None = None,
    *,
    subset: Data | None = None,
    weights: Data | None = None,
    extras: Mapping[str, Data | None] | None = None,
    na_action: NaAction = na_omit,
    drop_unused_levels: bool = False,
    allow_offset: bool = False,
    allow_inf: bool = False,
    private: bool = True,
) -> ModelFrame:
    """Evaluate a formula in `data` and the scope of the user's call.

    `subset`, `weights` and `extras` (further numeric per-row arguments by name, None if absent) are
    arrays, or expressions to evaluate in the data. There is at least one row, weights are valid,
    and numbers are finite unless `na_action` or `allow_inf` lets them pass. Arrays are
    C-contiguous, writable copies. A caller that copies them anyway may turn `private` off; then
    only vectors are sure to be in that layout.
    """
    scope = Scope(data)
    variables, lessons = [], []
    try:
        syntax = parse_formula(formula)
        plan = plan_for(syntax, scope.table, allow_offset)
        for source in plan.sources:
            variable, learned = _train(source, scope, syntax)
            variables.append(variable)
            lessons.append(learned)
    except SourceError as error:
        raise _with_column_hint(error, scope.table) from error.__cause__
    count, end, modelled = plan.predictor_count, plan.offset_end, len(variables)
    n = common_length(variables, data)
    constants, members = _from_caller(scope.borrowed, n)
    times, learned_offset = scope.times.copy(), NOTHING
    if weights is not None or extras:
        per_row, learned_offset = _per_row({"weights": weights, **(extras or {})}, scope)
        variables += per_row
    checked = variables
    # As in R, a gap in a variable that the formula mentions and then subtracts still drops its row.
    if plan.subtracted:
        checked = [*variables, *(_train(source, scope, syntax)[0] for source in plan.subtracted)]
    if len(checked) > modelled:
        n = common_length(checked, data)

    picked = None if subset is None else row_positions(_subset(subset, scope), n)
    rows = usable_rows(checked, n, picked, na_action, 0 if allow_inf else len(variables))
    if rows.n == 0:
        cause = "'data' has none" if n == 0 else "each is incomplete or left out by 'subset'"
        raise ValueError(f"there are no rows to fit: {cause}")
    for j, variable in enumerate(variables):
        if (is_text := variable.kind == "text") and rows.n < n:  # a footnote is often incomplete
            reject_misread_numbers(cast(pd.Categorical, variable.values), variable.name)
        variables[j] = variable = take_rows(variable, rows.kept, private)
        if is_text or (drop_unused_levels and variable.kind == "factor"):
            variables[j] = _with_used_levels(variable)

    recipes = (*map(_recipe, variables, plan.sources, lessons),)
    terms = Terms(
        formula=plan.text,
        response=recipes[end] if end < modelled else None,
        predictors=recipes[:count],
        terms=plan.terms,
        intercept=plan.intercept,
        offsets=recipes[count:end],
        constants=constants,
        members=members,
        functions=scope.functions,
        times=times,
        learned_offset=learned_offset,
    )
    numbers = {}
    for variable in variables[modelled:]:
        numbers[variable.name] = variable.numbers()
    prior = prior_weights(numbers.pop("weights"), rows.n) if weights is not None else None
    response = variables[end] if end < modelled else None
    offset = _total(variables[count:end]) if end > count else None
    return ModelFrame(terms, response, tuple(variables[:count]), prior, offset, numbers, rows)


def _per_row(arguments: dict[str, Data | None], scope: Scope) -> tuple[list[Variable], Learned]:
    """Arguments such as `weights` as variables, and what an expression for an offset learned."""
    variables, learned = [], NOTHING
    for name, given in arguments.items():
        if name == "offset" and isinstance(given, str) and given not in scope.table.keys:
            variable, learned = learn(name, given, scope)
            variables.append(variable)
        elif given is not None:
            variables.append(to_variable(in_data(given, scope), name))
    return variables, learned


def in_data(argument: object, scope: Scope, learned: Learned | None = None) -> Any:
    """An argument such as `subset`: itself, or what its text evaluates to."""
    if not isinstance(argument, str):
        return argument
    if argument in scope.table.keys:
        return scope.table.column(argument)
    _require_replayable(argument, learned or NOTHING)
    return Evaluation(argument, scope, learned).result()


def _subset(subset: object, scope: Scope) -> Any:
    is_code = isinstance(subset, str) and subset not in scope.table.keys
    if is_code and holds_sequence(read_expression(str(subset))):
        raise ValueError(
            f"positions in 'subset' count from 0, so {subset!r} would not pick the rows that it "
            "does in R: for R's 1:20, pass range(20)"
        )
    return in_data(subset, scope)


def _train(source: Source, scope: Scope, syntax: Syntax) -> tuple[Variable, Learned]:
    """A variable of the training data. An error points into the formula as it was written."""
    name, code = source
    if code is None:
        return to_variable(scope.variable(name), name), NOTHING
    try:
        if is_lookup(code):
            return to_variable(scope.variable(name), name), NOTHING
        return learn(name, code, scope)
    except (ValueError, TypeError) as error:
        start, end = (error.start, error.end) if isinstance(error, SourceError) else (0, len(code))
        shift = syntax.starts[code]
        raise failure(error, syntax.source, shift + start, shift + end) from error.__cause__


def _with_column_hint(error: SourceError, table: Table) -> SourceError:
    """Name the column, such as ``mass (kg)``, that stands without backticks at a fault."""
    for name in sorted(table.keys, key=len, reverse=True):
        start = error.source.find(name, max(error.start - len(name) + 1, 0))
        if 0 <= start <= error.start and not is_plain_name(name) and name.strip():
            if spelt_name(name) in error.source or name.isdecimal():
                break
            cause = f"write the column {name!r} in backticks, as {spelt_name(name)}"
            return SourceError(cause, error.source, start, start + len(name))
    return error


def _recipe(variable: Variable, source: Source, learned: Learned) -> Recipe:
    values = variable.values
    width = values.shape[1] if values.ndim == 2 else 1
    factor = None if isinstance(values, np.ndarray) else values
    if factor is None and learned is NOTHING:
        return _bare_recipe(source, variable.kind, width)
    return Recipe(
        name=source.label,
        code=source.code,
        kind=variable.kind,
        width=width,
        levels=None if factor is None else list(index_items(factor.categories)),
        ordered=factor is not None and bool(factor.ordered),
        learned=learned,
    )


@functools.lru_cache(maxsize=1024)
def _bare_recipe(source: Source, kind: str, width: int) -> Recipe:
    """That of a variable which has learned nothing from the data, as most have not."""
    name, code = source
    return Recipe(name=name, code=code, kind=kind, width=width, levels=None, ordered=False)


def _require_replayable(name: str, learned: Learned) -> None:
    if learned.mixes_rows:
        raise ValueError(
            f"cannot predict on new data: in {name}, a row's value depends on the other rows or on "
            "chance; compute it as a column of the data, and fit with that"
        )


def _replay(recipe: Recipe, scope: Scope, unknown_is_missing: bool, terms: Terms) -> Variable:
    if is_lookup(recipe.code):
        variable = to_variable(scope.variable(recipe.name), recipe.name)
    else:
        _require_replayable(recipe.name, learned := recipe.learned)
        evaluation = Evaluation(str(recipe.code), scope, learned, unknown_is_missing)
        variable = to_variable(evaluation.result(), recipe.name)
        if (
            evaluation.format_1
            and len(variable.values)
            and uses_other_rows(variable, evaluation, learned)
            and not migration.are_training_values(variable.values, terms.checksums)
        ):
            raise ValueError(
                f"cannot predict on new data: {recipe.name} depends on the training rows in a way "
                "that this fit, from an earlier release, did not store; fit it again"
            )
    if recipe.levels is not None:
        return with_levels(
            variable, recipe.levels, recipe.ordered, unknown_is_missing=unknown_is_missing
        )
    values = variable.numbers()
    if (width := values.shape[1] if values.ndim == 2 else 1) != recipe.width:
        raise ValueError(f"{recipe.name!r} has {width} columns in 'newdata', not {recipe.width}")
    if recipe.kind == "logical" and (values * (values - 1) != 0)[~np.isnan(values)].any():
        raise TypeError(f"{recipe.name!r} was logical in the fit, but is not in 'newdata'")
    return variable if variable.kind == recipe.kind else variable._replace(kind=recipe.kind)


def _from_caller(borrowed: dict[str, Any], n: int) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The parameters among the caller's values, such as a power or some knots, and the names that
    reached into the caller's frames."""
    constants: dict[str, Any] = {}
    members = []
    for name, value in borrowed.items():
        if isinstance(value, _SEQUENCES):
            if len(value) < n:
                constants[name] = copy.copy(value)
        elif isinstance(value, _SCALARS):
            constants[name] = value
        elif is_frame(value):
            members.append(name)
        if "." in name:
            members.append(name)
    return constants, tuple(members)


def _with_used_levels(variable: Variable) -> Variable:
    """Fix a factor's levels on the rows that are used."""
    factor = drop_unused(cast(pd.Categorical, variable.values))
    if variable.kind == "text":
        reject_misread_numbers(factor, variable.name)
    return variable.holding(factor)


def _total(offsets: list[Variable]) -> Floats | None:
    return np.sum([offset.numbers() for offset in offsets], axis=0) if offsets else None
