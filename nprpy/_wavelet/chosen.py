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
from nprpy._wavelet.pyramid import copied
from nprpy._wavelet.shrink_kernels import shrink


class Chosen:
    """Some levels of a transform, and where they lie in D."""

    def __init__(
        self, transform: Transform, levels: Data, boundary: bool, check_order: bool
    ) -> None:
        self.transform = transform
        self.levels = _read_levels(transform, levels, check_order)
        self.boundary = boundary
        #: One span that covers them all, if there is one.
        self.joined = None
        self._spans: list[slice] | None = None
        if levels is None and (boundary or transform._is_periodic):
            self.joined = slice(0, transform._span(DETAIL, self.levels[0], True).stop)
        elif all(a.start == b.stop for a, b in itertools.pairwise(self.spans)):
            self.joined = slice(self.spans[-1].start, self.spans[0].stop)

    @property
    def spans(self) -> list[slice]:
        if self._spans is None:
            self._spans = [self.transform._span(DETAIL, j, self.boundary) for j in self.levels]
        return self._spans

    def groups(self, values: Floats, by_level: bool, in_order: bool = False) -> list[Floats]:
        """The chosen entries of a vector like D: level by level, or as one group."""
        if self.joined is not None and not (by_level or in_order):
            return [values[self.joined]]
        parts = [values[span] for span in self.spans]
        return parts if by_level else [np.concatenate(parts)]

    def shrunk(self, cuts: Sequence[float], soft: bool) -> Floats:
        """A new D, thresholded with one cut for all the levels or with one for each."""
        details = self.transform._details
        if self.joined is None or len(cuts) > 1:
            out, spans = copied(details), self.spans
        else:
            out, spans = np.empty(len(details)), [self.joined]
            out[: self.joined.start] = details[: self.joined.start]
            out[self.joined.stop :] = details[self.joined.stop :]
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
