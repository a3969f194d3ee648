"""Requests that cannot fit or finish are refused, with their size and a way out."""

import re

import numpy as np
import pytest

import nprpy as r
from tests.contracts.cases import raised_on_purpose

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

REQUESTS = [
    "dist(X)",
    "smoother_matrix(local_polynomial(x, y, 0.1))",
    "smoother_matrix(smooth_spline(x, y, df=9))",
    "smoother_matrix(loess('y ~ x'))",
    "smoother_matrix(locfit('y ~ x'))",
    "smoother_matrix(lm('y ~ x'))",
    "density(a, n=1e11)",
    "lm('b ~ ' + '(' * 1000 + 'a' + ')' * 1000)",
    "lm('b ~ ' + 'log(' * 1000 + 'a' + ')' * 1000)",
    "lm('b ~ .^9', {f'v{j}': a for j in range(60)})",
    "locfit('b ~ lp(a, h=1e-9)')",
    "locfit('~ lp(a, h=1e-9)')",
    "locfit_raw(a, b, ev=rbox(cut=1e-9))",
    "locfit_raw(A, b, ev=lfgrid(mg=3000))",
    "tree('factor(ids[:4000] // 7 % 3) ~ factor(ids[:4000] % 40)')",
    "tree('factor(ids) ~ x')",
    "nnet('factor(ids) ~ x', size=2)",
    "nnet(A, b, size=1e6, MaxNWts=1e9)",
    "lm('y ~ factor(ids)')",
    "svm('y ~ factor(ids)')",
    "tune_svm(A, factor(b > 0), cost=seq(1e4), gamma=seq(1e4))",
    "bagging('b ~ a', nbagg=1e12)",
    "cv_error(lda, X, y > 0, K=len(y))",
    "lowess(x, y, delta=0)",
    "kde2d(x, y, n=1e6)",
    "gp_regression(x, y)",
    "inverse_problem(a, b, k=1e5)",
    "simex(sd, a, 0.01, 1e10)",
    "denproj(a, J=50)",
    "ns(x, 500_000)",
    "outer(x, y)",
    "table(x, y)",
]


@pytest.fixture(scope="module")
def scope():
    X = np.random.default_rng(1).random((1_000_000, 3))
    x, y = X[:, 0].copy(), X[:, 1] - 0.5
    large = {"X": X, "x": x, "y": y, "ids": np.arange(len(x)) // 2}
    return vars(r) | large | {"A": X[:200], "a": x[:200], "b": y[:200], "__name__": "user"}


@pytest.mark.parametrize("call", REQUESTS)
def test_is_refused(call, scope):
    with pytest.raises(ValueError, match=r"limit|more than|at most") as caught:
        eval(call, scope)
    assert raised_on_purpose(caught.value)
    assert re.search(r"\d.*; \w", str(caught.value))
