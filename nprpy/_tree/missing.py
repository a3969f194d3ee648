"""`na_tree_replace`: a missing value of a factor as a level of its own."""

from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes, level_labels, to_factor
from nprpy._base.frames import as_data_frame
from nprpy._core.messages import warn
from nprpy._core.printing import label
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Data
from nprpy._tree.sample import GAP_LEVEL, TreeSample


@r_call("tree::na.tree.replace")
def na_tree_replace(frame: Data) -> pd.DataFrame:
    """Give the missing values of factors the level "NA", as R's ``na.tree.replace``.

    As the `na_action` of `tree`, it also drops the rows whose response is missing. In new data, a
    missing or unknown value of such a factor then counts as "NA" too.

    Parameters
    ----------
    frame : DataFrame
        Only its factors and text columns may have missing values.

    Returns
    -------
    DataFrame
        A copy, in which each of those that had a gap is a factor with a last level "NA".

    Examples
    --------
    >>> from nprpy import na_tree_replace
    >>> na_tree_replace({"answer": ["yes", None, "no"]}).answer.cat.categories.tolist()
    ['no', 'yes', 'NA']
    """
    table = as_data_frame(frame)
    for position, (name, column) in enumerate(list(table.items())):
        if column.hasnans:
            if column.dtype.kind != "O":
                raise _not_a_factor(name)
            filled: Any = with_gap_level(to_factor(column, str(name)))
            table.isetitem(position, filled)
    return table


def with_gap_level(factor: pd.Categorical) -> pd.Categorical:
    """The factor with any missing values as the level "NA"."""
    if not (gaps := factor.codes < 0).any():
        return factor
    gap = [*level_labels(factor), GAP_LEVEL].index(GAP_LEVEL)
    codes = factor.codes + gaps * factor.codes.dtype.type(gap + 1)  # pandas' type has room for that
    return from_codes(codes, _extended(factor.categories.tolist()), ordered=bool(factor.ordered))


def asks_for_replacing(na_action: object) -> bool:
    """Whether a tree's `na_action` is `na_tree_replace`, or its name."""
    if isinstance(na_action, str):
        return python_name(na_action) == "na_tree_replace"
    return na_action is na_tree_replace


def with_gaps_as_levels(sample: TreeSample) -> TreeSample:
    """The rows that have a response, with the level "NA" in each factor that has gaps."""
    if lost := len(sample.unanswered):
        warn(f"{lost} rows are left out, because their response is missing")
    columns, y, w = (
        np.ascontiguousarray(np.delete(values, sample.unanswered, axis=-1))
        for values in (sample.columns, sample.y, sample.w)
    )
    coding = sample.coding
    filled = np.flatnonzero(np.isnan(columns).any(axis=1)).tolist()
    levels = list(coding.levels)
    for j in filled:
        if not levels[j]:
            raise _not_a_factor(coding.names[j])
        levels[j] = tuple(_extended(list(levels[j])))
    names = {coding.names[j] for j in filled}
    recipes = tuple(
        recipe._replace(levels=_extended(recipe.levels))
        if recipe.levels and recipe.name in names
        else recipe
        for recipe in coding.terms.predictors
    )
    terms = coding.terms._replace(predictors=recipes)
    coding = coding._replace(terms=terms, levels=tuple(levels), filled=tuple(filled))
    return TreeSample(
        coding=coding, columns=coding.fill(columns), y=y, w=w, unanswered=sample.unanswered[:0]
    )


def _extended(levels: list[Any]) -> list[Any]:
    return levels if GAP_LEVEL in map(label, levels) else [*levels, GAP_LEVEL]


def _not_a_factor(name: object) -> ValueError:
    return ValueError(
        f"{name!r} has missing values, which only a factor can take as a level; use cut() on it, "
        "or na_action=na_pass"
    )
