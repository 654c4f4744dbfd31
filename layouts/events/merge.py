"""Merging the digest: it is rendered afresh from the events of both sides."""

import re
from itertools import groupby

from ...storage.merge.three_way import Merged, by_members
from ..api.merges import Merge
from . import locate
from .read import digest

_SECTION = re.compile(r"(?m)^(?=### \d{4}-\S+Z · .*\n- id: )")
_NEXT_DAY = re.compile(r"\n\n\n## \d{4}-\d\d-\d\d\n\n\Z")


def merge_digest(merge: Merge) -> Merged | None:
    if not all(digest.is_digest(text.encode()) for text in merge.versions if text):
        return None
    if outcome := merge.outcome():
        events, _ = locate.load(outcome, locate.home(outcome))
        fresh = digest.render(filed.event for filed in events)
        known = digest.render(filed.event for filed in locate.all_events(outcome))
        if not digest.stray_lines(_lasting_lines(merge), known):
            return [fresh.decode()]
    # An event's text may look like the digest's own lines, so the sections must add up to each version.
    sections = [_sections(text) for text in merge.versions]
    if any(text and _joined(found) != text for text, found in zip(merge.versions, sections, strict=True)):
        return None
    return [_joined(by_members(*sections))]


def _lasting_lines(merge: Merge) -> bytes:
    """The lines that neither side deleted, in no order."""
    base, ours, theirs = (set(text.split("\n")) for text in merge.versions)
    return "\n".join((ours & theirs) | ((ours | theirs) - base)).encode()


def _sections(text: str) -> list[str]:
    return [_NEXT_DAY.sub("", section).rstrip("\n") for section in _SECTION.split(text)[1:]]


def _joined(sections: list[str]) -> str:
    ordered = sorted(sections, key=lambda section: (section.split(" ")[1], section.split("\n")[1]))
    days = ("\n\n".join([f"## {day}", *of_day]) for day, of_day in groupby(ordered, lambda one: one[4:14]))
    return (f"{digest.HEADER}\n# Memory Update\n\n" + "\n\n\n".join(days)).rstrip("\n") + "\n"
