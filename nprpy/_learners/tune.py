"""Grid search by resampling: `tune` and `tune_svm`."""

import functools
import itertools
import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._base.missing import incomplete_rows, na_omit, na_pass
from nprpy._core import checks
from nprpy._core.coerce import is_frame, to_column
from nprpy._core.generics import predict
from nprpy._core.named import NamedArray
from nprpy._core.signature import python_name, r_call
from nprpy._core.threads import thread_count
from nprpy._core.types import Column, Data, Ints
from nprpy._formula.features import TrainingData
from nprpy._formula.frame import model_frame
from nprpy._formula.variable import to_classes
from nprpy._learners.refitting import Cases, codes_among, over_splits, require_cases
from nprpy._learners.tune_control import TuneControl, draw_training_sets, tune_control
from nprpy._learners.tune_result import Tuning
from nprpy._random.sampling import sample_positions
from nprpy._svm.api import DEFAULT_CACHE, svm
from nprpy._svm.sample import read_training
from nprpy._svm.solver import SHORT_PROBLEM, map_solves

_MOST_FITS = 10**7
_NO_PARAMETER = "dummyparameter"

Options = dict[str, Any]


@r_call("e1071::tune")
def tune(
    METHOD: Callable[..., Any] | str,
    train_x: Data,
    train_y: Data | None = None,
    data: Data | None = None,
    validation_x: Data | None = None,
    validation_y: Data | None = None,
    ranges: Mapping[str, Data] | None = None,
    predict_func: Callable[..., Any] = predict,
    tunecontrol: TuneControl | None = None,
    **arguments: Any,
) -> Tuning:
    """Estimate a model's error at each point of a grid of parameters, as R's ``e1071::tune``.

    Parameters
    ----------
    METHOD : callable or str
        A fitting function, or the name of one of nprpy's. It is called as
        ``METHOD(formula, data=, subset=, ...)`` or as ``METHOD(x, y, ...)``.
    train_x, train_y, data
        A formula and its data, or the predictors and the response.
    validation_x, validation_y : optional
        Rows to validate on in place of those left out, with fixed or bootstrap sampling. For a
        formula, `validation_x` holds the response too.
    ranges : dict, optional
        The values to try for each parameter. The first varies fastest. Without it the error of one
        model is estimated.
    predict_func : callable
        ``predict_func(model, newdata)`` gives a class or a number for each row.
    tunecontrol : TuneControl, optional
        From `tune_control`; by default 10-fold cross-validation.
    **arguments
        Passed to every call of `METHOD`.

    Returns
    -------
    Tuning
        With ``best_parameters`` (a frame of one row), ``best_performance``, ``best_model``
        (refitted on all rows), ``performances`` (each point's ``error`` and ``dispersion``) and
        ``train_ind`` (the positions in each training set).

    Notes
    -----
    Every point uses the same training sets, which are those that R draws. Incomplete rows are left
    out of the validation.

    Examples
    --------
    >>> from nprpy import data, set_seed, svm, tune
    >>> set_seed(1)
    >>> tuned = tune(svm, "Species ~ .", data=data("iris"), ranges={"cost": [0.01, 1]})
    >>> float(tuned.best_parameters.cost.iloc[0])
    1.0
    """
    method = (
        vars(sys.modules["nprpy"]).get(python_name(METHOD)) if isinstance(METHOD, str) else METHOD
    )
    checks.require_function(predict_func, "predict_func")
    if not callable(method):
        raise TypeError(
            f"'METHOD' must be a function or the name of one of nprpy's, not {METHOD!r}"
        )
    control = tune_control() if tunecontrol is None else tunecontrol
    if not isinstance(control, TuneControl):
        raise TypeError("'tunecontrol' must be a result of tune_control()")
    cases = _all_cases(train_x, train_y, data, ("train_x", "train_y"))
    elsewhere = _validation_cases(cases, validation_x, validation_y, control)
    grid = _grid(ranges or {}, arguments, control)
    training_sets, scheme = draw_training_sets(
        control, len(cases.y), validates_elsewhere=elsewhere is not None
    )
    if control.random:
        grid = [grid[i] for i in sample_positions(len(grid), min(control.random, len(grid)))]

    candidates = [arguments | point for point in grid]
    source, count = elsewhere or cases, len(training_sets)

    def split(j: int) -> tuple[Ints, Ints]:
        return training_sets[j], _complete_rows(source, None if elsewhere else training_sets[j])

    if method is svm and predict_func is predict and all(map(_is_plain, candidates)):
        together = functools.partial(_svm_errors, cases, candidates, control)
        errors = np.array(over_splits([together], source, split, count, "tune")[0]).T
    else:
        error = functools.partial(_error, method, predict_func, cases, control)
        refits = [functools.partial(error, options) for options in candidates]
        errors = np.array(over_splits(refits, source, split, count, "tune"), dtype=float)

    means = np.array([control.sampling_aggregate(row) for row in errors], dtype=float)
    if np.isnan(means).all():
        raise ValueError("the error is missing at every point of 'ranges'")
    best = int(np.nanargmin(means))
    columns = {name: _column([point[name] for point in grid]) for name in grid[0]}
    columns = columns or {_NO_PARAMETER: np.zeros(1)}
    spreads = np.array([control.sampling_dispersion(row) for row in errors], dtype=float)
    return Tuning(
        best_parameters=pd.DataFrame({k: v[[best]] for k, v in columns.items()}, index=[best]),
        best_performance=float(means[best]),
        method=getattr(method, "__name__", "METHOD"),
        nparcomb=len(grid),
        train_ind=training_sets,
        sampling=scheme,
        performances=pd.DataFrame(columns | {"error": means, "dispersion": spreads})
        if control.performances
        else None,
        best_model=_train(method, cases, None, candidates[best]) if control.best_model else None,
    )


