"""Local scoring around backfitting, sweep for sweep as in R, whose digits depend on the path."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nprpy._additive.kernels import partial_means, remove_projection, replace_term, weighted_squares
from nprpy._additive.terms import LoessSmoothing, Smoothing, SplineSmoothing
from nprpy._core import checks
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Floats
from nprpy._formula.design import Design
from nprpy._formula.frame import ModelFrame
from nprpy._linear.families import Family, Response
from nprpy._linear.fitting import GlmControl, LeastSquares, Working, least_squares, linearise
from nprpy._numerics.elementary import binary_unit


class GamControl(GlmControl):
    """When local scoring and backfitting stop."""

    _r_names = ("epsilon", "maxit", "bf.epsilon", "bf.maxit")

    bf_epsilon: float
    bf_maxit: int


@r_call("gam::gam.control", lacks={"trace": False})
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


def stopping_rule(
    control: GamControl | Mapping[str, Any] | None, direct: dict[str, Any]
) -> GamControl:
    if not isinstance(control, GamControl | Mapping | None):
        raise TypeError(f"'control' must come from gam_control(), not be {control!r}")
    base = control._state() if isinstance(control, GamControl) else control or {}
    return gam_control(**{python_name(name): value for name, value in base.items()} | direct)


def smooth_terms(frame: ModelFrame) -> dict[int, SplineSmoothing | LoessSmoothing]:
    """The smooths by their place among the terms, in R's order of fitting: `s` before `lo`."""
    smooths: dict[int, SplineSmoothing | LoessSmoothing] = {}
    for kind, smoothing in (("s", SplineSmoothing), ("lo", LoessSmoothing)):
        for position, (first, *others) in enumerate(frame.terms.terms):
            variable = frame.predictors[first]
            if not others and variable.term is not None and variable.term.kind == kind:
                settings = variable.term.settings
                smooths[position] = smoothing(variable.name, variable.numbers(), **settings)
    return smooths


def working_columns(
    design: Design,
    smooths: Mapping[int, SplineSmoothing | LoessSmoothing],
    intercept: bool,
    rounds: bool,
) -> tuple[Floats, Floats]:
    """The design that is fitted, and what was subtracted from each of its columns.

    A smooth's columns are centred, or one far from zero would seem aliased with the intercept.
    """
    columns, centre = design.x.copy(order="F"), np.zeros(len(design.names))
    for j, number in enumerate(design.assign):
        if (smooth := smooths.get(number - 1)) is not None:
            if rounds and isinstance(smooth, SplineSmoothing):
                smooth.rounded.take(smooth.groups, out=columns[:, j], mode="clip")
            centre[j] = columns[:, j].sum() / len(columns) * intercept
    columns -= centre
    return columns, centre


def uncentred(solution: LeastSquares, centre: Floats) -> LeastSquares:
    """The solution for the columns with `centre` added back. The first is the intercept."""
    if not centre.any():
        return solution
    coefficients, factor, kept = solution.coefficients, solution.factor.copy(), solution.kept
    coefficients[0] -= centre[kept] @ coefficients[kept]
    factor[0] += factor[0, 0] * centre[kept]
    return solution._replace(factor=factor)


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


class LocalScoring(NamedTuple):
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
) -> LocalScoring:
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
    return LocalScoring(current, sweeps, converged, settled)
