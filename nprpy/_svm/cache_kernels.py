"""The cache of kernel rows as the solver sees it.

Most variables move once or twice and then rest at a bound, so their rows are the first to make way.
"""

from typing import NamedTuple

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._svm.value_kernels import Form, kernel_values

#: The slot of a row that was never computed, and of one that has had to make way.
ABSENT, EVICTED = -1, -2
#: What is taken off the time of a row whose variable is at a bound. A free slot has twice this.
SPENT = 2**61
#: The time, and the number of rows that were computed again since the cache last grew.
CLOCK, REPEATS = range(2)


class Cache(NamedTuple):
    """Rows of the kernel matrix in single precision."""

    #: A row per slot.
    values: Array
    slot_of: Ints
    #: Each slot's row, and when it was last read.
    row_in: Ints
    last_read: Ints
    tally: Ints


class Source(NamedTuple):
    """The means to compute a row on the spot."""

    points: Floats
    columns: Floats
    form: Form
    #: Room for one row.
    doubles: Floats
    #: The slots that the cache may grow to.
    most_slots: int


@kernel(inline="always")
def compute_row(cache: Cache, source: Source, row: int) -> int:
    """Compute an absent row, and give its slot; or -1 if the cache should grow first.

    It should when all its rows are of free variables, or spent ones keep being needed again.
    """
    values, slot_of, row_in, last_read, tally = cache
    points, columns, form, doubles, most_slots = source
    slot, oldest = 0, SPENT
    for other in range(len(last_read)):
        if last_read[other] < oldest:
            slot, oldest = other, last_read[other]
    is_cramped = (oldest >= 0) | (2 * tally[REPEATS] > len(last_read))
    if is_cramped & (len(last_read) < most_slots):
        return -1
    tally[REPEATS] += slot_of[row] == EVICTED
    if row_in[slot] >= 0:
        slot_of[row_in[slot]] = EVICTED
    slot_of[row], row_in[slot] = slot, row
    point, length, n = points[row : row + 1], columns[-1, row:], len(slot_of)
    # A constant 0 would make numba compile the callee again.
    kernel_values(columns, n - n, n, point, length, form, doubles)
    for j in range(n):
        values[slot, j] = doubles[0, j]
    return slot
