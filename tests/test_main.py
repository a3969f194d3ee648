import sys
import zipfile

import matplotlib.image
import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy import __main__ as command
from nprpy.__main__ import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def wave():
    x = np.linspace(0, 1, 120)
    return pd.DataFrame({"x": x, "y": np.sin(6 * x) + np.random.default_rng(1).normal(0, 0.2, 120)})


def band_of(source, formula="y ~ x", *flags):
    if isinstance(source, pd.DataFrame):
        source.to_csv("in.csv", index=False)
        source = "in.csv"
    main([source, formula, "--table", "band.csv", *flags])
    return pd.read_csv("band.csv")


def failure(*arguments):
    with pytest.raises(SystemExit) as caught:
        band_of(*arguments)
    assert "\n" not in caught.value.code
    return caught.value.code


def test_the_default_job_fits_mcycle(capsys):
    main(["--table", "band.csv"])
    table, fit = pd.read_csv("band.csv"), r.fit_curve("accel ~ times", r.data("mcycle"))
    band, printed = r.confidence_band(fit, table.times), capsys.readouterr().out
    assert list(table) == ["times", "fit", "lower", "upper"]
    np.testing.assert_allclose(table.iloc[:, 1:].T, [band.fit, band.lower, band.upper], atol=1e-8)
    assert str(fit) in printed
    assert f"{band.crit:.4g}" in printed
    assert matplotlib.image.imread("nprpy.png")[..., :3].min() < 0.1


def test_errors_come_from_a_column(wave, capsys):
    wave["Std err"] = np.append(np.nan, 0.2 + wave.x[1:])
    table = band_of(wave, "y ~ x", "--se", "std err")
    band = r.confidence_band(r.fit_curve("y ~ x", wave, se=wave["Std err"]), table.x)
    np.testing.assert_allclose(table.upper, band.upper, atol=1e-8)
    assert "1 rows with missing values" in capsys.readouterr().err


def test_a_spreadsheets_file_gives_the_same_result(wave, folder):
    text = wave.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    (folder / "a.csv").write_bytes(f"Café;\n\n{text}2;n/a\n;\n".encode("cp1252"))
    assert "as --encoding" in failure("a.csv")
    assert "pass --na" in failure("a.csv", "y ~ x", "--encoding", "cp1252")
    flags = ["--encoding", "cp1252", "--na", "n/a", "--skip", "2", "--sep", ";", "--dec", ","]
    flags += ["--out", "a.pdf"]
    pd.testing.assert_frame_equal(band_of("a.csv", "y ~ x", *flags), band_of(wave))
    assert (folder / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        ("x y\n1 2\n3\n4 5\n", "check --sep and --skip"),
        ("x y\n1 2 3 4\n", "check --sep, or pass --skip if the table starts further down"),
        ("x y\n1 2 3\n1 2 3\n", "pass --skip if the first line is a title"),
        ("x\ty\n1,234\t1.5\n2,345\t2.5\n", "or --thousands ',' if it groups digits"),
        ("x\0y\n", "pass --encoding 'UTF-16'"),
    ],
)
def test_the_readers_advice_names_flags(folder, content, ending):
    (folder / "a.txt").write_text(content)
    assert failure("a.txt").endswith(ending)


@pytest.mark.parametrize(("suffix", "writer"), [("parquet", "to_parquet"), ("DTA", "to_stata")])
def test_other_formats_are_known_by_suffix(wave, suffix, writer):
    getattr(wave.set_index("x"), writer)(f"a.{suffix}")
    pd.testing.assert_frame_equal(band_of(f"a.{suffix}"), band_of(wave))
    assert "--sep does not apply" in failure(f"a.{suffix}", "y ~ x", "--sep", ";")


