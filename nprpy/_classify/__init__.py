"""Nearest neighbours and discriminant analysis."""

__all__: list[str] = []
