"""Linear discriminant analysis."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import scipy

from nprpy._base.conversions import abbreviate
from nprpy._base.missing import NaAction
from nprpy._classify.groups import (
    MANY_COLUMNS,
    Classification,
    Discriminant,
    Groups,
    checked_prior,
    classify,
    common_fields,
    fitting_method,
    log_prior,
    read_groups,
)
from nprpy._classify.kernels import leave_out_of_pooled, squared_distances, subtract_centre
from nprpy._classify.plot import plot_histograms, plot_scores
from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import label
from nprpy._core.signature import r_call
from nprpy._core.threads import interruptibly
from nprpy._core.types import Data, Floats
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._numerics.linear_algebra import serial_product

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class LdaPrediction(Classification):
    """The class, the posterior probabilities and the discriminant scores `x` of each row."""

    _r_names = ("class", "posterior", "x")

    x: NamedArray


class Lda(Discriminant):
    """A linear discriminant analysis; see `lda`."""

    _r_names = ("prior", "counts", "means", "scaling", "lev", "svd", "N", "call")

    svd: Floats

    @r_call("MASS::predict.lda", refuses={"data": "write newdata="})
    def _predict(
        self,
        newdata: Data | None = None,
        prior: Data | None = None,
        dimen: float | None = None,
        method: str = "plug-in",
    ) -> LdaPrediction:
        """Classify rows, and project them on the discriminants.

        Parameters
        ----------
        newdata : DataFrame or array_like, optional
            By default the training rows. A vector is one row. An incomplete row gives NaN.
        prior : array_like, optional
            By default the fit's. It also moves the origin of the scores.
        dimen : int, optional
            How many discriminants to use; by default all.
        method : {"plug-in", "predictive", "debiased"}
            Whether to take the estimates as true, integrate them out under a vague prior, or
            estimate the log posteriors without bias.
        """
        method = checks.option(method, "method", ("plug-in", "predictive", "debiased"))
        x, prior = self._rows(newdata), self._prior(prior)
        scaling, counts, n = self.scaling.values, self.counts.values, self.N
        (p, rank), residual_df = scaling.shape, n - len(counts)
        used = self._dimension(dimen)
        centre = prior @ self.means.values
        targets = (self.means.values - centre) @ scaling
        scores = np.empty((len(x), rank))

        def project(rows: slice) -> Floats:
            scores[rows] = projected = serial_product(_centred(x[rows], centre), scaling)
            return projected

        offsets = log_prior(prior)
        if method == "predictive":
            offsets += p / 2 * np.log(counts / (counts + 1))

            def log_densities(rows: slice) -> Floats:
                # R rescales the scores but not the groups' means.
                distances = _squared_distances(project(rows) * math.sqrt(n / residual_df), targets)
                distances *= counts / (n * (counts + 1))
                return np.multiply(np.log1p(distances), -(residual_df + 1) / 2)
        else:
            targets[:, used:] = 0
            shrinkage = (residual_df - used - 1) / residual_df if method == "debiased" else 1.0
            offsets -= shrinkage / 2 * np.vecdot(targets, targets)
            if method == "debiased":
                offsets -= used / counts
            slopes = shrinkage * targets.T

            def log_densities(rows: slice) -> Floats:
                return serial_product(project(rows), slopes)

        fields = classify(x.shape, log_densities, offsets, p * (1 + 0.1 * rank), self._levels())
        return LdaPrediction(**fields, x=NamedArray(scores[:, :used], None, _score_names(used)))

    @r_call("MASS::plot.lda")
    def _plot(
        self,
        panel: Callable[..., object] | None = None,
        *,
        dimen: float | None = None,
        abbrev: int = False,
        type: str = "histogram",
        nbins: float = 25,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Draw the training rows' scores: each group's histogram for one, and labels for more.

        Parameters
        ----------
        panel : callable, optional
            ``panel(x, y, **pars)`` draws two scores in place of the labels.
        dimen : int, optional
            How many discriminants to show; by default all.
        abbrev : int
            If not 0, the length to abbreviate the labels to.
        type : {"histogram", "density", "both"}
            How one score is shown.
        nbins : int
            About how many bars its range gets.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        used, names = self._dimension(dimen), self.prior.dimnames[0] or ()
        scores = (self._x - self.means.values.mean(axis=0)) @ self.scaling.values[:, :used]
        groups = self._present.searchsorted(self._grouping.codes)
        length = checks.integer(abbrev, "abbrev", at_least=0)
        labels = abbreviate(names, length) if length else list(names)
        if used == 1:
            plot_histograms(scores[:, 0], groups, labels, type, nbins, ax, pars)
        else:
            named = NamedArray(scores, None, _score_names(used))
            plot_scores(
                named, np.array(labels, object)[groups], panel, ax, with_defaults(pars, cex=0.7)
            )

    def _dimension(self, dimen: float | None) -> int:
        rank = len(self.svd)
        return rank if dimen is None else min(checks.integer(dimen, "dimen", at_least=1), rank)

    def _update(self, formula: str | None = None, **changes: Any) -> "Lda":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._features.refit(lda, formula, changes)

    def _coef(self) -> NamedArray:
        """The coefficients of the discriminants, a column each."""
        return self.scaling.copy()

    def _report(self) -> str:
        text = f"{super()._report()}\n\nCoefficients of linear discriminants:\n{self.scaling}"
        if len(self.svd) == 1:
            return text
        shares = NamedArray(self.svd**2 / (self.svd**2).sum(), _score_names(len(self.svd)))
        return f"{text}\n\nProportion of trace:\n{shares.round(4)}"


@overload
def lda(
    x: Data,
    grouping: Data = ...,
    prior: Data = ...,
    tol: float = ...,
    method: str = ...,
    CV: Literal[False] = ...,
    *,
    data: Data = ...,
    subset: Data = ...,
    na_action: NaAction | None = ...,
) -> Lda: ...
@overload
def lda(
    x: Data,
    grouping: Data = ...,
    prior: Data = ...,
    tol: float = ...,
    method: str = ...,
    *,
    CV: Literal[True],
    data: Data = ...,
    subset: Data = ...,
    na_action: NaAction | None = ...,
) -> Classification: ...
@r_call("MASS::lda", lacks={"nu": 5}, aliases={"formula": "x"})
def lda(
    x: Data,
    grouping: Data | None = None,
    prior: Data | None = None,
    tol: float = 1e-4,
    method: str = "moment",
    CV: bool = False,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction | None = None,
) -> Lda | Classification:
    """Linear discriminant analysis, as R's ``MASS::lda``.

    Call it as ``lda(formula, data)`` or as ``lda(x, grouping)``.

    Parameters
    ----------
    x : str, array_like or DataFrame
        A formula, in which factors become treatment dummies, or the predictors.
    grouping : array_like
        The class of each row. An empty level is dropped with a warning.
    prior : array_like, optional
        The probability of each level; by default its share of the rows.
    tol : float
        A column whose standard deviation within groups is below this is an error. Combinations of
        standardised columns that vary less are left out, with a warning.
    method : {"moment", "mle"}
        Whether the covariance is divided by N less the number of groups, or by N.
    CV : bool
        Whether to return leave-one-out classes and posteriors in place of the fit.
    data : DataFrame or dict, optional
        Where the formula's variables are found.
    subset : array_like or str, optional
        A mask or the positions of the rows to use.
    na_action : callable, optional
        By default a formula drops incomplete rows, and a matrix must have none.

    Returns
    -------
    Lda
        With ``prior``, ``counts``, ``means``, ``scaling`` (the discriminants' coefficients),
        ``lev``, ``svd`` (their ratios of between- to within-group standard deviation), ``N`` and
        ``call``. With `CV`, a result with ``class_`` and ``posterior``.

    Notes
    -----
    Classes with nearly equal posteriors are chosen among at random, by R's draws. Posteriors are
    normalised row by row, so a far outlier gets valid ones where R's are NaN.

    References
    ----------
    Venables, W. N. and Ripley, B. D. (2002). *Modern Applied Statistics with S*, chapter 12.

    Examples
    --------
    >>> from nprpy import data, lda, predict
    >>> iris = data("iris")
    >>> fit = lda("Species ~ .", iris)
    >>> int(sum(predict(fit).class_ != iris.Species))
    3
    """
    tol = checks.number(tol, "tol", at_least=0)
    by_moments, leave_out = fitting_method(method) == "moment", checks.flag(CV, "CV")
    groups = read_groups(
        x, grouping, data, subset, na_action, {"prior": prior, "tol": tol, "method": method}
    )
    n, count, levels = len(groups.x), len(groups.counts), groups.grouping.categories
    prior = (
        groups.counts / n if prior is None else checked_prior(prior, len(levels))[groups.present]
    )
    if count < len(levels):
        empty = ", ".join(repr(label(level)) for level in levels.delete(groups.present))
        warn(f"empty groups are dropped: {empty}")
        if not prior.any():
            raise ValueError("'prior' is all on groups that are empty")
        prior = prior / prior.sum()

    divisor = n - count * by_moments
    whitening = _whitening(groups, divisor, tol)
    if leave_out:
        return _leave_one_out(groups, prior, whitening, divisor)
    weights = np.sqrt(n * prior / (count - by_moments))
    between = weights[:, None] * (groups.means - prior @ groups.means) @ whitening
    ratios, directions = _singular_axes(between)
    rank = min(_count_above(ratios, tol * ratios.item(0)), count - 1)
    if rank == 0:
        raise ValueError("the group means are identical, or 'prior' is all on one group")
    scaling = NamedArray(whitening @ directions[:rank].T, groups.features.names, _score_names(rank))
    return Lda(**common_fields(groups, prior, "lda"), scaling=scaling, svd=ratios[:rank])


@functools.cache
def _score_names(count: int) -> tuple[str, ...]:
    return tuple(f"LD{number}" for number in range(1, count + 1))


def _count_above(values: Floats, least: float) -> int:
    return sum([value > least for value in values.tolist()])


def _centred(x: Floats, centre: Floats) -> Floats:
    out = np.empty(x.shape)
    subtract_centre(x, centre, out)
    return out


def _squared_distances(rows: Floats, targets: Floats) -> Floats:
    distances = np.empty((len(rows), len(targets)))
    squared_distances(rows, targets, distances)
    return distances


def _singular_axes(x: Floats) -> tuple[Floats, Floats]:
    """The singular values, and in rows the right vectors with the signs that they have in R."""
    if min(x.shape) > MANY_COLUMNS and np.isfinite(x).all():
        return interruptibly(lambda: np.linalg.svd(x, full_matrices=False), cost=math.inf)[1:]
    _, values, vectors, failed = scipy.linalg.lapack.dgesdd(x, full_matrices=0)
    if failed:
        raise ValueError("the sums of the columns of 'x' overflow; rescale them")
    return values, vectors


def _whitening(groups: Groups, divisor: int, tol: float) -> Floats:
    """The matrix that makes the rows spherical within groups."""
    n, p = groups.x.shape
    # LAPACK starts the SVD of a matrix this tall with its QR, so the triangle gives the same signs.
    within = (groups.triangle if n >= 11 * p // 6 else groups.centred)(np.arange(n))
    spreads = np.sqrt(np.vecdot(within.T, within.T) / (n - 1))
    if np.count_nonzero(constant := spreads <= tol * groups.factors):
        names = [groups.column_name(column) for column in np.flatnonzero(constant).tolist()]
        listed = ", ".join(names[:20]) + ", ..." * (len(names) > 20)
        subject = f"columns {listed} are" if names[1:] else f"column {listed} is"
        raise ValueError(
            f"{subject} constant within groups: the standard deviation is below tol={tol:g}. "
            "Leave out what is constant; rescale what is merely small, or lower 'tol'"
        )
    sizes, axes = _singular_axes(within / (spreads * math.sqrt(divisor)))
    rank = _count_above(sizes, tol)
    if rank == 0:
        raise ValueError(f"no combination of the columns varies by more than tol={tol:g}")
    if rank < len(spreads):
        warn("variables are collinear")
    return np.asarray(axes[:rank].T * (groups.factors / spreads)[:, None] / sizes[:rank])


def _leave_one_out(
    groups: Groups, prior: Floats, whitening: Floats, divisor: int
) -> Classification:
    """Each row's posterior without it, by the rank-one downdate of the covariance."""
    if 1 in (sizes := groups.counts).tolist():
        lone = groups.names[sizes.argmin()]
        raise ValueError(f"CV=True needs two rows in each group, but {lone!r} has only one")
    centre = groups.means[0]
    targets = (groups.means - centre) @ whitening
    separations = _squared_distances(targets, targets)

    def log_densities(rows: slice) -> Floats:
        distances = _squared_distances(
            serial_product(_centred(groups.x[rows], centre), whitening), targets
        )
        leave_out_of_pooled(distances, groups.codes[rows], separations, sizes, divisor)
        return distances

    cost = whitening.size * 0.1 + 20 * len(sizes)
    return Classification(
        **classify(groups.x.shape, log_densities, log_prior(prior), cost, groups.levels())
    )
