"""Closing a ticket: the index, the ledger, the run ledger, the trace and the deferrals, in step."""

import re
from dataclasses import dataclass

from .... import templates
from ....storage.errors import Refusal
from ...adr.read.index import render_index
from ...api.requests import Closing, Outcome, Write, listed, some
from ..fields import FINISH, FINISH_AT_GATE
from ..read.build import Build
from ..read.grammar import NOTHING, mentions, rows, words
from ..read.holds import clearing, require_reached, unfit
from ..read.items import CLOSE_NEEDS, UNVERIFIED
from ..read.ledger import RETURN_PASS
from ..read.manifest import ChainRow
from ..read.phase_log import ENTRY_BYTES
from ..read.records import named_by
from ..read.registers import is_pending, ticket_column
from . import deferrals, ending, runs, splicing, state
from .composing import run_line
from .ledger import RETURN_COLUMNS, LedgerEdit, state_value

INDEX_COLUMNS = (
    *("seq", "ticket", "kind", "branch", "PR", "base", "landed", "ADRs"),
    *("deferrals opened → closed", "live verification", "evidence", "harness"),
)
_LIVE_OF_LAYER = {
    "engineered": "engineered",
    "fixture-verified": "fixture-only",
    "staging-verified": "staging",
    "live-executed": "live-executed",
    "public": "live-executed",
    "human-completed": "n-a",
}


@dataclass(frozen=True)
class _Facts:
    """What a close records, as the caller gave it or as the files and git show it."""

    branch: str
    base: str
    pr: str
    ci: str
    layer: str
    harness: str
    verify: str
    verified: bool
    deviations: str


def close(write: Write, row: ChainRow, closing: Closing) -> None:
    pending, fields = closing.outcome is Outcome.GATE_PENDING, closing.fields
    build = Build.of(write.files)
    if reason := unfit(build, row):
        raise Refusal(f"{row.id} cannot be closed. {reason}")
    require_reached(build, row)
    declared = FINISH_AT_GATE if pending else FINISH
    declared.allow(fields, f"Closing {row.id}")
    declared.require(fields, CLOSE_NEEDS, f"Closing {row.id}")
    if blocked := build.ledger.get("blockedOn"):
        raise Refusal(
            f'The build is blocked on: {blocked}. First call update(id="{row.id}", status="unblocked").'
        )
    build = state.set_up(write, build)
    facts = _facts(write, build, closing)
    settled = _settle(write, build, row, closing, facts)
    opened = [d.id for d in build.deferrals.rows if d.opened_by == row.id]
    gate, action = fields.get("gate") or "operator", fields.get("action") or f"Decide on: {closing.summary}"
    if pending:
        opened.append(deferrals.await_gate(write, Build(write.files, build.root), row.id, gate, action))
        write.said.append(
            f"{row.id} waits in the return pass, as {opened[-1]}; the chain goes on. "
            f"Tell the operator, and once they have answered call {clearing(row.id)}."
        )
    _add_index_row(
        write, build, row, facts, f"{', '.join(opened) or 'none'} → {', '.join(settled) or 'none'}", closing
    )

    edit = LedgerEdit(write, build)
    following = build.progress.next_after(row.id)
    tip = (
        state_value(facts.branch) if facts.branch != runs.UNKNOWN and "#" not in facts.branch else facts.base
    )
    edit.set(nextTicket=following, lastCompleted=row.id, chainTip=tip)
    if build.ledger.word("projectStatus") in ("NOT_STARTED", "BLOCKED"):
        edit.set(projectStatus="IN_PROGRESS")
    returning = [name for name in build.ledger.returning if name != row.id]
    if pending:
        returning.append(row.id)
    if returning != build.ledger.returning:
        edit.set(returnPass=", ".join(returning) or "(none)")
    if pending:
        rerun = run_line(build.root.from_project(build.ticket_path(row)))
        cells = {"ticket": row.id, "gate": splicing.cell(gate), "what": splicing.cell(action), "re": rerun}
        edit.add_row(RETURN_PASS, RETURN_COLUMNS, {**cells})
    moved = "; ".join(
        f"{verb} {', '.join(ids)}" for verb, ids in (("opened", opened), ("closed", settled)) if ids
    )
    edit.log(row.id, "done", *_entry(facts, closing.summary, moved or "none", tip, following))
    edit.save()

    _close_run(write, build, row, facts, closing)
    _report(write, Build(write.files, build.root), row, facts)


