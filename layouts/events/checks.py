"""The events contract, as check rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...storage.errors import Unreadable
from ...storage.trees.revision import History
from ...storage.trees.tree import Tree, join
from ..api.checking import Fault, RuleSet
from ..api.model import Finding, Severity
from ..api.requests import Check, Report
from . import locate
from .read import digest
from .read.event import ID, Event, Invalid, parse

_REBUILD = "Run `bearings events build`, or maintain with action=rebuild."
_FORGOTTEN = (
    "This is expected after maintain(action=forget): commit the removal by itself, with "
    "`git commit --no-verify`. If it was not forgotten, restore it."
)
_STRAY = (
    "Store what matters of them with remember, since a rebuild deletes them. "
    "Then run `bearings events build`, or maintain with action=rebuild."
)
_SHOWN = 20


@dataclass(frozen=True)
class Survey:
    """One events folder, as it is checked."""

    folder: str
    events: Sequence[locate.EventFile]
    broken: Sequence[Unreadable]
    project: str = ""
    digest: bytes | None = None
    stray: Sequence[int] = ()
    """The digest's lines that no event holds."""


CONTENTS = RuleSet[Survey]()
CHANGES = RuleSet[History]()


@CONTENTS.rule("EVENT-SCHEMA", Severity.ERROR, "Mend the file, or move it out of the events folder.")
def valid(survey: Survey) -> Iterator[Fault]:
    """Every `.json` file is a valid event, and the schema file is a JSON Schema."""
    return (Fault(problem.path, problem.line, problem.reason) for problem in survey.broken)


@CONTENTS.rule(
    "EVENT-PROJECT", Severity.ERROR, "Set `project` to the name in the schema file, or correct that name."
)
def same_project(survey: Survey) -> Iterator[Fault]:
    """`project` equals the `const` in the schema file, where there is one."""
    for filed in survey.events:
        if survey.project and filed.event.project != survey.project:
            message = (
                f"its project is {filed.event.project[:80]!r}, but the schema requires {survey.project!r}"
            )
            yield Fault(filed.path, 1, message, filed.event.id)


@CONTENTS.rule("EVENT-PATH", Severity.ERROR, "Move the file there.")
def well_filed(survey: Survey) -> Iterator[Fault]:
    """The folders and the file name match the event's time and id."""
    for filed in survey.events:
        if filed.path != (wanted := join(survey.folder, filed.event.name)):
            yield Fault(filed.path, 1, f"its time and id put it at {wanted}", filed.event.id)


@CONTENTS.rule("EVENT-DUPLICATE", Severity.ERROR, "Remove the copy, or give it an id of its own.")
def unique(survey: Survey) -> Iterator[Fault]:
    """No two events have the same id."""
    first: dict[str, str] = {}
    for filed in sorted(survey.events, key=lambda filed: filed.path):
        if (other := first.setdefault(filed.event.id, filed.path)) != filed.path:
            yield Fault(filed.path, 1, f"it has the same id as {other}", filed.event.id)


@CONTENTS.rule("EVENT-DIGEST", Severity.ERROR, _REBUILD)
def digest_fresh(survey: Survey) -> Iterator[Fault]:
    """A generated digest is exactly what the events render to."""
    events = (filed.event for filed in survey.events)
    if survey.digest is None or not (cause := digest.staleness(survey.digest, events)):
        return
    if any(
        named.encode() in survey.digest for problem in survey.broken for named in ID.findall(problem.path)
    ):
        return  # It shows an event that cannot be read, so it cannot be judged until that is mended.
    if survey.stray:
        yield Fault(
            locate.DIGEST, survey.stray[0], f"no event holds {len(survey.stray)} of its lines", mend=_STRAY
        )
    else:
        yield Fault(locate.DIGEST, 1, cause)


