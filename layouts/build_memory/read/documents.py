"""The small files, of which there are hundreds: tickets, run ledgers, readouts, and whatever is only read."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from ....storage import encoding, escaping
from ....storage.errors import Unreadable
from ....storage.markdown import Document, hide_private, list_entries
from ....storage.trees.tree import Tree, name_of
from ...api.model import Finding, Kind, Part, Record
from ...common.sections import sections
from .grammar import DEFERRAL_ID, debris, first_stamp, header_fields, id_of_file, plain
from .verdicts import last_reading

# Fixed by the format, which comes from SteveVitali/agent-skills (MIT).
GUARD_PHRASE = "an agent must not sign or assume silence is approval"
STATUS_LINE = re.compile(r"(?mi)^\**Status\**:\**[ \t]*(.*)")
REGISTERS = ("00_MANIFEST.md", "DEFERRALS.md")

_SKELETON = re.compile(r"Kind:[^|\n·]{0,80}skeleton|^> \W*Skeleton only")
_DECIDER = re.compile(r"(?m)^> .{0,80}?\buntil ([^;.,\n]{1,60}?) (?:answers|decides|signs)")
_CHECKBOX = re.compile(r"(?m)^[ \t]*[-*+][ \t\xa0]+\[(.)\]")
_BOX = re.compile(r"\A\[.\]\s+")
_CRITERION_TAG = re.compile(r"\*\((?:deterministic|agentic)[^)]{0,200}\)\*$")
_SECTION_CHARS = 6000


@dataclass(frozen=True)
class Page:
    path: str
    records: tuple[Record, ...]
    problems: tuple[Finding, ...]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def id(self) -> str:
        return id_of_file(self.name)


@dataclass(frozen=True)
class Ticket(Page):
    title: str
    fields: Mapping[str, tuple[int, str]]
    description: str
    acceptance: tuple[str, ...]
    criterion: str
    """What a marker asks of a person."""
    decider: str
    """Whom a marker's notice says that work waits for."""
    skeleton: bool
    run_line: int
    """The line that says how to run it; 0 if there is none."""
    ticked: bool
    """It has checkboxes, and all are ticked."""
    deferrals: tuple[str, ...]
    """Those that its title, goal, deliverables or criteria name."""

    def get(self, name: str) -> str:
        return escaping.from_inline(self.fields.get(name, (0, ""))[1].replace("`", ""))


@dataclass(frozen=True)
class Run(Page):
    fields: Mapping[str, tuple[int, str]]
    has_harness: bool

    @property
    def closed(self) -> bool:
        return bool(first_stamp(self.fields.get("closed", (0, ""))[1]))


@dataclass(frozen=True)
class Readout(Page):
    status: str
    passed: bool
    guarded: bool
    """It holds the guard phrase."""
    verdict: str
    """Its status, or else that of its last reading. `passed` is the validator's looser view."""

    @property
    def accepted(self) -> bool:
        return self.passed or self.status == "SIGNED"


P = TypeVar("P", bound=Page)


@dataclass(frozen=True, eq=False)
class PageFolder(Generic[P]):
    """The Markdown files below one folder."""

    pages: Mapping[str, P]
    """By path."""
    parts: tuple[Part, ...]


def read_folder(tree: Tree, folder: str, parser: Callable[[str, bytes], P | None]) -> PageFolder[P]:
    groups = tree.bulk(folder, ".md", parser, _group)

    def joined() -> PageFolder[P]:
        pages = {page.path: page for group in groups for page in group[0]}
        return PageFolder(dict(sorted(pages.items())), tuple(group[1] for group in groups))

    return tree.derived(f"{name_of(parser)}:{folder}", groups, joined)


def _group(name: str, results: list[P | Unreadable | None]) -> tuple[list[P], Part]:
    pages = [result for result in results if result and not isinstance(result, Unreadable)]
    broken = (Finding.unreadable(result) for result in results if isinstance(result, Unreadable))
    problems = (*broken, *(problem for page in pages for problem in page.problems))
    return pages, Part(name, records=tuple(r for page in pages for r in page.records), problems=problems)


