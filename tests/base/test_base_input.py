"""Hard and bad input to base R's functions, and naive twins of their fast paths."""

import itertools
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nprpy as r
from nprpy._numerics.selection import order_statistics

OF_ONE_VECTOR = """
    IQR approx as_character as_data_frame as_factor as_integer as_matrix as_numeric c cbind
    complete_cases data_frame diag duplicated expand_grid factor fivenum is_na jitter mad matrix
    mean median order paste pretty prop_table addmargins quantile rank rbind rep rev sample scale
    sd seq signif sort summary table unique var which which_min dnorm pnorm qnorm rnorm qexp
"""
OF_TWO_VECTORS = """
    approx cbind cor cov cut data_frame factor order outer paste quantile rep table weighted_mean
    dt pt qt dgamma pgamma qgamma dpois ppois qpois
"""
HARD = [[], [0], [2, 2, 2], [np.nan], [1, np.nan], [np.inf, -np.inf, 1], [1e-150, 0.5], [1e150, 3]]


def run_quietly(function, *arguments):
    """The printed result, or a refusal in our own words, which quote an argument or say 'must'."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return str(function(*arguments))
        except (ValueError, TypeError) as error:
            if any(sign in str(error) for sign in ("'", "must", "unequal", "would need")):
                return None
            raise


@pytest.mark.parametrize(
    ("name", "count"),
    [(name, 1) for name in OF_ONE_VECTOR.split()] + [(name, 2) for name in OF_TWO_VECTORS.split()],
)
def test_hard_vectors_give_a_result_or_a_message_and_stay_as_they_were(name, count):
    for lists in itertools.product(HARD, repeat=count):
        arrays = [np.array(values, dtype=float) for values in lists]
        run_quietly(getattr(r, name), *arrays)
        for array, values in zip(arrays, lists, strict=True):
            np.testing.assert_array_equal(array, values)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["rexp", "rgamma", "rchisq", "rt", "rpois"])
def test_generators_finish_at_extreme_parameters(name):
    extremes = [0, 5e-324, 1e-150, 1e15, 1e150, 1e308, np.inf, np.nan, -1]
    drawn = getattr(r, name)(9000, extremes).reshape(-1, 9)
    assert np.isnan(drawn[:, -2:]).all()
    assert not np.isnan(drawn[:, 3:6]).any()


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.seq(1e13),
        lambda: r.seq(0, 1, by=1e-300),
        lambda: r.rep(0, 1e13),
        lambda: r.matrix(0, 1e7, 1e7),
        lambda: r.diag(1e7),
        lambda: r.outer(r.seq(1e6), r.seq(1e6)),
        lambda: r.expand_grid(*[range(1000)] * 5),
        lambda: r.table(*[range(1000)] * 5),
        lambda: r.cor(np.zeros((2, 10**6))),
        lambda: r.cut([1, 2], 1e12),
        lambda: r.rnorm(1e13),
        lambda: r.sample(1e13),
    ],
)
def test_oversized_requests_are_refused(call):
    with pytest.raises(ValueError, match="GB of memory"):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.seq(1, 5, by=-1), "'by'"),
        (lambda: r.rep([1, 2], [1, 2, 3]), "'times'"),
        (lambda: r.sample(3, 4), "replace=True"),
        (lambda: r.sample(3, 3, prob=[1, 0, 1]), "'prob' has 2 positive"),
        (lambda: r.sample(3, prob=[1, -1, 1]), "'prob' must not be negative"),
        (lambda: r.runif(-1), "'n'"),
        (lambda: r.rbinom(1, 1e10, 0.5), "'size' must be at most"),
        (lambda: r.qt(-800, 3, log_p=True), "'p' must be at least"),
        (lambda: r.quantile([1, np.nan]), "na_rm=True"),
        (lambda: r.quantile([1], 2), "'probs'"),
        (lambda: r.sd(["a", "b"]), "'x' must be numeric"),
        (lambda: r.mean(r.data("cars")), "not a frame"),
        (lambda: r.cor([1, 2]), "'y'"),
        (lambda: r.table([1, 2], [1]), "unequal lengths"),
        (lambda: r.cbind(np.eye(2), np.eye(3)), "unequal numbers of rows"),
        (lambda: r.rbind(r.data_frame(a=1), r.data_frame(b=1)), "do not match"),
        (lambda: r.data_frame(a=[1, 2, 3], b=[1, 2]), "'b' has 2 of 3"),
        (lambda: r.factor([1], [1, 1]), "'levels'"),
        (lambda: r.cut([1], [0, 0]), "'breaks'"),
        (lambda: r.nrow([1, 2]), r"length\(x\)"),
        (lambda: r.which_min([np.nan]), "'x' has no values"),
        (lambda: r.optimize(lambda x: [x, x], [0, 1]), "one number"),
        (lambda: r.uniroot(abs, [1, 2]), "change sign"),
        (lambda: r.data("Iris"), "Did you mean 'iris'"),
        (lambda: r.data("cars", package="MASS"), "'package'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_numbers_are_doubles():
    made = [r.c(1, 2), r.seq(3), r.rep(0, 2), r.matrix(0, 1, 2), r.cbind(1, 2), r.ifelse([1], 1, 0)]
    assert {array.dtype for array in made} == {np.dtype(float)}


@pytest.mark.parametrize(
    "name", ["c", "rep", "matrix", "cbind", "as_numeric", "as_matrix", "sort", "rev", "data_frame"]
)
def test_results_share_no_memory_with_the_input(name):
    x = np.array([1.0, 2.0])
    result = getattr(r, name)(x)
    x[:] = 0
    assert np.sum(np.asarray(result)) == 3


def test_columns_are_paired_by_position():
    shuffled = pd.Series([1.0, 2.0], index=[1, 0], name="a")
    assert r.data_frame(shuffled, b=pd.Series([3, 4])).values.tolist() == [[1, 3], [2, 4]]
    assert r.cbind(shuffled.to_frame(), b=pd.Series([3, 4])).values.tolist() == [[1, 3], [2, 4]]


def test_missing_values_in_nullable_columns():
    mask = pd.array([True, None, False], dtype="boolean")
    assert r.which(mask).tolist() == [0]
    np.testing.assert_array_equal(r.ifelse(mask, 1, 0), [1, np.nan, 0])
    assert r.median(pd.array([1, None, 3], dtype="Int64"), na_rm=True) == 2


def test_data_gives_a_fresh_copy():
    cars = r.data("cars")
    cars.loc[0, "speed"] = -1
    assert r.data("cars").speed[0] == 4


def test_scale_and_cut_replay_their_training_values():
    cars = r.data("cars")
    for formula in ("dist ~ scale(speed)", "dist ~ cut(speed, 3)"):
        fit = r.lm(formula, cars)
        np.testing.assert_allclose(r.predict(fit, cars[:5]), r.fitted(fit)[:5])


def test_results_print_alike_after_pickling():
    iris = r.data("iris")
    for result in (r.summary(iris), r.summary(iris["Sepal.Width"]), r.optimize(abs, [-1, 2])):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)


samples = st.builds(
    lambda seed, n, levels: np.random.default_rng(seed).integers(levels, size=n) / 8,
    st.integers(0, 99),
    st.sampled_from([2, 3, 5, 100, 5000, 70_000]),
    st.sampled_from([2, 50, 10**6]),
)


@given(samples, st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_selection_agrees_with_sorting(x, probs):
    ranks = [int(p * (len(x) - 1)) for p in probs]
    assert order_statistics(x, ranks) == np.sort(x)[ranks].tolist()
    np.testing.assert_allclose(r.quantile(x, probs), np.quantile(x, probs), rtol=1e-9, atol=1e-9)


@given(samples, st.sampled_from([(0, 1), (1e9, 1), (0, 1e-150), (0, 1e140)]))
def test_spreads_follow_shift_scale_and_order(x, change):
    shift, factor = change
    moved = x[::-1] * factor + shift
    assert r.sd(moved) / factor == pytest.approx(x.std(ddof=1), rel=1e-11)
    assert r.IQR(moved) / factor == pytest.approx(r.IQR(x), rel=1e-9)
    assert r.mad(moved) / factor == pytest.approx(r.mad(x), rel=1e-9)


@given(samples)
def test_covariance_agrees_with_numpy(x):
    y = np.sin(np.arange(len(x))) + x
    expected = np.cov(x, y)
    np.testing.assert_allclose(r.cov(x + 1e9, y), expected[0, 1], rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(r.cov(r.cbind(x, y)), expected, rtol=1e-9, atol=1e-12)


@given(samples, st.sampled_from([3, 200]))
def test_cut_agrees_with_a_search(x, count):
    edges = np.linspace(-1, x.max(), count)
    np.testing.assert_array_equal(r.cut(x, edges, False), edges.searchsorted(x))
