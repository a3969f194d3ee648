"""Degrees of freedom, variances and bands for any linear smoother.

`__all__` holds the public names. The rest is for methods that are built on this layer.
"""

from nprpy._inference.asymptotic import asymptotic_risk
from nprpy._inference.band import Band as Band
from nprpy._inference.band import make_band as make_band
from nprpy._inference.confidence import confidence_band
from nprpy._inference.critical import pointwise_value as pointwise_value
from nprpy._inference.curve import fit_curve
from nprpy._inference.dark_energy import equation_of_state
from nprpy._inference.matrix import effective_df, hatvalues, smoother_matrix
from nprpy._inference.protocol import smoother_of as smoother_of
from nprpy._inference.risk import smoother_risk
from nprpy._inference.scores import cv_score, gcv_score, residual_variance
from nprpy._inference.variance import variance_function

__all__ = [
    "asymptotic_risk",
    "confidence_band",
    "cv_score",
    "effective_df",
    "equation_of_state",
    "fit_curve",
    "gcv_score",
    "hatvalues",
    "residual_variance",
    "smoother_matrix",
    "smoother_risk",
    "variance_function",
]
