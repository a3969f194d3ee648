"""File devices. Nothing is written before `dev_off`, and then each file is replaced whole."""

import atexit
import contextlib
import os
from pathlib import Path
from typing import TypeAlias

from nprpy._core import checks, limits
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.device import (
    Device,
    close_file,
    current_device,
    devices,
    existing_panel,
    finish_pages,
    pyplot,
)
from nprpy._graphics.spool import PageFiles, PdfDocument, PostScriptDocument, Spool
from nprpy._graphics.threads import drawing_lock

FileName: TypeAlias = str | os.PathLike[str]

_DOCUMENT_OPTIONS = {
    "family": "Helvetica",
    "title": "R Graphics Output",
    "fonts": None,
    "encoding": "default",
    "fg": "black",
}
_DOCUMENTS = {"pdf": PdfDocument, "eps": PostScriptDocument}


@r_call(
    "grDevices::pdf",
    lacks=_DOCUMENT_OPTIONS | {"version": "1.4", "paper": "special", "useDingbats": False},
)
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


@r_call("grDevices::postscript", lacks=_DOCUMENT_OPTIONS)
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
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     postscript(f"{folder}/a.eps", width=10, height=7); plot([1, 3]); dev_off()
    """
    if checks.flag(horizontal, "horizontal") or paper != "special":
        raise NotImplementedError("postscript(): 'horizontal' must be False and 'paper' 'special'")
    _open(file, "eps", (width, height), pointsize, bg, checks.flag(onefile, "onefile"))


@r_call(
    "grDevices::svg",
    lacks={"onefile": False, "family": "sans", "antialias": "default"},
    aliases={"file": "filename"},
)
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
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     svg(f"{folder}/a.svg"); plot([1, 3, 2]); dev_off()
    """
    _open(filename, "svg", (width, height), pointsize, bg)


@r_call(
    "grDevices::png",
    lacks={"type": "cairo", "antialias": "default", "family": "sans"},
    aliases={"file": "filename"},
)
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
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     png(f"{folder}/a.png", 640, 400); plot([1, 3, 2]); dev_off()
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
    with drawing_lock:
        device = current_device()
        if device.spool is not None:
            _write(device, device.spool)
        elif device.settings or existing_panel() is not None:
            pyplot().close()
            devices[0] = Device()
        else:
            raise ValueError("dev_off(): no device is open")


def _write(device: Device, spool: Spool) -> None:
    spool.require_writable()
    finish_pages(device, closing=True)
    spool.publish()
    close_file(device)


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
    pointsize = checks.number(pointsize, "pointsize", above=0)
    kind_of_spool = _DOCUMENTS[kind] if onefile else PageFiles
    with drawing_lock:
        pyplot()
        spool = Spool() if file is None else kind_of_spool(_writable_path(file), kind)
        devices.append(device := Device((width, height), dpi, pointsize, spool))
        device.settings["bg"] = bg
        # Registered after pyplot's own handler, so that it runs first.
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
    with drawing_lock, contextlib.ExitStack() as each:  # one that fails does not stop the others
        for device in devices[1:]:
            if device.process == os.getpid():
                each.callback(_write, device, device.spool or Spool())
