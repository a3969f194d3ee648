"""Working arrays that each thread keeps, since making them costs as much as a small fit does."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_KEPT = 8
_local = threading.local()


def reused(make: Callable[..., T], *shape: Hashable) -> T:
    """``make(*shape)``, or what that gave this thread before. It must be small."""
    kept: dict[Hashable, Any] = vars(_local).setdefault("kept", {})
    room: T | None = kept.get((make, shape))
    if room is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        room = kept[make, shape] = make(*shape)
    return room
