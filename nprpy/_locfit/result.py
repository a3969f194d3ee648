"""The result of `locfit`, and its methods for the generics."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.printing import matrix_text
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.frame import Terms
from nprpy._formula.update import Arguments
from nprpy._graphics.device import invisibly
from nprpy._graphics.parameters import Par
from nprpy._locfit import plot, prediction, report
from nprpy._locfit.engine import LocfitEstimate, Scores, fit_model
from nprpy._locfit.kernels.layout import BINOMIAL, LEFT, PLAIN, RIGHT
from nprpy._locfit.model import read_model
from nprpy._locfit.options import LocfitStructure, Options, choose, spelt
from nprpy._locfit.prediction import (
    BANDS,
    LocfitCritical,
    LocfitPrediction,
    LocfitPreplot,
    Transformation,
    make_preplot,
    pointwise_critical,
    transform,
    transformation,
)
from nprpy._locfit.refits import REPEATED, fit_repeatedly
from nprpy._locfit.report import LocfitCall, LocfitSummary
from nprpy._locfit.sample import LocfitSample, formula_sample
from nprpy._locfit.smoother import LocfitSmoother
from nprpy._locfit.windows import basis_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_DP = ("nnalph", "fixh", "adpen", "cut", "lk", "df1", "df2", "rv", "swt", "rsc")
_RESIDUALS = spelt(
    "deviance", "d2", "pearson", "raw", "ldot", "lddot", "fit", "mean", response="raw"
)
_STYLES = {0: PLAIN, -1: LEFT, 1: RIGHT}
_OWN_DATA = {"data": "the fit keeps its own data; use predict() for new rows"}


class LocfitEvaluation(Result):
    """A fit's vertices and what they store; see `lfeval`."""

    ev: LocfitStructure
    xev: Floats
    coef: Floats
    scale: Floats
    pc: Floats

    def _report(self) -> str:
        return matrix_text(self.xev.reshape(-1, len(self.scale)))

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.xev.reshape(-1, len(self.scale))).rename(
            columns=lambda j: f"V{j + 1}"
        )

    @r_call("locfit::plot.lfeval")
    def _plot(
        self, add: bool = False, txt: bool = False, *, ax: "Axes | None" = None, **pars: Par
    ) -> None:
        """Draw the vertices of a fit to two predictors; with `txt`, numbered from 0."""
        plot.draw_vertices(self.xev.reshape(-1, len(self.scale)), add, txt, ax, pars)


class LocfitCells(Result):
    """The cells of an evaluation structure."""

    #: 1 for each pseudo-vertex, and 0 for the others.
    s: Ints


def _evaluation(estimate: LocfitEstimate) -> LocfitEvaluation:
    """R's ``fit$eva``."""
    model, surface, global_fit = estimate.model, estimate.surface, np.zeros(0)
    if (polynomial := surface.polynomial) is not None:
        factors = polynomial.basis.derivative_factors(polynomial.frame[1:])[0]
        global_fit = np.append(polynomial.frame[0], polynomial.curve * factors)
    vertices = surface.mesh.vertices.ravel()
    scale = model.scale if model.given_scale is None else model.given_scale
    return LocfitEvaluation(
        ev=model.ev, xev=vertices, coef=surface.table, scale=scale, pc=global_fit
    )


def _cells(estimate: LocfitEstimate) -> LocfitCells:
    """R's ``fit$cell``."""
    mesh = estimate.surface.mesh
    flags = np.ones(len(mesh.vertices), np.int64)
    flags[mesh.real()] = 0
    return LocfitCells(s=flags)


