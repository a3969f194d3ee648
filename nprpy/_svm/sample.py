"""From the arguments of `svm` to checked classes, weights and scaled columns."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import level_labels
from nprpy._base.missing import NaAction
from nprpy._core import checks, limits
from nprpy._core.messages import suggestion, warn
from nprpy._core.named import NamedArray
from nprpy._core.printing import label
from nprpy._core.types import Bools, Data, Floats, Ints
from nprpy._formula.features import TrainingData, training_data
from nprpy._svm.machines import (
    C_CLASSIFICATION,
    EPS_REGRESSION,
    ONE_CLASS,
    TYPES,
)

CENTRE, SCALE = "scaled:center", "scaled:scale"

_MOST_CLASSES = 1000
#: A column that varies by less than this share of its mean holds only rounding error.
_ROUNDING = 1e-14


def moments(x: Floats) -> tuple[Floats, Floats]:
    """The columns' means and standard deviations, which are 0 just for constant columns.

    The solver's path hangs on their last bits, so the sums are exact, as R's all but are.
    """
    n, columns = len(x), np.array(x.T, order="C")
    lowest, highest = np.minimum.reduce(columns, 1), np.maximum.reduce(columns, 1)
    units = np.ldexp(0.5, np.frexp(np.maximum(highest, -lowest))[1])  # keep the squares in range
    columns /= units[:, None]
    offset = 2.0 ** (n.bit_length() + 2)
    coarse, rest = _split_sums(columns, offset)
    rough = coarse / n + offset - offset  # so few digits that n times it is exact
    centres = np.where(highest > lowest, rough + (coarse - n * rough + rest) / n, columns[:, 0])
    columns -= centres[:, None]
    columns *= columns
    offsets = np.ldexp(offset, np.frexp(np.maximum.reduce(columns, 1))[1])
    squares = np.add(*_split_sums(columns, offsets[:, None]))
    return centres * units, np.sqrt(squares / max(n - 1, 1)) * units


def _split_sums(rows: Floats, offset: Floats | float) -> tuple[Floats, Floats]:
    """Each row's sum in an exact part and a tiny rest, by a power of two that exceeds it."""
    parts = rows + offset
    parts -= offset
    coarse = np.add.reduce(parts, 1)
    return coarse, np.add.reduce(np.subtract(rows, parts, out=parts), 1)


def column_scales(
    training: TrainingData, scale: Data
) -> tuple[Bools, dict[str, NamedArray] | None]:
    """Which columns the argument `scale` leads to scaling, and their centres and scales."""
    x, names, terms = training.x, training.features.names, training.features.terms
    count = x.shape[1] if terms is None else len(terms.terms)
    given = [scale] if isinstance(scale, bool) else np.asarray(scale).ravel().tolist()
    flags = [checks.flag(flag, "scale") for flag in given]
    if not 0 < len(flags) <= count:
        raise ValueError(f"'scale' has {len(flags)} values, for {count} columns or terms")
    flags = list(itertools.islice(itertools.cycle(flags), count))
    for position, term in enumerate(() if terms is None else terms.terms):
        if terms is not None and len(term) == 1 and terms.predictors[term[0]].kind != "numeric":
            flags[position] = False
    flags = [flags[position] for position in training.assign]
    scaled = np.array(flags)
    if not any(flags):
        return scaled, None
    centres, scales = moments(x if all(flags) else x[:, scaled])
    kept = None if names is None else list(itertools.compress(names, flags))
    if np.count_nonzero(constant := scales <= _ROUNDING * abs(centres)):
        listed = [*itertools.compress(kept or np.flatnonzero(scaled).tolist(), constant)]
        warn(f"constant columns are centred, and not scaled: {', '.join(map(repr, listed[:20]))}")
        scales[constant] = 1.0
    centres.flags.writeable = scales.flags.writeable = False
    return scaled, {CENTRE: NamedArray(centres, kept), SCALE: NamedArray(scales, kept)}


def standardised(x: Floats, scaled: Bools, x_scale: dict[str, NamedArray] | None) -> Floats:
    """The rows with the `scaled` columns centred and divided by their scales."""
    if x_scale is None:
        return x
    centres, scales = x_scale[CENTRE].values, x_scale[SCALE].values
    if len(centres) < len(scaled):
        result = x.copy()
        result[:, scaled] = (x[:, scaled] - centres) / scales
        return result
    result = np.subtract(x, centres)
    result /= scales
    return result


def read_training(
    x: Data,
    y: Data | None,
    data: Data | None,
    subset: Data | None,
    na_action: NaAction,
    options: dict[str, Any],
) -> TrainingData:
    """The rows that `svm` would fit. It takes them as `x` too, so that `tune` reads a fold once."""
    return training_data(
        x, y, data, "y", subset=subset, na_action=na_action, contrasts=False, options=options
    )


def named_weights(given: Any) -> Any:
    if isinstance(given, NamedArray) and given.ndim == 1 and given.dimnames[0] is not None:
        given = given.to_pandas()
    return given.to_dict() if isinstance(given, pd.Series) else given


def type_code(type: str | None, training: TrainingData) -> int:
    response = training.response
    if type is None:
        if response is None:
            return ONE_CLASS
        return EPS_REGRESSION if response.kind == "numeric" else C_CLASSIFICATION
    kind = TYPES.index(checks.option(type, "type", TYPES))
    if response is None and kind != ONE_CLASS:
        raise ValueError(f"{TYPES[kind]} needs a response: 'y', or one before the ~ of the formula")
    return kind


def response_classes(training: TrainingData) -> tuple[pd.Categorical, int]:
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


def weights_by_class(given: object, classes: pd.Categorical | None) -> list[float]:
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


def require_feasible(nu: float, classes: pd.Categorical) -> None:
    sizes = np.bincount(classes.codes)
    least, most = sizes[sizes > 0].min(), sizes.max()
    if nu * (least + most) / 2 > least:
        raise ValueError(
            f"'nu' = {nu:g} is infeasible: classes of {least} and {most} rows allow at most "
            f"{2 * least / (least + most):.4g}"
        )


def require_within_limits(n: int, count: int, folds: int, fitted: bool) -> None:
    what = f"an SVM on {n:,} rows"
    limits.require_time(float(n) * n * (1 + folds), what, "use a 'subset', or fewer folds")
    per_row = 3.0 * folds + count * (count / 2 if fitted else 2)
    limits.require_memory(n * per_row, what, "use fewer classes or folds, or fitted=False")


def solver_target(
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
