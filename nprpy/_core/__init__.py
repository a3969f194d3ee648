"""What every family stands on: checks, results, printing, generics, kernels and threads."""
