"""The passes of the perceptron."""

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats


@kernel(allocates=True, fastmath=REORDER)
def run_passes(x: Floats, signs: Floats, rate: float, beta: Floats, mistakes: Floats) -> int:
    """Make a pass for each entry of `mistakes`, or until one has none. Returns how many."""
    slopes = beta[1:]
    for done in range(len(mistakes)):
        count = 0
        for i in range(len(x)):
            row, score = x[i], beta[0]
            for j in range(len(row)):
                score += slopes[j] * row[j]
            if signs[i] * score <= 0:
                count += 1
                beta[0] += rate * signs[i]
                for j in range(len(row)):
                    slopes[j] += rate * signs[i] * row[j]
        mistakes[done] = count
        if count == 0:
            return done + 1
    return len(mistakes)
