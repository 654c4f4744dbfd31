"""Reading a rules file, as tolerantly as files that agents write by hand need.

The format is that of robisson/build-like-amazon-agent-skills (MIT).
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...storage.escaping import from_inline
from ...storage.markdown import Document, Heading, visible
from ..api.checking import CheckRule
from ..api.model import Finding, Severity
from ..api.rulebook import Rule, Rulebook
from ..common.dates import day_in
from .names import FILE_NAME

LABELS = {
    "tags": "Tags",
    "file_patterns": "File patterns",
    "applies_when": "Applies when",
    "rule": "Rule",
    "avoid": "Avoid",
    "evidence": "Evidence",
    "impact": "Impact",
    "confidence": "Confidence",
    "hits": "Hit count",
    "prevented": "Prevented",
    "created": "Created",
    "last_used": "Last used",
    "builds_on": "Builds on",
}
FOOTER = {"builds_without_update": "Builds without update", "last_review": "Last Quality Memory Review"}
ACTIVE = r"\W*active\s+rules\W*$"
NUMBER = re.compile(r"[0-9]{1,9}")
DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
LIST_ENTRY = re.compile(r"(?:\{[^{}]*\}|[^,])+")
VALUE_RULE = CheckRule("RULE-VALUE", Severity.WARNING, "Counts and dates can be read.", "Correct the value.")

_NAMES = {label.lower(): name for name, label in (LABELS | FOOTER).items()}
_NAMES["last build without update"] = "builds_without_update"
_NUMBERS = ("hits", "prevented", "builds_without_update")
_DATES = ("created", "last_used", "last_review")
_TITLE = re.compile(r"(?i)\**IM-([0-9]{1,6})\**\s*[:—–-](?:\*\*)?")
_MENTION = re.compile(r"(?i)\bIM-([0-9]{1,6})\b")
_FIELD = re.compile(r"\s*(?:[-*+]\s+)?(?:\*\*(\w[\w \t]{0,40})(?::\*\*|\*\*\s?:)|(\w[\w \t]{0,40}):)[ \t]*")
_RETIRED = re.compile(r"(?i)retired|archived|removed|pruned|inactive|deprecated")
_NOTHING = ("", "-", "—", "none", "n/a", "never")


@dataclass(frozen=True)
class Span:
    """Where a field is: its lines, and the column at which its value starts."""

    start: int
    end: int
    column: int
    value: str


@dataclass(frozen=True)
class Block:
    rule: Rule
    heading: Heading
    spans: Mapping[str, Span]
    words: int


@dataclass(frozen=True)
class RulesFile:
    book: Rulebook
    blocks: tuple[Block, ...]
    footer: Mapping[str, Span]
    mentioned: frozenset[int]
    problems: tuple[Finding, ...]


def parse(path: str, text: str) -> RulesFile | None:
    """None for a stranger's file: most files of this name are in no such format."""
    document = visible(text)
    if not document.heading(ACTIVE) and not any(_TITLE.match(h.title) for h in document.headings):
        return None
    name = FILE_NAME.fullmatch(path.rpartition("/")[2])
    domain = (name[1] or "").lower() if name else ""
    problems: list[Finding] = []
    blocks: list[Block] = []
    for number, title, heading in _rule_headings(document):
        spans = _spans(document, heading.start + 1, heading.end, LABELS)
        rule = Rule(rule_id(number), from_inline(title), domain, **_values(path, spans, problems))
        words = sum(len(line.split()) for line in document.lines[heading.start : heading.end])
        blocks.append(Block(rule, heading, spans, words))
    footer = _spans(document, 0, len(document.lines), FOOTER, wraps=False)
    book = Rulebook(domain, path, tuple(block.rule for block in blocks), **_values(path, footer, problems))
    return RulesFile(
        book, tuple(blocks), footer, frozenset(map(int, _MENTION.findall(text))), tuple(problems)
    )


def rule_id(number: int | str) -> str:
    return f"IM-{int(number):03}"


def _rule_headings(document: Document) -> Iterator[tuple[str, str, Heading]]:
    retired = False
    following = [heading.start for heading in document.headings[1:]] + [len(document.lines)]
    for heading, next_start in zip(document.headings, following, strict=True):
        if title := _TITLE.match(heading.title):
            if not retired:
                name = heading.title[title.end() :].strip()
                end = heading.end if heading.level > 2 else next_start
                bare = name.removesuffix("**") if heading.title.startswith("**") else name
                yield title[1], bare, Heading(heading.level, heading.title, heading.start, end)
        elif heading.level <= 2:
            retired = bool(_RETIRED.search(heading.title))


def _spans(
    document: Document, start: int, end: int, wanted: Mapping[str, str], *, wraps: bool = True
) -> dict[str, Span]:
    starts: list[tuple[int, str, int]] = []
    for index in range(start, end):
        line = document.lines[index]
        found = _FIELD.match(line)
        words = (found[1] or found[2]).split() if found else []
        name = _NAMES.get(" ".join(words).lower(), "")
        if index in document.fenced or line.strip() in ("", "---") or line.startswith("#"):
            starts.append((index, "", 0))
        elif found and (name or (len(words) <= 3 and line[0].isupper()) or found[1]):
            starts.append((index, name, found.end()))
    spans: dict[str, Span] = {}
    for (first, name, column), (stop, _, _) in zip(starts, [*starts[1:], (end, "", 0)], strict=False):
        if name in wanted:
            stop = stop if wraps else first + 1
            lines = [document.lines[first][column:], *document.lines[first + 1 : stop]]
            if name in ("tags", "file_patterns"):
                lines = [re.sub(r"^\s*[-*+]\s+", ",", line) for line in lines]
            spans.setdefault(name, Span(first, stop, column, " ".join(map(str.strip, lines)).strip()))
    return spans


def _values(path: str, spans: Mapping[str, Span], problems: list[Finding]) -> dict[str, Any]:
    values = {name: _value(name, span.value) for name, span in spans.items()}
    for name, span in spans.items():
        if values[name] is None and span.value.lower() not in _NOTHING:
            wanted = "a whole number" if name in _NUMBERS else "a date like 2026-05-26"
            message = f"{(LABELS | FOOTER)[name]} is {span.value[:40]!r}, so it is read as unset"
            problems.append(
                Finding(VALUE_RULE.id, VALUE_RULE.severity, path, span.start + 1, message, f"Write {wanted}.")
            )
    return {name: value for name, value in values.items() if value is not None}


def _value(name: str, text: str) -> object:
    if name in _NUMBERS:
        number = NUMBER.match(text.lstrip("[`*~"))
        return int(number[0]) if number else None
    if name in _DATES:
        return day_in(text) or None
    if name == "builds_on":
        return tuple(dict.fromkeys(map(rule_id, _MENTION.findall(text))))
    if name in ("tags", "file_patterns"):
        inner = text[1:-1] if text[:1] + text[-1:] == "[]" else text
        entries = (entry.strip().strip("`\"'") for entry in LIST_ENTRY.findall(inner))
        return () if inner.lower() in _NOTHING else tuple(from_inline(entry) for entry in entries if entry)
    return from_inline(text)
