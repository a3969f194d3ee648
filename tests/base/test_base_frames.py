"""A frame that is built from its columns is the one that pandas' constructor gives."""

import contextlib
import warnings

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy._base.frames import build_frame


def columns():
    return {
        "double": np.array([0.5, np.nan]),
        "strided": np.arange(4)[::2],
        "flag": np.array([True, False]),
        "text": np.array(["a", None], dtype=object),
        "factor": pd.Categorical(["u", "v"]),
        "time": pd.array(pd.to_datetime(["2020-01-01", None])),
        "zoned": pd.array(pd.to_datetime(["2020-01-01", "2021-01-01"], utc=True)),
    }


@pytest.mark.parametrize("index", [None, ("p", "q"), pd.Index([7, 3])])
def test_each_kind_of_column_keeps_its_type(index):
    rows = None if index is None else pd.Index(index)
    expected = pd.DataFrame({k: pd.Series(x, rows, x.dtype) for k, x in columns().items()})
    frame = build_frame(list(columns()), list(columns().values()), index)
    pd.testing.assert_frame_equal(frame, expected)
    for each in (frame, expected):
        each.iloc[0, 0] = 9
    pd.testing.assert_frame_equal(frame.dropna(), expected.dropna())


def test_names_may_repeat_and_there_may_be_none():
    assert build_frame(["a", "a"], [np.zeros(1), np.ones(1)]).to_numpy().tolist() == [[0, 1]]
    assert build_frame([], []).shape == (0, 0)
    assert build_frame([], [], ["p", "q"]).shape == (2, 0)


def test_a_wide_frame_takes_another_column_without_a_warning():
    wide = {f"{name}{j}": x for j in range(60) for name, x in columns().items()}
    frame = build_frame(list(wide), list(wide.values()))
    expected = pd.DataFrame({name: pd.Series(x, dtype=x.dtype) for name, x in wide.items()})
    pd.testing.assert_frame_equal(frame, expected)
    with warnings.catch_warnings(action="error"):
        frame["more"] = 1


def test_frames_with_the_same_headings_do_not_share_them():
    first = build_frame(["a", "b"], [np.zeros(2), np.ones(2)])
    first.columns.name = "changed"
    for labels in (first.columns.values, first.columns.array, np.asarray(first.columns)):
        with contextlib.suppress(ValueError):
            labels[0] = "z"
    second = build_frame(["a", "b"], [np.zeros(2), np.ones(2)])
    assert (second.columns.name, list(second.columns)) == (None, ["a", "b"])


def test_a_frame_shares_nothing_with_its_arguments():
    given = columns()
    frame = r.data_frame(**given)
    frame.iloc[0] = frame.iloc[1]
    pd.testing.assert_frame_equal(r.data_frame(**given), r.data_frame(**columns()))
    frame = r.data_frame(**given)
    for column in given.values():
        column[0] = column[1]
    pd.testing.assert_frame_equal(frame, r.data_frame(**columns()))
