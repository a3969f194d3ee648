"""What the plotting functions draw: the artists' data, colours and text."""

import datetime

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose, assert_array_equal

import nprpy as r
from nprpy._graphics.parameters import line_types

X, Y = np.array([1.0, 2, 3, 4]), np.array([2.0, 5, 3, 4])


def hexes(colours):
    return [to_hex(colour, keep_alpha=True).upper() for colour in colours]


def shown(labels):
    plt.gcf().canvas.draw()
    return [label.get_text() for label in labels()]


def pixels():
    plt.gcf().canvas.draw()
    return np.array(plt.gcf().canvas.buffer_rgba())


@pytest.mark.parametrize(
    ("arguments", "x", "labels"),
    [
        ((Y,), X, ("Index", "x")),
        ((pd.Series(X, name="a", index=[9, 3, 1, 0]), pd.Series(Y, name="b")), X, ("a", "b")),
        ((np.c_[2 * X, Y, X],), 2 * X, ("x[, 1]", "x[, 2]")),
        ((pd.DataFrame({"u": 3 * X, "v": Y}),), 3 * X, ("u", "v")),
        (({"x": -X, "y": Y},), -X, ("x", "y")),
        (("Y ~ log(X)",), np.log(X), ("log(X)", "Y")),
        (("v ~ u", {"u": X, "v": Y}), X, ("u", "v")),
    ],
)
def test_plot_takes_every_form_of_coordinates(arguments, x, labels):
    r.plot(*arguments)
    ax = plt.gca()
    assert_allclose(ax.collections[0].get_offsets(), np.c_[x, Y])
    assert (ax.get_xlabel(), ax.get_ylabel()) == labels


@pytest.mark.parametrize(
    ("kind", "lines", "collections"),
    [*zip("plbcohsSn", (0, 1, 1, 1, 1, 0, 1, 1, 0), (1, 0, 1, 0, 1, 1, 0, 0, 0), strict=True)],
)
def test_types(kind, lines, collections):
    r.plot(X, Y, type=kind)
    ax = plt.gca()
    assert (len(ax.lines), len(ax.collections)) == (lines, collections)
    if kind in "sS":
        assert_array_equal(ax.lines[0].get_path().vertices[1], (2, 2) if kind == "s" else (1, 5))
    if kind == "h":
        assert_array_equal(ax.collections[0].get_segments()[1], [(2, 0), (2, 5)])


def test_parameters_are_recycled_past_missing_points():
    r.plot([1, np.nan, 3, 4, 5], range(5), col=[2, "blue", "#00ff0080"], pch=16, cex=[1, 2])
    marks = plt.gca().collections[0]
    assert hexes(marks.get_facecolors()) == ["#DF536BFF", "#00FF0080", "#DF536BFF", "#0000FFFF"]
    assert_allclose(marks.get_sizes() / marks.get_sizes()[0], [1, 1, 4, 1])


def test_a_factor_picks_from_the_palette_and_follows_a_subset():
    group = r.factor(["b", "a", None, "b"])
    before = r.palette(["gold", "navy"])
    try:
        r.plot("Y ~ X", subset="X > 1", col=group)
    finally:
        r.palette(before)
    assert hexes(plt.gca().collections[0].get_edgecolors())[::2] == ["#FFD700FF", "#000080FF"]
    assert plt.gca().collections[0].get_edgecolors()[1, 3] == 0


def test_symbols_differ_and_are_painted_as_in_r():
    r.plot(range(26), pch=range(26), col="red", bg="blue")
    marks = plt.gca().collections[0]
    fills = [code[:7] if code[7:] == "FF" else None for code in hexes(marks.get_facecolors())]
    assert fills == [None] * 15 + ["#FF0000"] * 6 + ["#0000FF"] * 5
    assert_array_equal(np.flatnonzero(marks.get_edgecolors()[:, 3] == 0), [15, 16, 17, 18])
    assert len({path.vertices.tobytes() for path in marks.get_paths()[:15]}) == 15


