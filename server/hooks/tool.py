"""A hook as a call to the running server, so that no process starts.

The client fills the arguments from its event and takes the reply for the hook's output. So this is not one of
the tools in `tools/`: it refuses nothing, has no command, and answers in the client's JSON.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...memory.hooks.state import HookState
from ...memory.project.project import Project
from ...storage.errors import Refusal
from . import events
from .events import Event, Happening
from .moments import Hook
from .sources import ServerSource

SECONDS = 3
SILENCE = "{}"
_log = logging.getLogger("bearings")


class _States:
    """A server answers one hook at a time, over connections that it keeps."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.by_folder: dict[Path, HookState] = {}

    def __del__(self) -> None:
        for state in self.by_folder.values():
            state.close()


def answer(
    project: Project, fields: Mapping[str, Any], thread: object, deadline: float, *, shared: bool
) -> str:
    """`thread` is Codex's id of the caller, by which alone a subagent's events differ from its parent's."""
    states, home = project.session.singleton(_States), project.location
    if not states.lock.acquire(timeout=SECONDS):
        return SILENCE
    source = ServerSource(project.session, home, project.session.granted)
    afterwards = None
    try:
        event = events.read({**fields, "agent_id": fields.get("agent_id") or thread})
        if event and shared:
            event = _from_afar(event, home.root)
        if event is None:
            return SILENCE
        if home.state not in states.by_folder:
            states.by_folder[home.state] = HookState(home)
        hook = Hook(event, source, states.by_folder[home.state], lambda: time.monotonic() < deadline)
        text = hook.answer()
        afterwards = hook.afterwards
        return events.reply("", event.name, text)
    except Refusal:
        return SILENCE
    except Exception:
        _log.exception("A hook failed")
        return SILENCE
    finally:
        if afterwards:
            threading.Thread(target=_finish, args=(afterwards, states)).start()
        else:
            states.lock.release()
        if time.monotonic() > deadline:
            source.pause_store()


def _finish(work: Callable[[], None], states: _States) -> None:
    """The lock is still held, since the work uses the hooks' connections."""
    try:
        work()
    except Exception:
        _log.exception("A hook failed")
    finally:
        states.lock.release()


def _from_afar(event: Event, root: Path) -> Event | None:
    """Over HTTP the client's folder stands for the server's project, and there is no local checkpoint."""
    if event.happening is Happening.STOP:
        return None
    # The client may be on Windows, whatever the server is on.
    folder = event.folder.replace("\\", "/").rstrip("/") + "/" if event.folder else ""
    read = [name.replace("\\", "/").removeprefix(folder) for name in (*event.edited, *event.read)]
    return event._replace(folder=str(root), read=read, edited=())
