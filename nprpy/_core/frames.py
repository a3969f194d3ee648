"""Data frames and their labels, built without pandas' inference, which outlasts a small fit."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.types import Data

# Beyond this many columns in separate arrays, pandas warns of a fragmented frame.
_MOST_SEPARATE = 50
# With fewer rows, copying a column beside its like costs less than an array of its own.
_QUICK_TO_COPY = 2000
_TEXT: Any = pd.Index([""]).dtype

try:
    from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]
except ImportError:  # before pandas 3

    def create_dataframe_from_blocks(blocks: Any, index: Any, columns: Any) -> Any:
        held = {}
        for block, places in blocks:
            for place, x in zip(places, block if block.ndim == 2 else [block], strict=True):
                held[place] = pd.Series(x, index, x.dtype, copy=False)
        frame = pd.DataFrame(dict(sorted(held.items())), index, copy=len(held) > _MOST_SEPARATE)
        frame.columns = columns.copy(deep=True)  # here even Arrow's labels can be overwritten
        return frame


def text_index(labels: Sequence[str]) -> pd.Index:
    """``pd.Index(labels)``, for labels that are known to be text."""
    index: pd.Index = pd.Index(labels, dtype=_TEXT)
    return index


# Arrow takes as long to index a few labels as pandas takes to build the rest of a frame. Only its
# labels are safe to share, because NumPy's can be overwritten.
@functools.lru_cache(maxsize=32 if getattr(_TEXT, "storage", None) == "pyarrow" else 0)
def _headings(*names: str) -> pd.Index:
    return text_index(names)


def build_frame(
    names: Sequence[str], columns: Sequence[Any], index: Data | None = None
) -> pd.DataFrame:
    """A frame that takes over the columns: equally long, writable vectors, factors or times.

    Text keeps object dtype. Without an `index`, the rows are numbered from 0.
    """
    if index is None:
        index = pd.RangeIndex.from_range(range(len(columns[0]) if columns else 0))
    elif not isinstance(index, pd.Index):
        index = pd.Index(index)
    blocks: list[tuple[Any, Any]] = []
    alike: dict[Any, list[int]] = {}
    joins = len(columns) > _MOST_SEPARATE or len(index) < _QUICK_TO_COPY
    for j, x in enumerate(columns):
        if joins and isinstance(x, np.ndarray):
            alike.setdefault(x.dtype, []).append(j)
        else:
            blocks.append((x[None] if isinstance(x, np.ndarray) else x, np.array([j])))
    blocks += [(np.array([columns[j] for j in own]), np.array(own)) for own in alike.values()]
    frame: pd.DataFrame = create_dataframe_from_blocks(blocks, index, _headings(*names).view())
    return frame
