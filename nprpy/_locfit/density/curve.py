"""A density on a grid, in one call."""

import math
from typing import Unpack

import numpy as np

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._locfit.arguments import Arguments, read_data
from nprpy._locfit.estimate import estimate
from nprpy._locfit.model import LACKING, read_model
from nprpy._locfit.options import KERNELS, choose
from nprpy._locfit.structures import lfgrid
from nprpy._numerics import weights

_REFUSED = {"kern": "write window=", "alpha": "write width=", "sty": "use locfit_raw()"}


class LocfitDensity(Result):
    """The result of `density_lf`."""

    x: Floats
    y: Floats


@r_call("locfit::density.lf", lacks=LACKING, refuses=_REFUSED)
def density_lf(
    x: Data,
    n: int = 50,
    window: str = "gaussian",
    width: float | None = None,
    from_: float | None = None,
    to: float | None = None,
    cut: float | None = None,
    **arguments: Unpack[Arguments],
) -> LocfitDensity:
    """An exact kernel density estimate on a grid, as R's ``density.lf``.

    Parameters
    ----------
    x : array_like
    n : int
        The number of points in the grid.
    window : str
        A ``kern`` of `locfit_raw`.
    width : float, optional
        The full width of the window, which for the Gaussian is 4 standard deviations. The default
        is the range of `x` over 2(log₂ of its length + 1).
    from_, to : float, optional
        The ends of the grid, by default `cut` widths beyond the data.
    cut : float, optional
        By default 0.75 for the Gaussian window, and 0.5 for the others.
    **arguments
        Those of `locfit_raw`. Here the defaults are ``deg=0`` and ``link="identity"``, and ``ev``
        replaces the grid.

    Returns
    -------
    LocfitDensity
        The points `x` and the estimates `y`, which `plot` and `lines` can draw. As in R, `y` is on
        the link scale.

    Examples
    --------
    >>> from nprpy import data, density_lf
    >>> density_lf(data("faithful").eruptions, n=4, width=1, from_=2, to=5).y.round(3)
    array([0.407, 0.045, 0.397, 0.195])
    """
    sample, options = read_data(checks.numeric_vector(x, "x"), None, arguments)
    gaussian = choose(window, "window", KERNELS) == weights.GAUSSIAN
    low, high = float(sample.x.min()), float(sample.x.max())
    if width is None and low == high:
        raise ValueError("'x' is constant, so 'width' must be given")
    usual = (high - low) / (2 * (math.log2(sample.x.size) + 1))
    width = usual if width is None else checks.number(width, "width", above=0)
    if options.get("ev") is None:
        margin = width * ((0.75 if gaussian else 0.5) if cut is None else checks.number(cut, "cut"))
        low = low - margin if from_ is None else checks.number(from_, "from_")
        high = high + margin if to is None else checks.number(to, "to")
        if not low < high:
            raise ValueError(f"'from_' must be below 'to', but they are {low:g} and {high:g}")
        options["ev"] = lfgrid(checks.integer(n, "n", at_least=2), *np.array([[low], [high]]))
    h = width * (weights.GAUSSIAN_FACTOR / 4 if gaussian else 0.5)
    options = {"deg": 0, "link": "identity", **options, "kern": window, "alpha": np.array([0, h])}
    surface = estimate(sample, read_model(sample, options)).surface
    points, order = surface.mesh.chain
    return LocfitDensity(x=points, y=surface.table[order, 0])
