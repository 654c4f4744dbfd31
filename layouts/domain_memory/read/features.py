"""One entry under `features`, as an item."""

import math
from collections.abc import Iterable, Iterator, Mapping

from ....storage.markdown import hide_private
from ....storage.trees.tree import folder_named
from ....storage.yaml.values import Value
from ...api.model import Item, Status
from .feature_file import STATUS_WORDS, WRITTEN_WORDS, Origin
from .values import ids, is_true, mapping, moment, text, texts, word

NO_PRIORITY = 99
DEPENDENCY_KEYS = ("dependencies", "deps", "depends_on")
ACCEPTANCE_KEYS = ("acceptance", "acceptance_criteria")
FILE_KEYS = ("impl_file", "impl_files")
SET_ASIDE = "set_aside"
"""Spec-Flow's script refuses `dropped` and `deferred` as a status, so a classic file has them here."""
HOLD = "on_hold"
"""Why an import keeps a feature from being offered. Setting its status ends that."""
NOTES = "imported_notes"
KEYS = frozenset(
    {"id", "name", "description", "status", "test_file", "priority", "tags", "attempts", "task_id"}
    | {*DEPENDENCY_KEYS, *ACCEPTANCE_KEYS, *FILE_KEYS}
)


def feature_id(feature: Value) -> str:
    written = mapping(feature).get("id")
    return written.strip() if isinstance(written, str) else ""


def status_of(feature: Value) -> Status | None:
    """None for a word that is no status. With no word at all, a feature is untested."""
    fields = mapping(feature)
    status = WRITTEN_WORDS.get(word(fields.get("status")) or "untested")
    if status is Status.BLOCKED:
        meant = STATUS_WORDS.get(word(fields.get(SET_ASIDE)))
        if meant and meant.is_set_aside:
            return meant
    return status


def status_keys(status: Status, merge_safe: bool) -> dict[str, str]:
    """A status in the words that this kind of file may use."""
    if status.is_set_aside and not merge_safe:
        return {"status": Status.BLOCKED.value, SET_ASIDE: status.value}
    return {"status": status.value}


def priority_of(feature: Value) -> float | None:
    """None for what is no number. `P1` is 1."""
    written = text(mapping(feature).get("priority")).strip().lstrip("Pp")
    try:
        number = float(written or NO_PRIORITY)
    except ValueError:
        return None
    return (int(number) if number.is_integer() else number) if math.isfinite(number) else None


def miscased(keys: Iterable[str], known: frozenset[str]) -> Iterator[str]:
    return (key for key in keys if key not in known and key.lower() in known)


def origin_of(feature: Mapping[str, Value]) -> Origin | None:
    """Spec-Flow's own import names the task only in the description."""
    description = text(feature.get("description"))
    task_id = text(feature.get("task_id"))
    if not task_id and description.startswith("Migrated from T"):
        task_id = description.removeprefix("Migrated from ")
    if not task_id:
        return None
    ticked = feature.get("task_ticked")
    said = text(feature.get("task_text") or feature.get("name"))
    return Origin(
        task_id, said, folder_named(text(feature.get("task_list"))), is_true(ticked) if ticked else None
    )


def is_reopened(feature: Mapping[str, Value]) -> bool:
    """Whether a feature, if it reads as untested, was made so: by `update`, or by hand once it had passed."""
    last = word(mapping(feature.get("last_attempt")).get("result"))
    return last in (Status.UNTESTED, Status.PASSING) or is_true(feature.get("task_ticked"))


def to_item(feature: Mapping[str, Value], plan: str, path: str) -> Item:
    get = feature.get
    values = dict(feature)
    own, status, priority = feature_id(values), status_of(values), priority_of(values)
    last = mapping(get("last_attempt"))
    claimed = get("locked_at") or (last.get("timestamp") if last.get("result") == "in_progress" else None)
    reason = text(get("blocked_reason") or last.get("error")) if status is Status.BLOCKED else ""
    notes = text(get("notes"))
    if status and status.is_set_aside:
        reason = text(get("reason")) or notes
    remarks: list[str] = []
    if notes and notes != reason:
        remarks.append(f"Notes: {notes}")
    if (domain := text(get("domain"))) not in ("", "general"):
        remarks.append(f"Domain: {domain}")
    details = hide_private(text(get("details"))).split("\n")
    remarks += [line.strip().removeprefix("- ") for line in details if line.strip()]
    hold = ""
    if status is None:
        hold = f"its status {text(get('status'))[:40]!r} is unknown; set one with update"
    elif get(HOLD):
        hold = f"{text(get(HOLD))}; update(status=untested) releases it"
    return Item(
        f"{plan}/{own}",
        text(get("name")) or own,
        status or Status.UNTESTED,
        plan,
        path,
        description=text(get("description")),
        acceptance=tuple(one for key in ACCEPTANCE_KEYS for one in texts(get(key))),
        depends_on=tuple(
            {f"{plan}/{one}": 0 for key in DEPENDENCY_KEYS if get(key) for one in ids(get(key))}
        ),
        priority=NO_PRIORITY if priority is None else priority,
        test_file=text(get("test_file")),
        files=tuple(one for key in FILE_KEYS for one in texts(get(key))),
        tags=texts(get("tags")),
        hold=hold,
        started=moment(claimed) if status is Status.IN_PROGRESS else "",
        unverified=status is Status.PASSING and is_true(get("unverified")),
        remarks=tuple(remarks),
        blocked_by=reason,
        until=moment(get("until"))[:10] if status is Status.DEFERRED else "",
        former_ids=texts(get("former_ids")),
        split_from=texts(get("split_from")),
        ranked_by_position=bool(get("task_id")) and get("task_place") in (None, get("priority")),
    )
