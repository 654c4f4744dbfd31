"""The check rules for a feature file as a whole. Those for single features are in `read/entry_rules.py`."""

from collections.abc import Iterator
from dataclasses import dataclass

from ....storage.trees.tree import Tree, join
from ....storage.yaml.document import YamlDocument
from ...api.checking import Fault, RuleSet
from ...api.model import Severity, Status
from ..read.entry_rules import features_in
from ..read.feature_file import AFTER_KEYS, FILE, LISTED_AFTER_KEYS, Family, FeatureFile
from ..read.features import status_keys, status_of
from ..read.linking import disputed, entry_for, is_complete, planned_for
from ..read.signs import sign_for
from ..read.sprint_order import known_sprints, sprints_meant
from ..read.values import entries, mapping, moment, text, word

ERROR, WARNING, INFO = Severity.ERROR, Severity.WARNING, Severity.INFO


@dataclass(frozen=True)
class Subject:
    tree: Tree
    family: Family
    parsed: FeatureFile
    document: YamlDocument

    def fault(self, message: str, *where: str | int) -> Fault:
        return Fault(self.parsed.path, self.document.line(*where), message)


FILE_RULES = RuleSet[Subject]()


@FILE_RULES.rule("DM-VERSION", ERROR, 'Add `version: "1.0"`.')
def _version(file: Subject) -> Iterator[Fault]:
    """The file states its version."""
    if not file.document.get("version"):
        yield file.fault("it has no `version`")


@FILE_RULES.rule(
    "DM-WORD",
    INFO,
    "Write it as it is read; for deferred or dropped, write `blocked` and put that word under `set_aside`.",
)
def _words(file: Subject) -> Iterator[Fault]:
    """A classic file uses only the statuses that the Spec-Flow script accepts."""
    for name, feature, line in () if file.parsed.merge_safe else features_in(file.document):
        written, status = text(feature.get("status")), status_of(dict(feature))
        if written and status and written != status_keys(status, merge_safe=False)["status"]:
            yield Fault(file.parsed.path, line, f"the status {written!r} of {name} is read as {status}", name)


@FILE_RULES.rule("DM-CURRENT", WARNING, "Set `current` to null, null and idle.")
def _current(file: Subject) -> Iterator[Fault]:
    """While `current` is working, it names a feature that is still open."""
    name = text(file.document.get("current", "feature_id"))
    items = (item for feature_file in file.family.files for item in feature_file.part.items)
    is_open = any(item.id == f"{item.plan}/{name}" and not item.status.is_closed for item in items)
    if word(file.document.get("current", "status")) == "working" and not is_open:
        yield file.fault(f"`current` is working on {name or 'nothing'}, which is no open feature", "current")


@FILE_RULES.rule("DM-TRIED", WARNING, "Move the attempts, as a list, under the id of their feature.")
def _tried(file: Subject) -> Iterator[Fault]:
    """Each key under `tried` is a feature's id, and holds a list."""
    known = {file.parsed.own_id(item.id) for item in file.parsed.part.items}
    for name, attempts in mapping(file.document.get("tried")).items():
        if name not in known:
            yield file.fault(f"`tried` names {name}, which is no feature here", "tried", name)
        elif attempts and not isinstance(attempts, list):
            yield file.fault(f"`tried.{name}` is not a list, so it is not read", "tried", name)


@FILE_RULES.rule("DM-TIME", WARNING, "Write it as YYYY-MM-DDTHH:MM:SSZ.")
def _times(file: Subject) -> Iterator[Fault]:
    """The times of the claim, the attempts and the log can be read."""
    get = file.document.get
    lists: list[tuple[str | int, ...]] = [("log",), *(("tried", name) for name in mapping(get("tried")))]
    lists += [("features", index, "attempts") for index in range(len(entries(get("features"))))]
    places = [(*where, index, "timestamp") for where in lists for index in range(len(entries(get(*where))))]
    for where in (("last_updated",), ("current", "started_at"), *places):
        if (written := get(*where)) and not moment(written):
            yield file.fault(f"the time {text(written)[:40]!r} cannot be read", *where)


@FILE_RULES.rule("DM-TEST-FILE", WARNING, "Correct `test_file`, or restore the test.")
def _test_files(file: Subject) -> Iterator[Fault]:
    """The test file of a passing feature exists."""
    for item in file.parsed.part.items:
        if (
            item.status is Status.PASSING
            and item.test_file
            and not file.tree.is_file(item.test_file.removeprefix("./"))
        ):
            yield Fault(
                item.path, item.line, f"{item.id} is passing, but {item.test_file} does not exist", item.id
            )


@FILE_RULES.rule(
    "DM-SIGNS",
    WARNING,
    "Call update on that plan: status=completed closes them, and status=in_progress offers them again.",
)
def _signs(file: Subject) -> Iterator[Fault]:
    """A plan that is called done has no untested features."""
    doubted = disputed(file.family, file.parsed)
    sign = sign_for(file.family, file.parsed)
    if sign and doubted:
        message = f"{len(doubted)} feature(s) are untested, but {sign.path} calls {sign.plan} done"
        yield Fault(file.parsed.path, doubted[0].line, message, sign.plan)


@FILE_RULES.rule("DM-SPRINT", WARNING, "Make the epic's `sprints` agree with the sprint folders.")
def _sprints(file: Subject) -> Iterator[Fault]:
    """An epic's sprints exist, depend on sprints that exist, and are called completed only when they are."""
    found = {entry: sprint for sprint in file.family.sprints if (entry := entry_for(file.family, sprint))}
    known = known_sprints(file.family)
    for entry in file.parsed.sprints:
        where = "sprints", entry.place
        items = found[entry].part.items if entry in found else planned_for(file.family, entry)
        if entry not in found and not items:
            yield file.fault(f"sprint {entry.id} has no {join(f'sprints/{entry.id}', FILE)}", *where)
        elif entry.status in ("completed", "passing") and not is_complete(items):
            yield file.fault(f"sprint {entry.id} is called {entry.status}, but it has open work", *where)
        earlier = sprints_meant(mapping(file.document.get(*where)), LISTED_AFTER_KEYS, known)
        for name in sorted(set(earlier) - known):
            yield file.fault(f"sprint {entry.id} depends on {name}, which is no sprint", *where)
    earlier = sprints_meant(mapping(file.document.get("metadata")), AFTER_KEYS, known)
    for name in sorted(set(earlier) - known) if known else ():
        yield file.fault(f"it depends on {name}, which is no sprint", "metadata")
