"""What takes more than one file to know: dependencies across sprints, holds, and an epic's roll-up.

Each feature file is parsed and cached by itself, so its parse cannot know what its neighbours say. But a
feature may depend on one in another sprint, an epic keeps copies of its sprints' features, and an open
sprint holds back those that follow it. This module takes the parsed files of one family and makes the parts
that the memory sees. Where the epic's copy and a sprint's own file disagree, the sprint's is trusted.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ...api.model import Item, Outline, Part, Record, Status
from . import signs
from .feature_file import Family, FeatureFile, SprintEntry, changed

COMPLETED = "completed"
_HOLDING = ("failed", "failing", "blocked")


def needs_linking(family: Family) -> bool:
    head = family.head
    return bool(
        family.sprints or not head or head.sprints or head.loose or head.status or head.implemented_in
    )


def linked(family: Family) -> list[Part]:
    """The parts of a family, with full ids as dependencies, and with each sprint's file trusted."""
    names = _names(family) if _needs_names(family) else {}
    parts = [_linked(family, feature_file, names) for feature_file in family.files]
    if family.head and family.head.is_readable and family.sprints and not _is_over(family):
        parts[0] = _rolled_up(parts[0], parts[1:])
    return parts


def entry_for(family: Family, sprint: FeatureFile) -> SprintEntry | None:
    name = sprint.name
    entries = family.head.sprints if family.head else ()
    return next((entry for entry in entries if entry.folder == sprint.folder or entry.id == name), None)


def is_complete(items: Iterable[Item]) -> bool:
    statuses = {item.status for item in items}
    return bool(statuses) and all(status.is_closed for status in statuses)


def own_items(family: Family, feature_file: FeatureFile) -> tuple[Item, ...]:
    """A feature file's items; for an epic, without its copies of what the sprint files hold."""
    if feature_file is not family.head or not family.sprints or not feature_file.part.items:
        return feature_file.part.items
    copies = {sprint.own_id(item.id) for sprint in family.sprints for item in sprint.part.items}
    for sprint in family.sprints:
        if entry := entry_for(family, sprint):
            copies.update(entry.features)
    return tuple(
        item
        for item in feature_file.part.items
        if feature_file.own_id(item.id) not in copies or item.id in feature_file.epic_level
    )


def items_within(family: Family, feature_file: FeatureFile) -> list[Item]:
    """A plan's items; for an epic, with those of its sprints."""
    within = family.files if feature_file is family.head else (feature_file,)
    return [item for one in within for item in own_items(family, one)]


def disputed(family: Family, feature_file: FeatureFile) -> list[Item]:
    """A file's own items that are untested, though a sign calls their plan done."""
    if not signs.sign_for(family, feature_file):
        return []
    return signs.disputable(feature_file, own_items(family, feature_file))


def planned_for(family: Family, entry: SprintEntry) -> list[Item]:
    """An epic's items for a sprint with no file yet: those listed, or else those named after it."""
    epic = family.head
    if not epic:
        return []
    items = {epic.own_id(item.id): item for item in own_items(family, epic)}
    names = entry.features or [name for name in items if name.startswith(f"{entry.id}-")]
    return [items[name] for name in names if name in items]


def _needs_names(family: Family) -> bool:
    """Whether a file may name an item of another. Listing every name is slow in a large epic."""
    if not family.sprints:
        return False
    if family.head and family.head.part.items:
        return True
    return any(feature_file.loose for feature_file in family.files)


