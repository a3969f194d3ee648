"""Random variates, drawn as R draws them."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from nprpy._base.values import recycled, shaped_like
from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats
from nprpy._random import generator_kernels as kernels
from nprpy._random import twister
from nprpy._random.state import stream

#: One number, or an array with one for each draw.
Parameter: TypeAlias = Any

_BLOCK = 2**20
_LARGEST_SIZE = 2**31 - 2


def blocks(count: int) -> Iterator[slice]:
    """Pieces of a long draw, between which Python can see Ctrl-C."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def _part(parameter: Parameter, rows: Any) -> Parameter:
    return parameter if isinstance(parameter, float) else parameter[rows]


def _filled(filler: Callable[..., None], count: int, *parameters: Parameter) -> Floats:
    """Run a kernel that draws over a new array."""
    out = np.empty(count)
    with stream() as state:
        for block in blocks(count):
            parts = [np.atleast_1d(_part(p, block)) for p in parameters]
            filler(state, out[block], *parts)
    return out


def uniforms(count: int) -> Floats:
    """The next `count` standard uniforms."""
    return _filled(twister.fill_uniform, count)


def normals(count: int) -> Floats:
    """The next `count` standard normals."""
    return _filled(twister.fill_normal, count)


def _arguments(n: Any, **parameters: Data) -> tuple[int, list[Parameter]]:
    """The number of draws, and each parameter as one number or recycled to one per draw."""
    several = not isinstance(n, int | float) and np.size(n) != 1
    count = int(np.size(n)) if several else checks.integer(n, "n", at_least=0, truncate=True)
    require_memory(count, f"{count:,} random numbers", "lower 'n'")
    return count, [_parameter(value, name, count) for name, value in parameters.items()]


def _parameter(value: Data, name: str, count: int) -> Parameter:
    if isinstance(value, int | float):
        return float(value)
    values = checks.for_kernel(to_floats(value, name).ravel("F"))
    if count and not values.size:
        raise ValueError(f"{name!r} is empty")
    values = values if len(values) in (1, count) else recycled(values, count)
    return values.item() if len(values) == 1 else values


def _variates(
    count: int,
    parameters: list[Parameter],
    draw: Callable[..., Floats],
    is_regular: Callable[..., Any],
    otherwise: Callable[[], Any],
) -> Floats:
    """`draw` where the parameters are regular; the others use up nothing of the stream.

    `otherwise` gives the value of a degenerate distribution, and NaN for invalid parameters.
    """
    regular = is_regular(*parameters)
    if regular is True or np.all(regular):
        return draw(count, *parameters)
    out = np.array(np.broadcast_to(otherwise(), count), dtype=np.float64)
    if (regular := np.broadcast_to(regular, count)).any():
        out[regular] = draw(int(regular.sum()), *[_part(p, regular) for p in parameters])
    if np.isnan(out).any():
        warn("NAs produced: some parameters are missing or out of range")
    return out


def _stretched(values: Floats, scale: Parameter, shift: Parameter = 0.0) -> Floats:
    if not isinstance(scale, float) or scale != 1:
        values *= scale
    if not isinstance(shift, float) or shift != 0:
        values += shift
    return values


@r_call("stats::runif")
def runif(n: Data, min: Data = 0, max: Data = 1) -> Floats:
    """Uniform random numbers, as R's ``runif`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    min, max : array_like
        The limits, recycled. Invalid ones give NaN, with a warning.

    Examples
    --------
    >>> from nprpy import runif, set_seed
    >>> set_seed(1)
    >>> runif(2, 10, 20)
    array([12.65508663, 13.721239  ])
    """
    count, (low, high) = _arguments(n, min=min, max=max)
    return _variates(
        count,
        [low, high],
        lambda count, low, high: _stretched(uniforms(count), high - low, low),
        lambda low, high: (low > -math.inf) & (low < high) & (high < math.inf),
        lambda: np.where(np.isfinite(low) & (low == high), low, math.nan),
    )


