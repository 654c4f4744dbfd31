"""All that can be searched in one worktree, each item or record under a hash of its contents.

The index and the vectors both go by those keys, so only what changed is indexed or embedded again.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from ...layouts.api.model import Item, Kind, Record
from ...storage.index import Group, Matches, Query
from ...storage.short_ids import short
from ..project.outside import instructions
from ..project.view import View
from . import words

ITEM = "item"
Entity = Item | Record
_CHUNK_WORDS = 70
_CHUNK_CHARACTERS = 700
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")


@dataclass(frozen=True)
class _Source:
    """One part's items or records."""

    contents: Sequence[Entity]
    entities: dict[int, Entity]
    group: Group

    @cached_property
    def keys_by_kind(self) -> Mapping[str, list[int]]:
        grouped: dict[str, list[int]] = {}
        for key, entity in self.entities.items():
            grouped.setdefault(kind_of(entity), []).append(key)
        return grouped

    @cached_property
    def keys_in_pieces(self) -> list[int]:
        """Those whose text has no vector to itself: it comes after a title, or is not read whole."""
        texts = ((key, *_title_and_text(entity)) for key, entity in self.entities.items())
        return [key for key, title, text in texts if title or not is_read_whole(text)]


class Corpus:
    def __init__(self, name: str) -> None:
        self.name = name
        self.version = 0
        """It grows with every change."""
        self._sources: dict[str, _Source] = {}
        self._groups: dict[str, Group] = {}
        self.entities: dict[int, Entity] = {}

    def follow(self, parts: Mapping[str, Sequence[Entity]]) -> None:
        known = self._sources
        changed = [name for name in parts if name not in known or known[name].contents is not parts[name]]
        if not changed and len(known) == len(parts):
            return
        replaced = [known[name] for name in known if name in changed or name not in parts]
        for name in changed:
            known[name] = _source(parts[name], known.get(name))
        self._sources = {name: known[name] for name in parts}
        self._groups = {name.encode(errors="replace").decode(): known[name].group for name in parts}
        self._exchange(replaced, [known[name] for name in changed])
        self.version += 1

    def _exchange(self, old: Sequence[_Source], new: Sequence[_Source]) -> None:
        """Bring `entities` up to date, at the cost of what changed."""
        gone = {key for source in old for key in source.entities}
        for source in new:
            self.entities.update(source.entities)
            gone.difference_update(source.entities)
        for key in gone:
            del self.entities[key]
        # Two parts may hold one record, and then a key that has left one of them may have to stay.
        if len(self.entities) != sum(len(source.entities) for source in self._sources.values()):
            for source in self._sources.values():
                self.entities.update(source.entities)

    def by_part(self) -> dict[str, Mapping[int, Entity]]:
        """A part's mapping stays the same object until the part changes."""
        return {name: source.entities for name, source in self._sources.items()}

    def keys(self, kinds: Collection[str]) -> Iterable[int]:
        """Those of some kinds, or all for none."""
        if not kinds:
            return self.entities
        sources = self._sources.values()
        return chain.from_iterable(source.keys_by_kind.get(kind, ()) for source in sources for kind in kinds)

    def in_pieces(self, kind: str) -> Iterable[int]:
        sources = (source for source in self._sources.values() if kind in source.keys_by_kind)
        keys = chain.from_iterable(source.keys_in_pieces for source in sources)
        return (key for key in keys if kind_of(self.entities[key]) == kind)

    def match(self, view: View, query: Query, limit: int, texts: int) -> Matches:
        index = view.session.index(view.location, f"{self.name}-{words.VERSION}")
        return index.search(self._groups, query, limit, texts)


def corpus(view: View, *, with_items: bool) -> Corpus:
    """The records of a view, with or without its items.

    Each has an index of its own. BM25 depends on all documents in an index, so with only one, a record's rank
    would depend on whether an earlier query had happened to add the items.
    """
    parts: dict[str, Sequence[Entity]] = {f"records {part.key}": part.records for part in view.records.parts}
    if with_items:
        parts |= {f"items {part.key}": part.items for part in view.catalog.parts if part.items}
        # Only a search that somebody asked for has items, and only that may show instruction files.
        parts |= {part.key: part.records for part in instructions.parts(view.tree, view.lenders)}
    name = "search" if with_items else "records"
    found = view.tree.derived(f"corpus {name}", (), lambda: Corpus(name))
    found.follow(parts)
    return found


