"""Gaussian process regression and its bands."""

__all__: list[str] = []
