"""R's rules for a density's bandwidth, on a sample that has been checked."""

import math
from typing import Literal

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.types import Floats
from nprpy._numerics.binning.grids import accumulate, grid_size, hermite_sum, lag_products
from nprpy._numerics.binning.kernels import add_to_bins, workspace
from nprpy._numerics.binning.sample import ScannedSample
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.optimise import find_root, minimise

#: Up to this sample size bins are R's, whose bin around 0 is twice as wide as the rest. In larger
#: samples that bin would pass for a heap of ties, and drag the bandwidth down.
_MOST_FOR_R_BINS = 10_000
_ROOT_PI = math.sqrt(math.pi)
_MOST_WIDENINGS = 99


def silverman(sample: ScannedSample) -> float:
    """`bw_nrd0` of a checked sample."""
    sd = sample.sd()
    spread = min(sd, sample.quantile_gap() / 1.34) or sd or abs(sample.low) or 1.0
    return 0.9 * spread * math.pow(sample.n, -0.2)


def scott(sample: ScannedSample) -> float:
    """`bw_nrd` of a checked sample."""
    return 1.06 * min(sample.sd(), sample.quantile_gap() / 1.34) * math.pow(sample.n, -0.2)


class _Pairs:
    """How many pairs of observations lie each number of bins apart.

    Bandwidths are in a `unit` near the range, so that their powers neither overflow nor vanish.
    """

    def __init__(self, sample: ScannedSample, nb: int) -> None:
        sample.require_varying()
        bins = grid_size(nb, "nb")
        self.n, self.unit = sample.n, binary_unit(sample.span())
        width = max(sample.span() * 1.01 / bins, 5e-324)
        truncate = sample.n <= _MOST_FOR_R_BINS
        whole = math.trunc if truncate else math.floor
        first, last = whole(sample.low / width), whole(sample.high / width)

        def add(start: int, stop: int, counts: Floats) -> None:
            add_to_bins(sample.x[start:stop], width, float(first), truncate, workspace(), counts)

        counts = accumulate(add, sample.n, (min(last - first, bins) + 1,), 1)
        self.width = width / self.unit
        self.products = np.rint(lag_products(counts))

    def sum(self, h: float, order: int) -> float:
        """Σ He(u)·e^(−u²/2) over all ordered pairs, equal ones too, with u = distance/h."""
        return hermite_sum(self.products, self.width / h, order)

    def given(self, value: float | None, name: str, default: float) -> float:
        """An argument that is a length, in the unit."""
        if value is None:
            return default
        least, most = 1e-30 * self.unit, 1e30 * self.unit
        return checks.number(value, name, above=0, at_least=least, at_most=most) / self.unit

    def search_range(self, lower: float | None, upper: float | None, top: float) -> list[float]:
        """The ends of a search, by default a tenth of `top` and `top`."""
        ends = [self.given(lower, "lower", 0.1 * top), self.given(upper, "upper", top)]
        if ends[0] >= ends[1]:
            low, high = (end * self.unit for end in ends)
            raise ValueError(f"'lower' must be below 'upper', but they are {low:g} and {high:g}")
        return ends

    def bandwidth(self, h: float) -> float:
        """The answer in the data's units."""
        if h < self.width:
            warn(
                f"the bins ({self.width * self.unit:.3g} wide) are wider than the bandwidth, which "
                "is therefore unreliable; raise 'nb', or look for outliers in 'x'"
            )
        return h * self.unit


def cross_validated(
    sample: ScannedSample,
    kind: Literal["unbiased", "biased"],
    nb: int = 1000,
    lower: float | None = None,
    upper: float | None = None,
    tol: float | None = None,
) -> float:
    """`bw_ucv` or `bw_bcv` of a checked sample."""
    score = _unbiased_score if kind == "unbiased" else _biased_score
    pairs = _Pairs(sample, nb)
    low, high = pairs.search_range(lower, upper, 1.144 * sample.sd() / pairs.unit * pairs.n**-0.2)
    tolerance = pairs.given(tol, "tol", 0.1 * low)
    h = minimise(lambda h: score(pairs, h), low, high, tol=tolerance).x
    if not low + tolerance <= h <= high - tolerance:
        # Rounded data drive the unbiased score down without limit as h falls.
        ties = sample.n - len(np.unique(sample.x)) if h < low + tolerance else 0
        cause = f": 'x' is too tied ({ties:,} repeated values); try bw_nrd0" * (2 * ties > sample.n)
        warn(f"minimum occurred at one end of the range{cause}")
    return pairs.bandwidth(h)


def _unbiased_score(pairs: _Pairs, h: float) -> float:
    n = pairs.n
    others = pairs.sum(math.sqrt(2) * h, 0) - n - math.sqrt(8) * (pairs.sum(h, 0) - n)
    return (1 + others / n) / (2 * n * h * _ROOT_PI)


def _biased_score(pairs: _Pairs, h: float) -> float:
    n = pairs.n
    return (1 + (pairs.sum(math.sqrt(2) * h, 4) - 3 * n) / (16 * n)) / (2 * n * h * _ROOT_PI)


def sheather_jones(
    sample: ScannedSample,
    nb: int = 1000,
    lower: float | None = None,
    upper: float | None = None,
    method: str = "ste",
    tol: float | None = None,
) -> float:
    """`bw_SJ` of a checked sample."""
    pairs, n = _Pairs(sample, nb), sample.n
    spread = min(sample.sd(), sample.quantile_gap() / 1.349) / pairs.unit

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
        return pairs.bandwidth(plug_in((2.394 / (n * third)) ** (1 / 7)))
    factor = 1.357 * (functional(1.24 * spread * n ** (-1 / 7), 4) / third) ** (1 / 7)

    def excess(h: float) -> float:
        return plug_in(factor * h ** (5 / 7)) - h

    low, high = pairs.search_range(lower, upper, 1.144 * spread * n**-0.2)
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
    return pairs.bandwidth(find_root(excess, low, high, at_low, at_high, tolerance).x)
