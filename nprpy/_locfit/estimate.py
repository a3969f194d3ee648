"""A surface with the data it came from: its values at them, its residuals and its scores."""

from typing import NamedTuple

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.result import Record
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats
from nprpy._locfit.density.estimator import influence_divisor, on_log_scale
from nprpy._locfit.families import contributions, mean_of, response_of
from nprpy._locfit.fitting import estimator_for, fit_surface
from nprpy._locfit.kernels.layout import GAUSSIAN
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.options import family_name
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.surface import LocfitSurface, column_of

_AT_DATA = ("data", "crossval")


class Scores(NamedTuple):
    """The log-likelihood, both degrees of freedom, and the dispersion."""

    lk: float
    df1: float
    df2: float
    rv: float


class LocfitEstimate(Record):
    """Everything that a local fit knows."""

    sample: LocfitSample
    model: LocfitModel
    surface: LocfitSurface

    def response_name(self) -> str:
        """The response's name, or the family's if there is none."""
        return self.sample.yname or family_name(self.model.family)

    def at_data(self, *whats: str) -> list[Floats]:
        """Each quantity at the observations. The fit is on the link scale, without the base."""
        kind = self.surface.mesh.kind
        if kind == "pres":
            raise ValueError(
                "this fit was made at the points in 'ev' only, so it has no values at the data"
            )
        return self.surface.at(None if kind in _AT_DATA else self.sample.x, *whats)

    def linear_predictor(self) -> Floats:
        """The fit at the observations on the link scale, with the base."""
        (theta,) = self.at_data("coef")
        if self.sample.base is not None:
            theta += self.sample.base
        return theta

    def scores(self) -> Scores:
        """R's ``lk``, ``df1``, ``df2`` and ``rv``, from the interpolated fit."""
        sample, model, surface = self.sample, self.model, self.surface
        d, n = sample.x.shape
        if model.deriv and model.quasi and len(surface.table):
            like, rdf = (surface.table[:, column_of(what, d)].sum() for what in ("like", "rdf"))
            return Scores(0.0, 0.0, 0.0, float(-2 * like / rdf) if rdf > 0 else 1.0)
        if model.deriv or surface.mesh.kind == "pres":
            return Scores(0.0, 0.0, 0.0, 1.0)
        # R's scores interpolate a local constant linearly, even with `dc`.
        own = self if model.deg else self._replace(surface=surface._replace(cubic=False))
        theta, influence, norm = own.at_data("coef", "infl", "nlx")
        influence, norm = on_log_scale(sample, model, theta, influence, norm)

        def add_up(start: int, stop: int) -> list[float]:
            rows = slice(start, stop)
            linear = theta[rows] if sample.base is None else theta[rows] + sample.base[rows]
            like, slope, curve = contributions(sample, model, linear, rows)
            parts = [like, np.minimum(curve * influence[rows], 1)]
            parts += [np.minimum(curve * norm[rows] ** 2, 1)]
            if model.quasi:
                w = None if sample.weights is None else sample.weights[rows]
                divisor = 1.0 if w is None else np.where(w, w, np.inf)
                parts += [slope / divisor * slope, curve / divisor]
            return [float(np.add.reduce(part)) for part in parts]

        lk, df1, df2, *pearson = map(sum, zip(*map_blocks(add_up, n, cost_each=10), strict=True))
        residual_df = n - 2 * df1 + df2
        if pearson and residual_df < 1:
            warn("the fit leaves less than 1 residual degree of freedom, so 'rv' is left at 1")
        elif pearson and pearson[1] > 0:
            return Scores(lk, df1, df2, pearson[0] / pearson[1] * n / residual_df)
        return Scores(lk, df1, df2, 1.0)

    def residuals(self, kind: str, cv: bool = False, studentize: bool = False) -> Floats:
        """Residuals of one of R's types. ``"mean"`` gives the fitted means, and ``"link"`` those on
        the link scale."""
        sample, model = self.sample, self.model
        cv = cv and self.surface.mesh.kind != "crossval"
        theta, wanted = self.linear_predictor(), 2 if studentize else int(cv)
        spread = self.at_data(*("infl", "nlx")[:wanted]) if wanted else []
        if cv:
            slope = contributions(sample, model, theta).slope
            theta -= spread[0] * slope / influence_divisor(sample, model)
        values = self._residuals_at(theta, kind)
        if not studentize:
            return values
        curve = contributions(sample, model, theta).curve
        leverage = np.minimum(curve * spread[0], 1)
        variance = 1 - 2 * leverage + np.minimum(leverage, curve * spread[1] ** 2)
        power = {"d2": 1.0, "lddot": 0.0, "mean": 0.0, "link": 0.0}.get(kind, 0.5)
        with np.errstate(all="ignore"):
            return np.where(variance < 0, 0.0, values / variance**power)

    def _residuals_at(self, theta: Floats, kind: str) -> Floats:
        sample, model = self.sample, self.model
        if kind == "link":
            return theta
        if kind in ("mean", "raw"):
            mean = mean_of(model.link, theta)
            if kind == "mean":
                return mean
            totals = model.family != GAUSSIAN and sample.weights is not None
            return response_of(sample) - (mean * sample.weights if totals else mean)  # type: ignore[operator]
        like, slope, curve = contributions(sample, model, theta)
        if kind == "deviance":
            return np.copysign(np.sqrt(np.maximum(-2 * like, 0)), slope)
        if kind == "pearson":
            with np.errstate(all="ignore"):
                return np.where(curve > 0, slope / np.sqrt(curve), np.where(slope, np.nan, 0.0))
        return -2 * like if kind == "d2" else np.array(slope if kind == "ldot" else curve)


def estimate(sample: LocfitSample, model: LocfitModel) -> LocfitEstimate:
    """Fit a model to a sample."""
    surface = fit_surface(estimator_for(sample, model, rough=True), sample, model)
    return LocfitEstimate(sample=sample, model=model, surface=surface)
