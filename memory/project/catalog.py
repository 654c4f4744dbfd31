"""Everything that the layouts read from one tree, with look-ups by id."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from ...layouts.api.checking import CheckRule
from ...layouts.api.marks import marked
from ...layouts.api.model import Finding, Item, Part, Plan, Record, Severity, Status
from ...layouts.api.protocols import HasItems, Layout
from ...layouts.api.requests import some
from ...layouts.registry import BUILT_IN, LAYOUTS, LOAD_FAILURES
from ...storage.errors import Refusal
from ...storage.short_ids import short
from ...storage.trees.repeating import repeated
from ...storage.trees.tree import Tree
from . import lineage
from .record_set import Records, in_order
from .renamed import ids

T = TypeVar("T")
REOPENED = "reopened"
"""The status of a record that `marks` an item open again, whatever its file says, until it is superseded."""
COLLISION_RULE = CheckRule(
    "ID-COLLISION",
    Severity.ERROR,
    "No two layouts use one id for an item.",
    "Give one of the two another id, or its plan another name.",
)


class Catalog:
    def __init__(
        self,
        tree: Tree,
        layouts: Sequence[Layout] = LAYOUTS,
        unmerged_reopenings: Callable[[], Sequence[Record]] = tuple,
        find_renamed: Callable[[Sequence[Part]], ids.Renamed] = lambda parts: {},
        *,
        reusing: bool = False,
    ) -> None:
        """`reusing` is for a work tree that is read call after call, and its drafts."""
        self.tree = tree
        self._unmerged_reopenings = unmerged_reopenings
        self._reusing = reusing
        read = {part: layout for layout in layouts for part in self._ask(layout, layout.read)}
        self.renamed = find_renamed([*read])
        if self.renamed:
            read = {ids.applied(tree, self.renamed, part): layout for part, layout in read.items()}
        self.layouts: dict[Part, Layout] = read
        shown_elsewhere = {key for part in self.layouts for key in part.stands_for}
        self.parts = [part for part in self.layouts if part.key not in shown_elsewhere]
        self.records = Records(self.parts)

    def paths_of(self, layout: Layout) -> Sequence[str]:
        return self._ask(layout, layout.paths)

    def _ask(self, layout: Layout, method: Callable[[Tree], T]) -> T:
        # Nothing tells what else a plug-in's answer depends on.
        if self._reusing and layout in BUILT_IN:
            return repeated(self.tree, f"{layout.name} {method.__name__}", method)
        return method(self.tree)

    @cached_property
    def items(self) -> Mapping[str, Item]:
        """All items in file order. It stays the same object while no item changes."""
        parts = [part for part in self.parts if part.items]
        marks = [record for record in self._marks if record.status != REOPENED]
        inputs = (*(part.items for part in parts), *marks, *self.reopenings)

        def build() -> dict[str, Item]:
            return lineage.joined(_reopened(_marked(self._items_of(parts), marks), self.reopenings), parts)

        return self.tree.derived("items", inputs, build)

    @cached_property
    def reopenings(self) -> list[Record]:
        """Decisions to open an item again that these files have not acted on, oldest first."""
        own = (record for record in self._marks if record.status == REOPENED)
        return in_order(self.records.current([*own, *self._unmerged_reopenings()]))

    @cached_property
    def _marks(self) -> list[Record]:
        return in_order(record for part in self.records.parts for record in part.amendments if record.marks)

    def _items_of(self, parts: Sequence[Part]) -> dict[str, Item]:
        """A read-only layout's open items are on hold, since a claim on one could never be finished."""
        items: dict[str, Item] = {}
        for part in parts:
            layout = self.layouts[part]
            shown = part.items_by_id
            if layout.name in self.collisions:
                skipped = {finding.subject for finding in self.collisions[layout.name]}
                shown = {id: item for id, item in shown.items() if id not in skipped}
            items.update(shown)
            if isinstance(layout, HasItems):
                continue
            for item in shown.values():
                if not item.status.is_closed and not item.hold:
                    hold = f"the {layout.name} layout is read-only. Mark it done in {item.path} by hand."
                    items[item.id] = replace(item, hold=hold)
        return items

    @cached_property
    def collisions(self) -> Mapping[str, Sequence[Finding]]:
        """By layout, the items that are skipped because an earlier layout has their id."""
        parts = [part for part in self.parts if part.items]
        if len({self.layouts[part].name for part in parts}) < 2:
            return {}
        inputs = [part.items for part in parts]
        return self.tree.derived("id collisions", inputs, lambda: self._find_collisions(parts))

    def _find_collisions(self, parts: Sequence[Part]) -> dict[str, list[Finding]]:
        first_parts: dict[str, Part] = {}
        found: dict[str, list[Finding]] = {}
        for part in parts:
            layout = self.layouts[part]
            for item in part.items:
                first = first_parts.setdefault(item.id, part)
                if self.layouts[first] is layout:
                    continue
                other = first.items_by_id[item.id]
                message = f"{item.id} is also the id of an item in {other.path}, which hides this one"
                finding = replace(COLLISION_RULE.finding(item.path, item.line, message), subject=item.id)
                found.setdefault(layout.name, []).append(finding)
        return found

    def is_writable(self, item: Item) -> bool:
        part = self.part_of(item)
        return part is not None and isinstance(self.layouts[part], HasItems)

    @cached_property
    def plans(self) -> Mapping[str, Plan]:
        """Of two plans with one id, the earlier layout's, as for items."""
        plans: dict[str, Plan] = {}
        for part in self.parts:
            for plan in part.plans:
                plans.setdefault(plan.id, plan)
        return plans

    def current_name(self, name: str) -> str:
        """A name with the id of a plan in place of an alias that it starts with."""
        name = name.strip()
        for plan in self.plans.values():
            for alias in plan.aliases:
                if f"{name}/".startswith(f"{alias}/") and alias not in self.plans:
                    return plan.id + name.removeprefix(alias)
        return name

    def find_item(self, name: str) -> Item | None:
        """The item with this id, or the only one whose id ends so. A former id leads to it too."""
        found = self.items.get(name) or lookup(self.items, self.current_name(name))
        if found and not found.replaced_by:
            return found
        return lookup(lineage.moved(self.items, self.parts), found.id if found else name) or found

    def find_plan(self, name: str) -> Plan | None:
        return self.plans.get(name) or lookup(self.plans, self.current_name(name))

    def plan(self, name: str) -> Plan:
        found = self.find_plan(name)
        if found is None:
            raise self.unknown("plan", name, self.plans)
        return found

    @property
    def problems(self) -> list[Finding]:
        problems = [problem for part in self.parts for problem in part.problems]
        for findings in self.collisions.values():
            problems += findings
        return problems

    def item(self, name: str) -> Item:
        found = self.find_item(name)
        if found is None:
            raise self.unknown("item", name, self.items)
        return found

    def entity(self, name: str, records: Records) -> Item | Plan | Record:
        """The item, plan or record with this id."""
        found = None if name in self.items else self.plans.get(name) or records.get(name)
        found = found or self.find_item(name) or self.find_plan(name)
        if found is None:
            by_id = {record.id: record for record in records}
            found = lookup(by_id, name)
            if found is None:
                raise self.unknown("item, plan or record", name, [*self.items, *self.plans, *by_id])
        return found

    def part_of(self, entity: Item | Plan | Record) -> Part | None:
        def holds(part: Part) -> bool:
            if isinstance(entity, Record):
                return part.records_by_id.get(entity.id) is entity
            return entity.id in part.items_by_id if isinstance(entity, Item) else entity in part.plans

        return next(filter(holds, self.parts), None)

    def located(self, record: Record) -> Record:
        """The record with the line that it stands on, for a reply that shows it."""
        part = self.part_of(record) if record.line == 1 else None
        line = self.layouts[part].line_of(self.tree, record) if part else record.line
        return record if line == record.line else replace(record, line=line)

    def layout_of(self, entity: Item | Plan | Record, protocol: type[T]) -> T:
        part = self.part_of(entity)
        if part is None:
            raise Refusal(f"{entity.id} is not merged into this worktree. Change it where it was written.")
        layout = self.layouts[part]
        if not isinstance(layout, protocol):
            raise Refusal(f"Bearings cannot make that change to {entity.id}. Edit {entity.path} by hand.")
        return layout

    def unknown(self, what: str, name: str, known: Iterable[str]) -> Refusal:
        near = nearest(name, known)
        hint = f"Nearest: {', '.join(near)}." if near else "Call orient or recall to see what there is."
        skipped = [f"{p.path}:{p.line} ({p.message})" for p in self.problems if p.rule == "UNREADABLE"][:3]
        broken = f" It may be in a file that cannot be read: {', '.join(skipped)}." if skipped else ""
        return Refusal(f"No {what} has the id {name[:120]!r}. {hint}{broken}")


