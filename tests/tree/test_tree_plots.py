import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches

IRIS = r.data("iris")


def texts():
    return [text.get_text() for text in plt.gca().texts]


def drawn_segments():
    return np.concatenate(
        [c.get_segments() for c in plt.gca().collections if hasattr(c, "get_segments")]
    )


def assert_labels_apart_and_whole():
    figure = plt.gcf()
    figure.canvas.draw()
    boxes = [text.get_window_extent() for text in plt.gca().texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.get_points())


def test_branches_and_labels_stand_at_the_nodes():
    fit = r.prune_tree(r.tree("Species ~ .", IRIS), best=3)
    r.plot(fit, type="u")
    assert [[1, -1], [1, 0]] in drawn_segments().tolist()
    assert len(drawn_segments()) == 8
    r.text_tree(fit, col="red")
    assert {text.get_text(): text.get_position() for text in plt.gca().texts} == {
        "setosa": (1, -1),
        "versicolor": (2, -2),
        "virginica": (3, -2),
        "Petal.Length < 2.45": (1.75, 0),
        "Petal.Width < 1.75": (2.5, -1),
    }
    assert {text.get_color() for text in plt.gca().texts} == {(1, 0, 0, 1)}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["0.246", "1.676", "Species:a"]),
        ({"pretty": 0, "label": None}, ["Species: setosa"]),
        ({"splits": False, "digits": 2}, ["0.25", "1.70"]),
        ({"splits": False, "all": True, "label": "n"}, ["150", "50", "100"]),
    ],
)
def test_what_text_writes(options, expected):
    fit = r.tree("Petal.Width ~ Species", IRIS, mindev=0.2)
    r.plot(fit)
    r.text(fit, **options)
    assert texts() == expected


@pytest.mark.parametrize("type", ["proportional", "uniform"])
@pytest.mark.parametrize("options", [{"cex": 1.3}, {"all": True}, {"srt": 90}])
def test_labels_neither_overlap_nor_leave_the_page(type, options):
    fit = r.tree("type ~ .", r.data("Pima.tr"))
    r.plot(fit, type=type)
    r.text(fit, **options)
    assert len(texts()) >= len(fit.frame) > 30
    assert_labels_apart_and_whole()
    assert min(text.get_fontsize() for text in plt.gca().texts) > 5


def test_a_partition_has_a_wall_per_split_and_a_label_per_cell():
    fit = r.prune_tree(r.tree("Species ~ Petal.Length + Petal.Width", IRIS), best=3)
    r.partition_tree(fit)
    assert_matches(drawn_segments().ravel(), [2.45, 0.04, 2.45, 2.56, 2.45, 1.75, 7.0475, 1.75])
    assert texts() == ["setosa", "versicolor", "virginica"]
    r.partition_tree(fit, "virginica", ordvars=["Petal.Width", "Petal.Length"])
    assert plt.gca().get_xlabel() == "Petal.Width"
    assert texts() == ["0.0000", "0.0926", "0.9780"]
    r.plot(IRIS["Petal.Length"], IRIS["Petal.Width"], xlim=(3, 7))
    r.partition_tree(fit, add=True)
    assert texts() == ["versicolor", "virginica"]
    r.partition_tree(r.tree("medv ~ lstat + rm", r.data("Boston"), mindev=0.003))
    assert_labels_apart_and_whole()


def test_one_predictor_and_classes_give_the_first_probability():
    steps = r.partition_tree(r.prune_tree(r.tree("Species ~ Petal.Length", IRIS), best=2))
    assert_matches(steps, {"x": [1, 2.45, 6.9], "y": [1, 0, 0]})
    assert_matches(plt.gca().get_ylim(), [-0.04, 1.04])


def test_a_sequence_is_drawn_in_steps_under_its_complexities():
    path = r.prune_misclass(r.tree("Species ~ .", IRIS))
    r.plot(path, order="d")
    ax = plt.gca()
    assert ax.lines[0].get_xydata().tolist()[2:6] == [[4, 4], [4, 6], [3, 6], [3, 50]]
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.xaxis_inverted()) == ("size", "misclass", True)
    ax.figure.canvas.draw()
    top = [label.get_text() for label in ax.child_axes[0].get_xticklabels()]
    assert top == ["-Inf", "0", "2", "44", "50"]


def test_what_cannot_be_drawn_is_named():
    fit = r.tree("Species ~ .", IRIS)
    with pytest.raises(ValueError, match="no plot yet"):
        r.text(fit)
    with pytest.raises(ValueError, match="uses 3"):
        r.partition_tree(fit)
    with pytest.raises(ValueError, match="'Species' is a factor"):
        r.partition_tree(r.tree("Petal.Width ~ Species", IRIS))
    r.plot(fit)
    with pytest.raises(ValueError, match="'label'"):
        r.text(fit, label="size")


@pytest.mark.parametrize(("page", "behind"), [("transparent", (1, 1, 1, 1)), ("red", (1, 0, 0, 1))])
def test_labels_hide_the_branches_behind_them(page, behind):
    fit = r.tree("Species ~ .", IRIS)
    r.par(bg=page)
    r.plot(fit)
    r.text(fit)
    assert {label.get_bbox_patch().get_facecolor() for label in plt.gca().texts} == {behind}
