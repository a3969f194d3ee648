"""Drawing on the user's axes, matplotlib's keywords, and mathematics in labels."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgba

import nprpy as r

X = np.linspace(0, 1, 64)
Y = np.sin(6 * X) + np.cos(99 * X) / 5
Z = np.outer(X, Y)

PLOTS = {
    "points": lambda **k: r.plot(X, Y, type="b", **k),
    "hist": lambda **k: r.hist(Y, **k),
    "barplot": lambda **k: r.barplot(Y[:5], **k),
    "boxplot": lambda **k: r.boxplot(Y, **k),
    "image": lambda **k: r.image(X, X, Z, **k),
    "contour": lambda **k: r.contour(Z, **k),
    "qqnorm": lambda **k: r.qqnorm(Y, **k),
    "eqscplot": lambda **k: r.eqscplot(X, Y, **k),
    "scatter_smooth": lambda **k: r.scatter_smooth(X, Y, **k),
    "density": lambda **k: r.plot(r.density(Y), **k),
    "band": lambda **k: r.plot(r.confidence_band(r.smooth_spline(X, Y)), **k),
    "wd": lambda **k: r.plot(r.wd(Y), **k),
}


@pytest.mark.parametrize("name", PLOTS)
def test_what_the_user_set_stays(name):
    ax = plt.subplots()[1]
    mine = {"xlim": (-7, 7), "ylim": (-5, 5), "xlabel": "across", "ylabel": "up", "title": "mine"}
    ax.set(**mine), ax.spines["top"].set_visible(False)
    PLOTS[name](ax=ax, label="data", alpha=0.5, zorder=7)
    assert {key: plt.getp(ax, key) for key in mine} == mine
    assert [spine.get_visible() for spine in ax.spines.values()] == [True, True, True, False]
    assert ax.get_legend_handles_labels()[1] == ["data"]
    assert (0.5, 7) in [(m.get_alpha(), m.get_zorder()) for m in (*ax.lines, *ax.collections)]


def test_what_the_call_names_wins():
    ax = plt.subplots()[1]
    ax.set(xlim=(-7, 7), xlabel="across")
    r.plot(X, Y, ax=ax, xlim=(0, 25), xlab="new", bty="l", cex_lab=2, las=2)
    assert (ax.get_xlim(), ax.get_xlabel(), ax.get_ylabel()) == ((-1, 26), "new", "y")
    assert (ax.xaxis.label.get_size(), ax.get_xticklabels()[0].get_rotation()) == (20, 90)
    assert not ax.spines["top"].get_visible()


def test_ticks_scales_and_fonts_stay():
    with plt.rc_context({"axes.labelsize": 7, "xtick.labelsize": 5, "xtick.direction": "in"}):
        ax = plt.subplots()[1]
        ax.set_xticks([2, 3], ["two", "three"]), ax.set_yscale("log"), ax.invert_yaxis()
        r.plot([1, 10, 1000], ax=ax)
    assert [(t.get_text(), t.get_size()) for t in ax.get_xticklabels()] == [
        ("two", 5),
        ("three", 5),
    ]
    assert (ax.xaxis.label.get_size(), ax.xaxis.get_major_ticks()[0].get_tickdir()) == (7, "in")
    assert np.log10(ax.get_ylim()) == pytest.approx([3.12, -0.12])


def test_free_limits_span_every_plot_that_shares_them():
    _, (left, right) = plt.subplots(1, 2, sharey=True)
    r.plot([0, 1], ax=left), r.plot([5, 9], ax=right), r.plot([-4, 0], ax=left)
    assert right.get_ylim() == pytest.approx((-4.16, 9.16))


def test_timestamps_fall_on_matplotlibs_dates():
    hours = np.datetime64("2020-01-01T00") + np.arange(64)
    ax = plt.subplots()[1]
    ax.plot(hours, Y)
    r.lines(hours, Y, ax=ax), r.plot(hours, Y, type="l", ax=ax, xlim=hours[[0, -1]], xaxs="i")
    theirs, *ours = (line.get_xydata() for line in ax.lines)
    np.testing.assert_allclose(ours, [theirs, theirs], rtol=1e-12)
    np.testing.assert_allclose(ax.get_xlim(), theirs[[0, -1], 0], rtol=1e-12)


def test_an_axis_of_another_colour_lies_over_the_frame():
    r.plot(Y, xaxt="n"), r.axis(1, [10, 30], col="red")
    assert plt.gca().collections[-1].get_segments()[0].tolist() == [[10, 0], [30, 0]]


def test_a_failed_plot_leaves_the_limits_free():
    ax = plt.subplots()[1]
    with pytest.raises(ValueError, match="names_arg"):
        r.barplot([5, 9], names_arg=["one"], ax=ax)
    assert (ax.get_ylim(), ax.get_autoscale_on()) == ((0, 1), True)


def test_default_marks_show_on_a_dark_style():
    with plt.style.context("dark_background"):
        ax = plt.subplots()[1]
    r.plot(Y, type="l", ax=ax), r.lines(Y, col="black"), r.lines(Y, col="C1")
    assert [line.get_color() for line in ax.lines] == [*map(to_rgba, ("white", "black", "C1"))]


def test_opacity_does_not_fill_what_is_hollow():
    r.plot([1, 2], pch=[1, 16], alpha=0.5)
    assert plt.gca().collections[0].get_facecolor()[:, 3].tolist() == [0, 0.5]


def test_a_legend_of_labelled_marks():
    r.matplot(X, Z[:, :2], type="l", label=["$1 to $2", r.tex("$x$")])
    r.legend("top")
    assert [t.get_text() for t in plt.gca().get_legend().get_texts()] == [r"\$1 to \$2", "$x$"]


@pytest.mark.parametrize(
    ("pars", "word"),
    [({"color": 1}, "col"), ({"ls": 1}, "lty"), ({"marker": 1}, "pch"), ({"lty": "--"}, "dashed")],
)
def test_matplotlibs_words_get_a_hint(pars, word):
    r.plot(Y)
    for call in (lambda: r.lines(Y, **pars), lambda: r.legend("top", "a", **pars)):
        with pytest.raises((TypeError, ValueError), match=f"Did you mean '{word}'"):
            call()


@pytest.mark.parametrize("mark", [str, r.tex])
def test_only_marked_labels_are_mathematics(mark):
    label = mark(r"$\ell$")
    r.contour(Z, levels=0.5, labels=label, main=label, xlab=label, sub=label)
    r.text(0, 0, label), r.mtext([label]), r.legend("top", [label], title=label)
    plt.gcf().canvas.draw()
    texts = [t for t in plt.gcf().findobj(plt.Text) if t.get_text() == label]
    assert len(texts) >= 8
    assert {t.get_parse_math() for t in texts} == {mark is r.tex}
    assert (r.strwidth(label) < r.strwidth("ab")) == (mark is r.tex)


def test_bad_mathematics_is_refused_at_once():
    with pytest.raises(ValueError, match="'text' is not mathematics"):
        r.tex(r"$\nonsense$")


def test_cex_applies_to_later_marks():
    r.plot(Y), r.text(1, 0, "a")
    old = r.par(cex=3)
    r.text(2, 0, "b"), r.par(old), r.text(3, 0, "c")
    sizes = np.array([text.get_size() for text in plt.gca().texts])
    assert sizes / sizes[0] == pytest.approx([1, 3, 1])


def test_dotted_contours_are_drawn():
    def ink(lty):
        r.contour(Z, lty=lty, drawlabels=False, axes=False)
        plt.gcf().canvas.draw()
        return (255 - np.asarray(plt.gcf().canvas.buffer_rgba())[..., 0]).sum()

    assert 0.25 < ink(3) / ink(1) < 0.5


def test_results_become_frames():
    assert r.as_data_frame(r.boxplot({"a": [1, 2, 6]})).loc["a", "median"] == 2
    assert r.as_data_frame(r.curve(np.square, 0, 2, n=3)).y.tolist() == [0, 1, 4]


CURVES = {
    "fit_curve": lambda d: r.fit_curve("y ~ t", d),
    "band": lambda d: r.confidence_band(r.fit_curve(d["t"], d["y"])),
    "locfit band": lambda d: r.confidence_band(r.locfit("y ~ t", data=d)),
    "loess": lambda d: r.loess("y ~ t", d),
    "locfit": lambda d: r.locfit("y ~ t", data=d),
    "spline": lambda d: r.smooth_spline(d["t"], d["y"]),
    "prediction": lambda d: r.predict(r.smooth_spline(d["t"], d["y"]), d["t"]),
    "lowess": lambda d: r.lowess(d["t"], d["y"]),
    "supsmu": lambda d: r.supsmu(d["t"], d["y"]),
    "wavelets": lambda d: r.wavelet_regression(d["y"], x=d["t"]),
    "variance": lambda d: r.variance_function(r.local_polynomial(d["t"], d["y"])),
}


def daily(unit):
    times = (np.datetime64("2024-01-01") + np.arange(64)).astype(f"datetime64[{unit}]")
    return {
        "t": times,
        "y": np.sin(np.arange(64) / 9) + np.random.default_rng(1).normal(0, 0.2, 64),
    }


@pytest.mark.parametrize("unit", ["D", "s"])
@pytest.mark.parametrize("name", CURVES)
def test_a_curve_of_times_falls_on_a_date_axis(name, unit):
    d = daily(unit)
    curve = CURVES[name](d)
    for draw in (r.lines, r.plot):
        ax = plt.subplots()[1]
        days = ax.plot(d["t"], d["y"])[0].get_xdata(orig=False)
        draw(curve, ax=ax)
        drawn = ax.lines[-1].get_xdata(orig=False)
        np.testing.assert_allclose([drawn.min(), drawn.max()], days[[0, -1]], atol=0.5)
    plt.figure()
    r.plot(curve)
    plt.gcf().canvas.draw()
    assert any("Feb" in text.get_text() for text in plt.gca().get_xticklabels())


@pytest.mark.parametrize("unit", ["D", "s"])
@pytest.mark.parametrize("name", ["fit_curve", "band", "prediction", "lowess"])
def test_the_frame_of_a_curve_has_its_times(name, unit):
    d = daily(unit)
    np.testing.assert_array_equal(r.as_data_frame(CURVES[name](d)).iloc[:, 0], d["t"])


def test_abline_follows_wider_limits():
    ax = plt.subplots()[1]
    r.plot([1, 2], [1, 2], ax=ax)
    r.abline(1, 2, ax=ax)
    ax.set_xlim(-10, 10)
    ax.figure.canvas.draw()
    np.testing.assert_allclose(ax.lines[-1].get_xydata(), [[-10, -19], [10, 21]])


def test_panels_within_your_axes_follow_the_layout():
    figure, (host, _) = plt.subplots(2, layout="constrained")
    r.pairs(np.column_stack([X, Y]), ax=host)
    host.set_position((0.5, 0.5, 0.4, 0.4))
    figure.canvas.draw()
    for cell in figure.axes[2:]:
        assert host.bbox.padded(1).contains(*cell.bbox.p0)
        assert host.bbox.padded(1).contains(*cell.bbox.p1)


@pytest.mark.parametrize(
    "fit",
    [
        lambda d: r.smooth_spline(d.times, d.accel),
        lambda d: r.locfit("accel ~ lp(times, h=9)", d),
        lambda d: r.locfit_raw(d.times, d.accel),
    ],
)
def test_a_band_takes_its_labels_from_the_fit(fit):
    ax = plt.subplots()[1]
    r.plot(r.confidence_band(fit(r.data("mcycle"))), ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("times", "accel")


def test_matplotlibs_word_for_a_label_gets_rs():
    with pytest.raises(TypeError, match="Did you mean 'xlab'"):
        r.plot(X, Y, xlabel="x")
