"""What every family stands on: checks, results, printing, generics, kernels and threads."""

from nprpy._core.attributes import attr
from nprpy._core.generics import (
    anova,
    coef,
    deviance,
    fitted,
    knots,
    predict,
    residuals,
    simulate,
    update,
)
from nprpy._core.named import NamedArray

__all__ = [
    "NamedArray",
    "anova",
    "attr",
    "coef",
    "deviance",
    "fitted",
    "knots",
    "predict",
    "residuals",
    "simulate",
    "update",
]
