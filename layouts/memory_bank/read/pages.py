"""`status.md` and `roadmap.md`: prose by people, around a few blocks that are kept in step with the plans."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ....storage.markdown import Document, Heading, visible
from ...api.model import Kind, Outline, Part, Record
from ...common.dates import day_in
from ...common.sections import labelled_text, sections
from . import plan_lists, prose

ACTIVE, RECENT, AUTO = "mb-active-plans", "mb-recent-done", "mb-roadmap-auto"
RECENT_KEPT = 10
STATUS_ID = "status"
LABELS = {
    "blockers": ("Blockers", "Блокеры|Bloqueos|阻塞"),
    "focus": ("Focus", "Current focus|Фокус|Текущий фокус|Enfoque|重点"),
    "phase": ("Current phase", "Phase|Текущая фаза|Фаза|Fase actual|当前阶段"),
}
"""The status page's fields: the label to write, and others to read."""

_MARKER = re.compile(r"\s*<!--\s*(/?)(mb-active-plans?|mb-recent-done|mb-roadmap-auto)\s*-->")
# Each looks behind only after its first word, since a pattern that opens with letters is found much sooner.
_PLAN = re.compile(r"plans/(?<![\w-]plans/)[^\s()\[\]`*]{1,250}\.md")
_WORK = re.compile(rf"{_PLAN.pattern}|specs/(?<![\w-]specs/)[\w.-]*\w")
_NOTHING = re.compile(r"(?i)[\W_]*+(?:none|n/a|tbd|нет|not set)?[\W_]*+")
_PAST_OR_FIXED = re.compile(
    r"(?i)✅|done|complet|archiv|declin|defer|see also|active plan|архив|отклон|отлож|заверш"
)
_PUTS_FIRST = re.compile(r"(?i)🥇|^\W*(?:next|now|up next)\b|priority|следующ|приоритет\b")


class Row(NamedTuple):
    line: int
    plan: str
    """The path that it links to, from the bank's root; empty if none."""


class Block(NamedTuple):
    start: int
    end: int
    """The lines of its two markers."""
    rows: tuple[Row, ...]


@dataclass(frozen=True, eq=False)
class Page:
    part: Part
    blocks: Mapping[str, Block]
    broken: Mapping[str, tuple[int, str]]
    """For a block whose markers do not pair: a line, and what is wrong."""
    order: tuple[str, ...]
    """The plans and specs that it names, as they first come."""
    lists: plan_lists.PlanLists

    @property
    def active(self) -> tuple[Row, ...]:
        return tuple(row for row in self.blocks[ACTIVE].rows if row.plan) if ACTIVE in self.blocks else ()


def parse_status(path: str, text: str) -> Page:
    document = visible(text)
    present = [
        f"{label}: {prose.gist(value, 220)}"
        for label, others in LABELS.values()
        if not _NOTHING.fullmatch(value := _stated(document, f"{label}|{others}")[:4000])
    ]
    dated = [(day, h.title) for h in document.headings if h.level == 2 and (day := day_in(h.title))]
    news = [prose.gist(title, 110) for _, title in sorted(dated, key=lambda one: one[0], reverse=True)[:4]]
    summary = Record(STATUS_ID, Kind.DOCUMENT, "Status", "\n".join(present) or "Nothing is stated.", path)
    return _page(path, text, document, [Outline("Status", (*present, *news))], summary)


def parse_roadmap(path: str, text: str) -> Page:
    document = visible(text)
    blocks, _ = blocks_of(document)
    lines = [
        line
        for heading in document.headings
        if heading.level == 2
        and not _PAST_OR_FIXED.search(heading.title)
        and not any(block.start < heading.start < block.end for block in blocks.values())
        and (line := _direction(document, heading))
    ]
    first = [line for line in lines if _PUTS_FIRST.search(line.partition(": ")[0])][:1]
    others = [line for line in lines if line not in first]
    following = Outline("Next", tuple(f"The roadmap: {line}" for line in first))
    return _page(path, text, document, [following, Outline("Roadmap", tuple(others[:3]))])


def blocks_of(document: Document) -> tuple[dict[str, Block], dict[str, tuple[int, str]]]:
    """The blocks that open and close once, and the faults of those that do not."""
    seen: dict[str, list[tuple[int, bool]]] = {}
    for index, line in enumerate(document.lines):
        if "<!--" in line and (marker := _MARKER.match(line)) and index not in document.fenced:
            seen.setdefault(ACTIVE if "active" in marker[2] else marker[2], []).append(
                (index, bool(marker[1]))
            )
    blocks: dict[str, Block] = {}
    broken: dict[str, tuple[int, str]] = {}
    for name, marks in seen.items():
        closes = [closing for _, closing in marks]
        if closes == [False, True]:
            blocks[name] = Block(marks[0][0], marks[1][0], tuple(_rows(document, marks[0][0], marks[1][0])))
        else:
            counts = f"{closes.count(False)} opening and {closes.count(True)} closing markers"
            broken[name] = marks[-1][0] + 1, f"The block {name} has {counts}, not one and then the other."
    return blocks, broken


@lru_cache(maxsize=512)
def linked_plan(line: str) -> str:
    found = list(_PLAN.finditer(line))
    targets = (one for one in found if line.endswith(("](", "](./"), 0, one.start()))
    return next(targets, found[0])[0] if found else ""


def is_row_of(line: str, name: str) -> bool:
    """Whether a line of a block stands for the plan with this file name."""
    return name in line and linked_plan(line).endswith(f"/{name}") and not plan_lists.is_denial(line)


def _rows(document: Document, start: int, end: int) -> Iterator[Row]:
    for index in range(start + 1, end):
        plan = "" if plan_lists.is_denial(document.lines[index]) else linked_plan(document.lines[index])
        if plan or re.match(prose.BULLET, document.lines[index]):
            yield Row(index, plan)


def _page(path: str, text: str, shown: Document, outlines: list[Outline], *records: Record) -> Page:
    part = Part(
        path,
        records=(*records, *sections(path, text)),
        outlines=tuple(outline for outline in outlines if outline.lines),
    )
    document = shown if shown.text == text else Document(text)
    blocks, broken = blocks_of(document)
    inside = {name: range(block.start + 1, block.end) for name, block in blocks.items()}
    lists = plan_lists.read(document, inside.get(ACTIVE), inside.get(RECENT), inside.get(AUTO))
    return Page(part, blocks, broken, tuple(dict.fromkeys(_WORK.findall(text))), lists)


def _stated(document: Document, label: str) -> str:
    """What a page says under a label, or else in the first paragraph under a heading of that name."""
    if value := labelled_text(document, label):
        return value.partition("\n\n")[0]
    heading = document.heading(rf"\W*(?:{label})\W*$")
    return _opening(document, heading) if heading else ""


def _opening(document: Document, heading: Heading) -> str:
    first = document.body(heading).strip().partition("\n\n")[0]
    return "" if first.startswith(("<!--", "#", "|")) else re.sub(r"\n[-*+] ", "; ", first).removeprefix("- ")


def _direction(document: Document, heading: Heading) -> str:
    """A dated heading is news in itself; a standing one, such as `Next up`, needs its first lines."""
    if day_in(heading.title):
        return prose.gist(heading.title, 110)
    opening = _opening(document, heading)[:4000]
    return "" if _NOTHING.fullmatch(opening) else prose.gist(f"{heading.title}: {opening}", 180)
