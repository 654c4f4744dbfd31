"""The chain as work items. It is serial: only the ledger's next ticket is ever free to start."""

import re
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_lowercase

from ....storage import escaping
from ....storage.markdown import hide_private
from ...api.model import Item, Kind, Outline, Part, Plan, Record, Status
from ...api.requests import listed, some
from .build import PLAN_ID, Build
from .documents import Ticket
from .grammar import Row, mentions, plain, ticket_id, words
from .holds import clearing, gate_of, queue, stoppage, unfit
from .manifest import ChainRow
from .orientation import is_resolved, latest_entries, standing_rules
from .records import deferral_text, finding_id, named_by, owed_by
from .registers import Deferral

CLOSE_NEEDS = {
    "pr": "the pull request's number or URL, or `none`",
    "ci": "what CI said, such as `pass #3@9ac3e10 (test 101)`, or `none` if there is no CI",
}
ANSWER_NEEDS = {"answer": "the person's own words", "channel": "where they said it, such as chat or email"}
UNVERIFIED = "**Verify:** unverified"
SKIPPED = "skipped"

_OPTIONAL = (
    "`finish` also takes the fields harness (<harness>/<model-id>/<tier>; else recorded as unknown), "
    "closes (deferral ids), verify, layer and deviations."
)
_SHOWN_DEFERRALS, _SHOWN_RULES = 12, 6
# Header fields that limit what a run may touch, each with the values that need no mention.
_LIMITS = {"Live stage": ("none", "offline-only"), "Production mutations": ("none",)}
_SAYS_UNVERIFIED = re.compile(r"\*\*Verify(?::\*\*|\*\*:)\s+[Uu]nverified")


def chain_part(build: Build) -> Part:
    inputs = build.ledger, build.manifest, build.index, build.deferrals, build.tickets, build.readouts
    return build.tree.derived("build:chain", inputs, lambda: _Chain(build).part())


