"""How close records are to a text in meaning, where the clone has a model.

A process loads the model when it first searches, on another thread. Only `reading` waits for that, and it
holds no lock meanwhile. All else takes what is there: until the model is loaded `closeness` gives None, and
until a record is embedded its cosine is None. Callers then go by words.

No text is embedded under the write lock. A write that compares by meaning has it done `meanwhile`, as it
syncs its files, or before with `embed_ahead` if what it stores depends on the answer.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ...layouts.api.model import PERSONAL, Record
from ...layouts.common.settings import settings
from ...storage.markdown import hide_private
from ...storage.meaning import installed, vector_file
from ...storage.meaning.embedder import Embedder, Loaded
from ...storage.meaning.installed import ModelError
from ..project.project import Project
from ..project.transaction import Transaction
from ..project.view import View
from .corpus import Corpus, Entity, corpus, key_of, passages

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

    from ...storage.meaning.model import Model, Vector

T = TypeVar("T")

# What the default model gives to the sentences of `model_setup`. Every threshold is on this scale.
_UNRELATED, _REWORDED = 0.054, 0.535
_SHORT_BACKLOG = 64
_BACKLOG_SECONDS = 2
_FEW_NEWCOMERS = 16
_GRACE_SECONDS = 0.1
"""How long a reply may be held, once its write is done, for what the model has to add."""
_GENERIC_REQUESTS = (
    "edit this function in the file",
    "explain how this code works",
    "a general programming question",
    "change the text and formatting",
    "tidy up the source code",
    "write something for me",
    "what is this and how do I do it",
    "refactor and rename things",
)


class Closeness:
    """The cosines of one text with all that is embedded."""

    def __init__(self, embedder: Embedder, loaded: Loaded, text: str) -> None:
        self._embedder = embedder
        self._model = embedder.installed
        self._loaded = loaded
        self._text = text

    def best(self, key: int) -> float | None:
        """That of the closest passage of an item or record."""
        return max(self._cosines(key), default=None)

    def first(self, key: int) -> float | None:
        """That of its first passage, which for an attempt is the approach."""
        return next(self._cosines(key), None)

    def nearest(
        self, wanted: Callable[[int], bool], possible: Callable[[], Iterable[int]], most: int, least: float
    ) -> dict[int, float]:
        """The closest keys that are `wanted`. `possible` gives all of those, and may give more."""
        found: dict[int, float] = {}
        for key, cosine in self._loaded.vectors.nearest_first(self._scan, possible):
            scaled = self._scaled(cosine)
            if scaled < least or len(found) == most:
                break
            if wanted(key):
                found[key] = scaled
        return found

    def within(self, keys: Iterable[int], least: float) -> list[int]:
        """Those of some keys that are at least so close, the closest first."""
        share = (least - _UNRELATED) / (_REWORDED - _UNRELATED)
        unscaled = self._model.unrelated + share * (self._model.reworded - self._model.unrelated)
        return self._loaded.vectors.within(keys, self._vector, unscaled)

    def without_vectors(self, keys: Iterable[int]) -> list[int]:
        """Those that are not embedded yet, and those that never will be. It does not use the model."""
        return self._loaded.vectors.lacking(keys)

    def of_newcomers(self, records: Mapping[int, Record]) -> dict[int, float]:
        """`first` for records that have no vector here yet, such as the last call's or another process's.

        They are all queued for embedding. Only if they are few is an answer worked out now.
        """
        shared = {key: record for key, record in records.items() if _may_be_embedded(record)}
        found: dict[int, float] = {}
        if not shared:
            return found
        self._embedder.request({key: partial(_describe, record) for key, record in shared.items()})
        if len(shared) > _FEW_NEWCOMERS:
            return found
        deadline = time.monotonic() + _GRACE_SECONDS / 2
        for key, record in shared.items():
            passage = next(iter(passages(record)), "")
            if passage and self._embedder.can_read(passage) and time.monotonic() < deadline:
                found[key] = self._scaled(float(self._loaded.model.embed_once(passage) @ self._vector))
        return found

    def to_generic_requests(self) -> float:
        """How much the text is like what one might ask in any project."""
        return self._scaled(float(_generic(self._loaded.model) @ self._vector))

    def embed(self) -> None:
        """Embed the text now. Otherwise the first question does."""
        self._loaded.model.embed_once(self._text)

    @cached_property
    def _vector(self) -> "Vector":
        return self._loaded.model.embed_once(self._text)

    @cached_property
    def _scan(self) -> "Vector":
        return self._loaded.vectors.scan(self._vector)

    def _cosines(self, key: int) -> Iterator[float]:
        if key in self._loaded.vectors:
            yield from map(self._scaled, self._loaded.vectors.cosines(key, self._vector))

    def _scaled(self, cosine: float) -> float:
        share = (cosine - self._model.unrelated) / (self._model.reworded - self._model.unrelated)
        return _UNRELATED + share * (_REWORDED - _UNRELATED)


class _Embedders:
    """A process's embedder for each clone, with the time of the note that it was made from."""

    def __init__(self) -> None:
        self.by_note: dict[Path, tuple[int, Embedder | None]] = {}


