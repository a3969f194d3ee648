"""Smoothing splines, and the bases of regression splines and polynomials."""