@CHANGES.rule("EVENT-FROZEN", Severity.ERROR, "Restore it, and add a correction.")
def append_only(history: History) -> Iterator[Fault]:
    """A committed event is never edited or deleted."""
    kept = tuple(f"{folder}/" for folder in locate.present(history.before))
    touched: list[locate.EventFile] = []
    for path in history.changed:
        if path.startswith(kept) and path.endswith(".json") and path in history.before.blobs:
            # Mending a file that was never a valid event, or was misfiled, rewrites no history.
            old = history.before.parse_bytes(path, parse)
            if isinstance(old, Event) and path.endswith(old.name):
                touched.append(locate.EventFile(path, old))
    for filed in _lost(touched, history):
        if filed.path in history.after.blobs:
            yield Fault(filed.path, 1, "the event was edited", filed.event.id)
        else:
            yield Fault(filed.path, 1, "the event was deleted", filed.event.id, mend=_FORGOTTEN)


def _lost(touched: list[locate.EventFile], history: History) -> Iterator[locate.EventFile]:
    """Leave out events that only moved, and those that were mended as another rule advises."""
    if not touched:
        return
    remaining = {filed.event for filed in locate.all_events(history.after)}
    remaining_ids = {event.id for event in remaining}
    copies = Counter(filed.event.id for filed in locate.all_events(history.before))
    project = survey(history.after, locate.STANDARD).project
    for filed in touched:
        event = filed.event
        was_duplicate = copies[event.id] > 1 and event.id in remaining_ids
        is_kept = event in remaining or replace(event, project=project) in remaining
        if not was_duplicate and not is_kept:
            yield filed


def survey(tree: Tree, folder: str) -> Survey:
    events, broken = locate.load(tree, folder)
    try:
        project = locate.required_project(tree)
        return Survey(folder, events, broken, project if folder == locate.STANDARD else "")
    except Unreadable as problem:
        return Survey(folder, events, [problem, *broken] if folder == locate.STANDARD else broken)


def refuse_faults(survey: Survey) -> None:
    if findings := sorted(CONTENTS.run(survey), key=lambda finding: finding.path):
        lines = [f"{f.path}:{f.line}: {f.message}. {f.mend}" for f in findings[:_SHOWN]]
        if len(findings) > _SHOWN:
            lines.append(f"… and {len(findings) - _SHOWN} more.")
        raise Invalid("\n".join(["The events break their contract, so nothing was written.", *lines]))


def run(tree: Tree, check: Check) -> Report | None:
    if check.history:
        return _run_on_changes(check.history)
    if check.mode != "tree":
        return None
    if locate.present(tree) or locate.has_digest(tree):
        return _run_on_tree(tree)
    message = f"there are no events, here or in {locate.DEFAULT}"
    absent = Finding("EVENT-SCHEMA", Severity.ERROR, locate.STANDARD, 1, message, "Check the project's root.")
    return Report((absent,)) if check.named else None


def _run_on_tree(tree: Tree) -> Report:
    home = locate.home(tree)
    surveys = [survey(tree, folder) for folder in dict.fromkeys([home, *locate.present(tree)])]
    if locate.has_digest(tree):
        surveys[0] = replace(surveys[0], digest=tree.raw(locate.DIGEST), stray=locate.stray_in_digest(tree))
    findings = sorted((f for one in surveys for f in CONTENTS.run(one)), key=lambda finding: finding.path)
    return Report(tuple(findings), {"events": sum(len(one.events) + len(one.broken) for one in surveys)})


def _run_on_changes(history: History) -> Report | None:
    ours = (f"{locate.STANDARD}/", f"{locate.DEFAULT}/", locate.DIGEST, locate.SCHEMA)
    changed = {path for path in history.changed if path.startswith(ours)}
    if not changed or not (locate.present(history.before) or locate.present(history.after)):
        return None
    new = (
        finding
        for finding in _run_on_tree(history.after).findings
        if finding.path in (*changed, locate.DIGEST) or finding.message.endswith(tuple(changed))
    )
    return Report((*CHANGES.run(history), *new), {"event files changed": len(changed)})
