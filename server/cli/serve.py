"""`bearings serve`."""

import click

from ...memory.session import Session


@click.command()
@click.option(
    "--root", default="", metavar="FOLDER", help="The project, if not the client's or the one here."
)
@click.pass_context
def serve(context: click.Context, root: str) -> None:
    """Run the MCP server on standard input and output."""
    from .. import stdio

    stdio.serve(Session(root or context.find_root().params["root"]))
