"""The results of the wavelet transforms."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.threads import map_tasks
from nprpy._core.types import Data, Floats, Ints
from nprpy._graphics.parameters import Par, default_title, with_defaults
from nprpy._wavelet.filters import WaveletFilter
from nprpy._wavelet.interval import filters_used
from nprpy._wavelet.kernels import to_packets
from nprpy._wavelet.layout import DETAIL, SMOOTH, total
from nprpy._wavelet.plot import Rows, draw_packets, draw_pyramid

if TYPE_CHECKING:
    from matplotlib.axes import Axes


#: A function of the coefficients, or the name of one in R.
Aspect = str | Callable[[Floats], Data]

_ASPECTS: dict[str, Callable[[Floats], Data]] = {
    "Identity": np.asarray,
    "abs": np.abs,
    "Mod": np.abs,
    "Re": np.real,
    "Im": np.imag,
    "Arg": np.angle,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
}


def seen_through(aspect: Aspect, values: Floats) -> Floats:
    """The function's result for the values."""
    view = aspect if callable(aspect) else _ASPECTS[checks.option(aspect, "aspect", [*_ASPECTS])]
    return np.asarray(view(values))


_PYRAMID_TITLE = default_title("Wavelet Decomposition Coefficients")
_PACKET_TITLE = default_title("Nondecimated Wavelet (Packet) Decomposition")
_ACROSS, _UP = default_title("Translate"), default_title("Resolution Level")


class LevelTable(Result):
    """The first and last index and the offset of each level of C and D, coarsest first."""

    _r_names: ClassVar = ("first.last.c", "ntotal", "first.last.d", "ntotal.d")

    first_last_c: NamedArray
    ntotal: int
    first_last_d: NamedArray
    ntotal_d: int


class TransformSummary(Result):
    """The lines that `summary` prints for a wavelet transform."""

    text: str

    def _report(self) -> str:
        return self.text


class Transform(Result):
    """Smooth and detail coefficients in time order, with what is needed to invert them."""

    nlevels: int
    filter: WaveletFilter
    _smooths: Floats
    _details: Floats
    _layout: Ints

    def _part(self, part: int) -> Floats:
        return self._smooths if part == SMOOTH else self._details

    def _with(self, part: int, values: Floats) -> Self:
        """A copy with other smooths or details."""
        return self._replace(**{"_smooths" if part == SMOOTH else "_details": values})

    def _span(self, part: int, level: int, boundary: bool = False) -> slice:
        """Where a level lies in C or D: all that is stored, or without the boundary entries."""
        first, count, offset = self._layout[part, level].tolist()
        if boundary or self._is_periodic:
            return slice(offset, offset + count)
        if first > 0 or first + count < 2**level:
            raise ValueError(
                f"level {level} lacks some indices from 0 to {2**level - 1}: pass boundary=True"
            )
        return slice(offset - first, offset - first + 2**level)

    def _values(self, part: int, level: int, boundary: bool = False) -> Floats:
        """A copy of one level, in the order that users see."""
        return self._part(part)[self._span(part, level, boundary)].copy()

    def _as_frame(self) -> pd.DataFrame:
        """A row for each detail, finest level first, without the boundary coefficients."""
        levels = self._levels_down_to(0)
        rows = [self._values(DETAIL, level) for level in levels]
        return pd.DataFrame(
            {
                "level": np.repeat(levels, [len(row) for row in rows]),
                "index": np.concatenate([np.arange(len(row)) for row in rows]),
                "D": np.concatenate(rows),
            }
        )

    def _rows(self, first_level: int, aspect: Aspect) -> Rows:
        """The details to draw, finest first."""
        levels = self._levels_down_to(first_level)
        return {level: seen_through(aspect, self._values(DETAIL, level)) for level in levels}

    def _levels_down_to(self, first_level: int) -> range:
        return range(self.nlevels - 1, self._level(first_level, DETAIL, "first_level") - 1, -1)

    @property
    def _is_periodic(self) -> bool:
        return True

    def _level(self, level: object, part: int, name: str = "level") -> int:
        """A checked level of the smooths or details."""
        return checks.integer(level, name, at_least=0, at_most=self.nlevels - (part == DETAIL))

    def _description(self, *more: str) -> TransformSummary:
        lines = (
            f"Levels:  {self.nlevels} ",
            f"Length of original:  {2**self.nlevels} ",
            f"Filter was:  {self.filter.name} ",
        )
        return TransformSummary(text="\n".join((*lines, *more)))

    def _heading(self, title: str, rule: str) -> str:
        names = self._names()
        return (
            f"{title}\n       {rule} : List with {len(names)} components with names\n"
            f"              {' '.join(names)} \n"
        )


