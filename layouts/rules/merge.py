"""Merging a rules file: by rule and by field, with each tally the sum of both sides' gains."""

import re
from collections.abc import Iterator, Mapping

from ...storage.markdown import Document
from ...storage.merge.markdown import Markdown
from ...storage.merge.three_way import Merged, Name, Versions
from ..api.merges import Merge
from .names import FILE_NAME
from .read import DATE, NUMBER, RulesFile, Span, parse

_RULE = re.compile(r"(?i) {0,3}#+\s+\**IM-0*([0-9]{1,6})\W*(.*)")
_TALLIES = ("hits", "prevented", "builds_without_update")
_DATES = ("last_used", "last_review")
_CONFIDENCE = ("new", "established", "proven")
Place = tuple[str, str, str]
"""A rule's id, its name if that id is taken twice, and a field. The footer has no id."""


def merge_rules(merge: Merge) -> Merged | None:
    if not FILE_NAME.fullmatch(merge.path.removeprefix("docs/")):
        return None
    files = [parse(merge.path, text) for text in merge.versions]
    if not (files[1] and files[2]):
        return None
    base, ours, theirs = spans = [dict(_spans(file)) if file else {} for file in files]
    # Two new rules with one id are not one rule.
    known = {("", ""), *(place[:2] for place in base)}
    settled = {
        place: value
        for place in ours.keys() & theirs.keys()
        if place[:2] in known
        and (value := _settled(place[2], Versions(*(s[place].value if place in s else "" for s in spans))))
    }
    texts = (_with(text, found, settled) for text, found in zip(merge.versions, spans, strict=True))
    return Markdown(_name).merge(Versions(*texts))


def _name(text: str) -> Name | None:
    return (rule[1], rule[2].strip()) if (rule := _RULE.match(text)) else None


def _spans(file: RulesFile) -> Iterator[tuple[Place, Span]]:
    yield from ((("", "", field), span) for field, span in file.footer.items())
    for block in file.blocks:
        shared = sum(other.rule.id == block.rule.id for other in file.blocks) > 1
        name = block.rule.name if shared else ""
        yield from (((block.rule.id, name, field), span) for field, span in block.spans.items())


def _settled(field: str, values: Versions) -> str:
    """The number, date or word that all three versions are given, so that they no longer disagree."""
    if values.base in values[1:]:
        return ""
    if field in _TALLIES and all(found := [NUMBER.match(value) for value in values]):
        base, ours, theirs = (int(number[0]) for number in found if number)
        # A review sets the count of builds back, and then the lower one is the newer.
        return str(ours + theirs - base if min(ours, theirs) >= base else min(ours, theirs))
    if field in _DATES and all(days := [DATE.match(value) for value in values[1:]]):
        return max((day for day in days if day), key=lambda day: tuple(map(int, day.groups())))[0]
    if field == "confidence" and {values.ours.lower(), values.theirs.lower()} <= {*_CONFIDENCE}:
        return max(values[1:], key=lambda word: _CONFIDENCE.index(word.lower()))
    return ""


def _with(text: str, spans: Mapping[Place, Span], settled: Mapping[Place, str]) -> str:
    document = Document(text)
    edits: list[tuple[int, int, list[str]]] = []
    for place in settled.keys() & spans.keys():
        span, line = spans[place], document.lines[spans[place].start]
        value = re.sub(r"^[\w./-]*", settled[place], line[span.column :], count=1)
        edits.append((span.start, span.start + 1, [line[: span.column] + value]))
    return document.spliced(edits)
