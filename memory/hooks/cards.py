"""Turning a view into the cards of a `Lookup`."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial

from ...layouts.api.model import Kind, Part, Record
from ...layouts.api.rulebook import Rulebook
from ...layouts.common.settings import settings
from ...layouts.registry import MARKERS
from ...storage import database
from ...storage.trees import cached_code
from ..project.catalog import is_under, memory_paths
from ..project.tables import Claim
from ..project.view import RecordWithCaveats, View
from ..rules import tallies
from .lookup import CLAIM, FAILED, RULE, SCHEMA, Batch, Card, Lookup
from .stamp import Watched

_TEXT_CHARS = 4000
_LASTING = (Kind.FACT, Kind.DECISION, Kind.NOTE)
_SHORT_DOCUMENT = 1000


class LiveLookup(Lookup):
    """A server's lookup, which follows the memory from call to call."""

    def __init__(self) -> None:
        connection: sqlite3.Connection = database.connect(None, SCHEMA, durable=False)
        super().__init__(connection)
        self._filled_from: object = None

    def __del__(self) -> None:
        self.connection.close()

    @staticmethod
    def of(view: View, granted: Container[str] | None) -> Lookup:
        def version_of(part: Part) -> str:
            """A server knows a part by its identity."""
            return view.tree.derived(f"card version {part.key}", (part,), lambda: os.urandom(8).hex())

        lookup = view.tree.derived("hook lookup", (), LiveLookup)
        batches, off = _batches(view, version_of, granted), settings(view.tree).hooks_off
        versions = [batch.version for batch in batches.values()]
        if (versions, off) != lookup._filled_from:
            lookup.fill(batches, off=off)
            lookup._filled_from = versions, off
        return lookup


def fill(lookup: Lookup, view: View, digests: Mapping[Part, bytes], **notes: object) -> None:
    """A command knows a part by the digest of its files, if it has one."""

    def version_of(part: Part) -> str:
        return f"{cached_code.version()} {digests[part].hex()}" if part in digests else ""

    batches = _batches(view, version_of, None)
    lookup.fill(batches, off=settings(view.tree).hooks_off, grounds=view.grounds_of_copies, **notes)


def watched(view: View) -> Watched:
    """The paths at which a change may change a card."""
    found = Watched([], [])
    for tree in (view.tree, *(lender.tree for lender in view.lenders)):
        root = tree.location.root
        owned = sorted(set(memory_paths(tree)))
        outermost = [path for path in owned if not any(path.startswith(f"{other}/") for other in owned)]
        near = {marker.partition("*")[0].rstrip("/") for marker in MARKERS}
        near |= {os.path.dirname(path) for path in (*outermost, *near)}
        found.owned.extend(str(root / path) for path in outermost)
        found.shallow.extend(str(root / path) for path in sorted(near) if path and not is_under(path, owned))
    return found


def card(view: View, record: Record) -> Card:
    text, title = record.text.strip()[:_TEXT_CHARS], record.title.strip()
    kind = str(record.kind)
    if record.kind is Kind.ATTEMPT:
        kind = "attempt that worked" if record.status == "worked" else FAILED
        text = f"{title} → {text}"
    elif not " ".join(text[:400].split()).startswith(" ".join(title.rstrip("…").split())):
        text = f"{title}: {text}"
    if record.when:
        text += f"\nMatters when: {record.when}"
    is_for_files = record.kind in _LASTING or kind == FAILED or record.open
    is_short_document = record.kind is Kind.DOCUMENT and len(text) <= _SHORT_DOCUMENT
    cites = view.records.cites_of(record)
    return Card(
        record.id,
        kind,
        text,
        record.at,
        _caveat(view, record),
        paths=tuple(path for path, _ in cites) if is_for_files else (),
        cites=cites,
        quotes=record.kind in _LASTING or record.kind is Kind.ATTEMPT or is_short_document,
    )


def _caveat(view: View, record: Record) -> str:
    disputes = view.records.disputes
    is_special = record.id in view.copies.part.records_by_id or record.id in disputes.values()
    # Working out every caveat reads the cited files, which is too slow to do for each record.
    seen = view.with_caveats(record) if is_special else RecordWithCaveats(record)
    return "; ".join(seen.standing)


def _batches(
    view: View, version_of: Callable[[Part], str], granted: Container[str] | None
) -> dict[str, Batch]:
    # Besides a part itself, its cards depend on what other parts say of its records.
    records = view.records
    said: dict[str, list[object]] = {id: ["replaced"] for id in records.successors}
    for amendment in (record for part in records.parts for record in part.amendments if record.amends):
        said.setdefault(amendment.amends, []).append((amendment.status, amendment.at, amendment.cites))
    for correction, corrected in records.disputes.items():
        said.setdefault(corrected, []).append(correction)
        said.setdefault(correction, []).append(corrected)
    for id in view.copies.discarded:
        said.setdefault(id, []).append("discarded")
    batches: dict[str, Batch] = {}
    for part in records.parts:
        version = version_of(part)
        if version:
            version += _digest([(id, said[id]) for id in sorted(said.keys() & part.records_by_id.keys())])
        name = ascii(part.key)
        while name in batches:  # Two layouts may use one key.
            name += "+"
        batches[name] = Batch(version, partial(_of_part, view, part))
    books = tallies.KEEPER.rulebooks(view.tree)
    batches["rules"] = view.tree.derived("rule cards", books, lambda: _batch_of(_of_rules(books)))
    batches["claims"] = _batch_of(list(_of_claims(view, granted)))
    return batches


def _batch_of(cards: list[Card]) -> Batch:
    return Batch(_digest(cards), lambda: cards)


def _digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=12).hexdigest()


def _of_part(view: View, part: Part) -> list[Card]:
    made = (card(view, record) for record in view.records.current(part.records) if not record.amends)
    return [one for one in made if one.paths or one.quotes]


def _of_rules(books: Sequence[Rulebook]) -> list[Card]:
    rules = [rule for book in books for rule in book.rules if rule.file_patterns]
    if not rules:
        return []
    from ..rules.usage import wording  # It brings in search and writing, which a hook seldom needs.

    return [Card(rule.id, RULE, wording(rule, by_pattern=True), paths=rule.file_patterns) for rule in rules]


def _of_claims(view: View, granted: Container[str] | None) -> Iterable[Card]:
    for claim in view.claims.values():
        item = view.catalog.items.get(claim.item)
        if item is None or claim.lapsed(view.store.now) or _may_be_ours(view, claim, granted):
            continue
        text = (
            f"{claim.handle} ({claim.place}) is working on {item.id}, {item.name}, which includes this file"
        )
        paths = tuple(path.removeprefix("./") for path in (*item.files, item.test_file) if path)
        yield Card(claim.handle, CLAIM, text, paths=paths, until=claim.active + claim.lease)


def _may_be_ours(view: View, claim: Claim, granted: Container[str] | None) -> bool:
    """A server knows the handles that it granted to its client. Of a command only the worktree is known."""
    if granted is not None and not claim.by_command:
        return claim.handle in granted
    return view.is_here(claim.place)
