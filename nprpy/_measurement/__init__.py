"""Regression with measurement error in the predictor."""

__all__: list[str] = []
