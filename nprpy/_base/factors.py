"""Factors: making them, with their levels in R's order, and changing those levels."""

import itertools
import math
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from nprpy._base.values import factor_codes, flat, flat_floats, spelt
from nprpy._core import checks
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import index_items, to_column
from nprpy._core.limits import require_memory
from nprpy._core.messages import suggestion
from nprpy._core.printing import label, signif
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats, Ints, OrNone

# Without a hint, pandas makes its hash table as long as the data.
_USUAL_LEVELS = 64
_PUNCTUATION = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_PRIMARY = str.maketrans(_PUNCTUATION, "".join(map(chr, range(len(_PUNCTUATION)))))
_MOST_LABEL_DIGITS = 12


def collation_key(text: str) -> tuple[str, str, str]:
    """Sort key for English collation: letters first, then accents, then lower before upper case."""
    folded = text.casefold()
    bare = folded
    if not text.isascii():
        folded = unicodedata.normalize("NFD", folded)
        bare = "".join(char for char in folded if not unicodedata.combining(char))
    return bare.translate(_PRIMARY), folded, text.swapcase()


def to_factor(value: Any, name: str) -> pd.Categorical:
    """A factor as it is, and anything else with its sorted distinct values as levels."""
    column = to_column(value, name)
    return column if isinstance(column, pd.Categorical) else from_codes(*coded(column, name))


def coded(column: Array, name: str) -> tuple[Array, Array]:
    """The codes and the levels of the factor that a vector would give."""
    if column.ndim > 1 and column.size != len(column):
        raise ValueError(f"{name!r} must be a vector, but has shape {column.shape}")
    if column.dtype.kind == "f":
        column = column.astype(np.float64, copy=False)
    codes, distinct = pd.factorize(column.ravel(), size_hint=_USUAL_LEVELS)
    levels, ranks = _sort_levels(distinct)
    return _recoded(codes, ranks), levels


def from_codes(codes: Array, levels: Any, *, ordered: bool = False) -> pd.Categorical:
    """The factor with these 0-based codes, of which -1 is missing."""
    kind = pd.CategoricalDtype(
        levels if isinstance(levels, pd.Index) else pd.Index(levels), ordered
    )
    return pd.Categorical.from_codes(codes, dtype=kind, validate=False)


def level_counts(factor: pd.Categorical) -> Ints:
    """How often each level occurs."""
    return np.bincount(factor.codes + 1, minlength=len(factor.categories) + 1)[1:]


def _recoded(codes: Array, targets: Array) -> Array:
    """``targets[codes]``, with -1 staying as it is."""
    return np.concatenate((targets, [-1])).take(codes)


def drop_unused(factor: pd.Categorical) -> pd.Categorical:
    """The factor without the levels that do not occur."""
    if (used := level_counts(factor) > 0).all():
        return factor
    codes = _recoded(factor.codes, np.cumsum(used) - 1)
    return from_codes(codes, factor.categories[used], ordered=bool(factor.ordered))


def _sort_levels(distinct: Array) -> tuple[Array, Array]:
    """The levels, and the position among them of each distinct value."""
    if distinct.dtype == object:
        keys = [collation_key(text) for text in distinct]
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.intp)
    else:
        order = distinct.argsort()
    levels = distinct[order]
    if levels.dtype.kind != "f":
        return levels, order.argsort()
    is_new = np.ones(len(levels), dtype=bool)
    # Numbers that R spells alike, to 15 digits, are one level.
    close = levels[1:] * 0.5 - levels[:-1] * 0.5 <= 1e-14 * np.abs(levels[1:])
    for i in np.flatnonzero(close):
        is_new[i + 1] = signif(levels[i], 15) != signif(levels[i + 1], 15)
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = np.cumsum(is_new) - 1
    return levels[is_new], ranks


def level_labels(factor: pd.Categorical) -> list[str]:
    """The levels as R spells them."""
    return list(map(label, index_items(factor.categories)))


def _factor_of(x: Any) -> tuple[pd.Categorical, bool]:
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
    codes = _recoded(factor.codes, _places(level_labels(factor), texts))
    return from_codes(codes, levels, ordered=bool(factor.ordered))


def _without_levels(factor: pd.Categorical, exclude: Any) -> pd.Categorical:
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
    return from_codes(_recoded(factor.codes, recode), merged)