@r_call("stats::rnorm")
def rnorm(n: Data, mean: Data = 0, sd: Data = 1) -> Floats:
    """Normal random numbers, as R's ``rnorm`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    mean, sd : array_like
        Means and standard deviations, recycled. Invalid ones give NaN, with a warning.

    References
    ----------
    Wichura, M. J. (1988). Algorithm AS 241: the percentage points of the normal distribution.
    *Applied Statistics* 37, 477-484.

    Examples
    --------
    >>> from nprpy import rnorm, set_seed
    >>> set_seed(1)
    >>> rnorm(2)
    array([-0.62645381,  0.18364332])
    """
    count, (centre, spread) = _arguments(n, mean=mean, sd=sd)
    return _variates(
        count,
        [centre, spread],
        lambda count, centre, spread: _stretched(normals(count), spread, centre),
        lambda centre, spread: (spread > 0) & (spread < math.inf) & (abs(centre) < math.inf),
        lambda: np.where((spread >= 0) & (spread < math.inf), centre, math.nan),
    )


@r_call("stats::rexp")
def rexp(n: Data, rate: Data = 1) -> Floats:
    """Exponential random numbers, as R's ``rexp`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    rate : array_like
        The reciprocals of the means, recycled. Invalid ones give NaN, with a warning.

    Examples
    --------
    >>> from nprpy import rexp, set_seed
    >>> set_seed(1)
    >>> rexp(2)
    array([0.75518183, 1.18164278])
    """
    count, (rates,) = _arguments(n, rate=rate)
    return _variates(
        count,
        [rates],
        lambda count, rates: _stretched(_filled(kernels.fill_exponential, count), 1 / rates),
        lambda rates: (rates > 0) & (rates < math.inf),
        lambda: np.where(rates == math.inf, 0, math.nan),
    )


def gamma_scale(rate: Data, scale: Data | None) -> Data:
    """The scale of a gamma distribution that is given by its rate or by its scale."""
    with np.errstate(divide="ignore"):
        from_rate = 1 / to_floats(rate, "rate")
    if scale is not None and (from_rate != 1).any():
        raise TypeError("give 'rate' or 'scale', not both")
    return from_rate if scale is None else scale


def _gammas(count: int, shape: Parameter, scale: Parameter) -> Floats:
    def draw(count: int, shape: Parameter, scale: Parameter) -> Floats:
        return _stretched(_filled(kernels.fill_gamma, count, shape), scale)

    def limit() -> Any:
        is_zero = (shape >= 0) & (scale >= 0)
        return np.where((shape > 0) & (scale > 0), math.inf, np.where(is_zero, 0, math.nan))

    return _variates(
        count,
        [shape, scale],
        draw,
        lambda a, scale: (a > 0) & (scale > 0) & (a < math.inf) & (scale < math.inf),
        limit,
    )


@r_call("stats::rgamma")
def rgamma(n: Data, shape: Data, rate: Data = 1, scale: Data | None = None) -> Floats:
    """Gamma random numbers, as R's ``rgamma`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    shape, rate, scale : array_like
        Recycled; the scale is the reciprocal of the rate. Invalid ones give NaN, with a warning.

    Examples
    --------
    >>> from nprpy import rgamma, set_seed
    >>> set_seed(1)
    >>> rgamma(2, 3)
    array([1.60760065, 5.04468877])
    """
    count, (shapes, scales) = _arguments(n, shape=shape, scale=gamma_scale(rate, scale))
    return _gammas(count, shapes, scales)


@r_call("stats::rchisq", lacks={"ncp": 0})
def rchisq(n: Data, df: Data) -> Floats:
    """Chi-squared random numbers, as R's ``rchisq`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    df : array_like
        Degrees of freedom, recycled. Invalid ones give NaN, with a warning.

    Examples
    --------
    >>> from nprpy import rchisq, set_seed
    >>> set_seed(1)
    >>> rchisq(2, 3)
    array([0.9433...])
    """
    count, (freedom,) = _arguments(n, df=df)
    return _gammas(count, np.where(freedom < math.inf, freedom / 2, math.nan)[()], 2.0)