def test_lines_keep_the_limits_and_paint_in_order():
    r.plot(X, Y, type="n")
    ax, limits = plt.gca(), r.par("usr")
    r.lines([0, 9], [3.5, 3.5], col="red", lwd=40)
    r.polygon([2, 3, 3, 2], [0, 0, 9, 9], col="blue")
    assert_array_equal(r.par("usr"), limits)
    assert ax.lines[0].get_linewidth() == 30
    image = pixels()[::-1]
    for x, colour in ((1.5, (255, 0, 0)), (2.5, (0, 0, 255))):
        column, row = ax.transData.transform((x, 3.5)).astype(int)
        assert tuple(image[row, column, :3]) == colour


def test_line_types_by_number_name_and_digits():
    r.plot(X, Y, type="n")
    r.abline(h=[2, 3, 4, 5, 6], lty=[1, 0, 2, "dashed", "44"])
    assert [line.get_linestyle() for line in plt.gca().lines] == ["-", "None", "--", "--", "--"]


def test_abline_of_a_fit():
    r.plot(X, Y)
    r.abline(r.lm("Y ~ X"), v=2)
    sloped, upright = plt.gca().lines
    assert_allclose(sloped.get_ydata(), 2.5 + 0.4 * sloped.get_xdata())
    assert list(upright.get_xdata()) == [2, 2]


def test_shapes():
    r.plot(X, Y, type="n")
    r.segments(X, 0, y1=Y, col=[1, 2])
    r.rect([1, 2], 2, [2, 3], 4, col="gold", border=np.nan)
    r.polygon([1, 2, 3, np.nan, 2, 3, 4], [2, 3, 2, np.nan, 4, 5, 4], col=[2, 3])
    r.arrows(1, 3, 4, 3, length=0.1, angle=90)
    r.rug([1.5, 2.5])
    segments, boxes, polygons, _, barb, _, rug = plt.gca().collections
    assert_array_equal(segments.get_segments()[3], [(4, 0), (4, 4)])
    assert hexes(segments.get_edgecolors()) == ["#000000FF", "#DF536BFF"] * 2
    assert_array_equal(boxes.get_paths()[1].vertices[:4], [(2, 2), (3, 2), (3, 4), (2, 4)])
    assert hexes(polygons.get_facecolors()) == ["#DF536BFF", "#61D04FFF"]
    extent = np.ptp(plt.gca().transData.transform(barb.get_segments()[0]), axis=0)
    assert_allclose(extent / plt.gcf().dpi, (0, 0.1), atol=1e-9)
    assert [segment[0, 0] for segment in rug.get_segments()] == [1.5, 2.5]
    with pytest.warns(UserWarning, match="clipped"):
        r.rug(9)


def test_text_is_recycled_and_placed():
    r.plot(X, Y)
    r.text(X, Y, ["a", 0.25, None], pos=[4, 2], col=[2, 4])
    first, second, last = plt.gca().texts
    assert [t.get_text() for t in (first, second, last)] == ["a", "0.25", "a"]
    assert last.get_position() == (4, 4)
    assert first.get_window_extent().x0 > plt.gca().transData.transform((1, 2))[0]
    assert second.get_window_extent().x1 < plt.gca().transData.transform((2, 5))[0]


def test_labels_are_never_read_as_markup():
    odd = r"_$\frac{a$"  # as mathematics this would not even parse
    r.plot(X, Y, main=odd, sub=odd, xlab=odd, ylab=odd, xaxt="n")
    r.text(2, 3, odd), r.mtext(odd), r.axis(1, 2, odd), r.legend("top", odd, lty=1, title=odd)
    r.contour(X, X, np.outer(X, X), levels=6, labels=odd, add=True)
    plt.gcf().canvas.draw()
    assert plt.gca().get_title() == plt.gca().get_legend().get_texts()[0].get_text() == odd


