"""Generalised additive models: `gam` and its result."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from nprpy._additive import plot, summary
from nprpy._additive.mgcv import MGCV_METHODS, NOT_MGCV, not_mgcv
from nprpy._additive.scoring import (
    Backfitter,
    GamControl,
    local_scoring,
    smooth_terms,
    stopping_rule,
    uncentred,
    working_columns,
)
from nprpy._additive.terms import (
    GamLoess,
    GamSpline,
    LoessSmoothing,
    quadratic_suffixes,
)
from nprpy._base.missing import NaAction, na_omit, na_pass, na_rule
from nprpy._core import checks
from nprpy._core.attributes import attributes_of, grid_shaped, with_attributes
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import Code, call_text, in_data
from nprpy._core.result import later, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.tables import Anova
from nprpy._core.types import Column, Data, Floats
from nprpy._formula.design import Design, design_matrix, with_contrasts
from nprpy._formula.frame import ModelFrame
from nprpy._formula.syntax import argument_labels
from nprpy._formula.update import Arguments
from nprpy._graphics.parameters import Par
from nprpy._linear.families import Family, to_family
from nprpy._linear.glm import Glm, GlmPrediction, family_text
from nprpy._linear.model import Predictors, linear_frame
from nprpy._linear.summary import sequential_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Gam(Glm):
    """An additive model, with the fields of R's ``gam``. `coefficients` are its parametric part."""

    _r_names = (
        *("coefficients", "residuals", "fitted.values", "weights", "rank", "assign", "df.residual"),
        *("smooth", "nl.df", "var", "additive.predictors", "family", "deviance", "aic"),
        *("null.deviance", "iter", "bf.iter", "converged", "prior.weights", "y", "df.null"),
        *("nl.chisq", "call", "formula", "terms", "offset", "control", "xlevels"),
    )

    df_residual: float  # type: ignore[assignment]  # smooths make it a fraction
    #: The number of backfitting sweeps in each round of local scoring.
    bf_iter: tuple[int, ...]
    control: GamControl
    _smooths: tuple[GamSpline | GamLoess, ...]
    #: By predictor, the name and values to plot against, where the design does not hold them.
    _abscissae: dict[int, tuple[str, Column]]

    @property
    def additive_predictors(self) -> Floats:
        return self.linear_predictors

    @lazy_field
    def smooth(self) -> NamedArray:
        """The nonlinear part of each smooth, at each observation."""
        return self._by_smooth([smooth.values[smooth.groups] for smooth in self._smooths])

    @lazy_field
    def var(self) -> NamedArray:
        """The variances of `smooth`, for a dispersion of 1."""
        return self._by_smooth([smooth.variances()[smooth.groups] for smooth in self._smooths])

    @lazy_field
    def nl_df(self) -> NamedArray:
        """The degrees of freedom of each nonlinear part."""
        return NamedArray(np.array([smooth.df for smooth in self._smooths]), self._smooth_labels)

    @lazy_field
    def nl_chisq(self) -> NamedArray:
        """The rise in the weighted sum of squares if a nonlinear part is left out."""
        parts, basis = self.smooth.values, self._solution.whiten(self._x)
        weighted = parts.T * self.weights
        squares = np.einsum("ji,ij->j", weighted, parts) - np.square(weighted @ basis).sum(axis=1)
        return NamedArray(squares + 2 * weighted @ self.residuals, self._smooth_labels)

    @lazy_field
    def aic(self) -> float:
        parameters = self.rank + float(self.nl_df.values.sum())
        return self.family._aic(self._response, self.fitted_values, self.deviance) + 2 * parameters

    @property
    def _smooth_labels(self) -> list[str]:
        return [smooth.label for smooth in self._smooths]

    def _by_smooth(self, columns: list[Floats]) -> NamedArray:
        return NamedArray(np.reshape(columns, (-1, len(self.y))).T, None, self._smooth_labels)

    def _hatvalues(self) -> Floats:
        raise TypeError("a gam fit has no leverages: backfitting never forms the smoother matrix")

    def _rstandard(self, type: str | None) -> Floats:
        return self._hatvalues()  # which raises

    @overload  # type: ignore[override]  # R orders the arguments differently
    def _predict(
        self,
        newdata: Data | None = ...,
        *,
        type: Literal["link", "response"] = ...,
        se_fit: Literal[False] = ...,
        na_action: NaAction = ...,
    ) -> Floats: ...
    @overload
    def _predict(
        self,
        newdata: Data | None = ...,
        *,
        se_fit: Literal[True],
        type: str = ...,
        terms: Data | None = ...,
    ) -> GlmPrediction: ...
    @overload
    def _predict(
        self,
        newdata: Data | None = ...,
        type: str = ...,
        dispersion: float | None = ...,
        se_fit: bool = ...,
        na_action: NaAction = ...,
        terms: Data | None = ...,
    ) -> Any: ...
    @r_call("gam::predict.Gam", aliases={"se": "se_fit"}, refuses={"data": "write newdata="})
    def _predict(
        self,
        newdata: Data | None = None,
        type: str = "link",
        dispersion: float | None = None,
        se_fit: bool = False,
        na_action: NaAction = na_pass,
        terms: Data | None = None,
    ) -> Floats | NamedArray | GlmPrediction:
        """Predictions at new rows, or at the data.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            On an `expand_grid` the result has the grid's shape.
        type : {"link", "response", "terms"}
            The additive predictor, the mean, or a centred column per term, whose attribute
            ``constant`` makes up the predictor.
        dispersion : float, optional
            In place of the fit's own, for the standard errors.
        se_fit : bool
            Whether to return `fit`, `se_fit` and `residual_scale`.
        na_action : callable or str
        terms : str, list of str or positions, optional
            The terms to give, for ``type="terms"``.
        """
        kind = checks.option(type, "type", ("link", "response", "terms"))
        if terms is not None and kind != "terms":
            raise TypeError("'terms' needs type=\"terms\"")
        if dispersion is not None:
            dispersion = checks.number(dispersion, "dispersion", above=0)
        wants_errors = checks.flag(se_fit, "se_fit")
        at = self._predictors(newdata, na_action)
        parts = self.smooth.values.T if newdata is None else self._smooths_at(at, errors=False)
        scale, spreads = np.nan, None
        if wants_errors:
            scale = (dispersion or self._dispersion()) ** 0.5
            spreads = self.var.values.T if newdata is None else self._smooths_at(at, errors=True)
        fit: Floats | NamedArray
        errors: Floats | NamedArray
        if kind == "terms":
            fit, errors = self._additive_terms(at, parts, spreads, terms, scale)
        else:
            eta = self.linear_predictors.copy()
            if newdata is not None:
                eta = self._solution.combine(at.x) + at.offset + sum(parts)
            with np.errstate(all="ignore"):
                mean = self.family.linkinv(eta) if kind == "response" else eta
                fit = grid_shaped(at.rows.pad(mean), newdata)
                if spreads is not None:
                    slope = np.abs(self.family.mu_eta(eta)) if kind == "response" else 1.0
                    variances = self._solution.variances(at.x) + spreads.sum(axis=0)
                    errors = grid_shaped(at.rows.pad(scale * slope * np.sqrt(variances)), newdata)
        return GlmPrediction(fit=fit, se_fit=errors, residual_scale=scale) if wants_errors else fit

    def _smooths_at(self, at: Predictors, errors: bool) -> Floats:
        """A row for each smooth: its nonlinear part at new data, or with `errors` its variance."""
        parts = np.full((len(self._smooths), len(at.x)), np.nan)
        for part, smooth in zip(parts, self._smooths, strict=True):
            columns = self._term_columns(at.x, smooth.term)
            complete = (
                slice(None) if np.isfinite(columns).all() else np.isfinite(columns).all(axis=1)
            )
            if len(columns := columns[complete]):
                part[complete] = smooth.variances_at(columns) if errors else smooth.at(columns)
        return parts

    def _additive_terms(
        self,
        at: Predictors,
        parts: Floats,
        spreads: Floats | None,
        terms: Data | None,
        scale: float,
    ) -> tuple[NamedArray, NamedArray]:
        """Each term's share of the predictor; and its standard error, given the `spreads`."""
        linear, errors = self._term_values(at, terms, scale)
        names, values = linear.dimnames[1] or (), linear.values
        for column, name in enumerate(names):
            if name in self._smooth_labels:
                j = self._smooth_labels.index(name)
                values[:, column] += at.rows.pad(parts[j])
                if spreads is not None:
                    variances = (errors.values[:, column] / scale) ** 2 if scale else 0.0
                    total = variances + at.rows.pad(spreads[j])
                    errors.values[:, column] = scale * np.sqrt(np.maximum(total, 0))
        return with_attributes(NamedArray(values, None, names), attributes_of(linear)), errors

    def _update(self, formula: str | None = None, **changes: Any) -> "Gam":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._arguments.refit(gam, self.terms, formula, changes)

    @r_call("gam::summary.Gam")
    def _summary(self, dispersion: float | None = None) -> summary.GamSummary:  # type: ignore[override]
        """The deviances and two analyses of variance, on the fit's own `dispersion` by default."""
        known = None if dispersion is None else checks.number(dispersion, "dispersion", above=0)
        residual_squares = float(np.einsum("i,i,i", self.weights, self.residuals, self.residuals))
        parametric = sequential_table(self, residual_squares)
        return summary.GamSummary(
            call=self.call,
            terms=self.terms,
            anova=self._nonparametric_table(known) if self._smooths else None,
            parametric_anova=parametric._replace(heading="Anova for Parametric Effects"),
            dispersion=known or self._dispersion(),
            df=np.array([self.rank + self.nl_df.values.sum(), self.df_residual]),
            deviance_resid=later(self._residuals),
            deviance=self.deviance,
            null_deviance=later(lambda: self.null_deviance),
            aic=later(lambda: self.aic),
            iter=self.iter,
            _family=self.family.family,
            _df_null=self.df_null,
            _omitted=self._omitted_count,
        )

    def _nonparametric_table(self, dispersion: float | None) -> Anova:
        terms = [smooth.term for smooth in self._smooths]
        scale = dispersion or self._dispersion()
        return summary.nonparametric_table(
            self, terms, self.nl_df.values, self.nl_chisq.values, scale
        )

    @r_call("gam::anova.Gam", lacks={"dispersion": None})
    def _anova(self, *others: Glm, test: str | None = None) -> Anova:
        """The tests of the nonlinear parts; or a comparison with `others`.

        `test` is "Chisq" (the default), "F" or "Cp", and applies to a comparison only.
        """
        if others:
            return summary.compare([self, *others], test or "Chisq")
        if test is not None:
            raise TypeError("R would ignore 'test' here; it applies when several fits are compared")
        if not self._smooths:
            raise ValueError(
                "the model has no smooth terms to test; see summary().parametric_anova"
            )
        return self._nonparametric_table(None)

    @r_call("gam::plot.Gam", lacks={"ask": False})
    def _plot(  # type: ignore[override]  # it draws terms, not diagnostics
        self,
        residuals: Data | None = None,
        rugplot: bool = True,
        se: bool = False,
        scale: float = 0,
        *,
        terms: Data | None = None,
        ax: "Axes | Sequence[Axes] | None" = None,
        **pars: Par,
    ) -> plot.GamPlot:
        """Draw each main effect in a panel of its own.

        Parameters
        ----------
        residuals : bool or array_like, optional
            Whether to add the partial deviance residuals; or the residuals to use.
        rugplot : bool
            Whether to mark the observations along the axis.
        se : bool
            Whether to add limits at twice the standard error.
        scale : float
            The least height of each panel, which makes them comparable.
        terms : str, list of str or positions, optional
        ax : matplotlib axes, or one for each term, optional
        **pars
            Arguments of `plot`.

        Returns
        -------
        GamPlot
            Its `preplot` has what was drawn, by term.
        """
        fit = self._replace(_rows=self._rows._replace(pads=False)) if self._rows.pads else self
        at, sigma = fit._predictors(None, "na_pass"), fit._dispersion() ** 0.5
        values, errors = fit._additive_terms(
            at, fit.smooth.values.T, fit.var.values.T, terms, sigma
        )
        model = plot.TermValues(fit, self._smooths, self._abscissae, values, errors)
        return plot.plot_terms(model, residuals, rugplot, se, scale, ax, pars)

    def _report(self) -> str:
        return summary.fit_text(self)


