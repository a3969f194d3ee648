"""Factor levels in R's order."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.coerce import to_column
from nprpy._core.numbers import signif
from nprpy._core.types import Array, Data

#: Without a hint, pandas makes its hash table as long as the data.
USUAL_LEVELS = 64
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
    column = to_column(value, name)
    if isinstance(column, pd.Categorical):
        return column
    if column.ndim > 1 and column.size != len(column):
        raise ValueError(f"{name!r} must be a vector, but has shape {column.shape}")
    if column.dtype.kind == "f":
        column = column.astype(np.float64, copy=False)
    codes, distinct = pd.factorize(column.ravel(), size_hint=USUAL_LEVELS)
    levels, ranks = _sort_levels(distinct)
    return from_codes(recoded(codes, ranks), levels)


def recoded(codes: Array, targets: Array) -> Array:
    """``targets[codes]`` in the narrowest integers that serve, with -1 staying as it is."""
    narrowest = np.min_scalar_type(-2 - int(targets.max(initial=0)))
    return np.asarray(np.append(targets, -1).astype(narrowest)[codes])


def from_codes(codes: Array, levels: Any, *, ordered: bool = False) -> pd.Categorical:
    """The factor with these 0-based codes, of which -1 is missing."""
    return pd.Categorical.from_codes(codes, pd.Index(levels), ordered=ordered, validate=False)


def drop_unused(factor: pd.Categorical) -> pd.Categorical:
    """The factor without the levels that do not occur."""
    seen = np.zeros(len(factor.categories) + 1, bool)
    seen[factor.codes] = True
    if (used := seen[:-1]).all():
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
    is_new = np.ones(len(levels), dtype=bool)
    if levels.dtype.kind == "f":  # numbers that R spells alike, to 15 digits, are one level
        close = levels[1:] * 0.5 - levels[:-1] * 0.5 <= 1e-14 * np.abs(levels[1:])
        for i in np.flatnonzero(close):
            is_new[i + 1] = signif(levels[i], 15) != signif(levels[i + 1], 15)
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = np.cumsum(is_new) - 1
    return levels[is_new], ranks
