"""Local scoring around backfitting, sweep for sweep as in R, whose digits depend on the path."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._additive.kernels import partial_means, remove_projection, replace_term, weighted_squares
from nprpy._additive.smooth import Smoothing
from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Floats
from nprpy._linear.families import Family, Response
from nprpy._linear.least_squares import LeastSquares, least_squares
from nprpy._linear.scoring import GlmControl, Working, linearise
from nprpy._numerics.elementary import binary_unit


class GamControl(GlmControl):
    """When local scoring and backfitting stop."""

    _r_names = ("epsilon", "maxit", "bf.epsilon", "bf.maxit")

    bf_epsilon: float
    bf_maxit: int


@r_call("gam::gam.control", lacks=("trace",))
def gam_control(
    epsilon: float = 1e-7, bf_epsilon: float = 1e-7, maxit: int = 30, bf_maxit: int = 30
) -> GamControl:
    """The stopping rules of `gam`, as R's ``gam.control``.

    Parameters
    ----------
    epsilon : float
        Local scoring stops when the deviance D changes by at most ``epsilon * (D + 0.1)``.
    bf_epsilon : float
        Backfitting stops when the smooths' relative change, over the root of the total weight, is
        at most this.
    maxit, bf_maxit : int
        The most rounds of local scoring, and the most sweeps of backfitting in each.

    Returns
    -------
    GamControl

    Examples
    --------
    >>> from nprpy import gam_control
    >>> gam_control(bf_maxit=100).bf_maxit
    100
    """
    return GamControl(
        epsilon=checks.number(epsilon, "epsilon", above=0),
        bf_epsilon=checks.number(bf_epsilon, "bf_epsilon", above=0),
        maxit=checks.integer(maxit, "maxit", at_least=1),
        bf_maxit=checks.integer(bf_maxit, "bf_maxit", at_least=1),
    )


class Backfitter:
    """A weighted additive fit, which each call of `fit` continues for a new response.

    With `always_searching`, every sweep smooths as R does straight after a search for the degrees
    of freedom; otherwise only the first of each round does.
    """

    def __init__(self, x: Floats, smooths: Sequence[Smoothing], always_searching: bool) -> None:
        self.x, self.smooths, self.always_searching = x, smooths, always_searching
        #: The sum of the nonlinear parts.
        self.nonlinear = np.zeros(len(x))

    def weigh(self, weights: Floats, z: Floats) -> None:
        """Do all the work that depends on the weights alone."""
        self.weights, self.total = weights, float(weights.sum())
        self.design = least_squares(self.x, z, weights)
        self.basis = np.ascontiguousarray(self.design.whiten(self.x).T)
        self.effects = np.empty(len(self.basis))
        for smooth in self.smooths:
            smooth.weigh(weights)

    def fit(self, z: Floats, control: GamControl) -> tuple[int, bool]:
        """Sweep until the smooths settle. Returns the number of sweeps, and whether they did."""
        weights, nonlinear = self.weights, self.nonlinear
        # R's rule loosens with the total weight, and makes no sense at extreme ones.
        tolerance = control.bf_epsilon**2 * min(max(self.total, 1e-3), 1e12)
        unit = binary_unit(max(z.item(z.argmax()), -z.item(z.argmin())))
        rounding = 1e-30 * self.total
        for sweep in range(control.bf_maxit):
            self.residuals = residuals = z - nonlinear
            remove_projection(self.basis, weights, residuals, self.effects)
            change = 0.0
            for smooth in self.smooths:
                means, total = self.partial_residuals(smooth)
                new = smooth.nonlinear(means, searching=self.always_searching or not sweep)
                own = (smooth.groups, smooth.weights, smooth.values)
                change += replace_term(
                    *own, new, total / self.total, 1 / unit, residuals, nonlinear
                )
            if change <= tolerance * weighted_squares(weights, nonlinear, 1 / unit) + rounding:
                return sweep + 1, True
        return control.bf_maxit, False

    def partial_residuals(self, smooth: Smoothing) -> tuple[Floats, float]:
        """The groups' mean residuals without one term, and their weighted sum."""
        means = np.zeros(len(smooth.values))
        own = (smooth.weights, smooth.values)
        return means, partial_means(smooth.groups, self.weights, self.residuals, *own, means)

    def solution(self) -> LeastSquares:
        """The regression that began the last sweep."""
        coefficients = self.design.coefficients.copy()
        coefficients[self.design.kept] = self.design.inverse_factor() @ self.effects
        return self.design._replace(coefficients=coefficients, effects=self.effects)


class Scored(NamedTuple):
    final: Working
    #: The number of sweeps in each round.
    sweeps: list[int]
    converged: bool
    backfitting_converged: bool


def local_scoring(
    backfitter: Backfitter,
    family: Family,
    response: Response,
    offset: Floats | None,
    eta: Floats,
    control: GamControl,
) -> Scored:
    """Fisher scoring from the predictor `eta`, with backfitting in place of least squares."""
    shift = 0.0 if offset is None else offset
    is_linear = (family.family, family.link) == ("gaussian", "identity")
    current = linearise(family, response, eta)
    if not (math.isfinite(current.deviance) and np.isfinite(eta).all()):
        raise ValueError(
            f"the starting values are not valid for the {family.link} link; give 'start'"
        )
    sweeps: list[int] = []
    converged = settled = False
    while not converged and len(sweeps) < control.maxit:
        before = current.deviance
        z = (response.y if is_linear else current.eta + current.residuals) - shift
        if not (is_linear and sweeps):
            backfitter.weigh(current.weights, z)
        count, settled = backfitter.fit(z, control)
        sweeps.append(count)
        current = linearise(family, response, z - backfitter.residuals + shift)
        if not math.isfinite(current.deviance):
            raise ValueError(
                f"local scoring diverged: the deviance is not finite with the {family.link} link; "
                "rescale the response, or use another link or fewer degrees of freedom"
            )
        converged = abs(before - current.deviance) <= control.epsilon * (before + 0.1)
    return Scored(current, sweeps, converged, settled)
