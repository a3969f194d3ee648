"""A linear model as a linear smoother."""

import functools
import math
from collections.abc import Mapping

import numpy as np

from nprpy._core.checks import numeric_matrix, numeric_vector
from nprpy._core.coerce import is_frame
from nprpy._core.result import Record
from nprpy._core.smoother import Smoother
from nprpy._core.types import Data, Floats
from nprpy._formula.design import design_matrix
from nprpy._formula.frame import ModelFrame
from nprpy._formula.scope import Scope, Table
from nprpy._formula.syntax import variable_names
from nprpy._linear.model import LinearFit


class SoleVariable(Record):
    """The one numeric variable from which all terms are made, as x is in ``poly(x, 3)``."""

    name: str
    values: Floats


def sole_variable(frame: ModelFrame, data: Data | None) -> SoleVariable | None:
    """None unless the terms are a row-by-row function of one variable, other than itself."""
    terms = frame.terms
    if not any("(" in (recipe.code or "") for recipe in terms.predictors):
        return None
    codes = [recipe.code or "" for recipe in terms.predictors]
    names = set().union(*map(variable_names, codes)) - terms.constants.keys()
    if len(names) != 1 or not all(codes) or any(v.kind != "numeric" for v in frame.predictors):
        return None
    name = names.pop()
    try:
        values = numeric_vector(Scope(data).variable(name), name, allow="any", copy=True)
        values = values if frame.rows.kept is None else values[frame.rows.kept]
        # Terms such as x[:700] or rank(x) give other values for a few rows than for all.
        replayed = terms.new_frame({name: values[-2:]}).predictors
    except (TypeError, ValueError, IndexError):
        return None
    agrees = len(values) == frame.n and all(
        len(new.values) == 2 and _are_close(new.numbers(), old.numbers()[-2:])
        for new, old in zip(replayed, frame.predictors, strict=True)
    )
    return SoleVariable(name=name, values=values) if agrees else None


def _are_close(new: Floats, old: Floats) -> bool:
    """`numpy.allclose` of a few numbers, which is itself slower than a small fit."""
    pairs = zip(new.ravel().tolist(), old.ravel().tolist(), strict=True)
    return all(math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-8) for a, b in pairs)


class LmSmoother(Smoother):
    """Its points are the sole variable if there is one, and otherwise rows of the design."""

    parametric = True

    def __init__(self, fit: LinearFit, weights: Floats | None, sole: SoleVariable | None) -> None:
        if fit.offset is not None:
            raise TypeError("a fit with an offset is not a linear smoother")
        self.fit, self.sole = fit, sole
        x = fit._x[:, fit.terms.intercept :] if sole is None else sole.values[:, None]
        super().__init__(np.array(x, order="C"), fit.y.copy(), fit.fitted_values.copy(), weights)

    @functools.cached_property
    def whitened(self) -> Floats:
        return self.fit._solution.whiten(self.fit._x)

    @functools.cached_property
    def basis(self) -> Floats:
        """ℓ(x) is this times the whitened row of the design at x."""
        return self.whitened if self.weights is None else self.whitened * self.weights[:, None]

    @functools.cached_property
    def _leverages(self) -> Floats:
        return self.fit._leverages(self.weights)

    def points(self, newdata: Data) -> Floats:
        fit = self.fit
        if is_frame(newdata) or isinstance(newdata, Mapping):
            x = fit._predictors(newdata, "na_fail").x[:, fit.terms.intercept :]
            newdata = x if self.sole is None else Table(newdata, "newdata").lookup(self.sole.name)
        points = numeric_matrix(newdata, "newdata")
        if points.shape[1] != self.x.shape[1]:
            raise ValueError("'newdata' must be a frame with the variables of the formula")
        return points

    def _whitened(self, points: Floats) -> Floats:
        fit = self.fit
        if points is self.x:
            return self.whitened
        if self.sole is not None:
            x = design_matrix(fit.terms.new_frame({self.sole.name: points[:, 0]})).x
        else:
            x = np.column_stack([np.ones(len(points)), points]) if fit.terms.intercept else points
        return fit._solution.whiten(x)

    def rows(self, points: Floats) -> Floats:
        return self._whitened(points) @ self.basis.T

    def predict(self, points: Floats) -> Floats:
        if points is self.x:
            return self.fitted.copy()
        return self._whitened(points) @ self.fit._solution.effects

    def smooth(self, values: Floats) -> Floats:
        return self.whitened @ (values @ self.basis)

    def variances(self, points: Floats, noise: Floats) -> Floats:
        if points is self.x and self.weights is None and not np.count_nonzero(noise != noise[0]):
            return self._leverages * noise.item(0)  # a projection
        whitened = self._whitened(points)
        covariance = (self.basis.T * noise) @ self.basis
        return np.asarray(np.einsum("ij,ij->i", whitened @ covariance, whitened))

    def leverages(self) -> Floats:
        return self._leverages

    def squared_norms(self) -> Floats:
        return self.leverages()  # a projection
