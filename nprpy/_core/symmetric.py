"""Inverses of the small symmetric matrices of local least squares, for use inside kernels."""

import math

from nprpy._core.kernel import CALLEE, LEAN, kernel
from nprpy._core.types import Floats

_MOST_SWEEPS = 40


@kernel(**LEAN)
def invert_symmetric(a: Floats, inverse: Floats, work: Floats, cutoff: float, null: float) -> int:
    """Invert a positive semi-definite p × p matrix, and return its rank.

    The matrix is scaled to a unit diagonal. An eigenvalue of at most `cutoff` times the largest
    then gets the reciprocal `null`, which is 0 for a pseudo-inverse. `work` is (2p + 1) × p.
    """
    p = len(a)
    if sweep_inverse(a, inverse, cutoff):
        return p
    return eigen_inverse(a, inverse, work, cutoff, null)


@kernel(**CALLEE)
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


@kernel(**CALLEE)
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


@kernel(**CALLEE)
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
