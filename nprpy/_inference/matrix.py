"""The smoother matrix and what is read off it."""

import numpy as np

from nprpy._core.signature import r_call
from nprpy._core.types import Floats
from nprpy._inference.protocol import smoother_of


@r_call("stats::hatvalues", lacks=("infl",))
def hatvalues(model: object) -> Floats:
    """The diagonal of the smoother matrix, as R's ``hatvalues``."""
    own = getattr(type(model), "_hatvalues", None)
    return np.array(own(model) if own else smoother_of(model, "hatvalues").leverages())
