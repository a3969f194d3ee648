"""The leading eigenvalues and vectors of a symmetric matrix."""

import numpy as np
import scipy

from nprpy._core.threads import interruptibly
from nprpy._core.types import Floats

#: Up to this size SciPy's LAPACK is quick enough for Ctrl-C, which cannot leave it.
_QUICK_TO_REDUCE = 2000
_LARGEST_BASIS = 400
_CONVERGED, _CLEARLY_POSITIVE = 1e-13, 1e-8


def spectrum(matrix: Floats, k: int, *, all_values: bool) -> tuple[Floats, Floats]:
    """The first `k` or all the eigenvalues, decreasing, and only the first `k` vectors.

    The `matrix`, whose entries should be of order 1, may be overwritten.
    """
    is_quick = len(matrix) <= _QUICK_TO_REDUCE
    if not (all_values and is_quick) and (found := block_lanczos(matrix, k)):
        if not all_values:
            return found
        values = interruptibly(lambda: np.linalg.eigvalsh(matrix), cost=np.inf)
        return np.asarray(values[::-1], float), found[1]
    if is_quick:
        return _by_reduction(matrix, k, all_values)
    values, vectors = interruptibly(lambda: np.linalg.eigh(matrix), cost=np.inf)
    return np.asarray(values[::-1], float), vectors[:, ::-1][:, :k]


def block_lanczos(matrix: Floats, k: int) -> tuple[Floats, Floats] | None:
    """The first `k` eigenvalues and vectors; None unless they are positive and emerge quickly.

    A block of more than `k` random vectors finds every copy of a repeated eigenvalue that counts.
    """
    n = len(matrix)
    width = max(k + 2, min(n // 64, 8))  # BLAS multiplies by eight rows as fast as by three
    steps = min(n // 8, _LARGEST_BASIS) // width
    if steps < 2:
        return None
    basis, images = np.empty((2, steps * width, n))
    block, next_check = np.random.default_rng(0).random((width, n)) - 0.5, 2
    for step in range(1, steps + 1):
        start, stop = (step - 1) * width, step * width
        for _ in range(2 if start else 1):  # once more, in case only rounding errors were left
            block = _orthonormal(block - (block @ basis[:start].T) @ basis[:start])
        basis[start:stop] = block
        images[start:stop] = block = block @ matrix
        if step in (next_check, steps):
            next_check = step + 1 + step // 4
            values, mixes = np.linalg.eigh(basis[:stop] @ images[:stop].T)
            size, values, mixes = max(-values[0], values[-1]), values[::-1][:k], mixes.T[::-1][:k]
            vectors = mixes @ basis[:stop]
            residuals = mixes @ images[:stop] - values[:, None] * vectors
            if np.vdot(residuals, residuals) <= (_CONVERGED * size) ** 2:
                return (values, vectors.T) if values[-1] > _CLEARLY_POSITIVE * size else None
    return None


def _orthonormal(rows: Floats) -> Floats:
    lapack = scipy.linalg.lapack
    return np.asarray(lapack.dorgqr(*lapack.dgeqrf(rows.T)[:2])[0].T)


def _by_reduction(matrix: Floats, k: int, all_values: bool) -> tuple[Floats, Floats]:
    n, lapack = len(matrix), scipy.linalg.lapack
    reflectors, diagonal, beside, tau, _ = lapack.dsytrd(
        matrix.T, lower=1, lwork=32 * n, overwrite_a=1
    )
    values, vectors = scipy.linalg.eigh_tridiagonal(
        diagonal, beside, select="i", select_range=(n - k, n - 1)
    )
    if all_values:
        others = scipy.linalg.eigvalsh_tridiagonal(diagonal, beside, lapack_driver="sterf")[:-k]
        values = np.concatenate([np.minimum(others, values[0]), values])
    vectors[1:] = lapack.dormqr("L", "N", reflectors[1:, :-1], tau, vectors[1:], lwork=64 * k)[0]
    return np.asarray(values[::-1], float), np.asarray(vectors[:, ::-1], float)
