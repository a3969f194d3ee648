"""Devices, their pages, and the panel that is being drawn on.

A page is a pyplot figure, so pyplot's functions work on it, and a panel is one of its axes.
"""

import contextlib
import functools
import os
import re
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

import numpy as np

from nprpy._core.types import Floats
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.parameters import LAYOUT, Par, Style, resolve
from nprpy._graphics.spool import Spool
from nprpy._graphics.threads import drawing_lock

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


A = TypeVar("A", bound="Artist")
P = ParamSpec("P")
R = TypeVar("R")

#: matplotlib's font is wider than R's Helvetica; at this share of the size, labels are as long.
FONT_SCALE = 0.9
#: The height of a line of text, as a share of the point size.
LINE_SPACING = 1.2
#: Outside notebooks, older pages of the screen are closed, so a loop of plots does not pile up.
OPEN_PAGES = 10
_NOTEBOOKS = re.compile("inline|ipympl|widget|nbagg|notebook", re.IGNORECASE)


class Invisible:
    """A value that R returns invisibly. A notebook's cell that ends in it shows only the plot."""

    def _ipython_display_(self) -> None:
        pass


class InvisibleOnceDrawn:
    """A value that a notebook shows as text, unless `invisibly` has tied it to the current plot."""

    def _ipython_display_(self) -> None:
        panel = existing_panel()
        if panel is None or panel_state(panel).notes.get("returned") is not self:
            raise NotImplementedError  # IPython then shows the value as usual


def invisibly(result: R) -> R:
    """Mark `result` as the value of the call that has just drawn."""
    if (panel := existing_panel()) is not None:
        panel_state(panel).notes["returned"] = result
    return result


class Device:
    """The screen, or a file, whose finished pages go to a `spool`."""

    def __init__(
        self,
        size: tuple[float, float] | None = None,
        dpi: float | None = None,
        pointsize: float = 12,
        spool: Spool | None = None,
    ) -> None:
        self.size, self.dpi, self.pointsize, self.spool = size, dpi, pointsize, spool
        self.thread, self.process = threading.current_thread(), os.getpid()
        #: What `par` has set, as the user gave it.
        self.settings: dict[str, Par] = {}
        #: The pages that the device has open, and the current one, which may be the user's figure.
        self.pages: tuple[Figure, ...] = ()
        self.page: Figure | None = None
        self.panel: Axes | None = None
        #: The panels on the last page, or None if the next plot must turn the page.
        self.panels_used: int | None = None


class PanelState:
    """What later calls need to know about a panel."""

    def __init__(
        self, pointsize: float, scale: float = 1.0, margins: tuple[float, ...] | None = None
    ) -> None:
        self._scale, self._pointsize = scale, pointsize
        self._first_cex = 1.0 if margins is None else _cex()
        self.line_height = LINE_SPACING * scale * pointsize
        #: The margins in lines; None for the user's own axes, which matplotlib lays out.
        self.margins = margins
        #: For an axis of dates or times, how many of its units make a day; otherwise 0.
        self.units_per_day = (0, 0)
        #: The sides that have an axis.
        self.sides: set[int] = set()
        #: Room for what a result's `text` must remember of its `plot`.
        self.notes: dict[str, Any] = {}
        #: The limits that the last plot chose. Other fixed limits are the user's.
        self.limits: dict[str, tuple[float, float] | None] = {}

    @property
    def is_users(self) -> bool:
        """Whether the user made these axes, so that their style holds."""
        return self.margins is None

    @property
    def scale(self) -> float:
        """The size of marks, which follows ``par("cex")`` after the panel is started too."""
        return self._scale * _cex() / self._first_cex

    @property
    def pointsize(self) -> float:
        """The size in points of text at that scale."""
        return self.scale * self._pointsize


#: The screen, and then the open files of all threads.
devices = [Device()]
_panels: "weakref.WeakKeyDictionary[Axes, PanelState]" = weakref.WeakKeyDictionary()
_finished: "weakref.WeakSet[Any]" = weakref.WeakSet()
_local = threading.local()


def pyplot() -> Any:
    """matplotlib's pyplot, imported at first use."""
    from matplotlib import pyplot

    return pyplot


def _is_open(figure: "Figure") -> bool:
    manager = figure.canvas.manager
    return manager is not None and manager in _managers()


def _managers() -> list[Any]:
    """The managers of the open figures. pyplot has no way to list them that leaves it as it is."""
    from matplotlib._pylab_helpers import Gcf

    return Gcf.get_all_fig_managers()


def current_device() -> Device:
    """The device to draw on. Closing the screen's page, as a notebook cell does, resets it."""
    if devices[0].page is not None and not _is_open(devices[0].page):
        devices[0] = Device()
    # A thread that has opened no file draws where the main thread does, never on another's file.
    own = [d for d in devices[1:] if d.thread is threading.current_thread()]
    shared = [d for d in devices[1:] if d.thread is threading.main_thread()]
    return (own or shared or devices[:1])[-1]


