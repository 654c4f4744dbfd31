"""Planning: a new round of the chain, rows inserted into it, or one row split into several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from ....storage import escaping
from ....storage.errors import Refusal
from ....storage.markdown import hide_private
from ....storage.trees.tree import inside, join
from ...api.requests import NewPlan, Write
from .. import locate
from ..fields import NEW_PLAN
from ..read.build import PLAN_ID, Build
from ..read.grammar import ACCEPTANCE_GATE, plain, ticket_id
from ..read.manifest import ChainRow
from . import drafting, gates, manifest, setup, splicing
from .composing import NewRow, compose
from .ledger import LedgerEdit, state_value
from .state import round_id

_PLACINGS = ("after", "before", "split")
_TAIL_KINDS = ("capstone", "reconcile", "docs")


@dataclass(frozen=True)
class _Place:
    """Where new rows go: after the first `position` rows of the chain."""

    position: int
    new_round: int = 0
    split: ChainRow | None = None


def plan(write: Write, request: NewPlan) -> str:
    NEW_PLAN.allow(request.fields, "A plan in the build layout")
    if request.parent or request.from_idea:
        raise Refusal(
            "A plan in the build layout takes no `parent` or `from_idea`. Give its tickets as `items`."
        )
    if request.replaces:
        request = _as_split(request)
    if not request.items:
        raise Refusal("A plan in the build layout needs `items`: one for each ticket, in the order of work.")
    root = locate.committed(write.files) if write.files.is_dir(locate.intended(write.files).folder) else None
    if root is None or not (write.files.is_file(root.manifest) and write.files.is_file(root.ledger)):
        setup.init(write, request.title)
    build = _configure(write, Build.of(write.files), request)
    place, ids = _place(build, request), drafting.Ids(write, build, request.items)
    new_rows = drafting.new_rows(build, ids, request.items, place.split.id if place.split else "")
    if place.split:
        new_rows[0] = _inheriting(build, place.split, new_rows[0])
    if not place.new_round:
        new_rows = _in_phase(build.manifest.chain[max(place.position - 1, 0)], new_rows)
    _require_earlier(build, place, new_rows)
    work = [new_row for new_row in new_rows if new_row.kind in ("ticket", "skeleton")]
    ending = request.fields.get("tail") or ("minimal" if place.new_round and len(work) > 1 else "none")
    new_rows += drafting.tail(ids, ending, new_rows[-1].id)
    _write_rows(write, build, request, place, new_rows)
    _record(write, Build(write.files, build.root), build, request, place, new_rows)
    if any(item.priority is not None for item in request.items):
        write.said.append("The chain is worked in table order, so `priority` has no effect here.")
    return PLAN_ID


def _as_split(request: NewPlan) -> NewPlan:
    """The chain's order and the split's own record say what the items inherit, so they need not."""
    items = tuple(replace(item, priority=None) for item in request.items)
    return replace(request, items=items, fields={**request.fields, "split": request.replaces})


def context(build: Build) -> dict[str, object]:
    """The placeholders that concern the whole build."""
    return {
        "build_name": splicing.inline(build.manifest.title.removesuffix(" manifest") or "the build"),
        "spec_path": splicing.inline(build.ledger.get("canonicalSpec")) or "the spec",
        "req_id_pattern": build.manifest.requirement_pattern or "its own requirement ids",
        "root": build.root.from_project(build.root.folder),
        "tickets": build.root.from_project(build.root.tickets),
    }


def _configure(write: Write, build: Build, request: NewPlan) -> Build:
    if spec := request.fields.get("spec") or request.from_file:
        path = inside(write.files.location, spec)
        if not write.files.is_file(path):
            raise Refusal(f"The spec {path} is no file. Write it first, or correct the path.")
        edit = LedgerEdit(write, build)
        edit.set(canonicalSpec=state_value(build.root.from_project(path)))
        edit.save()
    if (pattern := request.fields.get("req_id_pattern")) and pattern != build.manifest.requirement_pattern:
        if build.manifest.requirement_pattern or not pattern.isprintable():
            raise Refusal(
                f"req_id_pattern is one line, and set once. Change it in {build.root.manifest} itself."
            )
        lines = splicing.text_of(write.files, build.root.manifest).split("\n")
        splicing.append(
            lines,
            [f"req_id_pattern: {pattern}"],
            0,
            next((n for n, x in enumerate(lines) if x[:3] == "## "), None),
        )
        write.files.write(build.root.manifest, "\n".join(lines))
    if request.goal and not _is_placed(request):
        manifest.add_under(write, build, "goal", "Goal", ["", splicing.block(request.goal)])
    return Build(write.files, build.root)


def _is_placed(request: NewPlan) -> bool:
    """It is an insert or a split, whose goal is its reason and not that of the whole build."""
    return any(request.fields.get(name) for name in _PLACINGS)


def _place(build: Build, request: NewPlan) -> _Place:
    chain, progress = build.manifest.chain, build.progress
    named = {name: request.fields[name] for name in _PLACINGS if request.fields.get(name)}
    if len(named) > 1:
        raise Refusal(f"Give only one of the fields {' and '.join(named)}.")
    for how, name in named.items():
        if not (row := progress.rows.get(name)):
            raise Refusal(f"`{how}` names {name[:60]!r}, which is no row of the chain.")
        if how != "split":
            return _Place(chain.index(row) + (how == "after"))
        if row not in progress.remaining or row.is_gate or len(request.items) < 2:
            raise Refusal(
                f"Only a ticket that has not landed can be split, and into two items or more: {name}."
            )
        return _Place(chain.index(row) + 1, split=row)
    if not chain or not (progress.remaining or request.id == PLAN_ID):
        current = int(round_id(build).removeprefix("ROUND"))
        return _Place(len(chain), max([current, *(1 + (row.round or current) for row in chain)]))
    tail = (row for row in progress.remaining if row.kind in _TAIL_KINDS or row.id == ACCEPTANCE_GATE)
    return _Place(next(map(chain.index, tail), len(chain)))


def _inheriting(build: Build, whole: ChainRow, first: NewRow) -> NewRow:
    ticket = build.ticket(whole)
    names = map(ticket_id, ticket.get("depends on").split(",")) if ticket else ()
    inherited = [name for name in names if name in build.progress.rows]
    return replace(first, depends_on=tuple(dict.fromkeys((*inherited, *first.depends_on))))


def _in_phase(neighbour: ChainRow, new_rows: Sequence[NewRow]) -> list[NewRow]:
    """Inserted rows belong to the phase of the row beside them, unless they name their own."""
    phase = escaping.from_cell(plain(neighbour.row.cell("phase"))).strip("—- ")
    return [replace(new_row, fields={"phase": phase, **new_row.fields}) for new_row in new_rows]


def _require_earlier(build: Build, place: _Place, new_rows: Sequence[NewRow]) -> None:
    later = {row.id for row in build.manifest.chain[place.position :]}
    for new_row in new_rows:
        if ahead := [name for name in new_row.depends_on if name in later]:
            raise Refusal(
                f"{new_row.id} would stand before {ahead[0]}, which it depends on. "
                f'Give the field after="{ahead[0]}".'
            )


def _prefixes(build: Build, place: _Place) -> Iterator[str]:
    """File numbers: the next ones at the end of the chain, and within it, letters after the row above."""
    chain = build.manifest.chain

    def numbers(files: Sequence[str]) -> list[int]:
        return [int(found[0]) for file in files if (found := re.match(r"[0-9]{1,3}(?=[a-z]?_)", file))]

    def stem_of(row: ChainRow) -> str:
        """Where the files have no numbers, the table's own stand in for them."""
        return row.file if numbers([row.file]) else f"{row.number}_"

    names = [*build.tree.entries(build.root.tickets), *map(stem_of, chain)]
    # Where numbers are padded to three digits, a shorter one would sort far from its neighbours.
    width = 3 if any(re.match(r"0[0-9]{2}[a-z]?_", row.file) for row in chain) else 2
    if place.position == len(chain) and not place.split:
        yield from (f"{number:0{width}}" for number in range(max(numbers(names), default=0) + 1, 1000))
        above = 999
    else:
        above = max(numbers([stem_of(row) for row in chain[: place.position]]), default=0)
    used = {name.partition("_")[0].lstrip("0") for name in names}
    stem = f"{above:0{width}}"
    yield from (stem + letter for letter in ascii_lowercase if (stem + letter).lstrip("0") not in used)
    while True:
        yield stem


