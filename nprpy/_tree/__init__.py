"""Regression and classification trees, as R's tree package."""

__all__: list[str] = []
