"""Where a hook finds the memory. A server has it at hand; a command avoids reading it if it can."""

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Container, Generator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...memory.hooks import stamp
from ...memory.hooks.lookup import SCHEMA, Card, Lookup
from ...storage import database, personal, root
from ...storage.errors import Refusal
from ...storage.root import Location
from ..version import VERSION
from .events import Attempt

if TYPE_CHECKING:
    from ...memory.project.session import Session
    from ...memory.project.view import View

_STORE_PAUSE_SECONDS = 60
_BUSY_SECONDS = 3
_TRIES = 4
"""One more is needed when the memory has new folders, or changes while it is read."""
_MARKERS = f"markers-{VERSION}.json"


class Source(ABC):
    home: Location
    """The project that the client was started in."""

    @property
    @abstractmethod
    def session(self) -> "Session": ...

    @property
    @abstractmethod
    def markers(self) -> Sequence[str]: ...

    @abstractmethod
    @contextmanager
    def lookup(self, location: Location) -> Generator[Lookup]: ...

    def around(self, folder: str) -> Location | None:
        """The project of a folder, which may be a package of this repository or lie in another worktree."""
        if self.home.common_dir is None:
            return self.home if Path(folder).is_relative_to(self.home.root) else None
        with suppress(Refusal):
            found = root.discover(Path(folder), self.markers)
            if found.common_dir == self.home.common_dir or found.root.is_relative_to(self.home.root):
                return found
        return None

    @contextmanager
    def reading(self, location: Location) -> Generator["View"]:
        """A shared store that was down is left alone for a while, or every hook would wait for it."""
        from ...memory.project.project import Project
        from ...memory.project.view import View

        if self._store_is_paused():
            with self.session.lock:
                yield View(self.session, location, "The store did not answer.")
                self.session.save_caches()
            return
        with Project(self.session, location).reading() as view:
            if view.store_error:
                self.pause_store()
            yield view

    def reworded(self, attempt: Attempt) -> tuple[Location, list[Card]]:
        """An attempt's project, and earlier ones that are close in meaning. Only a server has the model."""
        return self.home, []

    def pause_store(self) -> None:
        if os.environ.get("BEARINGS_STORE"):
            with suppress(OSError):
                (self.home.state / "store-down").touch()

    def outdated(self, location: Location, card: Card) -> Sequence[str]:
        if not card.cites:
            return ()
        from ...memory.project import citations
        from ...storage.trees.cache import Cache
        from ...storage.trees.disk import DiskTree

        with closing(Cache(location)) as cache:
            return citations.outdated(DiskTree(location, cache), card.cites)

    def _store_is_paused(self) -> bool:
        if os.environ.get("BEARINGS_STORE"):
            with suppress(OSError):
                return (
                    0 <= time.time() - (self.home.state / "store-down").stat().st_mtime < _STORE_PAUSE_SECONDS
                )
        return False


class ServerSource(Source):
    def __init__(self, session: "Session", home: Location, granted: Container[str] | None) -> None:
        """`granted` are the handles of the event's client, if they are known."""
        self._session = session
        self._granted = granted
        self.home = home

    @property
    def session(self) -> "Session":
        return self._session

    @property
    def markers(self) -> Sequence[str]:
        return _markers_of_layouts()

    @contextmanager
    def lookup(self, location: Location) -> Generator[Lookup]:
        from ...memory.hooks.cards import LiveLookup

        with self.reading(location) as view:
            yield LiveLookup.of(view, self._granted)

    def reworded(self, attempt: Attempt) -> tuple[Location, list[Card]]:
        from ...layouts.common.settings import settings
        from ...memory.hooks import cards
        from ...memory.project.project import Project
        from ...memory.records import attempts

        # The same way as the write took.
        named = self._session.locate(attempt.root, str(self.home.root)) if attempt.root else None
        project = Project(self._session, named or self.home, root_named=named is not None)
        location = project.following(attempt.item, attempt.agent).location
        with self.reading(location) as view:
            if "attempt" in settings(view.tree).hooks_off:
                return location, []
            found = attempts.reworded(view, attempt.approach, attempt.item)
            return location, [cards.card(view, record) for record in found]


class CommandSource(Source):
    def __init__(self, named: str, folder: str) -> None:
        """Refused where there is no project."""
        named = named or os.environ.get("BEARINGS_ROOT", "")
        start = root.to_path(named) if named else Path(folder if os.path.isdir(folder) else os.getcwd())
        self._markers = _saved_markers(start)
        self.home = root.named(start, self._markers) if named else root.discover(start, self._markers)

    @cached_property
    def session(self) -> "Session":  # pyright: ignore[reportIncompatibleMethodOverride]
        from ...memory.project.session import Session

        return Session(str(self.home.root), serving=False)

    @property
    def markers(self) -> Sequence[str]:
        return self._markers

    def close(self) -> None:
        if "session" in vars(self):
            self.session.close()

    @contextmanager
    def lookup(self, location: Location) -> Generator[Lookup]:
        name = f"hooks-{VERSION}.sqlite"
        # As in `Session.words_file`: the words of personal records stay out of the repository.
        is_personal = personal.exists()
        path = personal.cache_file(location, name) if is_personal else location.cache_file(name)
        if path and not os.access(path.parent, os.W_OK):
            path = None
        try:
            with closing(database.connect(path, SCHEMA, durable=False, seconds=_BUSY_SECONDS)) as connection:
                lookup = Lookup(connection)
                self._bring_up_to_date(lookup, location, is_personal)
                yield lookup
        except database.FAILURES as error:
            if path and database.is_damaged(error):
                database.remove(path)
            raise

    def _bring_up_to_date(self, lookup: Lookup, location: Location, is_personal: bool) -> None:
        known = lookup.note("watched")
        watched = stamp.Watched(*known) if known else stamp.Watched([], [])
        for _ in range(_TRIES):
            # The stamp is taken before the memory is read, so that a change in between is noticed next time.
            files = stamp.of_files(watched)
            now = [files.total, stamp.of_store(location)]
            if now == lookup.note("stamp") and stamp.still_hold(lookup.note("grounds")):
                return
            from ...memory.hooks import cards, summaries

            with self.reading(location) as view, suppress(summaries.ChangedMeanwhile):
                tree = view.tree = summaries.SummaryTree(location, view.tree.cache, files.listings)
                stamped, watched = watched, cards.watched(view)
                if personal.exists() and not is_personal:
                    break  # The first personal record came after this lookup's place was chosen.
                if watched == stamped:
                    cards.fill(lookup, view, tree.digests, stamp=now, watched=watched)
                    if list(watched) != known:
                        save_markers(location)
                    return
        raise Refusal("The memory's files keep changing.")


def _markers_of_layouts() -> Sequence[str]:
    from ...layouts.registry import MARKERS

    return MARKERS


def _saved_markers(start: Path) -> Sequence[str]:
    """What makes a folder a project's root. Only the layouts know, and loading them takes long."""
    with suppress(Refusal, OSError, ValueError, TypeError):
        saved = root.discover(start, ()).state / "cache" / _MARKERS
        return [str(marker) for marker in json.loads(saved.read_bytes())]
    return _markers_of_layouts()


def save_markers(location: Location) -> None:
    path = location.cache_file(_MARKERS, shared=True)
    if path:
        with suppress(OSError):
            path.write_text(json.dumps(_markers_of_layouts()), encoding="utf-8")
