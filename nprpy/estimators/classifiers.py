"""Classifiers. Parameters are those of the function that each names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

import nprpy as r
from nprpy._core.types import Array, Data, Floats
from nprpy._random.state import private_stream
from nprpy.estimators.adapters import (
    BinaryClassifier,
    Classifier,
    GamParameters,
    LocfitParameters,
    ProbabilityClassifier,
    SvmParameters,
    TreeParameters,
    as_columns,
)


class LocfitClassifier(LocfitParameters, BinaryClassifier):
    """Local logistic regression by `locfit`, for two classes."""

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        return self._locfit(X, y.codes.astype(np.float64), "binomial")

    def _second(self, X: Floats) -> Any:
        return r.predict(self.model_, X)


class GamClassifier(GamParameters, BinaryClassifier):
    """Additive logistic regression by `gam`, for two classes."""

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        return self._gam(X, y.codes.astype(np.float64), "binomial")

    def _second(self, X: Floats) -> Any:
        return r.predict(self.model_, as_columns(X), type="response")


@dataclass(eq=False, repr=False)
class TreeClassifier(TreeParameters, ProbabilityClassifier):
    """A classification `tree`, pruned to `best` leaves if that is given."""

    split: str = "deviance"

    def _probabilities(self, X: Floats) -> Any:
        return r.predict(self.model_, as_columns(X))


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


@dataclass(eq=False, repr=False)
class LdaClassifier(ProbabilityClassifier):
    """Linear discriminant analysis by `lda`. `prior` is in the order of ``classes_``."""

    prior: Data | None = None
    method: str = "moment"

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        return r.lda(X, y, **self._options())

    def _probabilities(self, X: Floats) -> Any:
        with private_stream(0):  # its classes, which are not used here, draw lots for ties
            return r.predict(self.model_, X).posterior


class QdaClassifier(LdaClassifier):
    """Quadratic discriminant analysis by `qda`. `prior` is in the order of ``classes_``."""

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
        table = r.attr(r.predict(self.model_, rows, probability=True), "probabilities")
        return np.array(table[:, [str(code) for code in range(len(self.classes_))]])
