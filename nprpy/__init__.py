"""R's nonparametric statistics in Python, call for call and number for number.

``from nprpy import *`` stands for all of a script's ``library()`` lines.
"""

from nprpy._core import (
    NamedArray,
    anova,
    attr,
    coef,
    deviance,
    fitted,
    knots,
    predict,
    residuals,
    simulate,
    update,
)
from nprpy._formula import as_formula
from nprpy._inference import hatvalues
from nprpy._random import rnorm, runif, sample, sample_int, set_seed
from nprpy._spline import bs, ns, poly, smooth_spline, spline_smooth, truncated_power_basis

__all__ = [
    "NamedArray",
    "anova",
    "as_formula",
    "attr",
    "bs",
    "coef",
    "deviance",
    "fitted",
    "hatvalues",
    "knots",
    "ns",
    "poly",
    "predict",
    "residuals",
    "rnorm",
    "runif",
    "sample",
    "sample_int",
    "set_seed",
    "simulate",
    "smooth_spline",
    "spline_smooth",
    "truncated_power_basis",
    "update",
]
