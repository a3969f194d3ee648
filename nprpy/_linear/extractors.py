"""Covariances, intervals and information criteria of linear and generalised linear models."""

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


def _linear(object: Lm | Glm) -> Lm | Glm:
    if not isinstance(object, Lm | Glm):
        raise TypeError(f"'object' must be a fit by lm or glm, not a {type(object).__name__}")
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


@r_call("stats::confint")
def confint(object: Lm, parm: Data | None = None, level: float = 0.95) -> NamedArray:
    """Confidence intervals for a linear model's coefficients, as R's ``confint``.

    `parm` picks coefficients by name or position. R's profile intervals for a `glm` are not
    implemented.

    Examples
    --------
    >>> from nprpy import confint, data, lm
    >>> confint(lm("dist ~ speed", data("cars")), "speed")
             2.5 %   97.5 %
    speed 3.096964 4.767853
    """
    if isinstance(_linear(object), Glm):
        raise NotImplementedError("confint() is not implemented for an 'object' from glm")
    tail = (1 - number(level, "level", above=0, below=1)) / 2
    errors = np.sqrt(_covariance(object, True).diagonal())
    margins = errors * scipy.special.stdtrit(object.df_residual, tail)
    estimates = object.coefficients.values
    bounds = np.array([estimates + margins, estimates - margins]).T
    table = NamedArray(bounds, object._coefficient_names, _percent_headings(tail))
    return table if parm is None else table[_coefficient_positions(parm, object._coefficient_names)]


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


@r_call("stats::logLik", lacks=("REML",))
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
