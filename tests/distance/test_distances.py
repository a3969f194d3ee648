import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import nprpy as r
from nprpy._distance.cmdscale import block_lanczos
from nprpy.testing import assert_matches


@pytest.fixture
def expected(r_output):
    return r_output("scaling/distances")


def test_every_method_skips_gaps_as_r_does(expected):
    actual = {m: r.as_numeric(r.dist(expected["gappy"], m, p=3)) for m in expected["distances"]}
    assert_matches(actual, expected["distances"])


def test_prints_as_r(expected):
    x = expected["x"][:4]
    assert_matches(str(r.dist(x)), expected["printed"])
    assert_matches(str(r.dist(x, diag=True, upper=True)), expected["printed_whole"])
    assert r.attr(r.dist(x), "Size") == 4


def test_cmdscale_matches_r_up_to_sign(expected):
    plain = r.cmdscale(r.dist(expected["x"], "manhattan"), k=3, eig=True, x_ret=True)
    added = r.cmdscale(r.dist(expected["x"], "maximum"), add=True)
    assert_matches(plain._replace(points=abs(plain.points)), expected["plain"])
    assert_matches(added._replace(points=abs(added.points)), expected["added"])


@given(st.integers(0, 999), st.sampled_from([3, 17, 600]), st.sampled_from([1, 1e-150, 1e150]))
def test_distances_are_the_textbook_ones(seed, n, scale):
    x = np.random.default_rng(seed).normal(size=(n, 6))
    assert_matches(r.as_matrix(r.dist(x * scale)), scale * np.linalg.norm(x[:, None] - x, axis=2))


@pytest.mark.parametrize("scale", [1, 1e-150, 1e150])
def test_scaling_recovers_a_square_grid(scale):
    d = r.dist(scale * np.argwhere(np.ones((5, 5))))
    assert_matches(r.dist(r.cmdscale(d)).values, d.values)


@pytest.mark.parametrize("method", ["euclidean", "manhattan", "maximum"])
@pytest.mark.parametrize(("n", "k"), [(100, 2), (700, 1), (700, 4), (300, 9)])
def test_the_leading_axes_are_those_of_the_whole_spectrum(method, n, k):
    d = r.dist(np.random.default_rng(n).normal(size=(n, 10)) / np.arange(1, 11), method)
    assert_matches(r.cmdscale(d, k), r.cmdscale(d, k, eig=True).points)


def test_lanczos_finds_every_copy_of_an_eigenvalue_and_gives_up_on_zeros():
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(400, 5)))[0]
    matrix = axes * [2, 2, 2, 1, -3] @ axes.T
    values, vectors = block_lanczos(matrix, 4)
    assert_matches(values, [2, 2, 2, 1])
    assert_matches(vectors @ vectors.T, axes[:, :4] @ axes[:, :4].T)
    assert block_lanczos(matrix, 5) is None
    assert block_lanczos(np.zeros((400, 400)), 2) is None


@pytest.mark.parametrize("d", [3, 83, 700])
def test_tiles_of_rows_leave_no_seam(d):
    x = np.random.default_rng(d).normal(size=(600, d))
    assert_matches(r.dist(x, "manhattan").values, pdist(x, "cityblock"))


def test_bad_input():
    with pytest.raises(ValueError, match=r"1,000,000 rows would need .* use a sample"):
        r.dist(np.zeros(1_000_000))
    with pytest.raises(ValueError, match="'k' must be at most 2"):
        r.cmdscale(r.dist([1, 2, 4]), k=3)
    with pytest.raises(ValueError, match="'d' has missing"):
        r.cmdscale(r.dist([1, np.nan, 4]), k=1)
    with pytest.raises(ValueError, match="symmetric"):
        r.cmdscale([[0, 1], [2, 0]], k=1)