def key_of(entity: Entity) -> int:
    # Without a title that only repeats the text, an unmerged copy has the key of the record in its file.
    contents = (entity.id, *_title_and_text(entity), kind_of(entity), *files_of(entity), entity.tags)
    if isinstance(entity, Record):
        contents += entity.item, entity.when
    return int.from_bytes(hashlib.blake2b(ascii(contents).encode(), digest_size=7).digest())


def kind_of(entity: Entity) -> str:
    return ITEM if isinstance(entity, Item) else entity.kind.value


def files_of(entity: Entity) -> Sequence[str]:
    return entity.files if isinstance(entity, Item) else [path for path, _ in entity.cites]


def touches(cited: str, file: str) -> bool:
    """Whether two paths are the same, or one is a folder above the other."""
    return f"{file}/".startswith(f"{cited}/") or f"{cited}/".startswith(f"{file.rstrip('/')}/")


def passages(entity: Entity) -> list[str]:
    """What is embedded. The first passage of an attempt is its approach alone."""
    title, text = _title_and_text(entity)
    found = [f"{title}\n{chunk}".strip() for chunk in chunks(text) or [""]]
    if isinstance(entity, Record):
        if entity.kind is Kind.ATTEMPT:
            found.insert(0, entity.title)
        found.append(entity.when)
    return list(dict.fromkeys(filter(None, found)))


def is_read_whole(text: str) -> bool:
    """Whether every model makes one vector of all of it."""
    return len(chunks(text)) <= 1 and (text.isascii() or not _OTHER_SCRIPT.search(text))


def chunks(text: str) -> list[str]:
    """The text in even parts of at most 70 words, since a long text as a whole is about nothing much."""
    found = text.split()
    if len(text) > _CHUNK_CHARACTERS and len(text) > 20 * len(found):  # It has few spaces, as Chinese does.
        found = [text[start : start + 2] for start in range(0, len(text), 2)]
        separator = ""
    else:
        separator = " "
    count = -(-len(found) // _CHUNK_WORDS)
    return [
        separator.join(found[len(found) * n // count : len(found) * (n + 1) // count]) for n in range(count)
    ]


def _source(contents: Sequence[Entity], earlier: _Source | None) -> _Source:
    # Most entities of a changed part are the very objects that it had before.
    keys = {id(entity): key for key, entity in earlier.entities.items()} if earlier else {}
    entities = {
        keys.get(id(entity)) or key_of(entity): entity
        for entity in contents
        if isinstance(entity, Item) or not entity.amends
    }
    digest = f"{len(entities)}:{sum(entities)}"

    def columns(key: int) -> tuple[str, str, str]:
        return _columns(entities[key])

    return _Source(contents, entities, Group(digest, entities, columns))


def _title_and_text(entity: Entity) -> tuple[str, str]:
    if isinstance(entity, Item):
        return entity.name, "\n".join([entity.description, *entity.acceptance])
    # Some layouts make a title from the start of the text, which must not count twice.
    if entity.kind is not Kind.ATTEMPT and entity.text.startswith(entity.title.rstrip("…")):
        return "", entity.text
    return entity.title, entity.text


def _columns(entity: Entity) -> tuple[str, str, str]:
    """The title, the body with a line for each chunk, and the kind."""
    title, text = _title_and_text(entity)
    labels = [*files_of(entity), *entity.tags]
    if isinstance(entity, Item):
        title = f"{entity.id} {title}"
    else:
        id = short(entity.id)
        labels += [entity.when, entity.item, id if len(id) < 24 else ""]
    lines = [text] if len(text) <= 2 * _CHUNK_WORDS else chunks(text) or [""]
    lines[0] += " " + " ".join(labels)
    body = "\n".join(" ".join(words.tokens(line)) for line in lines)
    return " ".join(words.tokens(title)), body, kind_of(entity)
