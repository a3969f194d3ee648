"""A density on a grid in several dimensions: as a frame, as text, and its contours' levels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.printing import format_number
from nprpy._core.types import Data, Floats


def grid_frame(axes: Sequence[Floats], values: Floats, names: Sequence[str]) -> pd.DataFrame:
    """A row for each grid point, with the first axis varying fastest, as in `expand_grid`."""
    columns = [part.ravel("F") for part in (*np.meshgrid(*axes, indexing="ij"), values)]
    return pd.DataFrame(np.column_stack(columns), columns=list(names))


def grid_text(axes: Sequence[Floats], values: Floats, names: Sequence[str]) -> str:
    """A line on each axis, and one on the values."""
    return "\n".join(
        f"{name}: {' x '.join(map(str, part.shape))} values from "
        f"{format_number(part.min(), 4)} to {format_number(part.max(), 4)}"
        for name, part in zip(names, (*axes, values), strict=True)
    )


def percentages(cont: Data) -> Floats:
    """The argument `cont` of a plot."""
    values = checks.numeric_vector(cont, "cont")
    return np.array([checks.number(value, "cont", above=0, below=100) for value in values])


def mass_levels(axes: Sequence[Floats], heights: Floats, shares: Floats) -> Floats:
    """The heights above which a density on a plane has some `shares` of its mass."""
    masses = heights * np.outer(np.gradient(axes[0]), np.gradient(axes[1]))
    order = np.argsort(-heights, axis=None)
    held = np.cumsum(masses.ravel()[order].clip(0))
    return np.interp(shares, held, heights.ravel()[order])


def contour_window(axes: Sequence[Floats], heights: Floats, level: float) -> list[Floats]:
    """Limits for the contours down to a `level`, but for specks around outliers."""
    masses = np.where(heights >= level, heights * np.outer(*map(np.gradient, axes)), 0)
    limits = []
    for axis, margin in zip(axes, (masses.sum(axis=1), masses.sum(axis=0)), strict=True):
        held = np.cumsum(margin)
        first, last = held.searchsorted(held[-1] * np.array([1e-3, 1 - 1e-3]))
        low, high = axis[max(first - 1, 0)], axis[min(last + 1, len(axis) - 1)]
        limits.append(np.array([low, high]) + np.array([-0.05, 0.05]) * (high - low))
    return limits
