"""A server brings the hook commands' lookup up to date after its own writes.

A command that finds the lookup behind must import the layouts, which takes longer than all the rest of it.
The server has them loaded. It does this after it has replied, and only where commands have asked lately.
Nothing depends on it: a command compares the stamp as ever, and fills the lookup itself if it comes first.
"""

import logging
import os
import threading
import time
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress

from ...memory.hooks import stamp
from ...memory.project.session import Session
from ...storage import database
from ...storage.errors import Refusal
from ...storage.root import Location
from . import sources

_QUIET_SECONDS = 0.02
"""A call waits for a filling that has begun, so none begins between calls that come in a row."""
_log = logging.getLogger("bearings")


class Refiller:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._stores: dict[Location, str] = {}
        """The store's stamp after each project's latest call. Every write changes it."""
        self._due: set[Location] = set()
        self._is_running = False
        self._calls = 0
        """How many are under way."""
        self._quiet_at = 0.0

    @contextmanager
    def call(self, location: Location) -> Generator[None]:
        """Surrounds each of the server's calls."""
        with self._lock:
            self._calls += 1
        try:
            yield
        finally:
            store = stamp.of_store(location) if _is_worth_filling(location) else None
            with self._lock:
                self._calls -= 1
                self._quiet_at = time.monotonic() + _QUIET_SECONDS
                if store and self._stores.get(location) != store:
                    self._stores[location] = store
                    self._due.add(location)
                if self._due and not self._is_running:
                    self._is_running = True
                    threading.Thread(target=self._run, name="refiller").start()

    def _run(self) -> None:
        while location := self._next():
            try:
                self._refill(location)
            except Exception:
                _log.exception("The hooks' lookup was not filled")

    def _next(self) -> Location | None:
        """None while a call is under way, whose end starts another thread."""
        while True:
            with self._lock:
                if self._calls or not self._due:
                    self._is_running = False
                    return None
                pause = self._quiet_at - time.monotonic()
                if pause <= 0:
                    return self._due.pop()
            time.sleep(pause)

    def _refill(self, location: Location) -> None:
        # The next command meets the same trouble, and deals with it.
        with (
            suppress(Refusal, *database.FAILURES),
            closing(sources.CommandSource(str(location.root), "", in_turn_with=self._session)) as source,
        ):
            source.refill(location)


def _is_worth_filling(location: Location) -> bool:
    # With a shared store it would connect anew each time, and the server's calls would wait for that.
    return not os.environ.get("BEARINGS_STORE") and sources.commands_asked_lately(location)
