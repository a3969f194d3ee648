"""ks's plug-in bandwidths: `hpi` on a line, and `Hpi` in two to six dimensions.

ψ of a multi-index is the integral of the density times that derivative of it.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from nprpy._core import checks, limits
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._density.bkde import dpik
from nprpy._numerics.binning.grids import GAUSSIAN_REACH
from nprpy._numerics.binning.sample import bulk, rounding_step, scan

#: By dimension, n·g^(d + 8) for ks's first pilot bandwidth g with one stage and with two, measured.
_FIRST_PILOTS = {
    3: (5.982187606, 0.2020123932),
    4: (8, 0.2499809294),
    5: (10.81074427, 0.3142488441),
    6: (14.71418134, 0.3999765652),
}
#: By dimension, the most observations that are not binned, and the least and most points an axis.
_BINNING = {2: (500, 151, 1000), 3: (1000, 51, 101), 4: (4000, 27, 27)}
#: How far beyond the data ks bins, in standard deviations.
_R_SUPPORT = 3.7
_PAIRS_AT_ONCE = 2**14


@r_call("ks::hpi", lacks={"deriv_order": 0})
def hpi(x: Data, nstage: int = 2, binned: bool = True, bgridsize: int = 401) -> float:
    """The plug-in bandwidth of `kde` on a line, as ks's ``hpi``. It is that of `dpik`.

    Parameters
    ----------
    x : array_like
        Finite numbers.
    nstage : {1, 2}
        How many functionals are estimated before the normal reference takes over.
    binned : bool
        As in R, the data are binned either way.
    bgridsize : int
        The number of bins.

    Returns
    -------
    float

    Examples
    --------
    >>> from nprpy import data, hpi
    >>> round(hpi(data("faithful").waiting), 2)
    2.64
    """
    checks.flag(binned, "binned")
    stages = checks.integer(nstage, "nstage", at_least=1, at_most=2)
    return dpik(x, level=stages, gridsize=checks.integer(bgridsize, "bgridsize", at_least=2))


@r_call(
    "ks::Hpi",
    lacks={
        **dict.fromkeys(("Hstart", "bgridsize"), ...),
        "pre": "sphere",
        "amise": False,
        "deriv_order": 0,
        "verbose": False,
        "optim_fun": "optim",
    },
)
def Hpi(
    x: Data, nstage: int = 2, pilot: str | None = None, *, binned: bool | None = None
) -> Floats:
    """The plug-in bandwidth matrix of `kde`, as ks's ``Hpi``.

    Parameters
    ----------
    x : matrix
        Two to six columns of finite numbers. Far outliers that would dominate the covariance
        matrix are left out. Rounded columns are met as in `bw_SJ`.
    nstage : {1, 2}
        How many functionals are estimated before the normal reference takes over.
    pilot : str, optional
        Only R's default: ``"samse"`` for two columns, and ``"dscalar"`` for more.
    binned : bool, optional
        Whether to bin, which is possible in up to four dimensions. By default that is done above
        500, 1,000 and 4,000 observations in two, three and four.

    Returns
    -------
    ndarray
        The normal kernel's covariance matrix.

    Notes
    -----
    The minimum is found more closely than in R, which moves the fourth digit. Binned answers on a
    plane can be 2% from R's, and in three and four dimensions the bins are finer than R's.

    References
    ----------
    Duong and Hazelton (2003), Plug-in bandwidth matrices for bivariate kernel density estimation,
    *Journal of Nonparametric Statistics* 15, 17-30. Chacón and Duong (2018), *Multivariate Kernel
    Smoothing and Its Applications*, chapter 3.

    Examples
    --------
    >>> from nprpy import Hpi, data
    >>> Hpi(data("faithful")).round(2).tolist()
    [[0.06, 0.6], [0.6, 11.19]]
    """
    points = checks.numeric_matrix(x, "x")
    stages = checks.integer(nstage, "nstage", at_least=1, at_most=2)
    if not 2 <= (d := points.shape[1]) <= 6:
        hint = "use hpi" if d == 1 else "give kde an 'H'"
        raise ValueError(f"'x' must have 2 to 6 columns for a plug-in matrix, but has {d}: {hint}")
    if pilot not in (None, usual := "samse" if d == 2 else "dscalar"):
        raise NotImplementedError(f"with {d} columns, only {usual!r} is implemented for 'pilot'")
    matrix = _plug_in_matrix(points, stages, binned)
    steps = np.array([rounding_step(np.sort(column)) for column in points.T])
    least = np.square(steps / 2)
    if (matrix.diagonal() >= least).all():
        return matrix
    # The kernel resolves only the rounding, so spread each value over its step, repeatably.
    shifts = np.random.default_rng(0).uniform(-0.5, 0.5, points.shape) * steps
    matrix = _plug_in_matrix(points[np.lexsort(points.T)] + shifts, stages, binned)
    return np.asarray(matrix + np.diag(np.maximum(least - matrix.diagonal(), 0)))


def _plug_in_matrix(points: Floats, stages: int, binned: bool | None) -> Floats:
    z, root = _sphered(points)
    n, d = z.shape
    bins = d in _BINNING and (
        n > _BINNING[d][0] if binned is None else checks.flag(binned, "binned")
    )
    if not bins:
        limits.require_time(50 * d * n * n, "the plug-in bandwidth", "use a sample of 'x'")
    g = _pilot_on_plane(z, stages, bins) if d == 2 else _pilot_in_space(z, stages, bins)
    half = root @ _minimiser(_fourth_functionals(z, g, bins), n, d) * g
    return np.asarray(half @ half.T)


def _sphered(x: Floats) -> tuple[Floats, Floats]:
    """The data without far outliers and with unit covariance, and the root that was divided out."""
    if len(x) <= x.shape[1]:
        raise ValueError(f"'x' needs more rows than columns for a bandwidth, but has {len(x)}")
    kept = np.ones(len(x), dtype=bool)
    for column in x.T.copy():
        inner = bulk(scan(column))
        kept &= (column >= inner.low) & (column <= inner.high)
    centred = x[kept] - x[kept].mean(axis=0)
    sizes = np.abs(centred).max(axis=0)
    if not sizes.all() or np.linalg.eigvalsh(np.corrcoef((centred / sizes).T))[0] < 1e-12:
        raise ValueError("no bandwidth can be chosen: a column of 'x' is constant or collinear")
    left, values, right = np.linalg.svd(centred, full_matrices=False)
    size = math.sqrt(len(centred) - 1)
    return left @ right * size, right.T * (values / size) @ right


def _lags(z: Floats, g: float, binned: bool) -> Iterator[tuple[Floats, Floats]]:
    """Blocks of differences u between observations, in units of g, with weights that hold φ(u).

    A weighted sum of an even function of u is its mean, times φ, over all ordered pairs.
    """
    (n, d), columns = z.shape, z.T / g
    for u, counts in _binned_pairs(columns) if binned else _exact_pairs(columns):
        yield u, np.exp(-0.5 * np.einsum("ij,ij->j", u, u)) * (counts / n**2 / math.tau ** (d / 2))


def _exact_pairs(columns: Floats) -> Iterator[tuple[Floats, Floats]]:
    d, n = columns.shape
    rows = min(_PAIRS_AT_ONCE // n + 1, 32)
    for start in range(0, n, rows):
        block = columns[:, start : start + rows, None]
        counts = np.full((block.shape[1], n - start), 2.0)
        counts[:, :rows] = 1  # within the block, each pair comes in both orders
        yield (block - columns[:, None, start:]).reshape(d, -1), counts.ravel()


def _binned_pairs(columns: Floats) -> Iterator[tuple[Floats, Floats]]:
    from scipy import fft

    d = len(columns)
    margin = _R_SUPPORT if d == 2 else 1e-6
    low, spans = columns.min(axis=1) - margin, np.ptp(columns, axis=1) + 2 * margin
    sizes = np.ceil(2 * spans).clip(*_BINNING[d][1:]).astype(int)
    steps = spans / (sizes - 1)
    fractions, cells = np.modf((columns - low[:, None]) / steps[:, None])
    first, counts = np.ravel_multi_index(tuple(cells.astype(int)), sizes), np.zeros(sizes.prod())
    sides = list(zip(1 - fractions, fractions, strict=True))
    for corner in itertools.product((0, 1), repeat=d):
        shares = math.prod(side[k] for side, k in zip(sides, corner, strict=True))
        counts += np.bincount(first + np.ravel_multi_index(corner, sizes), shares, len(counts))
    reach = np.minimum(GAUSSIAN_REACH / steps, sizes - 1).astype(int)
    shape = [fft.next_fast_len(int(length), real=True) for length in sizes + reach]
    spectrum = fft.rfftn(counts.reshape(sizes), shape)
    power = np.square(np.abs(spectrum))
    if d > 2:  # these bins are coarse, so undo the smoothing that they bring
        angles = [np.arange(k) * (math.tau / m) for k, m in zip(power.shape, shape, strict=True)]
        power /= math.prod((2 + np.cos(angle)) / 3 for angle in np.ix_(*angles))
    products = fft.irfftn(power, shape)
    # Opposite lags have equal products, so the first axis needs only half of its own.
    ranges = [np.arange(-most if j else 0, most + 1) for j, most in enumerate(reach)]
    near = products[np.ix_(*ranges)]
    near[1:] *= 2
    u = np.array(np.meshgrid(*map(np.multiply, ranges, steps), indexing="ij")).reshape(d, -1)
    for start in range(0, near.size, _PAIRS_AT_ONCE):
        yield u[:, start : start + _PAIRS_AT_ONCE], near.ravel()[start : start + _PAIRS_AT_ONCE]


def _pilot_on_plane(z: Floats, stages: int, binned: bool) -> float:
    """The bandwidth with the least sum of squared biases in the ψ of order 4."""
    n, order = len(z), 2 + 2 * stages
    g = math.sqrt(2) * math.pow(2 / (order + 2) / n, 1 / (order + 4))
    if stages == 1:
        return g
    sixth = np.zeros(3)
    for u, weights in _lags(z, g, binned):
        first, second = np.polynomial.hermite_e.hermevander(u, 6)
        sixth += [weights @ (first[:, 6 - k] * second[:, k]) / g**8 for k in range(3)]
    # ks takes ψ₆₀, ψ₅₁, ψ₅₁ and ψ₄₂ where the paper has ψ₆₀, ψ₄₂, ψ₂₄ and ψ₀₆.
    psi = sixth[[0, 1, 1, 2]]
    at_zero, slopes = np.array([3, 1, 3]) / math.tau, psi[:-1] + psi[1:]
    a, b, c = at_zero @ at_zero, at_zero @ slopes, slopes @ slopes
    return math.pow(6 * a / (n * (math.sqrt(b * b + 3 * a * c) - b)), 1 / 8)


def _pilot_in_space(z: Floats, stages: int, binned: bool) -> float:
    """The same, from the sum of the ψ that make up the third power of the Laplacian."""
    n, d = z.shape
    g = math.pow(_FIRST_PILOTS[d][stages - 1] / n, 1 / (d + 8))
    if stages == 1:
        return g
    cubic = [-1, 3 * (d + 4), -3 * (d + 2) * (d + 4), d * (d + 2) * (d + 4)]
    total = sum(w @ np.polyval(cubic, np.square(u).sum(axis=0)) for u, w in _lags(z, g, binned))
    a, b = 6 * d * (d + 2) * (d + 4), 3 * (d + 2)
    factor = (math.sqrt(b * b + 4 * a) - b) / 2 / math.tau ** (d / 2)
    return g * math.pow(factor / (n * total), 1 / (d + 6))


def _fourth_functionals(z: Floats, g: float, binned: bool) -> Floats:
    """The d² × d² matrix T for which hᵀTh is Σ HᵢⱼHₖₗψᵢⱼₖₗ, h being H flattened, in units of g."""
    d = z.shape[1]
    mass, second, fourth, eye = 0.0, np.zeros((d, d)), np.zeros((d * d, d * d)), np.eye(d)
    for u, weights in _lags(z, g, binned):
        squares = (u[:, None] * u).reshape(d * d, -1)
        mass += weights.sum()
        second += (squares @ weights).reshape(d, d)
        fourth += (squares * weights) @ squares.T
    lower = np.multiply.outer(mass / 2 * eye - second, eye)
    lower = lower + lower.transpose(2, 3, 0, 1)
    lower = lower + lower.transpose(0, 2, 1, 3) + lower.transpose(0, 2, 3, 1)
    return np.asarray(fourth + lower.reshape(d * d, -1))


def _minimiser(fourth: Floats, n: float, d: int) -> Floats:
    """A root L of the H = LLᵀ that minimises 1/(n·(4π)^(d/2)·|L|) + hᵀTh/4.

    The best size for a given shape is known, which leaves log(hᵀTh)/4 − log|L|/d to minimise.
    """
    from scipy.optimize import minimize

    def score(flat: Floats) -> tuple[float, Floats]:
        root = flat.reshape(d, d)
        bias = (slope := fourth @ (h := (root @ root.T).ravel())) @ h
        gradient = slope.reshape(d, d) @ root / bias - np.linalg.inv(root).T / d
        return math.log(bias) / 4 - np.linalg.slogdet(root)[1] / d, gradient.ravel()

    root = minimize(score, np.eye(d).ravel(), jac=True, tol=1e-8).x.reshape(d, d)
    h, variance = (root @ root.T).ravel(), 1 / (n * (4 * math.pi) ** (d / 2))
    size = d * variance / abs(np.linalg.det(root)) / (h @ fourth @ h)
    return np.asarray(root * size ** (1 / (d + 4)))
