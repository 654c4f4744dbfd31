"""00_MANIFEST.md: the chain of tickets, in the order in which they are worked."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from ....storage import escaping
from ....storage.markdown import Document, list_entries, visible
from ...api.model import Finding, Record
from ...common.sections import sections
from .grammar import Row, Table, debris, guess, id_of_file, plain, rows, tables, unbarred

CHAIN, EXTENSIONS, REQUIREMENTS = r"\W*the\s+chain", r"\W*plan\s+extensions", r"\W*requirement.id"
ROUND_BANNER = re.compile(r"\W*Round\s+(\d{1,6})\b", re.I)
SKIP_MARK = re.compile(r"superseded-by\(|superseded-by-split|deferred\(|\bunused\b", re.I)

_BARE_SKIP = re.compile(r"(?<![\w-])(?:superseded|deferred|skipped|withdrawn|dropped)(?![\w-])", re.I)
_UNUSED_IN_PROSE = re.compile(r"\bunused(?= [\w`])", re.I)
_FILE = re.compile(r"(?<![0-9A-Za-z_.-])[0-9A-Za-z_.-]+\.md")
_KINDS = ("ticket", "human", "gate", "skeleton", "capstone", "reconcile", "docs")


@dataclass(frozen=True)
class ChainRow:
    id: str
    file: str
    row: Row
    kind: str
    """Empty where the table has no such column, or a word of its own in it."""
    round: int | None
    skipped: bool
    bare_skip: str
    """The word that skips it, if that is not one of the format's marks."""

    @property
    def line(self) -> int:
        return self.row.line

    @property
    def number(self) -> str:
        return plain(self.row.cell("#", "seq"))

    @property
    def is_human(self) -> bool:
        return self.id.startswith("HUMAN-H") or self.kind == "human"

    @property
    def is_gate(self) -> bool:
        return self.kind == "gate" or (self.id.startswith("GATE-") and self.kind != "ticket")

    @property
    def scope(self) -> str:
        return escaping.from_cell(self.row.cell("scope", "title"))


@dataclass(frozen=True)
class Manifest:
    path: str
    title: str = ""
    goal: str = ""
    chain: tuple[ChainRow, ...] = ()
    companions: frozenset[str] = frozenset()
    requirement_pattern: str = ""
    literal_from: int | None = None
    requirement_rows: tuple[tuple[Row, int | None], ...] = ()
    """Each with the round of the banner above it, if there is one."""
    rules: tuple[str, ...] = ()
    records: tuple[Record, ...] = ()
    problems: tuple[Finding, ...] = ()


def parse_manifest(path: str, text: str) -> Manifest:
    document = Document(text)
    lines, problems = document.lines, [*debris(path, document.lines), *unbarred(path, document.lines)]
    chain: list[ChainRow] = []
    for heading in (h for h in document.headings if h.level == 2 and re.match(CHAIN, h.title, re.I)):
        for row in tables(lines, heading.start, heading.end):
            if isinstance(row, Table):
                continue
            if file := _FILE.search(lines[row.line - 1]):
                chain.append(_chain_row(file[0], row, round_at(document, row.line)))
            elif row.table.column("file", "ticket file") is not None:
                problems.append(guess(path, row.line, "a chain row names no file", "Name its `.md` file."))
    index = document.heading(REQUIREMENTS, 2)
    indexed = rows(lines, index.start, index.end) if index else []
    literal_from = _setting(text, "req_index_literal_from")
    shown = visible(text)
    title, goal = shown.top, shown.heading("goal", 2)
    return Manifest(
        path,
        escaping.from_inline(title.title) if title else "",
        escaping.from_block(shown.body(goal)) if goal else "",
        tuple(chain),
        frozenset(_FILE.findall(_setting(text, "companions"))),
        _setting(text, "req_id_pattern"),
        int(literal_from) if re.fullmatch(r"[0-9]{1,6}", literal_from) else None,
        tuple((row, round_at(document, row.line)) for row in indexed),
        (*_bullets(shown, "cross-cutting invariants"), *_bullets(shown, "operating rules")),
        tuple(record for record in sections(path, text) if not record.text.startswith("|")),
        tuple(problems),
    )


def round_at(document: Document, line: int) -> int | None:
    """The number of the Round banner that a line stands under."""
    above = range(bisect_left(document.headings, line, key=lambda heading: heading.start))
    nearest = next((document.headings[n] for n in reversed(above) if document.headings[n].level <= 3), None)
    banner = ROUND_BANNER.match(nearest.title) if nearest and nearest.level == 3 else None
    return int(banner[1]) if banner else None


def _chain_row(file: str, row: Row, round: int | None) -> ChainRow:
    kind, last = plain(row.cell("kind")).lower(), row.cells[-1]
    # In a table with no gate column the last cell is the scope, where "unused" may be an ordinary word.
    marked = bool(SKIP_MARK.search(_UNUSED_IN_PROSE.sub("", last)))
    bare = None if marked else _BARE_SKIP.search(last) or _UNUSED_IN_PROSE.search(last)
    kind = kind if kind in _KINDS else ""
    return ChainRow(id_of_file(file), file, row, kind, round, marked or bool(bare), bare[0] if bare else "")


def _setting(text: str, name: str) -> str:
    found = re.search(rf"(?mi)^[ \t`*]*{name}[`*]*:\**(.*)", text)
    return found[1].strip(" \t`") if found else ""


def _bullets(document: Document, title: str) -> list[str]:
    heading = document.heading(title, 2)
    pieces = list_entries(document.body(heading))[1:] if heading else []
    return [escaping.from_inline(" ".join(piece.split())) for piece in pieces]
