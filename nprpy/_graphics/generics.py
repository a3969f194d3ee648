"""The generics `plot`, `lines`, `points` and `text`."""

from typing import Any, ParamSpec, Protocol, TypeVar, overload

from nprpy._core.signature import r_call
from nprpy._graphics.device import all_or_nothing
from nprpy._graphics.labels import text_default
from nprpy._graphics.plot_kinds import add_data, plot_data

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)


class HasPlot(Protocol[P, R_co]):
    def _plot(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class HasLines(Protocol[P, R_co]):
    def _lines(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class HasPoints(Protocol[P, R_co]):
    def _points(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class HasText(Protocol[P, R_co]):
    def _text(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@overload
def plot(x: HasPlot[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def plot(x: object, *args: Any, **kwargs: Any) -> Any: ...
@r_call("base::plot")
@all_or_nothing()
def plot(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Start a panel and draw on it, as R's ``plot``.

    Parameters
    ----------
    x : object
        A result, whose own method is on its reference page; a vector, with a second, `y`, or
        against its index; a matrix or frame; a factor or table; a formula, with `data` and
        `subset`; a function, with `from_` and `to`; or anything with an `x` and a `y`.
    *args, **kwargs
        `y`; `type`, one of the letters of ``plbcohsSn``; `ax`; and graphical parameters.

    Returns
    -------
    object
        What R returns invisibly, which for points and lines is None.

    Examples
    --------
    >>> from nprpy import plot
    >>> plot([1, 2, 3], [2, 4, 3], type="b", pch=16, col="red3", xlab="dose")
    """
    if hasattr(type(x), "_plot"):
        return x._plot(*args, **kwargs)
    return plot_data(x, *args, **kwargs)


@overload
def lines(x: HasLines[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def lines(x: object, *args: Any, **kwargs: Any) -> Any: ...
@r_call("graphics::lines")
@all_or_nothing()
def lines(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Add a line to the current panel, as R's ``lines``.

    Parameters
    ----------
    x : object
        A result, or coordinates in any form that `plot` takes. A NaN breaks the line.
    *args, **kwargs
        `y`, `type`, `ax` and graphical parameters.

    Examples
    --------
    >>> from nprpy import lines, plot
    >>> plot([1, 3, 2]); lines([1, 3], [1, 2], col=2, lwd=3, lty="dashed")
    """
    if hasattr(type(x), "_lines"):
        return x._lines(*args, **kwargs)
    return add_data("l", x, *args, **kwargs)


@overload
def points(x: HasPoints[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def points(x: object, *args: Any, **kwargs: Any) -> Any: ...
@r_call("graphics::points")
@all_or_nothing()
def points(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Add points to the current panel, as R's ``points``.

    Parameters
    ----------
    x : object
        A result, or coordinates in any form that `plot` takes.
    *args, **kwargs
        `y`, `type`, `ax` and graphical parameters, which are recycled over the points.

    Examples
    --------
    >>> from nprpy import plot, points
    >>> plot([1, 3, 2]); points([1.5, 2.5], [2, 2], pch=21, bg=["gold", "skyblue"], cex=2)
    """
    if hasattr(type(x), "_points"):
        return x._points(*args, **kwargs)
    return add_data("p", x, *args, **kwargs)


@overload
def text(x: HasText[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def text(x: object, *args: Any, **kwargs: Any) -> Any: ...
@r_call("graphics::text")
@all_or_nothing()
def text(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Add labels to the current panel, as R's ``text``.

    Parameters
    ----------
    x : object
        A result such as a tree, or coordinates in any form that `plot` takes.
    *args, **kwargs
        `y`; `labels`, which are plain text; `adj`, the point of each label that is placed, from
        0 to 1 across and up; or `pos`, the side (1 to 4) on which it stands, `offset` lines away;
        `ax`; and graphical parameters such as ``cex``, ``col``, ``font`` and ``srt``.

    Examples
    --------
    >>> from nprpy import plot, text
    >>> plot([1, 3, 2]); text(2, 3, "peak", pos=4)
    """
    if hasattr(type(x), "_text"):
        return x._text(*args, **kwargs)
    return text_default(x, *args, **kwargs)
