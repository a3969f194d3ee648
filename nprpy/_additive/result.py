"""A fitted additive model, and the methods behind the generics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._additive import plot, summary
from nprpy._additive.local import GamLoess
from nprpy._additive.scoring import GamControl
from nprpy._additive.spline import GamSpline
from nprpy._base.missing import NaAction, na_pass
from nprpy._core import checks
from nprpy._core.attributes import attributes_of, grid_shaped, with_attributes
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import lazy_field
from nprpy._core.signature import r_call
from nprpy._core.tables import Anova
from nprpy._core.types import Column, Data, Floats
from nprpy._graphics.parameters import Par
from nprpy._linear.glm import Glm, GlmPrediction
from nprpy._linear.model import Predictors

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

    @r_call("gam::predict.Gam", aliases={"se": "se_fit"}, refuses={"data": "write newdata="})
    def _predict(  # type: ignore[override]  # R orders the arguments differently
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
            Whether to return `fit`, `se_fit` and `residual_scale`. As in R, there are no standard
            errors at `newdata`: that warns, and returns the bare predictions.
        na_action : callable or str
        terms : str, list of str or positions, optional
            The terms to give, for ``type="terms"``.
        """
        kind = checks.option(type, "type", ("link", "response", "terms"))
        if terms is not None and kind != "terms":
            raise TypeError("'terms' needs type=\"terms\"")
        if dispersion is not None:
            dispersion = checks.number(dispersion, "dispersion", above=0)
        wants_errors = checks.flag(se_fit, "se_fit") and newdata is None
        if se_fit and not wants_errors:
            warn("a gam fit has no standard errors at 'newdata'; these are the bare predictions")
        at = self._predictors(newdata, na_action)
        parts = self.smooth.values.T if newdata is None else self._nonlinear_at(at)
        scale = (dispersion or self._dispersion()) ** 0.5 if wants_errors else np.nan
        fit: Floats | NamedArray
        errors: Floats | NamedArray
        if kind == "terms":
            fit, errors = self._additive_terms(at, parts, terms, scale)
        else:
            eta = self.linear_predictors.copy()
            if newdata is not None:
                eta = self._solution.combine(at.x) + at.offset + sum(parts)
            with np.errstate(all="ignore"):
                mean = self.family.linkinv(eta) if kind == "response" else eta
                fit = grid_shaped(at.rows.pad(mean), newdata)
                if wants_errors:
                    slope = np.abs(self.family.mu_eta(eta)) if kind == "response" else 1.0
                    variances = self._solution.variances(at.x) + self.var.values.sum(axis=1)
                    errors = at.rows.pad(scale * slope * np.sqrt(variances))
        return GlmPrediction(fit=fit, se_fit=errors, residual_scale=scale) if wants_errors else fit

    def _term_columns(self, x: Floats, term: int) -> Floats:
        first = self.assign.index(term + 1)
        return x[:, first : first + self.assign.count(term + 1)]

    def _nonlinear_at(self, at: Predictors) -> list[Floats]:
        parts = []
        for smooth in self._smooths:
            columns = self._term_columns(at.x, smooth.term)
            if np.isfinite(columns).all():
                parts.append(smooth.at(columns))
                continue
            complete, part = np.isfinite(columns).all(axis=1), np.full(len(columns), np.nan)
            part[complete] = smooth.at(columns[complete])
            parts.append(part)
        return parts

    def _additive_terms(
        self, at: Predictors, parts: Floats | list[Floats], terms: Data, scale: float
    ) -> tuple[NamedArray, NamedArray]:
        """Each term's share of the predictor; and its standard error, unless `scale` is NaN."""
        linear, errors = self._term_values(at, terms, scale)
        names, values = linear.dimnames[1] or (), linear.values
        for column, name in enumerate(names):
            if name in self._smooth_labels:
                j = self._smooth_labels.index(name)
                values[:, column] += at.rows.pad(parts[j])
                if not np.isnan(scale):
                    variances = (errors.values[:, column] / scale) ** 2 if scale else 0.0
                    total = variances + at.rows.pad(self.var.values[:, j])
                    errors.values[:, column] = scale * np.sqrt(np.maximum(total, 0))
        return with_attributes(NamedArray(values, None, names), attributes_of(linear)), errors

    def _update(self, formula: str | None = None, **changes: Any) -> "Gam":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        from nprpy._additive.gam import gam

        return self._arguments.refit(gam, self.terms, formula, changes)

    @r_call("gam::summary.Gam")
    def _summary(self, dispersion: float | None = None) -> summary.GamSummary:  # type: ignore[override]
        """The deviances and two analyses of variance, on the fit's own `dispersion` by default."""
        known = None if dispersion is None else checks.number(dispersion, "dispersion", above=0)
        return summary.summarise(self, known)

    @r_call("gam::anova.Gam", lacks=("dispersion",))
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
        return summary.nonparametric_table(self, None)

    @r_call("gam::plot.Gam", lacks=("ask",))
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
        return plot.plot_terms(self, residuals, rugplot, se, scale, terms, ax, pars)

    def _report(self) -> str:
        return summary.fit_text(self)
