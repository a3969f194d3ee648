"""What estimators share: validation, labels, seeding, and the parameters of each method."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import nprpy as r
from nprpy._base.factors import from_codes
from nprpy._core.checks import row_positions
from nprpy._core.types import Array, Data, Floats


class Adapter(BaseEstimator):
    """Subclasses are dataclasses of their parameters, and supply `_fit`."""

    _most_columns: ClassVar[float] = math.inf

    def _options(self, *left_out: str) -> dict[str, Any]:
        """The parameters that pass straight to nprpy's function."""
        own = {"columns", "random_state", *left_out}
        return {name: value for name, value in self.get_params().items() if name not in own}

    def _pick_columns(self, X: Floats) -> Floats:
        columns = getattr(self, "columns", None)
        if columns is None:
            return X
        names = list(getattr(self, "feature_names_in_", ()))
        wanted = np.atleast_1d(columns).tolist()
        if unknown := [name for name in wanted if isinstance(name, str) and name not in names]:
            raise ValueError(f"'columns' names {unknown[0]!r}, which X does not have")
        positions = [names.index(name) if isinstance(name, str) else name for name in wanted]
        if max(positions, default=0) >= X.shape[1]:
            raise ValueError(f"'columns' has {max(positions)}, but X has {X.shape[1]} feature(s)")
        return X[:, row_positions(positions, X.shape[1], "columns")]

    def _training(self, X: Any, y: Any, **options: Any) -> tuple[Floats, Array]:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2, **options)
        X = self._pick_columns(X)
        if X.shape[1] > self._most_columns:
            raise ValueError(
                f"X has {X.shape[1]} columns, and {type(self).__name__} takes at most "
                f"{self._most_columns}; pick them with 'columns'"
            )
        return X, y

    def _new(self, X: Data) -> Floats:
        check_is_fitted(self)
        return self._pick_columns(validate_data(self, X, dtype=np.float64, reset=False))

    def _draw_seed(self) -> int:
        """A seed for a stream of the estimator's own. An integer gives R's ``set.seed`` of it."""
        state = self.random_state
        is_seed = isinstance(state, int | np.integer)
        return int(state if is_seed else check_random_state(state).randint(2**31 - 1))


class Regressor(RegressorMixin, Adapter):
    def _fit(self, X: Floats, y: Floats) -> Any:
        raise NotImplementedError

    def _predict(self, X: Floats) -> Any:
        return self.model_._predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # On a few of the columns it may not see the signal.
        tags.regressor_tags.poor_score = getattr(self, "columns", None) is not None
        return tags

    def fit(self, X: Data, y: Data) -> Self:
        """Fit to the rows of `X`."""
        X, y = self._training(X, y, y_numeric=True)
        self.model_ = self._fit(X, np.asarray(y, dtype=np.float64))
        return self

    def predict(self, X: Data) -> Floats:
        """The fitted function at the rows of `X`."""
        return np.array(self._predict(self._new(X)), dtype=np.float64)


class Classifier(ClassifierMixin, Adapter):
    """The model sees the positions of the labels in ``classes_`` as its levels."""

    def _fit(self, X: Floats, y: pd.Categorical) -> Any:
        raise NotImplementedError

    def _codes(self, X: Floats) -> Array:
        raise NotImplementedError

    def fit(self, X: Data, y: Data) -> Self:
        """Fit to the rows of `X`."""
        X, y = self._training(X, y)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("'y' has only one class")
        if len(classes) > 2 and not self.__sklearn_tags__().classifier_tags.multi_class:
            raise ValueError(
                f"Only binary classification is supported; 'y' has {len(classes)} classes"
            )
        self.model_ = self._fit(X, from_codes(codes, range(len(classes))))
        self.classes_ = classes
        return self

    def predict(self, X: Data) -> Array:
        """The class of each row of `X`."""
        codes = self._codes(self._new(X))
        return np.asarray(self.classes_[codes])


class ProbabilityClassifier(Classifier):
    """It predicts the likeliest class. A tie goes to the first, where R would draw lots."""

    def _probabilities(self, X: Floats) -> Any:
        raise NotImplementedError

    def _codes(self, X: Floats) -> Array:
        return np.asarray(np.argmax(np.asarray(self._probabilities(X)), axis=1))

    def predict_proba(self, X: Data) -> Floats:
        """The probability of each of ``classes_``, for each row of `X`."""
        return np.array(self._probabilities(self._new(X)), dtype=np.float64)


class BinaryClassifier(ProbabilityClassifier):
    def _second(self, X: Floats) -> Any:
        """The probability of the second class."""
        raise NotImplementedError

    def _probabilities(self, X: Floats) -> Floats:
        second = np.asarray(self._second(X))
        return np.column_stack([1 - second, second])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = self.columns is not None
        return tags


def as_columns(X: Floats, y: Data | None = None) -> dict[str, Any]:
    """The data of a formula, with columns x0, x1, … and y."""
    return {f"x{j}": column for j, column in enumerate(X.T)} | ({} if y is None else {"y": y})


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
    df: ArrayLike = 4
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
