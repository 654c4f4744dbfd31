"""What a task's own text and the lines below it say: criteria, files, requirements and dependencies."""

import json
import re
from collections.abc import Sequence
from textwrap import dedent
from typing import cast

from ...api import Status, from_inline
from .lines import EXTRAS, NUMBER, TASK_ID
from .tasks import Task

NEEDS = r"depends?(?:[\s_-]?on)?|dependenc(?:y|ies)|blocked[\s_-]by|requires|prerequisites?"
ID_LIST = rf"((?:[\s*:,&`\[–-]|\.\.|and\b|to\b|through\b|{TASK_ID}\b(?: ?\([^()\n]{{0,80}}\))?)++)"

_DEPENDS = re.compile(rf"(?:\b(?:{NEEDS})\b|\[(?:GREEN|REFACTOR) ?(?:→|->)|[(\[]after\b){ID_LIST}", re.I)
_DEPENDS_ON_NUMBERS = re.compile(rf"(?:_Depends:|\(depends on(?: tasks?)?)((?:[\s,]|and\b|{NUMBER})++)", re.I)
_NEEDS_NOTHING = re.compile(
    r"[\s*+_-]*+(?:depends[ _-]on|dependencies)[*_]*+:[\s*_]*+(?:none|nothing)[\s*_.]*+(?:\(.*)?", re.I
)
_REQUIREMENTS = re.compile(
    r"(?:(?<!\w)_(?!Depends)[^\W_]{2,20}+[:：]|Validates: Requirements?)((?:[\s,]|\d{1,4}\.\d{1,4})++)", re.I
)
"""Such as `_Requirements: 1.1, 2.3_`, where the word may be in any language."""
_LABELLED = re.compile(r"[\s*+_-]*+(files?|status|blocked)\**:[\s*]*+(.*)", re.I)
_CRITERION = re.compile(r"\s*+[-*+]\s*+\[([ xX])\]\s++(.+)")
_LISTED_PATH = re.compile(r"(?:^|,)\s*+`?([\w@./\[\]-]++)")
_WORD = re.compile(r"[A-Za-z0-9_@./:\[\]-]++")
_PATH = re.compile(r"(?:[\w@.\[\]-]++/)++(?:[\w@\[\]-]*+(?:\.[A-Za-z]\w{0,11})++)?")
_DONE = ("done", "complete", "completed")


def read_details(task: Task, below: Sequence[str]) -> None:
    """Fill a task in from its text, and from the lines that follow its name."""
    kept: list[str] = []
    ticks: list[bool] = []
    for number, line in enumerate(below, task.last_line + 1):
        if extras := EXTRAS.fullmatch(line):
            task.extras, task.extras_line = _extras(extras[1]), number
        elif criterion := _CRITERION.match(line):
            ticks.append(criterion[1] != " ")
            task.acceptance.append(criterion[2].strip())
        else:
            kept.append(line.rstrip())
            _read_label(task, line)
            task.needs_nothing |= bool(_NEEDS_NOTHING.fullmatch(line))
    if not task.has_box and ticks and all(ticks):  # A heading has no box but those of its criteria.
        task.status = Status.PASSING
    for text in (task.text, *kept):
        task.stated += _DEPENDS.findall(text) + _DEPENDS_ON_NUMBERS.findall(text)
        for numbers in _REQUIREMENTS.findall(text):
            task.requirements += re.findall(r"\d+\.\d+", numbers)
    words = (word.rstrip(".:") for word in _WORD.findall(task.name))
    task.files = list(dict.fromkeys(task.files or (word for word in words if _PATH.fullmatch(word))))
    task.details = from_inline(re.sub(r"\n{3,}", "\n\n", dedent("\n".join(kept))).strip("\n"))


def _read_label(task: Task, line: str) -> None:
    labelled = _LABELLED.match(line)
    if labelled is None:
        return
    label, value = labelled[1].lower(), labelled[2]
    if label == "blocked":
        task.hold = f"the list says that it is blocked: {value.strip('_ .')}. Remove that line to go on."
    elif label != "status":
        paths = _LISTED_PATH.findall(re.sub(r"\s\([^()]*\)", "", value))
        task.files += [path for path in paths if "." in path.rstrip(".") or "/" in path]
    elif not task.has_box:
        word = " ".join(re.findall(r"[a-z]+", value.lower()))
        task.status = Status.PASSING if word in _DONE else Status.named(word) or task.status


def _extras(written: str) -> dict[str, list[str]]:
    """Each value as a list of texts, whatever a hand edit has made of it."""
    try:
        values: dict[str, object] = json.loads(written)
    except (ValueError, RecursionError):
        return {}
    lists = {key: cast(list[object], one) if isinstance(one, list) else [one] for key, one in values.items()}
    return {key: [text for text in texts if isinstance(text, str)] for key, texts in lists.items()}
