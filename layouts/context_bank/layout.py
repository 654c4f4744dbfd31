"""The layout as the registry sees it. Its readers are imported when a project has such a bank."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ...storage.trees.tree import Parser, Tree
from ..api.model import Outline, Part
from ..api.protocols import Layout
from ..api.reading import read_part
from ..api.requests import some
from ..common.sections import document
from . import locate


class ContextBank(Layout):
    name = "context"
    aliases = ("cline", "roo", "cursor", "kilo")
    markers = ("memory-bank",)

    def __init__(self, taken: Callable[[Tree], Iterable[str]] = lambda tree: ()) -> None:
        """`taken` gives the paths of the other layouts, so that no file of theirs is read twice."""
        self._taken = taken

    def read(self, tree: Tree) -> list[Part]:
        parts: list[Part] = []
        folders = locate.folders(tree)
        for folder in folders:
            parts += _parts(tree, folder)
        unknown = self._unknown(tree, folders)
        documents = [read_part(tree, path, document) for path in unknown]
        if documents:
            first = documents[0]
            documents[0] = tree.derived(
                "context:unknown", (first, *unknown), lambda: _with_notice(first, unknown)
            )
        return parts + documents

    def paths(self, tree: Tree) -> list[str]:
        folders = locate.folders(tree)
        of_banks = [path for folder in folders for path in locate.files(tree, folder)]
        return of_banks + self._unknown(tree, folders)

    def _unknown(self, tree: Tree, folders: list[str]) -> list[str]:
        """The Markdown in the shared folder that no layout knows. It is surely memory, so it is searched."""
        if locate.SHARED in folders:
            return []
        entries = tree.entries(locate.SHARED)
        left = {
            f"{locate.SHARED}/{name}"
            for name, is_dir in entries.items()
            if (is_dir or name.lower().endswith(".md"))
            and name[0] != "."
            and name.lower() not in locate.OF_OTHER_LAYOUTS
        }
        inner: list[str] = []
        for path in self._taken(tree) if left else ():
            left.discard(path)
            inner.append(f"{path}/")
            if not left:
                return []
        found = (
            file
            for path in sorted(left)
            for file in (tree.walk(path, ".md") if tree.is_dir(path) else [path])
        )
        return [path for path in found if not f"{path}/".startswith(tuple(inner))]


def _parts(tree: Tree, folder: str) -> list[Part]:
    from . import read

    paths = sorted(locate.files(tree, folder), key=read.rank)
    if locate.is_also_a_full_bank(tree, folder):
        return [read_part(tree, path, read.outline_only) for path in paths[:1]]
    names = set(map(locate.plain_name, tree.entries(folder)))
    return [read_part(tree, path, _parser(path, names)) for path in paths]


def _parser(path: str, names: set[str]) -> Parser[Part]:
    """`names` are those of the bank's files. Roo's has a decision log and no brief."""
    from . import decisions, read

    name = locate.plain_name(path)
    if name == "decisionlog.md":
        return decisions.parse
    if name in read.PRODUCT:
        return document if names & set(read.PURPOSE) else read.parse
    return read.parse_roo if "decisionlog.md" in names else read.parse


def _with_notice(part: Part, paths: list[str]) -> Part:
    count = f"{len(paths)} Markdown file{'s' * (len(paths) != 1)}"
    named = some((path.removeprefix(f"{locate.SHARED}/") for path in paths), 5)
    line = (
        f"{locate.SHARED}/ has {count} of no layout that is known here. "
        f"recall searches them as documents: {named}."
    )
    return replace(part, outlines=(Outline("Documents", (line,)),))
