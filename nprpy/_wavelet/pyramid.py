"""The transforms on bare arrays. Long levels are shared among threads."""

import functools
from collections.abc import Callable

import numpy as np

from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._wavelet.filters import WaveletFilter
from nprpy._wavelet.kernels import analyse, synthesise, workspace
from nprpy._wavelet.layout import BOUNDARIES, COUNT, DETAIL, OFFSET, SMOOTH, total
from nprpy._wavelet.stationary_kernels import analyse_shifts, synthesise_shifts

#: Levels shorter than this are all done in one call.
_LONG_LEVEL = 2**15
_EVERYTHING = 2**62


def copied(values: Floats, length: int | None = None) -> Floats:
    """A copy made on several threads if that pays, at the start of a vector of this `length`."""
    out = np.empty(len(values) if length is None else length)

    def copy(start: int, stop: int) -> None:
        out[start:stop] = values[start:stop]

    map_blocks(copy, len(values), cost_each=0.4)
    return out


def decompose(data: Floats, layout: Ints, wavelet: WaveletFilter, bc: str) -> tuple[Floats, Floats]:
    """The vectors C and D of the decimated transform."""
    # One block for both: glibc keeps up to twice its largest block for reuse, and that is then
    # enough for a transform and its inverse, which would otherwise fault in fresh pages each time.
    split = total(layout, SMOOTH)
    both = copied(data, split + total(layout, DETAIL))
    smooths, details = both[:split], both[split:]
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
    levels = len(data).bit_length() - 1
    smooths, details = np.empty((levels + 1, len(data))), np.empty((levels, len(data)))
    smooths[0] = data
    _share_rows(analyse_shifts, smooths, details, wavelet._taps, range(levels))
    return smooths.ravel(), details.ravel()


def average_shifts(smooth: Floats, details: Floats, wavelet: WaveletFilter) -> Floats:
    """Invert `decompose_stationary` from the coarsest `smooth`, averaging over all shifts."""
    rows, smooths = details.reshape(-1, len(smooth)), np.empty((2, len(smooth)))
    smooths[len(rows) % 2] = smooth
    taps = np.ascontiguousarray(wavelet._taps[:, ::-1] / 2)
    _share_rows(synthesise_shifts, smooths, rows, taps, range(len(rows))[::-1])
    return np.array(smooths[0])


def _share_rows(
    step: Callable[..., None], smooths: Floats, details: Floats, taps: Floats, rows: range
) -> None:
    n = details.shape[1]
    if n < _LONG_LEVEL:
        step(smooths, details, taps, rows[0], rows[-1], 0, n)
        return
    for row in rows:
        fill = functools.partial(step, smooths, details, taps, row, row)
        map_blocks(fill, n, cost_each=2 + taps.shape[1] / 5)
