"""The Markdown digest of a folder of events, byte for byte as TORCH (MIT) renders it."""

import re
from collections.abc import Iterable
from itertools import groupby

from .event import Event

HEADER = "<!-- AUTO-GENERATED: DO NOT EDIT. Source: memory/events -->"

# What JavaScript trims, which is not what Python does.
_BLANKS = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
# Lines that say nothing by themselves: a day's heading, and git's conflict markers.
_FRAME = re.compile(rb"## \d{4}-\d\d-\d\d|={7}|[<>|]{7}(?: .*)?")


def render(events: Iterable[Event]) -> bytes:
    ordered = sorted(events, key=lambda event: (event.second, event.id))
    days = (
        "\n".join([f"## {day}\n", *map(_section, of_day)])
        for day, of_day in groupby(ordered, lambda event: event.created_at[:10])
    )
    text = f"{HEADER}\n# Memory Update\n\n" + "\n\n".join(days)
    return _tidied(text)


def is_digest(data: bytes) -> bool:
    """Whether a file was generated, and so may be replaced. A merge can put a marker above the header."""
    lines = data[:500].removeprefix(b"\xef\xbb\xbf").split(b"\n")
    return any(line.startswith(HEADER.encode()) for line in lines[: 2 if data.startswith(b"<<<<<<<") else 1])


def staleness(data: bytes, events: Iterable[Event]) -> str:
    """Why a file is not the digest of these events; empty if it is."""
    fresh = render(events)
    if data == fresh:
        return ""
    if not is_digest(data):
        return "it does not start with the digest's header"
    if data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") == fresh:
        return "it has CRLF line ends or a byte order mark (mark it `-text` in .gitattributes)"
    return "it is out of date with the events"


def stray_lines(data: bytes, fresh: bytes) -> list[int]:
    """The numbers of the lines that would be lost if `fresh` replaced this digest."""
    lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    unknown = set(lines).difference(fresh.split(b"\n"))
    if not unknown:
        return []
    known = {line.strip() for line in fresh.split(b"\n")}
    stray = {line for line in unknown if line.strip() not in known and not _FRAME.fullmatch(line.strip())}
    return [number for number, line in enumerate(lines, 1) if line in stray]


def without(data: bytes, event: Event) -> bytes:
    """A digest less the section of one event, if it stands there as it was rendered."""
    section = b"\n" + _tidied(_section(event))
    return data.replace(section.replace(b"\n", b"\r\n"), b"").replace(section, b"")


def _tidied(text: str) -> bytes:
    return ("\n".join(line.rstrip(" \t") for line in text.split("\n")).rstrip(_BLANKS) + "\n").encode()


def _section(event: Event) -> str:
    details = {"id": event.id, "run_id": event.run_id, "tags": ", ".join(event.tags), "source": event.source}
    content = event.content.replace("\r\n", "\n").replace("\r", "\n").strip(_BLANKS)
    bullets = "".join(f"- {name}: {value}\n" for name, value in details.items() if value)
    return f"### {event.second} · {event.topic} · {event.agent}\n{bullets}\n{content}\n"
