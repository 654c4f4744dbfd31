"""Guarantee: one writer at a time in a repository, across its worktrees; a killed writer frees it at once."""

from collections.abc import Generator
from contextlib import contextmanager

from . import limits
from .errors import Refusal
from .root import Location


@contextmanager
def repository_lock(location: Location, seconds: float = limits.LOCK_SECONDS) -> Generator[None]:
    from filelock import FileLock, Timeout  # Slow to import, and reads do not need it.

    lock = FileLock(location.state / "lock", timeout=seconds, poll_interval=0.002)
    try:
        location.make_state()
        lock.acquire()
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
