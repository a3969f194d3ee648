import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nprpy._numerics.sorting import argsort, gather, sort_with_order

RNG = np.random.default_rng(1)
LARGE = {
    "normal": RNG.standard_normal(70_000),
    "ties": RNG.integers(-3, 4, 70_000) * 1.0,
    "cluster and outliers": np.r_[1 + RNG.random(70_000) * 1e-11, -1e300, 1e300],
}


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0]), max_size=60))
def test_order_is_numpys_stable_order(values):
    values = np.array(values, dtype=float)
    np.testing.assert_array_equal(argsort(values), np.argsort(values, kind="stable"))


@pytest.mark.parametrize("name", LARGE)
def test_large_inputs_are_sorted_stably(name):
    values = LARGE[name]
    ordered, order = sort_with_order(values)
    np.testing.assert_array_equal(order, np.argsort(values, kind="stable"))
    np.testing.assert_array_equal(ordered, np.sort(values))


@pytest.mark.parametrize("n", [1, 50, 200_001])
def test_columns_are_gathered_in_one_order(n):
    rng = np.random.default_rng(n)
    columns, order = rng.random((3, n)), rng.permutation(n)
    np.testing.assert_array_equal(gather(list(columns), order), columns[:, order])
