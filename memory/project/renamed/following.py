"""Finding the plans that claims and records name by another id, and bringing the store's rows along.

Git is asked only if something names a plan that the files lack. A write notes what was found in the store,
for the worktrees in which the plan still has its old name.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from ....layouts.api.model import Part
from ....storage import git
from ....storage.store.store import Store
from ....storage.trees.tree import Tree
from ..tables import CLAIMS, COMPLETIONS, FAILED_FINISHES, HANDLES, RENAMED_PLANS, Claim, RenamedPlan
from . import ids
from .ids import Renamed


def find(tree: Tree, store: Store, parts: Sequence[Part]) -> Renamed:
    with_plans = [part for part in parts if part.plans]
    plans = tree.derived("plan ids", with_plans, lambda: _plan_ids(with_plans))
    if not plans:
        return {}
    found: dict[str, str] = {}
    for names in _noted_names(store):
        here = names & plans
        if len(here) == 1:
            found.update(dict.fromkeys(sorted(names - here), here.pop()))
    unknown = (_unknown_in_records(tree, parts, plans) | _named_in_store(tree, store)) - plans - {""}
    if not unknown:
        return found
    # An item's id need not start with that of its plan.
    gone = sorted(unknown - tree.derived("plans of items", with_plans, lambda: _plans_of_items(with_plans)))
    if not gone:
        return found
    from . import trails  # Most projects never need it.

    inputs = (*with_plans, git.head(tree.location), *gone)
    return found | tree.derived("renamed plans", inputs, lambda: trails.follow(tree, gone, with_plans))


def claims(store: Store, renamed: Renamed) -> Mapping[str, Claim]:
    """Every claim, under the id that its item has here."""
    stored = CLAIMS.all(store)
    if not renamed:
        return stored
    found: dict[str, Claim] = {}
    for id, claim in stored.items():
        present = ids.present(renamed, id)
        if present in stored or present in found:
            found[id] = claim
        else:
            found[present] = replace(claim, item=present)
    return found


def bring_along(store: Store, renamed: Renamed) -> None:
    """At the start of a write, put claims and counts of failures under the ids that the write will use."""
    if not renamed:
        return
    noted = _noted_names(store)
    for old, new in renamed.items():
        if not any(names.issuperset((old, new)) for names in noted):
            RENAMED_PLANS.put(store, old, RenamedPlan(new, store.now))
    for id, claim in CLAIMS.all(store).items():
        present = ids.present(renamed, id)
        if CLAIMS.get(store, present) is None:
            CLAIMS.delete(store, id)
            CLAIMS.put(store, present, replace(claim, item=present))
    for handle, issued in HANDLES.all(store).items():
        if ids.plan_of(issued.item) in renamed:
            HANDLES.put(store, handle, replace(issued, item=ids.present(renamed, issued.item)))
    for id, count in FAILED_FINISHES.all(store).items():
        if ids.plan_of(id) in renamed:
            FAILED_FINISHES.delete(store, id)
            FAILED_FINISHES.put(store, ids.present(renamed, id), count)


def _plan_ids(parts: Sequence[Part]) -> set[str]:
    return {plan.id for part in parts for plan in part.plans}


def _unknown_in_records(tree: Tree, parts: Sequence[Part], plans: set[str]) -> set[str]:
    """It is kept for each part, since a write changes only one of them."""
    kept = tree.derived("unknown plans of records", (plans,), WeakKeyDictionary[Part, frozenset[str]])
    unknown: set[str] = set()
    for part in parts:
        if part.records:
            named = kept.get(part)
            if named is None:
                named = kept[part] = part.plans_with_records - plans
            unknown |= named
    return unknown


def _named_in_store(tree: Tree, store: Store) -> set[str]:
    finished = tree.derived(
        "plans of completions", (COMPLETIONS.version(store),), lambda: _plans_of(COMPLETIONS.keys(store))
    )
    return finished | _plans_of(CLAIMS.keys(store))


def _plans_of_items(parts: Sequence[Part]) -> set[str]:
    return {ids.plan_of(item.id) for part in parts for item in part.items}


def _plans_of(items: Collection[str]) -> set[str]:
    return set(map(ids.plan_of, items))


def _noted_names(store: Store) -> list[set[str]]:
    """For each plan whose renaming a write has noted, all its names."""
    groups: list[set[str]] = []
    for old, row in RENAMED_PLANS.all(store).items():
        names = {old, row.to}
        joined = names.union(*(group for group in groups if group & names))
        groups = [*(group for group in groups if not group & names), joined]
    return groups
