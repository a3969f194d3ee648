"""Whether windows hold enough observations to fit a log density."""

import math

from nprpy._core.kernel import LEAN, kernel
from nprpy._core.types import Floats, Ints
from nprpy._core.weights import weight_slopes
from nprpy._locfit.kernels.chunks import window_range
from nprpy._locfit.kernels.layout import BANDWIDTH, LEFT_OUT, SCALE, Rows

#: An observation with less weight than this does not count.
SLIGHT = 1e-5


@kernel(**LEAN)
def count_observations(rows: Rows, sites: Floats, limits: Floats, most: int, counts: Ints) -> None:
    """Add up the observations that count at each site, within its 2 × d `limits`, up to `most`."""
    for s in range(len(sites)):
        site = sites[s]
        start, stop = window_range(rows, site)
        for i in range(start, stop):
            weight, square = 0.0 if i == site[LEFT_OUT] else 1.0, 0.0
            for j in range(limits.shape[2]):
                x = rows.table[j, i]
                u = abs(x - site[j]) / rows.axes[SCALE, j] / site[BANDWIDTH]
                square += u * u
                weight *= limits[s, 0, j] <= x <= limits[s, 1, j]
                if rows.product:
                    weight *= weight_slopes(rows.kind, u)[0]
            if not rows.product:
                weight *= weight_slopes(rows.kind, math.sqrt(square))[0]
            counts[s] += weight > SLIGHT
            if counts[s] == most:
                break
