"""`svm`: from arguments to a fitted support vector machine."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import level_labels
from nprpy._base.missing import NaAction, na_omit
from nprpy._core import checks, limits
from nprpy._core.messages import suggestion
from nprpy._core.named import NamedArray
from nprpy._core.printing import Code, call_text, label
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.features import TrainingData, training_data
from nprpy._svm.folds import cross_validate, pair_sigmoids, residual_scale
from nprpy._svm.gram import Gram, cache_room, distant_centre
from nprpy._svm.kernels import kernel_form
from nprpy._svm.machines import (
    C_CLASSIFICATION,
    EPS_REGRESSION,
    NU_CLASSIFICATION,
    ONE_CLASS,
    TYPES,
    Settings,
    train,
)
from nprpy._svm.model import Svm
from nprpy._svm.scaling import CENTRE, SCALE, column_scales, moments, standardised
from nprpy._svm.value_kernels import LINEAR

DEFAULT_CACHE = 1000
_MOST_CLASSES = 1000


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
        Which columns, or terms of the formula, to standardise; never a factor. If one of them is
        constant, none is scaled. A numeric response is standardised if any column is.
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
    class_weights = _named_weights(class_weights)
    options = _unusual_options(locals())
    training = (
        x if isinstance(x, TrainingData) else read_training(x, y, data, subset, na_action, options)
    )
    n, p = training.x.shape
    kind = _type_code(type, training)
    form = kernel_form(kernel, degree, gamma, coef0, p)
    classes, class_count = _classes(training) if kind < ONE_CLASS else (None, 2)
    cost = checks.number(cost, "cost", above=0)
    settings = Settings(
        type=kind,
        cost=cost,
        nu=checks.number(nu, "nu", above=0, at_most=1),
        epsilon=checks.number(epsilon, "epsilon", at_least=0),
        costs=[cost * weight for weight in _class_weights(class_weights, classes)],
        tolerance=checks.number(tolerance, "tolerance", above=0),
        shrinking=checks.flag(shrinking, "shrinking"),
    )
    room = cache_room(checks.number(cachesize, "cachesize", above=0, allow_inf=True), n)
    folds = checks.integer(cross, "cross", at_least=0, at_most=n, truncate=True)
    probability, fitted = checks.flag(probability, "probability"), checks.flag(fitted, "fitted")
    if folds == 1:
        raise ValueError("'cross' must be 0 or at least 2: one fold leaves no rows to train on")
    if probability and kind == ONE_CLASS:
        raise ValueError("'probability' is not available for one-classification")
    if classes is not None and kind == NU_CLASSIFICATION:
        _require_feasible(settings.nu, classes)
    _require_room(n, class_count, folds, fitted)

    scaled, x_scale = column_scales(training, scale)
    target, y_scale = _target(training, classes, kind, standardise=x_scale is not None)
    points = standardised(training.x, scaled, x_scale)
    # Where the coefficients sum to 0, a linear machine is the same about any origin.
    movable = form[0] == LINEAR and kind != ONE_CLASS and not scaled.all()
    gram = Gram(points, form, room, distant_centre(points) if movable else None)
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


def read_training(
    x: Data, y: Data, data: Data, subset: Data, na_action: NaAction, options: dict[str, Any]
) -> TrainingData:
    """The rows that `svm` would fit. It takes them as `x` too, so that `tune` reads a fold once."""
    return training_data(
        x, y, data, "y", subset=subset, na_action=na_action, contrasts=False, options=options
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


def _named_weights(given: Any) -> Any:
    if isinstance(given, NamedArray) and given.ndim == 1 and given.dimnames[0] is not None:
        given = given.to_pandas()
    return given.to_dict() if isinstance(given, pd.Series) else given


def _type_code(type: str | None, training: TrainingData) -> int:
    response = training.response
    if type is None:
        return (
            ONE_CLASS
            if response is None
            else EPS_REGRESSION
            if response.kind == "numeric"
            else C_CLASSIFICATION
        )
    kind = TYPES.index(checks.option(type, "type", TYPES))
    if response is None and kind != ONE_CLASS:
        raise ValueError(f"{TYPES[kind]} needs a response: 'y', or one before the ~ of the formula")
    return kind


def _classes(training: TrainingData) -> tuple[pd.Categorical, int]:
    """The response as a factor, and how many of its levels occur."""
    classes = training.classes()
    numeric = training.response is not None and training.response.kind == "numeric"
    if numeric and (classes.categories.to_numpy() % 1).any():
        raise ValueError("to be classified, 'y' must be a factor or whole numbers")
    count = np.count_nonzero(np.bincount(classes.codes))
    if count < 2:
        raise ValueError(
            f"'y' has only one class, {label(classes[0])!r}; to describe a single class, use "
            "type='one-classification'"
        )
    if count > _MOST_CLASSES:
        raise ValueError(
            f"'y' has {count:,} classes, and the limit is {_MOST_CLASSES:,} since each pair gets a "
            "machine; for regression it must be numeric"
        )
    return classes, int(count)


def _class_weights(given: object, classes: pd.Categorical | None) -> list[float]:
    if classes is None:
        return []
    weights = [1.0] * len(classes.categories)
    if isinstance(given, str):
        checks.option(given, "class_weights", ("inverse",))
        return [1 / max(size, 1) for size in np.bincount(classes.codes).tolist()]
    if given is not None and not isinstance(given, Mapping):
        raise TypeError("'class_weights' must be a dict from level to weight, or 'inverse'")
    names = level_labels(classes)
    for level, weight in () if given is None else given.items():
        if (name := label(level)) not in names:
            raise ValueError(
                f"'class_weights' names {name!r}, which is not a level.{suggestion(name, names)}"
            )
        weights[names.index(name)] = checks.number(weight, f"class_weights[{name}]", above=0)
    return weights


def _require_feasible(nu: float, classes: pd.Categorical) -> None:
    sizes = np.bincount(classes.codes)
    least, most = sizes[sizes > 0].min(), sizes.max()
    if nu * (least + most) / 2 > least:
        raise ValueError(
            f"'nu' = {nu:g} is infeasible: classes of {least} and {most} rows allow at most "
            f"{2 * least / (least + most):.4g}"
        )


def _require_room(n: int, count: int, folds: int, fitted: bool) -> None:
    what = f"an SVM on {n:,} rows"
    limits.require_time(float(n) * n * (1 + folds), what, "use a 'subset', or fewer folds")
    per_row = 3.0 * folds + count * (count / 2 if fitted else 2)
    limits.require_memory(n * per_row, what, "use fewer classes or folds, or fitted=False")


def _target(
    training: TrainingData, classes: pd.Categorical | None, kind: int, *, standardise: bool
) -> tuple[Floats | Ints, dict[str, float] | None]:
    """The class codes or the responses that the solver sees, and how the latter were scaled."""
    if classes is not None:
        return classes.codes.astype(np.int64), None
    if kind == ONE_CLASS or training.response is None:
        return np.ones(len(training.x)), None
    y = training.response.numbers()
    if not standardise:
        return y, None
    centre, scale = (moment.item() for moment in moments(y[:, None]))
    if scale == 0:
        raise ValueError(
            f"{training.response.name!r} is constant, so it cannot be scaled; use scale=False"
        )
    return (y - centre) / scale, {CENTRE: centre, SCALE: scale}


def _call_text(training: TrainingData, options: dict[str, Any]) -> str:
    terms = training.features.terms
    options = {name.replace("_", "."): value for name, value in options.items()}
    if terms is not None:
        return call_text("svm", {"formula": Code(terms.formula), "data": Code("data")} | options)
    response = None if training.response is None else Code("y")
    return call_text("svm.default", {"x": Code("x"), "y": response} | options)