class Wd(Transform):
    """The result of `wd`."""

    _r_names: ClassVar[tuple[str, ...]] = (
        *("C", "D", "nlevels", "fl.dbase", "filter", "type", "bc", "date"),
    )

    _contents: ClassVar = "$C and $D are LONG coefficient vectors"

    type: str
    bc: str
    date: str

    @lazy_field
    def C(self) -> Floats:
        """The smooth coefficients of all levels, starting with the data."""
        return self._smooths

    @lazy_field
    def D(self) -> Floats:
        """The detail coefficients of all levels, finest first."""
        return self._details

    @lazy_field
    def fl_dbase(self) -> LevelTable:
        """Where each level lies in `C` and `D`."""
        ranges = self._layout.copy()
        ranges[..., 1] += ranges[..., 0] - 1
        columns = ("First", "Last", "Offset")
        return LevelTable(
            first_last_c=NamedArray(ranges[SMOOTH], None, columns),
            ntotal=total(self._layout, SMOOTH),
            first_last_d=NamedArray(ranges[DETAIL, :-1], None, columns),
            ntotal_d=total(self._layout, DETAIL),
        )

    @property
    def _is_periodic(self) -> bool:
        return self.bc == "periodic"

    def _boundary_text(self) -> str:
        return f"Boundary handling:  {self.bc} "

    @r_call("wavethresh::summary.wd")
    def _summary(self) -> TransformSummary:
        """The size, filter, boundary rule and type of the transform."""
        return self._description(
            self._boundary_text(),
            f"Transform type:  {self.type} ",
            f"Date:  {self.date} ",
        )

    @r_call("wavethresh::plot.wd")
    def _plot(
        self,
        xlabvals: Data | None = None,
        xlabchars: Data | None = None,
        ylabchars: Data | None = None,
        first_level: int = 0,
        main: str = _PYRAMID_TITLE,
        scaling: str = "global",
        rhlab: bool = False,
        sub: str | None = None,
        NotPlotVal: float = 0.005,
        xlab: str = _ACROSS,
        ylab: str = _UP,
        aspect: Aspect = "Identity",
        *,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> Floats:
        """A row of spikes for each level of details, the finest at the bottom.

        Parameters
        ----------
        xlabvals : array_like, optional
            The x of the series, from which the horizontal axis is labelled.
        xlabchars, ylabchars : array_like, optional
            Labels for the ticks; those for x stand at `xlabvals` if it is as long.
        first_level : int
            The coarsest level drawn.
        main, sub, xlab, ylab : str
        scaling : {"global", "by.level", "compensated", "super"}
            The largest coefficient of all, or of each row, has length ½. The last two first
            multiply level j by 2^(j/2) and 2^j.
        rhlab : bool
            Write each row's divisor on the right.
        NotPlotVal : float
            Leave out a row whose spikes are all shorter.
        aspect : str or callable
            As for `accessD`.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.

        Returns
        -------
        ndarray
            Each row's divisor, finest first.
        """
        kind = "Standard" if self.type == "wavelet" else "Nondecimated"
        titles = {"main": main, "sub": sub, "xlab": xlab, "ylab": ylab}
        pars = with_defaults(pars | titles, sub=f"{kind} transform {self.filter.name}")
        rows, labels = self._rows(first_level, aspect), (xlabvals, xlabchars, ylabchars)
        shortest = checks.number(NotPlotVal, "NotPlotVal")
        return draw_pyramid(rows, scaling, rhlab, shortest, labels, ax, pars)

    def _report(self) -> str:
        return (
            self._heading("Class 'wd' : Discrete Wavelet Transform Object:", "~~ ")
            + f"\n{self._contents}\n\nCreated on : {self.date} \n"
            + f"Type of decomposition:  {self.type} \n\nsummary(.):\n----------\n{self._summary()}"
        )


class IntervalWd(Wd):
    """The result of ``wd(bc="interval")``, which has the smooths of its coarsest level only."""

    _r_names: ClassVar = (
        *("transformed.vector", "current.scale", "filters.used", "preconditioned", "date"),
        *("nlevels", "fl.dbase", "type", "bc", "filter"),
    )
    _contents: ClassVar = "$transformed.vector is a LONG coefficient vector!"

    current_scale: int
    preconditioned: bool

    @lazy_field
    def transformed_vector(self) -> Floats:
        """The smooths, and then the details from the coarsest level to the finest."""
        rows = [self._details[self._span(DETAIL, j)] for j in self._levels_down_to(0)]
        return np.concatenate([self._smooths, *rows[::-1]])

    @lazy_field
    def filters_used(self) -> Ints:
        """The filter number of each step, finest first."""
        return np.array(filters_used(self.filter.filter_number, self.nlevels, self.current_scale))

    @lazy_field
    def fl_dbase(self) -> LevelTable:
        """Where each level lies in `transformed_vector`."""
        sizes, columns = (
            2 ** np.arange(self.current_scale, self.nlevels),
            ("First", "Last", "Offset"),
        )
        return LevelTable(
            first_last_c=NamedArray([0, sizes[0] - 1, 0], columns),
            ntotal=len(self._smooths),
            first_last_d=NamedArray(np.column_stack([0 * sizes, sizes - 1, sizes]), None, columns),
            ntotal_d=len(self._details),
        )

    def _span(self, part: int, level: int, boundary: bool = False) -> slice:
        if level < self.current_scale or (part == SMOOTH and level > self.current_scale):
            raise ValueError(
                f"level {level} is not stored: this transform has the smooths of level "
                f"{self.current_scale}, its 'min_scale', and the details from there on"
            )
        return slice(0, 2**level) if part == SMOOTH else super()._span(part, level, True)

    def _levels_down_to(self, first_level: int) -> range:
        return super()._levels_down_to(first_level)[: self.nlevels - self.current_scale]

    def _boundary_text(self) -> str:
        state = "ON" if self.preconditioned else "OFF"
        return f"{super()._boundary_text()}\nPreconditioning is {state}"


class Irregwd(Wd):
    """The result of `irregwd`: a `Wd` whose `c` holds the variance factor of each detail."""

    _r_names: ClassVar = ("C", "D", "c", *Wd._r_names[2:])

    c: Floats

    @r_call("wavethresh::plot.irregwd")
    def _plot(  # type: ignore[override]  # R gives this method other arguments
        self,
        xlabels: Data | None = None,
        first_level: int = 1,
        main: str = _PYRAMID_TITLE,
        scaling: str = "by.level",
        rhlab: bool = False,
        sub: str | None = None,
        *,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> Floats:
        """The variance factors, drawn as the details of a `Wd` are.

        Parameters
        ----------
        xlabels : array_like, optional
            The x of the grid, from which the horizontal axis is labelled.
        first_level, main, scaling, rhlab, sub, ax, **pars
            As for a `Wd`.
        """
        rows = {j: self.c[self._span(DETAIL, j)] for j in self._levels_down_to(first_level)}
        pars = with_defaults(pars | {"main": main, "sub": sub}, sub=self.filter.name)
        return draw_pyramid(rows, scaling, rhlab, 0, (xlabels, None, None), ax, pars)


class Wst(Transform):
    """The result of `wst`. It stores the time order, and gives the packet order when asked."""

    #: When it was made, and then when it was thresholded.
    date: str | tuple[str, ...]
    history: tuple[str, ...]

    def _names(self) -> tuple[str, ...]:
        names = ("wp", "Carray", "nlevels", "filter", "date")
        return (*names, "history") if self.history else names

    @lazy_field
    def wp(self) -> Floats:
        """The details in packet order, with a row per level and the data in the last."""
        return self._matrix(DETAIL)

    @lazy_field
    def Carray(self) -> Floats:
        """The smooths, laid out like `wp`."""
        return self._matrix(SMOOTH)

    def _matrix(self, part: int) -> Floats:
        levels, n = self.nlevels, 2**self.nlevels
        matrix, reversal = np.empty((levels + 1, n)), _bit_reversal(levels)
        rows = self._part(part).reshape(-1, n)[::-1]
        map_tasks(
            lambda level: to_packets(rows[level], reversal, level, matrix[level]),
            range(levels),
            cost=2 * matrix.size,
        )
        matrix[-1] = self._smooths[:n]
        return matrix

    def _values(self, part: int, level: int, boundary: bool = False) -> Floats:
        times = self._part(part)[self._span(part, level)]
        to_packets(times, _bit_reversal(self.nlevels), level, packets := np.empty(len(times)))
        return packets

    def _times(self, values: Floats, level: int) -> Floats:
        """One level, from packet order to time order."""
        return values.reshape(-1, 2**level)[_bit_reversal(self.nlevels - level)].T.ravel()

    @property
    def _created(self) -> str:
        return self.date if isinstance(self.date, str) else self.date[0]

    @r_call("wavethresh::summary.wst")
    def _summary(self) -> TransformSummary:
        """The size and filter of the transform."""
        note = (
            ["This object has been modified. Its history field says how."] if self.history else []
        )
        return self._description(f"Date:  {self._created} ", *note)

    @r_call("wavethresh::plot.wst")
    def _plot(
        self,
        main: str = _PACKET_TITLE,
        sub: str | None = None,
        first_level: int = 5,
        scaling: str = "compensated",
        dotted_turn_on: int = 5,
        aspect: Aspect = "Identity",
        *,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """The data, and above them the packets of details at each level.

        Parameters
        ----------
        main, sub, first_level, scaling, aspect, ax, **pars
            As for a `Wd`. The finest level is drawn whatever `first_level` is.
        dotted_turn_on : int
            The coarsest level whose packets are parted by dashes.
        """
        rows = self._rows(min(checks.integer(first_level, "first_level"), self.nlevels - 1), aspect)
        pars = with_defaults(pars | {"main": main, "sub": sub}, sub=f"Filter:  {self.filter.name}")
        parted = checks.integer(dotted_turn_on, "dotted_turn_on")
        draw_packets(self._values(SMOOTH, self.nlevels), rows, scaling, parted, ax, pars)

    def _report(self) -> str:
        title = "Class 'wst' : Packet-ordered Nondecimated Wavelet Transform Object:"
        return (
            self._heading(title, "~~~ ")
            + "\n$wp and $Carray are the coefficient matrices\n\n"
            + f"Created on : {self._created} \n\nsummary(.):\n----------\n{self._summary()}"
        )


@functools.lru_cache(maxsize=32)
def _bit_reversal(bits: int) -> Ints:
    if bits == 0:
        return np.zeros(1, np.int64)
    doubled = 2 * _bit_reversal(bits - 1)
    return np.concatenate([doubled, doubled + 1])


def require_transform(value: object, name: str) -> None:
    """Raise `TypeError` unless `value` came from a wavelet transform."""
    if not isinstance(value, Transform):
        raise TypeError(
            f"{name!r} must be the result of wd() or wst(), not a {type(value).__name__}"
        )
