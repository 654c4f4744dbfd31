"""The words of `bearings status` and `bearings log`. Agents have `orient`, which says other things."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..layouts.api.model import Status
from ..layouts.common.dates import instant
from ..memory.project.elapsed import ago
from ..memory.project.view import View
from ..memory.reading import needs
from ..memory.reading.lists import ListedItem
from ..memory.reading.needs import Need
from ..memory.reading.news import Happening, News, Verb
from ..memory.reading.orient import Overview
from ..memory.rules import usage
from ..tools.text import line, quote
from .commands import for_person

NEEDS_YOU, AGENTS, PLANS, NEXT = "Needs you", "Agents", "Plans", "Next"
_MOST_NEEDS, _MOST_PLANS = 12, 8
_STATUS_WORDS = {Status.UNTESTED: "to do", Status.IN_PROGRESS: "in progress"}
_TO_MERGE, _AT_GATE, _NOT_OFFERED = "to merge", "at a gate", "not offered"
_STANDINGS = (
    "passing",
    _TO_MERGE,
    "in progress",
    "failing",
    "blocked",
    _AT_GATE,
    "to do",
    _NOT_OFFERED,
    "deferred",
    "dropped",
)
_VERB_WORDS = {Verb.FAILED: ("failed attempt", "failed attempts"), Verb.NOTED: ("note", "notes")}


def status_word(status: Status) -> str:
    return _STATUS_WORDS.get(status, status.value)


def standing(ticket: ListedItem) -> str:
    if ticket.elsewhere:
        return _TO_MERGE if ticket.elsewhere.status is Status.PASSING else ticket.elsewhere.status.value
    if ticket.status is Status.UNTESTED and ticket.item.not_offered:
        return _NOT_OFFERED
    is_at_gate = ticket.item.gate and ticket.status is Status.UNTESTED and not ticket.unmet
    return _AT_GATE if is_at_gate else status_word(ticket.status)


def counts(tickets: Sequence[ListedItem]) -> str:
    """Unlike an agent's counts, these take in what other worktrees have ended."""
    if not tickets:
        return "No work items here. `bearings plan` adds some."
    numbers = Counter(map(standing, tickets))
    told = ", ".join(f"{numbers[word]:,} {word}" for word in _STANDINGS if numbers[word])
    return f"{len(tickets):,} item{'s' if tickets[1:] else ''}: {told}."


def tally(news: News) -> str:
    """Such as `3 finished, 1 failed attempt`."""
    told: list[str] = []
    for verb, group in news.by_verb.items():
        one, several = _VERB_WORDS.get(verb, (verb, verb))
        told.append(f"{len(group):,} {several if group[1:] else one}")
    return ", ".join(told)


def status(view: View, state: Overview, waiting: Sequence[Need], lately: News) -> dict[str, list[str]]:
    """The rows of each section, by its title."""
    handoff = state.handoff and state.handoff.record
    under_needs = usage.open_decisions(view)
    health = [text for text in state.health if text not in under_needs]
    sections = {
        NEEDS_YOU: list(_needs(waiting)),
        "In the last day": [f"{tally(lately)}: `bearings log`"] if lately.happenings else [],
        AGENTS: list(_agents(view, state)),
        PLANS: list(_plans(state)),
        NEXT: list(_next(state)),
        "Last hand-off": [quote(handoff.text, 600)] if handoff else [],
        "Memory health": [f"- {for_person(line(text, 600))}" for text in health],
    }
    for outline in state.outlines:
        sections.setdefault(line(outline.title, 80), []).extend(
            f"- {for_person(line(text, 400))}" for text in outline.lines[:6]
        )
    return {title: rows for title, rows in sections.items() if rows}


def as_text(state: Overview, sections: Mapping[str, Sequence[str]], tickets: Sequence[ListedItem]) -> str:
    branch = f", branch {line(state.branch, 80)}" if state.branch else ""
    blocks = ["\n".join([f"## {title}", *rows]) for title, rows in sections.items()]
    return "\n\n".join([f"# {line(state.project, 80)}{branch}\n{counts(tickets)}", *blocks])


def log(news: News) -> str:
    if not news.happenings:
        return (
            f"Nothing is recorded since {_local(news.since)}. To look further back: `bearings log --since 1w`"
        )
    blocks = [f"# Since {_local(news.since)}\n{tally(news)}."]
    for verb, group in news.by_verb.items():
        blocks.append("\n".join([f"## {verb.capitalize()}", *map(_happening, group)]))
    return "\n\n".join(blocks)


def _happening(one: Happening) -> str:
    headline, details = line(one.text, 400), []
    if one.item_name != one.item:
        headline, details = f"{line(one.item_name, 120)} ({line(one.item, 120)})", [headline]
    elif one.item:
        headline = f"{line(one.item, 120)}: {headline}"
    by = " on ".join(filter(None, (one.who, one.branch)))
    about = line(" · ".join(filter(None, (_local(one.at), by, one.remark))))
    return "\n  ".join(filter(None, [f"- {headline}", *details, line(one.assertion), about]))


def _needs(waiting: Sequence[Need]) -> Iterator[str]:
    on_items = [need for need in waiting if need.item]
    left_out = on_items[_MOST_NEEDS:]
    for need in (*on_items[:_MOST_NEEDS], *(need for need in waiting if not need.item)):
        rows = [
            f"- {need.label}: {line(need.title, 160)}",
            line(need.detail, 500),
            for_person(line(need.advice)),
        ]
        yield "\n  ".join(filter(None, rows))
    if left_out:
        yield f"… {len(left_out)} more: `bearings status PLAN`, or `bearings board`"
    if not waiting:
        yield "Nothing."


def _agents(view: View, state: Overview) -> Iterator[str]:
    for claim in (claim for claim in state.claims if not claim.lapsed(state.now)):
        item = view.catalog.items.get(claim.item)
        work = f"{item.name} ({item.id})" if item else claim.item
        active = "gone quiet, last active" if needs.is_quiet(claim, state.now) else "active"
        yield "- " + line(
            f"{claim.handle}: {work}, {active} {ago(state.now - claim.active)} in {claim.place}"
        )


def _plans(state: Overview) -> Iterator[str]:
    for progress in state.plans[:_MOST_PLANS]:
        plan = progress.plan
        yield "- " + line(
            f"{plan.id} ({progress.passing}/{progress.total} passing): {plan.goal or plan.title}"
        )
    if state.plans[_MOST_PLANS:]:
        yield f"… {len(state.plans) - _MOST_PLANS} more"


def _next(state: Overview) -> Iterator[str]:
    for item in state.ready:
        yield f"- {line(item.name, 160)} ({line(item.id, 120)})"
    if state.ready_count > len(state.ready):
        yield f"… {state.ready_count - len(state.ready)} more are ready"
    if state.nothing_ready and any(state.counts.values()):
        yield f"Nothing is ready: {line(state.nothing_ready.summary, 600)}."


def _local(at: str) -> str:
    moment = instant(at)
    if moment is None or len(at) <= len("YYYY-MM-DD") or not 1970 < moment.year < 9999:
        return line(at[:10])
    return moment.astimezone().strftime("%Y-%m-%d %H:%M")
