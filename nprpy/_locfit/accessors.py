"""Functions that read a fit: its predictions, its vertices and its weights."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal, Unpack, overload

import numpy as np

from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.parameters import Par
from nprpy._locfit import plot
from nprpy._locfit.engine import fit_model
from nprpy._locfit.model import read_box, read_model
from nprpy._locfit.options import LACKING, Arguments, choose, spelt
from nprpy._locfit.prediction import (
    LocfitPrediction,
    LocfitPreplot,
    transform,
    transformation,
)
from nprpy._locfit.result import Locfit, LocfitEvaluation
from nprpy._locfit.sample import read_data
from nprpy._locfit.smoother import weight_diagrams
from nprpy._locfit.surface import column_of, margins_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KNOT_PARTS = spelt("x", "coef", "f1", "nlx", "nlx1", "se", "infl", "infla", "lik", "h", "deg")


def require_fit(value: object, name: str) -> Locfit:
    """The value, which must be a fit from `locfit`."""
    if not isinstance(value, Locfit):
        raise TypeError(f"{name!r} must be a fit from locfit(), not a {type(value).__name__}")
    return value


@overload
def predict_locfit(
    object: Locfit,
    newdata: Data | None = ...,
    where: str = ...,
    se_fit: Literal[False] = ...,
    band: Literal["none"] = ...,
    what: str | list[str] = ...,
    *,
    tr: Callable[[Floats], Data] | None = ...,
) -> Floats: ...
@overload
def predict_locfit(
    object: Locfit,
    newdata: Data | None = ...,
    where: str = ...,
    *,
    se_fit: Literal[True],
    band: str = ...,
    what: str | list[str] = ...,
    tr: Callable[[Floats], Data] | None = ...,
) -> LocfitPrediction: ...
@overload
def predict_locfit(
    object: Locfit,
    newdata: Data | None = ...,
    where: str = ...,
    se_fit: bool = ...,
    band: str = ...,
    what: str | list[str] = ...,
    *,
    tr: Callable[[Floats], Data] | None = ...,
) -> Floats | LocfitPrediction: ...


@r_call("locfit::predict.locfit", aliases={"se": "se_fit"}, refuses={"data": "write newdata="})
def predict_locfit(
    object: Locfit,
    newdata: Data | None = None,
    where: str = "fitp",
    se_fit: bool = False,
    band: str = "none",
    what: str | list[str] = "coef",
    *,
    tr: Callable[[Floats], Data] | None = None,
) -> Floats | LocfitPrediction:
    """Predictions from a local fit, as R's ``predict.locfit``; `predict` does the same.

    Parameters
    ----------
    object : Locfit
    newdata : array_like, DataFrame, dict or list, optional
        A vector or matrix holds the predictors after any transformation in the formula. A frame
        goes through the formula. An incomplete row gives NaN. A dict, or a list of arrays, holds
        the margins of a grid; the result is flat, with the first axis fastest.
    where : {"fitp", "data", "grid"}
        Where to predict without `newdata`. As in R, the default is at the vertices.
    se_fit : bool
        The same as ``band="global"``.
    band : {"none", "global", "local", "pred"}
        Give standard errors: with one dispersion, with a local one, or for a new observation.
    what : str or list
        "coef" is the fit, "nlx" the norm ‖ℓ(x)‖, "vari" its square, "infl" the influence, "band"
        the bandwidth, "degr" the degree, and "like" and "rdf" the local likelihood and its residual
        degrees of freedom. Several give a column each.
    tr : callable, optional
        A function to apply on the link scale, in place of the inverse link.

    Returns
    -------
    ndarray or LocfitPrediction
        With a band: `fit`, `se_fit` (on the link scale) and `residual_scale`.

    Examples
    --------
    >>> from nprpy import data, locfit, predict_locfit
    >>> predict_locfit(locfit("dist ~ speed", data("cars")), [10, 20], se_fit=True).se_fit.round(2)
    array([4.39, 4.32])
    """
    return require_fit(object, "object")._predict(newdata, where, se_fit, band, what, tr=tr)


@r_call("locfit::preplot.locfit", lacks={"f3d": False})
def preplot(
    object: Locfit,
    newdata: Data | None = None,
    where: str | None = None,
    tr: Callable[[Floats], Data] | None = None,
    what: str | list[str] = "coef",
    band: str = "none",
    get_data: bool = False,
) -> LocfitPreplot:
    """Predictions from a local fit that `plot` and `lines` can draw, as R's ``preplot``.

    Parameters
    ----------
    object, newdata, where, tr, what, band
        As for `predict_locfit`, but the default is a grid of 40 points on each axis, or the
        vertices of a fit that does not interpolate.
    get_data : bool
        Keep the observations, to be drawn too.

    Returns
    -------
    LocfitPreplot
        `fit` is on the link scale, and `trans` inverts the link. ``xev.xev`` holds the points, and
        ``xev[j]`` a margin of their grid.

    Examples
    --------
    >>> from nprpy import data, locfit, preplot
    >>> preplot(locfit("dist ~ speed", data("cars")), band="global").se_fit.shape
    (40,)
    """
    return require_fit(object, "object")._preplot(newdata, where, tr, what, band, get_data)


@r_call("locfit::lfmarg")
def lfmarg(xlim: Locfit | Data, m: Data = 40) -> list[Floats]:
    """The margins of a grid for `predict`, as R's ``lfmarg``.

    Parameters
    ----------
    xlim : Locfit or array_like
        A fit, whose box is used, or all lower limits and then all upper.
    m : int or array_like
        The number of points on every axis, or on each.

    Returns
    -------
    list of ndarray

    Examples
    --------
    >>> from nprpy import lfmarg
    >>> lfmarg([0, 0, 1, 2], [2, 3])
    [array([0., 1.]), array([0., 1., 2.])]
    """
    limits = xlim.box if isinstance(xlim, Locfit) else checks.numeric_matrix(xlim, "xlim")
    return margins_of(read_box(limits, ("x",) * max(limits.size // 2, 1), "xlim"), m)


@r_call("locfit::lflim")
def lflim(limits: Data, nm: str | list[str], ret: Data) -> Floats:
    """Limits as all the lower and then all the upper ones, as R's ``lflim``.

    Parameters
    ----------
    limits : array_like or dict
        Such a vector already, or pairs by name.
    nm : str or list
        The names of the predictors.
    ret : array_like
        The limits for the predictors that a dict leaves out.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import lflim
    >>> lflim({"age": [20, 60]}, ["dose", "age"], [0, 0, 5, 99])
    array([ 0., 20.,  5., 60.])
    """
    names = tuple(checks.entries(nm, "nm"))
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"'nm' must hold the names of the predictors, but is {nm!r}")
    given = np.array([name in limits for name in names]) if isinstance(limits, Mapping) else True
    return np.where(given, read_box(limits, names, "limits"), read_box(ret, names, "ret")).ravel()


@r_call("locfit::plot.eval")
def plot_eval(
    x: Locfit, add: bool = False, text: bool = False, *, ax: "Axes | None" = None, **pars: Par
) -> None:
    """Draw the cells and vertices of a fit to two predictors, as R's ``plot.eval``.

    Parameters
    ----------
    x : Locfit
    add : bool
        Draw on the current panel.
    text : bool
        Number the vertices from 0, in the order they were made. Otherwise they are circles, and
        pseudo-vertices are stars.
    ax, **pars
        The axes and graphical parameters.

    Examples
    --------
    >>> from nprpy import data, locfit, plot_eval
    >>> plot_eval(locfit("Ozone ~ lp(Wind, Temp, scale=TRUE, deg=1)", data("airquality")))
    """
    mesh = require_fit(x, "x")._estimate.surface.mesh
    plot.draw_mesh(mesh, x.vnames, add, checks.flag(text, "text"), ax, pars)


@r_call("locfit::lfeval")
def lfeval(object: Locfit) -> LocfitEvaluation:
    """The vertices of a local fit and what they store, as R's ``lfeval``.

    Parameters
    ----------
    object : Locfit

    Returns
    -------
    LocfitEvaluation
        `xev` holds the vertices, flat and point by point. `coef` has a row for each: the fit,
        ‖ℓ(x)‖ and the root of the influence, each followed by its slopes and less the global
        polynomial's; then the likelihood, two degrees of freedom, the bandwidth and the degree.
        `pc` holds the centre and the coefficients of the global polynomial.

    Examples
    --------
    >>> from nprpy import data, lfeval, locfit
    >>> lfeval(locfit("dist ~ speed", data("cars"))).xev
    array([ 4.   , 25.   , 14.5  ,  9.25 , 11.875, 19.75 , 17.125])
    """
    return require_fit(object, "object").eva


@r_call("locfit::lfknots")
def lfknots(
    x: Locfit,
    tr: Callable[[Floats], Data] | None = None,
    what: str | list[str] | tuple[str, ...] = ("x", "coef", "h", "nlx"),
    delete_pv: bool = True,
) -> NamedArray | Floats:
    """A table of the vertices of a local fit, as R's ``lfknots``.

    Parameters
    ----------
    x : Locfit
    tr : callable, optional
        A function to apply to "coef", in place of the inverse link.
    what : str or list
        Among "x", "coef", "f1" (its slopes), "nlx", "nlx1", "se", "infl", "infla", "lik", "h" and
        "deg".
    delete_pv : bool
        Leave out the pseudo-vertices, at which no fit is made.

    Returns
    -------
    NamedArray or ndarray
        A row per vertex. A single column of a tree is a vector.

    Notes
    -----
    As in R, the columns are differences from the global polynomial, despite their names.
    ``predict(x)`` gives the fit itself.

    Examples
    --------
    >>> from nprpy import data, lfknots, locfit
    >>> lfknots(locfit("dist ~ speed", data("cars")), what=["x", "h"])[:2]
         speed  h
    [1,]     4 14
    [2,]    25 12
    """
    own = require_fit(x, "x")._estimate
    mesh, d = own.surface.mesh, len(x.vnames)
    table, axes = own.surface.table, range(1, d + 1)
    fit, norm, root, rest = np.split(table, [d + 1, 2 * d + 2, column_of("like", d)], axis=1)
    parts: dict[str, Callable[[], tuple[Floats, list[str]]]] = {
        "x": lambda: (mesh.vertices, list(x.vnames)),
        "coef": lambda: (transform(transformation(own, "coef", tr), fit[:, 0]), ["mu hat"]),
        "f1": lambda: (fit[:, 1:], [f"d{j}" for j in axes]),
        "nlx": lambda: (norm[:, 0], ["||l(x)||"]),
        "nlx1": lambda: (norm[:, 1:], [f"nlx-d{j}" for j in axes]),
        "se": lambda: (math.sqrt(x._dispersion()) * norm[:, 0], ["StdErr"]),
        "infl": lambda: (root[:, 0] ** 2, ["Influence"]),
        "infla": lambda: (root[:, 1:], [f"inf-d{j}" for j in axes]),
        "lik": lambda: (rest[:, :3], ["LocLike", "fit.df", "res.df"]),
        "h": lambda: (rest[:, 3], ["h"]),
        "deg": lambda: (rest[:, 4], ["deg"]),
    }
    chosen = [parts[choose(one, "what", _KNOT_PARTS)]() for one in np.ravel(what).tolist()]
    if not chosen:
        raise ValueError("'what' is empty")
    matrix = np.column_stack([columns for columns, _ in chosen])
    if checks.flag(delete_pv, "delete_pv") and mesh.kind == "tree":
        matrix = matrix[mesh.real()]
        if matrix.shape[1] == 1:
            return matrix[:, 0]
    return NamedArray(matrix, None, [name for _, names in chosen for name in names])


@r_call("locfit::rv")
def rv(fit: Locfit) -> float:
    """The dispersion of a local fit, as R's ``rv``. ``update(fit, rv=...)`` replaces it.

    Parameters
    ----------
    fit : Locfit

    Returns
    -------
    float
        The residual variance for the Gaussian family. It is 1 unless the family is a quasi one.

    Examples
    --------
    >>> from nprpy import data, locfit, rv
    >>> round(rv(locfit("dist ~ speed", data("cars"))), 1)
    234.3
    """
    return require_fit(fit, "fit")._dispersion()


@r_call("locfit::hatmatrix", lacks=LACKING)
def hatmatrix(formula: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> Floats:
    """The weights that each local fit gives the observations, as R's ``hatmatrix``.

    Parameters
    ----------
    formula, y
        A formula and optionally its data, or the predictors and the response.
    **arguments
        Those of `locfit` and `locfit_raw`.

    Returns
    -------
    ndarray
        A row per observation and a column per vertex, which is 0 for a pseudo-vertex. With
        ``ev=dat()`` it is the transposed smoother matrix; `smoother_matrix` gives that of an
        interpolated fit.

    Examples
    --------
    >>> from nprpy import data, hatmatrix
    >>> hatmatrix("dist ~ speed", data("cars")).sum(axis=0).round(12)
    array([1., 1., 1., 1., 1., 1., 1.])
    """
    sample, options = read_data(formula, y, arguments)
    return weight_diagrams(fit_model(sample, read_model(sample, options)))
