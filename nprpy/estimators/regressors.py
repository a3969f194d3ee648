"""Regressors. Parameters are those of the function that each names.

``columns`` picks the predictors by position or name, for methods that take only a few.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import nprpy as r
from nprpy._core.types import Data, Floats
from nprpy.estimators.adapters import (
    BaggingParameters,
    CurveParameters,
    GamParameters,
    LocfitParameters,
    Regressor,
    SvmParameters,
    TreeParameters,
)


@dataclass(eq=False, repr=False)
class LocfitRegressor(LocfitParameters, Regressor):
    """Local regression or likelihood by `locfit` in up to five columns, scaled by default."""

    family: str = "qgaussian"

    def _fit(self, X: Floats, y: Floats) -> Any:
        return self._locfit(X, y, self.family)


@dataclass(eq=False, repr=False)
class LocalPolynomialRegressor(Regressor):
    """Exact local regression by `local_polynomial`. Without `h`, cross-validation chooses it."""

    h: Data | None = None
    deg: int = 1
    kernel: str = "gaussian"
    criterion: str = "cv"
    columns: Data | None = None

    def _fit(self, X: Floats, y: Floats) -> Any:
        return r.local_polynomial(X, y, **self._options())


@dataclass(eq=False, repr=False)
class SmoothSplineRegressor(Regressor):
    """`smooth_spline` in one column, which needs four distinct values."""

    _most_columns = 1

    df: float | None = None
    spar: float | None = None
    cv: bool = False
    all_knots: bool = False
    nknots: int | None = None
    columns: Data | None = None

    def _fit(self, X: Floats, y: Floats) -> Any:
        return r.smooth_spline(np.ravel(X), y, **self._options())

    def _predict(self, X: Floats) -> Any:
        return r.predict(self.model_, np.ravel(X)).y


@dataclass(eq=False, repr=False)
class LoessRegressor(Regressor):
    """`loess` in up to four columns. The default `surface` predicts beyond the training data."""

    _most_columns = 4

    span: float = 0.75
    degree: int = 2
    family: str = "gaussian"
    normalize: bool = True
    surface: str = "direct"
    columns: Data | None = None

    def _fit(self, X: Floats, y: Floats) -> Any:
        return self._on_all_columns(r.loess, X, y, **self._options())

    def _predict(self, X: Floats) -> Any:
        return r.predict(self.model_, self._formula_data(X))


@dataclass(eq=False, repr=False)
class GamRegressor(GamParameters, Regressor):
    """`gam` with ``s(x, df)`` in each column; one with under four distinct values is linear."""

    family: str = "gaussian"

    def _fit(self, X: Floats, y: Floats) -> Any:
        return self._gam(X, y, self.family)

    def _predict(self, X: Floats) -> Any:
        return r.predict(self.model_, self._formula_data(X), type="response")


class TreeRegressor(TreeParameters, Regressor):
    """A regression `tree`, pruned to `best` leaves if that is given."""

    def _predict(self, X: Floats) -> Any:
        return r.predict(self.model_, self._formula_data(X))


@dataclass(eq=False, repr=False)
class SvmRegressor(SvmParameters, Regressor):
    """ε-regression by `svm`."""

    epsilon: float = 0.1

    def _fit(self, X: Floats, y: Floats) -> Any:
        return r.svm(X, y, type="eps-regression", fitted=False, **self._options())


class BaggingRegressor(BaggingParameters, Regressor):
    """The mean of trees by `bagging`, on resamples that `random_state` seeds."""

    def _predict(self, X: Floats) -> Any:
        return r.predict(self.model_, self._formula_data(X))


class FitCurveRegressor(CurveParameters, Regressor):
    """`fit_curve` in one column. It has nothing to tune."""

    def _predict(self, X: Floats) -> Any:
        low, high = self.model_.levels or (0, 1)  # for two values the curve is a probability
        return low + (high - low) * r.predict(self.model_, X)
