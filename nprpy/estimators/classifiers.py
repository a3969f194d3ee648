"""Classifiers. Parameters are those of the function that each names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

import nprpy as r
from nprpy._classify.knn import vote_shares
from nprpy._core.types import Array, Data, Floats
from nprpy._random.state import private_stream
from nprpy.estimators.adapters import (
    BaggingParameters,
    BinaryClassifier,
    Classifier,
    CurveParameters,
    GamParameters,
    LocfitParameters,
    ProbabilityClassifier,
    SvmParameters,
    TreeParameters,
)


class LocfitClassifier(LocfitParameters, BinaryClassifier):
    """Local logistic regression by `locfit`, for two classes."""

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        return self._locfit(X, y, "binomial")


class GamClassifier(GamParameters, BinaryClassifier):
    """Additive logistic regression by `gam`, for two classes."""

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        return self._gam(X, y, "binomial")

    def _probabilities(self, X: Data) -> Any:
        return super()._probabilities(self._formula_data(X))


class FitCurveClassifier(CurveParameters, BinaryClassifier):
    """The probability of the second of two classes along one column, by `fit_curve`."""


@dataclass(eq=False, repr=False)
class TreeClassifier(TreeParameters, ProbabilityClassifier):
    """A classification `tree`, pruned to `best` leaves if that is given."""

    split: str = "deviance"

    def _probabilities(self, X: Data) -> Any:
        return super()._probabilities(self._formula_data(X))


class BaggingClassifier(BaggingParameters, ProbabilityClassifier):
    """The vote of trees by `bagging`, on resamples that `random_state` seeds."""

    def _probabilities(self, X: Data) -> Any:
        return super()._probabilities(self._formula_data(X))


@dataclass(eq=False, repr=False)
class AdaBoostClassifier(ProbabilityClassifier):
    """The weighted vote of trees by `adaboost`."""

    mfinal: int = 100
    mincut: int | None = None
    minsize: int | None = None
    mindev: float = 0.01

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        return self._on_all_columns(r.adaboost, X, y, **self._options())

    def _probabilities(self, X: Data) -> Any:
        return super()._probabilities(self._formula_data(X))


@dataclass(eq=False, repr=False)
class KnnClassifier(Classifier):
    """The vote of `knn`. A tied vote is drawn by lot, on a stream that `random_state` seeds."""

    k: int = 1
    use_all: bool = True
    random_state: Any = None

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        self.seed_ = self._draw_seed()
        return X.copy(), y

    def _codes(self, X: Floats) -> Array:
        train, labels = self.model_
        with private_stream(self.seed_):
            return np.asarray(r.knn(train, X, labels, **self._options()).codes)

    def predict_proba(self, X: Data) -> Floats:
        """The share of the neighbours' votes for each of ``classes_``, for each row of `X`."""
        rows = self._new(X)
        train, labels = self.model_
        return vote_shares(train, rows, labels, **self._options())[0]


@dataclass(eq=False, repr=False)
class LdaClassifier(ProbabilityClassifier):
    """Linear discriminant analysis by `lda`. `prior` is in the order of ``classes_``."""

    prior: Data | None = None
    method: str = "moment"
    tol: float = 1e-4

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        return r.lda(X, y, **self._options())


@dataclass(eq=False, repr=False)
class QdaClassifier(ProbabilityClassifier):
    """Quadratic discriminant analysis by `qda`. `prior` is in the order of ``classes_``."""

    prior: Data | None = None
    method: str = "moment"

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        return r.qda(X, y, **self._options())


@dataclass(eq=False, repr=False)
class SvmClassifier(SvmParameters, Classifier):
    """C-classification by `svm`. `probability` fits on folds that `random_state` seeds."""

    probability: bool = False
    random_state: Any = None

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        with private_stream(self._draw_seed()):
            return r.svm(X, y, fitted=False, **self._options())

    def _codes(self, X: Floats) -> Array:
        return np.asarray(r.predict(self.model_, X, probability=self.probability).codes)

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Data) -> Floats:
        """The probability of each of ``classes_``, for each row of `X`."""
        rows = self._new(X)
        return np.array(r.class_probabilities(self.model_, rows))

    @available_if(lambda self: not self.probability)
    def decision_function(self, X: Data) -> Floats:
        """For two classes the decision value, which is positive for the second.

        For more, a column per class: its votes, plus under ⅓ for the size of its decision values.
        """
        rows = self._new(X)
        values = r.attr(
            r.predict(self.model_, rows, decision_values=True), "decision.values"
        ).values
        sides = np.eye(len(self.classes_))[self.model_.labels - 1]
        first, second = (sides[pairs] for pairs in np.triu_indices(len(sides), 1))
        margins = np.asarray(values @ (first - second))
        if len(sides) == 2:
            return margins[:, 1]
        votes = (values > 0) @ first + (values <= 0) @ second
        return np.asarray(votes + margins / (3 * (np.abs(margins) + 1)))
