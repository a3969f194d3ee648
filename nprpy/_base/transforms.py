"""Numbers grouped, standardised and rounded."""

import itertools
import math
from typing import Any

import numpy as np

from nprpy._base.decimals import powers_of_ten, round_significant
from nprpy._base.factors import relabelled
from nprpy._base.kernels import count_passed
from nprpy._base.levels import from_codes
from nprpy._base.values import factor_codes, flat, flat_floats, row_labels, shaped_like, with_names
from nprpy._core import checks, printing
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import column_names, to_floats
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats

_MOST_LABEL_DIGITS = 12
_COUNTED_BREAKS = 64
_LONG = 2**12


@r_call("base::cut")
def cut(
    x: Data,
    breaks: Data,
    labels: Data | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Any:
    """Numbers as the intervals that they fall in, as R's ``cut``.

    Parameters
    ----------
    x : array_like
        A value outside the breaks becomes missing.
    breaks : int or array_like
        The ends of the intervals, or how many equal ones are to cover the range.
    labels : sequence or False, optional
        The levels. False gives the 1-based numbers of the intervals.
    include_lowest : bool
        Close the outermost open end.
    right : bool
        Intervals are (a, b], and otherwise [a, b).
    dig_lab : int
        The fewest significant digits in the labels.
    ordered_result : bool
        Give an ordered factor.

    Notes
    -----
    In a formula, new data are cut at the breaks of the training data. R would compute new ones.

    Examples
    --------
    >>> from nprpy import cut, table
    >>> print(table(size=cut([1, 5, 6], [0, 5, 10])))
    size
     (0,5] (5,10]
         2      1
    """
    values = flat_floats(x, "x")
    closed, right = checks.flag(include_lowest, "include_lowest"), checks.flag(right, "right")
    digits = checks.integer(dig_lab, "dig_lab", at_least=1, at_most=22)
    ordered = checks.flag(ordered_result, "ordered_result")
    edges = _edges(values, breaks)
    codes = _interval_codes(values, edges, right)
    if closed:
        codes[values == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    result: Any = from_codes(codes, _interval_labels(edges, digits, right, closed))
    if labels is False:
        result = factor_codes(result) if (codes < 0).any() else codes.astype(np.int64) + 1
    else:
        if labels is not None:
            labels = np.array(flat(labels, "labels"))
            if len(labels) != len(edges) - 1:
                raise ValueError(f"'labels' has {len(labels)} for {len(edges) - 1} intervals")
            result = relabelled(result, labels)
        result = result.as_ordered() if ordered else result
    replay = {"breaks": edges, "labels": labels, "include_lowest": closed, "right": right}
    replay |= {"dig_lab": digits, "ordered_result": ordered}
    term = Term(kind="cut", settings={}, replay=replay, data_arguments=1)
    return with_attributes(result, {}, term)


def _edges(values: Floats, breaks: Data) -> Floats:
    given = flat_floats(breaks, "breaks")
    if len(given) != 1:
        edges = np.sort(given[~np.isnan(given)])
        if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
            raise ValueError("'breaks' must be two or more distinct numbers")
        return edges
    count = checks.integer(given, "breaks", at_least=2, truncate=True)
    require_memory(30 * count, f"{count:,} intervals", "lower 'breaks'")
    low, high = (float(end.reduce(values, initial=math.nan)) for end in (np.fmin, np.fmax))
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError("'x' must have a finite range to be cut into equal intervals")
    margin = (high - low or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, count + 1)
    edges = np.arange(count + 1) * ((high - low) / count) + low
    edges[0], edges[-1] = low - margin, high + margin
    return edges


def _interval_codes(values: Floats, edges: Floats, right: bool) -> Array:
    few = len(edges) <= _COUNTED_BREAKS
    codes: Array = np.empty(len(values), np.int8 if few else np.int64)
    given = checks.for_kernel(values)

    def locate(start: int, stop: int) -> None:
        part, found = given[start:stop], codes[start:stop]
        if few and len(values) > _LONG:
            count_passed(part, edges, right, found)
        else:
            np.subtract(edges.searchsorted(part, "left" if right else "right"), 1, found)
        found[found == len(edges) - 1] = -1

    map_blocks(locate, len(values), cost_each=0.2 * len(edges) if few else 50)
    return codes


def _interval_labels(edges: Floats, digits: int, right: bool, closed: bool) -> list[str]:
    for precision in range(digits, max(digits, _MOST_LABEL_DIGITS) + 1):
        ends = [f"{edge + 0.0:.{precision}g}".replace("inf", "Inf") for edge in edges.tolist()]
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{i}" for i in range(1, len(edges))]
    ends = [" Inf" if end == "Inf" else end for end in ends]
    labels = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in itertools.pairwise(ends)]
    if closed and right:
        labels[0] = "[" + labels[0][1:]
    elif closed:
        labels[-1] = labels[-1][:-1] + "]"
    return labels


@r_call("base::scale")
def scale(x: Data, center: Data = True, scale: Data = True) -> Any:
    """Columns centred and scaled, as R's ``scale``.

    Parameters
    ----------
    x : array_like
        A vector counts as one column. Missing values are skipped.
    center : bool or array_like
        Subtract the means, or one given value per column.
    scale : bool or array_like
        Then divide by √(Σv²/(n − 1)), which is the standard deviation of a centred column, or by
        one given value per column.

    Returns
    -------
    ndarray or NamedArray
        Always a matrix, with the attributes ``"scaled:center"`` and ``"scaled:scale"``. A formula
        applies the same ones to new data.

    Examples
    --------
    >>> from nprpy import attr, scale
    >>> z = scale([1, 3, 5])
    >>> z[:, 0], attr(z, "scaled:scale")
    (array([-1.,  0.,  1.]), array([2.]))
    """
    given = to_floats(x, "x")
    if given.ndim > 2:
        raise ValueError(f"'x' must be a matrix, but has shape {given.shape}")
    given = given if given.ndim == 2 else given.reshape(-1, 1)
    used: dict[str, Any] = {"center": False, "scale": False}
    with np.errstate(all="ignore"):
        if isinstance(center, bool | np.bool_):
            used["center"] = center and _column_means(given)
        else:
            used["center"] = _per_column(center, "center", given)
        cells = given - used["center"]
        if isinstance(scale, bool | np.bool_):
            used["scale"] = scale and _root_mean_squares(cells)
        else:
            used["scale"] = _per_column(scale, "scale", given)
        applied = {key: value for key, value in used.items() if np.ndim(value)}
        if "scale" in applied:
            cells /= applied["scale"]
    names = column_names(x)
    attributes = {
        f"scaled:{key}": with_names(value.copy(), names) for key, value in applied.items()
    }
    term = Term(kind="scale", settings={}, replay=used, data_arguments=1)
    return with_attributes(with_names(cells, row_labels(x), names), attributes, term)


def _per_column(value: Data, name: str, matrix: Floats) -> Floats:
    values = checks.numeric_vector(value, name, allow="any", copy=True)
    if len(values) != matrix.shape[1]:
        raise ValueError(f"{name!r} has {len(values)} values for {matrix.shape[1]} columns")
    return values


def _column_means(matrix: Floats) -> Floats:
    means = np.ones(len(matrix)) @ matrix / len(matrix)
    # Columns with gaps, and those that may be constant, whose mean must then be exact.
    nearly_first = ~(np.abs(matrix[:1] - means) > 1e-6 * np.abs(means)).all(axis=0)
    for j in np.flatnonzero(nearly_first):
        present = matrix[~np.isnan(matrix[:, j]), j]
        origin = present[0] if len(present) and np.isfinite(present[0]) else 0
        means[j] = origin + (present - origin).sum() / np.float64(len(present))
    return np.asarray(means)


def _root_mean_squares(matrix: Floats) -> Floats:
    squares = np.einsum("ij,ij->j", matrix, matrix) / max(len(matrix) - 1, 1)
    for j in np.flatnonzero(np.isnan(squares)):
        present = matrix[~np.isnan(matrix[:, j]), j]
        squares[j] = present @ present / max(len(present) - 1, 1)
    return np.asarray(np.sqrt(squares))


@r_call("base::signif")
def signif(x: Data, digits: int = 6) -> Any:
    """Numbers rounded to so many significant digits, as R's ``signif``.

    Examples
    --------
    >>> from nprpy import signif
    >>> signif([1234.5, 0.012345], 2)
    array([1.2e+03, 1.2e-02])
    """
    count = min(max(round(checks.number(digits, "digits")), 1), 17)
    values = to_floats(x, "x")
    given = checks.for_kernel(values.ravel())
    rounded, powers = np.empty(len(given)), powers_of_ten()

    def round_block(start: int, stop: int) -> int:
        return round_significant(given[start:stop], count, powers, rounded[start:stop])

    if any(map_blocks(round_block, len(given), cost_each=4)):
        rows = np.flatnonzero(np.isnan(rounded) & ~np.isnan(given))
        rounded[rows] = [printing.signif(value, count) for value in given[rows].tolist()]
    return shaped_like(x, rounded.reshape(values.shape))