def _cex() -> float:
    return float(current_device().settings.get("cex", 1))


def style_of(pars: dict[str, Par], *groups: dict[str, Any]) -> Style:
    """The checked parameters of one call, completed from `par`."""
    return resolve(current_device().settings, pars, *groups)


def panel_state(ax: "Axes") -> PanelState:
    """The state of a panel, made on the spot for axes that the user made."""
    if ax not in _panels:
        _panels[ax] = PanelState(pyplot().rcParams["font.size"] / FONT_SCALE)
    return _panels[ax]


def size_in_points(artist: "Artist") -> Floats:
    """The width and height of a page, a panel or a legend."""
    figure: Any = artist.figure
    size: Floats = np.array(artist.get_window_extent().size) * 72 / figure.dpi
    return size


def current_panel(ax: "Axes | None" = None) -> "Axes":
    """The axes to add to: `ax`, or else those of the last plot."""
    if ax is not None:
        if not isinstance(ax, pyplot().Axes):
            raise TypeError(f"'ax' must be matplotlib axes, not a {type(ax).__name__}")
        if ax.figure in _finished:
            raise ValueError("'ax' is on a finished page of a file: add to it before the next plot")
        return cast("Axes", ax)
    if (panel := existing_panel()) is None:
        raise ValueError(
            "there is no plot yet for lines(), points(), text() and the like to add to: call "
            "plot() first, in the same cell of a notebook, or pass 'ax'"
        )
    return panel


def existing_panel() -> "Axes | None":
    """The axes of the last plot, if there are any."""
    device = current_device()
    if device.spool is not None:
        return device.panel
    figure = _current_figure()
    return figure.gca() if figure is not None and figure.axes else None


def _current_figure() -> "Figure | None":
    figure: Figure | None = pyplot().gcf() if pyplot().get_fignums() else None
    return figure


def next_panel(ax: "Axes | None" = None, margins: tuple[float, ...] | None = None) -> "Axes":
    """Make current, and return, `ax`, or the user's blank axes, or the layout's next cell."""
    device = current_device()
    _restore_on_failure(device)
    if ax is None:
        last = existing_panel()
        blank = last is not None and last not in _panels and not last.has_data() and not last.texts
        ax = last if last is not None and blank else _next_cell(device, last, margins)
    device.panel = current_panel(ax)
    panel_state(ax)
    _make_current(ax)
    return ax


def subpanel(ax: "Axes", bounds: tuple[float, ...], state: PanelState) -> "Axes":
    """New axes within `ax`, at the left, bottom, width and height given as shares of it."""
    part: Axes = ax.figure.add_axes(_place_within(ax, bounds).bounds)
    part.set_axes_locator(functools.partial(_place_within, ax, bounds))  # a layout may move `ax`
    part.set_facecolor("none")
    on_failure(part.remove)
    _panels[part] = state
    return part


def _place_within(ax: "Axes", bounds: tuple[float, ...], *_: object) -> Any:
    from matplotlib.transforms import Bbox

    return Bbox.from_bounds(*bounds).transformed(ax.transAxes + ax.figure.transSubfigure.inverted())


def _make_current(ax: "Axes") -> None:
    figure: Any = ax.figure
    if _is_open(figure) and ax in figure.axes:
        pyplot().sca(ax)


def _next_cell(device: Device, last: "Axes | None", margins: tuple[float, ...] | None) -> "Axes":
    style = style_of({"mar": margins}, LAYOUT)
    by_column = "mfcol" in device.settings
    rows, columns = map(int, style["mfcol" if by_column else "mfrow"])
    used = device.panels_used
    figure = device.page
    if figure is None or last is None or last.figure is not figure:
        figure, used = _turn_page(device), 0
    elif style["new"]:
        used = (used or 1) - 1
    elif used is None or used >= rows * columns:
        figure, used = _turn_page(device), 0
    device.settings = {name: value for name, value in device.settings.items() if name != "new"}
    device.panels_used = used + 1
    row, column = divmod(used, rows)[::-1] if by_column else divmod(used, columns)

    state = PanelState(device.pointsize, device.settings.get("cex", 1), tuple(style["mar"]))
    page, line = figure.get_size_inches(), state.line_height / 72
    corner, size = _inside(page, style["oma"] * line)
    cell = size / (columns, rows)
    corner = corner + cell * (column, rows - 1 - row)
    offset, size = _inside(cell, style["mar"] * line)
    if style["pty"] == "s":
        offset, size = offset + (size - size.min()) / 2, np.full(2, size.min())
    ax: Axes = figure.add_axes((*((corner + offset) / page), *(size / page)), facecolor="none")
    on_failure(ax.remove)
    _panels[ax] = state
    return ax


