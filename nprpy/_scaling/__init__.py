"""Distances and classical multidimensional scaling."""

__all__: list[str] = []