@r_call("e1071::tune.svm")
def tune_svm(
    x: Data,
    y: Data | None = None,
    data: Data | None = None,
    degree: Data | None = None,
    gamma: Data | None = None,
    coef0: Data | None = None,
    cost: Data | None = None,
    nu: Data | None = None,
    class_weights: Data | None = None,
    epsilon: Data | None = None,
    **arguments: Any,
) -> Tuning:
    """Tune the parameters of `svm`, as R's ``e1071::tune.svm``.

    Parameters
    ----------
    x, y, data
        A formula and its data, or the predictors and the response.
    degree, gamma, coef0, cost, nu, class_weights, epsilon : array_like, optional
        The values to try, of which earlier ones in this list vary faster. For `class_weights`, a
        list of dicts.
    **arguments
        Further arguments of `tune`, such as `tunecontrol`, or of `svm`, such as `kernel`.

    Returns
    -------
    Tuning
        As from `tune`.

    Examples
    --------
    >>> from nprpy import data, set_seed, tune_svm
    >>> set_seed(1)
    >>> tune_svm("Species ~ .", data=data("iris"), gamma=[0.5, 1], cost=[1, 4]).nparcomb
    4
    """
    names = ("degree", "gamma", "coef0", "cost", "nu", "class_weights", "epsilon")
    given = zip(names, (degree, gamma, coef0, cost, nu, class_weights, epsilon), strict=True)
    ranges = {name: values for name, values in given if values is not None}
    return tune(svm, x, y, data, ranges=ranges, **arguments)


def _all_cases(x: Data, y: Data | None, data: Data | None, names: tuple[str, str]) -> Cases:
    """The cases of ``(formula, data)`` or ``(x, y)``. R's splits count incomplete rows too."""
    if isinstance(x, str):
        data = y if data is None else data
        if data is None:
            raise ValueError("a formula needs 'data' here, because its rows are resampled")
        frame = model_frame(x, data, na_action=na_pass, allow_offset=True)
        response, complete = frame.outcome(), np.ones(frame.n, dtype=bool)
        omitted = model_frame(x, data, na_action=na_omit, allow_offset=True).rows.omitted
        complete[[] if omitted is None else omitted] = False
        return Cases(x, data, response.values, complete)
    if y is None:
        raise ValueError(f"{names[1]!r} is missing: errors cannot be measured without a response")
    if x is None or np.isscalar(x) or np.isscalar(y):
        raise TypeError(f"{names[0]!r} and {names[1]!r} must each have a row per observation")
    table = x if is_frame(x) or hasattr(x, "dimnames") else to_column(x, names[0])
    values = to_column(y, names[1])
    require_cases(table, values, names)
    values = to_classes(values, names[1]) if values.dtype == object else values
    return Cases(None, table, values, ~(incomplete_rows(table) | incomplete_rows(values)))


def _validation_cases(
    cases: Cases, x: Data | None, y: Data | None, control: TuneControl
) -> Cases | None:
    if x is None and y is None:
        return None
    if control.sampling == "cross":
        raise TypeError(
            "R would ignore 'validation_x' in cross-validation; write "
            "tunecontrol=tune_control(sampling='fix')"
        )
    if x is None or (cases.formula is not None and y is not None):
        raise TypeError(
            "'validation_y' goes with the predictors 'validation_x', and with no formula"
        )
    names = "validation_x", "validation_y"
    if cases.formula is None:
        return _all_cases(x, y, None, names)
    return _all_cases(cases.formula, None, x, names)


def _complete_rows(cases: Cases, without: Ints | None) -> Ints:
    wanted = np.array(cases.complete)
    if without is not None:
        wanted[without] = False
    if not wanted.any():
        raise ValueError("no complete row is left to validate on; change 'tunecontrol'")
    return np.flatnonzero(wanted)


