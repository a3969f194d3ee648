"""`adaboost`: the weighted vote of fits that each stress the last one's mistakes."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._classify.classes import error_text, require_two_classes
from nprpy._core.messages import progress, warn
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.features import classifies_factors
from nprpy._formula.frame import ModelFrame, model_frame
from nprpy._formula.update import Arguments
from nprpy._graphics.generics import lines
from nprpy._graphics.legends import legend
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._learners.ensemble import (
    Ballot,
    Ensemble,
    EnsembleFits,
    EnsembleTrees,
    node_outcomes,
    require_members,
    tree_grower,
)
from nprpy._learners.refitting import (
    Learner,
    predicted_codes,
    read_cases,
    response_classes,
    response_of,
)
from nprpy._random.sampling import sample_positions
from nprpy._tree.api import tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MINDEV = 0.01
#: The last member's mistakes weigh exactly ½, and rounding must not pass a copy of it as better.
_CHANCE = 0.5 - 1e-10


class AdaBoost(Ensemble):
    """A weighted vote of classifiers."""

    #: Each member's weight, log((1 - err)/err), and that weighted error rate.
    alpha: Floats
    errors: Floats
    #: The training error rate of the first 1, 2, ... members together.
    training_errors: Floats

    def _update(self, formula: str | None = None, **changes: Any) -> "AdaBoost":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._refit(adaboost, formula, changes)

    def _as_frame(self) -> pd.DataFrame:
        """A row per round."""
        columns = {
            "alpha": self.alpha,
            "error": self.errors,
            "training_error": self.training_errors,
        }
        return pd.DataFrame({"members": np.arange(len(self.alpha)) + 1, **columns})

    def _report(self) -> str:
        n = len(self.y)
        return (
            f"AdaBoost.M1 of {len(self.alpha)} {self.learner} fits: {self.formula}\n"
            f"Training error rate: {error_text(self.training_errors[-1] * n, n)}"
        )

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the training error of the vote, and each member's weighted error, by round.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        rounds, kind = np.arange(1, len(self.alpha) + 1), "l" if len(self.alpha) > 1 else "p"
        top = 1.2 * max(0.5, self.errors.max(), self.training_errors.max())
        pars = with_defaults(pars, type=kind, xlab="round", ylab="error rate", ylim=(0, top), col=1)
        ax = plot_default(rounds, self.training_errors, ax=ax, **pars)
        lines(rounds, self.errors, type=kind, ax=ax, **mark_pars(pars) | {"lty": 2})
        names = ["the vote", "each member"]
        legend("topright", legend=names, lty=[1, 2], col=pars["col"], bty="n", ax=ax)


@classifies_factors
@r_call()
def adaboost(
    formula: str,
    data: Data | None = None,
    mfinal: int = 100,
    *,
    learner: Callable[..., Any] | None = None,
    **arguments: Any,
) -> AdaBoost:
    """AdaBoost.M1: a weighted vote of classifiers, each fitted to reweighted rows.

    A member with weighted error rate err has the say α = log((1 − err)/err), and the rows that it
    misclassifies then have their weights multiplied by e^α. The weights sum to n.

    Parameters
    ----------
    formula : str
        The response holds the classes. Incomplete rows are dropped.
    data : DataFrame
    mfinal : int
        The most members. Boosting stops early at a member with err = 0, which then decides alone,
        or at one with err ≥ ½, which is left out unless it is the first.
    learner : callable, optional
        Any ``learner(formula, data)``; by default `tree`. If it has no argument `weights`, it is
        fitted to rows drawn with the weights as probabilities.
    **arguments
        For the learner: with trees, `mincut`, `minsize`, `mindev`, `control` and `split`.

    Returns
    -------
    AdaBoost
        With the members' `alpha` and weighted `errors`, and the vote's `training_errors`.

    References
    ----------
    Freund, Y. and Schapire, R. E. (1997). A decision-theoretic generalization of on-line learning
    and an application to boosting. *Journal of Computer and System Sciences* 55, 119–139.

    Examples
    --------
    >>> from nprpy import adaboost, data
    >>> adaboost("type ~ glu + bmi", data("Pima.tr"), mfinal=10).alpha.round(1)
    array([1.6, 1.5, 1. , 1.2, 0.8, 1.2, 1.3, 0.8, 0.7, 0.7])
    """
    frame = model_frame(formula, data, allow_inf=True)
    count, n = require_members(mfinal, "mfinal", frame), frame.n
    classes = require_two_classes(response_classes(response_of(frame)), frame.outcome().name)
    members: EnsembleTrees | EnsembleFits
    fits: list[Any] = []
    if learner is None or learner is tree:
        grower, rule = tree_grower(_with_classes(frame, classes), arguments, _MINDEV)
        name, members = "tree", EnsembleTrees(sample=grower.sample, batches=fits)

        def train(w: Floats) -> tuple[Any, Ints]:
            nodes, where = grower.grow(rule, w)
            return nodes, node_outcomes(nodes)[where]

    else:
        method, cases = Learner(learner, arguments), read_cases(formula, data)
        name, table = method.name, cases.table.copy()
        members = EnsembleFits(fits=fits, terms=frame.terms, table=table, classes=classes)

        def train(w: Floats) -> tuple[Any, Ints]:
            if "weights" in method.parameters:
                fit = method.fit(cases, weights=w)
            else:
                fit = method.fit(cases.rows(sample_positions(n, n, True, w)))
            return fit, predicted_codes(fit, table, classes, n)

    errors, training_errors = _boost(train, classes, count, fits)
    with np.errstate(divide="ignore"):
        alpha = np.log1p(-errors) - np.log(errors)
    last_decides = not 0 < errors[-1] < _CHANCE
    return AdaBoost(
        formula=frame.terms.formula,
        learner=name,
        y=classes,
        alpha=alpha,
        errors=errors,
        training_errors=training_errors,
        _members=members,
        _arguments=Arguments({"data": data, "mfinal": count, "learner": learner, **arguments}),
        _votes=1.0 * (np.arange(len(fits)) == len(fits) - 1) if last_decides else alpha,
    )


def _boost(
    train: Callable[[Floats], tuple[Any, Ints]],
    classes: pd.Categorical,
    count: int,
    fits: list[Any],
) -> tuple[Floats, Floats]:
    """Add members to `fits`. Returns their weighted errors, and the training errors of the vote."""
    n, truth = len(classes), classes.codes
    w, ballot, history = np.ones(n), Ballot(n, classes), list[tuple[float, float]]()
    for _ in progress(range(count), "members"):
        fit, predictions = train(w)
        wrong = predictions != truth
        error = float(w[wrong].sum() / n)
        if error >= _CHANCE and fits:
            break
        fits.append(fit)
        if not 0 < error < _CHANCE:
            if error:
                warn(f"the first fit misclassifies {error:.0%} of the rows, too many to be boosted")
            history.append((error, wrong.mean()))
            break
        ballot.add(predictions, math.log1p(-error) - math.log(error))
        history.append((error, np.count_nonzero(ballot.totals.argmax(axis=1) != truth) / n))
        # The mistakes now weigh n/2, and so does the rest.
        w = w / np.where(wrong, 2 * error, 2 * (1 - error))
        w *= n / w.sum()
    errors, training_errors = np.array(history).T
    return errors, training_errors


def _with_classes(frame: ModelFrame, classes: pd.Categorical) -> ModelFrame:
    """The frame with its response as a factor, so that its trees classify."""
    recipe = frame.terms.response and frame.terms.response._replace(levels=list(classes.categories))
    response = frame.outcome()._replace(values=classes)
    return frame._replace(response=response, terms=frame.terms._replace(response=recipe))
