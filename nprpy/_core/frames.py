"""Data frames and their labels, built without pandas' inference, which outlasts a small fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.types import Data

# Beyond this many columns in separate arrays, pandas warns of a fragmented frame.
_MOST_SEPARATE = 50
_TEXT = pd.Index([""]).dtype

try:
    from pandas.api.internals import create_dataframe_from_blocks
except ImportError:  # before pandas 3

    def create_dataframe_from_blocks(blocks: Any, index: Any, columns: Any) -> Any:  # type: ignore[misc]
        parts = [x[0] if isinstance(x, np.ndarray) else x for x, _ in blocks]
        held = [pd.Series(x, index, x.dtype, copy=False) for x in parts]
        frame = pd.DataFrame(dict(enumerate(held)), index, copy=False)
        frame.columns = columns
        return frame


def text_index(labels: Sequence[str]) -> pd.Index:
    """``pd.Index(labels)``, for labels that are known to be text."""
    return pd.Index(labels, dtype=_TEXT)


def build_frame(names: Sequence[str], columns: Sequence[Any], index: Data = None) -> pd.DataFrame:
    """A frame that takes over the columns: equally long, writable vectors, factors or times.

    Text keeps object dtype. Without an `index`, the rows are numbered from 0.
    """
    if index is None:
        index = pd.RangeIndex.from_range(range(len(columns[0]) if columns else 0))
    elif not isinstance(index, pd.Index):
        index = pd.Index(index)
    blocks = [
        (x[None] if isinstance(x, np.ndarray) else x, np.array([j])) for j, x in enumerate(columns)
    ]
    frame = create_dataframe_from_blocks(blocks, index, text_index(names))
    return frame.copy() if len(columns) > _MOST_SEPARATE else frame  # a copy joins like columns
