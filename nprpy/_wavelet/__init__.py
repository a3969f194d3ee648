"""Wavelet transforms, thresholding and density estimates, as R's wavethresh computes them."""
