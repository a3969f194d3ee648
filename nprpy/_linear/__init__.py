"""Linear and generalised linear models."""

from nprpy._linear.extractors import AIC, BIC, confint, logLik, vcov
from nprpy._linear.family_functions import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    poisson,
    quasibinomial,
    quasipoisson,
)
from nprpy._linear.glm import glm
from nprpy._linear.lm import lm
from nprpy._linear.scoring import glm_control

__all__ = [
    "AIC",
    "BIC",
    "Gamma",
    "binomial",
    "confint",
    "gaussian",
    "glm",
    "glm_control",
    "inverse_gaussian",
    "lm",
    "logLik",
    "poisson",
    "quasibinomial",
    "quasipoisson",
    "vcov",
]
