"""The parameters of the methods that serve for both regression and classification."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import nprpy as r
from nprpy._core.types import Data, Floats
from nprpy.estimators.adapters import Adapter, as_columns

_FEWEST_FOR_A_SPLINE = 4


@dataclass(eq=False, repr=False)
class LocfitParameters(Adapter):
    _most_columns = 5  # the tree of vertices grows exponentially with more

    nn: float = 0.7
    h: float = 0.0
    deg: int = 2
    kern: str = "tricube"
    scale: Data = True
    columns: Data | None = None

    def _locfit(self, X: Floats, y: Floats, family: str) -> Any:
        options = self._options("nn", "h", "family")
        return r.locfit_raw(X, y, alpha=(self.nn, self.h), family=family, **options)


@dataclass(eq=False, repr=False)
class GamParameters(Adapter):
    df: Data = 4
    columns: Data | None = None

    def _gam(self, X: Floats, y: Floats, family: str) -> Any:
        if np.size(self.df) not in (1, X.shape[1]):
            raise ValueError("'df' must be one number, or one for each column")
        terms = [
            f"s(x{j}, {float(df)!r})"
            if len(np.unique(X[:, j])) >= _FEWEST_FOR_A_SPLINE
            else f"x{j}"
            for j, df in enumerate(np.broadcast_to(self.df, X.shape[1]))
        ]
        return r.gam("y ~ " + " + ".join(terms), family, as_columns(X, y))


@dataclass(eq=False, repr=False)
class TreeParameters(Adapter):
    mincut: int | None = None
    minsize: int | None = None
    mindev: float = 0.01
    best: int | None = None

    def _fit(self, X: Floats, y: Data) -> Any:
        grown = r.tree("y ~ .", as_columns(X, y), **self._options("best"))
        is_small = self.best is None or r.summary(grown).size <= self.best
        return grown if is_small else r.prune_tree(grown, best=self.best)


@dataclass(eq=False, repr=False)
class SvmParameters(Adapter):
    kernel: str = "radial"
    cost: float = 1.0
    gamma: float | None = None
    degree: int = 3
    coef0: float = 0.0
    scale: Data = True
    tolerance: float = 0.001