def _linked(family: Family, feature_file: FeatureFile, names: Mapping[str, str]) -> Part:
    part = feature_file.part
    if not feature_file.is_readable:
        return part
    items, records = own_items(family, feature_file), part.records

    # An epic's copies are dropped, so whatever named a copy must name the sprint's item.
    full_ids: dict[str, str] = {}
    if len(items) < len(part.items):
        for copy in {item.id for item in part.items} - {item.id for item in items}:
            full_ids[copy] = names.get(feature_file.own_id(copy)) or copy
        records = tuple(_with_full_item(record, full_ids) for record in records)
    if feature_file is not family.head:
        items = _described(family, feature_file, names)
    for loose in feature_file.loose:
        full_ids[loose] = _full_id(feature_file, loose, names)
    if full_ids:
        items = tuple(_with_full_dependencies(item, full_ids) for item in items)

    if hold := _hold(family, feature_file):
        items = tuple(_held(item, hold) for item in items)
    elif feature_file is family.head and items and (holds := _waits_of_planned(family)):
        items = tuple(_held(item, holds[item.id]) if item.id in holds else item for item in items)
    if sign := signs.sign_for(family, feature_file):
        items = _not_offered(items, disputed(family, feature_file), sign)
    plan = replace(part.plans[0], status=status_in(family, feature_file))
    if family.head and feature_file is not family.head:
        inherited = [text for epic in family.head.part.plans for text in epic.constraints]
        constraints = tuple(dict.fromkeys((*plan.constraints, *inherited)))
        plan = replace(plan, parent=family.head.id, constraints=constraints)
    return replace(part, plans=(plan,), items=items, records=records)


def _full_id(feature_file: FeatureFile, dependency: str, names: Mapping[str, str]) -> str:
    """The item meant by a dependency that is no feature id of its own file."""
    written = feature_file.own_id(dependency)
    found = feature_file.task_ids.get(written) or names.get(written)
    if found:
        return found
    # With a slash it names another plan's item, and is a full id as it stands.
    return written if "/" in written else dependency


def _with_full_item(record: Record, full_ids: Mapping[str, str]) -> Record:
    if record.item not in full_ids:
        return record
    return changed(record, "item", full_ids[record.item])


def _with_full_dependencies(item: Item, full_ids: Mapping[str, str]) -> Item:
    if full_ids.keys().isdisjoint(item.depends_on):
        return item
    return changed(item, "depends_on", tuple(full_ids.get(one, one) for one in item.depends_on))


def _held(item: Item, hold: str) -> Item:
    if item.hold or item.status.is_closed:
        return item
    return changed(item, "hold", hold)


def _not_offered(items: tuple[Item, ...], doubted: list[Item], sign: signs.Sign) -> tuple[Item, ...]:
    reason = (
        f"The signs disagree: features are untested, but {sign.path} calls the work done. "
        f"update(id={sign.plan}, status=completed) closes them; status=in_progress offers them again."
    )
    ids = {item.id for item in doubted}
    return tuple(changed(item, "not_offered", reason) if item.id in ids else item for item in items)


def _is_over(family: Family) -> bool:
    """Whether an epic is called done, and all that is left of it is disputed or deferred."""
    if not family.head or not signs.sign_for(family, family.head):
        return False
    doubted = {item.id for file in family.files for item in disputed(family, file)}
    left = (item for item in items_within(family, family.head) if not item.status.is_closed)
    return all(item.id in doubted or item.status is Status.DEFERRED for item in left)


def _names(family: Family) -> dict[str, str]:
    """The full id for each way in which a sibling may name an item. A name that several have gives none."""
    names: dict[str, str] = {}
    for feature_file in family.files:
        own = {feature_file.own_id(item.id): item.id for item in own_items(family, feature_file)}
        tasks = {
            task: full for task, full in feature_file.task_ids.items() if feature_file.own_id(full) in own
        }
        for name, full in (tasks | own).items():
            names[name] = "" if name in names else full
            names[f"{feature_file.name}/{name}"] = full
    return names


def status_in(family: Family, feature_file: FeatureFile) -> str:
    """What a plan's items show, unless somebody has marked it as stopped."""
    items = items_within(family, feature_file)
    sprints = family.sprints if feature_file is family.head else ()
    # A sprint that is missing, broken or still empty has work to come.
    if (
        is_complete(items)
        and len(sprints) >= len(feature_file.sprints)
        and all(one.part.items for one in sprints)
    ):
        return COMPLETED
    entry = entry_for(family, feature_file)
    marks = feature_file.status, entry.status if entry else ""
    if stopped := next((mark for mark in marks if mark in _HOLDING), ""):
        return stopped
    return "untested" if all(item.status is Status.UNTESTED for item in items) else "in_progress"


