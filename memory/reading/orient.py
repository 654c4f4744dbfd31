"""Where the project stands, for an agent with no context."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ...layouts.api.model import Finding, Item, Kind, Outline, Plan, Record, Severity, Status
from ...storage import limits
from ..hooks import checkpoints
from ..hooks.checkpoints import Checkpoint
from ..project.catalog import load_failures
from ..project.outside import neighbours
from ..project.outside.neighbours import Neighbour
from ..project.tables import Claim
from ..project.view import RecordWithCaveats, View
from ..records import amend, handoffs, search
from ..rules import usage
from ..verify import trust
from ..work import dependencies, obstacles
from ..work.obstacles import NothingReady
from ..work.queue import Queue
from .lasting import recent_and_lasting
from .newest import Newest, newest

_SHOWN = 8


@dataclass(frozen=True)
class PlanProgress:
    plan: Plan
    passing: int
    total: int


@dataclass(frozen=True)
class NewestRecords:
    """The first few of a list."""

    shown: tuple[RecordWithCaveats, ...]
    count: int


@dataclass(frozen=True)
class Overview:
    project: str
    root: str
    branch: str
    layouts: tuple[str, ...]
    plans: tuple[PlanProgress, ...]
    """Those with work left, the most urgent first."""
    counts: Mapping[Status, int]
    unverified: int
    not_offered: int
    """How many of the untested items can only be locked by name."""
    ready: tuple[Item, ...]
    ready_count: int
    nothing_ready: NothingReady | None
    claims: tuple[Claim, ...]
    now: float
    blocks: tuple[str, ...]
    outlines: tuple[Outline, ...]
    handoff: RecordWithCaveats | None
    checkpoint: Checkpoint | None
    failed: NewestRecords
    deferrals: NewestRecords
    rules: tuple[str, ...]
    related: tuple[RecordWithCaveats, ...]
    recent: NewestRecords
    health: tuple[str, ...]
    pins: tuple[RecordWithCaveats, ...]
    lasting: tuple[RecordWithCaveats, ...]
    """For the room that is left, the most wanted first."""
    handoff_is_unrelated: bool
    """It does not bear on the task that was given."""
    neighbours: tuple[Neighbour, ...]
    importable: tuple[str, ...]
    """While there is no work here, what other tools have, and how to bring it in."""


def overview(view: View, task: str = "", files: Sequence[str] = (), scope: str = "") -> Overview:
    queue, catalog = Queue(view, scope), view.catalog
    ready = tuple(islice(queue.ready(), 5))
    nothing = None if ready else obstacles.explain(queue)
    if not (nothing and nothing.reasons):
        queue.require_scope()
    paths = [view.path_of(file) for file in files]
    last_handoffs, _ = _on_branch(queue, (Kind.HANDOFF, Kind.PROGRESS), 1)
    handoff_is_unrelated = False
    related: list[Record] = []
    recent: list[Record] = []
    lasting: list[Record] = []
    known = 0
    if task.strip() or files:
        bearing = _bearing_on(view, task, paths)
        dead_ends = [r for r in bearing if r.kind is Kind.ATTEMPT and r.status != "worked"]
        owed = [record for record in bearing if record.kind is Kind.DEFERRAL]
        related = [record for record in bearing if record not in (*dead_ends, *owed, *last_handoffs)]
        failed, deferrals = (dead_ends, len(dead_ends)), (owed, len(owed))
        handoff_is_unrelated = not any(handoff in bearing for handoff in last_handoffs)
    else:
        failed = _on_branch(queue, (Kind.ATTEMPT,), _SHOWN)
        deferrals = newest(view, "open", (Kind.DEFERRAL,), 5, lambda record: record.open)
        recent, lasting, known = recent_and_lasting(view)
    return Overview(
        project=view.location.root.name,
        root=str(view.location.root),
        branch=view.place.branch,
        layouts=tuple(dict.fromkeys(layout.name for layout in catalog.layouts.values())),
        plans=_plans(queue, ready),
        counts=queue.counts,
        unverified=queue.unverified,
        not_offered=len(queue.not_offered),
        ready=ready,
        ready_count=queue.count_ready(),
        nothing_ready=nothing,
        claims=tuple(
            sorted((c for c in view.claims.values() if queue.covers(c.item)), key=lambda c: -c.active)
        ),
        now=view.store.now,
        blocks=() if nothing else _blocks(queue),
        outlines=tuple(outline for part in catalog.parts for outline in part.outlines if outline.lines),
        handoff=handoffs.if_open(view, next(iter(last_handoffs), None)),
        failed=_with_caveats(view, *failed),
        deferrals=_with_caveats(view, *deferrals),
        checkpoint=_checkpoint(view, last_handoffs),
        rules=tuple(usage.rules_for(view, task, paths)),
        related=tuple(map(view.with_caveats, related)),
        recent=_with_caveats(view, recent, known),
        health=tuple(health(view)),
        pins=tuple(map(view.with_caveats, view.records.pinned)),
        lasting=tuple(map(view.with_caveats, lasting)),
        handoff_is_unrelated=handoff_is_unrelated,
        neighbours=neighbours.of(view.tree),
        importable=_importable(view),
    )


def health(view: View) -> list[str]:
    """What is wrong with the memory itself, as far as reading it shows."""
    faults = [*view.catalog.problems, *dependencies.findings(view.catalog)]
    by_cause: dict[tuple[str, str], Finding] = {}
    for fault in faults:
        if fault.severity is Severity.ERROR:
            by_cause.setdefault((fault.rule, fault.message), fault)
    errors = list(by_cause.values())
    lines = [view.store_warning] if view.store_warning else []
    lines += [f"{fault.path}:{fault.line}: {fault.message}. {fault.mend}" for fault in errors[:4]]
    if rest := len(faults) - len(errors[:4]):
        lines.append(
            f"{rest} {'more' if errors else 'minor'} finding(s) in the memory files: run_check lists them."
        )
    if view.catalog.items and not (command := trust.test_command(view)).line:
        lines.append(f"No test command is approved, so finished work is unverified. {command.advice}")
    pinned = sum(map(amend.pinned_size, view.records.pinned))
    if pinned > limits.PINNED_CHARS:
        lines.append(
            f"Pins total {pinned:,} characters, and may total {limits.PINNED_CHARS:,}. "
            "Unpin some with update(id, pin=false)."
        )
    return lines + _lost_plans(view) + usage.health(view) + load_failures()


def _lost_plans(view: View) -> list[str]:
    """A claim that was made here, on this branch, outlives a plan that is deleted or cannot be traced."""
    here = (claim.item for claim in view.claims.values() if claim.place == view.place)
    plans = {id.rpartition("/")[0] for id in here if id not in view.catalog.items}
    if any(problem.rule == "UNREADABLE" for problem in view.catalog.problems):
        return []
    return [
        f"Work of {plan} is claimed, but that plan is gone, and git does not show what became of it. If it "
        f"was renamed, keep its claims and history with the line `<!-- plan_id: {plan} -->` in its tasks.md, "
        f"or `plan_id: {plan}` under `metadata` in its feature file; give a bank's plan its old name again. "
        "Otherwise unlock the work."
        for plan in sorted(plans - {"", *view.catalog.plans})
    ]


def _importable(view: View) -> tuple[str, ...]:
    if view.catalog.items:
        return ()
    from ..trackers import sources

    is_empty = not any(part.records for part in view.catalog.parts)
    return tuple(sources.hints(view.location, memories=is_empty, personal=view.session.shows_personal))


def _checkpoint(view: View, last_handoffs: Sequence[Record]) -> Checkpoint | None:
    """It belongs to this machine's user, and so to no client of a shared server."""
    if not view.session.shows_personal:
        return None
    return checkpoints.latest(view.location, view.now.timestamp(), [record.at for record in last_handoffs])


