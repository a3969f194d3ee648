"""The critical value that a fit's bands use."""

import functools
import math

import numpy as np

from nprpy._core.result import Result
from nprpy._core.types import Floats
from nprpy._numerics.tube import tube_critical_value


class LocfitCritical(Result):
    """A critical value, with the constants of the tube formula that gave it."""

    const: Floats
    d: int
    #: The coverage and its critical value; arrays if `crit` was given several.
    cov: float | Floats
    rdf: float
    crit_val: float | Floats

    _r_names = ("const", "d", "cov", "rdf", "crit.val")


def solve_critical(const: Floats, d: int, cov: float = 0.95, rdf: float = 0.0) -> LocfitCritical:
    """The critical value for these constants."""
    value = tube_critical_value(const.tolist(), d, cov, rdf)
    if math.isnan(value):
        raise ValueError(f"no critical value has coverage cov={cov:g} with 'const' {const}")
    return LocfitCritical(const=const, d=d, cov=cov, rdf=rdf, crit_val=value)


@functools.cache
def pointwise_critical(d: int) -> LocfitCritical:
    """The value for a 95% interval at a single point."""
    return solve_critical(np.append(np.zeros(d), 1.0), d)
