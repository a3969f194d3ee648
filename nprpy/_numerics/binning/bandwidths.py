"""R's rules for a density's bandwidth, and the binned distances between pairs that they use."""

import math
from typing import Literal, NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.types import Floats
from nprpy._numerics.binning.grids import accumulate, convolve, grid_size, hermite_sum, lag_products
from nprpy._numerics.binning.kernels import add_to_bins, workspace
from nprpy._numerics.binning.sample import (
    MOST_BINS,
    SHORTCUT_ERROR,
    ClosedLine,
    ScannedSample,
    bulk,
    rounding_step,
    without_heaps,
)
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.optimise import find_root, minimise

#: Up to this sample size bins are R's, whose bin around 0 is twice as wide as the rest. In larger
#: samples that bin would pass for a heap of ties, and drag the bandwidth down.
MOST_FOR_R_BINS = 10_000
_FINE_BINS = 150

_R_BINS = 1000
_ROOT_PI = math.sqrt(math.pi)
_MOST_WIDENINGS, _MOST_DESCENTS = 99, 8


class Pairs(NamedTuple):
    """How many ordered pairs of `n` observations lie each number of bins apart.

    Lengths are in a `unit` near the range, so that their powers neither overflow nor vanish.
    """

    products: Floats
    n: int
    width: float
    unit: float

    def sum(self, h: float, order: int) -> float:
        """Σ He(u)·e^(−u²/2) over all ordered pairs, equal ones too, with u = distance/h."""
        return hermite_sum(self.products, self.width / h, order)

    def is_heaped(self, h: float) -> bool:
        """Whether far more pairs are tied than are `h` apart, in the data's units."""
        # Linear binning puts some tied pairs one bin apart.
        lag = min(max(round(h / self.unit / self.width), 2), len(self.products) - 1)
        return bool(self.products[0] - self.n > 2 * self.products[lag])

    def given(self, value: float | None, name: str, default: float) -> float:
        """An argument that is a length, in the unit."""
        if value is None:
            return default
        least, most = 1e-30 * self.unit, 1e30 * self.unit
        return checks.number(value, name, above=0, at_least=least, at_most=most) / self.unit

    def search_range(self, lower: float | None, upper: float | None, top: float) -> list[float]:
        """The ends of a search in the unit, by default a tenth of `top` and `top`."""
        top /= self.unit
        ends = [self.given(lower, "lower", 0.1 * top), self.given(upper, "upper", top)]
        if ends[0] >= ends[1]:
            low, high = (end * self.unit for end in ends)
            raise ValueError(f"'lower' must be below 'upper', but they are {low:g} and {high:g}")
        return ends


def r_pairs(sample: ScannedSample, bins: int) -> Pairs:
    """The pairs in R's bins."""
    sample.require_varying()
    width = max(sample.span() * 1.01 / bins, 5e-324)
    return _counted(sample, width, bins, sample.n <= MOST_FOR_R_BINS)


def fine_pairs(ordered: Floats, h: float, reach: float, step: float) -> Pairs:
    """The pairs up to `reach` apart, in bins that are fine for bandwidths down to a tenth of `h`.

    Values that were rounded to a `step` count as spread evenly over it.
    """
    line = ClosedLine(ordered, reach / 2 + step)
    width = max(h / _FINE_BINS, line.length / MOST_BINS)
    parts = math.ceil(step / width)
    # Values on the lattice then fall in the middles of bins, where rounding cannot move them.
    width = step / parts if parts > 1 else width
    places = line.places + (width / 2 - line.places[0])
    pairs = _counted(ScannedSample(places, 0.0, line.length), width, 2 * MOST_BINS, False)
    if parts < 2:
        return pairs
    others = pairs.products[: int(reach / width) + 2 * parts] / 2
    others[0] = pairs.products[0] - pairs.n
    spread = convolve(np.r_[others[:0:-1], others], np.arange(parts, 0, -1) / parts**2)
    products = 2 * spread[len(others) - 1 :]
    products[0] = products[0] / 2 + pairs.n
    return pairs._replace(products=products)


