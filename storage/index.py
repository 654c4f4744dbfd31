"""Guarantee: the search index holds exactly the documents that it was last given, and is rebuilt if lost.

Processes in one worktree share it. Documents come in groups, so that an unchanged group costs nothing.
"""

import sqlite3
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from . import database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS groups (name TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, name TEXT NOT NULL, key INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS documents_by_group ON documents (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words
    USING fts5(title, body, kind, tokenize = 'porter unicode61 remove_diacritics 2');
"""
# Ties go by contents: the order in which documents were added must not show in an answer.
_SEARCH = """
SELECT name, key FROM words CROSS JOIN documents ON documents.id = words.rowid
WHERE words MATCH ? ORDER BY bm25(words, 3.0, 1.0, 0.0), key, name LIMIT ?
"""


class Group(NamedTuple):
    digest: str
    keys: Collection[int]
    """A hash of each document's contents."""
    columns: Callable[[int], tuple[str, str, str]]
    """The title, body and kind of the document with a key."""


class Index:
    def __init__(self, place: Callable[[], Path | None]) -> None:
        self._place = place
        self._path: Path | None = None
        self._identity: int | None = None
        self._connection: sqlite3.Connection | None = None

    def search(self, groups: Mapping[str, Group], query: str, limit: int) -> list[tuple[str, int]]:
        """The group and key of the best matches of an FTS5 query."""
        try:
            return self._search(self._open(), groups, query, limit)
        except (sqlite3.Error, OSError) as error:
            self.close()
            if self._path and isinstance(error, sqlite3.Error) and not database.is_busy(error):
                with suppress(OSError):
                    database.remove(self._path)
            self._path, self._connection = None, database.connect(None, _SCHEMA, durable=False)
            return self._search(self._connection, groups, query, limit)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._path and database.identity(self._path) != self._identity:
            self.close()
        if self._connection is None:
            self._path = self._place()
            self._connection = database.connect(self._path, _SCHEMA, durable=False)
            self._identity = self._path and database.identity(self._path)
        return self._connection

    def _search(
        self, connection: sqlite3.Connection, groups: Mapping[str, Group], query: str, limit: int
    ) -> list[tuple[str, int]]:
        def stale() -> list[str]:
            known: dict[str, str] = dict(connection.execute("SELECT name, digest FROM groups"))
            changed = [name for name, group in groups.items() if known.get(name) != group.digest]
            return changed + [name for name in known if name not in groups]

        with connection:
            connection.execute("BEGIN")
            if stale():
                connection.rollback()
                connection.execute("BEGIN IMMEDIATE")
                for name in stale():
                    _update(connection, name, groups.get(name))
            return connection.execute(_SEARCH, (query, limit)).fetchall()


def _update(connection: sqlite3.Connection, name: str, group: Group | None) -> None:
    held: dict[int, int] = dict(connection.execute("SELECT key, id FROM documents WHERE name = ?", (name,)))
    gone = [(id,) for key, id in held.items() if group is None or key not in group.keys]
    connection.executemany("DELETE FROM words WHERE rowid = ?", gone)
    connection.executemany("DELETE FROM documents WHERE id = ?", gone)
    if group is None:
        connection.execute("DELETE FROM groups WHERE name = ?", (name,))
        return
    (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM documents").fetchone()
    new = list(enumerate((key for key in group.keys if key not in held), last + 1))
    connection.executemany("INSERT INTO documents VALUES (?, ?, ?)", ((id, name, key) for id, key in new))
    rows = ((id, *group.columns(key)) for id, key in new)
    connection.executemany("INSERT INTO words (rowid, title, body, kind) VALUES (?, ?, ?, ?)", rows)
    connection.execute("INSERT OR REPLACE INTO groups VALUES (?, ?)", (name, group.digest))
