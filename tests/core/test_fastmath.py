from fractions import Fraction

import numpy as np
import pytest

from nprpy._core.kernel import REORDER, kernel
from nprpy._numerics.elementary import exact_mean, exp


@kernel(fastmath=REORDER)
def exp_each(x, out):
    for i in range(len(x)):
        out[i] = exp(x[i])


def fast_exp(x):
    out = np.empty(len(x))
    exp_each(np.array(x, dtype=float), out)
    return out


def test_exp_is_within_two_units_in_the_last_place():
    x = np.concatenate([np.linspace(-708, 709.78, 200_001), np.linspace(-2, 2, 200_001)])
    exact = np.exp(x)
    assert (np.abs(fast_exp(x) - exact) <= 2 * np.spacing(exact)).all()


def test_exp_at_the_ends_of_its_range():
    x = [0, -708.1, -1e300, -np.inf, 709.79, 1e300, np.inf, np.nan] * 5
    np.testing.assert_array_equal(fast_exp(x), [1, 0, 0, 0, np.inf, np.inf, np.inf, np.nan] * 5)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_the_exact_mean_is_correctly_rounded(scale):
    rng = np.random.default_rng(1)
    for n in (1, 3, 50, 5000):
        values = scale * rng.normal(0.1, 1, n)
        assert exact_mean(values) == float(sum(map(Fraction, values.tolist())) / n)
