"""The command line. Each command is imported only when it is used, since hooks run these at every start."""

import sys
from importlib import import_module
from typing import Any

import click

from ...storage.errors import Refusal
from ..version import VERSION

_COMMANDS = {
    "init": "init",
    "status": "status",
    "check": "check",
    "trust": "trust",
    "review": "review",
    "events": "events",
    "serve": "serve",
    "demo": "demo",
}
"""Each command's name, and the module here that defines it under that name."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        from ...tools.registry import TOOLS

        return [*_COMMANDS, *(name.replace("_", "-") for name in TOOLS)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            return getattr(import_module(f".{_COMMANDS[cmd_name]}", __name__), cmd_name.replace("-", "_"))
        from .tools import command_for

        return command_for(cmd_name.replace("-", "_"))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            from .terminal import refuse

            refuse(refusal)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(VERSION, prog_name="bearings")
@click.option("--root", default="", metavar="FOLDER", help="The project, if not the one around this folder.")
def bearings(root: str) -> None:
    """Shared project memory for coding agents, kept as plain files in the repository."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(encoding="utf-8", errors="replace")
    bearings(prog_name="bearings")
