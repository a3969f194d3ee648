"""What estimators share: validation, labels, seeding, and the parameters of each method."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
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
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula.syntax import is_plain_name
from nprpy._random.state import private_stream


def _can_be_quoted(name: str) -> bool:
    return name not in ("", ".") and name.isprintable() and not {"`", "\\"} & set(name)


def quoted(name: str) -> str:
    """A column as formula text, in which its name is never evaluated."""
    return name if is_plain_name(name) else f"`{name}`"


class Adapter(BaseEstimator):
    """Subclasses are dataclasses of their parameters, and supply `_fit`."""

    _most_columns: ClassVar[float] = math.inf
    #: What the model calls its columns and its response.
    _names: list[str] | None = None
    _response = "y"

    def _options(self, *left_out: str) -> dict[str, Any]:
        """The parameters that pass straight to nprpy's function."""
        own = {"columns", "random_state", *left_out}
        return {name: value for name, value in self.get_params().items() if name not in own}

    def _positions(self) -> Ints:
        """Which columns the model sees."""
        columns, width = getattr(self, "columns", None), self.n_features_in_
        if columns is None:
            return np.arange(width)
        names = list(getattr(self, "feature_names_in_", ()))
        wanted = np.atleast_1d(columns).tolist()
        if unknown := [name for name in wanted if isinstance(name, str) and name not in names]:
            raise ValueError(f"'columns' names {unknown[0]!r}, which X does not have")
        positions = [names.index(name) if isinstance(name, str) else name for name in wanted]
        if max(positions, default=0) >= width:
            raise ValueError(f"'columns' has {max(positions)}, but X has {width} feature(s)")
        return row_positions(positions, width, "columns")

    def _pick_columns(self, X: Floats) -> Any:
        """The model's columns, as a frame if they have names."""
        if getattr(self, "columns", None) is not None:
            X = X[:, self._positions()]
        return X if self._names is None else pd.DataFrame(X, columns=self._names, copy=False)

    def _first_columns(self, X: Floats) -> Any:
        """As `_pick_columns`, for the training rows, whose names it notes."""
        names = getattr(self, "feature_names_in_", None)
        self._names = None if names is None else names[self._positions()].tolist()
        if self._names and (
            len(set(self._names)) < len(self._names) or not all(map(_can_be_quoted, self._names))
        ):
            self._names = None
        return self._pick_columns(X)

    def _formula_data(self, X: Any, y: Data | None = None) -> dict[str, Any]:
        """The data of a formula, with the response last. Unnamed columns are x0, x1, …"""
        names = self._names or [f"x{j}" for j in range(X.shape[1])]
        columns = dict(zip(names, np.asarray(X).T, strict=True))
        return columns if y is None else columns | {self._response: y}

    def _training(self, X: Any, y: Any, **options: Any) -> tuple[Any, Array]:
        name = getattr(y, "name", None)
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2, **options)
        X = self._first_columns(X)
        self._response = name if isinstance(name, str) and _can_be_quoted(name) else "y"
        while self._response in self._formula_data(X):
            self._response += "_"
        if X.shape[1] > self._most_columns:
            raise ValueError(
                f"X has {X.shape[1]} columns, and {type(self).__name__} takes at most "
                f"{self._most_columns}; pick them with 'columns'"
            )
        return X, y

    def _new(self, X: Data) -> Any:
        check_is_fitted(self)
        return self._pick_columns(validate_data(self, X, dtype=np.float64, reset=False))

    def _on_all_columns(self, fit: Callable[..., Any], X: Any, y: Data, **options: Any) -> Any:
        return fit(f"{quoted(self._response)} ~ .", self._formula_data(X, y), **options)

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
    """The model's levels are ``classes_``, in that order."""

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
        self.model_ = self._fit(X, from_codes(codes, classes.tolist()))
        self.classes_ = classes
        return self

    def predict(self, X: Data) -> Array:
        """The class of each row of `X`."""
        codes = self._codes(self._new(X))
        return np.asarray(self.classes_[codes])


class ProbabilityClassifier(Classifier):
    """It predicts the likeliest class. A tie goes to the first, where R would draw lots."""

    def _probabilities(self, X: Data) -> Any:
        return r.class_probabilities(self.model_, X)

    def _codes(self, X: Floats) -> Array:
        return np.asarray(np.argmax(np.asarray(self._probabilities(X)), axis=1))

    def predict_proba(self, X: Data) -> Floats:
        """The probability of each of ``classes_``, for each row of `X`."""
        return np.array(self._probabilities(self._new(X)), dtype=np.float64)


class BinaryClassifier(ProbabilityClassifier):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = self.columns is not None
        return tags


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
    maxit: int = field(default=20, kw_only=True)

    def _locfit(self, X: Floats, y: Floats | pd.Categorical, family: str) -> Any:
        options = self._options("nn", "h", "family")
        named = pd.Series(y, name=self._response)
        return r.locfit_raw(X, named, alpha=(self.nn, self.h), family=family, **options)


@dataclass(eq=False, repr=False)
class GamParameters(Adapter):
    df: ArrayLike = 4
    columns: Data | None = None
    maxit: int = field(default=30, kw_only=True)
    bf_maxit: int = field(default=30, kw_only=True)

    def _gam(self, X: Floats, y: Data, family: str) -> Any:
        if np.size(self.df) not in (1, X.shape[1]):
            raise ValueError("'df' must be one number, or one for each column")
        columns, dfs = self._formula_data(X), np.broadcast_to(self.df, X.shape[1])
        terms = [
            f"s({quoted(name)}, {float(df)!r})"
            if len(np.unique(column)) >= _FEWEST_FOR_A_SPLINE
            else quoted(name)
            for (name, column), df in zip(columns.items(), dfs, strict=True)
        ]
        formula = f"{quoted(self._response)} ~ {' + '.join(terms)}"
        return r.gam(formula, family, self._formula_data(X, y), **self._options("df", "family"))


@dataclass(eq=False, repr=False)
class TreeParameters(Adapter):
    mincut: int | None = None
    minsize: int | None = None
    mindev: float = 0.01
    best: int | None = None

    def _fit(self, X: Floats, y: Data) -> Any:
        grown = self._on_all_columns(r.tree, X, y, **self._options("best"))
        is_small = self.best is None or r.summary(grown).size <= self.best
        return grown if is_small else r.prune_tree(grown, best=self.best)


@dataclass(eq=False, repr=False)
class BaggingParameters(Adapter):
    nbagg: int = 25
    mincut: int | None = None
    minsize: int | None = None
    mindev: float = 0.001
    random_state: Any = None

    def _fit(self, X: Floats, y: Data) -> Any:
        with private_stream(self._draw_seed()):
            return self._on_all_columns(r.bagging, X, y, **self._options())


@dataclass(eq=False, repr=False)
class CurveParameters(Adapter):
    _most_columns = 1

    columns: Data | None = None

    def _fit(self, X: Floats, y: Data) -> Any:
        return self._on_all_columns(r.fit_curve, X, y)


@dataclass(eq=False, repr=False)
class SvmParameters(Adapter):
    kernel: str = "radial"
    cost: float = 1.0
    gamma: float | None = None
    degree: int = 3
    coef0: float = 0.0
    scale: Data = True
    tolerance: float = 0.001
