"""Palettes, quantile plots and equal scales against R's stored output."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nprpy as r
from nprpy.testing import assert_matches


@pytest.fixture
def stored(r_output):
    return r_output("graphics/additions")


def test_palettes(stored):
    def each(palette, **options):
        return np.concatenate([palette(n, **options) for n in [*range(14), 20, 50, 64, 100, 256]])

    ours = {
        "heat": each(r.heat_colors),
        "terrain": each(r.terrain_colors),
        "topo": each(r.topo_colors),
        "gray": each(r.gray_colors),
        "rainbow": each(r.rainbow, s=0.6, v=0.8, start=0.7, end=0.1),
        "faint": each(r.heat_colors, alpha=0.4, rev=True),
        "light": each(r.grey_colors, start=1, end=0.2, gamma=1.5, alpha=0.5),
    }
    assert_matches(ours, stored["palettes"])


def test_normal_quantiles(stored):
    long = np.round(np.sin(np.arange(1, 41)) ** 3, 1)
    ours = {
        "short": r.qqnorm([3, np.nan, 1, 1, 7, 2.5]),
        "ten": r.qqnorm(long[:10]),
        "eleven": r.qqnorm(long[:11], plot_it=False),
        "turned": r.qqnorm(long, datax=True, ylim=(-3, 3)),
        "usr": r.par("usr"),
    }
    assert_matches(ours, stored["quantiles"])
    assert (plt.gca().get_xlabel(), len(plt.get_fignums())) == ("Sample Quantiles", 3)


@pytest.mark.parametrize("datax", [False, True])
def test_the_line_passes_through_the_quartiles(datax):
    y = [1, 2, np.nan, 4, 8, 16]
    r.qqnorm(y, datax=datax), r.qqline(y, datax)
    theory, sample = plt.gca().lines[0].get_xydata().T[:: -1 if datax else 1]
    assert np.interp(r.qnorm([0.25, 0.75]), theory, sample) == pytest.approx([2, 8])


def test_equal_quartiles_give_an_upright_line():
    y = [0, 1, 1, 1, 5]
    r.qqnorm(y, datax=True), r.qqline(y, datax=True)
    assert list(plt.gca().lines[0].get_xdata()) == [1, 1]


def test_equal_scales(stored):
    def scaled(**options):
        r.eqscplot([1, 2, 10], [3, 5, 4], **options)
        return r.par("usr")

    ours = {
        "plain": scaled(),
        "tol": scaled(tol=0.2),
        "ratio": scaled(ratio=7),
        "uin": scaled(uin=0.3),
        "both": scaled(uin=(0.3, 1)),
        "uin_ratio": scaled(uin=0.3, ratio=2),
        "ylim": scaled(ylim=(-20, 20)),
        "reversed": scaled(xlim=(20, 0)),
    }
    assert_matches(ours, stored["equal"])
    with pytest.raises(ValueError, match="'uin' is too large"):
        scaled(uin=5)
