"""Classical multidimensional scaling."""

from typing import Any, Literal, overload

import numpy as np
import pandas as pd
import scipy

from nprpy._base.frames import as_data_frame
from nprpy._base.values import row_labels
from nprpy._core.checks import flag, integer, numeric_matrix, require_finite
from nprpy._core.limits import require_memory, require_time
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.threads import interruptibly
from nprpy._core.types import Data, Floats, OrNone
from nprpy._distance.dist import Dist

_LARGEST_BASIS = 400
_CONVERGED, _CLEARLY_POSITIVE = 1e-13, 1e-8


class Cmdscale(Result):
    """What R's ``cmdscale`` returns as a list."""

    points: Floats | NamedArray
    eig: Floats | OrNone
    x: Floats | OrNone
    ac: float
    GOF: Floats

    def _as_frame(self) -> pd.DataFrame:
        return as_data_frame(self.points)


@overload
def cmdscale(d: Data, k: int = ...) -> Floats | NamedArray: ...
@overload
def cmdscale(
    d: Data, k: int = ..., *, eig: Literal[True], add: bool = ..., x_ret: bool = ...
) -> Cmdscale: ...
@overload
def cmdscale(d: Data, *args: Any, **options: Any) -> Any: ...
@r_call("stats::cmdscale", aliases={"list": "list_"})
def cmdscale(
    d: Data,
    k: int = 2,
    eig: bool = False,
    add: bool = False,
    x_ret: bool = False,
    list_: bool | None = None,
) -> Floats | NamedArray | Cmdscale:
    """Points whose distances approximate the given ones, as R's ``cmdscale``.

    Parameters
    ----------
    d : Dist or array_like
        From `dist`, or a symmetric matrix.
    k : int
        The most dimensions. Those without a positive eigenvalue are dropped, with a warning.
    eig : bool
        Whether to return all the eigenvalues.
    add : bool
        Whether to add the least constant that makes the distances Euclidean (Cailliez, 1983).
    x_ret : bool
        Whether to return the doubly centred matrix of squared distances.
    list_ : bool, optional
        Whether to return a `Cmdscale`; by default, when one of the last three is set.

    Returns
    -------
    ndarray or Cmdscale
        The n × k coordinates; a `NamedArray` if the rows have names.

    Notes
    -----
    In R the sign of each column is an accident of LAPACK. Here its largest entry is positive.

    A few axes that stand out from the rest take time in proportion to n². Others, and all the
    eigenvalues, take n³.

    References
    ----------
    Gower (1966), Some distance properties of latent root and vector methods used in multivariate
    analysis, *Biometrika* 53.

    Examples
    --------
    >>> from nprpy import cmdscale, dist
    >>> cmdscale(dist([0, 1, 5]), k=1).round(6).ravel()
    array([-2., -1.,  3.])
    """
    eig, add, x_ret = flag(eig, "eig"), flag(add, "add"), flag(x_ret, "x_ret")
    as_list = eig or add or x_ret if list_ is None else flag(list_, "list_")
    square = _square_distances(d, add)
    n = len(square)
    k = integer(k, "k", at_least=1, at_most=n - 1)
    constant = _additive_constant(square) if add else 0.0
    if add:
        square += constant * (1 - np.eye(n))
    centred = _double_centre(np.square(square, out=square))
    scale = max(float(centred.max()), -float(centred.min())) or 1.0
    scaled = np.divide(centred, -scale, out=None if x_ret else centred)
    values, vectors = _spectrum(scaled, k, all_values=as_list)
    values *= scale / 2
    if (count := int(np.count_nonzero(values[:k] > 0))) < k:
        warn(f"only {count} of the first {k} eigenvalues are positive")
    columns = vectors[:, :count] * np.sqrt(values[:count])
    columns *= np.sign(columns[np.abs(columns).argmax(axis=0), np.arange(count)])
    labels = d.Labels if isinstance(d, Dist) else row_labels(d)
    points = columns if labels is None else NamedArray(columns, labels)
    if not as_list:
        return points
    with np.errstate(invalid="ignore"):
        fit = values[:count].sum() / np.array([np.abs(values).sum(), values[values > 0].sum()])
    return Cmdscale(
        points=points,
        eig=values if eig else None,
        x=centred if x_ret else None,
        ac=constant,
        GOF=fit,
    )


def _square_distances(d: Data, add: bool) -> Floats:
    given = d if isinstance(d, Dist) else numeric_matrix(d, "d", copy=True)
    n = given.Size if isinstance(given, Dist) else len(given)
    what, way_out = f"scaling {n:,} points", "use a sample of them"
    require_memory((16 if add else 4) * n**2, what, way_out)
    require_time((20 if add else 0.3) * n**3, what, way_out)
    if isinstance(given, Dist):
        return require_finite(given._square(), "d")
    if given.shape != (n, n) or not np.allclose(given, given.T, atol=0):
        raise ValueError("'d' must come from dist(), or be a symmetric matrix of distances")
    return given


def _double_centre(matrix: Floats) -> Floats:
    matrix -= matrix.sum(axis=0) / len(matrix)
    matrix -= matrix.sum(axis=1, keepdims=True) / len(matrix)
    return matrix


def _additive_constant(square: Floats) -> float:
    n = len(square)
    top = [np.zeros((n, n)), -_double_centre(square**2)]
    bottom = [-np.eye(n), 2 * _double_centre(square.copy())]
    roots = interruptibly(lambda: np.linalg.eigvals(np.block([top, bottom])), cost=20.0 * n**3)
    return float(roots.real.max())


def _spectrum(matrix: Floats, k: int, *, all_values: bool) -> tuple[Floats, Floats]:
    """The first `k` or all the eigenvalues, decreasing, and only the first `k` vectors.

    The entries of `matrix` should be of order 1.
    """
    cost = float(len(matrix)) ** 3
    if (found := block_lanczos(matrix, k)) is None:
        values, vectors = interruptibly(lambda: np.linalg.eigh(matrix), cost=cost)
        return np.asarray(values[::-1], float), vectors[:, ::-1][:, :k]
    if not all_values:
        return found
    values = interruptibly(lambda: np.linalg.eigvalsh(matrix), cost=cost)
    return np.asarray(values[::-1], float), found[1]


def block_lanczos(matrix: Floats, k: int) -> tuple[Floats, Floats] | None:
    """The first `k` eigenvalues and vectors; None unless they are positive and emerge quickly.

    A block of more than `k` random vectors finds every copy of a repeated eigenvalue that counts.
    ``eigsh``, which iterates on one vector, can miss a copy, and takes 4 times as long at n = 150.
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
