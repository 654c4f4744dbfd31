"""`bearings status`."""

import click

from ...memory import orientation
from ...storage import limits
from ...tools import orient
from ...tools.definition import Reply
from .terminal import format_option, open_project, root_option, show


@click.command()
@click.argument("scope", default="")
@root_option
@format_option
def status(scope: str, root: str, form: str) -> None:
    """Show where the project stands, or the items whose ids start with SCOPE."""
    with open_project(root).reading() as view:
        overview = orientation.overview(view, scope=scope)
    show(Reply(orient.describe(overview, limits.ORIENT_CHARS), overview), form)
