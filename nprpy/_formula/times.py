"""Times where they meet text. Anywhere else in a formula they are counts of days or seconds."""

import re
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.coerce import to_column, to_floats, to_times, units_per_day
from nprpy._core.types import Array


def as_date(x: Any) -> Array:
    """R's ``as.Date``, of text or of days since 1970."""
    if _is_text(x):
        return _read(x).to_numpy().astype("datetime64[D]")
    return to_times(np.floor(np.atleast_1d(to_floats(x, "x"))), 1)


def spelt(times: Any) -> Array:
    """Times as R's ``as.character`` gives them: by their own clock, and midnight left out."""
    if _zone(times) is not None:
        times = pd.DatetimeIndex(times).tz_localize(None)
    codes, counts = pd.factorize(to_floats(times, "x").ravel())
    stamps = to_times(counts, units_per_day(times)).tolist()
    words = [str(stamp).removesuffix(" 00:00:00") for stamp in stamps]
    return np.asarray(np.array([*words, None], dtype=object)[codes])


def beside(value: Any, other: Any) -> Any:
    """`value`, read as times if it is text and `other` holds times."""
    if not _is_text(value) or _is_text(other):
        return value
    if not (unit := units_per_day(other)):
        if re.match(r"\d{4}-\d\d-\d\d", str(next(iter(_cells(value)), ""))):
            raise TypeError(
                "a date is compared with plain numbers, which is also what arithmetic and "
                "functions make of times; compare the times themselves"
            )
        return value
    times = _read(value)
    if unit == 1:
        return times.to_numpy().astype("datetime64[D]")
    return times.tz_localize(_zone(other)) if times.tz is None else times


def _zone(times: Any) -> Any:
    return getattr(getattr(times, "dtype", None), "tz", None)


def _is_text(value: Any) -> bool:
    return to_column(value, "x").dtype.kind == "O"


def _cells(text: Any) -> Array:
    return np.asarray(to_column(text, "x"), dtype=object).ravel()


def _read(text: Any) -> pd.DatetimeIndex:
    cells = _cells(text)
    times = pd.to_datetime(cells, format="ISO8601", errors="coerce")
    for cell in cells[times.isna() & pd.notna(cells) & (cells != "")]:
        raise ValueError(f"{cell!r} is no date such as '2020-01-31' or '2020-01-31 18:30'")
    return times
