"""`fit_curve`: a curve and its band, with nothing to choose."""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd
import scipy

from nprpy._base.missing import NaAction, na_omit
from nprpy._core import checks
from nprpy._core.printing import format_number, label
from nprpy._core.result import lazy_field
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats
from nprpy._formula.syntax import is_formula
from nprpy._inference import automatic, correction
from nprpy._inference.automatic import AutomaticSpline, CurveAxis
from nprpy._inference.band import Band, make_band, pointwise_value, tube_value
from nprpy._smooth.exact.curve_fit import CurveFit, Sample, read_sample
from nprpy._spline.design import BandedDesign, BSplines


class FittedCurve(CurveFit):
    """The result of `fit_curve`."""

    #: The standard deviation of each y, as estimated or given; None if y is two-valued.
    sigma: Floats | None
    #: The standard errors that were given.
    se: Floats | None
    #: The two values of the response. The curve is then the probability of the second.
    levels: tuple[Any, Any] | None
    #: The effective degrees of freedom.
    df: float
    #: What chose them: "REML" or "GCV".
    criterion: str
    _axis: CurveAxis
    _all_knots: Floats
    _coefficients: Floats

    @functools.cached_property
    def _spline(self) -> AutomaticSpline:
        return _automatic_spline(self._design[:, 0], self.y, self.se, self.levels is not None)

    def _basis(self, x: Floats, deriv: int = 0) -> BandedDesign:
        return self._axis.design(BSplines(self._all_knots, 3, 0.0, 1.0), x, deriv)

    def _values(self, points: Floats) -> Floats:
        values = self._basis(points[:, 0]).times(self._coefficients)
        return values if self.levels is None else scipy.special.expit(values)

    @lazy_field
    def fitted_values(self) -> Floats:
        return self._values(self._design)

    @r_call()
    def _predict(self, newdata: Data | None = None, deriv: int = 0) -> Floats:
        """The curve, or one of its derivatives.

        Parameters
        ----------
        newdata : array_like or data frame, optional
            Values of the predictor; by default the observed ones.
        deriv : {0, 1, 2}
            The order. A probability has only the first.
        """
        if not self._checked_order(deriv):
            return super()._predict(newdata)
        points = self._design if newdata is None else self._new_points(newdata)
        values = self._basis(points[:, 0], int(deriv)).times(self._coefficients)
        if self.levels is not None:
            p = self._values(points)
            values *= p * (1 - p)
        return self._padded(values) if newdata is None else values

    def _update(self, formula: str | None = None, **changes: Any) -> "FittedCurve":
        """Refit with another formula or other arguments."""
        return self._refit(fit_curve, formula, changes, se=self.se)

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Any] | str:
        if self.levels is None:
            return "it is no binomial fit, since its response is not two-valued"
        return self._predict(newdata), self.levels

    def _response(self) -> Data:
        if self.levels is None:
            return self.y
        factor = pd.Categorical.from_codes(self.y.astype(int), pd.Index(self.levels))
        return np.asarray(factor) if isinstance(self.levels[0], float) else factor

    def _checked_order(self, deriv: int) -> int:
        return checks.integer(deriv, "deriv", at_least=0, at_most=2 if self.levels is None else 1)

    def _smoother(self) -> "CurveSmoother":
        if self.levels is not None:
            raise TypeError("a fit to a two-valued response is not linear in the response")
        return CurveSmoother(self)

    def _band(
        self, newdata: Data | None, level: float, simultaneous: bool, correct: bool, deriv: int
    ) -> Band:
        """`confidence_band` with the fit's own variances, in time linear in the points."""
        spline, deriv = self._spline, self._checked_order(deriv)
        points = self._design if newdata is None else self._new_points(newdata)
        if not len(points):
            raise ValueError("'newdata' has no rows")
        estimate = spline.unbiased if correct else spline.best()
        if not correct:
            estimate = estimate._replace(squared_biases=np.zeros_like(estimate.gains))
        coefficients = spline.coefficients(estimate.gains)

        def linearised(x: Floats) -> tuple[Floats, BandedDesign]:
            """The estimates, and their gradients in the coefficients."""
            design = spline.design(x, deriv)
            values = design.times(coefficients)
            if self.levels is None or not deriv:
                return values, design
            plain = spline.design(x)
            p = scipy.special.expit(plain.times(coefficients))[:, None]
            gradients = design.values + (1 - 2 * p) * values[:, None] * plain.values
            return (p * (1 - p))[:, 0] * values, BandedDesign(design.first, p * (1 - p) * gradients)

        values, design = linearised(points[:, 0])
        se = correction.spline_errors(spline, estimate, design)
        method, crit = "pointwise", pointwise_value(1 - level, spline.variance_df)
        if simultaneous:
            path = linearised(correction.path_of(spline))[1]
            length = correction.spline_length(spline, estimate, path)
            method, crit = "tube", tube_value(length, level, spline.variance_df)
        band = make_band(
            self,
            CurveSmoother(self),
            points,
            values,
            se,
            crit,
            level=level,
            method=method,
            deriv=deriv,
        )
        if self.levels is None or deriv:
            return band
        return _for_a_probability(band)

    def _axis_labels(self) -> tuple[str, ...]:
        x, y = super()._axis_labels()
        return x, y if self.levels is None else f"P({y} = {label(self.levels[1])})"

    def _report(self) -> str:
        x, y = self._axis_labels()
        if self._axis.compressed:
            centre, width = (
                format_number(v, 4) for v in (abs(self._axis.centre), self._axis.width)
            )
            x = f"asinh(({x} {'-' if self._axis.centre >= 0 else '+'} {centre})/{width})"
        title = f"Smoothing spline of {y} on {x}"
        if self.sigma is None:
            errors = "binomial, fitted by penalised likelihood on the log odds"
        elif self.se is not None:
            factor = format_number(float(np.median(self.sigma / self.se)), 3)
            errors = "as given" + (f", times {factor} to match the scatter" * (factor != "1"))
        else:
            low, high = (format_number(float(f(self.sigma)), 3) for f in (np.min, np.max))
            errors = f"estimated, with standard deviation {low}" + f" to {high}" * (high != low)
        return (
            f"{self._heading(title)}"
            f"Effective degrees of freedom: {format_number(self.df, 4)} (by {self.criterion})\n"
            f"Errors: {errors}"
        )


