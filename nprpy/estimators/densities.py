"""Density estimators."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import validate_data

import nprpy as r
from nprpy._core.types import Data, Floats
from nprpy.estimators.adapters import Adapter


@dataclass(eq=False, repr=False)
class KernelDensityEstimator(DensityMixin, Adapter):
    """The exact estimate of `kernel_density`. Without `h`, cross-validation chooses it."""

    h: Data | None = None
    kernel: str = "gaussian"
    lower: float | None = None
    upper: float | None = None
    columns: Data | None = None

    def fit(self, X: Data, y: Data | None = None) -> Self:
        """Fit to the rows of `X`. `y` is there for pipelines, and is not used."""
        X = self._first_columns(validate_data(self, X, dtype=np.float64, ensure_min_samples=2))
        self.model_ = r.kernel_density(X, **self._options())
        return self

    def score_samples(self, X: Data) -> Floats:
        """The log density at each row of `X`."""
        rows = self._new(X)
        return np.array(r.predict(self.model_, rows, log=True))

    def score(self, X: Data, y: Data | None = None) -> float:
        """The log-likelihood of the rows of `X`."""
        return float(self.score_samples(X).sum())