def _facts(write: Write, build: Build, closing: Closing) -> _Facts:
    fields = {name: value.strip() for name, value in closing.fields.items()}
    pr, ci = re.sub(r"(?i)^(?:PR\s*)?#?(?=\d+$)", "#", fields["pr"]), re.sub(r"(?i)^ci:\s*", "", fields["ci"])
    if is_pending(pr):
        raise Refusal(
            f"The index takes no pending pull request ({pr[:60]!r}). Open it first, or give `none`."
        )
    if re.match(r"(?i)(?:fail|red\b)", ci):
        raise Refusal("A ticket does not close on failing CI. Mend it, or finish with outcome=blocked.")
    if re.match(r"(?i)(?:pending|running|queued|TBD)\b", ci):
        raise Refusal("A ticket does not close before CI has finished. Wait for it, then give what it said.")
    if ci.lower() in ("none", "none-declared"):
        ci = "none-declared (locally-green)" if closing.verified else "none-declared"
    layer = fields.get("layer") or "engineered"
    if layer not in _LIVE_OF_LAYER:
        raise Refusal(f"{layer[:60]!r} is no layer. There are: {', '.join(_LIVE_OF_LAYER)}.")
    return _Facts(
        fields.get("branch") or write.branch or runs.UNKNOWN,
        fields.get("base") or build.ledger.get("chainTip") or runs.UNKNOWN,
        pr,
        ci,
        layer,
        fields.get("harness", ""),
        fields.get("verify", ""),
        closing.verified,
        fields.get("deviations") or "none reported",
    )


def _settle(write: Write, build: Build, row: ChainRow, closing: Closing, facts: _Facts) -> list[str]:
    """Mark the deferrals in `closes` done, and give them with those that were settled during the work."""
    named = list(dict.fromkeys(listed(closing.fields.get("closes", ""))))
    deferrals.settle(write, build, named, f"{row.id}, PR {facts.pr}")
    recorded = " ".join(one.row.cell("deferrals").partition("→")[2] for one in build.index.rows)
    earlier = (one.id for one in build.deferrals.rows if not one.owed and one.waits_for(row.id))
    return list(dict.fromkeys([*named, *(name for name in earlier if not mentions(recorded, name))]))


def _add_index_row(
    write: Write, build: Build, row: ChainRow, facts: _Facts, deferrals: str, closing: Closing
) -> None:
    pending = closing.outcome is Outcome.GATE_PENDING
    values: splicing.Columns = {
        ("seq", "#"): _seq(build, row),
        "ticket": row.id,
        "kind": row.kind or "ticket",
        "branch": splicing.cell(facts.branch),
        "pr": splicing.cell(facts.pr),
        "base": splicing.cell(facts.base),
        "landed": write.today,
        "adr": splicing.cell(closing.fields.get("adrs") or _adrs(build, row.id)),
        "deferral": deferrals,
        "live": "gate-pending" if pending else _LIVE_OF_LAYER[facts.layer],
        "evidence": f"{runs.run_path(build, row.id).removeprefix(build.root.path(''))}#evidence",
        "harness": splicing.cell(facts.harness or runs.UNKNOWN),
    }
    add_landings(write, build.root.index, [values])


def _seq(build: Build, row: ChainRow) -> str:
    """The row's number in the chain where the index goes by those, such as `3a`; else the next number."""
    landings, rows_by_id = build.index.rows, build.progress.rows
    last = rows_by_id.get(landings[-1].ticket) if landings else None
    follows_chain = last is not None and last.number == landings[-1].seq
    if follows_chain and row.number[:1].isdigit() and all(one.seq != row.number for one in landings):
        return row.number
    numbers = (re.match(r"[0-9]{1,9}", one.seq) for one in landings)
    return str(max((int(number[0]) for number in numbers if number), default=0) + 1)


