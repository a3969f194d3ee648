"""Bandwidths for the Gaussian kernel estimate of a density."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.attributes import term_of
from nprpy._core.limits import require_time
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._locfit.options import KERNELS, choose
from nprpy._numerics import weights
from nprpy._numerics.binning.bandwidths import settled
from nprpy._numerics.binning.sample import bulk, rounding_step, scan
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.optimise import find_root
from nprpy._numerics.selection import interquartile_range
from nprpy._numerics.sums.line import LineSums
from nprpy._numerics.sums.radial import sum_others
from nprpy._numerics.weights import GAUSSIAN_FACTOR

#: At a bandwidth, a value by which to compare it, and a function that is 0 at a solution.
Method = Callable[[float], tuple[float, float]]

_METHODS = ("AIC", "LCV", "LSCV", "BCV", "SJPI", "GKK")
_TAKE_FIRST_ROOT = ("BCV", "SJPI", "GKK")
_GRID_POINTS = 11
_TOLERANCE = 1e-10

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
    """The criteria for a bandwidth, from sums over all pairs of observations.

    Bandwidths are standard deviations, in a `unit` near the sample's range. A criterion comes with
    its slope in their logarithm.
    """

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
        self._latest = _NO_ROWS  # frees the memory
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


@r_call("locfit::lscv.exact")
def lscv_exact(x: Data, h: float = 0) -> Floats:
    """Exact least-squares cross-validation of a Gaussian kernel estimate, as R's ``lscv.exact``.

    Parameters
    ----------
    x : array_like
        The sample, or ``lp(x, h=)``.
    h : float
        The bandwidth, which is 2.5 standard deviations of the kernel.

    Returns
    -------
    ndarray
        The criterion and the degrees of freedom.

    Examples
    --------
    >>> from nprpy import data, lscv_exact
    >>> lscv_exact(data("faithful").eruptions, 0.5).round(3)
    array([-0.418,  6.53 ])
    """
    if (term := term_of(x)) is not None and term.kind == "lp":
        if checks.number(h, "h"):
            raise TypeError("R would ignore 'h' beside lp(); write h= inside lp()")
        h = term.settings["alpha"][1]
    pairs = Pairs(x)
    sd = pairs.bandwidth(h, "h") / GAUSSIAN_FACTOR
    df = pairs.influences(sd).sum()
    return np.array([pairs.lscv(sd)[0] / pairs.unit, df])


@r_call("locfit::kdeb")
def kdeb(
    x: Data,
    h0: float | None = None,
    h1: float | None = None,
    meth: str | Sequence[str] = _METHODS,
    kern: str = "gauss",
    gf: float = GAUSSIAN_FACTOR,
) -> NamedArray:
    """Six bandwidth selectors for a Gaussian kernel estimate, as R's ``kdeb``.

    Parameters
    ----------
    x : array_like
    h0, h1 : float, optional
        The range of the search, for the *standard deviation* of the kernel. By default it runs
        from 0.01 to 1 times that of `x`. Where it holds no solution, an end is returned.
    meth : str or list
        Any of Akaike's criterion "AIC"; likelihood, least-squares and biased cross-validation
        "LCV", "LSCV" and "BCV"; and the plug-in rules of Sheather and Jones "SJPI", and of Gasser,
        Kneip and Köhler "GKK".
    kern, gf
        Only the defaults are accepted.

    Returns
    -------
    NamedArray
        Each method's bandwidth as `locfit` takes it: 2.5 standard deviations.

    Notes
    -----
    Far outliers and rounded data are met as in `bw_SJ`, unless `h0` or `h1` is given.

    References
    ----------
    Loader, C. (1999). *Local Regression and Likelihood*, chapter 10. Springer.

    Examples
    --------
    >>> from nprpy import data, kdeb
    >>> kdeb(data("faithful").eruptions).round(3)
      AIC   LCV  LSCV   BCV  SJPI   GKK
    0.206 0.257 0.257 0.394 0.381 0.446
    """
    if choose(kern, "kern", KERNELS) != weights.GAUSSIAN:
        raise NotImplementedError("kdeb(): 'kern' is implemented for the Gaussian kernel only")
    if checks.number(gf, "gf") != GAUSSIAN_FACTOR:
        raise TypeError("kdeb(): R would ignore 'gf'; multiply the result by gf / 2.5")
    names = [checks.option(name, "meth", _METHODS) for name in np.ravel(meth).tolist()]
    sample = scan(np.sort(checks.numeric_vector(x, "x")))
    chosen = _select(sample.x, names, h0, h1)
    if h0 is None and h1 is None:
        if (inner := bulk(sample)) is not sample:
            chosen = np.array(list(map(settled, chosen, _select(inner.x, names))))
        if (collapsed := chosen < (step := rounding_step(inner.x)) / 2).any():
            spread = inner.x + np.random.default_rng(0).uniform(-step / 2, step / 2, inner.n)
            chosen = np.where(collapsed, _select(spread, names).clip(step / 2), chosen)
    return NamedArray(GAUSSIAN_FACTOR * chosen, names)


def _select(x: Floats, names: list[str], h0: object = None, h1: object = None) -> Floats:
    """The kernel's standard deviation by each method."""
    pairs = Pairs(x)
    if pairs.x[0] == pairs.x[-1]:
        raise ValueError("'x' is constant, so it has no bandwidth")
    sd = float(pairs.x.std(ddof=1))
    low = 0.01 * sd if h0 is None else pairs.bandwidth(h0, "h0")
    high = sd if h1 is None else pairs.bandwidth(h1, "h1")
    if low >= high:
        ends = f"{low * pairs.unit:g} and {high * pairs.unit:g}"
        raise ValueError(f"'h0' must be below 'h1', but they are {ends}")
    methods = [functools.cache(_method(pairs, name)) for name in names]
    grid = [low * (high / low) ** (k / (_GRID_POINTS - 1)) for k in range(_GRID_POINTS)]
    for point in grid:  # point by point, because the methods share their sums
        for method in methods:
            method(point)
    chosen = [
        _solve(method, grid, name in _TAKE_FIRST_ROOT)
        for name, method in zip(names, methods, strict=True)
    ]
    return np.array([pairs.unit * sd for sd in chosen])


