"""`s` and `lo`, which mark the smooth terms of a formula."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import to_column
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.variable import Variable, to_classes, with_levels

_MOST_LO_VARIABLES = 4


@r_call("gam::s")
def s(
    x: Data,
    df: float | None = None,
    spar: float | None = None,
    *,
    levels: Sequence[Any] | None = None,
) -> Floats:
    """A smoothing-spline term of `gam`, as R's ``s``.

    Parameters
    ----------
    x : array_like
        Numbers with at least four distinct values, or an ordered factor, which counts as its codes.
    df : float, default 4
        The degrees of freedom, the constant apart: 1 is a straight line.
    spar : float, optional
        The smoothing parameter in place of `df`. It is irrelevant beside a `df` other than 0.
    levels : sequence, optional
        The levels by which to code a factor. A fit passes its own when it predicts.

    Returns
    -------
    ndarray
        `x` itself, which is the term's linear part, with the settings attached.

    Examples
    --------
    >>> from nprpy import data, gam
    >>> gam("accel ~ s(times, df=10)", data=data("mcycle")).nl_df.round(2)
    s(times, df = 10)
                    9
    """
    column = to_column(x, "x")
    if levels is not None:
        given = Variable("x", column, "factor")
        column = with_levels(
            given, checks.entries(levels, "levels"), True, unknown_is_missing=False
        ).values
    replay = {}
    if isinstance(column, pd.Categorical) and column.ordered:
        replay = {"levels": column.categories.tolist()}
        column = np.where(column.codes < 0, np.nan, column.codes + 1.0)
    elif column.dtype.kind not in "fiub":
        to_classes(column, "x")  # shows the cell, if the text should have been numbers
        raise TypeError("s() smooths numbers or an ordered factor, not an unordered factor or text")
    target = checks.number(4 * (spar is None) if df is None else df, "df", at_least=0)
    settings = {"df": max(target, 1.0), "spar": None}
    if target == 0:
        settings = {"df": None, "spar": checks.number(1 if spar is None else spar, "spar")}
    term = Term(kind="s", settings=settings, replay=replay, data_arguments=1)
    return with_attributes(checks.numeric_vector(column, "x", allow="any"), {}, term)


@r_call("gam::lo")
def lo(*variables: Data, span: float = 0.5, degree: int = 1) -> Floats:
    """A local-regression term of `gam`, as R's ``lo``.

    Parameters
    ----------
    *variables : array_like
        One to four numeric variables, as vectors or matrices. They are not scaled.
    span : float
        The fraction of the observations in each neighbourhood. With one variable and degree 1 it is
        a fraction of the distinct values.
    degree : {1, 2}

    Returns
    -------
    ndarray
        The polynomial of that degree in the variables, which is the term's parametric part, with
        the settings attached.

    Examples
    --------
    >>> from nprpy import lo
    >>> lo([1, 2, 3], degree=2)
    array([[1., 1.],
           [2., 4.],
           [3., 9.]])
    """
    settings: dict[str, Any] = {
        "span": checks.number(span, "span", above=0),
        "degree": checks.integer(degree, "degree", at_least=1, at_most=2),
    }
    blocks = {
        f"variable {j + 1} of lo()": checks.numeric_matrix(
            v, f"variable {j + 1} of lo()", allow="any"
        )
        for j, v in enumerate(variables)
    }
    columns = [column for block in blocks.values() for column in block.T]
    if not 1 <= (d := len(columns)) <= _MOST_LO_VARIABLES:
        raise ValueError(f"lo() takes 1 to 4 variables, but was given {d}")
    if len({len(block) for block in blocks.values()}) > 1:
        raise ValueError(
            "the variables of lo() have unequal lengths; write span= and degree= in full"
        )
    if settings["degree"] == 2:
        columns += [columns[a] * columns[b] for a, b in _products(d)]
    replay = {"degree": settings["degree"]}
    term = Term(kind="lo", settings=settings | {"d": d}, replay=replay, data_arguments=len(blocks))
    return with_attributes(np.column_stack(columns), {}, term)


def quadratic_suffixes(d: int) -> list[str]:
    """The names of the columns of a `lo` term of degree 2: the power of each variable."""
    factors = [*((j,) for j in range(d)), *_products(d)]
    return ["".join(str(column.count(j)) for j in range(d)) for column in factors]


def _products(d: int) -> list[tuple[int, int]]:
    """The squares and then the cross products, in R's order."""
    crossed = sorted(combinations(range(d), 2), key=lambda pair: -pair[0])
    return [*((j, j) for j in range(d)), *crossed]
