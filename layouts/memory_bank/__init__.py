"""The memory_bank layout."""

from ...storage.tree import Tree
from ..model import Part
from ..protocols import Layout


class MemoryBank(Layout):
    name = "bank"

    def read(self, tree: Tree) -> list[Part]:
        return []

    def paths(self, tree: Tree) -> list[str]:
        return []
