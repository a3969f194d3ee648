"""Kernels for classes: their members, folds, votes and probabilities."""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints


@kernel
def sort_by_class(codes: Ints, tables: Ints, order: Ints) -> int:
    """List the positions class by class, and give the number of classes.

    The rows of the zeroed `tables` get the codes in order of first appearance, where each of those
    classes starts, and scratch.
    """
    classes, starts, places, count = tables[0], tables[1], tables[2], 0
    for i in range(len(codes)):
        if places[codes[i]] == 0:
            classes[count] = codes[i]
            count += 1
        places[codes[i]] += 1
    for g in range(count):
        starts[g + 1], places[classes[g]] = starts[g] + places[classes[g]], starts[g]
    for i in range(len(codes)):
        order[places[codes[i]]] = i
        places[codes[i]] += 1
    return count


@kernel
def count_votes(decisions: Floats, classes: Ints, votes: Ints, winners: Ints) -> None:
    """The earliest of the `classes` that wins the most pairs, in each row."""
    for i in range(len(decisions)):
        machine = leader = 0
        for a in range(len(classes)):
            votes[a] = 0
        for a in range(len(classes)):
            for b in range(a + 1, len(classes)):
                votes[a if decisions[i, machine] > 0 else b] += 1
                machine += 1
            leader = a if votes[a] > votes[leader] else leader
        winners[i] = classes[leader]


@kernel
def shuffle(order: Ints, uniforms: Floats) -> None:
    """Exchange each entry in turn with itself or a later one, as R's SVM does to draw folds."""
    for i in range(len(order)):
        other = i + int(uniforms[i] * (len(order) - i))
        order[i], order[other] = order[other], order[i]


@kernel
def fit_sigmoid(decisions: Floats, positives: int) -> tuple[float, float]:
    """A and B of 1/(1 + exp(A·f + B)) by Newton's method, as in Lin, Lin and Weng (2007).

    The first `positives` decision values are those of the first class.
    """
    negatives = len(decisions) - positives
    a, b = 0.0, math.log((negatives + 1) / (positives + 1))
    step_a = step_b = size = slope = 0.0
    loss, steps = np.inf, 0
    while steps <= 100:
        trial_a, trial_b = a + size * step_a, b + size * step_b
        trial = gradient_a = gradient_b = cross = 0.0
        curve_a = curve_b = 1e-12
        for i in range(len(decisions)):
            f = decisions[i]
            target = (positives + 1) / (positives + 2) if i < positives else 1 / (negatives + 2)
            z = trial_a * f + trial_b
            small = math.exp(-abs(z))
            trial += (target if z >= 0 else target - 1) * z + math.log(1 + small)
            miss = target - (small if z >= 0 else 1.0) / (1 + small)
            variance = small / ((1 + small) * (1 + small))
            gradient_a, gradient_b = gradient_a + f * miss, gradient_b + miss
            curve_a, cross, curve_b = (
                curve_a + f * f * variance,
                cross + f * variance,
                curve_b + variance,
            )
        if not trial < loss + 1e-4 * size * slope:
            size /= 2
            if size < 1e-10:
                break
            continue
        a, b, loss, steps = trial_a, trial_b, trial, steps + 1
        if abs(gradient_a) < 1e-5 and abs(gradient_b) < 1e-5:
            break
        determinant = curve_a * curve_b - cross * cross
        step_a = (cross * gradient_b - curve_b * gradient_a) / determinant
        step_b = (cross * gradient_a - curve_a * gradient_b) / determinant
        size, slope = 1.0, gradient_a * step_a + gradient_b * step_b
    return a, b


@kernel
def couple(pairwise: Floats, q: Floats, qp: Floats, out: Floats) -> None:
    """Class probabilities from those of each pair, by Wu, Lin and Weng's (2004) second method.

    `q` and `qp` are scratch. The stopping rule is loose, and R's numbers depend on it.
    """
    count = len(q)
    for i in range(len(pairwise)):
        p = out[i]
        for a in range(count):
            p[a], q[a, a] = 1 / count, 0.0
        machine = 0
        for a in range(count):
            for b in range(a + 1, count):
                r = pairwise[i, machine]
                q[a, a] += (1 - r) * (1 - r)
                q[b, b] += r * r
                q[a, b] = q[b, a] = -r * (1 - r)
                machine += 1
        for _ in range(max(100, count)):
            pqp = worst = 0.0
            for a in range(count):
                total = 0.0
                for b in range(count):
                    total += q[a, b] * p[b]
                qp[a], pqp = total, pqp + p[a] * total
            for a in range(count):
                worst = max(worst, abs(qp[a] - pqp))
            if worst < 0.005 / count:
                break
            for a in range(count):
                change = (pqp - qp[a]) / q[a, a]
                shrink = 1 / (1 + change)
                p[a] += change
                pqp = (pqp + change * (change * q[a, a] + 2 * qp[a])) * shrink * shrink
                for b in range(count):
                    qp[b] = (qp[b] + change * q[a, b]) * shrink
                    p[b] *= shrink
