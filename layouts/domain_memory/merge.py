"""Merging a feature file: by feature, attempt and log entry.

Two branches that work on different features of a classic file both change its times, its test counts and its
claim, so a merge by line conflicts. Here features are matched by id, and `_settle` has a rule for each value
that both sides are expected to change. Any other value that both changed is a conflict. After a clean merge,
the claim and the summaries are worked out again by the code that an ordinary write uses.
"""

from ...storage.merge.three_way import Merged, Name, Versions, is_clean, sides
from ...storage.merge.yaml import Keys, Yaml, value_of
from ...storage.yaml.document import YamlDocument
from ...storage.yaml.values import Value
from ..api.merges import Merge
from ..api.model import Status
from ..api.requests import Write
from .locate import family_of, load
from .read.features import feature_id, status_of
from .read.values import entries, mapping, moment, text
from .write import items, rollup
from .write.editing import OpenFile

_TIMES: dict[Keys, str] = {
    ("last_updated",): "",
    ("current",): "started_at",
    ("tests", "last_run"): "",
    ("features", "locked_at"): "",
    ("features", "last_attempt"): "timestamp",
}
"""What the later side decides, with the key below it that holds its time."""
_COUNTS = ("total", "passing", "failing", "skipped")


def merge_file(merge: Merge) -> Merged:
    for version in merge.versions:
        YamlDocument(merge.path, version)
    merged = Yaml(_name, _settle).merge(merge.versions)
    joined = sides(merged).ours
    if not is_clean(merged):
        return merged
    YamlDocument(merge.path, joined)
    return [merge.redo(joined, lambda write: _sum_up(write, merge))]


def _name(keys: Keys, entry: Value) -> Name | None:
    if keys in (("features",), ("sprints",)) and (name := feature_id(entry)):
        return name, text(mapping(entry).get("name"))
    return None


def _settle(keys: Keys, versions: Versions) -> str | None:
    _, ours, theirs = versions
    if keys in _TIMES:
        return max(ours, theirs, key=lambda lines: _time(lines, _TIMES[keys]))
    if keys == ("created",):
        return min(ours, theirs, key=lambda lines: _time(lines, ""))
    if keys[0] == "tests" and keys[-1] in _COUNTS:
        return _gains(versions)
    is_status = keys[-1] == "status" and (keys[:-1] in ((), ("features",)) or keys[0] == "sprints")
    return _status(versions) if is_status else None


def _status(versions: Versions) -> str | None:
    """Taking a claim, or giving one back, gives way to an outcome."""
    base, ours, theirs = (status_of({"status": value_of(lines)}) or lines for lines in versions)
    yielding = Status.UNTESTED if base is Status.IN_PROGRESS else Status.IN_PROGRESS
    if theirs in (ours, yielding):
        return versions.ours
    return versions.theirs if ours is yielding else None


def _time(lines: str, below: str) -> str:
    value = value_of(lines)
    return moment(mapping(value).get(below) if below else value)


def _gains(versions: Versions) -> str | None:
    counts = [text(value_of(lines)) or "0" for lines in versions]
    if not all(count.isdecimal() for count in counts):
        return None
    base, ours, theirs = map(int, counts)
    return versions.ours.replace(counts[1], str(max(ours + theirs - base, 0)), 1)


def _sum_up(write: Write, merge: Merge) -> None:
    """Bring the claim and the summaries in line with the features that the merge leaves."""
    feature_file = load(write.files, merge.path.rpartition("/")[0])
    if feature_file is None or feature_file.merge_safe or not feature_file.is_readable:
        return
    file = OpenFile(write, feature_file, YamlDocument(merge.path, write.files.text(merge.path) or ""))
    for index, feature in enumerate(entries(file.document.get("features"))):
        if status_of(feature) is Status.PASSING:
            items.unclaim(file, ("features", index))
    rollup.mark_completion(file, merging=True)
    write.files.write(merge.path, file.document.text)
    if feature_file.is_epic and merge.outcome():
        for sprint in family_of(write.files, feature_file).sprints:
            rollup.update_epic(write, sprint, merging=True)
