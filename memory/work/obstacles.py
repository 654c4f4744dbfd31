"""Why work cannot start, and what would help."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...layouts.api.model import Item, Status
from ...layouts.api.protocols import HasItems
from ...layouts.api.requests import some
from ...layouts.registry import LAYOUTS
from ..project import completions, lineage
from ..project.catalog import Catalog
from ..project.other_worktrees import OtherWorktrees
from ..project.tables import NEW_PLANS
from ..project.transaction import Written
from ..project.view import View
from . import dependencies
from .queue import Queue

_SHOWN = 5


@dataclass(frozen=True)
class NothingReady:
    summary: str
    reasons: tuple[str, ...] = ()
    output: str = ""
    """The end of a red baseline's output."""
    written: Written | None = None


def explain(queue: Queue) -> NothingReady:
    found = [(summary, lines) for summary, lines in _causes(queue) if lines]
    summaries = [summary for summary, _ in found]
    if not queue.total:
        where = f"in {queue.scope}" if queue.scope else "here"
        advice = "orient shows what there is" if queue.view.catalog.plans else "plan adds some"
        summaries.insert(0, f"there are no work items {where} ({advice})")
    elif not queue.open_ids:
        passing, dropped = queue.counts[Status.PASSING], queue.counts[Status.DROPPED]
        apart = f" and {dropped} dropped" if dropped else ""
        summaries.insert(0, f"all done, with {passing} of {passing} items passing{apart}")
    return NothingReady("; ".join(summaries), tuple(line for _, lines in found for line in _some(lines)))


def why_not(queue: Queue, item: Item) -> str:
    """What keeps one item from being claimed, other than a claim; empty if nothing does."""
    if item.status is Status.BLOCKED:
        return blocked(queue, item)
    if queue.status(item).is_set_aside:
        return set_aside(item)
    if item.id in queue.finished_elsewhere:
        return finished_elsewhere(queue, item.id)
    if unmet := queue.unmet(item):
        return f"{item.id} waits for {', '.join(unmet[:_SHOWN])} to be passing in this worktree."
    if outside := queue.outside_claim(item):
        return f"{item.id} is held by another tool: {outside}."
    return on_hold(item) if item.hold else ""


def blocked(queue: Queue, item: Item) -> str:
    cause = why_blocked(queue.view, item)[:240].rstrip(". ")
    return f"{item.id} is blocked for a person: {cause}. {_to_reopen(item.id)}"


def unnamed_lists(queue: Queue) -> str:
    """One line for all the plans that are offered only on request; empty if they have no open work."""
    counts = Counter(item.plan for item in queue.on_request)
    if not counts:
        return ""
    plans = some((f"{plan} ({count})" for plan, count in reversed(counts.items())), _SHOWN)
    return (
        f"{counts.total()} open task(s) in {len(counts)} list(s) not known to be current: {plans}. "
        "To work on one, pass it as `scope`."
    )


def set_aside(item: Item) -> str:
    until = f" until {item.until}" if item.until and item.status is Status.DEFERRED else ""
    reason = f": {item.blocked_by[:240].rstrip('. ')}" if item.blocked_by else ""
    return f"{item.id} is {item.status}{until}{reason}. {_to_reopen(item.id)}"


def why_blocked(view: View, item: Item) -> str:
    history = reversed(view.records.of_item(item.id))
    told = (record.text for record in history if Status.BLOCKED in (record.status, record.marks))
    elsewhere = completions.awaiting_merge(view).get(item.id)
    if elsewhere and elsewhere.reason:
        # The store has only the start of a long reason.
        return next((text for text in told if text.startswith(elsewhere.reason)), elsewhere.reason)
    return item.blocked_by or next(told, "") or item.hold or "no reason is recorded"


def on_hold(item: Item) -> str:
    if item.gate:
        criterion = item.gate.criterion[:400].rstrip(". ")
        return f"{item.id} is a gate that {item.gate.decider} must decide: {criterion}. {item.hold}"
    return f"{item.id} is on hold: {item.hold}"


def passed_over(queue: Queue) -> list[str]:
    """A line for each reason, with the plans that it holds for."""
    plans: dict[str, dict[str, None]] = {}
    for item in queue.not_offered:
        plans.setdefault(item.not_offered, {})[item.plan] = None
    return [f"Not offered: {some(names, 4)}. {reason}" for reason, names in plans.items()]


