"""The sorted sample: bandwidths at any points, and polynomial moments over their windows."""

import copy
import functools
import itertools
import math
import threading
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nprpy._core.limits import MOST_OPERATIONS, require_time
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.layout import (
    BANDWIDTH,
    BASE,
    CHUNK_WIDTH,
    LEFT_OUT,
    NO_ROW,
    OFFSETS,
    ONES,
    RESPONSE,
    Likelihood,
    Plan,
    Rows,
    Sums,
)
from nprpy._locfit.kernels.windows import all_distances, neighbours_on_line, window_sums
from nprpy._locfit.model import LocfitModel
from nprpy._numerics import sorting, weights

Powers = tuple[int, ...]

MOST_COEFFICIENTS = 300

# Beyond these many bandwidths a weight is too small for a double.
_REACH = {weights.GAUSSIAN: 15.1, weights.EXPONENTIAL: 237.0, weights.PARAMETRIC: 1e300}
_WORTH_ESTIMATING = 2e5
#: Up to this size NumPy's own sort is fast enough, and needs no compiling.
_FEW_ROWS = 20_000
_DISTANCES_AT_ONCE = 2**16
_ENDS = np.array([[0], [-1]])
_NO_LIMITS = np.array([[-np.inf], [np.inf]])

_LEAST_SQUARES = Likelihood()

#: A bandwidth, as (rank, stretch, floor): the scaled distance to the neighbour of that rank times
#: the stretch, or the floor if that is more.
Neighbourhood = tuple[int, float, float]
#: A chunk, its moments, and the arguments `whole` and `picked` of `window_sums`.
Workspace = tuple[Floats, Floats, bool | None, Ints | None]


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
        """The factors from coefficients to derivatives, for each row of m × d `units`."""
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


