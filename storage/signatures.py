"""Guarantee: a file whose settled signature is the same has not changed.

A status must be taken by the file's path, or with `listed`. On Windows the other ways disagree with that:
a folder's listing has no inode and may lag behind the file, and `fstat` gives another `st_ctime`.
"""

import os
import time

Signature = tuple[int, int, int, int]


def signature(status: os.stat_result) -> Signature:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def at(path: str) -> Signature | None:
    """None if there is no such file."""
    try:
        return signature(os.stat(path))
    except OSError:
        return None


def settled(status: os.stat_result) -> Signature | None:
    """The signature, unless the file is so new that a further edit could leave it the same."""
    changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    tick = 50_000_000 if changed % 1_000_000_000 else 2_100_000_000
    return signature(status) if time.time_ns() - changed > tick else None


def listed(entry: os.DirEntry[str]) -> os.stat_result:
    """What `os.stat` gives for an entry of a folder's listing."""
    status = entry.stat()
    return status if status.st_ino else os.stat(entry.path)
