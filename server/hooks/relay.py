"""A hook command hands its event to a server that is running in the same project, if there is one.

That server has the memory and the model loaded, and knows what has changed. The command would have to look at
every file. Nothing depends on it: whenever no server takes the event, the command answers it itself.

A server listens on a local socket, or a named pipe on Windows, and leaves a *note* in the project's cache.
The note's name gives the address. It holds a key, which each side proves to the other before the event is
sent, since anybody may take the address of a server that has died.
"""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...storage import personal
from ...storage.root import Location
from ..version import VERSION

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase  # pyright: ignore[reportPrivateUsage]

    Link = _ConnectionBase[Any, Any]
    """A socket's connection or a pipe's."""

NOTE = "server-"
_GREETING_SECONDS = 0.5
_ANSWER_SECONDS = 4
"""This leaves a command the time to answer by itself."""


class Request(NamedTuple):
    project: str
    """Its `cache_id`."""
    settings: list[str]
    name: str
    fields: Mapping[str, Any]
    deadline: float
    """By the clock. A server that is not ready to answer by then declines."""


def ask(home: Location, name: str, fields: Mapping[str, Any]) -> str | None:
    """What a server has to say at an event. None if no server takes it.

    The first that fits decides, or each of them would read the project.
    """
    for note in notes(home):
        connection = greet(note)
        if connection is None:
            continue
        with suppress(OSError, EOFError, ValueError, RecursionError), connection:
            request = Request(home.cache_id, settings(), name, fields, time.time() + _ANSWER_SECONDS)
            connection.send_bytes(json.dumps(request).encode())
            is_answered = connection.poll(_ANSWER_SECONDS + _GREETING_SECONDS)
            return json.loads(connection.recv_bytes()) if is_answered else None
    return None


def settings() -> list[str]:
    """These decide which records there are. A server with others hangs up."""
    store = [os.environ.get(name, "") for name in ("BEARINGS_STORE", "BEARINGS_PROJECT")]
    return [VERSION, sys.prefix, str(personal.location().root), *store]


def notes(home: Location) -> list[Path]:
    """Those of this user's servers, in an order that keeps asking the same one."""
    folder, found = home.state / "cache", list[Path]()
    with suppress(OSError):
        for name in sorted(os.listdir(folder)):
            if name.startswith(home.cache_id) and re.fullmatch(rf"\w+-{NOTE}[0-9a-f]+", name):
                with suppress(OSError):
                    if sys.platform == "win32" or os.lstat(folder / name).st_uid == os.getuid():
                        found.append(folder / name)
    return found


def address(server: str) -> str:
    """Not in the state folder: a socket's path is limited to about 100 bytes, and it would break a copy."""
    if sys.platform == "win32":
        return rf"\\.\pipe\bearings-{server}"
    # Linux has addresses that need no file. Elsewhere TMPDIR will not do, as a client may withhold it.
    return f"\0bearings-{server}" if sys.platform == "linux" else f"/tmp/bearings-{server}"


def greet(note: Path) -> "Link | None":
    """A connection to a note's server, once each side has proved that it has the key.

    The note of one that is gone is removed. So is that of one that is suspended, or every hook would wait for
    it. A server puts its note back when it goes on, and at any call.
    """
    from multiprocessing import AuthenticationError
    from multiprocessing.connection import Client

    greeted: list[Link] = []

    def connect() -> None:
        with suppress(OSError, EOFError, AssertionError, AuthenticationError):
            greeted.append(Client(address(note.name.rpartition("-")[2]), authkey=key))

    with suppress(OSError):
        if key := note.read_bytes():  # Otherwise it is being written.
            finishes(connect, _GREETING_SECONDS)
            if greeted:
                return greeted[0]
            note.unlink()
    return None


def finishes(work: Callable[[], None], seconds: float) -> bool:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    return not thread.is_alive()
