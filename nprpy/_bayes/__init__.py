"""Gaussian process regression and its bands."""
