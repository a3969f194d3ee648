"""What the simple scatterplot smoothers return."""

import pandas as pd

from nprpy._core.result import Result
from nprpy._core.types import Floats


class SmoothCurve(Result):
    """A smooth at increasing `x`, which `lines` draws."""

    x: Floats
    y: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})
