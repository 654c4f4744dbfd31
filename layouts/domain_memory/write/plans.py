"""Creating and extending plans, epics and sprints."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ....storage.errors import Refusal
from ....storage.yaml.text import Data
from ...api.model import Status
from ...api.requests import NewItem, NewPlan, Write
from ..fields import NEW_ITEM, NEW_PLAN
from ..locate import family_of, feature_files, file_at
from ..read import signs
from ..read.feature_file import AFTER_KEYS, FILE, FeatureFile
from ..read.features import DEPENDENCY_KEYS, feature_id, status_of
from ..read.linking import entry_for
from ..read.recent import document_of
from ..read.sprint_order import known_sprints, sprints_meant
from ..read.values import entries, ids, mapping
from . import keys, placing, rollup, skeleton
from .editing import OpenFile, editing
from .items import set_last_attempt

_ID_LINE = re.compile(r"""(?:[\s{-]*id:\s*["']?|(?=\S+$))([\w.-]+)""")
"""A feature's id, alone or on its line of the file."""


def plan(write: Write, new: NewPlan) -> str:
    NEW_PLAN.allow(new.fields, "A plan of features")
    for item in new.items:
        NEW_ITEM.allow(item.fields, f"The item {item.name[:80]!r}")
    known = feature_files(write.files)
    if new.parent and new.id:
        # Many epics have an S01, so a sprint's id counts within the epic that is named.
        new = replace(new, id=f"{new.parent}/{new.id.rpartition('/')[2]}")
    if new.from_file:
        from .importing import import_tasks

        feature_file = import_tasks(write, new, known)
    else:
        feature_file = known.get(new.id) or _create(write, new, known)
    with editing(write, file_at(write.files, feature_file.path, feature_file.id)) as file:
        if new.goal:
            file.document.put(("goal", "expanded_description"), new.goal)
        for name, written in new.fields.items():
            keys.put_plan_field(file, name, written)
        _add_items(file, new)
        _keep_new_work_offered(file, known.get(feature_file.id))
        rollup.mark_completion(file)
    _list_in_epic(
        write,
        file_at(write.files, feature_file.path, feature_file.id),
        {i.id for i in feature_file.part.items},
    )
    return feature_file.id


def _create(write: Write, new: NewPlan, known: Mapping[str, FeatureFile]) -> FeatureFile:
    if not new.title.strip():
        plans = f" There are: {', '.join(list(known)[:20])}." if known else ""
        cause = f"There is no plan {new.id!r} to extend.{plans}" if new.id else "A new plan needs a title."
        raise Refusal(f"{cause} Give `title` to create a plan, or the `id` of one to extend.")
    parent = new.parent or new.id.rpartition("/")[0]
    epic = known.get(parent)
    if (parent or new.kind == "sprint") and not (epic and epic.is_epic and new.kind != "epic"):
        epics = ", ".join(name for name, feature_file in known.items() if feature_file.is_epic) or "none yet"
        raise Refusal(
            f"A sprint needs an epic as its `parent`, and only a sprint has one (epics: {epics}). "
            "Create an epic with kind=epic."
        )
    if epic:
        place = placing.for_sprint(write, new, epic)
        about = {
            "workflow_type": "sprint",
            "parent_epic": epic.id,
            "sprint_id": place.folder.rpartition("/")[2],
        }
    else:
        place = placing.for_plan(write, new)
        about = {"workflow_type": "epic" if new.kind == "epic" else "feature"}
    return placing.create_file(write, place, new.title, new.goal, about)


def _add_items(file: OpenFile, new: NewPlan) -> None:
    feature_file, items = file.parsed, new.items
    if not items:
        return
    taken = {feature_file.own_id(item.id).lower() for item in feature_file.part.items}
    for item in (item for item in items if item.id):
        if keys.require_id(item.id, "an item").lower() in taken:
            raise Refusal(
                f"{feature_file.id} already has an item {item.id}. Give another id, or change it with update."
            )
        taken.add(item.id.lower())
    numbered = _numbered(file, items)
    names = keys.names_in(
        feature_file.id, feature_file.part.items, ((item.id, item.name) for item in numbered)
    )
    linked = (replace(item, depends_on=keys.dependencies(item.depends_on, names)) for item in numbered)
    more = {"epic_level": feature_file.is_epic, "former_ids": new.former_ids, "split_from": new.split_from}
    features: list[Data] = [
        skeleton.new_feature(item, feature_file.merge_safe, Status.UNTESTED, **more) for item in linked
    ]
    file.document.extend(("features",), features)
    if new.replaces.startswith(f"{feature_file.id}/"):
        _pass_dependants_on(file, new.replaces, [item.id for item in numbered])


def _keep_new_work_offered(file: OpenFile, before: FeatureFile | None) -> None:
    """What called a plan done did not speak of the features or the sprints that are added afterwards."""
    parsed = file.parsed
    family = signs.with_state(file.write.files, family_of(file.write.files, parsed))
    told = next((one for one in family.files if one.path == parsed.path), parsed)
    if not signs.sign_for(family, told):
        return
    had = before.part.items_by_id if before else ()
    for index, feature in enumerate(entries(file.document.get("features"))):
        name = feature_id(feature)
        is_new = name and f"{parsed.id}/{name}" not in had
        if is_new and status_of(feature) is Status.UNTESTED:
            set_last_attempt(file, ("features", index), Status.UNTESTED)


def _pass_dependants_on(file: OpenFile, old: str, heirs: list[str]) -> None:
    """Bearings would follow the split by itself, but Spec-Flow's script would not."""
    name = file.parsed.own_id(old)
    for item in file.parsed.part.items:
        if old not in item.depends_on:
            continue
        feature = file.feature(item.id)
        for key in DEPENDENCY_KEYS:
            needed = ids(file.document.get(*feature, key))
            if name in needed:
                file.document.put((*feature, key), (*(one for one in needed if one != name), *heirs))


def _numbered(file: OpenFile, items: tuple[NewItem, ...]) -> list[NewItem]:
    """The items, each with an id. New numbers pass those that the plan has or once had."""
    if all(item.id for item in items):
        return list(items)
    part, plan = file.parsed.part, file.parsed.id
    mentioned = [*(item.id for item in (*part.items, *items)), *(record.item for record in part.records)]
    own = [file.parsed.own_id(name) for name in mentioned]
    gone = (_ID_LINE.match(text) for text in file.write.earlier_ids(plan, file.parsed.path))
    used = [*own, *(found[1] for found in gone if found)]
    number = max(
        (int(found[1]) for name in used if (found := re.search(r"(?i)\bF(\d{1,9})", name))), default=0
    )
    sprint = f"{file.parsed.name}-"
    prefix = sprint if any(name.startswith(sprint) for name in own) else ""
    numbered: list[NewItem] = []
    for item in items:
        if not item.id:
            number = file.write.next_id(f"domain:feature:{plan}", number)
        numbered.append(replace(item, id=item.id or f"{prefix}F{number:03d}"))
    return numbered


def _list_in_epic(write: Write, sprint: FeatureFile, had: set[str]) -> None:
    """A classic epic lists each sprint and the ids of its features."""
    family = family_of(write.files, sprint)
    epic = family.head
    if not epic or epic.path == sprint.path or epic.merge_safe or not epic.is_readable:
        return
    with editing(write, epic) as file:
        if entry := entry_for(family, sprint):
            added = [sprint.own_id(item.id) for item in sprint.part.items if item.id not in had]
            if isinstance(file.document.get("sprints", entry.place, "features"), list):
                file.document.extend(
                    ("sprints", entry.place, "features"), [one for one in added if one not in entry.features]
                )
        else:
            metadata = mapping(document_of(write.files, sprint.path).get("metadata"))
            listing: dict[str, Data] = {
                "name": sprint.part.plans[0].title,
                "domain_memory": f"sprints/{sprint.name}/{FILE}",
                "status": "untested",
                "depends_on": tuple(sprints_meant(metadata, AFTER_KEYS, known_sprints(family))),
                "features": tuple(sprint.own_id(item.id) for item in sprint.part.items),
            }
            if isinstance(file.document.get("sprints"), dict):
                file.document.put(("sprints", sprint.name), listing)
            else:
                file.document.extend(("sprints",), [{"id": sprint.name, **listing}])
    rollup.update_epic(write, sprint)
