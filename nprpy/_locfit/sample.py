"""The data of a local fit, from a formula or from arrays."""

from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.attributes import term_of
from nprpy._core.coerce import column_names, units_per_day
from nprpy._core.result import Record
from nprpy._core.types import Data, Floats
from nprpy._formula import Terms, model_frame, numeric_predictors, to_variable

MOST_PREDICTORS = 15


class LocfitSample(Record):
    """The observations, in the order they came. What was not given is None."""

    #: The predictors, d × n.
    x: Floats
    y: Floats | None
    weights: Floats | None
    base: Floats | None
    cens: Floats | None
    vnames: tuple[str, ...]
    yname: str
    logical: bool
    terms: Terms | None
    time_unit: int
    #: The settings of the ``lp()`` term, if there is one.
    settings: dict[str, Any] | None


def formula_sample(
    formula: str,
    data: Data | None = None,
    weights: Data | None = None,
    cens: Data | None = None,
    base: Data | None = None,
    subset: Data | None = None,
) -> LocfitSample:
    """The complete rows of a formula's variables."""
    per_row = ("weights", weights), ("cens", cens), ("base", base)
    extras = {k: v for k, v in per_row if v is not None and not isinstance(v, int | float)}
    prior = extras.pop("weights", None)
    frame = model_frame(formula, data, subset=subset, weights=prior, extras=extras, private=False)
    if not frame.predictors:
        raise ValueError(f"the formula {frame.terms.formula!r} has no predictor")
    settings = [v.term.settings for v in frame.predictors if v.term and v.term.kind == "lp"]
    if settings and len(frame.predictors) > 1:
        raise TypeError(
            "R would ignore the settings of lp() beside another term; write all the predictors "
            "inside one lp(), or all outside with alpha= and deg="
        )
    first, response = frame.predictors[0], frame.response
    names: tuple[str, ...]
    if len(frame.predictors) == 1 and first.term is None and first.values.ndim == 1:
        x, names = first.numbers()[None].copy(), (first.name,)
    else:
        design = numeric_predictors(frame)
        x, names = design.x.T, design.names
    y = None if response is None else response.numbers()
    if y is not None and y.ndim > 1:
        raise ValueError(f"the response must be a vector, but has {y.shape[1]} columns")
    return _sample(
        x,
        y,
        weights if prior is None else frame.weights,
        frame.extras.get("cens", cens),
        frame.extras.get("base", base),
        vnames=names,
        yname="" if response is None else response.name,
        logical=response is not None and response.kind == "logical",
        terms=frame.terms,
        time_unit=frame.terms.time_unit,
        settings=settings[0] if settings else None,
    )


def array_sample(
    x: Data,
    y: Data | None = None,
    weights: Data | None = None,
    cens: Data | None = None,
    base: Data | None = None,
) -> LocfitSample:
    """Arrays as a sample. Missing values are an error."""
    columns = np.array(checks.numeric_matrix(x, "x").T, order="C")
    d, n = columns.shape
    if not columns.size:
        raise ValueError(f"'x' has no {'columns' if n else 'rows'}: there is nothing to fit")
    response = None if y is None else checks.numeric_vector(y, "y")
    if response is not None:
        checks.same_length(x=columns[0], y=response)
    term = term_of(x)
    numbered = tuple(f"x{j + 1}" for j in range(d)) if d > 1 else (_name(x, "x"),)
    return _sample(
        columns,
        response,
        weights,
        cens,
        base,
        vnames=column_names(x) or numbered,
        yname="" if y is None else _name(y, "y"),
        logical=y is not None and y is not response and to_variable(y, "y").kind == "logical",
        terms=None,
        time_unit=units_per_day(x),
        settings=term.settings if term is not None and term.kind == "lp" else None,
    )


def _name(value: Data, default: str) -> str:
    name = getattr(value, "name", None)
    return name if isinstance(name, str) and name else default


def _sample(
    x: Floats,
    y: Floats | None,
    weights: Data | None = None,
    cens: Data | None = None,
    base: Data | None = None,
    **description: Any,
) -> LocfitSample:
    d, n = x.shape
    if d > MOST_PREDICTORS:
        raise ValueError(f"locfit takes at most {MOST_PREDICTORS} predictors, but there are {d}")
    if weights is not None and (weights := _per_row(weights, n, "weights", 1)) is not None:
        weights = checks.prior_weights(weights, n)
    cens = None if cens is None else _per_row(cens, n, "cens", 0)
    if cens is not None and (cens * (cens - 1)).any():
        raise ValueError("'cens' must hold only 0 and 1, or False and True")
    base = None if base is None else _per_row(base, n, "base", 0)
    y = None if y is None else y.copy()
    return LocfitSample(x=x, y=y, weights=weights, base=base, cens=cens, **description)


def _per_row(value: Data, n: int, name: str, neutral: float) -> Floats | None:
    """A private vector of `n` values; None if they are all `neutral`."""
    values = checks.numeric_vector(value, name)
    if len(values) not in (1, n):
        raise ValueError(f"{name!r} has length {len(values)}, but there are {n} observations")
    return np.full(n, values) if np.count_nonzero(values != neutral) else None
