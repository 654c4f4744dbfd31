"""What the files have in common: ids, dates, header fields and tables. Line numbers count from 1."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ....storage.markdown import HIDDEN, cells, hide_private
from ...api.model import Finding, Severity
from ...common.dates import day_in

ID = r"(?:(?:HUMAN-H|GATE-G)[0-9]+|GATE-ACCEPT|[A-Z]+[0-9]*[a-z]?(?:\.[0-9]+[a-z]?)?)"
TICKET_FILE = re.compile(rf"([0-9]{{2,3}})([a-z]?)_({ID})__[a-z0-9-]+\.md")
DEFERRAL_ID = re.compile(r"(?<![\w-])DF?-[\w.-]*\w")
DISPATCHES = ("headless", "subagent", "manual", "unknown")
TRACE_SCHEMA = "build-trace/1"
ACCEPTANCE_GATE = "GATE-ACCEPT"
DATE = r"\d{4}-\d\d-\d\d"
STAMP = re.compile(rf"(?<!\d){DATE}(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?(?!\d)")
NOTHING = "—"
REMEMBERED_ROWS = 8192
"""A write changes a few rows of a register that has thousands, so what was made of the others is kept."""
ROOT_NAMES = (
    *("README.md", "LEDGER.md", "BUILD_INDEX.md"),
    *("runs", "pr", "readouts", "planning", "reports", "tools", "fixtures", "logs"),
    *("COVERAGE_MATRIX.csv", "CAPSTONE_GAP_ANALYSIS.md", "COMPOSED_E2E_REPORT.md", "CAPSTONE_CLOSURE.md"),
    *("BACKLOG.csv", "BACKLOG.md", "TICKET_VS_SPEC.md", "SPEC_RECONCILIATION_PLAN.md"),
    *("INTEGRATION_PLAN.md", "OPERATIONAL_READINESS.md"),
)

_WORD = re.compile(r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?")
_NUMBER_PREFIX = re.compile(r"[0-9]+[a-z]?_")
_SEPARATOR = re.compile(r"[|: \t\xa0]*+-[-|: \t\xa0]*+")
_FIELD = re.compile(r"[*_]{0,2}([A-Za-z][\w /-]{0,40}?)(?: ?\([^)]{0,200}\))?[*_]{0,2}:[*_]{0,2}(.*)")
_NEXT_FIELD = re.compile(r" [·|] (?=\*\*|[A-Z][\w ]{0,24}:)")
_DEBRIS = re.compile(r"<{7}(?: .*)?|={7}|>{7}(?: .*)?|\|{7} .*|HEAD")


@dataclass(frozen=True)
class Table:
    line: int
    columns: tuple[str, ...]
    """In lower case, without markup."""

    def column(self, *starts: str) -> int | None:
        """The position of the column whose name starts with the earliest of `starts` that any does."""
        return _position(self.columns, starts)


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]
    table: Table
    """The last header above the row, across headings. It has no columns if there is none."""

    def cell(self, *starts: str) -> str:
        position = self.table.column(*starts)
        return self.cells[position] if position is not None and position < len(self.cells) else ""

    @property
    def text(self) -> str:
        return f"| {' | '.join(self.cells)} |"


NO_TABLE = Table(0, ())


def tables(lines: Sequence[str], start: int = 0, end: int | None = None) -> Iterator[Table | Row]:
    """The headers and rows in a slice of lines."""
    table = NO_TABLE
    for index in range(start, len(lines) if end is None else end):
        line = lines[index]
        if not line.lstrip().startswith("|") or _SEPARATOR.fullmatch(line) or _DEBRIS.fullmatch(line):
            continue
        below = lines[index + 1] if index + 1 < len(lines) else ""
        if "|" in below and _SEPARATOR.fullmatch(below):
            yield (table := Table(index + 1, tuple(plain(name).lower() for name in cells(line))))
        else:
            yield Row(index + 1, tuple(cells(line)), table)


def rows(lines: Sequence[str], start: int = 0, end: int | None = None) -> list[Row]:
    return [row for row in tables(lines, start, end) if isinstance(row, Row)]


def plain(text: str) -> str:
    """Text without bold and code marks."""
    return text.replace("*", "").replace("`", "").strip()


def ticket_id(text: str) -> str:
    """The id that opens a cell or a value, without the number or slug of its file name."""
    found = _WORD.match(plain(text).lstrip("[_"))
    return _bare(found[0]) if found else ""


def id_of_file(name: str) -> str:
    stem = name[:-3] if name.lower().endswith(".md") else name
    return re.sub(r"^[0-9]+(?:[a-z]?_|(?=[A-Z]))", "", stem.partition("__")[0]) or name


def words(text: str) -> list[str]:
    """Whatever in a text could be a ticket's id."""
    return [_bare(word) for word in _WORD.findall(text)]


