"""What a layout can do when branches meet: merge its shared files by record, and part ids taken twice."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..storage.tree import Tree
from .protocols import Layout
from .requests import Write

if TYPE_CHECKING:
    from ..storage.merging import Merged, Versions


@dataclass(frozen=True)
class Merge:
    """One file that both sides changed."""

    path: str
    versions: "Versions"
    here: Tree
    """The work tree, which git has not yet updated. It tells where a layout keeps its files."""
    outcome: Callable[[], Tree | None]
    """The other files as the merge will leave them; None if the other side cannot be found."""
    redo: Callable[[str, Callable[[Write], None]], str]
    """Given this file's merged text, what a write to the outcome would make of it. Nothing lands."""


class Merges(Layout):
    @abstractmethod
    def shared(self, tree: Tree) -> Sequence[str]:
        """Patterns for `.gitattributes`: the files that branches share, or would once they exist."""

    @abstractmethod
    def merge(self, merge: Merge) -> "Merged | None":
        """None if the file is not this layout's. After an exception, git merges it by lines."""


@dataclass(frozen=True)
class Holder:
    """One of the records that have the same id."""

    title: str
    path: str
    line: int
    end: int
    """Its last line."""
    at: str = ""
    """Its date, for when git cannot tell which came later."""
    trace: str = ""
    """Text that entered its file with it; empty if the file is its own."""
    name: str = ""
    """What only this holder is called, such as its file name."""


@dataclass(frozen=True)
class Double:
    """An id that was taken more than once."""

    id: str
    holders: tuple[Holder, ...]
    mention: str
    """A regular expression for a reference in any file. Its last group is the number."""
    local_mention: str = ""
    """The same, for the holders' own files, if it differs."""
    items: str = ""
    """The id of the item or plan that would be renamed, with `{}` for the holder's name."""


class Renumbers(Layout):
    @abstractmethod
    def doubles(self, tree: Tree) -> Sequence[Double]: ...

    @abstractmethod
    def fresh_number(self, write: Write, double: Double) -> int: ...

    @abstractmethod
    def renumber(self, write: Write, double: Double, holder: Holder, number: int) -> str:
        """Give a holder its number, and return its new id. Its references are already rewritten."""


class KeepsHistory(Layout):
    @abstractmethod
    def is_history(self, tree: Tree, path: str, line: int) -> bool:
        """Whether a line belongs to a log, which is never rewritten."""