def _hold(family: Family, feature_file: FeatureFile) -> str:
    """Why a plan's items may not be worked; empty if they may."""
    for blocked in (feature_file, family.head):
        if blocked and status_in(family, blocked) == "blocked":
            return f"{blocked.id} is marked blocked; update its status to go on."
    entry = entry_for(family, feature_file)
    from_epic = entry.depends_on if entry else ()
    return _wait(family, feature_file.name, (*feature_file.after_sprints, *from_epic))


def _wait(family: Family, sprint: str, after: tuple[str, ...]) -> str:
    """Why a sprint that comes after these others may not start; empty if it may."""
    if not after:
        return ""
    # A sprint goes by its folder's name, and by the id under which its epic lists it.
    files = {one.name: one for one in family.sprints}
    for one in family.sprints:
        if entry := entry_for(family, one):
            files[entry.id] = one
    listed = {entry.id: entry for entry in family.head.sprints} if family.head else {}
    seen = {sprint}
    # The list grows while it is walked, until it has every sprint that this one waits for.
    names = list(after)
    for name in names:
        earlier = files.get(name)
        known_as = earlier.name if earlier else name
        if known_as in seen:
            continue
        seen.add(known_as)
        if earlier:
            status = status_in(family, earlier)
            if status in _HOLDING:
                return f"sprint {earlier.id} is marked {status}; finish it, or update its status."
            if status != COMPLETED and not signs.is_left_behind(family, earlier):
                return f"its sprint waits for sprint {earlier.id}, which is not completed."
            entry = entry_for(family, earlier)
            names += (*earlier.after_sprints, *(entry.depends_on if entry else ()))
        elif name in listed:
            planned = planned_for(family, listed[name])
            if planned and not is_complete(planned):
                return f"its sprint waits for sprint {name}, which is not completed."
            names += listed[name].depends_on
    return ""


def _waits_of_planned(family: Family) -> dict[str, str]:
    """The hold on each of an epic's items whose sprint has no file yet and comes after an open one."""
    holds: dict[str, str] = {}
    with_files = {entry_for(family, sprint) for sprint in family.sprints}
    for entry in family.head.sprints if family.head else ():
        if entry not in with_files and (hold := _wait(family, entry.id, entry.depends_on)):
            holds.update((item.id, hold) for item in planned_for(family, entry))
    return holds


def _described(family: Family, sprint: FeatureFile, names: Mapping[str, str]) -> tuple[Item, ...]:
    """A sprint's items. One that is written in short takes the description of the epic's copy."""
    epic = family.head
    if not epic or not epic.part.items:
        return sprint.part.items
    items: list[Item] = []
    for item in sprint.part.items:
        name = sprint.own_id(item.id)
        copy = epic.part.items_by_id.get(f"{epic.id}/{name}")
        is_its_copy = copy and copy.id not in epic.epic_level and names.get(name) == item.id
        if copy and is_its_copy and copy.description and not item.description:
            items.append(changed(item, "description", copy.description))
        else:
            items.append(item)
    return tuple(items)


def _rolled_up(epic: Part, sprints: list[Part]) -> Part:
    plan = epic.plans[0]
    if plan.status == COMPLETED:
        return epic
    lines: list[str] = []
    for part in sprints:
        if part.plans:
            sprint = part.plans[0]
            passing = sum(item.status is Status.PASSING for item in part.items)
            wanted = sum(item.status is not Status.DROPPED for item in part.items)
            lines.append(f"{sprint.id}: {passing} of {wanted} passing, {sprint.status}")
    return replace(epic, outlines=(Outline(f"Sprints of {plan.id}", tuple(lines)),))