class _Chain:
    def __init__(self, build: Build) -> None:
        self.build = build
        self.queue = queue(build)
        self.turns = {row.id: turn for turn, row in enumerate(self.queue)}
        self.owed = owed_by(build)
        self.replaced = _replaced(build)
        self.further_on = self._further_on()
        self.rules = standing_rules(build.ledger)
        done = {entry.ticket: entry for entry in build.ledger.entries if entry.done}
        self.unverified = {ticket for ticket, entry in done.items() if _SAYS_UNVERIFIED.search(entry.text)}

    def part(self) -> Part:
        build, manifest = self.build, self.build.manifest
        title = manifest.title.removesuffix(" manifest") or "Build"
        status = build.ledger.word("projectStatus")
        plan = Plan(PLAN_ID, title, manifest.path, manifest.goal, manifest.rules, status=status)
        items, skipped = tuple(self._items()), tuple(self._skipped())
        return Part("build:chain", (plan,), items, skipped, tuple(self._outlines()))

    def _skipped(self) -> Iterator[Record]:
        """A row that is out of the order is no item, but can still be read and taken up by its id."""
        build = self.build
        for row in build.progress.rows.values():
            if row.skipped and row.id not in build.index.by_ticket:
                text = f"Skipped: {escaping.from_cell(row.row.cells[-1])}. See {build.ticket_path(row)}."
                title = row.scope or row.id
                yield Record(
                    row.id, Kind.DOCUMENT, title, text, build.manifest.path, row.line, status=SKIPPED
                )

    def _items(self) -> Iterator[Item]:
        last_landed: tuple[str, ...] = ()
        for position, row in enumerate(self.build.progress.rows.values(), 1):
            if row.skipped and row.id not in self.build.index.by_ticket:
                continue
            turn = self.turns.get(row.id)
            if row.is_human:
                before = (self.further_on[row.id],) if row.id in self.further_on else ()
            else:
                before = (self.queue[turn - 1].id,) if turn else last_landed
            yield self._item(row, position, before)
            if turn is None and not row.is_human:
                last_landed = (row.id,)

    def _further_on(self) -> dict[str, str]:
        """A person's open tasks that the chain has yet to reach, each with the open row above it."""
        ticket = self.build.ticket(self.queue[0]) if self.queue else None
        needed_now = words(ticket.get("depends on")) if ticket else []
        found: dict[str, str] = {}
        above = ""
        for row in self.build.progress.rows.values():
            if row.id in self.turns:
                above = row.id
            is_owed = row.is_human and not row.skipped and self._status(row) is not Status.PASSING
            if is_owed and above and row.id not in needed_now:
                found[row.id] = above
        return found

    def _item(self, row: ChainRow, position: int, depends_on: tuple[str, ...]) -> Item:
        build, ticket, status = self.build, self.build.ticket(row), self._status(row)
        marker, is_open = row.is_gate or row.is_human, status is not Status.PASSING
        stopped = stoppage(build) if self.turns.get(row.id) == 0 else ""
        needs = ANSWER_NEEDS if marker else CLOSE_NEEDS
        return Item(
            row.id,
            (ticket and ticket.title) or row.scope or row.id,
            status,
            PLAN_ID,
            ticket.path if ticket else build.manifest.path,
            1 if ticket else row.line,
            (ticket and ticket.description) or row.scope,
            ticket.acceptance if ticket else (),
            depends_on,
            position,
            ticket.get("test file") if ticket else "",
            listed(ticket.get("files")) if ticket and "files" in ticket.fields else (),
            listed(ticket.get("tag")) if ticket and "tag" in ticket.fields else (),
            hold=(stopped or unfit(build, row)) if is_open else "",
            gate=gate_of(row, ticket) if marker else None,
            unverified=not is_open and row.id in self.unverified,
            needs=tuple(f"{name}: {what}" for name, what in needs.items()) if is_open else (),
            blocked_by=self._blocked_by(row),
            remarks=tuple(self._remarks(row, ticket) if is_open else self._afterwords(row)),
            follows_file_order=True,
            split_from=tuple(old.id for old in self.replaced.get(row.id, ())),
        )

    def _status(self, row: ChainRow) -> Status:
        progress, turn = self.build.progress, self.turns.get(row.id)
        if row.is_human:
            ticket, readout = self.build.ticket(row), self.build.readout(row.id)
            done = row.id in progress.landed or (ticket and ticket.ticked) or (readout and readout.accepted)
            return Status.PASSING if done else Status.UNTESTED
        if turn is None:
            return Status.PASSING
        if turn == 0 and self.build.ledger.get("blockedOn"):
            return Status.BLOCKED
        again = progress.reopened.get(row.id)
        return Status.FAILING if again and again.body.startswith("reopened as failing") else Status.UNTESTED

    def _blocked_by(self, row: ChainRow) -> str:
        reason = self.build.ledger.get("blockedOn") if self._status(row) is Status.BLOCKED else ""
        return _short(escaping.from_inline(reason.removeprefix(f"{row.id}: ")))

    def _remarks(self, row: ChainRow, ticket: Ticket | None) -> Iterator[str]:
        build = self.build
        if again := build.progress.reopened.get(row.id):
            yield f"It landed before and was {_short(escaping.from_inline(again.body))}"
        for old in self.replaced.get(row.id, ()):
            yield f"It takes over from {old.id}: read {build.ticket_path(old)} too."
        if self.rules and not (row.is_gate or row.is_human):
            yield f"The rules at the head of {build.ledger.path} bind this work, and stand whole there."
            yield from self.rules[:_SHOWN_RULES]
        owed = self._owed(row)
        yield from _owed_lines(owed)
        yield from _owed_lines([one for one in named_by(build, ticket) if one not in owed], "Names")
        if self.turns.get(row.id) != 0 or row.is_gate or ticket is None:
            return
        for name in words(ticket.get("depends on")):
            other = build.progress.rows.get(name)
            if other and other.is_human and self._status(other) is not Status.PASSING:
                yield f"A person has yet to do {name}; if that stops you, finish with outcome=gate_pending."
        for decision in build.ledger.decisions:
            if ticket_id(decision.cell("ticket")) == row.id and decision.line not in build.ledger.private:
                yield _decided(decision)
        for name, harmless in _LIMITS.items():
            value = ticket.get(name.lower())
            if value and plain(value).lower().rstrip(".") not in harmless:
                yield _short(f"{name}: {plain(value)}", 380)
        tip = build.ledger.get("chainTip")
        yield f"Read {ticket.path} in full." + (f" Branch from {tip}." if tip and tip[0] not in "(<" else "")
        yield _OPTIONAL
        if len(build.manifest.rules) > _SHOWN_RULES:
            yield f"The {len(build.manifest.rules)} constraints stand whole in {build.manifest.path}."

    def _afterwords(self, row: ChainRow) -> Iterator[str]:
        if row.id in self.build.ledger.returning:
            yield "It closed with a gate pending, and waits in the return pass for the operator."
            yield from _owed_lines(self._owed(row))

    def _owed(self, row: ChainRow) -> Sequence[Deferral]:
        if not row.is_gate:
            names = (row.id, *(old.id for old in self.replaced.get(row.id, ())))
            return list({d.row.line: d for name in names for d in self.owed.get(name, ())}.values())
        deferrals = self.build.deferrals
        return [
            d for d in deferrals.owed if d.row.line not in deferrals.private and mentions(d.row.text, row.id)
        ]

    def _outlines(self) -> Iterator[Outline]:
        ledger = self.build.ledger
        if self.rules:
            yield Outline(f"Standing rules, from the head of {ledger.path}", tuple(self.rules))
        yield Outline("Build state", tuple(self._state()))
        if waiting := _return_pass(self.build):
            lines = (f"{name}: {_short(what)}" for name, what in waiting.items())
            yield Outline("Return pass", (*lines, f"Once the operator has answered: {clearing('<ticket>')}."))
        shown = (bullet for bullet in ledger.findings if bullet.line not in ledger.private)
        if findings := [bullet for bullet in shown if not is_resolved(bullet.text)]:
            newest = (_short(escaping.from_inline(bullet.text[2:])) for bullet in reversed(findings[-3:]))
            covers = tuple(finding_id(bullet.text) for bullet in findings[-3:])
            yield Outline(f"Open findings ({len(findings)}, newest first)", tuple(newest), covers)
        entries, in_order = latest_entries(self.build, 3)
        if entries:
            order = (
                "newest first" if in_order else "newest first, by date and chain: the file is out of order"
            )
            newest = (_short(escaping.from_inline(entry.text[2:])) for entry in entries)
            yield Outline(f"Phase log ({order})", tuple(newest))

    def _state(self) -> Iterator[str]:
        ledger = self.build.ledger

        def values(*names: str) -> str:
            return " · ".join(f"{name}: {_short(ledger.get(name))}" for name in names if ledger.get(name))

        yield values("projectStatus", "nextTicket", "lastCompleted", "round", "updatedAt") or "No state."
        named, actual = ticket_id(ledger.get("nextTicket")), self.queue[0].id if self.queue else "DONE"
        if named not in (actual, "SETUP") and self.build.manifest.chain:
            yield f"By the chain, the next ticket is {actual}."
        progress = self.build.progress
        unlanded = (row for row in progress.rows.values() if row.id not in progress.landed)
        if words_found := [f"{row.id} ({row.bare_skip!r})" for row in unlanded if row.bare_skip]:
            yield (
                f"Skipped for a word in the last cell of the chain's row: {some(words_found, 5)}. "
                "Reword a row that is still to be done."
            )
        yield from _set_aside(self.build)
        if later := [f"{task} (after {above})" for task, above in self.further_on.items()]:
            yield f"Tasks for a person, further on in the chain: {some(later, 5)}."
        if stopped := stoppage(self.build):
            yield _short(stopped, 500)
        if self.build.manifest.chain and not self.queue and ledger.word("projectStatus") != "DONE":
            yield f'Every row has landed. update(id="{PLAN_ID}", status="done") ends it, or says why not.'
        if not self.build.manifest.chain:
            yield 'The chain has no tickets yet: add them with plan(layout="build").'
        if settings := values("chainTip", "autonomy", "mergePolicy", "harness", "canonicalSpec"):
            yield settings


