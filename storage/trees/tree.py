"""Guarantee: a tree shows one project's files, never anything outside its root, and parses each change once.

Paths are relative to the root and use `/`. A tree serves one call: it may remember listings meanwhile.
"""

import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from .. import encoding, limits
from ..errors import Refusal, Unreadable
from ..root import Location
from .cache import Cache
from .hashing import digest
from .parse_file import Parsed

T = TypeVar("T")
G = TypeVar("G")
Parser = Callable[[str, str], T]
"""A module-level, pure function of a path and its text. It returns plain values, enums, named tuples and
dataclasses, which are cached across processes and must not be changed. It may raise `Unreadable`."""


class Tree(ABC):
    """A read-only view of a project: on disk, at a commit, or as a write will leave it."""

    def __init__(self, location: Location, cache: Cache) -> None:
        self.location = location
        self.cache = cache

    @abstractmethod
    def raw(self, path: str) -> bytes | None:
        """The bytes of a file, or None if there is none."""

    @abstractmethod
    def entries(self, folder: str) -> Mapping[str, bool]:
        """The names in a folder, sorted, each with whether it is a folder. The root is `""`."""

    def is_file(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        return self.entries(folder).get(name) is False

    def is_dir(self, path: str) -> bool:
        folder, name = posixpath.split(path.rstrip("/"))
        return not name or self.entries(folder).get(name) is True

    def exists(self, path: str) -> bool:
        return self.is_file(path) or self.is_dir(path)

    def size(self, path: str) -> int:
        return len(self.raw(path) or b"")

    def modified(self, path: str) -> float | None:
        """When a file last changed on disk, in seconds since the epoch."""
        return None

    def variable(self, name: str) -> str:
        """An environment variable that bears on where files lie; empty if it is not set."""
        return os.environ.get(name, "")

    def files(self, folder: str, suffix: str = "") -> list[str]:
        """The paths of the files directly in a folder."""
        names = (name for name, is_dir in self.entries(folder).items() if not is_dir)
        return [join(folder, name) for name in names if name.lower().endswith(suffix)]

    def folders(self, folder: str) -> list[str]:
        """The paths of the folders directly in a folder, but for those that start with a dot."""
        return [
            join(folder, name) for name, is_dir in self.entries(folder).items() if is_dir and name[0] != "."
        ]

    def walk(self, folder: str, suffix: str = "") -> Iterator[str]:
        """The paths of the files at any depth, outside dot-folders."""
        yield from self.files(folder, suffix)
        for below in self.folders(folder):
            if not self.is_link(below):  # A link could lead in a circle.
                yield from self.walk(below, suffix)

    def is_link(self, path: str) -> bool:
        return False

    def find(self, folder: str, *names: str) -> str | None:
        """The path of the first of these names that the folder holds, in any letter case."""
        present = self.entries(folder)
        for name in names:
            found = name if name in present else next((n for n in present if n.lower() == name.lower()), None)
            if found:
                return join(folder, found)
        return None

    def text(self, path: str, *, conflicts_ok: bool = False) -> str | None:
        """The text of a file, with LF line ends and no BOM. Raises `Unreadable`."""
        data = self.raw(path)
        return None if data is None else to_text(path, data, conflicts_ok)

    def parsed(self, path: str, parser: Parser[T], *, conflicts_ok: bool = False) -> T | None:
        """What `parser` makes of a file: the same object until its bytes change. Raises `Unreadable`."""
        value = self.load(f"{name_of(parser)}:{conflicts_ok:d}:{path}", path, parser, conflicts_ok)
        if isinstance(value, Unreadable):
            raise Unreadable(value.path, value.line, value.reason)
        return value

    def text_or_empty(self, path: str) -> str:
        """A file's text, conflict markers and all; empty if it is absent or cannot be read."""
        try:
            return self.text(path, conflicts_ok=True) or ""
        except Unreadable:
            return ""

    def parsed_or_none(self, path: str, parser: Parser[T], *, conflicts_ok: bool = False) -> T | None:
        """As `parsed`, for a caller to whom a broken file is as good as none."""
        try:
            return self.parsed(path, parser, conflicts_ok=conflicts_ok)
        except Unreadable:
            return None

    def derived(self, key: str, inputs: Sequence[object], build: Callable[[], T]) -> T:
        """`build()`, reused while `inputs` are the very same objects (or equal strings and integers)."""
        return self.cache.derived(key, inputs, build)

    def bulk(
        self,
        folder: str,
        suffix: str,
        parser: Callable[[str, bytes], T],
        combine: Callable[[str, list[T | Unreadable]], G],
    ) -> list[G]:
        """Parse thousands of small files in groups, so that a change to one file remakes only its group.

        `combine` gets a group's stable name and its files' results.
        """
        results = [self.parse_bytes(path, parser) for path in self._bulk_paths(folder, suffix)]
        return [combine(folder, [result for result in results if result is not None])]

    def _bulk_paths(self, folder: str, suffix: str) -> Iterable[str]:
        return self.walk(folder, suffix)

    def load(self, key: str, path: str, parser: Parser[Any], conflicts_ok: bool) -> Any:
        """The cached or new result of a parser, with a failure as a value. For subclasses."""
        data = self.raw(path)
        if data is None:
            return None
        entry = self.cache.find(key, digest(data)) or parse(path, data, parser, conflicts_ok)
        self.cache.drafted[key] = entry
        return entry.value

    def parse_bytes(self, path: str, parser: Callable[[str, bytes], T]) -> T | Unreadable | None:
        try:
            data = self.raw(path)
            return None if data is None else parser(path, data)
        except Unreadable as problem:
            return Unreadable(problem.path, problem.line, problem.reason)


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def folder_named(written: str) -> str:
    """A folder as a file names it, made plain; empty unless it lies below the root."""
    folder = posixpath.normpath(written.strip().replace("\\", "/"))
    return "" if folder.split("/")[0] in ("", ".", "..") else folder


def inside(location: Location, path: str) -> str:
    """A path that somebody gave, made relative to the root. Refused if it leaves the root in any way."""

    if "\0" not in path and len(path) < 4096:
        written = os.path.normpath(os.path.join(location.root, path.strip().replace("\\", "/")))
        real = os.path.realpath(written)
        if is_below(real, location):
            return from_root(written if is_below(written, location) else real, location)
    raise Refusal(f"{path[:200]!r} is outside the project. Give a path inside {location.root}.")


def from_root(path: str, location: Location) -> str:
    """A normalised absolute path that lies in the root, made relative."""
    return path[len(str(location.root)) :].replace(os.sep, "/").lstrip("/")


def is_below(real: str, location: Location) -> bool:
    """Whether a resolved path is in the project's own files, which git's folder is not."""
    root = location.root.as_posix().rstrip("/")
    path = f"{real}/".replace("\\", "/")
    return path.startswith(f"{root}/") and not re.search(r"(?i)/\.git/", path[len(root) :])


@lru_cache(maxsize=256)
def name_of(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def too_large(path: str) -> Unreadable:
    return Unreadable(path, 1, f"it is over the limit of {limits.FILE_BYTES >> 20} MB for one file")


def to_text(path: str, data: bytes, conflicts_ok: bool) -> str:
    text = encoding.decode(path, data)
    if not conflicts_ok and (line := encoding.conflict_line(text)):
        raise Unreadable(path, line, "it has unresolved merge conflict markers")
    return text


def parse(path: str, data: bytes, parser: Parser[Any], conflicts_ok: bool) -> Parsed:
    try:
        value = parser(path, to_text(path, data, conflicts_ok))
    except Unreadable as problem:
        value = Unreadable(problem.path, problem.line, problem.reason)
    return Parsed(None, digest(data), value)


def parse_small(path: str, data: bytes, parser: Callable[[str, bytes], T]) -> T | Unreadable:
    """What a parser of `Tree.bulk` makes of a file, with a failure as a value."""
    try:
        return parser(path, data)
    except Unreadable as problem:
        return Unreadable(problem.path, problem.line, problem.reason)
