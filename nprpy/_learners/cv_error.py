"""Estimates of a classifier's error rate."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._classify.classes import error_text, like, require_two_classes
from nprpy._core import checks
from nprpy._core.limits import require_time
from nprpy._core.printing import format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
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
    learner: Callable[..., Any], x: Data, y: Data, K: int = 10, **arguments: Any
) -> ErrorRate:
    """The K-fold cross-validated error rate of a classifier.

    Parameters
    ----------
    learner : callable
        `lda`, `qda`, `svm`, `tree`, `knn`, `nnet`, `bagging` and so on, or any ``learner(x, y)``
        whose result predicts classes. A regression fit to 0 and 1 is cut at ½.
    x, y : array_like
        The predictors and their classes, or a formula and its data.
    K : int
        The number of folds. They are ``sample(rep(seq(K), length=n))``.
    **arguments
        For `learner`.

    Returns
    -------
    ErrorRate
        With `error`; `se`, the standard deviation of the `fold_errors` over √K; each row's label
        in `folds`; and the `predicted` classes. A row that gets no class counts as an error.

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
    method, cases = Learner(learner, arguments), read_cases(x, y)
    n = len(cases.y)
    count = checks.integer(K, "K", at_least=2, at_most=n)
    require_time(100.0 * count * n, f"{count:,} fits to {n:,} rows", "lower 'K'")
    return _held_out_errors(method, cases, sample_positions(n) % count + 1, None)


@r_call()
def holdout_error(
    learner: Callable[..., Any], x: Data, y: Data, train: Data, **arguments: Any
) -> ErrorRate:
    """The error rate of a classifier on the rows that it was not trained on.

    Parameters
    ----------
    learner, x, y, **arguments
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
    method, cases = Learner(learner, arguments), read_cases(x, y)
    rows = cases.positions_of(train, "train")
    folds = np.ones(len(cases.y), np.int64)
    folds[rows] = 0
    if not len(rows) or not folds.any():
        raise ValueError("'train' must pick some of the rows, and leave some")
    return _held_out_errors(method, cases, folds, rows)


def _held_out_errors(learner: Learner, cases: Cases, folds: Ints, train: Ints | None) -> ErrorRate:
    classes = require_two_classes(cases.classes(), "y")
    predicted = np.full(len(folds), -1)

    def split(j: int) -> tuple[Ints, Ints]:
        held = folds == j + 1
        return (~held).nonzero()[0] if train is None else train, held.nonzero()[0]

    def classify(rows: Ints, held: Cases) -> Ints:
        return learner.classify(cases.rows(rows), held, classes)

    (by_fold,) = over_splits([classify], cases, split, int(folds.max()), "folds")
    for j, codes in enumerate(by_fold):
        predicted[folds == j + 1] = codes
    sizes = np.bincount(folds)[1:]
    wrong = np.bincount(folds, predicted != classes.codes)[1:]
    rates, tested, error = wrong / sizes, sizes.sum(), wrong.sum() / sizes.sum()
    variance = np.var(rates, ddof=1) / len(rates) if train is None else error * (1 - error) / tested
    return ErrorRate(
        error=float(error),
        se=math.sqrt(variance),
        folds=folds,
        fold_errors=rates,
        predicted=like(classes, predicted),
        learner=learner.name,
    )
