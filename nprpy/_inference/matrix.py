"""The smoother matrix and what is read off it."""

import numpy as np

from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._inference.protocol import residuals_of, smoother_of


@r_call()
def smoother_matrix(fit: object, newdata: Data | None = None) -> Floats:
    """The matrix L for which ``L @ y`` is the prediction.

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.
    newdata : array_like or data frame, optional
        What `predict` takes; by default the observed predictors.

    Returns
    -------
    ndarray
        A row ℓ(x)ᵀ for each point, and a column for each observation.

    Notes
    -----
    This is the only function that forms L. The others of its family do not need the room.

    Examples
    --------
    >>> from nprpy import local_average, smoother_matrix
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> smoother_matrix(fit, [1, 2.5])
    array([[0.5, 0.5, 0. , 0. ],
           [0. , 0.5, 0.5, 0. ]])
    """
    smoother = smoother_of(fit, "smoother_matrix")
    points = smoother.x if newdata is None else smoother.points(newdata)
    m, n = len(points), len(smoother.y)
    way_out = "pass fewer points as 'newdata', or use hatvalues, effective_df or confidence_band"
    require_memory(float(m) * n, f"a smoother matrix of {m:,} × {n:,}", way_out)
    return smoother.matrix() if newdata is None else smoother.all_rows(points)


@r_call("stats::hatvalues", lacks=("infl",))
def hatvalues(model: object) -> Floats:
    """The diagonal of the smoother matrix, as R's ``hatvalues``.

    Parameters
    ----------
    model : linear smoother, or a fit from `glm`

    Returns
    -------
    ndarray
        The weight Lᵢᵢ that each observation has in its own fitted value.

    Examples
    --------
    >>> from nprpy import hatvalues, local_average
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> hatvalues(fit).round(3)
    array([0.5  , 0.333, 0.333, 0.5  ])
    """
    own = getattr(type(model), "_hatvalues", None)
    return np.array(own(model) if own else smoother_of(model, "hatvalues").leverages())


@r_call()
def effective_df(fit: object) -> NamedArray:
    """The effective degrees of freedom ν = tr L and ν̃ = tr LᵀL.

    Parameters
    ----------
    fit : linear smoother
        From `regressogram`, `local_average`, `kernel_regression`, `local_polynomial`, `locfit`,
        `smooth_spline`, `loess` or `lm`.

    Returns
    -------
    NamedArray
        ``nu`` and ``nutilde``.

    Notes
    -----
    With prior weights W, ν̃ is tr(L W⁻¹ Lᵀ W). A `locfit` fit interpolates between its vertices,
    so these exact traces differ a little from its ``dp``.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 5. Springer.

    Examples
    --------
    >>> from nprpy import effective_df, local_average
    >>> fit = local_average([1, 2, 3, 4], [1, 3, 2, 6], h=2)
    >>> effective_df(fit).round(3)
         nu nutilde
      1.667   1.667
    """
    return NamedArray(residuals_of(smoother_of(fit, "effective_df")).traces(), ("nu", "nutilde"))
