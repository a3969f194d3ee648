"""A network's wiring, its fitting criterion, and the minimising of that."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from nprpy._classify.nnet import kernels
from nprpy._classify.nnet import kernels as bfgs
from nprpy._classify.nnet.kernels import CENSORED, ENTROPY, LINEAR, LOGISTIC, SOFTMAX
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints

_BLOCK = 256
#: Below this many nanoseconds, handing out blocks would cost more than it saves.
_QUICK = 2e5
_HESSIAN_CELLS = 2**20
#: Nanoseconds per row for a weight, and for a unit.
_WEIGHT_COST, _UNIT_COST = 0.3, 3.0


_TRACE_EVERY = 10


class Wiring(Record):
    """The units of a network and their connections."""

    inputs: int
    hidden: int
    outputs: int
    skip: bool
    #: How the outputs are formed and scored.
    kind: int
    #: Where each unit's weights start, and the unit that each weight comes from.
    starts: Ints
    sources: Ints

    @property
    def units(self) -> int:
        return 1 + self.inputs + self.hidden + self.outputs

    @property
    def row_cost(self) -> float:
        return _WEIGHT_COST * len(self.sources) + _UNIT_COST * (self.hidden + self.outputs)

    def unit_names(self) -> list[str]:
        """R's names: ``b``, ``i1``, ``h1``, and ``o`` or ``o1``."""
        layers = {"i": self.inputs, "h": self.hidden, "o": self.outputs}
        names = ["b", *(f"{key}{j + 1}" for key, count in layers.items() for j in range(count))]
        return [*names[:-1], "o"] if self.outputs == 1 else names

    def targets(self) -> Ints:
        """The unit that each weight leads to."""
        return np.repeat(np.arange(self.units), np.diff(self.starts))

    def activations(self, x: Floats, start: int, stop: int, wts: Floats) -> tuple[Floats, Floats]:
        """The units, with the outputs as sums, and the outputs. All have a column per case."""
        count = stop - start
        units, outputs = np.empty((self.units, count)), np.empty((self.outputs, count))
        kernels.forward(x, start, count, wts, self.starts, self.sources, self.hidden, units)
        kernels.activate(units[-self.outputs :], count, self.kind, outputs, np.empty(count))
        return units, outputs

    def predict(self, x: Floats, wts: Floats) -> Floats:
        """The outputs for the columns of `x`, a row per case."""
        out = np.empty((x.shape[1], self.outputs))

        def fill(start: int, stop: int) -> None:
            for first in range(start, stop, 8 * _BLOCK):
                last = min(first + 8 * _BLOCK, stop)
                out[first:last] = self.activations(x, first, last, wts)[1].T

        map_blocks(fill, len(out), cost_each=self.row_cost)
        return out


def weight_count(inputs: int, hidden: int, outputs: int, skip: bool) -> int:
    """How many weights such a network has."""
    return hidden * (1 + inputs) + outputs * (1 + hidden + inputs * skip)


def wire(inputs: int, hidden: int, outputs: int, skip: bool, kind: int) -> Wiring:
    """R's order of weights: by receiving unit, and for each the bias, hidden units, then inputs."""
    into_hidden = list(range(1 + inputs))
    into_output = [0, *range(1 + inputs, 1 + inputs + hidden), *into_hidden[1:] * skip]
    counts = [0] * (2 + inputs) + [len(into_hidden)] * hidden + [len(into_output)] * outputs
    return Wiring(
        inputs=inputs,
        hidden=hidden,
        outputs=outputs,
        skip=skip,
        kind=kind,
        starts=np.array(list(itertools.accumulate(counts))),
        sources=np.array(into_hidden * hidden + into_output * outputs),
    )


