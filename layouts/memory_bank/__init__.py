"""The memory bank, which is also the default home of notes and ideas."""

from ...storage.tree import Tree
from ..model import Item, Kind, Part, Record
from ..protocols import Fit, HasRecords
from ..requests import Entry, Write
from .places import locate


class MemoryBank(HasRecords):
    name = "bank"

    def read(self, tree: Tree) -> list[Part]:
        places = locate(tree)
        if not places.owned:
            return []
        from ...storage.errors import Unreadable
        from . import backlog, notes

        parts: list[Part] = []
        files = [(path, notes.parse) for path in tree.walk(places.at("notes"), ".md")]
        for path, parser in [*files, (places.core["backlog"], backlog.parse)]:
            try:
                if read := tree.parsed(path, parser):
                    parts.append(read.part)
            except Unreadable as problem:
                parts.append(Part.unreadable(problem))
        return parts

    def paths(self, tree: Tree) -> tuple[str, ...]:
        return locate(tree).owned

    def fit_record(self, tree: Tree, entry: Entry, item: Item | None) -> Fit:
        return Fit.DEFAULT if entry.kind in (Kind.NOTE, Kind.IDEA) else Fit.NO

    def add(self, write: Write, entry: Entry) -> str:
        from .writing import backlog, notes

        places = locate(write.files)
        if entry.kind is Kind.NOTE:
            return notes.add(write, places, entry).rpartition("/")[2].removesuffix(".md")
        return backlog.add(write, places, entry)

    def forget(self, write: Write, record: Record) -> None:
        from .writing import backlog

        if record.kind is Kind.NOTE:
            write.files.delete(record.path)
        else:
            backlog.remove(write, locate(write.files), record.id)
