"""Pages, panels, files and notebooks, and what a failed call leaves behind."""

import re
import subprocess
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure

import nprpy as r

Y = [1, 3, 2]
Z = [[1, 2], [3, 5]]


def test_panels_follow_the_layout_and_then_turn_the_page():
    old = r.par(mfcol=(2, 2))
    for _ in range(4):
        r.plot(Y)
    first = plt.gcf()
    corners = [ax.get_position().p0 > 0.5 for ax in first.axes]
    assert np.array(corners, int).tolist() == [[0, 1], [0, 0], [1, 1], [1, 0]]
    assert r.par("cex") == 0.83
    r.plot(Y)
    assert plt.gcf() is not first
    r.par(old)
    assert r.par("mfrow").tolist() == [1, 1]


def test_settings_hold_until_the_page_is_closed():
    saved = r.par(no_readonly=True)
    r.par(col="red", lwd=4, cex=2)
    r.plot(Y, type="l")
    assert (plt.gca().lines[0].get_color(), plt.gca().lines[0].get_lw()) == ((1, 0, 0, 1), 3)
    r.par(saved)
    assert (r.par("col"), r.par("cex")) == ("black", 1)
    r.par(lwd=2)
    plt.close("all")
    assert r.par("lwd") == 1


def test_new_overlays_the_last_panel():
    r.plot(Y)
    r.par(new=True)
    r.plot([5, 9], axes=False)
    below, above = plt.gcf().axes
    assert below.get_position().bounds == above.get_position().bounds
    assert not r.par("new")


def test_a_loop_of_plots_closes_only_its_own_old_pages():
    own = plt.figure()
    for _ in range(25):
        r.plot(Y)
    assert len(plt.get_fignums()) == 11
    assert plt.fignum_exists(own.number)


def test_the_users_axes_are_honoured():
    _, (left, right) = plt.subplots(1, 2)
    r.plot(Y, ax=left)
    r.lines(Y)
    plt.sca(right)
    r.plot(Y, type="l")
    assert (len(left.collections), len(left.lines), len(right.lines)) == (1, 1, 1)
    assert len(plt.get_fignums()) == 1


def test_axes_outside_pyplot():
    ax = Figure().subplots()
    r.hist(Y, ax=ax, labels=True)
    r.legend("top", ["a"], lty=1, ax=ax)
    assert ax.get_title() == "Histogram of x"
    assert not plt.get_fignums()


def test_adding_to_a_matplotlib_plot():
    plt.plot([0, 1])
    r.points(5, 5)
    assert plt.xlim()[1] > 5


def test_no_global_style_changes(tmp_path):
    plt.close(plt.figure())
    before = dict(mpl.rcParams)
    r.pdf(tmp_path / "a.pdf")
    r.par(mfrow=(1, 2), las=1, family="serif")
    r.plot(np.arange(60_000), type="l"), r.image(Z), r.legend("top", "a")
    r.dev_off()
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize(
    ("device", "start"),
    [(r.pdf, b"%PDF"), (r.postscript, b"%!PS"), (r.png, b"\x89PNG"), (r.svg, b"<?xml")],
)
def test_devices_write_their_format(tmp_path, caplog, device, start):
    device(tmp_path / "plot")
    r.plot(range(26), pch=range(26), type="b"), r.rect(1, 1, 2, 2), r.legend("top", "a", pch=1)
    r.dev_off()
    assert (tmp_path / "plot").read_bytes().startswith(start)
    assert [path.name for path in tmp_path.iterdir()] == ["plot"]
    assert not plt.get_fignums()
    assert not caplog.records


def test_pages_and_sizes(tmp_path):
    r.pdf(tmp_path / "a.pdf", 5, 4), r.plot(Y)
    r.postscript(tmp_path / "a.ps"), r.plot(Y), r.plot(Y), r.dev_off()
    r.png(tmp_path / "p%02d.png", 301, 207), r.plot(Y), r.plot(Y), r.dev_off()
    r.lines(Y), r.plot(Y), r.plot(Y), r.dev_off()
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert len(re.findall(rb"/MediaBox \[ 0 0 360 288 \]", pdf)) == 3
    assert b"%%Page: 2 2" in (tmp_path / "a.ps").read_bytes()
    assert plt.imread(tmp_path / "p02.png").shape[:2] == (207, 301)


def test_a_failed_call_leaves_the_device_and_the_file(tmp_path):
    file = tmp_path / "a.png"
    file.write_bytes(b"precious")
    r.png(file)
    r.plot(Y)
    page = plt.gcf()
    for fails in (
        lambda: r.plot(Y, col="blu"),
        lambda: r.barplot(Y, names_arg=["too", "few"]),
        lambda: r.text(Y, labels="a", pos=[1, 7]),
        lambda: r.png(file, width=-1),
        lambda: r.pdf(tmp_path / "missing" / "a.pdf"),
    ):
        with pytest.raises(ValueError, match=r"'col'|'names_arg'|'pos'|'width'|'file'"):
            fails()
    assert (plt.get_fignums(), len(page.axes), len(page.axes[0].texts)) == ([page.number], 1, 0)
    assert file.read_bytes() == b"precious"
    r.lines(Y)
    r.dev_off()
    assert len(page.axes[0].lines) == 1
    assert file.read_bytes().startswith(b"\x89PNG")


