"""Dark energy's equation of state, a functional of a regression and its derivatives."""

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._inference.protocol import smoother_of


@r_call()
def equation_of_state(fit: object, z: Data, H0: float, omega_m: float) -> Floats:
    """Dark energy's w(z), from a fit of comoving distance r on redshift in a flat universe.

    Parameters
    ----------
    fit : linear smoother
        With two derivatives, in units where c = 1. A distance modulus μ gives the distance
        10^((μ − 25)/5)/(c(1 + z)).
    z : array_like
        The redshifts.
    H0 : float
        Hubble's constant, in the reciprocal of the distance's units.
    omega_m : float
        The share of matter in today's density.

    Returns
    -------
    ndarray
        w, which is −1 for a cosmological constant.

    Notes
    -----
    With M = H₀²Ω(1 + z)³, w = (3M + 2(1 + z)r″/r′³)/(3(M − 1/r′²)) − 1. The tutorial omits the
    final − 1. A `local_polynomial` needs a degree of 2 or more, and gives its local coefficients
    as the derivatives; any other fit is differentiated as a curve.

    Examples
    --------
    >>> from nprpy import equation_of_state, local_polynomial, seq
    >>> z = seq(0, 1, length=200)
    >>> distance = 2 * (1 - (1 + z) ** -0.5) / 70  # everything thins out as matter does
    >>> fit = local_polynomial(z, distance, h=0.02, deg=3)
    >>> abs(equation_of_state(fit, [0.3, 0.6], H0=70, omega_m=0.3)).round(2)
    array([0., 0.])
    """
    smoother = smoother_of(fit, "equation_of_state")
    if (d := smoother.x.shape[1]) != 1:
        raise ValueError(f"'fit' must have redshift as its only predictor, but has {d}")
    redshifts = checks.numeric_vector(z, "z", allow="nan")
    hubble = checks.number(H0, "H0", above=0)
    matter = checks.number(omega_m, "omega_m", at_least=0, at_most=1) * (1 + redshifts) ** 3
    if not len(redshifts):
        return np.empty(0)
    curvature, slope = (hubble * smoother.derivative(k).predict(redshifts[:, None]) for k in (2, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        change = 3 * matter + 2 * (1 + redshifts) * curvature / slope**3
        return np.asarray(change / (3 * (matter - 1 / slope**2)) - 1)