def test_titles_fit_on_the_page_and_miss_the_tick_labels():
    r.plot(X * 1e5, Y, main="main", xlab="x", ylab="y", cex_axis=1.3, cex_lab=1.3)
    r.mtext("note", line=1, adj=0, cex=1.3)
    ax, page = plt.gca(), plt.gcf().bbox
    plt.gcf().canvas.draw()
    texts = [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    texts += [t for t in ax.get_xticklabels() + ax.get_yticklabels() if t.get_text()]
    boxes = [text.get_window_extent() for text in texts]
    assert all(page.contains(*corner) for box in boxes for corner in box.get_points())
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert ax.texts[0].get_window_extent().x0 == pytest.approx(ax.bbox.x0)


def test_tick_labels():
    r.plot([0, 1], [1e9, 1e9 + 1], las=1)
    assert shown(plt.gca().get_xticklabels) == ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]
    assert shown(plt.gca().get_yticklabels)[1] == "1000000000.2"
    r.plot(X, Y, xaxt="n")
    r.axis(1, [1, 1.1, 4], ["a long label", "another", "last"])
    assert shown(plt.gca().get_xticklabels) == ["a long label", "", "last"]


@pytest.mark.parametrize("kind", [datetime.date, datetime.datetime])
def test_dates_are_labelled_as_dates(kind):
    r.plot([kind(year, 1, 1) for year in (2020, 2021, 2022, 2024)], Y)
    assert "2022" in shown(plt.gca().get_xticklabels)


def test_timestamps_are_not_drawn_on_an_axis_of_dates():
    days = np.array(["2020-01-01", "2020-02-01", "2020-03-01", "2020-04-01"], "datetime64[D]")
    stamps = days.astype("datetime64[s]")
    r.plot(days, Y)
    r.lines("y ~ x", {"x": days, "y": Y})
    assert_allclose(plt.gca().lines[-1].get_xdata(), days.astype(float))
    for arguments in [(stamps, Y), ("y ~ x", {"x": stamps, "y": Y})]:
        with pytest.raises(TypeError, match="'x' holds timestamps"):
            r.lines(*arguments)


@pytest.mark.parametrize(("xjust", "yjust"), [(0, 1), (1, 0), (0.5, 0.5), (0.3, 0.9)])
def test_legend_by_position(xjust, yjust):
    r.plot(X, Y)
    box = r.legend(3, 4, ["a", "longer"], lwd=2, xjust=xjust, yjust=yjust).rect
    assert_allclose((box.left + xjust * box.w, box.top - (1 - yjust) * box.h), (3, 4))


def test_legend_keys_and_a_second_legend():
    r.plot(X, Y)
    layout = r.legend("bottomright", legend=["a", "b"], col=[2, 4], lty=[1, 2], pch=[np.nan, 16])
    r.legend("topleft", ["c"], fill="gold", bty="n")
    first, second = plt.gca().get_legend(), plt.gca().artists[0]
    keys = first.legend_handles
    assert hexes(key.get_color() for key in keys) == ["#DF536BFF", "#2297E6FF"]
    assert [key.get_linestyle() for key in keys] == ["-", "--"]
    assert [key.get_markersize() > 0 for key in keys] == [False, True]
    assert hexes([second.legend_handles[0].get_facecolor()]) == ["#FFD700FF"]
    assert layout.rect.left + layout.rect.w == pytest.approx(r.par("usr")[1])
    assert layout.rect.top > layout.text.y[0] > layout.text.y[1] > r.par("usr")[2]


def test_matplot_and_curve():
    r.matplot(X, np.c_[Y, -Y], type="l")
    added = r.curve(np.sqrt, add=True, n=4)
    _, second, root = plt.gca().lines
    assert_array_equal(second.get_ydata(), -Y)
    assert (hexes([second.get_color()]), second.get_linestyle()) == (["#DF536BFF"], "--")
    assert_allclose(root.get_xydata(), np.c_[X, np.sqrt(X)])
    assert_allclose(added.x, X)
    assert_allclose(r.plot(np.log, 1, 100, n=3, log="x").x, [1, 10, 100])
    assert plt.gca().get_ylabel() == "log(x)"


