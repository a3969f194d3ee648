"""The compiled loops of local polynomials: from power sums on a line, or one at a time.

On a line, the last axis runs over the points, so that the loops vectorise. A `solution` is a column
of the inverse moment matrix: the polynomial in u = (x − point)/h which, times K(u), gives an
observation's weight in the fit.

`direct_fits` works by Gram–Schmidt. It serves several predictors, and the points on a line whose
normal equations are too ill conditioned. There the basis is Newton's, on the nearest points, so
that it stays accurate when one Gaussian weight dwarfs the next.
"""

import math

import numpy as np

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Bools, Floats, Ints
from nprpy._numerics.search import count_below, window
from nprpy._numerics.sums.radial import neighbours
from nprpy._numerics.weights import GAUSSIAN, GAUSSIAN_FACTOR, apply_weight

# A result that is a smaller share than this of what cancelled to give it has too few digits.
_TRUSTED_SHARE = 1e-6
# A term that loses all but this share of its length to the earlier ones is collinear with them.
_RANK_TOLERANCE = 1e-8
# Unequal weights lower that share, but not to where rounding error would pass for a term.
_MOST_DISPARITY = 1e12
# A weighted term that keeps less of its squared length is orthogonalised a second time.
_CANCELLED = 1e-4


@kernel(inner=True, fastmath=FUSED)
def _add_product(out: Floats, scale: float, left: Floats, right: Floats) -> None:
    for i in range(len(out)):
        out[i] += scale * left[i] * right[i]


@kernel
def solve_sums(
    moments: Floats, gross: Floats, wanted: int, upper: Floats, solution: Floats, trusted: Bools
) -> None:
    """Find column `wanted` by elimination, and whether it is accurate.

    `solution` starts as zeros. `upper` is p × p rows of scratch, with factors below the diagonal.
    """
    p, m = solution.shape
    for i in range(m):
        solution[wanted, i], trusted[i] = 1.0, True
    for j in range(p):
        for column in range(j, p):
            for i in range(m):
                upper[j, column, i] = moments[j + column, i]
    for k in range(p):
        for i in range(m):
            trusted[i] &= upper[k, k, i] > _TRUSTED_SHARE * gross[k, i]
        for j in range(k + 1, p):
            for i in range(m):
                upper[j, k, i] = upper[k, j, i] / upper[k, k, i]
            _add_product(solution[j], -1.0, upper[j, k], solution[k])
            for column in range(j, p):
                _add_product(upper[j, column], -1.0, upper[j, k], upper[k, column])
    for k in range(p - 1, -1, -1):
        for j in range(k + 1, p):
            _add_product(solution[k], -1.0, upper[k, j], solution[j])
        for i in range(m):
            solution[k, i] /= upper[k, k, i]


@kernel
def add_fits(solution: Floats, sums: Floats, out: Floats) -> None:
    """Add each solution's product with its `sums`."""
    for k in range(len(solution)):
        _add_product(out, 1.0, solution[k], sums[k])


@kernel
def add_variances(
    solution: Floats,
    sums: Floats,
    gross: Floats,
    unit: float,
    work: Floats,
    out: Floats,
    trusted: Bools,
) -> None:
    """Add each solution's quadratic form in the `sums` of K², whose u is ours over `unit`.

    `work` starts as p + 1 rows of zeros.
    """
    p, m = solution.shape
    for k in range(p):
        power = unit ** float(k)
        for i in range(m):
            solution[k, i] *= power
            work[p, i] += solution[k, i] * solution[k, i] * gross[k, i]
    for k in range(p):
        add_fits(solution, sums[k:], work[k])
    add_fits(solution, work, out)
    for i in range(m):
        trusted[i] &= out[i] > _TRUSTED_SHARE * work[p, i]


