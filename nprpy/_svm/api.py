"""`svm`, and the methods that refit, print and draw its result."""

import functools
import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._base.missing import NaAction, na_omit
from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.printing import Code, call_text
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._formula.features import TrainingData, classifies_factors
from nprpy._graphics.parameters import Par
from nprpy._svm import plot, report
from nprpy._svm.kernel_matrix import kernel_form
from nprpy._svm.kernels import LINEAR
from nprpy._svm.machines import (
    NU_CLASSIFICATION,
    ONE_CLASS,
    Settings,
    cross_validate,
    pair_sigmoids,
    residual_scale,
    train,
)
from nprpy._svm.result import SvmFit
from nprpy._svm.sample import (
    SCALE,
    column_scales,
    named_weights,
    read_training,
    require_feasible,
    require_within_limits,
    response_classes,
    solver_target,
    standardised,
    type_code,
    weights_by_class,
)
from nprpy._svm.solver import Gram, cache_budget, distant_centre

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_CACHE = 1000


class Svm(SvmFit):
    """A support vector machine; see `svm`."""

    _positions = ("index",)

    @r_call("e1071::plot.svm")
    def _plot(
        self,
        data: Data | None = None,
        formula: str | None = None,
        fill: bool = True,
        grid: float = 50,
        slice: Mapping[str, Any] | None = None,
        symbolPalette: Data | None = None,
        svSymbol: Data = "x",
        dataSymbol: Data = "o",
        *,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Draw the rows in the plane of two columns, over the regions of the classes.

        Parameters
        ----------
        data : DataFrame or dict
            The data of the fit.
        formula : str, optional
            ``"up ~ across"``. It is needed unless the fit has just two predictors.
        fill : bool
            Whether to colour the regions. ``col`` gives their colours.
        grid : int
            How many points along each axis are classified.
        slice : dict, optional
            The values of the other columns; by default 0, or a factor's first level.
        symbolPalette : colours, optional
            The colour of each class's rows.
        svSymbol, dataSymbol
            The symbols of the support vectors and of the other rows.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        if data is None:
            raise TypeError("'data' is missing: an svm does not keep it, so write plot(fit, data)")
        size = checks.integer(grid, "grid", at_least=2) if checks.flag(fill, "fill") else None
        symbols = dataSymbol, svSymbol
        plot.plot_regions(self, data, formula, size, slice or {}, symbolPalette, symbols, ax, pars)

    def _update(self, formula: str | None = None, **changes: Any) -> "Svm":
        """Refit with a `formula` in which ``.`` is what stood there, or with other arguments."""
        return self._features.refit(svm, formula, changes)

    def _summary(self) -> "SvmSummary":
        """The same fit, which prints its classes and its cross-validation too."""
        return SvmSummary(**self._state())

    def _report(self) -> str:
        return report.svm_text(self)


class SvmSummary(Svm):
    """A support vector machine that prints in full."""

    def _report(self) -> str:
        return report.summary_text(self)


@classifies_factors
@r_call("e1071::svm", aliases={"formula": "x"})
def svm(
    x: Data,
    y: Data | None = None,
    scale: Data = True,
    type: str | None = None,
    kernel: str = "radial",
    degree: float = 3,
    gamma: float | None = None,
    coef0: float = 0,
    cost: float = 1,
    nu: float = 0.5,
    class_weights: Mapping[Any, float] | NamedArray | str | None = None,
    cachesize: float = DEFAULT_CACHE,
    tolerance: float = 0.001,
    epsilon: float = 0.1,
    shrinking: bool = True,
    cross: float = 0,
    probability: bool = False,
    fitted: bool = True,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    na_action: NaAction = na_omit,
    decision_values: bool = False,
) -> Svm:
    """Fit a support vector machine, as R's ``e1071::svm``.

    Call it as ``svm(formula, data)`` or as ``svm(x, y)``. Parameters that the chosen type or kernel
    lacks have no effect.

    Parameters
    ----------
    x : str, array_like or DataFrame
        A formula or the predictors. In a formula the first factor gets a dummy for every level.
    y : array_like, optional
        A factor, text or booleans to classify, or numbers to regress on, even if they are 0 and 1.
        Without it the machine describes one class.
    scale : bool or array_like of bool
        Which columns, or terms of the formula, to standardise; never a factor. A constant column
        is only centred. A numeric response is standardised if any column is.
    type : str, optional
        ``"C-classification"``, ``"nu-classification"``, ``"one-classification"``,
        ``"eps-regression"`` or ``"nu-regression"``. By default `y` decides.
    kernel, degree, gamma, coef0
        The kernel function, as in `kernel_matrix`.
    cost : float
        The price of violating a constraint.
    nu : float
        The least share of support vectors, for the nu types and one class.
    class_weights : dict or "inverse", optional
        Multiples of `cost` by level, for C-classification. ``"inverse"`` is 1 / a class's size.
    cachesize : float
        The most megabytes of kernel values to keep. It affects only the time.
    tolerance : float
        The gap in the optimality conditions at which the solver stops.
    epsilon : float
        The residual that costs nothing, in the units of the standardised response.
    shrinking : bool
        Whether the solver sets aside variables that seem settled.
    cross : int
        The number of folds of a cross-validation, or 0 for none.
    probability : bool
        Whether to fit a probability model to held-out predictions.
    fitted : bool
        Whether to predict the training rows.
    data : DataFrame or dict, optional
        Where the formula's variables are found.
    subset : array_like or str, optional
        A mask or the positions of the rows to use.
    na_action : callable
        By default incomplete rows are dropped.
    decision_values : bool
        It has no effect, as in R: a fit has its ``decision_values`` unless `fitted` is false.

    Returns
    -------
    Svm
        With R's fields, among them ``SV`` (the support vectors, scaled), ``index`` (their positions
        among the rows used), ``coefs``, ``rho``, ``nSV``, ``fitted`` and ``decision_values``.

    Notes
    -----
    Classes are taken in order of first appearance, and each pair gets a machine whose decision
    value is positive for the first. `cross` and `probability` draw their folds as R does.

    The solver takes the steps of R's, so it usually stops at the same point. Where rounding sends
    it another way, decision values differ by about `tolerance` at most.

    References
    ----------
    Chang, C.-C. and Lin, C.-J. (2011). LIBSVM: a library for support vector machines. *ACM
    Transactions on Intelligent Systems and Technology* 2, 27.

    Examples
    --------
    >>> from nprpy import data, predict, svm
    >>> iris = data("iris")
    >>> fit = svm("Species ~ .", iris)
    >>> fit.nSV, int(sum(predict(fit, iris) != iris.Species))
    (array([ 8, 22, 21]), 4)
    """
    checks.flag(decision_values, "decision_values")
    class_weights = named_weights(class_weights)
    options = _unusual_options(locals())
    training = (
        x if isinstance(x, TrainingData) else read_training(x, y, data, subset, na_action, options)
    )
    n, p = training.x.shape
    kind = type_code(type, training)
    form = kernel_form(kernel, degree, gamma, coef0, p)
    classes, class_count = response_classes(training) if kind < ONE_CLASS else (None, 2)
    cost = checks.number(cost, "cost", above=0)
    settings = Settings(
        type=kind,
        cost=cost,
        nu=checks.number(nu, "nu", above=0, at_most=1),
        epsilon=checks.number(epsilon, "epsilon", at_least=0),
        costs=[cost * weight for weight in weights_by_class(class_weights, classes)],
        tolerance=checks.number(tolerance, "tolerance", above=0),
        shrinking=checks.flag(shrinking, "shrinking"),
    )
    budget = cache_budget(checks.number(cachesize, "cachesize", above=0, allow_inf=True), n)
    folds = checks.integer(cross, "cross", at_least=0, at_most=n, truncate=True)
    probability, fitted = checks.flag(probability, "probability"), checks.flag(fitted, "fitted")
    if folds == 1:
        raise ValueError("'cross' must be 0 or at least 2: one fold leaves no rows to train on")
    if probability and kind == ONE_CLASS:
        raise ValueError("'probability' is not available for one-classification")
    if classes is not None and kind == NU_CLASSIFICATION:
        require_feasible(settings.nu, classes)
    require_within_limits(n, class_count, folds, fitted)

    scaled, x_scale = column_scales(training, scale)
    target, y_scale = solver_target(training, classes, kind, standardise=x_scale is not None)
    points = standardised(training.x, scaled, x_scale)
    # Where the coefficients sum to 0, a linear machine is the same about any origin.
    movable = form[0] == LINEAR and kind != ONE_CLASS and not scaled.all()
    gram = Gram(points, form, budget, distant_centre(points) if movable else None)
    held_out: dict[str, Any] = {}
    if probability and classes is not None:
        held_out["probA"], held_out["probB"] = pair_sigmoids(
            gram, target.astype(np.int64), settings
        )
    elif probability:
        held_out["sigma"] = residual_scale(gram, target, settings)
    (machines,) = train(gram, np.arange(n), target, [n], settings)
    if not np.isfinite(machines.rho).all():
        raise ValueError("the solution overflows; lower 'cost', or scale the data")
    if folds:
        unit = 1.0 if y_scale is None else y_scale[SCALE]
        held_out |= cross_validate(gram, target, folds, settings, unit, probability)

    deferred: dict[str, Any] = {"_points": points if fitted else None}
    return Svm(
        call=_call_text(training, options),
        type=kind,
        kernel=form[0],
        cost=settings.cost,
        degree=form[1],
        gamma=form[2],
        coef0=form[3],
        nu=settings.nu,
        epsilon=settings.epsilon,
        scaled=scaled,
        x_scale=x_scale,
        y_scale=y_scale,
        compprob=probability,
        **held_out,
        _machines=machines,
        _features=training.features,
        _rows=training.rows,
        _factor=classes,
        _y=training.response.numbers() if training.response and kind > ONE_CLASS else None,
        **deferred,
    )


@functools.cache
def _defaults() -> dict[str, Any]:
    parameters = inspect.signature(svm).parameters.values()
    return {
        p.name: p.default
        for p in parameters
        if p.kind != p.KEYWORD_ONLY and p.name not in ("x", "y")
    }


def _unusual_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """The options of a call that are not the defaults, for its text and for `update`."""
    return {
        name: value
        for name, usual in _defaults().items()
        if (value := arguments[name]) is not usual and not (np.isscalar(value) and value == usual)
    }


def _call_text(training: TrainingData, options: dict[str, Any]) -> str:
    terms = training.features.terms
    options = {name.replace("_", "."): value for name, value in options.items()}
    if terms is not None:
        return call_text("svm", {"formula": Code(terms.formula), "data": Code("data")} | options)
    response = None if training.response is None else Code("y")
    return call_text("svm.default", {"x": Code("x"), "y": response} | options)
