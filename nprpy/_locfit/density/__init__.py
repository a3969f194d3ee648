"""Local likelihood estimates of densities and rates, and bandwidths for kernel estimates."""
