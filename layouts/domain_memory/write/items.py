"""Claims, statuses and test runs, as they show in a feature file."""

from ....storage.errors import Refusal
from ....storage.yaml.values import Path
from ...api.model import Item, Kind, Status
from ...api.requests import Closing, Entry, Outcome, Write
from ..fields import FINISH
from ..locate import file_at
from ..read.features import HOLD, SET_ASIDE, feature_id, status_keys, status_of
from ..read.values import entries, mapping, text, word
from . import records, rollup, ticking
from .editing import OpenFile, editing

_STATUS_AFTER = {
    Outcome.DONE: Status.PASSING,
    Outcome.FAILED: Status.FAILING,
    Outcome.BLOCKED: Status.BLOCKED,
}


def start(write: Write, item: Item) -> None:
    feature_file = file_at(write.files, item.path, item.plan)
    if not feature_file.merge_safe:
        with editing(write, feature_file) as file:
            claim(file, file.feature(item.id))


def release(write: Write, item: Item, status: Status) -> None:
    feature_file = file_at(write.files, item.path, item.plan)
    # In a merge-safe file, only somebody else can have written `in_progress`.
    if not feature_file.merge_safe or item.status is Status.IN_PROGRESS:
        with editing(write, feature_file) as file:
            feature = file.feature(item.id)
            if status_of(file.document.get(*feature)) is Status.IN_PROGRESS:
                back = Status.UNTESTED if status in (Status.IN_PROGRESS, Status.DEFERRED) else status
                file.document.put((*feature, "status"), back.value)
            unclaim(file, feature)


def finish(write: Write, item: Item, closing: Closing) -> None:
    if closing.outcome not in _STATUS_AFTER:
        raise Refusal(
            f"{item.id} has no gate. If it needs a person, finish with outcome=blocked and say why."
        )
    FINISH.allow(closing.fields, f"Finishing {item.id}")
    summary = f"{closing.summary}\nVerdict: {closing.verdict}" if closing.verdict else closing.summary
    entry = Entry(Kind.LOG, summary, item=item.id, status=closing.outcome.value)
    feature_file = file_at(write.files, item.path, item.plan)
    with editing(write, feature_file) as file:
        feature = file.feature(item.id)
        set_status(file, feature, _STATUS_AFTER[closing.outcome], closing.verified, summary)
        unclaim(file, feature)
        if file.is_classic:
            records.log(file, entry)
        rollup.mark_completion(file)
    if feature_file.merge_safe:
        write.remember(entry)
    rollup.update_epic(write, feature_file, item.id)


def tested(write: Write, item: Item) -> None:
    """The command is not copied in: `tests.command` would then outrank later changes to the project's."""
    feature_file = file_at(write.files, item.path, item.plan)
    if not feature_file.merge_safe:
        with editing(write, feature_file) as file:
            file.document.put(("tests", "last_run"), write.stamp)


def set_status(file: OpenFile, feature: Path, status: Status, verified: bool, reason: str) -> None:
    document = file.document
    before = status_of(document.get(*feature))
    if before is not status or not document.get(*feature, "status"):
        _bring_back(file, feature)
        for key, value in status_keys(status, not file.is_classic).items():
            document.put((*feature, key), value, after="name" if key == "status" else "status")
    document.remove((*feature, HOLD))
    ticking.follow(file, feature, status)
    if status.is_set_aside and reason:
        document.put((*feature, "reason"), reason, after="status")
    if status is Status.PASSING and not verified:
        document.put((*feature, "unverified"), True, after="status")
    else:
        document.remove((*feature, "unverified"))
    if status is not Status.BLOCKED or file.is_classic:
        document.remove((*feature, "blocked_reason"))
    elif reason:
        document.put((*feature, "blocked_reason"), reason, after="status")
    if file.is_classic and not status.is_set_aside:
        set_last_attempt(file, feature, status, reason if status in (Status.FAILING, Status.BLOCKED) else "")


def set_last_attempt(file: OpenFile, feature: Path, status: Status, error: str = "") -> None:
    last = {"timestamp": file.write.stamp, "agent": file.write.agent, "result": status.value, "error": error}
    for key, value in last.items():
        file.document.put((*feature, "last_attempt", key), value or None)


def claim(file: OpenFile, feature: Path) -> None:
    """`current` has room for one claim. Further ones get `locked_at`, which upstream's repair knows."""
    document, write = file.document, file.write
    name = feature_id(document.get(*feature))
    _bring_back(file, feature)
    document.put((*feature, "status"), Status.IN_PROGRESS.value, after="name")
    document.remove((*feature, "unverified"))
    holder = _current(file)
    held = file.find(holder) if holder not in ("", name) else None
    if held and status_of(document.get(*held)) in (Status.IN_PROGRESS, Status.FAILING):
        document.put((*feature, "locked_at"), write.stamp, after="status")
    else:
        _set_current(file, name, write.stamp)
        _forget_lock(file, feature)


def unclaim(file: OpenFile, feature: Path) -> None:
    """Clear a feature's claim, and pass `current` on to another that is claimed."""
    document = file.document
    _forget_lock(file, feature)
    if file.is_classic and _current(file) == feature_id(document.get(*feature)):
        for index, other in enumerate(entries(document.get("features"))):
            if isinstance(other, dict) and other.get("locked_at") and status_of(other) is Status.IN_PROGRESS:
                _set_current(file, feature_id(other), text(other["locked_at"]))
                _forget_lock(file, ("features", index))
                return
        _set_current(file, None, None)


def _bring_back(file: OpenFile, feature: Path) -> None:
    """Remove what told why a feature was dropped or deferred. Beside `skipped`, somebody else wrote that."""
    status = status_of(file.document.get(*feature))
    if status and status.is_set_aside and word(file.document.get(*feature, "status")) != "skipped":
        for key in (SET_ASIDE, "reason", "until"):
            file.document.remove((*feature, key))


def _current(file: OpenFile) -> str:
    current = mapping(file.document.get("current"))
    return text(current.get("feature_id")) if word(current.get("status")) != "idle" else ""


def _set_current(file: OpenFile, name: str | None, since: str | None) -> None:
    for key, value in {
        "feature_id": name,
        "started_at": since,
        "status": "working" if name else "idle",
    }.items():
        file.document.put(("current", key), value)


def _forget_lock(file: OpenFile, feature: Path) -> None:
    for key in ("locked_at", "locked_by"):
        if file.document.get(*feature, key):
            file.document.remove((*feature, key))
