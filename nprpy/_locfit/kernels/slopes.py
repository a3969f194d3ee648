"""Moments under the derivatives of the kernel weights, as a window of fixed width moves."""

import math

from nprpy._core.kernel import CALLEE, LEAN, kernel
from nprpy._core.types import Floats, Ints
from nprpy._core.weights import weight_slopes
from nprpy._locfit.kernels.chunks import (
    add_moments,
    add_polynomial,
    copy_rows,
    pick_rows,
    weigh,
    window_range,
)
from nprpy._locfit.kernels.layout import (
    BASE,
    FIRST,
    KERNEL,
    OFFSETS,
    ONES,
    Likelihood,
    Plan,
    Rows,
)
from nprpy._locfit.kernels.sums import row_terms


@kernel(**CALLEE)
def weight_derivatives(rows: Rows, orders: Ints, chunk: Floats, count: int) -> None:
    """Fill the chunk's last rows with the derivatives of W along each row of `orders`.

    Such a row names up to two axes, and is padded with -1.
    """
    d = len(rows.scale)
    for k in range(len(orders)):
        a, b, out = orders[k, 0], orders[k, 1], chunk[len(chunk) - len(orders) + k]
        for i in range(count):
            if a < 0:
                result = chunk[KERNEL, i]
            elif rows.spherical is None:
                result = 1.0
                for j in range(d):
                    u, times = chunk[OFFSETS + j, i], (j == a) + (j == b)
                    value, ratio, second = weight_slopes(rows.kind, abs(u))
                    result *= value if times == 0 else -ratio * u if times == 1 else second
            else:
                square = 0.0
                for j in range(d):
                    square += chunk[OFFSETS + j, i] ** 2
                _, ratio, second = weight_slopes(rows.kind, math.sqrt(square))
                if b >= 0:
                    cross = chunk[OFFSETS + a, i] * chunk[OFFSETS + b, i]
                    result = (second - ratio) * cross / square if square > 0 else 0.0
                    result += ratio if a == b else 0.0
                else:
                    result = -ratio * chunk[OFFSETS + a, i]
            out[i] = result


@kernel(**LEAN)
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
                family, squares, default_link, other_link, censored = likelihood
                row_terms(family, squares, default_link, other_link, censored, chunk, count)
            weight_derivatives(rows, orders, chunk, count)
            for t in range(len(products)):
                left, factor = chunk[first_derivative + products[t, 0]], chunk[factor_row]
                right = chunk[first_derivative + products[t, 1] if products[t, 1] >= 0 else ONES]
                target = chunk[FIRST + t % 3]
                for i in range(count):
                    target[i] = left[i] * right[i] * factor[i]
                if t % 3 == 2:
                    add_moments(plan.runs, d, chunk, count, moments[s, t - 2 :])
