"""Smoothing splines and spline bases."""

__all__: list[str] = []