def _grid(ranges: Mapping[str, Any], arguments: Options, control: TuneControl) -> list[Options]:
    if not isinstance(ranges, Mapping):
        raise TypeError("'ranges' must be a dict from a parameter's name to the values to try")
    choices = {}
    for key, values in ranges.items():
        if isinstance(values, str | Mapping) or not np.iterable(values):
            listed = [values]
        else:
            listed = values.tolist() if isinstance(values, np.ndarray | NamedArray) else [*values]
        if not listed or (name := python_name(key)) in arguments:
            raise ValueError(f"'ranges' must give {key!r} some values, and be alone in giving it")
        choices[name] = listed
    repeats = control.nrepeat * {"cross": control.cross, "fix": 1}.get(
        control.sampling, control.nboot
    )
    if (fits := math.prod(map(len, choices.values())) * repeats) > _MOST_FITS:
        raise ValueError(
            f"tuning would take {fits:,} fits, and the limit is {_MOST_FITS:,}; thin out 'ranges'"
        )
    points = itertools.product(*reversed(choices.values()))
    return [dict(zip(choices, reversed(point), strict=True)) for point in points]


def _column(values: list[Any]) -> Any:
    """A parameter's values as a column, in which one that is a vector or a dict stays whole."""
    if all(isinstance(value, int | float | np.number) for value in values):
        return np.array(values)
    return np.fromiter(values, dtype=object, count=len(values))


def _train(method: Callable[..., Any], cases: Cases, rows: Ints | None, options: Options) -> Any:
    """The model for some rows, or for all, called as R's ``tune`` calls it."""
    if cases.formula is not None:
        subset = {} if rows is None else {"subset": rows}
        return method(cases.formula, data=cases.table, **subset, **options)
    chosen = cases if rows is None else cases.rows(rows)
    return method(chosen.table, chosen.y, **options)


def _error(
    method: Callable[..., Any],
    predict_func: Callable[..., Any],
    cases: Cases,
    control: TuneControl,
    options: Options,
    rows: Ints,
    held: Cases,
) -> float:
    """One candidate's error on one split."""
    measure = control.error_fun or _usual_error
    models = (_train(method, cases, rows, options) for _ in range(control.nrepeat))
    errors = [measure(held.y, predict_func(model, held.table)) for model in models]
    return control.repeat_aggregate(np.array(errors))


def _is_plain(options: Options) -> bool:
    """Whether an SVM with these options draws nothing, and reads its rows in the usual way."""
    return options.keys().isdisjoint({"cross", "probability", "subset", "na_action", "fitted"})


def _svm_errors(
    cases: Cases, candidates: list[Options], control: TuneControl, rows: Ints, held: Cases
) -> list[float]:
    """`_error` for all plain SVMs at once, which read the split once and share the threads."""

    def read(
        x: Data, y: Data | None = None, data: Data | None = None, subset: Ints | None = None
    ) -> TrainingData:
        return read_training(x, y, data, subset, na_omit, {})

    training = _train(read, cases, rows, {})
    x, _ = training.features.at(held.table)
    threads = min(thread_count(), len(candidates))

    def predictions(options: Options) -> Column:
        share = {"cachesize": options.get("cachesize", DEFAULT_CACHE) / threads}
        fit = svm(training, **options | share, fitted=False)
        return fit._outcomes(fit._decide(x))

    cost = 2.0 * len(rows) ** 2 * len(candidates) * (len(rows) > SHORT_PROBLEM)
    measure = control.error_fun or _usual_error
    errors = [measure(held.y, found) for found in map_solves(predictions, candidates, cost)]
    return [control.repeat_aggregate(np.full(control.nrepeat, error)) for error in errors]


def _usual_error(truth: Column, prediction: Data) -> float:
    """The error rate of predicted classes, or the mean squared error of predicted numbers."""
    predicted = to_column(getattr(prediction, "class_", prediction), "the prediction")
    if predicted.shape not in ((len(truth),), (len(truth), 1)):
        raise ValueError(
            f"the prediction for {len(truth)} rows has shape {predicted.shape}; pass a "
            "'predict_func' that gives one value per row, or an 'error_fun'"
        )
    if isinstance(predicted, np.ndarray) and predicted.dtype.kind in "fiu":
        if isinstance(truth, pd.Categorical):
            raise TypeError(
                "the response is a factor, but 'predict_func' gives numbers, not classes"
            )
        return float(np.mean((predicted.ravel() - truth) ** 2))
    classes = to_factor(truth, "the response")
    return 1 - np.count_nonzero(codes_among(classes, predicted) == classes.codes) / len(classes)
