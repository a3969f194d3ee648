"""Bin counts for many numbers of bins, from sorted data."""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.sums.cells import first_at_least

# As in `hist`, a value within this share of a bin above an edge counts as on the edge.
_FUZZ = 1e-7


@kernel
def squared_counts(shares: Floats, below: Ints, nbins: Ints, out: Floats) -> None:
    """Σ count² over equal bins of [0, 1] that are closed on the right, for each of `nbins`.

    `shares` are the sorted data on that scale, and ``below[j]`` of them are less than j/len(below).
    """
    for k in range(len(nbins)):
        width, previous, total = 1 / nbins[k], 0, 0.0
        for j in range(1, nbins[k]):
            edge = (j + _FUZZ) * width
            count = first_at_least(shares, below[np.uint64(edge * len(below))], 0.0, edge)
            total += float(count - previous) ** 2
            previous = count
        out[k] = total + float(len(shares) - previous) ** 2
