"""A hook as a process. It never fails, and never keeps a client waiting for long."""

import gc
import json
import os
import sys
import threading
from contextlib import closing, suppress
from typing import Any, NoReturn, cast

from ...storage.errors import Refusal
from .. import dataclass_cache
from . import events, relay
from .events import Event, Happening
from .sources import CommandSource

SECONDS = 8
_INPUT_SECONDS = 0.3
"""A client writes the event as it starts the process. Some that run the start hook never write or close."""
_LARGEST_EVENT = 16 << 20
_JSON_CLIENTS = ("claude-code", "gemini", "vscode", "cursor", "opencode")


def run(client: str, event_name: str = "", root: str = "") -> NoReturn:
    """Answer the event on standard input. With no event at all, a session is taken to start."""
    gc.disable()
    try:
        fields = _read_input()
        name = event_name or str(fields.get("hook_event_name") or "SessionStart")
        is_start = name.lower() == "sessionstart"
        event = events.read(fields, name)
        text = _in_time(event, fields, root) if event else ""
        if is_start and client not in _JSON_CLIENTS:
            output = text and f"{text}\n"
        else:
            output = events.reply(events.sender(client, fields), name, text) + "\n"
        sys.stdout.buffer.write(output.encode(errors="replace"))
        sys.stdout.flush()
        dataclass_cache.save()
    finally:
        os._exit(0)  # A thread may be stuck, and the client may have stopped listening.


def _in_time(event: Event, fields: dict[str, Any], root: str) -> str:
    is_start = event.happening is Happening.START
    said = ["Bearings was slow to read this project's memory. Call `orient`." if is_start else ""]
    sources: list[CommandSource] = []

    def answer() -> None:
        try:
            sources.append(CommandSource(root, event.folder))
        except (Refusal, OSError, ValueError):
            said.append("")
            return
        try:
            text = _by_a_server(event, fields, sources[0])
            if text is None:
                text = _alone(event, sources[0])
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            trouble = f"Bearings could not read this project's memory: {cause} Run `bearings doctor`."
            text = trouble if is_start else ""
        said.append(text)

    if not relay.finishes(answer, SECONDS) and sources:
        sources[0].pause_store()
    return said[-1]


def _by_a_server(event: Event, fields: dict[str, Any], source: CommandSource) -> str | None:
    """Another client's server would orient by its own claims, and follow a relative folder from its own."""
    if event.happening is Happening.START or (event.folder and not os.path.isabs(event.folder)):
        return None
    return relay.ask(source.home, event.name, fields)


def _alone(event: Event, source: CommandSource) -> str:
    from ...memory.hooks.state import HookState
    from .moments import answer_and_finish

    with closing(source), closing(HookState(source.home)) as state:
        return answer_and_finish(event, source, state)


def _read_input() -> dict[str, Any]:
    received = bytearray()
    events_read: list[object] = []

    def read() -> None:
        with suppress(OSError):
            while not os.isatty(0) and (chunk := os.read(0, 1 << 20)):
                if len(received) > _LARGEST_EVENT:
                    continue  # Still read, so that the client's write does not fail.
                received.extend(chunk)
                if len(received) < 1 << 20 and parse():
                    return
            parse()

    def parse() -> bool:
        with suppress(ValueError, RecursionError):
            events_read.append(json.loads(received.decode("utf-8-sig", errors="replace")))
        return bool(events_read)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_INPUT_SECONDS)
    if received:
        reader.join(_INPUT_SECONDS * 5)
    return cast(dict[str, Any], events_read[0]) if events_read and isinstance(events_read[0], dict) else {}
