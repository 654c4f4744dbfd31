"""`update` on an item or a plan."""

from dataclasses import replace

from ....storage.errors import Refusal
from ....storage.yaml.values import Path
from ...api.model import Item, Kind, Plan, Record, Status
from ...api.requests import Change, Entry, Write
from ..fields import ITEM, PLAN
from ..locate import family_of, file_at
from ..read import signs
from ..read.feature_file import LISTED_AFTER_KEYS, STATUS_WORDS, FeatureFile
from ..read.features import feature_id
from ..read.imported import with_all_lists
from ..read.linking import COMPLETED, disputed, entry_for, items_within
from ..read.values import mapping, word
from . import items, keys, records, rollup
from .editing import OpenFile, editing

_PLAN_STATUSES = {"passing": COMPLETED, "done": COMPLETED, "failing": "failed", "pending": "untested"} | {
    status: status for status in ("untested", "in_progress", "blocked", "failed", COMPLETED)
}
_PLAN_TEXTS = {"title": ("goal", "original_prompt"), "goal": ("goal", "expanded_description")}


def update(write: Write, target: Item | Plan | Record, change: Change) -> None:
    if isinstance(target, Item):
        _update_item(write, target, change)
    elif isinstance(target, Plan):
        _update_plan(write, target, change)
    else:
        raise Refusal(f"{target.id} is history, which is not changed. Add a new record, or forget this one.")


def _update_item(write: Write, item: Item, change: Change, *, keep_note: bool = True) -> None:
    ITEM.allow(change.fields, f"The item {item.id}")
    status = STATUS_WORDS.get(word(change.status))
    if change.status and not status:
        raise Refusal(f"{change.status[:40]!r} is no status of an item. Use one of: {', '.join(Status)}.")
    feature_file = file_at(write.files, item.path, item.plan)
    if status is Status.IN_PROGRESS and feature_file.merge_safe:
        raise Refusal(f"In this plan an item is in progress while it is claimed. Call lock on {item.id}.")
    with editing(write, feature_file) as file:
        feature = file.feature(item.id)
        _set_fields(file, feature, change)
        if status is Status.IN_PROGRESS:
            items.claim(file, feature)
        elif status:
            items.set_status(file, feature, status, change.verified, change.note)
            if change.until:
                file.document.put((*feature, "until"), change.until, after="status")
            elif item.until:
                file.document.remove((*feature, "until"))
            # A red test run leaves the item with its holder.
            if not (change.verified and status is Status.FAILING):
                items.unclaim(file, feature)
        if status:
            rollup.mark_completion(file)
    if keep_note:
        _keep_note(write, feature_file, change, item.id)
    if status:
        rollup.update_epic(write, feature_file, item.id)


def _update_plan(write: Write, plan: Plan, change: Change) -> None:
    PLAN.allow(change.fields, f"The plan {plan.id}")
    if Status.named(change.status) is Status.DROPPED:
        _drop_open_items(write, plan, change.note)
        change = replace(change, status="")
    status = _PLAN_STATUSES.get(word(change.status))
    if change.status and not status:
        words = ", ".join(dict.fromkeys(_PLAN_STATUSES.values()))
        raise Refusal(f"{change.status[:40]!r} is no status of a plan. Use one of: {words}.")
    if status == COMPLETED:
        _close_disputed_items(write, plan)
    feature_file = file_at(write.files, plan.path, plan.id)
    family = family_of(write.files, feature_file)
    with editing(write, feature_file) as file:
        if status:
            file.document.put(("status",), status, after="last_updated")
        for name, written in change.fields.items():
            if name in _PLAN_TEXTS:
                file.document.put(_PLAN_TEXTS[name], written)
            else:
                keys.put_plan_field(file, name, written)
    if family.head and not family.head.merge_safe and (entry := entry_for(family, feature_file)):
        with editing(write, family.head) as epic:
            has_keys = isinstance(epic.document.get("sprints", entry.place), dict)
            if has_keys and status:
                epic.document.put(("sprints", entry.place, "status"), status)
            if has_keys and "depends_on" in change.fields:
                after = change.fields["depends_on"]
                keys.put_earlier_sprints(epic, ("sprints", entry.place), LISTED_AFTER_KEYS, after)
    _keep_note(write, feature_file, change, "")


def _close_disputed_items(write: Write, plan: Plan) -> None:
    """Take the word of a sign that calls the plan done. Refuse if other work is open and not deferred."""
    found = family_of(write.files, file_at(write.files, plan.path, plan.id))
    family = signs.with_state(write.files, with_all_lists(write.files, found))
    feature_file = next(one for one in family.files if one.path == plan.path)
    within = family.files if feature_file is family.head else (feature_file,)
    doubted = {item.id: item for one in within for item in disputed(family, one)}
    left = [one for one in items_within(family, feature_file) if not one.status.is_closed]
    left = [item for item in left if item.id not in doubted]
    if doubted or signs.sign_for(family, feature_file):
        left = [item for item in left if item.status is not Status.DEFERRED]
    if left:
        raise Refusal(f"{plan.id} has {len(left)} open items, such as {left[0].id}. Finish or drop them.")
    for item in doubted.values():
        _update_item(write, item, Change(Status.PASSING), keep_note=False)
    if doubted:
        write.said.append(f"Its {len(doubted)} untested item(s) are now passing, unverified.")


def _drop_open_items(write: Write, plan: Plan, reason: str) -> None:
    feature_file = file_at(write.files, plan.path, plan.id)
    within = items_within(family_of(write.files, feature_file), feature_file)
    wanted = [item for item in within if not item.status.is_closed]
    for item in wanted:
        _update_item(write, item, Change(Status.DROPPED, reason), keep_note=False)
    write.said.append(f"Dropped its {len(wanted)} open item(s).")


def _set_fields(file: OpenFile, feature: Path, change: Change) -> None:
    document = file.document
    names = keys.names_in(file.parsed.id, file.parsed.part.items) if change.fields else {}
    origin = file.parsed.origins.get(f"{file.parsed.id}/{feature_id(document.get(*feature))}")
    if origin and "name" in change.fields:  # Its task is found by the words that it had.
        document.put((*feature, "task_text"), origin.text)
    for name, written in change.fields.items():
        present = [key for key in keys.ITEM_KEYS[name] if key in mapping(document.get(*feature))]
        key, *others = present or keys.ITEM_KEYS[name][:1]
        document.put((*feature, key), keys.item_value(name, written, names), after="status")
        for other in others:
            document.remove((*feature, other))
        if name == "files" and "impl_file" not in change.fields and document.get(*feature, "impl_file"):
            document.put((*feature, "impl_file"), "")


def _keep_note(write: Write, feature_file: FeatureFile, change: Change, item_id: str) -> None:
    if not change.note:
        return
    entry = Entry(Kind.LOG, change.note, title="" if item_id else f"Note on {feature_file.id}", item=item_id)
    if feature_file.merge_safe:
        write.remember(entry)
    else:
        with editing(write, file_at(write.files, feature_file.path, feature_file.id)) as file:
            records.log(file, entry)
