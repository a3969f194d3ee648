"""Estimates of a classifier's error rate."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._classify.classes import error_text, like, require_two_classes
from nprpy._core import checks
from nprpy._core.limits import require_time
from nprpy._core.printing import format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints, OrNone
from nprpy._graphics.axes import axis
from nprpy._graphics.parameters import Par, axis_pars, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._graphics.shapes import abline
from nprpy._learners.refitting import Cases, Learner, over_splits, read_cases
from nprpy._random.sampling import sample_positions

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ErrorRate(Result):
    """The share of held-out rows that a learner misclassified."""

    error: float
    se: float
    #: Each row's fold, from 1; 0 for a row that was never held out.
    folds: Ints
    fold_errors: Floats
    #: Each row's class when it was held out.
    predicted: pd.Categorical
    learner: str
    #: Each row's true class, and the probabilities that it got if the learner has any.
    y: pd.Categorical | OrNone = None
    probabilities: pd.DataFrame | OrNone = None
    _index: Any = None

    def _as_frame(self) -> pd.DataFrame:
        """Each row's fold, its true and its predicted class, and its probabilities."""
        columns = {"fold": self.folds, "y": self.y, "predicted": self.predicted}
        if self.probabilities is not None:
            columns |= {f"prob.{level}": p.to_numpy() for level, p in self.probabilities.items()}
        return pd.DataFrame(columns, self._index)

    def _report(self) -> str:
        count, n = len(self.fold_errors), np.count_nonzero(self.folds)
        method = "Holdout" if count == 1 else f"{count}-fold cross-validated"
        return (
            f"{method} error rate of {self.learner}: {error_text(self.error * n, n)}\n"
            f"Standard error: {format_number(self.se, 4)}"
        )

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw each fold's error rate, with lines at the estimate and one standard error around.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        folds = np.arange(1, len(self.fold_errors) + 1)
        levels = self.error + self.se * np.array([0, -1, 1])
        ylim = min(levels[1], 0), max(levels[2], self.fold_errors.max()) or 1
        labelled = with_defaults(pars, xlab="fold", ylab="error rate", ylim=ylim, pch=16, xaxt="n")
        ax = plot_default(folds, self.fold_errors, ax=ax, **labelled)
        axis(1, at=folds[:: len(folds) // 20 + 1], ax=ax, **axis_pars(pars))
        abline(h=levels, lty=[1, 2, 2], ax=ax)


@r_call()
def cv_error(
    learner: Callable[..., Any],
    x: Data,
    y: Data | None = None,
    K: int | None = None,
    *,
    data: Data | None = None,
    folds: Data | None = None,
    stratified: bool = False,
    **arguments: Any,
) -> ErrorRate:
    """The K-fold cross-validated error rate of a classifier.

    Parameters
    ----------
    learner : callable
        `lda`, `qda`, `svm`, `tree`, `knn`, `nnet`, `bagging` and so on, or any ``learner(x, y)``
        whose result predicts classes. A regression fit to 0 and 1 is cut at ½.
    x, y : array_like
        The predictors and their classes, or a formula and its data.
    K : int, default 10
        The number of folds. They are ``sample(rep(seq(K), length=n))``.
    data : DataFrame, optional
        The data of a formula, by name.
    folds : array_like, optional
        A label for each row, instead of random folds: another result's `folds`, or the groups that
        must stay together.
    stratified : bool
        Whether the random folds get equal shares of each class.
    **arguments
        For `learner`.

    Returns
    -------
    ErrorRate
        With `error`; `se`, the standard deviation of the `fold_errors` over √K; and for each row
        its fold in `folds`, numbered from 1, its class `y`, and the class `predicted` and the
        `probabilities` that it got when it was held out. Those are None if the learner has none,
        and have the index of the data.
        A row that gets no class counts as an error. An incomplete row is left out, in fold 0.

    References
    ----------
    Hastie, Tibshirani and Friedman (2009). *The Elements of Statistical Learning*, section 7.10.

    Examples
    --------
    >>> from nprpy import cv_error, data, lda, set_seed
    >>> set_seed(1)
    >>> cv_error(lda, "Species ~ .", data("iris"))
    10-fold cross-validated error rate of lda: 0.02 = 3 / 150
    Standard error: 0.01018
    """
    method, cases = Learner(learner, arguments), _cases(x, y, data)
    n, stratified = len(cases.y), checks.flag(stratified, "stratified")
    if folds is None:
        count = checks.integer(10 if K is None else K, "K", at_least=2, at_most=n)
        order = sample_positions(n)
        if stratified:  # deal the shuffled rows out class by class
            order[np.lexsort((order, cases.classes().codes))] = np.arange(n)
        numbers = order % count + 1
    elif K is not None or stratified:
        raise TypeError("'folds' settles the folds, so leave out 'K' and 'stratified'")
    else:
        numbers = _given_folds(folds, cases)
        count = int(numbers.max())
    require_time(100.0 * count * n, f"{count:,} fits to {n:,} rows", "lower 'K'")
    return _held_out_errors(method, cases, numbers, None, _index_in(data, x, y))


def _cases(x: Data, y: Data | None, data: Data | None) -> Cases:
    if data is None and y is None and not isinstance(x, str):
        raise TypeError("'y', the classes, is missing")
    if data is not None and (y is not None or not isinstance(x, str)):
        raise TypeError("'data' goes with a formula, and with no 'y'")
    return read_cases(x, y if data is None else data)


def _index_in(*given: Data | None) -> Any:
    """The index of the first pandas object, by which pandas lines up what is assigned to it."""
    return next((rows.index for rows in given if isinstance(rows, pd.DataFrame | pd.Series)), None)


def _given_folds(labels: Data, cases: Cases) -> Ints:
    """The complete rows' folds, numbered from 1 in the order of their labels."""
    codes = to_factor(labels, "folds").codes
    n = len(cases.y if cases.complete is None else cases.complete)
    if len(codes) != n:
        raise ValueError(f"'folds' must have a label for each of {n} rows, but has {len(codes)}")
    used, numbers = np.unique(
        codes if cases.complete is None else codes[cases.complete], return_inverse=True
    )
    if used[0] < 0:
        raise ValueError("'folds' has missing values")
    if len(used) < 2:
        raise ValueError("'folds' must have at least two different labels")
    return numbers + 1


@r_call()
def holdout_error(
    learner: Callable[..., Any],
    x: Data,
    y: Data | None = None,
    train: Data | None = None,
    *,
    data: Data | None = None,
    **arguments: Any,
) -> ErrorRate:
    """The error rate of a classifier on the rows that it was not trained on.

    Parameters
    ----------
    learner, x, y, data, **arguments
        As for `cv_error`.
    train : array_like
        The training rows, as a mask or positions.

    Returns
    -------
    ErrorRate
        With `error`, its binomial `se`, and `folds`, which is 0 for a training row and otherwise 1.

    Examples
    --------
    >>> from nprpy import data, holdout_error, knn
    >>> iris = data("iris")
    >>> holdout_error(knn, iris.iloc[:, :4], iris.Species, range(0, 150, 2), k=1).error
    0.04
    """
    if train is None:
        raise TypeError("'train', the training rows, is missing")
    method, cases = Learner(learner, arguments), _cases(x, y, data)
    rows = cases.positions_of(train, "train")
    folds = np.ones(len(cases.y), np.int64)
    folds[rows] = 0
    if not len(rows) or not folds.any():
        raise ValueError("'train' must pick some of the rows, and leave some")
    return _held_out_errors(method, cases, folds, rows, _index_in(data, x, y))


def _held_out_errors(
    learner: Learner, cases: Cases, folds: Ints, train: Ints | None, index: Any
) -> ErrorRate:
    classes = require_two_classes(cases.classes(), "y")
    predicted = np.full(len(folds), -1)

    def split(j: int) -> tuple[Ints, Ints]:
        held = folds == j + 1
        return (~held).nonzero()[0] if train is None else train, held.nonzero()[0]

    def classify(rows: Ints, held: Cases) -> tuple[Ints, Floats | None]:
        return learner.classify(cases.rows(rows), held, classes)

    (by_fold,) = over_splits([classify], cases, split, int(folds.max()), "folds")
    for j, (codes, _) in enumerate(by_fold):
        predicted[folds == j + 1] = codes
    probabilities = None
    if all(shares is not None for _, shares in by_fold):
        table = np.full((len(folds), len(classes.categories)), np.nan)
        for j, (_, shares) in enumerate(by_fold):
            table[folds == j + 1] = shares
        probabilities = pd.DataFrame(cases.pad(table, np.nan), index, classes.categories.tolist())
    sizes = np.bincount(folds)[1:]
    wrong = np.bincount(folds, predicted != classes.codes)[1:]
    rates, tested, error = wrong / sizes, sizes.sum(), wrong.sum() / sizes.sum()
    variance = np.var(rates, ddof=1) / len(rates) if train is None else error * (1 - error) / tested
    return ErrorRate(
        error=float(error),
        se=math.sqrt(variance),
        folds=cases.pad(folds, 0),
        fold_errors=rates,
        y=like(classes, cases.pad(classes.codes, -1)),
        predicted=like(classes, cases.pad(predicted, -1)),
        probabilities=probabilities,
        learner=learner.name,
        _index=index,
    )