class Criterion:
    """The weighted sum of squares or log-likelihood, without decay. Data have a column per case."""

    def __init__(self, wiring: Wiring, x: Floats, y: Floats, w: Floats) -> None:
        self.wiring, self.x, self.y, self.w = wiring, x, y, w
        self.cost, self.kind = wiring.row_cost, wiring.kind
        if self.kind == SOFTMAX and np.count_nonzero(y, axis=0).max() > 1:
            self.kind = kernels.SHARES
        self._net = wiring.starts, wiring.sources, self.kind
        self._work = np.empty((2, wiring.units, _BLOCK))
        #: R measures entropy from that of the targets.
        self.least = 0.0
        if wiring.kind == ENTROPY and (mixed := (y > 0) & (y < 1)).any():
            t, weights = y[mixed], np.broadcast_to(w, y.shape)[mixed]
            self.least = -float(weights @ (t * np.log(t) + (1 - t) * np.log1p(-t)))

    def __call__(self, wts: Floats) -> tuple[float, Floats]:
        """The value and the gradient."""
        if self.cost * len(self.w) < _QUICK:
            return self._part(wts, 0, len(self.w), self._work)
        parts = map_blocks(functools.partial(self._part, wts), len(self.w), cost_each=self.cost)
        return sum(value for value, _ in parts), functools.reduce(np.add, [g for _, g in parts])

    def _part(
        self, wts: Floats, start: int, stop: int, work: Floats | None = None
    ) -> tuple[float, Floats]:
        work, gradient = np.empty_like(self._work) if work is None else work, np.empty(len(wts))
        value = kernels.evaluate(
            self.x, self.y, self.w, start, stop, wts, *self._net, work, gradient
        )
        return value - self.least * (start == 0), gradient

    def hessian(self, wts: Floats) -> Floats:
        """The exact second derivatives."""
        size = max(_HESSIAN_CELLS // (len(wts) * self.wiring.outputs), 1)
        total = np.zeros((len(wts), len(wts)))
        for start in range(0, len(self.w), size):
            total += self._block_hessian(wts, start, min(start + size, len(self.w)))
        return (total + total.T) / 2

    def _block_hessian(self, wts: Floats, start: int, stop: int) -> Floats:
        """Σ JᵀCJ, with J and C in the outputs' sums, plus the curvature of those sums."""
        net, n = self.wiring, stop - start
        units, outputs = net.activations(self.x, start, stop, wts)
        slopes, curvature = _derivatives(net.kind, outputs, self.y[:, start:stop])
        slopes, curvature = slopes * self.w[start:stop], curvature * self.w[start:stop]
        inputs, hidden = units[: 1 + net.inputs], units[1 + net.inputs : -net.outputs]
        rise, split = hidden * (1 - hidden), net.hidden * len(inputs)
        links = np.arange(split, len(wts)).reshape(net.outputs, -1)
        onward = wts[links[:, 1 : 1 + net.hidden]]

        jacobian = np.zeros((len(wts), net.outputs, n))
        through = (rise[:, None] * inputs).reshape(split, n)
        scales = onward.T.repeat(len(inputs), axis=0)[:, :, None]
        np.multiply(scales, through[:, None], out=jacobian[:split])
        jacobian[links, np.arange(net.outputs)[:, None]] = units[net.sources[links[0]]]
        weighted = np.einsum("kln,wln->wkn", curvature, jacobian)
        total: Floats = weighted.reshape(len(wts), -1) @ jacobian.reshape(len(wts), -1).T
        bend = (onward.T @ slopes) * rise * (1 - 2 * hidden)
        into_hidden = np.arange(split).reshape(net.hidden, len(inputs), 1)
        total[into_hidden, into_hidden.swapaxes(1, 2)] += (inputs * bend[:, None]) @ inputs.T
        from_hidden = links[:, 1 : 1 + net.hidden].T.repeat(len(inputs), axis=0)
        total[into_hidden.reshape(split, 1), from_hidden] += 2 * (through @ slopes.T)
        return total


def _derivatives(kind: int, p: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The first and second derivatives of each case's criterion in the outputs' sums."""
    identity, rise = np.eye(len(p))[:, :, None], p * (1 - p)

    def covariance(shares: Floats) -> Floats:
        return np.asarray(identity * shares - shares[:, None] * shares)

    if kind == SOFTMAX:
        return y.sum(axis=0) * p - y, y.sum(axis=0) * covariance(p)
    if kind == CENSORED:
        allowed = p * (y != 0)
        allowed /= allowed.sum(axis=0)
        return p - allowed, covariance(p) - covariance(allowed)
    if kind == LINEAR:
        return 2 * (p - y), 2 * identity * np.ones_like(p)
    if kind == LOGISTIC:
        return 2 * (p - y) * rise, 2 * identity * rise * (rise + (p - y) * (1 - 2 * p))
    return p - y, identity * rise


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
