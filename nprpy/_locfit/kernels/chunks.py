"""The steps of a pass over a window: find its rows, load a chunk, weigh it, sum its moments."""

import math

import numpy as np

from nprpy._core.kernel import CALLEE, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._core.weights import PARAMETRIC, RECTANGULAR, apply_weight
from nprpy._locfit.kernels.layout import (
    BANDWIDTH,
    CHUNK,
    CUBE,
    EVERYWHERE,
    FIRST,
    KERNEL,
    LEFT_OUT,
    LOWER,
    OFFSETS,
    ONES,
    RESPONSE,
    SCALE,
    SECOND,
    SIDE,
    SPARE,
    THETA,
    THIRD,
    UPPER,
    Rows,
)

# Windows are found a little too wide, and the weight function decides at their edges.
_MARGIN = 1 + 1e-14


@kernel(**CALLEE)
def count_up_to(values: Floats, limit: float, inclusive: np.bool_) -> int:
    """How many of the sorted values lie below `limit`."""
    low, size = 0, len(values)
    while size > 0:
        half = size >> 1
        value = values[low + half]
        below = (value < limit) | (inclusive & (value == limit))
        low, size = (low + half + 1, size - half - 1) if below else (low, half)
    return low


@kernel(**CALLEE)
def window_range(rows: Rows, site: Floats) -> tuple[int, int]:
    """The stretch of the table that holds the window."""
    x = rows.table[0]
    if site[LEFT_OUT] == EVERYWHERE:
        return 0, len(x)
    radius = site[BANDWIDTH] * rows.axes[SCALE, 0] * rows.reach * _MARGIN + rows.slack
    start = count_up_to(x, site[0] - radius, np.bool_(False))
    return start, count_up_to(x, site[0] + radius, np.bool_(True))


@kernel(**CALLEE)
def measure(
    table: Floats, start: int, count: int, site: Floats, axes: Floats, product: bool, out: Floats
) -> None:
    """The squared scaled distances of `count` rows from the site; with `product`, maximum norms."""
    for i in range(count):
        out[i] = 0.0
    for j in range(axes.shape[1]):
        x, centre, scale = table[j, start:], site[j], axes[SCALE, j]
        if scale == 1 and not product:
            for i in range(count):
                out[i] += (x[i] - centre) * (x[i] - centre)
            continue
        for i in range(count):
            z = abs(x[i] - centre) / scale
            out[i] = (z if z > out[i] else out[i]) if product else out[i] + z * z


@kernel(**CALLEE)
def copy_rows(rows: Rows, site: Floats, start: int, stop: int, chunk: Floats) -> tuple[int, int]:
    """Load the next chunk of a window that is all of its stretch. Returns where it ended, and the
    number of observations."""
    d, left_out = len(site) - 2, int(site[LEFT_OUT])
    end = start + CHUNK if start + 2 * CHUNK < stop else stop
    resume = end
    if start <= left_out < end:
        end, resume = left_out, left_out + 1
    for r in range(len(rows.table)):
        source, target = rows.table[r, start:], chunk[OFFSETS + r if r < d else RESPONSE + r - d]
        for i in range(end - start):
            target[i] = source[i]
    return resume, end - start


@kernel(**CALLEE)
def pick_rows(
    rows: Rows, site: Floats, start: int, stop: int, chunk: Floats, picked: Ints
) -> tuple[int, int]:
    """As `copy_rows`, for a window that is only part of its stretch. `picked` gets the rows."""
    table, axes, d = rows.table, rows.axes, len(site) - 2
    left_out, distances, count = int(site[LEFT_OUT]), chunk[SPARE], 0
    radius = math.inf if left_out == EVERYWHERE else site[BANDWIDTH] * rows.reach * _MARGIN
    limit = radius if rows.product else radius * radius
    while start < stop and count < CHUNK:
        size = CHUNK if start + CHUNK < stop else stop - start
        measure(table, start, size, site, axes, rows.product, distances)
        for j in range(d if len(axes) > SIDE and left_out != EVERYWHERE else 0):
            lower, upper = axes[LOWER, j], axes[UPPER, j]
            lower = site[j] if axes[SIDE, j] > 0 and site[j] > lower else lower
            upper = site[j] if axes[SIDE, j] < 0 and site[j] < upper else upper
            if lower > -math.inf or upper < math.inf:
                x = table[j, start:]
                for i in range(size):
                    distances[i] = distances[i] if (lower <= x[i]) & (x[i] <= upper) else math.nan
        if start <= left_out < start + size:
            distances[left_out - start] = math.nan
        for i in range(size):
            picked[np.uint64(count)] = start + i
            count += distances[i] <= limit
        start += size
    for r in range(len(table)):
        source, target = table[r], chunk[OFFSETS + r if r < d else RESPONSE + r - d]
        for i in range(count):
            target[i] = source[np.uint64(picked[i])]
    return start, count


