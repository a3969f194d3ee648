"""Scatterplot smoothers and exact linear smoothers."""

__all__: list[str] = []
