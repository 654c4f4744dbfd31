"""How items, records and briefs read in every reply and resource."""

from collections.abc import Sequence

from ..layouts.api.model import Item, Kind, Record
from ..memory.hooks.checkpoints import Checkpoint
from ..memory.project.elapsed import ago
from ..memory.project.transaction import Written
from ..memory.project.view import RecordWithCaveats
from ..memory.verify.results import Result, Running
from ..memory.work.brief import Brief, ItemContext
from ..memory.work.obstacles import NothingReady
from ..storage import limits
from ..storage.short_ids import short
from .text import Section, bullets, line, page, quote, some

BRIEF_CHARS = 7000
_HANDOFF_CHARS = 1500


def item_row(item: Item, status: str = "") -> str:
    state = f"{status or item.status}{', unverified' if item.unverified else ''}"
    return f"- {line(item.id, 120)} [{state}] {line(item.name, 160)}"


def caveats(seen: RecordWithCaveats) -> str:
    marks = seen.standing
    if seen.outdated:
        marks.append(f"may be stale: {some(seen.outdated, 3)}")
    return f" [{line('; '.join(marks))}]" if marks else ""


def gist(seen: RecordWithCaveats, most: int = 300, text: str | None = None) -> str:
    """A record's title and text on one line, without saying the same twice."""
    record = seen.record
    if text is None:
        text = record.text
    if record.kind is Kind.ATTEMPT:
        return _attempt_gist(record, text, most)
    title = line(record.title, max(120, most // 3))
    text = line(text, most)
    starts_with_title = line(record.text, len(title) + 80).startswith(title.rstrip("…"))
    is_from_the_middle = text.startswith("…")
    if starts_with_title and not is_from_the_middle:
        return text
    return f"{title}: {text}" if text else title


def _attempt_gist(record: Record, result: str, most: int) -> str:
    first, _, rest = result.strip().partition("\n")
    if len(result) > most and len(first) < 120:
        # The end of a test's output says more than its start.
        result = f"{first} … {rest[-most + 60 :]}"
    outcome = record.status or "failed"
    if not result.lower().startswith(outcome):
        result = f"{outcome}: {result}"
    return f"{line(record.title, max(200, most // 2))} → {line(result, most + 80)}"


def attempt_row(seen: RecordWithCaveats, *, with_item: bool = False, most: int = 300) -> str:
    record = seen.record
    item = f"{line(record.item, 80)}: " if with_item and record.item else ""
    return f"- {item}{gist(seen, most)}{_signature(seen, with_id=True)}{caveats(seen)}"


def record_row(seen: RecordWithCaveats, most: int = 300) -> str:
    record = seen.record
    status = f"{record.priority} {record.status}".strip() if record.kind is not Kind.ATTEMPT else ""
    details = ", ".join(filter(None, (record.kind, line(status, 30), record.at[:10], line(record.item, 80))))
    return f"- {gist(seen, most)} ({line(details)}; id {line(short(record.id), 160)}){caveats(seen)}"


def always(pins: Sequence[RecordWithCaveats]) -> Section:
    """The pinned records, whole. They take their room before any other section has a second turn."""
    rows = [record_row(seen, limits.ORIENT_CHARS) for seen in pins]
    return Section("Always", rows, "recall", share=len(rows))


def handoff_rows(seen: RecordWithCaveats | None, most: int = _HANDOFF_CHARS) -> list[str]:
    if seen is None:
        return []
    record = seen.record
    about = f" on {line(record.item, 80)}" if record.item else ""
    most = max(most, _HANDOFF_CHARS)
    row = f"Left{about}{_signature(seen)}{commits_ago(seen)}{caveats(seen)}:\n{quote(record.text, most)}"
    if len(record.text.strip()) > most:
        row += f": recall(id={line(short(record.id), 200)})"
    elif seen.commits_since:
        row += f"\nIf that is over: update(id={line(short(record.id), 200)}, status=closed)"
    return [row]


def commits_ago(handoff: RecordWithCaveats) -> str:
    count = handoff.commits_since
    return f", {count} commit{'s' * (count != 1)} ago" if count else ""


def checkpoint_rows(checkpoint: Checkpoint | None, now: float) -> list[str]:
    if checkpoint is None:
        return []
    rows = [f"Noted by a hook {ago(now - checkpoint.at)}; nobody has checked it."]
    if checkpoint.files:
        others = checkpoint.file_count - len(checkpoint.files)
        rows.append(
            f"Changed: {line(', '.join(checkpoint.files), 500)}{f' and {others} more' if others else ''}"
        )
    if checkpoint.failure:
        rows.append(f"Last failure: {line(checkpoint.failure, 340)}")
    if checkpoint.words:
        rows.append(f"The agent said:\n{quote(checkpoint.words)}")
    return ["\n".join(rows)]


def still_running(running: Running, tool: str) -> str:
    again = f"The tests are still running. Change nothing, and call {tool} again."
    if not running.restarted_for:
        return again
    cause = f"They started over because {some(running.restarted_for, 3)} changed."
    return f"{again} {cause} If the tests write that, have git ignore it, or pass a longer `wait`."


def run_rows(runs: Sequence[Result]) -> list[str]:
    """Each command that ran, with its counts. Past the first few, a command's single files are one row."""
    rows: list[str] = []
    pooled: dict[str, list[Result]] = {}
    is_many = sum(bool(run.test_file) for run in runs) > 3
    for number, run in enumerate(runs):
        command = f"`{line(run.command)}`" + (f" in {line(run.folder)}" if run.folder else "")
        if run.test_file and number and is_many:
            pooled.setdefault(command, []).append(run)
            continue
        tally = str(run.counts or "")
        if not tally or (run.exit_code and run.counts and not run.counts.failed):
            tally += f"{', ' if tally else ''}exit code {run.exit_code}"
        rows.append(f"Ran {command} on {line(run.test_file) or 'the whole suite'}: {tally}.")
    for command, files in pooled.items():
        tally = f"{sum(run.passed for run in files)} passed, {sum(run.red for run in files)} failed"
        rows.append(f"Ran {command} on {len(files)} more files, one by one: {tally}.")
    return rows


def written_rows(written: Written | None) -> list[str]:
    if written is None:
        return []
    rows: list[str] = []
    if written.files:
        where = f" in {written.worktree}" if written.worktree else ""
        rows.append(f"Changed{where}: {some(written.files, 12)}")
    rows.extend(map(_remark, written.remarks[:40]))
    return rows


def nothing_ready(result: NothingReady) -> str:
    rows = [f"Nothing is ready: {line(result.summary, 600)}.", *bullets(result.reasons, 700)]
    if result.output:
        rows.append(quote(result.output[-1500:]))
    rows.extend(written_rows(result.written))
    return "\n".join(rows)


def brief(result: Brief, budget: int = BRIEF_CHARS) -> str:
    claim, item = result.claim, result.dossier.item
    head = [
        f"Locked {line(item.id, 200)} for {claim.handle}",
        *(f"Warning: {line(w, 500)}" for w in result.warnings),
    ]
    others = Section(
        "Also claimed in this worktree",
        bullets(result.neighbours[:5]),
        "memory://claims",
        len(result.neighbours),
    )
    call = f'item="{line(item.id, 200)}", agent="{claim.handle}"'
    foot = [f"When done: finish({call}, summary=…). At a dead end: record_tried. To stop early: unlock."]
    return page(
        [*head, *written_rows(result.written)],
        [*dossier(result.dossier, budget), others],
        foot,
        budget=budget,
    )


def dossier(known: ItemContext, budget: int) -> list[Section]:
    item, plan = known.item, known.plan
    whole = f"memory://tickets/{line(item.id, 200)}"
    facts = _facts(known, budget)
    constraints = [f"Constraint: {text}" for text in plan.constraints] if plan else []
    failed = [seen for seen in known.attempts if seen.record.status != "worked"]
    worked = [seen for seen in known.attempts if seen.record.status == "worked"]
    attempts = "recall(kind=attempt)"
    return [
        Section(f"{line(item.id, 200)}: {line(item.name, 200)}", facts, line(item.path), share=6),
        always(known.pins),
        Section("Sent back", handoff_rows(known.sent_back), whole, share=3),
        Section("Acceptance criteria", bullets(item.acceptance, budget // 6), line(item.path), share=3),
        Section("Already failed: do not repeat", _attempts(failed), attempts, len(failed), share=2),
        Section("Last hand-off", handoff_rows(known.handoff), whole),
        Section("finish will need these `fields`", bullets(item.needs), share=6),
        Section("Keep in mind", bullets([*item.remarks, *constraints]), line(item.path), share=2),
        Section("Rules", bullets(known.rules, 700), "memory://rules"),
        Section("Worked before", _attempts(worked), attempts, len(worked)),
        Section("Related", [record_row(seen) for seen in (*known.notes, *known.related)], "recall"),
    ]


def _facts(known: ItemContext, budget: int) -> list[str]:
    item, plan = known.item, known.plan
    unverified = ", unverified" if item.unverified else ""
    facts = [f"Status: {item.status}{unverified} · {line(item.path)}:{item.line}"]
    if len(item.name) > 200:  # The heading cuts it, and in a task list the name is all that there is.
        facts.append(quote(item.name, budget // 3))
    if item.description.strip():
        facts.append(quote(item.description, budget // 2))
    if item.blocked_by:
        facts.append(f"{item.status.capitalize()}: {line(item.blocked_by, 600)}")
    if item.until:
        facts.append(f"Until: {line(item.until)}")
    facts.append(_tests(known))
    if plan and (plan.goal or plan.title):
        facts.append(f"Plan goal: {line(plan.goal or plan.title)}")
    for label, values in (("Files", item.files), ("Tags", item.tags), ("Depends on", item.depends_on)):
        if values:
            facts.append(f"{label}: {some(values)}")
    return facts


def _attempts(attempts: Sequence[RecordWithCaveats]) -> list[str]:
    return [attempt_row(seen) for seen in attempts[:40]]


def _tests(known: ItemContext) -> str:
    target = line(known.item.test_file) or "the whole suite"
    if known.tests.line:
        where = f" in {line(known.tests.folder)}" if known.tests.folder else ""
        return f"Tests: finish runs {target} with `{line(known.tests.line)}`{where}."
    named = f"{target}; but " if known.item.test_file else ""
    return f"Tests: {named}no test command is approved, so done will be recorded as unverified."


def _signature(seen: RecordWithCaveats, *, with_id: bool = False) -> str:
    details = line(", ".join(filter(None, (seen.record.agent, seen.record.at[:10]))), 100)
    if with_id:
        details = f"{details}; id {line(short(seen.record.id), 160)}".removeprefix("; ")
    return f" ({details})" if details else ""


def _remark(text: str) -> str:
    first, _, rest = text.partition("\n")
    return f"{line(first, 1200)}\n{quote(rest, 6000)}" if rest.strip() else line(first, 1200)
