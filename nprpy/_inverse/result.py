"""The blur and basis of an inverse problem, its solution, and that as a linear smoother."""

import functools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.kernel import kernel
from nprpy._core.limits import require_memory, require_time
from nprpy._core.messages import warn
from nprpy._core.printing import format_number
from nprpy._core.result import lazy_field
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats, Ints, OrNone
from nprpy._formula.scope import Functions
from nprpy._graphics.estimates import Par, Scores, plot_estimate
from nprpy._graphics.parameters import with_defaults
from nprpy._numerics.linear_algebra import serial_product
from nprpy._numerics.sums.radial import gaussian_table
from nprpy._smooth.exact.curve_fit import CurveFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


Kernel = Callable[[Floats, Floats], Data]
#: Takes m points, and returns an m × k matrix.
Basis = Callable[[Floats], Floats]

_ORDER, _MOST_PANELS = 16, 4096
_PRECISION, _ROUGH = 1e-11, 1e-4
_TRIAL_ROWS, _FEWEST_ROWS, _BLOCK_CELLS = 128, 16, 2**15


def gaussian_blur(x: Floats, s: Floats) -> Floats:
    """The default kernel, for a column of x and a row of s."""
    out = np.empty((len(x), s.shape[1]))
    gaussian_table(s, x, np.inf, out)
    return out


def kernel_values(kernel: Kernel, x: Floats, s: Floats) -> Floats:
    """K(xᵢ, sⱼ), a row for each x."""
    values = to_floats(kernel(x[:, None].copy(), s[None, :].copy()), "the value of 'kernel'")
    shape = len(x), len(s)
    try:
        values = values if values.shape == shape else np.broadcast_to(values, shape)
    except ValueError:
        raise ValueError("'kernel' must broadcast over a column of x and a row of s") from None
    return checks.require_finite(values, "the value of 'kernel'")