def _inside(size: Any, margins: Any) -> tuple[Any, Any]:
    """The corner and size of what margins leave. Where R finds them too large, they shrink."""
    low, total = margins[[1, 0]], margins[[1, 0]] + margins[[3, 2]]
    shrink = 1 / np.maximum(total / (0.9 * size), 1)
    return low * shrink, size - total * shrink


def _turn_page(device: Device) -> "Figure":
    plt = pyplot()
    if device.spool is not None and device.spool.sealed:
        raise ValueError("the file is finished but not yet written: call dev_off() again")
    blank = _current_figure()
    if device.spool is None and blank is not None and not blank.axes:
        device.page = blank
        return blank
    apart = device.spool is not None and threading.current_thread() is not threading.main_thread()
    if blank is None and not apart:
        # Load the backend now: a notebook's sets options, which the contexts below would undo.
        plt.draw_if_interactive()
    size = device.size or tuple(plt.rcParams["figure.figsize"])
    if device.size is None and list(size) == plt.rcParamsDefault["figure.figsize"]:
        size = (7, 7)
    colour = to_rgba(device.settings.get("bg", "white"), "bg")[0]
    if apart:
        # pyplot has one current figure for all threads, and may need the main one for a window.
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        page = plt.Figure(figsize=size, dpi=device.dpi, facecolor=colour, layout="none")
        device.page, device.pages = FigureCanvasAgg(page).figure, (*device.pages, page)
        return cast("Figure", page)
    quiet = plt.ioff() if device.spool is not None else contextlib.nullcontext()
    with quiet, plt.rc_context({"figure.max_open_warning": 0}):
        figure: Figure = plt.figure(figsize=size, dpi=device.dpi, facecolor=colour, layout="none")
    on_failure(lambda: plt.close(figure))
    device.page, device.pages = figure, (*device.pages, figure)
    return figure


def finish_pages(device: Device, *, closing: bool = False) -> None:
    """Hand a file's pages to its spool and let go of them: all, or all but the current one."""
    while device.spool is not None and len(device.pages) > (not closing):
        page = device.pages[0]
        try:
            if device.process != os.getpid():  # a forked child would write into its parent's spool
                raise RuntimeError("a file device belongs to the process that opened it")
            device.spool.add(page, last=len(device.pages) == 1)
        except BaseException as error:  # a document with half a page must not replace a whole one
            close_file(device)
            error.add_note("The device is closed, and its file is left as it was.")
            raise
        _finished.add(page)
        pyplot().close(page)
        device.pages = device.pages[1:]
    if closing:
        device.page = device.panel = None


def close_file(device: Device) -> None:
    """Forget a file device, whether or not it was written."""
    devices.remove(device)
    for page in device.pages:
        pyplot().close(page)
    if device.spool is not None:
        device.spool.close()


def _close_old_pages(device: Device) -> None:
    if device.spool is not None:
        finish_pages(device)
    elif len(device.pages) > OPEN_PAGES and not _NOTEBOOKS.search(pyplot().get_backend()):
        for page in device.pages[:-OPEN_PAGES]:
            pyplot().close(page)
        device.pages = device.pages[-OPEN_PAGES:]


def _restore_on_failure(device: Device) -> None:
    before, panel = dict(vars(device)), existing_panel()
    if panel is not None:
        on_failure(functools.partial(_make_current, panel))
    on_failure(lambda: vars(device).update(before))


class all_or_nothing:
    """Take back the pages, panels and marks of a block or function that fails. Others wait for it.

    contextlib's decorator would put a frame of its own between the user and a formula's lookup.
    """

    def __enter__(self) -> None:
        drawing_lock.__enter__()
        self.outermost = not hasattr(_local, "undo")
        self.undo = vars(_local).setdefault("undo", [])
        self.start = len(self.undo)

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if self.outermost:
                del _local.undo
            while failure is not None and len(self.undo) > self.start:
                self.undo.pop()()
            if self.outermost and failure is None:
                _close_old_pages(current_device())
        finally:
            drawing_lock.__exit__()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            with all_or_nothing():
                return function(*args, **kwargs)

        return guarded


def on_failure(undo: Callable[[], object]) -> None:
    """Have the enclosing `all_or_nothing` call `undo` if it fails."""
    getattr(_local, "undo", []).append(undo)


def keep(artist: A, *, unclipped: bool = False) -> A:
    """Finish an artist that was just added: marks paint in the order of the calls, as in R."""
    artist.set_zorder(2)
    if unclipped:
        artist.set_clip_on(False)
    on_failure(artist.remove)
    return artist
