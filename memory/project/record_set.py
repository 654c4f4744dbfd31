"""The records of some parts, and what they say of each other: replaced, pinned, confirmed."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter

from ...layouts.api.model import Amendment, Kind, Part, Record
from ...storage import globs

when: Callable[[Record], str] = attrgetter("at")
UNMERGED_PART = "unmerged"
"""The key of the part that holds other worktrees' records."""
BY_TESTS = "test-run"
"""The tag of an attempt that a run of the tests recorded."""


class Records:
    """The records of some parts."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = [part for part in parts if part.records]
        self._with_items = [part for part in parts if part.items]

    def __iter__(self) -> Iterator[Record]:
        return (record for part in self.parts for record in part.records)

    def get(self, id: str) -> Record | None:
        return next((part.records_by_id[id] for part in self.parts if id in part.records_by_id), None)

    def of_item(self, item: str) -> list[Record]:
        """Oldest first. The empty id gives the records of no item.

        An item also has the records of its former ids, and the attempts on what it was split from.
        """
        records = self._naming(item)
        heir = next((part.heirs[item] for part in self._with_items if item in part.heirs), None)
        if heir:
            records += self._naming(*heir.former_ids)
            records += [record for record in self._naming(*heir.split_from) if record.kind is Kind.ATTEMPT]
        return in_order(records)

    def _naming(self, *items: str) -> list[Record]:
        return [r for item in items for part in self.parts for r in part.records_by_item.get(item, ())]

    def of_kind(self, *kinds: Kind) -> list[Record]:
        return [r for part in self.parts for kind in kinds for r in part.records_by_kind.get(kind, ())]

    @cached_property
    def successors(self) -> Mapping[str, str]:
        """The id of what replaced each superseded record; empty for one that is retired or closed."""
        amendments = in_order(record for part in self.parts for record in part.amendments)
        amendments = [record for record in amendments if record.id not in self.disputes]
        stated = {record.id: record.superseded_by for record in amendments if record.superseded_by}
        ended = {record.id: "" for record in amendments if record.is_retired}
        for amendment in self._amendments(Amendment.RETIRED, Amendment.CLOSED, Amendment.CONFIRMED):
            if amendment.status == Amendment.CONFIRMED:
                ended.pop(amendment.amends, None)
            else:
                ended[amendment.amends] = ""
        for passed in (record for record in amendments if BY_TESTS in record.tags and record.item):
            # An item whose tests pass has answered every failure of them before, and not only the last.
            earlier = (record for record in self.of_item(passed.item) if record.at <= passed.at)
            stated |= {
                record.id: passed.id
                for record in earlier
                if is_test_failure(record) and record.id not in stated
            }
        return ended | stated | {record.supersedes: record.id for record in amendments if record.supersedes}

    @cached_property
    def disputes(self) -> Mapping[str, str]:
        """For each unmerged correction of a record in this worktree's files, the id of that record.

        Such a correction may never be merged, so it hides nothing.
        """
        copies = [part for part in self.parts if part.key == UNMERGED_PART]
        if not copies:
            return {}
        own = Records([part for part in self.parts if part.key != UNMERGED_PART])
        corrections = (record for record in copies[0].amendments if record.supersedes)
        return {record.id: record.supersedes for record in corrections if own.get(record.supersedes)}

    def current(self, records: Iterable[Record]) -> list[Record]:
        return [record for record in records if record.id not in self.successors]

    @cached_property
    def pinned(self) -> list[Record]:
        """The current records that are always shown, oldest first."""
        found = {record.id: record for part in self.parts for record in part.pins}
        for amendment in self._amendments(Amendment.PINNED, Amendment.UNPINNED):
            found.pop(amendment.amends, None)
            record = self.get(amendment.amends)
            if record and amendment.status == Amendment.PINNED:
                found[record.id] = record
        return in_order(self.current(found.values()))

    def citing(self, path: str) -> list[Record]:
        """The current records that cite a path from the root, a glob of it or a folder above it.

        The closest citations come first, and among equals the newest record.
        """
        closeness = globs.places(path)
        found: list[tuple[int, Record]] = []
        for part in self.parts:
            cited = part.records_by_citation
            if not cited:
                continue
            for place, distance in closeness.items():
                found += [(distance, record) for record in cited.get(place, ())]
            for pattern in part.cited_globs:
                if globs.matches(pattern, path):
                    found += [(globs.GLOB_DISTANCE, record) for record in cited[pattern]]
        # A confirmation cites on behalf of its record, whose file may have been renamed since.
        found = [(distance, self._amended_by(record)) for distance, record in found]
        found.sort(key=lambda pair: pair[1].at, reverse=True)
        found.sort(key=lambda pair: pair[0])
        return self.current({record.id: record for _, record in found if not record.amends}.values())

    def cites_of(self, record: Record) -> tuple[tuple[str, str], ...]:
        """A record's citations as they were when it was last confirmed."""
        return self._confirmed.get(record.id, record).cites

    def _amended_by(self, record: Record) -> Record:
        amended = self.get(record.amends) if record.amends else None
        return amended or record

    def is_amended(self, id: str) -> bool:
        return any(amendment.amends == id for amendment in self._amending)

    def _amendments(self, *statuses: Amendment) -> list[Record]:
        return [amendment for amendment in self._amending if amendment.status in statuses]

    @cached_property
    def _amending(self) -> list[Record]:
        return in_order(record for part in self.parts for record in part.amendments if record.amends)

    @cached_property
    def _confirmed(self) -> Mapping[str, Record]:
        return {amendment.amends: amendment for amendment in self._amendments(Amendment.CONFIRMED)}


def is_test_failure(record: Record) -> bool:
    """Whether a run of the tests recorded it. 0.1.0 set no tag, and began each in one of two fixed ways."""
    if record.kind is not Kind.ATTEMPT or record.status == "worked":
        return False
    opening = r"((\S*[./]\S+|The tests) failed|.+ passed before and fails now):(\n|$)"
    return BY_TESTS in record.tags or bool(re.match(opening, record.text))


def in_order(records: Iterable[Record]) -> list[Record]:
    """Oldest first; records of one moment stay in file order."""
    return sorted(records, key=when)
