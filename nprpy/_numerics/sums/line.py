"""Kernel-weighted power sums of data on a line, in linear time."""

import functools
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats
from nprpy._numerics.sums.line_kernels import (
    CHUNK,
    condense,
    gauss_sums,
    place_proxies,
    recentre,
    running_sums,
)

T = TypeVar("T")

# Targets per pass, so that their sums stay in cache while the caller works on them.
_BATCH = 8192
_SMALLEST_NORMAL_SUM = 1e-280


class LineSums:
    """Σᵢ vᵢ·K(uᵢ)·uᵢᵏ with uᵢ = (xᵢ − t)/h, for each row v of `values` and k below `powers`.

    `x` is sorted, and the first row of `values` is not negative. K is the polynomial `profile` in
    |u| < 1, or e^(−u²/2) if that is None.
    """

    def __init__(
        self, x: Floats, values: Floats, h: float, profile: Floats | None, powers: int
    ) -> None:
        self.x, self.values, self.h, self.profile, self.powers = x, values, h, profile, powers
        if profile is None:
            self.sources = _sources(x, values, h, (powers + 16) // 4 * 4)
            self.mass = float(np.add.reduce(self.sources[2]))

    def at(self, targets: Floats) -> tuple[Floats, Floats]:
        """The sums at sorted targets, as values × powers × targets, and their gross sizes.

        Row k of the latter is the size of all that was added and cancelled in the first row's sum
        for power 2k, which is in error by about 1e-15 of it.
        """
        columns, m = len(self.values), len(targets)
        sums, gross = np.zeros((columns, self.powers, m)), np.empty(((self.powers + 1) // 2, m))
        shifts, work = np.empty(m), np.zeros((4 + 2 * columns, CHUNK))
        if self.profile is None:
            gauss_sums(self.sources, self.mass, self.h, targets, sums, gross, shifts, work)
        else:
            running_sums(
                self.x, self.values, self.profile, self.h, targets, sums, gross, shifts, work
            )
        recentre(sums, gross, shifts)
        gross += _SMALLEST_NORMAL_SUM
        return sums, gross

    def total(self, targets: Floats, weights: Floats | None = None) -> Floats:
        """The sums added over sorted targets, with any weights, as values × powers."""

        def add(part: slice) -> Floats:
            sums = self.at(targets[part])[0]
            return np.asarray(sums.sum(axis=2) if weights is None else sums @ weights[part])

        return np.asarray(sum(self.each_batch(targets, add)))

    def each_batch(self, targets: Floats, use: Callable[[slice], T]) -> list[T]:
        """What `use` gives, in parallel, for slices of the targets of a good size for `at`."""
        # Each pass of the running moments begins by summing a whole window.
        size = _BATCH if self.profile is None else max(_BATCH, len(self.x) // 32)
        cost = 5.0 * self.powers * (len(self.values) + 1) + (self.profile is not None) * 40

        def block(start: int, stop: int) -> list[T]:
            with np.errstate(all="ignore"):  # sums that cannot be trusted are done again
                return [use(slice(a, min(a + size, stop))) for a in range(start, stop, size)]

        blocks = map_blocks(block, len(targets), cost_each=cost)
        return [result for results in blocks for result in results]


def _sources(x: Floats, values: Floats, h: float, size: int) -> Floats:
    """The data for `gauss_sums`, with `size` proxies in the place of each crowded cell."""
    sources, crowded = np.zeros((2 + len(values), len(x))), np.empty(len(x) // size, dtype=np.int64)
    count, cells = condense(x, values, h, size, sources, crowded, np.empty((2, CHUNK)))
    if not cells:
        return sources
    sources = sources[:, :count].copy()
    place_proxies(sources, crowded[:cells], _proxy_rule(size), np.empty(size))
    return sources


@functools.cache
def _proxy_rule(size: int) -> Floats:
    """The matrices that take power moments on [−1, 1] to Chebyshev moments, and those to weights
    at `size` Chebyshev nodes. Each has a row per result."""
    chebyshev = np.polynomial.chebyshev
    rule = np.zeros((2, size, size))
    for j in range(size):
        rule[0, j, : j + 1] = chebyshev.cheb2poly(np.eye(size)[j])
    rule[1] = np.cos(np.outer(np.arange(0.5, size), np.arange(size)) * np.pi / size) * 2 / size
    rule[1, :, 0] /= 2
    return rule
