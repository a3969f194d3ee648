"""Local likelihood estimates of densities and rates, and bandwidths for kernel estimates.

`solver` fits at the vertices for the engine, by the integrals in `tilting`. `api` has the public
functions for such fits. `bandwidths` is apart from them: it serves the Gaussian kernel estimate.
"""
