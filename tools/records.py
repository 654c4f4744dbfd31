"""Remembering and recalling."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from ..layouts.api.model import Kind
from ..layouts.api.requests import Entry
from ..memory.project import citations
from ..memory.project.project import Project
from ..memory.project.view import RecordWithCaveats
from ..memory.reading import recall as recalling
from ..memory.reading.filters import NO_FILTER, Filter
from ..memory.reading.recall import Hit, Hits, ItemDetail, PlanDetail, RecordDetail
from ..memory.records import remember as remembering
from ..memory.rules import evidence
from ..storage import limits
from ..storage.short_ids import short
from . import rendering
from .arguments import BadArguments
from .definition import Reply, tool
from .text import Section, bullets, fence, line, page, quote, some

PAGE_CHARS = 16_000


@tool(always_load=True)
def remember(
    project: Project,
    text: str,
    title: str = "",
    kind: Literal["fact", "note", "decision", "idea", "progress", "deferral", "log"] = "fact",
    tags: Sequence[str] = (),
    files: Annotated[Sequence[str], "path, path:symbol, path:10-24, folder or glob; flagged on change"] = (),
    item: str = "",
    supersedes: Annotated[str, "Id of the record that this corrects"] = "",
    agent: str = "",
    fields: Annotated[Mapping[str, str] | None, "Such as revisit (decision), priority (idea)"] = None,
    when: Annotated[str, "When it matters, as in: adding a crate that links C"] = "",
    pin: Annotated[bool, "Show it in every session"] = False,
    personal: Annotated[bool, "For this user, in all projects; never committed"] = False,
) -> Reply:
    """Store what a later session needs: a fact that was costly to learn, a decision and its reason, or
    progress before you stop. Give `when` and `files`, so that it comes back unasked. No secrets; text in
    <private> tags is never shown again."""
    entry = Entry(Kind(kind), text, title, item, tuple(tags), supersedes=supersedes, fields=fields or {})
    entry = replace(entry, when=when.strip(), pin=pin)
    result = remembering.remember(project, entry, files, agent, is_personal=personal)
    if result.repeat:
        known = line(short(result.id)) + rendering.caveats(result.repeat)
        renew = " If it still holds, update it with status=confirmed." if result.repeat.outdated else ""
        told = f"Already remembered as {known}. Nothing was added.{renew}"
        return Reply("\n".join([told, *rendering.written_rows(result.written)]), result)
    rows = [
        f"Remembered {result.kind} {line(short(result.id))}"
        + (f", superseding {line(short(supersedes))}." if supersedes else ".")
    ]
    if result.near:
        rows += [
            "It is much like these, which may also contradict it. To replace one, use `supersedes`:",
            *map(rendering.record_row, result.near),
        ]
    rows += rendering.written_rows(result.written)
    if not personal and (ask := evidence.about_incident(result.id, entry)):
        rows.append(line(ask, 600))
    return Reply("\n".join(rows), result)


@tool(read_only=True, positional=("query",))
def recall(
    project: Project,
    query: Annotated[str, "Words, a question, an identifier or a path"] = "",
    id: Annotated[str, "Read one record or item whole"] = "",
    kind: Annotated[str, "As in remember, or attempt, handoff, rule, checklist, document, item"] = "",
    limit: int = 8,
    cursor: str = "",
    tag: str = "",
    file: Annotated[str, "Only what is about this file or folder"] = "",
    since: Annotated[str, "YYYY-MM-DD"] = "",
    until: str = "",
) -> Reply:
    """Search all project memory, best match first. With no query: newest first."""
    if id:
        with project.reading() as view:
            found = recalling.whole(view, id)
        return Reply(whole(found, recalling.offset(cursor)), found)
    kind = kind.strip().lower()
    if kind and kind not in recalling.KINDS:
        raise BadArguments(f"`kind` must be one of {', '.join(recalling.KINDS)}.")
    only = Filter(tag.strip(), file.strip(), since.strip(), until.strip())
    hits = recalling.find(project, query, kind, limit, cursor, only)
    if not hits.hits and (only != NO_FILTER or (kind and query.strip())):
        return Reply("Nothing matches. Try other words, or fewer filters.", hits)
    return Reply(_hits(hits, bool(query.strip())), hits)


def whole(
    found: RecordDetail | ItemDetail | PlanDetail, start: int = 0, more: str = "call again with cursor={}"
) -> str:
    """One record, item or plan. `more` says how to read on from an offset."""
    if isinstance(found, ItemDetail):
        head = [
            f"{line(found.dossier.item.id)} is {found.status}"
            + (f", held by {found.holder}." if found.holder else ".")
        ]
        if found.elsewhere:
            head = [line(found.elsewhere, 600)]
        log = Section(
            "History",
            [rendering.record_row(seen) for seen in found.history[:40]],
            "memory://ledger",
            len(found.history),
        )
        return page(
            head, [*rendering.dossier(found.dossier, limits.REPLY_CHARS), log], budget=limits.REPLY_CHARS
        )
    if isinstance(found, PlanDetail):
        plan = found.plan
        head = [
            f"# Plan {line(plan.id)}: {line(plan.title)}",
            line(f"{plan.path} {plan.status}"),
            quote(plan.goal),
        ]
        rows = [rendering.item_row(item) for item in found.items[:300]]
        sections = [
            Section("Constraints", bullets(plan.constraints)),
            Section("Items", rows, "memory://tickets", len(found.items)),
        ]
        return page(head, sections, budget=limits.REPLY_CHARS)
    record, end = found.seen.record, start + PAGE_CHARS
    replaced = [short(id) for id in found.replaces]
    rows = [f"{some(replaced)} was superseded; this is the correction."] if replaced else []
    title = f": {line(record.title, 1500)}" if record.title.strip() else ""
    rows += [f"# {line(short(record.id), 200)}{title}", _details(found.seen)]
    about = {"item": record.item, "by": record.agent, "branch": record.branch, "status": record.status}
    about |= {"tags": some(record.tags, 20), "cites": some([citations.label(one) for one in record.cites])}
    about |= {"when": record.when}
    about |= {"supersedes": short(record.supersedes), "superseded by": short(record.superseded_by)}
    rows.append(line(" · ".join(f"{name}: {value}" for name, value in about.items() if value), 1000))
    rows.append(fence(record.text[start:end]))
    if len(record.text) > end:
        rows.append(f"… {len(record.text) - end} more characters: {more.format(end)}")
    return "\n".join(filter(None, rows))


def _hits(result: Hits, searched: bool) -> str:
    if not result.hits:
        return "Nothing matches. Try other words." if searched else "Nothing is remembered yet."
    rows: list[str] = []
    room = limits.REPLY_CHARS - 200
    for row in map(_hit, result.hits):
        room -= len(row) + 1
        if room < 0:
            break
        rows.append(row)
    cursor = str(result.start + len(rows)) if len(rows) < len(result.hits) else result.cursor
    if result.only_by_meaning:
        rows.append("None of these has your words. They are the closest in meaning, and may be unrelated.")
    return "\n".join([*rows, "recall(id=…) reads one whole." + (f" More: cursor={cursor}" if cursor else "")])


def _hit(hit: Hit) -> str:
    found = hit.found
    if isinstance(found, RecordWithCaveats):
        gist = rendering.gist(found, 240, hit.snippet)
        # An event's file is named by its UUID, which tells a reader nothing.
        details = _details(found, with_path=not found.record.path.endswith(f"{found.record.id}.json"))
        return f"- {line(short(found.record.id), 200)} · {details}\n  ↳ {gist}"
    snippet = f": {line(hit.snippet, 240)}" if hit.snippet else ""
    where = f"{line(found.path)}:{found.line}"
    return f"- {line(found.id, 200)} · item, {found.status} · {where}\n  ↳ {line(found.name, 160)}{snippet}"


def _details(seen: RecordWithCaveats, *, with_path: bool = True) -> str:
    record = seen.record
    is_in_doubt = record.kind is Kind.DECISION and not record.status.lower().startswith("accepted")
    details = (
        record.kind,
        line(record.status, 40) if is_in_doubt else "",
        line(record.at[:10]),
        line(record.item, 100),
        f"{line(record.path)}:{record.line}" if with_path else "",
    )
    return " · ".join(filter(None, details)) + rendering.caveats(seen)
