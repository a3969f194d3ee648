"""Additive models."""

__all__: list[str] = []
