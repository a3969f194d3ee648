"""The weights that local fits give to single observations."""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.chunks import add_polynomial, copy_rows, pick_rows, weigh, window_range
from nprpy._locfit.kernels.layout import BASE, KERNEL, PRIOR, THETA, Rows
from nprpy._locfit.kernels.slopes import weight_derivatives


@kernel
def window_ranges(rows: Rows, sites: Floats, ranges: Ints) -> None:
    """The start and end of the stretch of the table that holds each window."""
    for s in range(len(sites)):
        ranges[s, 0], ranges[s, 1] = window_range(rows, sites[s])


@kernel
def functional_weights(
    rows: Rows,
    steps: Ints,
    sites: Floats,
    which: Ints,
    polynomials: Floats,
    first: int,
    out: Floats,
    chunk: Floats,
    whole: bool | None,
    picked: Ints | None,
    orders: Ints | None,
) -> None:
    """Add to ``out[k, t]`` the weights w·W·(a polynomial) of site ``which[k]`` on the table's rows
    from `first` on.

    The polynomial is ``polynomials[which[k], t]``. With `orders`, W is replaced by that derivative.
    """
    d = sites.shape[1] - 2
    for k in range(len(which)):
        site = sites[which[k]]
        start, stop = window_range(rows, site)
        start = start if start > first else first
        stop = stop if stop < first + out.shape[2] else first + out.shape[2]
        while start < stop:
            origin = start - first
            if whole is not None:
                start, count = copy_rows(rows, site, start, stop, chunk)
            if picked is not None:
                start, count = pick_rows(rows, site, start, stop, chunk, picked)
            weigh(rows, site, chunk, count)
            weights, theta, prior = chunk[KERNEL], chunk[THETA], chunk[PRIOR]
            if orders is not None:
                weight_derivatives(rows, rows.spherical, orders, chunk, count)
                weights = chunk[-1]
            for t in range(out.shape[1]):
                add_polynomial(steps, polynomials[which[k], t], d, chunk, count, BASE)
                if whole is not None:
                    target = out[k, t, origin:]
                    for i in range(count):
                        target[i] += weights[i] * prior[i] * theta[i]
                if picked is not None:
                    for i in range(count):
                        out[k, t, np.uint64(picked[i] - first)] += weights[i] * prior[i] * theta[i]
