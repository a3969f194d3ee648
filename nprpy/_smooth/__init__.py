"""Scatterplot smoothers and exact linear smoothers."""
