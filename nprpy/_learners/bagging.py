"""`bagging`: the vote of fits to bootstrap samples."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._classify.classes import best_codes
from nprpy._core.messages import progress
from nprpy._core.printing import format_number
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula.features import classifies_factors
from nprpy._formula.frame import model_frame
from nprpy._formula.update import Arguments
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._learners.ensemble import (
    Ballot,
    Ensemble,
    EnsembleFits,
    EnsembleTrees,
    fit_predictions,
    node_outcomes,
    require_members,
    tree_grower,
)
from nprpy._learners.refitting import Cases, Learner, read_cases, response_of
from nprpy._random.sampling import sample_positions
from nprpy._tree.api import tree
from nprpy._tree.grow import ROWS_PER_FOREST, Grower
from nprpy._tree.sample import Rule

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MINDEV = 0.001


class Bagging(Ensemble):
    """Fits to bootstrap samples, which vote equally."""

    nbagg: int
    #: The error rate or mean squared error when each row is predicted by the members that lack it.
    oob_error: float
    #: That error for the first 1, 2, ... members.
    oob_errors: Floats

    @property
    def _measure(self) -> str:
        return "error rate" if isinstance(self.y, pd.Categorical) else "mean squared error"

    def _update(self, formula: str | None = None, **changes: Any) -> "Bagging":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._refit(bagging, formula, changes)

    def _as_frame(self) -> pd.DataFrame:
        """The out-of-bag error by the number of members."""
        return pd.DataFrame({"members": np.arange(self.nbagg) + 1, "oob_error": self.oob_errors})

    def _report(self) -> str:
        return (
            f"Bagging of {self.nbagg} {self.learner} fits: {self.formula}\n"
            f"Observations: {len(self.y)}\n"
            f"Out-of-bag {self._measure}: {format_number(self.oob_error, 4)}"
        )

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the out-of-bag error against the number of members.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        ylab = f"out-of-bag {self._measure}"
        labelled = with_defaults(
            pars, type="l" if self.nbagg > 1 else "p", xlab="members", ylab=ylab
        )
        plot_default(np.arange(1, self.nbagg + 1), self.oob_errors, ax=ax, **labelled)


@classifies_factors
@r_call()
def bagging(
    formula: str,
    data: Data | None = None,
    nbagg: int = 25,
    *,
    learner: Callable[..., Any] | None = None,
    **arguments: Any,
) -> Bagging:
    """Bootstrap aggregation: the majority vote, or the mean, of fits to resamples of the rows.

    Parameters
    ----------
    formula : str
        A factor or text response is voted on, and a numeric one averaged. Incomplete rows are
        dropped.
    data : DataFrame
    nbagg : int
        The number of members. Each is fitted to the rows ``sample(n, n, replace=True)``.
    learner : callable, optional
        Any ``learner(formula, data)``. By default `tree`, with ``mindev=0.001``.
    **arguments
        For the learner: with trees, `mincut`, `minsize`, `mindev`, `control` and `split`.

    Returns
    -------
    Bagging
        With the out-of-bag error `oob_error`, and its course as members join in `oob_errors`.

    References
    ----------
    Breiman, L. (1996). Bagging predictors. *Machine Learning* 24, 123–140.

    Examples
    --------
    >>> from nprpy import bagging, data, set_seed
    >>> set_seed(1)
    >>> bagging("Species ~ .", data("iris"))
    Bagging of 25 tree fits: Species ~ .
    Observations: 150
    Out-of-bag error rate: 0.04667
    """
    frame = model_frame(formula, data, allow_inf=True)
    count = require_members(nbagg, "nbagg", frame)
    y = response_of(frame)
    classes = y if isinstance(y, pd.Categorical) else None
    members: EnsembleTrees | EnsembleFits
    if learner is None or learner is tree:
        grower, rule = tree_grower(frame, arguments, _MINDEV)
        name, members = "tree", EnsembleTrees(sample=grower.sample, batches=[])
        left_out = _grow_trees(grower, rule, count, members)
    else:
        method, cases = Learner(learner, arguments), read_cases(formula, data)
        members = EnsembleFits(
            fits=[], terms=frame.terms, table=cases.table.copy(), classes=classes
        )
        name, left_out = method.name, _fit_members(method, cases, count, members)

    ballot, errors = Ballot(frame.n, classes), list[float]()
    truth = np.asarray(y, np.float64) if classes is None else classes.codes
    losses = np.full(frame.n, np.nan)
    for rows, predictions in progress(left_out, "members"):
        ballot.add(predictions, 1.0, rows)
        shares = ballot.shares(rows)
        missed = (
            shares[:, 0] - truth[rows] if classes is None else best_codes(shares) != truth[rows]
        )
        losses[rows] = missed * missed
        errors.append(np.nanmean(losses) if len(rows) else errors[-1] if errors else np.nan)
    return Bagging(
        formula=frame.terms.formula,
        learner=name,
        y=np.asarray(truth, np.float64) if classes is None else classes,
        nbagg=count,
        oob_error=float(errors[-1]),
        oob_errors=np.array(errors),
        _members=members,
        _arguments=Arguments({"data": data, "nbagg": count, "learner": learner, **arguments}),
        _votes=np.ones(count),
    )


def _grow_trees(
    grower: Grower, rule: Rule, count: int, members: EnsembleTrees
) -> Iterator[tuple[Ints, Array]]:
    """Add trees to `members`, and give the rows that each left out with its predictions there."""
    n = len(grower.y)
    batch = max(ROWS_PER_FOREST // n, 2)
    for first in range(0, count, batch):
        resamples = [sample_positions(n, n, True) for _ in range(min(batch, count - first))]
        nodes, where = grower.grow_forest(rule, resamples)
        members.batches.append(nodes)
        for root, own in zip(np.flatnonzero(nodes.parent < 0), where, strict=True):
            rows = np.flatnonzero(own < 0)
            ends = nodes.descend(grower.sample.columns, rows, np.full(len(rows), root))
            yield rows, node_outcomes(nodes)[ends]


def _fit_members(
    learner: Learner, cases: Cases, count: int, members: EnsembleFits
) -> Iterator[tuple[Ints, Array]]:
    """As `_grow_trees`, for any learner."""
    n = len(cases.y)
    for _ in range(count):
        resample = sample_positions(n, n, True)
        members.fits.append(fit := learner.fit(cases.rows(resample)))
        rows = np.flatnonzero(np.bincount(resample, minlength=n) == 0)
        table = cases.rows(rows).table
        yield rows, fit_predictions(fit, table, members.classes, len(rows)) if len(rows) else rows
