"""A network's inputs and targets, its wiring, its fitting criterion, and the minimising of that."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from nprpy._base.factors import level_labels, to_factor
from nprpy._base.missing import NaAction, na_omit
from nprpy._classify.classes import require_two_classes
from nprpy._classify.nnet import kernels
from nprpy._classify.nnet import kernels as bfgs
from nprpy._classify.nnet.kernels import CENSORED, ENTROPY, LINEAR, LOGISTIC, SOFTMAX
from nprpy._core import checks
from nprpy._core.coerce import column_names, units_per_day
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Record
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.design import design_matrix
from nprpy._formula.features import Features
from nprpy._formula.frame import model_frame
from nprpy._formula.variable import Rows, Variable, to_classes, to_variable

_BLOCK = 256
#: Below this many nanoseconds, handing out blocks would cost more than it saves.
_QUICK = 2e5
_HESSIAN_CELLS = 2**20
#: Nanoseconds per row for a weight, and for a unit.
_WEIGHT_COST, _UNIT_COST = 0.3, 3.0


_TRACE_EVERY = 10


class Examples(NamedTuple):
    """What a network is fitted to."""

    #: A column per case.
    x: Floats
    response: Variable
    w: Floats
    features: Features
    rows: Rows


@r_call("nnet::class.ind")
def class_ind(cl: Data) -> NamedArray:
    """A column of 0 and 1 for each class, as R's ``class.ind``.

    Parameters
    ----------
    cl : array_like
        The classes.

    Examples
    --------
    >>> from nprpy import class_ind
    >>> class_ind(["b", "a"])
         a b
    [1,] 0 1
    [2,] 1 0
    """
    classes = to_factor(cl, "cl")
    count = len(classes.categories)
    require_memory(float(len(classes)) * count, f"{count:,} indicator columns", "use fewer classes")
    indicators, rows = np.zeros((len(classes), count)), np.flatnonzero(classes.codes >= 0)
    indicators.reshape(-1)[rows * count + classes.codes[rows]] = 1.0
    return NamedArray(indicators, None, level_labels(classes))


def read_examples(
    x: Data,
    y: Data | None,
    data: Data | None,
    weights: Data | None,
    subset: Data | None,
    na_action: NaAction,
) -> Examples:
    """The cases of ``(formula, data)`` or ``(x, y)``."""
    if isinstance(x, str):
        if y is not None and data is not None:
            raise TypeError("'y' cannot be given with a formula, which names the response")
        source = y if data is None else data
        frame = model_frame(x, source, subset=subset, weights=weights, na_action=na_action)
        design, skipped = design_matrix(frame), int(frame.terms.intercept)
        inputs = checks.require_finite(design.x[:, skipped:], "x")
        features = Features(
            names=design.names[skipped:],
            width=inputs.shape[1],
            terms=frame.terms,
            contrasts=True,
            arguments=None,
            time_unit=0,
        )
        response, w, rows = frame.outcome(), frame.weights, frame.rows
    else:
        if data is not None or subset is not None or na_action is not na_omit:
            raise TypeError("'data', 'subset' and 'na_action' need a formula, but 'x' is not one")
        if y is None:
            raise TypeError("'y', the targets, is missing")
        inputs, response = checks.numeric_matrix(x, "x"), to_variable(y, "y")
        n = checks.same_length(x=inputs, y=response.values)
        if response.kind == "text":
            response = response._replace(values=to_classes(y, "y"))
        features = Features(
            names=column_names(x),
            width=inputs.shape[1],
            terms=None,
            contrasts=True,
            arguments=None,
            time_unit=units_per_day(x),
        )
        w = None if weights is None else checks.prior_weights(weights, n)
        rows = Rows(n=n, kept=None, omitted=None, pads=False)
    if not inputs.size:
        raise ValueError(f"'x' must have rows and columns, but has shape {inputs.shape}")
    w = np.ones(rows.n) if w is None else w
    return Examples(checks.for_kernel(inputs.T), response, w, features, rows)


def coded_targets(response: Variable) -> tuple[Floats, list[str] | None, Ints]:
    """A row of targets per output, the outputs' names, and the codes of the classes that occur."""
    name, values = response.name, response.values
    if isinstance(values, np.ndarray):
        targets = checks.for_kernel(checks.numeric_matrix(values, name).T)
        if not len(targets):
            raise ValueError(f"{name!r} has no columns")
        return targets, list(response.columns or ()) or None, np.empty(0, np.int64)
    codes = values.codes
    if np.count_nonzero(codes < 0):
        raise ValueError(f"{name!r} has missing values, the first at [{codes.argmin()}]")
    names = level_labels(require_two_classes(values, name))
    present = np.bincount(codes).nonzero()[0]
    if len(present) < len(names):
        empty = np.delete(np.array(names, object), present)
        warn(f"the groups {', '.join(map(repr, empty))} of {name!r} are empty")
    if len(present) == 2:
        return 1.0 * (codes == present[1:, None]), None, present
    what = f"the targets of {len(present):,} classes in {len(values):,} rows"
    require_memory(3.0 * len(present) * len(values), what, "merge classes, or make 'y' numeric")
    return 1.0 * (codes == present[:, None]), [names[k] for k in present.tolist()], present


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