def _write_rows(
    write: Write, build: Build, request: NewPlan, place: _Place, new_rows: Sequence[NewRow]
) -> None:
    chain, total = build.manifest.chain, len(build.manifest.chain) + len(new_rows)
    own = [new_row for new_row in new_rows if not new_row.tail]
    values = context(build) | {"ticket_count": len(own), "last_ticket": own[-1].id}
    rows: list[splicing.Columns] = []
    for new_row, prefix in zip(new_rows, _prefixes(build, place), strict=False):
        file, label = (
            f"{prefix}_{new_row.id}__{escaping.slug(hide_private(new_row.title))}.md",
            re.sub(r"^0+(?=[0-9])", "", prefix),
        )
        path = join(build.root.tickets, file)
        if not write.files.create(
            path, compose(new_row, build.root.from_project(path), f"{label} of {total}", values)
        ):
            raise Refusal(f"{path} exists, though the chain does not list it. Move it away, then call again.")
        if new_row.kind == "gate":
            write.files.create(
                build.root.path(f"readouts/{new_row.id}.md"), gates.new_readout(new_row.id, new_row.criterion)
            )
        cells = {
            "file": f"`{file}`",
            "phase": splicing.cell(new_row.fields.get("phase") or "1"),
            "kind": new_row.kind,
        }
        gate = "STOP" if new_row.kind == "gate" else ""
        rows.append(
            {("#", "seq"): label, **cells, ("scope", "title"): splicing.cell(new_row.title), "gate": gate}
        )
    near = chain[max(place.position - 1, 0)] if chain else None
    number = place.new_round or round_id(build).removeprefix("ROUND")
    banner = f"### Round {number} — {write.today} · {splicing.inline(request.title or 'further tickets')}"
    if near is None or place.new_round:
        manifest.add_rows(write, build, rows, None, None, banner)
    else:
        line = near.line if place.position else near.line - 1
        if near.round is None and near.row.table.line and place.position < len(chain):
            # A banner at the new rows would cut the table in two, and head all the old rows below them.
            manifest.add_rows(write, build, rows, line, near, "")
            manifest.add_banner(write, build, near.row.table.line, f"### Round {number}")
        else:
            manifest.add_rows(write, build, rows, line, near, "" if near.round is not None else banner)
    for new_row in (new_row for new_row in new_rows if new_row.kind in ("gate", "human")):
        title = "Milestone gates" if new_row.kind == "gate" else "Human prerequisites"
        manifest.add_under(
            write, build, title, title, [f"- {new_row.id}: {splicing.clipped(new_row.criterion, 400)}"]
        )


