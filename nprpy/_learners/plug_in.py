"""Classifiers that put an estimate into Bayes' rule."""

from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import from_codes, level_labels
from nprpy._classify import plot
from nprpy._classify.classes import as_prediction, error_text, labelled_data
from nprpy._classify.kernels import normalise_logs
from nprpy._core import checks
from nprpy._core.coerce import column_names
from nprpy._core.generics import update
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats
from nprpy._density.kernel_density import KernelDensity, kernel_density
from nprpy._formula.features import Features
from nprpy._graphics.parameters import Par
from nprpy._learners.probabilities import response_values, shares_and_levels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUNDING = 1e-6


def _regression_values(fit: Any, newdata: Data | None) -> Floats:
    values = response_values(fit, newdata)
    return checks.numeric_vector(getattr(values, "y", values), "the prediction", allow="any")


class RegressionClassifier(Result):
    """The rule that a regression estimate above ½ means the second class."""

    fit: Any
    #: The classes of the training rows.
    y: pd.Categorical
    _values: Floats

    def _shares(self, newdata: Data | None) -> Floats:
        values = self._values if newdata is None else _regression_values(self.fit, newdata)
        second = values.clip(0, 1)
        return np.column_stack([1 - second, second])

    @overload
    def _predict(
        self, newdata: Data | None = ..., type: Literal["class"] = ...
    ) -> pd.Categorical: ...
    @overload
    def _predict(self, newdata: Data | None = ..., type: str = ...) -> Any: ...
    @r_call()
    def _predict(self, newdata: Data | None = None, type: str = "class") -> Any:
        """Classify rows.

        Parameters
        ----------
        newdata : optional
            What the fit's own `predict` takes; by default the training rows.
        type : {"class", "prob"}
            The classes, or a column per class with the estimate cut off at 0 and 1.
        """
        return as_prediction(self.y, self._shares(newdata), type)

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Array]:
        """The estimate, cut off at 0 and 1."""
        return self._shares(newdata), self.y.categories.to_numpy()

    def _update(self, *args: Any, **changes: Any) -> "RegressionClassifier":
        """The rule for the updated regression."""
        return regression_classifier(update(self.fit, *args, **changes))

    def _summary(self) -> Self:
        """The fit itself, which prints all there is."""
        return self

    @r_call()
    def _plot(self, data: Data | None = None, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the fitted values by true class, or the rule over one or two predictors.

        Parameters
        ----------
        data : DataFrame or matrix, optional
            The training rows of one or two predictors, and no other columns.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters. `col` and `pch` go by class.
        """
        if data is None:
            return plot.draw_separation(self._values, "fitted value", 0.5, self.y, ax, pars)
        x, names = checks.numeric_matrix(data, "data", allow="nan"), column_names(data)
        if len(x) != len(self.y) or x.shape[1] not in (1, 2):
            raise ValueError(
                f"'data' must have {len(self.y)} rows and 1 or 2 columns, but has shape {x.shape}"
            )

        def shares_at(points: Floats) -> Floats:
            return self._shares(points if names is None else pd.DataFrame(points, columns=names))

        draw = plot.draw_regions if x.shape[1] == 2 else plot.draw_probabilities
        return draw(shares_at, x, names, self.y, ax, pars)

    def _report(self) -> str:
        known = self.y.codes >= 0
        wrong = np.count_nonzero((self._values > 0.5)[known] != self.y.codes[known])
        first, second = level_labels(self.y)
        return (
            f"Regression classifier: {second} where the estimate exceeds 0.5, otherwise {first}\n"
            f"Training error rate: {error_text(wrong, known.sum())}"
        )


@r_call()
def regression_classifier(fit: Any) -> RegressionClassifier:
    """The classifier r̂(x) > ½, from any regression fit to a response of 0 and 1.

    Parameters
    ----------
    fit : result
        From `lm`, `glm`, `locfit`, `loess`, `smooth_spline`, `local_polynomial`, `tree` and so on.

    Returns
    -------
    RegressionClassifier
        With the `fit` and the training classes `y`. They are 0 and 1, unless the response was
        logical or a factor.

    References
    ----------
    Wasserman, L. (2004). *All of Statistics*, chapter 22. Springer.

    Examples
    --------
    >>> from nprpy import data, glm, regression_classifier
    >>> regression_classifier(glm("type ~ glu + bmi", "binomial", data("Pima.tr")))
    Regression classifier: Yes where the estimate exceeds 0.5, otherwise No
    Training error rate: 0.235 = 47 / 200
    """
    if not (hasattr(fit, "_predict") and hasattr(fit, "_residuals")):
        raise TypeError(f"'fit' must be a regression fit, not a {type(fit).__name__}")
    values = _regression_values(fit, None)
    y = values + np.ravel(getattr(fit, "_response_residuals", fit._residuals)())
    if (other := np.minimum(np.abs(y), np.abs(y - 1)) > _ROUNDING).any():
        raise ValueError(f"the response of 'fit' must be 0 or 1, but holds {y[other][0]:g}")
    recipe = getattr(getattr(fit, "terms", None), "response", None)
    levels = [False, True] if recipe and recipe.kind == "logical" else recipe and recipe.levels
    if recipe is None and not isinstance(found := shares_and_levels(fit, None), str):
        levels = list(found[1])
    if levels and len(levels) != 2:
        raise ValueError(f"the response of 'fit' must have two classes, but has {len(levels)}")
    codes = np.where(np.isnan(y), -1, y > 0.5)
    return RegressionClassifier(fit=fit, y=from_codes(codes, levels or [0, 1]), _values=values)


class DensityClassifier(Result):
    """Bayes' rule on a kernel density estimate per class."""

    #: The share of each class in the training rows, and its bandwidth.
    prior: NamedArray
    h: NamedArray
    kernel: str
    #: An estimate per class; None for a level without rows.
    densities: list[KernelDensity | None]
    x: Floats
    y: pd.Categorical
    _features: Features

    def _shares(self, x: Floats) -> Floats:
        logs = np.full((len(x), len(self.densities)), -np.inf)
        for k, density in enumerate(self.densities):
            if density is not None:
                logs[:, k] = density._predict(x, log=True) + np.log(self.prior[k])
        shares, winners, count = np.empty_like(logs), np.empty(len(logs), np.int64), logs.shape[1]
        normalise_logs(logs, np.zeros(count), np.arange(count), shares.reshape(-1), winners)
        return shares

    @overload
    def _predict(
        self, newdata: Data | None = ..., type: Literal["class"] = ...
    ) -> pd.Categorical: ...
    @overload
    def _predict(self, newdata: Data | None = ..., type: str = ...) -> Any: ...
    @r_call()
    def _predict(self, newdata: Data | None = None, type: str = "class") -> Any:
        """Classify rows. One at which every class has density 0 gets no class, with a warning.

        Parameters
        ----------
        newdata : DataFrame or matrix, optional
            By default the training rows.
        type : {"class", "prob"}
            The classes, or a column of posterior probabilities per class.
        """
        is_row = self._features.width > 1
        x = self.x if newdata is None else self._features.at(newdata, vector_is_row=is_row)[0]
        shares = self._shares(x)
        if empty := np.count_nonzero(np.isnan(x[np.isnan(shares[:, 0])]).sum(axis=1) == 0):
            warn(f"{empty} rows lie beyond the kernel of every observation, so they have no class")
        return as_prediction(self.y, shares, type)

    def _class_probabilities(self, newdata: Data | None) -> tuple[Floats, Array]:
        """The posterior probabilities."""
        return self._predict(newdata, "prob").values, self.y.categories.to_numpy()

    def _update(self, formula: str | None = None, **changes: Any) -> "DensityClassifier":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._features.refit(density_classifier, formula, changes)

    def _summary(self) -> Self:
        """The fit itself, which prints all there is."""
        return self

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the posteriors along one predictor, or the regions of two.

        With more predictors, draw each training row's probability of its own class.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Graphical parameters. `col` and `pch` go by class.
        """
        if (width := self.x.shape[1]) > 2:
            own = self._shares(self.x)[np.arange(len(self.x)), self.y.codes]
            ylab = "probability of the true class"
            return plot.draw_separation(own, ylab, 0.5, self.y, ax, pars)
        picture = plot.draw_regions if width == 2 else plot.draw_probabilities
        return picture(self._shares, self.x, self._features.names, self.y, ax, pars)

    def _report(self) -> str:
        n, d = self.x.shape
        table = NamedArray([self.prior.values, self.h.values], ["prior", "h"], level_labels(self.y))
        return (
            f"Density classifier, {self.kernel} kernel\n"
            f"Observations: {n}, of {d} predictor{'s' * (d > 1)}\n\n{table.T._report(4)}"
        )


@r_call()
def density_classifier(
    x: Data,
    y: Data | None = None,
    h: Data | None = None,
    kernel: str = "gaussian",
    *,
    data: Data | None = None,
) -> DensityClassifier:
    """The class k with the largest π̂ₖ f̂ₖ(x), where f̂ₖ is a kernel density estimate.

    Parameters
    ----------
    x : array_like or str
        The predictors, a row per observation, or a formula. With a given `h` distances are taken
        as they are, so scale predictors that have different units.
    y : array_like
        The classes.
    h : float or array_like, optional
        The bandwidth. Given several or none, each class has its own, chosen as `kernel_density`
        chooses.
    kernel : {"gaussian", "boxcar", "epanechnikov", "tricube"}
    data : DataFrame, optional
        The variables of a formula.

    Returns
    -------
    DensityClassifier
        With each class's `prior` and `h`, and its estimate in `densities`.

    Notes
    -----
    The rule is computed in logs, so with the Gaussian kernel it holds however far a point lies
    from the data.

    References
    ----------
    Hastie, Tibshirani and Friedman (2009). *The Elements of Statistical Learning*, section 6.6.

    Examples
    --------
    >>> from nprpy import density_classifier, predict
    >>> fit = density_classifier([0, 1, 2, 5, 6], ["a", "a", "a", "b", "b"], h=1)
    >>> list(predict(fit, [3, 4, 1000]))
    ['a', 'b', 'b']
    """
    training, classes = labelled_data(x, y, data, h=h, kernel=kernel)
    names = level_labels(classes)
    groups = [training.x[classes.codes == code] for code in range(len(names))]
    densities = [kernel_density(rows, h, kernel) if len(rows) else None for rows in groups]
    return DensityClassifier(
        prior=NamedArray([len(rows) / len(classes) for rows in groups], names),
        h=NamedArray(
            [np.nan if density is None else density._mean_h for density in densities], names
        ),
        kernel=next(density.kernel for density in densities if density is not None),
        densities=densities,
        x=training.x,
        y=classes,
        _features=training.features,
    )
