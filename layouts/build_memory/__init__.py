"""Build memory: a serial chain of tickets in `docs/tickets`, with its ledger and evidence in `docs/build`.

The format comes from SteveVitali/agent-skills (MIT), and with it the file names, keys, headings and markers.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...storage.draft import Draft
from ...storage.errors import Refusal
from ...storage.tree import Tree
from .. import build_root, settings
from ..build_root import BadOverride, BuildRoot
from ..checking import CheckRule
from ..merges import Double, KeepsHistory, Merge, Merges, Renumbers
from ..model import Finding, Item, Kind, Part, Plan, Record, Severity, Status
from ..protocols import Fit, HasChecks, HasGuard, HasItems, HasPlans, HasRecords, HasUpkeep, Updates
from ..requests import Change, Check, Closing, Entry, NewPlan, Report, Upkeep, Write
from . import scratch

if TYPE_CHECKING:
    from ...storage.merging import Merged
    from .build import Build


class BuildMemory(
    HasItems, Updates, HasPlans, HasRecords, HasChecks, HasGuard, HasUpkeep, Merges, Renumbers, KeepsHistory
):
    name = "build"

    def read(self, tree: Tree) -> list[Part]:
        try:
            root = build_root.committed(tree)
        except BadOverride as problem:
            finding = Finding("BM-ROOT-01", Severity.ERROR, settings.PATH, 1, str(problem), "Correct it.")
            return [
                tree.derived("build:root", (str(problem),), lambda: Part("build:root", problems=(finding,)))
            ]
        if root is None:
            return scratch.elsewhere(tree)
        from . import reading

        return reading.parts(tree, root)

    def paths(self, tree: Tree) -> list[str]:
        root = build_root.usable(tree)
        return [root.folder, root.tickets, root.adr] if root else []

    def start(self, write: Write, item: Item) -> None:
        from . import starting

        starting.start(write, _build(write.files).progress.rows[item.id])

    def release(self, write: Write, item: Item, status: Status) -> None:
        from . import runs

        build = _build(write.files)
        runs.discard_untouched(write, build, build.progress.rows[item.id])

    def finish(self, write: Write, item: Item, closing: Closing) -> None:
        from . import landing

        landing.end_claim(write, item, closing)

    def update(self, write: Write, target: Item | Plan | Record, change: Change) -> None:
        from . import deferring, items, updating

        if isinstance(target, Item):
            updating.update_item(write, target, change)
        elif isinstance(target, Plan):
            updating.update_build(write, change)
        elif target.kind is Kind.DEFERRAL:
            deferring.update(write, _build(write.files), target.line, change)
        elif target.status == items.SKIPPED:
            updating.take_up(write, target.id, change)
        else:
            raise Refusal(
                f"{target.id} is part of the build's history, which only grows. "
                'Add to it with remember(kind="log", fields={"kind": "correction"}).'
            )

    def fit_plan(self, tree: Tree, plan: NewPlan) -> Fit:
        if build_root.usable(tree) is None:
            return Fit.NO
        from .build import PLAN_ID

        if plan.id == PLAN_ID:
            return Fit.OWN
        return Fit.PRESENT if plan.kind in ("", "feature", "fix", "refactor") and not plan.parent else Fit.NO

    def plan(self, write: Write, plan: NewPlan) -> str:
        from . import planning

        return planning.plan(write, plan)

    def fit_record(self, tree: Tree, entry: Entry, item: Item | None) -> Fit:
        if build_root.usable(tree) is None:
            return Fit.NO
        if entry.kind is Kind.DEFERRAL:
            return Fit.OWN if item or not entry.item else Fit.PRESENT
        # A line of the ledger has no place for these.
        if entry.marks or entry.status or entry.cites or entry.supersedes or (entry.item and not item):
            return Fit.NO
        if entry.kind is Kind.LOG and not entry.tags:
            return Fit.OWN if item else Fit.PRESENT
        return Fit.OWN if entry.kind is Kind.NOTE and entry.tags == ("finding",) else Fit.NO

    def add(self, write: Write, entry: Entry) -> str:
        from . import remembering

        return remembering.add(write, entry)

    def forget(self, write: Write, record: Record) -> None:
        from . import remembering

        remembering.forget(write, record)

    def check(self, tree: Tree, check: Check) -> Report | None:
        from . import validator

        return validator.run(tree, check)

    def check_rules(self) -> Sequence[CheckRule]:
        from . import validator

        return validator.all_rules()

    def guard(self, draft: Draft, check: Check) -> Sequence[Finding]:
        from . import validator

        root = build_root.usable(draft)
        return validator.guard(draft, root, check.now) if root else ()

    def upkeep(self, tree: Tree, upkeep: Upkeep) -> Callable[[Write], None] | None:
        if upkeep.action == "init" and upkeep.layout:
            from . import seeding

            return partial(seeding.init, extra=upkeep.target)
        if upkeep.action == "rebuild" and upkeep.layout and build_root.usable(tree):
            from ..adr.writing import rebuild

            return partial(rebuild, create=True)
        if upkeep.action == "migrate":
            from . import migration

            return migration.prepared(tree, upkeep.target, named=bool(upkeep.layout))
        return None

    def shared(self, tree: Tree) -> list[str]:
        root = build_root.usable(tree) or BuildRoot(build_root.DEFAULT_ROOT, "docs/tickets", "docs/adr")
        return [f"/{path}" for path in (root.ledger, root.index, root.manifest, root.deferrals)]

    def merge(self, file: Merge) -> "Merged | None":
        if (root := build_root.usable(file.here)) is None:
            return None
        from .merge import merge_register

        return merge_register(file, root)

    def doubles(self, tree: Tree) -> list[Double]:
        from . import renumber

        return renumber.doubles(_build(tree)) if build_root.usable(tree) else []

    def fresh_number(self, write: Write, double: Double) -> int:
        from . import renumber

        return renumber.fresh_number(write, double)

    def is_history(self, tree: Tree, path: str, line: int) -> bool:
        from . import renumber

        root = build_root.usable(tree)
        return root is not None and renumber.is_history(_build(tree), path, line)


def _build(tree: Tree) -> "Build":
    from .build import Build

    return Build.of(tree)
