"""What was tried, and whether it has been tried before."""

from dataclasses import dataclass, field

from ..layouts.model import Kind
from ..layouts.requests import Entry
from . import leases, words
from .catalog import in_order
from .project import Project
from .transaction import Transaction, Written
from .view import Seen, View

_ALIKE = 0.5
_COMPARED = 500


@dataclass(frozen=True)
class Tried:
    id: str
    """Empty when the caller only asked."""
    item: str
    alike: tuple[Seen, ...]
    others: int
    written: Written = field(default_factory=Written)


def record(project: Project, approach: str, result: str, name: str, outcome: str, agent: str) -> Tried:
    project = project.following(name, agent)
    if not result:
        with project.reading() as view:
            item = view.catalog.item(name).id if name else ""
            return Tried("", item, *_alike(view, approach, item))
    with project.writing(agent) as transaction:
        item = speak_for(transaction, name, agent)
        alike, others = _alike(transaction, approach, item)
        id = transaction.remember(Entry(Kind.ATTEMPT, result, approach, item, status=outcome))
    return Tried(id, item, alike, others, transaction.written)


def speak_for(transaction: Transaction, name: str, agent: str) -> str:
    """The id of a named item. A call by its holder is signed with the handle, and renews the claim."""
    if not name:
        return ""
    id = transaction.catalog.item(name).id
    claim = transaction.claims.get(id)
    if claim and transaction.is_holder(claim, agent):
        transaction.act_as(claim.handle)
        leases.renew(transaction.store, claim)
    return id


def _alike(view: View, approach: str, item: str) -> tuple[tuple[Seen, ...], int]:
    """The closest earlier attempts on an item, or with no item on anything, and how many others there are."""
    records = view.records.of_item(item) if item else in_order(view.records.of_kind(Kind.ATTEMPT))
    earlier = view.records.current(record for record in reversed(records) if record.kind is Kind.ATTEMPT)
    measure = words.likeness(approach)
    scored = [(measure(attempt.title), attempt) for attempt in earlier[:_COMPARED]]
    best = [attempt for score, attempt in sorted(scored, key=lambda pair: -pair[0]) if score >= _ALIKE][:3]
    return tuple(map(view.seen, best)), len(earlier) - len(best)
