"""Histograms, kernel densities and their bandwidths."""
