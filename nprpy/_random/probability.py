"""What the density, distribution and quantile functions share."""

import functools
import math
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, cast, overload

import numpy as np
import scipy

from nprpy._base.values import recycled, shaped_like
from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.types import Bools, Data, Floats
from nprpy._random.generator_kernels import STIRLING_SERIES

_BLOCK = 2**14
_SMALLEST = 1e-300
_WHOLE_SLACK = 1e-7
_QUANTILE_SLACK = 64 * 2.0**-52

P = ParamSpec("P")


class Vectorised(Protocol[P]):
    """For type checkers: plain numbers give a number, and anything else an array."""

    @overload
    def __call__(self, *args: float, **kwargs: float) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Floats: ...


def distribution(
    name: str, has_ncp: bool = False
) -> Callable[[Callable[P, Floats | float]], Vectorised[P]]:
    """`r_call` for the d, p or q function of R's stats package called `name`."""
    return cast(Any, r_call(f"stats::{name}", lacks={"ncp": 0} if has_ncp else ()))  # type: ignore[no-any-return]


def elementwise(
    function: Callable[..., Floats], valid: Callable[..., Any], **arguments: Data
) -> Floats | float:
    """`function` of the recycled arguments, in the shape of the first of the longest.

    `valid` gets all but the first argument; elsewhere the result is NaN.
    """
    arrays = [to_floats(value, name) for name, value in arguments.items()]
    longest = max(range(len(arrays)), key=lambda i: arrays[i].size or math.inf)
    count, shape = arrays[longest].size, arrays[longest].shape
    order: Any = "C" if all(a.size == 1 or a.shape == shape for a in arrays) else "F"
    flat = [
        a.ravel(order) if a.size in (1, count) else recycled(a.ravel("F"), count) for a in arrays
    ]
    out, made_nan = np.empty(count), False
    for start in range(0, count, _BLOCK):  # blocks keep temporaries small, and let Ctrl-C through
        rows = slice(start, start + _BLOCK)
        parts = [a[rows] if len(a) > 1 else a for a in flat]
        out[rows], is_new_nan = _evaluate(function, valid, *parts)
        made_nan |= is_new_nan
    if made_nan:
        warn("NaNs produced: some arguments are out of range")
    source = list(arguments.values())[longest]
    shaped = out.reshape(shape or max((a.shape for a in arrays), key=len), order=order)
    return cast("Floats | float", shaped_like(source, shaped))


def _evaluate(
    function: Callable[..., Floats], valid: Callable[..., Any], *arguments: Floats
) -> tuple[Floats, bool]:
    """The function's values, and whether any is NaN though none of its arguments is."""
    x, *parameters = arguments
    with np.errstate(all="ignore"):
        usable = valid(*parameters)
        is_usable = usable.all()
        values = function(x if is_usable else np.where(usable, x, math.nan), *parameters)
        if is_usable and not math.isnan(values.sum() + x.sum()):
            return values, False
    missing = functools.reduce(np.logical_or, map(np.isnan, arguments))
    values = np.where(missing | ~usable, math.nan, values)
    return values, bool((np.isnan(values) & ~missing).any())


def from_log(log_density: Callable[..., Floats], log: bool) -> Callable[..., Floats]:
    """The density, or its logarithm if `log`."""
    return log_density if checks.flag(log, "log") else lambda *a: np.exp(log_density(*a))


def tail_flags(lower_tail: bool, log_p: bool) -> tuple[bool, bool]:
    return checks.flag(lower_tail, "lower_tail"), checks.flag(log_p, "log_p")


def log_poisson(k: Floats, mean: Floats) -> Floats:
    """log(λᵏe^−λ/k!) for real k ≥ 0. Above 15 it takes Loader's (2000) form, which is stable."""
    plain = scipy.special.xlogy(k, mean) - mean - scipy.special.gammaln(k + 1)
    if (k > 15).any():
        gap = mean - k
        log_ratio = np.where(2 * mean > k, np.log1p(gap / k), np.log(mean / k))
        stirling_error = np.polyval(STIRLING_SERIES[::-1], 1 / (k * k)) / k
        stable = k * log_ratio - gap - stirling_error - 0.5 * np.log(2 * math.pi * k)
        plain = np.where(k > 15, stable, plain)
    return np.where(np.isinf(k) | np.isinf(mean), -math.inf, plain)


def whole_counts(x: Floats) -> tuple[Floats, Bools]:
    """The nearest counts, and where `x` is one."""
    nearest = np.rint(x)
    fraction = np.abs(x - nearest) > _WHOLE_SLACK * np.maximum(np.abs(x), 1)
    if fraction.any():
        warn(f"'x' holds {x[fraction][0]:g}, which is not a whole number and has probability 0")
    return nearest, ~fraction & (nearest >= 0)


def count_below(q: Floats) -> Floats:
    """The largest count that `q` reaches, allowing for rounding."""
    return np.where(q < 0, -1, np.floor(q + _WHOLE_SLACK))


