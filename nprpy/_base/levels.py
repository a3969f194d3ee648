"""Factor levels in R's order."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.codes import factorized, numbered_repeats, recoded, tally
from nprpy._core.coerce import to_column
from nprpy._core.frames import text_index
from nprpy._core.printing import signif
from nprpy._core.types import Array, Data

_SORTED_BELOW = 2000
_PUNCTUATION = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_PRIMARY = str.maketrans(_PUNCTUATION, "".join(map(chr, range(len(_PUNCTUATION)))))


def collation_key(text: str) -> tuple[str, str, str]:
    """Sort key for English collation: letters first, then accents, then lower before upper case."""
    folded = text.casefold()
    bare = folded
    if not text.isascii():
        folded = unicodedata.normalize("NFD", folded)
        bare = "".join(char for char in folded if not unicodedata.combining(char))
    return bare.translate(_PRIMARY), folded, text.swapcase()


def to_factor(value: Data, name: str) -> pd.Categorical:
    """A factor as it is, and anything else with its sorted distinct values as levels."""
    is_objects = type(value) is np.ndarray and value.dtype == object and value.ndim == 1
    if is_objects and (repeats := numbered_repeats(value)):  # look at each object only once
        few = to_factor(value[repeats[1]], name)
        return from_codes(recoded(repeats[0], few.codes), few.categories)
    column = to_column(value, name)
    return column if isinstance(column, pd.Categorical) else from_codes(*coded(column, name))


def coded(column: Array, name: str) -> tuple[Array, Array]:
    """The codes and the levels of the factor that a vector would give."""
    if column.ndim > 1 and column.size != len(column):
        raise ValueError(f"{name!r} must be a vector, but has shape {column.shape}")
    if column.dtype.kind in "iub" and 0 < column.size < _SORTED_BELOW:  # sooner than pandas starts
        ordered = np.sort(column, axis=None)
        levels = ordered[np.concatenate(([True], ordered[1:] != ordered[:-1]))]
        return levels.searchsorted(column.ravel()).astype(
            np.min_scalar_type(-1 - len(levels))
        ), levels
    if column.dtype.kind == "f":
        column = column.astype(np.float64, copy=False)
    codes, distinct = factorized(column.ravel())
    levels, ranks = _sort_levels(distinct)
    return recoded(codes, ranks), levels


def from_codes(codes: Array, levels: Any, *, ordered: bool = False) -> pd.Categorical:
    """The factor with these 0-based codes, of which -1 is missing."""
    if not isinstance(levels, pd.Index):
        is_text = len(levels) and all(type(level) is str for level in levels)
        levels = text_index(levels) if is_text else pd.Index(levels)
    kind = pd.CategoricalDtype(levels, ordered)
    return pd.Categorical.from_codes(codes, dtype=kind, validate=False)


def drop_unused(factor: pd.Categorical) -> pd.Categorical:
    """The factor without the levels that do not occur."""
    if (used := tally(factor.codes, len(factor.categories))[:-1] > 0).all():
        return factor
    codes = recoded(factor.codes, np.cumsum(used) - 1)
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
