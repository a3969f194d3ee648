"""The fast paths of the base functions, beside plain ways to the same answers."""

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import nprpy as r
from nprpy._core.printing import format_number, format_numbers


def seeded(draw):
    """The draws, and the uniform that follows them."""
    r.set_seed(4)
    return [*draw(), *r.runif(1)]


@given(st.integers(-(10**7), 10**7), st.integers(-12, 12), st.integers(1, 15))
def test_one_number_is_formatted_as_a_vector_of_one_is(mantissa, power, digits):
    for value in (float(f"{mantissa}e{power}"), mantissa % 10 * 10.0**power, mantissa / 7):
        assert format_number(value, digits) == format_numbers([value], digits)[0]


def test_a_common_format_allows_for_numbers_beyond_the_first_with_all_digits():
    assert format_numbers([0.1234, 0.5, -100], 4) == ["0.1234", "0.5000", "-100.0000"]
    assert format_numbers([0, 1, 0.02, 1.234], 4) == ["0.000", "1.000", "0.020", "1.234"]
    assert format_numbers([0, 0.2, 1], 1) == ["0.0", "0.2", "1.0"]
    assert format_numbers([1.234, 2, 1e100], 4) == ["1.234e+00", "2.000e+00", "1.000e+100"]


def test_many_numbers_are_spelt_as_each_is_alone():
    mantissas = [0, 1, -1, 1.5, 1 / 3, 1 - 2**-53, 1 - 1e-15, np.inf]
    values = np.outer(mantissas, 10.0 ** np.arange(-6, 18)).ravel()
    rng = np.random.default_rng(1)
    sizes = 10.0 ** rng.integers(-110, 20, 3000)
    values = np.r_[values, rng.normal(size=3000) * sizes, rng.integers(-999, 999, 3000) * sizes]
    values = np.r_[values, np.arange(9000) * 12.5, 2.0 ** np.arange(-60, 60), 1e14 + 0.5]
    assert list(r.as_character(values)) == [format_numbers([value], 15)[0] for value in values]


def test_many_cells_are_read_as_each_is_alone():
    rng = np.random.default_rng(1)
    values = rng.normal(size=9000) * 10.0 ** rng.integers(-300, 300, 9000)
    cells = [*map(repr, values.tolist()), "-0", " 1", "0x1A", "Inf", "NA", "", None, "1e5", "+.5"]
    expected = [*values, 0, 1, 26, np.inf, np.nan, np.nan, np.nan, 1e5, 0.5]
    np.testing.assert_array_equal(r.as_numeric(cells), expected)
    for held in (cells, [*cells[:-1], 0.5], [*expected[:-3], None, 100_000, 0.5]):
        np.testing.assert_array_equal(r.as_numeric(np.array(held, object)), expected)
    for bad in ("1,5", "1\0002", "\N{ARABIC-INDIC DIGIT ONE}", "1e"):
        with pytest.warns(UserWarning, match="NAs introduced"):
            np.testing.assert_array_equal(r.as_numeric([bad, *cells]), [np.nan, *expected])


@pytest.mark.parametrize("digits", [1, 3, 9, 16])
def test_signif_rounds_as_printing_does(digits):
    rng = np.random.default_rng(digits)
    values = rng.normal(size=3000) * 10.0 ** rng.integers(-45, 45, 3000)
    values = np.r_[values, 10.0 ** np.arange(-5, 9), 0, np.inf, np.nan]
    expected = [float(f"{value:.{digits - 1}e}") for value in values]
    np.testing.assert_array_equal(r.signif(values, digits), expected)


@pytest.mark.parametrize("order", "CF")
def test_covariances_far_from_zero(order):
    x = np.array(np.random.default_rng(1).normal(1e6, 1, (9001, 7)), order=order)
    np.testing.assert_allclose(r.cor(x), np.corrcoef(x.T), atol=1e-13)
    np.testing.assert_allclose(r.cov(x[:, :3], x[:, 3:]), np.cov(x.T)[:3, 3:], atol=1e-13)


@pytest.mark.parametrize("n", [2, 3, 8, 9, 1000])
def test_approx_finds_each_interval(n):
    x, y = np.cumsum(np.random.default_rng(n).random((2, n)), axis=1)
    at = np.concatenate([x, np.linspace(-1, x[-1] + 1, 5000)])
    np.testing.assert_allclose(r.approx(x, y, at, rule=2).y, np.interp(at, x, y), rtol=1e-13)
    before = np.maximum(x.searchsorted(at, "right") - 1, 0)
    np.testing.assert_array_equal(r.approx(x, y, at, "constant", rule=2).y, y[before])


def test_a_sparse_sample_skips_its_repeats():
    n, size = 10**7 + 1, 30_000
    found = seeded(lambda: r.sample_int(n, size))
    r.set_seed(4)
    repeating = r.sample_int(n, 2 * size, replace=True).tolist()
    assert len(set(repeating[:size])) < size
    assert found[:-1] == list(dict.fromkeys(repeating))[:size]
    assert found[-1] == seeded(lambda: r.sample_int(n, repeating.index(found[-2]) + 1, True))[-1]


def test_a_long_permutation_fills_each_hole_from_the_end():
    def by_hand():
        pool = list(range(1, 9001))
        while pool:
            hole = r.sample_int(len(pool), 1)[0] - 1
            pool[hole], pool[-1] = pool[-1], pool[hole]
            yield pool.pop()

    assert seeded(lambda: r.sample(9000)) == seeded(by_hand)


@pytest.mark.parametrize("generator", [r.rgamma, r.rt, r.rpois])
def test_draws_in_chunks_are_those_made_one_by_one(generator):
    parameters = np.random.default_rng(1).uniform(0.2, 20, 1100)
    singly = seeded(lambda: [generator(1, value)[0] for value in parameters])
    assert seeded(lambda: generator(len(parameters), parameters)) == singly


@pytest.mark.parametrize(
    ("generator", "parameters"),
    [
        (r.rgamma, (0.4,)),
        (r.rgamma, (2,)),
        (r.rpois, (3,)),
        (r.rpois, (12,)),
        (r.rbinom, (70, 0.45)),
        (r.rbinom, (1e6, 0.8)),
    ],
)
def test_draws_with_shared_parameters_are_those_made_one_by_one(generator, parameters):
    singly = seeded(lambda: [generator(1, *parameters)[0] for _ in range(2500)])
    assert seeded(lambda: generator(2500, *parameters)) == singly


def test_exponential_draws_follow_the_papers_steps():
    series = np.cumsum(np.cumprod(np.log(2) / np.arange(1, 17)))
    r.set_seed(4)
    uniforms, expected = iter(r.runif(40_000).tolist()), []
    for _ in range(20_000):
        u, whole = 2 * next(uniforms), 0.0
        while u <= 1:
            u, whole = 2 * u, whole + series[0]
        terms = series.searchsorted(u - 1)
        rest = min(next(uniforms) for _ in range(terms + 1)) * series[0] if terms else u - 1
        expected.append(whole + rest)
    np.testing.assert_allclose(seeded(lambda: r.rexp(20_000)), [*expected, next(uniforms)], 1e-14)


def test_small_poisson_draws_invert_the_distribution():
    means = np.random.default_rng(1).uniform(0, 10, 5000)
    inverted = seeded(lambda: scipy.stats.poisson.ppf(r.runif(len(means)), means))
    assert seeded(lambda: r.rpois(len(means), means)) == inverted
