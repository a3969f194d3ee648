"""Tables that stand in for a distribution's function when many points share its parameters.

A table is made for one call, from the function itself, over the range that a `sample` of the
`count` points shows. It answers NaN for a point that it does not cover, and the caller then
evaluates the function there.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from nprpy._base.kernels import interpolate
from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Array, Floats, Ints

Function: TypeAlias = Callable[[Floats], Floats]
#: It writes the values at its first argument into its second, which may be the same array.
Lookup: TypeAlias = Callable[[Floats, Floats], None]
Tabulator: TypeAlias = Callable[[Function, Floats, int], Lookup | None]

#: The relative error that a polynomial may have.
_TOLERANCE = 3e-14
_CELLS, _TERMS, _MOST_OCTAVES = 16, 12, 64
# Chebyshev's points, rounded so that they are exact in every cell; then two that check the fit.
_NODES = np.r_[np.rint(-256 * np.cos(np.linspace(0, math.pi, _TERMS))) / 256, 0, 0.53125]
_POWERS = np.vander(_NODES, _TERMS, increasing=True)
_MANTISSAS = 1 + (np.arange(_CELLS)[:, None] + (_NODES + 1) / 2) / _CELLS
# An octave is numbered by a double's sign and exponent, with one more bit above them if folded.
_EXPONENTS, _FOLDED = 2**11, 2**12
_BITS_OF_TWO = 2**62
_RUN = 512
_STEP_MARGIN = 1e-11


def densities(function: Function, sample: Floats, count: int) -> Lookup | None:
    return _polynomials(function, sample, count, math.inf, math.inf)


def tails(function: Function, sample: Floats, count: int) -> Lookup | None:
    return _polynomials(function, sample, count, math.inf, 1.0)


def quantiles(function: Function, sample: Floats, count: int) -> Lookup | None:
    # The octave of log probabilities below -512 reaches past those that may be asked for.
    return _polynomials(function, np.where(sample > -512, sample, 0), count, 0.5, math.inf)


def _polynomials(
    function: Function, sample: Floats, count: int, fold: float, highest: float
) -> Lookup | None:
    """A polynomial on each sixteenth of the octaves that hold enough points to repay it.

    So the cells shrink towards 0, where the functions are singular. Above `fold` they are those of
    1 − x, and shrink towards 1. No value exceeds `highest`.
    """
    is_folded = sample > fold
    keys = np.where(is_folded, 1 - sample, sample).view(np.uint64) >> np.uint64(52)
    octaves, hits = np.unique(keys.view(np.int64) + _FOLDED * is_folded, return_counts=True)
    is_normal = (octaves + 1) % _EXPONENTS > 1
    repays = is_normal & (hits * count > 2 * _MANTISSAS.size * len(sample))
    octaves = octaves[repays][hits[repays].argsort(kind="stable")[-_MOST_OCTAVES:]]
    if not len(octaves):
        return None
    points = (octaves << 52).view(np.float64)[:, None, None] * _MANTISSAS
    points[octaves >= _FOLDED] = 1 - points[octaves >= _FOLDED]
    cells = np.full((_CELLS * (1 + len(octaves)), _TERMS + 1), math.nan)
    _fit(function(points.ravel()).reshape(-1, len(_NODES)), cells[_CELLS:])
    first_cells = np.zeros(2 * _FOLDED, np.uint16)
    first_cells[octaves] = range(_CELLS, len(cells), _CELLS)
    return lambda x, out: _evaluate(first_cells, cells, fold, highest, x, out)


def _fit(values: Floats, cells: Floats) -> None:
    """Each cell's coefficients, and then the size that a value must exceed to be accurate."""
    left, right = values[:, :1], values[:, _TERMS - 1 : _TERMS]
    chord = np.hstack([(right + left) / 2, (right - left) / 2])
    bend = values - chord[:, :1] - chord[:, 1:] * _NODES  # so constants and lines stay exact
    terms = np.linalg.solve(_POWERS[:_TERMS], bend[:, :_TERMS].T).T
    error = np.abs(terms @ _POWERS[_TERMS:].T - bend[:, _TERMS:]).max(axis=1)
    terms[:, :2] += chord
    cells[:, :_TERMS] = terms
    cells[:, _TERMS] = (error + 2.0**-51 * np.abs(values).max(axis=1)) / _TOLERANCE


