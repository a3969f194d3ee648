"""The SVM's kernel functions, and `kernel_matrix`."""

import math
import threading
from typing import NamedTuple

import numpy as np

from nprpy._core import checks, limits
from nprpy._core.coerce import column_names
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula.features import matching_columns
from nprpy._svm import value_kernels
from nprpy._svm.value_kernels import GROUP, RADIAL, RADIAL_BY_DIFFERENCES, TILE, Form

KERNELS = ("linear", "polynomial", "radial", "sigmoid")

#: Above this gamma·|x|², distances from |x|² + |z|² - 2x·z lose digits that a double would show.
FAR_IN_DOUBLE = 1e4
#: The same for the single precision of the solver, where R's own values go wrong.
FAR_IN_SINGLE = 1e8

_POINTS_IN_CACHE = 64
_WORTH_ALIGNING = 2000
_NO_SINGLES, _NO_DOUBLES = np.zeros((0, 0), np.float32), np.zeros((0, 0))

_thread = threading.local()


def kernel_form(kernel: str, degree: float, gamma: float | None, coef0: float, width: int) -> Form:
    """The checked parameters of a kernel function for rows of `width` columns."""
    return (
        KERNELS.index(checks.option(kernel, "kernel", KERNELS)),
        checks.integer(degree, "degree", at_least=0, at_most=2**31, truncate=True),
        1 / width if gamma is None else checks.number(gamma, "gamma", at_least=0),
        checks.number(coef0, "coef0"),
    )


def squared_lengths(x: Floats) -> Floats:
    """The squared length of each row."""
    lengths = np.empty(len(x))
    value_kernels.measure_rows(x, lengths, _NO_DOUBLES)
    return lengths


def _working_room() -> Floats:
    """This thread's room for the kernels in `value_kernels`."""
    if not hasattr(_thread, "room"):
        _thread.room = _aligned_zeros(2 * GROUP * TILE)
    room: Floats = _thread.room
    return room


def _aligned_zeros(size: int) -> Floats:
    """Zeros that start a cache line, so that no vector of them straddles two."""
    spare = np.zeros(size + 8)
    start = -spare.__array_interface__["data"][0] % 64 // 8
    return spare[start : start + size]


class Tiled(NamedTuple):
    """Rows laid out for evaluating a kernel function against them."""

    tiles: Floats
    #: The rows' squared lengths.
    lengths: Floats
    form: Form
    #: Rough nanoseconds per value.
    cost_each: float

    def store(self, x: Floats, lengths: Floats, slots: Ints, out: Array) -> None:
        """Write the values of ``x[i]`` against all the rows into ``out[slots[i]]``."""

        def fill(start: int, stop: int) -> None:
            for first in range(0, len(x), _POINTS_IN_CACHE):
                rows = slice(first, first + _POINTS_IN_CACHE)
                self._store_tiles(start, stop, x[rows], lengths[rows], slots[rows], out)

        map_blocks(fill, len(self.tiles), cost_each=len(x) * TILE * self.cost_each)

    def store_own(self, x: Floats, out: Array) -> None:
        """Write the symmetric matrix of the tiled rows, which are `x`, into `out`."""

        def fill(start: int, stop: int) -> None:
            # Backwards, so that the threads end on the shortest stripes.
            for tile in range(len(self.tiles) - stop, len(self.tiles) - start):
                rows = slice(tile * TILE, min(tile * TILE + TILE, len(x)))
                points = x[rows], self.lengths[rows], np.arange(rows.start, rows.stop)
                self._store_tiles(0, tile + 1, *points, out)
                out[: rows.start, rows] = out[rows, : rows.start].T

        map_blocks(fill, len(self.tiles), cost_each=len(x) * TILE * self.cost_each / 2)

    def _store_tiles(
        self, start: int, stop: int, x: Floats, lengths: Floats, slots: Ints, out: Array
    ) -> None:
        singles, doubles = (out, _NO_DOUBLES) if out.itemsize == 4 else (_NO_SINGLES, out)
        value_kernels.store_rows(
            self.tiles, start, stop, x, lengths, self.form, slots, singles, doubles, _working_room()
        )


def tiled(x: Floats, form: Form, far: float) -> Tiled:
    """The rows of `x` in tiles; past `far` from the origin, distances are taken by differences."""
    n, p = x.shape
    shape = -(-n // TILE), (-(-p // GROUP) * GROUP + 1) * TILE
    size = math.prod(shape)
    tiles = (_aligned_zeros(size) if size > _WORTH_ALIGNING else np.zeros(size)).reshape(shape)
    lengths = np.empty(n)
    longest = value_kernels.measure_rows(x, lengths, tiles)
    if form[0] == RADIAL and not form[2] * longest <= far:
        form = (RADIAL_BY_DIFFERENCES, *form[1:])
    return Tiled(tiles, lengths, form, 1.8 + 0.06 * p)


@r_call()
def kernel_matrix(
    x: Data,
    z: Data = None,
    kernel: str = "radial",
    gamma: float | None = None,
    degree: float = 3,
    coef0: float = 0,
) -> Floats:
    """The kernel function of `svm` between each row of `x` and each row of `z`.

    Parameters
    ----------
    x, z : array_like or DataFrame
        Rows with the same columns, which are not scaled. A vector is one column. By default `z`
        is `x`.
    kernel : {"radial", "linear", "polynomial", "sigmoid"}
        exp(-γ|x - z|²), x·z, (γ x·z + coef0)^degree or tanh(γ x·z + coef0).
    gamma, degree, coef0 : float
        The parameters, of which a kernel ignores those that it lacks. By default `gamma` is one
        over the number of columns.

    Returns
    -------
    numpy.ndarray
        A row for each row of `x`, and a column for each row of `z`.

    Examples
    --------
    >>> from nprpy import kernel_matrix
    >>> kernel_matrix([1, 2], kernel="polynomial", degree=2, coef0=1)
    array([[ 4.,  9.],
           [ 9., 25.]])
    """
    left = right = checks.numeric_matrix(x, "x")
    p = left.shape[1]
    if p == 0:
        raise ValueError("'x' has no columns")
    if z is not None:
        right = matching_columns(z, "z", column_names(x), p, vector_is_row=False)
        checks.require_finite(right, "z")
    form = kernel_form(kernel, degree, gamma, coef0, p)
    shape = len(left), len(right)
    what = f"a kernel matrix of {shape[0]:,} by {shape[1]:,}"
    limits.require_memory(float(shape[0]) * shape[1], what, "compute it in blocks of rows")
    columns = tiled(right, form, FAR_IN_DOUBLE)
    values = np.empty(shape)

    if z is None:
        columns.store_own(left, values)
        return values

    def fill(start: int, stop: int) -> None:
        rows = left[start:stop]
        columns.store(rows, squared_lengths(rows), np.arange(start, stop), values)

    map_blocks(fill, len(left), cost_each=len(right) * columns.cost_each)
    return values
