"""The five types of SVM as quadratic programmes, and the decision functions that solve them."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core import limits
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._numerics.linear_algebra import aligned_rows, serial_product
from nprpy._svm.class_kernels import count_votes, sort_by_class
from nprpy._svm.gram import Gram
from nprpy._svm.kernels import FAR_IN_DOUBLE, lay_out
from nprpy._svm.solver import Objective, Programme, solve
from nprpy._svm.value_kernels import LINEAR, POINTS, Form, decision_values

TYPES = (
    "C-classification",
    "nu-classification",
    "one-classification",
    "eps-regression",
    "nu-regression",
)
C_CLASSIFICATION, NU_CLASSIFICATION, ONE_CLASS, EPS_REGRESSION, NU_REGRESSION = range(5)

_VALUES_IN_CACHE = 2**15


class Settings(NamedTuple):
    """What defines a fit, beside its rows and its kernel function."""

    type: int
    cost: float
    nu: float
    epsilon: float
    #: For each class code, `cost` times the class's weight.
    costs: list[float]
    tolerance: float
    shrinking: bool


class Machines(Record):
    """Decision functions Σ coef·K - rho, for each pair of classes or else each row of weights."""

    form: Form
    #: The support vectors class by class, and their positions among the training rows.
    vectors: Floats
    index: Ints
    #: Class g has the vectors ``ends[g]:ends[g + 1]``. Without classes, all are in one.
    ends: Ints
    #: A column for each vector, with its coefficient against each other class.
    weights: Floats
    rho: Floats
    #: The class codes in order of first appearance.
    classes: Ints

    def _machine_numbers(self) -> Ints:
        count = len(self.ends) - 1
        return _pair_numbers(count) if count > 1 else np.arange(len(self.weights))[None]

    def hyperplanes(self) -> Floats:
        """Σ coef·vector, with a column for each machine."""
        planes = np.zeros((self.vectors.shape[1], len(self.rho)))
        for g, machines in enumerate(self._machine_numbers()):
            members = slice(self.ends[g], self.ends[g + 1])
            planes[:, machines] += serial_product(self.weights[:, members], self.vectors[members]).T
        return planes

    def decide(self, x: Floats) -> Floats:
        """The decision values at the rows of `x`, with a column for each machine."""
        n, count, size = len(x), len(self.rho), len(self.vectors)
        what = f"the decision values of {count:,} machines at {n:,} rows"
        limits.require_memory(float(n) * count, what, "predict fewer rows at a time")
        if count == 0:
            return np.empty((n, 0))
        if self.form[0] == LINEAR:
            return serial_product(x, self.hyperplanes()) - self.rho
        support = lay_out(self.vectors, self.form, FAR_IN_DOUBLE)
        machines = self.weights, self.ends, self._machine_numbers(), self.rho
        decisions, step = (
            np.empty((n, count)),
            max(_VALUES_IN_CACHE // (size + 1) // POINTS, 2) * POINTS,
        )

        def fill(start: int, stop: int) -> None:
            values = aligned_rows(min(step, stop - start), size)
            for first in range(start, stop, step):
                rows = slice(first, min(first + step, stop))
                support.store(x[rows], values)
                decision_values(values, *machines, decisions[rows])

        map_blocks(fill, n, cost_each=(size + 32) * support.cost_each)
        return decisions

    def vote(self, decisions: Floats) -> Ints:
        """The class code that wins the most pairs in each row, or the earliest such."""
        winners = np.empty(len(decisions), np.int64)
        count_votes(decisions, self.classes, np.empty_like(self.classes), winners)
        return winners


@functools.lru_cache(maxsize=8)
def _pair_numbers(count: int) -> Ints:
    """For each class and each other, the number of their machine."""
    numbers = np.zeros((count, count), np.int64)
    numbers[np.triu_indices(count, 1)] = np.arange(count * (count - 1) // 2)
    return (numbers + numbers.T)[~np.eye(count, dtype=bool)].reshape(count, count - 1)


def by_class(codes: Ints, levels: int) -> tuple[Ints, Ints, Ints]:
    """The codes in order of first appearance, the positions class by class, and where each ends."""
    tables, order = np.zeros((3, levels + 1), np.int64), np.empty(len(codes), np.int64)
    count = sort_by_class(codes, tables, order)
    return tables[0, :count], order, tables[1, : count + 1]


def train(
    gram: Gram, rows: Ints, y: Floats | Ints, sizes: Sequence[int], settings: Settings
) -> list[Machines]:
    """The machines for each sample, of which `rows` of `gram` and their `y` hold one after another.

    Samples of few rows are solved much faster together.
    """
    samples = list(itertools.pairwise([0, *itertools.accumulate(sizes)]))
    if settings.type < ONE_CLASS:
        return _train_pairs(gram, rows, np.asarray(y, dtype=np.int64), samples, settings)
    cost, nu, objective = (
        settings.cost,
        settings.nu,
        Objective(settings.tolerance, settings.shrinking),
    )
    if settings.type == ONE_CLASS:
        programmes = [(a, b, a, 1.0, b, b, b, 1.0, nu * (b - a)) for a, b in samples]
    else:
        objective = objective._replace(y=np.array(y, np.float64), reward=-settings.epsilon)
        if by_nu := settings.type == NU_REGRESSION:
            objective = objective._replace(reward=0.0, sides=2)
        # Each row has a variable of either sign.
        programmes = [
            (a, b, a, cost, a, b, a, cost, by_nu * cost * nu * (b - a) / 2) for a, b in samples
        ]
    weights = np.zeros((1, len(rows)))
    rho = -solve(gram, rows, programmes, objective, weights[0]).sum(axis=1) / objective.sides
    return [
        plain_machines(gram, rows[a:b], weights[:, a:b], rho[k : k + 1])
        for k, (a, b) in enumerate(samples)
    ]


def plain_machines(gram: Gram, rows: Ints, weights: Floats, rho: Floats) -> Machines:
    """A decision function for each row of `weights`, which has a coefficient for each of `rows`."""
    index = np.logical_or.reduce(weights).nonzero()[0]
    machines = Machines(
        form=gram.form,
        vectors=gram.x.take(rows[index], axis=0),
        index=index,
        ends=np.array([0, len(index)]),
        weights=weights.take(index, axis=1),
        rho=rho,
        classes=np.zeros(0, np.int64),
    )
    return _moved(machines, gram.origin)


def separate(
    gram: Gram, rows: Ints, pairs: Sequence[Programme], settings: Settings, out: Floats
) -> Floats:
    """Put in `out` the coefficients that part each pair of stretches of `rows`, and give its rho.

    Their bounds are the costs of the classes.
    """
    if settings.type == C_CLASSIFICATION:
        objective = Objective(settings.tolerance, settings.shrinking, reward=1.0)
        return -solve(gram, rows, pairs, objective, out)[:, 0]
    pairs = [
        (*p[:3], 1.0, *p[4:7], 1.0, settings.nu * (p[1] - p[0] + p[5] - p[4]) / 2) for p in pairs
    ]
    objective = Objective(settings.tolerance, settings.shrinking, sides=2)
    plus, minus = solve(gram, rows, pairs, objective, out).T
    margins = (minus - plus) / 2
    if not margins.all():
        raise ValueError(f"no margin separates the classes at 'nu' = {settings.nu:g}; raise it")
    for pair, margin in zip(pairs, margins, strict=True):
        for start, stop, place in pair[:3], pair[4:7]:
            out[place : place + stop - start] /= margin
    return np.asarray(-(plus + minus) / 2 / margins)


def _train_pairs(
    gram: Gram, rows: Ints, codes: Ints, samples: list[tuple[int, int]], settings: Settings
) -> list[Machines]:
    n, pairs, first_pairs = len(rows), list[Programme](), [0]
    layouts = [by_class(codes[start:stop], len(settings.costs)) for start, stop in samples]
    grouped = np.empty(n, np.int64)
    for (start, stop), (classes, order, class_ends) in zip(samples, layouts, strict=True):
        grouped[start:stop] = rows[start:stop][order]
        ends = [start + end for end in class_ends.tolist()]
        costs = [settings.costs[code] for code in classes.tolist()]
        for a, b in itertools.combinations(range(len(costs)), 2):
            plus = ends[a], ends[a + 1], (b - 1) * n + ends[a], costs[a]
            pairs.append((*plus, ends[b], ends[b + 1], a * n + ends[b], costs[b], 0.0))
        first_pairs.append(len(pairs))

    weights = np.zeros((max(len(classes) for classes, _, _ in layouts) - 1, n))
    rho = separate(gram, grouped, pairs, settings, weights.ravel())
    is_support, found = np.logical_or.reduce(weights), []
    for k, ((start, stop), layout) in enumerate(zip(samples, layouts, strict=True)):
        classes, order, class_ends = layout
        support = is_support[start:stop].nonzero()[0]
        machines = Machines(
            form=gram.form,
            vectors=gram.x.take(grouped[start:stop][support], axis=0),
            index=order[support],
            ends=support.searchsorted(class_ends),
            weights=weights[: len(classes) - 1].take(start + support, axis=1),
            rho=rho[first_pairs[k] : first_pairs[k + 1]],
            classes=classes,
        )
        found.append(_moved(machines, gram.origin))
    return found


def _moved(machines: Machines, origin: Floats | None) -> Machines:
    """Linear machines that were solved about an `origin`, for the rows as they are."""
    return (
        machines
        if origin is None
        else machines._replace(rho=machines.rho + origin @ machines.hyperplanes())
    )
