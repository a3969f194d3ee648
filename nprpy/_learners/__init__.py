"""Plug-in classifiers, ensembles, neural networks and error estimates."""

__all__: list[str] = []