class CurveSmoother(Smoother):
    """The curve as a linear smoother, with the axis, weights and penalty that it chose."""

    def __init__(self, fit: FittedCurve) -> None:
        self.fit, self.spline = fit, fit._spline
        self.spectrum, self.estimate = self.spline.spectrum, self.spline.best()
        weights = self.spectrum.weights
        super().__init__(fit._design, fit.y, fit.fitted_values, weights / weights.mean())

    def points(self, newdata: Data) -> Floats:
        return self.fit._new_points(newdata)

    def predict(self, points: Floats) -> Floats:
        return self.fit._values(points)

    def rows(self, points: Floats) -> Floats:
        return self.derivative_rows(points, 0)

    def derivative_values(self, points: Floats, order: int) -> Floats:
        return self.fit._basis(points[:, 0], order).times(self.fit._coefficients)

    def derivative_rows(self, points: Floats, order: int) -> Floats:
        spectrum, space = self.spectrum, self.spectrum.space
        loadings = spectrum.at(self.spline.design(points[:, 0], order)) * self.estimate.gains
        rows = space.design.sparse(space.size) @ (spectrum.vectors @ loadings.T)
        return np.asarray(rows.T * spectrum.weights)

    def smooth(self, values: Floats) -> Floats:
        coefficients = self.spectrum.coefficients(checks.for_kernel(values), self.estimate.gains)
        return self.spectrum.space.design.times(coefficients)

    def leverages(self) -> Floats:
        return self.spline.leverages(self.estimate.gains)

    def squared_norms(self) -> Floats:
        return self.spline.leverages(self.estimate.variances)


