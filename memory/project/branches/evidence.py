"""What worktrees, branches and their histories show of some traces.

Each answer also notes the files on which it rests. A verdict then stays good for as long as their `stat`
does, and a warm call starts no process.
"""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from ....layouts.registry import LAYOUTS
from ....storage import git, journal, root, signatures
from ....storage.errors import Unreadable
from ....storage.git import history, refs
from ....storage.git.history import BranchHistory, Touch
from ....storage.git.objects import Objects
from ....storage.root import Location
from ....storage.signatures import Signature
from ....storage.store.store import Store
from ....storage.trees.commit import CommitTree, NarrowedTree
from ....storage.trees.disk import DiskTree
from ..catalog import Catalog
from ..session import Session
from ..tables import UNMERGED_RECORDS, Completion, Place
from . import traces
from .traces import Trace

_MOST_VERSIONS = 40
"""Of a file that holds many rows, how many versions are read to see whether one had some row."""
_CLOCK_SLACK = 3600
_REMEMBERED = 20_000


@dataclass(frozen=True)
class Viewer:
    """The worktree from which a call looks."""

    session: Session
    tree: DiskTree
    store: Store
    place: Place
    statuses: dict[str, Signature | None] = field(default_factory=dict[str, Signature | None])
    """Those that this call has taken to check stamps, many of which name the same files."""


class Stamp:
    """The `stat` of some files, each taken before the file was used."""

    def __init__(self) -> None:
        self._marks: dict[str, Signature | None] = {}
        """None for a file that is absent."""
        self._is_spoilt = False

    def add(self, *paths: str) -> None:
        for path in paths:
            if path in self._marks:
                continue
            try:
                self._marks[path] = signatures.settled(os.stat(path))
            except OSError:
                self._marks[path] = None
                continue
            if self._marks[path] is None:  # It is so new that a further change could leave it the same.
                self.spoil()

    def spoil(self) -> None:
        self._is_spoilt = True

    @property
    def marks(self) -> Mapping[str, Signature | None] | None:
        """None if they cannot tell whether something has changed."""
        return None if self._is_spoilt else self._marks

    def still_holds(self, viewer: Viewer) -> bool:
        statuses = viewer.statuses
        for path, mark in self._marks.items():
            if path not in statuses:
                statuses[path] = signatures.at(path)
            if statuses[path] != mark:
                return False
        return not self._is_spoilt


