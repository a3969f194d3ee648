import numpy as np
import pytest

from nprpy._numerics.linear_algebra import serial_product
from nprpy.testing import assert_matches


@pytest.mark.parametrize(
    ("m", "k", "n"), [(3, 4, 5), (1001, 40, 40), (70, 300, 101), (1, 900, 999), (99, 5000, 3)]
)
@pytest.mark.parametrize("order", "CF")
def test_serial_product_is_the_matrix_product(m, k, n, order):
    rng = np.random.default_rng(0)
    a, b = (np.asarray(rng.normal(size=shape), order=order) for shape in ((m, k), (k, n)))
    assert_matches(serial_product(a, b), a @ b, 1e-13)
