"""Files that R saved give nprpy's usual values, or a message that names the cause."""

import datetime
import gzip
import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy.__main__ import main
from nprpy._base.reading import r_files
from nprpy._core import limits
from nprpy.testing import load

STORED = load(Path(__file__).parents[2] / "compat_fixtures" / "base" / "files.json")


def content(name):
    return bytes.fromhex(np.ravel(STORED[name])[0])


def saved(name):
    return io.BytesIO(content(name))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["gzip", "bzip2", "xz", "ascii", "version2"])
def test_a_frame_keeps_every_kind_of_column(form):
    frame = r.readRDS(saved(form))
    assert "".join(kind.kind for kind in frame.dtypes) == "fifbfOOOMmii"
    assert frame.index.equals(pd.RangeIndex(3))
    np.testing.assert_array_equal(
        frame[["dose", "count", "gap", "flag", "maybe", "pair.b"]].to_numpy(float).T,
        [[0.5, np.nan, -np.inf], [3, 2, 1], [1, np.nan, 3], [1, 0, 1], [1, np.nan, 0], [4, 5, 6]],
    )
    assert frame.site.tolist() == ["north", None, "Café"]
    assert frame.grade.cat.codes.tolist() == [0, -1, 2]
    assert frame.grade.dtype == pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    assert frame.day.tolist() == [datetime.date(2024, 2, 29), None, datetime.date(1969, 12, 31)]
    assert str(frame.time[0]) == "2024-07-01 12:00:00.500000+02:00"
    assert frame.wait[0] == pd.Timedelta(minutes=90)
    assert frame[["time", "wait"]].iloc[1].isna().all()


def test_vectors_matrices_and_lists():
    got = r.readRDS(saved("others"))
    assert [got[key] for key in ("number", "word", "nothing", "latin")] == [2.5, "a", None, "é"]
    assert got["empty"].shape == (0,)
    assert got["named"]["b"] == 2
    assert got["down"].tolist() == [5, 4, 3, 2, 1]
    assert got["spelt"].tolist() == ["1e+05", "0.3", None]
    assert got["sorted"].tolist() == [1, 2, 3]
    assert got["matrix"].tolist() == [[1, 3, 5], [2, 4, 6]]
    assert got["cube"][1, 0, 1] == 6
    assert str(got["table"]) == str(r.table(u=["a", "a", "b"], v=[1, 2, 2]))
    assert got["series"].tolist() == [4, 5, 6]
    assert r.attr(got["series"], "tsp").tolist() == [2001, 2001.5, 4]
    assert got["distances"][:, 1].tolist() == [1, 0, 2, 6]
    assert (got["unnamed"], got["partly"]) == ([1, "b"], {"a": 1, 1: 2, 2: 3})
    assert got["rows"].x.to_dict() == {"3": 7, "1": 5}
    assert got["no_rows"].shape == (0, 1)
    assert got["one_row"].to_numpy().tolist() == [[1, "a"]]


@pytest.mark.parametrize(
    ("read", "name", "message"),
    [
        (r.readRDS, "formula", r"\['model'\] is a formula"),
        (r.readRDS, "environment", "is an environment"),
        (r.readRDS, "bytes", "not supported"),
        (r.readRDS, "workspace", "read it with load"),
        (r.load, "gzip", "read it with readRDS"),
        (r.load, "with_code", r"'helper' is a function.*only=\['frame'\]"),
        (r.read_csv, "xz", "read it with readRDS"),
        (r.read_table, "workspace", "read it with load"),
    ],
)
def test_what_cannot_be_read_is_named(read, name, message):
    with pytest.raises(ValueError, match=message):
        read(saved(name))


def test_load_gives_a_dict():
    assert list(r.load(saved("workspace"))) == ["frame", "others"]
    assert list(r.load(saved("with_code"), only="frame")) == ["frame"]
    with pytest.raises(ValueError, match="Did you mean 'frame'"):
        r.load(saved("workspace"), only="fram")


@pytest.mark.parametrize("name", ["plain", "gzip"])
def test_a_file_that_is_cut_short_is_refused(name):
    whole = content(name)
    for size in range(len(whole)):
        with pytest.raises(ValueError, match="'file' is"):
            r.readRDS(io.BytesIO(whole[:size]))


def test_a_small_file_cannot_fill_the_memory(monkeypatch):
    for module in (limits, r_files):
        monkeypatch.setattr(module, "memory_limit", lambda: 2**26)
    header = b"X\n" + struct.pack(">iii", 2, 263171, 131840)
    zeros = header + struct.pack(">ii", 14, 2**22) + bytes(2**25)
    nulls = header + struct.pack(">ii", 19, 2**20) + struct.pack(">i", 254) * 2**20
    for packed in (gzip.compress(zeros, 1), gzip.compress(nulls, 1), content("long")):
        with pytest.raises(ValueError, match="memory"):
            r.readRDS(io.BytesIO(packed))


def test_data_looks_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for name in ("frame.rda", "both.sets.RData", "cars.rda"):
        Path("data", name).write_bytes(content("workspace"))
    assert r.data("frame").shape == r.data("frame", package="MASS").shape == (3, 12)
    assert list(r.data("both_sets")) == ["frame", "others"]
    assert r.data("cars").shape == (50, 2)
    with pytest.raises(ValueError, match=r"no data/absent\.rda"):
        r.data("absent")


def test_the_command_reads_the_frame_in_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.rds").write_bytes(content("gzip"))
    Path("b.rds").write_bytes(content("others"))
    with pytest.raises(SystemExit, match=r"is not among .*'dose', 'count'"):
        main(["a.rds", "count ~ gap", "--se", "absent"])
    with pytest.raises(SystemExit, match="one data frame"):
        main(["b.rds", "y ~ x"])


def test_a_time_series_stands_at_its_times():
    series = r.readRDS(saved("others"))["series"]
    assert r.lowess(series).x.tolist() == [2001, 2001.25, 2001.5]


@pytest.mark.parametrize("read", [r.readRDS, r.load])
@pytest.mark.parametrize("file", [None, 3, [], io.StringIO("X\n"), io.BytesIO(b"a,b\n1,2\n")])
def test_what_is_no_such_file_is_named(read, file):
    with pytest.raises((TypeError, ValueError), match="'file'"):
        read(file)
