"""Pinning, confirming and retiring a record that is already stored.

A layout that can changes the record's own file. For any other, such as events, which are never edited, a
small record that `amends` it is added, and `Records` lays that over it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...layouts.api.model import Amendment, Kind, Record
from ...layouts.api.protocols import Amends
from ...layouts.api.requests import Change, Entry
from ...layouts.common.annotation import headline
from ...storage import limits
from ...storage.errors import Refusal
from ...storage.short_ids import short
from ..project import citations, unmerged
from ..project.project import Project
from ..project.transaction import Transaction, Written
from ..project.view import View
from . import borrowed, renames

_HANDOFFS = (Kind.HANDOFF, Kind.PROGRESS)
_CAN_RETIRE = (Kind.FACT, Kind.NOTE, Kind.DECISION, Kind.ATTEMPT, Kind.LOG, *_HANDOFFS)
_ENDINGS = (Amendment.RETIRED, Amendment.CLOSED)


@dataclass(frozen=True)
class Amended:
    id: str
    status: str
    written: Written


def amend(project: Project, name: str, change: Change, pin: bool | None, agent: str) -> Amended | None:
    """None if the change is no amendment, and so is for the layout to make."""
    word = change.status.lower()
    if pin is None and word not in (Amendment.CONFIRMED, *_ENDINGS, "done", "passing"):
        return None
    with project.reading() as view:
        try:
            found = view.catalog.entity(name, view.records)
        except Refusal:
            if pin is None:  # It may be an item that only its holder's worktree has.
                return None
            raise
        lender = view.lender_of(found) if isinstance(found, Record) else None
        moved: Mapping[str, str] = {}
        if word == Amendment.CONFIRMED and isinstance(found, Record) and not lender:
            moved = renames.of_cited(view, view.records.cites_of(found))
        if pin and isinstance(found, Record):
            crowded = no_room_to_pin(view, found, instead_of=found.id)
            if crowded:
                raise Refusal(f"{found.id} was not pinned. {crowded}")
    if lender and isinstance(found, Record):
        amended = amend(
            borrowed.project_of(project, lender.tree.location), lender.own_id(found), change, pin, ""
        )
        if amended is None:
            return None
        return Amended(found.id, amended.status, borrowed.written(lender.tree.location, amended.written))
    if not isinstance(found, Record):
        if pin is None:
            return None
        raise Refusal(f"{found.id} is work, and only a record can be pinned. Use remember with pin=true.")
    wanted = _amendment(found, word)
    if pin is None and not wanted:
        return None
    if change.fields or (word and not wanted):
        raise Refusal(
            "Pinning, confirming or retiring takes no other change. Make that in a call of its own."
        )
    amendments = [wanted] if wanted else []
    if pin is not None:
        amendments.append(Amendment.PINNED if pin else Amendment.UNPINNED)
    with project.writing(agent) as transaction:
        record = transaction.records.get(found.id)
        if record is None:
            raise Refusal(f"{found.id} has just been removed.")
        successor = transaction.records.successors.get(record.id)
        if successor:
            raise Refusal(f"{short(record.id)} is superseded by {short(successor)}. Update that one instead.")
        if pin and successor is not None and wanted is not Amendment.CONFIRMED:
            raise Refusal(f"{record.id} is retired. To bring it back, add status=confirmed.")
        for amendment in amendments:
            apply(transaction, record, amendment, moved)
        written_in = transaction.with_caveats(record).unmerged
        if written_in and record.id not in transaction.copies.discarded:
            transaction.say(
                f"It is unmerged, from {written_in}, where it stays as it was until this change is merged "
                "there. To change it there now, pass that worktree as `root`."
            )
        if change.note:
            transaction.remember(Entry(Kind.LOG, f"On {record.id}: {change.note}", item=record.item))
    return Amended(record.id, " and ".join(amendments), transaction.written)


def apply(
    transaction: Transaction, record: Record, amendment: Amendment, moved: Mapping[str, str] | None = None
) -> None:
    """`moved` has the present paths of renamed files, for a confirmation."""
    is_pinned = record in transaction.records.pinned
    if amendment is (Amendment.PINNED if is_pinned else Amendment.UNPINNED):
        return
    entry = Entry(Kind.LOG, f"{amendment.capitalize()} {record.id}.", status=amendment, amends=record.id)
    if amendment is Amendment.CONFIRMED:
        entry = replace(entry, cites=_renewed_cites(transaction, record, moved or {}))
    part = transaction.catalog.part_of(record)
    layout = part and transaction.catalog.layouts[part]
    # What already amends the record would overrule a change to its file.
    if isinstance(layout, Amends) and not transaction.records.is_amended(record.id):
        layout.amend(transaction.write, record, entry)
        _refresh_copy(transaction, record.id)
    else:
        transaction.remember(entry)
        if amendment is Amendment.RETIRED and record.path.endswith(".md"):
            transaction.say(f"{record.path} is unchanged: a person who reads it will not see that.")


def pinned_size(record: Record | Entry) -> int:
    return len(record.title) + len(record.text)


def no_room_to_pin(view: View, new: Record | Entry, instead_of: str = "") -> str:
    """What to tell the caller if one more pin would pass the limit; else empty."""
    others = [record for record in view.records.pinned if record.id != instead_of]
    total = pinned_size(new) + sum(map(pinned_size, others))
    if total <= limits.PINNED_CHARS:
        return ""
    limit = f"Pins may total {limits.PINNED_CHARS:,} characters, and these would have {total:,}."
    if pinned_size(new) > limits.PINNED_CHARS:
        return f"{limit} Pin a shorter record that points to this one."
    named = (
        f"- {short(r.id)} ({pinned_size(r)}): {headline(Entry(r.kind, r.text, r.title), 60)}" for r in others
    )
    return "\n".join([f"{limit} Which should be unpinned, with update(id, pin=false)?", *named])


def _amendment(record: Record, word: str) -> Amendment | None:
    """Ideas, deferrals and the like have their layout's own words for being done with."""
    if word == Amendment.CONFIRMED:
        return Amendment.CONFIRMED
    if word and record.kind in _HANDOFFS and word in (*_ENDINGS, "done", "passing"):
        return Amendment.CLOSED
    return Amendment.RETIRED if word in _ENDINGS and record.kind in _CAN_RETIRE else None


def _renewed_cites(
    transaction: Transaction, record: Record, moved: Mapping[str, str]
) -> tuple[citations.Citation, ...]:
    before = [(moved.get(path, path), mark) for path, mark in transaction.records.cites_of(record)]
    for old, new in moved.items():
        transaction.say(f"It now cites {new}, which was {old}.")
    after = citations.renewed(transaction.tree, before, f"{record.title}\n{record.text}")
    gone = sorted({path for path, _ in before} - {path for path, _ in after})
    if gone:
        transaction.say(f"It no longer cites what is gone: {', '.join(gone)}.")
    return after


def _refresh_copy(transaction: Transaction, id: str) -> None:
    """Other worktrees read an unmerged record from the store."""
    copy, record = unmerged.find(transaction.store, id), transaction.after().records.get(id)
    if copy and record:
        entry = replace(copy.entry, pin=record.pin, cites=record.cites, status=record.status)
        unmerged.put(transaction.store, replace(copy, entry=entry))
