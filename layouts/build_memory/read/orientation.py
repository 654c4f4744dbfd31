"""What a fresh agent takes from the ledger: the head's rules and stale advice, and what happened last."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ....storage import escaping
from ....storage.errors import Unreadable
from ....storage.markdown import Document, list_entries, visible
from .build import Build
from .grammar import DATE, first_stamp, plain, words
from .ledger import Ledger
from .phase_log import LogEntry

_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_OUR_PROMPT = re.compile(r"OPERATING MODE\. Begin with bearings orient,.*never by rewriting it\.\s*")
_STALE = (".agents/scratch", "gitignored", "Do not resume until")
_PROSE = ("", "text", "txt", "markdown", "md", "prompt")
_STATE_KEY = re.compile(r"[a-z][A-Za-z]*:\s")
"""In a ledger that has lost its headings, the state's block stands among the rules."""
_RULE_CHARS = 390
"""Replies cut a line at 400 characters."""
# A mark at a finding's opening, after any date and id: `**CI-7 — RESOLVED 2026-01-02.**`
_RESOLVED = re.compile(
    r"[-*+]\s+[*_]*(?:[A-Z.-]{0,20}[0-9][\w.:-]{0,30}[*_:·— -]{1,9}){0,2}"
    r"(?:~~|\[[xX]\]|(?:RESOLVED|CLOSED)\b(?!-[a-z]))"
)
# The label of a dated note that was added below a finding: `  **Repaired 2026-01-03:** …`
_NOTE = re.compile(rf"\n[ \t]+(?:[-*+] )?[*_]{{1,2}}(?:\w+ \+ )?([\w -]{{1,40}}) {DATE}")
_SETTLED = {"resolved", "closed", "repaired", "fixed"}


def stale_tokens(build: Build) -> list[str]:
    """Phrases that mark advice as out of date. A repository adds one with a line, and drops one with `!`."""
    try:
        text = build.tree.text(build.root.path("tools/record_policy/stale_tokens.txt")) or ""
    except Unreadable:
        text = ""
    lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
    return [token for token in (*_STALE, *lines) if token[0] != "!" and f"!{token}" not in lines]


def standing_rules(ledger: Ledger) -> list[str]:
    """The bullets above the first section and in a section of rules, and then the resume prompt.

    The prompt that `init` writes is left out, since it says only what the tools enforce.
    """
    document = visible(_COMMENT.sub("", "\n".join(ledger.head)))
    sections = [heading for heading in document.headings if heading.level == 2]
    opening = range(sections[0].start if sections else len(document.lines))
    of_rules = (n for h in sections if re.search(r"(?i)\brules?\b", h.title) for n in range(h.start, h.end))
    numbers = [*opening, *of_rules]
    lines = [document.lines[n] for n in numbers if n not in document.fenced]
    unquoted = "\n".join("" if line.startswith((">", "#")) else line for line in lines)
    bullets = [re.split(r"\n\n(?=\S)", entry)[0] for entry in list_entries(unquoted)[1:]]
    prompt = " ".join(_prompt_lines(document, numbers))
    rules = (" ".join(text.replace("**", "").split()) for text in bullets)
    found = [*rules, *_pieces(_OUR_PROMPT.sub("", " ".join(plain(prompt).split())))]
    return [escaping.from_inline(text) for text in found if text]


def _prompt_lines(document: Document, numbers: Iterable[int]) -> Iterator[str]:
    """A prompt is quoted, or fenced for pasting. A block that names a language is code, and none."""
    fence, is_prompt = "", False
    for number in numbers:
        line = document.lines[number]
        text = line.lstrip("> ")
        if number not in document.fenced:
            fence = ""
            if line.startswith(">"):
                yield text
        elif not fence:
            fence = text[:3]
            is_prompt = text.strip("`~ \r").lower() in _PROSE
        elif text.startswith(fence):
            fence = ""
        elif is_prompt and not _STATE_KEY.match(text):
            yield text


def _pieces(prompt: str) -> Iterator[str]:
    """The prompt holds many rules in one text. It is broken between sentences, so that none is cut off."""
    while len(prompt) > _RULE_CHARS:
        ends = (prompt.rfind(mark, _RULE_CHARS // 3, _RULE_CHARS) for mark in (". ", "; ", " "))
        end = next((at + 1 for at in ends if at > 0), _RULE_CHARS)
        yield prompt[:end].rstrip()
        prompt = prompt[end:].lstrip()
    if prompt:
        yield prompt


def is_resolved(finding: str) -> bool:
    """Its last dated note may settle or reopen it; otherwise its opening decides."""
    if notes := _NOTE.findall(finding):
        if set(notes[-1].lower().split("-")) <= _SETTLED:
            return True
        if notes[-1].lower() == "reopened":
            return False
    return bool(_RESOLVED.match(finding))


def latest_entries(build: Build, count: int) -> tuple[list[LogEntry], bool]:
    """The newest entries of the log, newest first, and whether the file has its entries in order.

    The format appends, but some writers add at the top or in the middle. Such a log is sorted by day, and
    within a day by how far along the chain an entry is. One that gives no clue follows the entry above it.
    """
    ledger = build.ledger
    entries = [entry for entry in ledger.entries if entry.line not in ledger.private]
    if all(first <= second for first, second in pairwise(one.date[:10] for one in entries if one.date)):
        return entries[: -count - 1 : -1], True
    progress = build.progress
    reached = {id: n for n, id in enumerate(progress.rows) if id in progress.landed or id == progress.next_id}
    # An entry that is dated ahead would otherwise stay on top until that day.
    latest = first_stamp(ledger.get("updatedAt"))[:10] or "9999"
    ranks: dict[int, tuple[str, int, bool, int]] = {}
    day, place, landed = "", -1, False
    for entry in entries:
        if entry.date and min(entry.date[:10], latest) != day:
            day, place, landed = min(entry.date[:10], latest), -1, False
        if subject := next((word for word in words(entry.lead)[:2] if word in reached), None):
            place, landed = reached[subject], entry.lands
        ranks[entry.line] = day, place, landed, entry.line
    return sorted(entries, key=lambda entry: ranks[entry.line], reverse=True)[:count], False