def parse_page(path: str, data: bytes) -> Page | None:
    if _is_template(path):
        return None
    return _page(path, Document(encoding.decode(path, data)))


def parse_ticket(path: str, data: bytes) -> Ticket | None:
    if _is_template(path) or path.rpartition("/")[2] in REGISTERS:
        return None
    whole = Document(encoding.decode(path, data))
    shown = hide_private(whole.text, keep_lines=True)
    document, page = whole if shown is whole.text else Document(shown), _page(path, whole)
    heading = document.top
    title = re.sub(r"^\S+\s+[—–-]\s+|^\S+:\s+", "", heading.title) if heading else ""
    criteria = list_entries(_body(document, "acceptance"))
    boxes = _CHECKBOX.findall(shown)
    header = _header(document)
    runs = (n for n, line in enumerate(header, 1) if "Run:" in line and "implement-spec" in line)
    work = (_body(document, name) for name in ("goal|scope", "in scope", "acceptance"))
    return Ticket(
        path,
        page.records,
        page.problems,
        escaping.from_inline(title),
        header_fields(header),
        escaping.from_block(_body(document, "goal|scope")),
        tuple(map(_criterion, filter(str.strip, criteria))),
        escaping.from_block(_body(document, "criterion|exit criteri")),
        decider[1] if (decider := _DECIDER.search(shown)) else "",
        any(map(_SKELETON.search, header)),
        next(runs, 0),
        bool(boxes) and " " not in boxes,
        tuple(dict.fromkeys(DEFERRAL_ID.findall(" ".join((title, *work))))),
    )


def parse_run(path: str, data: bytes) -> Run | None:
    if _is_template(path):
        return None
    document = Document(encoding.decode(path, data))
    page, fields = _page(path, document), header_fields(_header(document))
    return Run(path, page.records, page.problems, fields, "Harness:" in document.text or "harness" in fields)


def parse_readout(path: str, data: bytes) -> Readout | None:
    if _is_template(path):
        return None
    text = encoding.decode(path, data)
    document = Document(text)
    page, line = _page(path, document), STATUS_LINE.search(text)
    status = plain(line[1]).upper() if line else ""
    passed = bool(re.search(r"(?<!NOT[ -])\bPASSED", status if line else text.upper()))
    guarded = GUARD_PHRASE in " ".join(text.lower().replace(">", " ").split())
    word = status.partition(" ")[0]
    verdict = word.rstrip(".,;") or last_reading(map(document.prose, range(len(document.lines))))
    return Readout(path, page.records, page.problems, word, passed, guarded, verdict)


def _page(path: str, document: Document) -> Page:
    """One record for a small file, and one for each section of a large one."""
    shown = hide_private(document.text).strip()
    if len(shown) > _SECTION_CHARS:
        records = sections(path, document.text)
    else:
        heading = re.search(r"(?m)^ {0,3}#[^\S\n]+(.*)", shown)
        title = escaping.from_inline(heading[1]) if heading else path.rpartition("/")[2]
        body = escaping.from_block(
            shown[heading.end() :].strip() if heading and not heading.start() else shown
        )
        records = (Record(path, Kind.DOCUMENT, title, body, path),) if shown else ()
    folder, _, name = path.rpartition("/")
    if "__" in name or folder.endswith(("/runs", "/readouts", "/pr")):
        records = tuple(replace(record, item=id_of_file(name)) for record in records)
    left = debris(path, document.lines)
    return Page(path, records, tuple(problem for problem in left if problem.line - 1 not in document.fenced))


def _is_template(path: str) -> bool:
    return path.endswith("/_TEMPLATE.md")


def _header(document: Document) -> list[str]:
    """The lines above the first section, with the title blanked out."""
    end = next((heading.start for heading in document.headings if heading.level == 2), None)
    return ["" if line.startswith("# ") else line for line in document.lines[:end]]


def _body(document: Document, title: str) -> str:
    heading = document.heading(rf"\W*(?:{title})", 2)
    return document.body(heading) if heading else ""


def _criterion(text: str) -> str:
    joined = " ".join(line.strip() for line in text.strip().split("\n"))
    return escaping.from_inline(_CRITERION_TAG.sub("", _BOX.sub("", joined)).rstrip())
