"""What an SVM learns from held-out rows: its probability model, and its cross-validated error."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._random.generators import uniforms
from nprpy._svm.class_kernels import couple, fit_sigmoid, shuffle
from nprpy._svm.gram import Gram
from nprpy._svm.machines import ONE_CLASS, Settings, by_class, plain_machines, separate, train

_PROBABILITY_FOLDS = 5
_WEIGHTS_AT_ONCE = 2**13
_LEAST_PROBABILITY = 1e-7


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
