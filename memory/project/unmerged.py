"""Records that every worktree sees before they are merged.

A record is written into one worktree's files, and git brings it to the others only with a merge. An agent
next door would repeat a failed attempt meanwhile. So a write also puts a copy in the store, and each view
adds the copies that its own files lack, for as long as a live branch holds them (`branches/standing.py`).
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...layouts.api.model import Kind, Part
from ...storage.store.store import Store
from ...storage.trees.tree import Tree
from .branches import traces
from .branches.survey import Survey
from .branches.traces import Trace
from .catalog import REOPENED, Catalog
from .record_set import UNMERGED_PART
from .tables import FATES, UNMERGED_RECORDS, Place, Standing, UnmergedRecord

SHARED_KINDS = set(Kind) - {Kind.DEFERRAL, Kind.CHECKLIST, Kind.DOCUMENT}


@dataclass(frozen=True)
class Discarded:
    """A record that only the store still has."""

    row: UnmergedRecord
    since: float | None
    """When that was first noted; None if it has not been yet."""


@dataclass(frozen=True)
class Copies:
    """What the store adds to one worktree's records. It is the same object while that stays the same."""

    part: Part
    discarded: Mapping[str, Discarded]
    """By id. Only those that outlive their branch are also in `part`."""

    @cached_property
    def live_branches(self) -> set[str]:
        """The branches that have records which this worktree lacks."""
        return {record.branch for record in self.part.records if record.id not in self.discarded}


NO_COPIES = Copies(Part(UNMERGED_PART), {})


@dataclass(frozen=True)
class _Listing:
    keys: Mapping[str, str]
    """By the record's id."""
    has_reopening: bool


def absent(store: Store, catalog: Catalog) -> Sequence[Trace]:
    """The traces of the copies that a worktree's files lack."""
    tree = catalog.tree
    listing = _listing(store, tree)

    def find_rows() -> list[tuple[str, UnmergedRecord]]:
        ids = _not_held(listing.keys, catalog)
        rows = ((key, UNMERGED_RECORDS.get(store, key)) for id, key in listing.keys.items() if id in ids)
        found = [(key, row) for key, row in rows if row]
        # Most writes change none of them, and the survey knows that by the list's identity.
        return tree.derived("absent rows", [row for _, row in found], lambda: found)

    rows = tree.derived("absent records", (listing, *catalog.records.parts), find_rows)

    def build() -> list[Trace]:
        return [traces.of_record(key, row, FATES.get(store, key)) for key, row in rows]

    return tree.derived("record traces", (rows, FATES.version(store)), build)


def copies(tree: Tree, lacking: Sequence[Trace], survey: Survey, here: Place) -> Copies:
    def build() -> Copies:
        shown: list[UnmergedRecord] = []
        discarded: dict[str, Discarded] = {}
        for trace in lacking:
            row, verdict, fate = trace.row, survey.verdict(trace, here), trace.fate
            assert isinstance(row, UnmergedRecord)
            if verdict.standing is Standing.DISCARDED and not verdict.removed_here:
                since = fate.since if fate and fate.standing is Standing.DISCARDED else None
                discarded[row.entry.id] = Discarded(row, since)
            if verdict.is_live or (row.entry.id in discarded and outlives_branch(row)):
                shown.append(row)
        records = tuple(row.record for row in shown)
        return Copies(
            tree.derived("unmerged", shown, lambda: Part(UNMERGED_PART, records=records)), discarded
        )

    return tree.derived("copies", (lacking, survey, here.worktree, here.branch), build)


def is_dead_end(row: UnmergedRecord) -> bool:
    return row.entry.kind is Kind.ATTEMPT and row.entry.status != "worked"


def outlives_branch(row: UnmergedRecord) -> bool:
    """A dead end stays one when its branch is discarded, and a person's decision stands."""
    return is_dead_end(row) or row.entry.status == REOPENED


def has_reopening(store: Store, tree: Tree) -> bool:
    return _listing(store, tree).has_reopening


def find(store: Store, id: str) -> UnmergedRecord | None:
    return UNMERGED_RECORDS.get(store, _key(id))


def put(store: Store, row: UnmergedRecord) -> None:
    if row.entry.status != REOPENED:  # No other copy has a say in an item's status.
        row = replace(row, entry=replace(row.entry, marks=None))
    UNMERGED_RECORDS.put(store, _key(row.entry.id), row)


def drop(store: Store, id: str) -> None:
    UNMERGED_RECORDS.delete(store, _key(id))
    if FATES.get(store, _key(id)):
        FATES.delete(store, _key(id))


def _not_held(ids: Collection[str], catalog: Catalog) -> set[str]:
    """A write changes one part, so the others are not searched again for the ids that they held."""
    parts = catalog.records.parts
    held = catalog.tree.derived("stored records by part", (), dict[Part, set[str]])
    for gone in held.keys() - parts:
        del held[gone]
    lacking = set(ids).difference(*held.values())
    # What is lacking is most likely in a part that is new.
    for part in sorted(parts, key=held.__contains__):
        if not lacking:
            break
        found = part.records_by_id.keys() & lacking
        held.setdefault(part, set()).update(found)
        lacking -= found
    return lacking


def _listing(store: Store, tree: Tree) -> _Listing:
    def build() -> _Listing:
        # Most rows are never shown, and decoding them all would slow each new process. So this reads JSON.
        entries = {key: stored["entry"] for key, stored in store.all(UNMERGED_RECORDS.kind).items()}
        keys = {entry["id"]: key for key, entry in entries.items()}
        return _Listing(keys, any(entry.get("status") == REOPENED for entry in entries.values()))

    return tree.derived("stored records", (UNMERGED_RECORDS.version(store),), build)


def _key(id: str) -> str:
    # An id can be made of the record's words, and the store remembers the keys of what it has deleted.
    return hashlib.sha256(ascii(id).encode()).hexdigest()[:32]
