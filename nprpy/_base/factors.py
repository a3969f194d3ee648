"""Making factors and changing their levels."""

from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.codes import recoded
from nprpy._base.levels import coded, drop_unused, from_codes, to_factor
from nprpy._base.values import flat, spelt
from nprpy._core import checks
from nprpy._core.coerce import index_items, to_column
from nprpy._core.messages import suggestion
from nprpy._core.printing import label
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Ints


def level_labels(factor: pd.Categorical) -> list[str]:
    """The levels as R spells them."""
    return list(map(label, index_items(factor.categories)))


def _factor_of(x: Data) -> tuple[pd.Categorical, bool]:
    """`x` as a factor, and whether it was one already."""
    if type(x) is np.ndarray and x.ndim == 1:
        return to_factor(x, "x"), False
    if isinstance(column := flat(x, "x"), pd.Categorical):
        return column, True
    return from_codes(*coded(column, "x")), False


def _places(wanted: list[str], among: Array | list[str]) -> Ints:
    """The position of each label among others, or -1. R matches levels as text."""
    position = {text: i for i, text in enumerate(among)}
    return np.array([position.get(text, -1) for text in wanted], dtype=np.int64)


def with_levels(factor: pd.Categorical, levels: Array) -> pd.Categorical:
    """The same values under other levels; one that is not among them is missing."""
    texts = spelt(levels)
    if len(set(texts)) < len(texts):
        raise ValueError("'levels' has repeated values")
    codes = recoded(factor.codes, _places(level_labels(factor), texts))
    return from_codes(codes, levels, ordered=bool(factor.ordered))


def _without_levels(factor: pd.Categorical, exclude: Data) -> pd.Categorical:
    """The factor with the values in `exclude` missing."""
    kept = _places(level_labels(factor), spelt(flat(exclude, "exclude"))) < 0
    return factor if kept.all() else with_levels(factor, np.asarray(factor.categories[kept]))


def relabelled(factor: pd.Categorical, labels: Array) -> pd.Categorical:
    """The factor under new labels, which merge the levels that share one."""
    count = len(factor.categories)
    if len(labels) == 1 and count != 1:
        labels = np.array([f"{label(labels[0])}{i + 1}" for i in range(count)], dtype=object)
    if len(labels) != count:
        raise ValueError(f"'labels' has {len(labels)} values, but there are {count} levels")
    recode, merged = pd.factorize(labels)
    return from_codes(recoded(factor.codes, recode), merged)


@r_call("base::factor", lacks=("nmax",))
def factor(
    x: Data = (),
    levels: Data | None = None,
    labels: Data | None = None,
    exclude: Data = np.nan,
    ordered: bool | None = None,
) -> pd.Categorical:
    """Values as a factor, as R's ``factor``.

    Parameters
    ----------
    x : array_like
    levels : array_like, optional
        The levels, in order; other values become missing. By default, the distinct values of `x`,
        numbers by size and text in English dictionary order.
    labels : array_like, optional
        New names for the levels; equal ones merge theirs. One label is numbered.
    exclude : array_like
        Values that are not levels. A missing value is never one.
    ordered : bool, optional
        Whether the levels have an order. By default, as in `x`.

    Returns
    -------
    pandas.Categorical
        Its levels keep their Python type: compare a factor of numbers with ``1``, not ``"1"``.

    Examples
    --------
    >>> from nprpy import factor, levels
    >>> levels(factor(["b", "B", "a"]))
    array(['a', 'b', 'B'], dtype=object)
    """
    column, was_factor = _factor_of(x)
    result = drop_unused(column) if was_factor else column
    is_ordered = bool(result.ordered) if ordered is None else checks.flag(ordered, "ordered")
    if levels is not None:
        given = np.asarray(flat(levels, "levels"))
        result = with_levels(result, given[~pd.isna(given)])
    if exclude is None and (result.codes < 0).any():
        raise NotImplementedError("factor(): exclude=None cannot make the missing value a level")
    if exclude is not np.nan:
        result = _without_levels(result, exclude)
    if labels is not None:
        result = relabelled(result, np.asarray(flat(labels, "labels")))
    if (was_factor and result is column) or is_ordered != result.ordered:
        result = from_codes(result.codes.copy(), result.categories, ordered=is_ordered)
    return result


@r_call("base::as.factor")
def as_factor(x: Data) -> pd.Categorical:
    """`factor` of `x`, except that a factor keeps its unused levels, as R's ``as.factor``.

    Examples
    --------
    >>> from nprpy import as_factor, as_integer
    >>> as_integer(as_factor([30, 10]))
    array([2, 1])
    """
    column, was_factor = _factor_of(x)
    return column.copy() if was_factor else column


def _factor_in(x: Data) -> pd.Categorical | None:
    is_factor = str(getattr(x, "dtype", "")).startswith(("category", "Enum"))
    column = to_column(x, "x") if is_factor else None
    return column if isinstance(column, pd.Categorical) else None


def _require_factor(x: Data) -> pd.Categorical:
    if (found := _factor_in(x)) is None:
        raise TypeError("'x' must be a factor; write factor(x)")
    return found


@r_call("base::levels")
def levels(x: Data) -> Any:
    """The levels of a factor, as an array in their own type, or None, as R's ``levels``.

    Examples
    --------
    >>> from nprpy import factor, levels
    >>> levels(factor(["b", "a"]))
    array(['a', 'b'], dtype=object)
    """
    found = _factor_in(x)
    return None if found is None else np.array(found.categories)


@r_call("base::nlevels")
def nlevels(x: Data) -> int:
    """The number of levels of a factor, and 0 for anything else, as R's ``nlevels``.

    Examples
    --------
    >>> from nprpy import factor, nlevels
    >>> nlevels(factor([1, 5, 1]))
    2
    """
    found = _factor_in(x)
    return 0 if found is None else len(found.categories)


@r_call("base::droplevels", lacks=("exclude", "except_"))
def droplevels(x: Data) -> Any:
    """A factor, or a frame's factors, without the levels that do not occur, as R's ``droplevels``.

    Examples
    --------
    >>> from nprpy import data, droplevels, levels
    >>> levels(droplevels(data("iris").Species[:100]))
    array(['setosa', 'versicolor'], dtype=object)
    """
    if not isinstance(x, pd.DataFrame):
        return factor(_require_factor(x))
    frame = x.copy()
    for j, (_, column) in enumerate(x.items()):
        if column.dtype == "category":
            frame.isetitem(j, factor(column))
    return frame


@r_call("stats::relevel")
def relevel(x: Data, ref: object) -> pd.Categorical:
    """A factor with another level first, which makes it a model's baseline, as R's ``relevel``.

    Parameters
    ----------
    x : factor
        An unordered one.
    ref : str or int
        The level's label, or its 1-based code.

    Examples
    --------
    >>> from nprpy import factor, levels, relevel
    >>> levels(relevel(factor(["a", "b", "c"]), "c"))
    array(['c', 'a', 'b'], dtype=object)
    """
    given = _require_factor(x)
    if given.ordered:
        raise TypeError("'x' is an ordered factor, whose first level cannot be changed")
    labels = level_labels(given)
    if not isinstance(ref, str | bool):
        first = checks.integer(ref, "ref", at_least=1, at_most=len(labels)) - 1
    elif label(ref) in labels:
        first = labels.index(label(ref))
    else:
        raise ValueError(f"'ref' is {ref!r}, which is not a level.{suggestion(str(ref), labels)}")
    order = [first, *(i for i in range(len(labels)) if i != first)]
    return with_levels(given, np.asarray(given.categories[order]))
