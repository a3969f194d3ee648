"""Local polynomials on a line, from their power sums. The last axis runs over the points.

A `solution` is a column of the inverse moment matrix: the polynomial in u = (x − point)/h which,
times K(u), gives an observation's weight in the fit.
"""

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Bools, Floats
from nprpy._numerics.sums.cells import span
from nprpy._numerics.weights import GAUSSIAN, GAUSSIAN_FACTOR, apply_weight

# A result that is a smaller share than this of what cancelled to give it has too few digits.
_TRUSTED_SHARE = 1e-6


@kernel(inner=True, fastmath=FUSED)
def _add_product(out: Floats, scale: float, left: Floats, right: Floats) -> None:
    for i in range(len(out)):
        out[i] += scale * left[i] * right[i]


@kernel
def solve_sums(
    moments: Floats, gross: Floats, wanted: int, upper: Floats, solution: Floats, trusted: Bools
) -> None:
    """Find column `wanted` by elimination, and whether it is accurate.

    `solution` starts as zeros. `upper` is room for p × p rows; its lower triangle gets the factors.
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
        start, stop = span(x, points[j], reach)
        row, previous, near = (
            work[2 + j % 2, start:stop],
            work[3 - j % 2, start:stop],
            noise[start:stop],
        )
        _row(x[start:stop], points[j], h, code, reach, solutions[j], work, row)
        variance = product = 0.0
        for i in range(len(row)):
            variance += near[i] * row[i] * row[i]
            product += near[i] * row[i] * previous[i]
        out[j, 0], out[j, 1] = variance, product
        previous, first, last = work[3 - j % 2, first:last], start, stop
        for i in range(len(previous)):
            previous[i] = 0.0
