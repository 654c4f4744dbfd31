"""Rules on the deferrals, the index, run ledgers, traces and readouts."""

import json
from collections.abc import Iterator
from typing import Any, cast

from ...api.checking import Fault
from ...common.dates import instant
from ..read.documents import GUARD_PHRASE
from ..read.grammar import ACCEPTANCE_GATE, DISPATCHES, STAMP, TRACE_SCHEMA, first_stamp, mentions, plain
from ..read.ledger import LOG
from ..read.registers import DEFERRAL_STATUSES, LIVE_WORDS, status_dates
from .subject import CHECKS, ERROR, WARNING, Subject, is_future

_OUTCOMES = ("done", "blocked", "gate-pending", "abandoned")
_TRACE = ".trace.jsonl"
_HARNESS_AT_END = (
    "Add `- **Harness:** <harness>/<model-id>/<tier>` at its end, since a closed run only grows."
)
_CLOCK_MEND = "Take dates from the UTC clock; mark a planned one `future-ok: scheduled: <reason>`."


@CHECKS["deferrals"].rule(
    "BM-DEFER-01", ERROR, "Settle the row by putting a dated status in front of the old one."
)
def deferrals_are_sound(subject: Subject) -> Iterator[Fault]:
    """A deferral has a status and an id of its own, and is not OPEN while naming a gate that has passed. An
    owed row of kind P with no owner or trigger is a warning, as is any fault in a row with an unusual id."""
    path, seen = subject.deferrals.path, set[str]()
    passed = [
        page.id for page in subject.readouts.pages.values() if page.passed and page.id.startswith("GATE-")
    ]
    for deferral in subject.deferrals.rows:
        name, line, level = deferral.id, deferral.row.line, ERROR if deferral.strict else WARNING
        if not deferral.strict_status:
            mend = f"Start its last cell with one of {', '.join(DEFERRAL_STATUSES)}."
            yield Fault(path, line, f"{name} has no recognised status", name, level, mend)
        if name in seen:
            yield Fault(
                path, line, f"the id {name} is used twice", name, level, "Give the later row a new id."
            )
        seen.add(name)
        if passed and deferral.strict_status == "OPEN" and "GATE-" in (text := deferral.row.text):
            for gate in (gate for gate in passed if gate != ACCEPTANCE_GATE and mentions(text, gate)):
                yield Fault(path, line, f"{name} is OPEN and names {gate}, which has passed", name, level)
        if deferral.unscheduled:
            mend = "Add `owner:` and `trigger:` to its unblocked-by cell."
            yield Fault(
                path, line, f"{name} waits for a person, but lacks an owner or a trigger", name, WARNING, mend
            )


@CHECKS["index"].rule("BM-INDEX-01", ERROR, "Add the index row, or the run ledger, that the close left out.")
def done_is_indexed(subject: Subject) -> Iterator[Fault]:
    """A ticket that the log calls done has an index row, and a run ledger or a pull request text. For an
    entry with markup this is guarded in the last log and a warning in earlier ones; off the grammar, a
    warning."""
    ledger, last, root = subject.ledger, subject.ledger.section(LOG), subject.root
    indexed = subject.index.by_ticket
    evidence = {page.id for page in subject.runs.pages.values()}
    for ticket, entry in {entry.ticket: entry for entry in ledger.entries if entry.closes_ticket}.items():
        evidenced = ticket in evidence or subject.tree.is_file(root.path(f"pr/{ticket}.md"))
        if ticket in indexed and evidenced:
            continue
        marked = any(mark in entry.text.partition("\n")[0] for mark in "*_`")
        level = ERROR if not marked else subject.guarded if last and entry.log == last.line else WARNING
        level = level if entry.strict_id else WARNING
        if ticket not in indexed:
            line = subject.index.rows[-1].row.line if subject.index.rows else 1
            yield Fault(
                root.index, line, f"the log says that {ticket} is done, but it has no row", ticket, level
            )
        if not evidenced:
            message = f"{ticket} is done, but there is no runs/{ticket}.md or pr/{ticket}.md"
            yield Fault(ledger.path, entry.line, message, ticket, level)


@CHECKS["index"].rule(
    "BM-INDEX-01", WARNING, "Rows are not rewritten: note the right value in a correction entry."
)
def index_rows_are_sound(subject: Subject) -> Iterator[Fault]:
    """An index row has its header's cell count, a fresh seq, a known live verification, and a real pull
    request once its run is closed."""
    index, seqs = subject.index, set[str]()
    subject.counts["build-index-rows"] = (
        len(index.rows),
        sum(bool(one.row.table.columns) for one in index.rows),
    )
    for landing in index.rows:
        row, ticket = landing.row, landing.ticket
        if landing.misshapen:
            message = (
                f"the {ticket} row has {len(row.cells)} cells under a header of {len(row.table.columns)}"
            )
            yield Fault(index.path, row.line, message, ticket)
            continue
        if landing.seq in seqs and landing.seq.strip("—-"):
            yield Fault(index.path, row.line, f"the {ticket} row repeats seq {landing.seq}", ticket)
        seqs.add(landing.seq)
        live = plain(row.cell("live verification"))
        if row.table.column("live verification") is not None and not live.startswith(LIVE_WORDS):
            message = f"the live verification of {ticket} starts with none of {', '.join(LIVE_WORDS)}"
            yield Fault(index.path, row.line, message, ticket)
        if landing.pr_pending and (run := subject.run(ticket)) and run.closed:
            yield Fault(index.path, row.line, f"the run of {ticket} is closed, but its PR is pending", ticket)


