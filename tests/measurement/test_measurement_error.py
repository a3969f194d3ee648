import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nprpy as r
from benchmarks.simulations.measurement_error import rms_biases
from nprpy.testing import assert_matches

AT = np.array([0.15, 0.5, 0.73])


def noisy(seed, n):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=n)
    return x + rng.normal(0, 0.05, n), np.sin(5 * x) + rng.normal(0, 0.2, n)


def local_fit(x, y, at, h, deg):
    return np.polyfit(x - at, y, deg, w=np.exp(-(((x - at) / h) ** 2) / 4))[-1]


def test_the_moment_line_undoes_attenuation():
    x, y = noisy(1, 50)
    slope = np.cov(x, y)[0, 1] / (x.var(ddof=1) - 0.01)
    fit = r.moment_regression("y ~ x", measerrvar=0.01)
    assert_matches(r.coef(fit), [y.mean() - slope * x.mean(), slope])
    assert_matches(r.predict(fit, {"x": [x.mean() + 1]}), y.mean() + slope)


def test_simex_draws_in_order_and_extrapolates_a_quadratic():
    x, _ = noisy(2, 30)
    r.set_seed(1)
    out = r.simex(lambda x: [x.var(), x.max()], x, 0.01, 3, rho=[1, 0, 2])
    after = r.runif(1)
    r.set_seed(1)
    samples = [
        [x + np.sqrt(rho * 0.01) * r.rnorm(30) for _ in range(3)] if rho else [x]
        for rho in (1, 0, 2)
    ]
    path = [np.mean([[s.var(), s.max()] for s in runs], axis=0) for runs in samples]
    assert_matches(out.path, path_array := np.array(path))
    assert_matches(out.estimate, np.polyval(np.polyfit([1, 0, 2], path_array, 2), -1))
    assert after == r.runif(1)
    r.plot(out)
    assert plt.gca().get_xlim()[0] < -1
    assert "rho = -1" in str(out)


@given(
    st.integers(0, 999), st.sampled_from([0.012, 0.03, 0.1]), st.sampled_from(["normal", "laplace"])
)
@pytest.mark.filterwarnings("ignore:the fit is NaN")
def test_deconvolution_is_the_textbook_sum(seed, h, error):
    x, y = noisy(seed, 200)
    u, ratio = (AT[:, None] - x) / h, 0.0025 / (2 * h * h)
    if error == "normal":
        t, w = np.polynomial.legendre.leggauss(200)
        weights = np.cos(u[..., None] * t) @ (w * (1 - t**2) ** 3 * np.exp(ratio * t**2))
    else:
        weights = np.exp(-(u**2) / 2) * (1 - ratio * (u**2 - 1))
    stable = weights.sum(axis=1) > np.linalg.norm(weights, axis=1)
    expected = np.where(stable, weights @ y / weights.sum(axis=1), np.nan)
    assert_matches(r.predict(r.deconvolution_regression(x, y, 0.0025, h, error), AT), expected)


@pytest.mark.parametrize(("n", "deg"), [(40, 0), (40, 1), (40, 2), (400, 1)])
def test_the_bias_is_the_second_difference_of_the_fit(n, deg):
    x, y = noisy(3, n)
    h, step, at = 0.15, 3e-4, 0.3
    held = np.array([local_fit(x, y, point, h, deg) for point in x])
    moved = [
        local_fit(x + sign * step * unit, held, at, h, deg)
        for unit in np.eye(n)
        for sign in (1, -1)
    ]
    bias = 0.0025 / 2 * (np.sum(moved) - 2 * n * local_fit(x, held, at, h, deg)) / step**2
    actual = r.predict(r.bias_corrected_regression(x, y, 0.0025, h, deg), at)
    # The differences are only this accurate.
    assert_matches(actual, local_fit(x, y, at, h, deg) - bias, tol=1e-6)


@pytest.mark.parametrize("method", [r.deconvolution_regression, r.bias_corrected_regression])
@given(st.sampled_from([(0, 1e-150), (0, 1e150), (1e6, 1)]), st.integers(0, 99))
def test_shift_scale_and_order_do_not_matter(method, change, seed):
    (shift, scale), (x, y) = change, noisy(seed, 100)
    moved = method((x[::-1] + shift) * scale, y[::-1], 0.0025 * scale**2, 0.06 * scale)
    assert_matches(
        r.predict(moved, (AT + shift) * scale), r.predict(method(x, y, 0.0025, 0.06), AT)
    )


def test_far_from_the_data_the_deconvolution_is_nan():
    fit = r.deconvolution_regression(*noisy(4, 100), 0.0025, 0.05, "laplace")
    with pytest.warns(UserWarning, match="NaN at 2 of 3"):
        assert np.isnan(r.predict(fit, [0.5, 3, 1e300])).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: r.moment_regression(x, y, 1), "below the variance of 'xerr'"),
        (lambda x, y: r.simex(np.mean, x, -1), "'measerrvar'"),
        (lambda x, y: r.simex(np.mean, x, 0.01, rho=[0, 1]), "'rho'"),
        (lambda x, y: r.simex(lambda x: x[x > 0.5], x, 0.05), "vectors of one length"),
        (lambda x, y: r.deconvolution_regression(x, y, 0.01, 0.001), "overflows"),
        (lambda x, y: r.deconvolution_regression(x, y, 0, 1e-9), "spans more than"),
        (lambda x, y: r.bias_corrected_regression(x, y, 0.01, 0), "'h' must be positive"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call(*noisy(5, 100))


@given(
    st.integers(0, 99),
    st.integers(0, 4),
    st.sampled_from([0.02, 0.3, 0.35, 5]),
    st.sampled_from([0, 1e3]),
)
@pytest.mark.filterwarnings("ignore:there are no points", "ignore:.*variance")
def test_locfitsimex_is_simex_of_locfit(seed, deg, h, shift):
    x, y = noisy(seed, 100)
    x, y = x + shift, y + shift
    grid = r.seq(x.min(), x.max(), length=100)

    def curve(x):
        return r.predict(r.locfit_raw(x, y, alpha=(0, h), deg=deg), grid)

    r.set_seed(1)
    table = r.locfitsimex(x, y, 0.0025, 3, h, deg)
    r.set_seed(1)
    out = r.simex(curve, x, 0.0025, 3)
    assert_matches(table - shift, np.vstack([out.path, out.estimate]) - shift)


@pytest.mark.slow
def test_every_correction_lowers_the_bias():
    biases = rms_biases(30)
    naive = biases.pop("uncorrected")
    assert naive == pytest.approx(0.18, abs=0.02)
    assert max(biases.values()) < naive
