"""The server over standard input and output."""

import os
import signal
import sys
from contextlib import suppress
from typing import cast

import anyio
from mcp.server.stdio import stdio_server

from ..memory.project.session import Session
from ..storage.errors import Refusal
from . import collector, dataclass_cache
from .app import App
from .early.streams import Streams
from .hooks.listening import HookListener
from .lines import Lines


def serve(session: Session, streams: Streams) -> None:
    """Serve until either stream closes or a signal arrives."""
    listener = HookListener(session)
    app = App(session, after_call=listener.offer)
    dataclass_cache.save()
    collector.for_a_long_run()

    async def run() -> None:
        file = cast(anyio.AsyncFile[str], Lines(streams))
        async with stdio_server(file, file) as (incoming, outgoing):
            await app.server.run(incoming, outgoing, app.server.create_initialization_options())

    def end(*signalled: object) -> None:
        listener.close()
        shut_down(session)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end)
    with suppress(Refusal):  # An agent may never call a tool.
        listener.offer(app.locate())
    anyio.run(run)
    end()


def shut_down(session: Session) -> None:
    """End test runs, let a write in flight land, and exit without waiting for threads that read or wait."""
    from ..storage import process

    process.stop_all()
    session.close()
    sys.stderr.flush()
    os._exit(0)
