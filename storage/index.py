"""Guarantee: the search index holds exactly the documents that it was last given, and is rebuilt if lost.

Processes in one worktree share it. Documents come in groups, so that an unchanged group costs nothing.
"""

import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from . import database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS groups (name TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, name TEXT, key INTEGER, kind TEXT);
CREATE INDEX IF NOT EXISTS documents_by_group ON documents (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words
    USING fts5(title, body, tokenize = 'porter unicode61 remove_diacritics 2');
"""
# Ties go by contents: the order in which documents were added must not show in an answer.
_SEARCH = """
SELECT name, key FROM words CROSS JOIN documents ON documents.id = words.rowid
WHERE words MATCH ?1 AND (?2 = '' OR instr(?2, kind)) ORDER BY bm25(words, 3.0, 1.0), key, name LIMIT ?3
"""
_COUNT = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)"
_MOST_RANKED = 600


class Group(NamedTuple):
    digest: str
    keys: Collection[int]
    """A hash of each document's contents."""
    columns: Callable[[int], tuple[str, str, str]]
    """The title, body and kind of the document with a key."""


class Query(NamedTuple):
    terms: Sequence[str]
    """FTS5 expressions."""
    every: bool = True
    """Whether a match needs all of the terms, or any."""
    kinds: Collection[str] = ()


class Index:
    def __init__(self, place: Callable[[], Path | None]) -> None:
        self._place = place
        self._path: Path | None = None
        self._identity: int | None = None
        self._connection: sqlite3.Connection | None = None

    def search(self, groups: Mapping[str, Group], query: Query, limit: int) -> list[tuple[str, int]]:
        """The group and key of the best matches of a query."""
        try:
            return self._search(self._open(), groups, query, limit)
        except database.FAILURES as error:
            self.close()
            if self._path and not database.is_busy(error):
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
        self, connection: sqlite3.Connection, groups: Mapping[str, Group], query: Query, limit: int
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
            match = (
                " AND ".join(query.terms) if query.every else " OR ".join(_telling(connection, query.terms))
            )
            return connection.execute(_SEARCH, (match, " ".join(query.kinds), limit)).fetchall()


def _telling(connection: sqlite3.Connection, terms: Sequence[str]) -> Sequence[str]:
    """The rarest terms. Ranking all that has a common word would take long and change little at the top."""
    counts = {term: connection.execute(_COUNT, (term, _MOST_RANKED + 1)).fetchone()[0] for term in terms}
    rarest = sorted((term for term in terms if counts[term]), key=counts.__getitem__)
    totals = accumulate(counts[term] for term in rarest)
    return [term for term, total in zip(rarest, totals, strict=True) if total <= _MOST_RANKED] or terms


def _update(connection: sqlite3.Connection, name: str, group: Group | None) -> None:
    held: dict[int, int] = dict(connection.execute("SELECT key, id FROM documents WHERE name = ?", (name,)))
    gone = [(id,) for key, id in held.items() if group is None or key not in group.keys]
    connection.executemany("DELETE FROM words WHERE rowid = ?", gone)
    connection.executemany("DELETE FROM documents WHERE id = ?", gone)
    if group is None:
        connection.execute("DELETE FROM groups WHERE name = ?", (name,))
        return
    (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM documents").fetchone()
    added = enumerate((key for key in group.keys if key not in held), last + 1)
    new = [(id, key, *group.columns(key)) for id, key in added]
    connection.executemany(
        "INSERT INTO documents VALUES (?, ?, ?, ?)", ((id, name, key, kind) for id, key, _, _, kind in new)
    )
    connection.executemany(
        "INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)",
        ((id, title, body) for id, _, title, body, _ in new),
    )
    connection.execute("INSERT OR REPLACE INTO groups VALUES (?, ?)", (name, group.digest))
