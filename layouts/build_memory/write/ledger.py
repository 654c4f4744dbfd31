"""Changes to LEDGER.md."""

import re
from collections.abc import Sequence

from ....storage.errors import Refusal
from ...api.requests import Write
from ..read.build import Build
from ..read.ledger import (
    FINDINGS,
    GATES,
    KEY_BYTES,
    KEYS,
    LOG,
    RETURN_PASS,
    Key,
    Section,
    last_section,
    sections_of,
    state_keys,
)
from ..read.phase_log import ENTRY_BYTES
from . import splicing

GATE_COLUMNS = ("date", "ticket", "gate", "item", "answer (verbatim)", "consequence", "kind")
RETURN_COLUMNS = ("ticket", "gates", "what the operator must do", "re-run line")

_ORDER = (FINDINGS, GATES, RETURN_PASS, LOG)
_CHOICES = re.compile(r"#[^|]{1,40}(?:\|(?! *PRIOR)[^|]{1,80})+")
_SWITCHES = ("blockedon", "pauserequested", "returnpass")


class LedgerEdit:
    """Collects changes until `save`. Values and cells come to it escaped."""

    def __init__(self, write: Write, build: Build) -> None:
        self._write = write
        self._path = build.root.ledger
        self._round = build.ledger.word("round") or "1"
        self._lines = splicing.text_of(write.files, self._path).split("\n")
        self._sections = build.ledger.sections

    def set(self, **values: str) -> None:
        for name, value in values.items():
            keys = state_keys(self._lines, self._sections)
            if key := next((key for key in keys if key.name.lower() == name.lower()), None):
                self._lines[key.line - 1] = _with_value(self._lines[key.line - 1], key, value)
            elif keys:
                earlier = KEYS[: KEYS.index(name)]
                at = max((key.line for key in keys if key.name in earlier), default=keys[0].line - 1)
                self._lines.insert(at, key_line(name, value))
                self._sections = sections_of(self._lines)
            else:
                raise Refusal(f"{self._path} has no CURRENT STATE keys. Restore the block, then call again.")

    def room(self, name: str) -> int:
        """How many bytes a key's value may have."""
        key = next((key for key in state_keys(self._lines, self._sections) if key.name == name), None)
        rest = len(_with_value(self._lines[key.line - 1], key, "?").encode()) if key else 20
        return max(KEY_BYTES - rest - 3, 24)

    def log(self, subject: str, kind: str, *parts: str) -> None:
        entry = f"- {self._write.today} — {subject} {kind} — {' · '.join(filter(None, parts))}"
        if len(entry.encode()) > ENTRY_BYTES:
            raise Refusal(
                f"A log entry may have {ENTRY_BYTES} bytes, and this one would have {len(entry.encode())}. "
                "Shorten it, and keep the detail in a note."
            )
        self._append(LOG, [entry])

    def add_finding(self, text: str) -> None:
        self._append(FINDINGS, [f"- {self._write.today} — {text}"])

    def add_row(self, name: str, columns: Sequence[str], values: splicing.Columns) -> None:
        section = self._section(name)
        table = splicing.last_table(self._lines, section.line, section.end)
        row = splicing.row_for(table.columns if table else columns, values)
        self._append(name, [row] if table else ["", *splicing.header_lines(columns), row])

    def open_round(self, number: int) -> None:
        splicing.append(self._lines, ["", f"## {LOG} — Round {number}"])
        self._sections = sections_of(self._lines)
        self.set(round=str(number))

    def save(self) -> None:
        self.set(updatedAt=self._write.stamp)
        self._write.files.write(self._path, "\n".join(self._lines))

    def _append(self, name: str, new: Sequence[str]) -> None:
        section = self._section(name)
        splicing.append(self._lines, new, section.line - 1, section.end)
        self._sections = sections_of(self._lines)

    def _section(self, name: str) -> Section:
        """The last section of that name, made in its place if an older ledger lacks it."""
        if section := last_section(self._sections, name):
            return section
        later = _ORDER[_ORDER.index(name) + 1 :]
        end = next((s.line - 1 for s in self._sections if any(map(s.is_a, later))), None)
        title = f"{LOG} — Round {self._round}" if name == LOG else name
        splicing.append(self._lines, ["", f"## {title}"], 0, end)
        self._sections = sections_of(self._lines)
        return self._section(name)


def _with_value(line: str, key: Key, value: str) -> str:
    """A key's line with another value. Its comment would now mislead, unless it is about the key itself."""
    before, after = line[: key.span[0]], line[key.span[1] :]
    if value == key.value:
        return line
    fits = len(f"{before} {value}  {after}".encode()) <= KEY_BYTES
    if not (_CHOICES.fullmatch(after.strip()) or (fits and _explains_switch(key, after))):
        after = "" if after.strip() else after
    elif not after.startswith(" "):
        after = f"  {after}"
    return f"{before}{' ' * before.endswith(':')}{value}{after}"


def _explains_switch(key: Key, comment: str) -> bool:
    """These keys are usually off, and their comments say when to set them. One about a single occasion
    has a date, a ticket or a pull request, and so a digit."""
    return key.name.lower() in _SWITCHES and "#" in comment and not re.search(r"\d", comment)


def key_line(name: str, value: str) -> str:
    return f"{f'{name}:':<16} {value}"


def state_value(text: str) -> str:
    """A name or path as a state value. The format has no way to quote one, so some are refused."""
    if "#" in text or "\n" in text or not text.isprintable():
        raise Refusal(f"{text[:80]!r} cannot be a ledger value, which is one line and ends at a `#`.")
    return text.strip()
