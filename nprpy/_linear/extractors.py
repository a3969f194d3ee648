"""Covariances, intervals, standardised residuals and information criteria of `lm` and `glm`."""

import functools
from collections.abc import Sequence

import numpy as np
import scipy

from nprpy._core.checks import flag, number, row_positions
from nprpy._core.coerce import to_column
from nprpy._core.messages import suggestion
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_numbers
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._linear.glm import Glm
from nprpy._linear.lm import Lm
from nprpy._linear.profile import profile_limits


def _linear(object: Lm | Glm, name: str = "object") -> Lm | Glm:
    if not isinstance(object, Lm | Glm):
        raise TypeError(f"{name!r} must be a fit by lm or glm, not a {type(object).__name__}")
    return object


@r_call("stats::vcov")
def vcov(object: Lm | Glm, complete: bool = True) -> NamedArray:
    """The covariance matrix of a fit's coefficients, as R's ``vcov``.

    Aliased coefficients have NaN entries, or are left out unless `complete`.
    """
    complete = flag(complete, "complete")
    covariance = _covariance(_linear(object), complete)
    names = object._coefficient_names if complete else object._kept_names
    return NamedArray(covariance, names, names)


def _covariance(fit: Lm | Glm, complete: bool) -> Floats:
    covariance, p = fit._dispersion() * fit._solution.covariance(), len(fit.assign)
    if not complete or len(covariance) == p:
        return covariance
    padded, kept = np.full((p, p), np.nan), fit._solution.kept
    padded[np.ix_(kept, kept)] = covariance
    return padded


@r_call("stats::confint", lacks={"trace": False, "test": "LRT"})
def confint(object: Lm | Glm, parm: Data | None = None, level: float = 0.95) -> NamedArray:
    """Confidence intervals for the coefficients of `lm` or `glm`, as R's ``confint``.

    Parameters
    ----------
    object : Lm or Glm
    parm : str, list of str or positions, optional
        The coefficients; by default all.
    level : float

    Returns
    -------
    NamedArray
        A row for each coefficient. For one coefficient of a `glm` it is a vector, as in R.

    Notes
    -----
    An interval of a `glm` holds the values at which the deviance, minimised over the other
    coefficients, rises by no more than the dispersion times the χ²₁ quantile. Where it never rises
    so far, as when the classes are separated, the limit is infinite.

    Examples
    --------
    >>> from nprpy import confint, data, glm, lm
    >>> confint(lm("dist ~ speed", data("cars")), "speed")
             2.5 %   97.5 %
    speed 3.096964 4.767853
    >>> confint(glm("type ~ glu + bmi", "binomial", data("Pima.tr")), "bmi").round(3)
     2.5 % 97.5 %
     0.030  0.154
    """
    names = _linear(object)._coefficient_names
    tail = (1 - number(level, "level", above=0, below=1)) / 2
    chosen = None if parm is None else _coefficient_positions(parm, names)
    if isinstance(object, Glm):
        if type(object) is not Glm:
            raise TypeError("'object' is a gam fit, whose smooths have no profile likelihood")
        rows = range(len(names)) if chosen is None else chosen.tolist()
        limits = profile_limits(object, rows, -float(scipy.special.ndtri(tail)))
        if len(rows) == 1:
            return NamedArray(limits[0], _percent_headings(tail))
        return NamedArray(limits, [names[j] for j in rows], _percent_headings(tail))
    errors = np.sqrt(_covariance(object, True).diagonal())
    margins = errors * scipy.special.stdtrit(object.df_residual, tail)
    estimates = object.coefficients.values
    bounds = np.array([estimates + margins, estimates - margins]).T
    table = NamedArray(bounds, names, _percent_headings(tail))
    return table if chosen is None else table[chosen]


@r_call("stats::rstandard", lacks=("infl", "sd"))
def rstandard(model: Lm | Glm, *, type: str | None = None) -> Floats:
    """Residuals over their standard errors, √(dispersion × (1 − leverage)), as R's ``rstandard``.

    Parameters
    ----------
    model : Lm or Glm
    type : str, optional
        For `lm`, "sd.1" (the default), or "predictive" for the errors of leaving each row out.
        For `glm`, "deviance" (the default) or "pearson".

    Returns
    -------
    ndarray
        Without the rows of weight 0. It is NaN where the leverage is 1.

    Examples
    --------
    >>> from nprpy import data, lm, rstandard
    >>> rstandard(lm("medv ~ lstat", data("Boston")))[:3].round(3)
    array([-0.939, -0.688,  0.641])
    """
    return _linear(model, "model")._rstandard(type)


@functools.lru_cache(maxsize=16)
def _percent_headings(tail: float) -> tuple[str, ...]:
    return tuple(f"{percent} %" for percent in format_numbers([100 * tail, 100 * (1 - tail)], 3))


def _coefficient_positions(parm: Data, names: Sequence[str]) -> Ints:
    wanted = np.atleast_1d(to_column(parm, "parm"))
    if wanted.dtype != object:
        return row_positions(wanted, len(names), "parm")
    for name in wanted.flat:
        if name not in names:
            raise ValueError(f"'parm' names no coefficient {name!r}.{suggestion(str(name), names)}")
    return np.array([names.index(name) for name in wanted.flat])


@r_call("stats::logLik", lacks={"REML": False})
def logLik(object: Lm | Glm) -> float:
    """The maximised log-likelihood of a fit, as R's ``logLik``."""
    return _linear(object)._log_likelihood()[0]


@r_call("stats::AIC")
def AIC(object: Lm | Glm, *, k: float = 2) -> float:
    """−2 × the log-likelihood + `k` × the number of parameters, as R's ``AIC``."""
    likelihood, parameters = _linear(object)._log_likelihood()
    return number(k, "k") * parameters - 2 * likelihood


@r_call("stats::BIC")
def BIC(object: Lm | Glm) -> float:
    """`AIC` with a penalty of log n for each parameter, as R's ``BIC``."""
    return AIC(object, k=np.log(_linear(object).df_residual + object.rank))
