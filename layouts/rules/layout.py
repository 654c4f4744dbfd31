"""The layout as the registry sees it. Writers and checks are imported when first used."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...storage.errors import Refusal
from ...storage.trees.tree import Tree
from ..api.checking import CheckRule
from ..api.merges import Double, Merge, Merges, Renumbers
from ..api.model import Item, Part, Record
from ..api.protocols import Fit, HasChecks, HasRecords
from ..api.requests import Check, Entry, Report, Write
from ..api.rulebook import HasRules, Rule, Rulebook
from .locate import rules_files

if TYPE_CHECKING:
    from ...storage.merge.three_way import Merged


class Rules(HasRules, HasRecords, HasChecks, Merges, Renumbers):
    name = "rules"
    aliases = ("implementation-memory",)
    markers = ("docs/implementation-memory.md",)

    def read(self, tree: Tree) -> list[Part]:
        return rules_files(tree).parts

    def paths(self, tree: Tree) -> list[str]:
        return [part.key for part in self.read(tree)]

    def rulebooks(self, tree: Tree) -> Sequence[Rulebook]:
        return rules_files(tree).books

    def new_rule_id(self, write: Write, domain: str) -> str:
        from .write import new_id

        return new_id(write, domain)

    def spell_rule_id(self, typed: str) -> str:
        """`im-7` and `[[IM-007]]` are `IM-007`."""
        found = re.fullmatch(r"(?i)\[*IM-?([0-9]{1,6})\]*", typed.strip())
        return f"IM-{int(found[1]):03}" if found else typed.strip()

    def words(self, rule: Rule) -> int:
        from .write import block_lines

        return len(" ".join(block_lines(rule)).split())

    def put_rule(self, write: Write, rule: Rule) -> None:
        from .write import put

        put(write, rule)

    def remove_rule(self, write: Write, rule: Rule) -> None:
        from .write import remove

        remove(write, rule.id)

    def put_counters(self, write: Write, book: Rulebook) -> None:
        from .write import put_counters

        put_counters(write, book)

    def fit_record(self, tree: Tree, entry: Entry, item: Item | None) -> Fit:
        return Fit.NO

    def add(self, write: Write, entry: Entry) -> str:
        raise Refusal("A rule needs a person's consent. Call propose_learning.")

    def forget(self, write: Write, record: Record) -> None:
        from .write import remove

        remove(write, record.id)

    def check(self, tree: Tree, check: Check) -> Report | None:
        from . import checks

        return checks.run(tree, check)

    def check_rules(self) -> list[CheckRule]:
        from . import checks
        from .read import VALUE_RULE

        return [*checks.RULES.rules, VALUE_RULE, checks.FILE_RULE]

    def shared(self, tree: Tree) -> list[str]:
        return ["/docs/implementation-memory*.md"]

    def merge(self, file: Merge) -> "Merged | None":
        from .merge import merge_rules

        return merge_rules(file)

    def doubles(self, tree: Tree) -> list[Double]:
        from . import renumber

        return renumber.doubles(tree)

    def fresh_number(self, write: Write, double: Double) -> int:
        from . import renumber

        return renumber.fresh_number(write, double)
