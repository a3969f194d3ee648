"""The solution of an inverse problem, and its view as a linear smoother."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from nprpy._core import checks
from nprpy._core.kernel import kernel
from nprpy._core.limits import require_memory, require_time
from nprpy._core.messages import warn
from nprpy._core.printing import format_number
from nprpy._core.result import lazy_field
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.scope import Functions
from nprpy._graphics.estimates import Par, Scores, plot_estimate
from nprpy._inverse.blurring import Kernel, blur, gaussian_blur, kernel_blocks
from nprpy._numerics.linear_algebra import serial_product
from nprpy._smooth.exact.curve_fit import CurveFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
        given(s) if callable(given) else np.array([np.broadcast_to(f(s), s.shape) for f in given]).T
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
        super()._plot(ax=ax, **{"xlab": "λ"} | pars)

    def _report(self) -> str:
        return f"CV scores of {len(self.h)} penalties\nBest: lambda = {format_number(self.best, 4)}"


class InverseProblem(CurveFit):
    """A function recovered from blurred observations."""

    theta: Floats
    lambda_: float
    #: The penalties that were tried, if there was a choice.
    scores: PenaltyScores | None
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
