"""What has happened since some time, in every worktree, for a person who was away.

Records tell most of it. But not every layout marks the record of a finish as one, and a drop may leave none.
The store's completions have those, so the two are joined.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from ...layouts.api.model import Kind, Record, Status
from ...layouts.api.protocols import HasItems
from ...layouts.api.requests import Outcome
from ...layouts.common.dates import instant
from ...layouts.registry import LAYOUTS
from ...storage.errors import Refusal
from ..project import completions, person, unmerged
from ..project.catalog import REOPENED, Catalog
from ..project.other_worktrees import OtherWorktrees
from ..project.record_set import is_test_failure
from ..project.tables import COMPLETIONS, NEW_PLANS, Completion
from ..project.view import View
from ..work import failures, reopening
from ..work.queue import Queue

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_SAME_WRITE = timedelta(seconds=10)
_LEARNED = (Kind.FACT, Kind.NOTE, Kind.RULE)
_TOLD = (*_LEARNED, Kind.DECISION, Kind.ATTEMPT, Kind.LOG, Kind.PROGRESS, Kind.HANDOFF, Kind.IDEA)


class Verb(StrEnum):
    """In the order in which they are told."""

    FINISHED = "finished"
    BLOCKED = "blocked"
    FAILED = "failed"
    DECIDED = "decided"
    LEARNED = "learned"
    NOTED = "noted"


@dataclass(frozen=True)
class Happening:
    verb: Verb
    at: str
    """An ISO 8601 time in UTC, or only a date where no more is known."""
    text: str
    item: str = ""
    item_name: str = ""
    who: str = ""
    branch: str = ""
    record: str = ""
    """The id of the record that tells it, if one does."""
    remark: str = ""
    """What has become of it, such as `not merged yet`."""
    assertion: str = ""
    """Of a test run that failed."""


@dataclass(frozen=True)
class News:
    since: str
    happenings: tuple[Happening, ...]
    """Newest first."""

    @property
    def by_verb(self) -> dict[Verb, list[Happening]]:
        groups = {verb: [one for one in self.happenings if one.verb is verb] for verb in Verb}
        return {verb: group for verb, group in groups.items() if group}


def start(written: str, now: datetime) -> datetime:
    """The moment that `3h` or `2026-03-01` means. One with no zone is in this machine's."""
    span = re.fullmatch(r"([0-9]{1,4}) ?([mhdw])", written.strip().lower())
    try:
        if span:
            return now - timedelta(**{_UNITS[span[2]]: int(span[1])})
        return datetime.fromisoformat(written.strip()).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise Refusal(
            f"`since` is {written[:60]!r}. Give a span such as 30m, 12h, 1d or 2w, or a day as YYYY-MM-DD."
        ) from None


def since(view: View, moment: datetime, scope: str = "") -> News:
    stamp = _stamp(moment)
    # A record that has only its day may be from after the moment.
    that_day = (record for record in view.records.of_kind(*_TOLD) if record.at >= stamp[:10])
    timed = (_with_time(view, record) for record in that_day if not record.origin)
    records = [r for r in timed if (r.at[:19] >= stamp[:19] or len(r.at) == 10) and _is_news(r)]
    told = {record.id: _from_record(view, record) for record in records}
    logs: dict[str, list[Record]] = {}
    for record in records:
        if record.kind in (Kind.LOG, Kind.PROGRESS):
            logs.setdefault(record.item, []).append(record)
    for done in _completions(view):
        if done.at >= moment.timestamp():
            happening = _from_completion(view, done, logs.get(done.item, ()))
            told[happening.record or done.item] = happening
    queue = Queue(view, scope)
    chosen = [one for one in told.values() if not scope or queue.covers(one.item)]
    names = _item_names(view, {one.item for one in chosen if one.item})
    named = (replace(one, item_name=names.get(one.item, one.item)) for one in chosen)
    return News(stamp, tuple(sorted(named, key=lambda one: one.at, reverse=True)))


def ended_at(view: View) -> dict[str, str]:
    """When each item was last finished or set aside, as far as anything says."""
    times: dict[str, str] = {}
    exact: dict[str, str] = {}
    for record in view.records.of_kind(Kind.LOG, Kind.PROGRESS):
        known = exact if record.status == Outcome.DONE else times
        known[record.item] = max(record.at, known.get(record.item, ""))
    for done in _completions(view):
        exact[done.item] = max(_stamp(datetime.fromtimestamp(done.at, UTC)), exact.get(done.item, ""))
    return times | exact


def _with_time(view: View, record: Record) -> Record:
    """A decision's file has only its day, and a ledger no agent. The store's copy has both."""
    copy = None if len(record.at) > 10 and record.agent else unmerged.find(view.store, record.id)
    if copy is None:
        return record
    return replace(record, at=copy.entry.at, agent=copy.entry.agent, branch=copy.entry.branch)


