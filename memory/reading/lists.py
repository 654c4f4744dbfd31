"""Whole lists, for the resources and the board."""

from collections.abc import Collection
from dataclasses import dataclass

from ...layouts.api.model import Item, Kind, Record, Status
from ...storage import secrets
from ...storage.errors import Refusal
from ...storage.markdown import hide_private
from ...storage.trees.tree import inside
from ..project.catalog import is_under, memory_paths
from ..project.record_set import in_order
from ..project.tables import Claim, Completion
from ..project.view import View
from ..work.queue import Queue

HISTORY = (Kind.LOG, Kind.PROGRESS, Kind.ATTEMPT, Kind.HANDOFF)


@dataclass(frozen=True)
class ListedItem:
    """An item as it stands, with its claim and what other worktrees know of it."""

    item: Item
    status: Status
    claim: Claim | None
    elsewhere: Completion | None
    unmet: tuple[str, ...]


def tickets(view: View, scope: str = "", *, replaced: bool = False) -> list[ListedItem]:
    """With `replaced`, also the items that were split or moved."""
    queue = Queue(view, scope)
    return [
        ListedItem(
            item,
            queue.status(item),
            view.claims.get(id),
            queue.finished_elsewhere.get(id),
            tuple(queue.unmet(item)),
        )
        for id, item in queue.items.items()
        if queue.covers(id) and (replaced or not item.replaced_by)
    ]


def newest(view: View, kinds: Collection[Kind]) -> list[Record]:
    records = view.records.of_kind(*kinds)
    if Kind.LOG in kinds and Kind.RULE not in kinds:  # That another worktree accepted a rule is news here.
        records += view.copies.part.records_by_kind.get(Kind.RULE, ())
    return sorted(records, key=view.recency)[::-1]


def events(view: View) -> list[Record]:
    """The records that are kept as one JSON file each, and facts however they are kept, newest first."""
    logged = (record for record in view.records if record.path.endswith(".json") or record.kind is Kind.FACT)
    return in_order(record for record in logged if not record.origin)[::-1]


def files(view: View) -> list[str]:
    """The memory files that are worth listing; single events and facts are not."""
    places = memory_paths(view.tree)
    found = (
        path for place in places for path in ([place] if view.tree.is_file(place) else view.tree.walk(place))
    )
    readable = {path for path in found if path.endswith((".md", ".yaml", ".toml", ".csv"))}
    return sorted(readable - {fact.path for fact in view.catalog.records.of_kind(Kind.FACT)})


def is_memory_file(view: View, name: str) -> bool:
    """Whether it lies in the memory, and is no link to something outside it."""
    path, places = inside(view.location, name), memory_paths(view.tree)
    real = inside(view.location, str((view.location.root / path).resolve()))
    return is_under(path, places) and is_under(real, places) and view.tree.is_file(path)


def file_text(view: View, name: str) -> str:
    """A memory file's text, with nothing private."""
    text = None
    if is_memory_file(view, name):
        text = view.tree.text(inside(view.location, name), conflicts_ok=True)
    if text is None:
        raise Refusal(
            f"{name[:200]!r} is not a memory file of this project. List the resources to see those."
        )
    return secrets.redact(hide_private(text, keep_lines=True))