@r_call("base::factor", lacks={"nmax": np.nan})
def factor(
    x: Data = (),
    levels: Data | None = None,
    labels: Data | None = None,
    exclude: Data | None = np.nan,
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


def _factor_in(x: Any) -> pd.Categorical | None:
    is_factor = str(getattr(x, "dtype", "")).startswith(("category", "Enum"))
    column = to_column(x, "x") if is_factor else None
    return column if isinstance(column, pd.Categorical) else None


def _require_factor(x: Any) -> pd.Categorical:
    if (found := _factor_in(x)) is None:
        raise TypeError("'x' must be a factor; write factor(x)")
    return found


@r_call("base::levels")
def levels(x: Data) -> Array | OrNone:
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


@overload
def droplevels(x: pd.DataFrame) -> pd.DataFrame: ...
@overload
def droplevels(x: Data) -> Any: ...
@r_call("base::droplevels", lacks={"exclude": np.nan, "except_": None})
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
def relevel(x: Data, ref: str | float) -> pd.Categorical:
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


@overload
def cut(
    x: Data,
    breaks: Data,
    labels: Literal[False],
    include_lowest: bool = ...,
    right: bool = ...,
    dig_lab: int = ...,
    ordered_result: bool = ...,
) -> Array: ...
@overload
def cut(
    x: Data,
    breaks: Data,
    labels: Sequence[Any] | Array | None = ...,
    include_lowest: bool = ...,
    right: bool = ...,
    dig_lab: int = ...,
    ordered_result: bool = ...,
) -> pd.Categorical: ...
@r_call("base::cut")
def cut(
    x: Data,
    breaks: Data,
    labels: Data | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Any:
    """Numbers as the intervals that they fall in, as R's ``cut``.

    Parameters
    ----------
    x : array_like
        A value outside the breaks becomes missing.
    breaks : int or array_like
        The ends of the intervals, or how many equal ones are to cover the range.
    labels : sequence or False, optional
        The levels. False gives the 1-based numbers of the intervals.
    include_lowest : bool
        Close the outermost open end.
    right : bool
        Intervals are (a, b], and otherwise [a, b).
    dig_lab : int
        The fewest significant digits in the labels.
    ordered_result : bool
        Give an ordered factor.

    Notes
    -----
    In a formula, new data are cut at the breaks of the training data. R would compute new ones.

    Examples
    --------
    >>> from nprpy import cut, table
    >>> print(table(size=cut([1, 5, 6], [0, 5, 10])))
    size
     (0,5] (5,10]
         2      1
    """
    values = flat_floats(x, "x")
    closed, right = checks.flag(include_lowest, "include_lowest"), checks.flag(right, "right")
    digits = checks.integer(dig_lab, "dig_lab", at_least=1, at_most=22)
    ordered = checks.flag(ordered_result, "ordered_result")
    edges = _edges(values, breaks)
    codes = edges.searchsorted(values, "left" if right else "right") - 1
    codes[codes == len(edges) - 1] = -1
    if closed:
        codes[values == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    result: Any = from_codes(codes, _interval_labels(edges, digits, right, closed))
    if labels is False:
        result = factor_codes(result) if (codes < 0).any() else codes + 1
    else:
        if labels is not None:
            labels = np.array(flat(labels, "labels"))
            if len(labels) != len(edges) - 1:
                raise ValueError(f"'labels' has {len(labels)} for {len(edges) - 1} intervals")
            result = relabelled(result, labels)
        result = result.as_ordered() if ordered else result
    replay = {
        "breaks": edges,
        "labels": labels,
        "include_lowest": closed,
        "right": right,
        "dig_lab": digits,
        "ordered_result": ordered,
    }
    term = Term(kind="cut", settings={}, replay=replay, data_arguments=1)
    return with_attributes(result, {}, term)


def _edges(values: Floats, breaks: Any) -> Floats:
    given = flat_floats(breaks, "breaks")
    if len(given) != 1:
        edges = np.sort(given[~np.isnan(given)])
        if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
            raise ValueError("'breaks' must be two or more distinct numbers")
        return edges
    count = checks.integer(given, "breaks", at_least=2, truncate=True)
    require_memory(30 * count, f"{count:,} intervals", "lower 'breaks'")
    low, high = (float(end.reduce(values, initial=math.nan)) for end in (np.fmin, np.fmax))
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError("'x' must have a finite range to be cut into equal intervals")
    margin = (high - low or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, count + 1)
    edges = np.arange(count + 1) * ((high - low) / count) + low
    edges[0], edges[-1] = low - margin, high + margin
    return edges


def _interval_labels(edges: Floats, digits: int, right: bool, closed: bool) -> list[str]:
    for precision in range(digits, max(digits, _MOST_LABEL_DIGITS) + 1):
        ends = [f"{edge + 0.0:.{precision}g}".replace("inf", "Inf") for edge in edges.tolist()]
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{i}" for i in range(1, len(edges))]
    ends = [" Inf" if end == "Inf" else end for end in ends]
    labels = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in itertools.pairwise(ends)]
    if closed and right:
        labels[0] = "[" + labels[0][1:]
    elif closed:
        labels[-1] = labels[-1][:-1] + "]"
    return labels
