"""Histograms, kernel densities and their bandwidths."""

from nprpy._density.exact.bart import dbart, rbart
from nprpy._density.exact.histogram import hist_cv
from nprpy._density.exact.kernel_density import kernel_density

__all__ = [
    "dbart",
    "hist_cv",
    "kernel_density",
    "rbart",
]
