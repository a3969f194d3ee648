import numpy as np
import pandas as pd
import pytest

from nprpy import anova, data, expand_grid, fitted, loess, loess_smooth, predict, summary
from nprpy.testing import assert_matches


@pytest.fixture(scope="module")
def r(r_output):
    return r_output("smoothers/loess")


@pytest.fixture(scope="module")
def d(r):
    return pd.DataFrame(dict(r["data"]))


@pytest.mark.filterwarnings("ignore:.*pseudoinverse")
@pytest.mark.parametrize("number", range(1, 58))
def test_formulas_and_options(r, d, number):
    case, new = r["cases"][str(number)], dict(r["new"])
    fit = loess(data=d, **{k.replace(".", "_"): v for k, v in case["args"].items()})
    actual = {
        "fitted": fitted(fit)[:88:8],
        "new": predict(fit, new),
        "trace": fit.trace_hat,
        "one": fit.one_delta,
        "two": fit.two_delta,
        "s": fit.s,
        "se": predict(fit, new, se=True).se_fit,
    }
    assert_matches(actual, case["out"])


def test_fields(r, d):
    plane = loess("y ~ a + b", d)
    assert_matches(plane.kd, r["kd"])
    assert_matches(plane.divisor, r["divisor"])
    assert_matches(loess("y ~ a", d, family="symmetric").robust, r["robust"])
    assert_matches(loess("y ~ a", d, weights="some").fitted, r["zero_weights"])


def test_a_grid_gives_a_matrix(r, d):
    grid = expand_grid(a=[0.2, 0.4, 0.6], b=[-1, 1])
    assert_matches(predict(loess("y ~ a + b", d), grid), r["grid"])
    assert predict(loess("y ~ a + b", d), grid, se=True).se_fit.shape == (3, 2)
    assert predict(loess("y ~ a + b", d), grid[::-1]).shape == (6,)


def test_printed_text(r, d):
    cars = data("cars")
    linear = loess("dist ~ speed", cars, span=0.5, degree=1)
    assert_matches(str(summary(linear)), r["summary"])
    assert_matches(str(anova(linear, loess("dist ~ speed", cars, span=0.3))), r["anova"])
    robust = loess("y ~ a + b", d, parametric="b", family="symmetric", surface="direct")
    assert str(summary(robust)).splitlines() == list(np.asarray(r["robust_summary"]))


def test_loess_smooth(r):
    cars = data("cars")
    assert_matches(loess_smooth(cars.speed, cars.dist, evaluation=7), r["curve"])
