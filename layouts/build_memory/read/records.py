"""The registers as records, one for each row or entry, so that no reply ever holds a whole register."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b

from ....storage import escaping
from ....storage.markdown import hide_private
from ....storage.trees.tree import Tree
from ...api.model import Kind, Part, Record
from ...common.sections import Distinct
from .build import Build
from .documents import Ticket
from .grammar import NOTHING, REMEMBERED_ROWS, Row, first_date, first_stamp, plain, ticket_id
from .ledger import Ledger
from .phase_log import LogEntry
from .registers import BuildIndex, Deferral, Deferrals, IndexRow

_TITLE_CHARS = 100


def register_parts(build: Build) -> list[Part]:
    manifest, deferrals, index = build.manifest, build.deferrals, build.index

    def deferral_part() -> Part:
        tickets = {row.id for row in manifest.chain}
        owing = (next((name for name in one.tickets if name in tickets), "") for one in deferrals.rows)
        return _part(
            deferrals, (_deferral(deferrals.path, *pair) for pair in zip(deferrals.rows, owing, strict=True))
        )

    def index_part() -> Part:
        return _part(index, (_landing(index.path, landing) for landing in index.rows))

    def manifest_part() -> Part:
        return Part(manifest.path, records=manifest.records, problems=manifest.problems)

    return [
        ledger_part(build.tree, build.ledger),
        build.tree.derived("build:deferrals", (deferrals, manifest), deferral_part),
        build.tree.derived("build:index", (index,), index_part),
        build.tree.derived("build:manifest", (manifest,), manifest_part),
    ]


def ledger_part(tree: Tree, ledger: Ledger) -> Part:
    return tree.derived("build:ledger", (ledger,), lambda: _part(ledger, _ledger_records(ledger)))


def owed_by(build: Build) -> Mapping[str, Sequence[Deferral]]:
    """The open deferrals of each ticket: those that wait for it, and those that it opened."""

    def grouped() -> dict[str, list[Deferral]]:
        tickets: dict[str, list[Deferral]] = {}
        for deferral in (d for d in build.deferrals.owed if d.row.line not in build.deferrals.private):
            for name in deferral.tickets:
                tickets.setdefault(name, []).append(deferral)
        return tickets

    return build.tree.derived("build:owed", (build.deferrals,), grouped)


def named_by(build: Build, ticket: Ticket | None) -> list[Deferral]:
    """The open deferrals that a ticket takes on. A row written before the ticket cannot name it."""
    if ticket is None or not ticket.deferrals:
        return []
    deferrals = build.deferrals

    def by_id() -> dict[str, Deferral]:
        return {one.id: one for one in deferrals.owed if one.row.line not in deferrals.private}

    owed = build.tree.derived("build:owed by id", (deferrals,), by_id)
    return [owed[name] for name in ticket.deferrals if name in owed]


def finding_id(text: str) -> str:
    return _id("finding", text)


def deferral_text(deferral: Deferral) -> str:
    row = deferral.row
    fallback = next((cell for cell in row.cells[1:-1] if len(cell) > 1), "")
    return escaping.from_cell(row.cell("item", "what", "deferred item") or fallback)


def _part(register: Ledger | Deferrals | BuildIndex, records: Iterable[Record]) -> Part:
    distinct, shown = Distinct(), list[Record]()
    for record in (record for record in records if record.line not in register.private):
        id = distinct(record.id)
        shown.append(record if id == record.id else replace(record, id=id))
    return Part(register.path, records=tuple(shown), problems=register.problems)


def _ledger_records(ledger: Ledger) -> Iterator[Record]:
    path = ledger.path
    for bullet in ledger.findings:
        date = first_stamp(bullet.text[:40])
        id, text = (
            finding_id(bullet.text),
            escaping.from_inline(bullet.text[2:].removeprefix(f"{date} — ")),
        )
        yield Record(id, Kind.NOTE, _title(text), text, path, bullet.line, date, tags=("finding",))
    for row in ledger.decisions:
        title = escaping.from_cell(f"Gate decision: {row.cell('ticket')} {row.cell('gate')}")
        at, item = first_date(row.cells[0]), ticket_id(row.cell("ticket"))
        yield Record(_id("gate", row.text), Kind.LOG, title, _labelled(row), path, row.line, at, item=item)
    for row in ledger.return_pass:
        id, item = _id("return", row.text), ticket_id(row.cells[0])
        yield Record(id, Kind.DOCUMENT, f"Return pass: {item}", _labelled(row), path, row.line, item=item)
    yield from (_log_entry(path, entry) for entry in ledger.entries)
    for section in ledger.other:
        heading, _, body = section.text.partition("\n")
        yield Record(_id("section", heading), Kind.DOCUMENT, heading[3:], body.strip(), path, section.line)


@lru_cache(maxsize=REMEMBERED_ROWS)
def _log_entry(path: str, entry: LogEntry) -> Record:
    id, text = _id("log", entry.text), escaping.from_inline(entry.body)
    return Record(id, Kind.LOG, _title(entry.lead), text, path, entry.line, entry.date, item=entry.ticket)


@lru_cache(maxsize=REMEMBERED_ROWS)
def _deferral(path: str, deferral: Deferral, owing: str) -> Record:
    text, row = deferral_text(deferral), deferral.row
    # An id cell may carry markup, or the kind's letter as in `D-T1-1 (V)`. More than that is worth showing.
    remark = plain(row.cells[0]).removeprefix(deferral.id).strip(" ()")
    said = (row.cells[0] if len(remark) <= 1 else "", escaping.cell(text), "OPEN", "Open", "open")
    return Record(
        deferral.id,
        Kind.DEFERRAL,
        _title(text),
        f"{text}\n\n{_labelled(row, but=said)}".strip(),
        path,
        row.line,
        first_date(row.cells[-1]),
        item=owing,
        status=deferral.status,
        open=deferral.owed,
    )


@lru_cache(maxsize=REMEMBERED_ROWS)
def _landing(path: str, landing: IndexRow) -> Record:
    ticket, row = landing.ticket, landing.row
    id, at = f"landed-{ticket}", first_date(row.cell("landed"))
    return Record(id, Kind.DOCUMENT, f"{ticket} landed", _labelled(row), path, row.line, at, item=ticket)


def _id(prefix: str, text: str) -> str:
    """Entries have no ids of their own; their text is the one thing that never changes."""
    return f"{prefix}-{blake2b(text.encode(errors='replace'), digest_size=4).hexdigest()}"


def _labelled(row: Row, but: Sequence[str] = ()) -> str:
    columns = row.table.columns
    labels = [f"{name}: " for name in columns] if len(columns) == len(row.cells) else [""] * len(row.cells)
    kept = (
        label + cell for label, cell in zip(labels, row.cells, strict=True) if cell not in ("", NOTHING, *but)
    )
    return escaping.from_cell("\n".join(kept))


def _title(text: str) -> str:
    line = hide_private(text).strip().partition("\n")[0]
    return line if len(line) <= _TITLE_CHARS else f"{line[: _TITLE_CHARS - 1]}…"