def finished_elsewhere(queue: Queue, id: str) -> str:
    done = queue.finished_elsewhere[id]
    if done.status is Status.PASSING:
        return f"{id} is finished in {done.place} and waits for a merge into this worktree."
    if done.status is Status.DROPPED and done.reason.startswith((lineage.SPLIT, lineage.MOVED)):
        return f"{id} was replaced in {done.place}: {done.reason}. That work is offered here after a merge."
    how = "blocked for a person" if done.status is Status.BLOCKED else done.status
    reason = done.reason.rstrip(". ") or "no reason given"
    return f"{id} was {how} in {done.place}: {reason}. {_to_reopen(id)}"


def _to_reopen(id: str) -> str:
    return f"To reopen it: update(id={id}, status=untested)."


def _causes(queue: Queue) -> Iterator[tuple[str, Sequence[str]]]:
    view = queue.view
    held = [f"{id} is held by {claim.describe(view.store.now)}." for id, claim in queue.live_claims.items()]
    held += [
        f"{item.id} is held by another tool: {queue.outside_claim(item)}." for item in queue.outside_claims()
    ]
    # Agents share sessions and outlive them, so only the caller knows which handle is its own.
    yield f"{len(held)} held by others or by you, so finish your own or ask again later", held
    for status in (Status.PASSING, Status.BLOCKED, Status.DEFERRED, Status.DROPPED):
        summary = "waiting for a merge" if status is Status.PASSING else f"{status} elsewhere"
        ids = [id for id, done in queue.finished_elsewhere.items() if done.status == status]
        yield f"{len(ids)} {summary}", [finished_elsewhere(queue, id) for id in ids]
    gates = [item for item in queue.on_hold if item.gate and item.id not in queue.finished_elsewhere]
    yield "work is at a gate, which a person must answer", [on_hold(item) for item in gates]
    others = [on_hold(item) for item in queue.on_hold if not item.gate]
    yield f"{len(others)} on hold", others
    shown = [blocked(queue, item) for item in queue.blocked[:_SHOWN]]
    yield f"{len(queue.blocked)} blocked", shown + [""] * (len(queue.blocked) - len(shown))
    yield f"{len(queue.not_offered)} not offered, which lock takes by name", passed_over(queue)
    waiting = [f"{item.id} waits for {', '.join(queue.unmet(item)[:3])}." for item in queue.waiting]
    yield f"{len(waiting)} waiting for dependencies", waiting
    unasked = unnamed_lists(queue)
    yield "task lists wait to be named", [unasked] if unasked else []
    faults = [
        *dependencies.findings(view.catalog),
        *(p for p in view.catalog.problems if p.rule == "UNREADABLE"),
    ]
    yield "some files need mending", [f"{f.path}:{f.line}: {f.message}. {f.mend}" for f in faults]
    yield "a plan is only in another worktree", list(_plans_elsewhere(queue))
    # Last, since somebody chose this, and the other causes may be news.
    yield f"{len(queue.deferred)} deferred", [set_aside(item) for item in queue.deferred]


def _plans_elsewhere(queue: Queue) -> Iterator[str]:
    """Only the main worktree is looked at, and those in which a plan was made that this one lacks."""
    view = queue.view
    known = set(view.catalog.plans)
    made = NEW_PLANS.all(view.store)
    tops = {made[id].place.worktree for id in made if id not in known and queue.covers(id)}
    if view.location.common_dir:
        tops.add(str(view.location.common_dir.parent))
    for tree in filter(None, map(OtherWorktrees(view).worktree, sorted(tops)[: _SHOWN + 1])):
        there = Catalog(tree, [layout for layout in LAYOUTS if isinstance(layout, HasItems)])
        new = {item.plan for item in there.items.values() if not item.status.is_closed} - known
        for plan in sorted(plan for plan in new if queue.covers(plan)):
            yield f"Plan {plan} is only in {tree.location.root}. Commit and merge it, or pass that as `root`."
        known |= new


def _some(lines: Sequence[str]) -> list[str]:
    more = [f"… and {len(lines) - _SHOWN} more like that (memory://tickets)."] if len(lines) > _SHOWN else []
    return [*lines[:_SHOWN], *more]
