"""Smoothing splines, and the bases of regression splines and polynomials."""

from nprpy._spline.bases import bs, ns, truncated_power_basis
from nprpy._spline.polynomial import poly
from nprpy._spline.smooth import smooth_spline, spline_smooth

__all__ = ["bs", "ns", "poly", "smooth_spline", "spline_smooth", "truncated_power_basis"]
