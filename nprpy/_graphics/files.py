"""File devices. Nothing is written before `dev_off`, and then each file is replaced whole."""

import atexit
import functools
import io
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from nprpy._core import checks, limits
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.device import Device, current_device, devices, existing_panel, pyplot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FileName: TypeAlias = str | os.PathLike[str]

_PAGE_NUMBER = re.compile(r"%0?\d?d")
#: The resolution of what a vector file holds as an image: the largest clouds of points.
_IMAGE_DPI = 200


@r_call("grDevices::pdf", lacks=("family", "title", "fonts", "version", "paper", "encoding", "fg"))
def pdf(
    file: FileName | None = "Rplots.pdf",
    width: float = 7,
    height: float = 7,
    onefile: bool = True,
    *,
    bg: Data = "transparent",
    pointsize: float = 12,
) -> None:
    """Send the plots that follow to a PDF file, as R's ``pdf``.

    Parameters
    ----------
    file : path or None
        Written by `dev_off`. None discards the plots.
    width, height : float
        The size in inches.
    onefile : bool
        Whether all pages go in one file. If not, ``%03d`` in `file` stands for the page number.
    bg : colour
    pointsize : float
        The size of text.

    Examples
    --------
    >>> from nprpy import dev_off, pdf, plot
    >>> pdf(None, width=5, height=4); plot([1, 3, 2]); dev_off()
    """
    _open(file, "pdf", (width, height), pointsize, bg, checks.flag(onefile, "onefile"))


@r_call("grDevices::postscript", lacks=("family", "title", "fonts", "encoding", "fg"))
def postscript(
    file: FileName = "Rplots.ps",
    onefile: bool = True,
    *,
    bg: Data = "transparent",
    width: float = 10.5,
    height: float = 8,
    horizontal: bool = False,
    pointsize: float = 12,
    paper: str = "special",
) -> None:
    """Send the plots that follow to a PostScript file, as R's ``postscript``.

    Parameters
    ----------
    file, onefile, bg, width, height, pointsize
        As for `pdf`.
    horizontal : bool
    paper : str
        Only False and ``"special"``: the page is upright and has the size of the plot, so a file
        of one page is encapsulated PostScript.

    Examples
    --------
    >>> from nprpy import dev_off, plot, postscript
    >>> postscript(getfixture("tmp_path") / "a.eps", width=10, height=7); plot([1, 3]); dev_off()
    """
    if checks.flag(horizontal, "horizontal") or paper != "special":
        raise NotImplementedError("postscript(): 'horizontal' must be False and 'paper' 'special'")
    _open(file, "eps", (width, height), pointsize, bg, checks.flag(onefile, "onefile"))


@r_call("grDevices::svg", lacks=("onefile", "family", "antialias"), aliases={"file": "filename"})
def svg(
    filename: FileName = "Rplot%03d.svg",
    width: float = 7,
    height: float = 7,
    pointsize: float = 12,
    *,
    bg: Data = "white",
) -> None:
    """Send the plots that follow to SVG files, as R's ``svg``.

    Parameters
    ----------
    filename : path
        ``%03d`` stands for the page number. Without it the file holds the last page.
    width, height, pointsize, bg
        As for `pdf`.

    Examples
    --------
    >>> from nprpy import dev_off, plot, svg
    >>> svg(getfixture("tmp_path") / "a.svg"); plot([1, 3, 2]); dev_off()
    """
    _open(filename, "svg", (width, height), pointsize, bg)


@r_call("grDevices::png", lacks=("type", "antialias", "family"), aliases={"file": "filename"})
def png(
    filename: FileName = "Rplot%03d.png",
    width: float = 480,
    height: float = 480,
    units: str = "px",
    pointsize: float = 12,
    bg: Data = "white",
    res: float = 72,
) -> None:
    """Send the plots that follow to PNG files, as R's ``png``.

    Parameters
    ----------
    filename : path
        ``%03d`` stands for the page number. Without it the file holds the last page.
    width, height : float
    units : {"px", "in", "cm", "mm"}
    pointsize, bg
        As for `pdf`.
    res : float
        Pixels per inch.

    Examples
    --------
    >>> from nprpy import dev_off, plot, png
    >>> png(getfixture("tmp_path") / "a.png", 640, 400); plot([1, 3, 2]); dev_off()
    """
    res = checks.number(res, "res", at_least=10)
    per_inch = {"px": res, "in": 1, "cm": 2.54, "mm": 25.4}
    scale = res / per_inch[checks.option(units, "units", tuple(per_inch))]
    pixels = [
        int(checks.number(scale * checks.number(side, name), name, at_least=1, at_most=2**16 - 1))
        for name, side in (("width", width), ("height", height))
    ]
    limits.require_memory(pixels[0] * pixels[1], "the image", "lower 'width', 'height' or 'res'")
    # The extra fraction keeps rounding from costing the image its last pixel.
    size = ((pixels[0] + 1e-6) / res, (pixels[1] + 1e-6) / res)
    _open(filename, "png", size, pointsize, bg, dpi=res)


