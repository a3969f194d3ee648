"""Local polynomials fitted one point at a time."""

import functools
import itertools

import numpy as np

from nprpy._core.limits import require_memory, require_time
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._numerics.sums.bandwidth import whiten
from nprpy._numerics.sums.radial import mean_window
from nprpy._numerics.sums.shapes import Shape
from nprpy._smooth.exact.direct_kernels import direct_fits
from nprpy._smooth.exact.groups import Groups

#: The columns of the result of `fit_directly`.
FIT, INFLUENCE, VARIANCE, PRODUCT = range(4)

_NO_ROWS = np.empty((0, 0))


@functools.cache
def monomials(d: int, deg: int) -> tuple[list[tuple[int, ...]], Ints]:
    """Each term as the axes of its factors; and as an earlier term and one more axis."""
    factors = [
        axes
        for degree in range(deg + 1)
        for axes in itertools.combinations_with_replacement(range(d), degree)
    ]
    position = {axes: k for k, axes in enumerate(factors)}
    return factors, np.array([(position[axes[:-1]], axes[-1] if axes else 0) for axes in factors])


def fit_directly(
    groups: Groups,
    h: float,
    shape: Shape,
    deg: int,
    points: Floats,
    responses: Floats,
    noise: Floats,
    *,
    derivative: tuple[int, ...] = (),
    products: bool = False,
    rows: Floats = _NO_ROWS,
) -> Floats:
    """The columns `FIT` to `VARIANCE` at each finite point, and on request `PRODUCT`.

    `responses` and `noise` are totals by group. `derivative` lists the axes to differentiate along,
    in order. `rows`, which starts as zeros, gets the weight of an observation of each group.
    """
    (d, n), m = groups.raw.shape, len(points)
    factors, terms = monomials(d, deg)
    p, wanted = len(terms), factors.index(derivative)
    measured = whiten(points, groups.H, groups.origin)
    cost = 300 + mean_window(groups.columns[0], measured, h * shape.reach) * (3 + d + p * p / 4)
    what = f"{m:,} local fits to {n:,} points"
    require_time(5 * cost * m, what, "use fewer points, a smaller 'h' or a lower 'deg'")
    require_memory(2.0 * (p + 6) * n, what, "use a lower 'deg'")

    reach = np.full(d, h) if groups.H is None else np.sqrt(groups.H.diagonal())
    spans = groups.raw[:, -1] - groups.raw[:, 0] if d == 1 else np.ptp(groups.raw, axis=1)
    units = np.where(spans > 0, np.minimum(reach, spans), reach)
    values = np.array([groups.counts, responses, noise])
    disparity = 1.0 if groups.weights is None else groups.counts.max() / groups.counts.min()
    out = np.empty((m, 4 if products else 3))

    def block(start: int, stop: int) -> None:
        first = max(start - 1, 0) if products else start
        part = np.empty((stop - first, out.shape[1]))
        work = np.zeros((p + 5, max(n, p)))
        direct_fits(
            groups.raw,
            groups.columns,
            values,
            points[first:stop],
            measured[first:stop],
            h,
            shape.code,
            disparity,
            units,
            terms,
            wanted,
            part,
            rows[first:stop],
            np.empty(n, dtype=np.int64),
            work,
            np.empty((2, p)),
        )
        out[start:stop] = part[start - first :]

    map_blocks(block, m, cost_each=cost)
    for axis in set(derivative):
        for order in range(1, derivative.count(axis) + 1):
            out[:, FIT] *= order / units[axis]
            rows *= order / units[axis]
    return out
