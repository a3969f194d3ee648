import matplotlib.pyplot as plt
import numpy as np
import pytest

from nprpy import data, plot, predict, svm, tune_control, tune_svm
from nprpy.testing import assert_matches


@pytest.fixture
def iris():
    return data("iris")


def tuned(iris, **ranges):
    return tune_svm("Species ~ .", iris, tunecontrol=tune_control(cross=2), **ranges)


def test_regions_hold_the_points_that_are_predicted_to_lie_in_them(iris):
    fit, held = svm("Species ~ .", iris), {"Sepal.Length": 4, "Sepal.Width": 3}
    plot(fit, iris, "Petal.Width ~ Petal.Length", slice=held)
    regions = plt.gca().collections[0].get_paths()
    plane = {"Petal.Length": [1.5, 4, 6], "Petal.Width": [0.3, 1.3, 2.2]}
    codes = predict(fit, plane | {name: [value] * 3 for name, value in held.items()}).codes
    assert sorted(codes) == [0, 1, 2]
    for code, point in zip(codes, zip(*plane.values(), strict=True), strict=True):
        assert regions[code].contains_point(point)


def test_support_vectors_are_found_among_all_the_rows_of_the_data(iris):
    iris.loc[60, "Sepal.Width"] = np.nan
    fit = svm("Species ~ Sepal.Width + Petal.Width", iris, subset=range(50, 150), scale=False)
    plot(fit, iris, fill=False, svSymbol=4, dataSymbol=1)
    drawn = plt.gca().collections[-1].get_offsets().tolist()
    assert sorted(drawn) == sorted(fit.SV.values[:, ::-1].tolist())


def test_regions_need_a_plane_and_classes(iris):
    with pytest.raises(ValueError, match="'formula' must name the two columns"):
        plot(svm("Species ~ .", iris), iris)
    with pytest.raises(ValueError, match="'slice' names 'Sepal'"):
        plot(svm("Species ~ .", iris), iris, "Petal.Width ~ Petal.Length", slice={"Sepal": 1})
    with pytest.raises(TypeError, match="classifies"):
        plot(svm("Sepal.Length ~ .", iris), iris)


def test_one_parameter_is_drawn_against_the_error(iris):
    result = tuned(iris, cost=[0.01, 1, 100])
    plot(result, transform_x=np.log10, type="contour")
    expected = np.column_stack([[-2, 0, 2], result.performances.error])
    assert_matches(plt.gca().collections[-1].get_offsets(), expected)


def test_two_parameters_span_a_surface(iris):
    result = tuned(iris, gamma=[0.1, 2], cost=[0.01, 1, 5])
    plot(result, swapxy=True)
    ax, errors = plt.gca(), result.performances.error
    assert_matches([ax.get_xlim(), ax.get_ylim()], [[0.01, 5], [0.1, 2]])
    assert (ax.collections[0].zmin, ax.collections[0].zmax) == (errors.min(), errors.max())
    plot(result, type="perspective")
    assert {"gamma", "cost", "error"} <= {text.get_text() for text in plt.gca().texts}
