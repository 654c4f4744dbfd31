"""The order of the chain, and what keeps a row from being worked."""

from itertools import takewhile

from ....storage.errors import Refusal
from ....storage.markdown import hide_private
from ...api.model import Gate
from ...api.requests import some
from .build import PLAN_ID, Build
from .documents import Ticket
from .grammar import ACCEPTANCE_GATE, mentions, ticket_id
from .manifest import ChainRow


def queue(build: Build) -> list[ChainRow]:
    """The rows still to work: reopened ones, the one that the ledger names, then the table's order."""
    progress, named = build.progress, ticket_id(build.ledger.get("nextTicket"))
    again = [
        row for row in progress.rows.values() if row.id in progress.reopened and row.id in progress.landed
    ]
    return again + sorted(progress.remaining, key=lambda row: row.id != named)


def stoppage(build: Build) -> str:
    """Why no ticket may start, and what would help; empty if one may."""
    ledger = build.ledger
    if not ledger.keys:
        return f"{ledger.path} is missing or has no readable state. Restore it, or run `init --layout build`."
    if reason := ledger.get("blockedOn"):
        subject = next((row.id for row in queue(build)), PLAN_ID)
        mend = f'update(id="{subject}", status="unblocked", note=<what changed>)'
        return f"The build is blocked on: {reason}. Once that is mended, call {mend}."
    if ledger.paused:
        resume = f'update(id="{PLAN_ID}", status="in_progress")'
        return f"The operator paused the build. When they say to go on, call {resume}."
    return ""


def unfit(build: Build, row: ChainRow) -> str:
    """Why a row is not work that an agent can take; empty if it is."""
    ticket = build.ticket(row)
    if row.is_gate or row.is_human:
        return (
            f"{_standing(build, row)}Only {gate_of(row, ticket).decider} can settle {row.id}. "
            "Ask, never assume; then call "
            f'update(id="{row.id}", status="passed", fields={{"answer": <their words>, "channel": <where>}}).'
        )
    if ticket is None:
        return f"{build.ticket_path(row)} is missing or unreadable. Restore it, or mend the manifest's row."
    if ticket.skeleton or (row.kind == "skeleton" and not ticket.run_line):
        return (
            f"{row.id} is only a skeleton. Write it out with "
            f'update(id="{row.id}", fields={{"kind": "ticket", "description": …, "acceptance": …}}).'
        )
    return ""


def require_reached(build: Build, row: ChainRow) -> None:
    """Refuse a row that stands behind a gate which is still shut."""
    order = queue(build)
    ahead = order[: order.index(row)] if row in order else ()
    if gate := next((other for other in ahead if other.is_gate), None):
        raise Refusal(f"{row.id} stands behind {gate.id}, which is still shut. {unfit(build, gate)}")


def clearing(ticket: str) -> str:
    """The call that takes a ticket out of the return pass."""
    return f'update(id="{ticket}", status="passing", fields={{"answer": <their words>, "channel": <where>}})'


def barring(build: Build, gate: str) -> list[str]:
    """The deferrals that keep a gate from passing."""
    return [d.id for d in build.deferrals.owed if d.status == "OPEN" and mentions(d.row.text, gate)]


def gate_of(row: ChainRow, ticket: Ticket | None) -> Gate:
    criterion = (ticket and ticket.criterion) or row.scope or "none is written down"
    decider = ticket and (ticket.get("decider") or ticket.get("owner") or ticket.decider)
    return Gate(hide_private(criterion), decider or "the operator")


def _standing(build: Build, row: ChainRow) -> str:
    """What to know about a gate before troubling the person who decides it."""
    readout, said = build.readout(row.id), ""
    if readout and readout.status == "NOT-PASSABLE":
        said += f"It was last judged NOT-PASSABLE: see {readout.path}. "
    elif readout and readout.verdict == "PENDING" and not readout.status:
        said += f"Its last reading left it PENDING: see {readout.path}. "
    # Every open marker comes here, and only the next one is worth a search of all the deferrals.
    if row.is_gate and queue(build)[:1] == [row] and row.id != ACCEPTANCE_GATE:
        owed = barring(build, row.id)
        said += f"It cannot pass while these deferrals are OPEN: {some(owed)}. " if owed else ""
        if left := [name for name in _left_open(build, row) if name not in owed]:
            said += f"Its phase left these deferrals OPEN, so put them to the decider: {some(left)}. "
    return said


def _left_open(build: Build, gate: ChainRow) -> list[str]:
    """The OPEN deferrals of the tickets since the gate before, but for those that wait for a later row."""
    chain = list(build.progress.rows.values())
    position = chain.index(gate)
    phase = {row.id for row in takewhile(lambda row: not row.is_gate, reversed(chain[:position]))}
    later = {row.id for row in chain[position + 1 :]}
    opened = (one for one in build.deferrals.owed if one.status == "OPEN" and one.opened_by in phase)
    shown = (one for one in opened if one.row.line not in build.deferrals.private)
    return [one.id for one in shown if later.isdisjoint(one.tickets)]
