"""A server takes the events that hook commands hand to it. See `relay.py` for the other side.

It declines one that the command would answer sooner: while it is busy, and until it has read the project.
It reads the project when the first event comes, so it spends nothing where no command asks. A prompt is taken
even then, since the command would have to read all as well, and it starts the loading of the model. So is a
recorded attempt, for which a command has no answer.
"""

import json
import logging
import os
import secrets
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Listener, answer_challenge, deliver_challenge
from pathlib import Path

from ...memory.hooks.state import Conversation, HookState
from ...memory.project.session import Session
from ...storage.errors import Refusal
from ...storage.root import Location
from . import relay

_PATIENCE_SECONDS = 0.25
_log = logging.getLogger("bearings")


class _Late(Exception):
    pass


class _StateUntil(HookState):
    """After the deadline the command answers by itself, and must not find its event noted as answered."""

    def __init__(self, location: Location, deadline: float) -> None:
        super().__init__(location)
        self._deadline = deadline

    @contextmanager
    def conversation(self, key: str, now: float) -> Generator[Conversation]:
        with super().conversation(key, now) as conversation:
            if time.time() > self._deadline:
                raise _Late
            yield conversation


class HookListener:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._name, self._key = secrets.token_hex(12), secrets.token_bytes(32)
        self._lock = threading.RLock()
        """A signal handler takes it too."""
        self._offered: dict[str, tuple[Location, Path]] = {}
        """By `cache_id`, each project with its note."""
        self._is_read: dict[Location, bool] = {}
        """False while the project is being read."""
        self._is_closed = False

    def offer(self, location: Location) -> None:
        """Let the commands of a project find this server. It costs one `stat` if they can already."""
        known = self._offered.get(location.cache_id)
        with suppress(OSError, Refusal):
            if known and known[0].state == location.state and os.path.exists(known[1]):
                return
            note = location.cache_file(relay.NOTE + self._name)
            with self._lock:
                if note is None or self._is_closed or self._listener is None:
                    return
                if known and known[1] != note:  # The state folder was moved.
                    with suppress(OSError):
                        known[1].unlink()
                self._offered[location.cache_id] = location, note
                with open(note, "xb", opener=partial(os.open, mode=0o600)) as file:
                    file.write(self._key)
            _in_background(partial(_sweep, location, note))

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for _, note in self._offered.values():
                with suppress(OSError):
                    note.unlink()
            if self._offered and self._listener:
                self._listener.close()

    @cached_property
    def _listener(self) -> Listener | None:
        """None where a sandbox allows no socket."""
        try:
            listener = Listener(relay.address(self._name), backlog=32)
        except OSError:
            return None
        _in_background(partial(self._accept, listener))
        return listener

    def _accept(self, listener: Listener) -> None:
        while not self._is_closed:
            try:
                _in_background(partial(self._converse, listener.accept()))
            except OSError:  # A command has gone already, or there are too many open files just now.
                time.sleep(0.05)

    def _converse(self, connection: "relay.Link") -> None:
        with suppress(OSError, EOFError, AssertionError, AuthenticationError), connection:
            deliver_challenge(connection, self._key)
            answer_challenge(connection, self._key)
            request = relay.Request(*json.loads(connection.recv_bytes()))
            if request.settings == relay.settings() and request.project in self._offered:
                connection.send_bytes(json.dumps(self._answer(request)).encode())
            return
        for location, _ in list(self._offered.values()):  # Whoever gave up waiting has removed a note.
            self.offer(location)

    def _answer(self, request: relay.Request) -> str | None:
        from . import events, moments
        from .sources import ServerSource

        home, _ = self._offered[request.project]
        event = events.read(request.fields, request.name)
        text = None
        if (
            event
            and (event.happening is events.Happening.PROMPT or event.attempt or self._is_read.get(home))
            and self._is_free()
        ):
            # The command may be another client's, so the handles that this server granted say nothing of it.
            source = ServerSource(self._session, home, granted=None)
            with suppress(_Late), closing(_StateUntil(home, request.deadline)) as state:
                text = moments.answer_and_finish(event, source, state)
        with self._lock:
            if home not in self._is_read:
                self._is_read[home] = False
                _in_background(partial(self._read, home))
        return text

    def _read(self, home: Location) -> None:
        from .sources import ServerSource, save_markers

        try:
            save_markers(home)
            with ServerSource(self._session, home, granted=None).lookup(home):
                pass
        finally:
            self._is_read[home] = True

    def _is_free(self) -> bool:
        is_free = self._session.lock.acquire(timeout=_PATIENCE_SECONDS)
        if is_free:
            self._session.lock.release()
        return is_free


def _sweep(location: Location, own: Path) -> None:
    """Remove the notes of servers that were killed."""
    for note in relay.notes(location):
        if note != own and (connection := relay.greet(note)):
            connection.close()


def _in_background(work: Callable[[], None]) -> None:
    def run() -> None:
        try:
            work()
        except Refusal:  # The command meets the same trouble, and deals with it.
            pass
        except Exception:
            _log.exception("A hook failed")

    threading.Thread(target=run, name="hook listener", daemon=True).start()