def _logged(tail: Floats, other: Floats, far_out: Callable[..., Floats], *a: Floats) -> Floats:
    """log(tail), by `far_out` of the arguments where the tail itself underflows."""
    result = np.where(tail < 0.5, np.log(tail), np.log1p(-other))
    if (tiny := tail < _SMALLEST).any():
        exact = far_out(*(np.broadcast_to(values, tiny.shape)[tiny] for values in a))
        result[tiny] = np.where(np.isnan(exact), result[tiny], exact)
    return result


def _log_continued_fraction(
    numerator: Callable[[int], Any], denominator: Callable[[int], Any]
) -> Floats:
    """log(b₀ + a₁/(b₁ + a₂/(b₂ + …))), which settles within a few terms far out in a tail."""
    value = denominator(60)
    for k in range(60, 0, -1):
        value = denominator(k - 1) + numerator(k) / value
    return np.asarray(np.log(value))


def gamma_tail(shape: Floats, x: Floats, lower: bool, log: bool) -> Floats:
    """A tail of the gamma distribution of unit scale."""
    special = scipy.special
    inside = np.maximum(x, 0)
    tail = (special.gammainc if lower else special.gammaincc)(shape, inside)
    tail = np.where(x <= 0, float(not lower), tail) if (shape == 0).any() else tail
    if not log:
        return np.asarray(tail)

    def far_out(a: Floats, x: Floats) -> Floats:  # DLMF 8.9.1 and 8.9.2, the second contracted
        if lower:
            fraction = _log_continued_fraction(
                lambda k: (k // 2 if k % 2 == 0 else -a - k // 2) * x, lambda k: a + k
            )
        else:
            fraction = _log_continued_fraction(lambda k: k * (a - k), lambda k: x - a + 2 * k + 1)
        return np.asarray(np.log(a) + log_poisson(a, x) - fraction)

    return _logged(tail, gamma_tail(shape, x, not lower, False), far_out, shape, inside)


def log_beta_tail(tail: Floats, other: Floats, a: Floats, b: Floats, x: Floats) -> Floats:
    """The log of `tail`, which is the incomplete beta ratio Iₓ(a, b) and 1 − `other`."""

    def far_out(a: Floats, b: Floats, x: Floats) -> Floats:  # DLMF 8.17.22
        def numerator(k: int) -> Any:
            m = k // 2
            above = -(a + m) * (a + b + m) if k % 2 else m * (b - m)
            return above * x / ((a + k - 1) * (a + k))

        front = a * np.log(x) + b * np.log1p(-x) - np.log(a) - scipy.special.betaln(a, b)
        return np.asarray(front - _log_continued_fraction(numerator, lambda k: 1.0))

    return _logged(tail, other, far_out, a, b, x)


def smaller_tail(p: Floats, lower: bool, log: bool) -> tuple[Floats, Bools]:
    """The probability of the smaller tail, NaN if `p` is none, and where that is the lower tail."""
    if log and ((p < math.log(_SMALLEST)) & (p > -math.inf)).any():
        raise ValueError(f"'p' must be at least {math.log(_SMALLEST):.0f} with log_p=True")
    given, other = (np.exp(p), -np.expm1(p)) if log else (p, 1 - p)
    smaller = np.minimum(given, other)
    return np.where(smaller >= 0, smaller, math.nan), (given <= other) == lower


def count_quantile(
    p: Floats,
    lower: bool,
    log: bool,
    tail: Callable[..., Floats],
    cumulants: tuple[Floats, Floats, Floats],
    largest: Any,
    *parameters: Floats,
) -> Floats:
    """The smallest count at which `tail(count, *parameters)` passes `p`, searched from a guess."""
    smaller, is_lower = smaller_tail(p, lower, log)
    mean, variance, skew = cumulants
    z = np.where(is_lower, 1, -1) * scipy.special.ndtri(smaller)
    guess = np.clip(np.rint(mean + np.sqrt(variance) * z + skew * (z * z - 1) / 6), 0, largest)
    result = np.where((variance == 0) & (smaller > 0), mean, guess)
    result = np.where(smaller == 0, np.where(is_lower, 0, largest), result)
    rows = np.flatnonzero((smaller > 0) & (variance > 0) & (result < 2.0**52))
    # Rounding in a probability that was itself computed must not move the count up.
    target = p * (1 + _QUANTILE_SLACK * (1 if lower == log else -1))

    def reached(counts: Floats, rows: Any) -> Bools:
        own, *rest = [a[rows] if len(a) > 1 else a for a in (target, *parameters)]
        value = tail(counts, *rest)
        return np.asarray((counts >= 0) & ~(value < own if lower else value > own))

    # `low` never reaches p and `high` always does; one starts out unknown.
    passes = reached(result[rows], rows)
    low, high = np.where(passes, -math.inf, result[rows]), np.where(passes, result[rows], math.inf)
    step = 1.0
    while len(rows):
        trial = np.where(np.isinf(high), low + step, np.floor((low + high) / 2))
        trial = np.where(np.isinf(low), high - step, trial)
        passes = reached(trial, rows)
        low, high = np.where(passes, low, trial), np.where(passes, trial, high)
        result[rows] = high
        is_open = (high - low > 1) & (low < 2.0**52)
        rows, low, high, step = rows[is_open], low[is_open], high[is_open], 2 * step
    return result
