"""What bagging and boosting share: their members, and how these vote."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, Self, overload

import numpy as np
import pandas as pd

from nprpy._classify.classes import as_prediction
from nprpy._core import checks
from nprpy._core.limits import require_memory, require_time
from nprpy._core.messages import suggestion
from nprpy._core.result import Record, Result
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula.frame import ModelFrame, Terms
from nprpy._formula.update import Arguments
from nprpy._learners.refitting import predicted_codes, predicted_values
from nprpy._tree.grow import Grower
from nprpy._tree.nodes import TreeNodes
from nprpy._tree.sample import Rule, TreeSample, growth_rule, tree_sample

_DOUBLES_PER_MEMBER = 300.0
_TREE_SETTINGS = ("mincut", "minsize", "mindev", "control", "split")


def require_members(count: int, name: str, frame: ModelFrame) -> int:
    """A number of members that can be fitted and kept."""
    count = checks.integer(count, name, at_least=1)
    what, way_out = f"an ensemble of {count:,} members", f"lower {name!r}"
    require_memory(_DOUBLES_PER_MEMBER * count, what, way_out)
    require_time(100.0 * count * frame.n * len(frame.predictors), what, way_out)
    return count


def tree_grower(
    frame: ModelFrame, arguments: Mapping[str, Any], mindev: float
) -> tuple[Grower, Rule]:
    """What grows an ensemble's trees, and the rule that its arguments give."""
    for name in arguments:
        if name not in _TREE_SETTINGS:
            hint = suggestion(name, (*_TREE_SETTINGS, "nbagg", "mfinal", "learner"))
            raise TypeError(f"the trees of an ensemble take no argument {name!r}.{hint}")
    settings = dict(arguments)
    control = settings.pop("control", None)
    gini = checks.option(settings.pop("split", "deviance"), "split", ("deviance", "gini")) == "gini"
    if control is None:
        settings.setdefault("mindev", mindev)
    sample = tree_sample(frame)
    return Grower(sample), growth_rule(sample, control, settings, gini)


def node_outcomes(nodes: TreeNodes) -> Array:
    """Each node's class code or mean."""
    return nodes.fits[:, 0] if nodes.classes is None else nodes.classes


class EnsembleTrees(Record):
    """Members that are trees, in batches."""

    sample: TreeSample
    batches: list[TreeNodes]

    def predictions(self, newdata: Data | None) -> Iterator[Array]:
        """Each member's class codes or values."""
        sample = self.sample
        columns = sample.columns if newdata is None else sample.coding.new_columns(newdata)
        for nodes in self.batches:
            for root in np.flatnonzero(nodes.parent < 0):
                where = nodes.descend(columns, None, np.full(columns.shape[1], root))
                yield node_outcomes(nodes)[where]


class EnsembleFits(Record):
    """Members from any learner."""

    fits: list[Any]
    terms: Terms
    #: The training rows' predictors, and their classes unless it is a regression.
    table: pd.DataFrame
    classes: pd.Categorical | None

    def predictions(self, newdata: Data | None) -> Iterator[Array]:
        """Each member's class codes or values."""
        table = self.table if newdata is None else newdata
        n = self.terms.new_frame(table, allow_inf=True).n
        for fit in self.fits:
            yield fit_predictions(fit, table, self.classes, n)


def fit_predictions(fit: Any, table: Data, classes: pd.Categorical | None, n: int) -> Array:
    """One member's class codes, or its values in regression."""
    if classes is None:
        return predicted_values(fit, table, n)
    return predicted_codes(fit, table, classes, n)


class Ballot:
    """Running totals of the votes for each row's classes, or of its predicted values."""

    def __init__(self, n: int, classes: pd.Categorical | None) -> None:
        self.is_regression = classes is None
        # A last column takes the votes of members that have no class for a row.
        self.totals = np.zeros((n, 1 if classes is None else len(classes.categories) + 1))
        self.counts = np.zeros(n)
        self.rows = np.arange(n)

    def add(self, predictions: Array, weight: float = 1.0, rows: Ints | None = None) -> None:
        """Count one member's predictions for all rows, or for some."""
        picked = slice(None) if rows is None else rows
        if self.is_regression:
            self.totals[picked, 0] += weight * predictions
            self.counts[picked] += weight
        else:
            width = self.totals.shape[1]
            self.totals.reshape(-1)[self.rows[picked] * width + predictions % width] += weight

    def shares(self, rows: Ints | None = None) -> Floats:
        """Each class's share of the votes, or the mean, for all rows or some; NaN without any."""
        totals = self.totals if rows is None else self.totals.take(rows, axis=0)
        if self.is_regression:
            counts = self.counts if rows is None else self.counts[rows]
        else:
            totals = totals[:, :-1]
            counts = totals @ np.ones(totals.shape[1])
        with np.errstate(invalid="ignore"):
            return np.asarray(totals / counts[:, None])


class Ensemble(Result):
    """A weighted vote, or a mean, of several fits."""

    formula: str
    #: The name of the function that fitted the members.
    learner: str
    #: The response of the training rows.
    y: pd.Categorical | Floats
    _members: EnsembleTrees | EnsembleFits
    #: Each member's say.
    _votes: Floats
    #: The call's other arguments, which format 1 did not store.
    _arguments: Arguments | None = None

    def _shares(self, newdata: Data | None) -> Floats:
        ballot = None
        for predictions, vote in zip(self._members.predictions(newdata), self._votes, strict=True):
            classes = self.y if isinstance(self.y, pd.Categorical) else None
            ballot = ballot or Ballot(len(predictions), classes)
            ballot.add(predictions, vote)
        return np.empty(0) if ballot is None else ballot.shares()

    @overload
    def _predict(self, newdata: Data | None = ..., *, type: Literal["class"]) -> pd.Categorical: ...
    @overload
    def _predict(self, newdata: Data | None = ..., type: str | None = ...) -> Any: ...
    @r_call()
    def _predict(self, newdata: Data | None = None, type: str | None = None) -> Any:
        """The members' vote, or in regression their mean. A tie goes to the first level.

        Parameters
        ----------
        newdata : DataFrame, optional
            By default the training rows, on which all members vote.
        type : {"class", "prob"}, optional
            For classes: the winner, or a column per class with its share of the vote.
        """
        if isinstance(self.y, pd.Categorical):
            return as_prediction(self.y, self._shares(newdata), "class" if type is None else type)
        if type is not None:
            raise ValueError("'type' is only for classes, and this is a regression")
        return self._shares(newdata)[:, 0]

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Array] | str:
        """Each class's share of the vote."""
        if not isinstance(self.y, pd.Categorical):
            return "it was fitted to numbers; make the response a factor"
        return self._shares(newdata), self.y.categories.to_numpy()

    def _refit(
        self, fit: Callable[..., Self], formula: str | None, changes: dict[str, Any]
    ) -> Self:
        if self._arguments is None:
            raise TypeError("this fit was stored without the arguments that update() needs")
        members = self._members
        terms = members.terms if isinstance(members, EnsembleFits) else members.sample.coding.terms
        return self._arguments.refit(fit, terms, formula, changes)

    def _summary(self) -> Self:
        """The fit itself, which prints all there is."""
        return self
