"""Refusal of requests that cannot fit in memory or cannot finish."""

import contextlib
import sys
from pathlib import Path

#: About an hour of arithmetic on one core.
MOST_OPERATIONS = 1e13

_ALWAYS_FITS = 2**26
# A container's quota, under cgroups 2 and 1. psutil reports the host's memory there.
_QUOTA_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """The bytes that one request may take: half of the machine's memory, or of a lower cap."""
    import psutil

    caps = [psutil.virtual_memory().total]
    for file in _QUOTA_FILES:
        with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
            caps.append(int(Path(file).read_text()))
    if sys.platform != "win32":
        import resource

        caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return int(min(cap for cap in caps if cap > 0)) // 2


def require_memory(doubles: float, what: str, way_out: str) -> None:
    """Raise `ValueError` if `what`, which needs memory for `doubles` numbers, cannot fit."""
    size = 8.0 * doubles
    if size > _ALWAYS_FITS and size > (limit := memory_limit()):
        raise ValueError(
            f"{what} would need {size / 1e9:,.1f} GB of memory, and the limit on this machine is "
            f"{limit / 1e9:,.1f} GB; {way_out}"
        )


def require_time(operations: float, what: str, way_out: str) -> None:
    """Raise `ValueError` if `what`, which takes so many arithmetic `operations`, cannot finish."""
    if operations > MOST_OPERATIONS:
        raise ValueError(
            f"{what} would take about {operations:.1e} operations, and the limit is "
            f"{MOST_OPERATIONS:.0e}; {way_out}"
        )
