import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest

from nprpy.testing import assert_matches, load, record

needs_r = pytest.mark.skipif(
    shutil.which(os.environ.get("RSCRIPT", "Rscript")) is None, reason="recording needs R"
)


@pytest.mark.parametrize(
    ("actual", "expected", "message"),
    [
        (
            {"a": {"b_c": [[1, 2], [3, 5]]}},
            {"a": {"b.c": np.array([[1, 2], [3, 4]])}},
            r"a\$b.c: 1 of 4 differ; the worst is \[1, 1\]: 5.0, R has 4.0 \(error 0.25",
        ),
        ({}, {"df": 1.0}, "df: missing"),
        (np.nan, 1.0, "nan, R has 1.0"),
        (np.inf, -np.inf, "inf, R has -inf"),
        (np.ones((2, 3)), np.ones((3, 2)), r"shape \(2, 3\), R has \(3, 2\)"),
        (pd.Categorical(["a", "b"]), ["a", "c"], r"\[1\]: 'b', R has 'c'"),
        ("one\ntwo", ["one", "two", "three"], "2 lines, R has 3"),
        (["1"], [1.0], "R has numbers"),
        (None, 1.0, "None, R has 1.0"),
    ],
)
def test_a_difference_is_located(actual, expected, message):
    with pytest.raises(AssertionError, match=message):
        assert_matches(actual, expected)


def test_the_tolerance_is_relative_to_the_largest_value():
    assert_matches([1000, 1e-6, np.nan], [1000, 0, np.nan])
    with pytest.raises(AssertionError):
        assert_matches([1000, 1e-4], [1000, 0])


def test_recordings_carry_versions(r_output):
    assert r_output("formula/design").versions["R"].startswith("4.")


def test_a_newer_recording_is_refused(tmp_path):
    (tmp_path / "new.json").write_text(json.dumps({"format": 2, "versions": {}, "values": None}))
    with pytest.raises(ValueError, match="newer nprpy"):
        load(tmp_path / "new.R")


def test_recording_without_r_says_so(tmp_path):
    (tmp_path / "a.R").write_text("list(a = 1)")
    with pytest.raises(FileNotFoundError, match="recording needs R"):
        record(tmp_path / "a.R", rscript="no-such-program")


@needs_r
def test_values_survive_recording_and_a_failure_keeps_the_old_file(tmp_path):
    script = tmp_path / "a.R"
    script.write_text(
        'list(m = matrix(c(1/3, NA, -Inf, 4), 2), s = c("a\\"\\\\\\n", NA), l = list(TRUE))'
    )
    recording = record(script)
    np.testing.assert_array_equal(recording["m"], [[1 / 3, -np.inf], [np.nan, 4]])
    assert recording["s"].tolist() == ['a"\\\n', None]
    script.write_text('stop("broken")')
    with pytest.raises(RuntimeError, match="broken"):
        record(script)
    assert load(script)["l"] == [1.0]
