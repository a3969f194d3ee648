"""The weights that local fits give to observations, and their derivatives as a window moves."""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.families import row_terms
from nprpy._locfit.kernels.layout import (
    BASE,
    FIRST,
    KERNEL,
    OFFSETS,
    ONES,
    PRIOR,
    SECOND,
    THETA,
    THIRD,
    Likelihood,
    Plan,
    Rows,
)
from nprpy._locfit.kernels.windows import (
    add_moments,
    add_polynomial,
    copy_rows,
    pick_rows,
    weigh,
    window_range,
)
from nprpy._numerics.weights import TRICUBE, weight_slopes


@kernel(inner=True, forceinline=True)
def _slopes(rows: Rows, u: float) -> tuple[float, float, float]:
    """`weight_slopes`. For the tricube the compiler knows which, and loops over it vectorise."""
    return weight_slopes(TRICUBE if rows.other_kind is None else rows.kind, u)


@kernel(inner=True)
def _product_derivatives(rows: Rows, orders: Ints, chunk: Floats, count: int, out: Floats) -> None:
    values, firsts, seconds = chunk[FIRST], chunk[SECOND], chunk[THIRD]
    for j in range(len(rows.scale)):
        u = chunk[OFFSETS + j]
        for i in range(count):
            values[i], ratio, seconds[i] = _slopes(rows, abs(u[i]))
            firsts[i] = -ratio * u[i]
        for k in range(len(orders)):
            factor, result = chunk[FIRST + (j == orders[k, 0]) + (j == orders[k, 1])], out[k]
            for i in range(count):
                result[i] = (result[i] if j else 1.0) * factor[i]


@kernel(inner=True)
def _spherical_derivatives(
    rows: Rows, orders: Ints, chunk: Floats, count: int, out: Floats
) -> None:
    ratios, bends, squares = chunk[FIRST], chunk[SECOND], chunk[THIRD]
    for j in range(len(rows.scale)):
        for i in range(count):
            squares[i] = (squares[i] if j else 0.0) + chunk[OFFSETS + j, i] ** 2
    for i in range(count):
        _, ratios[i], second = _slopes(rows, math.sqrt(squares[i]))
        bends[i] = (second - ratios[i]) / squares[i] if squares[i] > 0 else 0.0
    for k in range(len(orders)):
        a, b, result = orders[k, 0], orders[k, 1], out[k]
        u, v = chunk[OFFSETS + a], chunk[OFFSETS + b]
        for i in range(count):
            twice = bends[i] * u[i] * v[i] + (ratios[i] if a == b else 0.0)
            result[i] = chunk[KERNEL, i] if a < 0 else -ratios[i] * u[i] if b < 0 else twice


@kernel(inner=True)
def weight_derivatives(
    rows: Rows, spherical: bool | None, orders: Ints, chunk: Floats, count: int
) -> None:
    """Fill the chunk's last rows with the derivatives of W along each row of `orders`.

    Such a row names up to two axes, and is padded with -1. `spherical` is that of `rows`.
    """
    out = chunk[len(chunk) - len(orders) :]
    if spherical is None:
        _product_derivatives(rows, orders, chunk, count, out)
    if spherical is not None:
        _spherical_derivatives(rows, orders, chunk, count, out)


@kernel
def slope_moments(
    rows: Rows,
    plan: Plan,
    sites: Floats,
    orders: Ints,
    products: Ints,
    factor_row: int,
    moments: Floats,
    chunk: Floats,
    whole: bool | None,
    picked: Ints | None,
    coefs: Floats | None,
    likelihood: Likelihood,
) -> None:
    """Add each site's moments to `moments`, under one weighting per row of `products`.

    A weighting is the chunk's row `factor_row` times one or two (the second may be -1) of the
    derivatives in `orders`. Their number is a multiple of three.
    """
    d, first_derivative = sites.shape[1] - 2, len(chunk) - len(orders)
    for s in range(len(sites)):
        site = sites[s]
        start, stop = window_range(rows, site)
        while start < stop:
            if whole is not None:
                start, count = copy_rows(rows, site, start, stop, chunk)
            if picked is not None:
                start, count = pick_rows(rows, site, start, stop, chunk, picked)
            weigh(rows, site, chunk, count)
            if coefs is not None:
                add_polynomial(plan.steps, coefs[s], d, chunk, count, BASE)
                family, squares, rates, odds, other_link, censored = likelihood
                row_terms(family, squares, rates, odds, other_link, censored, chunk, count)
            weight_derivatives(rows, rows.spherical, orders, chunk, count)
            for t in range(len(products)):
                left, factor = chunk[first_derivative + products[t, 0]], chunk[factor_row]
                right = chunk[first_derivative + products[t, 1] if products[t, 1] >= 0 else ONES]
                target = chunk[FIRST + t % 3]
                for i in range(count):
                    target[i] = left[i] * right[i] * factor[i]
                if t % 3 == 2:
                    add_moments(plan.runs, d, chunk, count, moments[s, t - 2 :])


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