class Evidence:
    """It serves one survey. Its methods raise `GitFailed`."""

    def __init__(self, viewer: Viewer, subjects: Sequence[Trace]) -> None:
        self.viewer = viewer
        self.location = viewer.tree.location
        self.stamp = Stamp()
        """Takes the files behind each answer, except those of `trunks` and `own_history`."""
        self._subjects = subjects
        self._is_mid_write = journal.is_pending(self.location)
        self._objects = Objects(self.location.top)
        self._histories: dict[str, BranchHistory] = {}
        self._tips: dict[str, str] = {}
        self._worktrees: dict[str, Location | None] = {}
        self._checkouts: dict[str, str] = {}
        self._trees: dict[str, CommitTree] = {}
        self._unlike_viewer: dict[str, NarrowedTree] = {}
        self._catalogs: dict[tuple[object, str], Catalog] = {}

    def close(self) -> None:
        self._objects.close()

    # Branches

    @cached_property
    def trunks(self) -> list[BranchHistory]:
        """The default branch, here and on origin."""
        found = (self._remembered(ref, checked_out=False) for ref in trunk_refs(self.location))
        return [trunk for trunk in found if trunk.tip]

    @cached_property
    def own_history(self) -> BranchHistory:
        """That of the viewer's branch."""
        if self.location.git_dir is None:
            return BranchHistory("")
        ref = own_ref(self.viewer.place)
        return self._remembered(ref, checked_out=ref not in trunk_refs(self.location))

    @cached_property
    def any_history(self) -> BranchHistory:
        """That of all branches. Only this costs more with their number."""
        if self.location.git_dir is None:
            return BranchHistory("")
        return history.of_all_branches(self.location, self._since, self._folders)

    def history(self, ref: str) -> BranchHistory:
        if ref not in self._histories:
            self._histories[ref] = history.of_branch(self.location, ref, self._since, self._folders)
        return self._histories[ref]

    def tip(self, ref: str) -> str:
        """The commit of a ref; empty if there is no such ref."""
        if self.location.git_dir is None:
            return ""
        self.stamp.add(*refs.witnesses_of(self.location, ref))
        if ref not in self._tips:
            found = self._objects.read(ref)
            self._tips[ref] = found.id if found else ""
        return self._tips[ref]

    def commit_shows(self, commit: str, trace: Trace) -> bool:
        memo = self.viewer.session.memo
        key = ("shows", self.location.prefix, commit, trace.key, trace.row.at)
        if key in memo:
            return memo[key]
        if len(memo) > _REMEMBERED:
            memo.clear()
        trees = self._places_to_look(commit, trace)
        is_shown = any(traces.shown_in(trace, tree, partial(self._read, tree)) for tree in trees)
        # The session has other viewers, which would look for a missing record in other files.
        if is_shown or isinstance(trace.row, Completion):
            memo[key] = is_shown
        return is_shown

    def _places_to_look(self, commit: str, trace: Trace) -> list[CommitTree]:
        """A record is in its own file, or was moved to one that the viewer does not have as it is there."""
        whole = self._commit(commit)
        if isinstance(trace.row, Completion):
            return [whole]
        if commit not in self._unlike_viewer:
            self._unlike_viewer[commit] = NarrowedTree(whole, partial(self._differing, commit))
        return [NarrowedTree(whole, lambda folder: trace.paths), self._unlike_viewer[commit]]

    def _differing(self, commit: str, folder: str) -> set[str]:
        shown = ("--name-only", "-z", "--relative", "--no-renames")
        return set(git.paths(self.location.root, "diff-index", *shown, commit, "--", f":(literal){folder}"))

    def sightings(self, past: BranchHistory, trace: Trace) -> list[Touch]:
        """Commits that prove that a history has had the row, whether or not it still does."""
        if trace.witness:
            return past.of(trace.witness)
        touches = {touch for path in trace.paths for touch in past.of(path)}
        newest = sorted(touches, key=lambda touch: -touch.date)[:_MOST_VERSIONS]
        for touch in newest:
            if not self._is_late_enough(touch, trace):
                continue
            if traces.lacks_own_file(trace, self._commit(touch.commit)):
                continue  # This commit took it away, so an earlier one had it.
            if self.commit_shows(touch.commit, trace):
                return [touch]
        return []

    # Worktrees

    def worktree(self, trace: Trace) -> Location | None:
        """The worktree in which a row was written, unless it is gone or another has taken its path."""
        return self._worktree_at(trace.row.place.worktree, trace)

    def moved_worktree(self, trace: Trace) -> Location | None:
        """The same at another path, known by its branch. Git looks through all worktrees to answer."""
        branch = trace.row.place.branch
        if branch not in self._checkouts:
            self._checkouts[branch] = history.checked_out_in(self.location, branch)
        top = self._checkouts[branch]
        return self._worktree_at(top, trace) if top else None

    def _worktree_at(self, top: str, trace: Trace) -> Location | None:
        if top not in self._worktrees:
            is_viewer = top == self.viewer.place.worktree
            session = self.viewer.session
            self._worktrees[top] = self.location if is_viewer else session.beside(self.location, Path(top))
        found = self._worktrees[top]
        if found is None:
            self.stamp.add(f"{top}/.git")
            return None
        written = trace.row.at + self.viewer.store.lag
        return None if root.created(found) > written else found

    def worktree_shows(self, location: Location, trace: Trace) -> bool:
        def watch(path: str) -> None:
            # One folder stands for all the files in it that are only ever added and deleted.
            self.stamp.add(f"{location.root}/{posixpath.dirname(path) if path == trace.witness else path}")

        def read(layout: str) -> Catalog:
            # A write may have put the row's file in place since the viewer looked. If not, what it saw holds.
            if location == self.location and not any(map(files.is_file, trace.paths)):
                return self._own_catalog(layout)
            if (location, layout) not in self._catalogs:
                tree = DiskTree(location, self.viewer.session.cache(location))
                self._catalogs[location, layout] = _catalog(tree, layout)
            return self._catalogs[location, layout]

        for path in trace.paths:
            watch(path)
        # Bytes alone need no cache, and opening that of each worktree would use up the open files.
        files = DiskTree(location, self.viewer.tree.cache)
        found = traces.shown_in(trace, files, read, is_origin=True)
        if found:
            watch(found)
        return bool(found)

    def _own_catalog(self, layout: str) -> Catalog:
        tree = self.viewer.tree
        if (tree, layout) not in self._catalogs:
            self._catalogs[tree, layout] = _catalog(tree, layout)
        return self._catalogs[tree, layout]

    def is_readable(self, location: Location, trace: Trace) -> bool:
        """A file that is in the middle of a merge conflict says nothing either way."""
        tree = DiskTree(location, self.viewer.tree.cache)
        try:
            for path in trace.paths:
                tree.text(path)
        except Unreadable:
            return False
        return True

    def may_be_on_its_way(self, trace: Trace) -> bool:
        """A write commits its rows to the store a moment before its files are in place."""
        if not self._is_mid_write or trace.fate:
            return False
        self.stamp.spoil()
        return trace.row.at >= self._newest

    def branch_in(self, location: Location) -> str:
        self.stamp.add(*refs.witnesses_of(location, "HEAD"))
        return git.branch(location)

    def is_out_of_sight(self, place: Place) -> bool:
        """Whether a missing worktree is locked, as one on a disk that is not mounted should be."""
        lock = root.lock_of_missing(self.location, Path(place.worktree))
        if lock:
            self.stamp.add(str(lock))
        return lock is not None

    @cached_property
    def _newest(self) -> float:
        now = self.viewer.store.now
        return max((trace.row.at for trace in self._subjects if trace.row.at <= now), default=now)

    @cached_property
    def _since(self) -> float:
        return min(self.viewer.store.now, *(trace.row.at for trace in self._subjects))

    @cached_property
    def _folders(self) -> set[str]:
        """A few folders match more quickly than thousands of paths, and change more seldom."""
        # A row may be judged by another of its origin, which is no subject and can lie in another folder.
        paths = [stored["path"] for stored in self.viewer.store.all(UNMERGED_RECORDS.kind).values()]
        paths += [path for trace in self._subjects for path in trace.paths]
        return {"/".join(path.split("/", 2)[:2]) for path in paths}

    def _remembered(self, ref: str, *, checked_out: bool) -> BranchHistory:
        if ref not in self._histories:
            self._histories[ref] = history.remembered(
                self.location, ref, self._since, self._folders, checked_out=checked_out
            )
        return self._histories[ref]

    def _is_late_enough(self, touch: Touch, trace: Trace) -> bool:
        if not isinstance(trace.row, Completion):
            return touch.date >= trace.row.at - _CLOCK_SLACK
        # The item may have been finished once before. Git's dates have whole seconds.
        if touch.date == int(trace.row.at) and trace.digests:
            return traces.is_as_written(trace, self._commit(touch.commit))
        return touch.date >= int(trace.row.at)

    def _commit(self, commit: str) -> CommitTree:
        if commit not in self._trees:
            self._trees[commit] = CommitTree(self.location, self.viewer.tree.cache, self._objects, commit)
        return self._trees[commit]

    def _read(self, tree: CommitTree, layout: str) -> Catalog:
        if (tree, layout) not in self._catalogs:
            self._catalogs[tree, layout] = _catalog(tree, layout)
        return self._catalogs[tree, layout]


def trunk_refs(location: Location) -> list[str]:
    return refs_of(git.default_branch(location))


def refs_of(branch: str) -> list[str]:
    """A branch here, and on origin."""
    return [f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"] if branch else []


def own_ref(place: Place) -> str:
    return f"refs/heads/{place.branch}" if place.branch else "HEAD"


def _catalog(tree: CommitTree | DiskTree, name: str) -> Catalog:
    return Catalog(tree, [layout for layout in LAYOUTS if name in ("", layout.name)])
