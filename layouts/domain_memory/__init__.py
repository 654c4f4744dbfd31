"""The domain_memory layout."""

from ...storage.tree import Tree
from ..model import Part
from ..protocols import Layout


class DomainMemory(Layout):
    name = "domain"

    def read(self, tree: Tree) -> list[Part]:
        return []

    def paths(self, tree: Tree) -> list[str]:
        return []
