"""Critical values of simultaneous bands, by the volume-of-tube formula."""

import math
from collections.abc import Iterable

import scipy

_LARGEST = 1e150


def tube_critical_value(
    const: Iterable[float], d: int = 1, cov: float = 0.95, rdf: float = 0.0
) -> float:
    """The c at which the tube formula's P(sup |Z(x)| > c) is ``1 - cov``; NaN if there is none.

    `const` holds the volume of the process's `d`-dimensional set, half its boundary's, and so on;
    for a curve of length κ₀ that is ``(κ₀, 1)``. `rdf` is the degrees of freedom of the variance
    estimate, and 0 or infinite if the variance is known.
    """
    terms = _terms(const, d)

    def excess(c: float) -> float:
        return math.log(max(_probability(c, terms, rdf), 1e-300) / (1 - cov))

    low, high = 2.0, 4.0
    at_low, at_high = excess(low), excess(high)
    while at_high > 0 and high < _LARGEST:
        low, at_low, high = high, at_high, 2 * high
        at_high = excess(high)
    while at_low < 0 and low > 1 / _LARGEST:
        high, at_high, low = low, at_low, low / 2
        at_low = excess(low)
    if not at_high <= 0 <= at_low:
        return math.nan
    # The log of the probability is nearly linear in c², so secants need only a few steps.
    last, at_last, c, at_c = low, at_low, high, at_high
    while at_c != at_last and abs(c - last) > 1e-10 * c:
        square = c * c - at_c * (c * c - last * last) / (at_c - at_last)
        last, at_last = c, at_c
        c = math.sqrt(square) if low * low <= square <= high * high else (low + high) / 2
        at_c = excess(c)
        low, high = (c, high) if at_c > 0 else (low, c)
    return c


def _terms(const: Iterable[float], d: int) -> list[tuple[int, float]]:
    """Each dimension m, with twice its constant over the area of the unit sphere in it."""
    pairs = zip(range(d + 1, 0, -1), const, strict=False)
    return [(m, float(k) * math.gamma(m / 2) / math.pi ** (m / 2)) for m, k in pairs if k]


def _probability(c: float, terms: list[tuple[int, float]], rdf: float) -> float:
    total = 0.0
    for m, factor in terms:
        total += factor * _radius_tail(c, m, rdf)
    return total


def _radius_tail(c: float, m: int, rdf: float) -> float:
    """P(‖Z‖ > c) for an m-variate standard normal Z, or Student's with `rdf` degrees of freedom."""
    if 0 < rdf < math.inf:
        if m == 2:
            return math.exp(-rdf / 2 * math.log1p(c * c / rdf))
        return float(scipy.special.fdtrc(m, rdf, c * c / m))
    if m == 1:
        return math.erfc(c / math.sqrt(2))
    return math.exp(-c * c / 2) if m == 2 else float(scipy.special.chdtrc(m, c * c))
