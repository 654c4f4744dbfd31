"""The build_memory layout."""

from ...storage.tree import Tree
from ..model import Part
from ..protocols import Layout


class BuildMemory(Layout):
    name = "build"

    def read(self, tree: Tree) -> list[Part]:
        return []

    def paths(self, tree: Tree) -> list[str]:
        return []
