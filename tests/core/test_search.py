import numpy as np
import pytest

from nprpy._core.kernel import kernel
from nprpy._numerics.search import count_below, count_below_from, window


@kernel
def searches(x, start, limit, inclusive):
    return (
        count_below(x, 0.0, limit, inclusive),
        count_below_from(x, start, 1.0, limit - 1.0, inclusive),
        window(x, limit, 1.0),
    )


@pytest.mark.parametrize("n", [0, 1, 2, 7, 40])
@pytest.mark.parametrize("side", ["left", "right"])
def test_searches_agree_with_numpy(n, side):
    x = np.sort(np.random.default_rng(n).integers(0, 9, n)).astype(float)
    for limit in np.arange(-1, 10, 0.5):
        count = np.searchsorted(x, limit, side)
        near = np.searchsorted(x, limit - 1), np.searchsorted(x, limit + 1, "right")
        for start in range(n + 1):
            assert searches(x, start, limit, side == "right") == (count, max(count, start), near)
