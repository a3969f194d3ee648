"""Degrees of freedom, variances and bands for any linear smoother."""

from nprpy._inference.matrix import hatvalues

__all__ = ["hatvalues"]
