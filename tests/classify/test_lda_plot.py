import matplotlib.pyplot as plt
import numpy as np
import pytest

from nprpy import data, density, lda, plot, predict
from nprpy.testing import assert_matches


@pytest.fixture
def fit():
    return lda("Species ~ .", data("iris"))


def test_two_scores_are_drawn_as_labels_on_equal_scales(fit):
    plot(fit, abbrev=1)
    ax = plt.gca()
    labels = [text for text in ax.texts if text.get_text() in ("s", "vrs", "vrg")]
    assert_matches([text.get_position() for text in labels], predict(fit).x)
    assert_matches(np.ptp(ax.get_xlim()) / ax.bbox.width, np.ptp(ax.get_ylim()) / ax.bbox.height)


def test_a_panel_function_gets_each_pair_of_three_scores():
    iris, planes = data("iris"), []
    plot(lda(iris.iloc[:, :4], np.arange(150) % 4), lambda x, y, **pars: planes.append(len(x)))
    assert planes == [150] * 6


def test_one_score_gets_a_histogram_for_each_group(fit):
    plot(fit, dimen=1)
    bars = [ax.collections[-1].get_paths() for ax in plt.gcf().axes[1:]]
    areas = [sum(np.prod(bar.get_extents().size) for bar in group) for group in bars]
    assert_matches(areas, [1, 1, 1])


def test_densities_share_a_panel(fit):
    plot(fit, dimen=1, type="density")
    curves = [line.get_xydata() for line in plt.gca().lines if len(line.get_xdata()) > 100]
    modes = [curve[curve[:, 1].argmax(), 0] for curve in curves]
    np.testing.assert_allclose(modes, [7.6, -1.8, -5.8], atol=0.7)  # the groups' mean scores


def test_each_curve_is_the_density_of_its_group(fit):
    plot(fit, dimen=1, type="density")
    curves = [line.get_xydata() for line in plt.gca().lines if len(line.get_xdata()) > 100]
    scores = predict(fit).x[:, 0].reshape(3, 50)
    # R's curves, which all have the first group's bandwidth, peak at these heights.
    peaks = [curve[:, 1].max() for curve in curves]
    np.testing.assert_allclose(peaks, [0.4334594, 0.3610188, 0.3365992], atol=3e-3)
    for curve, group in zip(curves, scores, strict=True):
        expected = density(group, bw=density(scores[0], bw="SJ").bw, from_=-10, to=10)
        # The two are binned on different grids.
        np.testing.assert_allclose(curve, np.column_stack([expected.x, expected.y]), atol=1e-3)