def _counted(sample: ScannedSample, width: float, most: int, truncate: bool) -> Pairs:
    whole, unit = math.trunc if truncate else math.floor, binary_unit(sample.span())
    first, last = whole(sample.low / width), whole(sample.high / width)

    def add(start: int, stop: int, counts: Floats) -> None:
        add_to_bins(sample.x[start:stop], width, float(first), truncate, workspace(), counts)

    counts = accumulate(add, sample.n, (min(last - first, most) + 1,), 1)
    return Pairs(np.rint(lag_products(counts)), sample.n, width / unit, unit)


def silverman(sample: ScannedSample) -> float:
    """`bw_nrd0` of a checked sample."""
    sd = sample.sd()
    spread = min(sd, sample.quantile_gap() / 1.34) or sd or abs(sample.low) or 1.0
    return 0.9 * spread * math.pow(sample.n, -0.2)


def scott(sample: ScannedSample) -> float:
    """`bw_nrd` of a checked sample."""
    return 1.06 * min(sample.sd(), sample.quantile_gap() / 1.34) * math.pow(sample.n, -0.2)


def settled(rough: float, fine: float) -> float:
    """R's `rough` answer if it is near the `fine` one, and otherwise that."""
    return rough if abs(rough - fine) <= SHORTCUT_ERROR * fine else fine


def _is_coarse(pairs: Pairs, h: float) -> bool:
    """Whether R's bins may have moved a bandwidth by much."""
    return h < pairs.width * pairs.unit * (6 if pairs.n <= MOST_FOR_R_BINS else 2.5)


def _unrefined(pairs: Pairs, h: float) -> float:
    """The answer from bins that the user has made coarse."""
    if h < (width := pairs.width * pairs.unit):
        warn(
            f"the bins ({width:.3g} wide) are wider than the bandwidth, which is therefore "
            "unreliable; raise 'nb', or leave it out"
        )
    return h


def cross_validated(
    sample: ScannedSample,
    kind: Literal["unbiased", "biased"],
    nb: int = _R_BINS,
    lower: float | None = None,
    upper: float | None = None,
    tol: float | None = None,
    *,
    warns: bool = True,
) -> float:
    """`bw_ucv` or `bw_bcv` of a checked sample."""
    score = _unbiased_score if kind == "unbiased" else _biased_score

    def search(pairs: Pairs, top: float) -> tuple[float, int]:
        """The minimiser, and −1 or 1 if it is at the lower or the upper end."""
        low, high = pairs.search_range(lower, upper, top)
        tolerance = pairs.given(tol, "tol", 0.1 * low)
        h = minimise(lambda h: score(pairs, h), low, high, tol=tolerance).x
        return h * pairs.unit, (h > high - tolerance) - (h < low + tolerance)

    def refined(ordered: Floats, top: float, step: float) -> tuple[float, int]:
        """The same from fine bins, going on below the range while the score falls."""
        reach = 20 * max(top, upper or 0)
        found = search(fine_pairs(ordered, top, reach, step), top)
        if found[1] >= 0 or lower is not None or upper is not None:
            return found
        # Heaps of ties send the score down without limit, and say nothing of the rest.
        if len(rest := without_heaps(ordered)) < len(ordered):
            ordered = rest
            if (found := search(fine_pairs(rest, top, reach, step), top))[1] >= 0:
                return found
        narrower = top
        for _ in range(_MOST_DESCENTS):
            if (narrower := narrower / 5) < step / 2:
                return found
            below = search(fine_pairs(ordered, narrower, 20 * narrower, step), narrower)
            if below[1] >= 0:
                return below[0], 0
        # So do repeats of many values, as in a resample.
        return search(fine_pairs(np.unique(ordered), top, reach, step), top)

    pairs, factor = r_pairs(sample, bins := grid_size(nb, "nb")), 1.144 * sample.n**-0.2
    h, end = search(pairs, top := factor * sample.sd())
    if bins < _R_BINS:
        h = _unrefined(pairs, h)
    else:
        inner = bulk(sample) if lower is None and upper is None else sample
        doubted = inner is not sample or _is_coarse(pairs, h) or (end < 0 and lower is None)
        if doubted or pairs.is_heaped(h):
            ordered = np.sort(sample.x)
            step = rounding_step(ordered) if lower is None else 0.0
            if doubted or h < step / 2:
                top = top if inner is sample else factor * inner.sd()
                fine, fine_end = refined(ordered, top, step)
                if fine < step / 2 and upper is None:
                    fine, fine_end = step / 2, 0
                if settled(h, fine) != h:
                    h, end = fine, fine_end
    if end and warns:
        warn("minimum occurred at one end of the range")
    return h


