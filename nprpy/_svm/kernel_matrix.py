"""The SVM's kernel functions, and `kernel_matrix`."""

from typing import NamedTuple

import numpy as np

from nprpy._core import checks, limits
from nprpy._core.coerce import column_names
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula.features import matching_columns
from nprpy._numerics.linear_algebra import aligned_rows
from nprpy._svm.kernels import (
    GROUP,
    RADIAL,
    RADIAL_BY_DIFFERENCES,
    Form,
    kernel_values,
    measure_rows,
)

KERNELS = ("linear", "polynomial", "radial", "sigmoid")

#: Above this gamma·|x|², distances from |x|² + |z|² - 2x·z lose digits that a double would show.
FAR_IN_DOUBLE = 1e4
#: The same for the single precision of the solver, where R's own values go wrong.
FAR_IN_SINGLE = 1e8

_VALUES_IN_CACHE = 2**15
_STRIPE, _WIDEST = 64, 512
_NO_COLUMNS = np.zeros((0, 0))


def kernel_form(kernel: str, degree: float, gamma: float | None, coef0: float, width: int) -> Form:
    """The checked parameters of a kernel function for rows of `width` columns."""
    return (
        KERNELS.index(checks.option(kernel, "kernel", KERNELS)),
        checks.integer(degree, "degree", at_least=0, at_most=2**31, truncate=True),
        1 / width if gamma is None else checks.number(gamma, "gamma", at_least=0),
        checks.number(coef0, "coef0"),
    )


def _squared_lengths(x: Floats) -> Floats:
    lengths = np.empty(len(x))
    measure_rows(x, lengths, _NO_COLUMNS)
    return lengths


class Layout(NamedTuple):
    """Rows laid out for evaluating a kernel function against them."""

    columns: Floats
    #: The rows' squared lengths.
    lengths: Floats
    form: Form
    #: Rough nanoseconds per value.
    cost_each: float

    def store(self, x: Floats, out: Floats) -> None:
        """Write the values of ``x[i]`` against all the rows into ``out[i]``."""
        kernel_values(self.columns, 0, len(self.lengths), x, _squared_lengths(x), self.form, out)

    def store_few(self, x: Floats, slots: Ints, out: Array) -> None:
        """Write them into ``out[slots[i]]``, for so few points that threads share out the rows."""
        n, lengths = len(self.lengths), _squared_lengths(x)
        width = max(_VALUES_IN_CACHE // len(x) // _STRIPE, 1) * _STRIPE

        def fill(start: int, stop: int) -> None:
            values = aligned_rows(len(x), min(width, (stop - start) * _STRIPE))
            for first in range(start * _STRIPE, min(stop * _STRIPE, n), width):
                last = min(first + width, stop * _STRIPE, n)
                kernel_values(self.columns, first, last, x, lengths, self.form, values)
                out[slots, first:last] = values[:, : last - first]

        map_blocks(fill, -(-n // _STRIPE), cost_each=len(x) * _STRIPE * self.cost_each)

    def store_own(self, x: Floats, out: Array) -> None:
        """Write the symmetric matrix of the rows, which are `x`, into `out`."""
        n = len(x)
        stripes = -(-n // _STRIPE)

        def fill(start: int, stop: int) -> None:
            values = aligned_rows(_STRIPE, min(n, _WIDEST))
            # Backwards, so that the threads end on the shortest stripes.
            for top in range((stripes - stop) * _STRIPE, (stripes - start) * _STRIPE, _STRIPE):
                rows = slice(top, end := min(top + _STRIPE, n))
                for first in range(0, end, _WIDEST):
                    last = min(first + _WIDEST, end)
                    kernel_values(
                        self.columns, first, last, x[rows], self.lengths[rows], self.form, values
                    )
                    block = values[: end - top, : last - first]
                    out[rows, first:last], out[first:last, rows] = block, block.T

        map_blocks(fill, stripes, cost_each=n * _STRIPE * self.cost_each / 2)

    def diagonal(self) -> Floats:
        """Each row's value against itself."""
        n, kind = len(self.lengths), self.form[0]
        values = np.ones((1, n))
        if kind not in (RADIAL, RADIAL_BY_DIFFERENCES):
            # That depends only on its squared length, which is also that length times 1.
            lay_out(self.lengths[:, None], self.form, np.inf).store(np.ones((1, 1)), values)
        return np.asarray(values[0])


def lay_out(x: Floats, form: Form, far: float) -> Layout:
    """The rows of `x` by column; past `far` from the origin, distances are taken by differences."""
    n, p = x.shape
    columns = aligned_rows(-(-p // GROUP) * GROUP + 1, n)
    columns.fill(0.0)
    lengths = columns[-1, :n]
    longest = measure_rows(x, lengths, columns)
    if form[0] == RADIAL and not form[2] * longest <= far:
        form = (RADIAL_BY_DIFFERENCES, *form[1:])
    return Layout(columns, lengths, form, 1.8 + 0.07 * p)


@r_call()
def kernel_matrix(
    x: Data,
    z: Data | None = None,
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
    columns = lay_out(right, form, FAR_IN_DOUBLE)
    values = np.empty(shape)

    if z is None:
        columns.store_own(left, values)
        return values

    def fill(start: int, stop: int) -> None:
        columns.store(left[start:stop], values[start:stop])

    map_blocks(fill, len(left), cost_each=len(right) * columns.cost_each)
    return values
