"""What a row of the store left in the files, and whether some tree still shows that.

Ancestry cannot say whether work has reached a branch, because merges get squashed and rebased. So files are
judged. Most rows are recognised by a file's name or bytes, and only the rest need their layout to read.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ....layouts.api.model import Amendment, Kind, Status
from ....storage.errors import Unreadable
from ....storage.markdown import hide_private
from ....storage.store.store import Store
from ....storage.trees import hashing
from ....storage.trees.tree import Tree
from ..catalog import Catalog
from ..renamed import ids
from ..tables import COMPLETION_FILES, COMPLETIONS, FATES, Completion, CompletionFiles, Fate, UnmergedRecord

_TELLING_LENGTH = 12
"""A shorter text may stand in a file by chance."""

Reader = Callable[[str], Catalog]
"""Reads a tree with the named layout, or with all of them for the empty name."""


@dataclass(frozen=True)
class Trace:
    key: str
    """Its key in `FATES`."""
    row: UnmergedRecord | Completion
    paths: tuple[str, ...]
    """The files that show it."""
    witness: str
    """A file that nothing else would make, so that any history which names the file has had the row."""
    fate: Fate | None
    digests: tuple[tuple[str, str], ...] = ()


def completion_key(item: str) -> str:
    return f"item {item}"


def of_record(key: str, row: UnmergedRecord, fate: Fate | None) -> Trace:
    witness = row.path if row.own_file else ""
    return Trace(key, row, (row.path,), witness, _if_about(fate, row))


def _of_completion(done: Completion, path: str, files: CompletionFiles | None, fate: Fate | None) -> Trace:
    """`path` is where the item stands."""
    if files is None or files.at != done.at:
        files = CompletionFiles(done.at, ())
    paths = tuple(dict.fromkeys([path, *(changed for changed, _ in files.digests)]))
    return Trace(completion_key(done.item), done, paths, files.witness, _if_about(fate, done), files.digests)


def absent_completions(store: Store, catalog: Catalog) -> Sequence[Trace]:
    """The traces of the completions that a worktree's files do not show."""
    rows, items = COMPLETIONS.all(store), catalog.items

    def find() -> list[Trace]:
        found: list[Trace] = []
        for done in rows.values():
            item = items.get(ids.present(catalog.renamed, done.item))
            if item and item.status not in (Status.PASSING, done.status):
                files = COMPLETION_FILES.get(store, done.item)
                fate = FATES.get(store, completion_key(done.item))
                found.append(_of_completion(done, item.path, files, fate))
        return found

    return catalog.tree.derived("completion traces", (rows, items, FATES.version(store)), find)


def digest(data: bytes | None) -> str:
    return "" if data is None else hashing.digest(data).hex()[:16]


def is_as_written(trace: Trace, tree: Tree) -> bool:
    """Whether the files of a completion have the very bytes that its write left."""
    return bool(trace.digests) and all(digest(_raw(tree, path)) == known for path, known in trace.digests)


def lacks_own_file(trace: Trace, tree: Tree) -> bool:
    """Whether the row is a fact, which has a file to itself, and a tree lacks that."""
    row = trace.row
    return isinstance(row, UnmergedRecord) and row.entry.kind is Kind.FACT and _raw(tree, row.path) is None


def shown_in(trace: Trace, tree: Tree, read: Reader, *, is_origin: bool = False) -> str:
    """The file in which a tree shows the row; empty if there is none."""
    row = trace.row
    if isinstance(row, UnmergedRecord):
        return _record_in(row, tree, read, is_origin)
    if is_as_written(trace, tree):
        return trace.paths[0]
    # A layout with no word for a block leaves it to a record in another.
    item = read("" if row.status is Status.BLOCKED else row.layout).items.get(row.item)
    return item.path if item and item.status is row.status else ""


def _record_in(row: UnmergedRecord, tree: Tree, read: Reader, is_origin: bool) -> str:
    entry, data = row.entry, _raw(tree, row.path)
    if row.own_file:
        return "" if data is None else row.path
    text = entry.text.strip().encode(errors="replace")
    has_text = data is not None and len(text) >= _TELLING_LENGTH and text in data
    may_be_retired = entry.kind is Kind.FACT and Amendment.RETIRED.encode() in (data or b"").lower()
    if data and has_text and not may_be_retired and (is_origin or entry.id.encode(errors="replace") in data):
        return row.path
    record = read(row.layout).records.get(entry.id)
    # `update` tells the store's copy of a retirement, but an editor does not.
    if record and record.is_retired and entry.status != Amendment.RETIRED:
        return ""
    # Once a person has reworded it, the store's copy says what they took out.
    if record and (has_text or _letters(hide_private(entry.text)) in _letters(record.title + record.text)):
        return record.path
    return ""


def _letters(text: str) -> str:
    """Layouts wrap, indent and escape what they store."""
    return re.sub(r"[\W_]+", "", text).lower()


def _raw(tree: Tree, path: str) -> bytes | None:
    try:
        return tree.raw(path)
    except Unreadable:
        return None


def _if_about(fate: Fate | None, row: UnmergedRecord | Completion) -> Fate | None:
    return fate if fate and fate.of == row.at else None