@kernel(allocates=True, fastmath=FUSED)
def _evaluate(
    first_cells: Array, cells: Floats, fold: float, highest: float, x: Floats, out: Floats
) -> None:
    # Short loops, of which the processor overlaps many more turns than of one long one.
    rows, places = np.empty(_RUN, np.uint32), np.empty(_RUN)
    for start in range(0, len(x), _RUN):
        points, values = x[start : start + _RUN], out[start : start + _RUN]
        for i in range(len(points)):
            is_folded = points[i] > fold
            bits = np.float64(1 - points[i] if is_folded else points[i]).view(np.int64)
            rows[i] = (bits >> 48 & 2**16 - 1) + _CELLS * _FOLDED * is_folded
            # The rest of the mantissa is the place in the cell, from -1 to 1.
            places[i] = np.int64((bits & 2**48 - 1) << 4 | _BITS_OF_TWO).view(np.float64) - 3
        for i in range(len(points)):
            rows[i] = first_cells[rows[i] // _CELLS] + rows[i] % _CELLS
        for i in range(len(points)):
            value, floor = _polynomial(cells[rows[i]], places[i]), cells[rows[i], _TERMS]
            values[i] = (highest if value > highest else value) if abs(value) > floor else math.nan


@kernel(inner=True, fastmath=FUSED, forceinline=True)
def _polynomial(c: Floats, t: float) -> float:
    t2 = t * t
    low = (c[0] + c[1] * t) + (c[2] + c[3] * t) * t2
    middle = (c[4] + c[5] * t) + (c[6] + c[7] * t) * t2
    high = (c[8] + c[9] * t) + (c[10] + c[11] * t) * t2
    return float(low + t2 * t2 * (middle + t2 * t2 * high))


def counts(function: Function, sample: Floats, count: int) -> Lookup | None:
    """The function at each whole number."""
    first, last = np.floor(np.fmin.reduce(sample)), np.fmax.reduce(sample)
    if not last - first < count / 2:
        return None
    table = function(first + np.arange(int(last - first) + 1))
    return lambda x, out: _pick(table, first, x, out)


@kernel
def _pick(table: Floats, first: float, x: Floats, out: Floats) -> None:
    for i in range(len(x)):
        place = x[i] - first
        is_listed = 0 <= place < len(table) and x[i] == np.floor(x[i])
        out[i] = table[np.uint64(int(place))] if is_listed else math.nan


def steps(tail: Function, function: Function, sample: Floats, count: int) -> Lookup | None:
    """The quantiles of a count, which are constant between the values of its `tail`."""
    ends = function(np.array([np.fmin.reduce(sample), np.fmax.reduce(sample)]))
    if not (abs(ends[1] - ends[0]) < count / 2 and ends.max() < 2.0**52):
        return None
    candidates = np.arange(ends.min() - 1, ends.max() + 1)
    levels, found = tail(candidates), candidates[1:]
    if levels[0] > levels[-1]:
        levels, found = levels[::-1], found[::-1]
    # At a step itself, rounding decides; that is left to the function.
    margins = _STEP_MARGIN * np.abs(levels)
    lows, highs = (levels + margins)[:-1], (levels - margins)[1:]
    if not (wide := lows < highs).any():
        return None
    edges = np.column_stack([np.nextafter(lows, math.inf), highs])[wide].ravel()
    heights = np.column_stack([found, found * math.nan])[wide].ravel()
    return lambda x, out: interpolate(edges, heights, False, 0.0, math.nan, math.nan, x, out)


@kernel
def find_gaps(values: Floats, start: int, positions: Ints) -> tuple[int, int]:
    """List the NaNs from `start` until `positions` is full. Returns their number and the stop."""
    found = 0
    for i in range(np.uint64(start), np.uint64(len(values))):
        if math.isnan(values[i]):
            if found == len(positions):
                return found, np.int64(i)  # type: ignore[return-value]
            positions[found] = i
            found += 1
    return found, len(values)
