"""A fact's file: YAML front matter, all of it optional, and then the text.

The id is in the front matter, so that a file can be renamed or moved to a subfolder. A file that has none, or
that is a copy of another, is known by its name.
"""

import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...storage import escaping
from ...storage.errors import Unreadable
from ...storage.trees.tree import Tree, to_text
from ...storage.yaml import plain
from ..api.model import Finding, Kind, Part, Record
from ..common.dates import day_in

if TYPE_CHECKING:
    from ...storage.yaml.values import Value

FOLDER = ".memory-bank/facts"
ID_IN_NAME = 4
"""How many of the id's characters end a file's name, to keep like-named facts of two branches apart."""

_FRONT_MATTER = re.compile(r"(?:[ \t]*\n)*+---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
_NEEDS_QUOTES = re.compile(r" *(?:\w+: +|- +)\*|\w+: [^\"'\[{\n]*: ")
_PLACE_IN_FILE = re.compile(r"(?::|#L\d).*")


def parts(tree: Tree) -> Sequence[Part]:
    if not tree.is_dir(FOLDER):
        return ()
    found = tree.bulk(FOLDER, ".md", parse, _to_part)
    return tree.derived("distinct facts", found, lambda: _with_distinct_ids(found))


def split(text: str) -> tuple[str, str]:
    """The front matter without its fences, and the rest."""
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def parse(path: str, data: bytes) -> Record:
    head, body = split(to_text(path, data, conflicts_ok=False))
    values = _values(path, head)

    def text(key: str) -> str:
        value = values.get(key) or ""
        if not isinstance(value, str):
            raise Unreadable(path, 1, f"`{key}` must be text; put it in quotes")
        return value

    def is_set(key: str) -> bool:
        return text(key).lower() in ("true", "yes", "on")

    body = body.strip()
    return Record(
        id=text("id") or _name(path),
        kind=Kind.FACT,
        title=text("title"),
        text=escaping.from_block(body) if is_set("escaped") else body,
        path=path,
        at=text("at") if _TIME.fullmatch(text("at")) else day_in(text("at")),
        agent=sys.intern(text("agent")),
        item=text("item"),
        branch=sys.intern(text("branch")),
        tags=tuple(tag for tag in _listed(values.get("tags")) if isinstance(tag, str)),
        cites=_cites(values.get("cites") or values.get("files")),
        supersedes=text("supersedes"),
        status=text("status").lower(),
        pin=is_set("pin"),
        when=text("when"),
    )


def _values(path: str, head: str) -> "Mapping[str, Value]":
    if not head:
        return {}
    if simple := plain.parse(head):
        return simple
    from ...storage.yaml import values

    try:
        found = values.parse(head) or {}
    except values.Malformed as error:
        line, reason = head.count("\n", 0, error.index) + 2, error.reason
        if _NEEDS_QUOTES.match(head, head.rfind("\n", 0, error.index) + 1):
            reason += "; put a value that starts with `*` or holds `: ` in quotes"
        raise Unreadable(path, line, reason) from None
    if not isinstance(found, dict):
        raise Unreadable(path, 2, "its front matter must be lines of `key: value`")
    by_key = {key.lower(): value for key, value in found.items()}
    for key in ("tags", "cites", "files"):
        if str(by_key.get(key)).startswith("+ "):
            raise Unreadable(path, 2, f"the entries of `{key}` must start with `-`")
    return by_key


def _listed(value: "Value") -> "list[Value]":
    if isinstance(value, list):
        return value
    return [value] if value else []


def _cites(value: "Value") -> tuple[tuple[str, str], ...]:
    """Bearings writes `path: mark`. A person may write the path alone, which no change then makes stale."""
    cites: list[tuple[str, str]] = []
    for one in value.split(", ") if isinstance(value, str) and value else _listed(value):
        if isinstance(one, dict):
            cites += [(path, mark if isinstance(mark, str) else "") for path, mark in one.items()]
        elif isinstance(one, str):
            cites.append((_PLACE_IN_FILE.sub("", one).removeprefix("./").strip("/"), ""))
    return tuple(cites)


def _name(path: str) -> str:
    return path[len(FOLDER) + 1 : -len(".md")]


def _to_part(key: str, results: list[Record | Unreadable]) -> Part:
    records = tuple(result for result in results if isinstance(result, Record))
    problems = tuple(Finding.unreadable(result) for result in results if isinstance(result, Unreadable))
    return Part(key, records=records, problems=problems)


def _with_distinct_ids(found: Sequence[Part]) -> Sequence[Part]:
    """Of the files that share an id, the one that is named after it keeps it."""
    ids = set[str]().union(*(part.records_by_id for part in found))
    if len(ids) == sum(len(part.records) for part in found):
        return found
    records = [record for part in found for record in part.records]
    uses = Counter(record.id for record in records)
    rivals = sorted((record for record in records if uses[record.id] > 1), key=_weakness_of_claim)
    owners = {record.id: record.path for record in reversed(rivals)}
    copies = {record.path for record in rivals if owners[record.id] != record.path}
    distinct: list[Part] = []
    for part in found:
        if any(record.path in copies for record in part.records):
            renamed = (replace(r, id=_name(r.path)) if r.path in copies else r for r in part.records)
            part = replace(part, records=tuple(renamed))
        distinct.append(part)
    return distinct


def _weakness_of_claim(record: Record) -> tuple[bool, str]:
    return not record.path.endswith(f"-{record.id[:ID_IN_NAME]}.md"), record.path
