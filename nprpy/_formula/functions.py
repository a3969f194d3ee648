"""The functions that a formula knows besides nprpy's own: R's mathematics."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from nprpy._core.coerce import to_floats
from nprpy._core.messages import warn
from nprpy._core.types import Data


def _numeric(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def in_doubles(x: Data, *args: Any, **kwargs: Any) -> Any:
        values = to_floats(x, f"the argument of {name}()")
        result = function(values, *args, **kwargs)
        if np.isnan(result).sum() > np.isnan(values).sum():
            warn(f"NaNs produced in {name}()")
        return result

    return in_doubles


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *, na_rm=False: function(x[~np.isnan(x)] if na_rm else x)


_ELEMENTWISE = ("exp", "expm1", "log1p", "log2", "log10", "sqrt", "abs", "sign", "floor", "trunc")
_TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "atanh")
_NUMERIC: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (*_ELEMENTWISE, *_TRIGONOMETRIC, "cumsum", "diff")},
    **{name: _reduction(getattr(np, name)) for name in ("mean", "sum", "min", "max")},
    "log": lambda x, base=None: np.log(x) if base is None else np.log(x) / np.log(base),
    "ceiling": np.ceil,
    "round": lambda x, digits=0: np.round(x, int(digits)),
    "gamma": lambda x: scipy.special.gamma(x),
    "lgamma": lambda x: scipy.special.gammaln(x),
    "pmin": lambda *values: functools.reduce(np.minimum, values),
    "pmax": lambda *values: functools.reduce(np.maximum, values),
}

MATHEMATICS: dict[str, Callable[..., Any]] = {
    **{name: _numeric(name, function) for name, function in _NUMERIC.items()},
    "I": lambda x: x,
    "offset": lambda x: x,
    "len": len,
}
