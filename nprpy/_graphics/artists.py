"""Subclasses of matplotlib's classes. Import this module inside functions: it loads matplotlib."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import matplotlib.dates
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, Locator

from nprpy._core.printing import format_numbers
from nprpy._core.types import Floats
from nprpy._graphics.labels import markup, text_width

_dates: Any = matplotlib.dates  # it has no annotations


class LongLine(Line2D):
    """A line that Agg draws in pieces. Whole, a long ragged one takes minutes or overflows."""

    def draw(self, renderer: Any) -> None:
        with mpl.rc_context({"agg.path.chunksize": 1000}):
            super().draw(renderer)


class EndlessLine(Line2D):
    """A sloping line that crosses the panel, whatever its limits become."""

    def __init__(self, ax: Any, intercept: float, slope: float, **properties: Any) -> None:
        self.intercept, self.slope = intercept, slope
        super().__init__(*self._ends(ax), **properties)

    def _ends(self, ax: Any) -> tuple[Floats, Floats]:
        ends = ax.transScale.transform(ax.viewLim.get_points())[:, 0]
        x, y = ax.transScale.inverted().transform(np.c_[ends, self.intercept + self.slope * ends]).T
        return x, y

    def draw(self, renderer: Any) -> None:
        x, y = self._ends(self.axes)
        if not np.array_equal(x, self.get_xdata()):
            self.set_data(x, y)
        super().draw(renderer)


class RoundTicks(Locator):
    """R's tick marks for about so many `intervals`. They follow the view when it is zoomed."""

    def __init__(self, intervals: float, logarithmic: bool) -> None:
        self.intervals, self.logarithmic = intervals, logarithmic

    def __call__(self) -> Any:
        axis: Any = self.axis
        return self.tick_values(*axis.get_view_interval())

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted((vmin, vmax))
        if self.logarithmic and high > 10 * low > 0:
            return self._logarithmic(low, high)
        target = (high - low) / self.intervals
        power = 10.0 ** math.floor(math.log10(target))
        step = power * (1, 2, 5, 10)[np.searchsorted((14 / 9, 28 / 9, 70 / 9), target / power)]
        return step * np.arange(
            math.ceil(low / step - 1e-10), math.floor(high / step + 1e-10) + 1.0
        )

    def _logarithmic(self, low: float, high: float) -> Floats:
        first, last = math.ceil(math.log10(low)), math.floor(math.log10(high))
        decades = last - first
        if decades > 3:
            return 10.0 ** np.arange(first, last + 1, max(decades // self.intervals, 1))
        powers = 10.0 ** np.arange(first - 1, last + 1)
        ticks = np.outer(powers, (1, 5) if decades == 3 else (1, 2, 5)).ravel()
        return ticks[(ticks >= low) & (ticks <= high)]


class SpacedLabels(Formatter):
    """Tick labels in one format, or as `given`. As in R, one that would overlap is left out."""

    def __init__(
        self, font: FontProperties, parallel: bool, given: dict[float, str] | None = None
    ) -> None:
        self.font, self.parallel, self.given = font, parallel, given

    def __call__(self, x: float, pos: int | None = None) -> str:
        return format_numbers([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        labels = self._labels(values)
        axis: Any = self.axis
        index = "xy".index(axis.axis_name)
        scaled = axis.get_transform().transform(np.array([*axis.get_view_interval(), *values]))
        length = axis.axes.bbox.size[index] * 72 / axis.figure.dpi
        places = (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0]) * length
        size = self.font.get_size_in_points()
        end = -math.inf
        for i in np.argsort(places):
            extent = text_width(labels[i], self.font) + 0.8 * size if self.parallel else size
            if places[i] - extent / 2 < end:
                labels[i] = ""
            elif labels[i] and -1 < places[i] < length + 1:
                end = places[i] + extent / 2
        return [markup(text) for text in labels]

    def _labels(self, values: Sequence[float]) -> list[str]:
        if self.given is not None:
            return [self.given.get(value, "") for value in values]
        axis: Any = self.axis
        if isinstance(locator := axis.get_major_locator(), DateTicks):
            return locator.labels(values)
        if len(set(labels := format_numbers(values))) < len(set(values)):
            return format_numbers(values, 15)
        return labels


class DateTicks(Locator):
    """Round dates, on an axis that counts `per_day` units a day from 1970."""

    def __init__(self, per_day: float) -> None:
        self.per_day, self.dates = per_day, _dates.AutoDateLocator(minticks=3, maxticks=8)

    def __call__(self) -> Any:
        axis: Any = self.axis
        return self.tick_values(*axis.get_view_interval())

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ends = (_dates.num2date(epoch() + end / self.per_day) for end in sorted((vmin, vmax)))
        return (np.asarray(self.dates.tick_values(*ends)) - epoch()) * self.per_day

    def labels(self, values: Sequence[float]) -> list[str]:
        """The dates, as short as they can be."""
        days = epoch() + np.asarray(values) / self.per_day
        return list(_dates.ConciseDateFormatter(self.dates).format_ticks(days))


def epoch() -> float:
    """The start of 1970, as matplotlib counts days."""
    return float(_dates.date2num(np.datetime64("1970-01-01")))