def _is_news(record: Record) -> bool:
    """Not if it only repeats another record."""
    if record.amends or record.status == reopening.TAKEN_UP:
        return False
    if record.kind is Kind.ATTEMPT:
        return record.status != "worked" or not record.supersedes
    return (record.kind, record.status) != (Kind.LOG, Outcome.FAILED)


def _from_record(view: View, record: Record) -> Happening:
    verb, text = _verb(record), _words(record)
    told = Happening(
        verb, record.at, text, record.item, who=record.agent, branch=record.branch, record=record.id
    )
    if is_test_failure(record):
        told = replace(told, text=record.title, assertion=failures.assertion(record))
    return replace(told, remark=_remark(view, record, verb))


def _verb(record: Record) -> Verb:
    if record.kind is Kind.ATTEMPT:
        return Verb.NOTED if record.status == "worked" else Verb.FAILED
    if record.kind in _LEARNED:
        return Verb.LEARNED
    if record.kind is Kind.DECISION or record.status == REOPENED or record.agent.endswith(person.SIGN):
        return Verb.DECIDED
    if record.status in (Outcome.DONE, Outcome.GATE_PENDING):
        return Verb.FINISHED
    return Verb.BLOCKED if Status.BLOCKED in (record.status, record.marks) else Verb.NOTED


def _words(record: Record) -> str:
    text = record.text.strip()
    if record.kind in (Kind.DECISION, Kind.RULE) or not text:
        return record.title
    if record.kind is Kind.ATTEMPT:
        return f"{record.title} → {text}"
    if record.kind is Kind.HANDOFF:
        return f"Hand-off: {text}"
    if record.status == REOPENED:
        deed = "Sent back" if record.marks is Status.FAILING else "Reopened"
        return f"{deed}: " + text.replace("\n\n", " · ")
    if record.item or text.startswith(record.title.rstrip("…")):
        return text
    return f"{record.title}: {text}"


def _remark(view: View, record: Record, verb: Verb) -> str:
    item, elsewhere = view.catalog.items.get(record.item), completions.awaiting_merge(view).get(record.item)
    status = elsewhere.status if elsewhere else item and item.status
    if verb is Verb.FAILED and status is Status.PASSING:
        return "finished since"
    if verb is Verb.BLOCKED and status and status is not Status.BLOCKED:
        return "no longer blocked"
    if verb is Verb.FINISHED and status and status is not Status.PASSING:
        return "open again"
    if record.id in view.copies.discarded:
        return "its branch was discarded"
    if record.id in view.records.successors and record.status == REOPENED:
        return "taken up since"
    if record.id in view.records.successors and verb in (Verb.LEARNED, Verb.DECIDED):
        return "corrected since" if view.records.successors[record.id] else "retired since"
    return "" if view.catalog.records.get(record.id) else "not merged yet"


def _completions(view: View) -> Iterator[Completion]:
    """Those that git still bears out, merged or not."""
    awaited, items = completions.awaiting_merge(view), view.catalog.items
    for id, done in COMPLETIONS.all(view.store).items():
        if id in awaited or (id in items and items[id].status is done.status):
            yield done


def _from_completion(view: View, done: Completion, logs: Iterable[Record]) -> Happening:
    """It takes its words and its agent from the entry that the same write left in the item's log."""
    at = datetime.fromtimestamp(done.at, UTC)
    verbs = {Status.PASSING: Verb.FINISHED, Status.BLOCKED: Verb.BLOCKED}
    told = Happening(verbs.get(done.status, Verb.DECIDED), _stamp(at), done.reason, done.item)
    twins = [record for record in logs if abs((instant(record.at) or at) - at) < _SAME_WRITE]
    if twins:
        twin = max(twins, key=lambda record: (_verb(record) is told.verb, record.at))
        told = replace(told, at=max(twin.at, told.at), text=_words(twin), who=twin.agent, record=twin.id)
    if done.status.is_set_aside and not told.text.lower().startswith(done.status):
        told = replace(told, text=f"{done.status.capitalize()}: {told.text or 'no reason given'}")
    remark = "not merged yet" if done.item in completions.awaiting_merge(view) else ""
    return replace(told, branch=done.place.branch, remark=remark)


def _item_names(view: View, ids: set[str]) -> Mapping[str, str]:
    """An item may be only in the worktree where its plan was made or where it was worked on."""
    items = view.catalog.items
    names = {id: items[id].name for id in ids if id in items}
    rows = {**NEW_PLANS.all(view.store), **view.claims, **completions.awaiting_merge(view)}
    keys = {key for id in ids - names.keys() for key in (id, id.rpartition("/")[0])}
    for top in {rows[key].place.worktree for key in keys & rows.keys()}:
        tree = OtherWorktrees(view).worktree(top)
        if tree:
            there = Catalog(tree, [layout for layout in LAYOUTS if isinstance(layout, HasItems)]).items
            names = {id: there[id].name for id in ids if id in there} | names
    return names


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
