"""Criteria for choosing a bandwidth, for one fit and as curves."""

from typing import TYPE_CHECKING, Unpack

import numpy as np

from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.generics import lines, plot, points
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._locfit.arguments import Arguments, read_data
from nprpy._locfit.criteria import read_bandwidths, score_table
from nprpy._locfit.model import LACKING, read_model

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class LocfitCriterion(Result):
    """A criterion at several bandwidths; see `gcvplot`."""

    alpha: Floats
    cri: str
    df: Floats
    values: Floats

    def _report(self) -> str:
        return str(self._summary())

    @r_call("locfit::summary.gcvplot")
    def _summary(self) -> NamedArray:
        """The degrees of freedom and the criterion, as two columns."""
        return NamedArray(np.column_stack([self.df, self.values]), None, ("df", self.cri))

    @r_call("locfit::plot.gcvplot")
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the criterion against the degrees of freedom, with the arguments of `plot`."""
        plot(self.df, self.values, ax=ax, **with_defaults(pars, xlab="Fitted DF", ylab=self.cri))

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the criterion to the current panel as a line."""
        lines(self.df, self.values, ax=ax, **pars)

    @r_call()
    def _points(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the criterion to the current panel as points."""
        points(self.df, self.values, ax=ax, **pars)


def _one(x: Data, y: Data, arguments: Arguments, cv: bool = False) -> tuple[int, Floats]:
    sample, options = read_data(x, y, arguments)
    return sample.x.shape[1], score_table(sample, read_model(sample, options), cv=cv)[0]


def _many(x: Data, y: Data, arguments: Arguments, cv: bool = False) -> tuple[int, Floats, Floats]:
    sample, options = read_data(x, y, arguments)
    alphas, model = read_bandwidths(sample, options.get("alpha"), options)
    return sample.x.shape[1], alphas, score_table(sample, model, alphas, cv).T.copy()


def _named(scores: Floats, **further: float | Floats) -> NamedArray:
    return NamedArray([*scores[:3], *further.values()], ("lik", "infl", "vari", *further))


def _gcv(n: int, scores: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(-2 * n * scores[0] / (n - scores[1]) ** 2)


def _cp(n: int, scores: Floats, sig2: float) -> Floats:
    return np.asarray(-2 * scores[0] / checks.number(sig2, "sig2", above=0) - n + 2 * scores[1])


def _aic(scores: Floats, pen: float) -> Floats:
    return np.asarray(-2 * scores[0] + checks.number(pen, "pen") * scores[1])


@r_call("locfit::gcv", lacks=LACKING)
def gcv(x: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> NamedArray:
    """Generalised cross-validation for a local fit, as R's ``gcv``.

    Parameters
    ----------
    x, y
        A formula and optionally its data, or the predictors and the response.
    **arguments
        Those of `locfit` and `locfit_raw`.

    Returns
    -------
    NamedArray
        The log-likelihood ``lik``, the degrees of freedom ``infl`` and ``vari``, and ``gcv``, which
        is −2n·lik/(n − infl)².

    Examples
    --------
    >>> from nprpy import data, gcv
    >>> round(gcv("dist ~ speed", data("cars"), alpha=0.8)["gcv"], 1)
    254.4
    """
    n, scores = _one(x, y, arguments)
    return _named(scores, gcv=_gcv(n, scores))


@r_call("locfit::aic", lacks=LACKING)
def aic(
    x: Data, y: Data | None = None, *, pen: float = 2, **arguments: Unpack[Arguments]
) -> NamedArray:
    """Akaike's criterion for a local fit, as R's ``aic``.

    Parameters
    ----------
    x, y, **arguments
        As for `gcv`.
    pen : float
        The penalty for a degree of freedom.

    Returns
    -------
    NamedArray
        ``lik``, ``infl``, ``vari``, and ``aic``, which is −2·lik + pen·infl.

    Examples
    --------
    >>> from nprpy import aic, data
    >>> round(aic("dist ~ speed", data("cars"), family="gamma")["aic"], 1)
    18.7
    """
    _, scores = _one(x, y, arguments)
    return _named(scores, aic=_aic(scores, pen))


@r_call("locfit::cp", lacks=LACKING)
def cp(
    x: Data, y: Data | None = None, *, sig2: float = 1, **arguments: Unpack[Arguments]
) -> NamedArray:
    """Mallows' Cp for a local regression, as R's ``cp``.

    Parameters
    ----------
    x, y, **arguments
        As for `gcv`.
    sig2 : float
        The variance of the errors.

    Returns
    -------
    NamedArray
        ``lik``, ``infl``, ``vari``, ``n``, and ``cp``, which is −2·lik/sig2 − n + 2·infl.

    Examples
    --------
    >>> from nprpy import cp, data
    >>> round(cp("dist ~ speed", data("cars"), sig2=230)["cp"], 1)
    6.1
    """
    n, scores = _one(x, y, arguments)
    return _named(scores, n=n, cp=_cp(n, scores, sig2))


@r_call("locfit::lcv", lacks=LACKING)
def lcv(x: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> NamedArray:
    """Likelihood cross-validation for a local fit, as R's ``lcv``.

    Parameters
    ----------
    x, y, **arguments
        As for `gcv`.

    Returns
    -------
    NamedArray
        ``lik``, ``infl``, ``vari``, and ``cv``: the deviance of the fits that each leave one
        observation out, approximated through its influence.

    Examples
    --------
    >>> from nprpy import data, lcv
    >>> round(lcv("dist ~ speed", data("cars"))["cv"])
    12514
    """
    _, scores = _one(x, y, arguments, cv=True)
    return _named(scores, cv=scores[3])


@r_call("locfit::gcvplot", lacks=LACKING)
def gcvplot(
    x: Data, y: Data | None = None, *, df: int = 2, **arguments: Unpack[Arguments]
) -> LocfitCriterion:
    """`gcv` at several bandwidths, as R's ``gcvplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, **arguments
        As for `gcv`, without an `lp` term.
    alpha : array_like
        A vector of spans, or a matrix with a row (nn, h, penalty) for each fit.
    df : {2, 3}
        Which entry of `gcv` to take as the degrees of freedom, counted from 1.

    Returns
    -------
    LocfitCriterion
        `alpha` as a matrix, the criterion's name `cri`, and `df` and `values` for each fit.

    Examples
    --------
    >>> from nprpy import data, gcvplot
    >>> gcvplot("accel ~ times", data("mcycle"), alpha=[0.2, 0.3, 0.4]).values.round()
    array([600., 559., 559.])
    """
    entry = checks.integer(df, "df", at_least=2, at_most=3) - 1
    n, alphas, scores = _many(x, y, arguments)
    return LocfitCriterion(alpha=alphas, cri="GCV", df=scores[entry], values=_gcv(n, scores))


@r_call("locfit::aicplot", lacks=LACKING)
def aicplot(
    x: Data, y: Data | None = None, *, pen: float = 2, **arguments: Unpack[Arguments]
) -> LocfitCriterion:
    """`aic` at several bandwidths, as R's ``aicplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, alpha, **arguments
        As for `gcvplot`.
    pen : float
        The penalty for a degree of freedom.

    Returns
    -------
    LocfitCriterion

    Examples
    --------
    >>> from nprpy import aicplot, data
    >>> aicplot("dist ~ speed", data("cars"), family="gamma", alpha=[0.5, 1]).df.round(1)
    array([7.5, 3.8])
    """
    _, alphas, scores = _many(x, y, arguments)
    return LocfitCriterion(alpha=alphas, cri="AIC", df=scores[1], values=_aic(scores, pen))


@r_call("locfit::cpplot", lacks=LACKING)
def cpplot(
    x: Data, y: Data | None = None, *, sig2: float | None = None, **arguments: Unpack[Arguments]
) -> LocfitCriterion:
    """`cp` at several bandwidths, as R's ``cpplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, alpha, **arguments
        As for `gcvplot`.
    sig2 : float, optional
        The variance of the errors; by default the estimate of the least smooth fit.

    Returns
    -------
    LocfitCriterion
        Its `df` is the ``vari`` of each fit.

    Examples
    --------
    >>> from nprpy import cpplot, data
    >>> cpplot("accel ~ times", data("mcycle"), alpha=[0.2, 0.3, 0.4]).values.round(1)
    array([17.1,  8.6,  8.6])
    """
    n, alphas, scores = _many(x, y, arguments)
    if sig2 is None:
        lk, df1, df2, _ = scores[:, scores[2].argmax()].tolist()
        if not (lk < 0 and n - 2 * df1 + df2 > 0):
            raise ValueError("the least smooth fit interpolates the data, so 'sig2' must be given")
        sig2 = -2 * lk / (n - 2 * df1 + df2)
    return LocfitCriterion(alpha=alphas, cri="CP", df=scores[2], values=_cp(n, scores, sig2))


@r_call("locfit::lcvplot", lacks=LACKING)
def lcvplot(x: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> LocfitCriterion:
    """`lcv` at several bandwidths, as R's ``lcvplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, alpha, **arguments
        As for `gcvplot`.

    Returns
    -------
    LocfitCriterion

    Examples
    --------
    >>> from nprpy import data, lcvplot
    >>> lcvplot("accel ~ times", data("mcycle"), alpha=[0.2, 0.3, 0.4]).values.round(-2)
    array([74500., 71200., 71800.])
    """
    _, alphas, scores = _many(x, y, arguments, cv=True)
    return LocfitCriterion(alpha=alphas, cri="LCV", df=scores[1], values=scores[3])
