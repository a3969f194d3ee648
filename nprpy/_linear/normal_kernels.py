"""The normal equations of least squares: their sums of products, and their solution."""

import math

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats
from nprpy._numerics.linear_algebra import dot

# The normal equations lose twice the digits of the condition number: here at most seven.
_WORST_SQUARED_CONDITION = 1e7


@kernel(fastmath=REORDER)
def add_products(
    columns: Floats, z: Floats, weights: Floats, start: int, stop: int, work: Floats, gram: Floats
) -> None:
    """Add [X z]ᵀW[X z] over some rows to the lower triangle of `gram`. Empty `weights` are ones.

    The rows are taken as many at a time as `work` has room for, so that they stay in the cache.
    """
    p = len(columns)
    for first in range(start, stop, len(work)):
        count = min(len(work), stop - first)
        for i in range(p + 1):
            own = weighted = columns[i, first:] if i < p else z[first:]
            if len(weights):
                near, weighted = weights[first:], work
                for k in range(count):
                    weighted[k] = near[k] * own[k]
            for j in range(0, i + 1, 4):  # four columns share each load of this one
                a = columns[j, first:] if j < i else own
                b = columns[j + 1, first:] if j + 1 < i else own
                c = columns[j + 2, first:] if j + 2 < i else own
                d = columns[j + 3, first:] if j + 3 < i else own
                s0 = s1 = s2 = s3 = 0.0
                for k in range(count):
                    value = weighted[k]
                    s0, s1 = s0 + value * a[k], s1 + value * b[k]
                    s2, s3 = s2 + value * c[k], s3 + value * d[k]
                sums = (s0, s1, s2, s3)
                for k in range(min(4, i + 1 - j)):
                    gram[i, j + k] += sums[k]


@kernel
def solve_normal_equations(gram: Floats, work: Floats, coefficients: Floats) -> bool:
    """Overwrite the Gram matrix of [X z] with Rᵀ above (Qᵀz)ᵀ, and solve for the coefficients.

    Returns False if the result would be inaccurate. `work` is room for two of its rows.
    """
    p = len(coefficients)
    squares, column = work[0], work[1]
    for i in range(p + 1):
        squares[i] = gram[i, i]
        if not 1e-200 < squares[i] < 1e200:
            return False
        for j in range(i):
            gram[i, j] = (gram[i, j] - dot(gram[i], gram[j], j)) / gram[j, j]
            gram[j, i] = 0.0
        gram[i, i] = math.sqrt(squares[i] - dot(gram[i], gram[i], i))
    # The columns of R⁻ᵀ give both the solution and the condition of the scaled matrix.
    condition = 0.0
    for j in range(p):
        for i in range(j, p):
            column[i - j] = ((i == j) - dot(gram[i, j:], column, i - j)) / gram[i, i]
        condition += squares[j] * dot(column, column, p - j)
        coefficients[j] = dot(column, gram[p, j:], p - j)
    return condition < _WORST_SQUARED_CONDITION
