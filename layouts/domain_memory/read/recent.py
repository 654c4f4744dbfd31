"""What was made of a few recent files, so that the next reading parses and builds only what has changed.

The tree's cache is keyed by a file's content, so it misses after every write, and a write usually changes one
feature among hundreds. This module keeps, in memory, the last document of each file with the items and
records made from it. A new document that is given the old one reuses the values that did not change, so
`parse.py` can tell by identity which features to build again. Forgetting a reading changes no answer.
"""

import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ....storage.trees.tree import Tree
from ....storage.yaml.document import YamlDocument
from ....storage.yaml.values import Value
from ...api.model import Item, Record
from .feature_file import Origin

_CHARACTERS = 1_500_000
"""How much text is kept, beside that of the latest file."""


@dataclass
class History:
    """The records that were last made from a list of entries."""

    entries: list[Value] = field(default_factory=list[Value])
    records: list[Record] = field(default_factory=list[Record])

    def read(self, entries: list[Value], build: Callable[[Value], Record]) -> None:
        known = len(self.entries) if entries[: len(self.entries)] == self.entries else 0
        self.records = [*self.records[:known], *map(build, entries[known:])]
        self.entries = entries


@dataclass
class Feature:
    """What was made from one entry under `features`."""

    value: Value
    own_id: str
    task_ids: tuple[str, ...]
    is_sound: bool
    item: Item
    origin: Origin | None
    notes: list[Record]
    attempts: Value
    is_reopened: bool

    @property
    def links(self) -> tuple[object, ...]:
        return self.own_id, self.task_ids, self.is_sound, self.item.depends_on, self.origin, self.is_reopened


@dataclass(frozen=True)
class Links:
    """What holds of a file's features as a whole; work on one of them seldom changes it."""

    places: dict[str, int] = field(default_factory=dict[str, int])
    """The index of the first feature with each id."""
    task_ids: dict[str, str] = field(default_factory=dict[str, str])
    loose: frozenset[str] = frozenset()
    all_sound: bool = True
    origins: dict[str, Origin] = field(default_factory=dict[str, Origin])
    reopened: frozenset[str] = frozenset()


@dataclass
class Reading:
    plan: str
    document: YamlDocument | None = None
    features: list[Feature] = field(default_factory=list[Feature])
    links: Links = field(default_factory=Links)
    attempts: dict[str, tuple[Value, Value, History]] = field(
        default_factory=dict[str, tuple[Value, Value, History]]
    )
    """By feature id: its list under `tried`, its `attempts`, and their records."""
    log: History = field(default_factory=History)


_readings: dict[str, Reading] = {}
_lock = threading.Lock()


def document(path: str, text: str) -> YamlDocument:
    last = _readings.get(path)
    return YamlDocument(path, text, last and last.document)


def keep(edited: YamlDocument, plan: str) -> None:
    with reading(edited.path, plan) as last:
        last.document = edited


@contextmanager
def reading(path: str, plan: str) -> Generator[Reading]:
    """The last reading of a file, to bring up to date. One that fails midway is forgotten."""
    with _lock:
        last = _readings.pop(path, None)
        if last is None or last.plan != plan:
            last = Reading(plan)
        yield last
        kept = sum(map(_size, _readings.values()))
        while kept > _CHARACTERS:
            kept -= _size(_readings.pop(next(iter(_readings))))
        _readings[path] = last


def _size(last: Reading) -> int:
    return len(last.document.text) if last.document else 0


def document_of(tree: Tree, path: str) -> YamlDocument:
    return document(path, tree.text(path) or "")
