"""Judging the rows that a worktree's files do not show, and again only when something they rest on changes.

Rows are judged in groups, by the place in which they were written. A group's verdicts last until its rows,
its worktree's files or its branch change, or else the default branch or the viewer's own. So a warm call
costs a few `stat`s for each place that it hears from, and nothing for any other branch or worktree.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from ....storage import git
from ....storage.git import refs, unlocked
from ....storage.signatures import Signature
from ..tables import Completion, Place, Standing
from . import standing
from .evidence import Evidence, Stamp, Viewer, own_ref, trunk_refs
from .standing import Verdict
from .traces import Trace

KEPT_SECONDS = 30 * 86400


@dataclass(frozen=True)
class Survey:
    """It is the same object while no verdict changes."""

    verdicts: Mapping[str, tuple[Trace, Verdict]] = field(default_factory=dict[str, tuple[Trace, Verdict]])
    """By the trace's key."""
    news: tuple[tuple[Trace, Verdict], ...] = ()
    """Those that the store should note."""

    def verdict(self, trace: Trace, here: Place) -> Verdict:
        known = self.verdicts.get(trace.key)
        if known and known[0].row.at == trace.row.at:
            return known[1]
        # It was written a moment ago, or git cannot be asked.
        noted = trace.fate.standing if trace.fate else Standing.UNMERGED
        return Verdict(noted, removed_here=trace.row.place == here)


@dataclass(frozen=True)
class _Group:
    traces: list[Trace]
    stamp: Stamp
    verdicts: list[Verdict]


@dataclass
class _Last:
    """What the last survey of some kind of row in some worktree found."""

    branches: list[str] = field(default_factory=list[str])
    stamp: Stamp = field(default_factory=Stamp)
    traces: Sequence[Trace] = ()
    groups: dict[Place, _Group] = field(default_factory=dict[Place, _Group])
    survey: Survey = field(default_factory=Survey)


def take(viewer: Viewer, kind: str, traces: Sequence[Trace]) -> Survey:
    """It may ask git, so it has no place in a store transaction."""
    last = _last(viewer, kind)
    if not traces:
        return last.survey if not last.traces else Survey()
    location = viewer.tree.location
    branches = [own_ref(viewer.place), *trunk_refs(location)] if location.git_dir else []
    if branches != last.branches or not last.stamp.still_holds(viewer):
        last.branches, last.stamp, last.groups = branches, Stamp(), {}
        last.stamp.add(*(path for ref in branches for path in refs.witnesses_of(location, ref)))
    good = {place: group for place, group in last.groups.items() if group.stamp.still_holds(viewer)}
    if traces is last.traces and good and len(good) == len(last.groups):
        return last.survey
    try:
        last.groups = _judge(viewer, traces, good)
    except git.GitFailed:  # Trouble with git is no reason to refuse the call, nor to count anything as gone.
        last.groups = {}
        return _without_git(traces)
    last.traces = traces
    found = [
        pair for group in last.groups.values() for pair in zip(group.traces, group.verdicts, strict=True)
    ]
    verdicts = {trace.key: (trace, verdict) for trace, verdict in found}
    if verdicts != last.survey.verdicts:
        last.survey = Survey(verdicts, tuple(pair for pair in found if _is_news(*pair, viewer.place)))
    return last.survey


def grounds(viewer: Viewer, kind: str) -> dict[str, Signature | None] | None:
    """The files on which the last survey rests, as it found them. None if one was too new to be sure of."""
    last = _last(viewer, kind)
    found: dict[str, Signature | None] = {}
    for stamp in (last.stamp, *(group.stamp for group in last.groups.values())):
        if stamp.marks is None:
            return None
        found = {**stamp.marks, **found}
    return found


def is_final(trace: Trace, now: float) -> bool:
    """What has been discarded for so long is not looked for again."""
    fate = trace.fate
    return fate is not None and fate.standing is Standing.DISCARDED and now - fate.since > KEPT_SECONDS


def _last(viewer: Viewer, kind: str) -> _Last:
    return viewer.tree.derived(f"survey of {kind}", (), _Last)


def _judge(viewer: Viewer, traces: Sequence[Trace], good: Mapping[Place, _Group]) -> dict[Place, _Group]:
    if trouble := git.trouble(viewer.tree.location):
        raise git.GitFailed(trouble)
    by_place: dict[Place, list[Trace]] = {}
    open_cases = [trace for trace in traces if not is_final(trace, viewer.store.now)]
    for trace in open_cases:
        by_place.setdefault(trace.row.place, []).append(trace)
    groups: dict[Place, _Group] = {}
    with closing(Evidence(viewer, open_cases)) as evidence:
        for place, members in by_place.items():
            if place in good and good[place].traces == members:
                groups[place] = good[place]
                continue
            unlocked.slow()
            evidence.stamp = Stamp()
            verdicts = [standing.judge(evidence, trace) for trace in members]
            groups[place] = _Group(members, evidence.stamp, verdicts)
    return groups


def _without_git(traces: Sequence[Trace]) -> Survey:
    """The harmless side: finished work is not offered again, and no record is shown that may be removed."""
    hidden = Verdict(Standing.UNMERGED, removed_here=True)
    return Survey({trace.key: (trace, hidden) for trace in traces if not isinstance(trace.row, Completion)})


def _is_news(trace: Trace, verdict: Verdict, here: Place) -> bool:
    """Only the clone that wrote a row can see all that bears on it."""
    if trace.row.place.clone != here.clone:
        return False
    noted = (trace.fate.standing, trace.fate.holder) if trace.fate else (Standing.UNMERGED, "")
    if noted[0] is Standing.UNMERGED and verdict.standing is Standing.MERGED:
        return False  # Git will go on showing that, so it can wait for the tidying.
    return (verdict.standing, verdict.holder) != noted