def _method(pairs: Pairs, name: str) -> Method:
    criteria = {"AIC": pairs.aic, "LCV": pairs.lcv, "LSCV": pairs.lscv, "BCV": pairs.bcv}
    if name in criteria:
        return criteria[name]
    factor, power = ROOT_2 * pairs.n**0.1, 1.0
    if name == "SJPI":
        if not (k := pairs.n // 4):
            raise ValueError(f"'x' must have at least 4 values for SJPI, but has {pairs.n}")
        ratio = pairs.roughness_ratio(float(pairs.x[-k] - pairs.x[k - 1]))
        factor, power = (6 * ROOT_2 * ratio) ** (1 / 7), 5 / 7

    def equation(sd: float) -> tuple[float, float]:
        pilot = factor * sd**power
        return pairs.roughness(pilot), math.log(pairs.plug_in(pilot) / sd)

    return equation


def _solve(method: Method, grid: list[float], take_first: bool) -> float:
    """The first or the best root between points of the grid, or else one of its ends."""
    roots = []
    for low, high in itertools.pairwise(grid):
        at_low, at_high = method(low)[1], method(high)[1]
        if (at_low < 0) != (at_high < 0):
            ends = low, high, at_low, at_high
            roots.append(find_root(lambda sd: method(sd)[1], *ends, _TOLERANCE * low).x)
            if take_first:
                break
    if roots:
        return min(roots, key=lambda root: method(root)[0])
    return grid[0] if method(grid[-2])[0] < method(grid[-1])[0] else grid[-1]


@r_call("locfit::sjpi")
def sjpi(x: Data, a: Data) -> NamedArray:
    """The two curves whose crossing is Sheather and Jones' bandwidth, as R's ``sjpi``.

    Parameters
    ----------
    x : array_like
    a : array_like
        Pilot bandwidths. All bandwidths here are standard deviations of the Gaussian kernel.

    Returns
    -------
    NamedArray
        A row for each pilot. The columns are the plug-in bandwidth ``h``, the pilot ``a``, the
        pilot that Sheather and Jones assume for that ``h``, and ``s``, the estimate of ∫f″².

    References
    ----------
    Sheather, S. J. and Jones, M. C. (1991). A reliable data-based bandwidth selection method for
    kernel density estimation. *Journal of the Royal Statistical Society B* 53, 683-690.

    Examples
    --------
    >>> from nprpy import data, sjpi
    >>> sjpi(data("faithful").eruptions, [0.2, 0.3]).round(3)
             h   a            s
    [1,] 0.142 0.2 0.218 18.199
    [2,] 0.175 0.3 0.253  6.402
    """
    pairs, given = Pairs(x), checks.numeric_vector(a, "a")
    require_time(100.0 * pairs.n * len(given), f"{len(given):,} pilot bandwidths", "use fewer")
    pilots = [ROOT_2 * pairs.bandwidth(pilot, "a") for pilot in given.tolist()]
    ratio, unit = pairs.roughness_ratio(interquartile_range(pairs.x)), pairs.unit
    h, s = np.array([list(map(method, pilots)) for method in (pairs.plug_in, pairs.roughness)])
    assumed = 1.357 * ratio ** (1 / 7) * h ** (5 / 7) / ROOT_2
    with np.errstate(over="ignore"):
        table = np.column_stack([h * unit, given, assumed * unit, s * np.float64(unit) ** -5])
    return NamedArray(table, None, ("h", "a", "", "s"))
