"""A band around an estimate, whether of confidence or of posterior probability."""

from typing import TYPE_CHECKING

import numpy as np

from nprpy._core.printing import format_number, matrix_text
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Floats
from nprpy._graphics.estimates import Par, add_band, plot_band
from nprpy._inference.protocol import as_given, axis_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_METHODS = {"tube": "the tube formula", "sidak": "Šidák's inequality"}
_PRINTED_ROWS = 10


class Band(Result):
    """``fit ± crit * se`` at the points `x`; for a probability, limits that stay within [0, 1]."""

    #: A vector, or a matrix if there are several predictors.
    x: Floats
    fit: Floats
    se: Floats
    crit: float
    lower: Floats
    upper: Floats
    level: float
    #: Where `crit` comes from: "pointwise", "tube", "sidak" or "simulation".
    method: str
    #: "confidence" or "credible".
    kind: str
    #: The observations, if there is one predictor, and the names of the predictors and response.
    _data: tuple[Floats, Floats] | None
    _labels: tuple[str, ...]

    @property
    def simultaneous(self) -> bool:
        """Whether the band holds at all its points together."""
        return self.method != "pointwise"

    def _curves(self) -> Floats:
        """Rows of x, the fit and the two limits. Several predictors are put in the fit's order."""
        single = self.x.ndim == 1
        order = np.argsort(self.x if single else self.fit)
        along = self.x[order] if single else np.arange(1.0, len(order) + 1)
        return np.array([along, self.fit[order], self.lower[order], self.upper[order]])

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the shaded band, the fit and the data.

        With several predictors the points are drawn in order of their fitted values.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Arguments of `plot`. ``col``, ``lty`` and ``lwd`` apply to the fit.
        """
        xlab = self._labels[0] if self.x.ndim == 1 else "Points, in order of the fit"
        plot_band(self._curves(), self._data, ax, {"xlab": xlab, "ylab": self._labels[-1]} | pars)

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the two limits to a plot, dashed by default. The arguments are those of `lines`."""
        add_band(self._curves(), ax, pars)

    def _report(self) -> str:
        scope = "simultaneous" if self.simultaneous else "pointwise"
        source = f", by {_METHODS.get(self.method, self.method)}" if self.simultaneous else ""
        columns = (self.x, self.fit, self.se, self.lower, self.upper)
        table = np.column_stack([column[:_PRINTED_ROWS] for column in columns])
        lines = [
            f"{format_number(100 * self.level)}% {scope} {self.kind} band",
            f"Critical value: {format_number(self.crit, 4)}{source}",
            matrix_text(table, None, (*self._labels[:-1], "fit", "se", "lower", "upper"), digits=4),
        ]
        if (more := len(self.fit) - _PRINTED_ROWS) > 0:
            lines.append(f"... and {more} more")
        return "\n".join(lines)


def make_band(
    fit: object,
    smoother: Smoother,
    points: Floats,
    values: Floats,
    se: Floats,
    crit: float,
    *,
    level: float,
    method: str,
    kind: str = "confidence",
    deriv: int = 0,
) -> Band:
    """The band ``values ± crit * se`` of a fit and its smoother, at an m × d matrix of points."""
    *predictors, response = axis_labels(fit, smoother)
    half = crit * se
    return Band(
        x=as_given(points),
        fit=values,
        se=se,
        crit=crit,
        lower=values - half,
        upper=np.add(values, half, out=half),
        level=level,
        method=method,
        kind=kind,
        _data=(smoother.x[:, 0], smoother.y) if points.shape[1] == 1 and not deriv else None,
        _labels=(*predictors, ("", "Slope of ", "Second derivative of ")[deriv] + response),
    )
