"""Proposing a rule, and deciding on it."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from ..layouts.api.rulebook import Rule
from ..memory.project.project import Project
from ..memory.rules import admission, review
from ..memory.rules.changes import Decision
from ..memory.rules.review import Agenda, Decided, Proposed
from ..storage import limits
from . import rendering
from .arguments import BadArguments
from .definition import Reply, tool
from .text import Section, bullets, fence, line, page, quote

Admission = Literal["prevents_bug", "saves_rework", "strengthens", "general", "corrects_habit"]

_HOW_TO_DECIDE = (
    "Ask the user: Accept, Reject or Edit? Relay the answer with review_learning, or they can run "
    f"`bearings review`. It is no rule if it is {admission.NOT_RULES}."
)


@tool()
def propose_learning(
    project: Project,
    name: str,
    applies_when: str,
    rule: Annotated[str, "What to do; all fields together have 120 words"],
    avoid: str = "",
    evidence: str = "",
    impact: Literal["", "Critical", "High", "Medium"] = "",
    checks: Annotated[Sequence[Admission], "Those that truly hold; 2 are needed"] = (),
    tags: Sequence[str] = (),
    file_patterns: Sequence[str] = (),
    source: Literal["", "build", "review", "incident", "user"] = "",
    builds_on: Sequence[str] = (),
    domain: str = "",
) -> Reply:
    """Offer a lesson on how to build, from fixes, a recurring review finding or an incident; the user
    decides. Work with matching tags or files gets it. Not for requirements, facts, decisions or style."""
    lists = {"tags": tags, "file_patterns": file_patterns, "builds_on": builds_on}
    fields = {"name": name, "applies_when": applies_when, "rule": rule, "avoid": avoid}
    fields |= {"evidence": evidence or admission.EVIDENCE.get(source, ""), "impact": impact or "Medium"}
    fields |= {key: json.dumps(list(values)) for key, values in lists.items()}
    blank = Rule("", "", domain.strip().lower(), confidence="New")
    result = review.propose(project, admission.revised(blank, fields), checks)
    if isinstance(result, Decided):
        return Reply(decided_text(result), result)
    head = f"Proposed {result.candidate.rule.id}; it is not a rule until the user accepts it."
    return Reply("\n".join([head, _candidate(result), _HOW_TO_DECIDE]), result)


@tool(positional=("id", "decision"))
def review_learning(
    project: Project,
    id: str = "",
    decision: Literal["", "accept", "reject", "edit", "merge", "remove", "keep", "prevented"] = "",
    into: Annotated[str, "The rule to merge into"] = "",
    fields: Annotated[Mapping[str, str] | None, "New wording, named as in propose_learning"] = None,
) -> Reply:
    """Apply the user's decision, never your own, on a proposed or accepted rule. `prevented`: the rule
    stopped a fault. With no id, list what awaits a decision."""
    if not (id or decision or into or fields):
        agenda = review.agenda(project)
        return Reply(agenda_text(agenda), agenda)
    if not (id and decision):
        raise BadArguments(
            "review_learning needs both `id` and `decision`; with neither, it lists what awaits one."
        )
    result = review.decide(project, Decision(id, decision, into, fields or {}))
    return Reply(decided_text(result), result)


def decided_text(result: Decided) -> str:
    relayed = " The user's decision was relayed by the agent." if result.relayed else ""
    diff = [fence(result.diff, "diff")] if result.diff else []
    return "\n".join([line(result.outcome, 600) + relayed, *rendering.written_rows(result.written), *diff])


def agenda_text(agenda: Agenda) -> str:
    fading = bullets(f"{one.rule.id} {one.rule.name}: {one.why}" for one in agenda.fading)
    sections = [
        Section("Proposed", [f"{_candidate(one)}\n" for one in agenda.candidates], "bearings review"),
        Section("Keep or remove? In pruning order", fading, "memory://rules"),
    ]
    head = [] if agenda.candidates or fading or agenda.discarded else ["Nothing awaits a decision."]
    if agenda.builds_without_update:
        head.append(f"Items finished since the rules last changed: {agenda.builds_without_update}.")
    return page(head, sections, [_HOW_TO_DECIDE] if agenda.candidates else [], budget=limits.REPLY_CHARS)


def _candidate(proposed: Proposed) -> str:
    rule, like = proposed.candidate.rule, proposed.candidate.like
    rows = [quote("\n".join(review.described(rule)), 2500)]
    if like:
        rows.append(f"It is much like {line(like)}: offer to merge (decision=merge, into={line(like)}).")
    if not (rule.tags or rule.file_patterns):
        rows.append("With no tags or file patterns, a brief will show only its `Applies when`.")
    return "\n".join([*rows, line(proposed.no_room, 800)] if proposed.no_room else rows)
