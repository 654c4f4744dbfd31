"""`bearings serve`. Its imports are late, since the first answers over stdio do not wait for them."""

import os
import re

import click
from click.core import ParameterSource

_HTTP_ONLY = ("host", "port", "token", "allow_host", "allow_origin")


@click.command(short_help="Run the MCP server.")
@click.option(
    "--root", default="", metavar="FOLDER", help="The project, if not the client's or the one here."
)
@click.option("--http", "over_http", is_flag=True, help="Serve streamable HTTP at /mcp instead.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8737, type=click.IntRange(0, 65535), show_default=True, help="0 takes a free one."
)
@click.option(
    "--token",
    default="",
    envvar="BEARINGS_TOKEN",
    show_envvar=True,
    help="The bearer token that clients must send. Without it, one is made and printed.",
)
@click.option("--allow-host", multiple=True, metavar="NAME", help="Another name that clients use for it.")
@click.option("--allow-origin", multiple=True, metavar="URL", help="A web origin that may call it.")
@click.pass_context
def serve(
    context: click.Context,
    root: str,
    over_http: bool,
    host: str,
    port: int,
    token: str,
    allow_host: tuple[str, ...],
    allow_origin: tuple[str, ...],
) -> None:
    """Run the MCP server, on standard input and output or over HTTP."""
    root = root or context.find_root().params["root"]
    if over_http:
        origins = [origin.rstrip("/").lower() for origin in allow_origin]
        _require("--host", [host], r"[\w.:%\[\]-]+", "an address, such as 127.0.0.1 or 0.0.0.0")
        _require("--token", [token], r"[!-~]*", "printable ASCII with no spaces")
        _require("--allow-host", list(allow_host), r"[\w.:\[\]-]+", "one name, such as memory.example.com")
        _require("--allow-origin", origins, r"[\w+.-]+://[\w.:\[\]-]+", "like https://app.example.com")
        _serve_http(root, host.strip("[]"), port, token, list(allow_host), origins)
        return
    for name in _HTTP_ONLY:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --http.")
    _serve_stdio(root)


def _serve_stdio(root: str) -> None:
    from ..early import answers
    from ..early.streams import Streams

    recorded = answers.load()
    streams = Streams(recorded)

    from .. import sdk

    sdk.load()

    from ...memory.project.session import Session
    from .. import stdio

    if not recorded:
        from ..early import recording

        recording.keep_for_next_start()
    stdio.serve(Session(root), streams)


def _serve_http(root: str, host: str, port: int, token: str, hosts: list[str], origins: list[str]) -> None:
    from ...memory.project.session import Session

    session = Session(root)
    session.root = str(session.locate().root)  # A client's own folders mean nothing on this machine.
    from .. import http

    listener, name = http.listen(host, port), http.public_name(host)
    access = http.Access(token or os.urandom(24).hex(), [name, *hosts], origins)
    click.echo(f"Serving {session.root} at http://{name}:{listener.getsockname()[1]}/mcp", err=True)
    if not token:
        click.echo(f"Token: {access.token}", err=True)
    http.serve(session, listener, access)


def _require(option: str, values: list[str], pattern: str, wanted: str) -> None:
    if not all(re.fullmatch(pattern, value) for value in values):
        raise click.UsageError(f"{option} must be {wanted}.")
