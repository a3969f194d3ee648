"""Limits, ticks, colours and returned values against R's stored output."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches


@pytest.fixture
def stored(r_output):
    return r_output("graphics/geometry")


def frame(ends, **pars):
    r.plot(ends, ends, **pars)
    return {"usr": r.par("usr"), "ticks": plt.gca().get_xticks()}


def test_limits_and_ticks(stored):
    for i, ends in enumerate(zip(stored["low"], stored["high"], strict=True), 1):
        assert_matches(frame(ends), stored["linear"][str(i)])


def test_logarithmic_limits_and_ticks(stored):
    ranges = [(1, 5), (1, 9), (2, 15), (1, 50), (1, 500), (1, 2000), (1, 2e4), (1e-10, 1e10)]
    for i, ends in enumerate(ranges, 1):
        assert_matches(frame(ends, log="xy"), stored["logarithmic"][str(i)])


def test_degenerate_and_given_limits(stored):
    ours = {
        "zero": frame(0),
        "constant": frame(-30),
        "exact": frame([1, 8], xaxs="i"),
        "reversed": frame([1, 2], xlim=(7, 0)),
        "square": frame([1, 2], asp=2),
    }
    assert_matches(ours, stored["special"])


def test_colours(stored):
    ours = {
        "named": r.col2rgb(["red3", "green", "Light Blue", "gray", "grey62", "purple", "#1a2B3c"]),
        "numbered": r.col2rgb(range(1, 11)),
        "rgb": r.rgb(np.arange(11) / 10, 0.7, 0.25, 0.5),
        "gray": r.gray(np.arange(9) / 8),
        "bytes": r.rgb(10.7, 20, 255, maxColorValue=255),
        "rainbow": r.rainbow(7),
        "palette": r.palette(),
    }
    assert_matches(ours, stored["colours"])


def test_bar_positions(stored):
    heights = [[1, 2, 3], [4, 2, 1]]
    ours = {
        "plain": r.barplot([3, 1, 2], width=[1, 2, 3]),
        "plain_usr": r.par("usr"),
        "grouped": r.barplot(heights, beside=True),
        "stacked": r.barplot(heights, horiz=True),
        "stacked_usr": r.par("usr"),
    }
    assert_matches(ours, stored["bars"])


def test_box_statistics(stored):
    boxes = stored["boxes"]
    sprays = {"count": boxes["counts"], "spray": np.repeat(list("ABCDEF"), 12)}
    assert_matches(r.boxplot("count ~ spray", sprays), boxes["sprays"])
    assert_matches(r.par("usr"), boxes["sprays_usr"])
    assert_matches(r.boxplot(boxes["y"], range=0.5), boxes["gappy"])


def test_viewing_matrix(stored):
    z = np.outer([1, 2, 3], [1, 2, 3, 4])
    ours = {
        "turned": r.persp([1, 2, 3], [1, 2, 3, 4], z, theta=30, phi=20, expand=0.5),
        "unscaled": r.persp(z, scale=False, r=5, d=2, zlim=(0, 20)),
    }
    assert_matches(ours, stored["persp"])
