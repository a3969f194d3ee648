"""The selectors of MASS and ks, `bkfe`, `truehist`, and the pictures and frames of surfaces."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nprpy as r
from nprpy._density.surfaces import mass_levels
from nprpy.testing import assert_matches

pytestmark = pytest.mark.filterwarnings("ignore:minimum occurred")


@pytest.fixture(scope="module")
def x():
    r.set_seed(6)
    x = r.rnorm(4200).reshape(6, 700).T.copy()
    x[:, 1] = x[:, 0] + 3 * x[:, 1] + 8 * (x[:, 2] > 0.5)
    x[:, 2] = np.exp(x[:, 2] / 3)
    return x


@pytest.fixture
def stored(r_output):
    return r_output("density/selectors")


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    plt.close(figure)


@pytest.mark.parametrize(("name", "n", "j"), [("a", 80, 0), ("b", 700, 1), ("c", 300, 2)])
def test_bandwidths_on_a_line(stored, x, name, n, j):
    v = x[:n, j]
    sd = r.sd(v)
    ours = {
        "ucv": r.ucv(v),
        "bcv": r.bcv(v),
        "SJ": r.width_SJ(v),
        "dpi": r.width_SJ(v, method="dpi"),
        "ucv_given": r.ucv(v, 500, sd / 2, 3 * sd),
        "bcv_given": r.bcv(v, 2000, upper=3 * sd),
        "SJ_given": r.width_SJ(v, 500, sd / 20, sd),
        "hpi": r.hpi(v),
        "one_stage": r.hpi(v, 1, bgridsize=200),
        "kde": r.kde(v).h,
        "bkfe": [r.bkfe(v, order, sd / 2, range_x=(-20, 20)) for order in (0, 2, 4, 6)],
        "piled": r.bkfe(v, 2, sd / 2, 101, truncate=False),
    }
    assert_matches(ours, stored["line"][name])


def test_a_functional_of_counts(stored):
    assert_matches(r.bkfe([1, 4, 2, 5], 2, 1, range_x=(0, 2), binned=True), stored["counts"])


@pytest.mark.parametrize("d", [2, 3, 4, 5])
def test_bandwidth_matrices(stored, x, d):
    ours = {"one": r.Hpi(x[:90, :d], 1), "two": r.Hpi(x[:90, :d])}
    assert_matches(ours, stored["Hpi"][f"d{d}"], tol=1e-3)  # R's search stops early


def test_the_default_pilot_may_be_named():
    three = r.data("iris").iloc[:, :3]
    two = three.iloc[:, :2]
    np.testing.assert_array_equal(r.Hpi(two, pilot="samse"), r.Hpi(two))
    np.testing.assert_array_equal(r.Hpi(three, pilot="dscalar"), r.Hpi(three))
    with pytest.raises(NotImplementedError, match="only 'dscalar' is implemented for 'pilot'"):
        r.Hpi(three, pilot="samse")


def test_binned_bandwidth_matrices(stored, x):
    unbinned, ours = np.reshape(stored["unbinned"], (2, 2)), r.kde(x[:, :2]).H
    assert_matches(r.Hpi(x[:, :2], binned=False), unbinned, tol=1e-3)  # R's search stops early
    assert (
        0
        < np.abs(ours - unbinned).max()
        < np.abs(np.reshape(stored["binned"], (2, 2)) - unbinned).max()
    )
    for d in (3, 4):
        exact = r.Hpi(x[:, :d]).diagonal()
        assert r.Hpi(x[:, :d], binned=True).diagonal() == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("d", [1, 2])
def test_kde_withstands_a_far_outlier(x, d):
    clean, at = r.kde(x[:, :d]), x[:20, :d]
    spoilt = r.kde(np.r_[x[:, :d], np.full((1, d), 1e5)])
    assert r.predict(spoilt, at) == pytest.approx(r.predict(clean, at), rel=0.06)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("default", {}),
        ("FD", {"nbins": "FD"}),
        ("five", {"nbins": 5}),
        ("width", {"h": 1.5, "x0": 0.2, "prob": False}),
        ("breaks", {"breaks": [-20, 0, 3, 30]}),
    ],
)
def test_truehist(stored, x, ax, name, options):
    r.truehist(x[:, 1], ax=ax, **options)
    boxes = [path.get_extents() for path in ax.collections[0].get_paths()]
    ours = {"xleft": [box.x0 for box in boxes], "ytop": [box.y1 for box in boxes]}
    assert_matches(ours, stored["bars"][name])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: r.Hpi(x[:, 0]), "use hpi"),
        (lambda x: r.Hpi(x[:2, :2]), "more rows"),
        (lambda x: r.kde(x[:, [0, 0]]), "collinear"),
        (lambda x: r.bkfe(x[:, 0], 3, 1), "'drv' must be even"),
        (lambda x: r.truehist(x[:, 0], breaks=5), "'nbins'"),
        (lambda x: r.plot(r.kernel_density(x[:, :2], 1), cont=100), "'cont'"),
    ],
)
def test_bad_input_is_named(x, call, message):
    with pytest.raises(ValueError, match=message):
        call(x)


def test_contours_hold_their_shares_of_the_mass(ax):
    fit, shares = r.kernel_density([[0.0, 0.0]], H=np.diag([1.0, 900])), np.array([0.68, 0.95])
    exact = (1 - shares) / (2 * np.pi * 30)
    assert mass_levels(*fit._surface(), shares) == pytest.approx(exact, rel=0.02)
    r.plot(fit, cont=[68, 95], ax=ax)
    assert {text.get_text() for text in ax.texts} == {"68%", "95%"}


@pytest.mark.parametrize("kernel", ["gaussian", "tricube"])
def test_the_frame_of_a_surface_holds_its_predictions(x, kernel):
    fit = r.kernel_density(x[:50, :2], H=[[1, 1], [1, 4]], kernel=kernel, weights=x[:50, 2])
    frame = r.as_data_frame(fit)
    assert_matches(frame.density.to_numpy(), r.predict(fit, frame.iloc[:, :2].to_numpy()))


def test_a_kde_in_perspective_has_few_enough_facets_to_see(x, ax):
    r.plot(r.kde(x[:, :2]), display="persp", ax=ax)
    facets = max(ax.collections, key=lambda drawn: len(drawn.get_paths()))
    assert len(facets.get_paths()) == 2500
    assert len(np.unique(facets.get_facecolor(), axis=0)) > 5


def test_surfaces_print_briefly_and_become_frames(x):
    for fit in r.kde(x[:, :2]), r.kde2d(x[:, 0], x[:, 1], n=(30, 20)), r.bkde2D(x[:, :2], 1):
        assert len(str(r.summary(fit)).splitlines()) < 12
        assert r.as_data_frame(fit).shape[1] == 3
    fit = r.kde2d(x[:, 0], x[:, 1], n=(3, 2))
    assert r.as_data_frame(fit).iloc[4].tolist() == [fit.x[1], fit.y[1], fit.z[1, 1]]


def test_update_refits(x):
    fit = r.update(r.kernel_density(x[:, 0], 0.3), kernel="epan")
    assert (fit.h, fit.kernel) == (0.3, "epanechnikov")
    assert_matches(r.update(r.kde(x[:, 0]), h=2).estimate, r.kde(x[:, 0], h=2).estimate)