def add_landings(write: Write, path: str, landings: list[splicing.Columns]) -> None:
    """Add index rows under the last header, or under a new one if that is some other table's."""
    lines = (
        write.files.text(path) or templates.render("build_memory/BUILD_INDEX.md", build_name="Build")
    ).split("\n")
    table = splicing.last_table(lines)
    fits = table and ticket_column(table) is not None and table.column("pr") is not None
    columns = table.columns if table and fits else INDEX_COLUMNS
    header = [] if fits else ["", *splicing.header_lines(columns)]
    splicing.append(lines, [*header, *(splicing.row_for(columns, values) for values in landings)])
    write.files.write(path, "\n".join(lines))


def _adrs(build: Build, ticket: str) -> str:
    """The ADRs that name the ticket as theirs."""
    lines = [line for line in render_index(build.tree, build.root.adr).split("\n") if ticket in line]
    own = (row for row in rows(lines) if len(row.cells) > 3 and ticket in words(row.cells[2]))
    return ", ".join(row.cells[0][1:].partition("]")[0] for row in own) or NOTHING


def _entry(facts: _Facts, summary: str, deferrals: str, tip: str, following: str) -> list[str]:
    """The parts of the log entry. The summary gets the room that is left; the run ledger has all of it."""

    def short(text: str, size: int = 120) -> str:
        return splicing.clipped(text, size, "·*")

    before = [short(facts.branch), f"PR {short(facts.pr)}", short(facts.base)]
    after = [
        _verification(facts, short(facts.verify, 200)),
        f"**Deferrals:** {short(deferrals, 200)}",
        f"**Deviations:** {short(facts.deviations, 200)}",
        f"chainTip → {short(tip)}",
        f"next → {following}",
        f"ci: {short(facts.ci)}",
        f"layer: {facts.layer}",
        f"harness: {short(facts.harness or runs.UNKNOWN)}",
    ]
    room = ENTRY_BYTES - 120 - len(" · ".join([*before, *after]).encode())
    return [*before, short(summary, room), *after]


def _verification(facts: _Facts, said: str) -> str:
    if facts.verified:
        return f"**Verify:** {said or 'the tests passed'}"
    return f"{UNVERIFIED} (no test was run{f'; reported: {said}' if said else ''})"


def _close_run(write: Write, build: Build, row: ChainRow, facts: _Facts, closing: Closing) -> None:
    stamps = {
        "Base": facts.base,
        "Branch": facts.branch,
        "Harness": facts.harness,
        "Closed": write.stamp,
        "ci": facts.ci,
    }
    escaped = {name: splicing.inline(value, "·|") for name, value in stamps.items() if value}
    said = {"Deviations": closing.fields.get("deviations"), "Verdict": closing.verdict}
    more = (f" · **{name}:** {splicing.inline(value, '·')}" for name, value in said.items() if value)
    evidence = _verification(facts, splicing.inline(facts.verify, "·")) + "".join(more)
    runs.close_run(write, build, row, escaped, evidence, closing.summary)
    runs.trace(write, build, row.id, "gate-pending" if closing.outcome is Outcome.GATE_PENDING else "done")
    ticket = build.ticket(row)
    title = splicing.inline(ticket.title if ticket else row.scope)
    write.files.create(
        build.root.path(f"pr/{row.id}.md"), f"# {row.id}: {title}\n\n{splicing.block(closing.summary)}\n"
    )


def _report(write: Write, build: Build, row: ChainRow, facts: _Facts) -> None:
    write.said.append(f"Commit subject: docs(build): close {row.id}")
    declared = build.ledger.get("harness")
    if facts.harness and declared and facts.harness != declared:
        write.said.append(
            f"The ledger's harness stays {declared}. To change it, ask the operator and call "
            'update(id="build", fields={"harness": …, "answer": …, "channel": …}).'
        )
    if owed := [d.id for d in build.deferrals.owed if d.waits_for(row.id)]:
        write.said.append(
            f"Still open, though they waited for {row.id}: {some(owed, 20)}. Settle them with `update`."
        )
    if named := [d.id for d in named_by(build, build.ticket(row)) if d.id not in owed]:
        write.said.append(
            f"Still open, though {row.id} names them: {some(named, 20)}. Tell the operator why."
        )
    ending.after_landing(write, build)
