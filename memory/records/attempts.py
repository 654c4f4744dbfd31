"""What was tried, and whether it has been tried before."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...layouts.api.model import Amendment, Kind, Record
from ...layouts.api.requests import Entry, some
from ...storage.short_ids import short
from ..project import leases
from ..project.project import Project
from ..project.record_set import in_order
from ..project.transaction import Transaction, Written
from ..project.view import RecordWithCaveats, View
from . import amend, likeness, meaning, search
from .corpus import key_of

_CLOSE_BY_WORDS, _CLOSE_BY_MEANING = 0.45, 0.38
_SHOWN = 3
_COMPARED = 500


@dataclass(frozen=True)
class AttemptResult:
    id: str
    """Empty when the caller only asked."""
    item: str
    alike: tuple[RecordWithCaveats, ...]
    repeats: int
    """So many of `alike`, the first ones, are this very approach. The rest may even be its opposite."""
    others: int
    written: Written = field(default_factory=Written)

    @property
    def same(self) -> bool:
        return self.repeats > 0


def record(
    project: Project,
    approach: str,
    result: str,
    name: str,
    outcome: str,
    agent: str,
    files: Sequence[str] = (),
) -> AttemptResult:
    """A question is compared by meaning too. The model would slow a write, so there see `reworded`."""
    project = project.following(name, agent)
    if not result:
        project.keep_alive(agent)
        with meaning.reading(project, approach) as view:
            item = view.catalog.item(name).id if name else ""
            nearest = search.alike(view, approach, Kind.ATTEMPT, 16)
            anywhere = [one.entity for one in nearest if isinstance(one.entity, Record)]
            earlier = _earlier(view, item)
            compared = list({one.id: one for one in (*earlier[:_COMPARED], *anywhere)}.values())
            closeness = meaning.closeness(view, approach)
            best, repeats = _closest(approach, compared, _cosines(compared, closeness) if closeness else {})
            return AttemptResult("", item, tuple(map(view.with_caveats, best)), repeats, len(earlier))
    with project.writing(agent) as transaction:
        item = speak_for(transaction, name, agent)
        earlier = _earlier(transaction, item)
        compared = earlier[:_COMPARED]
        # What happened stays true when the files change, so the citations carry no mark that could go stale.
        cites = tuple((path, "") for path, _ in transaction.cite(files))
        entry = Entry(Kind.ATTEMPT, result, approach, item, cites=cites, status=outcome)
        if outcome == "worked":
            entry = replace(entry, supersedes=_end_failures(transaction, entry, compared))
        id = transaction.remember(entry)
        embed = meaning.embed_later(transaction, id)
    with project.session.lock:  # They are of the transaction's reading, so no new one is needed.
        best, repeats = _closest(approach, compared, {})
        alike = tuple(map(transaction.with_caveats, best))
    embed()
    return AttemptResult(id, item, alike, repeats, len(earlier), transaction.written)


def reworded(view: View, approach: str, name: str) -> list[Record]:
    """The attempts that a write is close to in meaning, if the model is loaded. A hook brings these."""
    closeness = meaning.closeness(view, approach)
    if closeness is None:
        return []
    item = view.catalog.find_item(name) if name else None
    earlier = _earlier(view, item.id if item else "")[:_COMPARED]
    cosines = _cosines(earlier, closeness)
    close = [attempt for attempt in earlier if cosines[attempt.id] >= _CLOSE_BY_MEANING]
    return sorted(close, key=lambda attempt: -cosines[attempt.id])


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


def _end_failures(transaction: Transaction, worked: Entry, earlier: Iterable[Record]) -> str:
    """An approach that has worked is no dead end. Gives the id of its last failure, to be superseded.

    A record supersedes only one, so failures before that are retired.
    """
    names = (worked.item, *transaction.catalog.items[worked.item].former_ids) if worked.item else ("",)
    failed = (one for one in earlier if one.status != "worked" and one.item in names and not one.origin)
    ended = [one for one in failed if likeness.is_repeat(worked.title, one.title)]
    if not ended:
        return ""
    for attempt in ended[1:]:
        amend.apply(transaction, attempt, Amendment.RETIRED)
    transaction.say(f"No longer a dead end here: {some(short(one.id) for one in ended)}.")
    return ended[0].id


def _earlier(view: View, item: str) -> list[Record]:
    """The attempts on an item and those on no item, newest first."""
    loose = (record for part in view.records.parts for record in part.loose_attempts)
    records = [*in_order(loose), *(view.records.of_item(item) if item else ())]
    return view.records.current(record for record in reversed(records) if record.kind is Kind.ATTEMPT)


def _cosines(attempts: Sequence[Record], closeness: meaning.Closeness) -> dict[str, float]:
    by_key = {key_of(attempt): attempt for attempt in attempts}
    new = closeness.of_newcomers({key: by_key[key] for key in closeness.without_vectors(by_key)})
    return {attempt.id: new.get(key) or closeness.first(key) or 0 for key, attempt in by_key.items()}


def _closest(
    approach: str, compared: Iterable[Record], cosines: Mapping[str, float]
) -> tuple[list[Record], int]:
    """The attempts to show, and how many of them, the first ones, are repeats."""
    by_words = likeness.by_words(approach)
    close: list[tuple[bool, float, Record]] = []
    for attempt in compared:
        score = max(by_words(attempt.title) / _CLOSE_BY_WORDS, cosines.get(attempt.id, 0) / _CLOSE_BY_MEANING)
        if score >= 1:
            close.append((likeness.is_repeat(approach, attempt.title), score, attempt))
    # Repeats stay newest first, since the last outcome is the one that holds.
    repeats = [attempt for is_repeat, _, attempt in close if is_repeat][:_SHOWN]
    close.sort(key=lambda row: -row[1])
    best = [*repeats, *(attempt for is_repeat, _, attempt in close if not is_repeat)][:_SHOWN]
    return best, len(repeats)
