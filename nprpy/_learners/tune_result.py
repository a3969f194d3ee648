"""The result of `tune`, with its printed text and its plots."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._base.transforms import pretty
from nprpy._core import checks
from nprpy._core.printing import columns_text, format_cells, format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints, OrNone
from nprpy._graphics.axes import axis
from nprpy._graphics.colours import rgb, to_rgba
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.perspective import persp
from nprpy._graphics.series import plot_default
from nprpy._graphics.surfaces import filled_contours

if TYPE_CHECKING:
    from matplotlib.axes import Axes


Transform = Callable[[Any], Any] | None


def blue_shades(n: int) -> Data:
    """`n` colours from a strong to a pale blue: R's ``hsv_palette()``."""
    paleness = np.linspace(0.3, 0.8, n)
    return rgb(paleness, paleness, 1)


def plot_curve(
    table: pd.DataFrame, transforms: tuple[Transform, ...], ax: "Axes | None", pars: dict[str, Par]
) -> None:
    """The errors against one parameter."""
    x, names = _positions(table.iloc[:, 0], transforms[0])
    errors = _positions(table["error"], transforms[2])[0]
    pars = with_defaults(pars, type="b", xlab=table.columns[0], ylab="error", xaxt=names and "n")
    ax = plot_default(x, errors, ax=ax, **pars)
    if names:
        axis(1, x, names, ax=ax)


def error_surface(
    table: pd.DataFrame, transforms: tuple[Transform, ...]
) -> tuple[Floats, Floats, Floats]:
    """The values of two parameters, and the errors in a matrix whose rows follow the first."""
    x, y, errors = (_positions(table.iloc[:, j], transforms[j])[0] for j in range(3))
    (xs, rows), (ys, columns) = (np.unique(values, return_inverse=True) for values in (x, y))
    if min(len(xs), len(ys)) < 2:
        raise ValueError("a surface needs at least two values of each parameter")
    heights = np.full((len(xs), len(ys)), np.nan)
    heights[rows, columns] = errors
    return xs, ys, heights


def plot_surface(
    surface: tuple[Floats, Floats, Floats],
    kind: str,
    nlevels: int,
    color_palette: Callable[[int], Data],
    view: dict[str, Par],
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """The errors over two parameters, as filled contours or in perspective from a `view`."""
    if kind == "perspective":
        persp(*surface, ax=ax, **with_defaults(pars, zlab="error", ticktype="detailed", **view))
        return
    low, high = np.nanmin(surface[2]), np.nanmax(surface[2])
    levels = pretty([low, high if high > low else low + (abs(low) or 1) / 100], nlevels)
    colours = np.resize(
        to_rgba(color_palette(len(levels) - 1), "color_palette"), (len(levels) - 1, 4)
    )
    filled_contours(surface, levels, colours, None, ax, with_defaults(pars, las=1))


def _positions(column: "pd.Series[Any]", transform: Transform) -> tuple[Floats, list[str] | None]:
    """A parameter's places along an axis, and its names there if it is not a number."""
    if column.dtype.kind not in "fiub":
        names = list(map(str, column))
        return (pd.factorize(np.array(names))[0] + 1).astype(np.float64), names
    values = column.to_numpy(dtype=float)
    return checks.numeric_vector(
        values if transform is None else transform(values), str(column.name), allow="nan"
    ), None


class Tuning(Result):
    """The errors over a grid of parameters, and the best model; see `tune`."""

    _positions = ("train.ind",)

    _r_names = (
        *("best.parameters", "best.performance", "method", "nparcomb", "train.ind", "sampling"),
        *("performances", "best.model"),
    )

    best_parameters: pd.DataFrame
    best_performance: float
    method: str
    nparcomb: int
    train_ind: list[Ints]
    sampling: str
    performances: pd.DataFrame | OrNone
    best_model: Any

    @r_call("e1071::plot.tune")
    def _plot(
        self,
        type: str = "contour",
        theta: float = 60,
        col: Data | None = None,
        *,
        swapxy: bool = False,
        transform_x: Transform = None,
        transform_y: Transform = None,
        transform_z: Transform = None,
        color_palette: Callable[[int], Data] = blue_shades,
        nlevels: float = 20,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Draw the errors against one parameter, or over two.

        Parameters
        ----------
        type : {"contour", "perspective"}
            How two parameters are shown.
        theta, col
            The direction of the perspective view, and the colour of its surface or of the curve.
        swapxy : bool
            Whether the first parameter goes up rather than across.
        transform_x, transform_y, transform_z : callable, optional
            Applied to the first and second parameter and to the errors, such as ``np.log10``.
        color_palette : callable
            Gives so many colours for the bands between contours.
        nlevels : int
            About how many bands there are.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        kind = checks.option(type, "type", ("contour", "perspective"))
        table, names = self.performances, list(self.best_parameters.columns)
        if table is None or len(names) > 2:
            raise ValueError("plot() needs the 'performances' of one or two tuned parameters")
        pars = with_defaults(pars, main=f"Performance of ‘{self.method}’")
        transforms = transform_x, transform_y, transform_z
        if len(names) == 1:
            plot_curve(table, transforms, ax, with_defaults(pars, col=col))
            return
        x, y, z = error_surface(table, transforms)
        if checks.flag(swapxy, "swapxy"):
            x, y, z, names = y, x, z.T, names[::-1]
        view = {"theta": theta, "col": "lightblue" if col is None else col}
        bands = checks.integer(nlevels, "nlevels", at_least=1, at_most=1000)
        pars = with_defaults(pars, xlab=names[0], ylab=names[1])
        plot_surface((x, y, z), kind, bands, color_palette, view, ax, pars)

    def _as_frame(self) -> pd.DataFrame:
        """The error of each set of parameters."""
        if self.performances is None:
            raise ValueError("tune_control(performances=False) kept no table of the errors")
        return self.performances.copy()

    def _summary(self) -> "TuningSummary":
        """The same result, which prints its table of errors too."""
        return TuningSummary(**self._state())

    def _report(self) -> str:
        best = format_number(self.best_performance)
        if self.nparcomb == 1:
            return f"\nError estimation of ‘{self.method}’ using {self.sampling}: {best}\n"
        return (
            f"\nParameter tuning of ‘{self.method}’:\n\n- sampling method: {self.sampling} \n\n"
            f"- best parameters:\n{_frame_text(self.best_parameters, [''])}\n\n"
            f"- best performance: {best} \n"
        )


class TuningSummary(Tuning):
    """A result of `tune` that prints in full."""

    def _report(self) -> str:
        if self.performances is None or self.nparcomb == 1:
            return super()._report()
        numbers = [str(row + 1) for row in range(len(self.performances))]
        table = _frame_text(self.performances, numbers)
        return f"{super()._report()}\n- Detailed performance results:\n{table}\n"


def _frame_text(frame: pd.DataFrame, row_names: list[str]) -> str:
    columns = [
        list(map(str, column)) if column.dtype == object else format_cells(column.to_numpy())
        for _, column in frame.items()
    ]
    return columns_text(columns, row_names, list(frame.columns))
