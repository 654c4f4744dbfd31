"""An append-only log with one JSON file for each record, so that branches merge without conflict."""

from collections.abc import Callable

from ...storage.tree import Tree
from ..checking import CheckRule
from ..model import Item, Part, Record
from ..protocols import Fit, HasChecks, HasRecords, HasUpkeep
from ..requests import Check, Entry, Report, Upkeep, Write
from . import folders


class Events(HasRecords, HasChecks, HasUpkeep):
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

    def check(self, tree: Tree, check: Check) -> Report | None:
        from . import checks

        return checks.run(tree, check)

    def check_rules(self) -> list[CheckRule]:
        from . import checks

        return [*checks.CONTENTS.rules, *checks.CHANGES.rules]

    def upkeep(self, tree: Tree, upkeep: Upkeep) -> Callable[[Write], None] | None:
        from . import writing

        named = upkeep.layout in (self.name, *self.aliases)
        if upkeep.action == "init" and named:
            return writing.init
        expected = folders.keeps_standard(tree) and not tree.exists(folders.DIGEST)
        if upkeep.action == "rebuild" and (named or expected or folders.has_digest(tree)):
            return writing.rebuild
        return None
