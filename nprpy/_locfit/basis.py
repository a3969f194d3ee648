"""The monomials of a local polynomial."""

import functools
import itertools
import math
from collections import Counter

import numpy as np

from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.layout import Plan

Powers = tuple[int, ...]

MOST_COEFFICIENTS = 300


class Basis:
    """Monomials in R's order: by degree, then 11, 12, …, 22, ….

    A product kernel has no cross terms. The monomials are not divided by factorials, and their
    arguments are offsets in bandwidths.
    """

    def __init__(self, d: int, deg: int, product: bool) -> None:
        self.d, self.deg, self.product = d, deg, product
        self.monomials = [
            tuple(Counter(axes)[j] for j in range(d))
            for degree in range(deg + 1)
            for axes in _axes(d, degree, product)
        ]
        self.size = len(self.monomials)
        if self.size > MOST_COEFFICIENTS:
            raise ValueError(
                f"deg={deg} gives {self.size} coefficients for {d} predictors, and the limit is "
                f"{MOST_COEFFICIENTS}; lower 'deg'"
            )
        self.powers = np.array(self.monomials, dtype=np.int64)
        self.factorials = np.array([math.prod(map(math.factorial, m)) for m in self.monomials])
        self._position = {monomial: k for k, monomial in enumerate(self.monomials)}
        self.plan = self._plan()
        self._targets: dict[tuple[int, ...], Ints] = {}

    def _plan(self) -> Plan:
        steps = [(0, 0)]
        for monomial in self.monomials[1:]:
            axis = _last_axis(monomial)
            steps.append((self._position[_raised(monomial, axis, -1)], axis))
        runs, known = [(0, 0)], {self.monomials[0]: 0}

        def run_of(head: Powers) -> int:
            if head not in known:
                axis = _last_axis(head)
                runs.append((run_of(_raised(head, axis, -1 if axis else -3)), axis))
                known[head] = len(runs) - 1
            return known[head]

        def place(product: list[int]) -> int:
            within = product[0] % 3
            return 3 * run_of((product[0] - within, *product[1:])) + within

        pairs = [list(map(place, row)) for row in (self.powers[:, None] + self.powers).tolist()]
        return Plan(*(np.array(part, dtype=np.int64) for part in (steps, runs, pairs)))

    def at(self, offsets: Floats) -> Floats:
        """The p × m monomials of d × m offsets."""
        values = np.empty((self.size, offsets.shape[1]))
        values[0] = 1.0
        for k, (parent, axis) in enumerate(self.plan.steps[1:].tolist(), start=1):
            np.multiply(values[parent], offsets[axis], out=values[k])
        return values

    def derivative(self, axes: tuple[int, ...]) -> Floats:
        """The matrix that turns the monomials into their derivatives along `axes`."""
        matrix = np.zeros((self.size, self.size))
        for k, monomial in enumerate(self.monomials):
            factor = 1
            for axis in axes:
                factor, monomial = factor * monomial[axis], _raised(monomial, axis, -1)
            if factor:
                matrix[k, self._position[monomial]] = factor
        return matrix

    def derivative_at_origin(self, axes: tuple[int, ...]) -> Floats:
        """The derivative of each monomial along `axes`, at 0."""
        values, k = np.zeros(self.size), self._position.get(tuple(map(axes.count, range(self.d))))
        if k is not None:
            values[k] = self.factorials[k]
        return values

    def targets(self, deriv: tuple[int, ...]) -> Ints:
        """The coefficient that estimates a derivative, then those of its slopes if R keeps them."""
        if deriv not in self._targets:
            own = tuple(deriv.count(j) for j in range(self.d))
            most = self.deg - 1 if self.d == 1 else min(self.deg - 1, 0 if self.product else 1)
            higher = [_raised(own, j, 1) for j in range(self.d)] if len(deriv) <= most else []
            self._targets[deriv] = np.array([self._position[m] for m in (own, *higher)], np.int64)
        return self._targets[deriv]

    def derivative_factors(self, units: Floats) -> Floats:
        """What turns coefficients into derivatives, for each row of m × d `units`."""
        factors: Floats = self.factorials * self.at(1 / units.T).T
        return factors


@functools.cache
def basis_for(d: int, deg: int, product: bool) -> Basis:
    """The shared basis of this shape."""
    return Basis(d, deg, product)


def _axes(d: int, degree: int, product: bool) -> list[tuple[int, ...]]:
    if product and degree:
        return [(j,) * degree for j in range(d)]
    return list(itertools.combinations_with_replacement(range(d), degree))


def _last_axis(monomial: Powers) -> int:
    return max(j for j, power in enumerate(monomial) if power)


def _raised(monomial: Powers, axis: int, by: int) -> Powers:
    return (*monomial[:axis], monomial[axis] + by, *monomial[axis + 1 :])
