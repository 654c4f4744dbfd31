"""Guarantee: headings, tables and markers quoted in code are not taken for structure, and a splice changes
only the lines it names. Line indexes count from 0.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+(.*))?$")
"""A heading's marks and title. Text pasted from a web page may have a no-break space between them."""
_FRONT_MATTER = re.compile(r"---[^\S\n]*+\n|(?:[^\S\n]*+\n)++---[^\S\n]*+\n(?=\w[\w-]*+:)")
_LIST_ENTRY = re.compile(r"(?m)^([ \t]*+)(?:[-*+]|\d{1,9}[.)])[ \t\xa0]+")
_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)")
PRIVATE_TAG = re.compile(r"<\s*+(/?)\s*+private\s*+>", re.I)
HIDDEN = "[private]"

Edit = tuple[int, int, Sequence[str]]
"""A range of lines, and the lines that take its place."""


@dataclass(frozen=True)
class Heading:
    level: int
    title: str
    start: int
    """The heading's own line."""
    end: int
    """The line after its section: the next heading of its level or above, or the end."""


class Document:
    """The lines of a Markdown file, and which of them are structure."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    @cached_property
    def fenced(self) -> frozenset[int]:
        """The lines of fenced code blocks, with their fences."""
        # One character is much the quicker search.
        if "```" not in self.text and not ("~" in self.text and "~~~" in self.text):
            return frozenset()
        tokens = _parser().parse(self.text.replace("\r", " "))
        return frozenset(n for t in tokens if t.type == "fence" and t.map for n in range(*t.map))

    @cached_property
    def front_matter_end(self) -> int:
        """The line after a closed, leading `---` block; 0 if there is none."""
        opening = _FRONT_MATTER.match(self.text)
        below = range(opening[0].count("\n"), len(self.lines)) if opening else ()
        return next((n + 1 for n in below if self.lines[n].rstrip() == "---"), 0)

    @cached_property
    def headings(self) -> tuple[Heading, ...]:
        found: list[tuple[int, str, int]] = []
        start = self.front_matter_end
        for index in [n for n, line in enumerate(self.lines) if line and line[0] in "# " and n >= start]:
            if (match := HEADING.match(self.lines[index])) and index not in self.fenced:
                title = (match[2] or "").strip()
                bare = title.rstrip("#")
                found.append((len(match[1]), bare.rstrip() if bare.endswith(" ") else title, index))
        ends = [len(self.lines)] * 7
        headings: list[Heading] = []
        for level, title, index in reversed(found):
            headings.append(Heading(level, title, index, ends[level]))
            ends[level:] = [index] * (7 - level)
        return tuple(reversed(headings))

    @property
    def top(self) -> Heading | None:
        """The first heading of level 1, which is the document's title."""
        return next((heading for heading in self.headings if heading.level == 1), None)

    def heading(self, pattern: str, level: int | None = None) -> Heading | None:
        """The first heading whose title starts with a regular expression, in any letter case."""
        wanted = re.compile(pattern, re.I)
        return next((h for h in self.headings if level in (None, h.level) and wanted.match(h.title)), None)

    def heading_below(self, index: int) -> Heading | None:
        """The first heading after a line."""
        position = bisect_right(self.headings, index, key=lambda heading: heading.start)
        return self.headings[position] if position < len(self.headings) else None

    def prose(self, index: int) -> str:
        """A line with its code blanked out, so that columns stay where they are."""
        return "" if index in self.fenced else without_code(self.lines[index])

    def body(self, heading: Heading) -> str:
        return "\n".join(self.lines[heading.start + 1 : heading.end]).strip("\n")

    def content_end(self, start: int, end: int) -> int:
        """The line after the last one in a range that is not blank: where a row is added."""
        while end > start and not self.lines[end - 1].strip():
            end -= 1
        return end

    def spliced(self, edits: Iterable[Edit]) -> str:
        """The text with each edit made. Ranges must not overlap."""
        lines = list(self.lines)
        unterminated = bool(self.text) and not self.text.endswith("\n")
        for start, end, new in sorted(edits, key=lambda edit: edit[:2])[::-1]:
            unterminated &= start < len(self.lines)
            lines[start:end] = new
        return "\n".join(lines) + ("" if unterminated or not lines else "\n")


