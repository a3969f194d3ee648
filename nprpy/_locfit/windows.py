"""The data arranged for local fitting: bandwidths at any points, and sums over their windows."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core.limits import MOST_OPERATIONS, require_time
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._locfit.basis import basis_for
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
    Rows,
    Sums,
)
from nprpy._locfit.kernels.neighbours import all_distances, neighbours_on_line
from nprpy._locfit.kernels.sums import window_sums
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.scratch import reused
from nprpy._numerics import sorting, weights

# Beyond these many bandwidths a weight is too small for a double.
_REACH = {weights.GAUSSIAN: 15.1, weights.EXPONENTIAL: 237.0, weights.PARAMETRIC: 1e300}
_WORTH_ESTIMATING = 2e5
_TALLEST_KEPT = 200
_FEW_ROWS = 20_000
_DISTANCES_AT_ONCE = 2**16
_ENDS = np.array([[0], [-1]])
_NO_LIMITS = np.array([[-np.inf], [np.inf]])


_LEAST_SQUARES = Likelihood()


#: A chunk; its moments; True if windows are whole stretches of the table; or else a chunk's rows.
Workspace = tuple[Floats, Floats, bool | None, Ints | None]


class Neighbourhood(NamedTuple):
    """A bandwidth: the scaled distance to the neighbour of some rank times `stretch`, or `floor` if
    that is more. Beyond the last neighbour it is stretched as if the data went on."""

    rank: int
    stretch: float
    floor: float


class Windows:
    """A sample sorted on its first predictor, with a weight function and a basis.

    `columns` are the per-row values that `Rows.table` holds after the predictors. With `rough`, a
    large sample is only sorted as well as the model's own bandwidth needs, and has no `order`.
    """

    #: For each column of the table, its position in the sample.
    order: Ints

    def __init__(
        self, x: Floats, columns: Sequence[Floats], model: LocfitModel, rough: bool = False
    ) -> None:
        self.d, self.n = d, n = x.shape
        self.scale = model.scale
        self.basis = basis_for(d, model.deg, model.product)
        self.table = table = np.empty((d + len(columns), n))
        sources = [x[0], *columns] if d == 1 else [*x, *columns]
        slack, self.order = 0.0, _arrange(sources, table)
        #: The range of the data, 2 × d.
        self.extent = (
            np.array([np.minimum.reduce(table[:d], 1), np.maximum.reduce(table[:d], 1)])
            if slack or d > 1
            else table[0].take(_ENDS)
        )
        self.masked = model.xlim is not None or any(model.sides)
        limits = None
        if self.masked:
            box = _NO_LIMITS.repeat(d, axis=1) if model.xlim is None else model.xlim
            limits = np.vstack([box, model.sides])
        kind, spherical = model.kern, None if model.product or d == 1 else True
        other_kind, reach = None if kind == weights.TRICUBE else kind, _REACH.get(kind, 1.0)
        self.rows = Rows(table, model.scale, limits, kind, other_kind, reach, spherical, slack)

    def neighbour_count(self, nn: float) -> int:
        """How many observations a share of the data is."""
        return int(self.n * min(nn, 1e200) + 1e-12)

    def neighbourhood(self, count: int, floor: float) -> Neighbourhood:
        """The rule for windows that hold `count` observations, and are at least `floor` wide."""
        rank = min(max(count, 1), self.n)
        return Neighbourhood(rank, (count / rank) ** (1 / self.d), floor)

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
                room = np.empty((min(step, stop - start), self.n))
                for first in range(start, stop, step):
                    block = room[: stop - first]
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
        """This thread's room for a pass."""
        runs = len(self.basis.plan.runs)
        height = OFFSETS + self.d + max(self.basis.size, runs) + extra_rows
        shape = height, runs, self.d > 1 or self.masked, len(self.rows.table) - self.d
        return reused(_workspace, *shape) if height < _TALLEST_KEPT else _workspace(*shape)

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
        self.summation(sites, coefs, likelihood, sums)(np.arange(m))
        return sums

    def summation(
        self, sites: Floats, coefs: Floats | None, likelihood: Likelihood, sums: Sums
    ) -> Callable[[Ints], None]:
        """What renews the `sums` of some of the sites, at the `coefs` that they then have."""
        rows, plan = self.rows, self.basis.plan
        slow = likelihood.other_link or likelihood.censored
        cost = self.pass_cost(sites, 1 if coefs is None else 24 if slow else 4)

        def renew(which: Ints) -> None:
            def add_up(start: int, stop: int) -> None:
                room = self.workspace()
                window_sums(rows, plan, sites, which[start:stop], sums, *room, coefs, likelihood)

            map_blocks(add_up, len(which), cost_each=cost)

        return renew

    def squared_mass(self, sites: Floats) -> Floats:
        """Σ W² at each site."""
        bare = copy.copy(self)
        bare.rows = self.rows._replace(table=self.table[: self.d + 1])
        bare.basis = basis_for(self.d, 0, False)
        return bare.sums(sites).spread[:, 0, 0]


def _workspace(height: int, runs: int, picks: bool, columns: int) -> Workspace:
    """The rows that a table of so many further `columns` does not fill get their neutral values."""
    memory = np.zeros(height * CHUNK_WIDTH + 8)
    start = -memory.ctypes.data % 64 // 8  # vector loads are slow across cache lines
    chunk = memory[start : start + height * CHUNK_WIDTH].reshape(height, -1)
    chunk[ONES], chunk[RESPONSE + columns : BASE] = 1.0, 1.0
    moments = np.empty((3, 3 * runs))
    if picks:
        return chunk, moments, None, np.empty(CHUNK_WIDTH, np.int64)
    return chunk, moments, True, None


def _allowed_slack(model: LocfitModel) -> float:
    """How far out of order the rows may be. Neighbours and left-out rows need it to be 0."""
    fixed = not model.nn and model.acri == "none" and model.ev.type != "crossval"
    return model.h * float(model.scale[0]) / 16 if fixed else 0.0


def _arrange(columns: Sequence[Floats], table: Floats) -> Ints:
    """Fill the table with the columns, in the order that sorts the first."""
    if table.shape[1] <= _FEW_ROWS:
        if sorting.is_sorted(columns[0]):
            table[:] = columns
            return np.arange(table.shape[1])
        order = columns[0].argsort()
        for k, column in enumerate(columns):
            column.take(order, out=table[k], mode="clip")
        return order
    order = sorting.argsort(columns[0])
    for column, row in zip(columns, table, strict=True):
        column.take(order, out=row, mode="clip")
    return order