def lookup(known: Mapping[str, T], name: str) -> T | None:
    """The value under an id, given whole, short or without its leading parts, in any letter case."""
    name = name.strip()
    if name in known:
        return known[name]
    ending = f"/{name}"
    matches = [id for id in known if id.endswith(ending)]
    matches = matches or [id for id in known if f"/{id}".lower().endswith(ending.lower())]
    matches = matches or [id for id in known if f"/{short(id)}".endswith(ending.lower())]
    if len(matches) > 1:
        raise Refusal(f"{name!r} is ambiguous: {some(matches, 6)}. Give the full id.")
    return known[matches[0]] if matches else None


def nearest(name: str, known: Iterable[str]) -> list[str]:
    from rapidfuzz import fuzz

    name, depth = name[:200].lower(), name.count("/") + 1
    scored = ((fuzz.ratio(name, "/".join(id.lower().split("/")[-depth:])), id) for id in known)
    return [id for score, id in sorted(scored, key=lambda pair: -pair[0])[:3] if score >= 45]


def layout_named(name: str) -> Layout:
    for layout in LAYOUTS:
        if name.lower().replace("_", "-").removesuffix("-memory") in (layout.name, *layout.aliases):
            return layout
    names = ", ".join(known for layout in LAYOUTS for known in (layout.name, *layout.aliases))
    raise Refusal(" ".join([f"There is no layout {name[:60]!r}. There are: {names}.", *load_failures()]))


def load_failures() -> list[str]:
    """A line for each installed plug-in that did not load."""
    return [f"On this machine {failure.message}. {failure.mend}" for failure in LOAD_FAILURES]


def memory_paths(tree: Tree) -> list[str]:
    return [path.rstrip("/") for layout in LAYOUTS for path in layout.paths(tree)]


def is_under(path: str, places: Iterable[str]) -> bool:
    return any(path == place or path.startswith(f"{place.rstrip('/')}/") for place in places)


def _marked(items: dict[str, Item], marks: Sequence[Record]) -> dict[str, Item]:
    for id, newest in {mark.item: mark for mark in marks}.items():
        if id in items:
            items[id] = marked(items[id], newest)
    return items


def _reopened(items: dict[str, Item], reopenings: Sequence[Record]) -> dict[str, Item]:
    for record in reopenings:
        item = items.get(record.item)
        if item and record.marks and item.status is not Status.IN_PROGRESS:
            hold = "" if item.status is Status.BLOCKED else item.hold
            items[item.id] = replace(item, status=record.marks, unverified=False, blocked_by="", hold=hold)
    return items