@kernel(inner=True, fastmath=FUSED)
def _row(
    x: Floats,
    point: float,
    h: float,
    code: int,
    reach: float,
    solution: Floats,
    work: Floats,
    row: Floats,
) -> None:
    """Each x's weight in the fit at one point. `work` has two rows."""
    u, weights, stretch = work[0], work[1], 1 / GAUSSIAN_FACTOR if code == GAUSSIAN else 1.0
    for i in range(len(x)):
        u[i] = (x[i] - point) / h
        weights[i], row[i] = abs(u[i]) * stretch, solution[len(solution) - 1]
    apply_weight(code, weights, len(x))
    for k in range(len(solution) - 2, -1, -1):
        for i in range(len(x)):
            row[i] = row[i] * u[i] + solution[k]
    for i in range(len(x)):
        row[i] = row[i] * weights[i] if abs(x[i] - point) < reach else 0.0


@kernel
def line_rows(
    x: Floats,
    points: Floats,
    h: float,
    code: int,
    reach: float,
    solutions: Floats,
    work: Floats,
    rows: Floats,
) -> None:
    """The weight of each x in the fit at each point. `solutions` has a row per point."""
    for j in range(len(points)):
        _row(x, points[j], h, code, reach, solutions[j], work, rows[j])


@kernel(fastmath=REORDER)
def line_products(
    x: Floats,
    noise: Floats,
    points: Floats,
    h: float,
    code: int,
    reach: float,
    solutions: Floats,
    work: Floats,
    out: Floats,
) -> None:
    """For sorted x, a row of `out` gets Σ noise·ℓ² and Σ noise·ℓ·(the previous point's ℓ).

    `work` starts as four rows of zeros.
    """
    first = last = 0
    for j in range(len(points)):
        start, stop = window(x, points[j], reach)
        row, previous = work[2 + j % 2, start:stop], work[3 - j % 2, start:stop]
        near = noise[start:stop]
        _row(x[start:stop], points[j], h, code, reach, solutions[j], work, row)
        variance = product = 0.0
        for i in range(len(row)):
            variance += near[i] * row[i] * row[i]
            product += near[i] * row[i] * previous[i]
        out[j, 0], out[j, 1] = variance, product
        previous, first, last = work[3 - j % 2, first:last], start, stop
        for i in range(len(previous)):
            previous[i] = 0.0


@kernel(inner=True)
def _basis(
    raw: Floats,
    point: Floats,
    index: Ints,
    count: int,
    units: Floats,
    terms: Ints,
    wanted: int,
    basis: Floats,
    taylor: Floats,
) -> None:
    """Fill `basis` with each term at the neighbours, and ``taylor[0]`` with what it contributes to
    the `wanted`-th Taylor coefficient at the point.

    Term k is term ``terms[k, 0]`` times a linear factor along axis ``terms[k, 1]``.
    """
    line, p = len(raw) == 1, len(terms)
    x, t = raw[0], point[0]
    right = count_below(x, t, 0.0, np.bool_(False))
    left = right - 1
    for i in range(count):
        basis[0, i] = 1.0
    for j in range(p):
        taylor[1, j] = 0.0 if j else 1.0
    taylor[0, 0] = 1.0 if wanted == 0 else 0.0
    for k in range(1, p):
        parent, axis = terms[k, 0], terms[k, 1]
        node, scale = point[axis], 1 / units[axis]
        taylor[0, k] = 1.0 if k == wanted else 0.0
        if line:
            if left < 0 or (right < len(x) and x[right] - t < t - x[left]):
                node, right = x[right], right + 1
            else:
                node, left = x[left], left - 1
            for j in range(k, -1, -1):
                taylor[1, j] = taylor[1, j] * (t - node) * scale + (taylor[1, j - 1] if j else 0.0)
            taylor[0, k] = taylor[1, wanted]
        along, earlier, term = raw[axis], basis[parent], basis[k]
        for i in range(count):
            term[i] = earlier[i] * ((along[np.uint64(index[i])] - node) * scale)


