"""Matrix products that stay on the calling thread.

Above a size, OpenBLAS shares a product among threads of its own, which spin as they wait for each
other. Beside our threads, or on a busy machine, each product then stalls for milliseconds.
"""

import numpy as np

from nprpy._core.types import Array

_MOST_ON_ONE_THREAD = 400_000
_FEWEST_ROWS, _FEWEST_COLUMNS = 32, 8


def serial_product(a: Array, b: Array) -> Array:
    """The matrix product ``a @ b``, computed in pieces that are too small for BLAS to share out."""
    (m, k), n = a.shape, b.shape[1]
    if m * k * n <= _MOST_ON_ONE_THREAD:
        return np.asarray(a @ b)
    height = min(m, max(_MOST_ON_ONE_THREAD // (k * n), _FEWEST_ROWS))
    fitting = _MOST_ON_ONE_THREAD // (k * height)
    width = n if fitting >= n else min(max(fitting // _FEWEST_COLUMNS, 1) * _FEWEST_COLUMNS, n)
    out = np.empty((m, n), np.result_type(a, b))
    for rows, tall in _even_parts(m, height):
        for columns, wide in _even_parts(n, width):
            left, right = a[rows].reshape(-1, 1, tall, k), b[:, columns].reshape(k, -1, wide)
            pieces = out[rows, columns].reshape(len(left), tall, -1, wide)
            np.matmul(left, right.transpose(1, 0, 2), out=pieces.transpose(0, 2, 1, 3))
    return out


def _even_parts(count: int, size: int) -> list[tuple[slice, int]]:
    """The stretch that pieces of `size` fill, and the rest, each with the size of its pieces."""
    rest = count % size
    return [(slice(count - rest), size), *([(slice(count - rest, count), rest)] if rest else [])]
