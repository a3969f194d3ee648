import pickle

import numpy as np
import pytest
from scipy.integrate import quad_vec

import nprpy as r
from nprpy.testing import assert_matches

X, S = np.linspace(0, 10, 40), np.array([1.0, 4.5, 9.0])


def narrow(x, s):
    return np.exp(-((s - x) ** 2) / 0.1)


def cosines(s, k=8):
    return np.cos(np.pi * np.multiply.outer(s, range(k)) / 10) * np.sqrt([0.1] + [0.2] * (k - 1))


def blurred(f, kernel=narrow):
    return quad_vec(lambda s: np.multiply.outer(kernel(X, s), f(s)), 0, 10, epsabs=1e-13)[0]


@pytest.fixture(scope="module")
def problem():
    y = blurred(np.sin) + np.random.default_rng(1).normal(0, 0.05, 40)
    design = blurred(cosines)
    return y, design, np.linalg.solve(design.T @ design + 0.01 * np.eye(8), design.T)


def test_matches_the_textbook(problem):
    y, design, solver = problem
    fit = r.inverse_problem(X, y, narrow, k=8, lambda_=0.01)
    hat, rows = design @ solver, cosines(S) @ solver
    assert_matches(r.fitted(fit), hat @ y)
    assert_matches(r.predict(fit, S), rows @ y)
    assert_matches(r.smoother_matrix(fit), hat)
    assert_matches(r.smoother_matrix(fit, S), rows)
    assert_matches(r.effective_df(fit), [np.trace(hat), np.sum(hat**2)])
    assert_matches(r.averaging_kernel(fit, S, [2, 5]), rows @ narrow(X[:, None], np.array([2, 5])))
    assert_matches(
        r.confidence_band(fit, S, variance=4, correct=False).se, 2 * np.linalg.norm(rows, axis=1)
    )
    bias = cosines(X) @ solver @ blurred(np.sin) - np.sin(X)
    assert_matches(r.smoother_risk(fit, np.sin, 1).bias2, np.mean(bias**2))


def test_a_basis_may_be_one_function_or_a_list(problem):
    y, _, solver = problem
    for basis in (cosines, [lambda s, j=j: cosines(s)[:, j] for j in range(8)]):
        assert_matches(
            r.coef(r.inverse_problem(X, y, narrow, lambda_=0.01, basis=basis)), solver @ y
        )


def test_candidates_are_scored_by_leaving_one_out(problem):
    y, _, _ = problem
    fit = r.inverse_problem(X, y, narrow, k=8, lambda_=[10, 0.001, 1])
    singles = [r.cv_score(r.inverse_problem(X, y, narrow, k=8, lambda_=v)) for v in (10, 0.001, 1)]
    assert_matches(fit.scores.values, singles)
    assert fit.lambda_ == 0.001


def test_the_automatic_penalty_is_the_largest_local_minimiser():
    truth = blurred(np.sin, lambda x, s: np.exp(-((s - x) ** 2) / 2))
    passed_over = 0
    for seed in range(20):
        fit = r.inverse_problem(X, truth + np.random.default_rng(seed).normal(0, 0.1, 40))
        scores = fit.scores.values
        dips = np.flatnonzero((scores[1:-1] < scores[:-2]) & (scores[1:-1] <= scores[2:])) + 1
        assert fit.lambda_ == fit.scores.lambda_[dips[-1]]
        passed_over += dips[-1] != scores.argmin()
    assert passed_over > 0


def test_a_stored_fit_predicts_without_its_kernel(problem):
    fit = r.inverse_problem(X, problem[0], lambda x, s: narrow(x, s))
    stored = pickle.loads(pickle.dumps(fit))
    assert_matches(r.predict(stored, S), r.predict(fit, S), tol=0)
    with pytest.raises(ValueError, match="only if that is importable"):
        r.averaging_kernel(stored, S, S)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interval": [3, 1]}, "'interval'"),
        ({"lambda_": -1}, "'lambda_'"),
        ({"lambda_": 0, "k": 60}, "rank-deficient"),
        ({"kernel": lambda x, s: 0 * x}, "integrates to zero"),
        ({"kernel": lambda x, s: x * np.nan}, "missing values"),
        ({"k": 10**9}, "lower 'k'"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        r.inverse_problem(X, np.sin(X), **options)