@CHECKS["readout"].rule("BM-INDEX-03", ERROR, f"Add a line at its end that says: {GUARD_PHRASE}.")
def readouts_are_guarded(subject: Subject) -> Iterator[Fault]:
    """New files only. A readout holds the guard phrase."""
    readouts = subject.readouts.pages.values()
    subject.counts["readout-guard"] = len(readouts), len(readouts)
    for page in (page for page in readouts if not page.guarded):
        yield Fault(page.path, 1, f"{page.name} lacks the guard phrase", page.id, subject.if_new(page.path))


@CHECKS["harness"].rule(
    "BM-HARNESS-01", ERROR, "Add `- **Harness:** <harness>/<model-id>/<tier>` to its header."
)
def runs_name_their_harness(subject: Subject) -> Iterator[Fault]:
    """New files only. A run ledger has a Harness line."""
    runs = subject.runs.pages.values()
    subject.counts["run-harness"] = len(runs), len(runs)
    for page in (page for page in runs if not page.has_harness):
        mend = _HARNESS_AT_END if page.closed else ""
        yield Fault(
            page.path, 1, f"{page.name} has no Harness line", page.id, subject.if_new(page.path), mend
        )


@CHECKS["trace"].rule("BM-TRACE-01", ERROR, f"Write one {TRACE_SCHEMA} object on each line.")
def traces_are_valid(subject: Subject) -> Iterator[Fault]:
    """Each line of a trace is a valid attempt."""
    judged = 0
    for path in (path for path in subject.files(subject.root.path("runs")) if path.endswith(_TRACE)):
        for number, line in enumerate(subject.text(path).split("\n"), 1):
            judged += bool(line.strip())
            if line.strip() and (fault := _trace_fault(line)):
                yield Fault(path, number, fault, path.rpartition("/")[2].removesuffix(_TRACE))
    subject.counts["trace"] = judged, judged


@CHECKS["trace"].rule("BM-TRACE-01", WARNING, "Add a line for the attempt that closed it.")
def closed_runs_are_traced(subject: Subject) -> Iterator[Fault]:
    """With the guards on, a new run that is closed has a trace."""
    for run in subject.runs.pages.values():
        if run.closed and not subject.tree.is_file(run.path[:-3] + _TRACE) and subject.is_new(run.path):
            yield Fault(run.path, run.fields["closed"][0], f"{run.name} is closed, but has no trace", run.id)


@CHECKS["clock"].rule("BM-CLOCK-01", WARNING, _CLOCK_MEND)
def nothing_from_the_future(subject: Subject) -> Iterator[Fault]:
    """No log entry, gate row, `updatedAt`, deferral status or run stamp is dated in the future."""
    for path, line, what, stamp, text in _stamps(subject):
        if is_future(stamp, subject.now) and "future-ok" not in text:
            yield Fault(path, line, f"{what} is dated {stamp}, which is in the future")


@CHECKS["index"].rule("BM-CLOCK-01", WARNING, _CLOCK_MEND)
def nothing_lands_in_the_future(subject: Subject) -> Iterator[Fault]:
    """No index row has landed in the future."""
    for landing in subject.index.rows:
        stamp = first_stamp(landing.row.cell("landed"))
        if is_future(stamp, subject.now) and "future-ok" not in landing.row.text:
            message = f"{landing.ticket} landed on {stamp}, which is in the future"
            yield Fault(subject.index.path, landing.row.line, message, landing.ticket)


def _stamps(subject: Subject) -> Iterator[tuple[str, int, str, str, str]]:
    ledger = subject.ledger
    if (key := ledger.key("updatedAt")) and key.line <= len(ledger.head):
        yield ledger.path, key.line, "updatedAt", first_stamp(key.value), ledger.head[key.line - 1]
    for row in ledger.decisions:
        yield ledger.path, row.line, "a gate decision", first_stamp(row.cells[0]), row.text
    for entry in ledger.entries:
        yield ledger.path, entry.line, f"the {LOG} entry {entry.lead[:60]!r}", entry.date, entry.text
    for deferral in subject.deferrals.rows:
        for stamp in status_dates(deferral.row.cells[-1]):
            yield (
                subject.deferrals.path,
                deferral.row.line,
                f"the status of {deferral.id}",
                stamp,
                deferral.row.text,
            )
    for run in subject.runs.pages.values():
        for name in (name for name in ("started", "closed") if name in run.fields):
            line, value = run.fields[name]
            yield run.path, line, name.capitalize(), first_stamp(value), value


def _trace_fault(line: str) -> str:
    try:
        parsed = json.loads(line)
    except (ValueError, RecursionError):
        return "the line is not JSON"
    if not isinstance(parsed, dict):
        return "the line is not a JSON object"
    attempt = cast(dict[str, Any], parsed)
    for name, allowed in (("schema", (TRACE_SCHEMA,)), ("outcome", _OUTCOMES), ("dispatch", DISPATCHES)):
        if attempt.get(name) not in allowed:
            return f"{name} is {str(attempt.get(name))[:40]!r}, not one of {', '.join(allowed)}"
    stamp, usage = str(attempt.get("recorded_at")), attempt.get("usage")
    if not (isinstance(attempt.get("ticket"), str) and attempt["ticket"]):
        return "it names no ticket"
    if not (STAMP.fullmatch(stamp) and instant(stamp)):
        return "recorded_at is not an ISO time"
    return "" if isinstance(usage, dict) and "source" in usage else "usage has no source"
