"""Which folders hold such a bank, told by the names of their files."""

import re

from ...storage.trees.tree import Tree

SHARED = ".memory-bank"
# In the shared folder these are other layouts', which read them whatever lies beside them.
OF_OTHER_LAYOUTS = (
    "features",
    "events",
    "facts",
    "notes",
    "codebase",
    "backlog.md",
    "implementation-memory.md",
)

_FOLDERS = (
    "memory-bank",
    ".memory-bank",
    "memory_bank",
    "cline_docs",
    "docs/memory-bank",
    ".cursor/memory-bank",
)
_RULE_FOLDERS = (".kilocode/rules/memory-bank", ".kilo/rules/memory-bank")
_TELLING = {"activecontext.md", "projectbrief.md", "productcontext.md", "systempatterns.md"}
_KILO = {"context.md", "architecture.md", "tech.md", "brief.md", "product.md"}


def plain_name(path: str) -> str:
    """A file's name, whichever of `activeContext`, `active-context` or `ACTIVE_CONTEXT` it is written as."""
    return re.sub("[-_ ]", "", path.rpartition("/")[2].lower())


def folders(tree: Tree) -> list[str]:
    found: list[str] = []
    for folder in (*_FOLDERS, *_RULE_FOLDERS):
        if folder.partition("/")[0] in tree.entries(""):
            names = set(map(plain_name, tree.entries(folder)))
            if names & _TELLING or len(names & _KILO) >= (1 if folder in _RULE_FOLDERS else 3):
                found.append(folder)
    return found


def files(tree: Tree, folder: str) -> list[str]:
    others = OF_OTHER_LAYOUTS if folder == SHARED else ()
    return [path for path in tree.walk(folder, ".md") if path.split("/")[1].lower() not in others]


def is_also_a_full_bank(tree: Tree, folder: str) -> bool:
    """Such a bank makes records of every file in its folder, and they must not be there twice."""
    names = {name.lower() for name in tree.entries(folder)}
    return folder in _FOLDERS[:2] and (".mb-config" in names or {"status.md", "checklist.md"} <= names)
