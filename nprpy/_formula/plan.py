"""All that follows from a formula's text and the names of the columns, worked out once."""

import functools
from typing import NamedTuple

from nprpy._core.messages import warn
from nprpy._formula.algebra import expand
from nprpy._formula.scope import Table
from nprpy._formula.syntax import Source, Syntax, parse_formula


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
    terms = [term for term in written if len(term) > 1 or mentioned[term[0]] != syntax.response]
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
