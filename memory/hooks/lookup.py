"""Finding what bears on a file or an error without reading the memory.

A client that runs a command after every tool cannot wait for the layouts to load and parse. So all that a
hook may say is kept as cards in a small database, by the paths that they cite and by their words. A server
keeps that database in memory. A command keeps it in the cache, and `stamp.py` tells it when the memory has
moved on.
"""

import hashlib
import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ...storage import globs
from ..rules import patterns
from . import errors

SCHEMA = """
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS batches (name TEXT PRIMARY KEY, version TEXT NOT NULL, keys TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS cards (key INTEGER PRIMARY KEY, card TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS places (path TEXT, key INTEGER, PRIMARY KEY (path, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS globs (pattern TEXT NOT NULL, literal TEXT NOT NULL, key INTEGER NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, tokenize = "unicode61 tokenchars '_'");
"""
CLAIM, RULE, FAILED = "claim", "rule", "failed attempt"
_COMPARED = 20
_MOST_QUERIES = 150
_MOST_FOR_A_PATH = 200


class Card(NamedTuple):
    """A record, rule or claim, as a hook says it."""

    id: str
    kind: str
    text: str
    at: str = ""
    caveat: str = ""
    """What is known to qualify it without looking at the files, such as the worktree that it comes from."""
    paths: tuple[str, ...] = ()
    """The files, folders and globs at which it is given."""
    cites: tuple[tuple[str, str], ...] = ()
    """What to check for staleness."""
    quotes: bool = False
    """It is given for an error that it quotes."""
    until: float = 0
    """When a claim lapses."""


class Batch(NamedTuple):
    """The cards that come from one place, such as a part."""

    version: str
    """Differs whenever the cards may. Empty if only making them can tell."""
    make: Callable[[], Iterable[Card]]


class Lookup:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def note(self, name: str) -> Any:
        row = self.connection.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def fill(self, batches: Mapping[str, Batch], **notes: object) -> None:
        """Hold these batches and no others. One that is held in its version is not even made."""
        run = self.connection.execute
        with self.connection:
            run("BEGIN IMMEDIATE")
            held = dict[str, str](run("SELECT name, version FROM batches"))
            for name in held.keys() - batches.keys():
                self._replace(name, {})
                run("DELETE FROM batches WHERE name = ?", (name,))
            for name, (version, make) in batches.items():
                if not version or held.get(name) != version:
                    cards = {_key(name, card): card for card in make()}
                    self._replace(name, cards)
                    row = name, version, json.dumps(list(cards))
                    run("INSERT OR REPLACE INTO batches VALUES (?, ?, ?)", row)
            for name, value in notes.items():
                run("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def at_path(self, path: str) -> list[tuple[int, Card]]:
        """The cards for a file, each with how far its citation is from naming just that file."""
        found: list[tuple[int, Card]] = []
        path = _storable(path)
        query = "SELECT card FROM places JOIN cards USING (key) WHERE path = ? LIMIT ?"
        for place, distance in globs.places(path).items():
            rows = self.connection.execute(query, (place, _MOST_FOR_A_PATH))
            found += [(distance, _decoded(card)) for (card,) in rows]
        query = "SELECT pattern, card FROM globs JOIN cards USING (key) WHERE instr(?, literal)"
        for pattern, encoded in self.connection.execute(query, (path,)):
            card = _decoded(encoded)
            matches = patterns.matches if card.kind == RULE else globs.matches
            if matches(pattern, path):
                found.append((globs.GLOB_DISTANCE, card))
        return found

    def quoting(self, output: str) -> list[Card]:
        """The cards that quote an error in a command's output: remedies first, then the fullest quotation."""
        lines = [errors.words(line) for line in errors.error_lines(_storable(output))]
        wanted = " OR ".join(errors.queries(lines)[:_MOST_QUERIES])
        if not wanted:
            return []
        query = """
            SELECT card, text
            FROM (SELECT rowid, text FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?) best
            JOIN cards ON key = best.rowid
        """
        scored: list[tuple[int, Card]] = []
        for card, text in self.connection.execute(query, (wanted, _COMPARED)):
            strength = errors.strength(lines, text)
            if strength:
                scored.append((strength, _decoded(card)))
        scored.sort(key=lambda pair: (pair[1].kind != FAILED, pair[0], pair[1].at), reverse=True)
        return [card for _, card in scored]

    def _replace(self, batch: str, cards: Mapping[int, Card]) -> None:
        """A key stands for a card's contents, so only news is written."""
        run = self.connection.execute
        held = {key for (key,) in run("SELECT value FROM batches, json_each(keys) WHERE name = ?", (batch,))}
        gone = held - cards.keys()
        if gone:
            listed = (json.dumps(list(gone)),)
            for table, key in (("cards", "key"), ("places", "key"), ("globs", "key"), ("words", "rowid")):
                run(f"DELETE FROM {table} WHERE {key} IN (SELECT value FROM json_each(?))", listed)
        for key in sorted(cards.keys() - held):
            self._add(key, cards[key])

    def _add(self, key: int, card: Card) -> None:
        run = self.connection.execute
        run("INSERT INTO cards VALUES (?, ?)", (key, json.dumps(card)))
        for path in map(_storable, card.paths):
            if card.kind == RULE or globs.is_glob(path):
                run("INSERT INTO globs VALUES (?, ?, ?)", (path, _literal(path), key))
            else:
                run("INSERT OR IGNORE INTO places VALUES (?, ?)", (path.rstrip("/"), key))
        if card.quotes:
            run("INSERT INTO words (rowid, text) VALUES (?, ?)", (key, _storable(card.text)))


def _key(batch: str, card: Card) -> int:
    return int.from_bytes(hashlib.blake2b(ascii((batch, card)).encode(), digest_size=7).digest())


def _literal(pattern: str) -> str:
    """Text that every path which matches must hold. It spares compiling most patterns."""
    plain = re.split(r"[\[{]", pattern.removeprefix("./"))[0]
    return max(re.split(r"[*?/]", plain), key=len)


def _decoded(text: str) -> Card:
    card = Card(*json.loads(text))
    return card._replace(paths=tuple(card.paths), cites=tuple((path, mark) for path, mark in card.cites))


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
