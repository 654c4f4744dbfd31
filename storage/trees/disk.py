"""Guarantee: the work tree is shown as it is now, and a file that has not changed is not parsed again.

A `DiskTree` serves one call, and asks for each status and listing once. Parses outlive it in the cache, each
with its file's signature (from `stat`). A file so new that another edit could leave the same signature is
known by the hash of its bytes instead. Folders of thousands of small files are cached in groups, so that one
change costs one group, and a `Watch` spares even the `stat` of each. A worktree with no signatures yet hashes
its files and takes the parses of another. Links are followed only within the root.
"""

import os
import stat
import time
import zlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from .. import limits
from ..errors import Refusal, Unreadable
from ..root import Location
from ..signatures import Signature, listed, settled, signature
from .cache import Cache
from .hashing import digest
from .parse_file import Parsed
from .tree import Parser, Tree, is_below, join, name_of, parse, parse_small, too_large
from .watching.watch import Watch

T = TypeVar("T")
G = TypeVar("G")
Group = dict[str, tuple[bytes, Any]]
"""By path, the digest of a file and its parse."""
Changes = dict[str, bool]
"""By path, whether the file may exist. One that a listing lacks is not opened, since a file system that
ignores case would give the file that has taken its name in another spelling."""

_GROUPS = 64
_NO_FILES = Parsed({}, b"", {})
_PLAIN_READ = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))


