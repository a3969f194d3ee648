import math

import pytest
from scipy import stats

from nprpy._numerics.tube import tube_critical_value


@pytest.mark.parametrize("cov", [1e-3, 0.5, 0.95, 1 - 1e-9])
@pytest.mark.parametrize("rdf", [0, 1, 7.5])
def test_a_single_point_gives_the_pointwise_quantile(cov, rdf):
    expected = (stats.t(rdf) if rdf else stats.norm).isf((1 - cov) / 2)
    assert tube_critical_value((0, 1), 1, cov, rdf) == pytest.approx(expected, rel=1e-9)


def test_a_curve_solves_the_textbook_equation():
    c = tube_critical_value((12.5, 1))
    assert 12.5 / math.pi * math.exp(-c * c / 2) + 2 * stats.norm.sf(c) == pytest.approx(0.05)


def test_a_surface_with_a_negative_constant():
    c = tube_critical_value((40, 13, -5.4), 2, 0.9, 20)
    shares = {3: 40 / (2 * math.pi), 2: 13 / math.pi, 1: -5.4}
    tail = sum(share * stats.f(m, 20).sf(c * c / m) for m, share in shares.items())
    assert tail == pytest.approx(0.1, rel=1e-12)


def test_no_solution_is_nan():
    assert math.isnan(tube_critical_value((0, 0)))
