"""How the inference functions reach the linear smoother inside a fit."""

from nprpy._core.smoother import Smoother


def smoother_of(fit: object, caller: str) -> Smoother:
    """The fit as a linear smoother, or `TypeError` if it is not one."""
    view = getattr(type(fit), "_smoother", None)
    if view is None:
        raise TypeError(
            f"{caller}() needs a linear smoother, such as a fit from local_polynomial, locfit, "
            f"smooth_spline, loess or lm, but 'fit' is a {type(fit).__name__}"
        )
    smoother: Smoother = view(fit)
    return smoother
