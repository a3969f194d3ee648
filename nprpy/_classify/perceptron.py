"""`perceptron`: Rosenblatt's search for a separating hyperplane."""

from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import drop_unused
from nprpy._classify import plot
from nprpy._classify.classes import error_text, labelled_data, like
from nprpy._classify.kernels import run_passes
from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.features import Features
from nprpy._graphics.parameters import Par

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_VALUES_PER_CALL = 20_000_000
_MOST_PASSES_PER_CALL = 10_000


class Perceptron(Result):
    """A hyperplane H(x) = 0, with the second class on its positive side."""

    coefficients: NamedArray
    #: Whether a pass made no mistake, so that the hyperplane separates the classes.
    converged: bool
    #: The number of updates in each pass.
    mistakes: Ints
    x: Floats
    y: pd.Categorical
    _features: Features
    #: The codes of the negative class and the positive.
    _sides: Ints

    def _scores(self, x: Floats) -> Floats:
        return np.asarray(x @ self.coefficients.values[1:] + self.coefficients[0])

    def _codes(self, scores: Floats) -> Ints:
        return np.where(np.isnan(scores), -1, np.where(scores > 0, self._sides[1], self._sides[0]))

    @overload
    def _predict(
        self, newdata: Data | None = ..., type: Literal["class"] = ...
    ) -> pd.Categorical: ...
    @overload
    def _predict(self, newdata: Data | None = ..., type: str = ...) -> Any: ...
    @r_call()
    def _predict(self, newdata: Data | None = None, type: str = "class") -> Any:
        """Classify rows.

        Parameters
        ----------
        newdata : DataFrame or matrix, optional
            By default the training rows.
        type : {"class", "score"}
            The classes, or H(x). A perceptron has no probabilities.
        """
        kind, is_row = checks.option(type, "type", ("class", "score")), self._features.width > 1
        x = self.x if newdata is None else self._features.at(newdata, vector_is_row=is_row)[0]
        scores = self._scores(x)
        return scores if kind == "score" else like(self.y, self._codes(scores))

    @r_call()
    def _coef(self) -> NamedArray:
        """The intercept and the slopes."""
        return self.coefficients.copy()

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the two sides of the line for two predictors, and otherwise H(x) by true class.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Graphical parameters. `col` and `pch` go by class.
        """
        classes = drop_unused(self.y)
        if self.x.shape[1] != 2:
            return plot.draw_separation(self._scores(self.x), "H(x)", 0.0, classes, ax, pars)

        def both_sides(x: Floats) -> Floats:
            return np.outer(self._scores(x), [-1, 1])

        return plot.draw_regions(both_sides, self.x, self._features.names, classes, ax, pars)

    def _update(self, formula: str | None = None, **changes: Any) -> "Perceptron":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._features.refit(perceptron, formula, changes)

    def _summary(self) -> Self:
        """The fit itself, which prints all there is."""
        return self

    def _report(self) -> str:
        wrong = np.count_nonzero(self._codes(self._scores(self.x)) != self.y.codes)
        outcome = "separates the classes" if self.converged else "has not separated the classes"
        return (
            f"Perceptron: {outcome} after {len(self.mistakes)} passes and "
            f"{self.mistakes.sum()} updates\n"
            f"Training error rate: {error_text(wrong, len(self.y))}\n\n"
            f"Coefficients:\n{self.coefficients._report(4)}"
        )


@r_call()
def perceptron(
    x: Data,
    y: Data | None = None,
    rate: float = 1,
    start: Data = 0,
    maxit: int = 1000,
    *,
    data: Data | None = None,
) -> Perceptron:
    """Rosenblatt's perceptron: a hyperplane between two classes, if there is one.

    It passes through the rows in order, and adds ``rate``·Y·(1, X) to the coefficients wherever
    Y·H(X) ≤ 0, with Y = ±1. It warns if the last pass still made a mistake.

    Parameters
    ----------
    x : array_like or str
        The predictors, a row per observation, or a formula.
    y : array_like
        Two classes, of which the second level is +1.
    rate : float
        The size of an update.
    start : float or array_like
        The first coefficients, with the intercept first.
    maxit : int
        The most passes.
    data : DataFrame, optional
        The variables of a formula.

    Returns
    -------
    Perceptron
        With `coefficients`, `converged`, and the number of `mistakes` in each pass.

    References
    ----------
    Rosenblatt, F. (1958). The perceptron. *Psychological Review* 65, 386–408.

    Examples
    --------
    >>> from nprpy import coef, perceptron
    >>> coef(perceptron([[0, 0], [0, 1], [1, 0], [1, 1]], [False, False, False, True]))
    (Intercept)          x1          x2
             -4           3           2
    """
    training, classes = labelled_data(x, y, data, rate=rate, start=start, maxit=maxit)
    if len(sides := np.flatnonzero(np.bincount(classes.codes))) != 2:
        raise ValueError(f"'y' must have two classes, but has {len(sides)}")
    rate, left = checks.number(rate, "rate", above=0), checks.integer(maxit, "maxit", at_least=1)
    width, first = training.x.shape[1], checks.numeric_vector(start, "start")
    if len(first) not in (1, width + 1):
        raise ValueError(f"'start' must have 1 or {width + 1} numbers, but has {len(first)}")
    beta, signs = np.resize(first, width + 1), np.where(classes.codes == sides[1], 1.0, -1.0)

    batch = min(
        max(_VALUES_PER_CALL // (training.x.size + 10 * len(signs)), 1), _MOST_PASSES_PER_CALL
    )
    history: list[Floats] = []
    while left and (not history or history[-1][-1]):
        mistakes = np.empty(min(batch, left))
        history.append(mistakes[: run_passes(training.x, signs, rate, beta, mistakes)])
        left -= len(mistakes)
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(training.x @ beta[1:]).all():
            raise ValueError("'x' or 'rate' is too large for H(x) to be finite; rescale it")
    counts = np.concatenate(history).astype(np.int64)
    if counts[-1]:
        warn(f"the perceptron has not separated the classes in 'maxit' = {len(counts)} passes")
    names = training.features.names or [f"x{j + 1}" for j in range(width)]
    return Perceptron(
        coefficients=NamedArray(beta, ["(Intercept)", *names]),
        converged=not counts[-1],
        mistakes=counts,
        x=training.x,
        y=classes,
        _features=training.features,
        _sides=sides,
    )
