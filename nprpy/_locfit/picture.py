"""Predictions kept together with what is needed to draw them."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from nprpy._core import checks
from nprpy._core.result import Result, value_text
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.device import InvisibleOnceDrawn
from nprpy._graphics.parameters import Par
from nprpy._locfit import drawing, prediction
from nprpy._locfit.critical import LocfitCritical
from nprpy._locfit.estimate import LocfitEstimate
from nprpy._locfit.kernels.layout import GAUSSIAN
from nprpy._locfit.prediction import LocfitPlaces, Transformation, transform
from nprpy._locfit.sample import LocfitSample

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class LocfitPreplot(InvisibleOnceDrawn, Result):
    """A fit on the link scale, ready to be drawn; see `preplot`."""

    xev: LocfitPlaces
    fit: Floats
    se_fit: Floats
    residual_scale: float
    critval: LocfitCritical
    vnames: tuple[str, ...]
    yname: str
    dim: int
    #: The observations ``x``, ``y``, ``w``, ``sc`` (what y is divided by) and ``ce``, on request.
    data: dict[str, Floats]
    _transformation: Transformation

    _r_names = (
        *("xev", "fit", "se.fit", "residual.scale", "critval", "trans", "vnames", "yname"),
        *("dim", "data"),
    )

    @property
    def trans(self) -> Callable[[Data], Floats]:
        """What takes `fit` to the scale that is printed and drawn."""
        return functools.partial(transform, self._transformation)

    def _report(self) -> str:
        return value_text(self.trans(self.fit))

    @r_call("locfit::plot.preplot.locfit")
    def _plot(
        self,
        pv: Data | None = None,
        tv: Data | None = None,
        *,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Draw the predictions. The arguments are those of `plot` for the fit."""
        if self.fit.ndim > 1:
            raise ValueError("only one value of 'what' can be drawn")
        critical = np.ravel(self.critval.crit_val)
        if self.se_fit.size and len(critical) > 1:
            raise ValueError(
                f"a band needs one critical value, but the fit's 'crit' has {len(critical)}; give "
                "crit() a single 'cov'"
            )
        width = critical[0] * self.se_fit
        layers = [self.fit, self.fit - width, self.fit + width] if width.size else [self.fit]
        picture = drawing.Picture(
            self.xev.xev,
            self.xev._margins,
            np.array([self.trans(layer) for layer in layers]),
            (*self.vnames, self.yname),
            self.data,
        )
        drawing.draw(picture, drawing.panel_axes(self.vnames, pv, tv), ax, pars)

    @r_call("locfit::lines.preplot.locfit")
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the predictions to the current panel."""
        self._plot(ax=ax, add=True, **pars)


def make_preplot(
    estimate: LocfitEstimate,
    newdata: Data,
    where: str | None,
    tr: Data,
    what: Data,
    band: str,
    rv: Callable[[], float],
    critval: LocfitCritical,
    shown: LocfitSample | None,
) -> LocfitPreplot:
    """Predict, and keep the sample `shown` to draw beside the result."""
    points, place, margins = prediction.find_points(estimate, newdata, where)
    values, errors = prediction.values_and_errors(estimate, points, what, band, rv)
    xev = estimate.surface.mesh.vertices if points is None else points.T
    return LocfitPreplot(
        xev=LocfitPlaces(xev=checks.for_kernel(xev, copy=True), where=place, _margins=margins),
        fit=values,
        se_fit=errors,
        residual_scale=math.sqrt(rv()),
        critval=critval,
        vnames=estimate.sample.vnames,
        yname=estimate.response_name(),
        dim=len(estimate.sample.x),
        data={} if shown is None else _observations(shown, estimate.model.family),
        _transformation=prediction.transformation(estimate, what, tr),
    )


def _observations(sample: LocfitSample, family: int) -> dict[str, Floats]:
    n = sample.x.shape[1]
    weights = np.ones(n) if sample.weights is None else sample.weights.copy()
    return {
        "x": sample.x.T.copy(),
        **({} if sample.y is None else {"y": sample.y.copy()}),
        "w": weights,
        "sc": np.ones(n) if family == GAUSSIAN else weights,
        "ce": np.zeros(n) if sample.cens is None else sample.cens.copy(),
    }
