"""Regression with measurement error in the predictor."""
