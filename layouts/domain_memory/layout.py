"""The layout as the registry sees it. Writers and checks are imported when first used."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...storage.trees.tree import Tree
from ..api.checking import CheckRule
from ..api.merges import Double, Holder, KeepsHistory, Merge, Merges, Renumbers
from ..api.model import Item, Kind, Part, Plan, Record, Status
from ..api.protocols import Fit, HasChecks, HasItems, HasPlans, HasRecords, HasUpkeep, TakesImports, Updates
from ..api.requests import Change, Check, Closing, Entry, NewPlan, Report, TestRun, Upkeep, Write
from . import locate
from .read.feature_file import FILE

if TYPE_CHECKING:
    from ...storage.merge.three_way import Merged
    from ..api.fields import FieldSet
    from ..api.imports import ImportedPlan, PlanUpdate


class DomainMemory(
    HasItems,
    Updates,
    HasPlans,
    HasRecords,
    HasChecks,
    HasUpkeep,
    Merges,
    Renumbers,
    KeepsHistory,
    TakesImports,
):
    name = "domain"
    aliases = ("default",)
    markers = (".memory-bank", "specs/*/domain-memory.yaml", "epics/*/domain-memory.yaml")

    def read(self, tree: Tree) -> list[Part]:
        parts: list[Part] = []
        for found in locate.families(tree):
            from .read import imported, linking, signs  # These bring in the YAML parser.

            family = signs.with_state(tree, imported.with_all_lists(tree, found))
            files = family.files
            if linking.needs_linking(family):
                parts += tree.derived(f"domain:{files[0].path}", files, lambda f=family: linking.linked(f))
            else:
                parts.append(files[0].part)
        return parts + locate.stray_pointers(tree) + locate.misnamed_files(tree)

    def paths(self, tree: Tree) -> list[str]:
        files = (feature_file.path for feature_file in locate.feature_files(tree).values())
        return [
            locate.DEFAULT,
            locate.CLASSIC_GUIDE,
            *(f for f in files if not f.startswith(f"{locate.DEFAULT}/")),
        ]

    def fields(self) -> "Sequence[FieldSet]":
        from .fields import TABLE

        return TABLE

    def line_of(self, tree: Tree, record: Record) -> int:
        from .write import records

        return records.line_of(tree, record)

    def start(self, write: Write, item: Item) -> None:
        from .write import items

        items.start(write, item)

    def release(self, write: Write, item: Item, status: Status) -> None:
        from .write import items

        items.release(write, item, status)

    def finish(self, write: Write, item: Item, closing: Closing) -> None:
        from .write import items

        items.finish(write, item, closing)

    def tested(self, write: Write, item: Item, run: TestRun) -> None:
        from .write import items

        items.tested(write, item)

    def update(self, write: Write, target: Item | Plan | Record, change: Change) -> None:
        from .write.update import update

        update(write, target, change)

    def fit_plan(self, tree: Tree, plan: NewPlan) -> Fit:
        if plan.layout:
            return Fit.OWN if self.is_called(plan.layout) else Fit.NO
        known = locate.feature_files(tree)
        is_task_list = any(word in plan.from_file.rpartition("/")[2].lower() for word in ("task", "todo"))
        if plan.id in known or plan.parent in known or plan.kind in ("epic", "sprint") or is_task_list:
            return Fit.OWN
        return Fit.PRESENT if known or tree.is_file(locate.CLASSIC_GUIDE) else Fit.DEFAULT

    def plan(self, write: Write, plan: NewPlan) -> str:
        from .write import plans

        return plans.plan(write, plan)

    def bring_in(self, write: Write, plan: "ImportedPlan") -> "PlanUpdate":
        from .write import trackers

        return trackers.bring_in(write, plan)

    def fit_record(self, tree: Tree, entry: Entry, item: Item | None) -> Fit:
        if item is None or entry.marks or entry.kind not in (Kind.ATTEMPT, Kind.LOG, Kind.HANDOFF):
            return Fit.NO
        return Fit.NO if locate.file_at(tree, item.path, item.plan).merge_safe else Fit.OWN

    def add(self, write: Write, entry: Entry) -> str:
        from .write import records

        return records.add(write, entry)

    def forget(self, write: Write, record: Record) -> None:
        from .write import records

        records.forget(write, record)

    def check(self, tree: Tree, check: Check) -> Report | None:
        from . import checks

        return checks.run(tree, check, self.read(tree))

    def check_rules(self) -> Sequence[CheckRule]:
        from . import checks

        return checks.rules()

    def upkeep(self, tree: Tree, upkeep: Upkeep) -> Callable[[Write], None] | None:
        from .write.setup import init

        return init(tree, upkeep.layout) if upkeep.action == "init" else None

    def shared(self, tree: Tree) -> list[str]:
        return [FILE]

    def merge(self, file: Merge) -> "Merged | None":
        if file.path.rpartition("/")[2] != FILE:
            return None
        from .merge import merge_file

        return merge_file(file)

    def doubles(self, tree: Tree) -> list[Double]:
        from . import renumber

        return renumber.doubles(tree)

    def fresh_number(self, write: Write, double: Double) -> int:
        from . import renumber

        return renumber.fresh_number(write, double)

    def renumber(self, write: Write, double: Double, holder: Holder, number: int) -> str:
        from . import renumber

        return renumber.move(write, double, holder, number)

    def is_history(self, tree: Tree, path: str, line: int) -> bool:
        from . import renumber

        return path.rpartition("/")[2] == FILE and renumber.is_history(tree, path, line)
