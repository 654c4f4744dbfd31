"""What one `domain-memory.yaml` says, before it is set beside its epic and its sibling sprints."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ...api.model import Part, Status

T = TypeVar("T")

FILE = "domain-memory.yaml"
IMPORTED_FROM = "imported_from"
AFTER_KEYS = ("depends_on_sprints", "depends_on", "blocked_by")
"""Under a sprint's `metadata`, the sprints that come first."""
LISTED_AFTER_KEYS = ("depends_on", "dependencies", "deps", "depends_on_sprints", "blocked_by")
"""The same, in the epic's entry for a sprint."""
ROOT_PLAN = "tasks"
"""The id of a plan at the project's root, whose folder has another name in each worktree."""

STATUS_WORDS = {status.value: status for status in Status} | {
    "pending": Status.UNTESTED,
    "completed": Status.PASSING,
    "cancelled": Status.DROPPED,
    "canceled": Status.DROPPED,
}
"""The words that `update` takes."""
WRITTEN_WORDS = STATUS_WORDS | {
    "todo": Status.UNTESTED,
    "not_started": Status.UNTESTED,
    "done": Status.PASSING,
    "complete": Status.PASSING,
    "passed": Status.PASSING,
    "failed": Status.FAILING,
    "skipped": Status.DEFERRED,
}
"""With those that agents write when they edit a file themselves."""


@dataclass(frozen=True)
class SprintEntry:
    """A sprint as its epic lists it."""

    id: str
    place: str | int
    """Its key or index under `sprints`."""
    folder: str
    status: str
    depends_on: tuple[str, ...]
    features: tuple[str, ...]


class Origin(NamedTuple):
    """The task that a feature was imported from, as it was when the two were last in step."""

    task_id: str
    text: str
    path: str = ""
    """Its list, unless that is the tasks.md beside the plan."""
    was_ticked: bool | None = None
    """None for an import that did not note it."""


@dataclass(frozen=True, eq=False)
class FeatureFile:
    id: str
    path: str
    part: Part
    merge_safe: bool = False
    is_epic: bool = False
    status: str = ""
    """The top-level `status`, if there is one."""
    sprints: tuple[SprintEntry, ...] = ()
    after_sprints: tuple[str, ...] = ()
    epic_level: frozenset[str] = frozenset()
    """The items of an epic that are its own, though a sprint may use the same id."""
    task_ids: Mapping[str, str] = field(default_factory=dict[str, str])
    """The full item id for each `task_id`, and each of `task_ids`."""
    loose: frozenset[str] = frozenset()
    """Dependencies that name no feature id of this file, in the form that its items hold them."""
    origins: Mapping[str, Origin] = field(default_factory=dict[str, Origin])
    """By the id of each item that was imported from a task list."""
    stated_id: str = ""
    """The id that the file says it has, which it keeps when its folder is renamed."""
    imported_from: str = ""
    """The name of the tracker's list that it was made from."""
    reopened: frozenset[str] = frozenset()
    """The items that somebody made untested, as against those that were never touched."""
    is_ended: bool = False
    """Its `current` says `completed`, and names no feature."""
    implemented_in: str = ""
    """The workflow's state file, if that calls the implementation completed. See `signs.with_state`."""

    @property
    def name(self) -> str:
        """The last part of its id: what a sprint is called within its epic."""
        return self.id.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def is_readable(self) -> bool:
        return bool(self.part.plans)

    def own_id(self, item_id: str) -> str:
        """An item's id as the file writes it."""
        return item_id.removeprefix(f"{self.id}/")


class Family(NamedTuple):
    """A plan by itself, or an epic with its sprints. An epic's own file may be missing."""

    head: FeatureFile | None
    sprints: tuple[FeatureFile, ...] = ()

    @property
    def files(self) -> tuple[FeatureFile, ...]:
        return (self.head, *self.sprints) if self.head else self.sprints


def short_id(folder: str) -> str:
    *above, name = folder.split("/")
    if above[-1:] == ["sprints"]:
        return f"{above[-2] if len(above) > 1 else ROOT_PLAN}/{name}"
    return name or ROOT_PLAN


def long_id(folder: str) -> str:
    """The id of a plan whose short one is taken."""
    above, sprints, name = folder.rpartition("/sprints/")
    return f"{above}/{name}" if sprints else folder if "/" in folder else f"./{folder or ROOT_PLAN}"


def changed(entity: T, name: str, value: object) -> T:
    """An item or record with one field changed, at a fraction of the cost of `dataclasses.replace`."""
    copy = object.__new__(type(entity))
    fields = entity.__dict__.copy()
    fields[name] = value
    object.__setattr__(copy, "__dict__", fields)
    return copy