def test_a_failed_plot_does_not_use_up_a_panel():
    r.par(mfrow=(1, 2))
    r.plot(Y)
    with pytest.raises(ValueError, match="names_arg"):
        r.barplot(Y, names_arg=["too", "few"])
    r.plot(Y)
    assert (len(plt.get_fignums()), len(plt.gcf().axes)) == (1, 2)


def test_a_device_that_cannot_write_stays_open(tmp_path):
    (folder := tmp_path / "out").mkdir()
    r.svg(folder / "a.svg"), r.plot(Y), folder.rmdir()
    with pytest.raises(FileNotFoundError):
        r.dev_off()
    folder.mkdir(), r.dev_off()
    assert (folder / "a.svg").exists()


@pytest.mark.slow
def test_a_script_with_no_screen_writes_its_open_file_at_exit(tmp_path, monkeypatch):
    for name in ("MPLBACKEND", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    script = f"from nprpy import *; plot([1]); pdf({str(tmp_path / 'a.pdf')!r}); plot([1, 2])"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_a_notebook_shows_each_page_once(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND")
    cells = {
        "from nprpy import *; pdf(None); plot([1]); dev_off()": 0,
        "plot([1, 2]); lines([2, 1]); legend('top', 'a')": 1,
        "for _ in range(12): plot([1])": 12,
        "par(mfrow=(1, 2))": 0,
        "plot([1]); plot([2])": 1,
        "import matplotlib.pyplot as plt; _ = plt.plot([1])": 1,
    }
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    nbclient.execute(notebook)
    shown = [["image/png" in out.get("data", {}) for out in c.outputs] for c in notebook.cells]
    assert shown == [[True] * count for count in cells.values()]


@pytest.mark.parametrize("add", [r.lines, r.points, r.text, r.rug, r.mtext, r.polygon, r.title])
def test_adding_before_any_plot(add):
    with pytest.raises(ValueError, match=r"call plot\(\) first"):
        add(Y)
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: r.plot(Y, col=["red", "bleu"]), ValueError, "unknown colour 'bleu'.*'blue'"),
        (lambda: r.plot(Y, col=-1), ValueError, "unknown colour -1"),
        (lambda: r.plot(Y, col=(0.2, 0.4, 0.6)), ValueError, r"rgb\(\)"),
        (lambda: r.plot(Y, col_axis="#12345"), ValueError, "'col_axis'"),
        (lambda: r.plot(Y, pch=26), ValueError, "'pch' has the unknown symbol 26"),
        (lambda: r.plot(Y, pch="circle"), ValueError, "'circle'"),
        (lambda: r.plot(Y, lty="wavy"), ValueError, "'wavy'"),
        (lambda: r.plot(Y, type="x"), ValueError, "'type'"),
        (lambda: r.plot(Y, lwdd=2), TypeError, "'lwdd'.*'lwd'"),
        (lambda: r.plot(Y, mfrow=(1, 2)), TypeError, r"par\(\)"),
        (lambda: r.plot(Y, tck=1), NotImplementedError, "'tck'"),
        (lambda: r.plot(Y, xlim=(0, np.inf)), ValueError, "'xlim'"),
        (lambda: r.plot(Y, xlim=(0, 1), log="x"), ValueError, "'xlim' must be positive"),
        (lambda: r.plot(Y, [1, 2]), ValueError, "unequal lengths"),
        (lambda: r.plot([]), ValueError, "no finite values"),
        (lambda: r.plot(["a", "b"]), TypeError, "text 'a'"),
        (lambda: r.plot([-1e308, 1e308]), ValueError, "too wide"),
        (lambda: r.plot(Y, ax="left"), TypeError, "'ax'"),
        (lambda: r.lines(Y, xlab="x"), TypeError, "'xlab' has no effect"),
        (lambda: r.abline(2), ValueError, "'b'"),
        (lambda: r.legend("upper left", "a"), ValueError, "'topleft'"),
        (lambda: r.legend("top", "a", text_col="bleu"), ValueError, "'text_col'"),
        (lambda: r.legend("top", "a", lwt=1), TypeError, "'lwt'. Did you mean"),
        (lambda: r.axis(5), ValueError, "'side'"),
        (lambda: r.par(mfrow=(0, 1)), ValueError, "'mfrow'"),
        (lambda: r.par("colour"), TypeError, "'colour'"),
        (lambda: r.curve(lambda x: 1), ValueError, "'expr'"),
        (lambda: r.curve(np.sin, n=1e12), ValueError, "lower 'n'"),
        (lambda: r.image([2, 1], [1, 2], Z), ValueError, "'x' must increase"),
        (lambda: r.contour(Y, [1, 2], Z), ValueError, "'z' has 2 rows"),
        (lambda: r.persp(np.ones((2, 2))), ValueError, "'zlim'"),
        (lambda: r.rgb(2, 0, 0), ValueError, "'red'"),
        (lambda: r.gray(-1), ValueError, "'level'"),
    ],
)
def test_bad_input_is_named_and_draws_nothing(call, error, message):
    r.plot(Y)
    before = plt.gca().get_children()
    with pytest.raises(error, match=message):
        call()
    assert (len(plt.get_fignums()), plt.gca().get_children()) == (1, before)


def test_values_that_a_logarithmic_axis_omits():
    with pytest.warns(UserWarning, match="2 y values <= 0 omitted"):
        r.plot([0, -1, 10, 100], log="y")
    assert len(plt.gca().collections[0].get_offsets()) == 2
