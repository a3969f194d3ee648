import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nprpy._core import checks
from nprpy._core.coerce import column_names, to_column, to_floats
from nprpy.testing import assert_matches

DAYS = [datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 4)]
SECONDS = pd.to_datetime([1, None, 3], unit="s")

WITH_A_GAP = {
    "list": [1, None, 3],
    "decimal": [Decimal(1), pd.NA, Decimal(3)],
    "float32": np.float32([1, np.nan, 3]),
    "masked": np.ma.array([1, 2, 3], mask=[0, 1, 0]),
    "nullable": pd.Series([1, None, 3], dtype="Int64", index=[5, 5, 0]),
    "arrow": pd.Series([1, None, 3], dtype="double[pyarrow]"),
    "polars": pl.Series([1, None, 3]),
    "one column": pd.DataFrame({"a": [1, None, 3]}),
    "polars frame": pl.DataFrame({"a": [1, None, 3]}),
    "date": DAYS,
    "datetime64[D]": np.array(DAYS, dtype="datetime64[D]"),
    "arrow date": pd.Series(DAYS, dtype="date32[pyarrow]"),
    "polars date": pl.Series(DAYS),
    "timestamp": pd.Series(SECONDS),
    "zoned": pd.Series(SECONDS.tz_localize("UTC").tz_convert("Asia/Tokyo")),
    "datetime": list(SECONDS.to_pydatetime()),
    "timedelta": pd.to_timedelta([1, None, 3], unit="s"),
}


@pytest.mark.parametrize("kind", WITH_A_GAP)
def test_whatever_users_hold_becomes_the_same_numbers(kind):
    vector = checks.numeric_vector(WITH_A_GAP[kind], "x", allow="nan")
    assert_matches(vector, [1, np.nan, 3], tol=0)
    assert vector.flags.carray
    with pytest.raises(ValueError, match=r"'x' has missing values \(1\), the first at \[1\]"):
        checks.numeric_vector(WITH_A_GAP[kind], "x")


@pytest.mark.parametrize(
    "text",
    [
        ["a", np.nan],
        pd.Series(["a", None], dtype="string[pyarrow]"),
        pl.Series(["a", None]),
        pl.Series(["a", None], dtype=pl.Categorical),
    ],
)
def test_a_gap_in_text_is_none(text):
    assert to_column(text, "x").tolist() == ["a", None]


def test_one_string_is_a_column_of_text():
    assert to_column("solid", "lty").item() == "solid"


def test_a_polars_enum_keeps_its_levels():
    factor = to_column(pl.Series(["a"], dtype=pl.Enum(["z", "a"])), "x")
    assert factor.categories.tolist() == ["z", "a"]


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (["1", "N/A"], TypeError, "'x' must be numeric, but holds the text 'N/A'"),
        (pd.Categorical([1, 2]), TypeError, "not a factor"),
        ([1j], TypeError, "real numbers"),
        (None, TypeError, "not None"),
        ({1, 2}, TypeError, "not a set"),
        ([[1, 2], [3]], ValueError, "unequal lengths"),
        (np.ones((2, 2)), ValueError, "must be a vector"),
        ([np.inf], ValueError, "infinite"),
    ],
)
def test_what_is_not_a_vector_of_numbers_is_named(value, error, message):
    with pytest.raises(error, match=message):
        checks.numeric_vector(value, "x")


def test_options_match_by_unique_prefix():
    assert checks.option("u", "type", ("proportional", "uniform")) == "uniform"
    assert checks.option("sj", "bw", ("SJ", "SJ-dpi"), any_case=True) == "SJ"
    with pytest.raises(ValueError, match="'kernel' must be one of"):
        checks.option("tri", "kernel", ("tricube", "triangular"))


def test_whole_numbers():
    assert checks.integer(3.0, "k") == checks.integer(3.9, "k", truncate=True) == 3
    with pytest.raises(ValueError, match="'k' must be a whole number"):
        checks.integer(3.5, "k")


def test_a_column_renamed_in_place_is_seen():
    labels = np.array(["a", "b"], dtype=object)
    frame = pd.DataFrame([[1.0, 2.0]], columns=pd.Index(labels, dtype=object, copy=False))
    assert column_names(frame) == ("a", "b")
    labels[:] = "b", "a"
    assert column_names(frame) == tuple(frame.columns) == ("b", "a")


def test_columns_are_read_without_the_private_method_of_pandas(monkeypatch):
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": pd.array([3, None], dtype="Int64")})
    monkeypatch.setattr(pd.DataFrame, "_get_column_array", None, raising=False)
    np.testing.assert_array_equal(to_floats(frame, "x"), [[1, 3], [2, np.nan]])


@pytest.mark.parametrize("size", [1, 37, 5000, 5001])
@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf])
def test_one_value_that_is_not_finite_is_found_at_any_place(size, odd):
    values = np.linspace(-1, 1, size) * 1e308
    assert checks.all_finite(values)
    for place in (0, size // 2, size - 1):
        spoilt = values.copy()
        spoilt[place] = odd
        assert not checks.all_finite(spoilt)
        assert not checks.all_finite(np.vstack([values, spoilt]).T)
