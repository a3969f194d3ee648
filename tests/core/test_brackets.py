import numpy as np
import pytest

from nprpy._numerics.selection import median_deviation, near_ranks, order_statistics, quantiles

N = 200_003
NORMAL = np.random.default_rng(0).normal(size=N)
SAMPLES = {
    "normal": NORMAL,
    "sorted": np.sort(NORMAL),
    "tied": NORMAL.round(),
    "constant": np.ones(N),
    "infinite": np.where(abs(NORMAL) > 1, np.inf * NORMAL, NORMAL),
    "strided": np.repeat(NORMAL, 2)[::2],
    # The subsample takes every 59th value, and so sees only the outliers.
    "misleading": NORMAL + 100 * (np.arange(N) % 59 == 0),
}
RANKS = [[0], [N - 1], [0, N - 1], [N // 2], [50_000, 50_001, 150_000], [50_000, 51_000], [9, 9]]


@pytest.mark.parametrize("name", SAMPLES)
def test_long_vectors_have_the_order_statistics_of_a_sort(name):
    x = SAMPLES[name]
    for ranks in [*RANKS, range(0, N, 9000)]:
        assert order_statistics(x, ranks) == np.sort(x)[list(ranks)].tolist()
    assert quantiles(x, [0.75, 0.25]) == pytest.approx(np.quantile(x, [0.75, 0.25]), rel=1e-14)
    for even in (x, x[1:]):
        assert median_deviation(even) == np.median(abs(even - np.median(even)))


def test_few_values_are_kept_unless_the_subsample_misleads():
    assert len(near_ranks(NORMAL, [50_000, 150_000])[0]) < N / 5
    assert near_ranks(SAMPLES["misleading"], [N // 2]) is None
