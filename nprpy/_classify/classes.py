"""Classes as codes, and how a fit's scores become a prediction."""

from typing import Any, SupportsFloat

import numpy as np
import pandas as pd

from nprpy._base.factors import level_labels
from nprpy._core import checks
from nprpy._core.attributes import storable_factor
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number, label
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.features import TrainingData, training_data


def labelled_data(
    x: Data, y: Data | None, data: Data | None, **options: Any
) -> tuple[TrainingData, pd.Categorical]:
    """The predictors of ``(x, y)`` or ``(formula, data)``, and their classes, at least two.

    `options` are the model's other arguments, which `update` passes again.
    """
    action = "na_omit" if isinstance(x, str) else "na_fail"
    training = training_data(
        x, y, data, "y", subset=None, na_action=action, contrasts=True, options=options
    )
    if arguments := training.features.arguments:
        del arguments.values["subset"], arguments.values["na_action"]  # these models take neither
    if training.response is None:
        raise ValueError("the classes are missing: give 'y', or a response in the formula")
    return training, require_two_classes(training.classes(), training.response.name)


def require_two_classes(classes: pd.Categorical, name: str) -> pd.Categorical:
    """The classes themselves, unless they are all alike."""
    codes = classes.codes
    if not np.count_nonzero(codes != codes[0]):
        raise ValueError(f"{name!r} has only one class, {label(classes[0])!r}")
    return classes


def like(classes: pd.Categorical, codes: Ints) -> pd.Categorical:
    """A factor with the levels of `classes`. A code of -1 is missing."""
    return storable_factor(codes, classes.dtype)


def over_all_levels(shares: Floats, present: Ints, classes: pd.Categorical) -> Floats:
    """A column per level, from those of the `present` codes. The others have probability 0."""
    full = np.repeat(0 * shares[:, :1], len(classes.categories), axis=1)
    full[:, present] = shares
    return full


def best_codes(scores: Floats) -> Ints:
    """The first column with the highest score in each row, or -1 where there is no score."""
    return np.where(np.isnan(scores[:, 0]), -1, scores.argmax(axis=1))


def as_prediction(
    classes: pd.Categorical, shares: Floats, type: str
) -> pd.Categorical | NamedArray:
    """What `predict` returns, from a column of probabilities per class."""
    if checks.option(type, "type", ("class", "prob")) == "prob":
        return NamedArray(shares, None, level_labels(classes))
    return like(classes, best_codes(shares))


def error_text(wrong: SupportsFloat, n: SupportsFloat) -> str:
    """An error rate with its count."""
    wrong, n = float(wrong), float(n)
    return f"{format_number(wrong / n, 4)} = {wrong:.0f} / {n:.0f}"
