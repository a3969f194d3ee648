"""Wavelets on the interval: Cohen, Daubechies and Vial (1993), *ACHA* 1, 54–81.

With N vanishing moments, the first and last N smooths and details of a level have filters of their
own, which keep the transform orthogonal and polynomials below degree N out of the details.
"""

import functools

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints

MOST_MOMENTS = 8
# The construction leaves the sign of each edge wavelet open. These are the signs of their innermost
# taps in wavethresh, at the left and the right end, from N = 2 on.
_SIGNS = (
    ("-+", "-+"),
    ("--+", "-+-"),
    ("-++-", "--++"),
    ("-+-+-", "-++--"),
    ("-+-+-+", "-+++--"),
    ("-+++---", "-++--+-"),
    ("-++-+-+-", "-+-++--+"),
)
#: Each round of the refinement equation halves the error.
_ROUNDS = 60
_TILE = 512

#: For each N: the inner low-pass and high-pass filters; the edge filters, by end, kind and row; and
#: by end, the matrix that turns N samples of a polynomial into its coefficients, and its inverse.
#: An end's entries run from that end inwards.
_Tables = tuple[Floats, Floats, Floats]


def filters_used(moments: int, levels: int, coarsest: int) -> list[int]:
    """N at each step, finest first. It falls so that the two ends never meet."""
    return [max(1, min(moments, 2**level // 8)) for level in range(levels, coarsest, -1)]


@functools.cache
def inner_filters(moments: int) -> Floats:
    """The low-pass and high-pass filters away from the ends: Daubechies' least asymmetric."""
    import pywt

    return _with_high_pass(np.array(pywt.Wavelet(f"sym{moments}" if moments > 1 else "db1").rec_lo))


def _with_high_pass(low: Floats) -> Floats:
    return np.array([low, low[::-1] * (-1.0) ** np.arange(len(low))])


@functools.cache
def _tables(moments: int) -> _Tables:
    most = MOST_MOMENTS
    inner, edges = np.zeros((most + 1, 2, 2 * most)), np.zeros((most + 1, 2, 2, most, 3 * most))
    conditioners = np.zeros((most + 1, 2, 2, most, most))
    for n in set(filters_used(moments, 6, 0)):
        inner[n, :, : 2 * n] = filters = inner_filters(n)
        for end, signs in enumerate(_SIGNS[n - 2] if n > 1 else ()):
            low = filters[0, ::-1] if end else filters[0]
            edges[n, end, :, :n, : 3 * n - 1], matrix = _edge(low, signs)
            conditioners[n, end, :, :n, :n] = matrix, np.linalg.inv(matrix)
    return inner, edges, conditioners


def _edge(low: Floats, signs: str) -> tuple[Floats, Floats]:
    """The filters of one end, and its preconditioner."""
    n, width = len(signs), 3 * len(signs) - 1
    # The edge's scaling functions span the sums of p(k)·φ(x − k) over k < N, for polynomials p.
    # Lagrange's polynomials on 0, …, N − 1 give them staggered supports.
    shifts, nodes = np.arange(-n, n), range(n)
    lagrange = np.array(
        [np.prod([(shifts - i) / (j - i) for i in nodes if i != j], 0) for j in nodes]
    )
    taps = np.arange(width) - 2 * shifts[:, None] + n - 1
    refined = lagrange @ np.where((taps >= 0) & (taps < 2 * n), low[taps % (2 * n)], 0)
    # Their Gram matrix is a fixed point of the refinement. Its Cholesky root orthonormalises them.
    root = np.zeros((n, n))
    for _ in range(_ROUNDS):
        weights = np.hstack([refined[:, :n] @ root, refined[:, n:]])
        root = np.linalg.qr(weights.T).R.T
        root *= np.sign(root.diagonal())
    smooths, details = np.linalg.solve(root, weights), np.zeros((n, width))
    inner = [
        np.pad(f, (k, 0))[:width] for k in range(n + 1, width, 2) for f in _with_high_pass(low)
    ]
    for k, sign in enumerate(signs):
        # Wavelet k is the one direction on its support that is orthogonal to all else.
        others = np.vstack([smooths, *inner, details])[:, : n + 2 * k + 1]
        wavelet = np.linalg.svd(others)[2][-1]
        details[k, : len(wavelet)] = wavelet if (wavelet[-1] > 0) == (sign == "+") else -wavelet
    return np.array([smooths, details]), root.T


def decompose_interval(
    data: Floats, moments: int, coarsest: int, precond: bool
) -> tuple[Floats, Floats]:
    """The smooths of level `coarsest`, and the details from the finest level down to it."""
    steps = np.array(filters_used(moments, len(data).bit_length() - 1, coarsest))
    smooths, details = data.copy(), np.empty(len(data) - 2**coarsest)
    _analyse(smooths, details, steps, _tables(moments), precond, np.empty((4, _TILE + 32)))
    return smooths[: 2**coarsest].copy(), details


def reconstruct_interval(smooths: Floats, details: Floats, moments: int, precond: bool) -> Floats:
    """The inverse of `decompose_interval`."""
    out = np.empty(len(smooths) + len(details))
    out[-len(smooths) :] = smooths
    steps = filters_used(moments, len(out).bit_length() - 1, len(smooths).bit_length() - 1)
    _synthesise(out, details, np.array(steps), _tables(moments), precond, np.empty((4, _TILE + 32)))
    return out


@kernel(inner=True)
def _recondition(level: Floats, before: int, after: int, matrices: Floats) -> None:
    """Change a level's ends from one filter's preconditioning to another's. Haar's has none."""
    for inverse in range(1, -1, -1):
        n = before if inverse else after
        for end in range(2 if n > 1 and before != after else 0):
            origin, step = end * (len(level) - 1), 1 - 2 * end
            for i in range(n):  # the matrix is an upper triangle, so this works in place
                total = 0.0
                for j in range(i, n):
                    total += matrices[n, end, inverse, i, j] * level[origin + step * j]
                level[origin + step * i] = total


@kernel(inner=True, fastmath=FUSED)
def _add_pair(a: float, first: Floats, b: float, second: Floats, out: Floats) -> None:
    for k in range(len(out)):
        out[k] += a * first[k] + b * second[k]


@kernel(fastmath=FUSED)
def _analyse(
    smooths: Floats, details: Floats, steps: Ints, tables: _Tables, precond: bool, work: Floats
) -> None:
    """Each level's smooths overwrite the start of the level above."""
    (inner, edges, conditioners), size, before = tables, len(smooths), 1
    even, odd, ends = work[0], work[1], work[2:]
    for n in steps:
        half, skip, out = size // 2, n if n > 1 else 0, details[len(smooths) - size :]
        if precond:
            _recondition(smooths[:size], before, n, conditioners)
        for end in range(2):
            for k in range(skip):
                low = high = 0.0
                for m in range(3 * n - 1):
                    value = smooths[size - 1 - m if end else m]
                    low += edges[n, end, 0, k, m] * value
                    high += edges[n, end, 1, k, m] * value
                ends[end, k], out[half - 1 - k if end else k] = low, high
        for start in range(skip, half - skip, _TILE):
            stop, source = min(start + _TILE, half - skip), smooths[2 * start - n + 1 :]
            for k in range(stop - start + n - 1):
                even[k], odd[k] = source[2 * k], source[2 * k + 1]
            for kind in range(2):
                target, taps = out[start:stop] if kind else smooths[start:stop], inner[n, kind]
                for k in range(len(target)):
                    target[k] = 0.0
                for j in range(n):
                    _add_pair(taps[2 * j], even[j:], taps[2 * j + 1], odd[j:], target)
        for k in range(skip):
            smooths[k], smooths[half - 1 - k] = ends[0, k], ends[1, k]
        size, before = half, n


@kernel(fastmath=FUSED)
def _synthesise(
    out: Floats, details: Floats, steps: Ints, tables: _Tables, precond: bool, work: Floats
) -> None:
    """The transpose of `_analyse`, with each level's smooths at the end of `out`."""
    inner, edges, conditioners = tables
    for step in range(len(steps) - 1, -1, -1):
        n, size = steps[step], len(out) >> step
        half, skip, level = size // 2, n if n > 1 else 0, out[len(out) - size :]
        smooths, wavelets, ends = level[half:], details[len(out) - size :], work[2:]
        for end in range(2):
            for m in range(3 * skip):
                ends[end, m] = 0.0
                for k in range(skip):
                    i, taps = half - 1 - k if end else k, edges[n, end]
                    ends[end, m] += taps[0, k, m] * smooths[i] + taps[1, k, m] * wavelets[i]
        # Pair p of the level takes tap j from coefficient p − j. No tile overwrites what a later
        # one reads, except at the very end, so the last tile is never short.
        first, pairs, start = 2 * skip - n + 1, half - 2 * skip + n - 1, 0
        while start < pairs:
            stop = pairs if pairs - start < _TILE + 32 else start + _TILE
            for parity in range(2):
                sums = work[parity]
                for p in range(stop - start):
                    sums[p] = 0.0
                for j in range(n):
                    low, high = max(start, j), min(stop, half - 2 * skip + j)
                    a, b, i = (
                        inner[n, 0, 2 * j + parity],
                        inner[n, 1, 2 * j + parity],
                        skip + low - j,
                    )
                    _add_pair(a, smooths[i:], b, wavelets[i:], sums[low - start : high - start])
            target = level[first + 2 * start :]
            for p in range(stop - start):
                target[2 * p], target[2 * p + 1] = work[0, p], work[1, p]
            start = stop
        for m in range(first):
            level[m] = level[size - 1 - m] = 0.0
        for m in range(3 * skip):
            level[m] += ends[0, m]
            level[size - 1 - m] += ends[1, m]
        if precond:
            _recondition(level, n, steps[step - 1] if step else 1, conditioners)