def _on_branch(queue: Queue, kinds: Sequence[Kind], most: int) -> Newest:
    """The newest of this branch and of open items, leaving out what worked.

    A branch with none yet goes on from any that is merged here, renamed or gone, but not from a sibling.
    """
    view, branch = queue.view, queue.view.place.branch
    items, is_open = queue.items, queue.open_ids

    def of_branches(name: str, is_ours: Callable[[str], bool], *depends_on: object) -> Newest:
        def bears(record: Record) -> bool:
            ours = record.item in is_open if record.item in items else is_ours(record.branch)
            return ours and record.status != "worked"

        return newest(view, name, kinds, most, bears, (is_open, *depends_on))

    own, count = of_branches("own", lambda name: name in ("", branch), branch)
    if count or not any(kind in part.records_by_kind for part in view.records.parts for kind in kinds):
        return own, count
    siblings = view.copies.live_branches - {view.default_branch}
    return of_branches("inherited", lambda name: name not in siblings, view.copies, view.default_branch)


def _with_caveats(view: View, records: Sequence[Record], count: int) -> NewestRecords:
    return NewestRecords(tuple(map(view.with_caveats, records)), count)


def _bearing_on(view: View, task: str, paths: Sequence[str]) -> list[Record]:
    """Every kind in one ranking. Dead ends are the costliest to miss, so the best always get in."""
    kinds = (*search.TEACHING, Kind.HANDOFF, Kind.DEFERRAL)
    ranked = search.related(view, task, paths, kinds=kinds, most=_SHOWN + 4)
    attempts = search.related(view, task, paths, kinds=(Kind.ATTEMPT,), most=3)
    pins = view.records.pinned
    wanted = [r for r in ranked if r not in pins and (r.open or r.kind is not Kind.DEFERRAL)][:_SHOWN]
    return wanted + [attempt for attempt in attempts if attempt not in wanted and attempt not in pins]


