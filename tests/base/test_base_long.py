"""Long vectors, beside NumPy, pandas and SciPy."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import nprpy as r

N = 300_001
RNG = np.random.default_rng(1)
SPREADS = {
    "skewed": RNG.exponential(size=N),
    "tied": RNG.integers(0, 5, N) * 1.0,
    "sorted": np.arange(N) ** 2.0,
}
REPEATS = {
    "integers": RNG.integers(-300, 300, N),
    "zeros and gaps": RNG.choice([0.0, -0.0, np.nan, -np.nan, 1.5, -np.inf], N),
    "too many to number": RNG.integers(0, 40_000, N) / 4,
    "strided": (RNG.integers(0, 127, 2 * N) / 2)[::2],
}


@pytest.mark.parametrize("x", SPREADS.values(), ids=SPREADS)
def test_order_statistics_and_means(x):
    np.testing.assert_allclose(r.quantile(x), np.quantile(x, [0, 0.25, 0.5, 0.75, 1]), rtol=1e-14)
    np.testing.assert_allclose(r.fivenum(x), r.quantile(x), rtol=1e-14)
    assert r.mad(x, constant=1) == scipy.stats.median_abs_deviation(x)
    for trim in (0, 0.001, 0.1, 0.49):
        assert r.mean(x, trim) == pytest.approx(scipy.stats.trim_mean(x, trim), rel=1e-12)
    assert (r.which_min(x), r.which_max(x)) == (x.argmin(), x.argmax())


def test_a_missing_value_late_in_a_long_vector():
    x = np.r_[SPREADS["skewed"], np.nan, 99]
    assert np.isnan([r.mean(x), r.mean(x, 0.1)]).all()
    assert r.which_max(x) == N + 1


def test_a_trimmed_mean_drops_infinite_values_or_takes_them():
    x = [-np.inf, 1, 2, 6, np.inf]
    assert (r.mean(x, 0.2), r.mean([*x, np.inf], 0.2)) == (3, np.inf)


@pytest.mark.parametrize("x", REPEATS.values(), ids=REPEATS)
def test_distinct_values(x):
    series = pd.Series(x)
    np.testing.assert_array_equal(r.unique(x), series.unique())
    np.testing.assert_array_equal(r.duplicated(x), series.duplicated())
    np.testing.assert_array_equal(r.duplicated(x, fromLast=True), series.duplicated("last"))
    pd.testing.assert_extension_array_equal(r.factor(x), pd.Categorical(x))
    counts = series.value_counts(dropna=False).sort_index()
    np.testing.assert_array_equal(r.table(x, useNA="ifany"), counts)
    y = SPREADS["skewed"]
    np.testing.assert_array_equal(r.tapply(y, x, lambda v: v[-1]), pd.Series(y).groupby(x).last())
    assert list(r.paste("n", x)[:50]) == [r.paste("n", value) for value in x[:50]]


def test_equal_text_is_one_level_whichever_object_holds_it():
    words = np.array(["ab", "".join("ab"), "".join(["a", "b"]), None, "c"], object)
    picks = RNG.integers(0, 5, N)
    assert r.factor(words[picks]).codes.tolist() == np.array([0, 0, 0, -1, 1])[picks].tolist()
    assert len(r.unique(words[picks])) == N - r.duplicated(words[picks]).sum() == 3


def test_matrices_and_frames_turn_into_each_other():
    for columns in (3, 1000):
        cells = r.matrix(SPREADS["skewed"][:-1], ncol=columns)
        np.testing.assert_array_equal(cells.T.ravel(), SPREADS["skewed"][:-1])
        frame = r.as_data_frame(cells)
        np.testing.assert_array_equal(r.as_matrix(frame), cells)
        frame.iloc[0, 0] = -1
        assert cells.min() > 0
        assert (frame < 0).sum().sum() == 1


def test_names_with_control_characters():
    made = r.make_names(["a\0b", "\0", "", "x\ny", "é-1", ".5", "if"])
    assert made == ["a.b", "X.", "X", "x.y", "é.1", "X.5", "if."]


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("breaks", [[-np.inf, 0, 1, 1.5], np.arange(-40, 40) / 2])
def test_cutting(breaks, right):
    x = np.r_[REPEATS["zeros and gaps"], SPREADS["tied"]]
    expected = pd.cut(x, breaks, right=right).codes
    np.testing.assert_array_equal(r.cut(x, breaks, right=right).codes, expected)


def test_factors_and_two_way_tables():
    a, b = REPEATS["integers"] // 50, REPEATS["zeros and gaps"]
    np.testing.assert_array_equal(r.table(a, b), pd.crosstab(a, b))
    sparse = pd.Categorical.from_codes(2 * a + 11, range(127))
    expected = sparse.remove_unused_categories()
    pd.testing.assert_extension_array_equal(r.droplevels(sparse), expected)
    np.testing.assert_array_equal(r.as_integer(sparse), np.where(a == -6, np.nan, 2 * a + 12))


def test_the_last_code_of_a_narrow_factor_does_not_wrap():
    for count in (126, 127, 128, 129):
        np.testing.assert_array_equal(r.as_integer(r.factor(range(count))), r.seq(count))
        assert r.table(range(count)).sum() == count


def test_choosing_and_binding():
    x, y = SPREADS["skewed"], SPREADS["tied"]
    np.testing.assert_array_equal(r.ifelse(x > 1, x, 0), np.where(x > 1, x, 0))
    np.testing.assert_array_equal(r.ifelse(x > 1, -1, y), np.where(x > 1, -1, y))
    bound = r.cbind(1, x, y)
    np.testing.assert_array_equal(bound, np.column_stack([np.ones(N), x, y]))
    parts = [bound, [7, 8, 9], np.asfortranarray(bound[:1000])]
    np.testing.assert_array_equal(r.rbind(*parts), np.vstack(parts))
    np.testing.assert_array_equal(r.outer(x[:999], y[:500], "<"), x[:999, None] < y[:500])
    np.testing.assert_array_equal(r.seq(3, by=0.1, length_out=N), np.arange(N) * 0.1 + 3)


def test_cbind_leaves_out_none_beside_a_frame():
    assert list(r.cbind(None, r.data_frame(a=[1, 2]), b=None, c=3)) == ["a", "c"]
