"""The records that a new one is much like, by words or by meaning.

Where the model is loaded it picks the few to compare, on another thread while the new one is written. That
spares the write a search of the index, since a text with most of another's words is close to it in meaning.
This holds only where a vector stands for the whole text and nothing else. Other records go by words as well.
"""

from collections.abc import Callable, Container, Iterable, Mapping
from itertools import chain, islice

from ...layouts.api.model import Kind, Record
from ...storage.index import Query
from ..project.view import RecordWithCaveats, View
from . import likeness, meaning, search, words
from .corpus import Entity, corpus, is_read_whole

_NEAR_BY_WORDS, _NEAR_BY_MEANING = 0.7, 0.68
_WORTH_COMPARING = 0.35
_COMPARED = 8
_MOST_BY_WORDS = 16
"""So many are compared one by one. Among more, the index is asked."""
_SHOWN = 3
_Nearest = list[tuple[Record, float]]
"""Records with their cosines."""
Near = Callable[[], tuple[RecordWithCaveats, ...]]
"""Gives the near copies of a text. Call it once the text is written."""


def look_for(view: View, text: str, kind: Kind) -> Near:
    """The write lock may be held, so the index, which can take seconds to build, is asked later."""
    if not search.has_any(view, [kind]):
        return tuple
    by_meaning, by_words = _ask_the_model(view, text, kind)

    def near() -> tuple[RecordWithCaveats, ...]:
        nearest = by_meaning()
        with view.session.lock:
            needs_index = nearest is None or len(by_words) > _MOST_BY_WORDS or not is_read_whole(text)
            others = _ask_the_index(view, text, kind) if needs_index else by_words
            return tuple(map(view.with_caveats, _near(text, others, nearest or [])))

    return near


def _ask_the_model(view: View, text: str, kind: Kind) -> tuple[Callable[[], _Nearest | None], list[Record]]:
    """A function for its answer, and some of the records that it may miss."""
    searched = corpus(view, with_items=False) if meaning.is_loaded(view) else None
    closeness = searched and meaning.closeness(view, text, searched)
    if searched is None or closeness is None:
        return lambda: None, []
    entities, superseded, keys = searched.entities, view.records.successors, list(searched.keys([kind]))

    def nearest(closeness: meaning.Closeness) -> _Nearest:
        found = _current(closeness.within(keys, _WORTH_COMPARING), entities, superseded, _COMPARED)
        new = [(newcomers[key], cosine) for key, cosine in closeness.of_newcomers(newcomers).items()]
        return [*((record, closeness.best(key) or 0) for key, record in found.items()), *new]

    # Asked first, since a record may get its vector at any time, and must be in one of the two lists.
    lacking, in_pieces = closeness.without_vectors(keys), dict.fromkeys(searched.in_pieces(kind))
    by_words = _current(dict.fromkeys(chain(lacking, in_pieces)), entities, superseded, _MOST_BY_WORDS + 1)
    # A text that this process wrote whole has been embedded for its own comparison, so these cost little.
    whole = (key for key in lacking if key not in in_pieces)
    newcomers = _current(whole, entities, superseded, _MOST_BY_WORDS + 1)
    return meaning.meanwhile(closeness, nearest), list(by_words.values())


def _ask_the_index(view: View, text: str, kind: Kind) -> list[Record]:
    searched, superseded = corpus(view, with_items=False), view.records.successors
    query = Query([term.token for term in words.terms(text)], [kind])
    found = searched.match(view, query, _COMPARED + len(superseded), 0).keys
    return list(_current(found, searched.entities, superseded, _COMPARED).values())


def _current(
    keys: Iterable[int], entities: Mapping[int, Entity], superseded: Container[str], most: int
) -> dict[int, Record]:
    found = ((key, entities.get(key)) for key in keys)
    records = ((key, one) for key, one in found if isinstance(one, Record) and one.id not in superseded)
    return dict(islice(records, most))


def _near(text: str, others: list[Record], nearest: _Nearest) -> list[Record]:
    """Those that have most of the words come first."""
    measure = likeness.by_words(text)
    compared = [*others, *(record for record, _ in nearest)]
    found = [record for record in compared if measure(record.text) >= _NEAR_BY_WORDS]
    found += [record for record, cosine in nearest if cosine >= _NEAR_BY_MEANING]
    return list({record.id: record for record in found}.values())[:_SHOWN]
