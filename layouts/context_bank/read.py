"""One file of such a bank: its sections to search, and what it says about the present."""

import re
from collections.abc import Iterator

from ...storage.markdown import Document, hide_private
from ..api.model import Outline, Part
from ..common.sections import sections
from .locate import plain_name

_PRESENT = ("activecontext.md", "context.md")
PURPOSE = ("projectbrief.md", "brief.md")
PRODUCT = ("productcontext.md", "product.md")
_PROGRESS = "progress.md"
_GOAL = re.compile(r"(?i)goal|purpose|objective|overview|vision|mission|цель|目标|目的")
_CHANGES = re.compile(r"(?i)recent|latest|^\W*changes\W*$")
_TO_DO = re.compile(
    r"(?i)\W*(?:(?:current|in.progress) (?:tasks?|work)|in progress|next|to ?do|what.s (?:left|next))"
)
_DONE = re.compile(r"(?i)\[x\]|✅|~~")
_URGENT = (
    "focus|current|working on|in progress",
    "block|issue|question|problem",
    "next|to ?do",
    "recent|change",
)
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")
_STAMP = re.compile(r"\[?\d{4}-\d\d-\d\d")
_STAMPED = re.compile(r"(?:^\[?|\((?=[\d: -]{10,19}\)$))(\d{4}-\d\d-\d\d(?: \d\d:[\d:]+)?)")
_OUTER_FENCE = re.compile(r"\A\s*```(?:markdown|md)[ \t]*\r?$(.*?)(?:^```\s*)?\Z", re.S | re.M)
_SHOWN, _WIDTH = 3, 260


def rank(path: str) -> int:
    """Files about the present come first, and those in `archive/` or the like last."""
    known, name = (*_PRESENT, *PURPOSE, *PRODUCT, _PROGRESS), plain_name(path)
    return path.count("/") * 10 + (known.index(name) if name in known else len(known))


def parse(path: str, text: str) -> Part:
    return Part(path, records=sections(path, text), outlines=_outlines(path, text))


def parse_roo(path: str, text: str) -> Part:
    """Roo adds to the end of a list, so its last change is the newest."""
    return Part(path, records=sections(path, text), outlines=_outlines(path, text, is_roo=True))


def outline_only(path: str, text: str) -> Part:
    return Part(f"{path}#outline", outlines=_outlines(path, text))


def _outlines(path: str, text: str, *, is_roo: bool = False) -> tuple[Outline, ...]:
    name = plain_name(path)
    is_known = name in (*_PRESENT, *PURPOSE, *PRODUCT, _PROGRESS)
    if not is_known or not path.rpartition("/")[0].endswith(("bank", "docs")):
        return ()
    # A model that is asked for a file often wraps all of it in a fence.
    document = Document(_OUTER_FENCE.sub(r"\1", hide_private(text)))
    found = [
        (title, _newest_first(_still_owed(title, points), is_roo and bool(_CHANGES.search(title))))
        for title, points in _sections(document)
    ]
    found = [(title, points) for title, points in found if points]
    if name in PURPOSE:
        return tuple(Outline("Project brief", (_line("", points),)) for _, points in found[:1])
    if name in PRODUCT:
        stated = [one for one in found if _GOAL.search(one[0])] or [one for one in found if one[0]]
        return tuple(Outline("Goal", (_line("", points),)) for _, points in stated[:1])
    if name == _PROGRESS:
        if not is_roo:  # Cline keeps its next steps in the active context.
            return ()
        lines = tuple(f"{_line(title, points)} ({path})" for title, points in found if _TO_DO.match(title))
        return (Outline("Next", lines[:2]),) if lines else ()
    # What stands under the file's own title is usually a note on how to use the file.
    titled = sorted((one for one in found if one[0]), key=lambda one: _urgency(one[0])) or found
    lines = tuple(_line(title, points) for title, points in titled[:6])
    return (Outline(f"Active context ({path})", lines),) if lines else ()


def _sections(document: Document) -> Iterator[tuple[str, list[str]]]:
    """Each top section's title and points. Sub-headings are points too."""
    level = min((h.level for h in document.headings[1:] or document.headings), default=2)
    starts = [(h.start, h.title) for h in document.headings if h.level <= max(level, 2)]
    if starts and document.headings[0].level == 1 and (level > 1 or len(starts) == 1):
        starts[0] = starts[0][0], ""
    starts.insert(0, (document.front_matter_end - 1, ""))
    for (start, title), end in zip(starts, [*(n for n, _ in starts[1:]), len(document.lines)], strict=True):
        lines = (document.lines[n] for n in range(start + 1, end) if n not in document.fenced)
        if points := _points(list(lines)):
            yield title.replace("**", "").rstrip(":"), points


def _points(lines: list[str]) -> list[str]:
    points: list[str] = []
    continues = False
    for line in (line.strip().replace("**", "") for line in lines):
        if not re.search(r"\w", line) or line.startswith(("<!--", "|")):
            continues = False
        elif continues and not (_BULLET.match(line) or _STAMP.match(line) or line[0] == "#"):
            points[-1] += f" {line}"
        else:
            bullet = _BULLET.match(line)
            points.append(line[bullet.end() :] if bullet else line.lstrip("#> "))
            continues = line[0] != "#"
    return [point for point in points if not point.lower().startswith("[x]")] or points


def _still_owed(title: str, points: list[str]) -> list[str]:
    """A list of things to do, without those that are marked done. Any other section, whole."""
    if not _TO_DO.match(title):
        return points
    return [point for point in points if not _DONE.match(point)]


def _newest_first(points: list[str], newest_last: bool) -> list[str]:
    """Stamped lines come first, since the newest of them is the one that holds."""
    stamped = [(stamp[1], point) for point in points[::-1] if (stamp := _STAMPED.search(point))]
    stamped.sort(key=lambda pair: pair[0], reverse=True)
    others = [point for point in points if not _STAMPED.search(point)]
    return [*(point for _, point in stamped), *(others[::-1] if newest_last else others)]


def _urgency(title: str) -> int:
    return next((rank for rank, words in enumerate(_URGENT) if re.search(words, title, re.I)), len(_URGENT))


def _line(title: str, points: list[str]) -> str:
    text = "; ".join(point.rstrip(".;:") for point in points[:_SHOWN])
    text = text if len(text) <= _WIDTH else f"{text[:_WIDTH].rsplit(' ', 1)[0]}…"
    more = f" (+{len(points) - _SHOWN} more)" if len(points) > _SHOWN else ""
    return f"{title[:60]}: {text}{more}" if title else text + more
