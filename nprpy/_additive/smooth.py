"""What the two kinds of smooth term share, while a model is fitted and afterwards."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from nprpy._additive.kernels import group_rounded
from nprpy._core.result import Record
from nprpy._core.types import Floats, Ints
from nprpy._numerics.sorting import sort_with_order

# Past this multiple of its range, six digits of x would tell fewer than a thousand values apart.
_FAR_FROM_ZERO = 1e-3


class Groups(NamedTuple):
    """The rows whose x agree to six significant digits."""

    of_row: Ints
    #: The rounded values, increasing, as distances from `origin`.
    rounded: Floats
    origin: float


def group_values(x: Floats) -> Groups:
    """Merge the values that round alike; measured from the least, if they lie far from zero."""
    ordered, order = sort_with_order(x)
    low, high = ordered.item(0), ordered.item(-1)
    step = 10.0 ** (int(f"{max(-low, high):.15e}".partition("e")[2]) - 5)
    origin = low if step > _FAR_FROM_ZERO * (high - low) else 0.0
    of_row, rounded = np.empty(len(x), np.int64), np.empty(len(x))
    count = group_rounded(ordered, order, origin, of_row, rounded)
    return Groups(of_row, rounded[:count], origin)


class GamSmooth(Record):
    """The nonlinear part of a fitted term."""

    label: str
    #: Its place among the formula's terms.
    term: int
    #: The number of variables.
    dimension: int
    groups: Ints
    #: By group.
    values: Floats
    weights: Floats
    df: float


class Smoothing(ABC):
    """A term while it is fitted. It smooths one weighted mean per group of rows."""

    def __init__(self, label: str, groups: Ints, count: int) -> None:
        self.label, self.groups = label, groups
        #: The nonlinear part so far, and the weights, by group.
        self.values, self.weights = np.zeros(count), np.empty(count)

    def weigh(self, weights: Floats) -> None:
        """Take a weight per row."""
        self.weights = np.asarray(np.bincount(self.groups, weights, len(self.values)), np.float64)
        self._prepare()

    @abstractmethod
    def _prepare(self) -> None:
        """Do the work that depends on the weights alone."""

    @abstractmethod
    def nonlinear(self, means: Floats, *, searching: bool) -> Floats:
        """The smooth of the groups' means, less its parametric part. `means` may be overwritten."""
