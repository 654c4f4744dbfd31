"""Guarantee: many processes may open one SQLite file at once, and a damaged one is told from a busy one."""

import sqlite3
import time
from pathlib import Path

from . import limits


def connect(path: Path | None, schema: str, *, durable: bool) -> sqlite3.Connection:
    """Open a database in WAL mode and run its idempotent schema. With no path it lives in memory."""
    connection = sqlite3.connect(
        path or ":memory:", timeout=limits.LOCK_SECONDS, isolation_level=None, check_same_thread=False
    )
    deadline = time.monotonic() + limits.LOCK_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'OFF'}")
            connection.execute("PRAGMA secure_delete=ON")
            connection.executescript(schema)
            return connection
        except sqlite3.Error as error:
            # The switch to WAL does not wait for other processes as other statements do.
            if not is_busy(error) or time.monotonic() > deadline:
                connection.close()
                raise
            connection.rollback()
            time.sleep(0.005)


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def is_damaged(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def identity(path: Path) -> int | None:
    """A value that changes when the file is deleted or replaced while it is open."""
    try:
        return path.stat().st_ino
    except OSError:
        return None


def remove(path: Path) -> None:
    """Delete a database with its WAL files."""
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
