import math

import pytest

from nprpy._numerics.optimise import minimise


def test_parabola_is_found_in_a_few_steps():
    found = minimise(lambda x: (x - 1 / 3) ** 2, 0, 1)
    assert found.x == pytest.approx(1 / 3, abs=1e-12)
    assert found.evaluations == 6


def test_values_that_are_not_finite_are_the_worst():
    found = minimise(lambda x: (x - 0.9) ** 2 if x > 0.7 else math.nan, 0, 1)
    assert found.x == pytest.approx(0.9, abs=1e-4)


def test_ends_are_not_evaluated_and_steps_are_capped():
    tried = []
    found = minimise(lambda x: tried.append(x) or x, 0, 1, most_steps=4)
    assert (len(tried), found.evaluations, found.last) == (5, 5, tried[-1])
    assert min(tried) == found.x > 0
