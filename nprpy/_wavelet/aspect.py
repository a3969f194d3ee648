"""wavethresh's ``aspect``: a function through which coefficients are read or drawn."""

from collections.abc import Callable

import numpy as np

from nprpy._core import checks
from nprpy._core.types import Data, Floats

#: A function of the coefficients, or the name of one in R.
Aspect = str | Callable[[Floats], Data]

_ASPECTS: dict[str, Callable[[Floats], Data]] = {
    "Identity": np.asarray,
    "abs": np.abs,
    "Mod": np.abs,
    "Re": np.real,
    "Im": np.imag,
    "Arg": np.angle,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
}


def seen_through(aspect: Aspect, values: Floats) -> Floats:
    """The function's result for the values."""
    view = aspect if callable(aspect) else _ASPECTS[checks.option(aspect, "aspect", [*_ASPECTS])]
    return np.asarray(view(values))
