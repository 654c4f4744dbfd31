"""What takes more than one file to know: dependencies across sprints, holds, and an epic's roll-up."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..model import Item, Outline, Part, Status
from .homes import Family
from .sheet import Sheet, SprintEntry, changed

COMPLETED = "completed"
_HOLDING = ("failed", "failing", "blocked")


def needs_linking(family: Family) -> bool:
    head = family.head
    return bool(family.sprints or not head or head.loose or head.status)


def linked(family: Family) -> list[Part]:
    """The parts of a family, with full ids as dependencies, and with each sprint's file trusted."""
    names = _names(family.sheets if not family.sprints else (*family.sprints, *family.sheets[:1]))
    parts = [_linked(family, sheet, names) for sheet in family.sheets]
    if family.head and family.head.is_readable and family.sprints:
        parts[0] = _rolled_up(parts[0], parts[1:])
    return parts


def entry_for(family: Family, sprint: Sheet) -> SprintEntry | None:
    name = _name(sprint)
    entries = family.head.sprints if family.head else ()
    return next((entry for entry in entries if entry.folder == sprint.folder or entry.id == name), None)


def is_complete(items: Iterable[Item]) -> bool:
    return {item.status for item in items} == {Status.PASSING}


def own_items(family: Family, sheet: Sheet) -> tuple[Item, ...]:
    """A sheet's items; for an epic, without its copies of what the sprint files hold."""
    if sheet is not family.head or not family.sprints:
        return sheet.part.items
    copies = {sprint.own_id(item.id) for sprint in family.sprints for item in sprint.part.items}
    for sprint in family.sprints:
        if entry := entry_for(family, sprint):
            copies.update(entry.features)
    return tuple(item for item in sheet.part.items if sheet.own_id(item.id) not in copies)


def _linked(family: Family, sheet: Sheet, names: Mapping[str, str]) -> Part:
    if not sheet.is_readable:
        return sheet.part
    items = own_items(family, sheet)
    records = sheet.part.records
    if len(items) < len(sheet.part.items):
        copies = {item.id for item in sheet.part.items} - {item.id for item in items}
        moved = {copy: names.get(sheet.own_id(copy), copy) for copy in copies}
        records = tuple(changed(r, "item", moved[r.item]) if r.item in moved else r for r in records)
    else:
        moved = {}
    for loose in sheet.loose:
        written = sheet.own_id(loose)
        moved[loose] = sheet.task_ids.get(written) or names.get(written, written if "/" in written else loose)
    if moved:
        items = tuple(
            item
            if moved.keys().isdisjoint(item.depends_on)
            else changed(item, "depends_on", tuple(moved.get(one, one) for one in item.depends_on))
            for item in items
        )
    if hold := _hold(family, sheet):
        items = tuple(i if i.hold or i.status is Status.PASSING else changed(i, "hold", hold) for i in items)
    plan = replace(sheet.part.plans[0], status=_status(family, sheet))
    if family.head and sheet is not family.head:
        plan = replace(plan, parent=family.head.id)
    return replace(sheet.part, plans=(plan,), items=items, records=records)


def _names(sheets: Iterable[Sheet]) -> dict[str, str]:
    """The full id for each way in which a sibling may name an item. The first file that has a name wins."""
    names: dict[str, str] = {}
    for sheet in reversed(list(sheets)):
        names.update(sheet.task_ids)
        start, sprint = len(sheet.id) + 1, _name(sheet)
        for item in sheet.part.items:
            names[item.id[start:]] = names[f"{sprint}/{item.id[start:]}"] = item.id
    return names


def _status(family: Family, sheet: Sheet) -> str:
    """What the items show, unless somebody has marked the plan as stopped."""
    items = (
        [item for one in family.sheets for item in own_items(family, one)]
        if sheet is family.head
        else sheet.part.items
    )
    if is_complete(items):
        return COMPLETED
    entry = entry_for(family, sheet)
    marked = sheet.status or (entry.status if entry else "")
    if marked in _HOLDING or not items:
        return marked
    return "untested" if all(item.status is Status.UNTESTED for item in items) else "in_progress"


def _hold(family: Family, sheet: Sheet) -> str:
    for blocked in (sheet, family.head):
        if blocked and _status(family, blocked) == "blocked":
            return f"{blocked.id} is marked blocked; update its status to go on"
    by_name = {_name(sprint): sprint for sprint in family.sprints}
    by_name |= {entry.id: sprint for sprint in family.sprints if (entry := entry_for(family, sprint))}
    chain = [sheet]
    for sprint in chain:
        entry = entry_for(family, sprint)
        for name in (*sprint.after_sprints, *(entry.depends_on if entry else ())):
            if (earlier := by_name.get(name)) and earlier not in chain:
                if (status := _status(family, earlier)) in _HOLDING:
                    return f"sprint {earlier.id} is marked {status}; finish it, or update its status"
                chain.append(earlier)
    return ""


def _rolled_up(epic: Part, sprints: list[Part]) -> Part:
    def line(part: Part) -> str:
        passing = sum(item.status is Status.PASSING for item in part.items)
        return (
            f"{part.plans[0].id}: {passing} of {len(part.items)} passing, {part.plans[0].status or 'empty'}"
        )

    lines = tuple(line(part) for part in sprints if part.plans)
    plan = epic.plans[0]
    return (
        epic
        if plan.status == COMPLETED
        else replace(epic, outlines=(Outline(f"Sprints of {plan.id}", lines),))
    )


def _name(sheet: Sheet) -> str:
    return sheet.id.rpartition("/")[2]
