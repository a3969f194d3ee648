"""The criteria for the bandwidth of a Gaussian kernel estimate, from sums over all pairs.

Bandwidths here are standard deviations. A criterion comes with its slope in their logarithm.
"""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._locfit.density.pair_kernels import sum_others
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.sums.line import LineSums

ROOT_2 = math.sqrt(2)
_ROOT_2_PI = math.sqrt(2 * math.pi)
#: Up to this size, taking the pairs one at a time is faster than the method of linear cost.
_FEW = 300
_SHORTEST_BATCH = 600
_NO_ROWS: tuple[float, Floats] = 0.0, np.empty(0)
#: A smaller sum than this has too few digits once an observation's own term of 1 is taken off.
_TRUSTED = 1e-4
#: Bandwidths as a share of the range, beyond which the powers in the sums leave the doubles.
_NARROWEST, _WIDEST = 1e-40, 1e40


class Totals(NamedTuple):
    """Σ exp(−u²/2)·uᵏ over the ordered pairs of distinct observations, for k = 0, 2, 4, 6."""

    t0: float
    t2: float
    t4: float
    t6: float


class Pairs:
    """A sample in a `unit` near its range, which all the methods take and give."""

    def __init__(self, x: Data) -> None:
        values = np.sort(checks.numeric_vector(x, "x"))
        self.n = n = len(values)
        if n < 2:
            raise ValueError(f"'x' must have at least 2 values, but has {n}")
        self.unit = binary_unit(float(values[-1] - values[0]))
        self.x = values / self.unit
        self._gaps, steps = np.full(n, np.inf), self.x[1:] - self.x[:-1]
        self._gaps[1:] = steps
        np.minimum(self._gaps[:-1], steps, out=self._gaps[:-1])
        self._totals: dict[float, Totals] = {}
        self._latest = _NO_ROWS

    def bandwidth(self, value: object, name: str) -> float:
        """An argument that is a bandwidth."""
        width = checks.number(value, name, above=0) / self.unit
        if not _NARROWEST < width < _WIDEST:
            raise ValueError(f"{name!r} is {value:g}, out of all proportion to the range of 'x'")
        return width

    def rows(self, sd: float) -> Floats:
        """The sums of `sum_others` for every observation."""
        if self._latest[0] == sd:
            return self._latest[1]
        self._latest = _NO_ROWS  # frees its room
        x, out = self.x, np.zeros((5, self.n))
        direct = np.arange(self.n) if self.n <= _FEW else self._sum_in_linear_time(sd, out)
        map_blocks(
            lambda start, stop: sum_others(x, self._gaps, sd, direct[start:stop], out),
            len(direct),
            cost_each=1.0 * self.n,
        )
        self._latest = sd, out
        self._totals[sd] = Totals(*(out[:4] @ np.exp(out[4])).tolist())
        return out

    def _sum_in_linear_time(self, sd: float, out: Floats) -> Ints:
        """Fill in `rows`, and return those whose sums are too small to be trusted."""
        sums = LineSums(self.x, np.ones((1, self.n)), sd, None, 7)
        step = max(_SHORTEST_BATCH, self.n // 16)

        def keep(batch: slice) -> None:
            for start in range(batch.start, batch.stop, step):
                part = slice(start, min(start + step, batch.stop))
                out[:4, part] = sums.at(self.x[part])[0][0, ::2]

        sums.each_batch(self.x, keep)
        out[0] -= 1
        return np.flatnonzero(~(out[0] > _TRUSTED))

    def totals(self, sd: float) -> Totals:
        """The sums over all the rows."""
        if sd not in self._totals:
            self.rows(sd)
        return self._totals[sd]

    def influences(self, sd: float) -> Floats:
        """Each observation's share in the estimate at itself."""
        rows = self.rows(sd)
        return np.asarray(1 / (1 + rows[0] * np.exp(rows[4])))

    def aic(self, sd: float) -> tuple[float, float]:
        """Akaike's criterion, up to a constant."""
        own, rows = self.influences(sd), self.rows(sd)
        value = self.n * math.log(sd) + float((np.log(own) + own).sum())
        return 2 * value, 2 * (self.n - float((rows[1] * np.exp(rows[4])) @ (own + own * own)))

    def lcv(self, sd: float) -> tuple[float, float]:
        """Likelihood cross-validation, up to a constant."""
        rows = self.rows(sd)
        value = self.n * math.log(sd) - float((np.log(rows[0]) + rows[4]).sum())
        return value, self.n - float((rows[1] / rows[0]).sum())

    def lscv(self, sd: float) -> tuple[float, float]:
        """Least-squares cross-validation."""
        n, once, twice = self.n, self.totals(sd), self.totals(ROOT_2 * sd)
        square, cross = 1 / (ROOT_2 * n * n), 2 / (n * (n - 1))
        value = square * (n + twice.t0) - cross * once.t0
        slope = square * twice.t2 - cross * once.t2 - value
        return value / (_ROOT_2_PI * sd), slope / (_ROOT_2_PI * sd)

    def bcv(self, sd: float) -> tuple[float, float]:
        """Biased cross-validation."""
        t0, t2, t4, t6 = self.totals(ROOT_2 * sd)
        value = 1 + (t4 - 6 * t2 + 3 * t0) / (16 * self.n)
        slope = (t6 - 10 * t4 + 15 * t2) / (16 * self.n) - value
        divisor = ROOT_2 * _ROOT_2_PI * self.n * sd
        return value / divisor, slope / divisor

    def roughness(self, pilot: float, order: int = 2) -> float:
        """The estimate of the integrated square of the second or third derivative."""
        n, (t0, t2, t4, t6) = self.n, self.totals(pilot)
        total = t4 - 6 * t2 + 3 * (t0 + n) if order == 2 else 15 * (t0 + n + t4) - 45 * t2 - t6
        return total / (_ROOT_2_PI * n * (n - 1)) / pilot ** (2 * order + 1)

    def plug_in(self, pilot: float) -> float:
        """The bandwidth that is best for the `roughness` at this pilot bandwidth."""
        return math.pow(ROOT_2 * _ROOT_2_PI * self.n * self.roughness(pilot), -1 / 5)

    def roughness_ratio(self, quartile_range: float) -> float:
        """Sheather and Jones' ratio of the two roughnesses, at pilots for a normal density."""
        if quartile_range < _NARROWEST:
            raise ValueError("the quartiles of 'x' coincide, so there is no plug-in bandwidth")
        second = self.roughness(0.92 * quartile_range * self.n ** (-1 / 7))
        return second / self.roughness(0.912 * quartile_range * self.n ** (-1 / 9), 3)
