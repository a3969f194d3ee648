"""The inner product, for kernels."""

from nprpy._core.kernel import CALLEE, REORDER, kernel
from nprpy._core.types import Floats


@kernel(fastmath=REORDER, **CALLEE)
def dot(a: Floats, b: Floats, count: int) -> float:
    """The sum of the first `count` products."""
    total = 0.0
    for i in range(count):
        total += a[i] * b[i]
    return total
