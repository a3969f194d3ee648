"""The five types of SVM as quadratic programmes, solved on all rows or on folds."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._core import limits
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._numerics.linear_algebra import aligned_rows, serial_product
from nprpy._random.generators import uniforms
from nprpy._svm.kernel_matrix import FAR_IN_DOUBLE, lay_out
from nprpy._svm.kernels import (
    LINEAR,
    POINTS,
    Form,
    count_votes,
    couple,
    decision_values,
    fit_sigmoid,
    shuffle,
    sort_by_class,
)
from nprpy._svm.solver import Gram, Objective, Programme, solve

TYPES = (
    "C-classification",
    "nu-classification",
    "one-classification",
    "eps-regression",
    "nu-regression",
)
C_CLASSIFICATION, NU_CLASSIFICATION, ONE_CLASS, EPS_REGRESSION, NU_REGRESSION = range(5)

_VALUES_IN_CACHE = 2**15


_PROBABILITY_FOLDS = 5
_WEIGHTS_AT_ONCE = 2**13
_LEAST_PROBABILITY = 1e-7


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


class Folds(NamedTuple):
    """The positions in random order, and the stretch of them that each fold holds out."""

    order: Ints
    stretches: list[slice]

    def kept(self) -> list[Ints]:
        """The positions that each fold trains on."""
        order = self.order
        return [
            np.concatenate([order[: held.start], order[held.stop :]]) for held in self.stretches
        ]

    def numbers(self) -> Ints:
        """The fold that holds out each of `order`."""
        return np.arange(len(self.stretches)).repeat([s.stop - s.start for s in self.stretches])


def _draw_folds(n: int, count: int) -> Folds:
    order = np.arange(n)
    shuffle(order, uniforms(n))
    cuts = itertools.pairwise(fold * n // count for fold in range(count + 1))
    return Folds(order, [slice(a, b) for a, b in cuts if b > a])


def held_out_predictions(gram: Gram, y: Floats | Ints, folds: Folds, settings: Settings) -> Floats:
    """Each row's class code or decision value from the fold that lacks it."""
    kept, predictions = folds.kept(), np.empty(len(y))
    together = _WEIGHTS_AT_ONCE // len(y) // (len(settings.costs) or 1) if gram.is_complete else 0
    batches = [slice(first, first + together + 1) for first in range(0, len(kept), together + 1)]
    joined, sizes = [np.concatenate(kept[batch]) for batch in batches], list(map(len, kept))
    del kept  # which is as large again

    def predict_folds(own: Gram, rows: Ints, k: int) -> None:
        found = train(own, rows, y[joined[k]], sizes[batches[k]], settings)
        for machines, stretch in zip(found, folds.stretches[batches[k]], strict=True):
            held = folds.order[stretch]
            decisions = machines.decide(gram.x.take(held, axis=0))
            predictions[held] = (
                machines.vote(decisions) if settings.type < ONE_CLASS else decisions[:, 0]
            )

    gram.map(predict_folds, joined)
    return predictions


def residual_scale(gram: Gram, y: Floats | Ints, settings: Settings) -> float:
    """The scale of a Laplace distribution of the held-out residuals, less their outliers."""
    if len(y) < 2:
        raise ValueError("probability=True needs at least two rows")
    misses = np.abs(
        y - held_out_predictions(gram, y, _draw_folds(len(y), _PROBABILITY_FOLDS), settings)
    )
    return float(misses[misses <= 5 * math.sqrt(2) * misses.mean()].mean())


def pair_sigmoids(gram: Gram, codes: Ints, settings: Settings) -> Floats:
    """The rows A and B of the sigmoids that turn each pair's decision value into a probability."""
    _, order, ends = by_class(codes, len(settings.costs))
    members = [order[start:stop] for start, stop in itertools.pairwise(ends.tolist())]
    pairs = list(itertools.combinations(members, 2))
    # All draws come first, so that the pairs may be solved in any order.
    folds = [_draw_folds(len(a) + len(b), _PROBABILITY_FOLDS) for a, b in pairs]

    def calibrate(own: Gram, rows: Ints, machine: int) -> tuple[float, float]:
        first, second = pairs[machine]
        costs = settings.costs[codes[first[0]]], settings.costs[codes[second[0]]]
        decisions = _held_out_decisions(own, rows, len(first), costs, folds[machine], settings)
        return fit_sigmoid(decisions, len(first))

    return np.array(gram.map(calibrate, [np.concatenate(pair) for pair in pairs])).T


