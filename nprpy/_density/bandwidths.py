"""R's bandwidth selectors for `density`."""

from typing import Literal

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._numerics.binning.bandwidths import cross_validated, scott, sheather_jones, silverman
from nprpy._numerics.binning.sample import finite_sample


@r_call("stats::bw.nrd0")
def bw_nrd0(x: Data) -> float:
    """Silverman's rule of thumb, as R's ``bw.nrd0``.

    Parameters
    ----------
    x : array_like
        Two or more finite numbers.

    Returns
    -------
    float
        0.9·min(sd, IQR/1.34)·n^(−1/5). If that is 0, the spread is the sd, or else abs(x), or 1.

    References
    ----------
    Silverman (1986), *Density Estimation for Statistics and Data Analysis*, equation 3.31.

    Examples
    --------
    >>> from nprpy import bw_nrd0, data
    >>> round(bw_nrd0(data("faithful").eruptions), 4)
    0.3348
    """
    return silverman(finite_sample(x))


@r_call("stats::bw.nrd")
def bw_nrd(x: Data) -> float:
    """The normal reference rule, as R's ``bw.nrd``.

    Parameters
    ----------
    x : array_like
        Two or more finite numbers.

    Returns
    -------
    float
        1.06·min(sd, IQR/1.34)·n^(−1/5), which is 0 when the quartiles are equal.

    References
    ----------
    Scott (1992), *Multivariate Density Estimation*.

    Examples
    --------
    >>> from nprpy import bw_nrd, data
    >>> round(bw_nrd(data("faithful").eruptions), 4)
    0.3943
    """
    return scott(finite_sample(x))


@r_call("MASS::bandwidth.nrd")
def bandwidth_nrd(x: Data) -> float:
    """The normal reference rule on the scale of `kde2d`, as MASS's ``bandwidth.nrd``.

    Parameters
    ----------
    x : array_like
        Two or more finite numbers.

    Returns
    -------
    float
        Four times `bw_nrd`.

    Examples
    --------
    >>> from nprpy import bandwidth_nrd, data
    >>> round(bandwidth_nrd(data("faithful").eruptions), 4)
    1.5772
    """
    return 4 * scott(finite_sample(x))


@r_call("stats::bw.ucv")
def bw_ucv(
    x: Data,
    nb: int = 1000,
    lower: float | None = None,
    upper: float | None = None,
    tol: float | None = None,
) -> float:
    """The bandwidth chosen by unbiased cross-validation, as R's ``bw.ucv``.

    Parameters
    ----------
    x : array_like
        Finite numbers, not all equal.
    nb : int
        The number of bins.
    lower, upper : float, optional
        The range of the search: by default H/10 to H, with H = 1.144·sd·n^(−1/5).
    tol : float, optional
        Its tolerance, by default a tenth of `lower`.

    Returns
    -------
    float

    Notes
    -----
    Above 10,000 observations all bins have one width. R's bin around zero is twice as wide, which
    sends its answer to `lower` for large samples that span zero. R's answer is also replaced where
    it is 10% off because of far outliers, rounding, or the lower end of the default range; see the
    notes of `bw_SJ`.

    References
    ----------
    Scott and Terrell (1987), Biased and unbiased cross-validation in density estimation,
    *Journal of the American Statistical Association* 82, 1131-1146.

    Examples
    --------
    >>> from nprpy import bw_ucv, data
    >>> round(bw_ucv(data("faithful").eruptions), 3)
    0.102
    """
    return cross_validated(finite_sample(x), "unbiased", nb, lower, upper, tol)


@r_call("stats::bw.bcv")
def bw_bcv(
    x: Data,
    nb: int = 1000,
    lower: float | None = None,
    upper: float | None = None,
    tol: float | None = None,
) -> float:
    """The bandwidth chosen by biased cross-validation, as R's ``bw.bcv``.

    Parameters
    ----------
    x, nb, lower, upper, tol
        As for `bw_ucv`, whose notes and reference apply.

    Returns
    -------
    float

    Examples
    --------
    >>> from nprpy import bw_bcv, data
    >>> round(bw_bcv(data("faithful").eruptions), 3)
    0.158
    """
    return cross_validated(finite_sample(x), "biased", nb, lower, upper, tol)


