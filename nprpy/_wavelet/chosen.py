"""The detail levels that `threshold` works on."""

import itertools
from collections.abc import Sequence

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._wavelet.layout import DETAIL
from nprpy._wavelet.objects import Transform
from nprpy._wavelet.shrink_kernels import shrink


class Chosen:
    """Some levels of a transform, and where they lie in D."""

    def __init__(
        self, transform: Transform, levels: Data, boundary: bool, check_order: bool
    ) -> None:
        self.transform = transform
        self.levels = _read_levels(transform, levels, check_order)
        self.boundary = boundary
        self.spans = [transform._span(DETAIL, level, boundary) for level in self.levels]
        #: One span that covers them all, if there is one.
        self._joined = None
        if all(a.start == b.stop for a, b in itertools.pairwise(self.spans)):
            self._joined = slice(self.spans[-1].start, self.spans[0].stop)

    def groups(self, values: Floats, by_level: bool, in_order: bool = False) -> list[Floats]:
        """The chosen entries of a vector like D: level by level, or as one group."""
        if self._joined is not None and not (by_level or in_order):
            return [values[self._joined]]
        parts = [values[span] for span in self.spans]
        return parts if by_level else [np.concatenate(parts)]

    def shrunk(self, cuts: Sequence[float], soft: bool) -> Floats:
        """A new D, thresholded with one cut for all the levels or with one for each."""
        details = self.transform._details
        if self._joined is None or len(cuts) > 1:
            out, spans = details.copy(), self.spans
        else:
            out, spans = np.empty(len(details)), [self._joined]
            out[: self._joined.start] = details[: self._joined.start]
            out[self._joined.stop :] = details[self._joined.stop :]
        for span, cut in zip(spans, itertools.cycle(cuts)):
            shrink_into(details[span], cut, soft, out[span])
        return out


def shrink_into(values: Floats, cut: float, soft: bool, out: Floats) -> None:
    """Threshold `values`, on several threads if they are many."""
    map_blocks(lambda a, b: shrink(values[a:b], cut, soft, out[a:b]), len(values), cost_each=0.8)


def _read_levels(transform: Transform, given: Data, check_order: bool) -> Sequence[int]:
    if given is None:
        if transform.nlevels <= 3:
            raise ValueError(
                f"the default 'levels' start at 3, but the finest is {transform.nlevels - 1}; "
                "name the levels to threshold"
            )
        return range(3, transform.nlevels)
    numbers = checks.numeric_vector(given, "levels").tolist()
    levels = [transform._level(level, DETAIL, "levels") for level in numbers]
    if not levels or len(set(levels)) < len(levels):
        raise ValueError("'levels' must name one or more levels, each of them once")
    if check_order and levels != sorted(levels):
        warn("the entries of 'levels' are not ascending; al_check=False turns this warning off")
    return levels
