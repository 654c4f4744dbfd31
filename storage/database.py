"""Guarantee: many processes may open one SQLite file at once, and a damaged one is told from a busy one."""

import sqlite3
import time
from pathlib import Path

from . import limits

FAILURES = (sqlite3.Error, UnicodeDecodeError, OSError)
"""What using a database may raise. SQLite's message about a damaged schema quotes the damaged bytes."""


class Damaged(sqlite3.DatabaseError):
    """SQLite can read the file, but it does not hold what was written."""


def connect(
    path: Path | None, schema: str, *, durable: bool, seconds: float = limits.LOCK_SECONDS
) -> sqlite3.Connection:
    """Open a database in WAL mode and run its idempotent schema. With no path it lives in memory."""
    connection = sqlite3.connect(
        path or ":memory:", timeout=seconds, isolation_level=None, check_same_thread=False
    )
    deadline = time.monotonic() + seconds
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'OFF'}")
            connection.execute("PRAGMA secure_delete=ON")
            connection.executescript(schema)
            return connection
        except FAILURES as error:
            # The switch to WAL does not wait for other processes as other statements do.
            if not is_busy(error) or time.monotonic() > deadline:
                connection.close()
                raise
            connection.rollback()
            time.sleep(0.005)


def is_busy(error: Exception) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def is_damaged(error: Exception) -> bool:
    if isinstance(error, Damaged | UnicodeDecodeError):
        return True
    if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return True
    # These two faults have no code of their own.
    return isinstance(error, sqlite3.Error) and str(error).startswith(
        ("Could not decode", "unsupported file")
    )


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


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
