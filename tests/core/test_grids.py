import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nprpy._core.grids import even_grid


@pytest.mark.parametrize("count", [0, 1, 2, 50, 1025])
@pytest.mark.parametrize("ends", [(0.1, 0.7), (3.0, -1e9), (2.0, 2.0)])
def test_an_even_grid_is_linspace(ends, count):
    assert_array_equal(even_grid(*ends, count), np.linspace(*ends, count))
