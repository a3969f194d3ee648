"""Quadratic discriminant analysis."""

from typing import Any, Literal, overload

import numpy as np
import scipy

from nprpy._base.missing import NaAction
from nprpy._classify.groups import (
    Classification,
    Discriminant,
    checked_prior,
    classify,
    common_fields,
    fitting_method,
    log_prior,
    numbered,
    read_groups,
)
from nprpy._classify.kernels import leave_out_of_own, mahalanobis
from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.printing import label
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.linear_algebra import aligned_rows

_RANK_TOLERANCE = 1e-7
_SIDE_BY_SIDE = 64


class Qda(Discriminant):
    """A quadratic discriminant analysis; see `qda`."""

    _r_names = ("prior", "counts", "means", "scaling", "ldet", "lev", "N", "call")

    ldet: Floats
    #: What each group's sums of squares were divided by.
    _divisors: Ints

    @r_call("MASS::predict.qda", refuses={"data": "write newdata="})
    def _predict(
        self, newdata: Data | None = None, prior: Data | None = None, method: str = "plug-in"
    ) -> Classification:
        """Classify rows.

        Parameters
        ----------
        newdata : DataFrame or array_like, optional
            By default the training rows. A vector is one row. An incomplete row gives NaN.
        prior : array_like, optional
            By default the fit's.
        method : {"plug-in", "predictive", "debiased", "looCV"}
            Whether to take the estimates as true, integrate them out under a vague prior, estimate
            the log posteriors without bias, or leave each training row out in turn.
        """
        method = checks.option(method, "method", ("plug-in", "predictive", "debiased", "looCV"))
        if method == "looCV" and newdata is not None:
            raise ValueError("method='looCV' is for the training rows, so it takes no 'newdata'")
        x, counts, means = self._rows(newdata), self.counts.values.copy(), self.means.values.copy()
        if method == "looCV" and min(counts.tolist()) < 3:
            raise ValueError("leaving a row out needs at least three rows in every group")
        count, p = means.shape
        width = -(-p // 4) * 4
        roots = np.zeros((count, width, width))
        roots[:, :p, :p] = self.scaling.values.T
        offsets = log_prior(self._prior(prior)) - self.ldet / 2
        if method == "predictive":
            offsets -= p / 2 * np.log(counts + 1)
        elif method == "debiased":
            offsets += p / (2 * counts) - self._determinant_bias() / 2

        def log_densities(rows: slice) -> Floats:
            distances = np.empty((rows.stop - rows.start, count))
            scratch = aligned_rows(2 * width + 3, _SIDE_BY_SIDE)
            scratch.fill(0.0)
            mahalanobis(x[rows], means, roots, scratch, distances)
            if method == "predictive":
                return np.asarray(np.log1p(distances / (counts + 1)) * (-counts / 2))
            if method == "debiased":
                distances *= 1 - (p - 1) / (counts - 1)
            elif method == "looCV":
                own = self._grouping.codes[rows].astype(np.int64)
                leave_out_of_own(distances, own, counts, self._divisors, p)
            return distances * -0.5

        cost = count * p * (0.5 + 0.04 * p)
        return Classification(**classify(x.shape, log_densities, offsets, cost, self._levels()))

    def _update(self, formula: str | None = None, **changes: Any) -> "Qda":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._features.refit(qda, formula, changes)

    def _determinant_bias(self) -> Floats:
        counts, (count, p) = self.counts.values, self.means.shape
        # R sums over as many terms as there are groups, where the theory has one per column.
        if counts.min() <= count:
            raise ValueError(f"method='debiased' needs more than {count} rows in every group")
        halves = (counts[:, None] - np.arange(1, count + 1)) / 2
        return np.asarray(p * np.log((counts - 1) / 2) - scipy.special.digamma(halves).sum(axis=1))


@overload
def qda(
    x: Data,
    grouping: Data = ...,
    prior: Data = ...,
    method: str = ...,
    CV: Literal[False] = ...,
    *,
    data: Data = ...,
    subset: Data = ...,
    na_action: NaAction | None = ...,
) -> Qda: ...
@overload
def qda(
    x: Data,
    grouping: Data = ...,
    prior: Data = ...,
    method: str = ...,
    *,
    CV: Literal[True],
    data: Data = ...,
    subset: Data = ...,
    na_action: NaAction | None = ...,
) -> Classification: ...
@r_call("MASS::qda", lacks={"nu": 5}, aliases={"formula": "x"})
def qda(
    x: Data,
    grouping: Data | None = None,
    prior: Data | None = None,
    method: str = "moment",
    CV: bool = False,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction | None = None,
) -> Qda | Classification:
    """Quadratic discriminant analysis, as R's ``MASS::qda``.

    Call it as ``qda(formula, data)`` or as ``qda(x, grouping)``.

    Parameters
    ----------
    x, prior, CV, data, subset, na_action
        As in `lda`.
    grouping : array_like
        The class of each row. Every level needs more rows than there are columns.
    method : {"moment", "mle"}
        Whether a group's covariance is divided by its size less one, or by its size.

    Returns
    -------
    Qda
        With ``prior``, ``counts``, ``means``, ``scaling`` (whose ``[:, :, g]`` makes group g
        spherical), ``ldet`` (the log determinants of the covariances), ``lev``, ``N`` and ``call``.
        With `CV`, a result with ``class_`` and ``posterior``.

    Notes
    -----
    Posteriors are normalised row by row, so a far outlier gets valid ones where R's are NaN.

    References
    ----------
    Venables, W. N. and Ripley, B. D. (2002). *Modern Applied Statistics with S*, chapter 12.

    Examples
    --------
    >>> from nprpy import data, qda
    >>> iris = data("iris")
    >>> int(sum(qda("Species ~ .", iris, CV=True).class_ != iris.Species))
    4
    """
    by_moments, leave_out = fitting_method(method) == "moment", checks.flag(CV, "CV")
    groups = read_groups(x, grouping, data, subset, na_action, {"prior": prior, "method": method})
    (n, p), levels = groups.x.shape, groups.grouping.categories
    sizes = np.zeros(len(levels), np.int64)
    sizes[groups.present] = groups.counts
    if min(sizes.tolist()) <= p:
        raise ValueError(
            f"the group {label(levels[int(sizes.argmin())])!r} is too small for qda: it has "
            f"{sizes.min()} rows, and {p} columns need at least {p + 1}"
        )
    prior = sizes / n if prior is None else checked_prior(prior, len(sizes))

    divisors = sizes - by_moments
    roots = np.array([groups.triangle((groups.codes == g).nonzero()[0]) for g in range(len(sizes))])
    roots /= np.sqrt(divisors)[:, None, None]
    pivots = np.abs(roots.diagonal(0, 1, 2))
    lengths = np.sqrt(np.vecdot(roots.mT, roots.mT))
    if np.count_nonzero(dependent := pivots <= _RANK_TOLERANCE * lengths):
        group, column = np.argwhere(dependent)[0].tolist()
        raise ValueError(
            f"the group {groups.names[group]!r} is rank-deficient: within it, column "
            f"{groups.column_name(column)} is constant or depends on earlier ones"
        )
    scaling = np.array([scipy.linalg.lapack.dtrtri(root)[0] for root in roots])
    scaling *= groups.factors[:, None]
    ldet = 2 * np.add.reduce(np.log(pivots / groups.factors), 1)
    fit = Qda(
        **common_fields(groups, prior, "qda"),
        scaling=NamedArray(
            scaling.transpose(1, 2, 0), groups.features.names, numbered(p), groups.names
        ),
        ldet=ldet,
        _divisors=divisors,
    )
    return fit._predict(method="looCV") if leave_out else fit
