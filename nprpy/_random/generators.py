"""Random variates, drawn as R draws them."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nprpy._base.values import recycled, shaped_like
from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats
from nprpy._random import twister, variate_kernels
from nprpy._random.state import stream

_BLOCK = 2**20
_CONVERTED = 2**14
_LARGEST_SIZE = 2**31 - 2


def blocks(count: int) -> Iterator[slice]:
    """Pieces of a long draw, between which Python can see Ctrl-C."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def _filled(filler: Callable[..., None], count: int, *parameters: Floats) -> Floats:
    """Run a kernel over a new array. A parameter has one value, or one per draw."""
    out = np.empty(count)
    with stream() as state:
        for block in blocks(count):
            filler(state, out[block], *[p[block] if len(p) > 1 else p for p in parameters])
    return out


def uniforms(count: int) -> Floats:
    """The next `count` standard uniforms."""
    return _filled(twister.fill_uniform, count)


def normals(count: int) -> Floats:
    """The next `count` standard normals."""
    out = _filled(twister.fill_fine_uniform, count)
    map_blocks(lambda start, stop: twister.to_normal_quantiles(out[start:stop]), count, cost_each=4)
    return out


def _arguments(n: Data, **parameters: Data) -> tuple[int, list[Floats]]:
    """The number of draws, and each parameter with one value or recycled to one per draw."""
    several = not isinstance(n, int | float) and np.size(n) != 1
    count = int(np.size(n)) if several else checks.integer(n, "n", at_least=0, truncate=True)
    require_memory(count, f"{count:,} random numbers", "lower 'n'")
    per_draw = []
    for name, value in parameters.items():
        values = checks.for_kernel(to_floats(value, name).ravel("F"))
        if count and not values.size:
            raise ValueError(f"{name!r} is empty")
        per_draw.append(values if len(values) in (1, count) else recycled(values, count))
    return count, per_draw


def _variates(
    count: int,
    parameters: list[Floats],
    draw: Callable[..., Floats],
    regular: Any,
    otherwise: Callable[[], Any],
) -> Floats:
    """`draw` where the parameters are `regular`; the others use up nothing of the stream.

    `otherwise` gives the value of a degenerate distribution, and NaN for invalid parameters.
    """
    if regular.all():
        return draw(count, *parameters)
    out = np.array(np.broadcast_to(otherwise(), count), dtype=np.float64)
    regular = np.broadcast_to(regular, count)
    out[regular] = draw(int(regular.sum()), *[p[regular] if len(p) > 1 else p for p in parameters])
    if np.isnan(out).any():
        warn("NAs produced: some parameters are missing or out of range")
    return out


def _scaled(values: Floats, scale: Floats) -> Floats:
    if len(scale) != 1 or scale[0] != 1:
        values *= scale
    return values


def _stretched(values: Floats, shift: Floats, scale: Floats) -> Floats:
    values = _scaled(values, scale)
    if len(shift) != 1 or shift[0] != 0:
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
    finite = np.isfinite(low) & np.isfinite(high)
    return _variates(
        count,
        [low, high],
        lambda count, low, high: _stretched(uniforms(count), low, high - low),
        finite & (low < high),
        lambda: np.where(finite & (low == high), low, math.nan),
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
    valid = (spread >= 0) & (spread < math.inf)
    return _variates(
        count,
        [centre, spread],
        lambda count, centre, spread: _stretched(normals(count), centre, spread),
        valid & (spread > 0) & np.isfinite(centre),
        lambda: np.where(valid, centre, math.nan),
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
        lambda count, rates: _scaled(_filled(variate_kernels.fill_exponential, count), 1 / rates),
        (rates > 0) & (rates < math.inf),
        lambda: np.where(rates == math.inf, 0, math.nan),
    )


def gamma_scale(rate: Data, scale: Data) -> Data:
    """The scale of a gamma distribution that is given by its rate or by its scale."""
    with np.errstate(divide="ignore"):
        from_rate = 1 / to_floats(rate, "rate")
    if scale is not None and (from_rate != 1).any():
        raise TypeError("give 'rate' or 'scale', not both")
    return from_rate if scale is None else scale


def _gammas(count: int, shape: Floats, scale: Floats) -> Floats:
    positive = (shape > 0) & (scale > 0)
    is_zero = (shape >= 0) & (scale >= 0)
    return _variates(
        count,
        [shape, scale],
        lambda count, a, scale: _scaled(_filled(variate_kernels.fill_gamma, count, a), scale),
        positive & (shape < math.inf) & (scale < math.inf),
        lambda: np.where(positive, math.inf, np.where(is_zero, 0, math.nan)),
    )


@r_call("stats::rgamma")
def rgamma(n: Data, shape: Data, rate: Data = 1, scale: Data = None) -> Floats:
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


@r_call("stats::rchisq", lacks=("ncp",))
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
    return _gammas(count, np.where(freedom < math.inf, freedom / 2, math.nan), np.array([2.0]))


@r_call("stats::rt", lacks=("ncp",))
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
    draw = functools.partial(_filled, variate_kernels.fill_student)
    return _variates(count, [freedom], draw, freedom > 0, lambda: math.nan)


def _counts(values: Floats) -> Array:
    """Integers, unless there is a NaN or a count too large for them."""
    if not values.max(initial=0) < 2.0**53:
        return values
    counts = values.view(np.int64)
    for start in range(0, len(values), _CONVERTED):  # in place, without a second long array
        counts[start : start + _CONVERTED] = values[start : start + _CONVERTED].astype(np.int64)
    return counts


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
    draw = functools.partial(_filled, variate_kernels.fill_poisson)
    regular = (means > 0) & (means < math.inf)
    return _counts(
        _variates(count, [means], draw, regular, lambda: np.where(means == 0, 0, math.nan))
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
    if (sizes[valid] > _LARGEST_SIZE).any():
        raise ValueError(f"'size' must be at most {_LARGEST_SIZE:,}; use rpois or rnorm beyond")
    draw = functools.partial(_filled, variate_kernels.fill_binomial)
    regular = (valid & (sizes > 0)) & ((probs > 0) & (probs < 1))

    def certain() -> Any:
        possible = valid & (probs >= 0) & (probs <= 1)
        return np.where(possible, np.where(probs == 1, sizes, 0), math.nan)

    return _counts(_variates(count, [sizes, probs], draw, regular, certain))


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
    finite = values.ravel() if checks.all_finite(values) else values[np.isfinite(values)]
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
