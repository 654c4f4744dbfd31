"""The two tables that only grow: DEFERRALS.md and BUILD_INDEX.md."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ...api.model import Finding
from ...common.dates import unclear
from .grammar import (
    DEFERRAL_ID,
    REMEMBERED_ROWS,
    Row,
    Table,
    debris,
    first_stamp,
    guess,
    plain,
    private_lines,
    rows,
    tables,
    ticket_id,
    unbarred,
    words,
)

DEFERRAL_STATUSES = ("OPEN", "PARTIAL", "DONE", "WONTFIX", "ACCEPTED-SKELETON")
LIVE_WORDS = ("live-executed", "staging", "fixture-only", "engineered", "n-a", "n/a", "gate-pending", "run")
UNBLOCKED_BY = ("unblock", "trigger", "closes when", "blocked")

_STATUS = re.compile(rf"(?<![A-Z-])({'|'.join(DEFERRAL_STATUSES)})(?![A-Z-])", re.I)
_QUALIFIED_STATUS = re.compile(rf"\W*({'|'.join(DEFERRAL_STATUSES)})-", re.I)
_CHANGE = re.compile(rf"(?:{'|'.join(DEFERRAL_STATUSES)}|DEFERRED-AGAIN)[\s*(:,—-]{{1,6}}([0-9]\S*)")
_PENDING = re.compile(r"(?i)\b(?:pending|TBD)\b")


@dataclass(frozen=True)
class Deferral:
    id: str
    row: Row
    status: str
    """As best it can be read; empty if it cannot."""
    strict_status: str
    strict: bool
    """The format's other tools see the row too."""

    @property
    def owed(self) -> bool:
        return self.status in ("OPEN", "PARTIAL", "")

    @property
    def opened_by(self) -> str:
        return self.id.partition("-")[2].rpartition("-")[0]

    @property
    def unblocked_by(self) -> str:
        return self.row.cell(*UNBLOCKED_BY)

    @cached_property
    def tickets(self) -> tuple[str, ...]:
        """The words that may name who owes it: what it waits for, then the ticket that opened it."""
        return tuple(dict.fromkeys((*words(self.unblocked_by), self.opened_by)))

    def waits_for(self, ticket: str) -> bool:
        return ticket in self.tickets and ticket in words(self.unblocked_by)

    @property
    def unscheduled(self) -> bool:
        """It waits for a person, and does not say for whom or until when."""
        if not self.owed or plain(self.row.cell("kind")).upper() != "P":
            return False
        return not all(label in self.unblocked_by.lower() for label in ("owner:", "trigger:"))


@dataclass(frozen=True)
class Deferrals:
    path: str
    rows: tuple[Deferral, ...] = ()
    private: frozenset[int] = frozenset()
    problems: tuple[Finding, ...] = ()

    @cached_property
    def owed(self) -> list[Deferral]:
        return [deferral for deferral in self.rows if deferral.owed]


@dataclass(frozen=True)
class IndexRow:
    ticket: str
    row: Row

    @property
    def seq(self) -> str:
        return plain(self.row.cell("seq", "#"))

    @property
    def misshapen(self) -> bool:
        return 0 < len(self.row.table.columns) != len(self.row.cells)

    @property
    def pr_pending(self) -> bool:
        return is_pending(self.row.cell("pr"))


@dataclass(frozen=True)
class BuildIndex:
    path: str
    rows: tuple[IndexRow, ...] = ()
    private: frozenset[int] = frozenset()
    problems: tuple[Finding, ...] = ()

    @cached_property
    def by_ticket(self) -> dict[str, IndexRow]:
        return {landing.ticket: landing for landing in self.rows}


def parse_deferrals(path: str, text: str) -> Deferrals:
    lines = text.split("\n")
    found = [deferral for row in rows(lines) if (deferral := _deferral_in(row))]
    problems = [*debris(path, lines), *unbarred(path, lines)]
    problems += (doubt for one in found for doubt in _unclear_date(path, one.row, one.row.cells[-1]))
    if odd := [deferral for deferral in found if not deferral.strict]:
        message = f"rows with ids off the grammar were read anyway: {len(odd)}, the first {odd[0].id}"
        problems.append(guess(path, odd[0].row.line, message, "Leave them; name new ones D-<TICKET>-<n>."))
    return Deferrals(path, tuple(found), private_lines(text), tuple(problems))


@lru_cache(maxsize=REMEMBERED_ROWS)
def _deferral_in(row: Row) -> Deferral | None:
    if not (name := DEFERRAL_ID.match(plain(row.cells[0]))):
        return None
    strict = _STATUS.search(row.cells[-1])
    status = _QUALIFIED_STATUS.match(row.cells[-1]) or strict
    statuses = (found[1].upper() if found else "" for found in (status, strict))
    return Deferral(name[0], row, next(statuses), next(statuses), row.cells[0].startswith("D-"))


def parse_index(path: str, text: str) -> BuildIndex:
    lines = text.split("\n")
    found: list[IndexRow] = []
    column: int | None = 1
    for row in tables(lines):
        if isinstance(row, Table):
            column = ticket_column(row)
        elif column is not None and column < len(row.cells) and (ticket := ticket_id(row.cells[column])):
            found.append(IndexRow(ticket, row))
    doubts = (doubt for one in found for doubt in _unclear_date(path, one.row, one.row.cell("landed")))
    problems = (*debris(path, lines), *unbarred(path, lines), *doubts)
    return BuildIndex(path, tuple(found), private_lines(text), problems)


def _unclear_date(path: str, row: Row, cell: str) -> tuple[Finding, ...]:
    return unclear(path, row.line, cell[:40]) if len(cell) > 7 and not first_stamp(cell) else ()


def ticket_column(table: Table) -> int | None:
    """Where a table of landings names its ticket; None for any other table."""
    return table.column("ticket")


def status_dates(cell: str) -> list[str]:
    """The dates on which a deferral's status changed, as against those that its evidence mentions."""
    return [stamp for found in _CHANGE.finditer(cell) if (stamp := first_stamp(found[1]))]


def is_pending(pr: str) -> bool:
    return bool(_PENDING.search(pr))
