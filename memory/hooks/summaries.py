"""A work tree that loads only the groups of files that have changed.

After one write, a hook command needs the cards of one group of facts or events. But a view asks each part for
its ids and amendments, and loading 10,000 parses for that is most of the hook's time. So each group has a
*summary* in the cache with just those. An unchanged group becomes a part that answers from its summary, and
loads its records only if something does ask for one. No answer differs; only the time does.
"""

import os
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from ...layouts.api.model import Finding, Part, Record
from ...storage.errors import Unreadable
from ...storage.root import Location
from ...storage.signatures import Signature
from ...storage.trees.cache import Cache
from ...storage.trees.disk import DiskTree, bulk_key, group_keys, group_of
from ...storage.trees.parse_file import Parsed
from ...storage.trees.tree import name_of
from .stamp import Listings

T = TypeVar("T")
G = TypeVar("G")


class ChangedMeanwhile(Exception):
    """A group that was taken from its summary has other contents by the time that it is loaded."""


class Summary(NamedTuple):
    key: str
    size: int
    ids: tuple[str, ...]
    items: tuple[str, ...]
    amendments: tuple[Record, ...]
    problems: tuple[Finding, ...]


class SummaryTree(DiskTree):
    """`listings` are those of the hook's stamp, which spares a second `stat` of every file."""

    def __init__(self, location: Location, cache: Cache, listings: Listings) -> None:
        super().__init__(location, cache)
        self._stamped = listings
        self._results: dict[tuple[object, ...], list[Any]] = {}
        self.digests: dict[Part, bytes] = {}
        """Of the files behind each part that was made from a group."""

    def bulk(
        self,
        folder: str,
        suffix: str,
        parser: Callable[[str, bytes], T],
        combine: Callable[[str, list[T | Unreadable]], G],
    ) -> list[G]:
        if str(self.location.root / folder) not in self._stamped or not self.is_dir(folder):
            return super().bulk(folder, suffix, parser, combine)
        asked = folder, suffix, parser, combine
        if asked not in self._results:
            results: list[G | Part] = []
            for number, files in sorted(self._by_group(folder, suffix).items()):
                key = group_keys(bulk_key(folder, suffix, parser))[number]
                read = partial(self._group, key, files, parser)
                results += self._combined(f"{folder}#{number}", key, files, read, combine)
            self._results[asked] = results
        return list(self._results[asked])

    def _by_group(self, folder: str, suffix: str) -> dict[int, dict[str, Signature]]:
        top = str(self.location.root / folder) + os.sep
        groups: dict[int, dict[str, Signature]] = defaultdict(dict)
        for place, listing in self._stamped.items():
            below = (place + os.sep).removeprefix(top).replace(os.sep, "/")
            if not (place + os.sep).startswith(top) or "/." in f"/{below}":
                continue
            prefix = f"{folder}/{below}"
            for name, signature in listing.items():
                if name.lower().endswith(suffix):
                    path = prefix + name
                    groups[group_of(path)][path] = signature
        return groups

    def _combined(
        self,
        name: str,
        key: str,
        files: dict[str, Signature],
        read: Callable[[], Parsed],
        combine: Callable[[str, list[Any]], G],
    ) -> list[G | Part]:
        """The result for one group, or none if it has no file that counts."""

        def result_of(group: Parsed) -> Any:
            return combine(name, [group.value[path][1] for path in sorted(group.value)])

        def load(digest: bytes) -> Part:
            group = read()
            if group.digest != digest:
                raise ChangedMeanwhile(name)
            return result_of(group)

        summary_key = f"summary {name_of(combine)}:{key}"
        mark = hash(tuple(files.values())), zlib.crc32(os.fsencode("\0".join(files)))
        known = self.cache.get(summary_key)
        if known and known.signature == mark:
            part = _part_from(known.value, cache(partial(load, known.digest)))
            self.digests[part] = known.digest
            return [part]
        started, group = time.perf_counter(), read()
        if not group.value:
            return []
        result = result_of(group)
        if isinstance(result, Part) and _has_only_records(result):
            self.digests[result] = group.digest
            if group.signature == files:  # Otherwise a file is too new for its signature to be trusted.
                summary = Parsed(mark, group.digest, _summary_of(result))
                self.cache.put(summary_key, summary, time.perf_counter() - started)
        return [result]


def _has_only_records(part: Part) -> bool:
    return not (part.plans or part.items or part.outlines or part.commands or part.stands_for)


def _summary_of(part: Part) -> Summary:
    ids, items = tuple(part.records_by_id), tuple(part.records_by_item)
    return Summary(part.key, len(part.records), ids, items, part.amendments, part.problems)


def _part_from(summary: Summary, load: Callable[[], Part]) -> Part:
    records: Any = _LateRecords(summary.size, load)
    part = Part(summary.key, records=records, problems=summary.problems)
    # These are cached properties, which would otherwise be worked out from the records.
    vars(part).update(
        records_by_id=_LateValues(summary.ids, lambda: load().records_by_id),
        records_by_item=_LateValues(summary.items, lambda: load().records_by_item),
        amendments=summary.amendments,
    )
    return part


class _LateRecords(Sequence[Record]):
    def __init__(self, size: int, load: Callable[[], Part]) -> None:
        self._size = size
        self._load = load

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Record]:
        return iter(self._load().records)

    def __getitem__(self, index: Any) -> Any:
        records: Any = self._load().records
        return records[index]


class _LateValues(Mapping[str, T]):
    """A mapping whose keys are known, and whose values are loaded when one is wanted."""

    def __init__(self, keys: Iterable[str], load: Callable[[], Mapping[str, T]]) -> None:
        self._keys = dict.fromkeys(keys)
        self._load = load

    def keys(self) -> KeysView[str]:
        return self._keys.keys()

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __getitem__(self, key: str) -> T:
        if key not in self._keys:
            raise KeyError(key)
        return self._load()[key]
