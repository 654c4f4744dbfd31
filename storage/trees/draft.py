"""Guarantee: a draft touches nothing on disk, reads back as if applied, and spares broken files."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from .. import encoding, limits
from ..errors import Refusal, Unreadable
from .disk import DiskTree
from .tree import Parser, Tree, inside, to_text

T = TypeVar("T")
G = TypeVar("G")


@dataclass(frozen=True)
class FileChange:
    """One file before and after a write; None where it does not exist."""

    path: str
    before: bytes | None
    after: bytes | None
    mode_from: str = ""
    """The path whose permissions a new file takes."""


class Draft(Tree):
    """The work tree as a write will leave it."""

    def __init__(self, base: DiskTree) -> None:
        super().__init__(base.location, base.cache)
        self.base = base
        self._read: dict[str, bytes | None] = {}
        self._written: dict[str, bytes | None] = {}
        self._moved_from: dict[str, str] = {}
        self.new_folders: list[str] = []

    def write(self, path: str, text: str, *, generated: bool = False) -> None:
        """Set a file's text, keeping its encoding and line ends.

        A file with conflict markers is refused. A `generated` file is replaced by exactly these bytes.
        """
        old = None if generated else self.raw(path)
        if old is not None:
            to_text(path, old, conflicts_ok=False)
        self.write_bytes(path, encoding.encode(path, text, old))

    def create(self, path: str, text: str) -> bool:
        """Write a file unless one of that name exists, and say whether it was written."""
        if self.exists(path):
            return False
        self.write(path, text)
        return True

    def write_bytes(self, path: str, data: bytes) -> None:
        if len(data) > limits.FILE_BYTES:
            raise Refusal(
                f"{path} would pass the limit of {limits.FILE_BYTES >> 20} MB for one file. Split it."
            )
        if self.is_dir(path):
            raise Refusal(f"{path} is a folder, where a file is needed. Move it away, then call again.")
        self._set(path, data)

    def delete(self, path: str) -> None:
        self._set(path, None)

    def move(self, source: str, target: str) -> None:
        """Rename a file, keeping its bytes and permissions. An existing target is refused."""
        data = self.raw(source)
        if data is None or self.exists(target):
            cause = "it is gone" if data is None else f"{target} exists"
            raise Refusal(f"{source} cannot be moved: {cause}. Sort that out by hand, then call again.")
        self.write_bytes(target, data)
        self.delete(source)
        self._moved_from[target] = self._moved_from.pop(source, source)

    def make_folder(self, path: str) -> None:
        if not self.exists(path):
            self.new_folders.append(inside(self.location, path))

    def changes(self) -> list[FileChange]:
        """What differs from the files as they were first read."""
        return [
            FileChange(path, self._read[path], data, self._moved_from.get(path, ""))
            for path, data in self._written.items()
            if data != self._read[path]
        ]

    def touched(self) -> set[str]:
        """The paths that it has written or made, and every folder above them. The root is the empty path."""
        found = {""}
        for path in (*self._written, *self.new_folders):
            while path not in found:
                found.add(path)
                path = path.rpartition("/")[0]
        return found

    def raw(self, path: str) -> bytes | None:
        if path in self._written:
            return self._written[path]
        if path not in self._read:
            self._read[path] = self.base.raw(path)
        return self._read[path]

    def entries(self, folder: str) -> Mapping[str, bool]:
        prefix = f"{folder}/" if folder else ""
        paths = [*self._written, *(f"{new}/" for new in self.new_folders)]
        below = [path for path in paths if path.startswith(prefix) and path != prefix]
        if not below:
            return self.base.entries(folder)
        names = dict(self.base.entries(folder))
        for path in below:
            name, slash, _ = path.removeprefix(prefix).partition("/")
            if self._written.get(path, b"") is not None:
                names[name] = bool(slash)
            elif not slash:
                names.pop(name, None)
        return dict(sorted(names.items()))

    def is_file(self, path: str) -> bool:
        return self._written[path] is not None if path in self._written else self.base.is_file(path)

    def is_dir(self, path: str) -> bool:
        prefix = f"{path.rstrip('/')}/"
        files = (written for written, data in self._written.items() if data is not None)
        new = (*files, *(f"{folder}/" for folder in self.new_folders))
        return self.base.is_dir(path) or any(written.startswith(prefix) for written in new)

    def is_link(self, path: str) -> bool:
        return self.base.is_link(path)

    def size(self, path: str) -> int:
        return super().size(path) if path in self._written else self.base.size(path)

    def modified(self, path: str) -> float | None:
        return None if path in self._written else self.base.modified(path)

    def load(self, key: str, path: str, parser: Parser[Any], conflicts_ok: bool) -> Any:
        if path in self._written:
            return super().load(key, path, parser, conflicts_ok)
        return self.base.load(key, path, parser, conflicts_ok)

    def bulk(
        self,
        folder: str,
        suffix: str,
        parser: Callable[[str, bytes], T],
        combine: Callable[[str, list[T | Unreadable]], G],
    ) -> list[G]:
        files = {
            path: data
            for path, data in self._written.items()
            if path.startswith(f"{folder}/") and path.lower().endswith(suffix)
        }
        return self.base.combined(folder, self.base.groups_with(folder, suffix, parser, files), combine)

    def _set(self, path: str, data: bytes | None) -> None:
        if inside(self.location, path) != posixpath.normpath(path):
            raise Refusal(f"{path!r} is not a plain path inside the project, so it is not written.")
        if path not in self._written:
            self.base.require_unchanged(path, self.raw(path))
        self._written[path] = data
