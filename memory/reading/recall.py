"""Finding things again: by search, by id, or newest first."""

import heapq
import re
from dataclasses import dataclass, replace

from ...layouts.api.model import Item, Kind, Plan, Record
from ...storage.errors import Refusal
from ..project.outside import instructions
from ..project.project import Project
from ..project.record_set import Records, when
from ..project.view import RecordWithCaveats, View
from ..records import discarded, meaning, search, words
from ..records.corpus import ITEM
from ..work import obstacles
from ..work.brief import ItemContext, item_context
from ..work.queue import Queue
from ..work.reopening import TAKEN_UP
from .filters import NO_FILTER, Filter

KINDS = (*Kind, ITEM)
_MOST = 100


@dataclass(frozen=True)
class Hit:
    found: RecordWithCaveats | Item
    snippet: str


@dataclass(frozen=True)
class Hits:
    hits: tuple[Hit, ...]
    cursor: str
    """Gives the next page; empty on the last."""
    start: int = 0
    only_by_meaning: bool = False
    """No hit has a word of the query. The model finds something near to almost any text, even a name."""


@dataclass(frozen=True)
class RecordDetail:
    seen: RecordWithCaveats
    replaces: tuple[str, ...] = ()
    """The superseded ids that led here."""


@dataclass(frozen=True)
class ItemDetail:
    dossier: ItemContext
    status: str
    holder: str
    history: tuple[RecordWithCaveats, ...]
    elsewhere: str = ""
    """How it ended on a branch that is not merged here."""


@dataclass(frozen=True)
class PlanDetail:
    plan: Plan
    items: tuple[Item, ...]


def find(project: Project, query: str, kind: str, limit: int, cursor: str, only: Filter = NO_FILTER) -> Hits:
    if not 1 <= limit <= _MOST:
        raise Refusal(f"`limit` must be from 1 to {_MOST}. Use `cursor` to read on.")
    start = offset(cursor)
    end = start + limit
    kinds = [kind] if kind else []
    with meaning.reading(project, query, with_items=search.has_items(kinds)) as view:
        passes = only.test(view)
        only_by_meaning = False
        if query.strip():
            matches = search.search(view, query, kinds, end + 1, passes)
            found = [match.entity for match in matches]
            only_by_meaning = bool(matches) and not any(match.words.strength for match in matches[:end])
        elif kind == ITEM:
            found = [*filter(passes, view.catalog.items.values())][: end + 1]
        else:
            records = view.records.of_kind(Kind(kind)) if kind else list(view.records)
            if not kind and only == NO_FILTER:  # Besides review, only the list of everything names these.
                records += [one.record for one in discarded.waiting(view)]
            found = heapq.nlargest(end + 1, view.records.current(filter(passes, reversed(records))), when)
        wanted = words.stems(query)
        hits = (
            Hit(view.with_caveats(view.catalog.located(one)), _snippet(one.text, wanted))
            if isinstance(one, Record)
            else Hit(view.catalog.items.get(one.id, one), _snippet(one.description, wanted))
            for one in found[start:end]
        )
        return Hits(tuple(hits), str(end) if len(found) > end else "", start, only_by_meaning)


def whole(view: View, id: str) -> RecordDetail | ItemDetail | PlanDetail:
    """One record, item or plan. A superseded record's id leads to its correction."""
    found = discarded.find(view, id) or _instruction(view, id) or view.catalog.entity(id, view.records)
    if isinstance(found, Item):
        return whole_item(view, found)
    if isinstance(found, Plan):
        items = view.catalog.items.values()
        return PlanDetail(found, tuple(i for i in items if f"{i.plan}/".startswith(f"{found.id}/")))
    trail: list[str] = []
    while (
        successor := view.records.get(view.records.successors.get(found.id, ""))
    ) and found.id not in trail:
        trail.append(found.id)
        found = successor
    found = replace(view.catalog.located(found), cites=view.records.cites_of(found))
    return RecordDetail(view.with_caveats(found), tuple(trail))


def _instruction(view: View, id: str) -> Record | None:
    if "#" not in id:
        return None
    return Records(instructions.parts(view.tree, view.lenders)).get(id)


def whole_item(view: View, item: Item) -> ItemDetail:
    claim = view.claims.get(item.id)
    history = [record for record in reversed(view.records.of_item(item.id)) if record.kind is Kind.LOG]
    # Taking up a note repeats it, for branches that lack the original.
    ids = {record.id for record in history}
    history = [record for record in history if record.status != TAKEN_UP or record.supersedes not in ids]
    holder = claim.describe(view.store.now) if claim else ""
    queue = Queue(view)
    elsewhere = obstacles.finished_elsewhere(queue, item.id) if item.id in queue.finished_elsewhere else ""
    context = item_context(view, item)
    context = replace(context, notes=tuple(seen for seen in context.notes if seen.record.id not in ids))
    return ItemDetail(context, queue.status(item), holder, tuple(map(view.with_caveats, history)), elsewhere)


def offset(cursor: str) -> int:
    if not re.fullmatch(r"[0-9]{0,9}", cursor):
        raise Refusal("That `cursor` is not one that a reply gave. Leave it out to start again.")
    return int(cursor or 0)


def _snippet(text: str, wanted: frozenset[str], size: int = 200) -> str:
    if len(text) <= size:
        return text
    lowered = text.lower()
    places = sorted(place for stem in wanted if (place := lowered.find(stem)) >= 0)
    best = max(
        places, key=lambda place: sum(place <= other < place + size - 40 for other in places), default=0
    )
    start = text.rfind(" ", max(0, best - 60), max(0, best - 30)) + 1 or max(0, best - 30)
    return ("…" if start else "") + text[start : start + size] + ("…" if start + size < len(text) else "")
