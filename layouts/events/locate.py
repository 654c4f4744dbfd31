"""Where a project keeps its events, and what belongs to each such folder."""

import json
import re
from dataclasses import dataclass
from typing import Any

from ...storage.errors import Unreadable
from ...storage.trees.tree import Tree
from ..api.model import Part
from ..api.requests import Entry
from .read.digest import is_digest, render, stray_lines
from .read.event import ID, Event, parse
from .read.records import read_record, to_part

DEFAULT = ".memory-bank/events"
STANDARD = "memory/events"
SCHEMA = "memory/schema/memory-event.schema.json"
DIGEST = "memory_update.md"
STANDARD_PROJECT = "TORCH"
"""The only name that TORCH's own commands accept, whatever the repository is called."""

_EVENT_NAME = re.compile(rf"_{ID.pattern}\.json$")


@dataclass(frozen=True)
class EventFile:
    path: str
    event: Event


def present(tree: Tree) -> list[str]:
    """The folders that hold events."""
    folders: list[str] = []
    if keeps_standard(tree):
        folders.append(STANDARD)
    if tree.is_dir(DEFAULT):
        folders.append(DEFAULT)
    return folders


def home(tree: Tree) -> str:
    """The folder that takes new events, and that the digest is made from."""
    return STANDARD if keeps_standard(tree) else DEFAULT


def keeps_standard(tree: Tree) -> bool:
    """Whether `memory/events` is an event log, and not a folder of the project's code."""
    if tree.is_file(SCHEMA):
        return True
    return any(map(str.isdigit, tree.entries(STANDARD))) and any(
        part.records or any(_EVENT_NAME.search(problem.path) for problem in part.problems)
        for part in parts(tree, STANDARD)
    )


def keeps_fact(tree: Tree, entry: Entry) -> bool:
    """Whether a fact must be an event: other tools read this log or its digest, or it has been one before."""
    return keeps_standard(tree) or has_digest(tree) or bool(ID.fullmatch(entry.id))


def parts(tree: Tree, folder: str) -> list[Part]:
    return tree.bulk(folder, ".json", read_record, to_part)


def load(tree: Tree, folder: str) -> tuple[list[EventFile], list[Unreadable]]:
    """The events as they are stored, and the files that are not events."""
    results = [result for group in tree.bulk(folder, ".json", _event_file, _group) for result in group]
    broken = sorted((result for result in results if isinstance(result, Unreadable)), key=str)
    return [result for result in results if isinstance(result, EventFile)], broken


def has_digest(tree: Tree) -> bool:
    return bool(tree.parsed_or_none(DIGEST, _generated, conflicts_ok=True))


def all_events(tree: Tree) -> list[EventFile]:
    """The valid events of both folders."""
    return [filed for folder in present(tree) for filed in load(tree, folder)[0]]


def stray_in_digest(tree: Tree) -> list[int]:
    """The numbers of the digest's lines that no event holds, such as notes that someone typed there."""
    return stray_lines(tree.raw(DIGEST) or b"", render(filed.event for filed in all_events(tree)))


def required_project(tree: Tree, schema: str = SCHEMA) -> str:
    """The `project` that a schema file fixes; empty if any name is valid. Raises `Unreadable`."""
    return tree.parsed(schema, _project) or ""


def _generated(path: str, text: str) -> bool:
    return is_digest(text[:500].encode(errors="replace"))


def _project(path: str, text: str) -> str:
    try:
        schema: Any = json.loads(text)
        if schema["type"] != "object":
            raise TypeError
    except (ValueError, RecursionError, TypeError, KeyError):
        raise Unreadable(path, 1, 'it is not a JSON Schema with "type": "object"') from None
    try:
        return str(schema["properties"]["project"]["const"])
    except (TypeError, KeyError):
        return ""


def _event_file(path: str, data: bytes) -> EventFile:
    return EventFile(path, parse(path, data))


def _group(key: str, results: list[EventFile | Unreadable]) -> list[EventFile | Unreadable]:
    return results
