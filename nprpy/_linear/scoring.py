"""Fisher scoring, step for step as R's ``glm.fit``, whose digits depend on where it stops."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core.checks import for_kernel, integer, number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats
from nprpy._linear.families import Family, Response
from nprpy._linear.kernels import LAWS, LINKS, linearise_rows
from nprpy._linear.least_squares import LeastSquares, least_squares

_ROW_COST = 25


class GlmControl(Result):
    """When scoring stops."""

    epsilon: float
    maxit: int


@r_call("stats::glm.control", lacks=("trace",))
def glm_control(epsilon: float = 1e-8, maxit: int = 25) -> GlmControl:
    """The stopping rule of `glm`, as R's ``glm.control``.

    Parameters
    ----------
    epsilon : float
        Scoring stops when the deviance D changes by less than ``epsilon * (abs(D) + 0.1)``.
    maxit : int
        The most steps.

    Returns
    -------
    GlmControl
    """
    return GlmControl(
        epsilon=number(epsilon, "epsilon", above=0), maxit=integer(maxit, "maxit", at_least=1)
    )


class Working(NamedTuple):
    """The linearised problem at one value of the linear predictor."""

    eta: Floats
    mu: Floats
    residuals: Floats
    weights: Floats
    #: NaN if a mean is out of range.
    deviance: float


def linearise(family: Family, response: Response, eta: Floats) -> Working:
    out = np.empty((3, len(eta)))
    law, link = LAWS.index(family.law), LINKS.index(family.link)
    y, prior = for_kernel(response.y), for_kernel(response.weights)
    parts = map_blocks(
        lambda start, stop: linearise_rows(law, link, y, prior, eta, start, stop, out),
        len(eta),
        cost_each=_ROW_COST,
    )
    return Working(eta, out[0], out[1], out[2], sum(parts))


class Scored(NamedTuple):
    solution: LeastSquares
    final: Working
    #: The working weights that went into the last step, on which R bases standard errors.
    weights: Floats
    steps: int
    converged: bool
    boundary: bool


def score(
    x: Floats,
    response: Response,
    offset: Floats | None,
    family: Family,
    control: GlmControl,
    start: Floats | None = None,
) -> Scored:
    """Maximise the likelihood by iteratively reweighted least squares."""

    def shifted(eta: Floats) -> Floats:
        return eta if offset is None else eta + offset

    with np.errstate(all="ignore"):
        eta = family._starting_predictor(response) if start is None else shifted(x @ start)
    current = linearise(family, response, eta)
    if not (math.isfinite(current.deviance) and np.isfinite(eta).all()):
        raise ValueError(
            f"the starting values are not valid for the {family.link} link; give 'start'"
        )
    previous, boundary, converged, steps = start, False, False, 0
    while not converged and steps < control.maxit:
        steps += 1
        last = current
        target = (last.eta if offset is None else last.eta - offset) + last.residuals
        solution = least_squares(x, target, last.weights, min(1e-7, control.epsilon / 1000))
        current = linearise(family, response, shifted(solution.combine(x)))
        for _ in range(control.maxit):
            if previous is None or math.isfinite(current.deviance):
                break
            boundary = True
            solution = solution._replace(
                coefficients=(solution.coefficients + np.nan_to_num(previous)) / 2
            )
            current = linearise(family, response, shifted(solution.combine(x)))
        if not math.isfinite(current.deviance):
            raise ValueError(
                f"no valid coefficients were found for the {family.link} link; give 'start'"
            )
        previous = solution.coefficients
        change = abs(current.deviance - last.deviance)
        converged = change < control.epsilon * (abs(current.deviance) + 0.1)
    return Scored(solution, current, last.weights, steps, converged, boundary)


def null_deviance(
    response: Response, offset: Floats | None, family: Family, control: GlmControl, intercept: bool
) -> float:
    """The deviance with no terms."""
    y, weights, _ = response
    if intercept and offset is not None:
        return score(np.ones((len(y), 1)), response, offset, family, control).final.deviance
    with np.errstate(all="ignore"):
        if intercept:
            mu = np.full(len(y), np.dot(weights, y) / weights.sum())
            if (y == mu).all():
                return 0.0
        else:
            mu = family.linkinv(np.zeros(len(y)) if offset is None else offset)
        return float(family.dev_resids(y, mu, weights).sum())