@r_call()
def fit_curve(
    x: Data,
    y: Data | None = None,
    se: Data | None = None,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
) -> FittedCurve:
    """A smooth curve through the data, for those who have no opinion on method.

    Parameters
    ----------
    x, y : array_like
        The predictor and the response; or a formula, and optionally its data. If y has just two
        values, the curve is the probability of the greater, or of a factor's second level.
    se : float, array_like or str, optional
        The standard error of each y; with a formula, also a column or an expression. If the scatter
        is more than they say, all are scaled up. By default they are estimated, as a smooth
        function of x.
    data, subset, na_action
        Where a formula finds its variables, which rows to use, and what to do with incomplete
        ones. Without a formula, missing values raise.

    Returns
    -------
    FittedCurve
        With ``df``, ``sigma`` (the standard deviation of each y), ``x``, ``y``, ``fitted_values``
        and ``residuals``. It works with `predict`, `plot`, `lines` and `confidence_band`.

    Notes
    -----
    The curve is a cubic smoothing spline, weighted by the inverse variances, whose penalty
    maximises the restricted likelihood, unless GCV finds a fast wave that this overlooks. Its knots
    are quantiles of x, and are doubled, up to 2,000, while the data show finer detail. It is fitted
    on an asinh of x if that suits a long tail, or a curve that is steep at one end. A two-valued
    response is fitted by penalised binomial likelihood.

    The errors are taken to be independent. If they are correlated, the curve follows them.

    References
    ----------
    Green, P. J. and Silverman, B. W. (1994). *Nonparametric Regression and Generalized Linear
    Models*. Chapman and Hall.

    Examples
    --------
    >>> from nprpy import confidence_band, data, fit_curve
    >>> fit = fit_curve("accel ~ times", data("mcycle"))
    >>> fit
    Smoothing spline of accel on times
    Formula: accel ~ times
    Observations: 133
    Effective degrees of freedom: 17.86 (by REML)
    Errors: estimated, with standard deviation 1.24 to 34
    >>> confidence_band(fit, [10, 20, 30]).lower.round()
    array([  -9., -145.,  -12.])
    """
    sample = _observations(x, y, se, data, subset, na_action)
    name, errors = (sample.x_names or ("x",))[0], sample.sigma
    if sample.x.shape[1] != 1:
        raise ValueError(f"fit_curve() takes one predictor, but there are {sample.x.shape[1]}")
    if (count := len(np.unique(sample.x))) < automatic.FEWEST_DISTINCT:
        raise ValueError(
            f"{name!r} needs at least {automatic.FEWEST_DISTINCT} distinct values, but has {count}"
        )
    if errors is not None and (bad := (checks.require_finite(errors, "se") <= 0).sum()):
        raise ValueError(f"'se' must be positive, but is 0 or less in {bad} of {len(errors)} rows")
    values, levels = _numbers_and_levels(sample)
    spline = _automatic_spline(sample.x[:, 0], values, errors, levels is not None)
    fit = FittedCurve(
        sigma=None if levels else spline.deviations(),
        se=errors,
        levels=levels,
        df=spline.df,
        criterion=spline.profile.criterion,
        _axis=spline.axis,
        _all_knots=spline.spectrum.space.basis.knots,
        _coefficients=spline.coefficients(spline.best().gains),
        **sample._replace(y=values).curve_fields(),
    )
    vars(fit).update(_spline=spline)  # already at hand; a loaded fit works it out again
    return fit


def _for_a_probability(band: Band) -> Band:
    """From a band for the log odds, Agresti and Coull's limits at the equivalent sample size.

    The limits of the log odds themselves would be far too wide where one value is rare.
    """
    p, q = scipy.special.expit(band.fit), scipy.special.expit(-band.fit)
    pull = (band.crit * band.se) ** 2 * p * q
    centre = (p + pull / 2) / (1 + pull)
    half = np.sqrt(centre * (1 - centre) * pull / (1 + pull))
    lower, upper = (centre - half).clip(0, 1), (centre + half).clip(0, 1)
    return band._replace(fit=p, se=band.se * p * q, lower=lower, upper=upper)


def _automatic_spline(x: Floats, y: Floats, se: Floats | None, two_valued: bool) -> AutomaticSpline:
    x = checks.for_kernel(x)
    if two_valued:
        return automatic.for_two_values(x, y)
    if se is None:
        return automatic.with_estimated_errors(x, y, None)
    return automatic.with_known_errors(x, y, se, exact=False)


def _observations(
    x: Data,
    y: Data | None,
    se: Data | None,
    data: Data | None,
    subset: Data | None,
    na_action: NaAction,
) -> Sample:
    """The sample, with any standard errors as its `sigma`. Without those, y may be a factor."""
    if not is_formula(x) and (data is not None or subset is not None):
        raise TypeError("'data' and 'subset' need a formula as the first argument")
    if se is None:
        return read_sample(x, y, data, subset, na_action, two_classes=True)
    common = not isinstance(se, str) and np.asarray(se).ndim == 0
    if is_formula(x) and not common:
        return read_sample(x, y, data, subset, na_action, sigma=se, sigma_name="se")
    sample = read_sample(x, y, data, subset, na_action)
    if common:
        se = checks.number(se, "se")
        if sample.arguments is not None:
            sample.arguments.values["se"] = se
        return sample._replace(sigma=np.full(len(sample.y), se))
    errors = checks.numeric_vector(se, "se", copy=True)
    checks.same_length(x=sample.x, se=errors)
    return sample._replace(sigma=errors)


def _numbers_and_levels(sample: Sample) -> tuple[Floats, tuple[Any, Any] | None]:
    """The response as numbers; as 0 and 1, with what they stand for, if it is two-valued."""
    name, numbers = sample.y_name, sample.y
    low, high = float(numbers.min()), float(numbers.max())
    if not math.isfinite(high - low):
        raise ValueError(f"the range of {name!r} overflows; rescale it")
    if sample.sigma is not None:
        return numbers, None
    if low == high:
        raise ValueError(f"{name!r} is constant, so its errors cannot be estimated; give 'se'")
    if ((numbers == low) | (numbers == high)).all():
        return (numbers == high) * 1.0, sample.levels or (low, high)
    return numbers, None
