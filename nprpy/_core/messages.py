"""Warnings, suggestions and progress bars, addressed to the user's own line of code."""

import difflib
import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import TypeVar

T = TypeVar("T")

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def users_frame(level: int = 1) -> tuple[FrameType, int]:
    """The innermost stack frame that is not nprpy's own, and its level above the caller's 1.

    The search starts at `level`, below which the caller knows the frames to be nprpy's.
    """
    frame = sys._getframe(level)
    while frame.f_code.co_filename.startswith(_PACKAGE) and (outer := frame.f_back):
        frame, level = outer, level + 1
    return frame, level


def warn(message: str) -> None:
    """Issue a `UserWarning` that points at the caller of nprpy."""
    warnings.warn(message, stacklevel=users_frame()[1])


#: R's words for what matplotlib and seaborn call otherwise.
_R_WORDS = {
    **dict.fromkeys(("c", "color", "colors", "colour", "cmap", "facecolor"), "col"),
    **dict.fromkeys(("ls", "linestyle", "linestyles"), "lty"),
    **dict.fromkeys(("lw", "linewidth", "linewidths"), "lwd"),
    **dict.fromkeys(("s", "ms", "markersize", "fontsize"), "cex"),
    "marker": "pch",
    "markerfacecolor": "bg",
    "rotation": "srt",
    "title": "main",
    "xlabel": "xlab",
    "ylabel": "ylab",
}


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""

    def bare(name: str) -> str:
        return name.lower().replace("_", "").replace(".", "")

    by_bare = {bare(name): name for name in known}
    if _R_WORDS.get(wrong) in by_bare:
        return f" Did you mean {_R_WORDS[wrong]!r}?"
    nearest = difflib.get_close_matches(bare(wrong), by_bare, n=1)
    nearest = nearest or [name for name in by_bare if wrong and name.startswith(bare(wrong))]
    return f" Did you mean {by_bare[nearest[0]]!r}?" if nearest else ""


def progress(steps: Iterable[T], label: str) -> Iterable[T]:
    """Iterate, with a bar on a terminal or in a notebook once the work has taken two seconds."""
    if "ipykernel" not in sys.modules and not (sys.stderr is not None and sys.stderr.isatty()):
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=label, delay=2, leave=False)
