"""What the simple scatterplot smoothers return."""

from nprpy._core.result import Result
from nprpy._core.types import Floats


class SmoothCurve(Result):
    """A smooth at increasing `x`, which `lines` draws."""

    x: Floats
    y: Floats
