"""A server brings the hook commands' lookup up to date after its own writes.

A command that finds the lookup behind must import the layouts, which takes longer than all the rest of it.
The server has them loaded. It does this after it has replied, and only where commands have asked lately.
Nothing depends on it: a command compares the stamp as ever, and fills the lookup itself if it comes first.
"""

import logging
import threading
from contextlib import closing, suppress

from ...memory.hooks import stamp
from ...memory.project.session import Session
from ...storage import database
from ...storage.errors import Refusal
from ...storage.root import Location
from . import sources

_log = logging.getLogger("bearings")


class Refiller:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._stores: dict[Location, str] = {}
        """The store's stamp after each project's latest call. Every write changes it."""
        self._due: set[Location] = set()
        self._is_running = False

    def after_call(self, location: Location) -> None:
        if not sources.commands_asked_lately(location):
            return
        store = stamp.of_store(location)
        with self._lock:
            if self._stores.get(location) == store:
                return
            self._stores[location] = store
            self._due.add(location)
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="refiller").start()

    def _run(self) -> None:
        while location := self._next():
            try:
                self._refill(location)
            except Exception:
                _log.exception("The hooks' lookup was not filled")

    def _next(self) -> Location | None:
        with self._lock:
            self._is_running = bool(self._due)
            return self._due.pop() if self._due else None

    def _refill(self, location: Location) -> None:
        # The next command meets the same trouble, and deals with it.
        with (
            suppress(Refusal, *database.FAILURES),
            closing(sources.CommandSource(str(location.root), "")) as source,
        ):
            # It reads as a command does, but never at the same time as one of the server's calls.
            source.session.lock = self._session.lock
            source.refill(location)