def kernel_blocks(kernel: Kernel, x: Floats, s: Floats) -> Iterator[tuple[slice, Floats]]:
    """`kernel_values` in blocks of rows that stay in the cache."""
    step = max(_BLOCK_CELLS // max(len(s), 1), _FEWEST_ROWS)
    for start in range(0, len(x), step):
        rows = slice(start, start + step)
        yield rows, kernel_values(kernel, x[rows], s)


def blur(kernel: Kernel, x: Floats, basis: Basis, interval: tuple[float, float]) -> Floats:
    """∫K(xᵢ, s)φⱼ(s)ds, by Gauss–Legendre panels that are halved until some rows stop changing."""
    trial = np.sort(x)[:: len(x) // _TRIAL_ROWS + 1]
    panels, coarse = 4, _integrate(kernel, trial, *_rule(basis, interval, 2))
    while True:
        rule = _rule(basis, interval, panels)
        fine = _integrate(kernel, trial, *rule)
        size, change = np.abs(fine).max(), np.abs(fine - coarse).max()
        if change < _PRECISION * size or panels == _MOST_PANELS:
            break
        panels, coarse = 2 * panels, fine
    if change > _ROUGH * size:
        warn(f"'kernel' is so rough that its integrals are good to only {change / size:.0e}")
    return _integrate(kernel, x, *rule)


@functools.cache
def _unit_rule(panels: int) -> tuple[Floats, Floats]:
    """The nodes on [0, 1], and a column of their weights."""
    nodes, weights = np.polynomial.legendre.leggauss(_ORDER)
    every = (np.arange(panels)[:, None] + (nodes + 1) / 2).ravel() / panels
    return every, np.tile(weights / (2 * panels), panels)[:, None]


def _rule(basis: Basis, interval: tuple[float, float], panels: int) -> tuple[Floats, Floats]:
    """The nodes, and the basis there times their weights."""
    (low, high), (nodes, weights) = interval, _unit_rule(panels)
    s = low + (high - low) * nodes
    return s, basis(s) * ((high - low) * weights)


def _integrate(kernel: Kernel, x: Floats, s: Floats, weighted: Floats) -> Floats:
    cost = (50.0 + weighted.shape[1]) * len(x) * len(s)
    require_time(cost, "integrating 'kernel'", "use a smoother kernel or fewer observations")
    out = np.empty((len(x), weighted.shape[1]))
    for rows, values in kernel_blocks(kernel, x, s):
        out[rows] = serial_product(values, weighted)
    return out


#: One function that returns a column for each basis function, or a list of them.
GivenBasis = Callable[[Floats], Data] | Sequence[Callable[[Floats], Data]]


def basis_values(
    given: GivenBasis | None, k: int, interval: tuple[float, float], s: Floats
) -> Floats:
    """The basis at the points, a column for each function; by default `k` orthonormal cosines."""
    if given is None:
        low, high = interval
        require_memory(len(s) * k, f"{k:,} basis functions at {len(s):,} points", "lower 'k'")
        values = np.empty((len(s), k))
        _cosines((s - low) * (np.pi / (high - low)), (high - low) ** -0.5, values)
        return values
    raw = (
        given(s)
        if callable(given)
        else np.array([np.broadcast_to(np.asarray(f(s)), s.shape) for f in given]).T
    )
    matrix = checks.numeric_matrix(raw, "the value of 'basis'")
    if len(matrix) != len(s) or not matrix.shape[1]:
        raise ValueError("'basis' must return a row for each point, and a column for each function")
    return matrix


@kernel
def _cosines(angles: Floats, level: float, out: Floats) -> None:
    """A row for each angle θ: `level` times 1, √2·cos θ, √2·cos 2θ, and so on, by rotations."""
    for i in range(len(angles)):
        turn, point = complex(math.cos(angles[i]), math.sin(angles[i])), math.sqrt(2) * level + 0j
        out[i, 0] = level
        for j in range(1, out.shape[1]):
            point *= turn
            out[i, j] = point.real


class PenaltyScores(Scores):
    """The cross-validation score of each λ that was tried."""

    @property
    def lambda_(self) -> Floats:
        return self.h

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the score against λ, with the choice marked. The arguments are those of `plot`."""
        super()._plot(ax=ax, **with_defaults(pars, xlab="λ"))

    def _report(self) -> str:
        return f"CV scores of {len(self.h)} penalties\nBest: lambda = {format_number(self.best, 4)}"


class InverseProblem(CurveFit):
    """A function recovered from blurred observations."""

    theta: Floats
    lambda_: float
    #: The penalties that were tried, if there was a choice.
    scores: PenaltyScores | OrNone
    interval: tuple[float, float]
    #: The singular value decomposition of Z.
    _left: Floats
    _singular: Floats
    _right: Floats
    _basis: GivenBasis | None
    _functions: Functions

    @property
    def k(self) -> int:
        return len(self.theta)

    @property
    def _shrinkage(self) -> Floats:
        return self._singular**2 / (self._singular**2 + self.lambda_)

    @lazy_field
    def fitted_values(self) -> Floats:
        return self._left @ (self._singular * (self._right @ self.theta))

    def _coef(self) -> Floats:
        return self.theta.copy()

    def _update(self, formula: str | None = None, **changes: Any) -> "InverseProblem":
        """Refit with another formula or other arguments. An automatic penalty is chosen anew."""
        settings: dict[str, Any] = {"k": self.k, "basis": self._basis}
        if "kernel" in self._functions.paths and "kernel" not in changes:
            settings["kernel"] = self._kernel()
        if self.interval != (self.x.min(), self.x.max()):
            settings["interval"] = self.interval
        if self.scores is None:
            settings["lambda_"] = self.lambda_
        return self._refit(sys.modules["nprpy"].inverse_problem, formula, settings | changes)

    def _basis_at(self, s: Floats) -> Floats:
        return basis_values(self._basis, self.k, self.interval, s)

    def _kernel(self) -> Kernel:
        if "kernel" not in self._functions.paths:
            return gaussian_blur
        if (function := self._functions.get("kernel")) is None:
            raise ValueError(
                "a stored fit keeps its 'kernel' only if that is importable; fit again"
            )
        return function

    def _estimate(self, points: Floats) -> Floats:
        return self._basis_at(points[:, 0]) @ self.theta

    def _checked_values(self, points: Floats) -> Floats:
        low, high = self.interval
        if outside := np.count_nonzero((points < low) | (points > high)):
            warn(f"{outside} points lie outside 'interval', about which the data say nothing")
        return self._values(points)

    def _smoother(self) -> "InverseSmoother":
        return InverseSmoother(self)

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the recovered function over its interval. The arguments are those of `plot`."""
        ends = np.array(self.interval)[:, None]
        plot_estimate(self._values, ends, None, ("s", "Recovered f(s)"), ax, pars)

    def _report(self) -> str:
        low, high = (format_number(end, 4) for end in self.interval)
        return (
            f"{self._heading('Regularised inverse problem')}"
            f"Basis: {self.k} functions on [{low}, {high}]\n"
            f"Penalty: lambda = {format_number(self.lambda_, 4)}{' (by CV)' * bool(self.scores)}\n"
            f"Effective degrees of freedom: {format_number(self._shrinkage.sum(), 4)}"
        )


class InverseSmoother(Smoother):
    """Its rows give the recovered function, but its matrix gives the blurred fitted values."""

    direct = False

    def __init__(self, fit: InverseProblem) -> None:
        super().__init__(fit._design, fit.y, fit.fitted_values)
        self.fit = fit

    def points(self, newdata: Data) -> Floats:
        return self.fit._new_points(newdata)

    def _loadings(self, points: Floats) -> Floats:
        """The rows, in the coordinates of the left singular vectors."""
        fit, s = self.fit, points[:, 0]
        gains = fit._singular / (fit._singular**2 + fit.lambda_)
        values = fit._basis_at(np.nan_to_num(s, nan=fit.interval[0])) @ fit._right.T * gains
        return np.where(np.isnan(points), np.nan, values)

    def rows(self, points: Floats) -> Floats:
        return self._loadings(points) @ self.fit._left.T

    def predict(self, points: Floats) -> Floats:
        return self.fit._values(points)

    def smooth(self, values: Floats) -> Floats:
        return self._loadings(self.x) @ (self.fit._left.T @ values)

    def variances(self, points: Floats, noise: Floats) -> Floats:
        loadings, left = self._loadings(points), self.fit._left
        return np.asarray(((loadings @ ((left.T * noise) @ left)) * loadings).sum(axis=1))

    def matrix(self) -> Floats:
        return self.fitted_rows(np.arange(len(self.y)))

    def fitted_rows(self, observations: Ints) -> Floats:
        return (self.fit._left[observations] * self.fit._shrinkage) @ self.fit._left.T

    def leverages(self) -> Floats:
        return self.fit._left**2 @ self.fit._shrinkage

    def squared_norms(self) -> Floats:
        return self.fit._left**2 @ self.fit._shrinkage**2

    def mean_response(self, f: Callable[[Floats], Floats]) -> Floats:
        fit = self.fit
        return blur(fit._kernel(), fit.x, lambda s: f(s[:, None])[:, None], fit.interval)[:, 0]

    def interval(self) -> tuple[float, float]:
        return self.fit.interval


@r_call()
def averaging_kernel(fit: InverseProblem, x: Data, s: Data) -> Floats:
    """The Backus–Gilbert kernel A(x, s), with which the estimate at x averages the true f(s).

    Parameters
    ----------
    fit : InverseProblem
    x, s : array_like

    Returns
    -------
    ndarray
        Σᵢ ℓᵢ(x)K(xᵢ, s), with a row for each x. The narrower a row, the finer the resolution.

    Examples
    --------
    >>> from nprpy import averaging_kernel, inverse_problem, seq
    >>> x = seq(0, 10, length=50)
    >>> averaging_kernel(inverse_problem(x, x, lambda_=0.01), [3, 5], seq(0, 10)).argmax(axis=1)
    array([3, 5])
    """
    if not isinstance(fit, InverseProblem):
        raise TypeError(f"'fit' must come from inverse_problem(), but is a {type(fit).__name__}")
    at, s = checks.numeric_vector(x, "x"), checks.numeric_vector(s, "s")
    require_memory((len(at) + 3 * fit.k) * len(s), "the averaging kernel", "use fewer points")
    require_time(70.0 * len(fit.x) * len(s), "the averaging kernel", "use fewer points")
    blurred = np.zeros((len(fit._singular), len(s)))
    for rows, values in kernel_blocks(fit._kernel(), fit.x, s):
        blurred += serial_product(fit._left[rows].T, values)
    return fit._smoother()._loadings(at[:, None]) @ blurred
