"""What a script that was written for mgcv's ``gam`` is told."""

import functools
from collections.abc import Callable
from typing import Any, cast

from nprpy._core.signature import F

NOT_MGCV = (
    "This gam is the gam package's, not mgcv's: give each term's smoothness, as in s(x, df=4). "
    "smooth_spline and fit_curve choose it for one predictor"
)
MGCV_METHODS = ("REML", "ML", "GCV.Cp", "GACV.Cp", "P-REML", "P-ML", "NCV", "QNCV", "fREML")


def not_mgcv(*arguments: str) -> Callable[[F], F]:
    """Make a function refuse these `arguments` of its namesake in mgcv."""

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            for name in kwargs:
                if name in arguments:
                    raise TypeError(f"{function.__name__}() has no argument {name!r}. {NOT_MGCV}")
            return function(*args, **kwargs)

        return cast(F, checked)

    return decorate
