"""Minimising a network's criterion."""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core.types import Floats
from nprpy._learners.network import bfgs_kernels as bfgs
from nprpy._learners.network.criterion import Criterion

_TRACE_EVERY = 10


class Stopping(NamedTuple):
    """When to stop, and whether to report progress."""

    maxit: int
    abstol: float
    reltol: float
    trace: bool


def train(
    criterion: Criterion, start: Floats, decay: Floats, free: Floats, stopping: Stopping
) -> tuple[Floats, float, bool]:
    """The best weights, their criterion with decay, and whether the iterations ran out."""
    value, gradient = criterion(start)
    value += float(decay @ start**2)
    steepest = float(np.abs(gradient).max())
    if not math.isfinite(value + steepest * steepest * len(start)):
        raise ValueError("the criterion overflows at the first weights; rescale 'x' and 'y'")
    if stopping.maxit == 0:
        return start, value, False

    def say(line: str) -> None:
        if stopping.trace:
            print(line)

    say(f"initial  value {value:f} ")

    state, vectors = np.array([value, 0, 0, 0]), np.zeros((5, len(start)))
    vectors[bfgs.POINT], vectors[bfgs.GRADIENT] = start, free * (gradient + 2 * decay * start)
    trial, inverse = np.empty(len(start)), np.empty(len(start) * (len(start) + 1) // 2)
    memory = state, vectors, inverse, trial
    bfgs.restart(*memory)
    iteration, converged = 1, False
    while iteration < stopping.maxit and not converged:
        was_fresh = state.item(bfgs.FRESH)
        outcome = bfgs.advance(*criterion(trial), decay, free, *memory)
        if outcome == bfgs.TRYING:
            continue
        before, value = value, state.item(bfgs.VALUE)
        iteration += outcome == bfgs.MOVED
        if stopping.trace and outcome == bfgs.MOVED and iteration % _TRACE_EVERY == 0:
            say(f"iter{iteration:4d} value {value:f}")
        converged = value < stopping.abstol
        # A poor inverse Hessian can stall, so only a stall in steepest descent counts.
        if before - value <= stopping.reltol * (abs(before) + stopping.reltol):
            converged |= bool(was_fresh)
            bfgs.restart(*memory)
    say(f"final  value {value:f} ")
    say("converged" if converged else f"stopped after {iteration} iterations")
    return vectors[bfgs.POINT].copy(), value, not converged
