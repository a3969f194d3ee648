"""Grid search by resampling: `tune` and `tune_svm`."""

import functools
import itertools
import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.missing import na_omit
from nprpy._core import checks
from nprpy._core.generics import predict
from nprpy._core.messages import progress
from nprpy._core.named import NamedArray
from nprpy._core.signature import python_name, r_call
from nprpy._core.threads import thread_count
from nprpy._core.types import Column, Data, Floats, Ints
from nprpy._learners.refitting import Sample, read_sample, usual_error
from nprpy._learners.tune_control import TuneControl, draw_training_sets, tune_control
from nprpy._learners.tune_result import Tuning
from nprpy._random.sampling import sample_positions
from nprpy._svm.api import DEFAULT_CACHE, read_training, svm
from nprpy._svm.solver import SHORT_PROBLEM, map_solves

_MOST_FITS = 10**7
_NO_PARAMETER = "dummyparameter"

Options = dict[str, Any]
Split = tuple[Ints, Callable[[], tuple[Data, Column]]]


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
    sample = read_sample(train_x, train_y, data, ("train_x", "train_y"))
    elsewhere = _validation_sample(sample, validation_x, validation_y, control)
    grid = _grid(ranges or {}, arguments, control)
    training_sets, scheme = draw_training_sets(
        control, len(sample.y), validates_elsewhere=elsewhere is not None
    )
    if control.random:
        grid = [grid[i] for i in sample_positions(len(grid), min(control.random, len(grid)))]

    candidates = [arguments | point for point in grid]
    source, nothing = elsewhere or sample, np.zeros(0, np.int64)
    splits: list[Split] = [
        (rows, functools.partial(source.without, nothing if elsewhere else rows))
        for rows in training_sets
    ]
    if method is svm and predict_func is predict and all(map(_is_plain, candidates)):
        errors = _svm_errors(sample, splits, candidates, control)
    else:
        errors = _errors(method, predict_func, sample, splits, candidates, control)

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
        best_model=sample.train(method, None, candidates[best]) if control.best_model else None,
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


def _validation_sample(sample: Sample, x: Data, y: Data, control: TuneControl) -> Sample | None:
    if x is None and y is None:
        return None
    if control.sampling == "cross":
        raise TypeError(
            "R would ignore 'validation_x' in cross-validation; write "
            "tunecontrol=tune_control(sampling='fix')"
        )
    if x is None or (sample.formula is not None and y is not None):
        raise TypeError(
            "'validation_y' goes with the predictors 'validation_x', and with no formula"
        )
    names = "validation_x", "validation_y"
    return (
        read_sample(x, y, None, names)
        if sample.formula is None
        else read_sample(sample.formula, None, x, names)
    )


def _grid(ranges: Mapping[str, Data], arguments: Options, control: TuneControl) -> list[Options]:
    if not isinstance(ranges, Mapping):
        raise TypeError("'ranges' must be a dict from a parameter's name to the values to try")
    choices = {}
    for key, values in ranges.items():
        single = isinstance(values, str | Mapping) or not np.iterable(values)
        listed = (
            [values]
            if single
            else values.tolist()
            if isinstance(values, np.ndarray | NamedArray)
            else list(values)
        )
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


def _errors(
    method: Callable[..., Any],
    predict_func: Callable[..., Any],
    sample: Sample,
    splits: list[Split],
    candidates: list[Options],
    control: TuneControl,
) -> Floats:
    """Each candidate's error on each split, in R's order, because a method may draw."""
    errors, measure = np.empty((len(candidates), len(splits))), control.error_fun or usual_error
    for i, j in progress(list(np.ndindex(errors.shape)), "tune"):
        rows, (x, y) = splits[j][0], splits[j][1]()
        models = (sample.train(method, rows, candidates[i]) for _ in range(control.nrepeat))
        repeats = np.array([measure(y, predict_func(model, x)) for model in models])
        errors[i, j] = control.repeat_aggregate(repeats)
    return errors


def _is_plain(options: Options) -> bool:
    """Whether an SVM with these options draws nothing, and reads its rows in the usual way."""
    return options.keys().isdisjoint({"cross", "probability", "subset", "na_action", "fitted"})


def _svm_errors(
    sample: Sample, splits: list[Split], candidates: list[Options], control: TuneControl
) -> Floats:
    """`_errors` for plain SVMs, which read each split once and are solved on several threads."""
    measure = control.error_fun or usual_error
    read = functools.partial(
        read_training, y=None, data=None, subset=None, na_action=na_omit, options={}
    )
    threads = min(thread_count(), len(candidates))

    def split_errors(rows: Ints, x: Data, y: Column) -> list[float]:
        training = sample.train(lambda x, y=None, **more: read(x, y=y, **more), rows, {})
        held_out, _ = training.features.at(x)

        def predictions(options: Options) -> Column:
            share = {"cachesize": options.get("cachesize", DEFAULT_CACHE) / threads}
            fit = svm(training, **options | share, fitted=False)
            return fit._outcomes(fit._decide(held_out))

        cost = 2.0 * len(rows) ** 2 * len(candidates) * (len(rows) > SHORT_PROBLEM)
        errors = [measure(y, found) for found in map_solves(predictions, candidates, cost)]
        return [control.repeat_aggregate(np.full(control.nrepeat, error)) for error in errors]

    return np.array(
        [split_errors(rows, *held_out()) for rows, held_out in progress(splits, "tune")]
    ).T
