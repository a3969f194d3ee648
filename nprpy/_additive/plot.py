"""The picture of each term of an additive model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from nprpy._additive.terms import GamLoess, GamSpline, lo
from nprpy._base.factors import from_codes
from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import label
from nprpy._core.result import Result
from nprpy._core.types import Column, Data, Floats
from nprpy._formula.frame import ModelFrame
from nprpy._formula.scope import Scope
from nprpy._formula.syntax import argument_labels, variable_names
from nprpy._formula.variable import to_variable
from nprpy._graphics.axes import axis
from nprpy._graphics.device import Invisible
from nprpy._graphics.generics import lines, points
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.perspective import persp
from nprpy._graphics.shapes import rug, segments
from nprpy._linear.glm import Glm

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_SURFACE_SIDE = 30


class GamTermPlot(Result):
    """One term at each observation."""

    _r_names = ("x", "y", "se.y", "xlab", "ylab")

    #: A vector, a factor, or two columns.
    x: Column
    y: Floats
    se_y: Floats
    xlab: str | tuple[str, ...]
    ylab: str

    def _as_frame(self) -> pd.DataFrame:
        x = (
            {self.xlab: self.x}
            if isinstance(self.xlab, str)
            else dict(zip(self.xlab, np.transpose(self.x), strict=True))
        )
        return pd.DataFrame({**x, self.ylab: self.y, "se_y": self.se_y})


class GamPlot(Invisible, Result):
    """What a plot of an additive model drew."""

    preplot: dict[str, GamTermPlot]

    def _report(self) -> str:
        return f"Terms drawn: {', '.join(self.preplot)}"


class TermValues(NamedTuple):
    """The terms to draw, at the rows that were fitted."""

    fit: Glm
    smooths: Sequence[GamSpline | GamLoess]
    abscissae: dict[int, tuple[str, Column]]
    values: NamedArray
    errors: NamedArray


def abscissae(frame: ModelFrame, data: Data | None) -> dict[int, tuple[str, Column]]:
    """By predictor: a factor, or the one variable inside a term such as ``poly(x, 3)``."""
    found: dict[int, tuple[str, Column]] = {}
    for j, recipe in enumerate(frame.terms.predictors):
        variable, code, kept = frame.predictors[j], recipe.code or "", frame.rows.kept
        if recipe.levels is not None:
            found[j] = variable.name, variable.values
        elif "(" in code and "[" not in code:
            names = variable_names(code).difference(frame.terms.constants)
            is_smooth = variable.term is not None and variable.term.kind in ("s", "lo")
            if len(names) != 1 or (is_smooth and argument_labels(variable.name)[:1] == (*names,)):
                continue
            values = to_variable(Scope(data).variable(name := min(names)), name).values
            fits = len(values) == frame.n if kept is None else len(values) > kept.max()
            if fits and isinstance(values, np.ndarray) and values.ndim == 1:
                found[j] = name, values.copy() if kept is None else values[kept]
    return found


def plot_terms(
    model: TermValues,
    residuals: Data | None,
    rugplot: bool,
    se: bool,
    scale: float,
    ax: "Axes | Sequence[Axes] | None",
    pars: dict[str, Par],
) -> GamPlot:
    show_rug, show_errors = checks.flag(rugplot, "rugplot"), checks.flag(se, "se")
    height = checks.number(scale, "scale", at_least=0)
    added = _residuals(model.fit, residuals)
    pictures = _pictures(model)
    panels = [None] * len(pictures) if ax is None else list(np.ravel(np.array(ax, dtype=object)))
    if len(panels) < len(pictures):
        raise ValueError(f"'ax' has {len(panels)} axes for {len(pictures)} terms; choose 'terms'")
    for (name, picture), panel in zip(pictures.items(), panels, strict=False):
        if picture.x.ndim == 2:
            _draw_surface(model, name, picture, panel, pars)
            continue
        spread = 2 * picture.se_y * show_errors
        partial = None if added is None else picture.y + added
        heights = np.concatenate(
            [picture.y - spread, picture.y + spread, [] if partial is None else partial]
        )
        margin = max(height - np.ptp(heights[np.isfinite(heights)]), 0) / 2
        limits = np.nanmin(heights) - margin, np.nanmax(heights) + margin
        own = with_defaults(pars, xlab=picture.xlab, ylab=picture.ylab, ylim=limits)
        draw = _draw_levels if isinstance(picture.x, pd.Categorical) else _draw_curve
        # As in R, the user's style goes to the residuals if there are any, and else to the term.
        style = mark_pars(pars) if partial is None else {}
        panel, places = draw(picture, show_errors, panel, own, style)
        if partial is not None:
            points(places, partial, ax=panel, **mark_pars(pars))
        if show_rug:
            rug(places, quiet=True, ax=panel)
    return GamPlot(preplot=pictures)


def _residuals(fit: Glm, residuals: Data | None) -> Floats | None:
    if residuals is None or isinstance(residuals, bool | np.bool_):
        return fit._residuals() if residuals else None
    values = checks.numeric_vector(residuals, "residuals", allow="nan")
    checks.same_length(residuals=values, y=fit.y)
    return values


def _pictures(model: TermValues) -> dict[str, GamTermPlot]:
    values, errors = model.values, model.errors
    pictures = {}
    for column, name in enumerate(values.dimnames[1] or ()):
        if (abscissa := _abscissa(model, model.fit.terms.labels.index(name))) is None:
            warn(f"there is no plot for {name}, which has several variables")
            continue
        xlab, x = abscissa
        pictures[name] = GamTermPlot(
            x=x.copy(),
            y=values.values[:, column],
            se_y=errors.values[:, column],
            xlab=xlab,
            ylab=f"partial for {name}" if xlab == name else name,
        )
    if not pictures:
        raise ValueError("the model has no main effect to plot")
    return pictures


def _abscissa(model: TermValues, term: int) -> tuple[str | tuple[str, ...], Column] | None:
    """What a term is drawn against, and its name; None if it cannot be drawn."""
    fit = model.fit
    predictor, *others = fit.terms.terms[term]
    if others:
        return None
    if predictor in model.abscissae:
        return model.abscissae[predictor]
    recipe, columns = fit.terms.predictors[predictor], fit._term_columns(fit._x, term)
    if recipe.kind == "logical":
        return recipe.name, from_codes(columns[:, -1].astype(np.int64), [False, True])
    smooth = next((smooth for smooth in model.smooths if smooth.term == term), None)
    if smooth is None:
        return (recipe.name, columns[:, 0]) if recipe.width == 1 else None
    names = (*argument_labels(recipe.name), recipe.name)
    if smooth.dimension == 1:
        return names[0], columns[:, 0]
    return (names[:2], columns[:, :2]) if smooth.dimension == 2 else None


def _draw_curve(
    picture: GamTermPlot,
    errors: bool,
    ax: "Axes | None",
    pars: dict[str, Par],
    style: dict[str, Par],
) -> tuple["Axes", Floats]:
    """Draw a numeric term. Returns the panel and each observation's place across it."""
    places = np.asarray(picture.x)
    x, first = np.unique(places, return_index=True)
    y = picture.y[first]
    ax = new_panel(x, y, ax=ax, **pars)
    lines(x, y, ax=ax, **style)
    for sign in (2, -2) if errors else ():
        lines(x, y + sign * picture.se_y[first], ax=ax, lty=3)
    return ax, places