@r_call("stats::bw.SJ")
def bw_SJ(
    x: Data,
    nb: int = 1000,
    lower: float | None = None,
    upper: float | None = None,
    method: str = "ste",
    tol: float | None = None,
) -> float:
    """Sheather and Jones's bandwidth, as R's ``bw.SJ``.

    Parameters
    ----------
    x : array_like
        Finite numbers whose quartiles differ.
    nb : int
        The number of bins; see the notes of `bw_ucv`.
    lower, upper : float, optional
        Where to seek the root. Unless both are given, the range is widened as needed.
    method : {"ste", "dpi"}
        Solve the equation, or plug in directly, which has no use for `lower`, `upper` and `tol`.
    tol : float, optional
        The root's tolerance, by default a tenth of the lower end.

    Returns
    -------
    float

    Notes
    -----
    Where far outliers make the bins too coarse, finer ones are used, unless `nb` was lowered.
    Where the answer would be below half the step to which `x` was rounded, each value counts as
    spread over its step, and the answer is at least half of it, unless `lower` is given.

    References
    ----------
    Sheather and Jones (1991), A reliable data-based bandwidth selection method for kernel density
    estimation, *Journal of the Royal Statistical Society B* 53, 683-690.

    Examples
    --------
    >>> from nprpy import bw_SJ, data
    >>> round(bw_SJ(data("faithful").eruptions), 3)
    0.14
    """
    method = checks.option(method, "method", ("ste", "dpi"))
    return sheather_jones(finite_sample(x), nb, lower, upper, method, tol)


@r_call("MASS::ucv")
def ucv(x: Data, nb: int = 1000, lower: float | None = None, upper: float | None = None) -> float:
    """Four times `bw_ucv`, which is the `width` of `density`, as MASS's ``ucv``.

    Parameters
    ----------
    x, nb
        As for `bw_ucv`.
    lower, upper : float, optional
        The range of the search, on the scale of the answer.

    Returns
    -------
    float

    Examples
    --------
    >>> from nprpy import data, ucv
    >>> round(ucv(data("faithful").eruptions), 2)
    0.41
    """
    return _cross_validated_width(x, "unbiased", nb, lower, upper)


@r_call("MASS::bcv")
def bcv(x: Data, nb: int = 1000, lower: float | None = None, upper: float | None = None) -> float:
    """Four times `bw_bcv`, which is the `width` of `density`, as MASS's ``bcv``.

    Parameters
    ----------
    x, nb
        As for `bw_ucv`.
    lower, upper : float, optional
        The range of the search, on the scale of the answer.

    Returns
    -------
    float

    Examples
    --------
    >>> from nprpy import data, bcv
    >>> round(bcv(data("faithful").eruptions), 2)
    0.63
    """
    return _cross_validated_width(x, "biased", nb, lower, upper)


def _cross_validated_width(
    x: Data, kind: Literal["unbiased", "biased"], nb: int, lower: float | None, upper: float | None
) -> float:
    low = None if lower is None else checks.number(lower, "lower", above=0) / 4
    high = None if upper is None else checks.number(upper, "upper", above=0) / 4
    return 4 * cross_validated(finite_sample(x), kind, nb, low, high)


@r_call("MASS::width.SJ")
def width_SJ(
    x: Data,
    nb: int = 1000,
    lower: float | None = None,
    upper: float | None = None,
    method: str = "ste",
) -> float:
    """About four times `bw_SJ`, which is the `width` of `density`, as MASS's ``width.SJ``.

    Parameters
    ----------
    x, nb, method
        As for `bw_SJ`.
    lower, upper : float, optional
        Where to seek the root. As in R, they are on the scale of `bw_SJ`, not of the answer.

    Returns
    -------
    float

    Examples
    --------
    >>> from nprpy import data, width_SJ
    >>> round(width_SJ(data("faithful").eruptions), 2)
    0.56
    """
    method = checks.option(method, "method", ("ste", "dpi"))
    return 4 * sheather_jones(finite_sample(x), nb, lower, upper, method, range_from_sd=True)
