"""The arguments of the functions that take either a formula or arrays."""

from typing import Any

from nprpy._core.types import Data
from nprpy._formula import is_formula
from nprpy._locfit.model import Options
from nprpy._locfit.sample import LocfitSample, array_sample, formula_sample


class Arguments(Options, total=False):
    """The smoothing arguments, and those of `locfit` that hold data."""

    data: Data
    weights: Data
    cens: Data
    base: Data
    subset: Data


def read_data(x: Data, y: Data, arguments: Arguments) -> tuple[LocfitSample, dict[str, Any]]:
    """The sample, and the smoothing arguments that are left. After a formula, `y` is the data."""
    options: dict[str, Any] = dict(arguments)
    data, subset = options.pop("data", None), options.pop("subset", None)
    per_row = [options.pop(name, None) for name in ("weights", "cens", "base")]
    if not is_formula(x):
        if data is not None or subset is not None:
            raise TypeError("'data' and 'subset' go with a formula, but 'x' is not one")
        return array_sample(x, y, *per_row), options
    if y is not None and data is not None:
        raise TypeError("after a formula the second argument is the data, but 'data' is given too")
    weights, cens, base = per_row
    return formula_sample(x, data if y is None else y, weights, cens, base, subset), options