def test_factors_and_frames():
    iris = r.data("iris")
    r.plot(iris.Species)
    assert [path.vertices[2, 1] for path in plt.gca().collections[0].get_paths()] == [50] * 3
    assert shown(plt.gca().get_xticklabels) == ["setosa", "versicolor", "virginica"]
    assert_allclose(r.plot(iris.Species, iris["Sepal.Length"]).stats[2], [5, 5.9, 6.5])
    r.plot("Species ~ Petal.Width", iris)
    areas = [np.prod(np.ptp(p.vertices, axis=0)) for p in plt.gca().collections[0].get_paths()]
    assert_allclose(np.reshape(areas, (-1, 3)).sum(axis=0), 1 / 3)
    r.plot(r.table([1, 1, 5]))
    assert_array_equal(
        plt.gca().collections[0].get_segments(), [[(1, 0), (1, 2)], [(5, 0), (5, 1)]]
    )


def test_pairs():
    frame = pd.DataFrame({"a": X, "b": Y, "c": -X})
    r.plot(frame, col=2)
    panels = plt.gcf().axes[1:]
    assert [panels[k].texts[0].get_text() for k in (0, 4, 8)] == ["a", "b", "c"]
    assert_array_equal(panels[5].collections[0].get_offsets(), np.c_[-X, Y])
    r.pairs("~ a + b", frame, lower_panel=None, upper_panel=r.lines)
    assert [len(ax.lines) for ax in plt.gcf().axes[1:]] == [0, 1, 0]


def test_image_rows_follow_x():
    r.image([1, 2], [10, 20, 30], [[0, 1, 2], [3, np.nan, 9]], col=["red", "blue"], zlim=(0, 3))
    ax = plt.gca()
    assert_array_equal(r.par("usr"), (0.5, 2.5, 5, 35))
    image = pixels()[::-1]
    places = ax.transData.transform([(1, 20), (1, 30), (2, 10), (2, 20), (2, 30)]).astype(int)
    red, blue, white = [255, 0, 0], [0, 0, 255], [255] * 3
    assert image[places[:, 1], places[:, 0], :3].tolist() == [red, blue, blue, white, white]


def test_contour_levels():
    r.contour(X, X, np.add.outer(10 * X, 0 * X), levels=[35, 15, 99], col=[2, 4], drawlabels=False)
    lines = plt.gca().collections[0]
    assert [set(path.vertices[:, 0]) for path in lines.get_paths()] == [{1.5}, {3.5}]
    assert hexes(lines.get_edgecolors()) == ["#2297E6FF", "#DF536BFF"]


def test_persp_draws_far_facets_first():
    view = r.persp([0, 1], [0, 1, 2], [[0, 0, 0], [1, 1, 1]], col=["red", "blue"], box=False)
    facets = plt.gca().collections[0]
    assert hexes(facets.get_facecolors()) == ["#0000FFFF", "#FF0000FF"]
    corner = r.trans3d(0, 0, 0, view)
    assert_allclose(facets.get_paths()[1].vertices[0], (corner.x[0], corner.y[0]))


def test_large_clouds_are_grouped_by_look():
    x = np.arange(60_000.0)
    r.plot(x, x % 7, col=[2, 3, 4], pch=16)
    groups = plt.gca().collections
    assert_array_equal(np.sort(np.concatenate([g.get_offsets()[:, 0] for g in groups])), x)
    for group in groups:
        (residue,) = set(group.get_offsets()[:, 0] % 3)
        assert hexes(group.get_facecolors()) == [r.palette()[int(residue) + 1] + "FF"]


def test_a_plot_does_not_follow_later_changes_to_its_data():
    y = Y.copy()
    r.plot(X, y, type="l")
    y[:] = 0
    assert_array_equal(plt.gca().lines[0].get_ydata(), Y)


def test_a_function_in_a_legend_stands_by_its_name():
    r.plot(None, xlim=(0, 1), ylim=(0, 1))
    r.legend(1, 0, legend=[np.sin, lambda x: x, 0.5], col=[2, 3, 4], lwd=3, xjust=1, yjust=0)
    assert shown(plt.gca().get_legend().get_texts) == ["sin(x)", "f(x)", "0.5"]


def test_numbered_line_types_recycle_and_only_text_is_hex():
    assert line_types(range(7, 19)).tolist() == 2 * line_types(range(1, 7)).tolist()
    assert line_types("12").tolist() == ["12"]
