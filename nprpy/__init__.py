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
from nprpy._inference import hatvalues

__all__ = [
    "NamedArray",
    "anova",
    "attr",
    "coef",
    "deviance",
    "fitted",
    "hatvalues",
    "knots",
    "predict",
    "residuals",
    "simulate",
    "update",
]