def _plans(queue: Queue, ready: Sequence[Item]) -> tuple[PlanProgress, ...]:
    def count() -> tuple[Counter[str], Counter[str]]:
        items = [item for item in queue.in_scope if item.status is not Status.DROPPED]
        return Counter(i.plan for i in items), Counter(i.plan for i in items if i.status is Status.PASSING)

    total, passing = queue.view.tree.derived("plan counts", (queue.items, queue.scope), count)
    plans = queue.view.catalog.plans
    claimed = [queue.items[id].plan for id in queue.live_claims if id in queue.items]
    unasked = {item.plan for item in queue.on_request}
    passed_over = Counter(item.plan for item in queue.not_offered)
    unfinished = [id for id in total if passing[id] + passed_over[id] < total[id] and id not in unasked]
    last = [] if passed_over or unasked else list(total)[-1:]
    empty = [id for id in plans if not queue.items and queue.covers(id)]
    order = dict.fromkeys([*claimed, *(item.plan for item in ready), *unfinished, *empty] or last)
    return tuple(PlanProgress(plans[id], passing[id], total[id]) for id in order if id in plans)


def _blocks(queue: Queue) -> tuple[str, ...]:
    lines = [obstacles.on_hold(item) for item in queue.on_hold if item.gate]
    lines += obstacles.passed_over(queue)
    lines += [obstacles.blocked(queue, item) for item in queue.blocked[:_SHOWN]]
    lines += [f"{item.id} is blocked." for item in queue.blocked[_SHOWN:]]
    lines += [obstacles.finished_elsewhere(queue, id) for id in queue.finished_elsewhere]
    lines += [
        f"{item.id} is held by another tool: {queue.outside_claim(item)}." for item in queue.outside_claims()
    ]
    if queue.on_request:
        lines.insert(0, obstacles.unnamed_lists(queue))
    return tuple(lines)
