"""What the hooks remember on this machine: each conversation, what they showed, and the checkpoints.

A conversation's hooks run in several processes, some at once, so this is a database in the state folder. It
is never in the store, which a team may share. Losing it costs a repeated record at worst, so it is not synced
to disk and a damaged one is started afresh.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Generator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...storage import database, personal
from ...storage.root import Location

KEPT_SECONDS = 14 * 86400
_BUSY_SECONDS = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS conversations (key TEXT PRIMARY KEY, at REAL NOT NULL, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS checkpoints (key TEXT PRIMARY KEY, at REAL NOT NULL, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS shown (at REAL NOT NULL, moment TEXT, ids TEXT, size INTEGER);
"""


class Conversation:
    def __init__(self, stored: dict[str, Any]) -> None:
        self.given: list[str] = stored.get("given", [])
        """The short ids of the records that the agent has in front of it."""
        self.topic: list[int] = stored.get("topic", [])
        """Hashes of the words of its latest prompts."""
        self.edited: list[str] = stored.get("edited", [])
        self.failures: dict[str, int] = stored.get("failures", {})
        """By a hash of the command, how often it has failed since it last worked."""
        self.settled: list[str] = stored.get("settled", [])
        """The commands whose fix need not be asked for: it was asked for, or it is in the memory."""
        self.last_failure: list[str] = stored.get("last_failure", [])
        """The hash of the command that failed last and has not worked since, and a line about it."""
        self.answered: dict[str, float] = stored.get("answered", {})
        """When each of the latest events came, by its `occasion`."""


class Showing(NamedTuple):
    at: float
    moment: str
    ids: list[str]
    size: int


class HookState:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._connection: sqlite3.Connection | None = None
        self._identity: int | None = None
        self._is_writable = True

    @property
    def _path(self) -> Path | None:
        """Asked at each use, since a project may get its first memory while a server runs."""
        if not self._is_writable:
            return None
        if not self._location.is_unused():
            return self._path_in_project
        return personal.cache_file(self._location, "hooks.sqlite") if personal.exists() else None

    @cached_property
    def _path_in_project(self) -> Path | None:
        return self._location.state / "hooks.sqlite" if self._location.can_keep_state() else None

    @contextmanager
    def conversation(self, key: str, now: float) -> Generator[Conversation]:
        """A conversation to change, which no other hook sees meanwhile. One with no key is not kept."""
        connection = self._begin()
        with connection:
            row = connection.execute("SELECT value FROM conversations WHERE key = ?", (key,)).fetchone()
            conversation = Conversation(json.loads(row[0]) if row else {})
            before = json.dumps(vars(conversation))
            yield conversation
            after = json.dumps(vars(conversation))
            if key and after != before:
                connection.execute("INSERT OR REPLACE INTO conversations VALUES (?, ?, ?)", (key, now, after))

    def log(self, showing: Showing) -> None:
        row = showing.at, showing.moment, json.dumps(showing.ids), showing.size
        self._open().execute("INSERT INTO shown VALUES (?, ?, ?, ?)", row)

    def keep_checkpoint(self, key: str, now: float, value: object) -> None:
        self._open().execute(
            "INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)", (key, now, json.dumps(value))
        )

    def amend_checkpoint(self, at: float, value: object) -> None:
        """One that was dropped or replaced meanwhile stays so."""
        self._open().execute("UPDATE checkpoints SET value = ? WHERE at = ?", (json.dumps(value), at))

    def drop_old(self, now: float) -> None:
        for table in ("conversations", "checkpoints", "shown"):
            self._open().execute(f"DELETE FROM {table} WHERE at < ?", (now - KEPT_SECONDS,))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _begin(self) -> sqlite3.Connection:
        try:
            self._open().execute("BEGIN IMMEDIATE")
            self._open().execute("SELECT 1 FROM conversations LIMIT 1").fetchall()
        except database.FAILURES as error:
            self.close()
            if database.is_busy(error):
                raise
            if self._path and database.is_damaged(error):
                database.remove(self._path)
            else:  # The file cannot be written. A server still remembers while it runs.
                self._is_writable = False
            self._open().execute("BEGIN IMMEDIATE")
        return self._open()

    def _open(self) -> sqlite3.Connection:
        if self._connection is None or (self._path and database.identity(self._path) != self._identity):
            self.close()
            self._connection = database.connect(self._path, _SCHEMA, durable=False, seconds=_BUSY_SECONDS)
            self._identity = database.identity(self._path) if self._path else None
        return self._connection


def showings(location: Location, since: float) -> list[Showing]:
    """Oldest first."""
    rows = _read(location, "SELECT at, moment, ids, size FROM shown WHERE at >= ? ORDER BY at", since)
    return [Showing(at, moment, json.loads(ids), size) for at, moment, ids, size in rows]


def times_shown(location: Location) -> Counter[str]:
    """By id, how often a record has lately borne on a prompt, a file, a failure or an attempt."""
    rows = _read(location, "SELECT ids FROM shown WHERE moment IN ('prompt', 'file', 'failure', 'attempt')")
    return Counter(id for (ids,) in rows for id in json.loads(ids))


def checkpoint(location: Location, key: str) -> Any:
    rows = _read(location, "SELECT value FROM checkpoints WHERE key = ?", key)
    return json.loads(rows[0][0]) if rows else None


def drop_checkpoints(location: Location) -> None:
    """For `forget`: the agent's last words may repeat what is to be forgotten."""
    _read(location, "DELETE FROM checkpoints")
    _read(location, "PRAGMA wal_checkpoint(TRUNCATE)")


def _read(location: Location, query: str, *values: object) -> list[Any]:
    """No rows where there is no database, or a damaged one. It creates none."""
    path = location.state / "hooks.sqlite"
    if not path.is_file():
        return []
    try:
        with closing(database.connect(path, "", durable=False, seconds=_BUSY_SECONDS)) as connection:
            return connection.execute(query, values).fetchall()
    except database.FAILURES:
        return []
