"""Histograms, kernel densities and their bandwidths."""

__all__: list[str] = []