class Locfit(Result):
    """A local regression or likelihood fit; see `locfit`.

    Attributes
    ----------
    dp : NamedArray
        The bandwidth (``nnalph``, ``fixh``, ``adpen``), ``cut``, the log-likelihood ``lk``, the
        degrees of freedom ``df1`` and ``df2``, and the dispersion ``rv``.
    mi, nvc : NamedArray
        Sizes and codes, such as ``mi["n"]`` and the number of vertices ``nvc["nv"]``.
    box : ndarray
        The lower and then the upper ends of the evaluation structure.
    eva, cell
        The vertices (see `lfeval`), and in ``cell.s`` which of them are pseudo-vertices.
    critval
        What `crit` returns.
    trans : callable
        The inverse link.
    """

    _estimate: LocfitEstimate
    #: The data as given. The estimate of a repeated fit has other weights or responses.
    _sample: LocfitSample
    _call: LocfitCall
    #: The number of refits, and their `km` or `var`.
    _iterations: int
    _setting: Any = None
    #: What `update` has put in place of the fit's own dispersion and critical value.
    _rv: float | None = None
    _critical: LocfitCritical | None = None
    #: The data arguments of `locfit`, for a new formula.
    _arguments: Arguments | None = None

    _r_names = (
        *("eva", "cell", "terms", "nvc", "box", "sty", "deriv", "mi", "dp", "trans", "critval"),
        *("vnames", "yname", "call", "frame"),
    )

    @functools.cached_property
    def _scores(self) -> Scores:
        return self._estimate.scores()

    def _dispersion(self) -> float:
        if self._rv is not None:
            return self._rv
        return self._scores.rv if self._estimate.model.quasi else 1.0

    @lazy_field
    def dp(self) -> NamedArray:
        model = self._estimate.model
        settings = model.nn, model.h, model.adpen, model.ev.cut
        return NamedArray([*settings, *self._scores[:3], self._dispersion(), 0.0, 1.0], _DP)

    @lazy_field
    def mi(self) -> NamedArray:
        model = self._estimate.model
        basis = basis_for(len(self.vnames), model.deg, model.product)
        return report.integer_settings(self._estimate, basis.size)

    @lazy_field
    def nvc(self) -> NamedArray:
        return report.structure_sizes(self._estimate)

    @lazy_field
    def eva(self) -> LocfitEvaluation:
        return _evaluation(self._estimate)

    @lazy_field
    def cell(self) -> LocfitCells:
        return _cells(self._estimate)

    @lazy_field
    def box(self) -> Floats:
        return self._estimate.surface.mesh.box.ravel()

    @lazy_field
    def sty(self) -> Ints:
        model = self._estimate.model
        return np.array(model.styles or [_STYLES[side] for side in model.sides])

    @lazy_field
    def deriv(self) -> Floats:
        return np.array([axis + 1.0 for axis in self._estimate.model.deriv])

    @property
    def trans(self) -> Callable[[Data], Floats]:
        return functools.partial(transform, transformation(self._estimate, "coef", None))

    @property
    def critval(self) -> LocfitCritical:
        return self._critical or pointwise_critical(len(self.vnames))

    @property
    def terms(self) -> Terms | None:
        return self._sample.terms

    @property
    def vnames(self) -> tuple[str, ...]:
        return self._sample.vnames

    @property
    def yname(self) -> str:
        return self._estimate.response_name()

    @property
    def call(self) -> str:
        return self._call.text()

    @property
    def frame(self) -> None:
        """R's environment of the data. A fit here keeps the data themselves."""

    def _report(self) -> str:
        return report.fit_text(self.call, self._estimate, self._scores.df2, self._dispersion())

    def _as_frame(self) -> pd.DataFrame:
        usual = None if self._estimate.surface.mesh.kind == "pres" else "data"
        return self._preplot(None, usual, None, "coef", "none", False)._as_frame()

    @r_call("locfit::summary.locfit")
    def _summary(self) -> LocfitSummary:
        """The kind of fit, its structure and its degrees of freedom."""
        return report.summarise(self.call, self._estimate, self.dp)

    @overload
    def _predict(
        self,
        newdata: Data | None = None,
        where: str = "fitp",
        se_fit: Literal[False] = False,
        band: Literal["none"] = "none",
        what: str | list[str] = "coef",
        *,
        tr: Callable[[Floats], Data] | None = None,
    ) -> Floats: ...
    @overload
    def _predict(
        self,
        newdata: Data | None = None,
        where: str = "fitp",
        *,
        se_fit: Literal[True],
        band: str = "none",
        what: str | list[str] = "coef",
        tr: Callable[[Floats], Data] | None = None,
    ) -> LocfitPrediction: ...
    @overload
    def _predict(
        self,
        newdata: Data | None = None,
        where: str = "fitp",
        se_fit: bool = False,
        band: str = "none",
        what: str | list[str] = "coef",
        *,
        tr: Callable[[Floats], Data] | None = None,
    ) -> Floats | LocfitPrediction: ...

    @r_call("locfit::predict.locfit", aliases={"se": "se_fit"}, refuses={"data": "write newdata="})
    def _predict(
        self,
        newdata: Data | None = None,
        where: str = "fitp",
        se_fit: bool = False,
        band: str = "none",
        what: str | list[str] = "coef",
        *,
        tr: Callable[[Floats], Data] | None = None,
    ) -> Floats | LocfitPrediction:
        """The fit at new points; see `predict_locfit`."""
        band = choose(band, "band", BANDS)
        band = "global" if checks.flag(se_fit, "se_fit") and band == "none" else band
        own, how = self._estimate, transformation(self._estimate, what, tr)
        points, *_ = prediction.find_points(own, newdata, where)
        values, errors = prediction.values_and_errors(own, points, what, band, self._dispersion)
        if band == "none":
            return transform(how, values)
        scale = math.sqrt(self._dispersion())
        return LocfitPrediction(fit=transform(how, values), se_fit=errors, residual_scale=scale)

    @r_call("locfit::fitted.locfit", refuses=_OWN_DATA)
    def _fitted(
        self,
        *,
        what: str = "coef",
        cv: bool = False,
        studentize: bool = False,
        type: str = "fit",
        tr: Callable[[Floats], Data] | None = None,
    ) -> Floats:
        """The fit at the data, with the base added.

        Parameters
        ----------
        what : str
            A quantity of `predict_locfit`. The other arguments act on ``"coef"`` only.
        cv : bool
            Approximate each value by the one that leaves its own observation out.
        studentize : bool
            Divide residuals by their standard deviation, for unit dispersion.
        type : str
            ``"fit"``, or a type of residual.
        tr : callable, optional
            A function to apply to the fit on the link scale, in place of the inverse link.
        """
        own, how = self._estimate, transformation(self._estimate, what, tr)
        if (what, cv, studentize, type) == ("coef", False, False, "fit"):
            return transform(how, own.linear_predictor())
        what, kind = prediction.read_quantity(what), choose(type, "type", _RESIDUALS)
        if what != "coef":
            return transform(how, own.at_data(what)[0])
        if self._call.function in REPEATED and (self.terms or self._sample.cens is not None):
            own = own._replace(sample=self._sample)  # R rereads the data as they were given
        flags = checks.flag(cv, "cv"), checks.flag(studentize, "studentize")
        if kind == "fit":
            return transform(how, own.residuals("link", *flags))
        return own.residuals(kind, *flags)

    @r_call("locfit::residuals.locfit", refuses=_OWN_DATA)
    def _residuals(
        self, *, type: str = "deviance", cv: bool = False, studentize: bool = False
    ) -> Floats:
        """The residuals.

        Parameters
        ----------
        type : {"deviance", "d2", "pearson", "raw", "ldot", "lddot", "fit", "mean"}
            ``"d2"`` is the squared deviance residual, and ``"ldot"`` and ``"lddot"`` are the slope
            and curvature of the log-likelihood. ``"response"`` means ``"raw"``.
        cv, studentize : bool
            As for `fitted`.
        """
        return self._fitted(type=type, cv=cv, studentize=studentize)

    def _response_residuals(self) -> Floats:
        return self._residuals(type="raw")

    @r_call("stats::update")
    def _update(
        self,
        formula: str | None = None,
        *,
        data: Data | None = None,
        crit: float | LocfitCritical | None = None,
        rv: float | None = None,
        **options: Unpack[Options],
    ) -> "Locfit":
        """A new fit, by default to the same data.

        Parameters
        ----------
        formula : str, optional
            A new formula, in which ``.`` is what stood there.
        data : DataFrame or dict, optional
        crit : float or result of `kappa0` or `crit`
            The critical value for bands, as R's ``crit(fit) <- crit``.
        rv : float
            The dispersion for standard errors, as R's ``rv(fit) <- rv``.
        **options
            Smoothing arguments of `locfit_raw` to change.
        """
        fit = self
        if formula is not None or data is not None:
            if self._arguments is None:
                raise TypeError("this fit cannot change its 'formula' or 'data'; call locfit again")
            changes = self._call.options | options | ({} if data is None else {"data": data})
            fit = self._arguments.refit(formula_fit, self._sample.terms, formula, changes)
        elif options:
            call = report.record_call(
                self._call.function, self._call.data, self._call.options | options
            )
            fit = locfit_result(
                self._sample, call, self._iterations, self._setting, self._arguments
            )
        crit = None if crit is None else prediction.read_critical(crit)
        dispersion = fit._rv if rv is None else checks.number(rv, "rv", at_least=0)
        return fit._replace(_rv=dispersion, _critical=crit or fit._critical)

    def _preplot(
        self,
        newdata: Data | None,
        where: str | None,
        tr: Transformation | None,
        what: str | list[str],
        band: str,
        get_data: bool,
    ) -> LocfitPreplot:
        request = newdata, where, tr, what, choose(band, "band", BANDS)
        shown = self._sample if checks.flag(get_data, "get_data") else None
        return make_preplot(self._estimate, *request, self._dispersion, self.critval, shown)

    @r_call("locfit::plot.locfit", lacks={"f3d": False})
    def _plot(
        self,
        xlim: Data | None = None,
        pv: Data | None = None,
        tv: Data | None = None,
        m: Data | None = None,
        mtv: int = 6,
        band: str = "none",
        tr: Callable[[Floats], Data] | None = None,
        what: str = "coef",
        get_data: bool = False,
        *,
        crit: float | LocfitCritical | Callable[["Locfit"], LocfitCritical] | None = None,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> LocfitPreplot:
        """Draw the fit: a curve, or for two predictors contours, an image or a perspective view.

        Parameters
        ----------
        xlim : array_like or dict
            The region to draw: all lower limits and then all upper, or pairs by name.
        pv, tv : predictors, by name or by number from 1
            The one or two that span a panel, by default the first, and those that vary between
            panels, by default the rest.
        m, mtv : int
            The number of points on each axis of a panel (100 for a curve, and otherwise 40), and
            of values of each predictor in `tv`.
        band, tr, what
            As for `predict_locfit`. A band is the fit ± `crit` × the standard error.
        get_data : bool
            Draw the data too.
        crit : float or result of `kappa0` or `crit`, optional
            The critical value of the band, in place of the fit's own.
        ax, **pars
            The axes and graphical parameters. ``type`` is ``"contour"``, ``"image"`` or
            ``"persp"`` for a surface, and ``add=True`` draws on the current panel.
        """
        mesh = self._estimate.surface.mesh
        margins, panel = plot.plot_margins(mesh, self.vnames, xlim, pv, tv, m, mtv)
        own = self if crit is None else self._update(crit=crit(self) if callable(crit) else crit)
        result = own._preplot(margins, None, tr, what, band, get_data)
        result._plot(panel, ax=ax, **pars)
        return invisibly(result)

    @r_call("locfit::lines.locfit")
    def _lines(
        self,
        m: int = 100,
        tr: Callable[[Floats], Data] | None = None,
        *,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Add the curve of a fit to one predictor, through `m` points and transformed by `tr`."""
        if len(self.vnames) > 1:
            raise ValueError(
                f"lines() draws a fit to one predictor, but this has {len(self.vnames)}"
            )
        self._plot(m=m, tr=tr, ax=ax, add=True, **pars)

    @r_call("locfit::points.locfit")
    def _points(
        self, tr: Callable[[Floats], Data] | None = None, *, ax: "Axes | None" = None, **pars: Par
    ) -> None:
        """Add the vertices: at the height of the fit, transformed by `tr`, for one predictor."""
        vertices = self._preplot(None, "fitp", tr, "coef", "none", False)
        plot.add_vertices(vertices.xev.xev, vertices.trans(vertices.fit), ax, pars)

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Any] | str:
        if self._estimate.model.family != BINOMIAL:
            return "it is no binomial fit"
        values = self._fitted() if newdata is None else self._predict(newdata)
        levels = self._sample.levels or ((False, True) if self._sample.logical else (0, 1))
        return np.ravel(values, "F"), levels  # a grid comes as a matrix

    def _axis_labels(self) -> tuple[str, ...]:
        return *self._sample.vnames, self._sample.yname

    def _smoother(self) -> Smoother:
        if self._iterations:
            raise TypeError("a robust, quasi or censored fit is not linear in the response")
        return LocfitSmoother(self._estimate)


def formula_fit(
    formula: str,
    data: Data | None = None,
    weights: Data | None = None,
    cens: Data | None = None,
    base: Data | None = None,
    subset: Data | None = None,
    **options: Any,
) -> Locfit:
    """The plain fit of `locfit`."""
    named = {"data": data, "weights": weights, "cens": cens, "base": base, "subset": subset}
    given = {name: value for name, value in named.items() if value is not None}
    sample = formula_sample(formula, **given)
    call = report.record_call(
        "locfit", {"formula": sample.terms and sample.terms.formula} | given, options
    )
    # A pickle would keep arrays of these two whole, with the rows that the fit left out.
    is_named = (cens is None or isinstance(cens, str)) and (base is None or isinstance(base, str))
    return locfit_result(sample, call, arguments=Arguments(given) if is_named else None)


def locfit_result(
    sample: LocfitSample,
    call: LocfitCall,
    iterations: int = 0,
    setting: Any = None,
    arguments: Arguments | None = None,
) -> Locfit:
    """Fit as the call's options say."""
    model = read_model(sample, call.options)
    if call.function in REPEATED:
        result = fit_repeatedly(call.function, sample, model, iterations, setting)
    else:
        result = fit_model(sample, model)
    fit = Locfit(
        _estimate=result,
        _sample=sample,
        _call=call,
        _iterations=iterations,
        _setting=setting,
        _arguments=arguments,
    )
    # Scores are computed on first use, unless they may have to warn that no data are to spare.
    d, n = sample.x.shape
    if model.quasi and n < 4 * (d + 1) * (len(result.surface.table) + model.deg**2 + 1):
        fit._dispersion()
    return fit
