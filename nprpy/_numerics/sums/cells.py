"""Steps that the fast Gauss transform and the running moments have in common.

Both cut the sorted targets into cells, and take powers of z = (x − centre)/h about a cell's centre,
so that no precision is lost to a distant origin.
"""

from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats

#: How many points are worked on at once: few enough to stay in the fastest cache.
CHUNK = 512


@kernel(inner=True)
def first_at_least(x: Floats, start: int, origin: float, gap: float) -> int:
    """The first position from `start` on at which sorted `x` has ``x - origin >= gap``."""
    step = 1
    while start + step <= len(x) and x[start + step - 1] - origin < gap:
        start += step
        step *= 2
    while step > 1:
        step //= 2
        if start + step <= len(x) and x[start + step - 1] - origin < gap:
            start += step
    return start


@kernel(inner=True)
def span(x: Floats, origin: float, radius: float) -> tuple[int, int]:
    """Where the values with ``-radius <= x - origin < radius`` start and stop in sorted `x`."""
    start = first_at_least(x, min(len(x), 0), origin, -radius)  # a literal 0 would compile it again
    return start, first_at_least(x, start, origin, radius)


@kernel(inner=True)
def next_cell(targets: Floats, start: int, radius: float) -> tuple[int, float]:
    """The end and the centre of a cell of targets within `radius` of that centre.

    The centre is their median, which keeps a tight cluster well conditioned beside an outlier.
    """
    stop = first_at_least(targets, start + 1, targets[start], 1.8 * radius)
    while True:
        centre = targets[(start + stop) // 2]
        if centre - targets[start] <= radius and targets[stop - 1] - centre <= radius:
            return stop, centre
        stop = start + (stop - start) * 3 // 4


@kernel(inner=True, fastmath=REORDER)
def add_power_sums(z: Floats, w: Floats, count: int, sums: Floats, powers: int) -> None:
    """Add Σ w·zʲ over `count` points to ``sums[j]``, for j below `powers`. Overwrites `w`.

    Powers are taken four at a time, so `sums` must have room up to the next multiple of four.
    """
    padded = (count + 15) // 16 * 16  # a loop's scalar remainder would cost more than the zeros
    for i in range(count, padded):
        z[i] = w[i] = 0.0
    for j in range(0, powers, 4):
        s0 = s1 = s2 = s3 = 0.0
        for i in range(padded):
            first = w[i] * z[i]
            second = first * z[i]
            third = second * z[i]
            s0, s1, s2, s3 = s0 + w[i], s1 + first, s2 + second, s3 + third
            w[i] = third * z[i]
        sums[j] += s0
        sums[j + 1] += s1
        sums[j + 2] += s2
        sums[j + 3] += s3


@kernel(inner=True, inline="always")
def add_moments(
    x: Floats,
    values: Floats,
    start: int,
    stop: int,
    centre: float,
    unit: float,
    powers: int,
    moments: Floats,
    column: int,
    z: Floats,
    w: Floats,
) -> None:
    """Add each row of values' power sums over a range of `x` to its row of `moments`, from
    `column` on. `z` and `w` are scratch of length `CHUNK`."""
    for first in range(start, stop, CHUNK):
        count, near, scale = min(CHUNK, stop - first), x[first:], 1 / unit
        for c in range(len(values)):
            held = values[c, first:]
            for i in range(count):
                z[i], w[i] = (near[i] - centre) * scale, held[i]
            add_power_sums(z, w, count, moments[c, column:], powers)


@kernel(fastmath=FUSED)
def recentre(sums: Floats, gross: Floats, shifts: Floats) -> None:
    """Turn sums with powers of z into sums with powers of u = z − shift."""
    columns, powers, m = sums.shape
    for c in range(columns):
        for done in range(1, powers):
            for k in range(powers - 1, done - 1, -1):
                higher, lower = sums[c, k], sums[c, k - 1]
                for i in range(m):
                    higher[i] -= shifts[i] * lower[i]
    for done in range(1, len(gross)):
        for k in range(len(gross) - 1, done - 1, -1):
            higher, lower = gross[k], gross[k - 1]
            for i in range(m):
                higher[i] += shifts[i] * shifts[i] * lower[i]
