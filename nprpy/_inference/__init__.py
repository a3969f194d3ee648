"""Degrees of freedom, variances and bands for any linear smoother."""
