import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline

from nprpy import (
    attr,
    bs,
    coef,
    lm,
    names,
    ns,
    poly,
    predict,
    rnorm,
    runif,
    set_seed,
    truncated_power_basis,
)
from nprpy.testing import assert_matches

NEW = np.array([-4, 0.1, 5])
TIED = [1, 1, 1, 1, 3, 5, 5, 5, 5]


@pytest.fixture(scope="module")
def frame():
    set_seed(2)
    return pd.DataFrame({"x": rnorm(11), "z": runif(11), "y": rnorm(11)})


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_bs_and_ns_match_r(r_output, frame):
    x = np.append(frame.x, np.nan)
    bases = {
        "bs": {
            "plain": bs(x),
            "df": bs(x, df=6),
            "linear": bs(x, df=3, degree=1, intercept=True),
            "quintic": bs(x, knots=[0.5, -0.5, 0.5], degree=5),
            "inside": bs(x, df=5, Boundary_knots=[1, -1]),
            "shoved": bs(TIED, df=6),
        },
        "ns": {
            "plain": ns(x),
            "df": ns(x, df=4),
            "intercept": ns(x, df=4, intercept=True),
            "inside": ns(x, knots=0, Boundary_knots=[-0.5, 1]),
            "shoved": ns(TIED, df=4),
            "single": ns(2),
        },
    }
    r = r_output("splines/bases")
    for kind, group in bases.items():
        found = {
            name: {"values": basis, "knots": attr(basis, "knots"), "new": predict(basis, NEW)}
            for name, basis in group.items()
        }
        assert_matches(found, r[kind])
    assert_matches(bs(range(1, 6), knots=[0, 3, 5, 7]), r["stray_knots"])


def test_poly_matches_r(r_output, frame):
    r, one, two = r_output("splines/bases"), poly(frame.z, 5), poly(frame.x, frame.z, degree=3)
    assert_matches(
        {"values": one, "coefs": attr(one, "coefs"), "new": predict(one, NEW)}, r["poly"]
    )
    found = {"values": two, "names": two.dimnames[1], "degree": attr(two, "degree")}
    assert_matches(found | {"new": predict(two, np.column_stack([NEW, NEW / 4]))}, r["two"])
    assert_matches(poly(frame[["x", "z"]], degree=2, raw=True), r["raw"])


@pytest.mark.filterwarnings("ignore:some 'x' values")
def test_terms_remember_their_state(r_output, frame):
    for formula, expected in r_output("splines/bases")["models"].items():
        fit = pickle.loads(pickle.dumps(lm(formula, frame)))
        new = predict(fit, {"x": NEW, "z": NEW / 4})
        assert_matches({"names": names(coef(fit)), "coef": coef(fit), "new": new}, expected)
        assert_matches(predict(fit, {"x": NEW[1:2], "z": NEW[1:2] / 4}), new[1])


def test_printed_text(r_output):
    found = {"bs": str(bs(range(1, 6), df=4)), "poly": str(poly([1, 2, 4, 8], 2))}
    assert_matches(found, r_output("splines/bases")["text"])


@given(st.integers(0, 999), st.integers(1, 6), st.integers(0, 8))
def test_bs_is_scipys_and_spans_the_truncated_powers(seed, degree, count):
    rng = np.random.default_rng(seed)
    x, knots = rng.random(60), np.sort(rng.random(count))
    basis = bs(x, knots=knots, degree=degree, intercept=True, Boundary_knots=[0, 1]).values
    padded = np.concatenate([np.zeros(degree + 1), knots, np.ones(degree + 1)])
    assert_matches(basis, BSpline.design_matrix(x, padded, degree).toarray())
    powers = truncated_power_basis(x, knots, degree)
    assert_matches(basis @ np.linalg.lstsq(basis, powers)[0], powers)


def test_truncated_powers():
    found = truncated_power_basis([0, 2, 3, np.nan], [2, 1], degree=0)
    np.testing.assert_array_equal(found, [[1, 0, 0], [1, 1, 1], [1, 1, 1], [np.nan] * 3])
    np.testing.assert_array_equal(truncated_power_basis(3, [1, 4]), [[1, 3, 9, 27, 8, 0]])


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e150), (0, 1e-150)])
def test_bases_ignore_shift_and_scale(shift, scale):
    x = np.arange(33.0) ** 2
    for basis in (lambda x: bs(x, df=6), lambda x: ns(x, df=4), lambda x: poly(x / 1024, 1)):
        assert_matches(basis(shift + scale * x), basis(x).values)


