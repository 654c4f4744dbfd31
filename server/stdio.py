"""The server over standard input and output."""

import os
import signal
import sys
from typing import cast

import anyio
from mcp.server.stdio import stdio_server

from ..memory.project.session import Session
from . import collector, dataclass_cache
from .app import App
from .early.streams import Streams
from .lines import Lines


def serve(session: Session, streams: Streams) -> None:
    """Serve until either stream closes or a signal arrives."""
    app = App(session)
    dataclass_cache.save()
    collector.for_a_long_run()

    async def run() -> None:
        file = cast(anyio.AsyncFile[str], Lines(streams))
        async with stdio_server(file, file) as (incoming, outgoing):
            await app.server.run(incoming, outgoing, app.server.create_initialization_options())

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: shut_down(session))
    anyio.run(run)
    shut_down(session)


def shut_down(session: Session) -> None:
    """End test runs, let a write in flight land, and exit without waiting for threads that read or wait."""
    from ..storage import process

    process.stop_all()
    session.close()
    sys.stderr.flush()
    os._exit(0)