@contextmanager
def reading(project: Project, text: str, *, with_items: bool = False) -> Generator[View]:
    """A view for a search that somebody asked for, which may wait for the model and new records."""
    with project.reading() as view:
        found = embedder(view) if text.strip() else None
        if found is None or not found.can_read(text):
            yield view
            return
        request(view, found, corpus(view, with_items=with_items))
        if found.is_ready and not _waits_for_backlog(view, found):
            yield view
            return
    found.wait_until_ready()
    if _waits_for_backlog(view, found):
        found.wait_until_done(_BACKLOG_SECONDS)
    with project.reading() as view:
        yield view


def closeness(view: View, text: str, among: Corpus | None = None, *, load: bool = False) -> Closeness | None:
    """It never waits. With `load`, a server starts on the model now, so that later calls have it."""
    found = embedder(view)
    text = hide_private(text).strip()
    if found is None or not text or not found.can_read(text):
        return None
    if among and (found.loaded or (load and view.session.serving)):
        request(view, found, among)
    loaded = found.loaded
    return Closeness(found, loaded, text) if loaded else None


def is_loaded(view: View) -> bool:
    found = embedder(view)
    return found is not None and found.loaded is not None


def meanwhile(text: Closeness | None, ask: Callable[[Closeness], T]) -> Callable[[], T | None]:
    """Start `ask` on another thread, where it must not use a view. Gives a function for its answer.

    The answer is None without a model, and if the model is late or fails.
    """
    if text is None:
        return lambda: None
    started = _worker().submit(ask, text)

    def answer() -> T | None:
        try:
            return started.result(_GRACE_SECONDS)
        except Exception:  # The write goes on, whatever a library raises.
            return None

    return answer


def embed_ahead(project: Project, texts: Sequence[str]) -> None:
    """Embed texts that a write is about to compare, if the model is loaded."""
    if not texts:
        return
    with project.reading() as view:
        found = [closeness(view, text) for text in texts]
    for one in filter(None, found):
        one.embed()


def embed_later(transaction: Transaction, id: str) -> Callable[[], None]:
    """Gives a function that has a new record embedded, if the model is loaded. Otherwise a search will.

    Call it last. After a `meanwhile`, the vector of that then serves for the record too.
    """
    found = embedder(transaction)
    loaded = found and found.loaded
    record = loaded and transaction.after().records.get(id)
    if found and loaded and record and (key := key_of(record)) not in loaded.vectors:
        return partial(found.request, {key: partial(_describe, record)})
    return lambda: None


def forget(view: View, record: Record) -> None:
    found = embedder(view)
    if found:
        found.withdraw(key_of(record))
    vector_file.forget(installed.folder(view.location), record.id)


def model_name(view: View) -> str:
    return settings(view.tree).meaning_model or installed.DEFAULT_MODEL


def embedder(view: View) -> Embedder | None:
    """None unless the clone has the model that its settings name."""
    note = installed.note_path(view.location)
    try:
        written = note.stat().st_mtime_ns
    except OSError:
        return None
    known = view.session.singleton(_Embedders).by_note
    known_from, found = known.get(note, (None, None))
    if known_from != written:
        if found:
            found.stop()
        found = _new_embedder(view)
        known[note] = written, found
    if found is None or found.installed.name != model_name(view):
        return None
    return found


def request(view: View, embedder: Embedder, among: Corpus) -> None:
    """Have all of a corpus embedded that is not yet."""

    def ask() -> None:
        asked = view.tree.derived(f"parts embedded {among.name}", (embedder,), dict[str, object])
        changed = {name: part for name, part in among.by_part().items() if asked.get(name) is not part}
        asked.update(changed)
        loaded, keys = embedder.loaded, chain.from_iterable(changed.values())
        missing = loaded.vectors.lacking(keys) if loaded else keys
        shared = (key for key in missing if _may_be_embedded(among.entities[key]))
        embedder.request({key: partial(_describe, among.entities[key]) for key in shared})

    view.tree.derived(f"embedding requested {among.name}", (embedder, among.version), ask)


def _waits_for_backlog(view: View, embedder: Embedder) -> bool:
    """A server gets through a long backlog between calls, but a command has no other time for it."""
    return embedder.pending > 0 and (embedder.pending <= _SHORT_BACKLOG or not view.session.serving)


def _new_embedder(view: View) -> Embedder | None:
    try:
        model = installed.read(view.location)
    except ModelError:
        return None
    return Embedder(model, installed.vectors_path(view.location, model)) if model else None


def _may_be_embedded(entity: Entity) -> bool:
    """The vectors lie in the repository's state folder, so personal records go by words alone."""
    return not isinstance(entity, Record) or entity.origin != PERSONAL


def _describe(entity: Entity) -> tuple[str, list[str]]:
    return entity.id, passages(entity)


@cache
def _worker() -> "ThreadPoolExecutor":
    """Its thread is no daemon: an interpreter that exits while a thread is inside onnxruntime aborts."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, "meanwhile")


@lru_cache(maxsize=1)
def _generic(model: "Model") -> "Vector":
    return model.centre(_GENERIC_REQUESTS)
