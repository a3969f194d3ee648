"""Ordinary use of the generics, which must run, and pass a type checker with these types."""

from typing import assert_type

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import nprpy as r

Floats = NDArray[np.float64]


def numbers(values: Floats) -> None:
    assert isinstance(values, np.ndarray)


def classes(values: pd.Categorical) -> None:
    assert isinstance(values, pd.Categorical)


def regressions(d: pd.DataFrame) -> None:
    y = d["y"].to_numpy()
    linear, general, additive = r.lm("y ~ x", d), r.glm("y ~ x", data=d), r.gam("y ~ s(x)", data=d)
    local, robust, curve = r.locfit("y ~ x", data=d), r.loess("y ~ x", d), r.fit_curve("y ~ x", d)
    numbers(assert_type(r.predict(linear, d), Floats) - y)
    numbers(assert_type(r.predict(general, d, type="response"), Floats))
    numbers(assert_type(r.predict(additive, newdata=d), Floats))
    numbers(assert_type(r.predict(local, d), Floats))
    numbers(assert_type(r.predict(robust, d), Floats))
    numbers(assert_type(r.predict(curve, d, deriv=1), Floats))
    numbers(assert_type(r.predict(r.update(curve, se=9), d), Floats))
    numbers(assert_type(r.predict(r.gp_regression("y ~ x", d), d), Floats))
    numbers(assert_type(r.predict(r.smooth_spline(d["x"], y), [1, 2]).y, Floats))
    numbers(assert_type(r.predict(r.kernel_density(y), [1, 2]), Floats))
    numbers(r.predict(r.tree("y ~ x", d), d) - y)
    numbers(r.predict(r.svm("y ~ x", d), d) - y)
    numbers(r.predict(r.bagging("y ~ x", d, nbagg=2), d) - y)

    numbers(assert_type(r.predict(local, d, se_fit=True).se_fit, Floats))
    numbers(assert_type(r.predict(local, d, se=True).fit, Floats))
    numbers(assert_type(r.predict(robust, d, se=True).se_fit, Floats))
    assert_type(r.predict(linear, d, se=True).residual_scale, float)
    for errors in (
        r.predict(general, d, type="response", se_fit=True),
        r.predict(additive, se=True),
    ):
        assert_type(errors.residual_scale, float)
        assert (errors.fit + 2 * errors.se_fit).max() > errors.fit.mean()
    assert r.predict(linear, d, interval="confidence")[:, "lwr"].max() < y.max()
    assert r.predict(additive, type="terms").shape == (len(d), 1)

    for values in (r.fitted(linear), r.fitted(local), r.fitted(robust), r.residuals(curve)):
        numbers(assert_type(values, Floats))
    assert_type(r.summary(linear).r_squared, float)
    assert_type(r.summary(general).dispersion, float)
    assert_type(r.summary(curve).df, float)
    assert r.summary(y)["Median"] < r.summary(y)["Max."]
    assert_type(r.as_data_frame(r.confidence_band(curve)), pd.DataFrame)


def classifiers(d: pd.DataFrame) -> None:
    formula, truth = "factor(g) ~ x + z", r.factor(d["g"])
    classes(assert_type(r.predict(r.tree(formula, d), d, type="class"), pd.Categorical))
    classes(assert_type(r.predict(r.bagging(formula, d), d, type="class"), pd.Categorical))
    classes(assert_type(r.predict(r.density_classifier(formula, d, h=9), d), pd.Categorical))
    classes(r.predict(r.lda(formula, d), d).class_)
    assert r.predict(r.adaboost(formula, d, mfinal=2), d, type="prob").shape == (len(d), 2)
    assert r.mean(r.predict(r.svm(formula, d), d) != truth) < 0.5
    assert_type(r.class_probabilities(r.qda(formula, d), d), pd.DataFrame)


def helpers(d: pd.DataFrame) -> None:
    numbers(assert_type(r.seq(0, 1, length=5), Floats) + r.rep([1, 2], length=5))
    assert len(r.sample(3, 5, rep=True)) == 5 < r.dim(d)[0]
    assert "x" in r.names(d)
    assert r.levels(r.factor(d["g"]))[0] == 0
    assert len(range(r.nlevelsWT(r.wd(d["y"])))) == 6
    plane = r.kde2d(d["x"], d["y"])
    r.image(plane)
    r.contour(plane, add=True)
    r.polygon(r.density(d["y"]))
    r.persp(plane)


def optional_fields(d: pd.DataFrame) -> None:
    line = r.local_polynomial("y ~ x", d)
    assert line.scores.values.min() > 0 < line.h / 2
    assert r.kernel_density(d["y"]).h * 2 > 0
    assert round(r.kappa0(r.locfit("y ~ x", data=d)).crit_val, 2) > 2
    assert r.cv_error(r.lda, "g ~ x", data=d).probabilities.shape == (len(d), 2)
    assert r.kde(d["y"]).h * 2 > 0 < len(r.smooth_spline(d["x"], d["y"]).data.x)
    assert r.predict(r.poly(d["x"], 2), [9, 15]).shape == (2, 2)
    r.confidence_band(line, variance=r.variance_function(line))


def wavelets(d: pd.DataFrame) -> None:
    transform = r.wd(d["y"])
    numbers(assert_type(r.wr(r.threshold(transform, policy="universal", type="hard")), Floats))
    numbers(assert_type(r.threshold(transform, return_threshold=True), Floats))
    assert_type(r.threshold(r.wst(d["y"])).nlevels, int)
    numbers(assert_type(r.fitted(r.wavelet_regression(d["y"])), Floats))
