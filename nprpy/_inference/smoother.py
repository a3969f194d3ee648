"""How the inference functions reach the linear smoother inside a fit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.smoother import Smoother
from nprpy._core.types import Bools, Data, Floats, Ints
from nprpy._graphics.estimates import axis_names

#: A leverage this close to 1, or a row of I − L with so small a squared norm, means that the fit
#: passes through the observation.
INTERPOLATES = 1e-9


def smoother_of(fit: object, caller: str) -> Smoother:
    """The fit as a linear smoother, or `TypeError` if it is not one."""
    view = getattr(type(fit), "_smoother", None)
    if view is None:
        raise TypeError(
            f"{caller}() needs a linear smoother, such as a fit from local_polynomial, locfit, "
            f"smooth_spline, loess or lm, but 'fit' is a {type(fit).__name__}"
        )
    smoother: Smoother = view(fit)
    return smoother


def axis_labels(fit: object, smoother: Smoother) -> tuple[str, ...]:
    """The names of the predictors and then of the response, as far as the fit knows them."""
    if own := getattr(type(fit), "_axis_labels", None):
        return tuple(own(fit))
    d, terms = smoother.x.shape[1], getattr(fit, "terms", None) or getattr(fit, "_terms", None)
    if terms is None:
        return *axis_names(None, d), "y"
    names = tuple(recipe.name for recipe in terms.predictors)
    plain = len(names) == d and not any("(" in name for name in names)
    return *axis_names(names if plain else None, d), terms.response.name


def time_unit(fit: object) -> int:
    """The `units_per_day` of a fit's predictors."""
    source = getattr(fit, "_sample", None) or getattr(fit, "terms", None)
    return int(getattr(fit, "_time_unit", getattr(source, "time_unit", 0)))


def as_given(points: Floats) -> Floats:
    """A copy of the points as users write them: a vector, unless there are several predictors."""
    return np.array(points[:, 0] if points.shape[1] == 1 else points)


def per_observation(values: Data, name: str, n: int, *, signed: bool = False) -> Floats:
    """One finite number for each of `n` observations, from that many or from one for all."""
    vector = checks.numeric_vector(values, name)
    if len(vector) not in (1, n):
        raise ValueError(f"{name!r} has {len(vector)} values, but there are {n} observations")
    if not signed:
        checks.number(vector.item(vector.argmin()), name, at_least=0)
    return vector if len(vector) == n else np.full(n, vector[0])


def weighted_noise(smoother: Smoother, variances: Floats) -> Floats:
    """Each observation's variance, from what it would be with a prior weight of 1."""
    if (weights := smoother.weights) is None:
        return variances
    return np.divide(variances, weights, np.zeros(len(weights)), where=weights > 0)


class Residuals(NamedTuple):
    """The observations that have a fitted value and a positive weight."""

    smoother: Smoother
    #: Which they are; None if all.
    used: Bools | None
    #: Each one's weight times its squared residual.
    squares: Floats
    total_weight: float

    def leverages(self) -> Floats:
        """Lᵢᵢ."""
        return self.pick(self.smoother.leverages())

    def traces(self) -> tuple[float, float]:
        """ν and ν̃."""
        return float(self.leverages().sum()), float(self.pick(self.smoother.squared_norms()).sum())

    def shares(self) -> Floats:
        """The expectation of `squares` over σ²: the squared norms of the rows of I − L."""
        return 1 - 2 * self.leverages() + self.pick(self.smoother.squared_norms())

    def positions(self) -> Ints:
        """Where they stand among all observations."""
        return np.arange(len(self.squares)) if self.used is None else np.flatnonzero(self.used)

    def pick(self, values: Floats) -> Floats:
        """Their part of a value per observation."""
        return values if self.used is None else values[self.used]


def residuals_of(smoother: Smoother) -> Residuals:
    """The residuals of a smoother, with a warning if some are left out as NaN."""
    squares, weights = (smoother.y - smoother.fitted) ** 2, smoother.weights
    if weights is None and len(squares) and np.isfinite(squares).all():
        return Residuals(smoother, None, squares, float(len(squares)))
    used = ~np.isnan(squares)
    if not used.any():
        raise ValueError("'fit' has no fitted values: all are NaN")
    if undefined := np.count_nonzero(~used if weights is None else ~used & (weights > 0)):
        warn(f"{undefined} of {len(used)} observations are left out, since the fit is NaN there")
    if weights is not None:
        used &= weights > 0
        squares *= weights
    total = float(np.count_nonzero(used) if weights is None else weights[used].sum())
    if used.all():
        return Residuals(smoother, None, squares, total)
    return Residuals(smoother, used, squares[used], total)


def require_residuals(df: float, n: int) -> None:
    """Raise unless `n` residuals have some degrees of freedom."""
    if not df > INTERPOLATES * n:
        raise ValueError(
            "'fit' passes through every observation, which leaves no residuals from which to "
            "estimate the variance; smooth more"
        )


def frame_at(x: Floats, names: tuple[str, ...] | None, **columns: Floats) -> pd.DataFrame:
    """Values beside their points. A predictor that has the name of a value gets ``.x`` added."""
    table = np.column_stack([x, *columns.values()])
    predictors = axis_names(names, table.shape[1] - len(columns))
    headings = [f"{name}.x" if name in columns else name for name in predictors]
    return pd.DataFrame(table, columns=[*headings, *columns])