@r_call("grDevices::dev.off", lacks=("which",))
def dev_off() -> None:
    """Write and close the current file device, or else close the screen's page, as R's ``dev.off``.

    If the file cannot be written, the device stays open.

    Examples
    --------
    >>> from nprpy import dev_off, plot
    >>> plot([1, 3, 2]); dev_off()
    """
    device = current_device()
    if device.write is None:
        if not device.settings and existing_panel() is None:
            raise ValueError("dev_off(): no device is open")
        pyplot().close()
        devices[0] = Device()
        return
    if device.pages:
        device.write(list(device.pages))
        pyplot().close(device.pages[-1])
    devices.pop()


def _open(
    file: FileName | None,
    kind: str,
    size: tuple[float, float],
    pointsize: float,
    bg: Data,
    onefile: bool = False,
    dpi: float | None = None,
) -> None:
    width, height = (
        checks.number(side, name, above=0, at_most=None if dpi else 200)
        for name, side in zip(("width", "height"), size, strict=True)
    )
    to_rgba(bg, "bg")
    write: Callable[[list[Figure]], None] = _discard
    if file is not None:
        write = functools.partial(_write, _writable_path(file), kind, onefile)
    device = Device((width, height), dpi, checks.number(pointsize, "pointsize", above=0), write)
    device.settings["bg"] = bg
    devices.append(device)
    # Registered after pyplot's own handler, so that it runs first.
    pyplot()
    atexit.unregister(_close_files)
    atexit.register(_close_files)


def _writable_path(file: FileName) -> Path:
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"'file' must be a path, not {file!r}")
    path = Path(file).expanduser().resolve()
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise ValueError(f"cannot write 'file' {str(file)!r}: {cause}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PermissionError(f"cannot write 'file' {str(file)!r}: permission denied")
    return path


def _close_files() -> None:
    while len(devices) > 1:
        dev_off()


def _discard(pages: list["Figure"]) -> None:
    pass


def _write(path: Path, kind: str, onefile: bool, pages: list["Figure"]) -> None:
    def numbered(page: int) -> Path:
        return path.with_name(_PAGE_NUMBER.sub(lambda found: found[0] % page, path.name))

    # A device's size is exact, whatever the user's style says about saved figures.
    exact = {"savefig.bbox": None, "savefig.transparent": False, "savefig.facecolor": "auto"}
    with pyplot().rc_context(exact):
        if onefile and len(pages) > 1:
            contents = {numbered(1): (_pdf_document if kind == "pdf" else _ps_document)(pages)}
        else:
            files = {numbered(number): page for number, page in enumerate(pages, 1)}
            contents = {target: _render(page, kind) for target, page in files.items()}
    for target, content in contents.items():
        _replace(target, content)


def _render(page: "Figure", kind: str) -> bytes:
    buffer = io.BytesIO()
    page.savefig(buffer, format=kind, dpi="figure" if kind == "png" else _IMAGE_DPI)
    return buffer.getvalue()


def _pdf_document(pages: list["Figure"]) -> bytes:
    from matplotlib.backends.backend_pdf import PdfPages

    buffer = io.BytesIO()
    with PdfPages(buffer) as document:
        for page in pages:
            document.savefig(page, dpi=_IMAGE_DPI)
    return buffer.getvalue()


def _ps_document(pages: list["Figure"]) -> bytes:
    """matplotlib writes one page at a time, so each is embedded in a document of several."""
    size = b"%d %d" % tuple(72 * pages[0].get_size_inches())
    parts = [b"%!PS-Adobe-3.0", b"%%BoundingBox: 0 0 " + size, b"%%%%Pages: %d" % len(pages)]
    parts += [b"%%EndComments", b"<< /PageSize [" + size + b"] >> setpagedevice"]
    for number, page in enumerate(pages, 1):
        parts += [b"%%%%Page: %d %d" % (number, number), b"/page_state save def"]
        parts += [b"%%BeginDocument: page", _render(page, "eps"), b"%%EndDocument"]
        parts += [b"page_state restore"]
    return b"\n".join([*parts, b"%%EOF\n"])


def _replace(path: Path, content: bytes) -> None:
    if (path.exists() and not path.is_file()) or not os.access(path.parent, os.W_OK):
        path.write_bytes(content)  # a device such as /dev/null, or no space for a draft beside it
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