def _set_aside(build: Build) -> Iterator[str]:
    """Dropped and deferred rows are no items, so they are counted here."""
    rows = (row for row in build.progress.rows.values() if row.id not in build.progress.landed)
    marks = {row.id: row.row.cells[-1].lower() for row in rows if row.skipped and not row.bare_skip}
    deferred = [id for id, mark in marks.items() if "deferred(" in mark]
    dropped = [id for id, mark in marks.items() if "deferred(" not in mark and "superseded-by" not in mark]
    for word, ids in (("deferred", deferred), ("dropped", dropped)):
        if ids:
            yield f"{len(ids)} {word}: {some(ids, 5)}."


def _replaced(build: Build) -> Mapping[str, Sequence[ChainRow]]:
    """For a ticket, the rows that were split into it or superseded by it, however many steps back."""
    rows = build.progress.rows
    splits = {entry.ticket: entry.body for entry in build.ledger.entries if entry.lead.endswith(" split")}
    found: dict[str, list[ChainRow]] = {}
    for old in (row for row in rows.values() if row.skipped and "superseded" in row.row.cells[-1].lower()):
        named = words(f"{old.row.cells[-1]} {splits.get(old.id, '').partition(' · ')[0]}")
        parts = (f"{old.id}{letter}" for letter in ascii_lowercase)
        for heir in {*named, *parts} & rows.keys() - {old.id}:
            found.setdefault(heir, []).extend([*found.get(old.id, ()), old])
    return found


def _return_pass(build: Build) -> Mapping[str, str]:
    ledger = build.ledger
    tasks = {
        ticket_id(r.cells[0]): r.cell("what") for r in ledger.return_pass if r.line not in ledger.private
    }
    return {name: escaping.from_cell(tasks.get(name, "see RETURN PASS")) for name in ledger.returning[::-1]}


def _decided(decision: Row) -> str:
    """One gate may have many items, and a bare "yes" means nothing without its own."""
    item = _short(escaping.from_cell(decision.cell("item")), 120).strip("—- ")
    gate, answer = (escaping.from_cell(decision.cell(name)) for name in ("gate", "answer"))
    about = f" ({item})" if item else ""
    return f"Decided, {_short(gate, 60)}{about}: {_short(answer, 200)}"


def _owed_lines(owed: Sequence[Deferral], verb: str = "Owes") -> Iterator[str]:
    for deferral in owed[:_SHOWN_DEFERRALS]:
        proof = escaping.from_cell(deferral.row.cell("how to verify", "verif"))
        status = deferral.status or "no status"
        line = f"{verb} deferral {deferral.id} ({status}): {_short(deferral_text(deferral))}"
        yield line + (f" — verify: {_short(proof)}" if plain(proof).strip("—-") else "")
    if rest := owed[_SHOWN_DEFERRALS:]:
        yield f'{verb} {len(rest)} more deferrals; recall(kind="deferral") lists them.'


def _short(text: str, length: int = 240) -> str:
    line = " ".join(hide_private(text).split())
    return line if len(line) <= length else f"{line[: length - 1]}…"
