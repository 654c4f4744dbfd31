"""A build memory as one tree shows it: its parsed files, and where the chain stands.

No one file says what is done. The manifest gives the order of the rows, and a row has *landed*, in the
format's own word, once the index, the ledger's return pass or an entry of its log says so; a gate also
once its readout and the gate table agree. The format cannot take that back, so a ticket is reopened by a
later correction in the log. `Progress` puts these together.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from ....storage.errors import Refusal, Unreadable
from ....storage.trees.tree import Parser, Tree, join
from ...api.model import Finding
from .. import locate
from ..locate import BuildRoot
from .documents import PageFolder, Readout, Run, Ticket, parse_readout, parse_run, parse_ticket, read_folder
from .grammar import plain
from .ledger import Ledger, parse_ledger
from .manifest import ChainRow, Manifest, parse_manifest
from .phase_log import REOPENED, LogEntry
from .registers import BuildIndex, Deferrals, parse_deferrals, parse_index
from .verdicts import OPENING, opened_by_table

PLAN_ID = "build"
T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """Which rows of the chain have landed."""

    rows: Mapping[str, ChainRow]
    """By id, in chain order. Of two rows with one id, the first that is not skipped."""
    landed: frozenset[str]
    reopened: Mapping[str, LogEntry]
    """Landed tickets that are to be worked again, each with the entry that says why."""
    remaining: tuple[ChainRow, ...]
    """The rows that the format takes in turn: not landed, not skipped, not a person's."""

    @property
    def next_id(self) -> str:
        return self.remaining[0].id if self.remaining else "DONE"

    def next_after(self, landing: str) -> str:
        """What `next_id` will be once a row has landed."""
        return next((row.id for row in self.remaining if row.id != landing), "DONE")


class Build:
    """Each file is parsed when first asked for. After changing a draft, make a new `Build` of it."""

    def __init__(self, tree: Tree, root: BuildRoot) -> None:
        self.tree = tree
        self.root = root

    @staticmethod
    def of(tree: Tree) -> "Build":
        root = locate.committed(tree)
        if root is None:
            raise Refusal("This project has no build memory. Create one with `bearings init --layout build`.")
        return Build(tree, root)

    @cached_property
    def ledger(self) -> Ledger:
        return self._register(self.root.ledger, parse_ledger, Ledger)

    @cached_property
    def manifest(self) -> Manifest:
        manifest = self._register(self.root.manifest, parse_manifest, Manifest)
        if all(row.kind for row in manifest.chain):
            return manifest
        return self.tree.derived(
            "build:markers", (manifest, self.tickets), lambda: self._with_markers(manifest)
        )

    @cached_property
    def deferrals(self) -> Deferrals:
        return self._register(self.root.deferrals, parse_deferrals, Deferrals)

    @cached_property
    def index(self) -> BuildIndex:
        return self._register(self.root.index, parse_index, BuildIndex)

    @cached_property
    def tickets(self) -> PageFolder[Ticket]:
        return read_folder(self.tree, self.root.tickets, parse_ticket)

    @cached_property
    def runs(self) -> PageFolder[Run]:
        return read_folder(self.tree, self.root.path("runs"), parse_run)

    @cached_property
    def readouts(self) -> PageFolder[Readout]:
        return read_folder(self.tree, self.root.path("readouts"), parse_readout)

    @cached_property
    def progress(self) -> Progress:
        inputs = self.ledger, self.manifest, self.index, self.readouts
        return self.tree.derived("build:progress", inputs, lambda: _progress(*inputs))

    def ticket_path(self, row: ChainRow) -> str:
        return join(self.root.tickets, row.file)

    def ticket(self, row: ChainRow) -> Ticket | None:
        return self.tickets.pages.get(self.ticket_path(row))

    def readout(self, marker: str) -> Readout | None:
        return next((page for page in self.readouts.pages.values() if page.id == marker), None)

    def run(self, ticket: str) -> Run | None:
        pages = self.runs.pages
        usual = pages.get(self.root.path(f"runs/{ticket}.md"))
        return usual or next(
            (page for path, page in pages.items() if ticket in path and page.id == ticket), None
        )

    def _with_markers(self, manifest: Manifest) -> Manifest:
        """In a table with no kind column, a gate or a person's task may show only in its file's header."""
        chain: list[ChainRow] = []
        for row in manifest.chain:
            ticket = None if row.kind else self.ticket(row)
            kind = plain(ticket.get("kind")).lower().partition(" ")[0] if ticket else ""
            chain.append(replace(row, kind=kind) if kind in ("gate", "human") else row)
        return manifest if tuple(chain) == manifest.chain else replace(manifest, chain=tuple(chain))

    def _register(self, path: str, parser: Parser[T], empty: Callable[..., T]) -> T:
        try:
            found, problems = self.tree.parsed(path, parser, conflicts_ok=True), ()
        except Unreadable as problem:
            found, problems = None, (Finding.unreadable(problem),)
        return found or self.tree.derived(
            f"build:{path}", (repr(problems),), lambda: empty(path, problems=problems)
        )


def _progress(
    ledger: Ledger, manifest: Manifest, index: BuildIndex, readouts: PageFolder[Readout]
) -> Progress:
    rows: dict[str, ChainRow] = {}
    for row in manifest.chain:
        if row.id not in rows or rows[row.id].skipped:
            rows.pop(row.id, None)
            rows[row.id] = row
    landed = {*index.by_ticket, *ledger.returning}
    passed = {page.id for page in readouts.pages.values() if page.verdict in OPENING}
    landed.update(
        gate for gate in passed & opened_by_table(ledger.decisions) if gate in rows and rows[gate].is_gate
    )
    reopened: dict[str, LogEntry] = {}
    for entry in ledger.entries:
        if entry.lands:
            landed.add(entry.ticket)
        if entry.lands or entry.lead.endswith(" restored"):
            reopened.pop(entry.ticket, None)
        elif entry.lead.endswith(" correction") and entry.body.startswith(REOPENED):
            reopened[entry.ticket] = entry
    remaining = (row for row in rows.values() if not (row.id in landed or row.skipped or row.is_human))
    return Progress(rows, frozenset(landed), reopened, tuple(remaining))
