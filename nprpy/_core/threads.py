"""One shared thread pool for kernels that release the GIL.

How work is cut into tasks never depends on the number of threads, so neither do the results.
"""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Costs are rough nanoseconds on one core.
_WORTH_SHARING = 200_000
_SHORTEST_BLOCK = 100_000
_LONGEST_BLOCK = 50_000_000  # Python sees Ctrl-C only between blocks
_USUAL_BLOCK_COUNT = 16
_TOO_LONG_TO_WAIT = 300_000_000

_local = threading.local()
_counting = threading.Lock()


@functools.cache
def _cores() -> int:
    """What the CPU affinity and a container's quota allow."""
    with _counting:
        import joblib

    return int(joblib.cpu_count())


def thread_count() -> int:
    """The cores that this process may use, capped by ``OMP_NUM_THREADS``."""
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if not cap.isdecimal():
        return _cores()
    return min(_cores(), int(cap)) if int(cap) > 1 else 1


@functools.cache
def _inbox(helper: int) -> SimpleQueue[Callable[[], None]]:
    """The jobs of one helper thread. An executor's futures would triple the cost of sharing."""
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    threading.Thread(target=serve, name=f"nprpy-{helper}", daemon=True).start()
    return jobs


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_inbox.cache_clear)  # a child inherits no threads
    os.register_at_fork(after_in_child=_cores.cache_clear)
    # A child that is forked in the middle of an import would wait for it forever.
    os.register_at_fork(
        before=_counting.acquire,
        after_in_parent=_counting.release,
        after_in_child=_counting.release,
    )


def map_tasks(function: Callable[[T], R], tasks: Sequence[T], *, cost: float) -> list[R]:
    """`function` of each task, in order; on several threads if the total `cost` (ns) is high."""
    alone = cost < _WORTH_SHARING or getattr(_local, "sharing", False)
    helpers = 0 if alone else min(thread_count(), len(tasks)) - 1
    if helpers < 1:
        return [function(task) for task in tasks]

    results: dict[int, R] = {}
    errors: list[BaseException] = []
    pending = iter(range(len(tasks)))

    def work() -> None:
        _local.sharing = True
        try:
            for position in pending:
                results[position] = function(tasks[position])
        finally:
            _local.sharing = False
            for _ in pending:  # after an error or Ctrl-C, leave nothing for the others
                pass

    def assist(busy: threading.Lock) -> None:
        with busy:
            try:
                work()
            except BaseException as error:
                errors.append(error)

    locks = [threading.Lock() for _ in range(helpers)]
    for helper, busy in enumerate(locks):
        _inbox(helper).put(functools.partial(assist, busy))
    try:
        work()
    finally:
        for busy in locks:
            with busy:  # a helper that starts after this finds no task left
                pass
    if errors:
        raise errors[0]
    return [results.pop(position) for position in range(len(tasks))]


def interruptibly(function: Callable[[], R], *, cost: float) -> R:
    """One call that cannot be cut into blocks, but releases the GIL, as `numpy.linalg` does.

    A long one gets a thread of its own, so that Ctrl-C ends the wait for it. It then runs to its
    end unobserved, so it may write only to arrays that belong to the interrupted call.
    """
    if cost < _TOO_LONG_TO_WAIT:
        return function()
    executor = ThreadPoolExecutor(1, thread_name_prefix="nprpy")
    future = executor.submit(function)
    executor.shutdown(wait=False)
    while not wait([future], timeout=0.1).done:  # on Windows a wait without end ignores Ctrl-C
        pass
    return future.result()


def map_blocks(function: Callable[[int, int], R], count: int, *, cost_each: float) -> list[R]:
    """`function(start, stop)` over consecutive blocks of `count` items of `cost_each` ns."""
    cost = count * cost_each
    if cost < _WORTH_SHARING:
        return [function(0, count)]
    block_cost = min(max(cost / _USUAL_BLOCK_COUNT, _SHORTEST_BLOCK), _LONGEST_BLOCK)
    size = int(block_cost / cost_each) + 1
    starts = range(0, count, size)
    return map_tasks(lambda start: function(start, min(start + size, count)), starts, cost=cost)
