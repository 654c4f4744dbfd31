"""What each task waits for.

A task waits for the step before it, and not for all that stands above it. People tick out of order, and one
task that was passed over would otherwise stall the list. The result never has a cycle.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from .details import ID_LIST, NEEDS
from .dialects import SPEC_KIT, TODO, Dialect
from .lines import HEADING, NUMBER, TASK_ID
from .tasks import Remark, Task, TaskList

_ID = rf"{TASK_ID}|{NUMBER}"
_IDS = re.compile(rf"(?<![\w.])({_ID})(?![A-Za-z\d])(?:\s?(?:[-–]|\.\.|to|through)\s?({_ID})\b)?")
_ORDER = re.compile(rf"\b(?:{NEEDS}|after)\b{ID_LIST}", re.I)
_STORY = re.compile(r"US-?\d")
_MOST_NAMED = 200
"""If each task named all above it, the cost of a list would grow with the square of its length."""


def link(listing: TaskList, dialect: Dialect, lines: Sequence[str], prose: Sequence[str]) -> None:
    """Fill in `depends_on`: the order that the tool implies, and then what the list states."""
    tasks = listing.tasks
    waves = _waves(lines, listing)
    if waves:
        _by_waves(listing, waves)
    elif dialect is SPEC_KIT:
        _by_phases(listing)
    elif dialect is not TODO:
        _in_steps(_steps(listing, tasks), [])

    within: dict[str, list[Task]] = {}
    for task in tasks:
        if task.needs_nothing:
            task.depends_on = []
        within.setdefault(task.id, []).append(task)
        for parent in listing.above(task):
            if parent.is_container and not task.is_optional:
                within.setdefault(parent.id, []).append(task)
    ids, pairs = list(listing.by_id), list[tuple[Task, Task]]()
    for task in tasks:
        for id in _stated_ids(listing, task, ids):
            if id not in listing.by_id:
                message = f"{task.id} depends on {id}, which is no task; ignored"
                listing.remarks.append(Remark(task.line, message))
            pairs += [(task, needed) for needed in within.get(id, ())]
    _add_stated(listing, [*pairs, *_told_in_prose(listing, prose, ids)])


def _steps(listing: TaskList, tasks: Sequence[Task]) -> list[list[Task]]:
    """A run of parallel tasks under one heading is a step, and any other task is a step of its own.

    The parts of a task that was split follow each other within its step.
    """
    steps: list[list[Task]] = []
    last: Task | None = None
    for task in tasks:
        runs_on = last is not None and last.headings == task.headings
        if last and runs_on and _is_parallel(listing, task) and _is_parallel(listing, last):
            steps[-1].append(task)
        else:
            steps.append([task])
        last = task
    return steps


def _is_parallel(listing: TaskList, task: Task) -> bool:
    return any("P" in one.labels for one in (task, *listing.above(task)))


def _in_steps(steps: Sequence[Sequence[Task]], before: list[str]) -> list[str]:
    """Make each step wait for the one before. Gives what follows must wait for, which is nothing optional."""
    for step in steps:
        last_part: dict[str, str] = {}
        for task in step:
            follows = last_part.get(task.parent) if "P" not in task.labels else None
            task.depends_on = [follows] if follows else list(before)
            if task.parent and not task.is_optional:
                last_part[task.parent] = task.id
        before = [task.id for task in step if not task.is_optional] or before
    return before


def _by_phases(listing: TaskList) -> None:
    """Stories need the groundwork and not each other. What follows them needs them all."""
    tasks = listing.tasks
    groundwork: list[str] = []
    stories: list[str] = []
    depth = _phase_depth(tasks)
    for _, grouped in groupby(tasks, lambda task: task.headings[: depth + 1]):
        phase = list(grouped)
        steps = _steps(listing, phase)
        labels = (label for task in phase for one in (task, *listing.above(task)) for label in one.labels)
        if any(map(_STORY.match, labels)):
            stories += _in_steps(steps, groundwork)
        else:
            groundwork = _in_steps(steps, list(dict.fromkeys(stories)) or groundwork)
            stories = []


def _phase_depth(tasks: Sequence[Task]) -> int:
    """Headings may be translated, so the phases are the outermost ones that tell the tasks apart."""
    return next((depth for depth in range(6) if len({task.headings[: depth + 1] for task in tasks}) > 1), 0)


def _waves(lines: Sequence[str], listing: TaskList) -> list[list[str]]:
    """The ids in each wave of Kiro's dependency graph; none if the list has no such block."""
    text = "\n".join(lines)
    opening = re.search(r'\{\s*+"waves"\s*+:', text)
    if opening is None:
        return []
    try:
        graph: Any = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode(text, opening.start())[0]
        return [[str(id).rstrip(".") for id in wave["tasks"]] for wave in graph["waves"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        line = text.count("\n", 0, opening.start()) + 1
        listing.remarks.append(Remark(line, "its waves cannot be read, so the tasks go in file order", True))
        return []


def _by_waves(listing: TaskList, waves: Sequence[Sequence[str]]) -> None:
    places = {id: place for place, ids in reversed(list(enumerate(waves))) for id in ids}
    members: list[list[Task]] = [[] for _ in waves]
    required_above: list[str] = []
    for task in listing.tasks:
        place = next((places[one.id] for one in (task, *listing.above(task)) if one.id in places), None)
        if place is None:
            task.depends_on = list(required_above)
            if len(required_above) > _MOST_NAMED and not task.is_optional:
                required_above.clear()  # Later tasks wait for these by waiting for it.
        else:
            members[place].append(task)
        if not task.is_optional:
            required_above.append(task.id)
    before: list[str] = []
    for wave in members:
        for task in wave:
            task.depends_on = list(before)
        before = [task.id for task in wave if not task.is_optional] or before


def _stated_ids(listing: TaskList, task: Task, ids: Sequence[str]) -> Iterator[str]:
    """What a task and its parents say that they need. A full id is another plan's, and is not for here."""
    family = [task, *listing.above(task)]
    own = {one.id for one in family}
    for one in family:
        named = [id for text in one.stated for id in _ids_in(text, ids, numbers=not one.id.startswith("T"))]
        named += [id for id in one.extras.get("depends_on", ()) if "/" not in id]
        yield from (id for id in named if id not in own)


def _ids_in(text: str, ids: Sequence[str], *, numbers: bool = False) -> Iterator[str]:
    """The ids in a text, with each range such as `T002-T004` spelt out."""
    for pair in _IDS.findall(re.sub(r"\([^()]*\)", "", text) if numbers else text):
        ends = [f"T{id[1:]}" if id[0] == "t" else id for id in pair if id and (numbers or id[0] in "Tt")]
        if len(ends) == 2 and all(id in ids for id in ends):
            yield from ids[ids.index(ends[0]) : ids.index(ends[1]) + 1] or ends
        else:
            yield from ends


def _told_in_prose(
    listing: TaskList, prose: Sequence[str], ids: Sequence[str]
) -> Iterator[tuple[Task, Task]]:
    """Lines such as `T005-T006 depend on T004` under a heading about dependencies.

    These are prose, so only a dependency on an earlier task is believed.
    """
    tasks = {task.id: task for task in listing.tasks}
    own_lines = {task.line for task in listing.by_id.values()}
    level = 0
    for number, line in enumerate(prose, 1):
        heading = HEADING.match(line)
        if number in own_lines or (heading and len(heading["marks"]) <= level):
            level = 0
        if heading and not level and number not in own_lines and "dependenc" in heading["title"].lower():
            level = len(heading["marks"])
        phrase = _ORDER.search(line) if level else None
        if phrase is None:
            continue
        needed = [tasks[id] for id in _ids_in(phrase[1], ids) if id in tasks]
        for task in (tasks[id] for id in _ids_in(line[: phrase.start()], ids) if id in tasks):
            yield from ((task, other) for other in needed if other.line < task.line)


def _add_stated(listing: TaskList, pairs: Iterable[tuple[Task, Task]]) -> None:
    """Make the first of each pair wait for the second."""
    stated: set[tuple[str, str]] = set()
    # While every task waits only for tasks above it, another such dependency can close no cycle.
    looks_back = all(listing.by_id[id].line < task.line for task in listing.tasks for id in task.depends_on)
    for task, needed in pairs:
        if needed is task:
            continue
        if needed.id not in task.depends_on:
            looks_back = looks_back and needed.line < task.line
            if not looks_back and not _make_way(listing, task, needed, stated):
                message = f"{task.id} and {needed.id} depend on each other, so {task.id} goes first"
                listing.remarks.append(Remark(task.line, message, True))
                continue
            task.depends_on.append(needed.id)
        stated.add((task.id, needed.id))


def _make_way(listing: TaskList, task: Task, needed: Task, stated: set[tuple[str, str]]) -> bool:
    """Free `needed` of the implied order that puts it after `task`. False if it stays after it."""
    if not _reaches(listing, needed, task):
        return True
    before = needed.depends_on
    implied = [id for id in before if (needed.id, id) not in stated]
    against = {id for id in implied if _reaches(listing, listing.by_id[id], task)}
    needed.depends_on = [id for id in before if id not in against]
    if _reaches(listing, needed, task):
        needed.depends_on = before
        return False
    # It takes the other's place in the order.
    earlier = [listing.by_id[id] for id in task.depends_on if id not in needed.depends_on]
    needed.depends_on += [one.id for one in earlier if not _reaches(listing, one, needed)]
    return True


def _reaches(listing: TaskList, start: Task, goal: Task) -> bool:
    seen, reached = {start.id}, [start]
    for task in reached:
        if task is goal:
            return True
        reached += [listing.by_id[id] for id in task.depends_on if id not in seen]
        seen.update(task.depends_on)
    return False
