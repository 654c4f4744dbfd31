"""Replies as short Markdown. Stored text goes in by `line`, `quote` or `fence`, so it forges no section."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def line(text: str, most: int = 300) -> str:
    """Text on one line."""
    flat = _CONTROLS.sub("\ufffd", " ".join(text[: most * 4].split()))
    return flat if len(flat) <= most and len(text) <= most * 4 else f"{flat[: most - 1]}…"


def quote(text: str, most: int = 1500) -> str:
    kept = _CONTROLS.sub("\ufffd", text.strip()[:most]).splitlines()
    cut = [f"… {len(text.strip()) - most} more characters"] if len(text.strip()) > most else []
    return "\n".join(f"> {row}".rstrip() for row in (*kept, *cut))


def fence(text: str, language: str = "") -> str:
    """Text exactly as it is, between fences that it cannot close."""
    marks = "`" * max(3, max(map(len, re.findall(r"`+", text)), default=0) + 1)
    return f"{marks}{language}\n{text}\n{marks}"


def some(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(line(name, 200) for name in names[:most]) + more


def bullets(lines: Iterable[str], most: int = 400) -> list[str]:
    return [f"- {line(text, most)}" for text in lines]


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[str]
    """Ready to print, the most important first."""
    more: str = ""
    """How to get the rows that are left out."""
    count: int = 0
    """How many there are in all, if more than `rows`."""
    share: int = 1
    """How many rows it gets in each round, when room is short."""


def page(head: Sequence[str], sections: Iterable[Section], foot: Sequence[str] = (), *, budget: int) -> str:
    """The head and foot whole, and of each section in turn as many rows as fit, with a count of the rest."""
    filled = [section for section in sections if section.rows]
    shown = [0] * len(filled)

    def size(section: Section, rows: int) -> int:
        return len(_section(section, rows)) + 2 if rows else len(_left_out(section)) + 2

    room = budget - sum(len(text) + 2 for text in (*head, *foot)) - sum(size(s, 0) for s in filled)
    growing = list(range(len(filled)))
    while growing:
        for index in [turn for turn in growing for _ in range(filled[turn].share)]:
            section, rows = filled[index], shown[index]
            cost = size(section, rows + 1) - size(section, rows) if rows < len(section.rows) else room + 1
            if index in growing and cost <= room:
                shown[index], room = rows + 1, room - cost
            elif index in growing:
                growing.remove(index)
    body = [_section(section, rows) for section, rows in zip(filled, shown, strict=True) if rows]
    dropped = [_left_out(section) for section, rows in zip(filled, shown, strict=True) if not rows]
    blocks = ["\n".join(filter(None, head)), *body, "\n".join(dropped), "\n".join(filter(None, foot))]
    return "\n\n".join(filter(None, blocks))


def _section(section: Section, rows: int) -> str:
    left = max(section.count, len(section.rows)) - rows
    rest = [f"… {left} more" + (f": {section.more}" if section.more else "")] if left else []
    return "\n".join([*([f"## {section.title}"] if section.title else []), *section.rows[:rows], *rest])


def _left_out(section: Section) -> str:
    count = max(section.count, len(section.rows))
    return f"Left out: {section.title or 'rows'} ({count})" + (f": {section.more}" if section.more else "")
