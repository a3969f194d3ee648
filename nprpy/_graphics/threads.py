"""matplotlib shares its settings and parsers between threads, so one thread draws at a time."""

import os
import threading


class _DrawingLock:
    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self.lock, self.held = threading.RLock(), threading.local()

    def __enter__(self) -> None:
        self.lock.acquire()
        vars(self.held).setdefault("locks", []).append(self.lock)

    def __exit__(self, *_: object) -> None:
        if locks := vars(self.held).get("locks"):  # none in a child forked while drawing
            locks.pop().release()


drawing_lock = _DrawingLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=drawing_lock.renew)
