"""The standardising of an SVM's columns."""

import itertools

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.types import Bools, Data, Floats
from nprpy._formula.features import TrainingData

CENTRE, SCALE = "scaled:center", "scaled:scale"


def moments(x: Floats) -> tuple[Floats, Floats]:
    """The columns' means and standard deviations, which are 0 just for constant columns.

    The solver's path hangs on their last bits, so they are summed in extended precision as in R.
    """
    columns = np.array(x.T, order="C")
    lowest, highest = np.minimum.reduce(columns, 1), np.maximum.reduce(columns, 1)
    centres = (np.add.reduce(columns, 1, np.longdouble) / len(x)).astype(np.float64)
    fractions, exponents = np.frexp(highest - lowest)
    columns -= centres[:, None]
    units = np.ldexp(1.0, np.minimum(exponents, 1023))  # keep the squares in range
    columns /= units[:, None]
    columns *= columns
    sums = np.add.reduce(columns, 1, np.longdouble).astype(np.float64) * (fractions > 0)
    return centres, np.sqrt(sums / max(len(x) - 1, 1)) * units


def column_scales(
    training: TrainingData, scale: Data
) -> tuple[Bools, dict[str, NamedArray] | None]:
    """Which columns the argument `scale` leads to scaling, and their centres and scales."""
    x, names, terms = training.x, training.features.names, training.features.terms
    count = x.shape[1] if terms is None else len(terms.terms)
    given = [scale] if isinstance(scale, bool) else np.ravel(scale).tolist()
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
    if np.count_nonzero(constant := scales == 0):
        listed = [*itertools.compress(kept or np.flatnonzero(scaled).tolist(), constant)]
        warn(
            f"no column is scaled, because these are constant: {', '.join(map(repr, listed[:20]))}"
        )
        return np.zeros_like(scaled), None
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