def mentions(text: str, name: str) -> bool:
    """Whether a text holds an id, and not merely a longer one that contains it."""
    return name in text and bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w|[.-]\d)", text))


def header_fields(lines: Sequence[str]) -> dict[str, tuple[int, str]]:
    """The first line and value of each `Name: value`, by its name in lower case. A line may hold several."""
    found: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(lines, 1):
        for piece in (
            _NEXT_FIELD.split(re.sub(r"^\s*(?:[-*+]\s+)?", "", line))
            if ":" in line and line[0] != "#"
            else ()
        ):
            if field := _FIELD.match(piece):
                found.setdefault(field[1].strip().lower(), (number, field[2].strip()))
    return found


def first_stamp(text: str) -> str:
    found = STAMP.search(text)
    return found[0] if found else ""


def first_date(text: str) -> str:
    """The first stamp, or else the first date that is written in another way."""
    return first_stamp(text) or day_in(text)


def is_debris(line: str) -> bool:
    return len(line) < 300 and bool(_DEBRIS.fullmatch(line.rstrip()))


def debris(path: str, lines: Sequence[str]) -> list[Finding]:
    """What a merge left behind in a file that was read all the same."""
    left = [n for n, line in enumerate(lines, 1) if line[:1] in "<=>|H" and is_debris(line)]
    if opened := [n for n in left if lines[n - 1].startswith("<")]:
        message = "it has unresolved merge conflict markers; both sides were read"
        mend = "Resolve the conflict by hand; until then the file is never written."
        return [Finding("BM-READ-01", Severity.ERROR, path, opened[0], message, mend)]
    return [guess(path, n, f"the line {lines[n - 1][:40]!r} is merge debris", "Remove it.") for n in left[:5]]


def unbarred(path: str, lines: Sequence[str]) -> Iterator[Finding]:
    """The tables and rows that are not read, because they do not start with a bar."""
    for number, (above, line) in enumerate(pairwise(lines), 2):
        if line[:1] == "|" or "|" not in line or line.lstrip().startswith("|"):
            continue
        if _SEPARATOR.fullmatch(line) or (above[:1] == "|" and 0 <= above.count("|") - line.count("|") <= 2):
            message = "table rows that do not start with `|` are not read"
            yield guess(path, number, message, "Start and end each row with `|`.")


def guess(path: str, line: int, message: str, mend: str) -> Finding:
    """Something off the grammar that reading skipped or made the best of."""
    return Finding("BM-READ-02", Severity.WARNING, path, line, message, mend)


def private_lines(text: str) -> frozenset[int]:
    """The lines that begin inside a `<private>` span. A record that starts on one is not shown."""
    shown = hide_private(text, keep_lines=True)
    if shown is text:
        return frozenset()
    pairs = enumerate(zip(text.split("\n"), shown.split("\n"), strict=False), 1)
    kept = {
        n for n, (line, seen) in pairs if line == seen or line.find(seen.partition(HIDDEN)[0] or "\n") == 0
    }
    return frozenset(range(1, text.count("\n") + 2)) - kept


@lru_cache(maxsize=1024)
def _position(columns: tuple[str, ...], starts: tuple[str, ...]) -> int | None:
    return next((n for start in starts for n, name in enumerate(columns) if name.startswith(start)), None)


def _bare(word: str) -> str:
    prefix = _NUMBER_PREFIX.match(word)
    return word[prefix.end() if prefix else 0 :].partition("__")[0].removesuffix(".md")