class DiskTree(Tree):
    """The files of a worktree."""

    def __init__(self, location: Location, cache: Cache) -> None:
        super().__init__(location, cache)
        self._root = str(location.root)
        self._listings: dict[str, dict[str, bool]] = {}
        self._contained: dict[str, bool] = {"": True}
        self._statuses: dict[str, os.stat_result | None] = {}
        self._digests: dict[str, bytes] = {}
        self._failed: set[str] = set()
        self._groups: dict[str, list[Group]] = {}

    def raw(self, path: str) -> bytes | None:
        status = self._file(path)
        if status is None:
            return None
        if status.st_size > limits.FILE_BYTES:
            raise too_large(path)
        try:
            with open(f"{self._root}/{path}", "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None
        except OSError as error:
            self._failed.add(path)
            raise Unreadable(path, 1, f"it cannot be read ({error.strerror})") from None

    def require_unchanged(self, path: str, data: bytes | None) -> None:
        """Refuse a write that was worked out from other bytes than those that it is about to replace."""
        if path in self._digests and (data is None or digest(data) != self._digests[path]):
            raise Refusal(
                f"{path} was changed by another program during this write. Nothing was written; call again."
            )

    def entries(self, folder: str) -> Mapping[str, bool]:
        if folder not in self._listings:
            found: dict[str, bool] = {}
            try:
                if self._contains(folder):
                    with os.scandir(f"{self._root}/{folder}") as listing:
                        for entry in listing:
                            is_dir = entry.is_dir()
                            found[entry.name] = is_dir
                            if is_dir and entry.name != ".git" and not entry.is_symlink():
                                self._contained[join(folder, entry.name)] = True
            except (OSError, ValueError):
                pass
            self._listings[folder] = dict(sorted(found.items()))
        return self._listings[folder]

    def is_link(self, path: str) -> bool:
        return os.path.islink(f"{self._root}/{path}")

    def is_file(self, path: str) -> bool:
        try:
            return self._file(path) is not None
        except Unreadable:
            return True

    def is_dir(self, path: str) -> bool:
        path = path.rstrip("/")
        return os.path.isdir(f"{self._root}/{path}") and self._contains(path)

    def size(self, path: str) -> int:
        status = self._file(path)
        return status.st_size if status else 0

    def modified(self, path: str) -> float | None:
        status = self._file(path)
        return status.st_mtime if status else None

    def load(self, key: str, path: str, parser: Parser[Any], conflicts_ok: bool) -> Any:
        status = self._file(path)
        if status is None:
            return None
        known = self.cache.get(key)
        if known and known.signature == signature(status):
            self._digests.setdefault(path, known.digest)
            return known.value
        started, trusted = time.perf_counter(), settled(status)
        data = self.raw(path)
        if data is None:
            return None
        entry = self.cache.find(key, digest(data)) or parse(path, data, parser, conflicts_ok)
        self._digests.setdefault(path, entry.digest)
        self.cache.put(key, entry._replace(signature=trusted), time.perf_counter() - started)
        return entry.value

    def bulk(
        self,
        folder: str,
        suffix: str,
        parser: Callable[[str, bytes], T],
        combine: Callable[[str, list[T | Unreadable]], G],
    ) -> list[G]:
        return self.combined(folder, self.groups(folder, suffix, parser), combine)

    def groups(self, folder: str, suffix: str, parser: Callable[[str, bytes], object]) -> list[Group]:
        """The parsed files below a folder, spread over groups that are replaced, never changed."""
        key = bulk_key(folder, suffix, parser)
        if key not in self._groups:
            exists = self.is_dir(folder)
            self._groups[key] = self._read_groups(key, folder, suffix, parser) if exists else [{}] * _GROUPS
        return self._groups[key]

    def groups_with(
        self,
        folder: str,
        suffix: str,
        parser: Callable[[str, bytes], object],
        files: Mapping[str, bytes | None],
    ) -> list[Group]:
        """The groups as they would be with these files written or deleted. Nothing is parsed twice."""
        groups = list(self.groups(folder, suffix, parser))
        keys = group_keys(bulk_key(folder, suffix, parser))
        by_group: dict[int, list[str]] = {}
        for path in files:
            by_group.setdefault(group_of(path), []).append(path)
        for number, paths in by_group.items():
            drafted = self.cache.drafted.get(keys[number]) or _NO_FILES
            group = dict(groups[number])
            for path in paths:
                group.pop(path, None)
                data, known = files[path], drafted.value.get(path)
                if data is None:
                    continue
                if known is None or known[0] != digest(data):
                    known = digest(data), parse_small(path, data, parser)
                if known[1] is not None:
                    group[path] = known
            contents = _digest_of(group)
            if contents != drafted.digest:
                drafted = self.cache.drafted[keys[number]] = Parsed(None, contents, group)
            groups[number] = drafted.value
        return groups

    def _read_groups(
        self, key: str, folder: str, suffix: str, parser: Callable[[str, bytes], object]
    ) -> list[Group]:
        known = [entry or _NO_FILES for entry in map(self.cache.get, group_keys(key))]
        watch = self.cache.watch(folder, key)
        reported = watch.changed()
        if reported is None:
            changed = self._differing(known, self._signatures(folder, suffix, watch))
        else:
            changed = dict.fromkeys(reported, True)
        by_group: dict[int, Changes] = {}
        try:
            for path, may_exist in changed.items():
                if path.lower().endswith(suffix):
                    by_group.setdefault(group_of(path), {})[path] = may_exist
            for number, paths in by_group.items():
                known[number] = self._renewed(f"{key}:{number}", paths, parser, watch)
        except BaseException:
            watch.close()  # The changes that it reported were not all read, so the next call must walk.
            raise
        return [entry.value for entry in known]

    def combined(self, folder: str, groups: list[Group], combine: Callable[[str, list[Any]], G]) -> list[G]:
        """One result for each group that has files. It is made again only when its group is replaced."""
        key = f"{name_of(combine)}:{folder}"
        latest = self.derived(key, (), dict[int, tuple[Group, G]])

        def combine_one(number: int, group: Group) -> G:
            def build() -> G:
                return combine(f"{folder}#{number}", [group[path][1] for path in sorted(group)])

            return self.derived(f"{key}#{number}", (group,), build)

        results: list[G] = []
        for number, group in enumerate(groups):
            if not group:
                continue
            if number not in latest or latest[number][0] is not group:
                latest[number] = group, combine_one(number, group)
            results.append(latest[number][1])
        return results

    def _renewed(
        self, key: str, paths: Changes, parser: Callable[[str, bytes], object], watch: Watch
    ) -> Parsed:
        """A group with these files read again. Only contents that it has not seen are parsed."""
        started = time.perf_counter()
        own = self.cache.get(key)
        before = own or self.cache.borrow(key) or _NO_FILES
        drafted = self.cache.drafted.pop(key, _NO_FILES)
        signatures: dict[str, Signature | None] = dict(own.signature or {}) if own else {}
        group: Group = dict(own.value) if own else {}
        for path, may_exist in paths.items():
            trusted = known = None
            if may_exist:
                known = drafted.value.get(path) or before.value.get(path)
                trusted = self._still_holds(path, known[0]) if known else None
                if trusted is None:
                    trusted, known = self._parse_again(path, known, parser, watch)
            if known is None:
                signatures.pop(path, None)
                group.pop(path, None)
            else:
                signatures[path], group[path] = trusted, known
        contents = _digest_of(group)
        # What is derived from a group goes by its identity, so an unchanged one stays the same object.
        same = (earlier.value for earlier in (before, drafted) if earlier.digest == contents)
        entry = Parsed(signatures, contents, next(same, group))
        self.cache.put(key, entry, time.perf_counter() - started)
        return entry

    def _still_holds(self, path: str, known: bytes) -> Signature | None:
        """The signature of a plain, settled file with that digest. A new worktree asks this of thousands."""
        full = f"{self._root}/{path}"
        try:
            status = os.lstat(full)
            is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1
            trusted = settled(status) if is_plain and status.st_size <= limits.FILE_BYTES else None
            if trusted is None:
                return None
            descriptor = os.open(full, _PLAIN_READ)
            try:
                return trusted if digest(os.read(descriptor, status.st_size)) == known else None
            finally:
                os.close(descriptor)
        except OSError:
            return None

    def _parse_again(
        self, path: str, known: tuple[bytes, Any] | None, parser: Callable[[str, bytes], object], watch: Watch
    ) -> tuple[Signature | None, tuple[bytes, Any] | None]:
        """A file's signature, if that can be trusted to change with the file, and its digest and parse."""
        self._statuses.pop(path, None)
        status = self._status(path)
        trusted = settled(status) if status else None
        try:
            data = self.raw(path)
            if data is None:
                known = None
            elif known is None or known[0] != digest(data):
                known = digest(data), parse_small(path, data, parser)
        except Unreadable as problem:
            known = f"unread: {problem.reason}".encode(), Unreadable(path, problem.line, problem.reason)
        if path in self._failed:  # A read that failed may work next time, with no change to report.
            trusted = None
            watch.close()
        elif self.is_link(path) or (status and status.st_nlink > 1):
            watch.close()  # No watch reports edits to a link's target, or through another hard link.
        self._statuses.pop(path, None)  # Thousands of these would be the peak of memory use.
        return trusted, None if known is None or known[1] is None else known

    def _group(
        self, key: str, present: dict[str, Signature], parser: Callable[[str, bytes], object]
    ) -> Parsed:
        """One group, for a subclass that has just taken the signatures of its files, and has no watch."""
        known = self.cache.get(key) or _NO_FILES
        changed = self._differing([known], dict(present))
        return self._renewed(key, changed, parser, Watch()) if changed else known

    def _differing(self, groups: list[Parsed], present: dict[str, Signature]) -> Changes:
        """The paths that have changed, gone or come. `present` is used up."""
        changes: Changes = {}
        for group in groups:
            signatures: Mapping[str, Signature | None] = group.signature or {}
            for path in group.value:
                if path not in present:
                    changes[path] = False
                elif present.pop(path) != signatures.get(path):
                    changes[path] = True
        return changes | dict.fromkeys(present, True)

    def _signatures(self, top: str, suffix: str, watch: Watch) -> dict[str, Signature]:
        """Walk a folder, watching each subfolder. Whatever the watch could miss closes it."""
        found: dict[str, Signature] = {}
        folders = [top]
        for folder in folders:  # The list grows as subfolders are found.
            watch.enter(folder)
            try:
                with os.scandir(f"{self._root}/{folder}") as listing:
                    entries = list(listing)
            except OSError:
                watch.close()
                continue
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if not entry.name.startswith("."):
                        folders.append(f"{folder}/{entry.name}")
                elif entry.name.lower().endswith(suffix):
                    try:
                        status = listed(entry)
                    except OSError:
                        watch.close()
                        continue
                    found[f"{folder}/{entry.name}"] = signature(status)
                    if entry.is_symlink() or status.st_nlink > 1:
                        watch.close()
        watch.walked(found)
        return found

    def _file(self, path: str) -> os.stat_result | None:
        status = self._status(path)
        if status and stat.S_ISLNK(status.st_mode):
            raise Unreadable(path, 1, "it is a link that leads out of the project")
        return status if status and stat.S_ISREG(status.st_mode) else None

    def _status(self, path: str) -> os.stat_result | None:
        """The status of a path, following links as long as they stay inside the root."""
        if path not in self._statuses:
            full, status = f"{self._root}/{path}", None
            try:
                status = os.lstat(full)
                if not self._contains(path.rpartition("/")[0]):
                    status = None
                elif stat.S_ISLNK(status.st_mode) and is_below(os.path.realpath(full), self.location):
                    status = None  # Stays so if the link is broken.
                    status = os.stat(full)
            except (OSError, ValueError):
                pass
            self._statuses[path] = status
        return self._statuses[path]

    def _contains(self, folder: str) -> bool:
        """Whether a folder is really within the project, once links and `..` are resolved."""
        if folder not in self._contained:
            parent, _, name = folder.rpartition("/")
            full = f"{self._root}/{folder}"
            if name in ("..", ".git") or os.path.islink(full):
                self._contained[folder] = is_below(os.path.realpath(full), self.location)
            else:
                self._contained[folder] = self._contains(parent)
        return self._contained[folder]


def bulk_key(folder: str, suffix: str, parser: Callable[[str, bytes], object]) -> str:
    return f"{name_of(parser)}:{folder}/*{suffix}"


@lru_cache(maxsize=32)
def group_keys(key: str) -> list[str]:
    return [f"{key}:{number}" for number in range(_GROUPS)]


def _digest_of(group: Group) -> bytes:
    paths = sorted(group)
    return digest(b"\0".join([os.fsencode("\0".join(paths)), *[group[path][0] for path in paths]]))


def group_of(path: str) -> int:
    return zlib.crc32(path.encode("utf-8", "surrogatepass")) % _GROUPS
