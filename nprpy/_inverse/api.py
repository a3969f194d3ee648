"""Ridge regression on a blurred basis, and the choice of its penalty."""

import functools

import numpy as np

from nprpy._core import checks
from nprpy._core.limits import require_memory, require_time
from nprpy._core.signature import r_call
from nprpy._core.threads import interruptibly, map_blocks
from nprpy._core.types import Data, Floats
from nprpy._formula.scope import Functions
from nprpy._inverse.result import (
    GivenBasis,
    InverseProblem,
    Kernel,
    PenaltyScores,
    basis_values,
    blur,
    gaussian_blur,
)
from nprpy._numerics.linear_algebra import serial_product
from nprpy._numerics.sums.settings import BandwidthSearch
from nprpy._smooth.exact.curve_fit import one_predictor

# As multiples of the largest eigenvalue of ZᵀZ.
_PENALTIES = np.logspace(-14, 2, 65)
_NEGLIGIBLE = 1e-14
_CELLS_AT_ONCE = 2**16


@r_call()
def inverse_problem(
    x: Data,
    y: Data | None = None,
    kernel: Kernel | None = None,
    interval: Data | None = None,
    k: int = 20,
    lambda_: Data | None = None,
    basis: GivenBasis | None = None,
    *,
    data: Data | None = None,
) -> InverseProblem:
    """Recover f from noisy observations of its blurred version, Yᵢ = ∫K(xᵢ, s)f(s)ds + εᵢ.

    Parameters
    ----------
    x, y : array_like
        Or a formula in place of both, with `data`.
    kernel : callable, optional
        ``kernel(x, s)``, vectorised; by default exp(−(s − x)²/2).
    interval : pair of float, optional
        Where f lives; by default the range of `x`.
    k : int
        The number of cosines in the default basis. It is irrelevant beside `basis`.
    lambda_ : float or array_like, optional
        The ridge penalty, or candidates among which cross-validation chooses.
    basis : callable or list of callable, optional
        ``basis(s)`` returns a column for each function. A fit pickles only if this does.

    Returns
    -------
    InverseProblem
        `fitted` gives the blurred fit Zθ, and ``predict(fit, s)`` the recovered f(s).

    Notes
    -----
    θ = (ZᵀZ + λI)⁻¹ZᵀY, where Zᵢⱼ = ∫K(xᵢ, s)φⱼ(s)ds. Without `lambda_`, it is the largest local
    minimiser of the CV score. CV sees only the blurred function, and its global minimum can lie
    where the recovered one is nonsense.

    References
    ----------
    O'Sullivan, F. (1986). A statistical perspective on ill-posed inverse problems. *Statistical
    Science* 1, 502–518.

    Examples
    --------
    >>> from nprpy import inverse_problem, pnorm, predict, seq
    >>> x = seq(0, 10, length=50)
    >>> blurred_one = 2.506628 * (pnorm(10 - x) - pnorm(-x))
    >>> predict(inverse_problem(x, blurred_one, lambda_=1e-6), [2, 5]).round(2)
    array([1., 1.])
    """
    sample = one_predictor(x, y, data, "inverse_problem")
    x, y = sample.x[:, 0], sample.y
    ends = _interval(interval, x)
    k = checks.integer(k, "k", at_least=1)
    require_memory(3 * len(x) * k, f"{k:,} basis functions at {len(x):,} points", "lower 'k'")
    require_time(2e4 * k * k + len(x) * k * min(k, len(x)), f"{k:,} basis functions", "lower 'k'")
    functions = Functions()
    if kernel is not None:
        checks.require_function(kernel, "kernel")
        functions.add("kernel", kernel)
    if basis is not None and not callable(basis):
        basis = np.ravel(np.array(basis, object)).tolist()
        for function in basis:
            checks.require_function(function, "basis")

    design = blur(kernel or gaussian_blur, x, functools.partial(basis_values, basis, k, ends), ends)
    left, singular, right = interruptibly(
        lambda: np.linalg.svd(design, full_matrices=False),
        cost=design.size * (60 + min(design.shape)),
    )
    if not (rank := np.count_nonzero(singular > _NEGLIGIBLE * singular[0])):
        raise ValueError("'kernel' integrates to zero over 'interval' at every x; check its scale")
    left, singular, right = left[:, :rank].copy(), singular[:rank], right[:rank]
    penalty, scores = _choose(left, singular**2, y, lambda_)
    if penalty == 0 and rank < design.shape[1]:
        raise ValueError("'lambda_' must be positive, because the blurred basis is rank-deficient")
    return InverseProblem(
        theta=(singular / (singular**2 + penalty) * (y @ left)) @ right,
        lambda_=penalty,
        scores=scores,
        interval=ends,
        _left=left,
        _singular=singular,
        _right=right,
        _basis=basis,
        _functions=functions,
        **sample.curve_fields(),
    )


def _interval(interval: Data | None, x: Floats) -> tuple[float, float]:
    ends = [x.min(), x.max()] if interval is None else checks.numeric_vector(interval, "interval")
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError("'interval', by default the range of 'x', must be two increasing numbers")
    return float(ends[0]), float(ends[1])


def _choose(
    left: Floats, eigenvalues: Floats, y: Floats, lambda_: Data | None
) -> tuple[float, PenaltyScores | None]:
    given = None if lambda_ is None else checks.numeric_vector(lambda_, "lambda_", copy=True)
    if given is not None:
        if not len(given) or given.min() < 0:
            raise ValueError("'lambda_' must be one or more numbers, none of them negative")
        if len(given) == 1:
            return float(given[0]), None
    unit = float(np.abs(y).max()) or 1.0
    scores = functools.partial(_cv_scores, left, eigenvalues, y / unit, (y / unit) @ left)
    if given is None:
        grid = eigenvalues[0] * _PENALTIES
        curve = scores(grid)
        search = BandwidthSearch(lambda penalty: scores(np.array([penalty])).item())
        search.tried.update(zip(grid.tolist(), curve.tolist(), strict=True))
        # A dip that is no better than fitting nothing does not count.
        dips = np.append(True, np.diff(curve) < 0) & np.append(np.diff(curve) >= 0, False)
        dips = np.flatnonzero(dips & (curve < curve[-1]))
        best = search.refine(grid, int(dips[-1]) if len(dips) else len(grid) - 1)
        tried, values = search.curve()
    else:
        tried, values = given, scores(given)
        best = float(given[values.argmin()])
    return best, PenaltyScores(h=tried, values=values * unit * unit, best=best, criterion="cv")


def _cv_scores(
    left: Floats, eigenvalues: Floats, y: Floats, projection: Floats, penalties: Floats
) -> Floats:
    """The leave-one-out score of each penalty, in one pass over the observations."""
    shrinkage = eigenvalues[:, None] / (eigenvalues[:, None] + penalties)
    effects, step = shrinkage * projection[:, None], _CELLS_AT_ONCE // max(shrinkage.shape) + 1

    def squares(start: int, stop: int) -> Floats:
        total = np.zeros(len(penalties))
        for first in range(start, stop, step):
            rows = slice(first, min(first + step, stop))
            errors = serial_product(left[rows], effects)
            errors -= y[rows, None]
            with np.errstate(all="ignore"):
                errors /= 1 - serial_product(np.square(left[rows]), shrinkage)
                total += np.einsum("ij,ij->j", errors, errors)
        return total

    parts = map_blocks(squares, len(y), cost_each=len(eigenvalues) + 5.0 * len(penalties))
    return np.asarray(np.fmin(sum(parts) / len(y), np.inf))  # NaN counts as the worst