def test_a_missing_reader_is_named(monkeypatch):
    with zipfile.ZipFile("a.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert failure("a.xlsx").endswith("pip install -U openpyxl")


@pytest.mark.parametrize(
    ("step", "form", "first"),
    [
        ("D", "%Y-%m-%d", "2020-01-01"),
        ("h", "%Y-%m-%dT%H:%M", "2020-01-01 00:00:00"),
        ("h", "%Y-%m-%dT%H:%M+02:00", "2019-12-31 22:00:00+00:00"),
    ],
)
def test_times_come_back_as_times(wave, step, form, first):
    wave["x"] = pd.date_range("2020-01-01", periods=120, freq=step).strftime(form)
    table = band_of(wave)
    assert table.x[0] == first
    assert table.x.is_unique
    assert table.fit.max() == pytest.approx(1, abs=0.2)
    wave.loc[5, "x"] = "2020-02-30"
    assert "'2020-02-30'" in failure(wave)
    assert failure(wave.assign(x="01/02/2020")).endswith("write dates as 2020-01-31")


def test_a_text_response_gives_a_probability(wave, capsys):
    table = band_of(wave.assign(y=np.where(wave.y + np.resize([-0.7, 0.7], 120) > 0, "yes", "no")))
    assert "P(y = yes)" in capsys.readouterr().out
    assert 0 <= table.lower.min() < table.fit.min() < 0.2 < 0.8 < table.upper.max() <= 1


def test_a_far_x_leaves_the_rest_resolved(wave, folder):
    wave.loc[119, "x"] = 1000
    table = band_of(wave, "y ~ x", "--out", "a.svg")
    assert np.diff(table.x[table.x < 0.99]).max() < 0.01
    assert table.x.between(2, 999).sum() > 50
    assert 'id="axes_2"' in (folder / "a.svg").read_text()


def test_a_predictor_named_fit_is_kept(wave, capsys):
    table = band_of(wave.rename(columns={"x": "fit"}), "y ~ fit")
    assert list(table) == ["fit.x", "fit", "lower", "upper"]
    assert "'fit.x'" in capsys.readouterr().err


def test_the_input_is_never_overwritten(wave, folder, capsys):
    wave.to_csv("in.csv")
    (folder / "link.csv").hardlink_to("in.csv")
    with pytest.raises(SystemExit):
        main(["in.csv", "y ~ x", "--table", "link.csv"])
    assert "would overwrite the input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "dist ~ speed"], "absent.csv"),
        (["cars.csv", "dist ~ sped"], "'sped' is not found"),
        (["cars.csv", "y ~ x"], "(the header was read as: speed, dist)"),
        (["cars.csv", "dist ~ speed + log(speed)"], "one predictor"),
        (["cars.csv", "dist ~ speed", "--se", "error"], "--se names no column"),
        (["cars.csv", "dist ~ speed"], "cannot draw"),
    ],
)
def test_a_failure_gives_one_line_and_keeps_the_old_files(folder, monkeypatch, arguments, message):
    def half_drawn(fit, band):
        r.plot(band)
        raise ValueError("cannot draw")

    monkeypatch.setattr(command, "draw", half_drawn)
    r.data("cars").to_csv("cars.csv", index=False)
    old = [folder / "band.csv", folder / "nprpy.png"]
    for path in old:
        path.write_text("old")
    assert message in failure(*arguments)
    assert [path.read_text() for path in old] == ["old", "old"]
    assert len(list(folder.iterdir())) == 3


def test_the_advice_on_marks_and_hashes_names_flags_that_work(wave, folder):
    rows = [f"{500 + 50 * i:,};{round(100 * y)}".replace(",", ".") for i, y in enumerate(wave.y)]
    (folder / "a.csv").write_text("\n".join(["x;y", *rows, "#9;9"]))
    assert "--comment '#'" in failure("a.csv")
    assert "--thousands '.'" in failure("a.csv", "y ~ x", "--comment", "#")
    assert band_of("a.csv", "y ~ x", "--comment", "#", "--thousands", ".").x.max() == 6450


def test_a_row_of_totals_is_not_fitted(wave):
    table = wave.assign(site="a")
    table.loc[len(table)] = [*wave.sum(), "Total"]
    assert "last row holds 'Total'" in failure(table)
