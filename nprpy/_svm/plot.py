"""The picture of a classifier's regions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._base.missing import na_pass
from nprpy._core import checks, limits
from nprpy._core.coerce import frame_columns, to_column
from nprpy._core.messages import suggestion
from nprpy._core.printing import label
from nprpy._core.types import Column, Data, Floats
from nprpy._formula.frame import Terms, model_frame
from nprpy._graphics.colours import palette, to_rgba
from nprpy._graphics.generics import points
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.surfaces import _HEAT, filled_contours
from nprpy._svm.result import SvmFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_regions(
    fit: SvmFit,
    data: Data,
    formula: str | None,
    grid: int | None,
    held: Mapping[str, Any],
    colours: Data | None,
    symbols: tuple[Data, Data],
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """The rows in a plane, over the predicted classes on a `grid` unless that is None."""
    terms, levels = fit._features.terms, fit.levels
    if terms is None or levels is None:
        raise TypeError("plot() needs an SVM that classifies, and that was fitted with a formula")
    columns = {str(name): to_column(values, str(name)) for name, values in frame_columns(data)}
    across, up = _plane(terms, formula, columns)
    x, y = (checks.numeric_vector(columns[name], name, allow="nan") for name in (across, up))
    pars = with_defaults(pars, xlab=across, ylab=up)
    if grid is None:
        ax = new_panel(x, y, ax=ax, **pars)
    else:
        limits.require_memory(grid**2 * (fit._features.width + 8.0), "the grid", "lower 'grid'")
        xs, ys = (
            _spread(v, pars.get(k), name, grid)
            for v, k, name in ((x, "xlim", across), (y, "ylim", up))
        )
        plane = {across: np.repeat(xs, grid), up: np.tile(ys, grid)}
        classes = to_factor(
            fit._predict(_held_columns(columns, held, grid**2) | plane, na_action=na_pass), "class"
        )
        codes = np.where(classes.codes < 0, np.nan, classes.codes).reshape(grid, grid)
        bands, fills = (
            np.linspace(-0.5, len(levels) - 0.5, len(levels) + 1),
            _fills(pars.pop("col", None), len(levels)),
        )
        pars = with_defaults(pars, main="SVM classification plot", las=1)
        ax = filled_contours(
            (xs, ys, codes), bands, fills, list(map(label, levels.tolist())), ax, pars
        )

    response = terms.new_frame(data, response=True).outcome()
    truth = to_factor(response.values, response.name).codes
    # `index` counts the rows that were fitted, which `data` may be, or may be the source of.
    kept = fit._rows.kept
    support = np.isin(
        np.arange(len(x)), fit.index if kept is None or len(x) == fit._rows.n else kept[fit.index]
    )
    shades = np.resize(
        palette() if colours is None else to_column(colours, "symbolPalette"), len(levels)
    )
    for chosen, symbol in zip((~support, support), symbols, strict=True):
        if (shown := chosen & (truth >= 0)).any():
            marks = mark_pars(pars) | {"pch": symbol, "col": shades[truth[shown] % len(shades)]}
            points(x[shown], y[shown], ax=ax, **marks)


def _plane(terms: Terms, formula: str | None, columns: Mapping[str, Column]) -> tuple[str, str]:
    """The columns that go across and up."""
    if formula is None:
        names = [recipe.name for recipe in terms.predictors]
    else:
        frame = model_frame(formula, columns, na_action=na_pass)
        names = [frame.outcome().name, *(variable.name for variable in frame.predictors)]
    if len(names) != 2 or not all(name in columns for name in names):
        raise ValueError(
            "'formula' must name the two columns of 'data' to plot, as in \"up ~ across\""
        )
    return names[1], names[0]


def _spread(values: Floats, given: Data | None, name: str, count: int) -> Floats:
    ends = checks.numeric_vector(
        [np.nanmin(values), np.nanmax(values)] if given is None else given, name
    )
    if ends.min() == ends.max():
        raise ValueError(f"{name!r} is constant, so it spans no plane")
    return np.linspace(ends.min(), ends.max(), count)


def _held_columns(
    columns: Mapping[str, Column], held: Mapping[str, Any], n: int
) -> dict[str, Column]:
    """Each column as `n` copies of its value in `held`, or else of 0 or its first level."""
    if unknown := [name for name in held if name not in columns]:
        raise ValueError(
            f"'slice' names {unknown[0]!r}, which 'data' lacks.{suggestion(unknown[0], columns)}"
        )
    constant = {}
    for name, column in columns.items():
        is_factor = isinstance(column, pd.Categorical) or column.dtype == object
        usual = (
            to_factor(column, name).categories[:1]
            if is_factor
            else np.zeros(1, np.asarray(column).dtype)
        )
        value = to_column([held[name]] if name in held else usual, name)
        constant[name] = value[np.zeros(n, np.intp)]
    return constant


def _fills(given: Data | None, count: int) -> Floats:
    if given is not None:
        return np.resize(to_rgba(given), (count, 4))
    heat, places = to_rgba(_HEAT), np.linspace(0, len(_HEAT) - 1, count)
    return np.column_stack([np.interp(places, np.arange(len(heat)), part) for part in heat.T])
