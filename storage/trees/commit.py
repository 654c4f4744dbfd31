"""Guarantee: a commit reads like a work tree, and git is asked only for the folders and files that are used.

`RevisionTree` lists all files at once, which suits a comparison of two whole states.
"""

import os
from collections.abc import Callable, Collection, Mapping

from .. import limits
from ..git.objects import Objects
from ..root import Location
from .cache import Cache
from .tree import Tree, join, too_large

_FOLDER, _FILE = b"40", b"100"
"""How the mode of a tree's entry begins. Links and submodules have others."""


class CommitTree(Tree):
    def __init__(self, location: Location, cache: Cache, objects: Objects, commit: str) -> None:
        super().__init__(location, cache)
        self.commit = commit
        self._objects = objects
        self._listings: dict[str, dict[str, bool]] = {}
        self._ids: dict[str, str] = {}
        """Of the files that were listed. For each path that it is given, git searches the whole folder."""

    def raw(self, path: str) -> bytes | None:
        found = self._objects.read(self._ids.get(path) or f"{self.commit}:{self.location.prefix}{path}")
        if found is None or found.type != "blob":
            return None
        if len(found.data) > limits.FILE_BYTES:
            raise too_large(path)
        return found.data

    def entries(self, folder: str) -> Mapping[str, bool]:
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def _list(self, folder: str) -> dict[str, bool]:
        path = f"{self.location.prefix}{folder}".rstrip("/")
        found = self._objects.read(f"{self.commit}:{path}")
        if found is None or found.type != "tree":
            return {}
        # Each entry is a mode, a space, a name, a NUL and an id in binary.
        names: dict[str, bool] = {}
        start, id_length = 0, len(found.id) // 2
        while start < len(found.data):
            end = found.data.index(b"\0", start)
            mode, _, name = found.data[start:end].partition(b" ")
            start = end + 1 + id_length
            if mode.startswith(_FOLDER):
                names[os.fsdecode(name)] = True
            elif mode.startswith(_FILE):
                names[os.fsdecode(name)] = False
                self._ids[join(folder, os.fsdecode(name))] = found.data[end + 1 : start].hex()
        return dict(sorted(names.items()))


class NarrowedTree(CommitTree):
    """The same, but of the folders with thousands of small files, `bulk` reads only some paths."""

    def __init__(self, whole: CommitTree, paths: Callable[[str], Collection[str]]) -> None:
        """`paths` gives those for a folder."""
        super().__init__(whole.location, whole.cache, whole._objects, whole.commit)
        self._listings, self._ids = whole._listings, whole._ids
        self._paths = paths

    def _bulk_paths(self, folder: str, suffix: str) -> list[str]:
        def is_walked(path: str) -> bool:
            is_hidden = "/." in path.rpartition("/")[0].removeprefix(folder)
            return path.startswith(f"{folder}/") and path.lower().endswith(suffix) and not is_hidden

        return sorted(filter(is_walked, self._paths(folder)))
