"""Wavelet transforms and thresholding, as R's wavethresh package."""

__all__: list[str] = []
