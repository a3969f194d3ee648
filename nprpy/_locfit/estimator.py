"""The seam between choosing vertices and fitting at them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.layout import Sums
from nprpy._locfit.kernels.vertices import invert_marked, invert_regular
from nprpy._locfit.windows import Windows


class LocalFits(NamedTuple):
    """The fits at m sites, as polynomials in offsets that are measured in `Windows.units`."""

    coefs: Floats
    #: The sums at `coefs`. The variance is J⁻¹MJ⁻¹, for J their `information` and M their `spread`.
    sums: Sums
    #: Each J⁻¹.
    inverses: Floats
    #: How each fit ended: `FITTED`, `EMPTY` and so on.
    status: Ints
    #: Whether every J is known to be regular.
    regular: bool = False


class Estimator(ABC):
    """What fits a family's local polynomials. Evaluation structures know nothing else of it."""

    #: Whether a global polynomial is taken off before interpolating. If so, `fit_at` also gets a
    #: site that is marked `EVERYWHERE`.
    has_global_fit = True
    windows: Windows

    @abstractmethod
    def fit_at(self, sites: Floats) -> LocalFits:
        """The local fits at a batch of sites."""

    def squared_mass(self, sites: Floats, sums: Sums) -> Floats:
        """Σ W² at each site, whose fits have these `sums`."""
        return self.windows.squared_mass(sites)


def invert(matrices: Floats, null: float = 1.0) -> Floats:
    """The inverse of each symmetric matrix.

    Where one is singular, its null eigenvalues get the reciprocal `null`. That is 1 in R, and the
    fit in a window with too few points depends on it.
    """
    return invert_and_judge(matrices, null)[0]


def invert_and_judge(matrices: Floats, null: float = 1.0) -> tuple[Floats, bool]:
    """`invert`, and whether all the matrices are plainly regular."""
    inverses = np.empty(matrices.shape)
    if doubtful := invert_regular(matrices, inverses):
        p = matrices.shape[1]
        invert_marked(matrices, inverses, np.empty((2 * p + 1, p)), null)
    return inverses, not doubtful