@kernel(**CALLEE)
def weigh(rows: Rows, site: Floats, chunk: Floats, count: int) -> None:
    """Turn a chunk's predictors into offsets in bandwidths, and find the kernel weights.

    Distances are rounded as in `measure` and then divided, so that the neighbour that sets a
    bandwidth stands at exactly 1.
    """
    d, h = len(site) - 2, site[BANDWIDTH]
    kind = PARAMETRIC if site[LEFT_OUT] == EVERYWHERE else rows.kind
    if h == 0:
        kind, h = RECTANGULAR, 1.0
    weights, spare = chunk[KERNEL], chunk[SPARE]
    for i in range(0 if rows.product else count):
        weights[i] = 0.0
    for j in range(d):
        u, centre, scale = chunk[OFFSETS + j], site[j], rows.axes[SCALE, j]
        if scale != 1:
            for i in range(count):
                u[i] = (u[i] - centre) / scale
            centre = 0.0
        if rows.product:
            target = spare if j else weights
            for i in range(count):
                u[i] = (u[i] - centre) / h
                target[i] = abs(u[i])
            apply_weight(kind, target, count)
            for i in range(count if j else 0):
                weights[i] *= spare[i]
        else:
            for i in range(count):
                z = u[i] - centre
                weights[i] += z * z
                u[i] = z / h
    if not rows.product:
        for i in range(count):
            weights[i] = math.sqrt(weights[i]) / h
        apply_weight(kind, weights, count)


@kernel(fastmath=REORDER, **CALLEE)
def add_polynomial(steps: Ints, coefs: Floats, d: int, chunk: Floats, count: int, row: int) -> None:
    """Set `THETA` to a row of the chunk plus a polynomial in the offsets."""
    theta, first, constant = chunk[THETA], chunk[row], coefs[0]
    for i in range(count):
        theta[i] = first[i] + constant
    for k in range(1, len(steps)):
        parent = chunk[OFFSETS + d + steps[k, 0] if steps[k, 0] else ONES]
        u, monomial, coef = chunk[OFFSETS + steps[k, 1]], chunk[OFFSETS + d + k], coefs[k]
        for i in range(count):
            value = parent[i] * u[i]
            monomial[i] = value
            theta[i] += coef * value


@kernel(fastmath=REORDER, **CALLEE)
def add_moments(runs: Ints, d: int, chunk: Floats, count: int, moments: Floats) -> None:
    """Add a chunk's moments under its three weightings to the three rows of `moments`."""
    u, cube = chunk[OFFSETS], chunk[CUBE]
    first, second, third = chunk[FIRST], chunk[SECOND], chunk[THIRD]
    for i in range(count if len(runs) > 1 else 0):
        cube[i] = u[i] * u[i] * u[i]
    for r in range(len(runs)):
        monomial = chunk[OFFSETS + d + r if r else ONES]
        parent = chunk[OFFSETS + d + runs[r, 0] if runs[r, 0] else ONES]
        factor = chunk[OFFSETS + runs[r, 1] if runs[r, 1] else CUBE]
        for i in range(count if r else 0):
            monomial[i] = parent[i] * factor[i]
        a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = 0.0
        for i in range(count):
            m0 = monomial[i]
            m1 = m0 * u[i]
            m2 = m1 * u[i]
            a, b, c = first[i], second[i], third[i]
            a0, a1, a2 = a0 + a * m0, a1 + a * m1, a2 + a * m2
            b0, b1, b2 = b0 + b * m0, b1 + b * m1, b2 + b * m2
            c0, c1, c2 = c0 + c * m0, c1 + c * m1, c2 + c * m2
        totals = (a0, a1, a2, b0, b1, b2, c0, c1, c2)
        for k in range(9):
            moments[k // 3, 3 * r + k % 3] += totals[k]