def _unbiased_score(pairs: Pairs, h: float) -> float:
    n = pairs.n
    others = pairs.sum(math.sqrt(2) * h, 0) - n - math.sqrt(8) * (pairs.sum(h, 0) - n)
    return (1 + others / n) / (2 * n * h * _ROOT_PI)


def _biased_score(pairs: Pairs, h: float) -> float:
    n = pairs.n
    return (1 + (pairs.sum(math.sqrt(2) * h, 4) - 3 * n) / (16 * n)) / (2 * n * h * _ROOT_PI)


def sheather_jones(
    sample: ScannedSample,
    nb: int = _R_BINS,
    lower: float | None = None,
    upper: float | None = None,
    method: str = "ste",
    tol: float | None = None,
    *,
    range_from_sd: bool = False,
) -> float:
    """`bw_SJ` of a checked sample. MASS takes the `range_from_sd`, and so stops elsewhere."""
    pairs, sd = r_pairs(sample, bins := grid_size(nb, "nb")), sample.sd()
    spread = min(sd, sample.quantile_gap() / 1.349)

    def solve(pairs: Pairs, scale: float) -> float:
        top = 1.144 * scale * sample.n**-0.2
        return pairs.unit * _solve(pairs, spread / pairs.unit, top, lower, upper, method, tol)

    h = 0.0
    if bins < _R_BINS or not 0 < spread < pairs.width * pairs.unit:
        h = solve(pairs, sd if range_from_sd else spread)
    if bins < _R_BINS:
        return _unrefined(pairs, h)
    if not (coarse := _is_coarse(pairs, h)) and not pairs.is_heaped(h):
        return h
    ordered = np.sort(sample.x)
    step = rounding_step(ordered) if lower is None and upper is None else 0.0
    if not coarse and h >= step / 2:
        return h
    fine = solve(fine_pairs(ordered, spread * sample.n**-0.2, 12 * spread, step), spread)
    return settled(h, max(fine, step / 2))


def _solve(
    pairs: Pairs,
    spread: float,
    top: float,
    lower: float | None,
    upper: float | None,
    method: str,
    tol: float | None,
) -> float:
    """Sheather and Jones's bandwidth. It and `spread` are in the unit of the `pairs`."""
    n = pairs.n

    def functional(g: float, order: int) -> float:
        """The integral of the density's squared second or third derivative."""
        total = pairs.sum(g, order) * (1 if order == 4 else -1) if g > 1e-40 else 0.0
        if not total > 0:
            raise ValueError("'x' is too tied or too sparse for this bandwidth: try bw_nrd0")
        return total / (n * (n - 1) * math.sqrt(2 * math.pi) * g ** (order + 1))

    def plug_in(g: float) -> float:
        return math.pow(2 * _ROOT_PI * n * functional(g, 4), -0.2)

    third = functional(1.23 * spread * n ** (-1 / 9), 6)
    if method == "dpi":
        return plug_in((2.394 / (n * third)) ** (1 / 7))
    factor = 1.357 * (functional(1.24 * spread * n ** (-1 / 7), 4) / third) ** (1 / 7)

    def excess(h: float) -> float:
        return plug_in(factor * h ** (5 / 7)) - h

    low, high = pairs.search_range(lower, upper, top)
    at_low, at_high, widenings = excess(low), excess(high), 0
    while at_low * at_high > 0:
        if widenings == _MOST_WIDENINGS or (lower is not None and upper is not None):
            raise ValueError("no solution in the range of bandwidths from 'lower' to 'upper'")
        if widenings % 2:
            at_low = excess(low := low / 1.2)
        else:
            at_high = excess(high := high * 1.2)
        widenings += 1
    tolerance = pairs.given(tol, "tol", 0.1 * low)
    return find_root(excess, low, high, at_low, at_high, tolerance).x
