"""Keeping the box of an imported task in step with its feature."""

from ....storage.errors import Unreadable
from ....storage.yaml.values import Path
from ...api.model import Status
from ..read import imported
from ..read.features import feature_id
from .editing import OpenFile


def follow(file: OpenFile, feature: Path, status: Status) -> None:
    """Tick or strike the task of a feature that is now closed, and open that of one which no longer is."""
    id = f"{file.parsed.id}/{feature_id(file.document.get(*feature))}"
    origin = file.parsed.origins.get(id)
    if origin is None:
        return
    from ...task_lists.read.listing import read_tasks
    from ...task_lists.write.boxes import with_status

    files, path = file.write.files, imported.list_path(file.parsed, origin)
    try:
        listing = files.parsed(path, read_tasks)
    except Unreadable as problem:
        file.write.say_once(f"Its box is left as it is. {problem}")
        return
    if listing is None:
        return
    task = imported.matches(file.parsed, path, listing).get(id)
    if task is None:
        # A `task_id` that was written by hand may never have matched.
        lacks = "has no task with the words of" if origin.was_ticked is None else "no longer has the task of"
        file.write.say_once(f"{path} {lacks} {id}, so no box was changed.")
        return
    is_ticked = status is Status.PASSING
    shown = status if status.is_closed else Status.UNTESTED
    # A task that was struck by hand stays so, unless its feature is taken back from being dropped.
    was_dropped = file.parsed.part.items_by_id[id].status is Status.DROPPED
    is_outdated = task.status is Status.PASSING or (task.status is Status.DROPPED and was_dropped)
    if not task.has_box:
        is_ticked = task.status is Status.PASSING
    elif shown is not task.status and (shown.is_closed or is_outdated):
        files.write(path, with_status(path, files.text(path) or "", listing, task, shown))
    if is_ticked != origin.was_ticked:
        file.document.put((*feature, "task_ticked"), is_ticked, after="task_id")
