"""Inner products, small symmetric systems, and matrix products that stay on one thread.

Above a size, OpenBLAS shares a product among threads of its own, which spin as they wait for each
other. Beside our threads, or on a busy machine, each product then stalls for milliseconds.
"""

import math

import numpy as np
from numpy.typing import DTypeLike

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Array, Floats


@kernel(inner=True, fastmath=REORDER)
def dot(a: Floats, b: Floats, count: int) -> float:
    """The sum of the first `count` products."""
    total = 0.0
    for i in range(count):
        total += a[i] * b[i]
    return total


_MOST_SWEEPS = 40


@kernel
def invert_symmetric(a: Floats, inverse: Floats, work: Floats, cutoff: float, null: float) -> int:
    """Invert a positive semi-definite p × p matrix, and return its rank.

    The matrix is scaled to a unit diagonal. An eigenvalue of at most `cutoff` times the largest
    then gets the reciprocal `null`, which is 0 for a pseudo-inverse. `work` is (2p + 1) × p.
    """
    p = len(a)
    if sweep_inverse(a, inverse, cutoff):
        return p
    return eigen_inverse(a, inverse, work, cutoff, null)


@kernel(inner=True)
def sweep_inverse(a: Floats, inverse: Floats, cutoff: float) -> bool:
    """Invert by elimination. False if `invert_symmetric` might find an eigenvalue to cut off."""
    p = len(a)
    for i in range(p):
        for j in range(p):
            inverse[i, j] = a[i, j]
    for k in range(p):
        if not inverse[k, k] > cutoff * a[k, k]:
            return False
        reciprocal = 1.0 / inverse[k, k]
        for i in range(p):
            if i != k:
                factor = inverse[i, k] * reciprocal
                for j in range(p):
                    inverse[i, j] -= factor * inverse[k, j]
                inverse[i, k] = -factor
        for j in range(p):
            inverse[k, j] *= reciprocal
        inverse[k, k] = reciprocal
    # After scaling, p bounds the largest eigenvalue and this trace the reciprocal of the smallest.
    trace = 0.0
    for k in range(p):
        trace += inverse[k, k] * a[k, k]
    return trace * p * cutoff < 1


@kernel(inner=True)
def eigen_inverse(a: Floats, inverse: Floats, work: Floats, cutoff: float, null: float) -> int:
    """`invert_symmetric` by the eigenvectors, which one-sided Jacobi rotations find."""
    p = len(a)
    for i in range(p):
        work[2 * p, i] = 1 / math.sqrt(a[i, i]) if a[i, i] > 0 else 0.0
    # Row i becomes λ times an eigenvector, and row p + i that eigenvector.
    for i in range(p):
        for j in range(p):
            work[i, j] = a[i, j] * work[2 * p, i] * work[2 * p, j]
            work[p + i, j] = 1.0 if i == j else 0.0
    sweeps, rotated = 0, True
    while rotated and sweeps < _MOST_SWEEPS:
        sweeps, rotated = sweeps + 1, False
        for i in range(p):
            for j in range(i):
                rotated |= _make_orthogonal(work, i, j)
    largest = 0.0
    for k in range(p):
        value = 0.0
        for j in range(p):
            value += work[k, j] * work[p + k, j]
            inverse[k, j] = 0.0
        work[k, 0] = value
        largest = value if value > largest else largest
    rank = 0
    for k in range(p):
        kept = work[k, 0] > cutoff * largest
        rank += kept
        reciprocal = 1 / work[k, 0] if kept else null
        for i in range(p):
            factor = reciprocal * work[p + k, i] * work[2 * p, i]
            for j in range(p):
                inverse[i, j] += factor * work[p + k, j] * work[2 * p, j]
    return rank


@kernel(inner=True)
def _make_orthogonal(work: Floats, i: int, j: int) -> bool:
    """Rotate rows i and j until they are orthogonal, and rows p + i and p + j with them."""
    p = work.shape[1]
    first = second = cross = 0.0
    for k in range(p):
        first += work[i, k] * work[i, k]
        second += work[j, k] * work[j, k]
        cross += work[i, k] * work[j, k]
    if not cross * cross > 1e-30 * first * second + 1e-60:
        return False
    gap = (second - first) / (2 * cross)
    tangent = math.copysign(1.0, gap) / (abs(gap) + math.sqrt(1 + gap * gap))
    cosine = 1 / math.sqrt(1 + tangent * tangent)
    for offset in range(0, 2 * p, p):
        for k in range(p):
            u, v = work[offset + i, k], work[offset + j, k]
            work[offset + i, k] = cosine * (u - tangent * v)
            work[offset + j, k] = cosine * (v + tangent * u)
    return True


_MOST_ON_ONE_THREAD = 400_000
_FEWEST_ROWS, _FEWEST_COLUMNS = 32, 8


def serial_product(a: Array, b: Array) -> Array:
    """The matrix product ``a @ b``, computed in pieces that are too small for BLAS to share out."""
    (m, k), n = a.shape, b.shape[1]
    if m * k * n <= _MOST_ON_ONE_THREAD:
        return np.asarray(a @ b)
    height = min(m, max(_MOST_ON_ONE_THREAD // (k * n), _FEWEST_ROWS))
    fitting = _MOST_ON_ONE_THREAD // (k * height)
    width = n if fitting >= n else min(max(fitting // _FEWEST_COLUMNS, 1) * _FEWEST_COLUMNS, n)
    out = np.empty((m, n), np.result_type(a, b))
    for rows, tall in _even_parts(m, height):
        for columns, wide in _even_parts(n, width):
            left, right = a[rows].reshape(-1, 1, tall, k), b[:, columns].reshape(k, -1, wide)
            pieces = out[rows, columns].reshape(len(left), tall, -1, wide)
            np.matmul(left, right.transpose(1, 0, 2), out=pieces.transpose(0, 2, 1, 3))
    return out


def _even_parts(count: int, size: int) -> list[tuple[slice, int]]:
    """The stretch that pieces of `size` fill, and the rest, each with the size of its pieces."""
    rest = count % size
    return [(slice(count - rest), size), *([(slice(count - rest, count), rest)] if rest else [])]


#: The bytes in a cache line, and a number of values that fills whole lines.
_LINE, _WHOLE_LINES = 64, 16
_WORTH_ALIGNING = 4000


def aligned_rows(count: int, least_width: int, dtype: DTypeLike = np.float64) -> Array:
    """An empty matrix whose rows start cache lines, so that no vector straddles two."""
    width = -(-least_width // _WHOLE_LINES) * _WHOLE_LINES
    if (size := count * width) < _WORTH_ALIGNING:
        return np.empty((count, width), dtype)
    spare = np.empty(size + _WHOLE_LINES, dtype)
    start = -spare.__array_interface__["data"][0] % _LINE // spare.itemsize
    return spare[start : start + size].reshape(count, width)
