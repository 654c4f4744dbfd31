"""Signs that a classic plan's work is over, though some of its features still say `untested`.

Spec-Flow's orchestrator often works from tasks.md and never goes back to the features. It does record the end
of each phase in the `state.yaml` beside the plan. A feature that this contradicts is disputed: it is
neither offered nor counted as passing, until somebody settles the plan. One that was set to `untested` on
purpose is not disputed.

`status: completed` at the top of a file is no such sign. Bearings writes it when the last feature passes, so
an untested one beside it was added since.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ....storage.trees.tree import Tree, join
from ....storage.yaml.values import Value
from ...api.model import Item, Status
from .feature_file import Family, FeatureFile
from .values import entries, mapping, texts, word

STATE_FILES = ("state.yaml", "workflow-state.yaml")
DONE_WORDS = ("completed", "passing")
_IMPLEMENTING = ("implementation", "implement")


class Sign(NamedTuple):
    path: str
    """The file that calls the work done."""
    plan: str
    """The plan that it speaks for."""


def with_state(tree: Tree, family: Family) -> Family:
    """The family, with its files knowing whether the workflow's state calls them implemented."""
    first = family.files[0]
    if first.merge_safe:
        return family
    folder = first.folder if family.head else first.folder.rpartition("/sprints/")[0]
    paths = (join(folder, name) for name in STATE_FILES)
    path = next(filter(tree.is_file, paths), "")
    if not path or not tree.parsed_or_none(path, _is_implemented):
        return family

    def told(file: FeatureFile) -> FeatureFile:
        build = partial(replace, file, implemented_in=path)
        return tree.derived(f"domain:state:{file.path}", (file, path), build)

    return Family(family.head and told(family.head), tuple(map(told, family.sprints)))


def sign_for(family: Family, feature_file: FeatureFile) -> Sign | None:
    """What calls a plan done, unless its own status or else its epic's says that it is in progress."""
    if feature_file.merge_safe:
        return None
    for file in filter(None, (feature_file, family.head)):
        if file.status in DONE_WORDS:
            break
        if file.status == Status.IN_PROGRESS:
            return None
    if feature_file.implemented_in:
        return Sign(feature_file.implemented_in, (family.head or feature_file).id)
    return None


def disputable(feature_file: FeatureFile, items: Iterable[Item]) -> list[Item]:
    """Those of a file's items that a sign disputes, if there is one."""
    return [item for item in items if item.status is Status.UNTESTED and item.id not in feature_file.reopened]


def is_left_behind(family: Family, sprint: FeatureFile) -> bool:
    """Whether a sprint was ended with only deferred work left, which later sprints then do not wait for."""
    left = {item.status for item in sprint.part.items if not item.status.is_closed}
    is_ended = sprint.is_ended or sprint.status in DONE_WORDS or sign_for(family, sprint) is not None
    return left == {Status.DEFERRED} and is_ended


def _is_implemented(path: str, source: str) -> bool:
    """Spec-Flow's scripts and templates write the phases in several shapes."""
    from ....storage.yaml.document import YamlDocument

    state = mapping(YamlDocument(path, source).get())
    # A top-level `status` may be that of the current phase, so it says nothing about the whole.
    state = {**mapping(state.get("workflow")), **state}
    phases: dict[str, Value] = dict(mapping(state.get("phases")))
    for phase in entries(state.get("phases")):
        phases[word(mapping(phase).get("name"))] = phase
    for name in _IMPLEMENTING:
        if name in phases:
            return word(mapping(phases[name]).get("status", phases[name])) == "completed"
    current = word(state.get("current_phase") or state.get("phase"))
    if current in _IMPLEMENTING:  # A further iteration implements again.
        return False
    completed = texts(state.get("completed_phases"))
    return current in ("complete", "completed") or any(name in completed for name in _IMPLEMENTING)
