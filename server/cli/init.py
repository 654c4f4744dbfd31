"""`bearings init`."""

import click

from ...memory import upkeep
from ...tools import maintain
from .terminal import open_project, root_option


@click.command()
@click.option(
    "--layout", type=click.Choice(["default", "domain", "bank", "build"]), help="The files to set up."
)
@click.option("--test-command", metavar="CMD", help="The command that runs the tests; this also approves it.")
@click.option("--dry-run", is_flag=True, help="Show the changes and make none.")
@root_option
def init(layout: str | None, test_command: str | None, dry_run: bool, root: str) -> None:
    """Set up a layout and the test command. Nothing that exists is overwritten."""
    project = open_project(root)
    results = [upkeep.set_test_command(project, test_command, not dry_run)] if test_command else []
    results.append(upkeep.maintain(project, "init", "", layout or "", not dry_run))
    for result in [result for result in results if result.summary] or results[-1:]:
        click.echo(maintain.describe(result, "Run it again without --dry-run to do it."))
