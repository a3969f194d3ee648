"""Gaussian process regression and its bands."""

from nprpy._bayes.bands import coverage, credible_band
from nprpy._bayes.regression import gp_regression

__all__ = ["coverage", "credible_band", "gp_regression"]
