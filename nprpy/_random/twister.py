"""Kernels that draw from the stream: the Mersenne Twister of Matsumoto and Nishimura (1998).

A state is one uint32 array: the 624 words, their tempered outputs, the position of the next
output, and whether indices are drawn by rounding. Kernels that allocate nothing are compiled with
``_nrt=False``, because counting references to the state would cost more than a draw.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from nprpy._core.kernel import CALLEE, kernel
from nprpy._core.types import Floats

State: TypeAlias = NDArray[np.uint32]

WORDS = 624
POSITION = 2 * WORDS
ROUNDING = POSITION + 1
STATE_SIZE = ROUNDING + 1

_LAG = 397
_FOR_ZERO_WORD = 0.5 / (2**32 - 1)
_CENTRAL = 0.425
_CHUNK = 512


@kernel(**CALLEE)
def _twist(high: int, low: int, lagged: int) -> int:
    joined = (high & 0x80000000) | (low & 0x7FFFFFFF)
    return lagged ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DF)


@kernel(**CALLEE)
def _regenerate(state: State) -> None:
    for i in range(WORDS - _LAG):
        state[i] = _twist(state[i], state[i + 1], state[i + _LAG])
    for i in range(_LAG - 1):
        j = i + WORDS - _LAG
        state[j] = _twist(state[j], state[j + 1], state[i])
    state[WORDS - 1] = _twist(state[WORDS - 1], state[0], state[_LAG - 1])
    for i in range(WORDS):
        word = np.uint32(state[i] ^ (state[i] >> 11))
        word = np.uint32(word ^ ((word << 7) & 0x9D2C5680))
        word = np.uint32(word ^ ((word << 15) & 0xEFC60000))
        state[WORDS + i] = word ^ (word >> 18)
    state[POSITION] = 0


@kernel(forceinline=True, **CALLEE)
def _next_word(state: State) -> int:
    if state[POSITION] >= WORDS:
        _regenerate(state)
    position = state[POSITION]
    state[POSITION] = position + 1
    word: int = state[np.uint32(WORDS + position)]
    return word


@kernel(**CALLEE)
def _to_uniform(word: int) -> float:
    return word * 2.0**-32 if word else _FOR_ZERO_WORD


@kernel(forceinline=True, _nrt=False)
def draw_uniform(state: State) -> float:
    """The next ``runif(1)``."""
    return _to_uniform(_next_word(state))


@kernel(forceinline=True, _nrt=False)
def peek_uniform(state: State) -> float:
    """The next uniform, left in the stream."""
    u = draw_uniform(state)
    state[POSITION] -= 1
    return u


@kernel(forceinline=True, _nrt=False)
def draw_index(state: State, count: int) -> int:
    """A position below `count` ≥ 1: the next ``sample(count, 1) - 1``."""
    if state[ROUNDING]:
        return int(count * draw_uniform(state))
    mask = count - 1
    for shift in (1, 2, 4, 8, 16, 32):
        mask |= mask >> shift
    while True:
        value = _next_word(state) >> 16
        rest = mask >> 15
        while rest:
            value = (value << 16) | (_next_word(state) >> 16)
            rest >>= 16
        if value & mask < count:
            return value & mask


@kernel(**CALLEE)
def _fine_uniform(first: float, second: float) -> float:
    """Two uniforms joined into one that reaches far into the normal's tails."""
    return (int(2.0**27 * first) + second) * 2.0**-27


@kernel(**CALLEE)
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


@kernel(**CALLEE)
def _central_quantile(p: float) -> float:
    q = p - 0.5
    r = 0.180625 - q * q
    return q * _degree_seven(_CENTRE_ABOVE, r) / _degree_seven(_CENTRE_BELOW, r)


@kernel(**CALLEE)
def _tail_quantile(p: float) -> float:
    r = math.sqrt(-math.log(min(p, 1 - p)))
    if r <= 5:
        size = _degree_seven(_NEAR_ABOVE, r - 1.6) / _degree_seven(_NEAR_BELOW, r - 1.6)
    else:
        size = _degree_seven(_FAR_ABOVE, r - 5) / _degree_seven(_FAR_BELOW, r - 5)
    return math.copysign(size, p - 0.5)


@kernel(forceinline=True, _nrt=False)
def draw_fine_uniform(state: State) -> float:
    """The probability whose quantile is the next normal."""
    first = draw_uniform(state)
    return _fine_uniform(first, draw_uniform(state))


@kernel(forceinline=True, _nrt=False)
def draw_fine_and_uniform(state: State) -> tuple[float, float]:
    """`draw_fine_uniform`, and the next uniform, used up only if the first is below 0.5."""
    word = _next_word(state)
    p, u = _fine_uniform(_to_uniform(word), draw_uniform(state)), peek_uniform(state)
    state[POSITION] += word < 2**31  # known long before p is, and with no branch to mispredict
    return p, u


@kernel(forceinline=True, _nrt=False)
def normal_quantile(p: float) -> float:
    return _central_quantile(p) if abs(p - 0.5) <= _CENTRAL else _tail_quantile(p)


@kernel(_nrt=False)
def draw_normal(state: State) -> float:
    """The next ``rnorm(1)``."""
    return normal_quantile(draw_fine_uniform(state))


@kernel(_nrt=False)
def fill_uniform(state: State, out: Floats) -> None:
    """Fill `out` with the next uniforms, in runs that vectorise."""
    done = 0
    while done < len(out):
        if state[POSITION] >= WORDS:
            _regenerate(state)
        words = state[WORDS + state[POSITION] : POSITION]
        run = out[done : done + len(words)]
        for i in range(len(run)):
            run[i] = _to_uniform(words[i])
        state[POSITION] += len(run)
        done += len(run)


@kernel
def fill_fine_uniform(state: State, out: Floats) -> None:
    """Fill `out` with the probabilities whose quantiles are the next normals."""
    pairs = np.empty(2 * _CHUNK)
    for start in range(0, len(out), _CHUNK):
        run = out[start : start + _CHUNK]
        fill_uniform(state, pairs[: 2 * len(run)])
        for i in range(len(run)):
            run[i] = _fine_uniform(pairs[2 * i], pairs[2 * i + 1])


@kernel
def to_normal_quantiles(values: Floats) -> None:
    """Replace probabilities strictly between 0 and 1 by their normal quantiles."""
    tails = np.empty(_CHUNK, np.uint32)
    tail_values = np.empty(_CHUNK)
    for start in range(0, len(values), _CHUNK):
        run = values[start : start + _CHUNK]
        count = 0
        for i in range(len(run)):  # without a branch, which would be mispredicted
            tails[count] = i
            tail_values[count] = run[i]
            count += abs(run[i] - 0.5) > _CENTRAL
        for i in range(len(run)):
            run[i] = _central_quantile(run[i])
        for k in range(count):
            run[tails[k]] = _tail_quantile(tail_values[k])
