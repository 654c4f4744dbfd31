"""An append-only log with one JSON file for each record, so that branches merge without conflict."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...storage.tree import Tree
from ..checking import CheckRule
from ..merges import KeepsHistory, Merge, Merges
from ..model import Item, Part, Plan, Record
from ..protocols import Fit, HasChecks, HasRecords, HasUpkeep, Updates
from ..requests import Change, Check, Entry, Report, Upkeep, Write
from . import folders

if TYPE_CHECKING:
    from ...storage.merging import Merged


class Events(HasRecords, Updates, HasChecks, HasUpkeep, Merges, KeepsHistory):
    name = "events"
    aliases = ("memory-events",)

    def read(self, tree: Tree) -> list[Part]:
        return [part for folder in folders.present(tree) for part in folders.parts(tree, folder)]

    def paths(self, tree: Tree) -> list[str]:
        standard = [folders.STANDARD, folders.SCHEMA] if folders.keeps_standard(tree) else []
        return [folders.DEFAULT, *standard, *[folders.DIGEST] * folders.has_digest(tree)]

    def fit_record(self, tree: Tree, entry: Entry, item: Item | None) -> Fit:
        return Fit.FALLBACK

    def add(self, write: Write, entry: Entry) -> str:
        from . import writing

        return writing.add(write, entry)

    def forget(self, write: Write, record: Record) -> None:
        from . import writing

        writing.forget(write, record)

    def update(self, write: Write, target: Item | Plan | Record, change: Change) -> None:
        from . import writing

        assert isinstance(target, Record), "This layout reads nothing else."
        writing.update(write, target, change)

    def check(self, tree: Tree, check: Check) -> Report | None:
        from . import checks

        return checks.run(tree, check)

    def check_rules(self) -> list[CheckRule]:
        from . import checks

        return [*checks.CONTENTS.rules, *checks.CHANGES.rules]

    def upkeep(self, tree: Tree, upkeep: Upkeep) -> Callable[[Write], None] | None:
        from . import writing

        named = self.is_called(upkeep.layout)
        if upkeep.action == "init" and named:
            return writing.init
        if upkeep.action != "rebuild":
            return None
        if named or folders.has_digest(tree):
            return writing.rebuild
        if folders.keeps_standard(tree):
            return writing.spare_digest if tree.exists(folders.DIGEST) else writing.rebuild
        return None

    def shared(self, tree: Tree) -> list[str]:
        return [f"/{folders.DIGEST}"]

    def merge(self, file: Merge) -> "Merged | None":
        from .merge import merge_digest

        return merge_digest(file) if file.path == folders.DIGEST else None

    def is_history(self, tree: Tree, path: str, line: int) -> bool:
        return any(f"{path}/".startswith(f"{place}/") for place in self.paths(tree))
