"""The five types of SVM as quadratic programmes, and the decision functions that solve them."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from nprpy._core import limits
from nprpy._core.products import serial_product
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Bools, Floats, Ints
from nprpy._svm.gram import Gram
from nprpy._svm.kernels import FAR_IN_DOUBLE, squared_lengths, tiled
from nprpy._svm.solver import Programme
from nprpy._svm.value_kernels import LINEAR, Form, add_decision_sums

TYPES = (
    "C-classification",
    "nu-classification",
    "one-classification",
    "eps-regression",
    "nu-regression",
)
C_CLASSIFICATION, NU_CLASSIFICATION, ONE_CLASS, EPS_REGRESSION, NU_REGRESSION = range(5)

_VALUES_IN_CACHE = 2**16
_FEWEST_POINTS = 64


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
        return _pair_numbers(count)[0] if count > 1 else np.arange(len(self.weights))[None]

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
        support = tiled(self.vectors, self.form, FAR_IN_DOUBLE)
        layout = self.weights, self.ends, self._machine_numbers()
        decisions, step = np.zeros((n, count)), max(_VALUES_IN_CACHE // (size + 1), _FEWEST_POINTS)

        def fill(start: int, stop: int) -> None:
            values = np.empty((min(step, stop - start), size))
            for first in range(start, stop, step):
                rows = slice(first, min(first + step, stop))
                points = x[rows]
                support.store(points, squared_lengths(points), np.arange(len(points)), values)
                add_decision_sums(values, *layout, decisions[rows])
                decisions[rows] -= self.rho

        map_blocks(fill, n, cost_each=(size + 32) * support.cost_each)
        return decisions

    def vote(self, decisions: Floats) -> Ints:
        """The class code that wins the most pairs in each row, or the earliest such."""
        numbers, is_first = _pair_numbers(len(self.classes))
        wins = (decisions > 0).T[numbers] == is_first[..., None]
        return np.asarray(self.classes[wins.sum(axis=1).argmax(axis=0)])


@functools.lru_cache(maxsize=8)
def _pair_numbers(count: int) -> tuple[Ints, Bools]:
    """For each class and each other, the number of their machine, and whether it comes first."""
    numbers = np.zeros((count, count), np.int64)
    numbers[np.triu_indices(count, 1)] = np.arange(count * (count - 1) // 2)
    numbers = (numbers + numbers.T)[~np.eye(count, dtype=bool)].reshape(count, count - 1)
    return numbers, ~np.tri(count, count - 1, -1, dtype=np.bool_)


def class_members(codes: Ints) -> list[Ints]:
    """The positions of each class, with the classes in order of first appearance."""
    members = [(codes == code).nonzero()[0] for code in np.bincount(codes).nonzero()[0].tolist()]
    return sorted(members, key=lambda positions: positions.item(0))


def train(gram: Gram, rows: Ints, y: Floats | Ints, settings: Settings) -> Machines:
    """The machines for some `rows` of `gram`, whose responses or class codes are `y`."""
    if settings.type < ONE_CLASS:
        return _train_pairs(gram, rows, np.asarray(y, dtype=np.int64), settings)
    n, cost, nu = len(rows), settings.cost, settings.nu
    if settings.type == ONE_CLASS:
        programme = Programme(gram, rows, n, 1.0, -1.0, total=nu * n)
    else:
        # Each row has a variable of either sign.
        rows_twice, y_twice = np.concatenate([rows, rows]), np.concatenate([y, y], dtype=np.float64)
        regression = functools.partial(Programme, gram, rows_twice, n, cost, -cost, y=y_twice)
        if settings.type == EPS_REGRESSION:
            programme = regression(reward=-settings.epsilon)
        else:
            programme = regression(total=cost * nu * n / 2, sides=2)
    coefficients, offsets = programme.solve(settings.tolerance, settings.shrinking)
    if len(coefficients) > n:
        coefficients = coefficients[:n] + coefficients[n:]
    return plain_machines(gram, rows, coefficients[None], np.array([-sum(offsets) / len(offsets)]))


def plain_machines(gram: Gram, rows: Ints, weights: Floats, rho: Floats) -> Machines:
    """A decision function for each row of `weights`, which has a coefficient for each of `rows`."""
    index = np.logical_or.reduce(weights).nonzero()[0]
    machines = Machines(
        form=gram.form,
        vectors=gram.x[rows[index]],
        index=index,
        ends=np.array([0, len(index)]),
        weights=weights.take(index, axis=1),
        rho=rho,
        classes=np.zeros(0, np.int64),
    )
    return _moved(machines, gram.origin)


def separate(
    gram: Gram, rows: Ints, positives: int, pair: tuple[int, int], settings: Settings
) -> tuple[Floats, float]:
    """The coefficients and rho that part the first `positives` rows from the others."""
    if settings.type == C_CLASSIFICATION:
        programme = Programme(
            gram, rows, positives, settings.costs[pair[0]], -settings.costs[pair[1]], reward=1.0
        )
        coefficients, (offset,) = programme.solve(settings.tolerance, settings.shrinking)
        return coefficients, -offset
    programme = Programme(
        gram, rows, positives, 1.0, -1.0, total=settings.nu * len(rows) / 2, sides=2
    )
    coefficients, (plus, minus) = programme.solve(settings.tolerance, settings.shrinking)
    if not (margin := (minus - plus) / 2):
        raise ValueError(f"no margin separates the classes at 'nu' = {settings.nu:g}; raise it")
    return coefficients / margin, -(plus + minus) / 2 / margin


def _train_pairs(gram: Gram, rows: Ints, codes: Ints, settings: Settings) -> Machines:
    members = class_members(codes)
    classes = [codes.item(positions[0]) for positions in members]
    pairs = list(itertools.combinations(range(len(members)), 2))
    order = np.concatenate(members)
    ends = [0, *itertools.accumulate(map(len, members))]
    stretches = [slice(*bounds) for bounds in itertools.pairwise(ends)]
    grouped = rows[order]
    weights, rho = np.zeros((len(members) - 1, len(rows))), np.empty(len(pairs))

    def solve(gram: Gram, rows: Ints, machine: int) -> None:
        a, b = pairs[machine]
        size = len(members[a])
        coefficients, rho[machine] = separate(gram, rows, size, (classes[a], classes[b]), settings)
        weights[b - 1, stretches[a]], weights[a, stretches[b]] = (
            coefficients[:size],
            coefficients[size:],
        )

    gram.map(
        solve, [np.concatenate([grouped[stretches[a]], grouped[stretches[b]]]) for a, b in pairs]
    )
    support = np.logical_or.reduce(weights).nonzero()[0]
    machines = Machines(
        form=gram.form,
        vectors=gram.x[grouped[support]],
        index=order[support],
        ends=support.searchsorted(np.array(ends)),
        weights=weights.take(support, axis=1),
        rho=rho,
        classes=np.array(classes),
    )
    return _moved(machines, gram.origin)


def _moved(machines: Machines, origin: Floats | None) -> Machines:
    """Linear machines that were solved about an `origin`, for the rows as they are."""
    return (
        machines
        if origin is None
        else machines._replace(rho=machines.rho + origin @ machines.hyperplanes())
    )