def _held_out_decisions(
    gram: Gram,
    rows: Ints,
    positives: int,
    costs: tuple[float, float],
    folds: Folds,
    settings: Settings,
) -> Floats:
    """Each row's decision value from the fold that lacks it. The `positives` come first."""
    n, count = len(rows), len(folds.stretches)
    # A fold's kept rows of the first class, then those of the second, then those that it holds out.
    kinds = (folds.order >= positives).view(np.int8)[None].repeat(count, axis=0)
    for fold, held in enumerate(folds.stretches):
        kinds[fold, held] = 2
    arranged = folds.order[kinds.argsort(kind="stable")]
    firsts = np.add.reduce(kinds == 0, 1).tolist()

    rho, programmes, solved = np.empty(count), [], []
    for fold, held in enumerate(folds.stretches):
        start = fold * n
        middle, stop = start + firsts[fold], start + n - (held.stop - held.start)
        if start < middle < stop:
            programmes.append((start, middle, start, costs[0], middle, stop, middle, costs[1], 0.0))
            solved.append(fold)
        else:
            rho[fold] = -1 if firsts[fold] else 1
    coefficients, weights = np.zeros((2, count, n))
    rho[solved] = separate(gram, rows[arranged.ravel()], programmes, settings, coefficients.ravel())
    weights[np.arange(count)[:, None], arranged] = coefficients
    by_fold = plain_machines(gram, rows, weights, rho).decide(gram.x.take(rows, axis=0))
    decisions = np.empty(n)
    decisions[folds.order] = by_fold[folds.order, folds.numbers()]
    return decisions


def class_probabilities(decisions: Floats, slopes: Floats, shifts: Floats, count: int) -> Floats:
    """The probability of each of `count` classes, from the pairs' decision values and sigmoids."""
    probabilities = np.empty((len(decisions), count))

    def fill(start: int, stop: int) -> None:
        pairwise = scipy.special.expit(-(decisions[start:stop] * slopes + shifts))
        pairwise = pairwise.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        if count == 2:
            probabilities[start:stop] = np.hstack([pairwise, 1 - pairwise])
        else:
            couple(pairwise, np.empty((count, count)), np.empty(count), probabilities[start:stop])

    map_blocks(fill, len(decisions), cost_each=10.0 * count**2)
    return probabilities


def cross_validate(
    gram: Gram, y: Floats | Ints, count: int, settings: Settings, unit: float, probability: bool
) -> dict[str, Floats | float]:
    """The fields that ``cross=count`` adds. `unit` is the scale of a standardised response."""
    folds = _draw_folds(len(y), count)
    predictions = held_out_predictions(gram, y, folds, settings)
    for kept in folds.kept() if probability else ():
        # R fits each fold's probability model and never uses it. Only its draws are left to make.
        pairs_per_row = len(np.unique(y[kept])) - 1 if settings.type < ONE_CLASS else 1
        uniforms(pairs_per_row * len(kept))

    def fold_means(values: Floats) -> Floats:
        numbers = folds.numbers()
        return np.asarray(np.bincount(numbers, values[folds.order]) / np.bincount(numbers))

    if settings.type <= ONE_CLASS:
        right = predictions > 0 if settings.type == ONE_CLASS else predictions == y
        percents = np.where(right, 100.0, 0.0)
        return {"accuracies": fold_means(percents), "tot_accuracy": float(percents.mean())}
    squares = ((predictions - y) * unit) ** 2
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = float(np.corrcoef(predictions, y)[0, 1])
    return {
        "MSE": fold_means(squares),
        "tot_MSE": float(squares.mean()),
        "scorrcoeff": correlation**2,
    }
