"""What one process keeps between calls: caches, stores, test runs and the handles that it granted."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ...layouts.registry import MARKERS
from ...storage import personal, root
from ...storage.errors import Refusal
from ...storage.index import Index
from ...storage.lock import repository_lock
from ...storage.root import Location
from ...storage.store import moving
from ...storage.store.sqlite import SqliteBackend
from ...storage.store.store import Backend, Store
from ...storage.trees.cache import Cache

T = TypeVar("T")

_OPEN_WORKTREES = 6
"""Each keeps about ten files open, and macOS allows a process 256."""
_REMEMBERED_WORKTREES = 24

CLIENT_HANDLES: ContextVar[set[str]] = ContextVar("client_handles")
"""The handles granted to the client of this call, where several clients share the process."""


class Session:
    def __init__(
        self,
        root: str = "",
        *,
        serving: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.root = root or os.environ.get("BEARINGS_ROOT", "")
        self.serving = serving
        """A server lives long and cannot keep a client waiting; a command is the opposite."""
        self.shows_personal = True
        """Off wherever replies go over HTTP, since whoever reads them may not be this user."""
        self.clock = clock
        self.lock = threading.RLock()
        """Held while reading or writing, never while waiting for a writer, tests or a person."""
        self._granted: set[str] = set()
        self.declined: set[str] = set()
        self.memo: dict[tuple[object, ...], Any] = {}
        """Facts about commits, which never change."""
        self.has_written: set[Location] = set()
        """The worktrees whose files are parsed, and about which git has been asked all that a write asks."""
        self._singletons: dict[type, Any] = {}
        self._caches: OrderedDict[Location, Cache] = OrderedDict()
        """Those of the latest calls come first."""
        self._open: OrderedDict[Location, None] = OrderedDict()
        """The worktrees that may have files open, the longest unused first."""
        self._worth_saving = 0.1 if serving else 0.002
        """Seconds of parsing. A server's call pays for a save that the server itself does not need."""
        self._indexes: dict[Location, dict[str, Index]] = {}
        self._stores: dict[tuple[Path, str], Store] = {}

    @property
    def granted(self) -> set[str]:
        """The handles that a call may leave out."""
        return CLIENT_HANDLES.get(self._granted)

    @contextmanager
    def write_lock(self, location: Location, seconds: float | None = None) -> Generator[None]:
        """The repository lock, and then this session's, so that reads go on while a writer waits its turn.

        Whoever holds the session's lock already may ask only with `seconds=0`. Raises `Busy`.
        """
        with repository_lock(location, seconds), self.lock:
            yield

    def singleton(self, kind: type[T]) -> T:
        """The session's one instance of a class, in which a higher layer keeps its state between calls."""
        with self.lock:
            if kind not in self._singletons:
                self._singletons[kind] = kind()
            return self._singletons[kind]

    def locate(self, named: str = "", client_folder: str = "") -> Location:
        """The project of a call. A root that the call names must be in the session's own repository."""
        if not named:
            return self._home(client_folder)
        try:
            home = self._home(client_folder) if self.serving else None
        except Refusal:
            home = None
        if home is None:
            return root.named(named, MARKERS)
        location = root.named(home.root / root.to_path(named), MARKERS)
        if home.common_dir is None and location.root.is_relative_to(home.root):
            return home
        is_worktree = location.top == home.top or root.is_worktree(location)
        if location.common_dir != home.common_dir or not is_worktree:
            known = ", ".join(map(str, root.worktrees(home)[:8]))
            raise Refusal(f"The root {named!r} is in no worktree of this project. Its worktrees: {known}.")
        return (self.beside(home, location.top) if not location.prefix else None) or location

    def working_folder(self) -> Path | None:
        """Where a command was typed. A server's own folder means nothing to its callers."""
        try:
            return None if self.serving else Path.cwd()
        except FileNotFoundError:
            return None

    def started_in(self, location: Location) -> bool:
        """Whether this process was pointed at that worktree, rather than led there by a claim."""
        return self._home("").top == location.top

    def beside(self, location: Location, top: Path) -> Location | None:
        """The same project in another worktree of its repository, if that still exists."""
        try:
            other = root.named(top)
        except Refusal:
            return None
        if other.top != top or other.common_dir != location.common_dir:
            return None
        folder = top / location.prefix
        if not folder.is_dir():
            return None
        is_marked = location.is_marked or any(root.holds(folder, marker) for marker in MARKERS)
        return Location(folder, top, other.git_dir, other.common_dir, is_marked)

    def knows(self, location: Location) -> bool:
        return location in self._caches

    def cache(self, location: Location, *, own: bool = False) -> Cache:
        """The cache of the worktree that a call is about (`own`), or of another that it looks into."""
        if location not in self._caches:
            self._caches[location] = Cache(location, watching=self.serving, others=self._caches.values)
        if own:
            self._caches.move_to_end(location, last=False)
            for forgotten in list(islice(self._caches, _REMEMBERED_WORKTREES, None)):
                self._drop(forgotten)
        self._open[location] = None
        self._open.move_to_end(location)
        if len(self._open) > _OPEN_WORKTREES:
            of_this_call = next(iter(self._caches))
            idle = next(known for known in self._open if known != of_this_call)
            self._caches[idle].save(self._worth_saving)
            self._close_files(idle)
        return self._caches[location]

    def index(self, location: Location, name: str) -> Index:
        indexes = self._indexes.setdefault(location, {})
        # The first personal record moves the index, which may be open by then.
        key = f"{name} {self.shows_personal and personal.exists()}"
        if key not in indexes:
            file = f"{name}.sqlite"
            indexes[key] = Index(
                lambda: self.words_file(location, file), lambda: location.cached_beside(file)
            )
        return indexes[key]

    def words_file(self, location: Location, name: str) -> Path | None:
        """Where to cache what holds the words of records. Personal ones stay out of the repository."""
        if self.shows_personal and personal.exists():
            return personal.cache_file(location, name)
        return self.cache(location).file(name)

    def store(self, location: Location) -> Store:
        key = location.state, location.prefix
        if key not in self._stores:
            moving.take_over(location)
            self._stores[key] = Store(self._backend(location))
        return self._stores[key]

    def known_store(self, location: Location) -> Store | None:
        """The store, if a call has opened it."""
        return self._stores.get((location.state, location.prefix))

    def save_caches(self) -> None:
        for location in self._open:
            self._caches[location].save(self._worth_saving)
        latest = next(iter(self._caches.values()), None)
        if latest:
            latest.sweep(self._drop_gone)

    def _drop_gone(self) -> None:
        for gone in [known for known in self._caches if not known.root.is_dir()]:
            self._drop(gone)

    def drop_caches(self) -> None:
        for location in list(self._caches):
            self._drop(location)

    def close(self) -> None:
        with self.lock:
            self.drop_caches()
            for store in self._stores.values():
                store.backend.close()
            self._stores.clear()

    def _home(self, client_folder: str) -> Location:
        if self.root:
            return root.named(self.root, MARKERS)
        if client_folder and not root.is_too_broad(root.to_path(client_folder)):
            return root.named(client_folder, MARKERS)
        if self.serving and (launched_in := os.environ.get("CLAUDE_PROJECT_DIR")):
            return root.discover(root.to_path(launched_in), MARKERS)
        try:
            return root.discover(root.below(os.getcwd()), MARKERS)
        except FileNotFoundError:
            raise Refusal(
                "The working directory is gone. Name the project with `root` or `--root`."
            ) from None

    def _backend(self, location: Location) -> Backend:
        url = os.environ.get("BEARINGS_STORE", "")
        if not url or location == personal.location():
            return SqliteBackend(location, self.clock)
        if not url.startswith(("postgresql://", "postgres://")):
            raise Refusal("BEARINGS_STORE must be a postgresql:// URL, or unset for the local store.")
        from ...layouts.common.settings import settings
        from ...storage.store.postgres import PostgresBackend
        from ...storage.trees.disk import DiskTree

        name = (
            os.environ.get("BEARINGS_PROJECT") or settings(DiskTree(location, self.cache(location))).project
        )
        return PostgresBackend(url, location, name, self._let_reads_pass)

    def _let_reads_pass(self) -> None:
        """Give up the session's lock for a moment, while a writer waits for another clone's."""
        pause = threading.Condition(self.lock)
        with pause:
            pause.wait(0.005)

    def _close_files(self, location: Location) -> None:
        self._open.pop(location, None)
        self._caches[location].close()
        for index in self._indexes.pop(location, {}).values():
            index.close()

    def _drop(self, location: Location) -> None:
        self._close_files(location)
        self.has_written.discard(location)
        del self._caches[location]
