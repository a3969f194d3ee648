"""Weighted least squares with R's rule for aliased columns: the later column loses."""

import numpy as np
import scipy

from nprpy._core.limits import require_time
from nprpy._core.result import Record
from nprpy._core.threads import interruptibly, map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._linear.kernels import solve_normal_equations

_CHUNK_CELLS = 2**15
# Below this share of a column's norm, its spread may be no more than rounding error.
_ROUNDING = 1e-11
# A column with this share of its spread to itself is far from a combination of the others.
_OWN_SPREAD = 1e-3


class LeastSquares(Record):
    """A solved problem, through the factor R of √W·X = QR on the columns that are kept."""

    #: NaN for an aliased column.
    coefficients: Floats
    kept: Ints
    factor: Floats
    #: Qᵀ√W·z, one for each kept column. Their squares are the sequential sums of squares.
    effects: Floats

    @property
    def rank(self) -> int:
        return len(self.kept)

    def combine(self, x: Floats) -> Floats:
        """Xβ, in which an aliased column counts for nothing."""
        if self.rank == len(self.coefficients):
            return x @ self.coefficients
        return x[:, self.kept] @ self.coefficients[self.kept]

    def inverse_factor(self) -> Floats:
        """R⁻¹, so that (XᵀWX)⁻¹ is R⁻¹R⁻ᵀ."""
        return scipy.linalg.lapack.dtrtri(self.factor)[0] if self.rank else self.factor

    def whiten(self, x: Floats) -> Floats:
        """XR⁻¹, whose rows' squared norms are the unscaled variances of the predictions."""
        columns = x if self.rank == x.shape[1] else x[:, self.kept]
        return (self.inverse_factor().T @ columns.T).T

    def variances(self, x: Floats) -> Floats:
        whitened = self.whiten(x)
        return np.asarray(np.einsum("ij,ij->i", whitened, whitened))


def least_squares(x: Floats, z: Floats, weights: Floats | None, tol: float = 1e-7) -> LeastSquares:
    """Regress `z` on the columns of `x`, which is best stored by column.

    A column is aliased if less than `tol` of its norm is orthogonal to those kept before it.
    Beside an intercept, one that fails this test only by lying far from zero is kept.
    """
    n, p = x.shape
    require_time(0.1 * n * p * min(n, p), "a fit with so many columns", "use fewer terms")
    coefficients = np.empty(p)
    if 0 < p <= n and solve_normal_equations(lower := _gram_matrix(x, z, weights), coefficients):
        kept, upper = np.arange(p), lower.T[:p]
    else:  # QR is several times as slow, but keeps its digits where columns are nearly collinear
        columns = _weighted(x, z, weights, 0, n).T
        triangle = interruptibly(lambda: np.linalg.qr(columns, mode="r"), cost=0.2 * n * p * p)
        upper, kept = _drop_aliased(np.asarray(triangle), tol, bool(p and (x[:, 0] == 1).all()))
        coefficients[:] = np.nan
        if len(kept):
            coefficients[kept] = scipy.linalg.lapack.dtrtrs(upper[:, :-1], upper[:, -1])[0]
    return LeastSquares(
        coefficients=coefficients, kept=kept, factor=upper[:, :-1], effects=upper[:, -1]
    )


def _weighted(x: Floats, z: Floats, weights: Floats | None, start: int, stop: int) -> Floats:
    """√W·[X z] for some rows, transposed."""
    root = 1.0 if weights is None else np.sqrt(weights[start:stop])
    block = np.empty((x.shape[1] + 1, stop - start))
    np.multiply(x[start:stop].T, root, out=block[:-1])
    np.multiply(z[start:stop], root, out=block[-1])
    return block


def _gram_matrix(x: Floats, z: Floats, weights: Floats | None) -> Floats:
    n, p = x.shape
    chunk = max(_CHUNK_CELLS // p, 1024)

    def products(start: int, stop: int) -> Floats:
        total = np.zeros((p + 1, p + 1))
        with np.errstate(all="ignore"):
            for first in range(start, stop, chunk):
                block = _weighted(x, z, weights, first, min(first + chunk, stop))
                total += block @ block.T
        return total

    first, *others = map_blocks(products, n, cost_each=p)
    return sum(others, first)


def _drop_aliased(upper: Floats, tol: float, has_intercept: bool) -> tuple[Floats, Ints]:
    """Triangularise [R Qᵀz] again, passing over each aliased column."""
    sizes = np.abs(upper).max(axis=0)
    sizes[sizes == 0] = 1.0
    upper = upper / sizes
    norms = np.linalg.norm(upper, axis=0)
    least = tol * norms
    if has_intercept:
        spreads = np.linalg.norm(upper[1:], axis=0)
        least = np.minimum(least, np.maximum(_OWN_SPREAD * spreads, _ROUNDING * norms))
    kept: list[int] = []
    for j in range(upper.shape[1] - 1):
        rest = upper[len(kept) : j + 1, j:]
        length = np.linalg.norm(rest[:, 0])
        if length <= least[j]:
            continue
        if len(rest) > 1:
            mirror = rest[:, 0].copy()
            mirror[0] += np.copysign(length, mirror[0])
            rest -= np.outer(mirror, 2 * (mirror @ rest) / (mirror @ mirror))
        kept.append(j)
    return np.triu((upper * sizes)[: len(kept), [*kept, -1]]), np.array(kept, dtype=np.int64)
