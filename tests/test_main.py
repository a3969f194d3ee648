import re

import matplotlib.image
import pytest

import nprpy as r
from nprpy.__main__ import main


def figures(printed):
    return {name: float(value) for name, value in re.findall(r"^(\S.*?)  +(\S+)$", printed, re.M)}


def test_the_default_job_fits_mcycle(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main([])
    shown = figures(capsys.readouterr().out)
    fit = r.locfit(
        "accel ~ times", r.data("mcycle"), alpha=(5 / 133, shown["bandwidth (GCV)"]), deg=1
    )
    assert shown["n"] == 133
    # Four digits are printed.
    assert shown["degrees of freedom"] == pytest.approx(fit.dp["df1"], rel=1e-3)
    assert shown["sigma hat"] ** 2 == pytest.approx(r.rv(fit), rel=1e-3)
    assert 3 < shown["critical value"] < 3.5
    assert matplotlib.image.imread(tmp_path / "nprpy.png")[..., :3].min() < 0.1


def test_a_spreadsheets_file_gives_the_same_result(tmp_path, capsys):
    main(["--out", str(tmp_path / "a.svg")])
    expected = figures(capsys.readouterr().out)
    table = (
        r.data("mcycle")
        .rename(columns=str.upper)
        .to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    )
    (tmp_path / "crash.csv").write_bytes(f"Crash test;\r\n\r\n{table};\r\n".encode("utf-8-sig"))
    main([str(tmp_path / "crash.csv"), "accel ~ times", "--out", str(tmp_path / "b.pdf")])
    assert figures(capsys.readouterr().out) == expected
    assert (tmp_path / "b.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("file", "formula", "message"),
    [
        ("absent.csv", "dist ~ speed", "absent.csv"),
        ("cars.csv", "dist ~ sped", "'sped' is not found"),
        ("cars.csv", "dist ~ speed + log(speed)", "one predictor"),
    ],
)
def test_a_mistake_gives_one_line_and_keeps_the_old_figure(tmp_path, file, formula, message):
    r.data("cars").to_csv(tmp_path / "cars.csv", index=False)
    figure = tmp_path / "old.png"
    figure.write_text("old")
    with pytest.raises(SystemExit, match=message) as caught:
        main([str(tmp_path / file), formula, "--out", str(figure)])
    assert "\n" not in caught.value.code
    assert figure.read_text() == "old"
