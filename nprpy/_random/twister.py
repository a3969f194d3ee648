"""Kernels that draw from the stream: the Mersenne Twister of Matsumoto and Nishimura (1998).

A state is one uint32 array: the 624 words, the last few outputs of the round before, the tempered
outputs of this round, the position of the next output, and whether indices are drawn by rounding.

A kernel can thus read ahead from `upcoming`, and then set ``state[POSITION]`` past what it has
used. That lets long draws vectorise, and lets `sample` reject an index without a branch.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats

State: TypeAlias = NDArray[np.uint32]

WORDS = 624
_AHEAD = 32
POSITION = 2 * WORDS + _AHEAD
ROUNDING = POSITION + 1
STATE_SIZE = ROUNDING + 1

_LAG = 397
_FOR_ZERO_WORD = 0.5 / (2**32 - 1)
_CENTRAL = 0.425
# Just below the quantile at which the central formula, which keeps rising, stops being accurate.
_NEAR_TAIL = 1.439


@kernel(inner=True)
def _twist(high: int, low: int, lagged: int) -> int:
    joined = (high & 0x80000000) | (low & 0x7FFFFFFF)
    return lagged ^ (joined >> 1) ^ (0x9908B0DF if joined & 1 else 0)


@kernel(inner=True)
def _regenerate(state: State) -> None:
    """Make the next round. The recurrence is split where it wraps, so that it vectorises."""
    for i in range(WORDS - _LAG):
        state[i] = _twist(state[i], state[i + 1], state[i + _LAG])
    for i in range(_LAG - 1):
        j = i + WORDS - _LAG
        state[j] = _twist(state[j], state[j + 1], state[i])
    state[WORDS - 1] = _twist(state[WORDS - 1], state[0], state[_LAG - 1])
    for i in range(_AHEAD):
        state[WORDS + i] = state[2 * WORDS + i]
    for i in range(WORDS):
        word = np.uint32(state[i] ^ (state[i] >> 11))
        word = np.uint32(word ^ ((word << 7) & 0x9D2C5680))
        word = np.uint32(word ^ ((word << 15) & 0xEFC60000))
        state[WORDS + _AHEAD + i] = word ^ (word >> 18)
    state[POSITION] -= WORDS


@kernel(inner=True, forceinline=True)
def upcoming(state: State) -> int:
    """The position of the next output, from which 32 can be read."""
    if state[POSITION] > POSITION - _AHEAD:
        _regenerate(state)
    return int(np.int64(state[POSITION]))


@kernel(inner=True, forceinline=True)
def to_uniform(word: int) -> float:
    return max(word * 2.0**-32, _FOR_ZERO_WORD)


@kernel(inner=True, forceinline=True)
def _to_fine_uniform(first: int, second: int) -> float:
    """Two words joined into the probability whose quantile is a normal draw."""
    return (np.int32(first >> 5) + to_uniform(second)) * 2.0**-27


@kernel(forceinline=True)
def draw_uniform(state: State) -> float:
    """The next ``runif(1)``."""
    at = upcoming(state)
    state[POSITION] = at + 1
    return to_uniform(state[at])


@kernel(inner=True, forceinline=True)
def index_mask(count: int) -> int:
    """The bits that positions below `count` ≥ 1 need."""
    mask = count - 1
    for shift in (1, 2, 4, 8, 16, 32):
        mask |= mask >> shift
    return mask


@kernel(inner=True, forceinline=True)
def try_index(state: State, at: int, count: int, mask: int) -> tuple[int, int]:
    """A candidate, to be rejected unless it is below `count`, and the position after its words."""
    if state[ROUNDING]:
        return int(count * to_uniform(state[at])), at + 1
    value, used = np.int64(state[at] >> 16), 1
    for bits in (15, 31, 47):
        if mask >> bits:
            value, used = (value << 16) | np.int64(state[at + used] >> 16), used + 1
    return int(value & mask), at + used


@kernel(forceinline=True)
def draw_index(state: State, count: int) -> int:
    """A position below `count` ≥ 1: the next ``sample(count, 1) - 1``."""
    mask, value = index_mask(count), count
    while value >= count:
        value, state[POSITION] = try_index(state, upcoming(state), count, mask)
    return value


@kernel(inner=True)
def _degree_seven(c: tuple[float, ...], x: float) -> float:
    high = ((c[7] * x + c[6]) * x + c[5]) * x + c[4]
    return (((high * x + c[3]) * x + c[2]) * x + c[1]) * x + c[0]


# The rational approximations of Wichura (1988), algorithm AS 241, constant terms first.
# fmt: off
_CENTRE_ABOVE = (
    3.387132872796366608, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
    45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727)
_CENTRE_BELOW = (
    1.0, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077,
    21213.794301586595867, 39307.89580009271061, 28729.085735721942674, 5226.495278852854561)
_NEAR_ABOVE = (
    1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055, 3.64784832476320460504,
    1.27045825245236838258, 0.24178072517745061177, 0.0227238449892691845833,
    7.7454501427834140764e-4)
_NEAR_BELOW = (
    1.0, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455,
    0.14810397642748007459, 0.0151986665636164571966, 5.475938084995344946e-4,
    1.05075007164441684324e-9)
_FAR_ABOVE = (
    6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358, 0.29656057182850489123,
    0.026532189526576123093, 0.0012426609473880784386, 2.71155556874348757815e-5,
    2.01033439929228813265e-7)
_FAR_BELOW = (
    1.0, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525,
    7.868691311456132591e-4, 1.8463183175100546818e-5, 1.4215117583164458887e-7,
    2.04426310338993978564e-15)
# fmt: on


@kernel(inner=True, forceinline=True)
def _central_quantile(p: float) -> float:
    q = p - 0.5
    r = 0.180625 - q * q
    return q * _degree_seven(_CENTRE_ABOVE, r) / _degree_seven(_CENTRE_BELOW, r)


@kernel
def normal_quantile(p: float) -> float:
    """The standard normal quantile of a probability strictly between 0 and 1."""
    if abs(p - 0.5) <= _CENTRAL:
        return _central_quantile(p)
    r = math.sqrt(-math.log(min(p, 1 - p)))
    if r <= 5:
        size = _degree_seven(_NEAR_ABOVE, r - 1.6) / _degree_seven(_NEAR_BELOW, r - 1.6)
    else:
        size = _degree_seven(_FAR_ABOVE, r - 5) / _degree_seven(_FAR_BELOW, r - 5)
    return math.copysign(size, p - 0.5)


@kernel(inner=True)
def draw_normal(state: State) -> float:
    """The next ``rnorm(1)``."""
    at = upcoming(state)
    state[POSITION] = at + 2
    return normal_quantile(_to_fine_uniform(state[at], state[at + 1]))


@kernel
def fill_uniform(state: State, out: Floats) -> None:
    """Fill `out` with the next uniforms, in runs that vectorise."""
    done = 0
    while done < len(out):
        words = state[upcoming(state) : POSITION]
        run = out[done : done + len(words)]
        for i in range(len(run)):
            run[i] = to_uniform(words[i])
        state[POSITION] += len(run)
        done += len(run)


@kernel
def fill_normal(state: State, out: Floats) -> None:
    """Fill `out` with the next normals.

    The central formula is applied to a whole run, which vectorises. The 15% of draws that lie in
    the tails are then corrected.
    """
    done = 0
    while done < len(out):
        words = state[upcoming(state) : POSITION]
        run = out[done : done + len(words) // 2]
        for i in range(len(run)):
            run[i] = _central_quantile(_to_fine_uniform(words[2 * i], words[2 * i + 1]))
        for i in range(len(run)):
            if abs(run[i]) > _NEAR_TAIL:
                run[i] = normal_quantile(_to_fine_uniform(words[2 * i], words[2 * i + 1]))
        state[POSITION] += 2 * len(run)
        done += len(run)
