"""The random stream under threads, forks and private seeds, and where it differs from R's."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.special

import nprpy as r
from nprpy._random.state import private_stream, stream
from nprpy._random.twister import draw_index, draw_uniform, normal_quantile

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def test_kernels_draw_what_the_functions_draw():
    r.set_seed(5)
    expected = [*r.runif(1000), *(r.sample(70_000, 1) - 1)]
    r.set_seed(5)
    with stream() as state:
        drawn = [draw_uniform(state) for _ in range(1000)]
        assert [*drawn, draw_index(state, 70_000)] == expected


def test_the_stream_is_numpys_twister():
    r.set_seed(9)
    twin = np.random.MT19937()
    with stream() as state:
        twin.state = {"bit_generator": "MT19937", "state": {"key": state[:624], "pos": 624}}
    np.testing.assert_array_equal(r.runif(2000), twin.random_raw(2000) / 2**32)


def test_normal_quantiles_far_into_the_tails():
    p = np.geomspace(1e-300, 0.999, 5000)
    np.testing.assert_allclose(r.qnorm(p), scipy.special.ndtri(p), rtol=1e-14)
    quantiles = [normal_quantile(value) for value in p]
    np.testing.assert_allclose(quantiles, scipy.special.ndtri(p), rtol=1e-14)


def test_a_private_stream_leaves_the_shared_one_alone():
    r.set_seed(2)
    expected = r.runif(3)
    r.set_seed(2)
    first = r.runif(1)
    with private_stream(2), private_stream(None):
        np.testing.assert_array_equal(r.runif(3), expected)
    np.testing.assert_array_equal(r.c(first, r.runif(2)), expected)


def test_threads_share_out_one_stream():
    r.set_seed(3)
    expected = r.runif(40 * 5000)
    r.set_seed(3)
    with ThreadPoolExecutor(4) as pool:
        drawn = np.concatenate(list(pool.map(r.runif, [5000] * 40)))
    np.testing.assert_array_equal(np.sort(drawn), np.sort(expected))


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_continues_the_stream_though_another_thread_holds_it():
    r.set_seed(4)
    expected = r.runif(2)
    r.set_seed(4)
    with ThreadPoolExecutor(1) as holder:
        holder.submit(stream().lock.acquire).result()
        try:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                drawn = pool.apply_async(r.runif, (2,)).get(30)
        finally:
            holder.submit(stream().lock.release)
    np.testing.assert_array_equal(drawn, expected)


@needs_fork
@pytest.mark.slow
def test_unseeded_forks_differ():
    script = "import os, nprpy as r; pid = os.fork(); print(r.runif(2)); pid and os.wait()"
    lines = subprocess.check_output([sys.executable, "-c", script]).splitlines()
    assert len(set(lines)) == 2


def test_positions_are_the_same_draw():
    r.set_seed(1)
    labels = r.sample(50, 10)
    r.set_seed(1)
    np.testing.assert_array_equal(r.sample(range(50), 10), labels - 1)


def test_a_sequence_of_one_is_the_population():
    assert r.sample([7]).tolist() == [7]


def test_rbinom_has_the_right_variance_for_billions_of_trials():
    r.set_seed(1)
    assert r.var(r.rbinom(2e5, 2e9, 0.5)) / 5e8 == pytest.approx(1, abs=0.01)


def test_counts_are_integers_unless_one_is_missing():
    assert r.rpois(3, 2).dtype == r.rbinom(3, 2, 0.5).dtype == r.sample(3).dtype == np.int64
    with pytest.warns(UserWarning, match="NAs produced"):
        assert np.isnan(r.rpois(2, [1, -1])).tolist() == [False, True]


def test_normals_invert_pairs_of_uniforms():
    r.set_seed(3)
    first, second = r.runif(400_000).reshape(-1, 2).T
    r.set_seed(3)
    expected = scipy.special.ndtri((np.floor(first * 2**27) + second) / 2**27)
    np.testing.assert_allclose(r.rnorm(200_000), expected, rtol=1e-13)


@pytest.mark.slow
def test_distribution_functions_do_not_load_numba():
    script = """
import sys
import nprpy as r
laws = dict(norm=(), unif=(), exp=(), gamma=(2,), chisq=(3,), t=(4,), pois=(30,), binom=(40, 0.3))
for law, parameters in laws.items():
    for kind in "dpq":
        getattr(r, kind + law)([0, 1], *parameters)
r.dnorm([1, 2, 3, 4], [0, 1])
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
