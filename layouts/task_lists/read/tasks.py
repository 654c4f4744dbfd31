"""A list as it is read, before it is made into items."""

from dataclasses import dataclass, field

from ...api import Status


@dataclass
class Task:
    id: str
    """The list's own, or else one made from the name."""
    name: str
    text: str
    """The name with the labels that stand before it."""
    line: int
    last_line: int
    """Where its wrapped name ends."""
    end: int
    """The last line of its details."""
    indent: int
    is_numbered: bool
    has_box: bool
    status: Status = Status.UNTESTED
    hold: str = ""
    is_optional: bool = False
    parent: str = ""
    is_container: bool = False
    """Its work is that of its children, so it is no item."""
    headings: tuple[tuple[int, str], ...] = ()
    """The line and title of each heading above it, the outermost first."""
    labels: list[str] = field(default_factory=list[str])
    details: str = ""
    acceptance: list[str] = field(default_factory=list[str])
    files: list[str] = field(default_factory=list[str])
    requirements: list[str] = field(default_factory=list[str])
    """Numbers such as 1.2, of criteria in requirements.md."""
    needs_nothing: bool = False
    """It says so, which frees it of the order that the list implies."""
    stated: list[str] = field(default_factory=list[str])
    """The texts in which it names its dependencies."""
    depends_on: list[str] = field(default_factory=list[str])
    """Ids in this list, of tasks that are no containers."""
    extras: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """What Bearings keeps in a comment below it."""
    extras_line: int = 0
    repeats: list[int] = field(default_factory=list[int])
    """The other lines that have a box for this same task."""


@dataclass(frozen=True)
class Remark:
    """Something that reading skipped or renamed."""

    line: int
    message: str
    is_fault: bool = False
    """The list is at fault, and is not just holding a line that is no task."""


@dataclass(frozen=True)
class TaskList:
    title: str
    by_id: dict[str, Task]
    """In file order, with the containers."""
    remarks: list[Remark]
    order_section: str
    """The title of a section that tells of dependencies in prose."""

    @property
    def tasks(self) -> list[Task]:
        return [task for task in self.by_id.values() if not task.is_container]

    def above(self, task: Task) -> list[Task]:
        """Its parent, and so on up."""
        found: list[Task] = []
        while task.parent:
            task = self.by_id[task.parent]
            found.append(task)
        return found