@r_call("stats::rt", lacks={"ncp": 0})
def rt(n: Data, df: Data) -> Floats:
    """Student's t random numbers, as R's ``rt`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    df : array_like
        Degrees of freedom, recycled. Invalid ones give NaN, with a warning.

    Examples
    --------
    >>> from nprpy import rt, set_seed
    >>> set_seed(1)
    >>> rt(2, 5)
    array([-0.6576...])
    """
    count, (freedom,) = _arguments(n, df=df)
    draw = functools.partial(_filled, kernels.fill_student)
    return _variates(count, [freedom], draw, lambda freedom: freedom > 0, lambda: math.nan)


def _counts(values: Floats) -> Array:
    """Integers, unless there is a NaN or a count too large for them."""
    return values.astype(np.int64) if values.max(initial=0) < 2.0**53 else values


@r_call("stats::rpois")
def rpois(n: Data, lambda_: Data) -> Array:
    """Poisson random numbers, as R's ``rpois`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    lambda_ : array_like
        The means, recycled. Invalid ones give NaN, with a warning.

    Examples
    --------
    >>> from nprpy import rpois, set_seed
    >>> set_seed(1)
    >>> rpois(5, 3)
    array([2, 2, 3, 5, 2])
    """
    count, (means,) = _arguments(n, lambda_=lambda_)
    return _counts(
        _variates(
            count,
            [means],
            functools.partial(_filled, kernels.fill_poisson),
            lambda means: (means > 0) & (means < math.inf),
            lambda: np.where(means == 0, 0, math.nan),
        )
    )


@r_call("stats::rbinom")
def rbinom(n: Data, size: Data, prob: Data) -> Array:
    """Binomial random numbers, as R's ``rbinom`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    size, prob : array_like
        The numbers of trials and their chances, recycled. Invalid ones give NaN, with a warning.

    Examples
    --------
    >>> from nprpy import rbinom, set_seed
    >>> set_seed(1)
    >>> rbinom(5, 10, 0.5)
    array([4, 4, 5, 7, 4])
    """
    count, (sizes, probs) = _arguments(n, size=size, prob=prob)
    valid = (sizes >= 0) & (sizes < math.inf) & (sizes == np.floor(sizes))
    if (valid & (sizes > _LARGEST_SIZE)).any():
        raise ValueError(f"'size' must be at most {_LARGEST_SIZE:,}; use rpois or rnorm beyond")

    def is_regular(sizes: Parameter, probs: Parameter) -> Any:
        is_count = (sizes > 0) & (sizes < math.inf) & (sizes == np.floor(sizes))
        return is_count & ((probs > 0) & (probs < 1))

    def certain() -> Any:
        possible = valid & (probs >= 0) & (probs <= 1)
        return np.where(possible, np.where(probs == 1, sizes, 0), math.nan)

    draw = functools.partial(_filled, kernels.fill_binomial)
    return _counts(_variates(count, [sizes, probs], draw, is_regular, certain))


@r_call("base::jitter")
def jitter(x: Data, factor: float = 1, amount: float | None = None) -> Any:
    """The values with a little uniform noise added, as R's ``jitter``.

    Parameters
    ----------
    x : array_like
    factor : float
        A multiplier on the automatic amounts.
    amount : float, optional
        The most that a value moves. By default it is a fifth of the smallest gap between clearly
        different values, and 0 stands for a fiftieth of the range.

    Examples
    --------
    >>> from nprpy import jitter, set_seed
    >>> set_seed(1)
    >>> jitter([1, 1, 2])
    array([0.90620347, 0.94884956, 2.02914135])
    """
    values = to_floats(x, "x")
    multiplier = checks.number(factor, "factor")
    most = None if amount is None else checks.number(amount, "amount", at_least=0)
    finite = values.ravel() if np.isfinite(values).all() else values[np.isfinite(values)]
    if not finite.size:
        return shaped_like(x, values.copy())
    span = float(np.ptp(finite)) or abs(finite[0]) or 1.0
    if most is None:
        distinct = np.unique(finite.round(min(3 - math.floor(math.log10(span)), 308)))
        gap = np.diff(distinct).min() if len(distinct) > 1 else (distinct[0] or span) / 10
        most = abs(multiplier / 5 * gap)
    most = most or abs(multiplier * span / 50)
    noise = runif(values.size, -most, most).reshape(values.shape, order="F")
    return shaped_like(x, np.add(noise, values, noise))
