"""The folders that hold a project's ADRs, found by what is in them. Only a folder needs the readers."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...storage.errors import Unreadable
from ...storage.trees.tree import Tree, folder_named, join
from ..api.model import Finding, Part, Record

if TYPE_CHECKING:
    from .read.decision import Decision

DEFAULT = "docs/adr"

BuildFolder = Callable[[Tree], str | None]
"""Gives the folder where a tree's build memory keeps decisions, or None if there is no build memory."""

_PARENTS = ("docs", "doc", "docs/architecture", "doc/architecture", "architecture", "")
_NAMES = ("adr", "adrs", "decisions")


@dataclass(frozen=True)
class Folder:
    path: str
    decisions: tuple[Decision, ...] = ()
    """By number, and then those that are named by their date, oldest first."""
    broken: tuple[Unreadable, ...] = ()
    prefix: str = ""
    """Keeps the ids of a second folder apart from those of the first."""
    in_build: bool = False
    """It belongs to a build memory, whose format asks more of an ADR."""

    @cached_property
    def by_number(self) -> dict[int, Decision]:
        """Where two share a number, the first."""
        return {one.number: one for one in reversed(self.decisions) if one.number is not None}

    @cached_property
    def by_id(self) -> dict[str, Decision]:
        return {self.id_of(decision): decision for decision in self.decisions}

    def id_of(self, decision: Decision) -> str:
        """A twin from another clone goes by its file name, so that both can be read."""
        twin = decision.number is not None and self.by_number[decision.number] is not decision
        return self.prefix + (posixpath.basename(decision.record.path)[:-3] if twin else decision.record.id)

    def successor(self, decision: Decision) -> Decision | None:
        """The ADR that supersedes one, if it is in this folder."""
        if isinstance(decision.successor, str):
            return self.by_id.get(self.prefix + posixpath.basename(decision.successor))
        return None if decision.successor is None else self.by_number.get(decision.successor)

    def record(self, decision: Decision) -> Record:
        named, known = decision.successor, self.successor(decision)
        if named is None or known is decision:
            successor = ""
        elif known:
            successor = self.id_of(known)
        else:
            successor = posixpath.basename(named) if isinstance(named, str) else f"ADR-{named:03}"
        return replace(decision.record, id=self.id_of(decision), superseded_by=successor)

    @cached_property
    def part(self) -> Part:
        records = tuple(map(self.record, self.decisions))
        doubts = (problem for decision in self.decisions for problem in decision.problems)
        return Part(self.path, records=records, problems=(*map(Finding.unreadable, self.broken), *doubts))


def present(tree: Tree, build_folder: BuildFolder) -> list[Folder]:
    """The ADR folders. The first takes new decisions."""
    of_build = build_folder(tree)
    of_adr_tools = tree.parsed_or_none(".adr-dir", _adr_tools_folder)
    of_log4brains = tree.parsed_or_none(".log4brains.yml", _log4brains_folders) or ()
    declared = [path for path in (of_build, of_adr_tools, *filter(tree.is_dir, of_log4brains)) if path]
    usual = [
        join(parent, name)
        for parent in _PARENTS
        if tree.is_dir(parent)
        for name, is_dir in tree.entries(parent).items()
        if is_dir and name.lower() in _NAMES
    ]
    found: list[Folder] = []
    for path in dict.fromkeys([*declared, *usual]):
        folder = _read(tree, path, f"{path}/" if found else "", in_build=path == of_build)
        if path in declared or _holds_decisions(tree, folder):
            found.append(folder)
    return found


def _holds_decisions(tree: Tree, folder: Folder) -> bool:
    from .read import index

    recognised = any(decision.recognised for decision in folder.decisions)
    return recognised or bool(folder.broken) or index.is_generated(tree, folder.path)


def _read(tree: Tree, path: str, prefix: str, *, in_build: bool) -> Folder:
    from .read.decision import DATED, NAME, is_template, parse

    decisions: list[Decision] = []
    broken: list[Unreadable] = []
    for name, is_dir in tree.entries(path).items():
        numbered = NAME.fullmatch(name)
        if is_dir or not (numbered or DATED.fullmatch(name)) or is_template(name):
            continue
        try:
            decision = tree.parsed(join(path, name), parse)
        except Unreadable as problem:
            broken.append(Unreadable(problem.path, problem.line, problem.reason))
            continue
        # Minutes and notes are named by their date too.
        if decision and (numbered or decision.recognised):
            decisions.append(decision)

    def build() -> Folder:
        in_order = sorted(decisions, key=lambda one: (one.number is None, one.number or 0, one.record.path))
        return Folder(path, tuple(in_order), tuple(broken), prefix, in_build)

    return tree.derived(f"adr:{path}", (prefix, in_build, *decisions, *map(str, broken)), build)


def _adr_tools_folder(path: str, text: str) -> str:
    return folder_named(text.strip().split("\n")[0])


def _log4brains_folders(path: str, text: str) -> tuple[str, ...]:
    """The project's folder comes first, since those of its packages are indented further."""
    found: list[tuple[str, str]] = re.findall(r"""(?m)^([ -]*)adrFolder:[ "']*([^\s"'#]+)""", text)
    return tuple(filter(None, (folder_named(name) for _, name in sorted(found, key=lambda one: len(one[0])))))
