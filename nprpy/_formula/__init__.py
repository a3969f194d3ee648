"""From a formula and data to a model frame."""

__all__: list[str] = []
