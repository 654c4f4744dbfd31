"""Guarantee: one writer at a time in a repository, across its worktrees; a killed writer frees it at once."""

import os
import sys
import threading
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress

from . import limits
from .errors import Refusal
from .root import Location


@contextmanager
def repository_lock(location: Location, seconds: float = limits.LOCK_SECONDS) -> Generator[None]:
    from filelock import FileLock, Timeout  # Slow to import, and reads do not need it.

    lock = FileLock(location.state / "lock")
    deadline = time.monotonic() + seconds
    try:
        location.make_state()
        with _front_of_queue(f"{location.state}/queue", seconds):
            lock.acquire(timeout=max(0.0, deadline - time.monotonic()), poll_interval=0.001)
    except Timeout:
        raise Refusal(
            f"Another writer has held the repository lock past the limit of {seconds:g} s. "
            "Nothing was written; call again."
        ) from None
    except OSError as error:
        raise Refusal(f"Nothing was written: {location.state} cannot be used ({error.strerror}).") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _front_of_queue(path: str, seconds: float) -> Generator[None]:
    """Wait asleep until this writer is the next. It only makes the wait fair: the lock is what excludes.

    A lock with a time limit has to be polled. Many pollers slow the holder down, and an unlucky one starves.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    def wait(duplicate: int) -> None:
        with suppress(OSError):
            fcntl.flock(duplicate, fcntl.LOCK_EX)
        os.close(duplicate)

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            # The place is held while either descriptor is open, so a waiter that gave up frees it by itself.
            waiter = threading.Thread(target=wait, args=(os.dup(descriptor),), daemon=True)
            waiter.start()
            waiter.join(seconds)
        yield
    finally:
        os.close(descriptor)
