import numpy as np
import pytest

from nprpy._numerics import weights
from nprpy._numerics.linear_algebra import invert_symmetric

FORMULAS = {
    weights.RECTANGULAR: lambda u: 1.0 * (u <= 1),
    weights.EPANECHNIKOV: lambda u: (1 - u**2) * (u <= 1),
    weights.BISQUARE: lambda u: (1 - u**2) ** 2 * (u <= 1),
    weights.TRICUBE: lambda u: (1 - u**3) ** 3 * (u <= 1),
    weights.TRIWEIGHT: lambda u: (1 - u**2) ** 3 * (u <= 1),
    weights.GAUSSIAN: lambda u: np.exp(-((2.5 * u) ** 2) / 2),
    weights.TRIANGULAR: lambda u: (1 - u) * (u <= 1),
    weights.QUQU: lambda u: (1 - u**2) ** 4 * (u <= 1),
    weights.SIX_CUBE: lambda u: (1 - u**3) ** 6 * (u <= 1),
    weights.EXPONENTIAL: lambda u: np.exp(-3 * u),
    weights.PARAMETRIC: lambda u: 1.0 + 0 * u,
}


@pytest.mark.parametrize("kind", FORMULAS)
def test_weights_and_slopes_follow_their_formulas(kind):
    f, u, step = FORMULAS[kind], np.arange(41) / 20, 1e-4
    np.testing.assert_allclose(weights.weight(kind, -u), f(u), atol=1e-14)
    for at in (0.1, 0.55, 0.9, 1.4):
        first = (f(at + step) - f(at - step)) / (2 * step)
        second = (f(at + step) - 2 * f(at) + f(at - step)) / step**2
        expected = [f(at), first / at, second]
        np.testing.assert_allclose(weights.weight_slopes(kind, at), expected, atol=1e-5)


@pytest.mark.parametrize("null", [0.0, 1.0])
@pytest.mark.parametrize(("rows", "p"), [(9, 1), (9, 3), (30, 10), (1, 2), (2, 4), (7, 10)])
def test_the_inverse_is_that_of_the_scaled_eigenvalues(rows, p, null):
    design = np.random.default_rng(p).standard_normal((rows, p)) * 10.0 ** np.arange(p)
    a, inverse = design.T @ design, np.empty((p, p))
    rank = invert_symmetric(a, inverse, np.empty((2 * p + 1, p)), 1e-8, null)
    scale = np.sqrt(np.outer(a.diagonal(), a.diagonal()))
    values, vectors = np.linalg.eigh(a / scale)
    reciprocals = [1 / value if value > 1e-8 else null for value in values]
    assert rank == min(rows, p)
    np.testing.assert_allclose(inverse * scale, vectors * reciprocals @ vectors.T, atol=1e-11)
