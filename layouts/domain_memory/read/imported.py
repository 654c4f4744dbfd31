"""A plan beside the task list that it was imported from.

The list's own tool goes on using it, and renumbers its tasks when it writes it anew. So a feature finds its
task by its words, and by its id only among equals. A feature remembers whether that task was ticked when the
two were last in step. Where the box now says otherwise somebody has changed it, and the box is believed.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ....storage.trees.tree import Tree, join
from ...api.checking import CheckRule
from ...api.model import Item, Outline, Severity, Status
from .feature_file import Family, FeatureFile, Origin

if TYPE_CHECKING:
    from ...task_lists.read.tasks import Task, TaskList

BESIDE = "tasks.md"
UNIMPORTED_RULE = CheckRule(
    "DM-TASKS",
    Severity.INFO,
    "Each open task of the list that a plan stands for is one of its features.",
    "Call plan with `from_file` to add them.",
)
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_ALIKE_WITH_ONE_ID, _ALIKE = 70, 88
"""How alike two texts must be, in percent, to be one task that was reworded."""


def list_path(feature_file: FeatureFile, origin: Origin) -> str:
    return origin.path or join(feature_file.folder, BESIDE)


def matches(feature_file: FeatureFile, path: str, listing: "TaskList") -> "dict[str, Task]":
    """The task of each feature that came from a list, by the item's id. One whose task is gone has none."""
    origins = {id: one for id, one in feature_file.origins.items() if list_path(feature_file, one) == path}
    free = {task.id: task for task in listing.tasks}
    by_words: dict[str, list[str]] = {}
    for task in free.values():
        by_words.setdefault(words_of(task.text), []).append(task.id)
    found: dict[str, Task] = {}
    for same_id in (True, False):
        for id, origin in origins.items():
            ids = [one for one in by_words.get(words_of(origin.text), ()) if one in free]
            if id not in found and ids and (origin.task_id in ids or not same_id):
                found[id] = free.pop(origin.task_id if same_id else ids[0])
    left = {id: origin for id, origin in origins.items() if id not in found}
    return found | _reworded(left, free) if left and free else found


def words_of(text: str) -> str:
    from ...task_lists.read import lines

    return lines.words_of(lines.labels_in(text)[1])


def _reworded(origins: Mapping[str, Origin], free: "dict[str, Task]") -> "dict[str, Task]":
    from rapidfuzz import fuzz

    texts = {task.id: words_of(task.text) for task in free.values()}
    pairs: list[tuple[float, str, str]] = []
    for id, origin in origins.items():
        old = words_of(origin.text)
        for task_id, new in texts.items():
            has_same_id = task_id == origin.task_id
            # Words are often added at the end, and the first release kept only a task's first line.
            score = 100 if has_same_id and new.startswith(old) else fuzz.ratio(old, new)
            if score >= (_ALIKE_WITH_ONE_ID if has_same_id else _ALIKE):
                pairs.append((score, id, task_id))
    found: dict[str, Task] = {}
    for _, id, task_id in sorted(pairs, reverse=True):
        if id not in found and task_id in free:
            found[id] = free.pop(task_id)
    return found


def status_by_box(item: Item, origin: Origin, task: "Task") -> Status:
    """The status of a feature, once a change to its task's box is taken in."""
    if task.status is Status.PASSING and not origin.was_ticked:
        # Where nothing was noted, a failing feature may have failed after the tick.
        is_news = origin.was_ticked is False or item.status in (Status.UNTESTED, Status.IN_PROGRESS)
        return Status.PASSING if is_news and not item.status.is_closed else item.status
    if task.status is not Status.PASSING and origin.was_ticked and item.status is Status.PASSING:
        return Status.DROPPED if task.status is Status.DROPPED else Status.UNTESTED
    return item.status


def with_all_lists(tree: Tree, family: Family) -> Family:
    sprints = tuple(with_lists(tree, sprint) for sprint in family.sprints)
    return Family(family.head and with_lists(tree, family.head, family.sprints), sprints)


def with_lists(tree: Tree, feature_file: FeatureFile, sprints: Sequence[FeatureFile] = ()) -> FeatureFile:
    """A plan as its lists now have it, standing for them so that their work shows once."""
    paths = dict.fromkeys(list_path(feature_file, origin) for origin in feature_file.origins.values())
    # A list beside a plan would have the plan's id.
    beside = join(feature_file.folder, BESIDE)
    if not feature_file.merge_safe and tree.is_file(beside):
        paths[beside] = None
    if not paths:
        return feature_file
    from ...task_lists.read.listing import read_tasks

    lists = {path: listing for path in paths if (listing := tree.parsed_or_none(path, read_tasks))}
    inputs = (feature_file, *sprints, *lists, *lists.values())
    build = partial(_following, feature_file, sprints, lists)
    return tree.derived(f"domain:lists:{feature_file.path}", inputs, build)


def _following(
    feature_file: FeatureFile, sprints: Sequence[FeatureFile], lists: "Mapping[str, TaskList]"
) -> FeatureFile:
    part = feature_file.part
    items = dict(part.items_by_id)
    problems, lines = list(part.problems), list[str]()
    for path, listing in lists.items():
        found = matches(feature_file, path, listing)
        for id, task in found.items():
            status = status_by_box(items[id], feature_file.origins[id], task)
            if status is not items[id].status:
                items[id] = replace(items[id], status=status, unverified=status is Status.PASSING)
        missing = _unimported(listing, list(found.values()))
        if not any(origin.was_ticked is not None for origin in feature_file.origins.values()):
            missing = _unaccounted(missing, (feature_file, *sprints), is_source=bool(found))
        if missing and feature_file.is_readable:
            message = f"{len(missing)} open task(s), such as {missing[0].id}, are not in {feature_file.id}"
            problems.append(UNIMPORTED_RULE.finding(path, missing[0].line, message))
            if found:
                lines.append(f"{path}: {message}. To add them: plan(from_file={path}).")
    part = replace(
        part,
        items=tuple(items.values()),
        problems=tuple(problems),
        outlines=(*part.outlines, Outline("New in an imported list", tuple(lines)))
        if lines
        else part.outlines,
        stands_for=tuple(lists),
    )
    return replace(feature_file, part=part)


def _unaccounted(tasks: "list[Task]", files: Sequence[FeatureFile], *, is_source: bool) -> "list[Task]":
    """Of the tasks beside a plan that Bearings did not import, those that may be further work.

    Spec-Flow writes the features and the tasks from one specification, so they are mostly the same work in
    other words, and importing the tasks would double it.
    """
    features = {file.own_id(item.id) for file in files for item in file.part.items}
    if not features:
        return tasks
    named = {task for file in files for task in file.task_ids}
    further: list[Task] = []
    for task in tasks:
        if task.id in named or not features.isdisjoint(_WORD.findall(f"{task.text} {task.details}")):
            continue
        # With no box, nothing says that a task is open.
        if task.has_box or is_source:
            further.append(task)
    return further


def _unimported(listing: "TaskList", imported: "Sequence[Task]") -> "list[Task]":
    ids = {task.id for task in imported}
    return [task for task in listing.tasks if task.id not in ids and not task.status.is_closed]
