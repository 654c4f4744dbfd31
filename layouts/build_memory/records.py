"""The registers as records, one for each row or entry, so that no reply ever holds a whole register."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b

from ...storage import escaping
from ...storage.markdown import hide_private
from ..model import Kind, Part, Record
from .build import Build
from .grammar import NOTHING, Row, first_stamp, ticket_id, words
from .ledger import Ledger
from .registers import BuildIndex, Deferral, Deferrals

_TITLE_CHARS = 100


def register_parts(build: Build) -> list[Part]:
    ledger, manifest, deferrals, index = build.ledger, build.manifest, build.deferrals, build.index
    derived = build.tree.derived
    return [
        derived("build:ledger", (ledger,), lambda: _part(ledger_records(ledger), ledger)),
        derived("build:deferrals", (deferrals, manifest), lambda: _part(_deferrals(build), deferrals)),
        derived("build:index", (index,), lambda: _part(_landings(index), index)),
        derived(
            "build:manifest",
            (manifest,),
            lambda: Part(manifest.path, records=manifest.records, problems=manifest.problems),
        ),
    ]


def owed_by(build: Build) -> Mapping[str, Sequence[Deferral]]:
    """The open deferrals of each ticket: those that it opened, and those that wait for it."""

    def grouped() -> dict[str, list[Deferral]]:
        tickets: dict[str, list[Deferral]] = {}
        for deferral in (d for d in build.deferrals.owed if d.row.line not in build.deferrals.private):
            for name in dict.fromkeys((deferral.opened_by, *words(deferral.unblocked_by))):
                tickets.setdefault(name, []).append(deferral)
        return tickets

    return build.tree.derived("build:owed", (build.deferrals,), grouped)


def deferral_text(deferral: Deferral) -> str:
    row = deferral.row
    fallback = next((cell for cell in row.cells[1:-1] if len(cell) > 1), "")
    return escaping.from_cell(row.cell("item", "what", "deferred item") or fallback)


def ledger_records(ledger: Ledger) -> Iterator[Record]:
    path, seen = ledger.path, Counter[str]()

    def name(prefix: str, text: str) -> str:
        """Entries have no ids of their own; their text is the one thing that never changes."""
        base = f"{prefix}-{blake2b(text.encode(errors='replace'), digest_size=4).hexdigest()}"
        seen[base] += 1
        return base if seen[base] == 1 else f"{base}~{seen[base]}"

    for bullet in ledger.findings:
        date = first_stamp(bullet.text[:40])
        text = escaping.from_inline(bullet.text[2:].removeprefix(f"{date} — "))
        id = name("finding", bullet.text)
        yield Record(id, Kind.NOTE, _title(text), text, path, bullet.line, date, tags=("finding",))
    for row in ledger.decisions:
        title = escaping.from_cell(f"Gate decision: {row.cell('ticket')} {row.cell('gate')}")
        at, item = first_stamp(row.cells[0]), ticket_id(row.cell("ticket"))
        yield Record(name("gate", row.text), Kind.LOG, title, _labelled(row), path, row.line, at, item=item)
    for row in ledger.return_pass:
        item = ticket_id(row.cells[0])
        id, title = name("return", row.text), f"Return pass: {item}"
        yield Record(id, Kind.DOCUMENT, title, _labelled(row), path, row.line, item=item)
    for entry in ledger.entries:
        id, text = name("log", entry.text), escaping.from_inline(entry.body)
        yield Record(id, Kind.LOG, _title(entry.lead), text, path, entry.line, entry.date, item=entry.ticket)
    for section in ledger.other:
        heading, _, body = section.text.partition("\n")
        yield Record(name("section", heading), Kind.DOCUMENT, heading[3:], body.strip(), path, section.line)


def _part(records: Iterator[Record], register: Ledger | Deferrals | BuildIndex) -> Part:
    shown = tuple(record for record in records if record.line not in register.private)
    return Part(register.path, records=shown, problems=register.problems)


def _deferrals(build: Build) -> Iterator[Record]:
    tickets, seen = {row.id for row in build.manifest.chain}, Counter[str]()
    for deferral in build.deferrals.rows:
        seen[deferral.id] += 1
        named = (*words(deferral.unblocked_by), deferral.opened_by)
        text, row = deferral_text(deferral), deferral.row
        yield Record(
            deferral.id if seen[deferral.id] == 1 else f"{deferral.id}~{seen[deferral.id]}",
            Kind.DEFERRAL,
            _title(text),
            f"{text}\n\n{_labelled(row, but=(deferral.id, escaping.cell(text), 'OPEN'))}".strip(),
            build.deferrals.path,
            row.line,
            first_stamp(row.cells[-1]),
            item=next((name for name in named if name in tickets), ""),
            status=deferral.status,
            open=deferral.owed,
        )


def _landings(index: BuildIndex) -> Iterator[Record]:
    seen = Counter[str]()
    for landing in index.rows:
        ticket, row = landing.ticket, landing.row
        seen[ticket] += 1
        id = f"landed-{ticket}" if seen[ticket] == 1 else f"landed-{ticket}~{seen[ticket]}"
        at = first_stamp(row.cell("landed"))
        yield Record(
            id, Kind.DOCUMENT, f"{ticket} landed", _labelled(row), index.path, row.line, at, item=ticket
        )


def _labelled(row: Row, but: Sequence[str] = ()) -> str:
    labels = row.table.columns
    pairs = (
        zip(labels, row.cells, strict=True) if len(labels) == len(row.cells) else (("", c) for c in row.cells)
    )
    kept = (f"{label}: {cell}" if label else cell for label, cell in pairs if cell not in ("", NOTHING, *but))
    return escaping.from_cell("\n".join(kept))


def _title(text: str) -> str:
    line = hide_private(text).strip().partition("\n")[0]
    return line if len(line) <= _TITLE_CHARS else f"{line[: _TITLE_CHARS - 1]}…"