def _record(
    write: Write, build: Build, old: Build, request: NewPlan, place: _Place, new_rows: Sequence[NewRow]
) -> None:
    names = splicing.clipped(", ".join(new_row.id for new_row in new_rows), 900)
    reason = ": ".join(filter(None, (request.title, request.goal if _is_placed(request) else "")))
    why, whole = splicing.clipped(reason, 400, "·"), splicing.inline(reason)
    edit = LedgerEdit(write, build)
    if place.split:
        manifest.skip(write, build, build.progress.rows[place.split.id], "superseded-by-split")
        manifest.note_extension(write, build, f"{place.split.id} split into {names}. {whole}".strip())
        if not request.replaces:
            write.said.append(f"{place.split.id} is no item any more. If you hold it, call unlock on it.")
        edit.log(place.split.id, "split", f"into {names}", why)
    elif place.new_round:
        if f"ROUND{place.new_round}" != round_id(build):
            edit.open_round(place.new_round)
        edit.log(f"ROUND{place.new_round}", "round", f"planned {names}", why)
    else:
        where = f"after {old.manifest.chain[place.position - 1].id}" if place.position else "at the start"
        manifest.note_extension(write, build, f"{names} inserted {where}. {whole}".strip())
        edit.log(new_rows[0].id, "inserted", f"{names} {where}", why)
    progress, named = Build(write.files, build.root).progress, ticket_id(old.ledger.get("nextTicket"))
    chosen = named != old.progress.next_id and any(row.id == named for row in progress.remaining)
    if named != "SETUP" and not chosen:
        edit.set(nextTicket=progress.next_id)
    if old.ledger.word("projectStatus") == "DONE":
        edit.set(projectStatus="IN_PROGRESS")
    edit.save()
