"""The transforms on bare arrays. Long levels are shared among threads."""

import functools
from collections.abc import Callable

import numpy as np

from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._wavelet.filters import WaveletFilter
from nprpy._wavelet.kernels import add_dilated, analyse, synthesise, workspace
from nprpy._wavelet.layout import BOUNDARIES, COUNT, DETAIL, OFFSET, SMOOTH, total

#: Levels shorter than this are all done in one call.
_LONG_LEVEL = 2**16
_EVERYTHING = 2**62


def decompose(data: Floats, layout: Ints, wavelet: WaveletFilter, bc: str) -> tuple[Floats, Floats]:
    """The vectors C and D of the decimated transform."""
    smooths, details = np.empty(total(layout, SMOOTH)), np.empty(total(layout, DETAIL))
    map_blocks(lambda a, b: np.copyto(smooths[a:b], data[a:b]), len(data), cost_each=1)
    fixed = (smooths, details, layout, wavelet._taps, BOUNDARIES.index(bc))
    level = layout.shape[1] - 2
    while level >= 0 and layout.item(SMOOTH, level, COUNT) >= _LONG_LEVEL:
        _share_level(analyse, fixed, level)
        level -= 1
    analyse(*fixed, workspace(), level, 0, 0, _EVERYTHING)
    return smooths, details


def reconstruct(
    smooths: Floats, details: Floats, layout: Ints, wavelet: WaveletFilter, bc: str, start: int = 0
) -> Floats:
    """A new C, rebuilt upwards from the smooths of level `start`."""
    rebuilt = np.empty(len(smooths))
    offset = layout.item(SMOOTH, start, OFFSET)
    rebuilt[offset:] = smooths[offset:]
    fixed = (rebuilt, details, layout, wavelet._inverse_taps, BOUNDARIES.index(bc))
    top = long = layout.shape[1] - 1
    while long > start and layout.item(SMOOTH, long - 1, COUNT) >= _LONG_LEVEL:
        long -= 1
    synthesise(*fixed, workspace(), start, long - 1, 0, _EVERYTHING)
    for level in range(long, top):
        _share_level(synthesise, fixed, level)
    return rebuilt


def _share_level(
    step: Callable[..., None], fixed: tuple[Floats, Floats, Ints, Floats, int], level: int
) -> None:
    _, _, layout, taps, _ = fixed
    map_blocks(
        lambda start, stop: step(*fixed, workspace(), level, level, start, stop),
        layout.item(SMOOTH, level, COUNT),
        cost_each=2 + taps.shape[1] / 8,
    )


def decompose_stationary(data: Floats, wavelet: WaveletFilter) -> tuple[Floats, Floats]:
    """The vectors C and D of the transform that keeps every shift, in time order."""
    n, (low, high) = len(data), wavelet._taps
    levels = n.bit_length() - 1
    smooths, details = np.zeros((levels + 1, n)), np.zeros((levels, n))
    smooths[0] = data

    def fill(row: int, start: int, stop: int) -> None:
        add_dilated(smooths[row], low, 0, 2**row, smooths[row + 1], start, stop)
        add_dilated(smooths[row], high, 2 - len(high), 2**row, details[row], start, stop)

    for row in range(levels):
        map_blocks(functools.partial(fill, row), n, cost_each=2 + len(low) / 5)
    return smooths.ravel(), details.ravel()


def average_shifts(smooth: Floats, details: Floats, wavelet: WaveletFilter) -> Floats:
    """Invert `decompose_stationary` from the coarsest `smooth`, averaging over all shifts."""
    n, (low, high) = len(smooth), wavelet._taps[:, ::-1] / 2
    rows = details.reshape(-1, n)

    def fill(row: int, coarser: Floats, finer: Floats, start: int, stop: int) -> None:
        add_dilated(coarser, low, 1 - len(low), 2**row, finer, start, stop)
        add_dilated(rows[row], high, -1, 2**row, finer, start, stop)

    for row in reversed(range(len(rows))):
        coarser, smooth = smooth, np.zeros(n)
        map_blocks(functools.partial(fill, row, coarser, smooth), n, cost_each=2 + len(low) / 5)
    return smooth