@not_mgcv("select", "gamma", "sp", "knots", "optimizer", "scale", "min_sp", "paraPen", "discrete")
@r_call(
    "gam::gam",
    lacks={"etastart": None, "mustart": None},
    refuses={"offset": "write offset() in the formula"},
)
def gam(
    formula: str,
    family: Family | str | Callable[[], Family] = "gaussian",
    data: Data | None = None,
    weights: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
    start: Data | None = None,
    *,
    control: GamControl | Mapping[str, Any] | None = None,
    model: bool = True,
    method: str = "glm.fit",
    x: bool = False,
    y: bool = True,
    contrasts: Mapping[str, str] | None = None,
    epsilon: float | None = None,
    bf_epsilon: float | None = None,
    maxit: int | None = None,
    bf_maxit: int | None = None,
    trace: bool = False,
) -> Gam:
    """Fit a generalised additive model by backfitting and local scoring, as R's ``gam::gam``.

    Parameters
    ----------
    formula : str
        As for `glm`, with `s` and `lo` terms. One inside an interaction is not smoothed.
    family : str or Family
    data : DataFrame or dict, optional
    weights, subset : array_like or str, optional
        A string is evaluated in `data`.
    na_action : callable or str
    start : array_like, optional
        Starting values for the parametric coefficients.
    control : GamControl or dict, optional
        From `gam_control`.
    model, x, y : bool
        These only size R's storage. A fit always has the fields `x` and `y`.
    method : {"glm.fit"}
    epsilon, bf_epsilon, maxit, bf_maxit : optional
        The arguments of `gam_control`, in place of `control`.
    contrasts : dict, optional
        The coding of some factors, as for `lm`.
    trace : bool
        In R this only prints progress. Here it does nothing.

    Returns
    -------
    Gam

    Notes
    -----
    This is Hastie's package ``gam``, not ``mgcv``: each term's smoothness is given, not estimated.
    A fit that does not converge warns.

    References
    ----------
    Hastie and Tibshirani (1990), *Generalized Additive Models*.

    Examples
    --------
    >>> from nprpy import data, gam
    >>> fit = gam("Ozone ~ s(Solar.R) + lo(Wind) + Temp", data=data("airquality"))
    >>> round(fit.deviance), round(fit.df_residual, 2)
    (35180, 101.17)
    """
    if isinstance(method, str) and method in MGCV_METHODS:
        raise ValueError(f"'method' cannot be {method!r}. {NOT_MGCV}")
    checks.option(method, "method", ("glm.fit",))
    law = to_family(family)
    direct = {"epsilon": epsilon, "bf_epsilon": bf_epsilon, "maxit": maxit, "bf_maxit": bf_maxit}
    rule = stopping_rule(control, {k: v for k, v in direct.items() if v is not None})
    frame = linear_frame(formula, data, subset, weights, None, na_action)
    frame = with_contrasts(frame, contrasts)
    response = law._response(frame.outcome(), frame.weights)
    design = design_matrix(frame)
    smooths = smooth_terms(frame)
    has_loess = any(isinstance(smooth, LoessSmoothing) for smooth in smooths.values())
    columns, centre = working_columns(design, smooths, frame.terms.intercept, not has_loess)
    with np.errstate(all="ignore"):
        eta = law.linkfun(law._starting_means(response))
    if start is not None:
        if len(start := checks.numeric_vector(start, "start")) != len(design.names):
            raise ValueError(f"'start' must have one value for each of {', '.join(design.names)}")
        eta = design.x @ start + (0.0 if frame.offset is None else frame.offset)

    backfitter = Backfitter(columns, list(smooths.values()), always_searching=has_loess)
    scored = local_scoring(backfitter, law, response, frame.offset, eta, rule)
    if not scored.converged:
        warn(f"gam: local scoring did not converge in {rule.maxit} rounds; raise 'maxit'")
    elif not scored.backfitting_converged:
        warn(f"gam: backfitting did not converge in {rule.bf_maxit} sweeps; raise 'bf_maxit'")
    fitted = tuple(
        smooth.finish(backfitter.partial_residuals(smooth)[0], term)
        for term, smooth in smooths.items()
    )
    solution = uncentred(backfitter.solution(), centre)
    observations = int(np.count_nonzero(response.weights))
    shown = {
        "formula": Code(frame.terms.formula),
        "family": None if family_text(law) == "gaussian" else Code(family_text(law)),
        "data": None if data is None else Code("data"),
        "weights": in_data(weights, "weights"),
        "subset": in_data(subset, "subset"),
    }
    kept = {"data": data, "weights": weights, "subset": subset, "family": law, "control": rule}
    kept["contrasts"] = frame.terms.contrasts
    return Gam(
        coefficients=NamedArray(solution.coefficients, _coefficient_names(frame, design)),
        fitted_values=scored.final.mu,
        residuals=backfitter.residuals,
        y=response.y.copy(),
        family=law,
        linear_predictors=scored.final.eta,
        deviance=scored.final.deviance,
        iter=len(scored.sweeps),
        bf_iter=tuple(scored.sweeps),
        weights=backfitter.weights,
        prior_weights=response.weights,
        df_residual=observations - solution.rank - sum(smooth.df for smooth in fitted),
        df_null=observations - frame.terms.intercept,
        converged=scored.converged and scored.backfitting_converged,
        boundary=False,
        control=rule,
        assign=design.assign,
        offset=frame.offset,
        call=call_text("gam", shown),
        terms=frame.terms,
        _trials=response.trials,
        _x=design.x,
        _solution=solution,
        _smooths=fitted,
        _abscissae=plot.abscissae(frame, data),
        _rows=frame.rows,
        _offset_was_argument=False,
        _arguments=Arguments(kept | {"na_action": "na_" + na_rule(na_action)}),
    )


def _coefficient_names(frame: ModelFrame, design: Design) -> list[str]:
    """The design's names, with those of a `lo` term's columns as R has them."""
    names = list(design.names)
    for variable in frame.predictors:
        if variable.term is None or variable.term.kind != "lo" or variable.name + "1" not in names:
            continue
        d, degree = variable.term.settings["d"], variable.term.settings["degree"]
        suffixes = quadratic_suffixes(d) if degree == 2 else argument_labels(variable.name)
        if len(suffixes) == variable.values.shape[1]:
            first = names.index(variable.name + "1")
            names[first : first + len(suffixes)] = [variable.name + suffix for suffix in suffixes]
    return names
