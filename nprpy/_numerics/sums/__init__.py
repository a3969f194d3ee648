"""Kernel-weighted sums, which exact regression and density estimates share.

On a line they take linear time at any bandwidth: a fast Gauss transform for the Gaussian, and
running moments for kernels that are polynomials. `radial` visits each neighbour, in any dimension.
"""