def test_poly_stays_orthonormal_with_outliers():
    basis = poly(np.exp(2 * np.random.default_rng(0).normal(size=500)), 15).values
    assert_matches(basis.T @ basis, np.eye(15))


def test_long_input_is_split_without_a_seam():
    x = np.random.default_rng(0).normal(size=60_000)
    for basis in (bs(x, df=7), ns(x, df=7), poly(x, 3)):
        assert_matches(predict(basis, x[::997]), basis.values[::997])


def test_a_pickled_basis_predicts():
    basis = pickle.loads(pickle.dumps(ns(range(9), df=3)))
    assert_matches(predict(basis, range(9)), basis.values)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bs([0, 3], Boundary_knots=[0, 1]), "beyond boundary knots"),
        (lambda: bs(range(9), df=2), "have used 3"),
        (lambda: bs(TIED, df=6), "shoving"),
        (lambda: bs([1] * 7 + [2, 5], df=5), "match left boundary"),
    ],
)
def test_warnings(call, message):
    with pytest.warns(UserWarning, match=message):
        call()


def test_constant_x_has_no_basis():
    with pytest.raises(ValueError, match="two distinct values"):
        bs([2, 2, 2])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bs([]), "two distinct values"),
        (lambda: ns([np.nan, np.nan]), "two distinct values"),
        (lambda: bs([1, np.inf]), "'x' has infinite"),
        (lambda: bs([1, 2], degree=0), "'degree'"),
        (lambda: bs([1, 2], knots=[np.nan]), "'knots' has missing"),
        (lambda: bs([1, 2], Boundary_knots=[1]), "'Boundary_knots'"),
        (lambda: bs([1, 2], df=5, Boundary_knots=[3, 4]), "no 'x' lies within"),
        (lambda: bs(range(1000), df=1e10), "memory"),
        (lambda: bs(range(1000), degree=1e6), "operations"),
        (lambda: ns([1] * 7 + [2, 5], df=3), "fall on a boundary"),
        (lambda: ns(range(9), knots=[3, 8]), "fall on a boundary"),
        (lambda: poly([]), "distinct points"),
        (lambda: poly([1, 2, 2, 3], 3), "distinct points"),
        (lambda: poly([1, 2, np.nan], 1), "'x' has missing"),
        (lambda: poly([1, 2, 3], [1, 2]), "unequal lengths"),
        (lambda: poly(np.arange(9) * 1e150, 3), "out of range"),
        (lambda: poly(np.eye(40), degree=30, raw=True), "memory"),
        (lambda: poly([1, 2], degree=2, coefs={"alpha": [1], "norm2": [1, 2, 3]}), "'coefs'"),
        (lambda: predict(poly(np.eye(2), degree=2, raw=True), [1, 2]), "each variable"),
        (lambda: truncated_power_basis([1], [0], -1), "'degree'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


DATES = np.datetime64("2020-01-01") + np.arange(0, 90, 3)
STAMPS = DATES.astype("datetime64[s]")


@pytest.mark.parametrize("make", [bs, ns, poly])
@pytest.mark.parametrize(("own", "other"), [(DATES, STAMPS), (STAMPS, DATES)])
def test_a_basis_of_times_is_not_read_in_another_unit(make, own, other):
    basis = pickle.loads(pickle.dumps(make(own, 3)))
    for same in (own[:5], own[:5].astype(float)):
        assert_matches(predict(basis, same).values, basis.values[:5])
    with pytest.raises(TypeError, match=r"'new(x|data)' holds (dates|timestamps)"):
        predict(basis, other)


@pytest.mark.parametrize("make", [bs, ns, poly])
def test_a_basis_stored_without_its_time_unit_still_predicts(make):
    basis = make(DATES, 3)
    basis._term.settings.clear()
    assert_matches(predict(pickle.loads(pickle.dumps(basis)), DATES).values, basis.values)


@pytest.mark.parametrize("make", [bs, ns, truncated_power_basis])
def test_knots_are_in_the_time_unit_of_x(make):
    with pytest.raises(TypeError, match="'knots' holds timestamps"):
        make(DATES, knots=STAMPS[10:12])
