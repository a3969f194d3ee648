"""Samples, their counts on even grids, and the bandwidths that are chosen from those."""
