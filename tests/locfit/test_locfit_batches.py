"""Work that is done in batches must give what it gives piece by piece."""

import itertools

import numpy as np
import pytest

import nprpy as r
from nprpy._locfit.vertices import grow_chains, grow_tree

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


@pytest.mark.parametrize("nn", [0.02, 0.3, 1.4])
@pytest.mark.parametrize("h", [0.0, 0.004])
def test_trees_on_a_line_are_those_of_any_dimension(nn, h):
    x, box, scale = np.sort(X), np.array([[-0.5], [3.0]]), np.array([1.5])
    rank = min(int(len(x) * nn), len(x))
    rules = [(1, 0.0, 0.003), (rank, int(len(x) * nn) / rank, h)]
    points, order, starts = grow_chains(x, box, scale, 0.8, rules)

    for (rank, stretch, floor), rows in zip(rules, itertools.pairwise(starts), strict=True):

        def bandwidths(at, rank=rank, stretch=stretch, floor=floor):
            return np.maximum(np.sort(np.abs(x - at))[:, rank - 1] / scale * stretch, floor)

        expected, _, pseudo = grow_tree(box, scale, 0.8, np.nan, bandwidths)
        np.testing.assert_array_equal(points[slice(*rows)], expected)
        np.testing.assert_array_equal(order[slice(*rows)] - rows[0], expected[:, 0].argsort())
        assert not len(pseudo)


def test_rungs_that_are_tried_ahead_do_not_change_an_adaptive_bandwidth(monkeypatch):
    def bandwidths():
        fit = r.locfit_raw(X, COUNTS, alpha=[0, 0, 4], acri="cp", ev=r.lfgrid(30))
        return r.predict(fit, what="band")

    together = bandwidths()
    monkeypatch.setattr("nprpy._locfit.vertices._FEW_PAIRS", 0)
    assert len(set(together)) > 20
    np.testing.assert_array_equal(bandwidths(), together)


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("ev", [r.rbox(), r.dat()], ids=["tree", "data"])
def test_blocks_of_rows_add_up_to_the_whole_sample(monkeypatch, d, ev):
    rng = np.random.default_rng(5)
    x, per_row = np.column_stack([X, rng.random(len(X))])[:, :d], rng.uniform(1, 2, (2, len(X)))

    def results():
        fit = r.locfit_raw(x, COUNTS, per_row[0], base=per_row[1], family="qpoisson", ev=ev)
        return [*fit.dp, *r.residuals(fit, cv=True, studentize=True), *r.residuals(fit, type="raw")]

    whole = results()
    monkeypatch.setattr("nprpy._locfit.engine._ROWS_AT_ONCE", 16)
    np.testing.assert_allclose(results(), whole, rtol=1e-10)


def test_a_fit_takes_nothing_from_the_scratch_of_the_one_before():
    def plain():
        return r.fitted(r.locfit_raw(X, COUNTS))

    first = plain()
    for extra in ({"weights": 1 + X}, {"base": X, "family": "poisson"}, {"cens": X > 2.9}):
        r.locfit_raw(X, COUNTS, **extra)
        np.testing.assert_array_equal(plain(), first)


@pytest.mark.parametrize("ev", [r.rbox(), r.dat(cv=True)])
def test_rows_that_come_sorted_give_the_same_fit(ev):
    x = X.round(2)  # with ties
    order = x.argsort()
    shuffled, ordered = r.locfit_raw(x, COUNTS, ev=ev), r.locfit_raw(x[order], COUNTS[order], ev=ev)
    np.testing.assert_allclose(r.fitted(ordered), r.fitted(shuffled)[order], rtol=1e-10)
