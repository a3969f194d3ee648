import numpy as np
import pytest
from numpy.testing import assert_allclose

import nprpy as r

RNG = np.random.default_rng(1)
X, W = RNG.uniform(size=(60, 2)), RNG.integers(0, 4, 60)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize(
    ("x", "ends"), [(X, {}), (X[:, 0], {}), (X[:, 0], {"lower": 0, "upper": 1})]
)
def test_whole_weights_repeat_rows(x, ends, kernel):
    fit = r.kernel_density(x, 0.2, kernel, weights=W * 1e-200, **ends)
    twin = r.kernel_density(x.repeat(W, axis=0), 0.2, kernel, **ends)
    assert_allclose(r.fitted(fit), r.predict(twin, x), atol=1e-10)
    some = r.kernel_density(x, 0.2, kernel, weights=3.0 * (W > 0), **ends)
    assert r.cv_score(some) == pytest.approx(
        r.cv_score(r.kernel_density(x[W > 0], 0.2, kernel, **ends))
    )


@pytest.mark.parametrize("w", [W, np.append(W[2:], [1e6, 1e12])])
@pytest.mark.parametrize("d", [1, 2])
def test_the_score_is_a_weighted_mean_over_pairs(d, w):
    squares, pairs = ((X[:, None, :d] - X[:, :d]) ** 2).sum(axis=2), np.outer(w, w)
    once, twice = (np.exp(-squares / v / 2) / (2 * np.pi * v) ** (d / 2) for v in (0.01, 0.02))
    others = pairs * (1 - np.eye(60))
    expected = np.average(twice, weights=pairs) - 2 * np.average(once, weights=others)
    assert r.cv_score(r.kernel_density(X[:, :d], 0.1, weights=w)) == pytest.approx(expected)
