"""Scatterplot smoothers and exact linear smoothers."""

from nprpy._smooth.exact.regression import (
    kernel_regression,
    local_average,
    local_polynomial,
    regressogram,
)
from nprpy._smooth.loess.fit import loess
from nprpy._smooth.loess.scatter import loess_smooth, scatter_smooth
from nprpy._smooth.loess.settings import loess_control
from nprpy._smooth.simple.ksmooth import ksmooth
from nprpy._smooth.simple.lowess import lowess
from nprpy._smooth.simple.runmed import runmed, smoothEnds
from nprpy._smooth.simple.supsmu import supsmu

__all__ = [
    "kernel_regression",
    "ksmooth",
    "local_average",
    "local_polynomial",
    "loess",
    "loess_control",
    "loess_smooth",
    "lowess",
    "regressogram",
    "runmed",
    "scatter_smooth",
    "smoothEnds",
    "supsmu",
]
