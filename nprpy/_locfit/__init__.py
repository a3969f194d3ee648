"""Local regression and likelihood, as R's locfit package."""

from nprpy._locfit.bands import crit, kappa0, scb
from nprpy._locfit.demonstration import locfit_simdata
from nprpy._locfit.density.bandwidths import kdeb, lscv_exact, sjpi
from nprpy._locfit.density.curve import density_lf
from nprpy._locfit.density.validation import lscv, lscvplot
from nprpy._locfit.fit import locfit, locfit_raw, locfit_robust, smooth_lf
from nprpy._locfit.inspection import (
    hatmatrix,
    lfeval,
    lfknots,
    lfmarg,
    predict_locfit,
    preplot,
    rv,
)
from nprpy._locfit.result import Locfit as Locfit
from nprpy._locfit.selection import aic, aicplot, cp, cpplot, gcv, gcvplot, lcv, lcvplot
from nprpy._locfit.structures import dat, lfgrid, none, rbox, xbar
from nprpy._locfit.terms import left, lp, right

__all__ = [
    "aic",
    "aicplot",
    "cp",
    "cpplot",
    "crit",
    "dat",
    "density_lf",
    "gcv",
    "gcvplot",
    "hatmatrix",
    "kappa0",
    "kdeb",
    "lcv",
    "lcvplot",
    "left",
    "lfeval",
    "lfgrid",
    "lfknots",
    "lfmarg",
    "locfit",
    "locfit_raw",
    "locfit_robust",
    "locfit_simdata",
    "lp",
    "lscv",
    "lscv_exact",
    "lscvplot",
    "none",
    "predict_locfit",
    "preplot",
    "rbox",
    "right",
    "rv",
    "scb",
    "sjpi",
    "smooth_lf",
    "xbar",
]
