"""Keeping the summaries in classic files true. Those of merge-safe files are worked out on reading.

A `status: completed` stays while the work that is left is disputed or deferred, since `in_progress` would
settle the plan unasked.
"""

from collections.abc import Iterable

from ...api.model import Status
from ...api.requests import Write
from ..locate import family_of, file_at
from ..read.feature_file import FeatureFile
from ..read.features import is_reopened, status_keys, status_of
from ..read.linking import COMPLETED, disputed, entry_for, is_complete, items_within, status_in
from ..read.signs import DONE_WORDS, with_state
from ..read.values import entries, is_true, mapping, word
from .editing import OpenFile, editing

_NOT_BEGUN = ("", "untested", "pending")


def mark_completion(file: OpenFile, *, merging: bool = False) -> None:
    """A finished sprint says `status: completed` at its top, as does any plan that has a status."""
    if file.is_classic and (
        "/sprints/" in f"/{file.parsed.path}" or (file.parsed.status and not file.parsed.is_epic)
    ):
        features = entries(file.document.get("features"))
        statuses = [status_of(one) for one in features]
        if statuses and all(status and status.is_closed for status in statuses):
            _set_completion(file, True)
            return
        # One side of a merge may have added work to a plan that the other side completed.
        is_disputed = (
            not merging
            and any(
                status is Status.UNTESTED and not is_reopened(mapping(one))
                for one, status in zip(features, statuses, strict=True)
            )
            and with_state(file.write.files, family_of(file.write.files, file.parsed)).files[0].implemented_in
        )
        if not is_disputed and not _only_deferred(statuses):
            _set_completion(file, False)


def update_epic(write: Write, feature_file: FeatureFile, item_id: str = "", *, merging: bool = False) -> None:
    """Bring the epic's line for a sprint, and its copy of one item, up to date."""
    family = family_of(write.files, feature_file)
    epic = family.head
    if not epic or not family.sprints or epic.merge_safe or not epic.is_readable:
        return
    sprint = file_at(write.files, feature_file.path, feature_file.id)
    with editing(write, epic) as file:
        document = file.document
        entry = entry_for(family, sprint)
        if entry and isinstance(document.get("sprints", entry.place), dict):
            begun = any(item.status is not Status.UNTESTED for item in sprint.part.items)
            if is_complete(sprint.part.items):
                if entry.status not in DONE_WORDS:
                    document.put(("sprints", entry.place, "status"), COMPLETED)
            elif entry.status in DONE_WORDS or (begun and entry.status in _NOT_BEGUN):
                document.put(("sprints", entry.place, "status"), "in_progress")
        item = next((item for item in sprint.part.items if item.id == item_id), None)
        copy = file.find(sprint.own_id(item_id)) if item and sprint.path != epic.path else None
        if item and copy and not is_true(document.get(*copy, "epic_level")):
            document.put((*copy, "status"), status_keys(item.status, merge_safe=False)["status"])
        if status_in(family, epic) == COMPLETED:
            _set_completion(file, True)
        elif epic.status in DONE_WORDS:
            told = with_state(write.files, family)
            is_disputed = not merging and any(disputed(told, one) for one in told.files)
            if not is_disputed and not _only_deferred(one.status for one in items_within(family, epic)):
                _set_completion(file, False)


def _only_deferred(statuses: Iterable[Status | None]) -> bool:
    return {status for status in statuses if not (status and status.is_closed)} == {Status.DEFERRED}


def _set_completion(file: OpenFile, complete: bool) -> None:
    if complete != (word(file.document.get("status")) in DONE_WORDS):
        file.document.put(("status",), COMPLETED if complete else "in_progress", after="last_updated")
