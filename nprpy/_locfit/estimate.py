"""A surface with the data it came from: its values at them, its residuals and its scores."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.result import Record
from nprpy._core.threads import map_tasks
from nprpy._core.types import Floats
from nprpy._locfit.density.estimator import influence_divisor, on_log_scale
from nprpy._locfit.families import contributions, mean_of, response_of
from nprpy._locfit.fitting import estimator_for, fit_surface
from nprpy._locfit.kernels.layout import GAUSSIAN
from nprpy._locfit.kernels.scores import total_scores
from nprpy._locfit.mesh import INTERPOLATING
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.options import family_name
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.surface import LocfitSurface, column_of

T = TypeVar("T")

#: Shorter blocks would keep the threads waiting for the interpreter, and longer ones Ctrl-C (ns).
_ROWS_AT_ONCE, _LONGEST_BLOCK = 2**14, 5e7
_UNWEIGHTED = np.zeros(0)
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

    def at_data(self, *whats: str, rows: slice = slice(None)) -> Floats:
        """A row for each quantity at some observations. The fit is on the link scale, without the
        base."""
        kind = self.surface.mesh.kind
        if kind == "pres":
            raise ValueError(
                "this fit was made at the points in 'ev' only, so it has no values at the data"
            )
        return self.surface.at(None if kind in _AT_DATA else self.sample.x, *whats, rows=rows)

    def linear_predictor(self) -> Floats:
        """The fit at the observations on the link scale, with the base."""
        return self._with_base(self.at_data("coef")[0], slice(None))

    def _with_base(self, theta: Floats, rows: slice) -> Floats:
        if self.sample.base is not None:
            theta += self.sample.base[rows]
        return theta

    def map_rows(self, function: Callable[[slice], T], count: int) -> list[T]:
        """`function` of blocks of rows, at which it finds `count` quantities. Its temporaries then
        stay in the cache."""
        n, interpolates = self.sample.x.shape[1], self.surface.mesh.kind in INTERPOLATING
        cost = 10 + (self.surface.cost_per_point(n, count) if interpolates else 0)
        size = int(min(_ROWS_AT_ONCE, _LONGEST_BLOCK / cost)) + 1
        return map_tasks(function, [slice(k, k + size) for k in range(0, n, size)], cost=n * cost)

    def scores(self) -> Scores:
        """R's ``lk``, ``df1``, ``df2`` and ``rv``, from the interpolated fit."""
        sample, model, surface = self.sample, self.model, self.surface
        d, n = sample.x.shape
        if model.deriv and model.quasi and len(surface.table):
            like, rdf = (surface.table[:, column_of(what, d)].sum() for what in ("like", "rdf"))
            return Scores(0.0, 0.0, 0.0, float(-2 * like / rdf) if rdf > 0 else 1.0)
        if model.deriv or surface.mesh.kind == "pres":
            return Scores(0.0, 0.0, 0.0, 1.0)
        lk, df1, df2, squares, mass = self.totals()
        residual_df = n - 2 * df1 + df2
        if model.quasi and residual_df < 1:
            warn("the fit leaves less than 1 residual degree of freedom, so 'rv' is left at 1")
        elif model.quasi and mass > 0:
            return Scores(lk, df1, df2, squares / mass * n / residual_df)
        return Scores(lk, df1, df2, 1.0)

    def totals(self) -> list[float]:
        """`total_scores` over all the observations."""
        sample, model, own = self.sample, self.model, self
        if not model.deg:  # R's scores interpolate a local constant linearly, even with `dc`
            own = self._replace(surface=self.surface._replace(cubic=False))

        def add_up(rows: slice) -> tuple[float, ...]:
            found = own.at_data("coef", "infl", "nlx", rows=rows)
            spread = on_log_scale(sample, model, found[0], found[1], found[2])
            terms = contributions(sample, model, self._with_base(found[0], rows), rows)
            prior = _UNWEIGHTED if sample.weights is None else sample.weights[rows]
            return total_scores(*terms, *spread, prior)

        return [*map(sum, zip(*self.map_rows(add_up, 3), strict=True))]

    def residuals(self, kind: str, cv: bool = False, studentize: bool = False) -> Floats:
        """Residuals of one of R's types. ``"mean"`` gives the fitted means, and ``"link"`` those on
        the link scale."""
        sample, model = self.sample, self.model
        cv = cv and self.surface.mesh.kind != "crossval"
        whats = ("coef", "infl", "nlx")[: 3 if studentize else 1 + cv]
        result, divisor = np.empty(sample.x.shape[1]), influence_divisor(sample, model)
        power = {"d2": 1.0, "lddot": 0.0, "mean": 0.0, "link": 0.0}.get(kind, 0.5)

        def fill(rows: slice) -> None:
            found = self.at_data(*whats, rows=rows)
            theta = self._with_base(found[0], rows)
            if cv:
                theta -= found[1] * contributions(sample, model, theta, rows).slope / divisor
            result[rows] = self._residuals_at(theta, kind, rows)
            if studentize:
                curve = contributions(sample, model, theta, rows).curve
                leverage = np.minimum(curve * found[1], 1)
                variance = 1 - 2 * leverage + np.minimum(leverage, curve * found[2] ** 2)
                with np.errstate(all="ignore"):
                    result[rows] /= variance**power
                result[rows][variance < 0] = 0.0

        self.map_rows(fill, len(whats))
        return result

    def _residuals_at(self, theta: Floats, kind: str, rows: slice) -> Floats:
        sample, model = self.sample, self.model
        if kind == "link":
            return theta
        if kind in ("mean", "raw"):
            mean = mean_of(model.link, theta)
            if kind == "mean":
                return mean
            if model.family != GAUSSIAN and sample.weights is not None:
                mean = mean * sample.weights[rows]
            return response_of(sample)[rows] - mean
        like, slope, curve = contributions(sample, model, theta, rows)
        if kind == "deviance":
            return np.copysign(np.sqrt(np.maximum(-2 * like, 0)), slope)
        if kind == "pearson":
            with np.errstate(all="ignore"):
                return np.where(curve > 0, slope / np.sqrt(curve), np.where(slope, np.nan, 0.0))
        return -2 * like if kind == "d2" else slope if kind == "ldot" else curve


def estimate(sample: LocfitSample, model: LocfitModel) -> LocfitEstimate:
    """Fit a model to a sample."""
    surface = fit_surface(estimator_for(sample, model, rough=True), sample, model)
    return LocfitEstimate(sample=sample, model=model, surface=surface)
