"""The quartic fits that `dpill` starts from."""

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats
from nprpy._numerics.binning.scan_kernels import shifted
from nprpy._numerics.linear_algebra import sweep_inverse


@kernel(fastmath=REORDER)
def _power_sums(x: Floats, y: Floats, centre: float, scale: float, sums: Floats) -> None:
    """Σuᵖ for p up to 8, and then Σy·uᵖ for p up to 4."""
    s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = t0 = t1 = t2 = t3 = t4 = 0.0
    for i in range(len(x)):
        a = shifted(x[i], centre, scale)
        b = a * a
        c, d = a * b, b * b
        s1, s2, s3, s4 = s1 + a, s2 + b, s3 + c, s4 + d
        s5, s6, s7, s8 = s5 + a * d, s6 + b * d, s7 + c * d, s8 + d * d
        t0, t1, t2 = t0 + y[i], t1 + y[i] * a, t2 + y[i] * b
        t3, t4 = t3 + y[i] * c, t4 + y[i] * d
    totals = (float(len(x)), s1, s2, s3, s4, s5, s6, s7, s8, t0, t1, t2, t3, t4)
    for p in range(14):
        sums[p] = totals[p]


@kernel(fastmath=REORDER)
def fit_quartic(x: Floats, y: Floats, sums: Floats, work: Floats) -> tuple[float, float]:
    """The residual sum of squares about a quartic in sorted `x`, and Σ m″(x)·m⁗(x).

    `sums` is room for 14 numbers, and `work` for two 5 × 5 matrices.
    """
    centre, span = x[len(x) // 2], x[len(x) - 1] - x[0]
    scale = 2 / span if span > 0 else 0.0
    _power_sums(x, y, centre, scale, sums)
    matrix, inverse = work[0], work[1]
    for p in range(5):
        for q in range(5):
            matrix[p, q] = sums[p + q]
    if not sweep_inverse(matrix, inverse, 1e-15):
        # Under five distinct values leave the quartic open, and a slight ridge settles it.
        for p in range(5):
            matrix[p, p] += 1e-10 * len(x)
        sweep_inverse(matrix, inverse, 0.0)
    c, squares = matrix[0], 0.0
    for p in range(5):
        c[p] = 0.0
        for q in range(5):
            c[p] += inverse[p, q] * sums[9 + q]
    for i in range(len(x)):
        u = shifted(x[i], centre, scale)
        residual = y[i] - (c[0] + u * (c[1] + u * (c[2] + u * (c[3] + u * c[4]))))
        squares += residual * residual
    second = 2 * c[2] * sums[0] + 6 * c[3] * sums[1] + 12 * c[4] * sums[2]
    cube = scale * scale * scale
    return squares, 24 * c[4] * second * cube * cube
