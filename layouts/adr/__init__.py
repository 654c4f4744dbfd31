"""Architecture decision records: one numbered Markdown file for each decision."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...storage.tree import Tree
from ..checking import CheckRule
from ..merges import Double, Holder, Merge, Merges, Renumbers
from ..model import Item, Kind, Part, Plan, Record
from ..protocols import Fit, HasChecks, HasRecords, HasUpkeep, Updates
from ..requests import Change, Check, Entry, Report, Upkeep, Write
from . import folders

if TYPE_CHECKING:
    from ...storage.merging import Merged


class Decisions(HasRecords, Updates, HasChecks, HasUpkeep, Merges, Renumbers):
    name = "adr"
    aliases = ("adrs", "decisions")

    def read(self, tree: Tree) -> list[Part]:
        return [folder.part for folder in folders.present(tree) if folder.decisions or folder.broken]

    def paths(self, tree: Tree) -> list[str]:
        return [folder.path for folder in folders.present(tree)]

    def fit_record(self, tree: Tree, entry: Entry, item: Item | None) -> Fit:
        if entry.kind is not Kind.DECISION:
            return Fit.NO
        found = folders.present(tree)
        if any(entry.supersedes in folder.by_id for folder in found):
            return Fit.OWN
        return Fit.PRESENT if found else Fit.DEFAULT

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

        return checks.RULES.rules

    def upkeep(self, tree: Tree, upkeep: Upkeep) -> Callable[[Write], None] | None:
        from . import writing

        if upkeep.action != "rebuild" or not folders.present(tree):
            return None
        return partial(writing.rebuild, create=self.is_called(upkeep.layout))

    def shared(self, tree: Tree) -> list[str]:
        return [f"/{folder}/README.md" for folder in (folders.DEFAULT, *self.paths(tree))]

    def merge(self, file: Merge) -> "Merged | None":
        from .merge import merge_index

        return merge_index(file) if file.path.endswith("README.md") else None

    def doubles(self, tree: Tree) -> list[Double]:
        from . import renumber

        return renumber.doubles(tree)

    def fresh_number(self, write: Write, double: Double) -> int:
        from . import renumber

        return renumber.fresh_number(write, double)

    def renumber(self, write: Write, double: Double, holder: Holder, number: int) -> str:
        from . import renumber

        return renumber.move(write, double, holder, number)
