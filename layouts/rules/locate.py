"""All of a project's rules files, with ids that are unique across them. Only a file needs the parser."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...storage.errors import Unreadable
from ...storage.trees.tree import Tree
from ..api.model import Kind, Part, Record
from ..api.rulebook import Rule, Rulebook
from .names import FILE_NAME

if TYPE_CHECKING:
    from .read import Block, RulesFile


@dataclass(frozen=True)
class RulesFiles:
    files: tuple[RulesFile, ...]
    """The global file first."""
    broken: tuple[Unreadable, ...]

    @cached_property
    def places(self) -> dict[str, tuple[RulesFile, Block]]:
        """Where each rule is written. A repeated id gets its domain in front, or a count behind."""
        places: dict[str, tuple[RulesFile, Block]] = {}
        for file in self.files:
            for count, block in enumerate(file.blocks, 1):
                written, domain = block.rule.id, file.book.domain
                names = (written, f"{domain}/{written}" if domain else written, f"{domain}{written}~{count}")
                places[next((name for name in names if name not in places), names[-1])] = file, block
        return places

    @cached_property
    def books(self) -> tuple[Rulebook, ...]:
        return tuple(replace(file.book, rules=self._rules(file)) for file in self.files)

    @cached_property
    def parts(self) -> list[Part]:
        readable = (
            Part(book.path, records=tuple(map(self._record, book.rules)), problems=file.problems)
            for file, book in zip(self.files, self.books, strict=True)
        )
        return [*readable, *map(Part.unreadable, self.broken)]

    def _rules(self, file: RulesFile) -> tuple[Rule, ...]:
        own = {name: block.rule for name, (home, block) in self.places.items() if home is file}
        nearest = {rule.id: name for name, rule in reversed(own.items())}
        return tuple(
            replace(rule, id=name, builds_on=tuple(nearest.get(base, base) for base in rule.builds_on))
            for name, rule in own.items()
        )

    def _record(self, rule: Rule) -> Record:
        from .read import LABELS

        file, block = self.places[rule.id]
        lists = {
            "tags": "",
            "file_patterns": ", ".join(rule.file_patterns),
            "builds_on": ", ".join(rule.builds_on),
        }
        shown = {LABELS[name]: lists.get(name, getattr(rule, name)) for name in ("rule", *LABELS)}
        text = "\n".join(f"{label}: {value}" for label, value in shown.items() if value != "")
        line = block.heading.start + 1
        return Record(rule.id, Kind.RULE, rule.name, text, file.book.path, line, rule.created, tags=rule.tags)


def rules_files(tree: Tree) -> RulesFiles:
    files: list[RulesFile] = []
    broken: list[Unreadable] = []
    for path in sorted(candidates(tree), key=len):
        from .read import parse

        try:
            files += filter(None, [tree.parsed(path, parse)])
        except Unreadable as problem:
            if not _is_strangers(tree, path):
                broken.append(Unreadable(problem.path, problem.line, problem.reason))
    return tree.derived("rules", (*files, *map(str, broken)), lambda: RulesFiles(tuple(files), tuple(broken)))


def candidates(tree: Tree) -> list[str]:
    """The files that have the name of a rules file."""
    return [f"docs/{name}" for name in tree.entries("docs") if FILE_NAME.fullmatch(name)]


def _is_strangers(tree: Tree, path: str) -> bool:
    from .read import parse

    try:
        return tree.parsed(path, parse, conflicts_ok=True) is None
    except Unreadable:
        return False


def path_of(tree: Tree, domain: str) -> str:
    name = f"implementation-memory-{domain}.md" if domain else "implementation-memory.md"
    return tree.find("docs", name) or f"docs/{name}"
