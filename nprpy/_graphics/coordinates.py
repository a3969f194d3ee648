"""Coordinates from whatever a plotting call is given, as R's ``xy.coords``."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nprpy._base.missing import na_pass
from nprpy._core import checks
from nprpy._core.attributes import places_of
from nprpy._core.coerce import column_names, frame_columns, is_frame, to_column, to_times
from nprpy._core.types import Data, Floats
from nprpy._formula.frame import model_frame
from nprpy._formula.variable import Variable
from nprpy._graphics.parameters import Par


class Coordinates(NamedTuple):
    x: Floats
    y: Floats
    xlab: str
    ylab: str


def numbers_of(value: Any, name: str) -> Floats:
    """A private copy of a vector's numbers, or of a factor's codes from 1."""
    if is_frame(value) and len(value.columns) == 1:
        value = frame_columns(value)[0][1]
    if value is None:
        raise TypeError(f"{name!r} must be numeric, not None")
    column = to_column(value, name)
    if isinstance(column, pd.Categorical):
        return np.where(column.codes < 0, np.nan, column.codes + 1.0)
    return checks.numeric_vector(column.ravel(order="F"), name, allow="any", copy=True)


def recycled(**vectors: object) -> list[Floats]:
    """The vectors repeated to the length of the longest; all empty if one is."""
    columns = [numbers_of(value, name) for name, value in vectors.items()]
    count = max(map(len, columns)) if all(map(len, columns)) else 0
    return [np.resize(column, count) for column in columns]


def name_of(value: object, default: str) -> str:
    """The name of a Series, which stands in for the source text that R would show."""
    name = getattr(value, "name", None)
    return name if isinstance(name, str) and name else default


def component(value: Any, name: str) -> Any:
    """A field of a result or an entry of a dict; None if there is none."""
    if isinstance(value, Mapping):
        return value.get(name)
    return None if isinstance(value, pd.Series) or is_frame(value) else getattr(value, name, None)


def xy_coordinates(x: Any, y: Any = None, *, recycle: bool = False) -> Coordinates:
    """Two vectors; one against its index; two columns; or anything with an `x` and a `y`."""
    labels = name_of(x, "x"), name_of(y, "y")
    if y is None:
        if component(x, "x") is not None and component(x, "y") is not None:
            x, y = component(x, "x"), component(x, "y")
        elif (is_frame(x) or isinstance(x, Mapping)) and len(columns := frame_columns(x)) > 1:
            (first, x), (second, y) = columns[:2]
            labels = str(first), str(second)
        elif np.ndim(x) == 2 and np.shape(x)[1] > 1:
            names = column_names(x) or ("x[, 1]", "x[, 2]")
            (x, y), labels = np.asarray(x).T[:2], (names[0], names[1])
        else:
            values = numbers_of(x, "x")
            return Coordinates(places_of(x, len(values)), values, "Index", labels[0])
    xs, ys = recycled(x=x, y=y) if recycle else (numbers_of(x, "x"), numbers_of(y, "y"))
    checks.same_length(x=xs, y=ys)
    return Coordinates(xs, ys, *labels)


def formula_variables(
    formula: str,
    data: Data | None,
    subset: Data | None,
    pars: dict[str, Par],
    *,
    as_times: bool = False,
) -> tuple[Variable | None, tuple[Variable, ...], dict[str, Par]]:
    """A formula's response and predictors, and `pars` with those given per row cut to `subset`.

    With `as_times`, a predictor of times stays one if the response is numeric, to label its axis.
    """
    frame = model_frame(formula, data, subset=subset, na_action=na_pass, allow_inf=True)
    if frame.rows.kept is not None:
        count = model_frame(formula, data, na_action=na_pass, allow_inf=True).n
        pars = dict(pars)
        for name in ("col", "bg", "pch", "cex", "lty", "lwd"):
            if np.shape(pars.get(name, ())) == (count,):
                pars[name] = to_column(pars[name], name)[frame.rows.kept]
    predictors, times = frame.predictors, frame.terms.times
    if as_times and frame.response is not None and frame.response.kind == "numeric":
        predictors = tuple(
            v._replace(values=to_times(v.numbers(), times[v.name])) if v.name in times else v
            for v in predictors
        )
    return frame.response, predictors, pars