class Windows:
    """A sample sorted on its first predictor, with a weight function and a basis.

    `columns` are the per-row values that `Rows.table` holds after the predictors.
    """

    def __init__(self, x: Floats, columns: Sequence[Floats], model: LocfitModel) -> None:
        self.d, self.n = d, _ = x.shape
        self.scale = model.scale
        self.basis = basis_for(d, model.deg, model.product)
        self._first = first = x[0]
        unsorted = [first, *columns] if d == 1 else [*x, *columns]
        if d == 1 and not columns:  # values sort several times as fast as they are ranked
            table = np.sort(x)
        elif sorting.is_sorted(first):
            table = np.array(unsorted)
        else:
            self.order = _sorting_order(first)
            table = sorting.gather(unsorted, self.order)
        self.table = table
        #: The range of the data, 2 × d.
        self.extent = (
            np.array([np.minimum.reduce(table[:d], 1), np.maximum.reduce(table[:d], 1)])
            if d > 1
            else table[0].take(_ENDS)
        )
        #: The centre and the units of the global fit, 2 × d, which `vertex_sites` fills in.
        self.frame = np.empty((2, d))
        self.masked = model.xlim is not None or any(model.sides)
        limits = None
        if self.masked:
            box = _NO_LIMITS.repeat(d, axis=1) if model.xlim is None else model.xlim
            limits = np.vstack([box, model.sides])
        kind, spherical = model.kern, None if model.product or d == 1 else True
        other_kind, reach = None if kind == weights.TRICUBE else kind, _REACH.get(kind, 1.0)
        self.rows = Rows(table, model.scale, limits, kind, other_kind, reach, spherical)

    @functools.cached_property
    def order(self) -> Ints:
        """For each column of the table, its position in the sample."""
        return np.arange(self.n) if sorting.is_sorted(self._first) else _sorting_order(self._first)

    def neighbour_count(self, nn: float) -> int:
        """How many observations a share of the data is."""
        return int(self.n * min(nn, 1e200) + 1e-12)

    def neighbourhood(self, count: int, floor: float) -> Neighbourhood:
        """The rule for windows that hold `count` observations, and are at least `floor` wide.

        Beyond the last neighbour they are stretched as if the data went on.
        """
        rank = min(count or 1, self.n)
        return rank, (count / rank) ** (1 / self.d), floor

    def bandwidths(self, points: Floats, rule: Neighbourhood) -> Floats:
        """The bandwidth at each of m × d points."""
        (rank, stretch, floor), m, rows = rule, len(points), self.rows
        distances = np.empty(m)
        if not stretch:
            distances.fill(floor)
            return distances
        if self.d == 1:
            neighbours_on_line(self.table[0], points, rank, distances)
            distances /= self.scale[0]
        else:
            self._require_time(2.0 * m * self.n * self.d, m)
            step = _DISTANCES_AT_ONCE // self.n + 1

            def select(start: int, stop: int) -> None:
                scratch = np.empty((min(step, stop - start), self.n))
                for first in range(start, stop, step):
                    block = scratch[: stop - first]
                    part = slice(first, first + len(block))
                    all_distances(rows, points[part], block)
                    block.partition(rank - 1)
                    distances[part] = block[:, rank - 1]

            map_blocks(select, m, cost_each=(1 + 0.4 * self.d) * self.n)
            distances = np.sqrt(distances) if rows.spherical else distances
        distances = distances if stretch == 1 else distances * stretch
        return np.maximum(distances, floor) if floor else distances

    def sites(self, points: Floats, bandwidths: Floats | float) -> Floats:
        """Points and their bandwidths, as the kernels take them."""
        sites = np.empty((len(points), self.d + 2))
        sites[:, :BANDWIDTH], sites[:, BANDWIDTH], sites[:, LEFT_OUT] = points, bandwidths, NO_ROW
        return sites

    def units(self, sites: Floats) -> Floats:
        """The m × d lengths in which each site's polynomial measures its offsets."""
        h = sites[:, BANDWIDTH, None]
        return np.where(h > 0, h, 1.0) * self.scale

    def workspace(self, extra_rows: int = 0) -> Workspace:
        """Scratch arrays for this thread's pass."""
        return _recent.workspace(self.basis, len(self.rows.table), extra_rows, self.masked)

    def pass_cost(self, sites: Floats, per_row: float) -> float:
        """Rough nanoseconds for a pass over one window. Refuses a pass that cannot finish."""
        m, rows = len(sites), float(self.n)
        per_row += 0.6 * len(self.basis.plan.runs)
        if m * rows * per_row > _WORTH_ESTIMATING:
            radius = float(sites[:, BANDWIDTH].sum()) / m * self.rows.reach * float(self.scale[0])
            rows *= min(2 * radius / (float(self.extent[1, 0] - self.extent[0, 0]) or math.inf), 1)
            self._require_time(m * rows * per_row, m)
        return 300 + rows * per_row

    def _require_time(self, operations: float, m: int) -> None:
        if operations > MOST_OPERATIONS:
            what = f"fitting {self.n:,} rows at {m:,} vertices"
            require_time(operations, what, "use an 'ev' with fewer vertices")

    def sums(
        self, sites: Floats, coefs: Floats | None = None, likelihood: Likelihood = _LEAST_SQUARES
    ) -> Sums:
        """The sums of a likelihood at the polynomials `coefs`, or else of least squares at 0."""
        m, p = len(sites), self.basis.size
        sums = Sums(
            np.empty((m, p, p)), np.empty((m, p, p)), np.empty((m, p)), np.empty(m), np.empty(m)
        )
        self.recompute(sites, coefs, likelihood, sums, np.arange(m))
        return sums

    def recompute(
        self, sites: Floats, coefs: Floats | None, likelihood: Likelihood, sums: Sums, which: Ints
    ) -> None:
        """Fill in the `sums` of the sites `which`, at their current `coefs`."""
        rows, plan = self.rows, self.basis.plan
        slow = likelihood.other_link or likelihood.censored
        cost = self.pass_cost(sites, 1 if coefs is None else 24 if slow else 4)

        def add_up(start: int, stop: int) -> None:
            scratch = self.workspace()
            window_sums(rows, plan, sites, which[start:stop], sums, *scratch, coefs, likelihood)

        map_blocks(add_up, len(which), cost_each=cost)

    def squared_mass(self, sites: Floats) -> Floats:
        """Σ W² at each site."""
        bare = copy.copy(self)
        bare.rows = self.rows._replace(table=self.table[: self.d + 1])
        bare.basis = basis_for(self.d, 0, False)
        return bare.sums(sites).spread[:, 0, 0]


def _new_workspace(basis: Basis, table_rows: int, extra_rows: int, masked: bool) -> Workspace:
    runs = len(basis.plan.runs)
    height = OFFSETS + basis.d + max(basis.size, runs) + extra_rows
    memory = np.empty(height * CHUNK_WIDTH + 8)
    start = -memory.ctypes.data % 64 // 8  # vector loads are slow across cache lines
    chunk = memory[start : start + height * CHUNK_WIDTH].reshape(height, -1)
    # Neutral values, for the rows that the table does not fill.
    chunk[ONES], chunk[RESPONSE + table_rows - basis.d : BASE], chunk[BASE] = 1.0, 1.0, 0.0
    moments = np.empty((3, 3 * runs))
    if basis.d > 1 or masked:
        return chunk, moments, None, np.empty(CHUNK_WIDTH, np.int64)
    return chunk, moments, True, None


class _Recent(threading.local):
    """Each thread keeps its last workspaces, since making one costs as much as a small pass."""

    def __init__(self) -> None:
        self.workspace = functools.lru_cache(maxsize=2)(_new_workspace)


_recent = _Recent()


def _sorting_order(x: Floats) -> Ints:
    return x.argsort() if len(x) <= _FEW_ROWS else sorting.argsort(x)