def _draw_levels(
    picture: GamTermPlot,
    errors: bool,
    ax: "Axes | None",
    pars: dict[str, Par],
    style: dict[str, Par],
) -> tuple["Axes", Floats]:
    """Draw a bar for each level, as wide as its share of the rows, over which they are spread."""
    factor = pd.Categorical(picture.x)
    present, first, codes, counts = np.unique(
        factor.codes, return_index=True, return_inverse=True, return_counts=True
    )
    widths = counts / len(codes)
    centres = (widths + 0.25 / len(widths)).cumsum() - widths / 2
    y = picture.y[first]
    left, right = centres - widths / 2, centres + widths / 2
    ax = new_panel(np.append(left, right), y, ax=ax, **pars | {"xaxt": "n"})
    axis(3, centres, [label(factor.categories[code]) for code in present], tick=False, ax=ax)
    segments(left, y, right, y, ax=ax, **style)
    if errors:
        spread, reach = 2 * picture.se_y[first], widths.min() / 6
        segments(centres, y - spread, centres, y + spread, ax=ax, lty=2)
        for end in (y - spread, y + spread):
            segments(centres - reach, end, centres + reach, end, ax=ax)
    # Multiples of the golden ratio spread the rows evenly, and leave the random stream alone.
    offsets = (np.arange(len(codes)) * 0.618034 % 1 - 0.5) / 2
    return ax, centres[codes] + offsets * widths[codes]


def _draw_surface(
    model: TermValues, name: str, picture: GamTermPlot, ax: "Axes | None", pars: dict[str, Par]
) -> None:
    fit = model.fit
    smooth = next(smooth for smooth in model.smooths if smooth.label == name)
    x, columns = np.asarray(picture.x), fit._term_columns(fit._x, smooth.term)
    first, second = np.linspace(x.min(axis=0), x.max(axis=0), _SURFACE_SIDE).T
    mesh = np.meshgrid(first, second, indexing="ij")
    grid = np.asarray(lo(*map(np.ravel, mesh), degree=1 + (columns.shape[1] > 2)))
    slopes = np.nan_to_num(fit._term_columns(fit.coefficients.values[None], smooth.term)[0])
    heights = smooth.at(grid) + (grid - columns.mean(axis=0) * fit.terms.intercept) @ slopes
    labels = {"xlab": picture.xlab[0], "ylab": picture.xlab[1], "zlab": name}
    persp(
        first,
        second,
        heights.reshape(len(first), -1),
        ax=ax,
        **with_defaults(pars, theta=30, phi=25, **labels),
    )