@kernel(inner=True, fastmath=REORDER)
def _inner(weights: Floats, left: Floats, right: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += weights[i] * left[i] * right[i]
    return total


@kernel(inner=True, fastmath=FUSED)
def _solve(
    basis: Floats,
    weights: Floats,
    count: int,
    wanted: Floats,
    lenient: bool,
    disparity: float,
    row: Floats,
) -> float:
    """Fill `row` with the polynomial whose weighted mean gives the `wanted` functional of the fit.

    Returns its weighted sum of squares, or NaN if the rank is too low. With `lenient`, a collinear
    term is dropped if the functional does not depend on it. `disparity` is the ratio of the
    extreme prior weights.
    """
    p = len(basis) - 1
    lengths, influence = basis[p], 0.0
    tolerance = _RANK_TOLERANCE**2 / min(disparity, _MOST_DISPARITY)
    for k in range(p):
        lengths[k] = _inner(weights, basis[k], basis[k], count)
    for k in range(p):
        term = basis[k]
        square = _inner(weights, term, term, count)
        if disparity > 1 and square < _CANCELLED * lengths[k]:
            # What rounding left at a heavy point would outweigh all the light ones.
            for earlier in range(k):
                other = basis[earlier]
                if lengths[earlier] > 0:
                    product = _inner(weights, term, other, count) / lengths[earlier]
                    wanted[k] -= product * wanted[earlier]
                    for i in range(count):
                        term[i] -= product * other[i]
            square = _inner(weights, term, term, count)
        if not square > tolerance * lengths[k] + 1e-300:
            if lenient and wanted[k] ** 2 * lengths[0] <= _RANK_TOLERANCE**2 * lengths[k] and k:
                lengths[k] = 0.0
                continue
            return math.nan
        lengths[k] = square
        share = wanted[k] / square
        influence += wanted[k] * share
        for i in range(count):
            row[i] = share * term[i] + (row[i] if k else 0.0)
        for later in range(k + 1, p):
            other = basis[later]
            product = _inner(weights, term, other, count) / square
            wanted[later] -= product * wanted[k]
            for i in range(count):
                other[i] -= product * term[i]
    return influence


@kernel(fastmath=FUSED)
def direct_fits(
    raw: Floats,
    columns: Floats,
    values: Floats,
    points: Floats,
    measured: Floats,
    h: float,
    code: int,
    disparity: float,
    units: Floats,
    terms: Ints,
    wanted: int,
    out: Floats,
    rows: Floats,
    index: Ints,
    work: Floats,
    taylor: Floats,
) -> None:
    """Fit at each of `points`, which are `measured` in the coordinates of `columns`.

    `values` has each group's count, total response and total noise. A row of `out` gets the fit,
    the weight that an observation at the point has in it, Σ noise·ℓ², and Σ noise·ℓ·(the previous
    point's ℓ). If `rows` has any rows they get ℓ. `work` starts as zeros.
    """
    kernel_weights, weights, row, previous = work[0], work[1], work[2], work[3]
    basis, counts, responses, noise = work[4:], values[0], values[1], values[2]
    first = last = 0
    for j in range(len(points)):
        count, _ = neighbours(
            columns, measured[j], h, code, len(terms), disparity, index, kernel_weights
        )
        for i in range(count):
            weights[i] = kernel_weights[i] * counts[np.uint64(index[i])]
        _basis(raw, points[j], index, count, units, terms, wanted, basis, taylor)
        influence = _solve(basis, weights, count, taylor[0], code == GAUSSIAN, disparity, row)
        fit = variance = product = 0.0
        for i in range(count):
            at = np.uint64(index[i])
            row[i] *= kernel_weights[i]
            fit += row[i] * responses[at]
            variance += row[i] * noise[at] * row[i]
        if out.shape[1] > 3:
            for i in range(count):
                product += row[i] * noise[np.uint64(index[i])] * previous[np.uint64(index[i])]
            for i in range(first, last):
                previous[i] = 0.0
            for i in range(count):
                previous[np.uint64(index[i])] = row[i]
            first, last = (index[0], index[count - 1] + 1) if count else (0, 0)
            out[j, 3] = product
        failed = math.isnan(influence)
        out[j, 0] = math.nan if failed else fit
        out[j, 1], out[j, 2] = influence, math.nan if failed else variance
        for i in range(count if len(rows) else 0):
            rows[j, np.uint64(index[i])] = row[i]
