"""What an SVM learns from held-out rows: its probability model, and its cross-validated error."""

import itertools
import math

import numpy as np
import scipy

from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._random.generators import uniforms
from nprpy._svm.class_kernels import couple, fit_sigmoid
from nprpy._svm.gram import Gram
from nprpy._svm.machines import ONE_CLASS, Settings, class_members, plain_machines, separate, train

_PROBABILITY_FOLDS = 5
_LEAST_PROBABILITY = 1e-7


def _draw_folds(n: int, count: int) -> list[tuple[Ints, Ints]]:
    """The training and the held-out positions of each fold that holds some out."""
    places = list(range(n))
    for i, ahead in enumerate((uniforms(n) * np.arange(n, 0, -1)).astype(np.int64).tolist()):
        places[i], places[i + ahead] = places[i + ahead], places[i]
    order = np.array(places)
    cuts = itertools.pairwise(fold * n // count for fold in range(count + 1))
    return [(np.concatenate([order[:a], order[b:]]), order[a:b]) for a, b in cuts if b > a]


def held_out_predictions(
    gram: Gram, y: Floats | Ints, count: int, settings: Settings
) -> tuple[Floats, list[tuple[Ints, Ints]]]:
    """Each row's class code or decision value from the folds that lack it, and the folds."""
    folds, predictions = _draw_folds(len(y), count), np.empty(len(y))

    def predict_fold(own: Gram, rows: Ints, fold: int) -> None:
        kept, held = folds[fold]
        machines = train(own, rows, y[kept], settings)
        decisions = machines.decide(gram.x[held])
        predictions[held] = (
            machines.vote(decisions) if settings.type < ONE_CLASS else decisions[:, 0]
        )

    gram.map(predict_fold, [kept for kept, _ in folds])
    return predictions, folds


def residual_scale(gram: Gram, y: Floats | Ints, settings: Settings) -> float:
    """The scale of a Laplace distribution of the held-out residuals, less their outliers."""
    if len(y) < 2:
        raise ValueError("probability=True needs at least two rows")
    misses = np.abs(y - held_out_predictions(gram, y, _PROBABILITY_FOLDS, settings)[0])
    return float(misses[misses <= 5 * math.sqrt(2) * misses.mean()].mean())


def pair_sigmoids(gram: Gram, codes: Ints, settings: Settings) -> Floats:
    """The rows A and B of the sigmoids that turn each pair's decision value into a probability."""
    pairs = list(itertools.combinations(class_members(codes), 2))
    # All draws come first, so that the pairs may be solved in any order.
    folds = [_draw_folds(len(a) + len(b), _PROBABILITY_FOLDS) for a, b in pairs]

    def calibrate(pair_gram: Gram, pair_rows: Ints, machine: int) -> tuple[float, float]:
        first, second = pairs[machine]
        classes, splits = (codes.item(first[0]), codes.item(second[0])), folds[machine]
        signs = [kept < len(first) for kept, _ in splits]
        grouped = [
            np.concatenate([kept[plus], kept[~plus]])
            for (kept, _), plus in zip(splits, signs, strict=True)
        ]
        weights, rho = np.zeros((len(splits), len(pair_rows))), np.empty(len(splits))

        def solve(own: Gram, rows: Ints, fold: int) -> None:
            positives = int(np.count_nonzero(signs[fold]))
            if 0 < positives < len(rows):
                weights[fold][grouped[fold]], rho[fold] = separate(
                    own, rows, positives, classes, settings
                )
            else:
                rho[fold] = -1 if positives else 1

        pair_gram.map(solve, [pair_rows[kept] for kept in grouped])
        by_fold = plain_machines(pair_gram, pair_rows, weights, rho).decide(pair_gram.x[pair_rows])
        decisions = np.empty(len(pair_rows))
        for fold, (_, held) in enumerate(splits):
            decisions[held] = by_fold[:, fold][held]
        return fit_sigmoid(decisions, len(first))

    return np.array(gram.map(calibrate, [np.concatenate(pair) for pair in pairs])).T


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
    predictions, folds = held_out_predictions(gram, y, count, settings)
    for kept, _ in folds if probability else ():
        # R fits each fold's probability model and never uses it. Only its draws are left to make.
        pairs_per_row = len(np.unique(y[kept])) - 1 if settings.type < ONE_CLASS else 1
        uniforms(pairs_per_row * len(kept))

    def fold_means(values: Floats) -> Floats:
        return np.array([values[held].sum() / len(held) for _, held in folds])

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
