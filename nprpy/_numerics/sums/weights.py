"""Weights of observations, in the form that the sums take."""

from nprpy._core.types import Floats

_WIDEST_DISPARITY = 1e100


def relative_weights(weights: Floats | None) -> Floats | None:
    """Valid weights over the largest, so that their sums and products stay in range."""
    if weights is None:
        return None
    largest, least = float(weights.max()), float(weights[weights > 0].min())
    if largest / _WIDEST_DISPARITY > least:
        raise ValueError(
            f"'weights' run from {least:g} to {largest:g}, which is more than 100 orders of "
            "magnitude; set the negligible ones to 0"
        )
    return weights / largest
