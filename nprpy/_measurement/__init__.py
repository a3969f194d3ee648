"""Regression with measurement error in the predictor."""

from nprpy._measurement.corrected import bias_corrected_regression
from nprpy._measurement.deconvolution import deconvolution_regression
from nprpy._measurement.local import locfitsimex
from nprpy._measurement.moments import moment_regression
from nprpy._measurement.simex import simex

__all__ = [
    "bias_corrected_regression",
    "deconvolution_regression",
    "locfitsimex",
    "moment_regression",
    "simex",
]
