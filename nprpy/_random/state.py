"""The one random stream of the process, its lock, and private streams beside it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._random.twister import POSITION, ROUNDING, STATE_SIZE, WORDS, State

# The words are iterates 52 to 675 of s ← 69069·s + 1, each of them linear in the seed.
_SKIPPED = 51
_POWERS = np.cumprod(np.r_[1, [69069] * (_SKIPPED + WORDS)], dtype=np.uint32)
_MULTIPLIERS = _POWERS[_SKIPPED + 1 :]
_INCREMENTS = np.cumsum(_POWERS, dtype=np.uint32)[_SKIPPED:-1]


class Stream:
    """A generator. Entering it takes its lock, and gives the state that kernels draw from."""

    def __init__(self, seed: int | None) -> None:
        self.lock = threading.RLock()
        self.state: State = np.zeros(STATE_SIZE, np.uint32)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self.seeded = seed is not None
        start = int.from_bytes(os.urandom(4)) if seed is None else seed % 2**32
        self.state[:WORDS] = _MULTIPLIERS * np.uint32(start) + _INCREMENTS
        self.state[POSITION] = POSITION  # every output is used up

    def __enter__(self) -> State:
        self.lock.acquire()
        return self.state

    def __exit__(self, *error: object) -> None:
        self.lock.release()


_shared = Stream(None)
_private: ContextVar[Stream | None] = ContextVar("nprpy_stream", default=None)


def _after_fork() -> None:
    """Another thread may have held the lock, and unseeded workers must not repeat each other."""
    _shared.lock = threading.RLock()
    if not _shared.seeded:
        _shared.reseed(None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def stream() -> Stream:
    """The stream to draw from: ``with stream() as state: some_kernel(state, ...)``.

    The lock is re-entrant, so the block may call `runif` and the rest, but only on its own thread.
    """
    return _private.get() or _shared


@contextmanager
def private_stream(seed: int | None) -> Iterator[None]:
    """Run a block of this thread as after ``set_seed(seed)``, leaving the shared stream alone.

    With None the block draws from the stream that is in use already.
    """
    own = _private.get() if seed is None else Stream(checks.integer(seed, "random_state"))
    token = _private.set(own)
    try:
        yield
    finally:
        _private.reset(token)


@r_call("base::set.seed")
def set_seed(
    seed: float | None,
    kind: str | None = None,
    normal_kind: str | None = None,
    sample_kind: str | None = None,
) -> None:
    """Start the random stream where R's ``set.seed`` starts it.

    Parameters
    ----------
    seed : int or None
        Truncated to an integer. None seeds from the operating system.
    kind, normal_kind : str, optional
        Only R's defaults, ``"Mersenne-Twister"`` and ``"Inversion"``, are implemented.
    sample_kind : {"Rejection", "Rounding"}, optional
        ``"Rounding"`` is the sampler of R before 3.6. As in R, the choice lasts until it is
        made again.

    Notes
    -----
    All threads share one stream. A forked process continues a seeded stream, and starts a new one
    if no seed was set. NumPy's generators are not affected.

    Examples
    --------
    >>> from nprpy import runif, set_seed
    >>> set_seed(1)
    >>> runif(2)
    array([0.26550866, 0.3721239 ])
    """
    start = None if seed is None else checks.integer(seed, "seed", truncate=True)
    for name, given, only in (
        ("kind", kind, "Mersenne-Twister"),
        ("normal_kind", normal_kind, "Inversion"),
    ):
        is_prefix = isinstance(given, str) and given and only.startswith(given)
        if given is not None and given != "default" and not is_prefix:
            raise NotImplementedError(f"set_seed(): {name!r} can only be {only!r}, not {given!r}")
    if sample_kind is not None:
        sample_kind = checks.option(
            sample_kind, "sample_kind", ("Rejection", "Rounding", "default")
        )
    current = stream()
    with current as state:
        current.reseed(start)
        if sample_kind is not None:
            state[ROUNDING] = sample_kind == "Rounding"
