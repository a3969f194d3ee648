"""Fits at many bandwidths are made together, and must equal those made one by one."""

import numpy as np
import pytest

import nprpy as r

RNG = np.random.default_rng(4)
X = np.append(RNG.uniform(0, 1, 100), RNG.uniform(2, 3, 100))
COUNTS = RNG.poisson(np.exp(1 + np.sin(2 * X))).astype(float)


@pytest.mark.filterwarnings("ignore:there are no points")
@pytest.mark.parametrize(
    "options",
    [{}, {"family": "poisson"}, {"family": "poisson", "deg": 0}, {"dc": True, "deg": 1}],
)
@pytest.mark.parametrize(
    "alphas",
    [
        [[0.4, 0], [0.7, 0], [1.2, 0]],
        [[0, 1.2], [0.5, 0.3], [0, 2.0]],
        [[0, 0.3], [0, 0.35], [0, 2.0]],  # the narrow ones leave empty windows in the gap
    ],
)
def test_a_batch_gives_each_bandwidth_its_own_score(alphas, options):
    together = r.aicplot(X, COUNTS, alpha=alphas, **options)
    singly = [r.aicplot(X, COUNTS, alpha=[alpha], **options) for alpha in alphas]
    np.testing.assert_allclose(together.values, [one.values[0] for one in singly], rtol=1e-8)
    np.testing.assert_allclose(together.df, [one.df[0] for one in singly], rtol=1e-8)
