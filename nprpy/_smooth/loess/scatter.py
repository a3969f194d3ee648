"""One loess curve through a scatterplot."""

import numpy as np

from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._smooth.loess.fit import loess
from nprpy._smooth.simple.curve import SmoothCurve


@r_call("stats::loess.smooth", lacks=("iterTrace",))
def loess_smooth(
    x: Data,
    y: Data,
    span: float = 2 / 3,
    degree: int = 1,
    family: str = "symmetric",
    evaluation: int = 50,
    **control: str | float,
) -> SmoothCurve:
    """A loess curve on an even grid, as R's ``loess.smooth``.

    Parameters
    ----------
    x, y : array_like
        Rows with a missing value are dropped.
    span, degree, family
        As in `loess`, with other defaults.
    evaluation : int
        The number of points, over the range of `x`.
    **control
        The arguments of `loess_control`.

    Returns
    -------
    SmoothCurve

    Examples
    --------
    >>> from nprpy import data, loess_smooth
    >>> cars = data("cars")
    >>> loess_smooth(cars.speed, cars.dist, evaluation=3).x
    array([ 4. , 14.5, 25. ])
    """
    count = checks.integer(evaluation, "evaluation", at_least=1)
    require_memory(4.0 * count, f"a curve of {count:,} points", "use a smaller 'evaluation'")
    columns = {k: checks.numeric_vector(v, k, allow="nan") for k, v in (("x", x), ("y", y))}
    fit = loess("y ~ x", columns, span=span, degree=degree, family=family, control=control)
    grid = np.linspace(fit.x.min(), fit.x.max(), count)
    return SmoothCurve(x=grid, y=fit._values(grid[:, None]))
