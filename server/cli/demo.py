"""`bearings demo`."""

from pathlib import Path

import click


@click.command(short_help="Watch scripted workers share a project.")
@click.option(
    "--keep", type=click.Path(path_type=Path), metavar="FOLDER", help="Work in this new folder and keep it."
)
def demo(keep: Path | None) -> None:
    """Watch scripted workers share a project through real servers."""
    from ..demo import run

    run(keep)
