"""Refusal of requests that cannot fit in memory or cannot finish."""

import os
import sys

#: About an hour of arithmetic on one core.
MOST_OPERATIONS = 1e13

_ALWAYS_FITS = 2**26
_ASSUMED_MEMORY = 2**35


def memory_limit() -> int:
    """The bytes that one request may take: half of the machine's memory, or of a lower cap."""
    if sys.platform == "win32":
        return _ASSUMED_MEMORY // 2
    import resource

    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min([memory, *(cap for cap in caps if cap > 0)]) // 2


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
