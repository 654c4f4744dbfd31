"""Telling forges that events are generated, so that a review folds them away and shows the facts."""

from ..layouts.events import locate
from ..memory.project.project import Project
from .merge_driver import ATTRIBUTES

_FOR_FORGES = "linguist-generated gitlab-generated"


def mark_events(project: Project, *, dry_run: bool, remove: bool = False) -> list[str]:
    """Add a line to `.gitattributes`, or take it out, and say what changed."""
    if project.location.git_dir is None:
        return []
    with project.writing(dry=dry_run) as transaction:
        draft = transaction.draft
        pattern = f"/{locate.home(draft)}/**"
        old = draft.text(ATTRIBUTES) or ""
        lines = old.splitlines(keepends=True)
        if remove:
            ours = [f"/{folder}/** {_FOR_FORGES}" for folder in (locate.DEFAULT, locate.STANDARD)]
            new = "".join(line for line in lines if line.strip() not in ours)
        elif any(line.split()[:1] == [pattern] and "generated" in line for line in lines):
            new = old  # It may also say that they are not generated, which is the project's choice.
        else:
            # At the top, so that whatever the project says further down overrules it.
            new = f"{pattern} {_FOR_FORGES}\n{old}"
        if new == old:
            return []
        if new:
            draft.write(ATTRIBUTES, new)
        else:
            draft.delete(ATTRIBUTES)
    change = f"{'unmark' if remove else 'mark'} events as generated in {ATTRIBUTES}"
    return [f"Would {change}." if dry_run else f"- {change}"]
