"""Local likelihood estimates of densities and rates, and bandwidths for kernel estimates.

`solvers` fit at the vertices for the engine, by the integrals in `tilting`. `bandwidths` is apart
from them: it serves the Gaussian kernel estimate.
"""
