"""Changes to 00_MANIFEST.md."""

import re
from collections.abc import Sequence

from ....storage.markdown import Document
from ...api.requests import Write
from ..read.build import Build
from ..read.grammar import NOTHING
from ..read.manifest import CHAIN, EXTENSIONS, ChainRow
from . import splicing

COLUMNS = ("#", "file", "phase", "kind", "scope", "gate")

_SKIP_WORD = re.compile(r"(?i)superseded|deferred|skipped|withdrawn|dropped|unused")


def add_rows(
    write: Write,
    build: Build,
    rows: Sequence[splicing.Columns],
    line: int | None,
    near: ChainRow | None,
    banner: str,
) -> None:
    """Put rows after a line of the table that `near` is in, or with no line, at the chain's end."""
    path = build.root.manifest
    text = splicing.text_of(write.files, path)
    columns = (near.row.table.columns if near and line is not None else ()) or COLUMNS
    if near and columns != COLUMNS:
        # Whatever a table calls it, the file goes where its neighbour has one.
        at = next(n for n, cell in enumerate(near.row.cells) if near.file in cell)
        columns = tuple("file" if n == at else name for n, name in enumerate(columns))
    new = [_defused(splicing.row_for(columns, row)) for row in rows]
    if banner:
        new = ["", banner, "", *splicing.header_lines(columns), *new]
    if line is None:
        write.files.write(path, splicing.under_heading(text, CHAIN, "The chain", new))
    else:
        write.files.write(path, Document(text).spliced([(line, line, new)]))


def add_banner(write: Write, build: Build, header_line: int, banner: str) -> None:
    """Put a Round banner above the table whose header is on that line."""
    document = Document(splicing.text_of(write.files, build.root.manifest))
    at = header_line - 1
    gap = [""] if document.lines[at - 1].strip() else []
    write.files.write(build.root.manifest, document.spliced([(at, at, [*gap, banner, ""])]))


def skip(write: Write, build: Build, row: ChainRow, mark: str) -> None:
    """Take a row out of the order of work, by a mark in its gate cell."""
    old = row.row.cells[-1]
    splicing.set_cell(
        write, build.root.manifest, row.row, -1, mark if old in ("", NOTHING) else f"{old}; {mark}"
    )


def unskip(write: Write, build: Build, row: ChainRow) -> None:
    """Cut a row's gate cell off where its mark begins."""
    kept = _SKIP_WORD.split(row.row.cells[-1], maxsplit=1)[0].rstrip(" ;,`*")
    splicing.set_cell(write, build.root.manifest, row.row, -1, kept or NOTHING)


def note_extension(write: Write, build: Build, what: str) -> None:
    add_under(write, build, EXTENSIONS, "Plan extensions", [f"- {write.today} — {what}"])


def add_under(write: Write, build: Build, pattern: str, title: str, new: Sequence[str]) -> None:
    text = splicing.text_of(write.files, build.root.manifest)
    write.files.write(build.root.manifest, splicing.under_heading(text, pattern, title, new))


def _defused(row: str) -> str:
    """Where a table ends with its scope column, a word in a ticket's name must not skip the ticket."""
    start = row.rindex(" | ")
    return row[:start] + _SKIP_WORD.sub(lambda word: f"&#{ord(word[0][0])};{word[0][1:]}", row[start:])
