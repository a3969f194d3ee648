"""What the simple scatterplot smoothers return."""

import pandas as pd

from nprpy._core.coerce import with_times
from nprpy._core.result import Result
from nprpy._core.types import Floats


class SmoothCurve(Result):
    """A smooth at increasing `x`, which `lines` draws."""

    x: Floats
    y: Floats
    _time_unit: int = 0

    def _as_frame(self) -> pd.DataFrame:
        return with_times(pd.DataFrame({"x": self.x, "y": self.y}), self._time_unit)
