"""From the differences that vertices store to the quantities themselves."""

import math

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints

#: A request has a row per quantity: its column of the table, whether it is interpolated by cubics,
#: and which of the kinds below it is.
COLUMN, CUBIC, KIND = range(3)
#: From `NORM` on they need the global polynomial's standard error.
PLAIN, FIT, NORM, INFLUENCE, VARIANCE = range(5)


@kernel(inner=True, forceinline=True)
def with_global(kind: int, difference: float, value: float, variance: float) -> float:
    """A quantity, given the global polynomial's value and squared standard error."""
    if kind < NORM:
        return difference + value if kind == FIT else difference
    error = 0.0 if variance < 0 else math.sqrt(variance)
    norm = error + (0.0 if difference < 0 and kind != VARIANCE else difference)
    return norm if kind == NORM else norm * norm


@kernel(fastmath=REORDER)
def add_global(
    frame: Floats,
    steps: Ints,
    coefs: Floats,
    form: Floats,
    request: Ints,
    points: Floats,
    start: int,
    stop: int,
    room: Floats,
    out: Floats,
) -> None:
    """Apply `with_global` to some columns of `out`, one for each of the d × m points.

    An empty `form` leaves the standard error at 0. `room` has a row per monomial, and two more.
    """
    width, p = room.shape[1], len(coefs)
    value, square = room[-2], room[-1]
    for first in range(start, stop, width):
        count = width if first + width < stop else stop - first
        for i in range(count):
            room[0, i], value[i], square[i] = 1.0, coefs[0] if p else 0.0, 0.0
        for k in range(1, p):
            parent, monomial, axis, coef = room[steps[k, 0]], room[k], steps[k, 1], coefs[k]
            x, centre, per_unit = points[axis, first:], frame[0, axis], 1 / frame[1, axis]
            for i in range(count):
                monomial[i] = parent[i] * ((x[i] - centre) * per_unit)
                value[i] += coef * monomial[i]
        for a in range(len(form)):
            for b in range(a + 1):
                factor = form[a, b] + form[b, a] if b < a else form[a, a]
                for i in range(count):
                    square[i] += factor * room[a, i] * room[b, i]
        for q in range(len(request)):
            kind, result = request[q, KIND], out[q, first:]
            for i in range(count):
                result[i] = with_global(kind, result[i], value[i], square[i])
