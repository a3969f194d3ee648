"""Histograms, kernel densities and their bandwidths."""

from nprpy._binning.bandwidths import bandwidth_nrd, bw_bcv, bw_nrd, bw_nrd0, bw_SJ, bw_ucv
from nprpy._density.binned import bkde, dpih, dpik
from nprpy._density.distribution import ecdf
from nprpy._density.estimate import density
from nprpy._density.exact.bart import dbart, rbart
from nprpy._density.exact.histogram import hist_cv
from nprpy._density.exact.kernel_density import kernel_density
from nprpy._density.histogram import hist
from nprpy._density.local_polynomial import locpoly
from nprpy._density.multivariate import kde
from nprpy._density.plane import bkde2D, kde2d
from nprpy._density.regression_bandwidth import dpill

__all__ = [
    "bandwidth_nrd",
    "bkde",
    "bkde2D",
    "bw_SJ",
    "bw_bcv",
    "bw_nrd",
    "bw_nrd0",
    "bw_ucv",
    "dbart",
    "density",
    "dpih",
    "dpik",
    "dpill",
    "ecdf",
    "hist",
    "hist_cv",
    "kde",
    "kde2d",
    "kernel_density",
    "locpoly",
    "rbart",
]