def without_code(line: str) -> str:
    """A line with its code spans blanked out."""
    return _CODE_SPAN.sub(lambda span: " " * len(span[0]), line) if "`" in line else line


def list_entries(text: str) -> list[str]:
    """The text before a list, and then each of its outermost entries without its bullet."""
    bullets = list(_LIST_ENTRY.finditer(text))
    margin = min((len(bullet[1].expandtabs(4)) for bullet in bullets), default=0)
    outer = [bullet for bullet in bullets if len(bullet[1].expandtabs(4)) < margin + 2]
    starts, ends = [0, *(one.end() for one in outer)], [*(one.start() for one in outer), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def cells(row: str) -> list[str]:
    """The trimmed cells of a table row, still escaped."""
    inner = row.strip().removeprefix("|")
    if inner.endswith("|") and not inner.endswith("\\|"):
        inner = inner[:-1]
    return [cell.strip() for cell in (re.split(r"(?<!\\)\|", inner) if "\\|" in inner else inner.split("|"))]


def hide_private(text: str, *, keep_lines: bool = False) -> str:
    """The text without its `<private>` spans; one that is not closed runs to the end."""
    pieces: list[str] = []
    position = 0
    for start, end in _private_spans(text):
        pieces += [text[position:start], HIDDEN, "\n" * text.count("\n", start, end) if keep_lines else ""]
        position = end or len(text)
    return "".join([*pieces, text[position:]]) if pieces else text


def visible(text: str) -> Document:
    """The document without its private spans. Its lines are numbered as those of the file."""
    return Document(hide_private(text, keep_lines=True))


def is_closed(text: str) -> bool:
    """Whether every `<private>` span in the text ends."""
    return all(end is not None for _, end in _private_spans(text))


def close_private(text: str) -> str:
    """The text with an open `<private>` span closed, so that it cannot swallow what is stored after it."""
    return text if is_closed(text) else f"{text}</private>"


def _private_spans(text: str) -> list[tuple[int, int | None]]:
    if "<" not in text or not PRIVATE_TAG.search(text):
        return []
    spans: list[tuple[int, int | None]] = []
    start, depth = 0, 0
    quoted: re.Match[str] | None = None
    for tag, in_code, follows_closely in _private_tags(text):
        if not follows_closely:
            quoted = None
        if not tag[1]:
            # In code, a lone tag is quoted syntax, but a closed span in a fenced block is still a secret.
            if not in_code:
                start, depth = (start if depth else tag.start()), depth + 1
            elif not depth:
                quoted = tag
        elif depth:
            depth -= 1
            if not depth:
                spans.append((start, tag.end()))
                quoted = None
        elif quoted:
            if text[quoted.end() : tag.start()].strip("`.…/ \n"):
                spans.append((quoted.start(), tag.end()))
            quoted = None
    return [*spans, (start, None)] if depth else spans


def _private_tags(text: str) -> Iterator[tuple[re.Match[str], bool, bool]]:
    """Each tag, whether it is in code, and whether it shares a line or a fenced block with the one before."""
    document = Document(text)
    index, line_start, position = 0, 0, 0
    prose = document.prose(0)
    for tag in PRIVATE_TAG.finditer(text):
        passed = range(index, index + text.count("\n", position, tag.start()))
        if passed:
            index, line_start = passed.stop, text.rindex("\n", position, tag.start()) + 1
            prose = document.prose(index)
        position = tag.start()
        column = position - line_start
        yield tag, prose[column : column + 1] != "<", all(line in document.fenced for line in passed)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # HTML blocks are off because a marker comment directly above a fence would swallow it.
    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join", "lheading", "reference"])
